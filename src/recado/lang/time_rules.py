"""The ways to say a time. The words are a language's; their kinds and order are here.

A `clock` is a time wherever it stands. A `bare_clock`, such as "seven thirty", needs an "at" or a
part of the day beside it, unless a time was asked for.
"""

from datetime import date, timedelta

from recado.lang.grammar import Rules
from recado.lang.when import UNITS, Clock, Part, Span, When

rule = Rules()
_ANY = "clock|bare_clock"


@rule("hour", "hour=number")
def _hour(today: date, hour: int) -> Clock | None:
    return Clock(hour) if hour <= 24 else None


@rule("bare_clock", "clock=hour", "about clock=bare_clock")
@rule("marked_hour", "clock=hour_digits hour_mark", "clock=hour oclock", "clock=named_hour")
@rule("clock", "clock=marked_hour", f"clock={_ANY} oclock", "clock=written_clock hour_mark")
@rule("clock", f"at about? clock={_ANY}", "about at? clock=clock", "hour_article clock=clock")
@rule("hour", "hour_article clock=hour")
@rule("bare_clock", "hour_article clock=bare_clock")
def _same(today: date, clock: Clock) -> Clock | None:
    return clock if clock.hour <= 24 else None


@rule("clock", f"at_one clock={_ANY}")
def _at_one(today: date, clock: Clock) -> Clock | None:
    return clock if clock.hour == 1 else None


@rule("marked_hour", "hour=spelled hour_mark")
def _spelled_hour(today: date, hour: int) -> Clock | None:
    return _hour(today, hour)


@rule("clock", "it=packed part=hour_part")
def _packed(today: date, it: tuple[int, int], part: Part) -> Clock | None:
    """As in "1140 am"."""
    return Clock(it[0], timedelta(minutes=it[1]), (part,)) if it[0] <= 12 and it[1] < 60 else None


@rule("bare_clock", "at it=packed", "it=packed hour_mark")
def _packed_alone(today: date, it: tuple[int, int]) -> Clock | None:
    return Clock(it[0], timedelta(minutes=it[1])) if it[0] < 24 and it[1] < 60 else None


@rule("minutes", "count=number unit=unit")
def _counted_minutes(today: date, count: int, unit: Span) -> int | None:
    return count if unit == UNITS["minute"] else None


@rule("past_hour", "digits=two_digits")
def _minutes_in_digits(today: date, digits: str) -> int:
    return int(digits)


@rule("past_hour", "count=spelled")
def _spelled_minutes(today: date, count: int) -> int | None:
    return count if count >= 10 or count == 5 else None


@rule("past_hour", "plus count=number|minutes", "count=minutes", "zero count=spelled")
def _minutes_past(today: date, count: int) -> int:
    return count


@rule("past_hour", "minus count=number|minutes")
def _minutes_short(today: date, count: int) -> int:
    return -count


@rule("bare_clock", "clock=hour minutes=past_hour")
@rule("clock", "clock=marked_hour|hour_and_part minutes=past_hour")
@rule("clock", "minutes=minutes|number past link? clock=hour|marked_hour")
def _past(today: date, clock: Clock, minutes: int) -> Clock | None:
    return (
        clock._replace(past=clock.past + timedelta(minutes=minutes)) if abs(minutes) < 60 else None
    )


@rule("clock", "clock=marked_hour minutes=spelled")
def _just_past(today: date, clock: Clock, minutes: int) -> Clock | None:
    return _past(today, clock, minutes)


@rule("clock", "minutes=minutes to|minutes_to link? clock=bare_clock|marked_hour")
def _short_of(today: date, clock: Clock, minutes: int) -> Clock | None:
    return _past(today, clock._replace(is_24_hour=False), -minutes)


@rule("clock", "minutes=spelled to link? clock=hour|marked_hour")
def _round_minutes_short_of(today: date, clock: Clock, minutes: int) -> Clock | None:
    """ "Nine to five" and "10 to 11" are as likely from one hour to the other."""
    return _short_of(today, clock, minutes) if minutes % 5 == 0 else None


@rule("clock", "minutes=digits to link? clock=hour|marked_hour")
def _many_minutes_short_of(today: date, clock: Clock, minutes: int) -> Clock | None:
    return _round_minutes_short_of(today, clock, minutes) if minutes > max(clock.hour, 12) else None


@rule("clock", "minutes=minutes_of clock=hour|marked_hour")
def _into_the_hour(today: date, clock: Clock, minutes: int) -> Clock | None:
    """As in German, where half of the eighth hour is 7:30."""
    return _short_of(today, clock, 60 - minutes)


@rule("hour_and_part", "clock=hour part=hour_part")
@rule("clock", f"clock={_ANY} link? part=part|hour_part", f"part=part link? clock={_ANY}")
def _in_part(today: date, clock: Clock, part: Part) -> Clock | None:
    if len(clock.parts) > 1 or not clock.readings(part):
        return None
    return clock._replace(parts=(*clock.parts, part))


@rule("clock", "hour=number clock=named_hour")
def _twelve(today: date, hour: int, clock: Clock) -> Clock | None:
    return clock if hour == 12 else None


@rule("time", "clock=clock")
@rule("bare_time", "clock=bare_clock")
def _time(today: date, clock: Clock) -> When:
    return When(clocks=(clock,))


@rule("time", "part=part")
def _part(today: date, part: Part) -> When:
    return When(parts=(part,))


@rule(
    "time",
    f"since link? {_ANY} until link? {_ANY}",
    f"clock through {_ANY}",
    "bare_clock through clock",
    "since|at? clock_range hour_part|hour_mark",
    "since|at clock_range",
    "at minutes hour",
    "after|before|by|excluding link? clock",
)
@rule("bare_time", "clock_range", "after|before|by bare_clock", f"clock until {_ANY}")
def _window(today: date) -> When:
    """No single time, as in "from 9 to 12"."""
    return When(clocks=())


@rule("span", "spans=span and minutes=minutes")
def _and_a_half(today: date, spans: tuple[Span, ...], minutes: int) -> tuple[Span, ...] | None:
    is_hours = spans[0].seconds and spans[0].seconds % 3600 == 0
    return (Span(seconds=spans[0].seconds + minutes * 60),) if is_hours else None


@rule("span", "hours=digits hour_mark minutes=two_digits")
def _hours_and_minutes(today: date, hours: int, minutes: str) -> tuple[Span, ...]:
    return (Span(seconds=hours * 3600 + int(minutes) * 60),)


@rule("date", "date and minutes")
def _and_half_a_week(today: date) -> When:
    return When(days=())


@rule("time", "now", "in spans=spans hence?", "spans=spans hence")
def _from_now(today: date, spans: tuple[Span, ...] = (Span(),)) -> When | None:
    months, days, seconds = spans[0]
    return None if months or days else When(from_now=timedelta(seconds=seconds))


@rule("time", "spans=spans ago", "ago_before spans=spans")
def _ago(today: date, spans: tuple[Span, ...]) -> When | None:
    return _from_now(today, (spans[0].times(-1),))
