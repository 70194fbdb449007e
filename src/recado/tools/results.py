"""What the model may see of a result: plain JSON, of bounded size, with only chosen fields."""

import dataclasses
import math
from collections.abc import Iterable, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any, get_origin
from uuid import UUID

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_jsonable_python

from recado.errors import ConfigError
from recado.text import clean
from recado.tools import shapes
from recado.tools.hooks import SUBJECT, Hook
from recado.tools.scope import Scope

CUT = "[cut: the rest is too long]"
MAX_DEPTH = 32
_MAX_BITS = 4000  # Python refuses to print whole numbers that are much longer.
_SCALARS = (str, int, float, bytes, date, time, timedelta, Decimal, UUID, Enum, PurePath)


class Showing:
    """Turns one value into JSON. It stops reading where the size runs out, and marks the place.

    `shows` holds `show=` hooks under a class, or under the `identity` of an object.
    """

    def __init__(self, scope: Scope, shows: Mapping[Any, Hook], size: int) -> None:
        self._scope = scope
        self._shows = shows
        self._room = size

    async def json(self, value: Any, depth: int = 0, shown: Any = None) -> Any:
        self._room -= 4
        kind = type(value)
        if kind is str:
            self._room -= len(value)
            return clean(value if self._room >= 0 else value[: self._room] + CUT)
        if value is None or kind is bool:
            return value
        if kind is int and value.bit_length() < _MAX_BITS:
            self._room -= value.bit_length() // 3
            return value
        if kind is float:
            self._room -= len(repr(value))
            return value if math.isfinite(value) else str(value)
        if depth > MAX_DEPTH:
            return "[cut: nested too deeply]"
        if self._shows and kind is not shown and (show := self._show_for(value)):
            return await self.json(await self._scope.call(show, {SUBJECT: value}), depth + 1, kind)
        if kind is not dict and kind is not list:
            value = self._simplify(value)
            if not isinstance(value, dict | list) and not _is_sequence(value):
                return await self.json(value, depth + 1)
        if isinstance(value, dict):
            return await self._object(value, depth + 1)
        return await self._array(value, depth + 1)

    async def _object(self, value: dict[Any, Any], depth: int) -> dict[str, Any]:
        shown: dict[str, Any] = {}
        for key, each in value.items():
            if self._room <= 0:
                return {**shown, "…": CUT}
            shown[str(await self.json(key, depth))] = await self.json(each, depth)
        return shown

    async def _array(self, value: Iterable[Any], depth: int) -> list[Any]:
        shown: list[Any] = []
        for each in value:
            if self._room <= 0:
                return [*shown, CUT]
            shown.append(await self.json(each, depth))
        return shown

    def _show_for(self, value: Any) -> Hook | None:
        keys = (identity(value), *type(value).__mro__)
        return next((self._shows[key] for key in keys if key in self._shows), None)

    def _simplify(self, value: Any) -> Any:
        """One step towards JSON."""
        if type(value) in (Decimal, date, UUID):  # The commonest, so they skip the tests below.
            return str(value)
        if isinstance(value, bytes | bytearray | memoryview):
            return f"[{len(value)} bytes]"
        if type(value).__name__ == "__proxy__":  # Django's lazy text.
            return str(value)
        if isinstance(value, Enum):
            return value.value
        if isinstance(value, int):
            return int(value) if value.bit_length() < _MAX_BITS else CUT
        if isinstance(value, str | float):
            return str.__str__(value) if isinstance(value, str) else float(value)
        if isinstance(value, set | frozenset):
            return sorted(value, key=str)  # Or equal terms could compare as changed.
        if isinstance(value, Mapping):
            return dict(value)
        if shapes.is_orm(type(value)):
            raise ConfigError(unshowable(type(value)))
        if isinstance(value, BaseModel):
            return self._model(value)
        if dataclasses.is_dataclass(value):
            return _chosen_fields(value)
        if hasattr(value, "_asdict"):
            return dict(value._asdict())
        if _is_sequence(value):
            return value
        try:
            return to_jsonable_python(value)
        except PydanticSerializationError:
            raise ConfigError(unshowable(type(value))) from None

    def _model(self, model: BaseModel) -> Any:
        """The model's own exclusions and serializers apply, except over a guarded object."""
        dumped = model.model_dump(by_alias=False, warnings=False)
        if not isinstance(dumped, dict):
            return model.root if self._guards(getattr(model, "root", None)) else dumped
        values = {key: getattr(model, key, None) for key in dumped}  # Computed fields too.
        return dumped | {key: value for key, value in values.items() if self._guards(value)}

    def _guards(self, value: Any) -> bool:
        if value is None or isinstance(value, _SCALARS):
            return False
        if shapes.is_orm(type(value)) or self._show_for(value):
            return True
        if isinstance(value, list | tuple):
            return any(map(self._guards, value))
        if isinstance(value, dict):
            return any(map(self._guards, value.values()))
        computed = getattr(type(value), "model_computed_fields", ())
        names = (
            *getattr(value, "__dict__", ()),
            *getattr(value, "__dataclass_fields__", ()),
            *computed,
        )
        return any(self._guards(getattr(value, name, None)) for name in set(names))


def identity(value: Any) -> Any:
    """A dict has no class of its own, so it is known by its keys: a copy is guarded as it is."""
    return frozenset(value) if isinstance(value, dict) else id(value)


def _chosen_fields(value: Any) -> dict[str, Any]:
    """A pydantic dataclass may exclude some, as a model may."""
    declared = getattr(value, "__pydantic_fields__", {})
    excluded = {name for name, field in declared.items() if field.exclude}
    names = (field.name for field in dataclasses.fields(value))
    return {name: getattr(value, name) for name in names if name not in excluded}


def _is_sequence(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def unshowable(kind: type) -> str:
    return (
        f"a {kind.__name__} can't be shown to the model safely. Give its Resource a show=, or "
        "return a dict, dataclass or pydantic model with the fields that you choose."
    )


def require_showable(annotation: Any, shows: Mapping[Any, Hook]) -> None:
    """Refuse, at start-up, a type that `Showing` would refuse later."""

    def settled(part: Any) -> bool:
        return shapes.is_class(part) and any(kind in shows for kind in part.__mro__)

    for part in shapes.walk(annotation, settled):
        if not shapes.is_class(part) or get_origin(part) or settled(part):
            continue
        known = (
            issubclass(part, (*_SCALARS, type(None), Iterable)) or shapes.fields(part) is not None
        )
        library = part.__module__.partition(".")[0] in ("pydantic", "pydantic_core", "ipaddress")
        if shapes.is_orm(part) or not (known or library):
            raise ConfigError(unshowable(part))
