// <recado-chat>: a conversation with the assistant, for any page.

import { html, LitElement, nothing } from "lit";
import { guard } from "lit/directives/guard.js";
import { repeat } from "lit/directives/repeat.js";
import { address } from "../shared/api.js";
import base from "../shared/base.css";
import { alert, define, emit, empty, icon, loading, tone } from "../shared/parts.js";
import { Session } from "../shared/session.js";
import { plain } from "../shared/words.js";
import "./card.js";
import sheet from "./chat.css";
import { markdown } from "./markdown.js";
import { Requests } from "./requests.js";
import { Talk } from "./talk.js";
import { speaker } from "./words.js";

class Chat extends LitElement {
  static styles = [base, sheet];
  static properties = {
    token: { attribute: false },
    server: {},
    lang: {},
    heading: {},
    suggestions: { type: Array },
    showCalls: { type: Boolean, attribute: "show-calls" },
  };
  #session = new Session((what) => this.#sessionChanged(what));
  #talk;
  #requests;
  #draft = ""; // What was being typed when the session paused.
  #wanted; // The conversation to open once the user is known. Else it is the one before a reload.
  #news = [];

  /** The id of the conversation that is open, or null before its first message. */
  get conversation() {
    return (this.#session.active && this.#talk.id) || null;
  }

  /** Opens one of the user's conversations or, with null, a new one. */
  open(id) {
    if (this.#session.active) this.#begin(id);
    else this.#wanted = id;
  }

  /** Sends a message as the user. False if it can't be sent now. */
  send(text) {
    if (!this.#ready || !text.trim()) return false;
    const cards = [...this.renderRoot.querySelectorAll("recado-card")];
    const choices = cards.map((card) => card.beforeMessage()).filter(Boolean);
    this.#talk.send(text.trim().toWellFormed(), choices);
    this.renderRoot.querySelector(".scroll").scrollTop = 0; // Which is its end.
    return true;
  }

  connectedCallback() {
    super.connectedCallback();
    // The card may be elsewhere in the page, as the console's inbox is.
    addEventListener("recado-choosing", this.#choosing, true);
    if (this.hasUpdated) this.#connect();
  }

  disconnectedCallback() {
    super.disconnectedCallback();
    removeEventListener("recado-choosing", this.#choosing, true);
    this.#session.pause();
  }

  willUpdate(changed) {
    if (!this.hasUpdated || changed.has("token") || changed.has("server")) this.#connect();
  }

  updated() {
    if (!this.#session.active || document.hidden || !this.checkVisibility()) return;
    this.#requests.see(this.#talk.transcript.items.flatMap((item) => item.proposal ?? []));
  }

  #choosing = ({ detail }) => this.#talk?.takeBack(detail.id);

  #connect() {
    this.#session.open(this.server, this.token);
  }

  #sessionChanged(what) {
    const { api, problem, signal } = this.#session;
    if (what === "problem" && problem.status === 401) emit(this, "recado-unauthorized");
    if (what === "paused" && this.#requests) {
      this.#talk.close();
      this.#draft = this.#input.value;
      this.#input.value = "";
      this.#requests = null;
      this.#news = [];
    }
    if (what === "began" || what === "resumed") {
      const same = what === "resumed";
      if (this.#talk) this.#input.value = same ? this.#draft + this.#input.value : "";
      this.#draft = "";
      this.#requests = new Requests(api, (proposal) => {
        if (!proposal || proposal.conversation === this.conversation) this.#talk.refresh();
        this.requestUpdate();
      });
      if (same && this.#wanted === undefined) this.#begin(this.#talk.id, this.#talk);
      else this.#begin(this.#wanted);
      this.#requests.follow(signal);
      emit(this, "recado-user", api.user);
    }
    this.requestUpdate();
  }

  #begin(id, before) {
    this.#wanted = undefined;
    this.#talk?.close();
    this.#talk = new Talk(this.#session.api, id, (what, detail) => this.#hear(what, detail));
    this.#talk.start(before);
    this.requestUpdate();
  }

  #hear(what, detail) {
    if (what === "conversation") emit(this, "recado-conversation", { id: detail });
    if (what === "returned") this.#input.value ||= detail;
    if (what === "news" && detail.length) this.#news = detail;
    if (what === "news")
      for (const { proposal, past } of detail)
        if (proposal && !past) emit(this, "recado-proposal", proposal);
    this.requestUpdate();
  }

  get #input() {
    return this.renderRoot.querySelector("textarea");
  }

  get #ready() {
    return this.#session.active && this.#talk.loaded && !this.#talk.turn;
  }

