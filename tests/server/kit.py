"""A real server on loopback, in the test's own event loop, and a client for it."""

import asyncio
import contextlib
import json
import socket
from dataclasses import dataclass

import aiohttp
import uvicorn

from recado.server import JWT
from tests.kit import ANA, PATIENCE, move, until

SECRET = "qK8vLr2-test-only-7Hn0xWb5Zt9Ye3Uc"
AUTH = JWT(secret=SECRET)


@dataclass
class Answer:
    status: int
    headers: dict
    text: str

    @property
    def json(self):
        return json.loads(self.text)

    def problem(self, status):
        """The detail of a problem document with this status."""
        assert (self.status, self.headers["Content-Type"]) == (status, "application/problem+json")
        assert self.json["status"] == status
        return self.json["detail"]


class Client:
    def __init__(self, session, url, model=None):
        self.session, self.url, self.model = session, url, model

    def request(self, method, path, user=ANA, headers=(), **options):
        token = user if user is None or isinstance(user, str) else AUTH.token(user)
        sent = {"Authorization": f"Bearer {token}"} if token else {}
        return self.session.request(
            method, self.url + path, headers=sent | dict(headers), **options
        )

    async def send(self, method, path, user=ANA, **options):
        async with self.request(method, path, user, **options) as response:
            return Answer(response.status, response.headers, await response.text())

    async def get(self, path, user=ANA, **options):
        return await self.send("GET", path, user, **options)

    async def post(self, path, body=None, user=ANA, key=None, headers=(), **options):
        headers = dict(headers) | ({"Idempotency-Key": key} if key is not None else {})
        return await self.send("POST", path, user, json=body, headers=headers, **options)

    async def ask(self, *steps, user=ANA, key=None, text="move it", **body):
        self.model.steps = list(steps)
        return await self.post("/v1/turns", {"text": text, **body}, user, key)

    async def propose(self, delivery="D1"):
        [proposal] = (await self.ask(move(delivery))).json["proposals"]
        return proposal

    def streamed(self, *steps, headers=(), **body):
        self.model.steps = list(steps)
        headers = {"Accept": "text/event-stream", **dict(headers)}
        return self.request("POST", "/v1/turns", json={"text": "move it", **body}, headers=headers)


async def next_event(response):
    """Its fields, with `data` decoded. A comment is the field "", and the end is None."""
    async with asyncio.timeout(PATIENCE):
        block = (await response.content.readuntil(b"\n\n")).decode()
    fields = dict(line.split(": ", 1) for line in block.split("\n") if line)
    return fields | {"data": json.loads(fields.get("data", "null"))} if fields else None


async def events(response):
    return [event async for event in _each(response)]


async def _each(response):
    while event := await next_event(response):
        yield event


class _Server(uvicorn.Server):
    def capture_signals(self):
        return contextlib.nullcontext()

    async def main_loop(self):
        await self.stopping.wait()


@contextlib.asynccontextmanager
async def serving(app, model=None):
    with socket.create_server(("127.0.0.1", 0), backlog=2048) as listener:
        config = uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=5, ws="none")
        server = _Server(config)
        server.stopping = asyncio.Event()
        running = asyncio.create_task(server.serve([listener]))
        await until(lambda: server.started or running.done())
        assert server.started, running.result()
        try:
            async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=200)) as session:
                yield Client(session, f"http://127.0.0.1:{listener.getsockname()[1]}", model)
        finally:
            server.stopping.set()
            await running
