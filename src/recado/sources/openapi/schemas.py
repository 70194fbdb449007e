"""OpenAPI's schemas as the JSON Schema of one tool: self-contained, and for requests only."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import jsonschema_rs

from recado.errors import ConfigError
from recado.sources.openapi.spec import Spec

MAX_NODES = 20_000
MAX_DESCRIPTION = 1000
_BOUNDS = {"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"}
_COUNTS = [end + what for end in ("min", "max") for what in ("Length", "Items", "Properties")]
_KEPT = {"type", "enum", "const", "format", "default", "multipleOf", "uniqueItems"}
_KEPT |= {*_BOUNDS, *_BOUNDS.values(), *_COUNTS}
_NESTED = ("items", "additionalProperties", "not")
_COMBINING = ("oneOf", "anyOf", "allOf")


class Schemas:
    """What is referred to goes under `$defs` once, so the size is that of what was written.

    A keyword that isn't carried over only narrows a schema, and the service still enforces it.
    """

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._names: dict[str, str] = {}
        self._nodes = 0
        self.shared: dict[str, Any] = {}

    def inlined(self, node: Any) -> dict[str, Any]:
        schema = self._translate(self._spec.resolve(node))
        return schema if isinstance(schema, dict) else {}

    def fields(self, node: Any) -> tuple[dict[str, Any], set[str]] | None:
        """The properties of a plain object, as written, and which are required."""
        node = self._spec.resolve(node)
        self._count()
        if not isinstance(node, Mapping) or "object" not in node.get("type", "object"):
            return None
        properties, required = self._own_fields(node)
        # Beside properties, alternatives only say which go together.
        if not properties and node.keys() & {"oneOf", "anyOf"}:
            return None
        for part in map(self.fields, node.get("allOf", ())):
            if part is None:
                return None
            for name, each in part[0].items():
                properties[name] = (
                    {"allOf": [properties[name], each]} if name in properties else each
                )
            required |= part[1]
        return properties, required

    def names_within(self, schema: Any, *, part: bool) -> set[str]:
        """The properties that a value may have, at any depth. A part has an `id` of its own."""
        names: set[str] = set()
        unread, seen = [(schema, part)], set()
        while unread:
            written, part = unread.pop()
            if (id(written), part) in seen:
                continue
            seen.add((id(written), part))
            if isinstance(node := self._spec.resolve(written), Mapping):
                properties, _ = self._own_fields(node)
                names.update(name for name in properties if not (part and name.lower() == "id"))
                unread += [(each, part) for each in arms_and_items(node)]
                inner = (*properties.values(), node.get("additionalProperties"))
                unread += [(each, True) for each in inner]
        return names

    def _own_fields(self, node: Mapping[str, Any]) -> tuple[dict[str, Any], set[str]]:
        written, required = node.get("properties") or {}, node.get("required")
        hidden = {name for name, each in written.items() if self._is_read_only(each)}
        return (
            {name: each for name, each in written.items() if name not in hidden},
            set(map(str, required)) - hidden if isinstance(required, list) else set(),
        )

    def _is_read_only(self, node: Any) -> bool:
        node = self._spec.resolve(node)
        return isinstance(node, Mapping) and node.get("readOnly") is True

    def _translate(self, node: Any) -> Any:
        self._count()
        if not isinstance(node, Mapping):
            return node if isinstance(node, bool) else {}
        schema = {word: value for word, value in node.items() if word in _KEPT}
        if "$ref" in node:
            schema["$ref"] = f"#/$defs/{self._share(node['$ref'])}"
        if node.get("description"):
            schema["description"] = brief(node["description"])
        if isinstance(node.get("pattern"), str) and _compiles(node["pattern"]):
            schema["pattern"] = node["pattern"]
        schema |= {word: self._translate(node[word]) for word in _NESTED if word in node}
        for word in filter(node.get, (*_COMBINING, "prefixItems")):
            # Alternatives that a discriminator tells apart often overlap, so any of them will do.
            schema["anyOf" if word == "oneOf" else word] = list(map(self._translate, node[word]))
        properties, required = self._own_fields(node)
        if properties:
            schema["properties"] = {
                name: self._translate(each) for name, each in properties.items()
            }
        if required:
            schema["required"] = sorted(required)
        if "patternProperties" in node:
            schema.pop("additionalProperties", None)
        return _modern(schema, nullable=node.get("nullable") is True)

    def _share(self, reference: str) -> str:
        if reference not in self._names:
            name = re.sub(r"\W+", "_", reference.rstrip("#").rpartition("/")[2], flags=re.ASCII)
            name += str(len(self._names)) if name in self.shared else ""
            self._names[reference], self.shared[name] = name, {}
            self.shared[name] = self.inlined({"$ref": reference})
        return self._names[reference]

    def _count(self) -> None:
        self._nodes += 1
        if self._nodes > MAX_NODES:
            raise ConfigError(f"its schemas have over {MAX_NODES} parts. No model can read them.")


def arms_and_items(node: Mapping[str, Any]) -> list[Any]:
    return [*(arm for word in _COMBINING for arm in node.get(word, ())), node.get("items")]


def brief(text: Any) -> str:
    """Descriptions cost tokens on every request, and providers limit them."""
    words = " ".join(str(text).split())
    return words if len(words) <= MAX_DESCRIPTION else f"{words[: MAX_DESCRIPTION - 1]}…"


def _modern(schema: dict[str, Any], *, nullable: bool) -> dict[str, Any]:
    """What OpenAPI 3.0 spells in its own way."""
    for bound, exclusive in _BOUNDS.items():
        if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and bound in schema:
            schema[exclusive] = schema.pop(bound)
    if schema.get("type") == "string" and "enum" in schema:  # Unquoted, as YAML invites.
        schema["enum"] = [str(each) if type(each) is int else each for each in schema["enum"]]
    if not nullable:
        return schema
    if isinstance(schema.get("type"), str) and not schema.keys() & {"enum", "$ref", *_COMBINING}:
        return schema | {"type": [schema["type"], "null"]}
    told = {"description": schema.pop("description")} if "description" in schema else {}
    return {"anyOf": [schema, {"type": "null"}], **told}


@lru_cache(maxsize=1024)
def _compiles(pattern: str) -> bool:
    """Many are written for the service's own regex engine."""
    try:
        jsonschema_rs.validator_for({"pattern": pattern})
    except ValueError:
        return False
    return True
