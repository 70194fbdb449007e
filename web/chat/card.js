// <recado-card>: a proposal, and then its receipt. Only fields that code wrote reach it, as text.

import { html, LitElement, nothing } from "lit";
import { passing, persist } from "../shared/api.js";
import base from "../shared/base.css";
import { approvals, decidedBy, lostRace, stage } from "../shared/decision.js";
import { alert, define, emit, holdHeight, icon, releaseHeight, tone } from "../shared/parts.js";
import { isolated } from "../shared/words.js";
import sheet from "./card.css";
import { Form } from "./form.js";
import { prose } from "./transcript.js";
import { speaker } from "./words.js";

const DECISIONS = { approve: "approved", reject: "rejected" };

class Card extends LitElement {
  static styles = [base, sheet];
  static properties = {
    api: { attribute: false },
    proposal: { attribute: false },
    lang: {},
    past: { type: Boolean }, // Its receipt is further down.
    listed: { type: Boolean }, // It is a row among others: it keeps its height, and names who decided.
    form: { state: true },
    choice: { state: true }, // The `label` and `verb` of what is being sent.
    offline: { state: true },
    problem: { state: true },
    details: { state: true },
  };
  #tick;
  #sent; // Settles when that choice has its answer.
  #tried; // The decision that this user last sent.

  /**
   * The user has typed a message, which is their last word. An approval that hasn't got through is
   * dropped. An edit or a rejection goes first, and what is returned settles once it has gone.
   */
  beforeMessage() {
    if (this.proposal.state !== "pending") return null;
    if (this.choice?.verb === "approve") {
      if (this.offline) Object.assign(this, { choice: null, offline: false });
      return null;
    }
    if (this.choice) return this.#sent;
    return this.form?.isChanged(this.#formElement) ? this.#amend() : null;
  }

  /** As its button does, unless the user is choosing something else. Settles with the answer. */
  approve() {
    const free = this.proposal.state === "pending" && !this.form && !this.choice;
    return free && this.#decide("approve", "approve");
  }

  connectedCallback() {
    super.connectedCallback();
    this.requestUpdate();
  }

  disconnectedCallback() {
    super.disconnectedCallback();
    clearTimeout(this.#tick);
  }

  willUpdate(changed) {
    const before = changed.get("proposal");
    const moved = before && stage(before) !== stage(this.proposal);
    const sending = !this.form && (this.choice || this.problem);
    if (this.listed && this.hasUpdated && (moved || sending)) holdHeight(this.#card);
    if (moved && (this.listed || this.#tried)) this.#readDetails();
  }

  updated(changed) {
    if (this.listed && (changed.has("problem") || changed.has("offline")))
      this.#card.scrollTop = this.problem || this.offline ? this.#card.scrollHeight : 0;
    clearTimeout(this.#tick);
    if (this.proposal.state === "pending" && this.isConnected)
      this.#tick = setTimeout(() => this.requestUpdate(), this.#left > 3700 ? 60_000 : 1000);
  }

  get #say() {
    return speaker(this, this.api.server, this.lang);
  }

  get #card() {
    return this.renderRoot.querySelector(".card");
  }

  get #formElement() {
    return this.renderRoot.querySelector("form");
  }

  get #left() {
    return Math.max(0, (Date.parse(this.proposal.expires_at) - this.api.now()) / 1000);
  }

  get #own() {
    return this.proposal.requester.id === this.api.user.id;
  }

  render() {
    const say = this.#say;
    const { state, summary, receipt, requester, created_at, confirmable, approved_by, caps } =
      this.proposal;
    const pending = state === "pending";
    const look = this.past ? "past" : tone(state);
    const decides = confirmable || !(this.#own || approved_by.includes(this.api.user.id));
    const notes = [
      ...(pending ? caps.map((each) => each.text) : []),
      approvals(say, this.proposal),
    ];
    const title = this.past ? "proposed" : pending ? (decides ? "yours" : "theirs") : state;
    const brief = this.past || pending || state === "superseded";
    const lost = !pending && !this.past && lostRace(this.details, this.api.user, this.#tried);
    return html`<div
      class="card"
      role="group"
      tabindex=${this.listed && !pending ? 0 : -1}
      aria-labelledby="title"
      aria-describedby="words"
      data-tone=${look}
      data-state=${this.past ? "past" : state}
    >
      <div class="head">
        ${icon(this.past ? "pending" : look)}
        <strong id="title">${say(title)}</strong>
        ${
          pending
            ? html`<span role="timer" class=${this.#left < 60 ? "soon" : ""}
                >${icon("clock")} ${say("left", countdown(say, this.#left))}</span
              >`
            : !brief
              ? html`<span class="by"
                  >${(this.listed && decidedBy(say, this.details, this.api.user)) || say("receipt")}</span
                >`
              : nothing
        }
      </div>
      <div class="body">
        ${lost ? html`<p class="lost" role="status">${say("lost_race")}</p>` : nothing}
        <p id="words" dir="auto" .textContent=${brief ? summary : receipt}></p>
        ${brief || receipt.includes(summary) ? nothing : html`<small dir="auto" .textContent=${summary}></small>`}
        ${this.#own ? nothing : html`<small>${say("asked_by", isolated(requester.id))} · ${say.moment(created_at)}</small>`}
        ${this.past ? nothing : notes.map((text) => (text ? html`<small dir="auto" .textContent=${text}></small>` : nothing))}
        ${look === "uncertain" || state === "running" ? html`<small>${say("updates")}</small>` : nothing}
        ${pending ? [this.form ? this.#form(say) : this.#buttons(say, decides), this.#trouble(say)] : nothing}
      </div>
    </div>`;
  }

  #trouble(say) {
    return this.offline
      ? html`<small role="status">${say("reconnecting")}</small>`
      : alert(say, this.problem);
  }

  /** While a choice can't get through, another may take its place. */
  #isOff(label) {
    return Boolean(this.choice) && (!this.offline || this.choice.label === label);
  }

  #buttons(say, decides) {
    const button = (label, style, act) =>
      html`<button class=${style} ?disabled=${this.#isOff(label)} @click=${once(act)}>
        ${this.choice?.label === label ? icon("working") : nothing} ${say(label)}
      </button>`;
    const no = decides || !this.#own ? "reject" : "withdraw";
    const reject = () => {
      const reason = this.renderRoot.querySelector(".why")?.value.trim().toWellFormed();
      this.#decide(no, "reject", reason ? { reason } : {});
    };
    const editable = this.#own && Object.keys(this.proposal.arguments).length;
    return html`<div class="row">
      ${decides ? button("approve", "primary", () => this.#decide("approve", "approve")) : nothing}
      ${button(no, "", reject)}
      ${this.#own ? nothing : html`<input class="why" maxlength="2000" aria-label=${say("why_reject")} placeholder=${say("why_reject")} />`}
      ${editable ? button("edit", "quiet edit", () => this.#edit()) : nothing}
    </div>`;
  }

  #form(say) {
    const submit = (event) => {
      event.preventDefault();
      this.#amend();
    };
    return html`<form
      @submit=${submit}
      @keydown=${(event) => event.key === "Escape" && this.#show(null)}
      @input=${(event) => event.target.setCustomValidity("")}
    >
      ${this.form.render()}
      <div class="row">
        <button class="primary" ?disabled=${this.choice}>${say("review")}</button>
        <button type="button" class="quiet" @click=${once(() => this.#show(null))}>
          ${say("cancel")}
        </button>
      </div>
    </form>`;
  }

  #edit() {
    return this.#choose("edit", "edit", async (patience) => {
      const { id, arguments: values } = this.proposal;
      const fields = await persist(() => this.api.get(`proposals/${id}/fields`), patience);
      if (patience.wanted()) await this.#show(new Form(fields, values, this.#say, this.api.user));
    });
  }

