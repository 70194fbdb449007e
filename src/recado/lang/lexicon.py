"""One language's words for days and times: Babel's names, and the language's `days.toml`.

`en/days.toml` explains the file.
"""

import re
from collections.abc import Iterator, Mapping
from datetime import timedelta
from itertools import product
from typing import Any, NamedTuple

from babel import Locale
from babel.dates import get_relative_name

from recado.lang.grammar import Meaning
from recado.lang.when import PARTS, UNITS, Clock, Span
from recado.text import fold
from recado.user import locale_named

MAX_RUN = 40  # Words. No day takes so many, and parsing more at once would cost their square.
# A hyphen between letters, an apostrophe and a quote only part words.
_TOKEN = re.compile(
    r"[^\W\d_]+|[0-9]a\b(?!\.m)|[0-9]+(?:[-/.:][0-9]+|,[0-9]{1,3}\b)*(?:t00:00(?::00)?\b)?"
    r"|(?<![^\W\d_])-|-(?![^\W\d_])|[^\s'\"-]"
)
_PLAIN_MARKS = str.maketrans("‐–—‘‚‹›ʼ“”„«»", "---" + "'" * 10)
_CHOICE = re.compile(r"\((.*?)\)")
_FIGURES = re.compile(r"[0-9]+")
_CLOCK = re.compile(r"(\d\d?)([:.,])([0-5]\d)(?:\2([0-5]\d))?")
_YEAR_FIRST = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?(?:t00:00(?::00)?)?")
_YEAR_LAST = re.compile(r"\d\d?([-/.])\d\d?\1(?:\d{4}|\d\d)|\d\d?/\d\d?")
_PAIR = re.compile(r"\d\d?[-.]\d\d?")
_MAY_BE_A_TIME = re.compile(r"[1-9]\d?-[1-9]\d?|\d\d?\.\d[05]")
_MARKS = {",": "link filler", "-": "link dash until through", "/": "link dash", "@": "at"}
_MARKS |= {"(": "open filler", ")": "close filler"} | dict.fromkeys(".;:!?¡¿[]", "filler")
# Words that only say something of these are no reason to parse.
_SUBSTANCE = {"number", "year", "weekday", "short_weekday", "relative", "part", "relative_part"}
_SUBSTANCE |= {"clock", "pair", "numeric", "year_first", "ordinal", "unit", "span", "some_day"}
_SUBSTANCE |= {"weekday_part", "now", "named_hour", "packed"}
_NOTHING: list[Meaning] = []
_SPANS = {
    "half_hour": (Span(seconds=1800),),
    "hour_and_a_half": (Span(seconds=5400),),
    "quarter_hour": (Span(seconds=900),),
    "fortnight": (Span(days=14),),
    "week_or_8_days": (Span(days=7), Span(days=8)),
    "fortnight_or_15_days": (Span(days=14), Span(days=15)),
}


class Word(NamedTuple):
    start: int
    stop: int
    meanings: list[Meaning]  # Empty for a word that says nothing of days.


class Figures(NamedTuple):
    """A date such as "12/1" or "12.01.2027"."""

    first: int
    second: int
    year: str
    is_day_first: bool
    may_be_a_time: bool  # As "9-11" and "10.10" may.


