"""Finds days in Spanish or English words, and gives every reading of each.

Words without a year or a direction look forward. Where people disagree about a phrase, such as
"03/04" or "next Friday" said on a Monday, both readings are returned and nothing is guessed.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache, partial

from recado.text import fold
from recado.tools.daywords import (
    ARTICLES,
    CARDINALS,
    MONTHS,
    OFFSETS,
    ORDINALS,
    SHORT_WEEKDAYS,
    WEEKDAYS,
)

__all__ = ["WEEKDAYS", "Mention", "find_days", "leaves_open", "read_day"]

Parts = dict[str, str]  # The named groups of a form that took part in its match.
Reader = Callable[[Parts, date], list[date]]
WEEK = timedelta(7)
_SUNDAY = 6
_NUMBERS = CARDINALS | ORDINALS | ARTICLES
_ALL_WEEKDAYS = WEEKDAYS | SHORT_WEEKDAYS


@dataclass(frozen=True, slots=True)
class Mention:
    words: str
    readings: list[date]  # Empty for a day that doesn't exist, or that code can't work out.


def find_days(text: str, today: date) -> list[Mention]:
    """Every day that a message mentions."""
    return _scan(text, today)[0]


def read_day(text: str, today: date, language: str = "en") -> list[date]:
    """The readings of a text that is a day and nothing else."""
    text = " ".join(fold(text).split()).strip(" .")
    if language == "es" and (doubt := re.fullmatch(r"mar\.? (\d\d?)", text)):
        both = (f"martes {doubt[1]}", f"{doubt[1]} de marzo")
        return sorted({day for each in both for day in read_day(each, today)})
    mentions, rest = _scan(_spelled_out(text), today)
    readings = [set(mention.readings) for mention in mentions]
    if not readings or not all(readings) or re.sub(_FILLER, "", rest):
        return []
    # "martes (2027-01-05)" says one day twice; "lunes, martes" says two.
    return sorted(set.intersection(*readings) or set.union(*readings))


def leaves_open(text: str) -> bool:
    """Whether a message speaks of some time without saying which day: "next week"."""
    return re.search(_VAGUE, fold(text)) is not None


def _spelled_out(text: str) -> str:
    """Short forms that are days when a day was asked for, though not in running text."""
    if bare := re.fullmatch(rf"(?:the |el )?({_DAY})", text):
        return f"dia {bare[1]}"
    if re.search(r"\d", text):
        return text
    names = {number: name for name, number in WEEKDAYS.items()}
    return re.sub(rf"\b{_any(SHORT_WEEKDAYS)}\b", lambda m: names[SHORT_WEEKDAYS[m[0]]], text)


def _scan(text: str, today: date) -> tuple[list[Mention], str]:
    """The mentions, and the text that is left."""
    mentions = []

    def take(read: Reader, match: re.Match[str]) -> str:
        before = re.search(_SHIFTS_BEFORE, match.string[max(match.start() - 40, 0) : match.start()])
        after = re.match(_SHIFTS_AFTER, match.string[match.end() : match.end() + 40])
        words = "".join(each[0] for each in (before, match, after) if each)
        parts = {name: part for name, part in match.groupdict().items() if part}
        mentions.append(
            Mention(words, [] if before or after else _agree(read(parts, today), parts))
        )
        return ";"

    rest = _without_times(" ".join(fold(text).split()))
    for form, read in _forms():
        rest = form.sub(partial(take, read), rest)
    return mentions, rest


def _without_times(text: str) -> str:
    # "Tonight at 1" falls on the next day, so there the hour is left to be refused.
    if not re.search(r"night|noche", text):
        text = re.sub(_CLOCK, " ", text)
    return " ".join(re.sub(_TIME_OF_DAY, " ", text).split())


def _number(text: str) -> int:
    return int(text) if text.isdecimal() else _NUMBERS[text]


def _valid(year: int, month: int, day: int) -> list[date]:
    try:
        return [date(year, month, day)]
    except ValueError:
        return []


def _step(parts: Parts) -> int | None:
    """How many weeks, months or years from now the words say, if they do."""
    steps = {"gone": -1, "current": 0, "coming": 1}
    return next((step for name, step in steps.items() if name in parts), None)


def _nearest(days: list[date], parts: Parts, today: date) -> list[date]:
    if "last" in parts or "past" in parts:
        return [each for each in days if each < today][-1:]
    return [each for each in days if each > today or (each == today and "next" not in parts)][:1]


def _in_year(parts: Parts, month: int, day: int, today: date) -> list[date]:
    if len(year := parts.get("year", "")) == 2:
        earliest = today.year - 80
        return _valid(earliest + (int(year) - earliest) % 100, month, day)
    if year:
        return _valid(int(year), month, day)
    if (step := _step(parts)) is not None:
        return _valid(today.year + step, month, day)
    days = [each for n in range(-4, 5) for each in _valid(today.year + n, month, day)]
    return _nearest(days, parts, today)


def _iso(parts: Parts, today: date) -> list[date]:
    return _valid(int(parts["year"]), int(parts["month"]), int(parts["day"]))


def _named_month(parts: Parts, today: date) -> list[date]:
    return _in_year(parts, MONTHS[parts["month"]], _number(parts["day"]), today)


def _numeric(parts: Parts, today: date) -> list[date]:
    one, other = int(parts["one"]), int(parts["other"])
    return sorted({*_in_year(parts, one, other, today), *_in_year(parts, other, one, today)})


def _day_of_month(parts: Parts, today: date) -> list[date]:
    now, step = today.year * 12 + today.month - 1, _step(parts)
    months = range(now - 2, now + 3) if step is None else [now + step]
    days = [each for m in months for each in _valid(m // 12, m % 12 + 1, _number(parts["day"]))]
    return _nearest(days, parts, today) if step is None else days


def _in_this_week(parts: Parts, today: date) -> date:
    return today + timedelta(WEEKDAYS[parts["weekday"]] - today.weekday())


def _weekday_of_week(parts: Parts, today: date) -> list[date]:
    day = _in_this_week(parts, today) + (_step(parts) or 0) * WEEK
    # For some people a Sunday ends the week, and for others it begins one.
    disputed = today.weekday() == _SUNDAY and day.weekday() != _SUNDAY
    return [day, day + WEEK] if disputed else [day]


def _weekday(parts: Parts, today: date) -> list[date]:
    day = _in_this_week(parts, today)
    if "recent" in parts:
        return [day if day < today else day - WEEK]
    if "last" in parts or "past" in parts:
        return [day - WEEK, day] if day < today else [day - WEEK]
    if day == today:
        if parts.keys() & {"next", "near", "comes"}:
            return [day + WEEK]
        return [day] if "this" in parts else [day, day + WEEK]
    coming = day if day > today else day + WEEK
    disputed = "next" in parts and (day > today or coming - today == timedelta(1))
    return [coming, coming + WEEK] if disputed else [coming]


def _counted(parts: Parts, today: date) -> list[date]:
    count = _number(parts["count"])
    spans = [count if parts["unit"].startswith("d") else count * 7]
    # "Ocho días" and "quince días" are also how a week and a fortnight are said.
    if parts["count"] in ("ocho", "quince") and parts["unit"] == "dias":
        spans.append(count - 1)
    start = today + timedelta(OFFSETS[parts.get("word", "today")])
    return sorted(start + timedelta(-span if "ago" in parts else span) for span in spans)


def _relative(parts: Parts, today: date) -> list[date]:
    return [today + timedelta(OFFSETS[parts["word"]])]


def _agree(days: list[date], parts: Parts) -> list[date]:
    """A weekday beside a date settles a doubt if it fits one reading, and raises one if none."""
    if "weekday" not in parts or not days:
        return days
    weekday = _ALL_WEEKDAYS[parts["weekday"]]
    if fitting := [each for each in days if each.weekday() == weekday]:
        return fitting
    near = min(max(days[0], date.min + WEEK), date.max - WEEK)
    return sorted([days[0], near + timedelta((weekday - near.weekday() + 3) % 7 - 3)])


def _any(names: Iterable[str]) -> str:
    return "(?:" + "|".join(sorted(names, key=lambda name: (-len(name), name))) + ")"


def _period(english: str, spanish: str) -> str:
    """This, next or last week, month or year."""
    return (
        rf"(?:(?P<coming>next {english}|(?:la )?(?:proxim[ao] {spanish}"
        rf"|{spanish} (?:que viene|que entra|proxim[ao]|entrante)))"
        rf"|(?P<current>this {english}|est[ae] {spanish})"
        rf"|(?P<gone>last {english}|(?:la )?{spanish} pasad[ao]))"
    )


_SUFFIX = r"(?:st|nd|rd|th|ero|ro|\.?o|°)?"
_DAY = rf"(?P<day>\d\d?|{_any(CARDINALS | ORDINALS)}){_SUFFIX}"
_RANK = rf"(?P<day>\d\d?|{_any(ORDINALS)}){_SUFFIX}"  # "I may one day" names no day in May.
_MONTH = rf"(?P<month>{_any(MONTHS)})\.?"
_WEEKDAY = rf"(?P<weekday>{_any(WEEKDAYS)})"
_WORD = rf"(?P<word>{_any(OFFSETS)})"
_COUNT = rf"(?P<count>\d{{1,3}}|{_any(CARDINALS | ARTICLES)}) (?P<unit>days?|dias?|weeks?|semanas?)"
_WHICH = r"(?:(?P<next>next |proximo )|(?P<last>last |past |pasado )|this |este )?(?:dia )?"
_ON = rf"{_WHICH}(?:(?P<weekday>{_any(_ALL_WEEKDAYS)})\.?,? (?:the |dia )?)?"
_PAST = r"(?:(?P<past> pasado| ultimo)|(?P<comes> que viene| proximo))?"
_OF = r",? (?:of |del? )?"
_YEAR = rf"(?:{_OF}(?:(?P<year>\d{{4}})|{_period('year', 'ano')}))?"
_OF_MONTH = rf"(?:{_OF}{_period('month', 'mes')})?"
_OF_WEEK = _period("week", "semana")

_CLOCK = (
    r"\b(?:(?:at|a las?) (?:1\d|2[0-3]|0?\d)(?::\d\d)?(?: ?(?:[ap]m|hs?|horas))?"
    r"|(?<![\w:/.-])(?:1\d|2[0-3]|0?\d)(?::\d\d(?: ?(?:[ap]m|hs?))?| ?(?:[ap]m|hs)"
    r"|(?= de la (?:manana|tarde)))|at noon|al mediodia)(?![\w:/-])"
)
_TIME_OF_DAY = (
    r"\b(?:(?:(?:por|a|de|en) )?la (?:manana|tarde|noche)|(?<=[ao]s |es |do |oy |na )de manana"
    r"|(?:in the |(?<=day )|(?<=row ))(?:morning|afternoon|evening|night))\b"
)
_FILLER = r"\b(?:el|la|al|a|para|del?|dia|mismo|temprano|on|the|for|to|day|please|por favor)\b|\W"
# Around a day, these make it another day or no single one: "the Friday after next".
_SHIFTS_BEFORE = (
    r"\b(?:(?:(?:(?:\w+ )?(?:days?|weeks?|dias?|semanas?) )?(?:after|before|(?:antes|despues) del?)"
    r"|(?:\w+ )?(?:days?|weeks?) from|week on|not|except|excepto|salvo|menos|vispera del?)"
    r"(?: the| el| on)?|every|cada|los|following|previous|other|otro|siguiente"
    r"|first|second|third|fourth|primer|segundo|tercer|cuarto|ultimo) $"
)
_SHIFTS_AFTER = (
    r" (?:(?:(?:of |in )?the week )?(?:after (?:next|that)|before last)|week|siguiente|anterior"
    r"|habil(?:es)?|laborables?|y medi[ao]|and a half|en (?:ocho|quince|8|15)|del \d\d?"
    r"|(?:of|in|del?) (?:(?:the|la) )?(?:following|otra|otro|siguiente|month|mes|semana"
    rf"|(?:next|this|last|este|proximo) (?:month|year|mes|ano)|{_any(MONTHS)}))\b"
)
_VAGUE = (
    r"\b(?:(?:another|other|different|later|earlier|some|any) (?:day|date)|some ?time|weekend"
    r"|(?:next|this) (?:week|month)|otro dia|otra fecha|algun dia|mas adelante|fin de semana|finde"
    r"|(?:proxim[ao]|otra|est[ae]) (?:semana|mes)|(?:semana|mes) (?:que viene|proxim[ao]))\b"
)


@cache
def _forms() -> list[tuple[re.Pattern[str], Reader]]:
    """Longer forms come first: text that one form has taken is not offered to the next."""
    forms: list[tuple[str, Reader]] = [
        (rf"{_ON}(?P<year>\d{{4}})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?:t00:00(?::00)?)?", _iso),
        (rf"{_ON}{_DAY}(?: de | of | |-|/)?(?<![a-z]){_MONTH}{_YEAR}{_PAST}", _named_month),
        (rf"{_ON}(?!ago ){_MONTH} (?:the )?{_RANK}{_YEAR}", _named_month),
        (rf"{_ON}(?P<one>\d\d?)/(?P<other>\d\d?)(?:/(?P<year>\d{{4}}|\d\d))?{_PAST}", _numeric),
        (rf"{_ON}(?P<one>\d\d?)[-.](?P<other>\d\d?)[-.](?P<year>\d{{4}}|\d\d)", _numeric),
        (rf"{_WHICH}{_WEEKDAY},? (?:the |dia )?(?=\d){_DAY}{_OF_MONTH}{_PAST}", _day_of_month),
        (rf"{_WEEKDAY}{_OF}{_OF_WEEK}", _weekday_of_week),
        (rf"{_OF_WEEK},? (?:on |el )?{_WEEKDAY}", _weekday_of_week),
        (rf"(?:in|en|dentro de) {_COUNT}(?:(?:'s?)? time| from (?:now|today))?", _counted),
        (rf"{_COUNT} (?:from now|(?:from|after) {_WORD}|(?P<ago>ago))", _counted),
        (rf"(?P<ago>hace) {_COUNT}", _counted),
        (rf"{_WORD}(?:,? {_WEEKDAY})?", _relative),
        (rf"(?:(?P<next>next )|(?P<near>(?:this |este )?(?:coming|upcoming|proximo) )"
         rf"|(?P<recent>(?:this )?past )|(?P<this>this |este )|(?P<last>last |pasado ))?"
         rf"{_WEEKDAY}{_PAST}", _weekday),
        (rf"(?:the(?= \d\d?(?:st|nd|rd|th))|el dia|[ae]l(?= \d)|dia) {_DAY}{_OF_MONTH}{_PAST}",
         _day_of_month),
        (rf"(?=\d\d?(?:st|nd|rd|th)){_DAY}{_OF_MONTH}", _day_of_month),
    ]  # fmt: skip
    start, end = r"(?<![\w/-])(?<!\d[.,:])", r"(?![\w/]|[-.:]\d)"
    return [(re.compile(f"{start}(?:{form}){end}"), read) for form, read in forms]
