// The context for a decision, under its card. Folded, it is one line: the requester's last words.

import { html, nothing } from "lit";
import { persist } from "../shared/api.js";
import { alert, define, icon, loading } from "../shared/parts.js";
import { isolated, plain } from "../shared/words.js";
import { badge } from "./steps.js";
import { View } from "./view.js";

class Briefing extends View {
  static properties = {
    proposal: { attribute: false },
    briefing: { state: true },
    problem: { state: true },
  };
  // Reading the words is audited, and loads the resources, so only rows on the screen ask.
  #watch = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && this.#read());

  connectedCallback() {
    super.connectedCallback();
    if (!this.briefing) this.#watch.observe(this);
  }

  disconnectedCallback() {
    super.disconnectedCallback();
    this.#watch.disconnect();
  }

  async #read() {
    this.#watch.disconnect();
    const read = () => this.api.get(`proposals/${this.proposal.id}/briefing`);
    await persist(read, this.patience).then(
      (briefing) => Object.assign(this, { briefing, problem: null }),
      (problem) => (this.problem = problem),
    );
  }

  render() {
    const { say, briefing, problem } = this;
    const last = briefing?.said.at(-1);
    return html`<details class="panel briefing">
      <summary>
        ${icon("chevron")} <strong>${say("briefing")}</strong>
        ${last ? html`<q dir="auto">${last.text}</q>` : nothing}
      </summary>
      <div class="inside">
        ${briefing ? this.#parts(say, briefing) : problem ? nothing : loading(say)}
        ${alert(say, problem, () => this.#read())}
      </div>
    </details>`;
  }

  #parts(say, { said, resources, rule, recent }) {
    const who = isolated(this.proposal.requester.id);
    const part = (title, content) =>
      html`<div>
        <h2>${title}</h2>
        ${content}
      </div>`;
    const words = ({ text }) => html`<blockquote dir="auto" .textContent=${text}></blockquote>`;
    const write = (each) =>
      html`<li>
        <span class="subject"
          ><span dir="auto">${each.summary}</span
          ><small>${say.moment(each.created_at)}</small></span
        >${badge(say, each.state)}
      </li>`;
    const reasons = [rule, ...this.proposal.caps.map((each) => each.text)].filter(Boolean);
    const note = (name) => html`<small>${say(name)}</small>`;
    return [
      part(say("their_words", who), said.length ? said.map(words) : note("no_words")),
      part(
        say("why_you"),
        (reasons.length ? reasons : [say("why_rule")]).map((it) => html`<p dir="auto">${it}</p>`),
      ),
      resources?.length === 0
        ? nothing
        : part(say("concerns"), resources?.map(resource) ?? note("no_resources")),
      part(
        say("their_writes", who),
        recent.length
          ? html`<ul>
              ${recent.map(write)}
            </ul>`
          : note("no_writes"),
      ),
    ];
  }
}

function resource({ label, data }) {
  const fields = data?.constructor === Object ? Object.entries(data) : [];
  const field = ([name, value]) =>
    html`<dt>${name}</dt>
      <dd dir="auto">${plain(value)}</dd>`;
  return html`<p dir="auto">${label}</p>
    ${fields.length ? html`<dl>${fields.map(field)}</dl>` : data === null ? nothing : html`<small>${plain(data)}</small>`}`;
}

define("recado-briefing", Briefing);
