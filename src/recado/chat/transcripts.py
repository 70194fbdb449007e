"""Conversations as their users see them: listed, read and deleted."""

import math
from dataclasses import replace
from datetime import UTC, datetime

from recado.actions.queries import ALL
from recado.actions.receipts import Receipts
from recado.actions.runtime import Runtime
from recado.errors import Conflict, NotFound
from recado.ids import LAST_ID
from recado.proposals import OPEN, UNSETTLED, Outcome, StoredProposal
from recado.replies import Conversation, Line, Thread
from recado.store import Tx, audit, conversations, handoffs, proposals
from recado.text import clean
from recado.user import OPERATE, TRANSCRIPTS, User

SAID_BEFORE = 3  # A request often takes a few messages: what is wrong, which order, how much.


def own_conversation(
    tx: Tx, user: User, id: str | Thread, *, staff: bool = False
) -> conversations.StoredConversation:
    """With `staff`, any in the tenant. The caller has checked the user's scope."""
    if isinstance(id, Thread):
        found = conversations.named(tx, user, id)
    else:
        found = conversations.get(tx, user.tenant, clean(str(id)))
    if found is None or not (staff or found.user_id == user.id):
        raise NotFound(
            "There is no such conversation. Pass the `conversation` of a reply, or None."
        )
    return found


def listing(tx: Tx, user: User, before: str | None, limit: int) -> list[Conversation]:
    found = conversations.of_user(tx, user, clean(before or LAST_ID), limit)
    return [heading(tx, each, user) for each in found]


def read(
    tx: Tx, runtime: Runtime, user: User, id: str | Thread, before: int | None, limit: int
) -> Conversation:
    """An operator may read it while it is handed off. Any other reading by staff is audited."""
    found = own_conversation(tx, user, id, staff=_is_staff(user))
    if found.user_id != user.id and not (found.handoff is not None and OPERATE in user.scopes):
        own_conversation(tx, user, id, staff=TRANSCRIPTS in user.scopes)
        audit.add_in(tx, user, "read", found.id, found.user_id)
    shown, earlier, changed = lines(
        tx, runtime.receipts, found.id, before, limit, named=_is_staff(user)
    )
    waiting = [
        runtime.receipts.proposal(each.as_of(tx.now)) for each in proposals.open_in(tx, found.id)
    ]
    settled = [runtime.receipts.proposal(it) for it in changed if it.state not in OPEN]
    return replace(
        heading(tx, found, user), lines=shown, proposals=waiting, earlier=earlier, settled=settled
    )


def lines(
    tx: Tx,
    receipts: Receipts,
    id: str,
    before: int | None = None,
    limit: int = ALL,
    *,
    named: bool = True,
) -> tuple[list[Line], int | None, list[StoredProposal]]:
    """The last `limit` pages before a number, with the receipts and answers of that time."""
    pages = conversations.lines(tx, id, ALL + 1 if before is None else before, limit + 1)
    end = pages.pop(0)[1] if pages and pages[0][0] == before else math.inf
    pages = pages[:limit][::-1]
    earlier, start = pages[0][:2] if pages and pages[0][0] else (None, 0)
    found = []
    for _, at, said, replied in pages:
        found += [Line("user", said, _moment(at))] if said else []
        found += [Line("assistant", replied, _moment(at))] if replied else []
    found += [line_of(each, named=named) for each in handoffs.answers_in(tx, id, start, end)]
    changed = proposals.changed_in(tx, id, start, end)
    for each in changed:
        if each.state not in ("pending", "superseded"):
            text = receipts.receipt(each).text
            found.append(Line("receipt", text, _moment(each.changed_at), each.id, each.state))
    return sorted(found, key=lambda line: line.at), earlier, changed


def line_of(answer: handoffs.Answer, *, named: bool = True) -> Line:
    if answer.operator == handoffs.ASSISTANT:
        return Line("assistant", answer.said, _moment(answer.at))
    author = answer.operator if named else None
    return Line("operator", answer.said, _moment(answer.at), author=author)


def said_before(tx: Tx, record: StoredProposal) -> list[Line]:
    rows = conversations.said(tx, record.conversation, record.created_at, SAID_BEFORE)
    return [Line("user", text, _moment(at)) for at, text in rows]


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


def heading(tx: Tx, found: conversations.StoredConversation, reader: User) -> Conversation:
    operates = OPERATE in reader.scopes
    return Conversation(
        found.id,
        found.title or "",
        _moment(found.created_at),
        busy=found.lease_until > tx.now,
        handed_off=found.handoff is not None,
        user_id=found.user_id,
        handed_off_at=_moment(found.handed_off_at) if found.handed_off_at else None,
        summary=found.handoff if operates else None,
        taken_by=found.taken_by if operates else None,
    )


def _is_staff(user: User) -> bool:
    return OPERATE in user.scopes or TRANSCRIPTS in user.scopes


def _moment(at: float) -> datetime:
    return datetime.fromtimestamp(at, UTC)
