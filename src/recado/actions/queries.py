"""Reading proposals and the audit trail. What a user may not see doesn't exist for them."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import get_args

from recado.actions import approvers, caps
from recado.actions.runtime import Runtime
from recado.errors import BadInput, NotFound
from recado.ids import LAST_ID
from recado.proposals import OPEN, State, StoredProposal
from recado.replies import AuditEvent
from recado.store import Tx, audit, proposals
from recado.text import clean
from recado.user import OPERATE, User

Source = Callable[..., list[StoredProposal]]
PAGE = 100
ALL = 2**31 - 2  # A limit that leaves nothing out, and to which a database can still add one.


def page_size(limit: int) -> int:
    if not isinstance(limit, int) or limit < 0:
        raise BadInput(f"limit= is a whole number, zero or more, not {limit!r}.")
    return min(limit, ALL)


def find(tx: Tx, user: User, id: str) -> StoredProposal:
    """A proposal in the user's tenant. Whether they may see it is for the caller to ask."""
    record = proposals.get(tx, user.tenant, clean(str(id)))
    if record is None:
        raise no_proposal()
    return record.as_of(tx.now)


def no_proposal() -> NotFound:
    return NotFound("There is no such proposal.")


def require_operator(user: User, subject: str) -> None:
    if OPERATE not in user.scopes:
        raise NotFound(f"{subject} is for users with the scope {OPERATE!r}.")


async def proposal(runtime: Runtime, user: User, id: str) -> StoredProposal:
    record = await runtime.store.read(lambda tx: caps.with_totals(tx, find(tx, user, id)))
    is_theirs = OPERATE in user.scopes or record.requester == user
    if not (is_theirs or await approvers.is_approver(runtime, user, record)):
        raise no_proposal()
    return record


async def listing(
    runtime: Runtime,
    user: User,
    state: str | None,
    own: bool | None,
    before: str | None,
    limit: int,
    decidable: bool = False,
) -> list[StoredProposal]:
    """The user's own, those that await their decision and, for an operator, the unsettled."""
    if state is not None and state not in get_args(State):
        raise BadInput(f"There is no state {state!r}. The states: {', '.join(get_args(State))}.")
    stored = ["expired", "pending"] if state == "expired" else [state]  # Expiry needs no sweep.
    sources: list[Source] = []
    if own is not False:
        sources += [partial(proposals.page, user_id=user.id, state=each) for each in stored]
    if own is not True and OPERATE in user.scopes and not (decidable and state == "pending"):
        states = stored if state else OPEN
        sources += [partial(proposals.page, user_id=None, state=each) for each in states]
    elif own is not True and state in (None, "pending"):
        sources += [partial(proposals.pending_for, tool=t) for t in await _in_reach(runtime, user)]

    def page(tx: Tx, source: Source, before: str, size: int) -> list[StoredProposal]:
        records = source(tx, user.tenant, before=before, limit=size)
        return [caps.with_totals(tx, each.as_of(tx.now)) for each in records]

    found: dict[str, StoredProposal] = {}
    for source in sources:
        cursor, room, size = clean(before or LAST_ID), limit, min(limit, PAGE)
        while room > 0:
            records = await runtime.store.read(
                partial(page, source=source, before=cursor, size=size)
            )
            wanted = [
                each
                for each in records
                if state in (each.state, None) and not (own is False and each.requester == user)
            ]
            if decidable:
                theirs = await approvers.decidable(runtime, user, wanted, listing=True)
                readable = [each for each in wanted if each.id in theirs]
            else:
                readable = await _readable(runtime, user, wanted)
            found |= {each.id: each for each in readable}
            if len(records) < size:
                break
            await asyncio.sleep(0)  # SQLite reads on the event loop.
            cursor, room, size = records[-1].id, room - len(readable), PAGE
    return [found[id] for id in sorted(found, reverse=True)[:limit]]


async def _in_reach(runtime: Runtime, user: User) -> list[str]:
    """The tools that have pending proposals, unless their rule refuses this user outright."""
    ruled = [name for name, tool in runtime.tools.items() if tool.options.asks_others]

    def newest(tx: Tx) -> list[StoredProposal]:
        return [
            r for name in ruled for r in proposals.pending_for(tx, user.tenant, name, LAST_ID, 1)
        ]

    samples = await runtime.store.read(newest) if ruled else []
    return [each.tool for each in samples if not await approvers.refuses_all(runtime, user, each)]


async def _readable(
    runtime: Runtime, user: User, records: list[StoredProposal]
) -> list[StoredProposal]:
    if OPERATE in user.scopes:
        return records
    others = [each for each in records if each.requester != user]
    theirs = await approvers.decidable(runtime, user, others, listing=True)
    return [each for each in records if each.requester == user or each.id in theirs]


def trail(
    tx: Tx,
    user: User,
    conversation: str | None,
    proposal: str | None,
    after: int,
    limit: int,
    newest_first: bool,
) -> list[AuditEvent]:
    require_operator(user, "The audit trail")
    if proposal:
        conversation = find(tx, user, proposal).conversation
    return audit.read(
        tx,
        user.tenant,
        clean(conversation) if conversation else None,
        proposal or None,
        after,
        limit,
        newest_first=newest_first,
    )
