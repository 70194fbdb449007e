"""The audit trail. It holds ids and causes that code wrote: no argument, result or message."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import bindparam, func, select, text

from recado.ids import ids_in
from recado.proposals import StoredProposal
from recado.replies import AuditEvent, Verdict
from recado.store.sql import Statement, Tx, given, matching, owned, owned_unindexed, unindexed
from recado.store.tables import audit as table
from recado.store.tables import audit_resources as resources
from recado.store.tables import refusals as reasons
from recado.text import digest
from recado.user import User

LAST_NUMBER = 2**63 - 1
LATE_SECONDS = 3600  # An event is stored with its turn, so up to this long after it happened.


class Step(NamedTuple):
    event: str
    actor: str | None
    conversation: str
    turn: str | None = None
    call: str | None = None
    proposal: str | None = None
    tool: str | None = None
    detail: str = ""
    seconds: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    resources: Sequence[str] = ()  # The key of each that it concerns.
    refusal: str = ""  # The application's reason. It is kept apart, and goes with what was said.

    @property
    def outcome(self) -> str | None:
        """How a turn or a call ended, or what happened to a proposal."""
        if self.event in ("turn", "call"):
            return self.detail.partition(" ")[0].partition(":")[0]
        return self.event if self.proposal or not self.turn else None


_FIELDS = Step._fields[:-2]
_ADD = Statement(
    table.insert().inline().values(given(*(each.name for each in table.c if not each.primary_key)))
)
_ADD_RESOURCE = Statement(
    text(
        "INSERT INTO recado_audit_resources (owner, tenant, resource, number) "
        "SELECT :owner, tenant, :resource, number FROM recado_audit "
        "WHERE conversation = :conversation AND tenant = :tenant AND at = :at AND event = :event "
        "AND coalesce(proposal, call, '') = :step ORDER BY number DESC LIMIT 1 "
        "ON CONFLICT DO NOTHING"
    )
)
_ADD_REFUSAL = Statement(
    text(
        "INSERT INTO recado_refusals (conversation, turn, call, owner, reason, at) "
        "VALUES (:conversation, :turn, :call, :owner, :reason, :at) ON CONFLICT DO NOTHING"
    )
)
_REFUSALS = Statement(
    select(reasons.c.call, reasons.c.reason).where(*owned(reasons, "conversation", "turn"))
)
_NUMBERS = Statement(
    select(*(select(each(table.c.number)).scalar_subquery() for each in (func.min, func.max)))
)
_NEXT_AT = Statement(
    select(table.c.at)
    .where(table.c.number > bindparam("after", None))
    .order_by(table.c.number)
    .limit(1)
)


def add(
    tx: Tx, tenant: str, steps: Iterable[tuple[float, Step]], requester: str | None = None
) -> None:
    """Each step comes with the number of seconds by which it preceded the transaction."""
    rows, concerned = [], []
    for ago, step in steps:
        row: dict[str, Any] = dict(zip(_FIELDS, step, strict=False), at=tx.now - ago, tenant=tenant)
        row["user_id"] = user = requester or step.actor
        row["outcome"], row["decider"] = step.outcome, None if step.actor == user else step.actor
        rows.append(row)
        if step.refusal:
            tx.run(_ADD_REFUSAL, **row, reason=step.refusal)
        for key in step.resources:
            which = step.proposal or step.call or ""
            concerned.append({**row, "resource": digest(ids_in(key)[-1]), "step": which})
    tx.run_many(_ADD, rows)
    if concerned:
        tx.run_many(_ADD_RESOURCE, concerned)


def add_for(
    tx: Tx, record: StoredProposal, event: str, actor: str | None, detail: str = ""
) -> None:
    where = record.conversation, record.turn, record.call, record.id, record.tool
    step = Step(event, actor, *where, detail, resources=[key for key, _ in record.versions])
    add(tx, record.requester.tenant, [(0, step)], record.requester.id)


def add_in(
    tx: Tx, staff: User, event: str, conversation: str, user_id: str, detail: str = ""
) -> None:
    """Something that a member of staff did in a user's conversation."""
    add(tx, staff.tenant, [(0, Step(event, staff.id, conversation, detail=detail))], user_id)


