// The timeline's filters. They live in the address, so a search can be shared and gone back to.

import { html, nothing } from "lit";
import { live } from "lit/directives/live.js";

const OUTCOMES =
  `succeeded failed uncertain rejected expired stale handoff refused over_cap denied not_found
  invalid_arguments blocked unavailable error answered`.split(/\s+/);
const STOPS = "model_calls tool_calls seconds tokens cost no_progress model_unreachable".split(" ");

/** `wanted` is a `URLSearchParams`. With the same filters, `again` is called instead. */
export function filters(say, wanted, again) {
  const value = (name) => wanted.get(name) ?? "";
  const apply = (event) => {
    event.preventDefault();
    const given = [...new FormData(event.target)].map(([name, text]) => [name, text.trim()]);
    const query = String(new URLSearchParams(given.filter(([, text]) => text)));
    if (query === String(wanted)) again();
    else location.hash = query ? `timeline?${query}` : "timeline";
  };
  const input = (name, label, type = "text") =>
    html`<label class="field"
      ><span>${label}</span
      ><input name=${name} type=${type} .value=${live(value(name))} autocapitalize="off"
    /></label>`;
  const option = (code, words) =>
    html`<option value=${code} .selected=${live(code === value("outcome"))}>${words}</option>`;
  return html`<form class="filters" role="search" @submit=${apply}>
    ${input("user", say("user"))} ${input("day", say("utc_day"), "date")}
    ${input("tool", say("tool"))}
    <label class="field"
      ><span>${say("outcome")}</span
      ><select name="outcome">
        ${option("", say("any"))} ${OUTCOMES.map((code) => option(code, say(code)))}
        <optgroup label=${say("stopped")}>
          ${STOPS.map((code) => option(code, say(`stop_${code}`)))}
        </optgroup>
      </select></label
    >
    ${input("resource", say("resource"))}
    <input type="hidden" name="conversation" .value=${value("conversation")} />
    <div class="row">
      <button>${say("search")}</button>
      ${wanted.size ? html`<a href="#timeline">${say("clear")}</a>` : nothing}
    </div>
  </form>`;
}
