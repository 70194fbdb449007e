// The audit trail, grouped into turns.

import { html, nothing } from "lit";
import { repeat } from "lit/directives/repeat.js";
import { persist } from "../shared/api.js";
import { alert, define, empty, icon } from "../shared/parts.js";
import { cause, refused, split, stopped, stopReason } from "./causes.js";
import { Feed } from "./feed.js";
import { badge, dollars, OUTCOMES, steps } from "./steps.js";
import { View } from "./view.js";

// From the worst to the best. A turn's badge is the worst that became of its writes.
const SEVERITY =
  "uncertain failed denied stale running executing pending rejected expired succeeded superseded";

class Timeline extends View {
  static properties = { conversation: {} };
  #feed;
  #open = new Map(); // By turn: its proposals, and any problem in reading them.
  #earlier = new Map(); // By turn: its events from before the pages that are loaded.

  willUpdate(changed) {
    if (!changed.has("conversation")) return;
    const only = this.conversation ? `&conversation=${encodeURIComponent(this.conversation)}` : "";
    this.#feed = new Feed(this, `audit?newest_first=true&limit=300${only}`);
    this.#refresh();
  }

  async #refresh() {
    await this.#feed.load();
    this.#open = new Map();
    this.#earlier = new Map();
    const [latest] = turns(this.#feed.rows ?? []);
    if (latest) this.#expand(latest);
  }

  /** A turn may begin before the pages that are loaded, since an approval can come much later. */
  #completed(events) {
    const [{ turn, conversation, number }] = events;
    const proposed = new Set(
      events.filter((it) => it.event === "proposed").map((it) => it.proposal),
    );
    const cut =
      events.some((it) => it.proposal && !proposed.has(it.proposal)) ||
      this.#open.has(turn) ||
      this.#feed.rows.at(-1).turn === turn;
    if (cut && this.#feed.next && !this.#earlier.has(turn)) {
      const earlier = this.#earlier.set(turn, null);
      const path = `audit?newest_first=true&limit=1000&conversation=${conversation}&after=${number}`;
      const take = (found) => {
        earlier.set(turn, found.filter((each) => each.turn === turn).reverse());
        this.requestUpdate();
      };
      persist(() => this.api.get(path), this.patience).then(take, () => take([]));
    }
    const before = this.#earlier.get(turn);
    if (before === null) return null;
    return [...(before ?? []).filter((each) => each.number < number), ...events];
  }

  async #expand(events) {
    const [{ turn }] = events;
    if (this.#open.has(turn)) return;
    const opened = { proposals: new Map() };
    this.#open.set(turn, opened);
    const show = (problem) => {
      opened.problem = problem;
      this.requestUpdate();
    };
    const read = async () => {
      for (const id of new Set(events.map((each) => each.proposal)))
        if (id) opened.proposals.set(id, await this.api.get(`proposals/${id}`));
    };
    show(null);
    await persist(read, { ...this.patience, waiting: show }).then(show, show);
  }

  #toggled(event, events) {
    if (event.target.open) this.#expand(events);
    else if (this.#open.delete(events[0].turn)) this.requestUpdate();
  }

  render() {
    const { say } = this;
    const tools = html`<div class="row">
      ${this.conversation ? html`<a href="#timeline">${say("all_turns")}</a>` : nothing}
      <button @click=${this.#refresh}>${say("refresh")}</button>
    </div>`;
    const draw = (rows) =>
      rows.length
        ? html`<div class="stack tight">
            ${repeat(
              turns(rows),
              ([first]) => first.turn,
              (events) => this.#turn(events),
            )}
          </div>`
        : empty("timeline", say("timeline_empty"), say("timeline_empty_hint"));
    return [this.heading("timeline", tools), this.listed(this.#feed, draw)];
  }

  #turn(listed) {
    const { say } = this;
    const opened = this.#open.get(listed[0].turn);
    const whole = this.#completed(listed);
    const events = whole ?? listed;
    const [first] = events;
    // Any other event may be an approver's or an operator's.
    const requester = events.find((it) => ["model", "call", "proposed", "turn"].includes(it.event));
    const { state, look, reason } = outcome(say, events);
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
      .open=${Boolean(opened)}
      @toggle=${(event) => this.#toggled(event, events)}
    >
      <summary>
        ${icon("chevron")}
        <span class="subject">
          <span
            ><strong><bdi>${requester?.actor ?? "…"}</bdi></strong> ·
            ${tools.length ? html`<code>${tools.join(", ")}</code>` : say("no_tool")}</span
          >
          ${reason ? html`<span class="reason">${reason}</span>` : nothing}
          <small>${whole ? figures.join(" · ") : say("loading")}</small>
        </span>
        ${badge(say, state, look)}
      </summary>
      ${
        opened
          ? html`<div class="inside">
              ${steps(say, events, opened.proposals)} ${alert(say, opened.problem)}
              ${this.conversation ? nothing : html`<a href="#timeline/${first.conversation}">${say("only_this")}</a>`}
            </div>`
          : nothing
      }
    </details>`;
  }
}

/** The turn with the latest event comes first, and each turn's events come in order. */
function turns(rows) {
  const grouped = Map.groupBy(
    rows.filter((each) => each.turn),
    (each) => each.turn,
  );
  return [...grouped.values()].map((events) => events.reverse());
}

/** The badge's `state` and `look`, and the `reason` in words where something went wrong. */
function outcome(say, events) {
  const moves = events.filter((it) => ["proposed", "executing", ...OUTCOMES].includes(it.event));
  const stateOf = ({ event }) => (event === "proposed" ? "pending" : event);
  const rank = (move) => SEVERITY.split(" ").indexOf(stateOf(move));
  const lasts = [...new Map(moves.map((each) => [each.proposal, each])).values()];
  const [worst] = lasts.sort((a, b) => rank(a) - rank(b));
  const stop = events.findLast(stopped);
  const denial = events.findLast(refused);
  if (worst && rank(worst) <= rank({ event: "stale" }))
    return { state: worst.event, reason: cause(say, worst.detail) };
  if (stop?.detail === "handoff") return { state: "handoff", look: "person" };
  if (stop) return { state: "stopped", look: "failed", reason: stopReason(say, stop.detail) };
  // A refusal that the model got past, by calling the tool again, isn't the turn's outcome.
  const overcome = (it) =>
    it.tool === denial.tool &&
    it.number > denial.number &&
    (it.event === "proposed" || it.detail.startsWith("success"));
  if (denial && !events.some(overcome) && (!worst || worst.event === "succeeded"))
    return { state: split(denial.detail)[0], look: "failed", reason: cause(say, denial.detail) };
  return worst ? { state: stateOf(worst) } : { state: "answered", look: "chat" };
}

define("recado-timeline", Timeline);