  render() {
    const session = this.#session;
    const talk = session.active ? this.#talk : null;
    const say = speaker(this, address(this.server), this.lang || session.api?.user.locale);
    const waiting = (session.problem ?? talk?.problem) ? nothing : loading(say);
    const title = this.heading || say("assistant");
    return html`<section lang=${say.language} aria-label=${title}>
      <div class="top" part="header">
        <h2>${title}</h2>
        <button class="quiet" ?disabled=${!talk?.id} @click=${this.#startAfresh}>
          ${icon("plus")} ${say("new_conversation")}
        </button>
      </div>
      ${talk ? this.#elsewhere(say) : nothing}
      <div
        class="scroll"
        role="log"
        aria-live="off"
        aria-label=${say("messages")}
        tabindex="0"
        @recado-decided=${(event) => event.detail.waitFor(this.#talk.refresh())}
      >
        ${session.shown(() => (talk.loaded ? this.#log(say, talk) : waiting), waiting)}
      </div>
      <div class="unseen" role="status">${this.#news.map((item) => spoken(say, item))}</div>
      <div class="bottom">
        ${this.#notice(say, talk)}
        ${
          this.suggestions?.length
            ? html`<div class="suggestions">
                ${this.suggestions.map((text) => html`<button ?disabled=${!this.#ready} @click=${() => this.send(text)}>${text}</button>`)}
              </div>`
            : nothing
        }
        <form @submit=${this.#submit}>
          <textarea
            rows="1"
            dir="auto"
            enterkeyhint="send"
            aria-label=${say("message")}
            placeholder=${say("placeholder")}
            @keydown=${this.#key}
          ></textarea>
          <button class="primary" aria-label=${say("send")} ?disabled=${!this.#ready}>
            ${icon("send")}
          </button>
        </form>
      </div>
    </section>`;
  }

