"""What the model may see of a result: plain JSON, of bounded size, with only chosen fields."""

import dataclasses
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from pathlib import PurePath
from typing import Any, get_origin
from uuid import UUID

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_jsonable_python

from recado.errors import ConfigError
from recado.text import clean
from recado.tools import frames, shapes
from recado.tools.hooks import SUBJECT, Hook
from recado.tools.scope import Scope

CUT = "[cut: the rest is too long]"
MAX_DEPTH = 32
_MAX_BITS = 4000  # Python refuses to print whole numbers that are much longer.
_SCALARS = (str, int, float, bytes, date, time, timedelta, Decimal, UUID, Enum, PurePath)
_AS_TEXT: dict[type, Callable[[Any], str]] = {
    Decimal: str,
    date: str,
    UUID: str,
    datetime: to_jsonable_python,
}
_COMPOUND: Any = object()


class ResultEncoder:
    """Turns one value into JSON. It stops reading where the size runs out, and marks the place.

    `shows` holds `show=` hooks under a class, or under the `identity` of an object.
    """

    def __init__(self, scope: Scope, shows: Mapping[Any, Hook], size: int) -> None:
        self._scope = scope
        self._shows = shows
        self._room = size

    async def json(self, value: Any, depth: int = 0, shown: Any = None) -> Any:
        plain = self._scalar(value)
        return await self._compound(value, depth, shown) if plain is _COMPOUND else plain

    def _scalar(self, value: Any) -> Any:
        """Not a coroutine, since most values of a large result end here."""
        kind = type(value)
        if kind is str or kind in _AS_TEXT:
            text = value if kind is str else _AS_TEXT[kind](value)
            self._room -= len(text) + 4
            return clean(text if self._room >= 0 else text[: self._room] + CUT)
        if kind is int and (bits := value.bit_length()) < _MAX_BITS:
            self._room -= bits // 3 + 4
            return value
        if kind is float:
            self._room -= len(repr(value)) + 4
            # NaN is how a data frame says that a number is missing.
            return value if math.isfinite(value) else None if math.isnan(value) else str(value)
        self._room -= 4
        return value if value is None or kind is bool else _COMPOUND

    async def _compound(self, value: Any, depth: int, shown: Any = None) -> Any:
        kind = type(value)
        if depth > MAX_DEPTH:
            return "[cut: nested too deeply]"
        if self._shows and kind is not shown and (show := self._show_for(value)):
            return await self.json(await self._scope.call(show, {SUBJECT: value}), depth + 1, kind)
        if kind not in (dict, list, tuple):
            value = self._simplify(value)
            if not isinstance(value, dict) and not _is_sequence(value):
                return await self.json(value, depth + 1)
        if isinstance(value, dict):
            return await self._object(value, depth + 1)
        return await self._array(value, depth + 1)

    async def _object(self, value: dict[Any, Any], depth: int) -> dict[str, Any]:
        shown: dict[str, Any] = {}
        for key, each in value.items():
            if self._room <= 0:
                return {**shown, "…": CUT}
            if type(key) is str and key.isidentifier() and (size := len(key) + 4) < self._room:
                self._room -= size
            else:
                key = str(await self.json(key, depth))
            plain = self._scalar(each)
            shown[key] = await self._compound(each, depth) if plain is _COMPOUND else plain
        return shown

    async def _array(self, value: Iterable[Any], depth: int) -> list[Any]:
        shown: list[Any] = []
        for each in value:
            if self._room <= 0:
                return [*shown, CUT]
            plain = self._scalar(each)
            shown.append(await self._compound(each, depth) if plain is _COMPOUND else plain)
        return shown

    def _show_for(self, value: Any) -> Hook | None:
        for key in (identity(value), *type(value).__mro__):
            if key in self._shows:
                return self._shows[key]
        return None

    def _simplify(self, value: Any) -> Any:
        """One step towards JSON."""
        kind: type = type(value)
        if (names := _chosen_fields(kind)) is not None:
            return {name: getattr(value, name) for name in names}
        if shapes.is_orm(kind):
            raise ConfigError(unshowable(kind))
        if (simpler := frames.simplify(value)) is not value:
            return simpler
        if isinstance(value, BaseModel):
            return self._model(value)
        if isinstance(value, bytes | bytearray | memoryview):
            return f"[{len(value)} bytes]"
        if kind.__name__ == "__proxy__":  # Django's lazy text.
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
        if hasattr(value, "_asdict"):
            return dict(value._asdict())
        if _is_sequence(value):
            return value
        try:
            return to_jsonable_python(value)
        except PydanticSerializationError:
            raise ConfigError(unshowable(kind)) from None

    def _model(self, model: BaseModel) -> Any:
        """The model's own exclusions and serializers apply, except over a guarded object."""
        dumped = model.model_dump(by_alias=False, warnings=False)
        if not isinstance(dumped, dict):
            return model.root if self._guards(getattr(model, "root", None)) else dumped
        for key in dumped:  # Computed fields too.
            if self._guards(value := getattr(model, key, None)):
                dumped[key] = value
        return dumped

    def _guards(self, value: Any) -> bool:
        if value is None or isinstance(value, _SCALARS):
            return False
        kind: type = type(value)
        if frames.library_of(kind):  # Pydantic would iterate over it, or not know it.
            return True
        # What an iterator holds can't be known without using it up.
        if shapes.is_orm(kind) or self._show_for(value) or isinstance(value, Iterator):
            return True
        if isinstance(value, list | tuple | deque | set | frozenset):
            return any(map(self._guards, value))
        if isinstance(value, Mapping):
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


@lru_cache(maxsize=1024)
def _chosen_fields(kind: type) -> list[str] | None:
    """Of a class that is just a dataclass. A pydantic one may exclude some, as a model may."""
    if not dataclasses.is_dataclass(kind) or shapes.is_orm(kind):
        return None
    if issubclass(kind, (*_SCALARS, Mapping)):
        return None
    declared = getattr(kind, "__pydantic_fields__", {})
    excluded = {name for name, field in declared.items() if field.exclude}
    return [field.name for field in dataclasses.fields(kind) if field.name not in excluded]


def _is_sequence(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def unshowable(kind: type) -> str:
    return (
        f"a {kind.__name__} can't be shown to the model safely. Give its Resource a show=, or "
        "return a dict, dataclass or pydantic model with the fields that you choose."
    )


def require_showable(annotation: Any, shows: Mapping[Any, Hook]) -> None:
    """Refuse, at start-up, a type that `ResultEncoder` would refuse later."""

    def settled(part: Any) -> bool:
        return shapes.is_class(part) and any(kind in shows for kind in part.__mro__)

    for part in shapes.walk(annotation, settled):
        if not shapes.is_class(part) or get_origin(part) or settled(part):
            continue
        known = (
            issubclass(part, (*_SCALARS, type(None), Iterable)) or shapes.fields(part) is not None
        )
        library = part.__module__.partition(".")[0] in ("pydantic", "pydantic_core", "ipaddress")
        if shapes.is_orm(part) or not (known or library or frames.library_of(part)):
            raise ConfigError(unshowable(part))
