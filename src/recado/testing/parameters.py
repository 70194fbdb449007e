"""The values that a model chooses freely in a tool's arguments, at any depth."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from recado.tools import shapes
from recado.tools.bound import BoundTool
from recado.tools.resource import resource_of


def words_of(name: str) -> list[str]:
    return [each.lower() for each in re.findall(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+", name)]


def plain_values(tool: BoundTool) -> Iterator[str]:
    """The path of each that is neither a resource nor one of a fixed set."""
    guarded = {p for name, kind in tool.arguments.annotations.items() for p in _guarded(name, kind)}
    schema = tool.spec.schema
    for path in dict.fromkeys(_leaves(schema, schema, "", set())):
        if not any(path == each or path.startswith(f"{each}.") for each in guarded):
            yield path


def _guarded(path: str, annotation: Any, seen: tuple[Any, ...] = ()) -> Iterator[str]:
    for part in shapes.walk(annotation, lambda it: bool(resource_of(it) or shapes.fields(it))):
        if resource_of(part):
            yield path
        elif part not in seen:
            aliases = {k: v.alias for k, v in getattr(part, "model_fields", {}).items()}
            for name, kind in (shapes.fields(part) or {}).items():
                yield from _guarded(f"{path}.{aliases.get(name) or name}", kind, (*seen, part))


def _leaves(schema: Any, root: Mapping[str, Any], path: str, seen: set[str]) -> Iterator[str]:
    if not isinstance(schema, dict):
        yield from [path] * (schema is True)
        return
    inner = [
        each for key in ("anyOf", "oneOf", "allOf", "prefixItems") for each in schema.get(key, ())
    ]
    inner += [schema["items"]] if "items" in schema else []
    # A definition is followed once for each argument, which keeps a web of them linear.
    reference = schema.get("$ref")
    if reference and (once := f"{path.partition('.')[0]} {reference}") not in seen:
        seen.add(once)
        section, _, name = reference.removeprefix("#/").partition("/")
        inner += [root[section].get(name)] if isinstance(root.get(section), dict) else []
    for each in inner:
        yield from _leaves(each, root, path, seen)
    for name, each in schema.get("properties", {}).items():
        yield from _leaves(each, root, f"{path}.{name}".lstrip("."), seen)
    closed = schema.keys() & {"enum", "const", "properties", "$ref"}
    if path and not inner and not closed and schema.get("type") != "null":
        yield path
