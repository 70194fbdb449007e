"""A tool's schema in a form that a provider takes. Calls are validated against the original.

One schema that a provider refuses fails every request, so what it can't take is told in words.
"""

import logging
import re
from typing import Any, Literal
from urllib.parse import unquote

from pydantic_core import to_json

from recado.messages import ToolSpec

log = logging.getLogger("recado")
Dialect = Literal["common", "inlined", "gemini", "claude"]
Schema = dict[str, Any]

MAX_REFERENCES = 200  # Written out for one tool. Nested ones multiply.
MAX_DEPTH = 20
_UNIONS = ("anyOf", "oneOf")
_NOT_AT_ROOT = (*_UNIONS, "not", "enum", "const")
_MAPS = {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
_NESTED = {"items", "prefixItems", "additionalProperties", "allOf", "contains", *_UNIONS}
_CONDITIONS = {"propertyNames", "not", "if", "then", "else", "unevaluatedProperties"}
_UNTOLD = {"title", "$defs", "definitions", "$id", "$comment", "$schema"}
_GEMINI = {
    *("type", "description", "nullable", "enum", "properties", "required", "items", "anyOf"),
    *("minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength", "pattern"),
}
_CLAUDE_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")
_TYPE_BY_KEYWORD = {
    "object": {"properties", "required", "additionalProperties"},
    "array": {"items", "prefixItems", "minItems", "maxItems"},
    "number": {"minimum", "maximum"},
    "string": {"pattern", "format", "minLength", "maxLength"},
}
_TYPE_BY_VALUE = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array"}


def adapted(spec: ToolSpec, dialect: Dialect) -> Schema:
    adapter = _Adapter(spec.schema)
    root = adapter.root()
    schema: Schema = _completed(adapter.inlined(root) if dialect == "inlined" else root)
    if dialect == "gemini":
        schema = adapter.typed(schema)
    elif dialect == "claude":
        schema = adapter.plainly_named(schema)
    if adapter.loosened:
        log.warning(
            "Tool %r has %s, which the model's provider refuses. The model is sent a looser "
            "schema, and its calls are checked against the real one.",
            spec.name,
            " and ".join(sorted(adapter.loosened)),
        )
    return schema


def inlined(schema: Schema) -> Schema:
    return dict(_Adapter(schema).inlined(schema))


class _Adapter:
    def __init__(self, original: Schema) -> None:
        self._original = original
        self._references = 0
        self.loosened: set[str] = set()

    def root(self) -> Schema:
        """One object, with the properties of all its alternatives."""
        root, _ = self._merged(self._original, ())
        root.pop("$schema", None)
        refused = {key: root.pop(key) for key in _NOT_AT_ROOT if key in root}
        if refused:
            self.loosened.add(f"{min(refused)} at its root")
            options: dict[str, list[Any]] = {}
            for arm in self._arms(refused, ()):
                for name, each in arm.get("properties", {}).items():
                    if each not in options.setdefault(name, []):
                        options[name].append(each)
            either = {
                n: each[0] if len(each) == 1 else {"anyOf": each} for n, each in options.items()
            }
            root["properties"] = either | root.get("properties", {})
            root.pop("additionalProperties", None)
        return {"type": "object", "properties": {}, **_told(root, refused)} | {"type": "object"}

    def plainly_named(self, root: Schema) -> Schema:
        """Anthropic refuses a property such as `año` or `filter[id]` at the root."""
        properties = root["properties"]
        odd = {name: each for name, each in properties.items() if not _CLAUDE_NAME.fullmatch(name)}
        if not odd:
            return root
        self.loosened.add(f"the argument name {min(odd)!r}")
        root.pop("additionalProperties", None)
        root["properties"] = {name: each for name, each in properties.items() if name not in odd}
        return _told(root, {"properties": odd})

    def inlined(self, node: Any, within: tuple[str, ...] = ()) -> Any:
        """Ollama drops `$ref`, `allOf`, `oneOf` and `const`, and vLLM's parsers miss `$ref`."""
        if isinstance(node, list):
            return [self.inlined(each, within) for each in node]
        if not isinstance(node, dict):
            return node
        node, within = self._merged(node, within)
        written: Schema = {}
        for key, value in node.items():
            if key in ("$defs", "definitions", "discriminator"):
                continue
            if key in _MAPS and isinstance(value, dict):
                value = {name: self.inlined(each, within) for name, each in value.items()}
            elif key in _NESTED or key in _CONDITIONS:
                value = self.inlined(value, within)
            if key == "const":
                key, value = "enum", [value]
            written["anyOf" if key == "oneOf" and "anyOf" not in node else key] = value
        return written

    def typed(self, node: Any, within: tuple[str, ...] = (), outer: Any = None) -> Schema:
        """Gemini's subset: no references, few keywords, and one type on every node."""
        node, within = self._merged(node, within)
        if "const" in node:
            node["enum"] = [node.pop("const")]
        arms = [arm for key in _UNIONS for arm in node.pop(key, ())]
        kind = node.pop("type", None) or _implied_type(node) or outer
        if isinstance(kind, list):
            arms, kind = arms or [{"type": each} for each in kind], None
        if not (arms or kind):
            self.loosened.add("a value with no type")
            arms = [{"type": each} for each in ("string", "number", "boolean", "object")]
        if arms and "properties" not in node:
            about = {key: node.pop(key) for key in ("description", "default") if key in node}
            typed = [self.typed({"allOf": [node, arm]}, within, kind) for arm in arms]
            real = [each for each in typed if each.get("type") != "null"] or [{"type": "string"}]
            node = dict(real[0]) if len(real) == 1 else {"anyOf": real}
            return _within_subset(node | about | ({"nullable": True} if real != typed else {}))
        node["type"] = kind or "object"
        properties, items = node.pop("properties", {}), node.pop("items", {})
        required = node.pop("required", ())
        if node["type"] == "object":
            node["properties"] = {n: self.typed(each, within) for n, each in properties.items()}
            if known := [name for name in required if name in properties]:
                node["required"] = known
        elif node["type"] == "array":
            places = items if isinstance(items, list) else node.get("prefixItems")
            node["items"] = self.typed({"anyOf": places} if places else items, within)
        return _within_subset(_told(node, {"anyOf": arms} if arms else {}))

    def _arms(self, node: Schema, within: tuple[str, ...]) -> list[Schema]:
        merged = [self._merged(arm, within) for key in _UNIONS for arm in node.get(key, ())]
        return [each for arm, path in merged for each in (arm, *self._arms(arm, path))]

    def _merged(self, node: Any, within: tuple[str, ...]) -> tuple[Schema, tuple[str, ...]]:
        """A copy with `$ref` and `allOf` written out, and the references that led to it."""
        own = dict(node) if isinstance(node, dict) else {}
        parts = [self._merged(each, within) for each in own.pop("allOf", ())]
        if reference := own.pop("$ref", None):
            self._references += 1
            if reference in within or within[MAX_DEPTH:] or self._references > MAX_REFERENCES:
                self.loosened.add("references that can't all be written out")
                parts.append(({"type": "object"}, within))
            else:
                parts.append(self._merged(self._target(reference), (*within, reference)))
        merged: Schema = {}
        for part in (*(part for part, _ in parts), own):
            before, merged = merged, merged | part
            if "properties" in before:
                merged["properties"] = before["properties"] | part.get("properties", {})
            if "required" in before:
                merged["required"] = list(dict.fromkeys([*before["required"], *merged["required"]]))
        return merged, tuple({*within, *(each for _, path in parts for each in path)})

    def _target(self, reference: str) -> Any:
        """What a pointer names. An anchor reads as any value."""
        node: Any = self._original if reference == "#" or reference.startswith("#/") else {}
        for step in unquote(reference).split("/")[1:]:
            if isinstance(node, list):
                node = {str(place): each for place, each in enumerate(node)}
            name = step.replace("~1", "/").replace("~0", "~")
            node = node.get(name) if isinstance(node, dict) else None
        return node


def _completed(node: Any) -> Any:
    """With what OpenAI wants spelled out, and older drafts' forms as Anthropic wants them."""
    if not isinstance(node, dict):
        return node
    node = {key: _inside(key, value) for key, value in node.items()}
    kinds = node["type"] if isinstance(node.get("type"), list) else [node.get("type")]
    if "object" in kinds and "properties" not in node:
        # Servers that decode under a grammar would read no properties as none allowed.
        node |= {"properties": {}, "additionalProperties": node.get("additionalProperties", True)}
    if isinstance(node.get("items"), list):
        node["prefixItems"] = node.pop("items")
    if "array" in kinds and not isinstance(node.get("items"), dict):
        node["items"] = {}
    for bound, strict in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(node.get(strict), bool) and node.pop(strict) and bound in node:
            node[strict] = node.pop(bound)
    return node


def _inside(key: str, value: Any) -> Any:
    if key in _MAPS and isinstance(value, dict):
        return {name: _completed(each) for name, each in value.items()}
    if key in _NESTED:
        return list(map(_completed, value)) if isinstance(value, list) else _completed(value)
    return value


def _implied_type(node: Schema) -> str | list[str] | None:
    if values := node.get("enum"):
        kinds = ("null" if v is None else _TYPE_BY_VALUE.get(type(v), "object") for v in values)
        distinct = list(dict.fromkeys(kinds))
        return distinct if distinct[1:] else distinct[0]
    return next((kind for kind, keys in _TYPE_BY_KEYWORD.items() if keys & node.keys()), None)


def _within_subset(node: Schema) -> Schema:
    words = node.get("type") == "string" and all(isinstance(v, str) for v in node.get("enum", ()))
    if not isinstance(node.get("additionalProperties"), dict):
        node.pop("additionalProperties", None)
    kept = {k: v for k, v in node.items() if k in _GEMINI and (k != "enum" or words)}
    return _told(kept, {k: v for k, v in node.items() if k not in kept and k not in _UNTOLD})


def _told(node: Schema, rules: Schema) -> Schema:
    if not rules:
        return node
    told = f"{node.get('description', '')} JSON Schema: {to_json(rules).decode()}"
    return node | {"description": told.strip()}
