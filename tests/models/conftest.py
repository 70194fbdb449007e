import asyncio
from contextlib import AsyncExitStack

import pytest

from recado import Assistant, Limits, User, anyone, read, write
from tests.models.protocols import MODELS
from tests.models.server import Server, streamed

ANA = User("ana")
each_protocol = pytest.mark.parametrize("protocol", MODELS)


class Chat:
    """One conversation with an assistant, and a record of the tools that really ran."""

    def __init__(self):
        self.ran = []
        self.waiting = asyncio.Event()
        self.conversation = None
        self.assistant = None

    def tools(self):
        @read(allow=anyone)
        async def price(sku: str) -> int:
            self.ran.append(sku)
            return 5

        @read(allow=anyone)
        async def hours() -> str:
            self.ran.append("hours")
            return "9 to 5"

        @read(allow=anyone)
        async def total(items: list[int]) -> int:
            self.ran.append(items)
            return sum(items)

        @read(allow=anyone)
        async def wait() -> None:
            self.waiting.set()
            await asyncio.Event().wait()

        @write(allow=anyone)
        async def buy(sku: str) -> None:
            self.ran.append(f"buy {sku}")

        return [price, hours, total, wait, buy]

    async def ask(self, text="Hello"):
        reply = await self.assistant.ask(text, self.conversation, user=ANA)
        self.conversation = reply.conversation
        return reply

    async def events(self):
        events = [e async for e in self.assistant.stream("Hello", self.conversation, user=ANA)]
        self.conversation = events[-1].conversation
        return events


@pytest.fixture
async def server():
    async with Server() as server:
        yield server
    assert server.objections == []


@pytest.fixture
def store(sqlite):
    """What is sent doesn't depend on the kind of store."""
    return sqlite


@pytest.fixture
async def opened(store, monkeypatch):
    """Opens a chat with any choice of models."""
    monkeypatch.setattr("recado.chat.inference.BACK_OFF", 0.001)
    async with AsyncExitStack() as stack:

        async def opened(model, tools=(), **options):
            chat = Chat()
            assistant = Assistant(model, tools=[*chat.tools(), *tools], store=store, **options)
            chat.assistant = await stack.enter_async_context(assistant)
            return chat

        yield opened


@pytest.fixture
def protocol():
    return "chat"


@pytest.fixture
def model(server, protocol):
    """Makes a model on the server."""
    return lambda name="test", **options: MODELS[protocol](
        name, **{"base_url": server.url, **options}
    )


@pytest.fixture
def start(opened, model):
    """Opens a chat on the server. The options are the model's."""
    return lambda name="test", limits=None, **options: opened(
        model(name, **options), limits=limits or Limits()
    )


@pytest.fixture
async def chat(start):
    return await start()


@pytest.fixture(params=["plain", "streamed"])
def play(request, server):
    """Scripts replies, once as they are and once as streams."""
    form = streamed if request.param == "streamed" else lambda reply: reply
    return lambda *replies: server.plays(*map(form, replies))
