"""One operation: each value that a request carries, and who supplies it."""

import keyword
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from recado.errors import ConfigError
from recado.sources.openapi.schemas import Schemas, Shape, Terms, arms_and_items, brief
from recado.sources.openapi.spec import Entry, Spec

FORM, MULTIPART, TEXT = "application/x-www-form-urlencoded", "multipart/form-data", "text/plain"
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
IN_HEADERS = ("header", "cookie")
# Hooks and templates have their own meaning for these.
_TAKEN = ("user", "effect", "quote", "result", "arguments", "args", "self")
_IGNORED = ("accept", "content-type", "authorization")  # As parameters, by OpenAPI's own rule.


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    # path, query, header or cookie; body for a property, others for those that the specification
    # allows but doesn't name, and whole for the body itself.
    place: str
    schema: Any  # As it is written.
    required: bool
    description: str = ""
    style: str = "form"  # Or json.
    explode: bool = True
    media: str | None = None  # Of a part of a multipart body.
    argument: str | None = None  # What the model calls it, if the model supplies it.
    typed: bool = False

    @property
    def is_part(self) -> bool:
        """Whether an object here is a record of its own, rather than the body or some of it."""
        return self.place not in ("whole", "others")


class Operation:
    """`bound` are the names that the model never supplies, and `typed` those that code reads."""

    def __init__(
        self, spec: Spec, entry: Entry, bound: Collection[str], typed: Collection[str]
    ) -> None:
        self._spec, self._schemas = spec, Schemas(spec)
        written = entry.item[entry.method]
        self.method, self.path = entry.method.upper(), entry.path.partition("#")[0]
        told = dict.fromkeys(filter(None, map(written.get, ("summary", "description"))))
        self.description = brief(" ".join(f"{str(each).strip().rstrip('.')}." for each in told))
        self.description = self.description or f"{self.method} {self.path}"
        self.media: str | None = None
        self.needs_body = False
        self.withheld: set[str] = set()
        self._encodings: Mapping[str, Any] = {}
        self._choices: list[list[Terms]] = []
        keys = self._keys()
        fields = [
            each
            for each in self._parameters([entry.item, written])
            if not (each.place == "query" and each.name in keys)
        ]
        fields += [Field(name, "key", None, required=False) for name in keys]
        if body := spec.resolve(written.get("requestBody")):
            fields += self._body(body)
        for each in fields:
            if each.place == "body" and each.name in keys and each.name in bound:
                raise ConfigError(
                    f"{each.name!r} is both the API key and a field of its body, which would be "
                    "given the key. Write this tool as a function."
                )
        self.fields = list(_named(fields, bound, typed))
        self.description += "".join(map(self._choice_in_words, filter(None, self._choices)))
        self._kept = {_letters(name): name for name in (*bound, *typed) if name not in keys}
        if self._kept:
            self._require_no_second_way()

    def schema(self) -> dict[str, Any]:
        properties: dict[str, Any] = {}
        offered = [(field.argument, field) for field in self.fields if field.argument]
        for argument, field in offered:
            properties.setdefault(argument, self._property(field))
        schema: dict[str, Any] = {"type": "object", "properties": properties}
        if required := [argument for argument, field in offered if field.required]:
            schema["required"] = sorted(set(required))  # Reordering a file changes no tool.
        return schema | ({"$defs": self._schemas.shared} if self._schemas.shared else {})

    def type_of(self, field: Field) -> Any:
        """Or that of its items. Null aside, it is None unless there is just one."""
        kinds = self._types(field.schema, 4) - {"null"}
        return kinds.pop() if len(kinds) == 1 else None

    def _types(self, schema: Any, depth: int) -> set[Any]:
        if not (depth and isinstance(node := self._spec.resolve(schema), Mapping)):
            return set()
        own = node.get("type") or []
        inner = [self._types(each, depth - 1) for each in arms_and_items(node)]
        return ({own} if isinstance(own, str) else set(own)).union(*inner) - {"array"}

    @cached_property
    def rivals(self) -> list[re.Pattern[str]]:
        """Paths that a value could spell, as "export" turns /orders/{id} into another operation."""
        own = self.path.count("/"), len(PLACEHOLDER.sub("", self.path))
        return [
            re.compile("[^/]+".join(map(re.escape, PLACEHOLDER.split(path)[::2])), re.IGNORECASE)
            for written in self._spec.paths[self.method.lower()]
            if (path := written.partition("#")[0].partition("?")[0]).count("/") == own[0]
            and len(PLACEHOLDER.sub("", path)) > own[1]
        ]

    def kept_within(self, value: Any, *, part: bool) -> Iterator[str]:
        """Bound or guarded names among the keys of a value, which a schema may leave free."""
        if isinstance(value, list):
            for each in value:
                yield from self.kept_within(each, part=part)
        elif isinstance(value, dict):
            for key, each in value.items():
                if _letters(key) in self._kept and not (part and key.lower() == "id"):
                    yield key
                yield from self.kept_within(each, part=True)

    def _require_no_second_way(self) -> None:
        """What is bound or guarded mustn't reach the model in another spelling, or further down."""
        for field in self.fields:
            if not field.argument or field.typed:
                continue
            if name := self._kept.get(_letters(field.name)):
                raise ConfigError(f"it spells {name!r} as {field.name!r}. Bind or guard that too.")
            inside = self._schemas.names_within(field.schema, part=field.is_part)
            if found := self._kept.keys() & map(_letters, inside):
                raise ConfigError(
                    f"{self._kept[min(found)]!r} is also inside {field.name!r}, where it can't be "
                    "bound or guarded. Write this tool as a function."
                )

    def _property(self, field: Field) -> dict[str, Any]:
        schema = self._schemas.inlined(field.schema)
        if field.description:
            schema["description"] = brief(field.description)
        if field.place == "path" and schema.get("type") == "string" and "enum" not in schema:
            schema.setdefault("pattern", r"^[^/\\]+$")  # So that it is refused before approval.
        if field.place == "query" and "properties" in schema:
            schema.setdefault("additionalProperties", False)
        return schema

    def _parameters(self, holders: list[Mapping[str, Any]]) -> Iterator[Field]:
        written = [self._spec.resolve(p) for each in holders for p in each.get("parameters") or ()]
        in_path = PLACEHOLDER.findall(self.path)
        found: dict[Any, Any] = {("path", name): {"schema": {"type": "string"}} for name in in_path}
        found |= {(each["in"], str(each["name"])): each for each in written}
        for (place, name), each in found.items():
            style: Any = each.get("style", "form" if place == "query" else "simple")
            if place not in ("path", "query", *IN_HEADERS):
                raise ConfigError(f"{name!r} is in {place!r}. Use path, query, header or cookie.")
            if style in ("matrix", "label"):
                raise ConfigError(f"{name!r} has the style {style}. Write this tool as a function.")
            if place == "path" and name not in in_path:
                continue
            if place == "header" and name.lower() in _IGNORED:
                continue
            content: Any = each.get("content") or {}
            media = next(iter(content), "")
            yield Field(
                name,
                place,
                content[media].get("schema") if content else each.get("schema"),
                required=place == "path" or each.get("required") is True,
                description=each.get("description") or "",
                style="json" if "json" in media else style,
                explode=bool(each.get("explode", style == "form")),
            )

    def _keys(self) -> list[str]:
        """An API key that travels in the query is a parameter that can only be bound."""
        schemes = (self._spec.root.get("components") or {}).get("securitySchemes") or {}
        found = map(self._spec.resolve, schemes.values())
        return sorted(
            {it["name"] for it in found if (it.get("type"), it.get("in")) == ("apiKey", "query")}
        )

    def _body(self, body: Mapping[str, Any]) -> Iterator[Field]:
        content = body.get("content") or {}
        if not content:
            return
        written = min(content, key=_awkwardness)
        media, about = written.partition(";")[0].strip().lower(), content[written] or {}
        self.media = "application/json" if "*" in media else media
        self.needs_body = body.get("required") is True
        if _awkwardness(written) > 4:
            raise ConfigError(f"its body is {media}. Only JSON, forms and plain text can be sent.")
        self._encodings, schema = about.get("encoding") or {}, about.get("schema")
        shape = self._schemas.shape(schema)
        if media in (FORM, MULTIPART):
            self._require_sendable(schema, shape)
        is_plain = shape and not self._schemas.is_only_a_choice(schema)
        if not (shape and is_plain and (shape.properties or self._is_empty(schema))):
            yield Field("body", "whole", schema, self.needs_body, body.get("description") or "")
            return
        self.withheld = shape.withheld
        unwritten = dict.fromkeys(sorted(shape.required - shape.withheld - shape.properties.keys()))
        for name, each in (shape.properties | unwritten).items():
            if media != MULTIPART or not self._is_file(each):
                # Few remember to mark the body itself as required.
                yield replace(self.part(name), schema=each, required=name in shape.required)
        if shape.others is not None:
            others = {"type": "object", "additionalProperties": shape.others}
            yield Field("other_fields", "others", others, False, "Any further fields of the body.")
        self._choices = shape.choices

    def _choice_in_words(self, arms: list[Terms]) -> str:
        """Under the names that the model uses, and without what is bound."""
        names = {each.name: each.argument for each in self.fields if each.place == "body"}
        told = (", ".join(f"{names[n]}{how}" for n, how in arm if names.get(n)) for arm in arms)
        choice = " or ".join(f"({each})" for each in dict.fromkeys(told))
        return f" Fields that go together (? is optional): {choice}."

    def part(self, name: str) -> Field:
        """A property of the body. In a form, an object is JSON unless it is given a style."""
        how = self._encodings.get(name) or {}
        style = how.get("style", "form" if "explode" in how else "part")
        media = str(how.get("contentType", "")).partition(",")[0].strip() or None
        explode = bool(how.get("explode", style in ("form", "part")))
        return Field(name, "body", None, False, style=style, explode=explode, media=media)

    def _require_sendable(self, body: Any, shape: Shape | None) -> None:
        if body is None:
            return
        if shape is None:
            raise ConfigError(
                f"its body is {self.media}, but no object, so its parts have no names."
            )
        for name, schema in shape.properties.items():
            media = self.part(name).media
            if self.media == MULTIPART and self._is_file(schema):
                if name in shape.required:
                    raise ConfigError(f"it needs the file {name!r}, which a model can't supply.")
            elif media and "json" not in media and "object" in self._types(schema, 4):
                raise ConfigError(f"{name!r} is an object in {media}. Only JSON can be sent.")

    def _is_empty(self, schema: Any) -> bool:
        return self._spec.resolve(schema).get("additionalProperties") is False

    def _is_file(self, schema: Any, depth: int = 3) -> bool:
        if not isinstance(schema := self._spec.resolve(schema), Mapping):
            return False
        if inner := list(filter(None, arms_and_items(schema))):  # FastAPI's may be null instead.
            return depth > 0 and any(self._is_file(each, depth - 1) for each in inner)
        return schema.get("format") == "binary" or "contentMediaType" in schema


