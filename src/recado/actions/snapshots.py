"""A resource's own data, as a digest of each field, so that a change is noticed with no `version=`.

No value is stored: a row may hold what neither the user nor the model may see.
"""

import contextlib
import dataclasses
import hashlib
import sys
import time
from collections.abc import Mapping, Sequence, Set
from datetime import UTC, date, datetime, timedelta
from datetime import time as time_of_day
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from pathlib import PurePath
from types import MemberDescriptorType, SimpleNamespace
from typing import Any
from uuid import UUID

from pydantic import BaseModel

from recado.text import ISO_DAY
from recado.tools import shapes

Snapshot = dict[str, str]
MAX_DEPTH = 64
JUST_NOW = 2.0  # Seconds. A loader may stamp a record with the time of loading.
_STAMP = "~"  # If a field held the present time, this and a digest of the rest of it follow.
_KEYS = "{keys}"  # In a dict, a key that comes or goes is a change too.
_SCALARS = (str, int, float, bytes, date, time_of_day, timedelta, UUID, PurePath, type(None))


def snapshot(thing: Any) -> Snapshot:
    fields = fields_of(thing)
    if fields is None:
        return {"": _digests(thing, None)}
    taken = {name: _digests(value, thing) for name, value in fields.items()}
    return taken | {_KEYS: _digest(sorted(fields))} if isinstance(thing, Mapping) else taken


def differences(then: Snapshot, now: Snapshot) -> list[str]:
    """A field that a deploy has added to a class, or removed, is no change."""
    changed = [name for name in then if name in now and not _is_same(then[name], now[name])]
    return [*changed, *(name for name in now if name not in then)] if _KEYS in changed else changed


def fields_of(thing: Any) -> dict[str, Any] | None:
    """Of an ORM row, the columns that are loaded. Reading any other would run a query."""
    kind: Any = type(thing)
    if isinstance(thing, Mapping):
        return {str(key): value for key, value in thing.items()}
    if isinstance(thing, (*_SCALARS, Decimal, Enum)):
        return None
    if mapper := getattr(kind, "__mapper__", None):
        return {k: v for k, v in vars(thing).items() if k in mapper.column_attrs}
    if shapes.is_django(kind):
        names = {each.attname for each in kind._meta.concrete_fields}
        return {k: v for k, v in vars(thing).items() if k in names}
    if dataclasses.is_dataclass(kind):
        return {each.name: getattr(thing, each.name, None) for each in dataclasses.fields(kind)}
    if isinstance(thing, BaseModel):
        return dict(thing)
    if hasattr(kind, "_asdict"):
        return dict(thing._asdict())
    if hasattr(kind, "keys") and hasattr(kind, "__getitem__"):  # A driver's row.
        return {str(key): thing[key] for key in thing.keys()}  # noqa: SIM118
    attributes = [item for each in kind.__mro__ for item in vars(each).items()]
    slots = [name for name, each in attributes if isinstance(each, MemberDescriptorType)]
    found = {name: getattr(thing, name, None) for name in slots if not name.startswith("__")}
    return found | getattr(thing, "__dict__", {}) or None


def _is_same(then: str, now: str) -> bool:
    return any(old == new for old, new in zip(then.split(_STAMP), now.split(_STAMP), strict=False))


def _digests(value: Any, record: Any) -> str:
    whole = _Reader(record, keeps_stamps=True)
    digest = _digest(whole.plain(value))
    if not whole.saw_stamp:
        return digest
    return digest + _STAMP + _digest(_Reader(record, keeps_stamps=False).plain(value))


class _Reader:
    """Reads one field of a record. It visits each object once, however many refer to it."""

    def __init__(self, record: Any, *, keeps_stamps: bool) -> None:
        self.saw_stamp = False
        self._keeps_stamps = keeps_stamps
        self._module = type(record).__module__
        self._seen: dict[int, tuple[Any, str | None]] = {id(record): (record, None)}

    def plain(self, value: Any, depth: int = 0) -> Any:
        """A value whose `repr` is the same in every process, and after its class is renamed."""
        if isinstance(value, Enum):
            value = value.value
        if _is_now(value):
            self.saw_stamp = True
            if not self._keeps_stamps:
                return _STAMP
        if isinstance(value, datetime) and value.tzinfo:
            return value.astimezone(UTC).isoformat()
        if isinstance(value, Decimal):
            return str(value.normalize())
        if isinstance(value, bytearray | memoryview):
            return bytes(value)
        if isinstance(value, _SCALARS):
            return value if isinstance(value, str | int | float | bytes | None) else str(value)
        if id(value) not in self._seen and depth < MAX_DEPTH:
            self._seen[id(value)] = value, None  # For whatever in it refers back to it.
            self._seen[id(value)] = value, _digest(self._parts(value, depth + 1))
        return self._seen.get(id(value), (value, None))[1]

    def _parts(self, value: Any, depth: int) -> Any:
        """A record may also hold a client or a lock, whose state is none of its data."""
        kind: Any = type(value)
        if hasattr(kind, "tolist"):  # An array, or one of numpy's scalars.
            return self.plain(value.tolist(), depth)
        if isinstance(value, range):
            return repr(value)
        if isinstance(value, Sequence):
            return [self.plain(each, depth) for each in value]
        if isinstance(value, Set):
            return sorted(repr(self.plain(each, depth)) for each in value)
        if _is_declared_data(kind) or kind.__module__ == self._module != "builtins":
            fields = fields_of(value) or {}
        elif callable(value):
            return None
        elif kind.__eq__ is not object.__eq__:  # A value, such as an address or a sum of money.
            secret = getattr(value, "get_secret_value", None)
            if secret or kind.__str__ is not object.__str__:
                return self.plain(secret() if secret else str(value), depth)
            fields = fields_of(value) or {}
        elif _is_the_applications(kind.__module__):
            fields = {k: v for k, v in (fields_of(value) or {}).items() if not k.startswith("_")}
        else:
            return None
        return [(name, self.plain(fields[name], depth)) for name in sorted(fields)]


def _is_declared_data(kind: type) -> bool:
    is_record = issubclass(kind, Mapping | BaseModel | SimpleNamespace)
    return is_record or dataclasses.is_dataclass(kind) or shapes.is_orm(kind)


@lru_cache(maxsize=1024)
def _is_the_applications(module: str) -> bool:
    folders = PurePath(getattr(sys.modules.get(module), "__file__", None) or "").parts
    is_installed = "site-packages" in folders or "dist-packages" in folders
    return not is_installed and module.partition(".")[0] not in sys.stdlib_module_names


def _is_now(value: Any) -> bool:
    if isinstance(value, str) and ISO_DAY.match(value):
        with contextlib.suppress(ValueError):
            value = datetime.fromisoformat(value)
    if isinstance(value, datetime):
        clocks = [datetime.now(value.tzinfo), datetime.now(UTC).replace(tzinfo=value.tzinfo)]
        return any(abs(value - each).total_seconds() < JUST_NOW for each in clocks)
    return isinstance(value, int | float) and time.time() - JUST_NOW < value <= time.time()


def _digest(plain: Any) -> str:
    return hashlib.blake2b(ascii(plain).encode(), digest_size=8).hexdigest()
