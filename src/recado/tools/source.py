"""What `tools=[...]` takes beside tools."""

import contextlib
from collections.abc import AsyncIterator, Iterable
from typing import Any, Protocol

from recado.tools.declare import Tool


class Pins(Protocol):
    async def pin(self, found: dict[str, Any], *, replace: bool = False) -> dict[str, Any]: ...


class Source:
    """Yields ordinary tools, which pass the same checks and the same gate as any other."""

    stored_pins: Pins | None = None  # The store of the assistant that is opening it.

    def tools(self) -> Iterable[Tool[..., Any]]:
        """Those that are known without connecting to anything."""
        return ()

    @contextlib.asynccontextmanager
    async def opened(self) -> AsyncIterator[Iterable[Tool[..., Any]]]:
        """Hold connections while an assistant is open. Yields the tools that connecting found."""
        yield ()
