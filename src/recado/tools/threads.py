"""Worker threads for the application's plain functions.

A thread can't be stopped, so a function that hangs keeps its thread for good. Each owner, such as
a tool or a rule, therefore has a limit of its own, and uses up nobody else's. The threads are
daemons, which `ThreadPoolExecutor`'s are not: one that hangs doesn't keep the process alive.
"""

import asyncio
import contextlib
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from recado.errors import Unanswered

T = TypeVar("T")
MAX_THREADS = 128  # For each owner.
MAX_WAITING = 4096  # Calls that wait for one of an owner's threads.
_Job = Callable[[], Any]
_Inbox = SimpleQueue[tuple[_Job, Callable[..., object]] | None]


class NoThread(Unanswered):
    """The function was never started."""


@dataclass(slots=True)
class _Calls:
    """One owner's. A running call whose future is cancelled has outlasted its caller."""

    running: set[asyncio.Future[Any]] = field(default_factory=set)
    waiting: OrderedDict[asyncio.Future[Any], _Job] = field(default_factory=OrderedDict)


class Threads:
    """Only the event loop touches this state, so it needs no lock."""

    def __init__(self) -> None:
        self._calls: defaultdict[Hashable, _Calls] = defaultdict(_Calls)
        self._idle: list[_Inbox] = []
        self._closed = False

    def run(self, owner: Hashable, job: Callable[[], T]) -> asyncio.Future[T]:
        """Cancelling the future withdraws a job that is still waiting."""
        calls, future = self._calls[owner], asyncio.get_running_loop().create_future()
        if self._closed:
            raise NoThread("The assistant is closed.")
        if len(calls.running) < MAX_THREADS:
            self._start(calls, future, job)
        elif all(each.cancelled() for each in calls.running):
            raise NoThread(f"All {MAX_THREADS} of its threads are still in calls that timed out.")
        elif len(calls.waiting) >= MAX_WAITING:
            raise NoThread(f"{MAX_WAITING} calls are already waiting for its threads.")
        else:
            calls.waiting[future] = job
            future.add_done_callback(lambda done: calls.waiting.pop(done, None))
        return future

    def close(self) -> None:
        self._closed = True
        for calls in self._calls.values():
            for future in calls.waiting:
                future.cancel()
        while self._idle:
            self._idle.pop().put(None)

    def _start(self, calls: _Calls, future: asyncio.Future[Any], job: _Job) -> None:
        try:
            inbox = self._idle.pop() if self._idle else _new_thread()
        except RuntimeError as error:
            future.set_exception(NoThread(f"The system gave no thread: {error}."))
            return
        calls.running.add(future)
        end = partial(self._end, calls, future, inbox)
        inbox.put((job, partial(future.get_loop().call_soon_threadsafe, end)))

    def _end(
        self,
        calls: _Calls,
        future: asyncio.Future[Any],
        inbox: _Inbox,
        result: Any,
        error: BaseException | None,
    ) -> None:
        calls.running.remove(future)
        if not future.cancelled():
            future.set_result(result) if error is None else future.set_exception(error)
        if self._closed or len(self._idle) >= MAX_THREADS:
            inbox.put(None)
        else:
            self._idle.append(inbox)
        while calls.waiting and len(calls.running) < MAX_THREADS:
            waiter, job = calls.waiting.popitem(last=False)
            if not waiter.cancelled():
                self._start(calls, waiter, job)


def _new_thread() -> _Inbox:
    inbox: _Inbox = SimpleQueue()
    threading.Thread(target=_serve, args=[inbox], name="recado-worker", daemon=True).start()
    return inbox


def _serve(inbox: _Inbox) -> None:
    with contextlib.suppress(RuntimeError):  # The loop was closed while a job ran.
        while message := inbox.get():
            job, report = message
            report(*_outcome(job))
            del message, job, report  # An idle thread holds on to no call's data.


def _outcome(job: _Job) -> tuple[Any, BaseException | None]:
    try:
        return job(), None
    except StopIteration as error:  # A future can't hold one, so its waiter would never wake.
        failure = RuntimeError("A hook raised StopIteration.")
        failure.__cause__ = error
        return None, failure
    except BaseException as error:
        return None, error
