"""The closed list. A name from the model is only ever a key in this table."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from recado.errors import ConfigError
from recado.tools import shapes
from recado.tools.bound import BoundResource, BoundTool
from recado.tools.declare import Function, Refusals, Tool
from recado.tools.hooks import Hook
from recado.tools.results import require_showable
from recado.tools.scope import as_factory


@contextmanager
def blaming(subject: str) -> Iterator[None]:
    """Put the name of what is being set up in front of a `ConfigError`."""
    try:
        yield
    except ConfigError as error:
        raise ConfigError(f"{subject}: {error}") from None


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
                self.factories[kind] = as_factory(factory)

        self.tools: dict[str, BoundTool] = {}
        for tool in tools:
            if not isinstance(tool, Tool):
                name = getattr(tool, "__name__", tool)
                raise ConfigError(f"{name!r} is not a tool. Decorate it with @read or @write.")
            with blaming(f"Tool {tool.options.name!r}"):
                if tool.options.name in self.tools:
                    raise ConfigError("another tool has that name. Pass name= to one of them.")
                self.tools[tool.options.name] = BoundTool(tool, self.factories, refuses)

        shared = _shows(each for tool in self.tools.values() for each in tool.resources.values())
        for bound in self.tools.values():
            with blaming(f"Tool {bound.name!r}"):
                bound.shows = shared | _shows(bound.resources.values())
                _require_safe(bound, refreshes=refreshes)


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
