"""The closed list. A name from the model is only ever a key in this table."""

import contextlib
from collections.abc import AsyncIterator, Iterable, Mapping
from typing import Any

from typing_extensions import is_typeddict

from recado.errors import ConfigError
from recado.proposals import Effect
from recado.tools import shapes
from recado.tools.bound import BoundResource, BoundTool
from recado.tools.caps import require_shareable
from recado.tools.declare import Function, Refusals, Tool, blaming
from recado.tools.hooks import USER, Hook
from recado.tools.kinds import name_plain_data
from recado.tools.options import require_refusals
from recado.tools.results import identity, require_showable
from recado.tools.source import Pins, Source
from recado.user import User

__all__ = ["Toolbox", "blaming"]


class Toolbox:
    def __init__(
        self,
        tools: Iterable[Tool[..., Any] | Source],
        provide: Mapping[type, Function],
        refuses: Refusals,
        *,
        refreshes: bool,
    ) -> None:
        self.factories: dict[type, Hook] = {}
        for kind, factory in provide.items():
            with blaming(f"provide= for {getattr(kind, '__name__', kind)}"):
                self.factories[kind] = self._factory(kind, factory, provide)
        with blaming("Assistant"):
            require_refusals(refuses)
        if not isinstance(tools, Iterable):
            raise ConfigError("tools= takes a list of tools, even if there is only one.")

        self._refuses, self._refreshes = refuses, refreshes
        given = self.given = list(tools)
        behind = [each.source if isinstance(each, Tool) else each for each in given]
        self.sources = list(dict.fromkeys(each for each in behind if isinstance(each, Source)))
        self._declared = [
            tool
            for each in given
            for tool in (each.tools() if isinstance(each, Source) else [each])
        ]
        self.tools = self._bind(self._declared)

    @contextlib.asynccontextmanager
    async def opened(self, pins: Pins | None = None) -> AsyncIterator[dict[str, BoundTool]]:
        """The whole list, with what the sources found on connecting."""
        async with contextlib.AsyncExitStack() as stack:
            found: list[Tool[..., Any]] = []
            for source in self.sources:
                source.stored_pins = pins
                found += await stack.enter_async_context(source.opened())
            yield self._bind([*self._declared, *found]) if found else self.tools

    def _bind(self, tools: Iterable[Tool[..., Any]]) -> dict[str, BoundTool]:
        table: dict[str, BoundTool] = {}
        for tool in tools:
            if not isinstance(tool, Tool):
                name = getattr(tool, "__name__", tool)
                raise ConfigError(f"{name!r} is not a tool. Decorate it with @read or @write.")
            with blaming(f"Tool {tool.options.name!r}"):
                if tool.options.name in table:
                    raise ConfigError("another tool has that name. Pass name= to one of them.")
                table[tool.options.name] = BoundTool(
                    tool, self.factories, self._refuses, refreshes=self._refreshes
                )
                table[tool.options.name].require_complete()
        require_shareable(each.caps for each in table.values())

        resources = [each for tool in table.values() for each in tool.resources.values()]
        name_plain_data(
            (tool.name, name, each)
            for tool in table.values()
            for (name, _), each in tool.resources.items()
        )
        # If any tool finds a class by its id alone, that id names one object for every tool.
        alone = {kind for each in resources if each.stands_alone for kind in each.kinds}
        for each in resources:
            each.stands_alone = alone.issuperset(each.kinds)
        shared = _shows(resources)
        for bound in table.values():
            with blaming(f"Tool {bound.name!r}"):
                bound.shows = shared | _shows(bound.resources.values())
                _require_showable(bound)
        return table

    def _factory(self, kind: Any, function: Function, provide: Mapping[type, Function]) -> Hook:
        if isinstance(kind, str) or kind in (User, Effect):
            raise ConfigError("each key must be a type of the application's own, such as Session.")
        factory = Hook(function, "factory", leading=[USER], provided=provide)
        if later := [each for each in factory.needs if each not in self.factories]:
            raise ConfigError(f"its factory takes a {later[0].__name__}. List that type before it.")
        return factory


def _shows(resources: Iterable[BoundResource]) -> dict[Any, Hook]:
    """`show=` holds for every object of its class, unless that is as general as `dict`."""
    shows: dict[Any, Hook] = {}
    for each in resources:
        for kind in each.classes:
            if each.show and shapes.is_class(kind) and kind.__module__ != "builtins":
                shows[kind] = each.show
                if is_typeddict(kind):  # Its objects are plain dicts.
                    shows[identity(shapes.hints(kind))] = each.show
    return shows


def _require_showable(tool: BoundTool) -> None:
    require_showable(tool.returns, tool.shows)
    if tool.quote:
        require_showable(tool.quote.returns, tool.shows)
    for resource in tool.resources.values():
        if resource.choices:
            require_showable(resource.kind, tool.shows)
