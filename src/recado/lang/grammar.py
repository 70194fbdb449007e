"""A small chart parser. It keeps every way to read some words, so a doubt reaches the caller.

A rule's pattern is a row of kinds. `a|b` is either kind, `a?` may be absent, and `name=a` passes
the value to the rule's function, which returns None to refuse the match.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

Meaning = tuple[str, Any]  # A kind, and a value.
Chart = list[dict[str, list[tuple[int, Any]]]]  # What starts at each word: its end, and its value.
Build = TypeVar("Build", bound=Callable[..., Any])


class _Item(NamedTuple):
    name: str
    kinds: list[str]
    is_optional: bool


class _Rule(NamedTuple):
    kind: str
    first: str  # The name for the value that starts it.
    rest: list[_Item]
    followers: frozenset[str]  # One of these kinds must come next. Empty if nothing need follow.
    build: Callable[..., Any]


class Rules:
    def __init__(self) -> None:
        self.declared: list[tuple[str, str, Callable[..., Any]]] = []

    def __call__(self, kind: str, *patterns: str) -> Callable[[Build], Build]:
        """Declare how a `kind` is made. The function takes today's date, and the named values."""

        def declare(build: Build) -> Build:
            self.declared += [(kind, pattern, build) for pattern in patterns]
            return build

        return declare


class Grammar:
    def __init__(self, *rules: Rules) -> None:
        self._declared = [each for some in rules for each in some.declared]

    def parse(self, words: Sequence[Iterable[Meaning]], today: date) -> Chart:
        """From the last word back, so that all that follows a word is known on reaching it."""
        chart: Chart = [{} for _ in range(len(words) + 1)]
        for start in reversed(range(len(words))):
            agenda = [(kind, start + 1, value) for kind, value in words[start]]
            for kind, end, value in agenda:
                known = chart[start].setdefault(kind, [])
                if (end, value) in known:
                    continue
                known.append((end, value))
                for made, name, rest, followers, build in self._starting_with.get(kind, ()):
                    if followers and followers.isdisjoint(chart[end]):
                        continue
                    for stop, named in _matches(rest, chart, end, {name: value} if name else {}):
                        if (built := build(today, **named)) is not None:
                            agenda.append((made, stop, built))
        return chart

    @cached_property
    def _starting_with(self) -> dict[str, list[_Rule]]:
        rules: dict[str, list[_Rule]] = {}
        for kind, pattern, build in self._declared:
            items = [_item(each) for each in pattern.split()]
            for place, item in enumerate(items, 1):
                rule = _Rule(kind, item.name, items[place:], _openers(items[place:]), build)
                for first in item.kinds:
                    rules.setdefault(first, []).append(rule)
                if not item.is_optional:
                    break
        return rules


def _item(text: str) -> _Item:
    name, _, kinds = text.removesuffix("?").rpartition("=")
    return _Item(name, kinds.split("|"), text.endswith("?"))


def _openers(items: list[_Item]) -> frozenset[str]:
    kinds: set[str] = set()
    for item in items:
        kinds.update(item.kinds)
        if not item.is_optional:
            return frozenset(kinds)
    return frozenset()


def _matches(
    items: list[_Item], chart: Chart, start: int, named: dict[str, Any]
) -> Iterator[tuple[int, dict[str, Any]]]:
    here = chart[start]
    for place, (name, kinds, is_optional) in enumerate(items, 1):
        for kind in filter(here.__contains__, kinds):
            for end, value in here[kind]:
                yield from _matches(
                    items[place:], chart, end, {**named, name: value} if name else named
                )
        if not is_optional:
            return
    yield start, named
