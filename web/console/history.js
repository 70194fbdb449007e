// The list of past conversations, beside the chat.

import { html, nothing } from "lit";
import { repeat } from "lit/directives/repeat.js";
import { persist } from "../shared/api.js";
import { alert, define, emit, icon } from "../shared/parts.js";
import { Feed } from "./feed.js";
import { View } from "./view.js";

class History extends View {
  static properties = { current: {}, unfolded: { state: true }, problem: { state: true } };
  #feed;

  willUpdate(changed) {
    this.#feed ??= new Feed(this, "conversations?limit=50");
    const listed = this.#feed.rows?.some((row) => row.id === this.current);
    if (changed.has("current") && !listed) this.#feed.load();
  }

  #open(id) {
    Object.assign(this, { unfolded: false, problem: null });
    emit(this, "recado-open", id);
  }

  async #delete(id) {
    if (!confirm(this.say("delete_sure"))) return;
    try {
      // Any 409 is reported, since a conversation may stay busy for long.
      const remove = () =>
        this.api.delete(`conversations/${id}`).catch((problem) => {
          if (problem.status === 409) throw { words: this.say("delete_busy") };
          if (problem.status !== 404) throw problem;
        });
      await persist(remove, this.patience);
      this.problem = null;
      if (id === this.current) this.#open(null);
    } catch (problem) {
      this.problem = problem;
    }
    this.querySelector(".start").focus();
    this.#feed.load();
  }

  render() {
    const { say } = this;
    const row = ({ id, title, created_at }) =>
      html`<li class=${id === this.current ? "current" : ""}>
        <button
          class="name entry"
          aria-current=${id === this.current}
          @click=${() => this.#open(id)}
        >
          <span dir="auto">${title}</span><small>${say.moment(created_at)}</small>
        </button>
        <button
          class="quiet"
          aria-label=${say("delete_named", title)}
          @click=${() => this.#delete(id)}
        >
          ${icon("trash")}
        </button>
      </li>`;
    const draw = (rows) =>
      rows.length
        ? html`<ul>
            ${repeat(rows, (each) => each.id, row)}
          </ul>`
        : html`<small class="none">${say("no_conversations")}</small>`;
    return html`<div class="tools">
        <button
          class="quiet fold"
          aria-expanded=${Boolean(this.unfolded)}
          @click=${() => (this.unfolded = !this.unfolded)}
        >
          ${icon("chevron")} ${say("conversations")}
        </button>
        <button class="start" @click=${() => this.#open(null)}>
          ${icon("plus")} <span>${say("new_conversation")}</span>
        </button>
      </div>
      <nav class=${this.unfolded ? "unfolded" : nothing} aria-label=${say("conversations")}>
        ${alert(say, this.problem)} ${this.listed(this.#feed, draw)}
      </nav>`;
  }
}

define("recado-history", History);
