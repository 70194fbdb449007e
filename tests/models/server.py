"""A model server on loopback that plays a script, and is as strict as real ones."""

import asyncio
import json
from dataclasses import dataclass, field

from aiohttp import web

from tests.models.rules import objection

DONE = "data: [DONE]\n\n"
HANG, DROP = object(), object()  # In a stream: go silent; cut the connection.


@dataclass
class Plain:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


class Stream:
    """Each piece is a chunk to send as an event, raw text or bytes, `HANG` or `DROP`."""

    def __init__(self, *pieces):
        self.pieces = pieces


def event(piece):
    text = f"data: {json.dumps(piece)}\n\n" if isinstance(piece, dict) else piece
    return text.encode() if isinstance(text, str) else text


def tool_call(name=None, arguments=None, **more):
    return {"function": {"name": name, "arguments": arguments}, **more}


def says(content=None, *calls, finish=None, usage=None, **more):
    message = {"role": "assistant", "content": content, "tool_calls": list(calls), **more}
    choice = {"message": message, "finish_reason": finish or ("tool_calls" if calls else "stop")}
    return Plain({"choices": [choice], "usage": usage})


def delta(content=None, *calls, finish=None, **more):
    part = {"content": content, "tool_calls": list(calls), **more}
    return {"choices": [{"index": 0, "delta": part, "finish_reason": finish}]}


def streamed(reply):
    """A plain reply, as a well-behaved server would stream it."""
    choice = reply.body["choices"][0]
    message = dict(choice["message"])
    content, calls = message.pop("content"), message.pop("tool_calls")
    return Stream(
        delta(content, **message) | {k: v for k, v in reply.body.items() if k in ("id", "model")},
        *(delta(None, {**call, "index": n}) for n, call in enumerate(calls)),
        delta(finish=choice["finish_reason"]),
        {"choices": [], "usage": reply.body["usage"]},
        DONE,
    )


def fails(status, message="No.", headers=None, **more):
    return Plain({"error": {"message": message, **more}}, status, headers or {})


class Server:
    def __init__(self):
        self.script = []
        self.requests = []
        self.bodies = []
        self.objections = []
        self._closing = asyncio.Event()

    def plays(self, *replies):
        self.script += replies

    @property
    def last(self):
        return json.loads(self.bodies[-1])

    def sent(self, role):
        """The messages in this role, in the latest request."""
        return [each for each in self.last["messages"] if each["role"] == role]

    @property
    def calls(self):
        return [call for each in self.sent("assistant") for call in each.get("tool_calls", [])]

    @property
    def results(self):
        return [json.loads(each["content"]) for each in self.sent("tool")]

    async def __aenter__(self):
        self._runner = web.ServerRunner(web.Server(self._handle, access_log=None))
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        return self

    async def __aexit__(self, *failure):
        self._closing.set()
        await self._runner.cleanup()

    async def _handle(self, request):
        self.requests.append(request)
        self.bodies.append(await request.read())
        problem = objection(body := json.loads(self.bodies[-1]))
        if problem or not self.script:
            self.objections.append(problem or "a request past the end of the script")
            return web.json_response({"error": {"message": problem}}, status=400)
        reply = self.script.pop(0)
        reply = reply(body) if callable(reply) else reply
        if isinstance(reply, Stream):
            return await self._stream(request, reply)
        text = reply.body if isinstance(reply.body, str) else json.dumps(reply.body)
        return web.json_response(text=text, status=reply.status, headers=reply.headers)

    async def _stream(self, request, stream):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream; charset=utf-8"})
        try:
            await response.prepare(request)
            for piece in stream.pieces:
                if piece is DROP:
                    request.transport.close()
                while piece is HANG and not self._closing.is_set():
                    await response.write(b": ping\n\ndata: : ping\n\n")
                    await asyncio.sleep(0.02)
                if piece is not DROP and piece is not HANG:
                    await response.write(event(piece))
                    # Time for the client to read this piece apart from the next.
                    for _ in range(4):
                        await asyncio.sleep(0)
        except ConnectionError:
            pass  # The client has heard enough.
        return response
