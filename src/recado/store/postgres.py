"""PostgreSQL, through a pool of asyncpg connections.

Transactions run side by side, at READ COMMITTED. One that writes locks the conversation or
proposal that it reads, and one that the server aborts, or that loses its connection before its
commit, is run again. Nothing outlives a transaction, so a pooler may stand in between.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import asyncpg
from greenlet import getcurrent, greenlet
from sqlalchemy import NullPool, text
from sqlalchemy.dialects.postgresql.asyncpg import PGDialect_asyncpg
from sqlalchemy.exc import DBAPIError

from recado.errors import ConfigError, StoreError
from recado.store.postgres_url import UNPREPARED, connection_options
from recado.store.sql import Row, Statement, Tx
from recado.store.tables import REVISION

T = TypeVar("T")
PATIENCE_SECONDS = 20.0  # For a whole transaction, its wait for a connection included.
TRIES = 5
_DIALECT = PGDialect_asyncpg(paramstyle="numeric_dollar")  # type: ignore[no-untyped-call]
_MIGRATION_LOCK = int.from_bytes(b"recado")
_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# A process that is paused in mid-transaction loses its locks, and so holds nobody up for long.
_WRITE = (
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '4s'; "
    "SET LOCAL lock_timeout = '5s'"
)
_NOW = "SELECT date_part('epoch', now())"
_NOW_SYNCED = (
    f"{_NOW}, CASE current_setting('synchronous_commit') WHEN 'off' "
    "THEN set_config('synchronous_commit', 'on', true) END"
)
_FAILURES = (asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError, OSError)
_LOST_A_RACE = (asyncpg.TransactionRollbackError, asyncpg.UniqueViolationError)


class _Tx:
    """Runs in a greenlet, which hands each query to the coroutine that drives it."""

    def __init__(
        self, connection: "asyncpg.Connection[Any]", now: float, owner: str, *, writes: bool
    ) -> None:
        self._connection = connection
        self._driver = getcurrent()
        self.now = now
        self.writes = writes
        self.owner = owner

    def rows(self, statement: Statement, /, **values: Any) -> list[Row]:
        compiled = statement.compiled(_DIALECT)
        found = self._wait(
            self._connection.fetch(compiled.sql, *compiled.in_order(self.owner, values))
        )
        return [tuple(row) for row in found]

    def run(self, statement: Statement, /, **values: Any) -> int:
        compiled = statement.compiled(_DIALECT)
        status = self._wait(
            self._connection.execute(compiled.sql, *compiled.in_order(self.owner, values))
        )
        return int(status.rpartition(" ")[2])

    def run_many(self, statement: Statement, values: Sequence[Mapping[str, Any]]) -> None:
        if values:
            compiled = statement.compiled(_DIALECT)
            rows = [compiled.in_order(self.owner, each) for each in values]
            self._wait(self._connection.executemany(compiled.sql, rows))

    def _wait(self, query: Awaitable[T]) -> T:
        return self._driver.switch(query)  # type: ignore[no-any-return]

    async def drive(self, work: Callable[[Tx], T]) -> T:
        running = greenlet(work)
        step = running.switch(self)
        while not running.dead:
            try:
                answer = await step
            except BaseException as error:
                step = running.throw(error)
            else:
                step = running.switch(answer)
        return step  # type: ignore[no-any-return]


class PostgreSQL:
    def __init__(self, url: str, owner: str) -> None:
        self._owner = owner
        self._options, self._size = connection_options(url, one_schema=True)
        self._pool: asyncpg.Pool[Any] | None = None
        self._running: set[asyncio.Task[Any]] = set()

    async def open(self, *, create: bool = True) -> None:
        with _explained():
            pooled, revision = await self._look()
            if revision is None and not create:
                raise ConfigError("That database holds no store. Check the URL.")
            if revision != REVISION:
                await asyncio.to_thread(asyncio.run, self._migrate())
            self._pool = await asyncpg.create_pool(
                **self._options,
                min_size=0,
                max_size=self._size,
                statement_cache_size=0 if pooled else 200,
                reset=_nothing_to_reset,
            )

    async def close(self) -> None:
        pool, self._pool = self._pool, None
        if self._running:
            await asyncio.wait(self._running)
        if pool:
            with contextlib.suppress(*_FAILURES):
                await asyncio.wait_for(pool.close(), 2)

    def read(self, work: Callable[[Tx], T]) -> asyncio.Future[T]:
        return self._submit(work, _READ, _NOW)

    def write(self, work: Callable[[Tx], T], *, synced: bool = False) -> asyncio.Future[T]:
        return self._submit(work, _WRITE, _NOW_SYNCED if synced else _NOW)

    def _submit(self, work: Callable[[Tx], T], begin: str, clock: str) -> asyncio.Future[T]:
        if self._pool is None:
            raise StoreError("The store is closed.")
        task = asyncio.create_task(self._transact(self._pool, work, begin, clock))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return asyncio.shield(task)

    async def _transact(
        self, pool: "asyncpg.Pool[Any]", work: Callable[[Tx], T], begin: str, clock: str
    ) -> T:
        with _explained():
            async with asyncio.timeout(PATIENCE_SECONDS):
                for tries_left in reversed(range(TRIES)):
                    async with _borrowed(pool) as connection:
                        try:
                            await connection.execute(begin)
                            now = await connection.fetchval(clock)
                            tx = _Tx(connection, now, self._owner, writes=begin is _WRITE)
                            result = await tx.drive(work)
                        except _FAILURES as error:
                            if _is_lost(error):
                                await pool.expire_connections()  # The others went with it.
                            if tries_left and (_is_lost(error) or isinstance(error, _LOST_A_RACE)):
                                continue
                            raise
                        await connection.execute("COMMIT")
                        return result
        raise AssertionError("unreachable")

    async def scrub(self) -> None:
        """The server vacuums, and recycles its log, by itself."""

    async def _look(self) -> tuple[bool, str | None]:
        """Whether a pooler answers, which shows by a process id of its own, and the format."""
        connection = await asyncpg.connect(**self._options, statement_cache_size=0)
        try:
            async with connection.transaction():
                [(pid, encoding, found)] = await connection.fetch(
                    "SELECT pg_backend_pid(), current_setting('server_encoding'), "
                    "to_regclass('recado_version') IS NOT NULL"
                )
                if encoding not in ("UTF8", "SQL_ASCII"):
                    raise ConfigError(f"The store's database is in {encoding}. Make one in UTF8.")
                revision = found and await connection.fetchval("SELECT * FROM recado_version")
            return pid != connection.get_server_pid(), revision or None
        finally:
            await connection.close()

    async def _migrate(self) -> None:
        from sqlalchemy.ext.asyncio import create_async_engine

        from recado.store.migrate import MIGRATING, migrate

        engine = create_async_engine(
            "postgresql+asyncpg://",
            connect_args=self._options | UNPREPARED,
            poolclass=NullPool,
            isolation_level="READ COMMITTED",
        )
        with MIGRATING:
            async with engine.begin() as connection:
                await connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"))
                await connection.run_sync(migrate)


@contextlib.asynccontextmanager
async def _borrowed(pool: "asyncpg.Pool[Any]") -> AsyncIterator[Any]:
    """A connection goes back outside any transaction, or not at all."""
    async with pool.acquire() as connection:
        try:
            yield connection
        except asyncio.CancelledError:
            with contextlib.suppress(*_FAILURES):
                connection.terminate()
            raise
        finally:
            with contextlib.suppress(*_FAILURES):
                if connection.is_in_transaction():
                    await connection.execute("ROLLBACK")


async def _nothing_to_reset(connection: object) -> None:
    pass


def _is_lost(error: BaseException) -> bool:
    """Whether it was the connection that failed, rather than a statement."""
    severity = getattr(error, "severity_en", None) or getattr(error, "severity", None)
    demoted = isinstance(error, asyncpg.ReadOnlySQLTransactionError)  # As after a failover.
    return demoted or (severity != "ERROR" and not isinstance(error, asyncpg.DataError))


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    """No message holds the URL, which holds a password."""
    try:
        yield
    except (asyncpg.InvalidAuthorizationSpecificationError, asyncpg.InvalidCatalogNameError) as e:
        raise StoreError(f"PostgreSQL refused the store's URL: {e}.") from None
    except asyncpg.ClientConfigurationError as error:
        raise ConfigError(f"The store's URL can't be used: {error}.") from None
    except TimeoutError:
        raise StoreError("The store did not answer in time.") from None
    except DBAPIError as error:
        raise StoreError(f"The store could not be migrated: {error.orig}.") from None
    except _FAILURES as error:
        reason = str(error).partition("\n")[0] or type(error).__name__  # DETAIL quotes values.
        raise StoreError(f"The store failed: {reason}.") from None
