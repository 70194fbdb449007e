"""HTTP to a model's server: one pooled session, bounded reads, and errors that name the cause."""

import asyncio
import contextlib
import json
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from typing import TYPE_CHECKING, Any
from urllib.request import getproxies, proxy_bypass

from pydantic_core import from_json
from yarl import URL

from recado.errors import ConfigError
from recado.imports import importing
from recado.models.failures import failure
from recado.models.protocol import ModelError

if TYPE_CHECKING:
    import aiohttp

MAX_BODY = 4_000_000
LOOPBACK = ("localhost", "127.0.0.1", "::1")
CONNECT_SECONDS = 10
_LENIENT = json.JSONDecoder(strict=False)


class Transport:
    def __init__(self, base_url: str, path: str, stream_path: str) -> None:
        self.url, self._stream_url = _endpoint(base_url, path), _endpoint(base_url, stream_path)
        # Read once: letting aiohttp consult the environment doubles the cost of a turn.
        direct = self.url.host in LOOPBACK or proxy_bypass(self.url.host or "")
        proxy = None if direct else getproxies().get(self.url.scheme)
        self._proxy = f"http://{proxy}" if proxy and "://" not in proxy else proxy
        self._sessions: dict[Any, aiohttp.ClientSession] = {}
        self._users: Counter[Any] = Counter()

    def open(self) -> None:
        """Assistants may share a model, also from different event loops."""
        with importing():
            import aiohttp  # A quarter of the time that importing Recado would take.

        loop = asyncio.get_running_loop()
        self._users[loop] += 1
        if loop not in self._sessions:
            self._sessions[loop] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                headers={"content-type": "application/json"},
                # A model may think for long before its first byte: the turn's deadline bounds that.
                timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
                cookie_jar=aiohttp.DummyCookieJar(),
            )

    async def close(self) -> None:
        loop = asyncio.get_running_loop()
        self._users[loop] -= 1
        if self._users[loop] <= 0:
            del self._users[loop]
            if session := self._sessions.pop(loop, None):
                await session.close()

    async def post(
        self,
        body: bytes,
        headers: Mapping[str, str],
        read: Callable[["aiohttp.ClientResponse"], Awaitable[None]],
        *,
        stream: bool,
    ) -> None:
        session = self._sessions[asyncio.get_running_loop()]
        try:
            # A redirect would carry the conversation to a host that nobody chose.
            response = await session.request(
                "POST",
                self._stream_url if stream else self.url,
                data=body,
                headers=headers,
                proxy=self._proxy,
                allow_redirects=False,
            )
            try:
                if response.status != 200:
                    raise failure(response.status, await read_body(response), response.headers)
                await read(response)
            finally:
                if not response.closed:  # One that has all arrived gave its connection back.
                    response.close()
        except breakdowns() as error:
            detail = f"{self.url.host}:{self.url.port} did not answer: {type(error).__name__}"
            raise ModelError("model_unreachable", detail, retry_after=0) from None


def breakdowns() -> tuple[type[Exception], ...]:
    """What a connection raises when it fails or times out."""
    from aiohttp import ClientError

    return ClientError, OSError


def _endpoint(base_url: str, path: str) -> URL:
    """The query is kept, since some gateways need one. `base_url` may end with part of `path`."""
    with contextlib.suppress(ValueError):
        base = URL(base_url)
        if base.scheme in ("http", "https") and base.host:
            root = base.path.rstrip("/").removesuffix(path)
            root = root.removesuffix("/v1") if path.startswith("/v1/") else root
            return base.with_path(root + path).with_query(base.query)
    raise ConfigError("base_url must look like 'https://host/v1'.")


async def read_body(response: "aiohttp.ClientResponse") -> bytes:
    body = bytearray()
    while not response.content.at_eof():
        body += await response.content.readany()
        if len(body) > MAX_BODY:
            raise ModelError("model_error", f"the reply is longer than {MAX_BODY} bytes")
    return bytes(body)


def decode(data: bytes) -> Any:
    try:
        return from_json(data, cache_strings="keys")
    except ValueError:
        pass  # Servers do send lone surrogates, raw line breaks and broken UTF-8.
    try:
        return _LENIENT.decode(data.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        raise ModelError("model_error", "the reply is not JSON", retry_after=0) from None
