"""The strict server in a thread of its own, for assistants in other processes."""

from itertools import count

import pytest
from anyio.from_thread import start_blocking_portal

from tests.models.protocols import Answer, Use
from tests.models.server import Server


class Remote(Server):
    """It plays `Scripted`'s steps, and past their end says "Anything else?"."""

    def __init__(self):
        super().__init__()
        self.together = None  # An `asyncio.Barrier` at which the next requests wait for each other.
        self._ids = count()

    def then(self, *steps):
        for step in steps:
            self.plays(Answer(*map(self._part, step if isinstance(step, list) else [step])))

    def _part(self, it):
        return it if isinstance(it, str) else Use(it.name, it.arguments, f"c{next(self._ids)}")

    async def _handle(self, request):
        if self.together:
            await self.together.wait()
            self.together = None
        await request.read()
        if not self.script:
            self.then("Anything else?")
        return await super()._handle(request)


@pytest.fixture
def remote_model():
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Remote()) as server:
        yield server
    assert server.objections == []
