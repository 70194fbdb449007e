"""The audit trail. It holds ids and causes that code wrote: no argument, result or message."""

from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

from sqlalchemy import bindparam, select

from recado.proposals import StoredProposal
from recado.replies import AuditEvent
from recado.store.sql import Statement, Tx, given, matching
from recado.store.tables import audit as table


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


_FIELDS = Step._fields
_STORED = ("at", "tenant", *_FIELDS)
_ADD = Statement(table.insert().inline().values(given(*_STORED)))


@cache
def _reading(filters: tuple[str, ...], *, newest_first: bool) -> Statement:
    number, after = table.c.number, bindparam("after", None, table.c.number.type)
    return Statement(
        select(number, table.c.at, *(table.c[name] for name in _FIELDS))
        .where(*matching(table, *filters), number < after if newest_first else number > after)
        .order_by(number.desc() if newest_first else number)
        .limit(bindparam("limit", None))
    )


def add(tx: Tx, tenant: str, steps: Iterable[tuple[float, Step]]) -> None:
    """Each step comes with the number of seconds by which it preceded the transaction."""
    tx.run_many(
        _ADD, [dict(zip(_STORED, (tx.now - ago, tenant, *s), strict=True)) for ago, s in steps]
    )


def add_for(
    tx: Tx, record: StoredProposal, event: str, actor: str | None, detail: str = ""
) -> None:
    step = Step(
        event, actor, record.conversation, record.turn, record.call, record.id, record.tool, detail
    )
    add(tx, record.requester.tenant, [(0, step)])


def read(
    tx: Tx,
    tenant: str,
    conversation: str | None = None,
    proposal: str | None = None,
    after: int = 0,
    limit: int = 1000,
    *,
    newest_first: bool = False,
) -> list[AuditEvent]:
    """`after` is the number of the last event that the reader has, or 0."""
    wanted = {"tenant": tenant, "conversation": conversation, "proposal": proposal}
    filters = tuple(name for name, value in wanted.items() if value is not None)
    rows = tx.rows(
        _reading(filters, newest_first=newest_first),
        **{f"is_{name}": value for name, value in wanted.items()},
        after=after or (2**63 - 1 if newest_first else 0),
        limit=limit,
    )
    return [AuditEvent(n, datetime.fromtimestamp(at, UTC), *rest) for n, at, *rest in rows]
