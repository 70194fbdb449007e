"""The ways to say a day. The words are a language's; their kinds and order are here.

Words without a year or a direction look forward. Where people disagree about a phrase, such as
"03/04" or "next Friday" said on a Monday, it has both readings and nothing is guessed.

A `date` is a day wherever it stands. A `bare_date`, such as "15", is one only where a day was
asked for.
"""

from calendar import monthrange
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from itertools import product
from typing import Any

from recado.lang.grammar import Rules
from recado.lang.lexicon import Figures
from recado.lang.when import UNITS, Part, Span, When

rule = Rules()
Period = tuple[Span, int]  # A week, month or year, and how many of them from this one.
Months = tuple[int, ...]  # Counted from the year 0. The nearest that fits is meant.
WEEK = timedelta(7)
_SUNDAY = 6
_LATELY = timedelta(90)
_ON = "which=which? day_word? weekday=weekday|short_weekday?"
_IN_MONTH = "months=in_month? after=which_after?"


def _on(days: Iterable[date]) -> When:
    return When(tuple(sorted(set(days))))


def _valid(year: int, month: int, day: int) -> list[date]:
    try:
        return [date(year, month, day)]
    except ValueError:
        return []


def _nearest(days: list[date], today: date, which: str | None) -> list[date]:
    if which in ("last", "latest"):
        return [each for each in days if each < today][-1:]
    later = which in ("next", "coming")
    return [each for each in days if each > today or (each == today and not later)][:1]


def _agreeing(days: Iterable[date], weekday: int | None) -> When:
    """A weekday beside a date settles a doubt if it fits one reading, and raises one if none."""
    days = sorted(days)
    if weekday is None or not days:
        return _on(days)
    if fitting := [each for each in days if each.weekday() == weekday]:
        return _on(fitting)
    near = min(max(days[0], date.min + WEEK), date.max - WEEK)
    return _on([days[0], near + timedelta((weekday - near.weekday() + 3) % 7 - 3)])


@rule("link", "of|the", "link link")
@rule("filler", "link|day_word")
def _joining(today: date) -> bool:
    return True


@rule("rank", "value=digits suffix")
@rule("of_year", "link? value=year")
@rule("in_month", "link? value=month_from_now")
@rule("place", "value=ordinal|feminine_ordinal|rank")
@rule("bare_date", "by|since|starting|in link? value=date")  # A deadline is still that day.
def _same(today: date, value: Any) -> Any:
    return value


@rule("period", "step=step unit=unit", "unit=unit step=step")
def _period(today: date, step: int, unit: Span) -> Period | None:
    return (unit, step) if unit.months or unit == UNITS["week"] else None


@rule("vague", "period=period", "some_day")
def _some_day(today: date, period: Period | None = None) -> When | None:
    is_near = period is None or (period[0] != UNITS["year"] and period[1] >= 0)
    return When(is_vague=True) if is_near else None


@rule("of_year", "link? period=period")
def _year_from_now(today: date, period: Period) -> int | None:
    return today.year + period[1] if period[0] == UNITS["year"] else None


def _full_year(today: date, digits: str) -> int:
    earliest = today.year - 80
    return int(digits) if len(digits) == 4 else earliest + (int(digits) - earliest) % 100


def _in_year(today: date, year: int | None, month: int, day: int, which: str | None) -> list[date]:
    if year is not None:
        return _valid(year, month, day)
    days = [each for n in range(-4, 5) for each in _valid(today.year + n, month, day)]
    return _nearest(days, today, which)


def _dated(
    today: date,
    orders: Sequence[tuple[int, int]],
    year: int | None,
    weekday: int | None = None,
    which: str | None = None,
) -> When:
    days = {day for each in orders for day in _in_year(today, year, *each, which)}
    if weekday is not None and all(day.weekday() != weekday for day in days):
        gone = [day for each in orders for day in _in_year(today, year, *each, "last")]
        # "Wednesday, 30 December", said in January, may be the one just gone.
        if gone := [it for it in gone if it.weekday() == weekday and today - it < _LATELY]:
            return _on([*gone, *days])
    return _agreeing(days, weekday)


