"""SQLite, on one connection.

A transaction that has nothing to wait for runs where it is asked for, since handing it to a thread
would cost more than it does. Whatever may wait goes whole to the store's thread: a sync, a
checkpoint, or a lock that another holds.
"""

import asyncio
import contextlib
import itertools
import os
import random
import sqlite3
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar
from weakref import WeakSet

from sqlalchemy import StaticPool, create_engine
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError

from recado.errors import ConfigError, StoreError
from recado.store import sqlite_schema
from recado.store.sql import Row, Statement, Tx
from recado.store.tables import REVISION

T = TypeVar("T")
BUSY_SECONDS = 5.0
CHECKPOINT_ROWS = 1000  # A changed row adds about a page to the log.
SCRUB_TRIES = 10
YIELD_EVERY = 32  # Transactions, so that a run of them leaves the event loop to others too.
_DIALECT = sqlite.dialect()
_SETTINGS = """
    PRAGMA synchronous = FULL;
    PRAGMA wal_autocheckpoint = 5000;  -- For what brief processes leave between checkpoints.
    PRAGMA secure_delete = ON;  -- Deleted text leaves the file.
    PRAGMA fullfsync = ON;  -- Without it macOS doesn't really sync.
"""


class _Tx:
    def __init__(self, cursor: sqlite3.Cursor, owner: str, *, writes: bool) -> None:
        self._cursor = cursor
        self.now = time.time()
        self.writes = writes
        self.owner = owner

    def rows(self, statement: Statement, /, **values: Any) -> list[Row]:
        compiled = statement.compiled(_DIALECT)
        return self._cursor.execute(compiled.sql, compiled.in_order(self.owner, values)).fetchall()

    def run(self, statement: Statement, /, **values: Any) -> int:
        compiled = statement.compiled(_DIALECT)
        return self._cursor.execute(compiled.sql, compiled.in_order(self.owner, values)).rowcount

    def run_many(self, statement: Statement, values: Sequence[Mapping[str, Any]]) -> None:
        compiled = statement.compiled(_DIALECT)
        rows = [compiled.in_order(self.owner, each) for each in values]
        self._cursor.executemany(compiled.sql, rows)


class _Busy(StoreError):
    """Another connection has the file locked."""


