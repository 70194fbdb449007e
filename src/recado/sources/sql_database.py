"""Connections to the application's database. Work is a plain function of a connection."""

import asyncio
import contextlib
import os
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator
from datetime import date, datetime, timedelta
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, NullPool, create_engine, event, exc, make_url, text

from recado.errors import ConfigError, needing
from recado.store.postgres_url import UNPREPARED, connection_options

T = TypeVar("T")
Work = Callable[[Connection], T]
CONNECTIONS = 10
CONNECTIONS_PER_TOOL = 8  # So that one slow statement leaves some for the other tools.
CONNECT_SECONDS = "10"
_CANCELLED = "57014"
# PostgreSQL counts microseconds from here, and keeps the extremes for the infinities.
_EPOCH = datetime(2000, 1, 1)
_INFINITIES = {2**63 - 1: datetime.max, -(2**63): datetime.min}


class Database:
    def __init__(self, url: str | URL) -> None:
        try:
            self.url = _with_driver(make_url(url.strip() if isinstance(url, str) else url))
            self.name = self.url.set(query={}).render_as_string(hide_password=True)
            self.dialect = self.url.get_backend_name()
            self.is_async = self.url.get_dialect().is_async
            # For a tool that is called with no assistant open, as in a test.
            self._unpooled = self._engine(poolclass=NullPool)
        except ConfigError:
            raise
        except (exc.ArgumentError, ValueError):
            raise ConfigError(
                "SQL takes a database URL that SQLAlchemy knows, such as 'sqlite:///shop.db' or "
                "'postgresql://user:password@host/shop'."
            ) from None
        except ImportError as error:
            raise ConfigError(
                f"SQL can't load a driver for {self.name}: {error}. Install it."
            ) from None
        self._pools: dict[Any, Any] = {}
        self._shares: dict[Any, dict[Any, Any]] = {}  # Beside each pool, each tool's semaphore.
        self._users: Counter[Any] = Counter()

    @contextlib.asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        """Assistants may share a database, also across event loops and forks."""
        is_path = self.dialect == "sqlite" and "uri" not in self.url.query
        file = Path(self.url.database or ":memory:").absolute() if is_path else None
        if file and not file.is_file():
            raise ConfigError(f"SQL: there is no database file at {file}.")
        prepares = self.url.get_driver_name() == "asyncpg" and await self.run_async(_is_direct)
        owner = self._owner()
        self._users[owner] += 1
        if owner not in self._pools:
            self._pools[owner] = self._engine(
                prepares=prepares, pool_size=CONNECTIONS, max_overflow=0
            )
            self._shares[owner] = {}
            if file:
                event.listen(self._pools[owner], "checkout", partial(_require_same_file, file))
        try:
            yield
        finally:
            self._users[owner] -= 1
            if not self._users[owner]:
                del self._users[owner], self._shares[owner]
                if closing := self._pools.pop(owner).dispose():
                    await closing

    @contextlib.contextmanager
    def share(self, tool: object, seconds: float) -> Iterator[None]:
        """Wait until this tool may take another connection."""
        share = self._share(tool, threading.Semaphore)
        if not share.acquire(timeout=seconds):
            raise TimeoutError("All of this tool's connections are in use.")
        try:
            yield
        finally:
            share.release()

    def share_async(self, tool: object) -> asyncio.Semaphore:
        return self._share(tool, asyncio.Semaphore)

    def _share(self, tool: object, kind: Callable[[int], T]) -> T:
        shares: dict[Any, T] = self._shares.get(self._owner(), {})
        return shares.setdefault(tool, kind(CONNECTIONS_PER_TOOL))

    def run(self, work: Work[T]) -> T:
        with self._pools.get(self._owner(), self._unpooled).connect() as connection:
            return work(connection)

    async def run_async(self, work: Work[T]) -> T:
        if not self.is_async:
            return await asyncio.to_thread(self.run, work)
        async with self._pools.get(self._owner(), self._unpooled).connect() as connection:
            try:
                result: T = await connection.run_sync(work)
            except exc.DBAPIError as error:
                if getattr(error.orig, "sqlstate", None) == _CANCELLED:
                    raise TimeoutError from error  # The server's timeout came before ours.
                raise
            return result

    def begin(self, connection: Connection, seconds: float, *, writes: bool) -> None:
        """Start a transaction that the database itself keeps short, and read-only if need be."""
        if self.dialect == "sqlite":
            _begin_sqlite(connection, seconds, writes)
            return
        # Settings that end with the transaction are safe behind a pooler such as PgBouncer.
        first = "SELECT 1 FROM DUAL" if self.dialect == "oracle" else "SELECT 1"
        if self.dialect == "postgresql":
            first = f"SELECT set_config('statement_timeout', '{int(seconds * 1000) + 1}', true)"
            first += "" if writes else ", set_config('transaction_read_only', 'on', true)"
        try:
            connection.exec_driver_sql(first).close()
        except exc.DBAPIError as error:
            if not error.connection_invalidated:
                raise
            connection.rollback()  # It died while in the pool, so a new one is taken.
            connection.exec_driver_sql(first).close()

    def _owner(self) -> Any:
        return asyncio.get_running_loop() if self.is_async else os.getpid()

    def _engine(self, *, prepares: bool = False, **options: Any) -> Any:
        url, driver = self.url, self.url.get_driver_name()
        options["hide_parameters"] = True  # They are users' data, and errors are logged.
        if driver == "asyncpg":
            options["connect_args"] = _for_asyncpg(url, prepares=prepares)
            url = URL.create(url.drivername)
        elif driver.startswith("psycopg"):
            url = url.set(query={"connect_timeout": CONNECT_SECONDS, **url.query})
            url = url.difference_update_query(["pgbouncer", "supa"])  # Meant for other clients.
            options["connect_args"] = {} if driver == "psycopg2" else {"prepare_threshold": None}
        if not self.is_async:
            return create_engine(url, **options)

        from sqlalchemy.ext.asyncio import create_async_engine

        engine = create_async_engine(url, **options)
        if driver == "asyncpg":
            event.listen(engine.sync_engine, "connect", lambda made, _: made.run_async(_lenient))
        return engine


