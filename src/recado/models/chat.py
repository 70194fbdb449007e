"""OpenAI's Chat Completions, which most other servers speak too."""

import asyncio
import itertools
import os
import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from aiohttp import ClientError, ClientResponse
from pydantic_core import from_json, to_json

from recado.errors import ConfigError
from recado.messages import Message, ToolCall, ToolSpec, Usage
from recado.models.chat_reader import ChatReader
from recado.models.protocol import Completion, Model, ModelError, OnText, Request
from recado.models.transport import Events, Transport, decode, read_body
from recado.text import digest, visible

OPENAI = "https://api.openai.com/v1"
RETRIES = 2
BACK_OFF = 0.5  # Seconds before the first retry. It doubles, less some jitter.
MAX_WAIT = 60  # A server that asks for more seconds than this isn't waited for.
USAGE_WAIT = 2  # After the finish, only the usage is still to come.
_OURS = {"model", "messages", "tools", "stream", "stream_options"}
_NINE = re.compile(r"[A-Za-z0-9]{9}")


class OpenAIChat(Model):
    """`OPENAI_API_KEY` is read only for OpenAI's own address. `settings` join every request."""

    def __init__(
        self,
        name: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        max_tokens: int | None = None,
        settings: Mapping[str, Any] | None = None,
        idle_seconds: float = 60,
    ) -> None:
        base_url, settings = (base_url or OPENAI).rstrip("/"), dict(settings or {})
        if not isinstance(name, str) or not name.strip():
            raise ConfigError("A model needs a name: the one by which its server knows it.")
        if taken := _OURS & settings.keys():
            raise ConfigError(f"settings= can't hold {min(taken)!r}, which Recado sets itself.")
        if max_tokens:
            settings["max_completion_tokens"] = max_tokens
        self.name = name
        self._key = _key(name, base_url, api_key)
        self._cap = settings.get("max_completion_tokens") or settings.get("max_tokens")
        self._head = to_json({"model": name, **settings})[:-1]
        self._idle_seconds = idle_seconds
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        self._transport = Transport(base_url, "/chat/completions", headers)
        vendor = f"{self._transport.url.host} {name}".lower()
        self._short_ids = "stral" in vendor  # Mistral, Codestral, Ministral...
        self._wants_reasoning = "deepseek" in vendor
        self._format = f"{type(self).__name__} {self._short_ids}"

    async def open(self, typical: Request) -> None:
        self._transport.open()

    async def close(self) -> None:
        await self._transport.close()

    async def complete(self, request: Request, on_text: OnText | None) -> Completion:
        body = self._encode(request, stream=on_text is not None)
        released = False

        async def release(text: str) -> None:
            nonlocal released
            if on_text:
                released = True
                await on_text(text)

        for attempt in itertools.count():
            try:
                return _with_usage(await self._ask(body, release), len(body))
            except ModelError as error:
                if error.reason == "malformed":
                    return Completion(Message("assistant"), Usage(len(body) // 4), "malformed")
                # What the user has begun to read can't be taken back by starting again.
                spent = released or attempt == RETRIES
                if spent or error.retry_after is None or error.retry_after > MAX_WAIT:
                    raise self._for_the_log(error) from None
                pause = BACK_OFF * 2**attempt * random.uniform(0.75, 1)
                await asyncio.sleep(error.retry_after or pause)
        raise AssertionError("unreachable")

    def _for_the_log(self, error: ModelError) -> ModelError:
        """The key goes before the text is cut, or half of it could stay."""
        detail = str(error).replace(self._key, "[key]") if self._key else str(error)
        return ModelError(error.reason, visible(detail[:600]))

    async def _ask(self, body: bytes, release: OnText) -> Completion:
        reader = ChatReader(self._cap)
        async with self._transport.post(body) as response:
            if response.content_type == "text/event-stream":
                await self._read_stream(response, reader, release)
            else:
                reader.feed(decode(await read_body(response)), whole=True)
        return reader.completion()

    async def _read_stream(
        self, response: ClientResponse, reader: ChatReader, release: OnText
    ) -> None:
        events, clock = Events(), asyncio.get_running_loop().time
        deadline = clock() + self._idle_seconds
        while True:
            try:
                async with asyncio.timeout_at(deadline):
                    chunk = await response.content.readany()
            except (TimeoutError, ClientError):
                if reader.finish is None:
                    raise
                return
            for data in events.feed(chunk or b"\n\n"):
                if data == b"[DONE]":
                    return
                text = reader.feed(decode(data))
                if reader.overlong:
                    return
                if text:
                    await release(text)
                # Only an event buys time: keep-alives don't.
                patience = USAGE_WAIT if reader.finish else self._idle_seconds
                deadline = clock() + min(patience, self._idle_seconds)
            if not chunk:
                break
        if reader.finish is None:
            raise ModelError("model_error", "the stream ended before the reply did", retry_after=0)

    def _encode(self, request: Request, *, stream: bool) -> bytes:
        messages = self._messages(request.messages)
        system = to_json({"role": "system", "content": request.instructions})
        parts = [self._head, b',"messages":[', b",".join([system, *messages]), b"]"]
        if request.tools:
            tools = [each.encoded.get("chat") or _tool(each) for each in request.tools]
            parts += [b',"tools":[', b",".join(tools), b"]"]
        if stream:
            parts.append(b',"stream":true,"stream_options":{"include_usage":true}')
        return b"".join([*parts, b"}"])

    def _messages(self, messages: Sequence[Message]) -> list[bytes]:
        """A server that has sent `reasoning_content` wants that key on every later call."""
        reasons, encoded = self._wants_reasoning, []
        for message in messages:
            reasons = reasons or "reasoning_content" in (message.opaque or ())
            form = f"{self._format} reasoning" if reasons else self._format
            if form not in message.encoded:
                message.encoded[form] = self._message(message, reasons=reasons)
            encoded.append(message.encoded[form])
        return encoded

    def _message(self, message: Message, *, reasons: bool) -> bytes:
        wire: dict[str, Any] = {"role": message.role, "content": self._content(message)}
        if message.answers:
            wire["tool_call_id"] = self._id(message.answers)
        if message.calls:
            wire["content"] = wire["content"] or None
            wire["tool_calls"] = [self._call(call) for call in message.calls]
            wire |= {"reasoning_content": ""} if reasons else {}
        return to_json(wire | (message.opaque or {}))

    def _content(self, message: Message) -> str:
        return message.text

    def _call(self, call: ToolCall) -> dict[str, Any]:
        """One broken call in the history would make the server refuse every later request."""
        try:
            whole = isinstance(from_json(call.arguments, allow_inf_nan=False), dict)
        except ValueError:
            whole = False
        name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "_"
        function = {"name": name, "arguments": call.arguments if whole else "{}"}
        return {
            "id": self._id(call.id),
            "type": "function",
            "function": function,
            **(call.opaque or {}),
        }

    def _id(self, id: str) -> str:
        return digest(id)[:9] if self._short_ids and not _NINE.fullmatch(id) else id


def _key(name: str, base_url: str, given: str | None) -> str:
    key = (given or "").strip()
    if base_url == OPENAI and not (key := key or os.environ.get("OPENAI_API_KEY", "").strip()):
        raise ConfigError(f"Model {name!r} needs a key. Set OPENAI_API_KEY, or pass api_key=.")
    if not (key.isascii() and key.isprintable()):
        raise ConfigError("The API key holds a line break or another stray character.")
    return key


def _tool(spec: ToolSpec) -> bytes:
    function = {"name": spec.name, "description": spec.description, "parameters": spec.schema}
    encoded = spec.encoded["chat"] = to_json({"type": "function", "function": function})
    return encoded


def _with_usage(completion: Completion, sent: int) -> Completion:
    """A server that reports no usage mustn't escape the token budget, so it is estimated."""
    if completion.usage.input_tokens or completion.usage.output_tokens:
        return completion
    return replace(completion, usage=Usage(sent // 4, completion.message.size // 4))
