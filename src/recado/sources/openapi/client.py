"""HTTP to the service. A request goes to one host, and a write is sent once."""

import asyncio
import contextlib
import json
from collections import Counter
from collections.abc import AsyncIterator, Collection, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from recado.errors import ConfigError, Unanswered
from recado.models.transport import LOOPBACK
from recado.sources.openapi.request import Request

MAX_BODY = 4_000_000
_TIMEOUT = aiohttp.ClientTimeout(connect=5)  # The tool's timeout bounds the rest.
_NOT_CONNECTED = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError)


class Unsent(Unanswered):
    """No connection was made, so the service has seen nothing."""


class _Cut(Exception):
    """Of a class that aiohttp doesn't answer by sending a PUT or a DELETE again."""


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    data: Any
    whole: bool  # Whether all of the body came.
    next_page: URL | None  # Where its `Link` header says that a list goes on.


class Client:
    def __init__(self, url: str) -> None:
        try:
            base = URL(url)
        except (TypeError, ValueError):
            base = URL()
        if base.scheme not in ("http", "https") or not base.host or base.query or base.user:
            raise ConfigError(
                "its url= must look like 'https://host/v1'. Credentials go in headers= or bind=."
            )
        self._base = str(base.with_fragment(None)).rstrip("/")
        direct = base.host in LOOPBACK or proxy_bypass(base.host)
        self._proxy = None if direct else getproxies().get(base.scheme)
        self._sessions: dict[Any, aiohttp.ClientSession] = {}
        self._users: Counter[Any] = Counter()

    @contextlib.asynccontextmanager
    async def opened(self) -> AsyncIterator[aiohttp.ClientSession]:
        """Assistants share a session on each event loop, and so does a call made outside one."""
        loop = asyncio.get_running_loop()
        self._users[loop] += 1
        if loop not in self._sessions:
            self._sessions[loop] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                headers={"Accept": "application/json, */*;q=0.8"},
                timeout=_TIMEOUT,
                cookie_jar=aiohttp.DummyCookieJar(),  # One user's cookie is never another's.
            )
        try:
            yield self._sessions[loop]
        finally:
            self._users[loop] -= 1
            if not self._users[loop]:
                del self._users[loop]
                await self._sessions.pop(loop).close()

    async def send(self, request: Request, secrets: Collection[str], *, once: bool) -> Answer:
        url = self._base + request.path + (f"?{request.query}" if request.query else "")
        try:
            async with (
                self.opened() as session,
                session.request(
                    request.method,
                    URL(url, encoded=True),
                    headers=request.headers,
                    data=request.body,
                    proxy=self._proxy,
                    allow_redirects=False,
                    middlewares=[_once] if once else (),
                ) as response,
            ):
                body = await _read(response)
        except (aiohttp.ClientError, OSError, _Cut) as error:
            # aiohttp's own text may hold the URL, and so a key.
            cause = error.__cause__ if isinstance(error, _Cut) else error
            kind = Unsent if isinstance(cause, _NOT_CONNECTED) else Unanswered
            raise kind(f"{self._base} did not answer: {type(cause).__name__}") from None
        data = _decoded(body, response, secrets) if body else None
        return Answer(
            response.status, response.headers, data, body is not None, _next_page(response)
        )


async def _once(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    try:
        return await send(request)
    except aiohttp.ClientError as error:
        raise _Cut from error


async def _read(response: aiohttp.ClientResponse) -> bytes | None:
    """None if it is too long or breaks off. The status has told the outcome by then."""
    body = bytearray()
    with contextlib.suppress(aiohttp.ClientError):
        while chunk := await response.content.readany():
            body += chunk
            if len(body) > MAX_BODY:
                return None
        return bytes(body)
    return None


def _next_page(response: aiohttp.ClientResponse) -> URL | None:
    with contextlib.suppress(ValueError):
        for link in response.links.values():
            if "next" in str(link.get("rel", "")).lower().split():
                return URL(link["url"])
    return None


def _decoded(body: bytes, response: aiohttp.ClientResponse, secrets: Collection[str]) -> Any:
    try:
        text = body.decode(response.charset or "utf-8").removeprefix("\ufeff")
    except (LookupError, ValueError):
        return body
    for secret in secrets:  # Services quote a key that they refuse, and put it in links.
        for form in (secret, secret.replace("/", r"\/"), quote(secret, safe="")):
            text = text.replace(form, "[hidden]")
    if "json" in response.content_type:
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(text)
    return text
