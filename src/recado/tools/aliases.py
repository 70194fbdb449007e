"""The keys under which pydantic reads and writes the fields of a class."""

import dataclasses
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, get_args, get_origin

from pydantic import AliasChoices
from pydantic.fields import FieldInfo

from recado.tools import shapes


@dataclass(frozen=True, slots=True)
class Member:
    name: str
    annotation: Any
    field: FieldInfo
    read_from: list[str]
    dumped_as: str

    @property
    def stored_as(self) -> str:
        """A key that reads back."""
        return self.dumped_as if self.dumped_as in self.read_from else self.read_from[0]


@lru_cache(maxsize=1024)
def members(kind: type) -> list[Member]:
    """Of a model, dataclass, TypedDict or NamedTuple. Any other class has none."""
    config = getattr(kind, "model_config", None) or getattr(kind, "__pydantic_config__", {})
    found = []
    for name, annotation in (shapes.fields(kind) or {}).items():
        field = _field(kind, name, annotation)
        keys = _keys(field.validation_alias) if config.get("validate_by_alias", True) else []
        by_name = config.get("validate_by_name") or config.get("populate_by_name")
        keys += [name] if by_name or field.validation_alias is None else []
        found.append(Member(name, annotation, field, keys, field.serialization_alias or name))
    return found


def _field(kind: type, name: str, annotation: Any) -> FieldInfo:
    notes: list[Any] = [getattr(kind, "__pydantic_fields__", {}).get(name)]
    if dataclasses.is_dataclass(kind):
        notes.append(getattr(kind.__dataclass_fields__.get(name), "default", None))
    annotation = shapes.unqualified(annotation)
    notes += get_args(annotation)[1:] if get_origin(annotation) is Annotated else ()
    return next((note for note in notes if isinstance(note, FieldInfo)), FieldInfo())


def _keys(alias: Any) -> list[str]:
    """A path of several steps is no key, and no schema tells the model of it."""
    if isinstance(alias, AliasChoices):
        return [key for choice in alias.choices for key in _keys(choice)]
    path = getattr(alias, "path", [alias])
    return path[:] if len(path) == 1 and isinstance(path[0], str) else []
