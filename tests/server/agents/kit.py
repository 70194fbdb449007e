"""Clients for each way in. They speak to the ASGI app, and hold it to its protocol."""

import contextlib
import json
import uuid

import httpx2
from ag_ui.core import Event
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from pydantic import TypeAdapter

from recado.server import JWT, create_app
from tests.kit import ANA

SECRET = "a secret for tests, of more than 32 bytes"
PEOPLE, AGENTS = JWT(secret=SECRET, audience="people"), JWT(secret=SECRET, audience="agents")
_EVENT = TypeAdapter(Event)


def app_for(assistant, **options):
    return create_app(assistant, **{"auth": PEOPLE, "mcp": AGENTS} | options)


def http(app, token, base="http://test"):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url=base, headers=headers)


async def post(app, path, body=None, *, user=ANA, token=None):
    async with http(app, token or PEOPLE.token(user)) as client:
        return await client.post(path, json=body)


@contextlib.asynccontextmanager
async def agent(app, user=ANA, *, mode="auto", path="/mcp"):
    """The official MCP client."""
    async with http(app, AGENTS.token(user)) as client:
        transport = streamable_http_client(f"http://test{path}", http_client=client)
        async with Client(transport, mode=mode) as connected:
            yield connected


async def use(app, tool, user=ANA, **arguments):
    async with agent(app, user) as client:
        return (await client.call_tool(tool, arguments)).structured_content


def yes(id, **more):
    return {"interruptId": id, "status": "resolved", "payload": {"approved": True, **more}}


def no(id):
    return {"interruptId": id, "status": "resolved", "payload": {"approved": False}}


def cancel(id):
    return {"interruptId": id, "status": "cancelled"}


def said(text, id=None):
    return {"id": id or uuid.uuid4().hex, "role": "user", "content": text}


async def run(app, text=None, *, resume=None, user=ANA, **fields):
    body = {"threadId": "t", "runId": uuid.uuid4().hex, "messages": [said(text)] if text else []}
    body |= {"resume": resume} if resume else {}
    response = await post(app, "/v1/ag-ui", body | fields, user=user)
    assert response.status_code == 200, response.text
    return Run(response.text)


class Run:
    def __init__(self, stream):
        frames = [each for each in stream.split("\n\n") if each and not each.startswith(":")]
        self.events = [json.loads(each.removeprefix("data: ")) for each in frames]
        opened = None
        for event in self.events:
            assert not _EVENT.validate_python(event).model_extra
            kind, _, step = event["type"].rpartition("_")
            inside = step in ("CONTENT", "ARGS", "END")
            assert opened == ((kind, _id(event)) if inside else None)
            opened = (kind, _id(event)) if step in ("START", "CONTENT", "ARGS") else None
        first, *middle, self.last = self.events
        assert first["type"] == "RUN_STARTED"
        assert not any(each["type"].startswith("RUN") for each in middle)
        self.error = self.last["code"] if self.last["type"] == "RUN_ERROR" else None
        self.outcome = None if self.error else self.last["outcome"]["type"]
        self.interrupts = self.last.get("outcome", {}).get("interrupts", [])
        self.ids = [each["id"] for each in self.interrupts]
        self.results = {e["toolCallId"]: json.loads(e["content"]) for e in self.of("RESULT")}
        self.statuses = [each["status"] for each in self.results.values()]
        messages = {}
        for each in self.of("CONTENT"):
            messages[_id(each)] = messages.get(_id(each), "") + each["delta"]
        self.texts = list(messages.values())

    def of(self, ending):
        return [each for each in self.events if each["type"].endswith(ending)]


def _id(event):
    return event.get("toolCallId") or event.get("messageId")
