from contextlib import AsyncExitStack
from datetime import datetime

import pytest

from recado import Assistant
from recado.testing import Scripted
from tests.tools.bench import Bench


@pytest.fixture
async def start(store):
    """Opens an assistant with these tools, until the test ends."""
    async with AsyncExitStack() as stack:

        async def start(*tools, **options):
            assistant = Assistant(Scripted(), tools=tools, store=store, **options)
            return Bench(await stack.enter_async_context(assistant))

        yield start


@pytest.fixture
def set_clock(monkeypatch):
    def set_clock(instant):
        class Clock(datetime):
            @classmethod
            def now(cls, zone=None):
                return datetime.fromisoformat(instant).astimezone(zone)

        monkeypatch.setattr("recado.user.datetime", Clock)

    return set_clock
