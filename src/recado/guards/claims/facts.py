"""What some data says, in terms that a sentence can be held against."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cached_property
from typing import Any

from recado.lang import Language
from recado.lang.tokens import words_in
from recado.text import iso_days_in

_NUMBER = re.compile(r"(\d+(?:[.,]\d{3})*)(?:[.,](\d\d?))?")
_DIGITS = re.compile(r"\d{1,30}")
_HOUR = re.compile(r"(?<![\d:])(\d\d?):\d\d")
_NEGATIVE = re.compile(r"-\W?\d[\d.,]*")
_TIME_OF = re.compile(r"(?!created|updated|modified)\w+_(?:at|on)")  # Every row has those three.
_NESTED = (dict, list, tuple)
_UNSET = (None, False, "", "0", "0.00", "no", "No", "false", "False")


class Facts:
    """A key says something only when its value does: `"cancelled": false` says nothing."""

    def __init__(self, data: Any, languages: Sequence[Language]) -> None:
        self._data = data
        self._languages = languages

    @cached_property
    def _leaves(self) -> list[tuple[str, Any]]:
        return [(key, value) for key, value in leaves(self._data) if value not in _UNSET]

    @cached_property
    def _text(self) -> str:
        return " ; ".join({str(value) for _, value in self._leaves})

    @cached_property
    def _spaced(self) -> str:
        return f" {' '.join(words_in(self._text))} "

    def mention(self, words: Sequence[str]) -> bool:
        return f" {' '.join(words)} " in self._spaced

    @cached_property
    def values(self) -> set[str]:
        """The words of the values, and the keys of flags that are set, such as `cancelled_at`."""
        flags = {key for key, value in self._leaves if value is True or _TIME_OF.fullmatch(key)}
        return {*self._spaced.split(), *words_in(" ".join(flags))}

    @cached_property
    def words(self) -> set[str]:
        return self.values.union(words_in(" ".join({key for key, _ in self._leaves})))

    @cached_property
    def stems(self) -> set[str]:
        return {it for each in self._languages for it in each.words.stems_of(self.words)}

    @cached_property
    def numbers(self) -> set[str]:
        """With the parts of its dates and times, and each hour as it is said."""
        hours = [str(int(hour) % 12 or 12) for hour in _HOUR.findall(self._text)]
        return set(
            filter(None, map(number_in, [*self.values, *_DIGITS.findall(self._text), *hours]))
        )

    @cached_property
    def days(self) -> set[date]:
        return set(iso_days_in(self._text))

    @cached_property
    def stated(self) -> set[str]:
        """The actions that it names as having taken place, as `"status": "cancelled"` does."""
        found = {a for each in self._languages for a in each.words.actions_in(self.values, "done")}
        return found | ({"refund"} if "refund" in self.suggested else set())

    @cached_property
    def suggested(self) -> set[str]:
        """The actions that it names or has a sign of, as an amount below zero is of a refund."""
        found = {a for each in self._languages for a in each.words.actions_in(self.words)}
        signs = (each.words.signs.get(word) for each in self._languages for word in self.words)
        owed = any(_NEGATIVE.fullmatch(str(value)) for _, value in self._leaves)
        return found.union(filter(None, signs), ["refund"] * owed)


def number_in(word: str) -> str | None:
    """One spelling for "1,500", "1.500,00" and "1500.0"."""
    if not (found := _NUMBER.fullmatch(word)):
        return None
    whole, cents = re.sub(r"\D", "", found[1]).lstrip("0") or "0", (found[2] or "").rstrip("0")
    return f"{whole}.{cents}" if cents else whole


def leaves(data: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Each plain value with its key. A key that holds more comes with an ellipsis."""
    if isinstance(data, dict):
        if data and key:
            yield key, ...
        for name, value in data.items():
            if isinstance(value, _NESTED):
                yield from leaves(value, str(name))
            else:  # Most are plain, and a generator for each would double the cost.
                yield str(name), value
    elif isinstance(data, list | tuple):
        for each in data:
            yield from leaves(each, key)
    else:
        yield key, data