  async #show(form) {
    Object.assign(this, { form, problem: null, choice: null, offline: false });
    releaseHeight(this.#card);
    await this.updateComplete;
    this.renderRoot.querySelector(form ? "input, select, textarea" : ".edit")?.focus();
  }

  async #amend() {
    if (!this.form.isChanged(this.#formElement)) return this.#show(null);
    const changes = this.form.changes(this.#formElement);
    if (changes) await this.#decide("review", "amend", { arguments: changes });
  }

  #decide(label, verb, body) {
    const { id } = this.proposal;
    return this.#choose(label, verb, async (patience) => {
      this.#tried = DECISIONS[verb];
      try {
        const reply = await this.api.post(`proposals/${id}/${verb}`, body, patience);
        const left = reply.proposals.find((each) => each.id === id);
        // An approval that counted, and isn't the last, can't lose a race afterwards.
        if (verb === "approve" && left?.approved_by.includes(this.api.user.id)) this.#tried = null;
        else if (left) this.problem = this.#refusal(reply);
      } catch (problem) {
        if (problem.status !== 409) throw problem; // Else the card will show what came first.
      }
      // The buttons stay off until whoever shows this card has read its new state.
      const waits = [];
      emit(this, "recado-decided", { id, waitFor: (reading) => waits.push(reading) });
      await Promise.allSettled(waits);
    });
  }

  /** Runs `send` for what the user chose, in place of any earlier choice that is still unsent. */
  #choose(label, verb, send) {
    if (this.#isOff(label)) return this.#sent;
    const choice = { label, verb };
    const current = () => this.choice === choice;
    Object.assign(this, { choice, offline: false, problem: null });
    this.#card.focus({ preventScroll: true });
    emit(this, "recado-choosing", { id: this.proposal.id });
    return (this.#sent = send({
      wanted: () => current() && this.isConnected && this.proposal.state === "pending",
      waiting: (outage) => (this.offline = Boolean(outage)),
    })
      .catch((problem) => {
        // The session asks for a sign-in, and an outage may be over by the time that this is read.
        if (!current() || problem.status === 401) return;
        this.problem = passing(problem) ? { words: this.#say("unsent") } : problem;
      })
      .finally(() => current() && Object.assign(this, { choice: null, offline: false })));
  }

  #refusal(reply) {
    const invalid = reply.calls.find((call) => call.status === "invalid_arguments");
    const labels = (invalid && this.form?.blamed(invalid.message)) || [];
    const say = this.#say;
    const check = () => say("not_accepted", new Intl.ListFormat(say.language).format(labels));
    return { words: labels.length ? check() : prose(reply.text, reply.proposals) };
  }

  async #readDetails() {
    const read = () => this.api.get(`proposals/${this.proposal.id}/details`);
    const patience = { wanted: () => this.isConnected, waiting() {} };
    this.details = await persist(read, patience).catch(() => null);
  }
}

/** The second half of a double click could land on a card that has just taken this one's place. */
const once = (act) => (event) => event.detail > 1 || act();

function countdown(say, seconds) {
  if (seconds >= 3600) return say.duration(seconds);
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

define("recado-card", Card);
