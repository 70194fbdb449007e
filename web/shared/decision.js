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

/** It differs whenever a card would say something else. */
export const stage = (proposal) =>
  JSON.stringify([proposal.state, proposal.approved_by, proposal.caps.map((each) => each.text)]);

/** Who has approved and who is awaited, where it takes more than one. */
export function approvals(say, { approved_by, awaiting, requester }) {
  if (approved_by.length + awaiting.length < 2) return "";
  const list = (names) => new Intl.ListFormat(say.language).format(names.map(isolated));
  const person = (rule) =>
    rule === "requester"
      ? requester.id
      : say.or(`rule_${rule}`, rule.replace(/^is_/, "").replaceAll("_", " "));
  return [
    approved_by.length && say("approved_by", list(approved_by)),
    awaiting.length && say("awaited", list(awaiting.map(person))),
  ]
    .filter(Boolean)
    .join(" · ");
}
