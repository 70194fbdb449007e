"""One connection to an MCP server, made anew when it is found dead. A call is sent only once."""

import asyncio
import contextlib
import contextvars
import logging
import math
import re
import sys
import time
from collections.abc import AsyncIterator, Callable, Collection, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client import ClientMiddleware, MCPMessage, SendNext
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError
from mcp.types import (
    HEADER_MISMATCH,
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    CallToolResult,
    Implementation,
    Tool,
)

from recado.errors import Refused, Unanswered
from recado.sources.mcp.results import ToolError, data_of

log = logging.getLogger("recado")
START_SECONDS = 60.0  # A launcher may have to download the server first.
LIST_SECONDS = 10.0
PAUSE_SECONDS = 1.0  # After a start that failed, so that calls don't spawn a process each.
MAX_PAGES = 1000
MAX_EVENT_BYTES = 32 * 2**20
_REJECTIONS = (INVALID_PARAMS, METHOD_NOT_FOUND, HEADER_MISMATCH)
# Some servers also say "invalid parameters" of a tool's own result, after it has run.
_OF_RESULT = re.compile(r"output|structured.?content|tools/call result", re.IGNORECASE)

Transport = Callable[[], contextlib.AbstractAsyncContextManager[Any]]


def over_stdio(command: Sequence[str], env: Mapping[str, str] | None) -> Transport:
    server = StdioServerParameters(command=command[0], args=list(command[1:]), env=dict(env or {}))
    # A notebook's own sys.stderr has no descriptor for a child to inherit.
    return lambda: stdio_client(server, sys.__stderr__ or sys.stderr)


def over_http(url: str, headers: Mapping[str, str] | None) -> Transport:
    @contextlib.asynccontextmanager
    async def transport() -> AsyncIterator[Any]:
        denials: list[int] = []

        async def note(response: httpx2.Response) -> None:
            if response.status_code in (401, 403):
                denials.append(response.status_code)

        # Each call has its tool's timeout.
        http = httpx2.AsyncClient(headers=headers, timeout=None, event_hooks={"response": [note]})
        streams = streamable_http_client(
            url,
            http_client=http,
            max_sse_event_size=MAX_EVENT_BYTES,
            keep_open_on_network_error=True,
        )
        try:
            async with http, streams as opened:
                yield opened
        except Exception:
            if denials:  # The SDK reports every status in the same words.
                raise PermissionError(f"HTTP {denials[-1]}, so check headers=") from None
            raise

    return transport


class _Link:
    """One session. The SDK's must be left by the task that entered it, so it has one of its own."""

    def __init__(self, transport: Transport, mode: str, narrow: ClientMiddleware) -> None:
        self.client: Client | None = None
        self.calls = 0
        self._ready = asyncio.Event()
        self._stop = asyncio.Event()
        self._failure: BaseException | None = None
        owning = self._own(transport, mode, narrow)
        self._owner = asyncio.create_task(owning, context=contextvars.Context())

    async def _own(self, transport: Transport, mode: str, narrow: ClientMiddleware) -> None:
        us = Implementation(name="recado", version=version("recado"))
        try:
            async with Client(
                transport(),
                mode=mode,
                client_info=us,
                cache=None,
                validate_tool_results=False,
                middleware=[narrow],
            ) as self.client:
                self._ready.set()
                await self._stop.wait()
        except Exception as error:
            self._failure = error
        finally:
            self._ready.set()

    async def tools(self) -> dict[str, Tool]:
        async with asyncio.timeout(START_SECONDS):
            await self._ready.wait()
        if self._owner.done() or self.client is None:
            raise self._failure or ConnectionError("closed")
        async with asyncio.timeout(LIST_SECONDS):
            return {tool.name: tool async for tool in _listed(self.client)}

    async def close(self) -> None:
        if not self._ready.is_set() and not self._stop.is_set():
            self._owner.cancel()  # Only once: a second time would cut short the server's shutdown.
        self._stop.set()
        await asyncio.wait([self._owner])


