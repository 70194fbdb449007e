"""The listed tools of an MCP server. What the server says of them grants nothing."""

import asyncio
import contextlib
import logging
import os
import re
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from recado.errors import ConfigError, Stale, needing
from recado.lang.phrases import BUILT_IN
from recado.sources.listed import Listing
from recado.sources.mcp.pins import Definition, definition_of, difference, load, save
from recado.sources.mcp.results import ToolError
from recado.text import digest
from recado.tools.declare import Declarer, Tool
from recado.tools.remote import Remote
from recado.user import User

if TYPE_CHECKING:
    from mcp import types

    from recado.sources.mcp.connection import Connection

__all__ = ["MCP", "ToolError"]

log = logging.getLogger("recado")
WATCH_SECONDS = 60.0


class MCP(Listing):
    """A server that `command` starts, with `env`; or one at `url`, which is sent `headers`.

    The tools' definitions are pinned in the store, or in the file `pins`.
    """

    def __init__(
        self,
        *,
        tools: Mapping[str, Declarer],
        command: Sequence[str | os.PathLike[str]] | None = None,
        env: Mapping[str, str] | None = None,
        url: str | None = None,
        headers: Mapping[str, str] | None = None,
        pins: str | os.PathLike[str] | None = None,
    ) -> None:
        super().__init__(tools)
        with needing("mcp"):
            from recado.sources.mcp.connection import over_http, over_stdio

        if command and url is None and headers is None:
            words = _words_of(command)
            self.name, self._transport = _name_of(words), over_stdio(words, _texts(env, "env"))
        elif url and command is None and env is None:
            self.name, self._transport = _address(url), over_http(url, _texts(headers, "headers"))
        else:
            raise ConfigError("MCP takes either command= and env=, or url= and headers=.")
        for name, entry in self.listed.items():
            if entry.options.get("idempotent"):
                raise ConfigError(
                    f"Tool {name!r}: an MCP call carries no key, so it can't be resent. "
                    "Drop idempotent=."
                )
        self.withheld: dict[str, str] = {}  # Each tool that isn't as it was, and how it differs.
        self._file = Path(pins).absolute() if pins else None
        self._pinned: dict[str, Definition] = {}
        self._found: Mapping[str, types.Tool] = {}

    @contextlib.asynccontextmanager
    async def opened(self) -> AsyncIterator[Iterable[Tool[..., Any]]]:
        from recado.sources.mcp.connection import Connection

        async with contextlib.AsyncExitStack() as stack:
            connection = Connection(self.name, self._transport, self.listed)
            stack.push_async_callback(connection.close)
            try:
                found = await connection.tools()
            except ConnectionError as error:
                raise ConfigError(str(error)) from None
            await self._pin(found, connection.names)
            self.compare(found)
            stack.callback(asyncio.create_task(self._watch(connection)).cancel)
            yield [
                entry.tool(
                    _Function(self, connection, name),
                    name=_allowed(name),
                    description=self._pinned[name].get("description") or name,
                    schema=self._pinned[name]["inputSchema"],
                )
                for name, entry in self.listed.items()
            ]

    async def _pin(self, found: Mapping[str, "types.Tool"], names: list[str]) -> None:
        pinned = load(self._file) if self._file else self._pinned
        if self.stored_pins and not self._file:
            seen = {self.offered(n): definition_of(found[n]) for n in self.listed if n in found}
            stored = await self.stored_pins.pin(seen)
            pinned = {n: stored[self.offered(n)] for n in self.listed if self.offered(n) in stored}
        new = [name for name in self.listed if name not in pinned]
        if missing := [name for name in new if name not in found]:
            raise ConfigError(
                f"The MCP server {self.name!r} has no tool {missing[0]!r}. "
                f"It has: {', '.join(map(repr, names)) or 'none':.2000}."
            )
        self._pinned = pinned | {name: definition_of(found[name]) for name in new}
        if self._file and new:
            save(self._file, self._pinned)

    def offered(self, name: str) -> str:
        """What the assistant calls a tool. Unlike the server's address, a deploy keeps that."""
        return str(self.listed[name].options.get("name") or _allowed(name))

    def changed(self) -> dict[str, tuple[Definition, Definition]]:
        """Each tool that the server now defines differently: its pin, and its new definition."""
        names = [name for name in self.withheld if name in self._found]
        return {self.offered(n): (self._pinned[n], definition_of(self._found[n])) for n in names}

    async def accept(self, tool: str) -> None:
        """Pin the new definition of a changed tool. A process takes it up when it next starts."""
        _, new = self.changed()[tool]
        if self._file:
            [name] = [each for each in self.listed if self.offered(each) == tool]
            save(self._file, load(self._file) | {name: new})
        elif self.stored_pins:
            await self.stored_pins.pin({tool: new}, replace=True)

    def compare(self, found: Mapping[str, "types.Tool"]) -> None:
        """Withhold each tool that isn't as it was first seen, and restore those that are again."""
        self._found = found
        for name in self.listed:
            if (how := difference(self._pinned[name], found.get(name))) is None:
                self.withheld.pop(name, None)
            elif self.withheld.get(name) != how:
                self.withheld[name] = how
                log.error("Tool %r of the MCP server %r is withheld: %s.", name, self.name, how)

    async def _watch(self, connection: "Connection") -> None:
        """Nobody calls a withheld tool, so no call would find that it is back."""
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            try:
                self.compare(await connection.tools())
            except ConnectionError as error:
                log.warning("%s", error)


class _Function(Remote):
    def __init__(self, source: MCP, connection: "Connection", name: str) -> None:
        self._source = source
        self._connection = connection
        self._name = name
        self.definition = digest(source._pinned[name])

    @property
    def withheld(self) -> bool:
        return self._name in self._source.withheld

    async def require_ready(self, user: User) -> None:
        """A server need not announce a change, so it is asked."""
        self._source.compare(await self._connection.tools())
        if self.withheld:
            raise Stale(BUILT_IN.say(user, "withheld"))

    async def __call__(self, /, **arguments: Any) -> Any:
        writes = self._source[self._name].writes
        return await self._connection.call(self._name, arguments, writes=writes)


def _allowed(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)  # MCP also allows dots.


def _words_of(command: Sequence[str | os.PathLike[str]]) -> list[str]:
    listed = isinstance(command, list | tuple)
    if not listed or not all(isinstance(each, str | os.PathLike) for each in command):
        raise ConfigError("MCP: command= takes a list of texts, such as ['uvx', 'mcp-server-git'].")
    return [os.fspath(each) for each in command]


def _texts(given: Mapping[str, str] | None, option: str) -> Mapping[str, str] | None:
    """Checked here, because the libraries' own errors would quote the value."""
    if not isinstance(given, Mapping | None):
        raise ConfigError(f"MCP: {option}= takes a dict of texts.")
    for name, value in (given or {}).items():
        if not isinstance(value, str):
            raise ConfigError(f"MCP: {name} in {option}= is not text. Is its variable set?")
        if option == "headers" and not re.fullmatch(r"(?! )[ -~]*(?<! )", value):
            raise ConfigError(f"MCP: {name} in headers= must be one line of ASCII. Strip it.")
    return given


def _name_of(command: list[str]) -> str:
    """Enough to tell the server by. Later options and addresses may hold a password."""
    plain = takewhile(lambda word: not re.search(r"^-(?![my]$)|=|://", word), command[1:3])
    return " ".join([command[0], *plain])


def _address(url: str) -> str:
    """Without the parts that may hold a password."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ConfigError("MCP: url= takes an address such as 'https://example.com/mcp'.")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
