"""What some words say of a day and a time, before a time zone makes an instant of it."""

from datetime import date, timedelta
from typing import NamedTuple

DAY = timedelta(days=1)


class Part(NamedTuple):
    """A part of the day, in hours. A night runs past 24, into the next day."""

    start: int
    stop: int

    def holds(self, hour: float) -> bool:
        return self.start <= hour < self.stop or self.start <= hour % 24 < self.stop


# Each is as wide as anyone uses it. Twelve "in the morning" may be either twelve.
PARTS = {
    "am": Part(0, 12),
    "pm": Part(12, 24),
    "early": Part(0, 8),
    "morning": Part(0, 13),
    "midday": Part(11, 16),
    "afternoon": Part(12, 22),
    "evening": Part(15, 25),
    "night": Part(17, 30),
}


class Clock(NamedTuple):
    hour: int
    past: timedelta = timedelta()  # Negative in "ten to nine".
    parts: tuple[Part, ...] = ()
    is_24_hour: bool = False

    def readings(self, *others: Part) -> list[timedelta]:
        """Each time since the start of the day that it may mean."""
        parts = (*self.parts, *others)
        if not 1 <= self.hour <= 12 or (self.is_24_hour and not parts):
            hours = [self.hour, self.hour + 24]
        else:
            hours = [self.hour % 12 + half for half in (0, 12, 24)]
        latest = max([24, self.hour + 1, *(part.stop for part in parts)])
        fraction = self.past / timedelta(hours=1)
        return [
            timedelta(hours=hour) + self.past
            for hour in hours
            if hour < latest and all(it.holds(hour) or it.holds(hour + fraction) for it in parts)
        ]


class Span(NamedTuple):
    """A length of time. Months and days go by the calendar, and seconds by the clock."""

    months: int = 0
    days: int = 0
    seconds: int = 0

    def times(self, count: int) -> "Span":
        return Span(*(count * each for each in self))


UNITS = {
    "year": Span(months=12),
    "month": Span(months=1),
    "week": Span(days=7),
    "day": Span(days=1),
    "hour": Span(seconds=3600),
    "minute": Span(seconds=60),
}


class When(NamedTuple):
    """None is what wasn't said. An empty tuple was said, but doesn't exist or can't be read."""

    days: tuple[date, ...] | None = None
    clocks: tuple[Clock, ...] | None = None
    parts: tuple[Part, ...] = ()
    from_now: timedelta | None = None
    is_vague: bool = False
    weekday: int | None = None  # If that is all that was said of the day.
    lacks_month: bool = False  # As "the 12th" does.
