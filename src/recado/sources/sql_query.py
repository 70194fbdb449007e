"""What one SQL tool runs: its statements, the values that they take, and its transaction."""

import inspect
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from enum import Enum
from typing import Any, get_origin
from uuid import UUID

from pydantic import AwareDatetime, NaiveDatetime
from sqlalchemy import Connection, CursorResult, exc

from recado.errors import ConfigError, Stale
from recado.proposals import Effect
from recado.sources import sql_effects
from recado.sources.signatures import resources_in
from recado.sources.sql_database import Database
from recado.sources.sql_statement import Statement
from recado.tools import shapes
from recado.tools.day import takes_words
from recado.tools.hooks import Ids
from recado.tools.offsets import INSTANTS
from recado.tools.resource import resource_of
from recado.tools.results import CUT
from recado.user import User

IDENTITY = ("user_id", "tenant")
OF_EFFECT = ("effect_key", "version", "quote")
_TIMES = (*INSTANTS, NaiveDatetime)
_CAST = ". A time that meets no column needs a type, as in CAST(:at AS timestamptz)."
# Typed like real values, so that the database resolves the statement as it will later.
_SAMPLES = {
    int: 1,
    float: 1.0,
    bool: True,
    Decimal: Decimal(1),
    date: date(2000, 1, 1),
    timedelta: timedelta(1),
    **dict.fromkeys(_TIMES, datetime(2000, 1, 1)),
}


