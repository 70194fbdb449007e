"""Conversations as their users see them: listed, read and deleted."""

import math
from dataclasses import replace
from datetime import UTC, datetime

from recado.actions import receipts
from recado.actions.office import Office
from recado.actions.queries import own_conversation
from recado.errors import Conflict
from recado.ids import LAST_ID
from recado.proposals import OPEN, UNSETTLED, Outcome, StoredProposal
from recado.replies import Conversation, Line, Thread
from recado.store import Tx, audit, conversations, proposals
from recado.text import clean
from recado.user import User

WHOLE = 2**31 - 1


def listing(tx: Tx, user: User, before: str | None, limit: int) -> list[Conversation]:
    found = conversations.of_user(tx, user, clean(before or LAST_ID), limit)
    return [_heading(tx, each) for each in found]


def read(
    tx: Tx, office: Office, user: User, id: str | Thread, before: int | None, limit: int
) -> Conversation:
    """Operators can read a conversation only while it is handed off to them."""
    found = own_conversation(tx, user, id, operators=True)
    if found.handoff is None and found.user_id != user.id:
        own_conversation(tx, user, id)
    shown, earlier, changed = lines(tx, found.id, before, limit)
    waiting = [office.proposal(each.as_of(tx.now)) for each in proposals.open_in(tx, found.id)]
    settled = [office.proposal(it) for it in changed if it.state not in OPEN]
    return replace(
        _heading(tx, found), lines=shown, proposals=waiting, earlier=earlier, settled=settled
    )


def lines(
    tx: Tx, id: str, before: int | None = None, limit: int = WHOLE - 1
) -> tuple[list[Line], int | None, list[StoredProposal]]:
    """The last `limit` pages before a number, with the receipts of that time among them."""
    pages = conversations.lines(tx, id, WHOLE if before is None else before, limit + 1)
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
            text = receipts.receipt(each).text
            found.append(Line("receipt", text, _moment(each.changed_at), each.id, each.state))
    return sorted(found, key=lambda line: line.at), earlier, changed


def delete(tx: Tx, office: Office, user: User, id: str) -> None:
    """What was said goes. Proposals and the audit trail stay, as the record of effects."""
    found = own_conversation(tx, user, id)
    waiting = [office.ledger.current(tx, each) for each in proposals.open_in(tx, found.id)]
    for record in waiting:
        if record.state in UNSETTLED:
            message = f"A change in this conversation is {record.state}. Wait until it is settled."
            raise Conflict(message, record.state)
    if found.lease_until > tx.now:
        raise conversations.busy()
    for record in waiting:
        office.ledger.decide(tx, record, Outcome("rejected", cause="deleted"), None, told=True)
    conversations.erase(tx, [found.id])
    audit.add(tx, user.tenant, [(0, audit.Step("deleted", user.id, found.id))])


def _heading(tx: Tx, found: conversations.Conversation) -> Conversation:
    busy, handed_off = found.lease_until > tx.now, found.handoff is not None
    return Conversation(found.id, found.title or "", _moment(found.created_at), busy, handed_off)


def _moment(at: float) -> datetime:
    return datetime.fromtimestamp(at, UTC)
