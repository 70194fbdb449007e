// The audit trail's codes, in words. What has no words here is an id or an application's own text.

import { isolated } from "../shared/words.js";

const ENDINGS = ["answered", "needs_approval"];

export const stopped = (event) => event.event === "turn" && !ENDINGS.includes(event.detail);
/** A question to the user and a hand-off stop a call too, and are no refusals. */
export const refused = (event) =>
  event.event === "call" && !/^(success|asked|repeat|handoff)/.test(event.detail);

/** A detail is a code, and perhaps more after a colon or a space. */
export const split = (detail) => detail.match(/^(\w*):? ?(.*)/s).slice(1);

export const stopReason = (say, code) =>
  say.or(`stop_${code}`, say.or(`stop_${code.split("_")[0]}_other`, code));

/** `reason` is the application's own, which the trail doesn't hold. */
export function cause(say, detail, reason) {
  if (reason) return `${cause(say, detail)}: ${isolated(reason)}`;
  const known = (text) =>
    say.or(`cause_${text.toLowerCase().replace(/\W+/g, "_").replace(/_$/, "")}`, null);
  const whole = known(detail);
  if (whole !== null) return whole;
  const [code, rest] = split(detail);
  const words = known(code) ?? say.or(code, null);
  if (words === null) return /^[A-Z]\w+$/.test(detail) ? say("raised", detail) : detail;
  return rest ? `${words}: ${isolated(rest)}` : words;
}
