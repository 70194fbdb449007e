"""Where the application's code runs: on the event loop, or in one thread from start to end.

The gate and the executor are written once, as coroutines that reach the application only through
a `Scope`. For a plain tool such a coroutine is driven inside a worker thread, where it never
suspends: what is really asynchronous is sent back to the loop and waited for. So an ORM sees one
thread and no running loop, and a call costs one hand-over however many hooks it has.
"""

import asyncio
import contextlib
import contextvars
import inspect
from collections.abc import Awaitable, Callable, Collection, Coroutine, Hashable, Mapping
from types import AsyncGeneratorType, GeneratorType
from typing import Any, TypeVar

from recado.errors import ConfigError
from recado.lang.phrases import BUILT_IN, Phrases
from recado.tools import commits, django, orm
from recado.tools.hooks import IDS, SUBJECT, USER, Hook, Ids, Values
from recado.tools.threads import Threads
from recado.user import User

T = TypeVar("T")


class Scope:
    """The user and the dependencies of one call.

    `owner` is the tool or the hook whose threads it uses. Scopes with no owner share theirs.
    """

    def __init__(
        self,
        runner: "Runner",
        user: User,
        *,
        threaded: bool,
        writes: bool = False,
        owner: Hashable = None,
    ) -> None:
        self.user = user
        self.values: dict[Any, Any] = {USER: user}
        self.phrases = runner.phrases
        self._runner = runner
        self._threaded = threaded
        self._writes = writes
        self._owner = owner
        self._sessions: list[orm.Watched] = []
        self._loop = asyncio.get_running_loop()

    async def call(self, hook: Hook, extra: Values | None = None) -> Any:
        values = {**self.values, **extra} if extra else self.values
        if hook.loads_for:
            ids = self.values.setdefault(IDS, Ids())
            ids.setdefault(hook.loads_for, []).append(values[SUBJECT])
        if hook.needs_thread and not self._threaded:
            result = await self._runner.in_thread(hook, hook, values)
        else:
            result = hook(values)
        result = await self._finish(result)
        if hook.decides and isinstance(result, GeneratorType | AsyncGeneratorType):
            raise ConfigError(f"A {hook.role} gave a generator, so its code never ran.")
        return result

    async def wait(self, awaitable: Awaitable[T]) -> T:
        """Await something on the event loop, from wherever this scope runs."""
        if not self._threaded:
            return await awaitable
        return asyncio.run_coroutine_threadsafe(_awaited(awaitable), self._loop).result()

    async def holding(self, needs: Collection[type], work: Callable[[], Awaitable[T]]) -> T:
        """Do `work` with the dependencies made. They have exited, and so committed, on return."""
        if not needs:
            return await work()
        failure: BaseException | None = None
        async with contextlib.AsyncExitStack() as stack:
            for kind in self._runner.making_order(needs):
                self.values[kind] = await self._enter(self._runner.factories[kind], stack)
            try:
                result = await work()
                for each in self._sessions:
                    if each.ours:
                        await self._finish(each.session.commit())
            except BaseException as error:
                failure = error
                raise
        if failure:  # A factory that swallows a failure doesn't turn it into a success.
            raise failure
        if any(each.uncommitted for each in self._sessions):
            raise orm.Uncommitted
        return result

    async def write(self, body: Hook) -> Any:
        """Call a write's body. New rows get their ids before the receipt is rendered."""
        with commits.watching() if self._threaded else contextlib.nullcontext():
            result = await self.call(body)
            # A decorator can hide a generator from start-up. Its work is done only as it is read.
            if isinstance(result, AsyncGeneratorType):
                raise ConfigError("The write gave an async generator, whose code never ran.")
            if isinstance(result, GeneratorType | map):
                result = list(result)
        for each in self._sessions:
            await self._finish(each.session.flush())
        return result

    async def _finish(self, result: Any) -> Any:
        result = await self.wait(result) if inspect.isawaitable(result) else result
        # An async decorator may hand back its function's coroutine, which hasn't run yet.
        return await self._finish(result) if inspect.iscoroutine(result) else result

    async def _enter(self, factory: Hook, stack: contextlib.AsyncExitStack) -> Any:
        try:
            value = made = _managed(await self.call(factory))
            if isinstance(made, contextlib.AbstractAsyncContextManager):
                value = await self._enter_async(made, stack)
            elif isinstance(made, contextlib.AbstractContextManager):
                value = stack.enter_context(made)
        except Exception as error:
            raise ConnectionError("A factory in provide= failed.") from error
        if self._writes and (session := orm.watched(value, ours=value is made)):
            self._sessions.append(session)
        return value

    async def _enter_async(
        self, manager: contextlib.AbstractAsyncContextManager[T], stack: contextlib.AsyncExitStack
    ) -> T:
        if not self._threaded:
            return await stack.enter_async_context(manager)
        # Each half is a task of its own. They share a context, so that one can reset what the
        # other set.
        shared = contextvars.copy_context()

        async def half(step: Awaitable[Any]) -> Any:
            return await asyncio.create_task(_awaited(step), context=shared)

        value: T = await self.wait(half(manager.__aenter__()))
        stack.push_async_exit(lambda *failure: self.wait(half(manager.__aexit__(*failure))))
        return value

    def run(self, work: Callable[[], Coroutine[Any, Any, T]]) -> Awaitable[T]:
        if self._threaded:
            return self._runner.in_thread(self._owner, _drive, work)
        django.adopt_context()
        return work()