def identifier(name: str) -> str:
    """Providers take few characters in a name, and hooks take arguments by theirs."""
    plain = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")[:56] or "value"
    plain = f"n{plain}" if plain[0].isdigit() else plain
    return f"{plain}_" if keyword.iskeyword(plain) or plain in _TAKEN else plain


def _named(fields: list[Field], bound: Collection[str], typed: Collection[str]) -> Iterator[Field]:
    """A bound or typed name has one value everywhere, so a body can't overrule a guarded path."""
    taken = {identifier(name) for name in typed}
    for field in fields:
        if field.name in bound or field.place in ("key", *IN_HEADERS):
            yield field
            continue
        argument = identifier(field.name)
        while argument in taken and field.name not in typed:
            argument = f"{field.place}_{argument}"
        taken.add(argument)
        yield replace(field, argument=argument, typed=field.name in typed)


def _letters(name: str) -> str:
    return re.sub(r"[_-]", "", name.lower())


def _awkwardness(written: str) -> int:
    media = written.partition(";")[0].strip().lower()
    is_json = media.endswith(("/json", "+json")) or media in ("*/*", "application/*")
    ranks = {"application/json": 0, FORM: 2, MULTIPART: 3, TEXT: 4}
    return ranks.get(media, 1 if is_json else 5)
