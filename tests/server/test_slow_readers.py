"""Event streams whose clients read late, or never."""

import asyncio
import json
import re
import tracemalloc

import pytest

from recado import Assistant, User, anyone, write
from recado.server import create_app
from recado.testing import Scripted
from tests.kit import until

ANA = User("ana")


@write(allow=anyone, confirm="Keep it?")
def keep(text: str) -> None: ...


@pytest.fixture
async def assistant(sqlite):
    async with Assistant(Scripted(), tools=[keep], store=sqlite) as assistant:
        yield assistant


class Reader:
    """An ASGI server's `send` waits while the socket's buffer is full, as uvicorn's does."""

    def __init__(self, app):
        self.reading, self.body = asyncio.Event(), bytearray()
        scope = {"type": "http", "method": "GET", "path": "/v1/events"}
        scope |= {"headers": [], "query_string": b""}
        self.task = asyncio.create_task(app(scope, asyncio.Future, self.send))

    async def send(self, message):
        if b"retry" in self.body:
            await self.reading.wait()
        self.body += message.get("body", b"")

    @property
    def ids(self):
        return [json.loads(each)["id"] for each in re.findall(rb"data: (.*)\n\n", self.body)]


async def propose(assistant, count):
    calls = ({"text": f"{n} {'x' * 90_000}"} for n in range(count))
    return [(await assistant.call("keep", each, user=ANA)).proposals[0].id for each in calls]


async def test_late_readers_hold_little_memory_and_miss_nothing(assistant):
    app = create_app(assistant, auth=lambda request: ANA)
    first, *late = readers = [Reader(app) for _ in range(11)]
    first.reading.set()
    await until(lambda: all(each.body for each in readers))
    tracemalloc.start()
    try:
        made = await propose(assistant, 40)
        await until(lambda: first.body.count(b"\n\n") > 40)
        held = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, "*/streams.py")])
    finally:
        tracemalloc.stop()
    assert sum(each.size for each in held.traces) < len(late) * 800_000  # Of 3.6 MB for each.
    late[0].reading.set()
    await until(lambda: late[0].body.count(b"\n\n") > 40)
    assert sorted(late[0].ids) == sorted(made)
    for each in readers:
        each.task.cancel()
    await asyncio.wait([each.task for each in readers])


async def test_a_reader_that_has_stopped_is_dropped_and_frees_its_place(assistant, monkeypatch):
    monkeypatch.setattr("recado.server.streams.STALL_SECONDS", 0.05)
    monkeypatch.setattr("recado.server.admission.STREAMS_PER_USER", 1)
    app, _ = create_app(assistant, auth=lambda request: ANA), await propose(assistant, 1)
    for _ in range(2):
        await (reader := Reader(app)).task
        assert reader.body == b"retry: 1000\n\n"


async def test_a_reader_that_is_too_far_behind_gets_an_end(assistant, monkeypatch):
    monkeypatch.setattr("recado.server.streams.MAX_UNSENT", 2)
    await propose(assistant, 5)
    reader = Reader(create_app(assistant, auth=lambda request: ANA))
    reader.reading.set()
    await reader.task
    assert len(reader.ids) == 2
