"""Reads one language: cuts each row of its words into days and times."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from recado.lang import day_rules, time_rules
from recado.lang.grammar import Chart, Grammar, Meaning
from recado.lang.lexicon import MAX_RUN, Lexicon, Word
from recado.lang.when import When

GRAMMAR = Grammar(day_rules.rule, time_rules.rule)
MAX_TIES = 6
MAX_GAP = 2  # Words between two days that may share a month, as in "the 12th or the 13th of May".


class _Piece(NamedTuple):
    start: int
    stop: int
    when: When
    is_bare: bool


_Way = tuple[_Piece, ...]
_Meanings = tuple[tuple[Meaning, ...], ...]


class DayReader(Lexicon):
    """Its texts are folded, with single spaces."""

    def read(self, text: str, today: date) -> list[list[When]]:
        """Each way to read the whole of a text."""
        words = self.words(text)
        if len(words) > MAX_RUN or not all(word.meanings for word in words):
            return []
        ways = _cuts(_meanings(words), today, in_prose=False)
        return [[it.when for it in way] for way in ways if not _has_a_stray_number(way, words)]

    def find(self, text: str, today: date) -> list[tuple[str, When]]:
        """Each day and time in running text, with its words."""
        found = []
        for run in self.runs(text):
            way = min(_cuts(_meanings(run), today, in_prose=True), key=_doubts)
            for piece in way:
                words = text[run[piece.start].start : run[piece.stop - 1].stop]
                found.append((words, _with_months_beside(piece, way, run, today)))
        return found


def _doubts(way: _Way) -> tuple[int, int]:
    """Of ways that take as many words, the best sets none aside and has the fewest readings."""
    return sum(it.when == When() for it in way), sum(len(it.when.days or ()) for it in way)


def _holds(words: Sequence[Word], *kinds: str) -> bool:
    return any(kind in kinds for word in words for kind, _ in word.meanings)


def _has_a_stray_number(way: _Way, words: Sequence[Word]) -> bool:
    """Beside a date, a plain number is no hour: it is the other day in "12 to 15 January"."""
    dates = (words[it.start : it.stop] for it in way if it.when.days is not None)
    hours = (it for it in way if it.is_bare and it.when.clocks)
    return any(
        _holds([words[it.start]], "number") and not _holds(words[it.stop : it.stop + 1], "of")
        for it in hours
    ) and any(_holds(each, "number", "ordinal", "numeric") for each in dates)


def _with_months_beside(piece: _Piece, way: _Way, words: Sequence[Word], today: date) -> When:
    """In "the 12th or 13th of March", the 12th may be March's."""
    if not piece.when.lacks_month:
        return piece.when
    days = set(piece.when.days or ())
    for other in way:
        is_beside = max(other.start - piece.stop, piece.start - other.stop) <= MAX_GAP
        if is_beside and _holds(words[other.start : other.stop], "month"):
            for own, its in product(piece.when.days or (), other.when.days or ()):
                with suppress(ValueError):
                    days |= {day for day in [its.replace(day=own.day)] if day >= today}
    return piece.when._replace(days=tuple(sorted(days)))


def _meanings(words: Sequence[Word]) -> _Meanings:
    return tuple(tuple(word.meanings) for word in words)


@lru_cache(maxsize=512)  # Most people name one of a few days.
def _cuts(words: _Meanings, today: date, *, in_prose: bool) -> list[_Way]:
    """The best ways to cut words into days and times.

    They leave out the fewest words, then have the fewest bare pieces, then the fewest pieces.
    Only prose may leave out more than fillers, and it has no bare pieces.
    """
    chart = GRAMMAR.parse(words, today)
    best: dict[int, tuple[tuple[int, int, int], list[_Way]]] = {len(words): ((0, 0, 0), [()])}
    for start in reversed(range(len(words))):
        options, is_filler = [], _is_filler(chart, start)
        if start + 1 in best and (in_prose or is_filler):
            (left_out, bare, pieces), ways = best[start + 1]
            options.append(((left_out + (not is_filler), bare, pieces), ways))
        for piece in _pieces_at(chart, start, in_prose):
            if piece.stop in best:
                (left_out, bare, pieces), ways = best[piece.stop]
                options.append(
                    ((left_out, bare + piece.is_bare, pieces + 1), [(piece, *it) for it in ways])
                )
        if options:
            least = min(cost for cost, _ in options)
            tied = [way for cost, ways in options if cost == least for way in ways]
            best[start] = least, tied[:MAX_TIES]
    # Two bare pieces, as in "25 3", could be anything.
    return best[0][1] if 0 in best and best[0][0][1] < 2 else []


def _is_filler(chart: Chart, place: int) -> bool:
    """A word that makes a day of the next number can't be skipped, or that could be minutes."""
    marks_a_day = chart[place].keys() & {"day_mark", "day_word"} and "number" in chart[place + 1]
    return "filler" in chart[place] and not marks_a_day


def _pieces_at(chart: Chart, start: int, in_prose: bool) -> Iterator[_Piece]:
    for kind in ("date", "time", "vague", "aside") if in_prose else ("date", "time"):
        plain = chart[start].get(kind, [])
        edges = plain if in_prose else plain + chart[start].get(f"bare_{kind}", [])
        for stop in {end for end, _ in edges}:
            if kind == "date" and _stops_before_its_month(chart[start:stop], chart[stop:]):
                continue
            readings = [when for end, when in edges if end == stop]
            yield _Piece(start, stop, _either(readings), stop not in dict(plain))


def _stops_before_its_month(inside: Chart, rest: Chart) -> bool:
    """In "the 12th of March, 3 chairs", March is the 12th's, though "March, 3" is a date too."""
    following = rest[1] if "of" in rest[0] else rest[0]
    return (
        "month" in following
        and not inside[-1].keys().isdisjoint(("number", "ordinal", "suffix"))
        and not any("month" in each for each in inside)
    )


def _either(readings: Sequence[When]) -> When:
    """The same words, read by several rules."""
    if len(readings) == 1:
        return readings[0]
    first = max(readings, key=lambda when: when.from_now is not None)
    days = {day for when in readings for day in when.days or ()}
    clocks = {clock for when in readings for clock in when.clocks or ()}
    return first._replace(
        days=tuple(sorted(days)) or first.days, clocks=tuple(sorted(clocks)) or first.clocks
    )
