"""`Day`: a date that also accepts the user's own words, which code resolves."""

import re
from datetime import date, datetime
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationInfo, WithJsonSchema

from recado.tools.calendar import read_day
from recado.tools.resource import Loading

_ISO = re.compile(r"\d{4}-\d\d-\d\d")


def _resolve(value: Any, info: ValidationInfo) -> date:
    loading = info.context if isinstance(info.context, Loading) else None
    if isinstance(value, date) and not isinstance(value, datetime):
        return value
    if not isinstance(value, str) or len(value) > 100:
        raise ValueError("should be a day, as a short text")
    if _ISO.fullmatch(value):
        days = [date.fromisoformat(value)]
    elif loading:
        days = read_day(value, loading.user.today(), loading.user.conventions.language)
    else:
        days = read_day(value, date.today())
    if not days:
        raise ValueError(f"{value!r} is not one day. Ask the user which day, unless they said")
    if len(days) > 1:
        readings = " or ".join(f"{day:%A} {day}" for day in days)
        raise ValueError(f"{value!r} could mean {readings}. Ask the user which")
    if loading:
        loading.days.append(days[0])
    return days[0]


Day = Annotated[
    date,
    BeforeValidator(_resolve),
    WithJsonSchema(
        {
            "type": "string",
            "description": "The day in the user's own words, copied as is. Never work out a date.",
        }
    ),
]
