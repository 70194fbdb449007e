"""Conversations as their users see them: listed, read, deleted and handed back."""

import math
from dataclasses import replace
from datetime import UTC, datetime

from recado.actions import wording
from recado.actions.queries import ALL
from recado.actions.runtime import Runtime
from recado.errors import Conflict, NotFound
from recado.ids import LAST_ID
from recado.proposals import OPEN, UNSETTLED, Outcome, StoredProposal
from recado.replies import Conversation, Line, Thread
from recado.store import Tx, audit, conversations, proposals
from recado.text import clean
from recado.user import OPERATE, User


def own_conversation(
    tx: Tx, user: User, id: str | Thread, *, operators: bool = False
) -> conversations.StoredConversation:
    if isinstance(id, Thread):
        found = conversations.named(tx, user, id)
    else:
        found = conversations.get(tx, user.tenant, clean(str(id)))
    if found is None or not (found.user_id == user.id or (operators and OPERATE in user.scopes)):
        raise NotFound(
            "There is no such conversation. Pass the `conversation` of a reply, or None."
        )
    return found


def listing(tx: Tx, user: User, before: str | None, limit: int) -> list[Conversation]:
    found = conversations.of_user(tx, user, clean(before or LAST_ID), limit)
    return [_heading(tx, each) for each in found]


def read(
    tx: Tx, runtime: Runtime, user: User, id: str | Thread, before: int | None, limit: int
) -> Conversation:
    """Operators can read a conversation only while it is handed off to them."""
    found = own_conversation(tx, user, id, operators=True)
    if found.handoff is None and found.user_id != user.id:
        own_conversation(tx, user, id)
    shown, earlier, changed = lines(tx, found.id, before, limit)
    waiting = [
        wording.proposal(each.as_of(tx.now), runtime.tools)
        for each in proposals.open_in(tx, found.id)
    ]
    settled = [wording.proposal(it, runtime.tools) for it in changed if it.state not in OPEN]
    return replace(
        _heading(tx, found), lines=shown, proposals=waiting, earlier=earlier, settled=settled
    )


def lines(
    tx: Tx, id: str, before: int | None = None, limit: int = ALL
) -> tuple[list[Line], int | None, list[StoredProposal]]:
    """The last `limit` pages before a number, with the receipts of that time among them."""
    pages = conversations.lines(tx, id, ALL + 1 if before is None else before, limit + 1)
    end = pages.pop(0)[1] if pages and pages[0][0] == before else math.inf
    pages = pages[:limit][::-1]
    earlier, start = pages[0][:2] if pages and pages[0][0] else (None, 0)
    found = []
    for _, at, said, replied in pages:
        found += [Line("user", said, _moment(at))] if said else []
        found += [Line("assistant", replied, _moment(at))] if replied else []
    changed = proposals.changed_in(tx, id, start, end)
    for each in changed:
        if each.state not in ("pending", "superseded"):
            text = wording.receipt(each).text
            found.append(Line("receipt", text, _moment(each.changed_at), each.id, each.state))
    return sorted(found, key=lambda line: line.at), earlier, changed


def delete(tx: Tx, runtime: Runtime, user: User, id: str) -> None:
    """What was said goes. Proposals and the audit trail stay, as the record of effects."""
    found = own_conversation(tx, user, id)
    waiting = [runtime.transitions.current(tx, each) for each in proposals.open_in(tx, found.id)]
    for record in waiting:
        if record.state in UNSETTLED:
            message = f"A change in this conversation is {record.state}. Wait until it is settled."
            raise Conflict(message, record.state)
    if found.lease_until > tx.now:
        raise conversations.busy()
    for record in waiting:
        runtime.transitions.decide(
            tx, record, Outcome("rejected", cause="deleted"), None, user_saw=True
        )
    conversations.erase(tx, [found.id])
    audit.add(tx, user.tenant, [(0, audit.Step("deleted", user.id, found.id))])


def hand_back(tx: Tx, user: User, id: str, note: str) -> None:
    found = own_conversation(tx, user, id, operators=True)
    if OPERATE not in user.scopes:
        raise NotFound(f"Only a user with the scope {OPERATE!r} can resume a conversation.")
    if found.handoff is None:
        raise Conflict("This conversation is not handed off.", "active")
    conversations.hand_back(tx, id, clean(note))
    audit.add(tx, user.tenant, [(0, audit.Step("resumed", user.id, id))])


def _heading(tx: Tx, found: conversations.StoredConversation) -> Conversation:
    busy, handed_off = found.lease_until > tx.now, found.handoff is not None
    return Conversation(found.id, found.title or "", _moment(found.created_at), busy, handed_off)


def _moment(at: float) -> datetime:
    return datetime.fromtimestamp(at, UTC)