class Connection:
    def __init__(self, name: str, transport: Transport, wanted: Collection[str]) -> None:
        self.names: list[str] = []  # Of all the server's tools, wanted or not.
        self._name = name
        self._transport = transport
        self._wanted = wanted
        self._link: _Link | None = None
        self._listing: asyncio.Task[dict[str, Tool] | str] | None = None
        self._failed_at = -math.inf
        # Some older servers die of being asked their revision, so next comes a plain handshake.
        self._modes = ["auto", "legacy"]

    async def tools(self) -> dict[str, Tool]:
        """The wanted ones as the server lists them now, so it is alive. Callers share a request."""
        paused = time.monotonic() < self._failed_at + PAUSE_SECONDS
        if self._listing is None or (self._listing.done() and not paused):
            self._listing = asyncio.create_task(self._list())
        listed = await asyncio.shield(self._listing)
        if isinstance(listed, str):
            raise Unanswered(f"The MCP server {self._name!r} is not answering: {listed}.")
        return listed

    async def _list(self) -> dict[str, Tool] | str:
        """The tools, or why there are none."""
        if link := self._link:
            try:
                return await link.tools()
            except Exception as error:
                if link.calls:  # It may only be busy, and a restart would cut a write in two.
                    return _cause(error)
                log.warning("Reconnecting to the MCP server %r: %s.", self._name, _cause(error))
                await self._drop()
        causes = []
        for mode in self._modes:
            self._link = _Link(self._transport, mode, self._narrow)
            try:
                tools = await self._link.tools()
            except Exception as error:
                causes.append(_cause(error))
                await self._drop()
                if isinstance(error, TimeoutError):
                    break
            else:
                self._modes.sort(key=mode.__ne__)  # First, next time.
                return tools
        self._failed_at = time.monotonic()
        return causes[0]

    async def _narrow(self, message: MCPMessage, send: SendNext) -> dict[str, Any]:
        """The list is fetched before each call, and most of its cost is the SDK checking it."""
        result = await send(message)
        if message.method != "tools/list":
            return result
        earlier = self.names if "cursor" in message.params else []
        self.names = list(dict.fromkeys([*earlier, *(tool["name"] for tool in result["tools"])]))
        return result | {"tools": [t for t in result["tools"] if t["name"] in self._wanted]}

    async def _drop(self) -> None:
        if self._link:
            await self._link.close()
            self._link = None

    async def close(self) -> None:
        self._failed_at = math.inf  # A straggler must not start the server again.
        if self._listing:
            self._listing.cancel()
            await asyncio.wait([self._listing])
        await self._drop()

    async def call(self, name: str, arguments: dict[str, Any], *, writes: bool) -> Any:
        link = self._link
        if link is None or link.client is None:  # Lost since the gate, and nothing was sent.
            raise Refused if writes else ConnectionError
        # The session sends it once. The client above it would resend on some answers.
        session = link.client.session
        link.calls += 1
        try:
            result = await session.call_tool(name, arguments, allow_input_required=True)
        except (ConnectionClosedError, SessionNotFoundError) as error:
            raise Unanswered(f"The MCP server {self._name!r} went away.") from error
        except MCPError as error:
            if error.code in _REJECTIONS and not _OF_RESULT.search(error.message):
                raise Refused(error.message) from error
            raise
        finally:
            link.calls -= 1
        if not isinstance(result, CallToolResult):
            failure = ToolError("The tool stopped to ask for input, which can't be given.", None)
        elif result.is_error:
            failure = ToolError.of(result)
        else:
            if not writes:  # A write that succeeded did so whatever the shape of its result.
                await session.validate_tool_result(name, result)
            return data_of(result)
        # A server answers so for any exception, also for one that came after the effect.
        raise failure if writes else Refused(str(failure))


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return "it took too long"
    return str(error).partition("\n")[0].rstrip(".") or type(error).__name__


async def _listed(client: Client) -> AsyncIterator[Tool]:
    """An empty cursor may lead to a page, says the protocol, but many servers end a list with one.

    Asked for that page, they refuse it or start again. So a cursor that comes twice ends the list.
    """
    cursor: str | None = None
    asked: set[str | None] = set()
    while cursor not in asked:
        if len(asked) == MAX_PAGES:
            raise ConnectionError(f"its list of tools has over {MAX_PAGES} pages")
        asked.add(cursor)
        try:
            page = await client.list_tools(cursor=cursor)
        except MCPError as error:
            if cursor == "" and error.code == INVALID_PARAMS:
                return
            raise
        for tool in page.tools:
            yield tool
        cursor = page.next_cursor
