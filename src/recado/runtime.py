"""What runs while an assistant is open: the store, the model, and the upkeep in the background."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping

from recado.effects.office import Office
from recado.effects.post import Post
from recado.effects.recovery import Recovery
from recado.errors import StoreError
from recado.models.protocol import Request
from recado.tools.hooks import Hook
from recado.turn.context import system_prompt
from recado.turn.desk import Desk
from recado.turn.setup import Setup

log = logging.getLogger("recado")
TICK_SECONDS = 0.25


@contextlib.asynccontextmanager
async def running(office: Office, setup: Setup, hooks: Mapping[str, Hook]) -> AsyncIterator[Desk]:
    """On leaving, effects that were claimed finish and are recorded before the store closes."""
    async with contextlib.AsyncExitStack() as stack:
        stack.callback(office.runner.close)
        await office.store.open()
        stack.push_async_callback(office.store.close)
        await setup.model.open(_typical_request(office, setup))
        stack.push_async_callback(setup.model.close)

        post = Post(office, hooks)
        desk = Desk(office, setup, post)
        stack.push_async_callback(desk.close)
        upkeep = asyncio.create_task(
            _keep_up(desk.sessions.renew, Recovery(office).sweep, post.flush)
        )
        try:
            yield desk
        finally:
            upkeep.cancel()
            await asyncio.wait([upkeep])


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


def _typical_request(office: Office, setup: Setup) -> Request:
    instructions = setup.instructions if isinstance(setup.instructions, str) else ""
    specs = [tool.spec for tool in office.tools.values() if not tool.by_scope]
    return Request(system_prompt(instructions), specs, [])
