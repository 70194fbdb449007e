"""Reads an object or a list that a server sent as JSON text, as vLLM's and Ollama's parsers do.

Text stays text wherever the tool's schema could take text, so no valid call is ever changed.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic_core import from_json, to_json

from recado.messages import ToolCall, ToolSpec
from recado.models import schemas

_QUOTED = re.compile(r'"(?:\s|\\[nrt])*[\[{]')


def unquoted(call: ToolCall, tools: Sequence[ToolSpec]) -> ToolCall:
    if not _QUOTED.search(call.arguments):
        return call
    if (spec := next((each for each in tools if each.name == call.name), None)) is None:
        return call
    try:
        sent = from_json(call.arguments, allow_inf_nan=False)
        read = _read(sent, [schemas.inlined(spec.schema)])
    except ValueError:
        return call
    return call if read == sent else replace(call, arguments=to_json(read).decode())


def _read(value: Any, allowed: list[Any]) -> Any:
    arms = [arm for each in allowed for arm in _arms(each)]
    if isinstance(value, str) and arms and not any(_takes(arm, "string") for arm in arms):
        if not value.lstrip().startswith(("{", "[")):
            return value
        value = from_json(value, allow_inf_nan=False)
    if isinstance(value, dict):
        objects = [arm for arm in arms if _takes(arm, "object")]
        return {k: _read(v, [_property(arm, k) for arm in objects]) for k, v in value.items()}
    if isinstance(value, list):
        lists = [arm for arm in arms if _takes(arm, "array")]
        items: list[Any] = [{} if "prefixItems" in arm else arm.get("items") for arm in lists]
        return [_read(each, items) for each in value]
    return value


def _arms(schema: Any) -> list[dict[str, Any]]:
    if not isinstance(schema, dict):
        return [{}]
    if "type" in schema or "anyOf" not in schema:
        return [schema]
    return [arm for each in schema["anyOf"] for arm in _arms(each)]


def _takes(schema: dict[str, Any], kind: str) -> bool:
    kinds = schema.get("type", kind)
    return kind in kinds if isinstance(kinds, list) else bool(kinds == kind)


def _property(schema: dict[str, Any], name: str) -> Any:
    return schema.get("properties", {}).get(name, {})