class SQLite:
    def __init__(self, path: str, owner: str) -> None:
        self._owner = owner
        self._path = path if path == ":memory:" else str(Path(path).expanduser().absolute())
        self._connection: sqlite3.Connection | None = None
        self._jobs: SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]] | None] | None = None
        self._working = threading.Lock()
        self._count = itertools.count()
        self._syncing = False
        self._logged = 0  # Rows changed since the last checkpoint.

    async def open(self, *, create: bool = True) -> None:
        self._jobs = SimpleQueue()
        threading.Thread(
            target=self._serve, args=[self._jobs], name="recado-store", daemon=True
        ).start()
        _OPEN.add(self)
        try:
            await self._submit(partial(self._prepare, create), waits=True)
        except BaseException:
            await self.close()
            raise

    async def close(self) -> None:
        if jobs := self._jobs:
            closed, self._jobs = self._submit(self._disconnect, waits=True), None
            jobs.put(None)
            await closed

    def read(self, work: Callable[[Tx], T]) -> asyncio.Future[T]:
        return self._submit(partial(self._transact, work, False), waits=False)

    def write(self, work: Callable[[Tx], T], *, synced: bool = False) -> asyncio.Future[T]:
        checkpoint = self._logged >= CHECKPOINT_ROWS
        waits = (synced or checkpoint) and self._path != ":memory:"
        return self._submit(partial(self._write, work, synced, checkpoint), waits=waits)

    async def scrub(self) -> None:
        """If a reader such as a backup keeps the log in use, later writes overwrite it instead."""
        for _ in range(SCRUB_TRIES):
            with contextlib.suppress(_Busy):
                if await self._submit(partial(self._checkpoint, "TRUNCATE"), waits=True):
                    return
            await asyncio.sleep(0.02)

    def _checkpoint(self, mode: str = "PASSIVE") -> bool:
        connection = self._connection or self._connect()
        [(busy, *_)] = connection.execute(f"PRAGMA wal_checkpoint({mode})").fetchall()
        self._logged = 0
        return not busy

    def _submit(self, job: Callable[[], T], *, waits: bool) -> asyncio.Future[T]:
        if self._jobs is None:
            raise StoreError("The store is closed.")
        loop = asyncio.get_running_loop()
        future = loop.create_future()
        if not waits and self._jobs.empty() and self._working.acquire(blocking=False):
            try:
                result, failure = self._do(job)
            finally:
                self._working.release()
            if not isinstance(failure, _Busy):
                if next(self._count) % YIELD_EVERY:
                    _resolve(future, result, failure)
                else:
                    loop.call_soon(_resolve, future, result, failure)
                return future
        self._jobs.put((job, future))
        return future

    def _serve(self, jobs: SimpleQueue[Any]) -> None:
        for job, future in iter(jobs.get, None):
            deadline = time.monotonic() + BUSY_SECONDS
            while True:
                with self._working:
                    result, failure = self._do(job)
                if not isinstance(failure, _Busy) or time.monotonic() > deadline:
                    break
                time.sleep(random.uniform(0.0005, 0.005))
            with contextlib.suppress(RuntimeError):  # The caller's loop has closed.
                future.get_loop().call_soon_threadsafe(_resolve, future, result, failure)

    def _do(self, job: Callable[[], T]) -> tuple[T | None, Exception | None]:
        try:
            return job(), None
        except sqlite3.Error as error:
            return None, self._explain(error)
        except DBAPIError as error:
            return None, self._explain(error.orig or error)
        except Exception as error:
            return None, error

    def _write(self, work: Callable[[Tx], T], synced: bool, checkpoint: bool) -> T:
        connection = self._connection or self._connect()
        if checkpoint and self._logged >= CHECKPOINT_ROWS:
            # Before the write and not after, since the next write syncs the log's new header.
            self._checkpoint()
        if synced != self._syncing:
            connection.execute(f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}")
            self._syncing = synced
        before = connection.total_changes
        result = self._transact(work, True)
        self._logged += connection.total_changes - before
        return result

    def _transact(self, work: Callable[[Tx], T], writes: bool) -> T:
        with self._connection or self._connect() as connection:
            cursor = connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            result = work(_Tx(cursor, self._owner, writes=writes))
            cursor.execute("COMMIT")  # Unlike the connection's own, this one is prepared once.
            return result

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._path, timeout=0, isolation_level=None, check_same_thread=False
        )
        try:
            connection.executescript(_SETTINGS)
        except BaseException:
            connection.close()
            raise
        self._connection, self._syncing = connection, True
        return connection

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _prepare(self, create: bool) -> None:
        missing = ConfigError(f"There is no store at {self._path}. Check the path.")
        if self._path != ":memory:":
            if not (create or Path(self._path).exists()):
                raise missing
            # Conversations are private, and SQLite gives its side files this file's mode. Closing
            # a file drops this process's locks on it, so one that exists is never opened here.
            with contextlib.suppress(OSError):
                Path(self._path).touch(0o600, exist_ok=False)
        connection = self._connection or self._connect()
        if _revision(connection) is None:
            if not create:
                raise missing
            with connection:
                connection.execute("BEGIN EXCLUSIVE")
                if _revision(connection) is None:  # Another process may have come first.
                    for statement in sqlite_schema.statements(_DIALECT):
                        connection.execute(statement)
        if _revision(connection) != REVISION:
            from recado.store.migrate import MIGRATING, migrate

            engine = create_engine("sqlite://", creator=lambda: connection, poolclass=StaticPool)
            with MIGRATING, engine.begin() as migrating:
                connection.execute("BEGIN EXCLUSIVE")
                migrate(migrating)
        connection.execute("PRAGMA journal_mode = WAL")

    def _explain(self, error: BaseException) -> Exception:
        code = getattr(error, "sqlite_errorname", "")
        if code == "SQLITE_NOTADB":
            return ConfigError(f"The store {self._path} is not a database. Name another file.")
        if code == "SQLITE_CANTOPEN":
            return StoreError(f"The store {self._path} can't be opened. Is its folder writable?")
        kind = _Busy if code.startswith("SQLITE_BUSY") else StoreError
        return kind(f"The store {self._path} failed: {error}.")


def _revision(connection: sqlite3.Connection) -> str | None:
    """None for a file that holds no store yet."""
    if connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'recado_version'").fetchall():
        return "".join(each for (each,) in connection.execute("SELECT * FROM recado_version"))
    return None


def _resolve(future: asyncio.Future[Any], result: Any, failure: Exception | None) -> None:
    if future.cancelled():
        return
    if failure:
        future.set_exception(failure)
    else:
        future.set_result(result)


# A connection that crosses a fork makes the child believe that it holds locks that it doesn't.
# So each is closed before a fork, between transactions, and opened again when next needed.
_OPEN: WeakSet[SQLite] = WeakSet()
_paused: list[SQLite] = []


def _before_fork() -> None:
    for store in list(_OPEN):
        store._working.acquire()
        _paused.append(store)
        if store._path != ":memory:":
            store._disconnect()


def _after_fork() -> None:
    while _paused:
        _paused.pop()._working.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
