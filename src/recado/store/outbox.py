"""Messages to the application's hooks, stored with the change that they tell of."""

from dataclasses import dataclass
from typing import Any

from pydantic_core import from_json
from sqlalchemy import bindparam, select

from recado.ids import new_id
from recado.store.sql import Statement, Tx, dump, given, matching, owned, unindexed
from recado.store.tables import outbox as table


@dataclass(frozen=True, slots=True)
class OutboxMessage:
    id: str
    hook: str
    tenant: str
    conversation: str
    proposal: str | None
    tries: int
    body: dict[str, Any]


_ADD = Statement(table.insert().values(given(*table.c.keys())))
_DUE = Statement(
    select(*(table.c[name] for name in OutboxMessage.__annotations__))
    .where(*owned(table, "hook"), table.c.due_at <= bindparam("now", None))
    .order_by(table.c.due_at)
    .limit(bindparam("limit", None))
)
_PUT_OFF = Statement(
    table.update().where(*matching(table, "id", "tries")).values(given("tries", "due_at"))
)
_EARLIER = select(table.c.id).where(table.c.id < bindparam("id", None)).limit(1)
_EARLIER_OF_PROPOSAL = Statement(
    _EARLIER.where(*matching(table, "proposal"), *unindexed(table, "hook"))
)
_EARLIER_LINE = Statement(
    _EARLIER.where(*owned(table, "hook", "conversation"), table.c.proposal.is_(None))
)
_REMOVE = Statement(table.delete().where(*matching(table, "id")))
_OUTDATE = Statement(table.delete().where(*matching(table, "hook", "proposal")))


def add(
    tx: Tx,
    hook: str,
    tenant: str,
    conversation: str,
    proposal: str | None,
    after: float = 0,
    **body: Any,
) -> None:
    values = {"hook": hook, "tenant": tenant, "conversation": conversation, "proposal": proposal}
    tx.run(_ADD, id=new_id("n"), **values, tries=0, due_at=tx.now + after, body=dump(body))


def outdate(tx: Tx, hook: str, proposal: str) -> None:
    tx.run(_OUTDATE, is_hook=hook, is_proposal=proposal)


def due(tx: Tx, hook: str, limit: int) -> list[OutboxMessage]:
    rows = tx.rows(_DUE, is_hook=hook, now=tx.now, limit=limit)
    return [OutboxMessage(*row[:-1], body=from_json(row[-1])) for row in rows]  # type: ignore[misc]


def is_behind(tx: Tx, message: OutboxMessage) -> bool:
    """Whether an earlier message to its hook, on the same subject, has yet to be delivered."""
    statement = _EARLIER_OF_PROPOSAL if message.proposal else _EARLIER_LINE
    subject = {"is_conversation": message.conversation, "is_proposal": message.proposal}
    return bool(tx.rows(statement, is_hook=message.hook, id=message.id, **subject))


def put_off(tx: Tx, id: str, tries: int, seconds: float) -> bool:
    """False if another process has taken the message since it had been tried `tries` times."""
    return bool(
        tx.run(_PUT_OFF, is_id=id, is_tries=tries, tries=tries + 1, due_at=tx.now + seconds)
    )


def remove(tx: Tx, id: str) -> None:
    tx.run(_REMOVE, is_id=id)
