"""A specification: its operations, and what its references point at. Nothing is fetched."""

import difflib
import os
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from recado.errors import ConfigError
from recado.sources.openapi import files

METHODS = ("get", "put", "post", "delete", "options", "head", "patch")
MAX_HOPS = 50
SCHEMAS = "#/components/schemas/"


@dataclass(frozen=True, slots=True)
class Entry:
    """An operation as it is written."""

    method: str
    path: str
    item: Mapping[str, Any]


class Spec:
    def __init__(self, given: str | os.PathLike[str] | Mapping[str, Any]) -> None:
        if isinstance(given, str) and "://" in given:
            raise ConfigError("its specification is a URL. Save it, and pass the file's path.")
        self._path = Path("-" if isinstance(given, Mapping) else given).absolute()
        self.root: Any = given if isinstance(given, Mapping) else files.load(self._path)
        self._files = {self._path: self.root}
        version = self.root.get("openapi") if isinstance(self.root, Mapping) else None
        if not str(version).startswith("3"):
            name = "the specification" if isinstance(given, Mapping) else str(given)
            raise ConfigError(f"{name} has no `openapi: 3.x`. If it is Swagger 2.0, convert it.")
        self._entries: dict[str, list[Entry]] = defaultdict(list)
        self.paths: dict[str, list[str]] = defaultdict(list)  # By method.
        for path, written in (self.root.get("paths") or {}).items():
            item = self.resolve(written) if path.startswith("/") and written else {}
            for method in filter(item.get, METHODS):
                entry = Entry(method, path, item)
                self.paths[method].append(path)
                self._entries[f"{method.upper()} {path}"].append(entry)
                if name := item[method].get("operationId"):
                    self._entries[str(name)].append(entry)

    def find(self, name: str) -> Entry:
        found = self._entries.get(name, [])
        if len(found) > 1:
            places = " or ".join(repr(f"{each.method.upper()} {each.path}") for each in found)
            raise ConfigError(f"several operations have that id. List it as {places}.")
        if not found:
            near = difflib.get_close_matches(name, self._entries)
            hint = f"Similar: {', '.join(near)}." if near else "Use its id, or 'GET /path'."
            raise ConfigError(f"the specification has no such operation. {hint}")
        return found[0]

    @cached_property
    def heirs(self) -> dict[str, list[tuple[str, Any]]]:
        """By a schema's reference: each named schema that extends it, and the part that says so."""
        heirs = defaultdict(list)
        for name, schema in ((self.root.get("components") or {}).get("schemas") or {}).items():
            for part in (isinstance(schema, Mapping) and schema.get("allOf")) or ():
                if isinstance(part, Mapping) and "$ref" in part:
                    heirs[part["$ref"]].append((SCHEMAS + name, part))
        return dict(heirs)

    def resolve(self, node: Any) -> Any:
        """What a node stands for. What is written beside a reference wins."""
        for _ in range(MAX_HOPS):
            if not isinstance(node, Mapping) or "$ref" not in node:
                return node
            beside = {key: value for key, value in node.items() if key != "$ref"}
            node = self._follow(node["$ref"])
            node = {**node, **beside} if beside and isinstance(node, Mapping) else node
        raise ConfigError(f"the reference {node.get('$ref')!r} leads back to itself.")

    def beside(self, reference: str, name: str) -> str:
        """A discriminator's mapping holds names, or references from its own file."""
        if not re.search(r"[#/]|\.(?:json|ya?ml)$", name):
            return SCHEMAS + name
        own, (file, _, pointer) = reference.partition("#")[0], name.partition("#")
        path = os.path.normpath(Path(own).parent / file) if file else own
        return f"{path}#{pointer}"

    def _follow(self, reference: str) -> Any:
        file, _, pointer = reference.partition("#")
        if len(urlsplit(file).scheme) > 1 or file.startswith("//"):
            raise ConfigError(f"{reference!r} is never fetched. Save it, and refer to the file.")
        node = self._file(self._path.parent / unquote(file)) if file else self.root
        try:
            if pointer[:1] not in ("", "/"):
                raise LookupError
            for step in unquote(pointer).split("/")[1:]:
                step = step.replace("~1", "/").replace("~0", "~")
                node = node[int(step) if isinstance(node, list) else step]
        except (LookupError, TypeError, ValueError):
            raise ConfigError(f"the reference {reference!r} leads nowhere.") from None
        return node

    def _file(self, path: Path) -> Any:
        path = Path(os.path.normpath(path))
        if path not in self._files:
            self._files[path] = files.load(path)
            _anchor(self._files[path], path, set())
        return self._files[path]


def _anchor(node: Any, path: Path, seen: set[int]) -> None:
    """Make another file's references mean the same from anywhere."""
    if not isinstance(node, dict | list) or id(node) in seen:
        return
    seen.add(id(node))
    if isinstance(node, dict) and isinstance(node.get("$ref"), str) and "//" not in node["$ref"]:
        file, _, pointer = node["$ref"].partition("#")
        node["$ref"] = f"{os.path.normpath(path.parent / file) if file else path}#{pointer}"
    for each in node.values() if isinstance(node, dict) else node:
        _anchor(each, path, seen)
