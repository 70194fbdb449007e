// An unsettled effect: what is known of it, and the form that settles it.

import { html, nothing } from "lit";
import { persist } from "../shared/api.js";
import { decidedBy, lostRace } from "../shared/decision.js";
import { alert, define, emit, holdHeight, icon, releaseHeight } from "../shared/parts.js";
import { plain } from "../shared/words.js";
import { Feed } from "./feed.js";
import { badge, steps } from "./steps.js";
import { View } from "./view.js";

class Effect extends View {
  static properties = {
    proposal: { attribute: false },
    sending: { state: true },
    problem: { state: true },
    details: { state: true },
  };
  #trail;
  #tried; // The decision that this user last sent.

  willUpdate(changed) {
    const before = changed.get("proposal");
    if (!before || before.state === this.proposal.state) return;
    holdHeight(this.querySelector("details"));
    this.#read();
  }

  #toggled({ target }) {
    releaseHeight(target);
    if (!target.open) return;
    this.#trail ??= new Feed(this, `audit?proposal=${this.proposal.id}`);
    this.#read();
    this.requestUpdate();
  }

  async #read() {
    this.#trail?.load();
    const read = () => this.api.get(`proposals/${this.proposal.id}/details`);
    this.details = await persist(read, { ...this.patience, waiting() {} }).catch(() => null);
  }

  render() {
    const { say, proposal } = this;
    const { id, state, summary, requester, created_at, tool, quote } = proposal;
    const facts = [
      [say("key"), id],
      ...(this.details?.reference == null ? [] : [[say("reference"), this.details.reference]]),
      [say("tool"), tool],
      ...Object.entries(proposal.arguments).map(([name, value]) => [
        html`<code>${name}</code>`,
        value,
      ]),
      ...(quote === null ? [] : [[say("quote"), quote]]),
    ];
    const byHand = this.details?.decision?.startsWith("resolved");
    const verdict = byHand ? decidedBy(say, this.details, this.api.user) : "";
    return html`<details class="panel" @toggle=${this.#toggled}>
      <summary>
        ${icon("chevron")}
        <span class="subject">
          <strong dir="auto">${summary}</strong>
          <small><bdi>${requester.id}</bdi> · ${verdict || say.moment(created_at)}</small>
        </span>
        ${badge(say, state)}
      </summary>
      <div class="inside effect">
        <div>
          <h2>${say("evidence")}</h2>
          <dl>
            ${facts.map(
              ([name, value]) =>
                html`<dt>${name}</dt>
                  <dd><code>${plain(value)}</code></dd>`,
            )}
          </dl>
          ${this.#trail ? this.listed(this.#trail, (events) => steps(say, { events })) : nothing}
        </div>
        ${
          ["uncertain", "running"].includes(state)
            ? this.#form(say)
            : html`<div class="verdict" role="status">
                ${lostRace(this.details, this.api.user, this.#tried) ? html`<strong>${say("lost_race")}</strong>` : nothing}
                <p dir="auto">${verdict || (this.details ? proposal.receipt : "")}</p>
              </div>`
        }
      </div>
    </details>`;
  }

  #form(say) {
    return html`<form class="verdict" @submit=${this.#resolve}>
      <fieldset>
        <legend>${say("resolve_title")}</legend>
        <small>${say("resolve_hint")}</small>
        ${["succeeded", "failed"].map(
          (state) =>
            html`<label class="choice"
              ><input
                type="radio"
                name="state"
                value=${state}
                required
              />${say(`as_${state}`)}</label
            >`,
        )}
      </fieldset>
      <label class="field"
        ><span>${say("note")}</span
        ><input
          name="note"
          required
          maxlength="2000"
          autocomplete="off"
          @input=${(event) => event.target.setCustomValidity("")}
      /></label>
      ${alert(say, this.problem)}
      <button class="primary" ?disabled=${this.sending}>${say("resolve")}</button>
    </form>`;
  }

  async #resolve(event) {
    event.preventDefault();
    const { id } = this.proposal;
    const { state, note } = event.target.elements;
    if (!/[\p{L}\p{N}]/u.test(note.value)) {
      note.setCustomValidity(this.say("note_blank"));
      return note.reportValidity();
    }
    Object.assign(this, { sending: true, problem: null });
    this.#tried = `resolved_${state.value}`;
    const body = { state: state.value, note: note.value.trim().toWellFormed() };
    this.problem = await this.api.post(`proposals/${id}/resolve`, body, this.patience).then(
      () => null,
      (problem) => (problem.status === 401 ? null : problem), // The console asks for a sign-in.
    );
    if (!this.isConnected) return (this.sending = false);
    this.querySelector("summary").focus();
    emit(this, "recado-decided", {
      id,
      waitFor: (reading) => reading.then(() => (this.sending = false)),
    });
  }
}

define("recado-effect", Effect);
