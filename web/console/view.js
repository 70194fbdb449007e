// What the console's views share. They draw into the console's own root, under its style sheets.

import { html, LitElement, nothing } from "lit";
import { alert, loading } from "../shared/parts.js";

export class View extends LitElement {
  static properties = { api: { attribute: false }, say: { attribute: false } };

  createRenderRoot() {
    return this;
  }

  heading(name, tools) {
    return html`<div class="heading">
      <h1>${this.say(name)}</h1>
      ${tools}
      <p>${this.say(`${name}_lead`)}</p>
    </div>`;
  }

  /** A feed's rows as `draw` shows them, or that it is loading, or why it failed. */
  listed(feed, draw) {
    const { say } = this;
    return html`${alert(say, feed.problem, feed.load)}
    ${feed.rows ? draw(feed.rows) : feed.problem ? nothing : loading(say)}
    ${feed.next ? this.moreButton(feed.more) : nothing}`;
  }

  /** The focus goes on to the first new row, which is an element with the class "entry". */
  moreButton(load) {
    const more = async ({ target }) => {
      const before = new Set(this.querySelectorAll(".entry"));
      await load();
      await this.updateComplete;
      const rows = [...this.querySelectorAll(".entry")];
      const next =
        rows.find((row) => !before.has(row)) ?? (target.isConnected ? target : rows.at(-1));
      if (next?.tabIndex < 0) next.tabIndex = -1;
      next?.focus();
    };
    return html`<button class="more" @click=${more}>${this.say("more")}</button>`;
  }

  /** How a request of this view's waits out an outage, which `problem` shows meanwhile. */
  get patience() {
    return { wanted: () => this.isConnected, waiting: (problem) => (this.problem = problem) };
  }
}
