"""HTTP to a model's server: one pooled session, bounded reads, and errors that name the cause."""

import asyncio
import contextlib
import json
import re
from collections import Counter
from collections.abc import AsyncIterator, Mapping
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from recado.errors import ConfigError
from recado.models.protocol import ModelError

MAX_BODY = 4_000_000
MAX_STREAM = 64_000_000  # Each token of a stream comes in an envelope some fifty times its size.
LOOPBACK = ("localhost", "127.0.0.1", "::1")
_LINE_END = re.compile(rb"\r\n?")
_SPENT = re.compile(r"insufficient_quota|credit_balance|spend_limit|usage_limit|billing")
_OVERFLOW = re.compile(r"context[ _](?:length|size|window)|too long|too many tokens")


class Transport:
    def __init__(self, url: str, headers: Mapping[str, str], idle_seconds: float) -> None:
        try:
            self.url = URL(url)
        except ValueError:
            self.url = URL()
        if self.url.scheme not in ("http", "https") or not self.url.host:
            raise ConfigError("base_url must look like 'https://host/v1'.")
        self._headers = {"Content-Type": "application/json", **headers}
        self._timeout = aiohttp.ClientTimeout(sock_connect=5, sock_read=idle_seconds)
        # Read once: letting aiohttp consult the environment doubles the cost of a turn.
        direct = self.url.host in LOOPBACK or proxy_bypass(self.url.host)
        self._proxy = None if direct else getproxies().get(self.url.scheme)
        self._sessions: dict[Any, aiohttp.ClientSession] = {}
        self._users: Counter[Any] = Counter()

    def open(self) -> None:
        """Assistants may share a model, also from different event loops."""
        loop = asyncio.get_running_loop()
        self._users[loop] += 1
        if loop not in self._sessions:
            self._sessions[loop] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                headers=self._headers,
                timeout=self._timeout,
                cookie_jar=aiohttp.DummyCookieJar(),
            )

    async def close(self) -> None:
        loop = asyncio.get_running_loop()
        self._users[loop] -= 1
        if self._users[loop] <= 0:
            del self._users[loop]
            if session := self._sessions.pop(loop, None):
                await session.close()

    @contextlib.asynccontextmanager
    async def post(self, body: bytes) -> AsyncIterator[aiohttp.ClientResponse]:
        session = self._sessions[asyncio.get_running_loop()]
        try:
            # A redirect would carry the conversation to a host that nobody chose.
            async with session.post(
                self.url, data=body, proxy=self._proxy, allow_redirects=False
            ) as response:
                if response.status != 200:
                    raise failure(response.status, await read_body(response), response.headers)
                yield response
        except (aiohttp.ClientError, OSError) as error:
            detail = f"{self.url.host}:{self.url.port} did not answer: {type(error).__name__}"
            raise ModelError("model_unreachable", detail, retry_after=0) from None


async def read_body(response: aiohttp.ClientResponse) -> bytes:
    body = bytearray()
    while chunk := await response.content.readany():
        body += chunk
        if len(body) > MAX_BODY:
            raise ModelError("model_error", f"the reply is longer than {MAX_BODY} bytes")
    return bytes(body)


def decode(data: bytes) -> Any:
    # The standard parser, because it lets through the lone surrogates that servers do send.
    try:
        return json.loads(data.decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError):
        raise ModelError("model_error", "the reply is not JSON", retry_after=0) from None


class Events:
    """Reads server-sent events from bytes that may be cut anywhere."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._data: list[bytes] = []
        self._after_return = False
        self._size = 0

    def feed(self, chunk: bytes) -> list[bytes]:
        """The data of each event that this chunk completes."""
        self._size += len(chunk)
        if self._size > MAX_STREAM or len(self._line) > MAX_BODY:
            raise ModelError("model_error", "the stream is too long")
        start = self._after_return and chunk.startswith(b"\n")
        self._after_return = chunk.endswith(b"\r")
        *lines, rest = _LINE_END.sub(b"\n", chunk[start:]).split(b"\n")
        if lines:
            lines[0], self._line = bytes(self._line) + lines[0], bytearray()
        self._line += rest
        events = []
        for line in lines:
            field, _, value = line.removeprefix(b"\xef\xbb\xbf").partition(b":")
            # Some gateways wrap their keep-alive comments as data.
            if field == b"data" and value.strip()[:1] not in (b"", b":"):
                self._data.append(value.strip())
            elif not line and self._data:
                events.append(b"\n".join(self._data))
                self._data = []
        return events


def failure(status: int, body: bytes, headers: Mapping[str, str]) -> ModelError:
    """Classify an error by its status and its body, which may also come inside a 200."""
    text = body[:4000].decode(errors="replace")
    detail = f"HTTP {status}: {text[:500]!r}"
    if "tool_use_failed" in body.decode(errors="replace"):
        return ModelError("malformed", detail)
    if status in (401, 403):
        return ModelError(
            "model_key", f"HTTP {status}: the API key is missing, wrong or not allowed"
        )
    if status == 402 or _SPENT.search(text):
        return ModelError("model_quota", detail)
    if status == 404:
        return ModelError("model_unknown", f"no such model or base_url. {detail}")
    if _OVERFLOW.search(text):
        return ModelError("model_context", detail)
    if status not in (200, 408, 409, 429) and status < 500:
        return ModelError("model_error", detail)
    wait = headers.get("Retry-After", "")
    return ModelError("model_error", detail, retry_after=float(wait) if wait.isdecimal() else 0)