class Runner:
    """Owns the worker threads and the factories of `provide=`."""

    def __init__(self, factories: Mapping[type, Hook], phrases: Phrases = BUILT_IN) -> None:
        self.factories = factories
        self.phrases = phrases
        self._threads = Threads()

    def making_order(self, needs: Collection[type]) -> list[type]:
        """These types, each after those that its own factory takes."""
        order: list[type] = []
        for kind in needs:
            order += [*self.making_order(self.factories[kind].needs), kind]
        return list(dict.fromkeys(order))

    def in_thread(self, owner: Hashable, function: Callable[..., T], *args: Any) -> Awaitable[T]:
        context = contextvars.copy_context()
        return self._threads.run(owner, lambda: context.run(_tidily, function, *args))

    async def within(
        self,
        user: User,
        work: Callable[[Scope], Awaitable[T]],
        *,
        threaded: bool,
        needs: Collection[type],
        timeout: float,
        owner: Hashable = None,
    ) -> T:
        """Do `work` in a new scope."""
        scope = Scope(self, user, threaded=threaded, owner=owner)
        async with asyncio.timeout(timeout):
            return await scope.run(lambda: scope.holding(needs, lambda: work(scope)))

    async def call(self, hook: Hook, user: User, values: Values, timeout: float) -> Any:
        """Call one hook that belongs to no tool's call."""
        return await self.within(
            user,
            lambda scope: scope.call(hook, values),
            threaded=not hook.is_async,
            needs=hook.needs,
            timeout=timeout,
            owner=hook,
        )

    def close(self) -> None:
        self._threads.close()


def _managed(made: Any) -> Any:
    """A factory may also be written as a generator that yields once."""
    if inspect.isasyncgen(made):
        return contextlib.asynccontextmanager(lambda: made)()
    if inspect.isgenerator(made):
        return contextlib.contextmanager(lambda: made)()
    return made


async def _awaited(awaitable: Awaitable[T]) -> T:
    return await awaitable


def _drive(work: Callable[[], Coroutine[Any, Any, T]]) -> T:
    try:
        work().send(None)
    except StopIteration as finished:
        return finished.value  # type: ignore[no-any-return]
    raise RuntimeError("Work in a threaded scope must await through Scope.wait.")


def _tidily(function: Callable[..., T], *args: Any) -> T:
    django.adopt_context()
    try:
        return function(*args)
    finally:
        django.close_connections()
