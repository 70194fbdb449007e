// The console's views, in the order of their tabs. To add one, add a row here and its words.
//
//   draw       takes { api, say, within, heads }; `within` is what follows "#name/" in the address
//   queries    lists whose first pages are polled: they make the tab's badge, and `heads`
//   operators  it needs the scope recado:operate
//   chats      it needs a service that has conversations, which an `Actions` hasn't

import { html } from "lit";
import "./effect.js";
import "./queue.js";
import "./timeline.js";
import "./usage.js";

const proposals = (filter) => `proposals?${filter}&limit=50`;

const queue =
  (name, row) =>
  ({ api, say, heads }) =>
    html`<recado-queue
      .api=${api}
      .say=${say}
      name=${name}
      .heads=${heads}
      .row=${row}
    ></recado-queue>`;

export const VIEWS = {
  chat: { chats: true }, // The frame draws it, since it stays while another view is shown.
  inbox: {
    queries: [proposals("state=pending&decidable=true")],
    draw: queue(
      "inbox",
      (api, say, row) =>
        html`<recado-card listed .api=${api} .proposal=${row} lang=${say.tag}></recado-card>`,
    ),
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
    draw: ({ api, say, within }) =>
      html`<recado-timeline .api=${api} .say=${say} .conversation=${within}></recado-timeline>`,
  },
  usage: {
    operators: true,
    draw: ({ api, say }) => html`<recado-usage .api=${api} .say=${say}></recado-usage>`,
  },
};
