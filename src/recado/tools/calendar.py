"""Finds days in Spanish or English words, and gives every reading of each.

Words without a year or a direction look forward. Where people disagree about a phrase, such as
"03/04" or "next Friday" said on a Monday, both readings are returned and nothing is guessed.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, timedelta

from recado.text import fold


def _numbered(groups: str, start: int) -> dict[str, int]:
    return {name: n for n, group in enumerate(groups.split(), start) for name in group.split("|")}


WEEKDAYS = _numbered(
    "monday|lunes tuesday|martes wednesday|miercoles thursday|jueves friday|viernes "
    "saturday|sabado sunday|domingo",
    0,
)
_SHORT_WEEKDAYS = _numbered(
    "mon|lun tue|tues|mar wed|mie thu|thur|thurs|jue fri|vie sat|sab sun|dom", 0
)
_MONTHS = _numbered(
    "january|enero|jan|ene february|febrero|feb march|marzo|mar april|abril|apr|abr may|mayo "
    "june|junio|jun july|julio|jul august|agosto|aug|ago september|septiembre|setiembre|sep|sept "
    "october|octubre|oct november|noviembre|nov december|diciembre|dec|dic",
    1,
)
_NUMBERS = _numbered(
    "one|a|first|un|una|uno|primero two|second|dos three|third|tres four|fourth|cuatro "
    "five|fifth|cinco six|sixth|seis seven|seventh|siete eight|eighth|ocho nine|ninth|nueve "
    "ten|tenth|diez eleven|eleventh|once twelve|twelfth|doce thirteen|thirteenth|trece "
    "fourteen|fourteenth|catorce fifteen|fifteenth|quince sixteenth|dieciseis "
    "seventeenth|diecisiete eighteenth|dieciocho nineteenth|diecinueve twenty|twentieth|veinte "
    "twenty-first|veintiuno twenty-second|veintidos twenty-third|veintitres "
    "twenty-fourth|veinticuatro twenty-fifth|veinticinco twenty-sixth|veintiseis "
    "twenty-seventh|veintisiete twenty-eighth|veintiocho twenty-ninth|veintinueve "
    "thirty|thirtieth|treinta thirty-first",
    1,
) | {"treinta y uno": 31}
_OFFSETS = {
    "today": 0, "tonight": 0, "hoy": 0, "esta manana": 0, "esta tarde": 0, "esta noche": 0,
    "this morning": 0, "this afternoon": 0, "this evening": 0,
    "tomorrow": 1, "tmrw": 1, "manana": 1, "day after tomorrow": 2, "pasado manana": 2,
    "yesterday": -1, "ayer": -1, "day before yesterday": -2, "anteayer": -2, "antier": -2,
    "antes de ayer": -2,
}  # fmt: skip


def _any(names: Iterable[str]) -> str:
    return "(?:" + "|".join(sorted(names, key=len, reverse=True)) + ")"


_NUMBER = rf"(?:\d{{1,3}}|{_any(_NUMBERS)})"
_WEEKDAY = rf"(?P<weekday>{_any(WEEKDAYS)})"
_DAY = rf"(?P<day>\d{{1,2}}|{_any(_NUMBERS.keys() - {'a', 'un', 'una'})})(?:st|nd|rd|th|ro|o|°)?"
_MONTH = rf"(?P<month>{_any(_MONTHS)})\.?"
_YEAR = r"(?:,? (?:del? )?(?P<year>\d{4}))?"
_ON = rf"(?:(?P<weekday>{_any(WEEKDAYS | _SHORT_WEEKDAYS)})\.?,? (?:the )?)?"
_LAST = r"(?P<last>last |past )?"
_PAST = r"(?P<past> pasado| ultimo)?"
_WEEK = (
    r"(?:(?P<coming>next week|(?:la )?(?:proxima semana|semana (?:que viene|proxima|entrante)))"
    r"|(?P<current>this week|esta semana)|(?P<gone>last week|(?:la )?semana pasada))"
)
_TIME_OF_DAY = re.compile(
    r"\b(?:(?:por|a|de|en) la (?:manana|tarde|noche)|(?:in the |(?<=day )|(?<=row ))"
    r"(?:morning|afternoon|evening|night))\b"
)
_FILLER = re.compile(
    r"\b(?:el|la|los|al|a|para|del?|dia|mismo|temprano|on|the|for|to|day|please|por favor)\b|\W"
)
_VAGUE = re.compile(
    r"\b(?:(?:another|other|different|later|earlier|some|any) (?:day|date)|some ?time|weekend"
    r"|(?:next|this) (?:week|month)|otro dia|otra fecha|algun dia|mas adelante|fin de semana|finde"
    r"|(?:proxim[ao]|otra|esta) (?:semana|mes)|(?:semana|mes) (?:que viene|proxim[ao]))\b"
)

Parts = dict[str, str | None]


def _number(text: str | None) -> int:
    return int(text) if text and text.isdigit() else _NUMBERS[text or ""]


def _valid(year: int, month: int, day: int) -> list[date]:
    try:
        return [date(year, month, day)]
    except ValueError:
        return []


def _in_year(parts: Parts, month: int, day: int, today: date) -> list[date]:
    if year := parts.get("year"):
        return _valid(int(year) + (2000 if len(year) == 2 else 0), month, day)
    days = [each for n in range(-4, 5) for each in _valid(today.year + n, month, day)]
    return _nearest(days, parts, today)


def _nearest(days: list[date], parts: Parts, today: date) -> list[date]:
    if parts.get("last") or parts.get("past"):
        return [each for each in days if each < today][-1:]
    return [each for each in days if each >= today][:1]


def _iso(parts: Parts, today: date) -> list[date]:
    return _valid(_number(parts["year"]), _number(parts["month"]), _number(parts["day"]))


def _named_month(parts: Parts, today: date) -> list[date]:
    return _in_year(parts, _MONTHS[parts["month"] or ""], _number(parts["day"]), today)


def _numeric(parts: Parts, today: date) -> list[date]:
    one, other = _number(parts["one"]), _number(parts["other"])
    return sorted({*_in_year(parts, one, other, today), *_in_year(parts, other, one, today)})


def _day_of_month(parts: Parts, today: date) -> list[date]:
    now = today.year * 12 + today.month - 1
    months = [now + 1] if parts.get("next") else range(now - 2, now + 3)
    days = [each for m in months for each in _valid(m // 12, m % 12 + 1, _number(parts["day"]))]
    return _nearest(days, parts, today)


def _weekday(parts: Parts, today: date) -> list[date]:
    this_week = today + timedelta(WEEKDAYS[parts["weekday"] or ""] - today.weekday())
    week = timedelta(7)
    for name, weeks in (("gone", -1), ("current", 0), ("coming", 1)):
        if parts.get(name):
            return [this_week + weeks * week]
    if parts.get("last") or parts.get("past"):
        return [this_week if this_week < today else this_week - week]
    if this_week < today:
        return [this_week + week]
    if this_week == today and (parts.get("next") or parts.get("near") or parts.get("comes")):
        return [today + week]
    if parts.get("next") or (this_week == today and not parts.get("this")):
        return [this_week, this_week + week]
    return [this_week]


def _counted(parts: Parts, today: date) -> list[date]:
    days = _number(parts["count"]) * (1 if (parts["unit"] or "").startswith("d") else 7)
    return [today + timedelta(-days if parts.get("ago") else days)]


def _relative(parts: Parts, today: date) -> list[date]:
    return [today + timedelta(_OFFSETS[parts["word"] or ""])]


_COUNT = rf"(?P<count>{_NUMBER}) (?P<unit>days?|dias?|weeks?|semanas?)"
_NEXT_MONTH = r"(?P<next> (?:of next month|del (?:mes que viene|proximo mes|mes proximo)))?"
# Longer forms come first: text that one form has taken is not offered to the next.
_FORMS: list[tuple[str, Callable[[Parts, date], list[date]]]] = [
    (rf"{_ON}(?P<year>\d{{4}})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?:t00:00(?::00)?)?", _iso),
    (rf"{_ON}(?:proximo )?{_DAY} (?:de |of )?{_MONTH}{_YEAR}{_PAST}", _named_month),
    (rf"{_LAST}{_ON}{_MONTH} (?:the )?{_DAY}{_YEAR}", _named_month),
    (rf"{_ON}(?P<one>\d\d?)/(?P<other>\d\d?)(?:/(?P<year>\d{{4}}|\d\d))?", _numeric),
    (rf"{_ON}(?P<one>\d\d?)[-.](?P<other>\d\d?)[-.](?P<year>\d{{4}}|\d\d)", _numeric),
    (rf"(?:next |this |proximo |este )?{_WEEKDAY},? (?:the )?(?=\d){_DAY}(?! ?(?:[ap]m|hs?\b|:))",
     _day_of_month),
    (rf"{_WEEKDAY},? (?:of |de )?{_WEEK}", _weekday),
    (rf"{_WEEK},? (?:on |el )?{_WEEKDAY}", _weekday),
    (rf"(?:in|en|dentro de) {_COUNT}(?:'? time)?", _counted),
    (rf"{_COUNT} (?:from (?:now|today)|(?P<ago>ago))", _counted),
    (rf"(?P<ago>hace) {_COUNT}", _counted),
    (rf"(?P<word>{_any(_OFFSETS)})(?:,? {_WEEKDAY})?", _relative),
    (rf"(?:(?P<next>next )|(?P<near>(?:this )?coming |upcoming |proximo )|(?P<this>this |este )"
     rf"|(?P<last>last |(?:this )?past |pasado ))?{_WEEKDAY}{_PAST}"
     rf"(?P<comes> que viene| proximo)?", _weekday),
    (rf"(?:the(?= \d\d?(?:st|nd|rd|th))|el dia|[ae]l(?= \d)|dia) {_DAY}{_NEXT_MONTH}{_PAST}",
     _day_of_month),
    (rf"(?=\d\d?(?:st|nd|rd|th)){_DAY}{_NEXT_MONTH}", _day_of_month),
]  # fmt: skip


@dataclass(frozen=True, slots=True)
class Mention:
    words: str
    readings: list[date]  # Empty for a day that doesn't exist.


def find_days(text: str, today: date) -> list[Mention]:
    """Every day that a message mentions."""
    return _scan(text, today)[0]


def read_day(text: str, today: date) -> list[date]:
    """The readings of a text that is a day and nothing else."""
    text = fold(text).strip(" .")
    if text in _SHORT_WEEKDAYS:
        text = next(name for name, n in WEEKDAYS.items() if n == _SHORT_WEEKDAYS[text])
    mentions, rest = _scan(f"dia {text}" if text.isdigit() else text, today)
    if not mentions or _FILLER.sub("", rest):
        return []
    # "martes (2027-01-05)" says one day twice; "lunes, martes" says two.
    agreed = set.intersection(*(set(mention.readings) for mention in mentions))
    return sorted(agreed or {each for mention in mentions for each in mention.readings})


def leaves_open(text: str) -> bool:
    """Whether a message speaks of some time without saying which day: "next week"."""
    return _VAGUE.search(fold(text)) is not None


def _scan(text: str, today: date) -> tuple[list[Mention], str]:
    mentions = []
    rest = " ".join(_TIME_OF_DAY.sub(" ", fold(text)).split())
    for form, read in _FORMS:

        def take(match: re.Match[str], read: Callable[..., list[date]] = read) -> str:
            parts = match.groupdict()
            mentions.append(Mention(match[0], _agree(read(parts, today), parts)))
            return ";"

        rest = re.sub(rf"(?<![\w/-])(?:{form})(?![\w/]|-\d)", take, rest)
    return mentions, rest


def _agree(days: list[date], parts: Parts) -> list[date]:
    """A weekday beside a date settles a doubt if it fits one reading, and raises one if none."""
    if not (name := parts.get("weekday")) or not days:
        return days
    weekday = (WEEKDAYS | _SHORT_WEEKDAYS)[name]
    fitting = [each for each in days if each.weekday() == weekday]
    near = min(max(days[0], date(1, 1, 8)), date(9999, 12, 24))
    return fitting or sorted([days[0], near + timedelta((weekday - near.weekday() + 3) % 7 - 3)])
