"""How well a claim fits each of an application's writes, going by their names and descriptions."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from recado.guards.claims.facts import Facts
from recado.lang import Language
from recado.lang.tokens import stem, words_in

# A tool that does the first of these may be described with any of the others.
KIN = {
    "change": {"move", "add", "remove", "enable", "block", "reset", "book", "return"},
    "move": {"change", "book"},
    "cancel": {"remove", "block"},
    "remove": {"cancel", "change"},
    "return": {"change", "buy"},
    "book": {"buy", "add", "send"},
    "buy": {"book", "add", "pay", "send"},
    "add": {"book", "buy", "change"},
    "pay": {"transfer", "send"},
    "transfer": {"pay", "send", "move"},
    "refund": {"send", "transfer", "return", "add"},
    "send": {"add", "ship"},
    "block": {"change", "cancel"},
    "enable": {"add", "remove", "change", "reset"},
    "reset": {"change", "send"},
    "renew": {"change", "book"},
}
# These are never just another word for some other action.
DISTINCT = {"refund", "cancel", "transfer"}
_ALIKE = {"book", "buy"}  # A ticket that was bought was booked.
_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SAME, _AKIN, _NAMED = 2, 1, 2


def actions_of_tool(name: str, description: str, languages: Sequence[Language]) -> set[str]:
    """In `cancel_order` the order is a thing. In `order_food` it is the action."""
    named, described = _words_of(name), words_in(description[:200])
    for words in (named[:1], described[:1], named[-1:], described[:4]):
        if found := {action for each in languages for action in each.words.actions_in(words)}:
            return found
    return set()


class Writes:
    def __init__(self, descriptions: Mapping[str, str], languages: Sequence[Language]) -> None:
        self.actions = {n: actions_of_tool(n, text, languages) for n, text in descriptions.items()}
        things = {name: _things_in(name, languages) for name in descriptions}
        shared = set.intersection(*things.values()) if len(things) > 1 else set()
        self._things = {name: own - shared for name, own in things.items()}
        self.described = {name: Facts(text, languages) for name, text in descriptions.items()}
        self._verbs = {name: stem(_words_of(name)[0]) for name in descriptions}

    def can_do(self, tool: str, action: str) -> bool:
        """Whether people may call what this tool does by that action's name."""
        own = self.actions[tool]
        if not own:  # Its verb is unknown.
            return action not in DISTINCT
        return action in own or any(action in KIN.get(each, ()) for each in own)

    def is_named(self, tool: str, stems: Collection[str]) -> bool:
        return not self._things[tool].isdisjoint(stems)

    def best_fitting(self, actions: Collection[str], stems: Collection[str]) -> set[str]:
        fits = {tool: self._fit(tool, actions, stems) for tool in self.actions}
        best = max(fits.values(), default=0)
        return {tool for tool, fit in fits.items() if fit == best > 0}

    def rivals(self, tool: str, actions: Collection[str], stems: Collection[str]) -> list[set[str]]:
        """For each tool that a claim fits better than this one, the things that it acts on."""
        own = max(self._fit(tool, actions, stems), _NAMED * self.is_named(tool, stems))
        own = max(own, _NAMED * (not actions and self._verbs[tool] in stems))
        return [self._things[it] for it in self.actions if self._fit(it, actions, stems) > own]

    def _fit(self, tool: str, actions: Collection[str], stems: Collection[str]) -> int:
        if actions and not any(self.can_do(tool, action) for action in actions):
            return 0
        own = self.actions[tool] | (_ALIKE if self.actions[tool] & _ALIKE else set())
        verb = 0 if not actions else _AKIN if own.isdisjoint(actions) else _SAME
        return verb + _NAMED * self.is_named(tool, stems)


@lru_cache(maxsize=64)
def writes_of(descriptions: tuple[tuple[str, str], ...], languages: tuple[Language, ...]) -> Writes:
    return Writes(dict(descriptions), languages)


def _things_in(name: str, languages: Sequence[Language]) -> set[str]:
    """What a tool acts on: the last word of its name that is a known thing, or else the last."""
    words = _words_of(name)
    words = words[1:] or words
    things = [each.words.things[w] for w in words for each in languages if w in each.words.things]
    return set(things[-1:] or map(stem, words[-1:]))


def _words_of(name: str) -> list[str]:
    return words_in(_CAPITAL.sub(" ", name)) or [name]
