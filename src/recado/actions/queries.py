"""Reading proposals and the audit trail. What a user may not see doesn't exist for them."""

from functools import partial
from typing import get_args

from recado.actions import approvers
from recado.actions.runtime import Runtime
from recado.errors import BadInput, NotFound
from recado.ids import LAST_ID
from recado.proposals import OPEN, State, StoredProposal
from recado.replies import AuditEvent
from recado.store import Tx, audit, proposals
from recado.text import clean
from recado.user import OPERATE, User

PAGE = 500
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
    record = await runtime.store.read(lambda tx: find(tx, user, id))
    is_theirs = OPERATE in user.scopes or record.requester == user
    if not (is_theirs or await approvers.may_decide(runtime, user, record)):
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
    has_approvers = any(tool.approver for tool in runtime.tools.values())
    sources: list[tuple[str | None, str | None]] = []
    if own is not False:
        sources += [(user.id, each) for each in stored]
    if own is not True and OPERATE in user.scopes:
        sources += [(None, each) for each in (stored if state else OPEN)]
    elif own is not True and state in (None, "pending") and has_approvers:
        sources.append((None, "pending"))

    def page(
        tx: Tx, source: tuple[str | None, str | None], before: str, size: int
    ) -> list[StoredProposal]:
        return [r.as_of(tx.now) for r in proposals.page(tx, user.tenant, *source, before, size)]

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
            cursor, room, size = records[-1].id, room - len(readable), PAGE
    return [found[id] for id in sorted(found, reverse=True)[:limit]]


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
