// The conversations that wait for a person, longest wait first.

import { html, nothing } from "lit";
import { repeat } from "lit/directives/repeat.js";
import { alert, define, empty, icon, loading } from "../shared/parts.js";
import { isolated } from "../shared/words.js";
import { View } from "./view.js";

class Handoffs extends View {
  static properties = { heads: { attribute: false } };

  render() {
    const { say, heads } = this;
    const [page] = heads?.pages ?? [];
    const row = (each) =>
      html`<a class="panel entry waiting" href="#handoffs/${each.id}">
        <span class="subject">
          <strong dir="auto">${each.summary || each.title || say("handoff")}</strong>
          <small><bdi>${each.user_id}</bdi> · ${waited(say, each, this.api)}</small>
        </span>
        ${holder(say, each, this.api.user)}
      </a>`;
    const list = ({ rows, next }) =>
      rows.length
        ? html`<div class="stack tight">${repeat(rows, (each) => each.id, row)}</div>
            ${next ? html`<small>${say("handoffs_more")}</small>` : nothing}`
        : empty("handoffs", say("handoffs_empty"), say("handoffs_empty_hint"));
    return html`${this.heading("handoffs")} ${alert(say, heads?.problem)}
    ${page ? list(page) : heads?.problem ? nothing : loading(say)}`;
  }
}

export const waited = (say, { handed_off_at }, api) =>
  say(
    "waited",
    say.duration(Math.max(1, Math.floor((api.now() - new Date(handed_off_at)) / 1000))),
  );

export function holder(say, { taken_by }, user) {
  const words = taken_by === user.id ? say("taken_by_you") : say("taken_by", isolated(taken_by));
  return html`<span class="badge" data-tone=${taken_by ? "plain" : "pending"}
    >${icon(taken_by ? "person" : "clock")} ${taken_by ? words : say("untaken")}</span
  >`;
}

define("recado-handoffs", Handoffs);