class Lexicon:
    def __init__(self, code: str, table: Mapping[str, Any]) -> None:
        locale = locale_named(code)
        self._as_written_from: int = table["as_written_from"]
        self._dots_put_day_first: bool = table.get("dots_put_day_first", False)
        self._meanings: dict[tuple[str, ...], list[Meaning]] = {}
        for phrase, kind, value in (*_from_babel(locale), *_from_table(locale, table)):
            meanings = self._meanings.setdefault(_tokens(phrase), [])
            if (kind, value) not in meanings:
                meanings.append((kind, value))
        self._meanings |= {_tokens(phrase): [] for phrase in _phrases(table["unrelated"])}
        self._lengths: dict[str, list[int]] = {}  # Of the phrases that start so, longest first.
        for first, length in sorted({(it[0], len(it)) for it in self._meanings}, reverse=True):
            self._lengths.setdefault(first, []).append(length)
        self.weekdays = self._single_words("weekday")
        self.months = self._single_words("month")

    def is_a_number(self, word: str) -> bool:
        return "spelled" in dict(self._meanings.get((word,), ()))

    def words(self, text: str) -> list[Word]:
        """The longest phrases that it knows in a folded text, and the words between them."""
        found = list(_TOKEN.finditer(text if text.isascii() else text.translate(_PLAIN_MARKS)))
        tokens = [each[0] for each in found]
        words, place = [], 0
        while place < len(tokens):
            size, meanings = 1, _NOTHING
            for length in self._lengths.get(tokens[place], ()):
                if (phrase := tuple(tokens[place : place + length])) in self._meanings:
                    size, meanings = len(phrase), self._meanings[phrase]
                    break
            if meanings is _NOTHING and tokens[place][0] in "0123456789":
                meanings = list(self._figure(tokens[place]))
            words.append(Word(found[place].start(), found[place + size - 1].end(), meanings))
            place += size
        return words

    def runs(self, text: str) -> Iterator[list[Word]]:
        """Each row of known words that may hold a day or a time."""
        words, run = self.words(text), list[Word]()
        for place, word in enumerate([*words, Word(0, 0, [])]):
            is_known = bool(word.meanings) and not _is_in_a_code(text, words, place)
            if is_known:
                run.append(word)
            if run and (not is_known or len(run) == MAX_RUN):
                if any(kind in _SUBSTANCE for each in run for kind, _ in each.meanings):
                    yield run
                run = []

    def _figure(self, text: str) -> Iterator[Meaning]:
        if text.isdecimal() and len(text) <= 4:
            if len(text) < 4:
                yield "number", int(text)
            elif int(text) >= 1800 or int(text) % 100 >= 60:  # "12 May 1030" ends in a time.
                yield "year", int(text)
            if len(text) < 3:
                yield "digits", int(text)
                yield "hour_digits", self._clock(text)
            if len(text) == 2:
                yield "two_digits", text
            if len(text) > 2:
                yield "packed", divmod(int(text), 100)
        elif _YEAR_FIRST.fullmatch(text):
            yield "year_first", tuple(map(int, _FIGURES.findall(text)[:3]))
        elif _YEAR_LAST.fullmatch(text):
            yield "numeric", self._date_in(text)
        elif _PAIR.fullmatch(text):
            yield "pair", (figures := self._date_in(text))
            if figures.is_day_first and figures.second <= 12 and text[-2].isdigit():
                yield "dotted_pair", figures
        if (clock := _CLOCK.fullmatch(text)) and int(clock[1]) <= 24:
            past = timedelta(minutes=int(clock[3]), seconds=int(clock[4] or 0))
            if clock[2] == ":" or not clock[4]:
                for kind in ("written_clock", "clock" if clock[2] == ":" else "bare_clock"):
                    yield kind, self._clock(clock[1], past)
        elif re.fullmatch(r"\d\d?(:\d\d)?-\d\d?(:\d\d)?", text):
            yield "clock_range", True

    def _date_in(self, text: str) -> Figures:
        first, second, *year = _FIGURES.findall(text)
        is_day_first = self._dots_put_day_first and "." in text
        may_be_a_time = bool(_MAY_BE_A_TIME.fullmatch(text))
        return Figures(int(first), int(second), "".join(year), is_day_first, may_be_a_time)

    def _clock(self, hour: str, past: timedelta = timedelta()) -> Clock:
        return Clock(int(hour), past, (), hour[0] == "0" or int(hour) >= self._as_written_from)

    def _single_words(self, kind: str) -> dict[str, int]:
        entries = (each for each in self._meanings.items() if len(each[0]) == 1)
        return {word: value for (word,), all in entries for its, value in all if its == kind}