@rule("day_and_month", "day=number of|dash? month=month", "day=rank in month=month")
@rule("day_and_month", "day=rank|ordinal link? month=month")
@rule("bare_day_and_month", "day=number link month=month")  # Not in "a table for 2 on May 9".
@rule("day_and_month", "month=month link? day=digits|rank|ordinal")
@rule("day_and_month", "month=month link day_mark day=digits|rank")
@rule("bare_day_and_month", "month=month day=spelled")  # "I may one day" names no day in May.
def _day_and_month(today: date, day: int, month: int) -> tuple[int, int]:
    return month, day


@rule("date", f"{_ON} link|day_mark? day_word? it=day_and_month year=of_year? after=which_after?")
@rule("bare_date", f"{_ON} link? it=bare_day_and_month year=of_year?")
def _named_month(
    today: date,
    it: tuple[int, int],
    year: int | None = None,
    weekday: int | None = None,
    which: str | None = None,
    after: str | None = None,
) -> When:
    return _dated(today, [it], year, weekday, which or after)


@rule("bare_date", "weekday=weekday|short_weekday? link? it=day_and_month link? year=two_digits")
def _short_year(today: date, it: tuple[int, int], year: str, weekday: int | None = None) -> When:
    """A number up to 24 could as well be an hour."""
    return _agreeing(_valid(_full_year(today, year), *it) if int(year) > 24 else [], weekday)


@rule("date", "period=period link? it=day_and_month")
def _in_named_year(today: date, period: Period, it: tuple[int, int]) -> When | None:
    year = _year_from_now(today, period)
    return None if year is None or year < today.year else _dated(today, [it], year)


@rule("bare_date", "link|day_word? day=digits of month=digits year=of_year?")
@rule("date", "weekday=weekday? link? day=digits ordinal_dot month=digits ordinal_dot year=year?")
def _numbered_month(
    today: date, day: int, month: int, year: int | None = None, weekday: int | None = None
) -> When:
    return _dated(today, [(month, day)], year, weekday)


@rule("date", "weekday=weekday|short_weekday? link? it=year_first")
def _year_first(today: date, it: tuple[int, int, int], weekday: int | None = None) -> When:
    return _agreeing(_valid(*it), weekday)


@rule("date", "year=year link month=month link day=digits")
def _year_then_month(today: date, year: int, month: int, day: int) -> When:
    return _on(_valid(year, month, day))


@rule("date", f"{_ON} link? it=numeric year=of_year? after=which_after?")
@rule("bare_date", f"{_ON} link? it=pair")
def _numeric(
    today: date,
    it: Figures,
    year: int | None = None,
    weekday: int | None = None,
    which: str | None = None,
    after: str | None = None,
) -> When | None:
    year = _full_year(today, it.year) if it.year else year
    orders = [(it.second, it.first), (it.first, it.second)]
    if it.is_day_first and (it.second <= 12 or weekday is not None):
        orders.pop()
    when = _dated(today, orders, year, weekday, which or after)
    if weekday is None or not it.may_be_a_time:
        return when
    # "Friday 10-12" is a date only if it can be one, and may be this Friday's hours even then.
    return _on([*when.days, *(_weekday(today, weekday, which).days or ())]) if when.days else None


@rule("bare_date", "link|day_word first=digits second=digits year=year?")
def _spaced(today: date, first: int, second: int, year: int | None = None) -> When:
    return _dated(today, [(first, second), (second, first)], year)


@rule("date", "weekday=weekday link? it=dotted_pair", "the|day_mark|day_word it=dotted_pair")
def _marked_pair(today: date, it: Figures, weekday: int | None = None) -> When | None:
    """With no such word before it, "12.03" may be a price."""
    when = _numeric(today, it, weekday=weekday)
    return when if when and when.days else None


@rule("date", "weekday=weekday|short_weekday? link? it=pair ordinal_dot")
def _two_ordinals(today: date, it: Figures, weekday: int | None = None) -> When:
    """Where a dot marks an ordinal, "3.4." is the third of the fourth."""
    return _dated(today, [(it.second, it.first)], None, weekday)


@rule("months", "month=month year=of_year?")
def _months_named(today: date, month: int, year: int | None = None) -> Months:
    years = [today.year, today.year + 1] if year is None else [year]
    return tuple(each * 12 + month - 1 for each in years)


@rule("month_from_now", "period=period")
def _month_from_now(today: date, period: Period) -> Months | None:
    return (_month_of(today) + period[1],) if period[0] == UNITS["month"] else None


@rule("month_from_now", "unit=unit")
def _any_month(today: date, unit: Span) -> Months | None:
    return (_month_of(today), _month_of(today) + 1) if unit == UNITS["month"] else None


