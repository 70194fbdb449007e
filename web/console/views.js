// The console's views, in the order of their tabs. To add one, add a row here and its words.
//
//   draw       takes { api, say, within, query, heads }, where the address is "#name/within?query"
//   queries    lists whose first pages are polled: they make the tab's badge, and `heads`
//   operators  it needs the scope recado:operate
//   chats      it needs a service that has conversations, which an `Actions` hasn't

import { html, nothing } from "lit";
import { keyed } from "lit/directives/keyed.js";
import "./briefing.js";
import "./decisions.js";
import "./effect.js";
import "./handoffs.js";
import "./queue.js";
import "./timeline.js";
import "./transcript.js";
import "./usage.js";

const proposals = (filter) => `proposals?${filter}&limit=50`;

const queue =
  (name, row, link) =>
  ({ api, say, heads }) =>
    html`<recado-queue
      .api=${api}
      .say=${say}
      name=${name}
      .heads=${heads}
      .row=${row}
      .link=${link?.(say)}
    ></recado-queue>`;

const inbox = queue(
  "inbox",
  (api, say, row) =>
    html`<recado-card listed .api=${api} .proposal=${row} lang=${say.tag}></recado-card>
      ${row.requester.id === api.user.id ? nothing : html`<recado-briefing .api=${api} .say=${say} .proposal=${row}></recado-briefing>`}`,
  (say) => html`<a class="beside" href="#inbox/decided">${say("decisions")}</a>`,
);

const transcript = ({ api, say }, conversation, back) =>
  keyed(
    conversation,
    html`<recado-transcript
      .api=${api}
      .say=${say}
      .conversation=${conversation}
      .back=${back}
    ></recado-transcript>`,
  );

export const VIEWS = {
  chat: { chats: true }, // The frame draws it, since it stays while another view is shown.
  inbox: {
    queries: [proposals("state=pending&decidable=true")],
    draw: (place) =>
      place.within === "decided"
        ? html`<recado-decisions .api=${place.api} .say=${place.say}></recado-decisions>`
        : inbox(place),
  },
  handoffs: {
    operators: true,
    chats: true,
    queries: ["handoffs?limit=200"],
    draw: ({ api, say, within, heads }) =>
      within
        ? transcript({ api, say }, within, "handoffs")
        : html`<recado-handoffs .api=${api} .say=${say} .heads=${heads}></recado-handoffs>`,
  },
  operations: {
    operators: true,
    queries: [proposals("state=uncertain"), proposals("state=running")],
    draw: queue(
      "operations",
      (api, say, row) =>
        html`<recado-effect .api=${api} .say=${say} .proposal=${row}></recado-effect>`,
    ),
  },
  timeline: {
    operators: true,
    draw({ api, say, within, query }) {
      const [conversation, part] = within.split("/");
      if (part === "messages") return transcript({ api, say }, conversation, "timeline");
      const wanted = conversation ? `conversation=${conversation}` : query;
      return html`<recado-timeline .api=${api} .say=${say} .query=${wanted}></recado-timeline>`;
    },
  },
  usage: {
    operators: true,
    draw: ({ api, say }) => html`<recado-usage .api=${api} .say=${say}></recado-usage>`,
  },
};
