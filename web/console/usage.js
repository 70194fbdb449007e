// Four plots of the tenant's days.

import { html, svg } from "lit";
import { define, empty } from "../shared/parts.js";
import { Feed } from "./feed.js";
import { dollars } from "./steps.js";
import { View } from "./view.js";

// Tokens that cost nothing are of a model with no known price.
// Days from before `unpriced_tokens` was counted have only their tokens to go by.
const unpriced = (day) => !day.cost && day.input_tokens + day.output_tokens > 0;
const price = (say, cost, day) =>
  day?.unpriced_tokens ? say("partly_priced", dollars(say, cost)) : dollars(say, cost);
const count = (say, value) => say.number(value);
const MEASURES = {
  turns: {
    of: (day) => day.turns,
    show: count,
    note: (all) => all.input_tokens + all.output_tokens,
  },
  cost: {
    of: (day) => day.cost,
    show: (say, value, day) => (day && unpriced(day) ? say("no_price") : price(say, value, day)),
  },
  denials: { of: (day) => day.denials, show: count },
  decide: {
    of: (day) => day.decision_seconds / day.decisions || 0,
    show: (say, value) => (value ? say.duration(value) : "–"),
    note: (all) => all.decisions,
  },
};

class Usage extends View {
  static properties = { days: { state: true } };
  #feed;

  constructor() {
    super();
    this.days = 30;
  }

  willUpdate(changed) {
    if (!changed.has("days")) return;
    this.#feed = new Feed(this, `usage?days=${this.days}`);
    this.#feed.load();
  }

  render() {
    const { say } = this;
    const periods = html`<div class="segments" role="group" aria-label=${say("period")}>
      ${[7, 30, 90].map(
        (days) =>
          html`<button aria-pressed=${days === this.days} @click=${() => (this.days = days)}>
            ${say("days", days)}
          </button>`,
      )}
    </div>`;
    const draw = (days) =>
      days.some((day) => day.turns || day.decisions)
        ? html`<div class="plots">
              ${Object.keys(MEASURES).map((name) => plot(say, name, days))}
            </div>
            ${table(say, days)}`
        : empty("usage", say("usage_empty"), say("usage_empty_hint"));
    return [this.heading("usage", periods), this.listed(this.#feed, draw)];
  }
}

function plot(say, name, days) {
  const { of, show, note } = MEASURES[name];
  const all = {};
  for (const day of days) for (const key in day) all[key] = (all[key] ?? 0) + day[key];
  const top = Math.max(...days.map(of));
  const step = 100 / days.length;
  const bar = (day, index) => {
    const height = of(day) && Math.max(1.5, (100 * of(day)) / top);
    return svg`<g>
      <title>${say.day(day.day)}: ${show(say, of(day), day)}</title>
      <rect class="column" x="${index * step}%" width="${step}%" height="100%" />
      <rect x="${(index + 0.15) * step}%" width="${0.7 * step}%" y="${100 - height}%" height="${height}%" rx="2" />
    </g>`;
  };
  return html`<figure class="panel">
    <figcaption>
      <h2>${say(name)}</h2>
      <b>${show(say, of(all), all)}</b>
      <small
        >${name === "cost" && unpriced(all) ? "" : say(`${name}_note`, note && say.number(note(all)))}</small
      >
    </figcaption>
    <div aria-hidden="true">
      <small class="top">${top ? show(say, top) : "\u00a0"}</small>
      <svg>${days.map(bar)}</svg>
      <small class="axis"
        ><span>${say.day(days[0].day)}</span><span>${say.day(days.at(-1).day)}</span></small
      >
    </div>
  </figure>`;
}

const table = (say, days) =>
  html`<details class="numbers">
    <summary>${say("as_table")}</summary>
    <table>
      <thead>
        <tr>
          ${["day", ...Object.keys(MEASURES)].map((name) => html`<th scope="col">${say(name)}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${days.toReversed().map(
          (day) =>
            html`<tr>
              <th scope="row">${say.day(day.day)}</th>
              ${Object.values(MEASURES).map(({ of, show }) => html`<td>${show(say, of(day), day)}</td>`)}
            </tr>`,
        )}
      </tbody>
    </table>
  </details>`;

define("recado-usage", Usage);
