"""Work that outlives its caller, and chores that run for as long as a store is open."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from recado.errors import StoreError

log = logging.getLogger("recado")
T = TypeVar("T")
Chore = Callable[[], Awaitable[None]]
TICK_SECONDS = 0.25
LATE_SECONDS = 2.0  # How long closing waits for a thread that has outlasted its timeout.
MAX_BACKOFF_SECONDS = 60.0


class Background:
    def __init__(self) -> None:
        self.tasks: set[asyncio.Task[Any]] = set()
        self.closing = False
        self._threads: set[asyncio.Future[Any]] = set()  # Of writes, even timed out.

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Start work that goes on if its caller leaves, and that closing waits for."""
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def follow(self, thread: Awaitable[T]) -> Awaitable[T]:
        """Wait for a thread in such a way that closing still knows of it after a timeout."""
        future = asyncio.ensure_future(thread)
        self._threads.add(future)
        future.add_done_callback(self._threads.discard)
        future.add_done_callback(lambda done: done.cancelled() or done.exception())
        return asyncio.shield(future)

    async def finish_started(self) -> None:
        """Wait for the work that is under way, but not for what is started meanwhile."""
        self.closing = True
        if self.tasks:
            await asyncio.wait(self.tasks)
        if threads := set(self._threads):
            self._threads.clear()
            await asyncio.wait(threads, timeout=LATE_SECONDS)

    async def drain(self) -> None:
        await self.finish_started()
        while self.tasks:
            await self.finish_started()

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self.tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.warning("Background work failed: %r", error)


@contextlib.asynccontextmanager
async def repeating(*chores: Chore) -> AsyncIterator[None]:
    """Do each chore once a tick, until the block ends."""
    task = asyncio.create_task(_repeat(chores))
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


async def _repeat(chores: tuple[Chore, ...]) -> None:
    while True:
        for chore in chores:
            try:
                await chore()
            except StoreError as error:
                log.warning("Recovery has to wait. %s", error)
                await asyncio.sleep(1)
            except Exception:
                log.exception("Recovery failed, and will try again.")
        await asyncio.sleep(TICK_SECONDS)


def backoff(tries: int) -> float:
    return min(2.0 ** min(tries, 10), MAX_BACKOFF_SECONDS)
