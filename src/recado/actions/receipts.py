"""A stored proposal as people read it: its receipt, and what it still waits for."""

import inspect
import math
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from recado.lang.phrases import Phrases
from recado.proposals import PassedCap, Proposal, Receipt, Share, StoredProposal
from recado.tools.bound import BoundTool
from recado.tools.formats import heading, readable
from recado.tools.rules import Scopes, requester
from recado.tools.terms import with_decimals
from recado.user import User


class Receipts:
    def __init__(self, tools: Mapping[str, BoundTool], phrases: Phrases) -> None:
        self._tools = tools
        self._phrases = phrases
        self.say = phrases.say

    def proposal(self, record: StoredProposal, *, for_approver: bool = False) -> Proposal:
        """Only an approver is shown a total that the requester shares with others."""
        tool = self._tools.get(record.tool)
        return Proposal(
            record.id,
            record.requester,
            record.tool,
            record.arguments,
            tool.revive_quote(record.quote) if tool else with_decimals(record.quote),
            record.summary,
            record.state,
            datetime.fromtimestamp(record.expires_at, UTC),
            record.conversation,
            record.confirmable,
            datetime.fromtimestamp(record.created_at, UTC),
            None if record.state == "pending" else self.receipt(record).text,
            [*(each.id for each in record.approvals), *filter(None, [record.approver])],
            awaiting(record, self._tools),
            [
                self._passed_cap(each, record.requester, for_approver=for_approver)
                for each in record.passed
            ],
            (record.words or None) if record.state == "rejected" else None,
        )

    def receipt(self, record: StoredProposal) -> Receipt:
        user, what = record.requester, f"“{record.request}”"
        if record.state == "succeeded":
            text = record.words or self.say(user, "succeeded", what)
            text = self.say(user, "corrected", text) if record.corrected else text
        elif record.state == "uncertain" and record.needs_person:
            text = self.say(user, "needs_person", what)
        elif record.withdrawn is not None:
            text = self.say(user, "withdrawn" if record.withdrawn else "declined", what)
            text += f" {self.say(user, 'reason', record.words)}" if record.words else ""
        else:
            text = f"{self.say(user, record.state, what)} {record.words}".strip()
        return Receipt(record.id, record.state, text)

    def request(self, record: StoredProposal) -> str:
        """A pending proposal, as its requester reads it in a reply."""
        user, left = (
            record.requester,
            [what_is_left(each, record.requester, self._phrases) for each in record.passed],
        )
        if not record.confirmable:
            return " ".join([self.receipt(record).text, *dict.fromkeys(left)])
        further = [self.say(user, "cap_approver")] if left else []
        return " ".join([record.summary, *dict.fromkeys(left), *further])

    def rule(self, record: StoredProposal) -> str | None:
        """Why an approver is needed: the first paragraph of the awaited rule's docstring."""
        function = (
            tool.awaited(record)[0].function
            if (tool := self._tools.get(record.tool))
            else requester
        )
        is_described = inspect.isroutine(function) and function is not requester
        words = inspect.getdoc(function) if is_described else None
        return words and " ".join(words.partition("\n\n")[0].split())

    def _passed_cap(self, share: Share, user: User, *, for_approver: bool) -> PassedCap:
        if for_approver:
            figures = (
                readable(each, user, {}) for each in (share.limit, share.total, share.amount)
            )
            text = self.say(user, "cap_total", heading(share.name), *figures)
        else:
            text = f"{what_is_left(share, user, self._phrases)} {self.say(user, 'cap_approver')}"
        limit, total = (share.limit, share.total) if for_approver or share.is_own else (None, None)
        return PassedCap(share.name, text, share.amount, limit, total, share.seconds)


def what_is_left(share: Share, user: User, phrases: Phrases) -> str:
    """For the requester of a write that passes a cap. What others have spent isn't told."""
    if not share.is_own:
        return phrases.say(user, "cap_shared")
    text = phrases.say(
        user, "cap_left", *(readable(each, user, {}) for each in (share.limit, share.left))
    )
    if share.frees_at is None:
        return text
    minute = datetime.fromtimestamp(math.ceil(share.frees_at / 60) * 60, UTC)
    return f"{text} {phrases.say(user, 'cap_resets', readable(minute, user, {}))}"


def awaiting(record: StoredProposal, tools: Mapping[str, BoundTool]) -> list[str]:
    if record.state != "pending":
        return []
    tool = tools.get(record.tool)
    return [rule_name(each.function) for each in tool.awaited(record)] if tool else ["requester"]


def rule_name(rule: Any) -> str:
    if isinstance(rule, Scopes):
        return " and ".join(sorted(rule.needed)) or "anyone"
    name = getattr(rule, "__name__", "<lambda>")
    return "approver" if name == "<lambda>" else name
