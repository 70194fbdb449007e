"""The form `tools={"add_note": write(allow=anyone)}`, in which a source's tools are listed."""

import functools
from collections.abc import Mapping
from typing import Any
from weakref import WeakSet

from recado.errors import ConfigError
from recado.text import digest
from recado.tools.declare import Declarer, F, Function, Hookable, Tool, read, write
from recado.tools.source import Source

MAX_NAME = 64  # What every provider takes.


class Listed(Hookable):
    """One entry: its rule, and hooks that may be attached before or after its tool exists."""

    def __init__(self, name: str, rule: Any) -> None:
        if rule is read or rule is write:
            raise ConfigError(f"Tool {name!r} has no rule. Write {rule.__name__}(allow=...).")
        if not isinstance(rule, functools.partial) or rule.keywords.keys() != {"options", "writes"}:
            raise ConfigError(
                f"Tool {name!r} is listed with {rule!r:.80}. "
                "List it with read(allow=...) or write(allow=...)."
            )
        self._name = name
        self.options: dict[str, Any] = rule.keywords["options"]
        self.writes: bool = rule.keywords["writes"]
        self._made: WeakSet[Tool[..., Any]] = WeakSet()
        # It refuses a wrong option or hook now, though the real tool may not exist until later.
        self._draft = self._declare(lambda: None, {"name": name})

    def tool(self, function: Function, *, name: str, **found: Any) -> Tool[..., Any]:
        """What the rule says wins over what the source found."""
        if len(name) > MAX_NAME:
            name = f"{name[: MAX_NAME - 9]}_{digest(self._name)[:8]}"
        tool = self._declare(function, {"name": name, **found})
        tool.hooks.update(self._draft.hooks)
        self._made.add(tool)
        return tool

    def _declare(self, function: Function, defaults: dict[str, Any]) -> Tool[..., Any]:
        options = defaults | self.options
        return write(function, **options) if self.writes else read(function, **options)

    def _attach(self, role: str, hook: F) -> F:
        for tool in (self._draft, *self._made):
            getattr(tool, role)(hook)
        return hook


class Listing(Source):
    """A source with `tools={...}`. Hooks are attached as in `@source["add_note"].check`."""

    def __init__(self, tools: Mapping[str, Declarer]) -> None:
        if not isinstance(tools, Mapping) or not tools:
            raise ConfigError(
                f"{type(self).__name__} exposes only what is listed. "
                'Pass tools={"name": read(allow=...)}.'
            )
        self.listed = {name: Listed(name, rule) for name, rule in tools.items()}

    def __getitem__(self, name: str) -> Listed:
        if name not in self.listed:
            raise ConfigError(f"{name!r} is not listed. These are: {', '.join(self.listed)}.")
        return self.listed[name]
