"""Reads days and times in a user's words, and gives every reading of each.

The user's own language is tried first. Another is loaded only for words that it can't read.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from itertools import product
from typing import Generic, TypeVar

from recado.lang import FALLBACK, Language, language_in, languages
from recado.lang.tokens import tokens_in
from recado.lang.when import DAY, When
from recado.text import fold
from recado.user import User

T = TypeVar("T")
_ISO_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*(?:Z|[+-][\d:]+)?")
_SAMPLE = 2000  # Characters: enough to tell a language, and the most that is cached.


@dataclass(frozen=True, slots=True)
class Mention(Generic[T]):
    words: str  # As `fold` writes them.
    readings: list[T]  # Empty for what doesn't exist, or what code can't work out.
    weekday: int | None = None  # For a weekday alone, which may be that of any week.


def read_day(text: str, today: date, code: str = "en") -> list[date]:
    """The readings of a text that is a day and nothing else, apart from a time on that day."""
    readings = [days for way in _ways(text, today, code) if (days := _days_meant(way))]
    # In "Friday 3 in the afternoon", the 3 is a date only if the weekday doesn't clash with it.
    fewest = min(map(len, readings), default=0)
    return sorted({day for days in readings if len(days) == fewest for day in days})


def read_moment(text: str, now: datetime, code: str = "en") -> list[datetime]:
    """The readings of a text that is a time and nothing else, apart from its day.

    A reading is aware only if the words fix an instant, as "in two hours" and an ISO offset do.
    Any other is a time on the user's clock, which may skip or repeat it.
    """
    if iso := _ISO_MOMENT.fullmatch(text.strip(" .").upper()):
        with suppress(ValueError):
            return [datetime.fromisoformat(iso[0])]
    ways = _ways(text, now.date(), code)
    moments = {moment for way in ways for moment in _moments_meant(way, now)}
    # "Friday 8 in the morning" may have no time in it, if that Friday is the 8th.
    if len(moments) == 1 and any(map(_is_only_a_day, ways)):
        return []
    return sorted(moments, key=lambda moment: moment.replace(tzinfo=None))


def find_days(text: str, user: User, today: date | None = None) -> list[Mention[date]]:
    """Every day that a message mentions."""
    return [
        Mention(words, list(when.days), when.weekday)
        for words, when in _found(text, user, today)
        if when.days is not None
    ]


def find_times(text: str, user: User) -> list[Mention[time]]:
    """Every time of day that a message mentions."""
    found = _found(text, user)
    # The only part of the day in "tonight, a table at 8" says which 8.
    parts = {part for _, when in found for part in when.parts}
    told = parts if len(parts) == 1 else ()
    mentions = []
    for words, when in found:
        if when.clocks is not None or when.from_now:
            clocks = when.clocks or ()
            since = [it for clock in clocks for it in clock.readings(*told) or clock.readings()]
            mentions.append(
                Mention(words, sorted({(datetime.min + it % DAY).time() for it in since}))
            )
    return mentions


def leaves_open(text: str, user: User) -> bool:
    """Whether a message speaks of some time without saying which day: "next week"."""
    return any(when.is_vague for _, when in _found(text, user))


def _found(text: str, user: User, today: date | None = None) -> Sequence[tuple[str, When]]:
    scan = _scan if len(text) <= _SAMPLE else _scan.__wrapped__
    return scan(text, user.locale, today or user.today())


@lru_cache(maxsize=256)  # Several guards read each message.
def _scan(text: str, locale: str, today: date) -> Sequence[tuple[str, When]]:
    user = User("anyone", locale=locale)
    folded, own = " ".join(fold(text).split()), _own(user.conventions.language)
    written = language_in(tokens_in(text[:_SAMPLE]), user)
    found = written.days.find(folded, today)
    return found if found or own is written else own.days.find(folded, today)


@lru_cache(maxsize=256)
def _ways(text: str, today: date, code: str) -> list[list[When]]:
    """Each way to read the whole of a text."""
    text = " ".join(fold(text).split())
    if ways := _own(code).days.read(text, today):
        return ways
    # One language's number is too often another's word, as "once" and "due" are.
    readers = (each.days for each in languages("days.toml").values())
    return [way for it in readers if not it.is_a_number(text) for way in it.read(text, today)]


def _own(code: str) -> Language:
    known = languages("days.toml")
    return known.get(code) or known[FALLBACK]


def _is_only_a_day(way: Sequence[When]) -> bool:
    said = [when.days for when in way if when.days is not None]
    return list(map(len, said)) == [1] and all(when.clocks is None for when in way)


def _days_said(way: Sequence[When]) -> set[date]:
    said = [set(when.days) for when in way if when.days is not None]
    if not said or not all(said):
        return set()
    # "Tuesday (2027-01-05)" says one day twice, and "Monday, Tuesday" says two.
    return set.intersection(*said) or set.union(*said)


def _times_said(way: Sequence[When]) -> set[timedelta]:
    said = [when.clocks for when in way if when.clocks is not None]
    parts = [part for when in way for part in when.parts]
    return {it for clock in said[0] for it in clock.readings(*parts)} if len(said) == 1 else set()


def _days_meant(way: Sequence[When]) -> set[date]:
    """ "Tonight at 1" falls on the next day, which may or may not be the one that is wanted."""
    days, times = _days_said(way), _times_said(way)
    if any(when.from_now is not None for when in way):
        return set()
    if times and min(times) >= DAY:
        days |= {day + DAY for day in days if day < date.max}
    return days


def _moments_meant(way: Sequence[When], now: datetime) -> Iterator[datetime]:
    wall = now.replace(tzinfo=None)
    if any(when.from_now is not None for when in way):
        if len(way) == 1 and way[0].from_now is not None:
            later = now.astimezone(UTC).replace(second=0, microsecond=0) + way[0].from_now
            yield later.astimezone(now.tzinfo)
        return
    times, midnight = _times_said(way), datetime.combine(now.date(), time())
    has_a_day = any(when.days is not None for when in way)
    days = _days_said(way) if has_a_day else set()
    # Once that hour of the morning has gone, "10:30" may be tonight's.
    if times and days <= {now.date()} and midnight + max(times) < wall:
        times = _times_said([_on_either_clock(when) for when in way])
    if not has_a_day:
        today = (midnight + since % DAY for since in times)
        yield from (
            each if each >= wall.replace(second=0, microsecond=0) else each + DAY for each in today
        )
    for day, since in product(days - {date.min, date.max}, times):
        moment = datetime.combine(day, time()) + since
        yield moment
        # One o'clock on Friday night is on Saturday to most people, and on Friday to some.
        if since >= DAY and moment - DAY > wall:
            yield moment - DAY


def _on_either_clock(when: When) -> When:
    clocks = (it._replace(is_24_hour=it.is_24_hour and it.hour < 10) for it in when.clocks or ())
    return when._replace(clocks=tuple(clocks)) if when.clocks else when
