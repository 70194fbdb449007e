// One conversation, for staff. While it is handed off, an operator answers in it here.

import { html, nothing } from "lit";
import { alert, define, emit, icon, loading } from "../shared/parts.js";
import { poll } from "../shared/tab.js";
import { isolated } from "../shared/words.js";
import { holder, waited } from "./handoffs.js";
import { lines } from "./lines.js";
import { View } from "./view.js";

const PAGE = 50;

class Transcript extends View {
  static properties = {
    conversation: {},
    back: {}, // The view that the link above leads to.
    page: { state: true },
    unread: { state: true }, // Why it couldn't be read.
    problem: { state: true },
    sending: { state: true },
  };
  #life;
  #limit = PAGE;
  #asked = 0;

  connectedCallback() {
    super.connectedCallback();
    this.#life = new AbortController();
    // Any other conversation is read once, since each reading of it is audited.
    const live = () => (this.unread ? this.unread.status !== 404 : this.page?.handed_off !== false);
    poll(this.#life.signal, 1500, () => live() && this.#read());
  }

  disconnectedCallback() {
    super.disconnectedCallback();
    this.#life.abort();
  }

  get #path() {
    return `conversations/${encodeURIComponent(this.conversation)}`;
  }

  async #read() {
    const mine = ++this.#asked;
    const found = await this.api.get(`${this.#path}?limit=${this.#limit}`).then(
      (page) => ({ page, unread: null }),
      (unread) => ({ unread }),
    );
    if (mine === this.#asked) Object.assign(this, found);
  }

  #earlier() {
    this.#limit = Math.min(this.#limit * 4, 1000);
    this.#read();
  }

  /** True if it went through. A 409 needs no alert, since the next reading shows what came first. */
  async #act(verb, body) {
    Object.assign(this, { sending: true, problem: null });
    const problem = await this.api.post(`${this.#path}/${verb}`, body, this.patience).then(
      () => null,
      (problem) => problem,
    );
    if (problem || verb !== "resume") await this.#read();
    this.problem = [401, 409].includes(problem?.status) ? null : problem;
    this.sending = false;
    emit(this, "recado-decided");
    return !problem;
  }

  async #take() {
    if (!(await this.#act("take", { force: Boolean(this.page.taken_by) }))) return;
    await this.updateComplete;
    this.querySelector("textarea").focus();
  }

  async #answer(event) {
    event.preventDefault();
    const input = this.querySelector("textarea");
    const text = input.value.trim().toWellFormed();
    if (text && !this.sending && (await this.#act("answer", { text }))) input.value = "";
  }

  async #handBack(event) {
    event.preventDefault();
    const note = event.target.elements.note.value.trim().toWellFormed();
    if (await this.#act("resume", { note })) location.hash = this.back;
  }

  render() {
    const { say, page, unread } = this;
    const gone = unread?.status === 404;
    return html`<a class="back" href="#${this.back}">${icon("chevron")} ${say(this.back)}</a>
      <div class="heading">
        <h1>${page ? say("conversation_of", isolated(page.user_id)) : say("conversations")}</h1>
        ${page?.handed_off && !gone ? holder(say, page, this.api.user) : nothing}
      </div>
      ${alert(say, gone ? { words: say("not_handed_off") } : unread)}
      ${gone ? nothing : page ? this.#page(say, page) : unread ? nothing : loading(say)}`;
  }

  #page(say, page) {
    const more = page.earlier !== null && this.#limit < 1000;
    return html`${
        page.handed_off
          ? html`<div class="verdict">
              <p dir="auto"><strong>${page.summary || say("handoff")}</strong></p>
              <small>${waited(say, page, this.api)}</small>
            </div>`
          : html`<small>${say("reading_audited")}</small>`
      }
      <div class="panel said" role="log" aria-label=${say("conversations")} tabindex="0">
        <div>
          ${more ? html`<button class="quiet" @click=${this.#earlier}>${say("more")}</button>` : nothing}
          ${lines(say, page)}
        </div>
      </div>
      ${page.handed_off ? this.#forms(say, page) : nothing} ${alert(say, this.problem)}`;
  }

  /** They are hidden and not removed, so a draft outlives a colleague's taking over. */
  #forms(say, { taken_by }) {
    const mine = taken_by === this.api.user.id;
    const enter = (it) => it.key === "Enter" && !it.shiftKey && !it.isComposing && this.#answer(it);
    return html`<div class="row" ?hidden=${mine}>
        <button
          class=${taken_by ? "" : "primary"}
          ?disabled=${this.sending}
          @click=${(event) => event.detail > 1 || this.#take()}
        >
          ${say(taken_by ? "take_over" : "take")}
        </button>
      </div>
      <form class="reply" ?hidden=${!mine} @submit=${this.#answer}>
        <label class="field"
          ><span>${say("your_answer")}</span
          ><textarea rows="2" dir="auto" ?readonly=${this.sending} @keydown=${enter}></textarea>
        </label>
        <button class="primary" ?disabled=${this.sending}>${say("send_answer")}</button>
      </form>
      <form class="reply" ?hidden=${!mine} @submit=${this.#handBack}>
        <label class="field"
          ><span>${say("note_for_model")}</span><input name="note" autocomplete="off"
        /></label>
        <button ?disabled=${this.sending}>${say("hand_back")}</button>
      </form>`;
  }
}

define("recado-transcript", Transcript);
