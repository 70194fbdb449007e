"""Tools from fixed statements. The model supplies values, and never SQL."""

import contextlib
import inspect
import logging
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Unpack

from sqlalchemy import URL, Connection, exc

from recado.errors import ConfigError, Refused
from recado.proposals import Effect
from recado.sources import sql_effects
from recado.sources.signatures import outlined
from recado.sources.sql_database import Database, Work
from recado.sources.sql_query import IDENTITY, Query, first_line
from recado.tools import shapes
from recado.tools.declare import Function, ReadOptions, Tool, WriteOptions, blaming, read, write
from recado.tools.source import Source
from recado.user import User

log = logging.getLogger("recado")
Decorator = Callable[[Function], Tool[..., Any]]
# The database gives up before the gate does, so that a slow write has a known outcome.
_SHARE_OF_TIMEOUT = 0.9
_PREPARE_SECONDS = 30


class SQL(Source):
    """A database, by its SQLAlchemy URL. Its tools are declared with `read` and `write`."""

    def __init__(self, url: str | URL) -> None:
        self._database = Database(url)
        self._queries: dict[Tool[..., Any], Query] = {}

    def read(
        self,
        statement: str,
        /,
        *,
        rows: int = 100,
        one: bool = False,
        **options: Unpack[ReadOptions],
    ) -> Decorator:
        """Make a tool of a query. The function under it gives its name, parameters and words."""
        return self._declarer([statement], dict(options), writes=False, rows=rows, one=one)

    def write(
        self, *statements: str, rows: int = 100, one: bool = False, **options: Unpack[WriteOptions]
    ) -> Decorator:
        """Make a tool of statements that commit together, and with the effect's key."""
        return self._declarer(statements, dict(options), writes=True, rows=rows, one=one)

    def tools(self) -> Iterable[Tool[..., Any]]:
        if not self._queries:
            raise ConfigError(f"SQL: {self._database.name} has no tools. Declare them first.")
        return list(self._queries)

    @contextlib.asynccontextmanager
    async def opened(self) -> AsyncIterator[Iterable[Tool[..., Any]]]:
        async with contextlib.AsyncExitStack() as stack:
            try:
                await stack.enter_async_context(self._database.opened())
                await self._database.run_async(self._prepare)
            except ConfigError:
                raise
            except Exception as error:  # asyncpg's failures to connect come unwrapped.
                problem = f"SQL: {self._database.name} can't be used: {first_line(error)}"
                raise ConfigError(problem) from None
            yield ()

    def _prepare(self, connection: Connection) -> None:
        writes = any(query.writes for query in self._queries.values())
        self._database.begin(connection, _PREPARE_SECONDS, writes=writes)
        for tool, query in self._queries.items():
            with blaming(f"Tool {tool.options.name!r}"):
                if query.writes and "quote" in query.names and "quote" not in tool.hooks:
                    raise ConfigError("its statement takes :quote. Add a quote hook.")
                query.check(connection)
        if writes:
            try:
                sql_effects.create(connection)
            except exc.DBAPIError as error:
                raise ConfigError(
                    f"SQL: writes need the table recado_effects in {self._database.name}: "
                    f"{first_line(error)}. Create it as docs/sql.md shows."
                ) from None

    def _declarer(
        self, statements: Sequence[str], options: dict[str, Any], **how: Any
    ) -> Decorator:
        if not statements or any(map(callable, statements)):
            raise ConfigError('A SQL tool needs its statement, as in @shop.read("SELECT ...").')

        def declare(outline: Function) -> Tool[..., Any]:
            with blaming(f"Tool {options.get('name', outline.__name__)!r}"):
                signature = _signature(outline)
                query = Query(self._database, statements, signature.parameters, **how)
                if options.get("idempotent"):
                    raise ConfigError("recovery settles it without a resend. Drop idempotent=.")
            body = _Body(self._database, query, signature)
            function = body.run_async if self._database.is_async else body.run
            function = outlined(function, signature.parameters.values(), writes=query.writes)
            function.__name__, function.__doc__ = outline.__name__, outline.__doc__
            tool = body.tool = (write if query.writes else read)(function, **options)
            if query.writes:
                tool.reconcile(body.reconcile_async if self._database.is_async else body.reconcile)
            tool.source = self
            if not query.names.intersection(IDENTITY):
                tool.confined = False
            elif "user_id" in query.names and not query.writes:  # A write may only store it.
                tool.confined = True
            self._queries[tool] = query
            return tool

        return declare


class _Body:
    """Stands in for the body of a declared function."""

    tool: Tool[..., Any]

    def __init__(self, database: Database, query: Query, signature: inspect.Signature) -> None:
        self._database, self._query, self._signature = database, query, signature

    def run(self, *args: Any, **arguments: Any) -> Any:
        with self._work(args, arguments) as work, self._database.share(self, self._seconds):
            return self._database.run(work)

    async def run_async(self, *args: Any, **arguments: Any) -> Any:
        with self._work(args, arguments) as work:
            async with self._database.share_async(self):
                return await self._database.run_async(work)

    def reconcile(self, effect: Effect) -> Any:
        return self._database.run(partial(self._settle, effect))

    async def reconcile_async(self, effect: Effect) -> Any:
        return await self._database.run_async(partial(self._settle, effect))

    def _settle(self, effect: Effect, connection: Connection) -> Any:
        self._begin(connection)
        return sql_effects.settle(connection, effect.key)

    @contextlib.contextmanager
    def _work(self, args: tuple[Any, ...], arguments: dict[str, Any]) -> Iterator[Work[Any]]:
        query, committing = self._query, False
        user: User | None = arguments.pop("user", None)
        effect, ids = arguments.pop("effect", None), arguments.pop("_ids", None)
        if user is None and query.names.intersection(IDENTITY):
            raise TypeError(f"{self.tool.options.name}() needs user=.")
        if effect is None and query.writes:
            raise TypeError(f"{self.tool.options.name}() is a write, and needs effect=.")
        given = self._signature.bind(*args, **arguments)
        given.apply_defaults()
        values = query.values(given.arguments, user, effect, ids)

        def work(connection: Connection) -> Any:
            nonlocal committing
            self._begin(connection)
            if not query.writes:
                return query.read(connection, values)
            result = query.write(connection, values, effect.key)
            committing = True
            connection.commit()
            return result

        try:
            yield work
        except Exception as error:
            # Only a commit can leave a doubt, and then no `refuses=` may call it a failure.
            if committing and not isinstance(error, exc.IntegrityError):
                raise ConnectionError("The commit was not confirmed.") from error
            if not query.writes or isinstance(error, (Refused, *self.tool.options.refuses)):
                raise
            if not isinstance(error, exc.NoResultFound):
                log.exception("Tool %r was rolled back.", self.tool.options.name)
            raise Refused from error

    @property
    def _seconds(self) -> float:
        return self.tool.options.timeout * _SHARE_OF_TIMEOUT

    def _begin(self, connection: Connection) -> None:
        self._database.begin(connection, self._seconds, writes=self._query.writes)


def _signature(outline: Function) -> inspect.Signature:
    if not inspect.isfunction(outline) or outline.__code__.co_names:
        raise ConfigError("its statement is all that runs. Leave only a docstring in the function.")
    signature = shapes.signature(outline)
    if taken := signature.parameters.keys() & {"user", "effect"}:
        raise ConfigError(f"it takes {min(taken)!r}. A statement gets :user_id and :effect_key.")
    return signature
