"""What runs while an assistant is open: the store, the model, and the upkeep in the background."""

import asyncio
import contextlib
import logging
import os
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from dataclasses import dataclass

from recado.actions.changes import Changes
from recado.actions.office import Office
from recado.actions.outbox import Outbox
from recado.actions.recovery import Recovery
from recado.chat.context import system_prompt
from recado.chat.desk import Chat
from recado.chat.setup import Setup
from recado.errors import ConfigError, StoreError
from recado.models.protocol import Request
from recado.tools.hooks import Hook

log = logging.getLogger("recado")
TICK_SECONDS = 0.25


@dataclass(frozen=True, slots=True)
class Runtime:
    office: Office
    desk: Chat
    changes: Changes
    talks: bool  # Whether the model is open.


class Life:
    """An assistant's life on one event loop, in one process."""

    def __init__(self, inherited: "Life | None") -> None:
        # The parent's, after a fork. It is kept so that its sockets aren't closed here.
        self.inherited = inherited
        self.pid = os.getpid()
        self.thread = threading.get_ident()
        self.loop = asyncio.get_running_loop()
        self.lock = asyncio.Lock()
        self.stack = contextlib.AsyncExitStack()
        self.entries = 0
        self.runtime: Runtime | None = None

    def require_own_loop(self) -> None:
        if self.loop is not asyncio.get_running_loop():
            raise ConfigError(
                "The assistant is open on another event loop. From here, use assistant.sync."
            )


@contextlib.asynccontextmanager
async def running(
    office: Office, setup: Setup, hooks: Mapping[str, Hook], *, talks: bool, recovers: bool
) -> AsyncIterator[Runtime]:
    """On leaving, effects that were claimed finish and are recorded before the store closes."""
    async with contextlib.AsyncExitStack() as stack:
        stack.callback(office.runner.close)
        await office.store.open()
        stack.push_async_callback(office.store.close)
        if talks:
            await setup.model.open(_typical_request(office, setup))
            stack.push_async_callback(setup.model.close)

        post, changes = Outbox(office, hooks), Changes(office)
        desk = Chat(office, setup, post)
        stack.callback(changes.close)
        # Leases are renewed for as long as turns are still ending.
        stack.push_async_callback(_stop, asyncio.create_task(_keep_up(desk.sessions.renew)))
        stack.push_async_callback(desk.close)
        chores = [Recovery(office).sweep, post.flush] if recovers else []
        stack.push_async_callback(_stop, asyncio.create_task(_keep_up(*chores, changes.poll)))
        yield Runtime(office, desk, changes, talks)


async def _keep_up(*chores: Callable[[], Awaitable[None]]) -> None:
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


async def _stop(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.wait([task])


def _typical_request(office: Office, setup: Setup) -> Request:
    instructions = setup.instructions if isinstance(setup.instructions, str) else ""
    specs = [tool.spec for tool in office.tools.values() if not tool.by_scope]
    return Request(system_prompt(instructions), specs, [])
