// <recado-demo>: the console, with people to be, the courier's records and ways to break things.

import { html, LitElement, nothing } from "lit";
import { address } from "../shared/api.js";
import base from "../shared/base.css";
import { alert, define, icon } from "../shared/parts.js";
import { poll, tab } from "../shared/tab.js";
import sheet from "./demo.css";
import { speaker } from "./words.js";

const SERVER = address();
const SUPERVISORS = { ana: "sol", ben: "sol", berg: "nils" };
const FAULTS = { lose: "uncertain", meddle: "stale", plant: "pending" }; // And what each leads to.
// What each customer calls their first delivery, and an order that is worth over $120.
const THINGS = { ana: ["silla", "mesa"], ben: ["table", "table"], berg: ["desk", "desk"] };

const named = (id) => id[0].toUpperCase() + id.slice(1);

async function ask(path, method = "GET") {
  const response = await fetch(`demo/${path}`, { method });
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}

class Demo extends LitElement {
  static styles = [base, sheet];
  static properties = {
    people: { state: true },
    name: { state: true },
    language: { state: true },
    records: { state: true },
    pressed: { state: true },
    stopped: { state: true },
  };
  #token;

  async connectedCallback() {
    super.connectedCallback();
    const { people, first } = await ask("people");
    this.language = tab.recall("demo language") ?? people[first] ?? navigator.language;
    this.people = people;
    this.#become(
      tab.recall("demo person") ?? first ?? (/^es\b/.test(this.language) ? "ana" : "ben"),
    );
    poll(new AbortController().signal, 700, () => this.#read());
  }

  #become(name) {
    Object.assign(this, { name, pressed: null, records: null });
    this.#token = () => ask(`people/${name}/token`, "POST");
    tab.remember("demo person", name);
    this.#read();
  }

  #choose(name) {
    if (name in SUPERVISORS) location.hash = "chat";
    else if (["", "#chat"].includes(location.hash)) location.hash = "inbox";
    this.#become(name);
  }

  async #read() {
    const { name } = this;
    const records = await ask(`people/${name}/courier`).catch(() => null);
    this.stopped = !records;
    if (records && name === this.name) this.records = records;
  }

  async #press(fault) {
    const waited = await ask(`people/${this.name}/${fault}`, "POST").catch(() => null);
    this.pressed = { fault, next: waited === false ? "meddle_early" : `${fault}_next` };
    this.#read();
  }

  /** A hint of what to do next goes once that has had its outcome. */
  #heard({ detail }) {
    if (detail.state === "stale" || detail.state === "succeeded") this.pressed = null;
    this.#read();
  }

  #translated(event) {
    tab.remember("demo language", (this.language = event.target.lang));
  }

  render() {
    if (!this.name) return nothing;
    const say = speaker(this, SERVER, this.language);
    const supervisor = SUPERVISORS[this.name] ?? this.name;
    document.documentElement.lang = say.language;
    return html`<recado-console
      .token=${this.#token}
      .suggestions=${this.#suggestions()}
      lang=${this.language}
      show-calls
      @recado-language=${this.#translated}
      @recado-proposal=${this.#heard}
    >
      <select
        slot="account"
        aria-label=${say("who")}
        @change=${(event) => this.#choose(event.target.value)}
      >
        ${Object.keys(this.people).map((name) => html`<option value=${name} .selected=${name === this.name}>${say(name)}</option>`)}
      </select>
      <div slot="welcome">
        <h2>${say("welcome")}</h2>
        <p>${say("welcome_hint")}</p>
        <ol>
          ${["first", "second", "third"].map((step) => html`<li>${say(step)}</li>`)}
        </ol>
      </div>
      <button slot="locked" class="primary" @click=${() => this.#choose(supervisor)}>
        ${say("become", named(supervisor))}
      </button>
      <div slot="aside" role="region" aria-labelledby="records" tabindex="0">
        <section>
          <h2 id="records">${say("records")}</h2>
          <small>${say("records_hint")}</small>
          ${alert(say, this.stopped && { words: say("stopped") })}
          ${this.records ? this.#records(say) : nothing}
        </section>
        <section>
          <h2>${say("faults")}</h2>
          ${Object.keys(FAULTS).map((fault) => this.#fault(say, fault))}
          <small>${say("refunds", named(supervisor))} ${say("people", named(supervisor))}</small>
        </section>
      </div>
    </recado-console>`;
  }

  #records(say) {
    const { deliveries, changes } = this.records;
    const day = (it) => say.day(it, { weekday: "short" });
    const note = deliveries.find((each) => each.note)?.note;
    return html`<div class="ledger">
      <table>
        <thead class="unseen">
          <tr>
            <th>${say("item")}</th>
            <th>${say("arrives")}</th>
          </tr>
        </thead>
        <tbody>
          ${deliveries.map(
            (each) =>
              html`<tr>
                <td><code>${each.id}</code> ${each.item}</td>
                <td>${day(each.day)}</td>
              </tr>`,
          )}
        </tbody>
      </table>
      ${note ? html`<p class="planted" lang="en"><code>${note}</code></p>` : nothing}
      <div class="changes" role="log">
        <h3>${say("changes", changes.length)}</h3>
        ${changes.length ? nothing : html`<small>${say("no_changes")}</small>`}
        ${changes.map(
          (each) =>
            html`<p class="change">
              <code>${each.delivery}</code> ${say.day(each.from_day)} → ${say.day(each.to_day)}
              <small>${say(each.key.startsWith("p_") ? "by_recado" : "by_dispatcher")}</small>
            </p>`,
        )}
      </div>
    </div>`;
  }

  #fault(say, fault) {
    const pressed = this.pressed?.fault === fault;
    const on = fault === "lose" ? this.records?.losing : pressed;
    return html`<div class="fault ${on ? "on" : ""}" data-tone=${FAULTS[fault]}>
      <button @click=${(event) => event.detail > 1 || this.#press(fault)}>
        ${icon(on ? "check" : FAULTS[fault])}
        <span><strong>${say(fault)}</strong><small>${say(`${fault}_hint`)}</small></span>
      </button>
      <p role="status">${pressed ? say(this.pressed.next) : nothing}</p>
    </div>`;
  }

  /** The day offered is a working day of the coming week on which the delivery isn't due. */
  #suggestions() {
    const say = speaker(this, SERVER, this.people[this.name]);
    const delivery = this.name in THINGS && this.records?.deliveries[0];
    if (!delivery) return [say("ask_price")];
    const day = [2, 3, 4, 5, 6]
      .map((ahead) => new Date(Date.now() + ahead * 86_400_000))
      .find((each) => each.getDay() % 6 && each.getDay() !== new Date(delivery.day).getUTCDay());
    const [coming, bought] = THINGS[this.name];
    return [
      say("ask_move", coming, say.date(day, { weekday: "long" })),
      say("ask_when", coming),
      say("ask_refund", bought),
      say("ask_person"),
    ];
  }
}

define("recado-demo", Demo);
