"""`.sync`: the same methods, blocking, over the one async implementation."""

import asyncio
import atexit
import concurrent.futures
import contextvars
import os
import threading
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterator
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from recado.errors import ConfigError, StoreError
from recado.lifetime import Lifetime

P = ParamSpec("P")
T = TypeVar("T")
_CLOSED = "The store was closed before this request had finished."


class Blocking:
    """A subclass lists its methods with `blocking` and `iterating`, which go by their names."""

    def __init__(self, target: object, thread: "LoopThread") -> None:
        self._target = target
        self._thread = thread

    def __enter__(self) -> Self:
        self._thread.loop()
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()

    def close(self) -> None:
        """Let claimed effects finish, and stop. This also happens when the process exits."""
        self._thread.close()


def blocking(
    method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[Blocking, P], T]:
    def call(self: Blocking, /, *args: P.args, **kwargs: P.kwargs) -> T:
        loop, work = self._thread.loop(), getattr(self._target, method.__name__)
        result: T = self._thread.run(loop, work(*args, **kwargs))
        return result

    call.__doc__ = method.__doc__
    return call


def iterating(
    method: Callable[Concatenate[Any, P], AsyncGenerator[T, None]],
) -> Callable[Concatenate[Blocking, P], Iterator[T]]:
    def iterate(self: Blocking, /, *args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        loop, events = self._thread.loop(), getattr(self._target, method.__name__)(*args, **kwargs)

        async def step() -> T | None:
            return await anext(events, None)

        try:
            while event := self._thread.run(loop, step()):
                yield event
        finally:
            if loop.is_running() and not events.ag_running:
                self._thread.run(loop, events.aclose())

    iterate.__doc__ = method.__doc__
    return iterate


class LoopThread:
    """Finds the loop on which `lifetime` is open. If there is none, it opens `owner` on its own."""

    def __init__(self, owner: Any, lifetime: Lifetime[Any]) -> None:
        self.owner = owner
        self._lifetime = lifetime
        self._locks: dict[int, threading.Lock] = {}  # By process: a fork may copy one that is held.
        self._own: dict[int, tuple[asyncio.AbstractEventLoop, threading.Thread]] = {}

    def close(self) -> None:
        with self._lock():
            if own := self._own.pop(os.getpid(), None):
                atexit.unregister(self.close)
                try:
                    _wait(own[0], self.owner.__aexit__())
                finally:
                    _stop(*own)

    def _lock(self) -> threading.Lock:
        return self._locks.setdefault(os.getpid(), threading.Lock())

    def loop(self) -> asyncio.AbstractEventLoop:
        with self._lock():
            if (opened := self._lifetime.here) is None:
                return self._start()
        if opened.thread == threading.get_ident():
            raise ConfigError("Here, `.sync` would block its own event loop. Await it instead.")
        return opened.loop

    def run(self, loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T]) -> T:
        with self._lock():  # So that closing either sees this work, or has finished.
            if loop.is_closed():
                work.close()
                raise StoreError(_CLOSED)
            future = asyncio.run_coroutine_threadsafe(work, loop)
        try:
            return future.result()
        except concurrent.futures.CancelledError:
            raise StoreError(_CLOSED) from None
        finally:
            future.cancel()  # After a Ctrl-C. It does nothing to work that has finished.

    def _start(self) -> asyncio.AbstractEventLoop:
        loop = asyncio.new_event_loop()
        thread = threading.Thread(target=loop.run_forever, name="recado-sync", daemon=True)
        thread.start()
        try:
            # Recovery starts here, and mustn't keep the context of whichever request came first.
            contextvars.Context().run(_wait, loop, self.owner.__aenter__())
        except BaseException:
            _stop(loop, thread)
            raise
        self._own[os.getpid()] = loop, thread
        atexit.register(self.close)
        return loop


def _wait(loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T]) -> T:
    return asyncio.run_coroutine_threadsafe(work, loop).result()


def _stop(loop: asyncio.AbstractEventLoop, thread: threading.Thread) -> None:
    _wait(loop, _cancel_the_rest())
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


async def _cancel_the_rest() -> None:
    """A thread that waited on a stopped loop would wait for ever."""
    while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    await asyncio.get_running_loop().shutdown_asyncgens()
