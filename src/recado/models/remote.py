"""A model behind HTTP, in any protocol: its address, key and settings, and one request."""

import asyncio
import os
import re
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from math import inf
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic_core import PydanticSerializationError, from_json, to_json

from recado.errors import ConfigError
from recado.messages import Message, ToolCall, ToolSpec
from recado.models import schemas
from recado.models.credentials import SHORTEST_SECRET, Credentials, Headers, Key
from recado.models.prices import Price, listed
from recado.models.protocol import Completion, Model, ModelError, OnText, Request
from recado.models.providers import Protocol, provider_at
from recado.models.reader import Reader
from recado.models.stream import read_stream
from recado.models.transport import Transport, decode, read_body
from recado.text import visible

if TYPE_CHECKING:
    from aiohttp import ClientResponse

SAFE_CAP = 8192  # Servers refuse a cap above the model's own, which may be this low.
_OURS = {"model", "messages", "input", "instructions", "system", "tools", "stream"}
_CAPS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_NOT_IN_NAME = re.compile(r"[^A-Za-z0-9_-]")


class Remote(Model):
    """A provider's key is read from the environment only for that provider's own address.

    `settings` join every request's body, and `headers` its headers; `None` removes one of ours.
    `api_key`, `headers` and each header may be a function, plain or async.
    """

    _protocol: ClassVar[Protocol]
    _path: ClassVar[str]
    _maker: ClassVar[str]  # The provider where neither one nor an address is given.
    _reader: ClassVar[type[Reader]]
    _last_tools: tuple[tuple[ToolSpec, ...], bytes] = (), b""

    def __init__(
        self,
        name: str,
        *,
        base_url: str | None = None,
        api_key: Key | None = None,
        provider: str | None = None,
        max_tokens: int | None = None,
        temperature: float | None = None,
        effort: str | None = None,
        settings: Mapping[str, Any] | None = None,
        headers: Headers | None = None,
        price: Price | None = None,
        history_size: int | None = None,
        idle_seconds: float = 60,
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise ConfigError("A model needs a name: the one by which its server knows it.")
        if not isinstance(price, Price | None):
            raise ConfigError("price= takes a recado.models.Price.")
        for option, value in (("idle_seconds", idle_seconds), ("history_size", history_size or 1)):
            if not (isinstance(value, int | float) and value > 0):
                raise ConfigError(f"{option}={value!r} must be a number above zero.")
        # An empty base_url is a setting gone missing, and must not come to mean the maker.
        provider = provider or (self._maker if base_url is None else None)
        self._at = provider_at(provider, base_url, self._protocol)
        self.name, self.provider, self.price = name.strip(), self._at.label, price
        self.history_size = history_size or self._at.history_size
        self._idle_seconds = idle_seconds
        place = "" if self._at.paths else self._at.base_url  # A cloud's holds a project's name.
        self._family = f"{self._at.label} {place} {name}".lower()
        claude = self._maker == "anthropic" or "claude" in self._family
        plain: schemas.Dialect = "common" if self._follows_references() else "inlined"
        self._dialect: schemas.Dialect = (
            "gemini" if "gemini" in self._family else "claude" if claude else plain
        )

        self._bearer = callable(api_key)
        key = self._key(api_key, headers or {})
        self._credentials = Credentials(key, headers or {}, self._own_headers)
        self._transport = Transport(self._at.base_url, *self._paths())
        url = self._transport.url
        if url.user and (self._bearer or "authorization" in self._credentials.fixed):
            raise ConfigError("base_url holds a password and api_key= is set too. Keep one.")
        self._origin = f"{url.host}:{url.port}{url.path} {self.name}"
        self._url_secrets = [each for each in url.query.values() if len(each) >= SHORTEST_SECRET]

        body = self._own_settings(effort) | {"temperature": temperature}
        self._take_settings(body, {**(settings or {})}, max_tokens)

    @abstractmethod
    def _own_settings(self, effort: str | None) -> dict[str, Any]:
        """The protocol's fields in every request, its cap among them. `None` isn't sent."""

    @abstractmethod
    def _conversation(self, request: Request) -> bytes:
        """The fields that hold the instructions and the messages."""

    @abstractmethod
    def _tool(self, spec: ToolSpec, schema: dict[str, Any]) -> dict[str, Any]: ...

    def _follows_references(self) -> bool:
        return self._at.follows_references

    def _paths(self) -> tuple[str, str]:
        """Under the address: for a whole reply, and for a streamed one."""
        return self._path, self._path

    def _naming(self) -> dict[str, str]:
        """The fields that say which model is asked."""
        return {"model": self.name}

    def _own_headers(self, key: str) -> dict[str, str | None]:
        header = "" if self._bearer else self._at.key_header
        return {header or "authorization": key if header else f"Bearer {key}"} if key else {}

    def _key(self, given: Key | None, headers: Headers) -> Key:
        key, variable = given.strip() if isinstance(given, str) else given, self._at.key_variable
        named = {str(name).lower() for name in headers} if isinstance(headers, Mapping) else ()
        if key or not variable or "authorization" in named or "api-key" in named:
            return key or ""
        # A function's headers may hold the key, which can't be known yet.
        if not (key := os.environ.get(variable, "").strip()) and not callable(headers):
            raise ConfigError(f"Model {self.name!r} needs a key. Set {variable}, or pass api_key=.")
        return key

    def _take_settings(self, body: dict[str, Any], given: dict[str, Any], cap: int | None) -> None:
        if taken := _OURS & given.keys():
            raise ConfigError(f"settings= can't hold {min(taken)!r}, which Recado sets itself.")
        for name, value in given.items():
            both = isinstance(value, dict) and isinstance(body.get(name), dict)
            body[name] = body[name] | value if both else value
        self._cap_field = next(name for each in (given, body) for name in _CAPS if name in each)
        self._cap = body.pop(self._cap_field)
        self._cap = self._cap if cap is None else cap
        if self._cap is not None and not (isinstance(self._cap, int) and self._cap > 0):
            raise ConfigError(f"max_tokens={self._cap!r} must be a whole number above zero.")
        self._stream_options = body.pop("stream_options", None)
        self._send_always(body)

    def _send_always(self, body: dict[str, Any]) -> None:
        self._settings = {name: value for name, value in body.items() if value is not None}
        try:
            self._head = to_json(self._naming() | self._settings)[:-1]
        except PydanticSerializationError:
            raise ConfigError("settings= must hold only what JSON can.") from None

    @property
    def origin(self) -> str:
        return self._origin

    def price_at(self, input_tokens: int) -> Price | None:
        if self.price or self._at.self_hosted:
            return self.price
        price = listed(self.name, self._at.base_url)
        return price(input_tokens) if price else None

    async def open(self, typical: Request) -> None:
        self._tools(typical)  # A tool that had to be loosened is named now.
        await asyncio.to_thread(self.price_at, 0)  # Or loading the prices would stall a turn.
        self._transport.open()

    async def close(self) -> None:
        await self._transport.close()

    async def complete(self, request: Request, on_text: OnText | None) -> Completion:
        cap, room = self._cap, request.max_tokens
        cap = room if room and room < (cap or SAFE_CAP) else cap
        body = self._encode(request, cap, stream=on_text is not None)
        reader, stream = self._reader(cap), on_text is not None
        reader.tools = request.tools

        async def read(response: "ClientResponse") -> None:
            if response.headers.get("Content-Type", "").lower().startswith("text/event-stream"):
                await read_stream(response.content, reader, on_text, self._idle_seconds)
            else:
                reader.feed(decode(await read_body(response)), whole=True)

        secrets: list[str] = []
        try:
            headers, secrets = await self._credentials.current()
            await self._transport.post(body, headers, read, stream=stream)
        except ModelError as error:
            if error.reason == "malformed":
                return Completion(Message("assistant"), flaw="malformed")
            detail, wait = str(error), error.retry_after
            for secret in secrets + self._url_secrets:  # Before the cut, or half of one could stay.
                detail = detail.replace(secret, "[key]")
            if error.reason == "model_key" and secrets and self._credentials.rotates:
                wait = 0  # It may have expired on its way.
            raise ModelError(error.reason, visible(detail[:600]), retry_after=wait) from None
        return reader.completion()

    def _encode(self, request: Request, cap: int | None, *, stream: bool) -> bytes:
        fields = [self._head, self._conversation(_in_call_order(request))]
        if request.tools:
            fields.append(b'"tools":[%b]' % self._tools(request))
        if cap:
            fields.append(b'"%b":%d' % (self._cap_field.encode(), cap))
        if stream:
            fields.append(b'"stream":true')
        if stream and self._stream_options:
            fields.append(b'"stream_options":%b' % to_json(self._stream_options))
        return b",".join(fields) + b"}"

    def _tools(self, request: Request) -> bytes:
        specs, joined = self._last_tools
        if specs is not request.tools:  # Most requests offer the very same tuple as the last.
            form, specs = self._path + self._dialect, tuple(request.tools)
            joined = b",".join([s.encoded.get(form) or self._encode_tool(s, form) for s in specs])
            self._last_tools = specs, joined
        return joined

    def _encode_tool(self, spec: ToolSpec, form: str) -> bytes:
        spec.encoded[form] = to_json(self._tool(spec, schemas.adapted(spec, self._dialect)))
        return spec.encoded[form]


def _in_call_order(request: Request) -> Request:
    """A result is stored when it is known, and Ollama and Gemini pair it with a call by place."""
    ordered = None
    for start, message in enumerate(request.messages, 1):
        if len(message.calls) > 1:
            ordered = ordered or list(request.messages)
            places: dict[str | None, int] = {call.id: n for n, call in enumerate(message.calls)}
            results = slice(start, start + len(places))
            ordered[results] = sorted(ordered[results], key=lambda m: places.get(m.answers, inf))
    return replace(request, messages=ordered) if ordered else request


def replayable(call: ToolCall) -> tuple[str, str]:
    """Its name and arguments. One broken call would make a server refuse every later request."""
    try:
        whole = isinstance(from_json(call.arguments, allow_inf_nan=False), dict)
    except ValueError:
        whole = False
    return _NOT_IN_NAME.sub("_", call.name)[:64] or "_", call.arguments if whole else "{}"
