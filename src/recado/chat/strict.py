"""Strict mode. The model only picks a template; code fills it from what tools returned."""

import re
from collections.abc import Collection, Mapping
from decimal import Decimal
from typing import Any

from recado.errors import ConfigError
from recado.messages import ToolSpec
from recado.text import as_day
from recado.tools.bound import BoundTool
from recado.tools.declare import blaming
from recado.tools.templates import Template
from recado.user import User

REPLY = "reply"
_AMOUNT = re.compile(r"-?(?:0|[1-9]\d*)\.\d\d")
Wordings = Mapping[str, str | Mapping[str, str]] | Collection[str]


class Replies:
    """A template's fields start with a tool's name, and stand for that tool's latest result."""

    def __init__(self, wordings: Wordings, tools: Mapping[str, BoundTool]) -> None:
        if REPLY in tools:
            raise ConfigError(f"With replies=, no tool may be named {REPLY!r}. Pass name= to it.")
        if isinstance(wordings, str) or not wordings:
            raise ConfigError("replies= takes a dict of templates by name, or a set of templates.")
        if not isinstance(wordings, Mapping):
            wordings = {f"t{number}": text for number, text in enumerate(sorted(wordings), 1)}
        self._tools = tools
        self._templates = {}
        # What the model saw of a result is what a template may use, and `show=` reshapes that.
        roots = {name: Any if tool.shows else tool.returns for name, tool in tools.items()}
        for name, wording in wordings.items():
            with blaming(f"Reply {name!r}"):
                self._templates[name] = Template(wording, "text", roots)
        listing = "\n".join(f"{name}: {each.source}" for name, each in self._templates.items())
        self.spec = ToolSpec(
            REPLY,
            "The only way to answer the user. Pick a template; its fields are filled from the "
            f"results of the tools that they name, so call those first.\n{listing}",
            {
                "type": "object",
                "properties": {"template": {"type": "string", "enum": list(self._templates)}},
                "required": ["template"],
                "additionalProperties": False,
            },
        )

    def fill(self, name: Any, results: Mapping[str, Any], user: User) -> str:
        """`results` holds each tool's latest result in this turn, if that was a success.

        Raises `LookupError`, with a hint for the model.
        """
        template = self._templates.get(name) if isinstance(name, str) else None
        if template is None:
            raise LookupError(f"answer only by calling {REPLY} with one of its templates.")
        needed = {path[0] for path, _ in template.fields(user)} | ({name} & self._tools.keys())
        if missing := needed - results.keys():
            raise LookupError(f"that template needs a successful call of {missing.pop()} first.")
        try:
            return template.render({tool: _revive(results[tool]) for tool in needed}, user, {})
        except (LookupError, AttributeError, TypeError, ValueError):
            raise LookupError("the results don't have what that template needs.") from None


def _revive(data: Any) -> Any:
    """Days and amounts, which JSON holds as text, so that they are formatted for the locale."""
    if isinstance(data, dict):
        return {key: _revive(value) for key, value in data.items()}
    if isinstance(data, list):
        return [_revive(each) for each in data]
    if isinstance(data, str):
        return Decimal(data) if _AMOUNT.fullmatch(data) else as_day(data) or data
    return data
