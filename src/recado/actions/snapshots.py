"""A resource's own data, as a digest of each field, so that a change is noticed with no `version=`.

No value is stored: a row may hold what neither the user nor the model may see.
"""

import contextlib
import dataclasses
import hashlib
import time
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from datetime import time as time_of_day
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from pydantic import BaseModel

from recado.text import ISO_DAY
from recado.tools import shapes

Snapshot = dict[str, str]
MAX_DEPTH = 6
JUST_NOW = 2.0  # Seconds. A loader may stamp a record with the time of loading.
_STAMP = "~"  # Marks a field that held the present time. It may hold it again.
_KEYS = "{keys}"  # In a dict, a key that comes or goes is a change too.
_SCALARS = (str, int, float, bytes, date, time_of_day, timedelta, UUID, PurePath, type(None))


def snapshot(thing: Any) -> Snapshot:
    fields = fields_of(thing)
    if fields is None:
        return {"": _digest(_plain(thing, ()))}
    taken = {
        name: _STAMP * _is_now(value) + _digest(_plain(value, (thing,)))
        for name, value in fields.items()
    }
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
    slots = [name for each in kind.__mro__ for name in getattr(each, "__slots__", ())]
    found = {name: getattr(thing, name, None) for name in slots if not name.startswith("__")}
    return found | getattr(thing, "__dict__", {}) or None


def _is_same(then: str, now: str) -> bool:
    return then.lstrip(_STAMP) == now.lstrip(_STAMP) or then[0] == now[0] == _STAMP


def _plain(value: Any, above: tuple[Any, ...]) -> Any:
    """A value whose `repr` is the same in every process, and after its class is renamed."""
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).isoformat()
    if isinstance(value, Decimal):
        return str(value.normalize())
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    if isinstance(value, _SCALARS):
        return value if isinstance(value, str | int | float | bytes | None) else str(value)
    if len(above) > MAX_DEPTH or any(value is each for each in above):
        return None
    above = (*above, value)
    if isinstance(value, list | tuple):
        return [_plain(each, above) for each in value]
    if isinstance(value, set | frozenset):
        return sorted(repr(_plain(each, above)) for each in value)
    if _is_data(value, above[0]) and (fields := fields_of(value)):
        return [(name, _plain(fields[name], above)) for name in sorted(fields)]
    return None


def _is_data(value: Any, root: Any) -> bool:
    """A record may also hold a client or a lock, whose state is none of its data."""
    kind = type(value)
    declared = dataclasses.is_dataclass(kind) or isinstance(value, Mapping | BaseModel)
    beside = kind.__module__ == type(root).__module__ or kind.__name__ == "SimpleNamespace"
    return declared or beside or shapes.is_orm(kind)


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
