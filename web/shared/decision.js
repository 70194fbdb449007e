// Who decided a proposal, in words. Someone who lost a race must not think that they won it.

import { isolated } from "./words.js";

/** `details` is what the API gives under that name. */
export function decidedBy(say, details, user) {
  if (!details?.decided_by) return "";
  const own = details.decided_by === user.id;
  return say(`${details.decision}_by${own ? "_you" : ""}`, isolated(details.decided_by));
}

/** `tried` is the decision that this user sent, if they sent one. */
export const lostRace = (details, user, tried) =>
  Boolean(tried && details?.decision) &&
  (details.decision !== tried || details.decided_by !== user.id);
