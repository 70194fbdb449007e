// What this user has decided for others.

import { html } from "lit";
import { define, empty, icon } from "../shared/parts.js";
import { Feed } from "./feed.js";
import { badge } from "./steps.js";
import { View } from "./view.js";

class Decisions extends View {
  #feed = new Feed(this, "decisions?limit=50");

  firstUpdated() {
    this.#feed.load();
  }

  render() {
    const { say } = this;
    const row = ({ at, verdict, proposal }) =>
      html`<div class="panel entry waiting">
        <span class="subject">
          <strong dir="auto">${proposal.summary}</strong>
          <span class="reason">${say(`${verdict}_by_you`)}</span>
          <small><bdi>${proposal.requester.id}</bdi> · ${say.moment(at)}</small>
        </span>
        ${badge(say, proposal.state)}
      </div>`;
    const draw = (rows) =>
      rows.length
        ? html`<div class="stack tight">${rows.map(row)}</div>`
        : empty("inbox", say("decisions_empty"), say("decisions_lead"));
    return html`<a class="back" href="#inbox">${icon("chevron")} ${say("inbox")}</a>
      ${this.heading("decisions")} ${this.listed(this.#feed, draw)}`;
  }
}

define("recado-decisions", Decisions);
