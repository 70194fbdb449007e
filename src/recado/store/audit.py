"""The audit trail. It holds ids and causes that code wrote: no argument, result or message."""

from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import bindparam, or_, select

from recado.proposals import Record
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


_FIELDS = Step._fields
_ADD = Statement(table.insert().inline().values(given("at", "tenant", *_FIELDS)))
_OF_TENANT = (
    select(table.c.number, table.c.at, *(table.c[name] for name in _FIELDS))
    .where(*matching(table, "tenant"), table.c.number > bindparam("after", None))
    .order_by(table.c.number)
    .limit(bindparam("limit", None))
)
_ALL = Statement(_OF_TENANT)
_OF_CONVERSATION = Statement(
    _OF_TENANT.where(
        *matching(table, "conversation"),
        or_(
            bindparam("is_proposal", None, table.c.proposal.type).is_(None),
            *matching(table, "proposal"),
        ),
    )
)


def add(tx: Tx, tenant: str, steps: list[Step]) -> None:
    tx.run_many(_ADD, [{"at": tx.now, "tenant": tenant, **step._asdict()} for step in steps])


def add_for(tx: Tx, record: Record, event: str, actor: str | None, detail: str = "") -> None:
    step = Step(
        event, actor, record.conversation, record.turn, record.call, record.id, record.tool, detail
    )
    add(tx, record.requester.tenant, [step])


def read(
    tx: Tx,
    tenant: str,
    conversation: str | None = None,
    proposal: str | None = None,
    after: int = 0,
    limit: int = 1000,
) -> list[AuditEvent]:
    rows = tx.rows(
        _OF_CONVERSATION if conversation else _ALL,
        is_tenant=tenant,
        is_conversation=conversation,
        is_proposal=proposal,
        after=after,
        limit=limit,
    )
    return [AuditEvent(n, datetime.fromtimestamp(at, UTC), *rest) for n, at, *rest in rows]