def _month_of(day: date) -> int:
    return day.year * 12 + day.month - 1


def _days_of(month: int) -> list[date]:
    return [day for number in range(1, 32) for day in _valid(month // 12, month % 12 + 1, number)]


@rule(
    "date",
    f"which=which? weekday=weekday link? day_word? day=digits|rank {_IN_MONTH}",
    f"day_mark|day_word day=digits|rank {_IN_MONTH}",
    f"the day=rank {_IN_MONTH}",
    f"day=digits day_suffix {_IN_MONTH}",
    "day=number|rank|ordinal of link? months=month_from_now",
    f"day_word day=spelled {_IN_MONTH}",
)
@rule("bare_date", "weekday=weekday|short_weekday? link|day_mark? day=number|rank|ordinal")
def _day_of_month(
    today: date,
    day: int,
    months: Months | None = None,
    weekday: int | None = None,
    which: str | None = None,
    after: str | None = None,
) -> When | None:
    if months and after:  # That word belongs to the month.
        return None
    among = months or range(_month_of(today) - 2, _month_of(today) + 3)
    days = [each for month in among for each in _valid(month // 12, month % 12 + 1, day)]
    if len(among) == 1:
        return _agreeing(days, weekday)
    nearest, latest = _nearest(days, today, which or after), _nearest(days, today, "last")
    # A weekday that fits only the date just gone may mean that one.
    if [day.weekday() for day in latest] == [weekday] != [day.weekday() for day in nearest]:
        return _on([*latest, *(_agreeing(nearest, weekday).days or ())])
    return _agreeing(nearest, weekday)._replace(lacks_month=not months and weekday is None)


@rule("date", "day_mark day=spelled", "the day=ordinal")
@rule("date", "weekday=weekday the? day=spelled|ordinal")
def _spelled_day(today: date, day: int, weekday: int | None = None) -> When | None:
    """A smaller number more often counts something, or tells the hour."""
    return _day_of_month(today, day, weekday=weekday) if 12 < day <= 31 else None


@rule("date", "period=period link? the|day_word day=digits|rank")
def _in_named_month(today: date, period: Period, day: int) -> When | None:
    months = _month_from_now(today, period)
    return _day_of_month(today, day, months) if months and period[1] >= 0 else None


@rule("date", "day=date open weekday=weekday|short_weekday close")
@rule("date", "weekday=weekday open day=date close")
def _in_brackets(today: date, day: When, weekday: int) -> When | None:
    return None if day.parts else _agreeing(day.days or (), weekday)


@rule(
    "date",
    "place=place weekday=weekday in? link? months=months|month_from_now",
    "place=place day_word in? link? months=months|month_from_now",
    "final weekday=weekday in? link? months=months|month_from_now",
    "final day_word in? link? months=months|month_from_now",
    "final of link? months=months|month_from_now",
)
def _place_in_month(
    today: date, months: Months, place: int = 0, weekday: int | None = None
) -> When:
    """The first Friday of a month, or with no place its last."""
    days = []
    for month in months:
        fitting = [day for day in _days_of(month) if weekday in (None, day.weekday())]
        days += fitting[place - 1 :][:1]
    return _on(days if len(months) == 1 else _nearest(days, today, None))


@rule("date", "weekday=weekday link? period=period", "period=period link? weekday=weekday")
def _weekday_of_week(today: date, weekday: int, period: Period) -> When:
    if period[0] != UNITS["week"]:
        return _on([])
    day = today + timedelta(weekday - today.weekday()) + period[1] * WEEK
    # For some people a Sunday ends the week, and for others it begins one.
    return _on([day, day + WEEK] if today.weekday() == _SUNDAY != weekday else [day])


@rule("date", "which=which? weekday=weekday", "which? weekday=weekday which=which_after")
@rule("bare_date", "which=which? weekday=short_weekday")
def _weekday(today: date, weekday: int, which: str | None = None) -> When:
    day = today + timedelta(weekday - today.weekday())
    if which == "latest":
        return _on([day if day < today else day - WEEK])
    if which == "last":
        return _on([day - WEEK, day] if day < today else [day - WEEK])
    coming = day if day > today else day + WEEK
    if which is None:
        return When((today, coming) if day == today else (coming,), weekday=weekday)
    if day == today:
        return _on([today if which == "this" else coming])
    disputed = which == "next" and (day > today or coming - today == timedelta(1))
    return _on([coming, coming + WEEK] if disputed else [coming])


@rule("date", "offset=relative", "offset=relative link? weekday=weekday")
def _relative(today: date, offset: int, weekday: int | None = None) -> When:
    return _agreeing([today + timedelta(offset)], weekday)


@rule("date", "it=relative_part")
def _relative_part(today: date, it: tuple[int, Part]) -> When:
    return When((today + timedelta(it[0]),), parts=it[1:])


@rule("date", "which=which? it=weekday_part")
def _weekday_part(today: date, it: tuple[int, Part], which: str | None = None) -> When:
    return _weekday(today, it[0], which)._replace(parts=it[1:])


@rule("date", "day=date of? part=day_part")
def _part_of_day(today: date, day: When, part: Part) -> When | None:
    return None if day.parts else day._replace(parts=(part,))


@rule("span", "count=number unit=unit", "one unit=unit")
def _span(today: date, unit: Span, count: int = 1) -> tuple[Span, ...]:
    return (unit.times(count),)


@rule("spans", "first=span", "first=span link|and? second=span")
@rule("spans", "first=span link|and? second=span link|and? third=span")
def _sum(today: date, **terms: tuple[Span, ...]) -> tuple[Span, ...]:
    return tuple(Span(*map(sum, zip(*each, strict=True))) for each in product(*terms.values()))


def _moved(days: Iterable[date], spans: Iterable[Span], sign: int) -> When | None:
    moved = []
    for span in spans:
        if span.seconds:
            return None
        for day in days:
            year, month = divmod(_month_of(day) + sign * span.months, 12)
            if 100 < year < 9900:
                same = date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))
                moved.append(same + timedelta(sign * span.days))
    return _on(moved)


@rule(
    "date", "in spans=spans hence?", "spans=spans hence", "spans=spans after|since link? day=date"
)
@rule("date", "in spans=spans after|since link? day=date")
def _later(today: date, spans: tuple[Span, ...], day: When | None = None) -> When | None:
    return _moved([today] if day is None else day.days or (), spans, 1)


@rule("date", "day_word after link? day=date")
def _day_after(today: date, day: When) -> When | None:
    return _later(today, (UNITS["day"],), day)


@rule("date", "day_word before link? day=date")
def _day_before(today: date, day: When) -> When | None:
    return _earlier(today, (UNITS["day"],), day)


@rule("date", "spans=spans ago", "ago_before spans=spans", "spans=spans before link? day=date")
def _earlier(today: date, spans: tuple[Span, ...], day: When | None = None) -> When | None:
    return _moved([today] if day is None else day.days or (), spans, -1)


@rule(
    "date",
    "unit? after|before link? date",
    "excluding link? date",
    "picking|ordinal|feminine_ordinal date",
    "spelled weekday hence",
    "date shifting",
    "date of|in link? months|month_from_now|some_day",
    "date of|in link? picking unit",
    "day_mark|day_word digits of digits",
)
def _shifted(today: date) -> When:
    """Words that make it another day, or no single one: "the Friday after next"."""
    return _on([])


@rule("aside", "the|day_mark|day_word|at? number|numeric|pair measure")
@rule("aside", "the|day_mark? place ranked", "street day_and_month of_year?")
def _aside(today: date) -> When:
    """No day at all, though some of its words would be one: "the 3rd floor"."""
    return When()


@rule("date", "weekday=weekday link? day=rank ranked")
def _date_or_aside(today: date, weekday: int, day: int) -> When:
    """ "Friday the 15th time 3 pm" names a date, and "Friday, the 2nd option" doesn't."""
    both = _weekday(today, weekday), _day_of_month(today, day, weekday=weekday) or When()
    return _on(each for when in both for each in when.days or ())


@rule("date", "date in count=number")
def _idiom(today: date, count: int) -> When | None:
    """ "Today in eight" is a week on, in several languages."""
    return _on([]) if count in (8, 15) else None


@rule("date", "spans=span link day=date")
def _a_week_on(today: date, day: When, spans: tuple[Span, ...]) -> When | None:
    return _on([]) if spans[0].days in (7, 14) else None


@rule("date", "day=date in spans=span")
def _weeks_on(today: date, day: When, spans: tuple[Span, ...]) -> When | None:
    """ "Friday in two weeks" is counted from this Friday by some, and from today by others."""
    if day.days == (today,):
        return _moved([today], spans, 1)
    return None if spans[0].seconds else _on([])
