"""Values as people read them, in their language and time zone."""

import dataclasses
from collections.abc import Mapping
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from typing import Any

from babel import Locale, dates, numbers
from pydantic import BaseModel

from recado.lang.phrases import BUILT_IN
from recado.text import visible
from recado.user import User


def readable(value: Any, user: User, labels: Mapping[int, str], spec: str = "") -> str:
    """`labels` holds the name of each loaded resource, under its `id()`."""
    if id(value) in labels:
        return visible(labels[id(value)])
    locale = user.conventions
    if isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(user.zone)
    match value:
        case None:
            return BUILT_IN.say(user, "nothing")
        case bool():
            return BUILT_IN.say(user, "yes" if value else "no")
        case Enum() if not spec and not isinstance(value.value, str):
            return heading(value.name).lower()  # A code such as 2 would tell the approver nothing.
        case Enum():
            return readable(value.value, user, labels, spec)
        case int() | float() | Decimal() if spec or not isinstance(value, int):
            return _number(value, locale, spec)
        case _ if spec:
            return visible(format(value, spec))
        case datetime():
            local = f"{_day(value.date(), locale)}, {readable(value.time(), user, labels)}"
            return f"{local} {_zone(value, user.zone.key)}" if value.tzinfo else local
        case date():
            return _day(value, locale)
        case time():
            clock = dates.format_time(value, "medium" if value.second else "short", locale=locale)
            return f"{clock} {value.tzname() or value.tzinfo}" if value.tzinfo else clock
        case _ if (named := parts(value)) is not None:
            given = [(key, each) for key, each in named.items() if not _is_left_out(value, key)]
            pairs = [(heading(key), _nested(each, user, labels)) for key, each in given]
            return ", ".join(f"{key}: {each}" for key, each in pairs) or BUILT_IN.say(
                user, "nothing"
            )
        case set() | frozenset():
            return readable(sorted(value, key=str), user, labels)
        case list() | tuple():
            return ", ".join(_nested(each, user, labels) for each in value) or BUILT_IN.say(
                user, "nothing"
            )
    # Whole numbers get no separators: as often as not they are ids, years or postcodes.
    return visible(str(value))


def heading(name: Any) -> str:
    return visible(str(name)).replace("_", " ")


def parts(value: Any) -> Mapping[Any, Any] | None:
    """The named parts of a mapping, model or dataclass."""
    if isinstance(value, Mapping):
        return value
    if isinstance(value, BaseModel):
        return dict(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return None


def _is_left_out(value: Any, name: Any) -> bool:
    """To say "email: nothing" of a field that wasn't sent would announce that it is erased."""
    if not isinstance(value, BaseModel) or name in value.model_fields_set:
        return False
    field = type(value).model_fields.get(name)
    return field is not None and field.default is None and getattr(value, name) is None


def _nested(value: Any, user: User, labels: Mapping[int, str]) -> str:
    text = readable(value, user, labels)
    compound = parts(value) is not None or isinstance(value, list | tuple)
    return f"({text})" if compound and id(value) not in labels else text


@lru_cache(maxsize=1024)
def _day(day: date, locale: Locale) -> str:
    return dates.format_date(day, "full", locale=locale)


def _zone(moment: datetime, name: str) -> str:
    """The short name tells apart the two hours that look alike when the clocks go back."""
    short = moment.tzname() or name
    short = short if short.isalpha() else f"UTC{short}"
    return short if short == name else f"{short} ({name})"


def _number(value: float | Decimal, locale: Locale, spec: str) -> str:
    """Every digit is kept, so that no amount is approved rounded."""
    exact = Decimal(str(value))
    if not spec and exact.is_finite() and abs(exact.adjusted()) > 30:
        return str(exact)
    text = format(value, spec) if spec else format(exact, ",f")
    symbols = {",": numbers.get_group_symbol(locale), ".": numbers.get_decimal_symbol(locale)}
    return "".join(symbols.get(character, character) for character in text)
