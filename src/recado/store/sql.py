"""Statements are written with SQLAlchemy, compiled once, and run on the driver itself."""

from asyncio import Future
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from pydantic_core import to_json
from sqlalchemy import Dialect, Select, Table, bindparam, text
from sqlalchemy.sql import ClauseElement

T = TypeVar("T")
Row = tuple[Any, ...]


class Compiled(NamedTuple):
    sql: str
    constants: dict[str, Any]
    order: Sequence[str]  # Of the parameters, which both drivers take by position.

    def in_order(self, owner: str, values: Mapping[str, Any]) -> list[Any]:
        return [*map({**self.constants, "owner": owner, **values}.__getitem__, self.order)]


class Statement:
    def __init__(self, clause: ClauseElement) -> None:
        self._clause = clause
        self._compiled: dict[str, Compiled] = {}

    def compiled(self, dialect: Dialect) -> Compiled:
        if dialect.name not in self._compiled:
            compiled: Any = self._clause.compile(dialect=dialect)
            constants = {k: v for k, v in (compiled.params or {}).items() if v is not None}
            self._compiled[dialect.name] = Compiled(str(compiled), constants, compiled.positiontup)
        return self._compiled[dialect.name]


class Locking:
    """A query whose rows a writing transaction holds until it ends."""

    def __init__(self, query: Select[Any], *, skip_locked: bool = False) -> None:
        self._reading = Statement(query)
        self._writing = Statement(query.with_for_update(skip_locked=skip_locked))

    def rows(self, tx: "Tx", /, **values: Any) -> list[Row]:
        return tx.rows(self._writing if tx.writes else self._reading, **values)


class Tx(Protocol):
    now: float  # By the database's clock, when the transaction began.
    writes: bool
    owner: str  # Every statement is given it, so that no query can forget whose rows it means.

    def rows(self, statement: Statement, /, **values: Any) -> list[Row]: ...

    def run(self, statement: Statement, /, **values: Any) -> int:
        """Returns the number of rows changed."""

    def run_many(self, statement: Statement, values: Sequence[Mapping[str, Any]]) -> None: ...


class Store(Protocol):
    """Transactions run to their end even if the caller stops waiting. They raise `StoreError`.

    They may run in any order, and one that is rolled back may be run again.
    """

    async def open(self, *, create: bool = True) -> None:
        """Migrates. Unless it may `create` the store, a missing one is a `ConfigError`."""

    async def close(self) -> None: ...

    def read(self, work: Callable[[Tx], T]) -> Future[T]: ...

    def write(self, work: Callable[[Tx], T], *, synced: bool = False) -> Future[T]:
        """A commit outlives the process; a `synced` one also outlives a power cut."""

    async def scrub(self) -> None:
        """After a deletion: leave no copy of it in the store's files, where that is up to us."""


def given(*names: str) -> dict[str, Any]:
    """Columns that take the value of the same name."""
    return {name: bindparam(name, None) for name in names}


def matching(table: Table, *names: str) -> list[Any]:
    """Conditions that each of these columns equals the value called `is_<column>`."""
    return [table.c[name] == bindparam(f"is_{name}", None) for name in names]


def owned(table: Table, *names: str) -> list[Any]:
    """The same, among the rows of the transaction's owner."""
    return [table.c.owner == bindparam("owner", None), *matching(table, *names)]


def unindexed(table: Table, *names: str) -> list[Any]:
    """The same for text columns, in a form that keeps a planner from choosing their index."""
    return [table.c[name].concat(text("''")) == bindparam(f"is_{name}", None) for name in names]


def owned_unindexed(table: Table) -> Any:
    return table.c.owner.concat(text("''")) == bindparam("owner", None)


def dump(value: Any) -> str:
    return to_json(value).decode()
