// Small pieces that every view draws.

import { html, nothing } from "lit";

const RING = "M12 3a9 9 0 1 0 0 18a9 9 0 0 0 0-18";
const PATHS = {
  pending: "M12 3l8 3v6c0 4.5-3.2 7.7-8 9c-4.8-1.3-8-4.5-8-9V6zM12 8v4.5M12 16v.01",
  succeeded: `${RING}M8 12.5l3 3l5-6.5`,
  failed: "M8.3 3h7.4L21 8.3v7.4L15.7 21H8.3L3 15.7V8.3zM9 9l6 6M15 9l-6 6",
  stale: "M4 12a8 8 0 1 0 2.6-5.9L4 8.5M4 4v4.5h4.5M12 8v4l3 2",
  uncertain: `${RING}M9.5 9.5a2.5 2.5 0 1 1 3.7 2.2c-.8.5-1.2 1-1.2 1.8M12 17v.01`,
  working: "M12 3a9 9 0 1 0 9 9",
  withdrawn: `${RING}M8 12h8`,
  clock: `${RING}M12 7v5l3 2`,
  check: "M5 12.5l4.5 4.5L19 7",
  send: "M12 19V5M6 11l6-6l6 6",
  plus: "M12 5v14M5 12h14",
  chat: "M5 5h14a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2h-8l-4 4v-4H5a2 2 0 0 1-2-2V7a2 2 0 0 1 2-2",
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  handoffs: "M4 13a8 8 0 0 1 16 0v4a4 4 0 0 1-4 4h-3M4 13h3v5H4zM17 13h3v5h-3z",
  operations: "M3 12h4l3-7l4 14l3-7h4",
  timeline: "M4 6h8M8 12h9M13 18h7",
  usage: "M5 20v-8M12 20V4M19 20V9",
  lock: "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  model: "M12 3l2.2 6.8L21 12l-6.8 2.2L12 21l-2.2-6.8L3 12l6.8-2.2z",
  person: "M12 4a4 4 0 1 0 0 8a4 4 0 0 0 0-8M4.5 20c1-3.3 3.8-5 7.5-5s6.5 1.7 7.5 5",
  call: "M6 5v6a3 3 0 0 0 3 3h10M15 10l4 4l-4 4",
  chevron: "M9 6l6 6l-6 6",
};

export const icon = (name) =>
  html`<svg class="icon" data-icon=${name} viewBox="0 0 24 24" aria-hidden="true">
    <path d=${PATHS[name]} />
  </svg>`;

const TONES = {
  executing: "working",
  running: "working",
  denied: "failed",
  rejected: "withdrawn",
  expired: "withdrawn",
  superseded: "withdrawn",
};

/** The name of a state's colour and of its icon. Colour is never the only difference. */
export const tone = (state) => TONES[state] ?? state;

export const alert = (say, problem, retry, more) =>
  problem
    ? html`<div class="alert" role="alert">
        <p>${say.problem(problem)}</p>
        ${retry && html`<button @click=${retry}>${say("retry")}</button>`} ${more}
      </div>`
    : nothing;

export const loading = (say) =>
  html`<p class="empty" role="status">${icon("working")} ${say("loading")}</p>`;

export const empty = (picture, title, hint, more) =>
  html`<div class="empty">
    <span class="picture">${icon(picture)}</span>
    <h2>${title}</h2>
    <p>${hint}</p>
    ${more}
  </div>`;

/** Keeps an element at its present height, so that what is below it stays where it is. */
export function holdHeight(element) {
  const { height } = element.getBoundingClientRect();
  if (height) Object.assign(element.style, { height: `${height}px`, overflowY: "auto" });
}

export function releaseHeight(element) {
  Object.assign(element.style, { height: "", overflowY: "" });
}

export function define(name, element) {
  if (!customElements.get(name)) customElements.define(name, element);
}

export const emit = (element, name, detail) =>
  element.dispatchEvent(new CustomEvent(name, { detail, bubbles: true, composed: true }));
