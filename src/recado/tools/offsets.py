"""A `datetime` that is sent with no offset is in the user's zone.

The offset is added before validation, so that the application's validators see the same instant
as its tool, and it is stored, so that the instant stays the same wherever the user goes.
"""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal, get_args, get_origin
from zoneinfo import ZoneInfo

from pydantic import (
    AwareDatetime,
    FutureDatetime,
    NaiveDatetime,
    PastDatetime,
    RootModel,
    TypeAdapter,
    ValidationError,
)

from recado.text import ISO_DAY
from recado.tools import shapes
from recado.tools.aliases import Member, members
from recado.tools.day import instants, takes_words
from recado.tools.resource import resource_of
from recado.tools.stored import marked

INSTANTS: tuple[Any, ...] = (datetime, AwareDatetime, PastDatetime, FutureDatetime)
_DATETIME = TypeAdapter(datetime)
_OFFSET = re.compile(r"Z|[+-]\d\d:\d\d")
_NAIVE = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+")


class NoSuchTime(ValueError):
    """The user's clocks show this time twice, or never."""


class _Zoned(str):
    """A time that was given its offset here. It still equals the text that it came from.

    Formats 0001 and 0002 hold times with no offset, and approval compares them with these.
    """

    __slots__ = ("naive",)
    naive: str

    def __eq__(self, other: object) -> bool:
        return other in (str(self), self.naive)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


def _zoned(text: str, naive: str) -> _Zoned:
    zoned = _Zoned(text)
    zoned.naive = naive
    return zoned


def with_offsets(annotations: list[Any], sent: Any, zone: ZoneInfo) -> Any:
    """`sent`, which has one of these types, with an offset on each time that lacked one."""
    may_hold_one = ISO_DAY.match(sent) if isinstance(sent, str) else isinstance(sent, list | dict)
    if not may_hold_one or not annotations:
        return sent
    kinds = [kind for annotation in annotations for kind in _kinds(annotation)]
    if isinstance(sent, list):
        return [with_offsets(_items(kinds, at), each, zone) for at, each in enumerate(sent)]
    if isinstance(sent, dict):
        keys = [get_args(kind)[0] for kind in kinds if len(get_args(kind)) == 2]
        values = _values(kinds, sent)
        return {
            with_offsets(keys, key, zone): with_offsets(values(key), each, zone)
            for key, each in sent.items()
        }
    if not any(kind in INSTANTS for kind in kinds):
        return sent
    as_it_is = (str, Any, NaiveDatetime, *([date] if ISO_DAY.fullmatch(sent) else []))
    return sent if any(kind in as_it_is for kind in kinds) else _with_offset(sent, zone)


def _with_offset(text: str, zone: ZoneInfo) -> str:
    try:
        read = _DATETIME.validate_python(text)
    except ValidationError:
        return text  # The parameter's own validation says what is wrong.
    try:
        if read.tzinfo:
            read.astimezone(zone)
            return text
        found = instants(read, zone)
    except OverflowError:
        raise NoSuchTime(f"{text} is out of range") from None
    if len(found) > 1:
        readings = " or ".join(each.isoformat() for each in found)
        raise NoSuchTime(f"the clocks go back, so {text} could mean {readings}. Ask the user which")
    if not found:
        raise NoSuchTime(f"the clocks in {zone.key} skip {text}. Ask the user for another time")
    has_seconds = len(f"{found[0]:%z}") > len("+0100")  # Before standard time. Pydantic refuses it.
    return _zoned((found[0].astimezone(UTC) if has_seconds else found[0]).isoformat(), text)


def keep_offsets(sent: Any, plain: Any) -> Any:
    """The JSON to store, given what `with_offsets` made and how its value was dumped."""
    if isinstance(sent, dict) and isinstance(plain, dict):
        return {key: keep_offsets(sent.get(key), each) for key, each in plain.items()}
    if isinstance(sent, list) and isinstance(plain, list) and len(sent) == len(plain):
        return list(map(keep_offsets, sent, plain))
    if not isinstance(sent, str) or not isinstance(plain, str):
        return plain
    if isinstance(sent, _Zoned) and plain.startswith(sent.naive):
        added = plain.removeprefix(sent.naive)
        if not added or _OFFSET.fullmatch(added):
            return _zoned(plain, sent.naive)
    # A validator took the offset off, perhaps for UTC. Read again, that would be local time.
    dropped = _NAIVE.fullmatch(plain) and _OFFSET.search(sent, len("2040-01-01"))
    return str(sent) if dropped else plain


def _kinds(annotation: Any) -> Iterator[Any]:
    annotation = shapes.unalias(shapes.unqualified(annotation))
    arms = get_args(annotation)
    if get_origin(annotation) is Annotated:
        if not resource_of(annotation) and not takes_words(annotation):
            yield from [NaiveDatetime] if NaiveDatetime in arms else _kinds(arms[0])
    elif shapes.is_union(annotation):
        yield from (kind for arm in arms for kind in _kinds(arm))
    elif shapes.is_class(annotation) and issubclass(annotation, RootModel):
        yield from _kinds(members(annotation)[0].annotation)
    else:
        yield annotation


def _members(kind: Any) -> list[Member]:
    kind = get_origin(kind) or kind
    return members(kind) if shapes.is_class(kind) else []


def _items(kinds: list[Any], at: int) -> list[Any]:
    found: list[Any] = []
    for kind in kinds:
        arms = get_args(kind)
        if get_origin(kind) is tuple and ... not in arms:
            found += arms[at : at + 1]
        else:
            found += [each.annotation for each in _members(kind)[at : at + 1]] or arms[:1]
    return found


def _values(kinds: list[Any], sent: dict[str, Any]) -> Callable[[str], list[Any]]:
    """The types that the value under each key may have."""
    classes = [_members(kind) for kind in kinds]
    pairs = zip(kinds, classes, strict=True)
    anywhere = [arm for kind, fields in pairs if not fields for arm in get_args(kind)[1:2]]
    meant = [each for each in classes if len(kinds) == 1 or all(_has_tag(m, sent) for m in each)]
    defaults = marked(sent)  # The application's own, which stay as they are.
    fields = [
        member
        for each in meant
        for member in each
        if not (member.field.default_factory and member.stored_as in defaults)
    ]
    return lambda key: anywhere + [each.annotation for each in fields if key in each.read_from]


def _has_tag(member: Member, sent: dict[str, Any]) -> bool:
    """False if a `Literal` field tells that another class of a union is meant."""
    if get_origin(member.annotation) is not Literal:
        return True
    return all(sent[key] in get_args(member.annotation) for key in member.read_from if key in sent)
