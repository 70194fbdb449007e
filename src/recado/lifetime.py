"""Opening and closing: once however often it is entered, on one event loop, in one process."""

import asyncio
import contextlib
import os
import threading
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import Generic, TypeVar

from recado.errors import ConfigError

T = TypeVar("T")


class Opened(Generic[T]):
    def __init__(self, inherited: "Opened[T] | None") -> None:
        # The parent's, after a fork. It is kept so that its sockets aren't closed here.
        self.inherited = inherited
        self.pid = os.getpid()
        self.thread = threading.get_ident()
        self.loop = asyncio.get_running_loop()
        self.lock = asyncio.Lock()
        self.stack = contextlib.AsyncExitStack()
        self.entries = 0
        self.value: T | None = None


class Lifetime(Generic[T]):
    """Holds a value while its owner is open. `owner` is what errors call that."""

    def __init__(self, owner: str) -> None:
        self._owner = owner
        self._opened: Opened[T] | None = None

    @property
    def here(self) -> Opened[T] | None:
        """From the first entry in this process to the last exit."""
        return self._opened if self._opened and self._opened.pid == os.getpid() else None

    @property
    def is_open(self) -> bool:
        return bool((opened := self.here) and opened.value)

    @property
    def value(self) -> T:
        if self._opened is None or self._opened.value is None:
            name = self._owner
            raise ConfigError(f"`{name}` isn't open. Use `async with {name}:`, or {name}.sync.")
        self._require_own_loop(self._opened)
        return self._opened.value

    async def enter(self, opening: Callable[[], AbstractAsyncContextManager[T]]) -> None:
        """Only the first entry opens. The others are counted."""
        opened = self._opened = self.here or Opened(self._opened)
        self._require_own_loop(opened)
        opened.entries += 1
        try:
            async with opened.lock:
                if opened.value is None:
                    opened.value = await opened.stack.enter_async_context(opening())
        except BaseException:
            await self.exit()
            raise

    async def exit(self) -> None:
        if opened := self._opened:
            opened.entries -= 1
            if not opened.entries:
                self._opened = None
                await opened.stack.aclose()

    def _require_own_loop(self, opened: Opened[T]) -> None:
        if opened.loop is not asyncio.get_running_loop():
            name = self._owner
            raise ConfigError(f"`{name}` is open on another event loop. Here, use {name}.sync.")
