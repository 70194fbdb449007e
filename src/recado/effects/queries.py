"""Reading proposals and conversations. What a user may not see doesn't exist for them."""

import math
from collections.abc import AsyncIterator, Callable
from datetime import UTC, datetime
from functools import partial
from typing import get_args

from recado.effects import receipts
from recado.effects.office import Office
from recado.errors import NotFound
from recado.proposals import UNSETTLED, Record, State
from recado.replies import AuditEvent, Line, Role
from recado.store import Tx, audit, conversations, proposals
from recado.store.conversations import Conversation
from recado.text import clean
from recado.user import OPERATE, User

PAGE = 200


def find(tx: Tx, user: User, id: str) -> Record:
    """A proposal in the user's tenant. Whether they may see it is for the caller to ask."""
    record = proposals.get(tx, user.tenant, clean(str(id)))
    if record is None:
        raise no_proposal()
    return record.as_of(tx.now)


def no_proposal() -> NotFound:
    return NotFound("There is no such proposal.")


def own_conversation(tx: Tx, user: User, id: str, *, operators: bool = False) -> Conversation:
    found = conversations.get(tx, user.tenant, clean(str(id)))
    if found is None or not (found.user_id == user.id or (operators and OPERATE in user.scopes)):
        raise NotFound(
            "There is no such conversation. Pass the `conversation` of a reply, or None."
        )
    return found


async def proposal(office: Office, user: User, id: str) -> Record:
    record = await office.store.read(lambda tx: find(tx, user, id))
    if not await _may_read(office, user, record):
        raise no_proposal()
    return record


async def listing(office: Office, user: User, state: str | None, limit: int) -> list[Record]:
    """The user's own, those that await their decision and, for an operator, the unsettled."""
    if state is not None and state not in get_args(State):
        raise ValueError(f"There is no state {state!r}. The states: {', '.join(get_args(State))}.")
    sources = [partial(proposals.of_user, user=user)]
    others: set[str] = (
        {"pending"} if any(tool.approver for tool in office.tools.values()) else set()
    )
    if OPERATE in user.scopes:
        others = {state} if state else {"pending", *UNSETTLED}
    sources += [
        partial(proposals.in_state, tenant=user.tenant, state=s)
        for s in others
        if state in (s, None)
    ]

    found: dict[str, Record] = {}
    for source in sources:
        room = limit
        async for record in _paged(office, source):
            if state in (record.state, None) and await _may_read(office, user, record):
                found[record.id] = record
                if (room := room - 1) <= 0:
                    break
    return sorted(found.values(), key=lambda record: record.created_at, reverse=True)[:limit]


async def _paged(office: Office, source: Callable[..., list[Record]]) -> AsyncIterator[Record]:
    def page(tx: Tx, before: float, limit: int) -> list[Record]:
        return [record.as_of(tx.now) for record in source(tx, before=before, limit=limit)]

    before, seen = math.inf, set()
    while True:
        records = await office.store.read(partial(page, before=before, limit=PAGE))
        fresh = [record for record in records if record.id not in seen]
        for record in fresh:
            yield record
        if len(records) < PAGE or not fresh:
            return
        # Proposals of one reply share their time, so the next page starts with that time again.
        before, seen = math.nextafter(records[-1].created_at, math.inf), {r.id for r in records}


async def _may_read(office: Office, user: User, record: Record) -> bool:
    return (
        user == record.requester or OPERATE in user.scopes or await office.may_approve(user, record)
    )


def history(tx: Tx, user: User, id: str) -> list[Line]:
    """Operators can read a conversation only while it is handed off to them."""
    found = own_conversation(tx, user, id, operators=True)
    if found.handoff is None:
        own_conversation(tx, user, id)
    return transcript(tx, id)


def transcript(tx: Tx, conversation: str) -> list[Line]:
    def line(role: Role, text: str, at: float) -> Line:
        return Line(role, text, datetime.fromtimestamp(at, UTC))

    lines = []
    for at, said, replied in conversations.lines(tx, conversation):
        lines += [line("user", said, at)] if said else []
        lines += [line("assistant", replied, at)] if replied else []
    for record in proposals.in_conversation(tx, conversation, 2**31):
        if record.state not in ("pending", "superseded"):
            lines.append(line("receipt", receipts.receipt(record).text, record.changed_at))
    return sorted(lines, key=lambda each: each.at)


def trail(
    tx: Tx, user: User, conversation: str | None, proposal: str | None, after: int, limit: int
) -> list[AuditEvent]:
    if OPERATE not in user.scopes:
        raise NotFound(f"The audit trail is for users with the scope {OPERATE!r}.")
    if proposal:
        conversation = find(tx, user, proposal).conversation
    return audit.read(tx, user.tenant, conversation, proposal, after, limit)