def _is_in_a_code(text: str, words: list[Word], place: int) -> bool:
    """Whether figures are joined to something unknown, as in "SKU-12/5", "$5" and "3kg"."""
    if not text[words[place].start].isdigit():
        return False
    before = place - 1 - (text[words[place].start - 1 : words[place].start] == "-")
    ends = {words[place].start, words[before + 1].start} if before >= 0 else set()
    if ends and words[before].stop == min(ends) and not words[before].meanings:
        return True
    return any(
        it.start == words[place].stop and not it.meanings for it in words[place + 1 : place + 2]
    )


def _tokens(phrase: str) -> tuple[str, ...]:
    folded = fold(phrase)
    return (folded,) if folded.isalpha() else tuple(_TOKEN.findall(folded))


def _phrases(listed: str) -> Iterator[str]:
    """The phrases between the commas, with "próxim(o|a)" written out as two."""
    for phrase in filter(None, map(str.strip, listed.split(","))):
        if "(" in phrase:
            yield from map("".join, product(*(each.split("|") for each in _CHOICE.split(phrase))))
        else:
            yield phrase


def _from_babel(locale: Locale) -> Iterator[tuple[str, str, Any]]:
    for names, kind, short in (
        (locale.months, "month", "month"),
        (locale.days, "weekday", "short_weekday"),
    ):
        for number, name in names["format"]["wide"].items():
            yield name, kind, number
        for number, name in names["format"]["abbreviated"].items():
            yield from ((name.rstrip(".") + dot, short, number) for dot in ("", "."))
    for offset in range(-2, 3):
        if name := get_relative_name("day", offset, locale=locale):
            yield name, "relative", offset


def _from_table(locale: Locale, table: Mapping[str, Any]) -> Iterator[tuple[str, str, Any]]:
    def entries(listed: str, kind: str, value: Any) -> Iterator[tuple[str, str, Any]]:
        return ((phrase, kind, value) for phrase in _phrases(listed))

    for mark, kinds in _MARKS.items():
        yield from ((mark, kind, True) for kind in kinds.split())
    for kind, listed in table["words"].items():
        yield from entries(listed, kind, True)
    for kind in ("month", "weekday", "short_weekday", "relative", "step", "minutes", "minutes_of"):
        for number, listed in table.get(kind, {}).items():
            yield from entries(listed, kind, int(number))
    for which, listed in table["which"].items():
        yield from entries(listed, "which", which)
    for which, listed in table.get("which_after", {}).items():
        yield from entries(listed, "which_after", which)
    for kind in ("part", "hour_part", "day_part"):
        for name, listed in table.get(kind, {}).items():
            yield from entries(listed, kind, PARTS[name])
    for offset, day in enumerate(("yesterday", "today", "tomorrow"), -1):
        for name, listed in table.get(f"part_of_{day}", {}).items():
            yield from entries(listed, "relative_part", (offset, PARTS[name]))
    for name, listed in table.get("weekday_part", {}).items():
        for (number, day), end in product(locale.days["format"]["wide"].items(), _phrases(listed)):
            yield day + end, "weekday_part", (number, PARTS[name])
    for name, listed in table["named_hour"].items():
        yield from entries(listed, "named_hour", Clock(12, parts=(PARTS[name],)))
    for name, listed in table["unit"].items():
        yield from entries(listed, "unit", UNITS[name])
    for name, listed in table["span"].items():
        yield from entries(listed, "span", _SPANS[name])
    for kind in ("ordinal", "feminine_ordinal"):
        for number, listed in enumerate(table.get(f"{kind}s", ()), 1):
            yield from entries(listed, kind, number)
    for number, listed in _numbers(table):
        yield from entries(listed, "number", number)
        yield from entries(listed, "spelled", number)


def _numbers(table: Mapping[str, Any]) -> Iterator[tuple[int, str]]:
    yield from enumerate(table["numbers"], 1)
    for tens, name in zip((20, 30, 40, 50), table["tens"], strict=True):
        yield tens, name
        for number, listed in enumerate(table["numbers"][:9], 1):
            for unit in _phrases(listed):
                yield tens + number, table["compounds"].format(tens=name, unit=unit)
