// Audit events, drawn as the steps of a turn.

import { html, nothing } from "lit";
import { icon, tone } from "../shared/parts.js";
import { isolated } from "../shared/words.js";
import { cause, refused, split, stopped, stopReason } from "./causes.js";

export const OUTCOMES =
  "succeeded failed stale denied uncertain running rejected expired superseded".split(" ");

export const badge = (say, state, look = tone(state)) =>
  html`<span class="badge" data-tone=${look}>${icon(look)} ${say(state)}</span>`;

export const dollars = (say, cost) =>
  say.number(cost, {
    style: "currency",
    currency: "USD",
    currencyDisplay: "narrowSymbol",
    maximumFractionDigits: cost < 1 ? 4 : 2,
  });

/** `proposals` and `refusals` add summaries, receipts and reasons, which the trail doesn't hold. */
export function steps(say, { events, proposals = [], refusals = {} }) {
  const shown = events
    .filter((each) => each.event !== "turn" || stopped(each))
    .map((each) => ({ ...each, at: Date.parse(each.at) }));
  // An event is stamped as its step ends. An effect's span is the gap before its outcome.
  for (const [index, each] of shown.entries()) {
    if (each.event === "turn") each.seconds = null;
    const outcome =
      each.event === "executing" &&
      shown.slice(index + 1).find((it) => it.proposal === each.proposal);
    each.began = each.at - 1000 * each.seconds;
    if (outcome) each.seconds = (outcome.at - each.at) / 1000;
  }
  const start = Math.min(...shown.map((each) => each.began));
  const longest = Math.max(0.001, ...shown.map((each) => each.seconds));
  const automatic = new Set(
    shown.filter((it) => it.event === "executing" && it.detail === "auto").map((it) => it.proposal),
  );
  const step = (each) => {
    const { look, picture, title, why } = describe(
      say,
      each,
      automatic.has(each.proposal),
      refusals,
    );
    const about = proposals.find((it) => it.id === each.proposal);
    const words =
      each.event === "proposed" ? about?.summary : each.event === about?.state && about.receipt;
    const after = each.began - start < 1 ? "" : `+${say.duration((each.began - start) / 1000)}`;
    const width = Math.max(3, (100 * each.seconds) / longest);
    const span = html`<svg aria-hidden="true"><rect width="${width}%" height="6" rx="3" /></svg>
      <span>${say.duration(each.seconds)}</span>`;
    return html`<li data-tone=${look}>
      <span class="dot">${icon(picture ?? look)}</span>
      <div>
        <strong>${title}</strong>
        ${why ? html`<small>${why}</small>` : nothing}
        ${words ? html`<p dir="auto">${words}</p>` : nothing}
      </div>
      <div class="figures">
        <small title=${say.date(each.began)}>${after}</small>
        ${each.seconds === null ? nothing : span}
      </div>
    </li>`;
  };
  return html`<ol class="steps">
    ${shown.map(step)}
  </ol>`;
}

function describe(say, each, automatic, refusals) {
  const { event, detail, tool, actor } = each;
  const by = actor && say("by", isolated(actor));
  const join = (...parts) => parts.filter(Boolean).join(" · ");
  if (event === "model") {
    const tokens =
      each.input_tokens !== null &&
      say("in_out", say.number(each.input_tokens), say.number(each.output_tokens));
    const [, model = detail, finish = ""] = detail.match(/^(.*): (\w+)$/s) ?? [];
    const failure = each.input_tokens === null && stopReason(say, finish);
    const why = join(model, failure, tokens, each.cost !== null && dollars(say, each.cost));
    return { look: "plain", picture: "model", title: say("step_model"), why };
  }
  if (event === "call" || event === "amend") {
    const [status, resources] = split(detail);
    if (status === "success")
      return {
        look: "succeeded",
        picture: "check",
        title: say("step_allowed", tool),
        why: resources,
      };
    const look = event === "amend" || refused(each) ? "failed" : "withdrawn";
    return {
      look,
      title: say(
        event === "amend" ? "step_amend" : refused(each) ? "step_stopped" : "step_held",
        tool,
      ),
      why: cause(say, detail, refusals[each.call]),
    };
  }
  if (event === "proposed")
    return {
      look: "pending",
      title: say(automatic ? "step_allowed" : "step_proposed", tool),
      why: cause(say, detail),
    };
  if (event === "executing")
    return {
      look: "pending",
      picture: "person",
      title: say(automatic ? "step_auto" : "step_executing"),
      why: by,
    };
  if (event === "approved")
    return {
      look: "pending",
      picture: "person",
      title: say("step_approved"),
      why: join(by, cause(say, detail)),
    };
  if (event === "over_cap") return { look: "pending", title: say("over_cap"), why: detail };
  if (OUTCOMES.includes(event)) {
    const look = tone(event);
    return {
      look,
      picture: look === "working" ? "clock" : look,
      title: say(event),
      why: join(by, cause(say, detail)),
    };
  }
  return {
    look: "uncertain",
    picture: "operations",
    title: say.or(`step_${event}`, event),
    why: event === "turn" ? stopReason(say, detail) : cause(say, detail),
  };
}
