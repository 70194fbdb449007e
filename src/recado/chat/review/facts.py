"""What some data says, in terms that a sentence can be held against."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from recado.chat.review.lexicon import WORDS, actions_of, fold_word, look_up, stems_of
from recado.text import ISO_DAY, as_day, fold
from recado.tools.calendar import WEEKDAYS

_CODE = re.compile(r"[a-z]+-?\d[a-z\d]*|\d{1,2}[a-l]\b")  # R-204, or seat 3A.
_TOKENS = re.compile(r"[^\W_]+")
_DIGITS = re.compile(r"\d{1,30}")
_FIGURE = re.compile(r"[$€£]?[\d.,]+")
_GROUPED = re.compile(r"\d{1,3}(?:[.,]\d{3}\b){1,9}")
_GROUPING = re.compile(r"[.,](?=\d{3}\b)")
_AFTERNOON = re.compile(r"(?<!\d)(1[3-9]|2[0-3]):\d\d")
_SWITCHES = ("enabled", "active", "on", "activo", "activado")
# Statuses that imply an action without being its participle.
_IMPLIED = {
    "transfer": "transfer",
    "refund refunds credit credits": "refund",
    "payments fee charge": "pay",
    "open": "create",
    "confirmed confirmada confirmado upcoming": "book order",
    "changed modified cambiado modificado": "move",
    "active activo activa true": "enable",
    "resolved resuelto": "close",
    "inactive ended": "cancel block",
}


def weekdays_in(tokens: Iterable[str]) -> set[int]:
    return {WEEKDAYS[plain] for plain in map(fold_word, tokens) if plain in WEEKDAYS}


def numbers_in(tokens: Iterable[str]) -> list[str]:
    return [token for token in tokens if token[:1].isdecimal()]


class Facts:
    def __init__(self, data: Any) -> None:
        self._data = data

    @cached_property
    def text(self) -> str:
        """A key says something only when its value does: not `"cancelled": false`."""
        said = (f"{key} {value}" for key, value in _leaves(self._data) if _holds(value))
        return fold(" ".join(said)).replace("checked_in", "checkined")

    @cached_property
    def tokens(self) -> set[str]:
        return set(_TOKENS.findall(self.text))

    @cached_property
    def stems(self) -> frozenset[str]:
        return stems_of(word for word in self.tokens if word.isalpha())

    @cached_property
    def lacking(self) -> frozenset[str]:
        """The stems of what the data says is off, empty or absent."""
        keys = (key for key, value in _leaves(self._data) if value is False or value == [])
        return stems_of(WORDS.findall(" ".join(keys).lower()))

    @cached_property
    def measured(self) -> frozenset[str]:
        """The stems of what the data gives a figure for."""
        keys = (key for key, value in _leaves(self._data) if _FIGURE.fullmatch(str(value)))
        return stems_of(WORDS.findall(" ".join(keys).lower()))

    @cached_property
    def switched(self) -> str | None:
        """The action that a switch's setting, such as `enabled=False`, stands for."""
        values = {v for key, v in _leaves(self._data) if key in _SWITCHES and isinstance(v, bool)}
        return None if len(values) != 1 else "enable" if values.pop() else "block"

    @cached_property
    def done(self) -> frozenset[str]:
        """The actions that the data shows as having taken place."""
        words = [(token, look_up(token)) for token in self.tokens if token.isalpha()]
        finished = (token for token, word in words if word and word.forms & {"participle", "noun"})
        implied = (each.split() for cues, each in _IMPLIED.items() if self.tokens & {*cues.split()})
        return actions_of(finished).union(*implied)

    @cached_property
    def weekdays(self) -> set[int]:
        days = filter(None, map(as_day, set(ISO_DAY.findall(self.text))))
        return weekdays_in(self.tokens) | {day.weekday() for day in days}

    @cached_property
    def numbers(self) -> set[int]:
        hours = [int(hour) - 12 for hour in _AFTERNOON.findall(self.text)]
        grouped = (_GROUPING.sub("", each) for each in _GROUPED.findall(self.text))  # "1,500"
        return {0, *hours, *map(int, grouped), *map(int, _DIGITS.findall(self.text))}

    def bear_out(self, clause: list[str], *, numbers: bool) -> bool:
        """Whether the weekdays, codes and numbers that a clause names are here too."""
        plain, days = list(map(fold_word, clause)), weekdays_in(clause)
        if days and self.weekdays and not days <= self.weekdays:
            return False
        codes = [token for token in plain if not token.isalpha() and _CODE.fullmatch(token)]
        if codes and _CODE.search(self.text) and not all(code in self.text for code in codes):
            return False
        return not numbers or all(map(self.has_number, numbers_in(plain)))

    def has_number(self, token: str) -> bool:
        ungrouped = _GROUPING.sub("", token)
        whole, *rest = map(int, _DIGITS.findall(ungrouped))
        if whole in self.numbers or whole * 100 + sum(rest) in self.numbers:  # Or in cents.
            return True
        # A phone number is read out in parts.
        return any(number > 10**6 and ungrouped in str(number) for number in self.numbers)


def _holds(value: Any) -> bool:
    return bool(value) and value not in ("0", "0.00")


def _leaves(data: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(data, dict):
        yield "", key if data else ""
        for name, value in data.items():
            yield from _leaves(value, str(name))
    elif isinstance(data, list | tuple) and data:
        for each in data:
            yield from _leaves(each, key)
    else:
        yield key, data
