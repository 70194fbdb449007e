"""OpenAPI's schemas as the JSON Schema of one tool: self-contained, and for requests only."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import jsonschema_rs

from recado.errors import ConfigError
from recado.sources.openapi.spec import Spec
from recado.sources.openapi.subtypes import CHOICES, TAG, Subtypes

MAX_NODES = 20_000
MAX_DESCRIPTION = 1000
_BOUNDS = {"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"}
_COUNTS = [end + what for end in ("min", "max") for what in ("Length", "Items", "Properties")]
_KEPT = {"type", "enum", "const", "format", "default", "multipleOf", "uniqueItems"}
_KEPT |= {*_BOUNDS, *_BOUNDS.values(), *_COUNTS}
_NESTED = ("items", "additionalProperties", "not")
_COMBINING = ("oneOf", "anyOf", "allOf")

Terms = list[tuple[str, str]]  # Fields, each with its one value, or "?" if it is optional.


@dataclass(slots=True)
class Shape:
    """An object's properties, as they are written, with those of its alternatives among them."""

    properties: dict[str, Any]
    required: set[str]
    others: Any = None  # The schema of further properties, if it says that there may be any.
    withheld: set[str] = field(default_factory=set)  # Those that only the service sets.
    # Sets of alternatives, of which each is the fields that go together.
    choices: list[list[Terms]] = field(default_factory=list)
    of_choices: set[str] = field(default_factory=set)  # The properties that only those have.
    fixed: dict[str, Any] = field(default_factory=dict)  # What selects it, as an alternative.

    def extend(self, part: "Shape") -> None:
        for name, each in part.properties.items():
            known = self.properties.setdefault(name, each)
            self.properties[name] = known if known == each else {"allOf": [known, each]}
        self.required |= part.required
        self.withheld |= part.withheld
        self.choices += part.choices
        self.of_choices |= part.of_choices
        self.fixed = part.fixed | self.fixed
        self.others = part.others if self.others is None else self.others

    def choose(self, arms: list["Shape"]) -> None:
        """Providers take no alternatives at the top of a tool's schema, so they go into words."""
        kinds: dict[str, list[Any]] = {}
        for arm in arms:
            for name, each in arm.properties.items():
                if each not in kinds.setdefault(name, []):
                    kinds[name].append(each)
            self.withheld |= arm.withheld
            self.others = arm.others if self.others is None else self.others
        self.choices.append([each for arm in arms for each in arm.terms(self) if each])
        self.required |= set.intersection(*(arm.required for arm in arms))
        for name in sorted(set().union(*(arm.required for arm in arms)) - self.withheld):
            kinds.setdefault(name, [{}])  # It is asked for, but nowhere described.
        self.of_choices |= kinds.keys() - self.properties.keys()
        for name, each in kinds.items():
            self.properties.setdefault(name, each[0] if len(each) == 1 else {"anyOf": each})

    def terms(self, base: "Shape") -> list[Terms]:
        """What it adds to the base as an alternative, once for each alternative of its own."""
        names = [*self.fixed, *(name for name in self.properties if name not in base.properties)]
        own = [
            (name, f"={json.dumps(self.fixed[name], ensure_ascii=False)}")
            if name in self.fixed
            else (name, "?" * (name not in self.required))
            for name in dict.fromkeys([*names, *sorted(self.required - base.required)])
            if name not in self.of_choices
        ]
        inner = [each for choice in self.choices for each in choice] or [[]]
        return [list(dict.fromkeys([*own, *each])) for each in inner]


class Schemas:
    """What is referred to goes under `$defs` once, so the size is that of what was written.

    A keyword that isn't carried over only narrows a schema, and the service still enforces it.
    """

    def __init__(self, spec: Spec) -> None:
        self._subtypes = Subtypes(spec)
        self._resolve = self._subtypes.resolve
        self._names: dict[str, str] = {}
        self._nodes = 0
        self.shared: dict[str, Any] = {}

    def inlined(self, node: Any) -> dict[str, Any]:
        schema = self._translate(self._resolve(node), resolving=False)
        return schema if isinstance(schema, dict) else {}

    def shape(self, node: Any) -> Shape | None:
        """None unless it is an object, and so is each of its parts and alternatives."""
        node = self._resolve(node)
        self._count()
        if not isinstance(node, Mapping) or "object" not in node.get("type", "object"):
            return None
        shape = Shape(*self._own_fields(node))
        shape.withheld = (node.get("properties") or {}).keys() - shape.properties.keys()
        if (others := node.get("additionalProperties", False)) is not False:
            shape.others = others
        for name, each in shape.properties.items():
            if isinstance(each := self._resolve(each), Mapping):
                only = [each["const"]] if "const" in each else each.get("enum") or []
                shape.fixed |= {name: only[0]} if len(only) == 1 else {}
        shape.fixed |= node.get(TAG, {})
        for part in map(self.shape, node.get("allOf", ())):
            if part is None:
                return None
            shape.extend(part)
        for word in filter(node.get, CHOICES):
            arms = [arm for arm in map(self.shape, node[word]) if arm]
            if not arms or (len(arms) < len(node[word]) and not shape.properties):
                return None
            shape.choose(arms)
        return shape

    def is_only_a_choice(self, node: Any) -> bool:
        """Whether it, or a part of it, has alternatives and no properties beside them."""
        node = self._resolve(node)
        if node.keys() & set(CHOICES) and not self._own_fields(node)[0]:
            plain = self.shape({"allOf": node.get("allOf", ())})
            if "discriminator" not in node or not (plain and plain.properties):
                return True
        return any(map(self.is_only_a_choice, node.get("allOf", ())))

    def names_within(self, schema: Any, *, part: bool) -> set[str]:
        """The properties that a value may have, at any depth. A part has an `id` of its own."""
        names: set[str] = set()
        unread, seen = [(schema, part)], set()
        while unread:
            written, part = unread.pop()
            if (id(written), part) in seen:
                continue
            seen.add((id(written), part))
            if isinstance(node := self._resolve(written), Mapping):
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
        node = self._resolve(node)
        return isinstance(node, Mapping) and node.get("readOnly") is True

    def _translate(self, node: Any, *, resolving: bool = True) -> Any:
        self._count()
        if not isinstance(node, Mapping):
            return node if isinstance(node, bool) else {}
        if "$ref" not in node or self._subtypes.is_extended(node):
            node = self._resolve(node) if resolving else node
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
        if node.get("additionalProperties") is False and "patternProperties" not in node:
            required &= properties.keys()  # A slip in the file, which no value could satisfy.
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