class Query:
    def __init__(
        self,
        database: Database,
        statements: Sequence[str],
        parameters: Mapping[str, inspect.Parameter],
        *,
        writes: bool,
        rows: int,
        one: bool,
    ) -> None:
        if type(rows) is not int or rows < 1:
            raise ConfigError("its rows= must be a whole number above zero.")
        self._database, self._rows, self._one, self.writes = database, rows, one, writes
        self._kinds = {name: each.annotation for name, each in parameters.items()}
        self._guarded = {name: r for name, kind in self._kinds.items() for r in resources_in(kind)}
        self._lists = {name for name, kind in self._kinds.items() if _is_list(kind)}
        self._times = {name for name, kind in self._kinds.items() if _holds(kind, _TIMES)}
        self._aware = {name for name in self._times if _keeps_offset(self._kinds[name])}
        self._statements = [
            Statement(each, self._lists, self._times, database.dialect) for each in statements
        ]
        self.names = {name for each in self._statements for name in each.names}
        self._require_matching_names()
        # PostgreSQL's drivers fetch every row at once, so there the cap is in the statement.
        capped = not writes and database.dialect == "postgresql"
        around = f"SELECT * FROM ({{}}) AS capped LIMIT {rows + 1}" if capped else "{}"
        streams = not writes and not capped
        self._clauses = [
            each.clause(around).execution_options(stream_results=streams)
            for each in self._statements
        ]

    def values(
        self,
        arguments: Mapping[str, Any],
        user: User | None,
        effect: Effect | None,
        ids: Ids | None,
    ) -> dict[str, Any]:
        values = dict(arguments)
        for name in self._guarded:
            if sent := (ids or Ids()).get(name):
                values[name] = sent if name in self._lists else sent[-1]
        if user:
            values |= {"user_id": user.id, "tenant": user.tenant}
        if effect:
            values |= {"effect_key": effect.key, "version": effect.version, "quote": effect.quote}
        return self._bound(values, user.zone if user else None)

    def check(self, connection: Connection) -> None:
        """Have the database plan each statement, which runs none of them."""
        if self._database.dialect not in ("sqlite", "postgresql"):
            return
        samples = self._bound({name: self._sample(name) for name in self.names}, UTC)
        for statement in self._statements:
            if statement.sql[:5].upper() == "CALL ":  # A procedure has no plan.
                continue
            problem = "fails"
            try:
                connection.execute(statement.clause("EXPLAIN {}"), samples).close()
                if not self.writes:
                    problem = "is not a query, so it needs write()"
                    subquery = statement.clause("EXPLAIN SELECT * FROM ({}) AS capped")
                    connection.execute(subquery, samples).close()
            except exc.StatementError as error:
                hint = (
                    _CAST
                    if statement.names & self._times and self._database.dialect == "postgresql"
                    else ""
                )
                raise ConfigError(
                    f"its statement {statement.written!r:.200} {problem}: {first_line(error)}{hint}"
                ) from None

    def read(self, connection: Connection, values: dict[str, Any]) -> Any:
        """Never committed, whatever the database makes of a read-only transaction."""
        with connection.execute(self._clauses[0], values) as result:
            return self._shown(result, result.fetchmany(self._rows + 1))

    def write(self, connection: Connection, values: dict[str, Any], key: str) -> Any:
        """All but the commit. A statement that changes no row refuses the whole write."""
        shown, total = None, 0
        for statement, clause in zip(self._statements, self._clauses, strict=True):
            driver = connection.connection.driver_connection
            before = getattr(driver, "total_changes", None)
            result = connection.execute(clause, values)
            found = result.all() if result.returns_rows else None
            changed = result.rowcount
            if found is not None:
                changed, shown = len(found), self._shown(result, found)
            elif driver and before is not None and changed < 1:
                changed = driver.total_changes - before  # SQLite misses those of WITH and of views.
            if changed == 0:
                if "version" in statement.names:
                    raise Stale
                raise exc.NoResultFound(f"{statement.written!r:.200} matched no row.")
            total += max(changed, 0)
        shown = {"changed": total} if shown is None else shown
        sql_effects.record(connection, key, shown)
        return shown

    def _shown(self, result: CursorResult[Any], found: Sequence[Any]) -> Any:
        columns = list(result.keys())
        if len(set(columns)) < len(columns):
            [(name, _)] = Counter(columns).most_common(1)
            raise ConfigError(f"Two columns are called {name!r}. Rename one with AS.")
        rows = [dict(zip(columns, row, strict=True)) for row in found[: self._rows]]
        if not self._one:
            return [*rows, CUT] if len(found) > self._rows else rows
        if len(found) > 1:
            raise exc.MultipleResultsFound("The statement has one=True, and gave several rows.")
        return rows[0] if rows else None

    def _bound(self, values: Mapping[str, Any], zone: tzinfo | None) -> dict[str, Any]:
        bound = {}
        for name in self.names:
            value = self._local(name, values[name], zone) if name in self._times else values[name]
            bound[name] = self._plain(value)
        copies = [pair for each in self._statements for pair in each.copies.items()]
        return bound | {copy: bound[name] for copy, name in copies}

    def _local(self, name: str, value: Any, zone: tzinfo | None) -> Any:
        """A column with a zone gets the instant. One without gets the time on the user's clock."""
        if isinstance(value, list | tuple | set | frozenset):
            return [self._local(name, each, zone) for each in value]
        if not isinstance(value, datetime):
            return value
        if self._database.dialect != "postgresql" and name in self._aware:
            return value
        if zone:
            value = value.astimezone(zone) if value.tzinfo else value.replace(tzinfo=zone)
        if self._database.dialect != "postgresql":
            return value.replace(tzinfo=None)
        # Text takes the column's type, and `timestamp` ignores an offset. asyncpg has a codec.
        return value if self._database.url.get_driver_name() == "asyncpg" else value.isoformat()

    def _plain(self, value: Any) -> Any:
        if isinstance(value, list | tuple | set | frozenset):
            items = [self._plain(each) for each in value]
            return json.dumps(items) if self._database.dialect == "sqlite" else items
        if isinstance(value, Enum):
            return self._plain(value.value)
        if self._database.dialect != "sqlite":
            return value
        if isinstance(value, Decimal):  # As text it would compare as greater than any number.
            return float(value)
        return str(value) if isinstance(value, date | time | UUID) else value

    def _sample(self, name: str) -> Any:
        if name in self._lists:
            return []
        kinds = shapes.alternatives(self._kinds.get(name))
        return _SAMPLES.get(kinds[0]) if len(kinds) == 1 else None

    def _require_matching_names(self) -> None:
        bound = (*IDENTITY, *OF_EFFECT) if self.writes else IDENTITY
        if clash := self._kinds.keys() & bound:
            raise ConfigError(
                f"Recado binds :{min(clash)}, and the model never does. Drop the parameter."
            )
        if unknown := self.names - {*self._kinds, *bound}:
            raise ConfigError(
                f"its statement takes :{min(unknown)}, which nothing provides. "
                f"It may take: {', '.join([*self._kinds, *bound])}."
            )
        if unused := self._kinds.keys() - self.names - self._guarded.keys():
            raise ConfigError(f"its statement never takes :{min(unused)}. Use or drop it.")
        versioned = any(each.version for each in self._guarded.values())
        if "version" in self.names - self._kinds.keys() and not versioned:
            raise ConfigError("its statement takes :version. Add a Resource with version=.")
        for name in self.names & self._kinds.keys():
            if any(map(_is_compound, shapes.walk(self._kinds[name], _is_guarded))):
                raise ConfigError(f"{name!r} has fields. Give each one a parameter of its own.")


def first_line(error: Exception) -> str:
    """The driver's own words."""
    return str(getattr(error, "orig", None) or error).strip().partition("\n")[0] or repr(error)


def _is_guarded(kind: Any) -> bool:
    return resource_of(kind) is not None


def _holds(annotation: Any, kinds: Sequence[Any]) -> bool:
    return any(part in kinds for part in shapes.walk(annotation, _is_guarded))


def _keeps_offset(annotation: Any) -> bool:
    parts = shapes.walk(annotation, _is_guarded)
    return any(part is AwareDatetime or takes_words(part) for part in parts)


def _is_compound(kind: Any) -> bool:
    return shapes.fields(kind) is not None or (get_origin(kind) or kind) is dict


def _is_list(kind: Any) -> bool:
    sequences = (list, set, frozenset, tuple, Sequence)
    return any((get_origin(each) or each) in sequences for each in shapes.alternatives(kind))
