// The audit trail, grouped into turns.

import { html, nothing } from "lit";
import { guard } from "lit/directives/guard.js";
import { repeat } from "lit/directives/repeat.js";
import { define, empty, icon } from "../shared/parts.js";
import { isolated } from "../shared/words.js";
import { cause, refused, split, stopped, stopReason } from "./causes.js";
import { Feed } from "./feed.js";
import { filters } from "./filters.js";
import { badge, dollars, OUTCOMES, steps } from "./steps.js";
import { View } from "./view.js";

// From the worst to the best. A turn's badge is the worst that became of its writes.
const SEVERITY =
  "uncertain failed denied stale running executing pending rejected expired succeeded superseded";

class Timeline extends View {
  static properties = { query: {} };
  #feed;
  #open = new Set(); // The keys of the rows that are unfolded.

  willUpdate(changed) {
    if (!changed.has("query")) return;
    this.#feed = new Feed(this, `timeline?${new URLSearchParams(this.query)}`);
    this.#refresh();
  }

  async #refresh() {
    await this.#feed.load();
    this.#open = new Set(this.#feed.rows?.slice(0, 1).map(keyOf));
    this.requestUpdate();
  }

  #toggled(open, key) {
    if (open) this.#open.add(key);
    else this.#open.delete(key);
    this.requestUpdate();
  }

  render() {
    const { say, query } = this;
    const wanted = new URLSearchParams(query);
    const tools = html`<button @click=${this.#refresh}>${say("refresh")}</button>`;
    const none = wanted.size ? "no_match" : "timeline_empty";
    const row = (entry) => (entry.events[0].turn ? this.#turn(entry) : this.#event(entry));
    const draw = (rows) =>
      rows.length
        ? html`<div class="stack tight">${repeat(rows, keyOf, row)}</div>`
        : empty("timeline", say(none), say(`${none}_hint`));
    return [
      this.heading("timeline", tools),
      guard([query, say], () => filters(say, wanted, () => this.#refresh())),
      this.listed(this.#feed, draw),
    ];
  }

  /** Something that staff did in a conversation, or its deletion. */
  #event({ events: [{ event, actor, at, conversation }] }) {
    const { say } = this;
    return html`<p class="entry aside">
      ${icon("person")}
      <a href="#timeline?conversation=${conversation}">${say(`event_${event}`, isolated(actor))}</a>
      <small>${say.moment(at)}</small>
    </p>`;
  }

  #links({ conversation }) {
    const { say } = this;
    const reads = this.api.user.scopes.includes("recado:transcripts") && /^c_/.test(conversation);
    return html`<div class="row links">
      <a href="#timeline?conversation=${conversation}">${say("only_this")}</a>
      ${reads ? html`<a href="#timeline/${conversation}/messages">${say("read_messages")}</a>` : nothing}
    </div>`;
  }

  #turn(entry) {
    const { say } = this;
    const { events, proposals } = entry;
    const opened = this.#open.has(keyOf(entry));
    const [first] = events;
    // Any other event may be an approver's or an operator's.
    const requester = events.find((it) => ["model", "call", "proposed", "turn"].includes(it.event));
    const { state, look, reason } = outcome(say, entry);
    const current = proposals.filter((it, at) => it.state !== "superseded" || !proposals[at + 1]);
    const sum = (kind, name) =>
      events.reduce((all, each) => all + (each.event === kind ? each[name] : 0), 0);
    const cost = sum("model", "cost");
    const figures = [
      say.moment(first.at),
      say.duration(sum("turn", "seconds")),
      say("tokens", say.number(sum("model", "input_tokens") + sum("model", "output_tokens"))),
      ...(cost ? [dollars(say, cost)] : []),
    ];
    const tools = [...new Set(events.map((each) => each.tool).filter(Boolean))];
    return html`<details
      class="panel entry"
      .open=${opened}
      @toggle=${({ target }) => this.#toggled(target.open, keyOf(entry))}
    >
      <summary>
        ${icon("chevron")}
        <span class="subject">
          <span
            ><strong><bdi>${requester?.actor ?? "…"}</bdi></strong> ·
            ${tools.length ? html`<code>${tools.join(", ")}</code>` : say("no_tool")}</span
          >
          ${current.map((each) => html`<span dir="auto">${each.summary}</span>`)}
          ${reason ? html`<span class="reason">${reason}</span>` : nothing}
          <small>${figures.join(" · ")}</small>
        </span>
        ${badge(say, state, look)}
      </summary>
      ${
        opened
          ? html`<div class="inside">${steps(say, entry)} ${this.#links(first)}</div>`
          : nothing
      }
    </details>`;
  }
}

const keyOf = ({ number, events }) => events[0].turn ?? number;

/** The badge's `state` and `look`, and the `reason` in words where something went wrong. */
function outcome(say, { events, proposals, refusals }) {
  const moves = events.filter((it) => ["proposed", "executing", ...OUTCOMES].includes(it.event));
  const stateOf = ({ event }) => (event === "proposed" ? "pending" : event);
  const rank = (move) => SEVERITY.split(" ").indexOf(stateOf(move));
  const lasts = [...new Map(moves.map((each) => [each.proposal, each])).values()];
  const [worst] = lasts.sort((a, b) => rank(a) - rank(b));
  const stop = events.findLast(stopped);
  const denial = events.findLast(refused);
  if (worst && rank(worst) <= rank({ event: "stale" })) {
    // The receipt of a write that the application refused ends with its reason.
    const { receipt, summary } = proposals.find((it) => it.id === worst.proposal) ?? {};
    const words = worst.event === "failed" ? receipt?.split(`${summary}”`)[1]?.trim() : "";
    return { state: worst.event, reason: cause(say, worst.detail, words) };
  }
  if (stop?.detail === "handoff") return { state: "handoff", look: "person" };
  if (stop) return { state: "stopped", look: "failed", reason: stopReason(say, stop.detail) };
  // A refusal that the model got past, by calling the tool again, isn't the turn's outcome.
  const overcome = (it) =>
    it.tool === denial.tool &&
    it.number > denial.number &&
    (it.event === "proposed" || it.detail.startsWith("success"));
  if (denial && !events.some(overcome) && (!worst || worst.event === "succeeded"))
    return {
      state: split(denial.detail)[0],
      look: "failed",
      reason: cause(say, denial.detail, refusals[denial.call]),
    };
  return worst ? { state: stateOf(worst) } : { state: "answered", look: "chat" };
}

define("recado-timeline", Timeline);
