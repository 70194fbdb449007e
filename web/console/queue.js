// The inbox, and the operations queue: proposals that wait for this user.

import { html, nothing } from "lit";
import { repeat } from "lit/directives/repeat.js";
import { stage } from "../shared/decision.js";
import { alert, define, empty, icon, loading } from "../shared/parts.js";
import { View } from "./view.js";

const AT_ONCE = 50; // Well within the rate that a user is allowed.
const WAITING = ["pending", "executing", "uncertain", "running"];

/** A row never moves or leaves by itself, or a click could land on another's Approve. */
class Queue extends View {
  static properties = {
    name: {},
    link: { attribute: false }, // It stands under the heading.
    heads: { attribute: false }, // Each query's first page.
    row: { attribute: false }, // Draws one, from the API, `say` and the proposal.
  };
  #rows = new Map();
  #next = null; // For each query, the address of the page after those shown.
  #problem = null;
  #syncing = false;

  willUpdate(changed) {
    if (!changed.has("heads") || !this.heads?.pages) return;
    if (this.#rows.size) this.#sync();
    else this.#showLatest();
  }

  /** Reads as far down the lists as the rows go. One that has left them is read by itself. */
  async #sync() {
    if (this.#syncing) return;
    this.#syncing = true;
    await this.#try(async () => {
      const waiting = [...this.#rows.values()].filter((row) => WAITING.includes(row.state));
      const oldest = waiting.map((row) => row.id).sort()[0];
      const listed = new Map();
      for (let page of this.heads.pages)
        for (;;) {
          for (const row of page.rows) listed.set(row.id, row);
          if (!(page.next && page.rows.at(-1).id > oldest)) break;
          page = await this.api.page(page.next.replace(/\blimit=\d+/, "limit=500"));
        }
      // A list may be older than a row that was just decided, so it only says what to read.
      const changed = waiting.filter(
        (it) => !listed.has(it.id) || stage(listed.get(it.id)) !== stage(it),
      );
      await Promise.all(changed.slice(0, AT_ONCE).map(({ id }) => this.#reread(id)));
    });
    this.#syncing = false;
  }

  get #latest() {
    return this.heads.pages.flatMap((page) => page.rows).sort((a, b) => (a.id < b.id ? 1 : -1));
  }

  #showLatest() {
    this.#rows = new Map(this.#latest.map((row) => [row.id, row]));
    this.#next = this.heads.pages.map((page) => page.next).filter(Boolean);
    this.requestUpdate();
  }

  async #reread(id) {
    const before = this.#rows.get(id);
    const row = await this.api.get(`proposals/${id}`);
    const now = this.#rows.get(id);
    if (now && (now === before || !WAITING.includes(row.state))) this.#rows.set(id, row);
  }

  #more() {
    return this.#try(async () => {
      const pages = await Promise.all(this.#next.map((path) => this.api.page(path)));
      for (const row of pages.flatMap((page) => page.rows)) this.#rows.set(row.id, row);
      this.#next = pages.map((page) => page.next).filter(Boolean);
    });
  }

  async #try(work) {
    this.#problem = await work().catch((problem) => problem);
    this.requestUpdate();
  }

  render() {
    const { say, name, heads } = this;
    if (!this.#next)
      return [this.heading(name), heads?.problem ? alert(say, heads.problem) : loading(say)];
    const arrived = this.#latest.filter((row) => !this.#rows.has(row.id)).length;
    const show = html`<button class=${arrived ? "" : "absent"} @click=${this.#showLatest}>
      ${icon("send")} ${say("arrived", arrived)}
    </button>`;
    const entry = (row) => html`<div class="entry">${this.row(this.api, say, row)}</div>`;
    const decided = ({ detail }) => detail.waitFor(this.#try(() => this.#reread(detail.id)));
    return html`${this.heading(name, show)} ${this.link}
      ${this.#rows.size ? nothing : empty(name, say(`${name}_empty`), say(`${name}_empty_hint`))}
      <div class="stack" @recado-decided=${decided}>
        ${repeat(this.#rows.values(), (row) => row.id, entry)}
      </div>
      ${this.#next.length ? this.moreButton(() => this.#more()) : nothing}
      ${alert(say, this.#problem ?? heads.problem)}`;
  }
}

define("recado-queue", Queue);