  /** What is open in the user's other conversations, or has ended there unseen. */
  #elsewhere(say) {
    const proposals = this.#requests.outside(this.conversation);
    const go = (proposal) => {
      this.#requests.see([proposal]);
      this.open(proposal.conversation);
      this.renderRoot.querySelector(".scroll").focus();
    };
    const link = (proposal) =>
      html`<button data-tone=${tone(proposal.state)} @click=${() => go(proposal)}>
        ${icon(tone(proposal.state))} <b>${say(proposal.state)}</b>
        <span dir="auto">${proposal.summary}</span>
      </button>`;
    return proposals.length
      ? html`<div class="elsewhere" role="group" aria-label=${say("elsewhere")}>
          ${repeat(proposals, (each) => each.id, link)}
        </div>`
      : nothing;
  }

  async #showEarlier() {
    await this.#talk.loadEarlier();
    await this.updateComplete;
    if (!this.renderRoot.activeElement)
      this.renderRoot.querySelector(".scroll").focus({ preventScroll: true });
  }

  #log(say, talk) {
    const { turn, live } = talk;
    const { items, earlier } = talk.transcript;
    if (!items.length && !turn && !talk.busy)
      return html`<slot name="welcome"
        >${empty("chat", say("welcome"), say("welcome_hint"))}</slot
      >`;
    const stored = turn && talk.stored;
    const underWay = turn ? !stored || talk.busy : talk.busy;
    const calls = (made) => (this.showCalls ? made?.map((each) => call(say, each)) : nothing);
    const show = (item) =>
      item.proposal
        ? html`<recado-card
              .api=${this.#session.api}
              .proposal=${item.proposal}
              .past=${item.past}
              lang=${say.tag}
            ></recado-card>
            ${hintOf(item) ? html`<p class="hint" dir="auto">${item.hint}</p>` : nothing}`
        : html`${bubble(say, item)}${calls(talk.calls.get(item.key))}`;
    return html`<div class="log">
      ${earlier === null ? nothing : html`<button class="quiet earlier" @click=${this.#showEarlier}>${say("earlier")}</button>`}
      ${guard([items, say, talk.calls.size, this.showCalls], () => repeat(items, (item) => item.key, show))}
      ${this.#approveAllButton(say, talk)}
      ${turn && !stored ? bubble(say, { role: "user", text: turn.text }) : nothing}
      ${
        underWay
          ? html`${calls(live.calls)}
            ${live.text ? bubble(say, { role: "assistant", text: live.text }) : nothing}
            ${talk.problem ? nothing : html`<p class="dots" role="img" aria-label=${say("working")}><i></i><i></i><i></i></p>`}`
          : nothing
      }
    </div>`;
  }

  #approveAllButton(say, talk) {
    const mine = ({ role, proposal }) =>
      role === "proposal" && proposal.state === "pending" && proposal.confirmable;
    const ids = talk.transcript.items.filter(mine).map((item) => item.id);
    const press = (event) => event.detail > 1 || this.#approveAll(ids);
    return ids.length > 1 && !talk.turn
      ? html`<button class="primary all" @click=${press}>${say("approve_all", ids.length)}</button>`
      : nothing;
  }

  /** Card by card, so that a later choice still holds. It stops at the first that doesn't succeed. */
  async #approveAll(ids) {
    const cards = [...this.renderRoot.querySelectorAll("recado-card")];
    for (const id of ids) {
      const card = cards.find((each) => each.proposal.id === id);
      if (!this.#ready || !card.isConnected) return;
      await card.approve();
      await this.updateComplete;
      if (card.proposal.state !== "succeeded") return;
    }
  }

  #notice(say, talk) {
    const giveUp =
      talk?.turn &&
      html`<button class="quiet" @click=${() => talk.giveUp()}>${say("give_up")}</button>`;
    const retry = () => {
      talk?.renew();
      this.#connect();
    };
    const problem = this.#session.problem ?? talk?.problem;
    if (problem?.state === "unsent") return alert(say, { words: say("unsent") }, retry, giveUp);
    if (problem)
      return alert(say, problem, [404, 413, 422].includes(problem.status) ? null : retry, giveUp);
    if (talk?.offline)
      return html`<p class="note" role="status">${icon("working")} ${say("reconnecting")}</p>`;
    if (talk?.handedOff)
      return html`<p class="note" role="status">${icon("person")} ${say("handed_off")}</p>`;
    return nothing;
  }

  #startAfresh() {
    this.open(null);
    this.#input.focus();
  }

  #key(event) {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) this.#submit(event);
  }

  #submit(event) {
    event.preventDefault();
    if (this.send(this.#input.value)) this.#input.value = "";
    this.#input.focus();
  }
}

// Whatever a model writes stays inside a bubble, and a card is never inside one.
const bubble = (say, { role, text }) =>
  html`<div class="bubble ${role}">
    ${role === "operator" ? html`<small>${icon("person")} ${say(role)}</small>` : html`<span class="unseen">${say(role === "user" ? "you" : role)}:</span>`}
    <div dir="auto">
      ${guard([text], () => (role === "assistant" ? markdown(text) : html`<p .textContent=${text}></p>`))}
    </div>
  </div>`;

// A call that wasn't run is no error: Recado may be asking which day, or handing off.
function call(say, { tool, arguments: given, status }) {
  const fine = ["success", "succeeded", "pending", "running", "executing", "uncertain"].includes(
    status,
  );
  const values = given && typeof given === "object" ? Object.values(given).map(plain) : [];
  return html`<p class="call">
    ${icon(!status ? "working" : fine ? "call" : "withdrawn")}
    <code>${`${tool}(${values.join(", ")})`.slice(0, 200)}</code>
    ${status && !fine ? html`<span>${say("not_run")}</span>` : nothing}
  </p>`;
}

const hintOf = ({ proposal, hint }) => (proposal.state === "pending" && hint) || "";

function spoken(say, item) {
  const { role, text, proposal, past } = item;
  if (role === "user" || past) return nothing;
  if (proposal)
    return html`<p>
      ${say(proposal.state)}: ${proposal.receipt ?? proposal.summary} ${hintOf(item)}
    </p>`;
  return html`<p>${say(role)}: ${guard([text], () => markdown(text).textContent)}</p>`;
}

define("recado-chat", Chat);
