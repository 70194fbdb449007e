"""The closed list. A name from the model is only ever a key in this table."""

from collections.abc import Iterable, Mapping
from typing import Any

from recado.errors import ConfigError
from recado.proposals import Effect
from recado.tools import shapes
from recado.tools.bound import BoundResource, BoundTool
from recado.tools.declare import Function, Refusals, Tool, blaming
from recado.tools.hooks import USER, Hook
from recado.tools.options import require_refusals
from recado.tools.results import require_showable
from recado.user import User

__all__ = ["Toolbox", "blaming"]


class Toolbox:
    def __init__(
        self,
        tools: Iterable[Tool[..., Any]],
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

        self.tools: dict[str, BoundTool] = {}
        for tool in tools:
            if not isinstance(tool, Tool):
                name = getattr(tool, "__name__", tool)
                raise ConfigError(f"{name!r} is not a tool. Decorate it with @read or @write.")
            with blaming(f"Tool {tool.options.name!r}"):
                if tool.options.name in self.tools:
                    raise ConfigError("another tool has that name. Pass name= to one of them.")
                self.tools[tool.options.name] = BoundTool(tool, self.factories, refuses)

        resources = [each for tool in self.tools.values() for each in tool.resources.values()]
        # If any tool finds a class by its id alone, that id names one object for every tool.
        alone = {each.name for each in resources if each.stands_alone}
        for each in resources:
            each.stands_alone = each.name in alone
        shared = _shows(resources)
        for bound in self.tools.values():
            with blaming(f"Tool {bound.name!r}"):
                bound.shows = shared | _shows(bound.resources.values())
                _require_safe(bound, refreshes=refreshes)

    def _factory(self, kind: Any, function: Function, provide: Mapping[type, Function]) -> Hook:
        if isinstance(kind, str) or kind in (User, Effect):
            raise ConfigError("each key must be a type of the application's own, such as Session.")
        factory = Hook(function, "factory", leading=[USER], provided=provide)
        if later := [each for each in factory.needs if each not in self.factories]:
            raise ConfigError(f"its factory takes a {later[0].__name__}. List that type before it.")
        return factory


def _shows(resources: Iterable[BoundResource]) -> dict[Any, Hook]:
    """`show=` holds for every object of its class, unless that is as general as `dict`."""
    return {
        each.kind: each.show
        for each in resources
        if each.show and shapes.is_class(each.kind) and each.kind.__module__ != "builtins"
    }


def _require_safe(tool: BoundTool, *, refreshes: bool) -> None:
    require_showable(tool.returns, tool.shows)
    if tool.quote:
        require_showable(tool.quote.returns, tool.shows)
    for resource in tool.resources.values():
        if resource.choices:
            require_showable(resource.kind, tool.shows)
    if tool.by_scope and not refreshes and (tool.approver or tool.options.idempotent):
        raise ConfigError(
            "it is guarded by scope and can run while the requester is away (approver= or "
            "idempotent=). Pass Assistant(refresh_user=), so that their current scopes are known."
        )
