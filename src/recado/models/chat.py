"""OpenAI's Chat Completions, which most other servers speak too."""

import asyncio
import os
import random
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from aiohttp import ClientError, ClientResponse
from pydantic_core import from_json, to_json

from recado.errors import ConfigError
from recado.messages import Message, ToolCall, ToolSpec, Usage
from recado.models.chat_reader import ChatReader
from recado.models.protocol import Completion, Model, ModelError, OnText, Request
from recado.models.transport import Events, Transport, decode, read_body
from recado.text import clean, digest

OPENAI = "https://api.openai.com/v1"
RETRIES = 2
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
        base_url = (base_url or OPENAI).rstrip("/")
        if base_url == OPENAI and not (api_key := api_key or os.environ.get("OPENAI_API_KEY")):
            raise ConfigError(f"Model {name!r} needs a key. Set OPENAI_API_KEY, or pass api_key=.")
        api_key = (api_key or "").strip()
        if not (api_key.isascii() and api_key.isprintable()):
            raise ConfigError("The API key holds a line break or another stray character.")
        self.name = name
        self._key = api_key
        self._cap = max_tokens
        headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        self._transport = Transport(f"{base_url}/chat/completions", headers, idle_seconds)
        self._idle_seconds = idle_seconds
        vendor = f"{self._transport.url.host} {name}".lower()
        self._short_ids = "stral" in vendor  # Mistral, Codestral, Ministral...
        self._wants_reasoning = "deepseek" in vendor
        self._format = f"chat {self._short_ids} {self._wants_reasoning}"
        cap = {"max_completion_tokens": max_tokens} if max_tokens else {}
        self._head = to_json({"model": name, **cap, **(settings or {})})[:-1]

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

        for attempt in range(RETRIES + 1):
            try:
                return _with_usage(await self._ask(body, release), len(body))
            except ModelError as error:
                if error.reason == "malformed":
                    return Completion(Message("assistant"), Usage(len(body) // 4), "malformed")
                # What the user has begun to read can't be taken back by starting again.
                if (
                    error.retry_after is None
                    or error.retry_after > 60
                    or released
                    or attempt == RETRIES
                ):
                    detail = str(error).replace(self._key, "[key]") if self._key else str(error)
                    raise ModelError(error.reason, detail) from None
                await asyncio.sleep(error.retry_after or 2**attempt * random.uniform(0.375, 0.5))
        raise AssertionError("unreachable")

    async def _ask(self, body: bytes, release: OnText) -> Completion:
        reader = ChatReader(self._cap)
        async with self._transport.post(body) as response:
            if "event-stream" in response.headers.get("Content-Type", ""):
                await self._read_stream(response, reader, release)
            else:
                reader.feed(decode(await read_body(response)))
        return reader.completion()

    async def _read_stream(
        self, response: ClientResponse, reader: ChatReader, release: OnText
    ) -> None:
        events, loop = Events(), asyncio.get_running_loop()
        deadline, chunk = loop.time() + self._idle_seconds, b"..."
        while chunk and not reader.overlong:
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
                if (text := reader.feed(decode(data))) and not reader.overlong:
                    await release(clean(text))
                # Keep-alives buy no time. After the finish, only the usage is still to come.
                deadline = loop.time() + (
                    min(2, self._idle_seconds) if reader.finish else self._idle_seconds
                )
        if reader.finish is None and not reader.overlong:
            raise ModelError("model_error", "the stream ended before the reply did", retry_after=0)

    def _encode(self, request: Request, *, stream: bool) -> bytes:
        form = self._format
        messages = [each.encoded.get(form) or self._message(each) for each in request.messages]
        system = to_json({"role": "system", "content": request.instructions})
        parts = [self._head, b',"messages":[', b",".join([system, *messages]), b"]"]
        if request.tools:
            tools = [each.encoded.get("chat") or _tool(each) for each in request.tools]
            parts += [b',"tools":[', b",".join(tools), b"]"]
        if stream:
            parts.append(b',"stream":true,"stream_options":{"include_usage":true}')
        return b"".join([*parts, b"}"])

    def _message(self, message: Message) -> bytes:
        wire: dict[str, Any] = {"role": message.role, "content": self._content(message)}
        if message.answers:
            wire["tool_call_id"] = self._id(message.answers)
        if message.calls:
            wire["content"] = wire["content"] or None
            wire["tool_calls"] = [self._call(call) for call in message.calls]
            wire |= {"reasoning_content": ""} if self._wants_reasoning else {}
        encoded = message.encoded[self._format] = to_json(wire | (message.opaque or {}))
        return encoded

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


def _tool(spec: ToolSpec) -> bytes:
    function = {"name": spec.name, "description": spec.description, "parameters": spec.schema}
    encoded = spec.encoded["chat"] = to_json({"type": "function", "function": function})
    return encoded


def _with_usage(completion: Completion, sent: int) -> Completion:
    """A server that reports no usage mustn't escape the token budget, so it is estimated."""
    if completion.usage.input_tokens or completion.usage.output_tokens:
        return completion
    return replace(completion, usage=Usage(sent // 4, completion.message.size // 4))