def read(
    tx: Tx,
    tenant: str,
    conversation: str | None = None,
    proposal: str | None = None,
    after: int = 0,
    limit: int = 1000,
    *,
    newest_first: bool = False,
    turn: str | None = None,
    resource: str | None = None,
    decider: str | None = None,
    user_id: str | None = None,
    tool: str | None = None,
    outcome: str | None = None,
    period: tuple[float, float] | None = None,
) -> list[AuditEvent]:
    """`after` is the number of the last event that the reader has, or 0.

    `user_id` finds the turns, calls and proposals of that user, and `decider` what someone did
    with the proposals of others. `resource` is an id.
    """
    # The first filter that is given chooses the index, so the most selective come first.
    wanted = {"turn": turn, "conversation": conversation, "resource": resource and digest(resource)}
    wanted |= {"decider": decider, "user_id": user_id, "tool": tool, "outcome": outcome}
    wanted = {k: v for k, v in (wanted | {"proposal": proposal}).items() if v is not None}
    low, high = (0, after or LAST_NUMBER) if newest_first else (after, LAST_NUMBER)
    start, end = period or (0, 0)
    if period:
        low = max(low, _last_before(tx, start - LATE_SECONDS))
        high = min(high, _last_before(tx, end + LATE_SECONDS) + 1)
    rows = tx.rows(
        _reading(tuple(wanted), timed=bool(period), newest_first=newest_first),
        **{f"is_{name}": value for name, value in wanted.items()},
        low=low,
        high=high,
        start=start,
        end=end,
        is_tenant=tenant,
        limit=limit,
    )
    return [AuditEvent(n, datetime.fromtimestamp(at, UTC), *rest) for n, at, *rest in rows]


def refusals(tx: Tx, conversation: str, turn: str) -> dict[str, str]:
    return dict(tx.rows(_REFUSALS, is_conversation=conversation, is_turn=turn))


def last_verdict(tx: Tx, record: StoredProposal) -> tuple[Verdict | None, str | None]:
    """What a person last decided about a proposal, and who."""
    events = read(tx, record.requester.tenant, None, record.id, newest_first=True, turn=record.turn)
    return next(((made, each.actor) for each in events if (made := verdict_in(each))), (None, None))


def verdict_in(event: AuditEvent) -> Verdict | None:
    """An approval that found the proposal stale, denied or refused was a decision too."""
    by_hand = event.detail.startswith("resolved")
    match event.event if event.actor else None:
        case "succeeded" if by_hand:
            return "resolved_succeeded"
        case "failed" if by_hand:
            return "resolved_failed"
        case "approved" | "executing" | "stale" | "denied" | "failed":
            return "approved"
        case "rejected":
            return "rejected"
        case _:
            return None


def numbers(tx: Tx) -> tuple[int, int]:
    """The first and the last, of all owners and tenants."""
    [(first, last)] = tx.rows(_NUMBERS)
    return first or 1, last or 0


def next_is_before(tx: Tx, after: int, moment: float) -> bool:
    return any(at < moment for (at,) in tx.rows(_NEXT_AT, after=after))


def _last_before(tx: Tx, moment: float) -> int:
    """Numbers grow with time, so a bisection saves every event an index."""
    low, high = 0, numbers(tx)[1]
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if next_is_before(tx, middle, moment) else (low, middle)
    return low


@cache
def _reading(filters: tuple[str, ...], *, timed: bool, newest_first: bool) -> Statement:
    query = select(table.c.number, table.c.at, *(table.c[name] for name in _FIELDS))
    indexed = filters[:2] if filters[:2] == ("tool", "outcome") else filters[:1]
    leading = resources if filters[:1] == ("resource",) else table
    if filters[:1] == ("turn",):
        query = query.where(
            *matching(table, "turn"), *unindexed(table, "tenant"), owned_unindexed(table)
        )
    elif filters[:1] == ("conversation",):
        query = query.where(*matching(table, "conversation", "tenant"), owned_unindexed(table))
    else:
        query = query.where(*owned(leading, "tenant", *indexed))
    if "resource" in filters:
        query = query.join_from(resources, table, resources.c.number == table.c.number)
        query = query.where(*owned(resources, "tenant", "resource"))
    if "user_id" in filters:
        query = query.where(table.c.outcome.is_not(None))
    if timed:
        query = query.where(table.c.at >= bindparam("start", None))
        query = query.where(table.c.at < bindparam("end", None))
    number = leading.c.number
    return Statement(
        query.where(
            *unindexed(table, *(each for each in filters[len(indexed) :] if each != "resource"))
        )
        .where(number > bindparam("low", None), number < bindparam("high", None))
        .order_by(number.desc() if newest_first else number)
        .limit(bindparam("limit", None))
    )
