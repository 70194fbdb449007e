"""`Day` and `Moment`: a date and a time that take the user's own words, which code resolves."""

from datetime import UTC, date, datetime
from typing import Annotated, Any, get_args, get_origin
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, ValidationInfo, WithJsonSchema

from recado.lang.days import read_day, read_moment
from recado.text import ISO_DAY
from recado.tools.resource import Loading

MAX_LENGTH = 100
_UTC = ZoneInfo("UTC")


def _resolve_day(value: Any, info: ValidationInfo) -> date:
    loading = info.context if isinstance(info.context, Loading) else None
    if isinstance(value, date) and not isinstance(value, datetime):
        return value
    if not isinstance(value, str) or len(value) > MAX_LENGTH:
        raise ValueError("should be a day, as a short text")
    today = loading.user.today() if loading else date.today()
    if ISO_DAY.fullmatch(value):
        days = [date.fromisoformat(value)]
    else:
        days = read_day(value, today, loading.user.conventions.language if loading else "")
    if not days:
        raise ValueError(
            f"{value!r} is not one day. Ask the user which day. If they did name one, send it as "
            f"YYYY-MM-DD. Today is {today:%A} {today}"
        )
    if len(days) > 1:
        readings = " or ".join(f"{day:%A} {day}" for day in days)
        raise ValueError(f"{value!r} could mean {readings}. Ask the user which")
    if loading:
        loading.days.append(days[0])
    return days[0]


def _resolve_moment(value: Any, info: ValidationInfo) -> datetime:
    loading = info.context if isinstance(info.context, Loading) else None
    now = loading.user.now() if loading else datetime.now(_UTC)
    zone = loading.user.zone if loading else _UTC
    if isinstance(value, datetime):
        if value.tzinfo and not loading:
            return value  # The application built this model itself.
        readings = [value]
    elif isinstance(value, str) and len(value) <= MAX_LENGTH:
        readings = read_moment(value, now, loading.user.conventions.language if loading else "")
    else:
        raise ValueError("should be a day and a time, as a short text")
    if not readings:
        raise ValueError(
            f"{value!r} is not one day and time. Ask the user for what is missing. If they did "
            f"give both, send them as YYYY-MM-DDTHH:MM. Now is {now:%A %Y-%m-%dT%H:%M}"
        )
    moment = _only_instant(str(value), readings, zone)
    if loading:
        loading.moments.append(moment)
    return moment


def _only_instant(words: str, readings: list[datetime], zone: ZoneInfo) -> datetime:
    if not all(1900 < each.year < 9999 for each in readings):
        raise ValueError(f"{words!r} is out of range")
    found = [instants(each, zone) for each in readings]
    if not any(found):
        raise ValueError(f"the clocks in {zone.key} skip {words!r}. Ask the user for another time")
    # A reading that the clocks skip may still be the one that was meant.
    options = [f"{it:%A} {it.isoformat(timespec='minutes')}" for each in found for it in each]
    options += ["a time that the clocks skip"] * (not all(found))
    if len(options) > 1:
        raise ValueError(f"{words!r} could mean {' or '.join(options)}. Ask the user which")
    return found[0][0]


def instants(moment: datetime, zone: ZoneInfo) -> list[datetime]:
    """When a zone's clocks show a time: never if they skip it, and twice if they go back."""
    if moment.tzinfo:
        return [moment.astimezone(zone)]
    first, second = (moment.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    gap = second.astimezone(UTC) - first.astimezone(UTC)
    return [first] if not gap else [first, second] if gap.days >= 0 else []


_DAY, _MOMENT = BeforeValidator(_resolve_day), BeforeValidator(_resolve_moment)

Day = Annotated[
    date,
    _DAY,
    WithJsonSchema(
        {
            "type": "string",
            "description": "The day in the user's own words, copied as is. Never work out a date.",
        }
    ),
]

Moment = Annotated[
    datetime,
    _MOMENT,
    WithJsonSchema(
        {
            "type": "string",
            "description": "The day and time in the user's own words. Never work out a date.",
        }
    ),
]


def takes_words(annotation: Any) -> bool:
    """Whether it is a `Day` or a `Moment`, with or without further notes."""
    notes = get_args(annotation)[1:] if get_origin(annotation) is Annotated else ()
    return any(note is _DAY or note is _MOMENT for note in notes)