def _with_driver(url: URL) -> URL:
    """Hosting services name no driver, and aiosqlite only adds a thread to the one we have."""
    if url.drivername in ("postgres", "postgresql"):
        driver = next(filter(find_spec, ["asyncpg", "psycopg", "psycopg2"]), "asyncpg")
        if driver == "asyncpg":
            with needing("postgres"):
                import asyncpg  # noqa: F401
                import greenlet  # noqa: F401
        return url.set(drivername=f"postgresql+{driver}")
    return url.set(drivername="sqlite") if url.drivername == "sqlite+aiosqlite" else url


def _for_asyncpg(url: URL, *, prepares: bool) -> dict[str, Any]:
    """The URL is read as the store's is."""
    options, _ = connection_options(url.render_as_string(hide_password=False))
    return options if prepares else options | UNPREPARED


def _is_direct(connection: Connection) -> bool:
    """A pooler, which would lose prepared statements, shows by a process id of its own."""
    driver: Any = connection.connection.driver_connection
    return bool(connection.scalar(text("SELECT pg_backend_pid()")) == driver.get_server_pid())


async def _lenient(connection: Any) -> None:
    """A user's id is text. As with other drivers, it can be compared with an integer column.

    And a `timestamp` ignores a time's offset, as it does in text, where asyncpg would refuse it.
    """
    async with connection.transaction():
        for kind in ("int2", "int4", "int8"):
            await connection.set_type_codec(
                kind, schema="pg_catalog", encoder=str, decoder=int, format="text"
            )
        await connection.set_type_codec(
            "timestamp", schema="pg_catalog", encoder=_count, decoder=_time, format="tuple"
        )


def _count(value: date) -> tuple[int]:
    clock = value.time() if isinstance(value, datetime) else datetime.min.time()
    local = datetime.combine(value, clock)
    infinite = (count for count, each in _INFINITIES.items() if each == local)
    return (next(infinite, (local - _EPOCH) // timedelta(microseconds=1)),)


def _time(count: tuple[int]) -> datetime:
    return _INFINITIES.get(count[0]) or _EPOCH + timedelta(microseconds=count[0])


def _require_same_file(file: Path, _: Any, pooled: Any, __: Any) -> None:
    """SQLite would go on reading a file that has been replaced. This has the pool connect anew."""
    inode = file.stat().st_ino
    if pooled.info.setdefault("inode", inode) != inode:
        raise exc.DisconnectionError


def _begin_sqlite(connection: Connection, seconds: float, writes: bool) -> None:
    driver = connection.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    deadline = time.monotonic() + seconds
    driver.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
    if connection.info.get("mode") != (mode := (seconds, writes)):
        driver.executescript(
            f"PRAGMA foreign_keys = ON; PRAGMA query_only = {not writes};"
            f"PRAGMA busy_timeout = {int(seconds * 1000)}"
        )
        connection.info["mode"] = mode
    if writes:  # The driver wouldn't begin one for a statement that starts with WITH.
        connection.exec_driver_sql("BEGIN IMMEDIATE")
