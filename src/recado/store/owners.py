"""The assistants that have used this store, and the move of unnamed rows to a name."""

from typing import Any, NamedTuple

from pydantic_core import from_json
from sqlalchemy import Table, bindparam, exists, func, literal_column, null, select, text

from recado.errors import ConfigError
from recado.store import tables as t
from recado.store.sql import Statement, Tx, dump, given, owned
from recado.store.usage import PARTS

_NOBODY: Any = literal_column("''")
_ALL = Statement(select(*t.owners.c["owner", "program", "adopted_at"]))
_RECORD = Statement(
    text(
        "INSERT INTO recado_owners (owner, program) VALUES (:owner, :program) "
        "ON CONFLICT (owner) DO UPDATE SET program = excluded.program"
    )
)
_UNSETTLED = Statement(
    select(func.count()).where(
        t.proposals.c.owner == _NOBODY,
        t.proposals.c.due_at.is_not(None),
        t.proposals.c.state != "pending",
    )
)


class Owner(NamedTuple):
    program: dict[str, Any] | None  # As it last opened the store. Formats before 0003 kept none.
    has_adopted: bool


def known(tx: Tx) -> dict[str, Owner]:
    rows = tx.rows(_ALL)
    return {name: Owner(from_json(made or "null"), at is not None) for name, made, at in rows}


def record(tx: Tx, program: dict[str, Any]) -> None:
    tx.run(_RECORD, program=dump(program))


def unnamed_unsettled(tx: Tx) -> int:
    [(count,)] = tx.rows(_UNSETTLED)
    return int(count)


def adopt(tx: Tx) -> dict[str, int]:
    """Give every unnamed row to the transaction's owner. Returns how many, for each table."""
    locks, usage, threads = t.locks, t.usage, t.conversations
    tx.run(Statement(locks.delete().where(*owned(locks), locks.c.proposal.is_(None))))
    # Where both have a row, the name's is the newer. Usage is a sum, so its rows move aside.
    for table in (t.owners, t.quotas, t.reservations, t.requests, t.pins):
        tx.run(Statement(table.delete().where(table.c.owner == _NOBODY, _has_twin(table))))
    tx.run(
        Statement(
            locks.delete().where(
                _has_twin(locks), locks.c.owner == _NOBODY, locks.c.proposal.is_(None)
            )
        )
    )
    taken = _has_twin(threads, "tenant", "user_id", "thread")
    tx.run(
        Statement(threads.update().where(threads.c.owner == _NOBODY, taken).values(thread=null()))
    )
    for table in (locks, t.totals):
        if tx.rows(
            Statement(select(table.c.tenant).where(table.c.owner == _NOBODY, _has_twin(table)))
        ):
            raise ConfigError(
                f"{tx.owner!r} and the unnamed assistant both have an unsettled write or a running "
                "total for the same thing, so their rows can't be joined. Nothing was moved."
            )
    [(last,)] = tx.rows(Statement(select(func.max(usage.c.part)).where(*owned(usage))))
    aside = usage.c.part + max(PARTS, (last or 0) + 1)
    moved = {}
    for name, table in t.metadata.tables.items():
        if "owner" in table.c:
            more = {"part": aside} if table is usage else {}
            move = table.update().where(table.c.owner == _NOBODY).values(**given("owner"), **more)
            moved[name.removeprefix("recado_")] = tx.run(Statement(move))
    tx.run(Statement(t.owners.update().where(*owned(t.owners)).values(adopted_at=tx.now)))
    return moved


def _has_twin(table: Table, *names: str) -> Any:
    """Whether the owner has a row with the same values, by default in the primary key."""
    twin = table.alias()
    names = names or tuple(each.name for each in table.primary_key if each.name != "owner")
    same = [twin.c[name] == table.c[name] for name in names]
    return exists().where(twin.c.owner == bindparam("owner", None), *same).correlate(table)
