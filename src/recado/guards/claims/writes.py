"""How well a claim fits each of an application's writes, going by their names and descriptions."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from recado.guards.claims.facts import Facts
from recado.lang import Language
from recado.lang.tokens import stem, words_in

# A tool that does the first of these may be described with any of the others.
KIN = {
    "change": {"move", "transfer", "add", "remove", "enable", "block", "reset", "book", "return"},
    "move": {"change", "book", "transfer"},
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
    "ship": {"send", "buy"},
    "block": {"change", "cancel"},
    "enable": {"add", "remove", "change", "reset"},
    "reset": {"change", "send"},
    "renew": {"change", "book", "send"},
}
# These are never just another word for some other action.
DISTINCT = {"refund", "cancel"}
# People use the words for these of nearly any action.
LOOSE = {"change", "move", "book", "buy", "add", "remove", "enable", "renew"}
# A record that exists has been ordered, and usually paid for, whether or not it says so.
ORIGINS = {"book", "buy", "pay"}
_ALIKE = {"book", "buy"}  # A ticket that was bought was booked.
_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")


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
        self._things = {name: _things_in(name, languages) for name in descriptions}
        self.described = {name: Facts(text, languages) for name, text in descriptions.items()}
        self._verbs = {name: stem(_words_of(name)[0]) for name in descriptions}

    def can_do(self, tool: str, actions: Collection[str]) -> bool:
        """Whether people may call what this tool does by the name of one of these actions."""
        own = self.actions[tool]
        if not own:  # Its verb is unknown.
            return not DISTINCT.issuperset(actions)
        return not own.union(*(KIN.get(each, ()) for each in own)).isdisjoint(actions)

    def does(self, tool: str, actions: Collection[str]) -> bool:
        own = self.actions[tool]
        return not (own | _ALIKE if own & _ALIKE else own).isdisjoint(actions)

    def is_named(self, tool: str, stems: Collection[str], unlike: Collection[str] = ()) -> bool:
        """Whether some words mention what this tool acts on, and neither all tools nor those do."""
        shared = set.intersection(*self._things.values()) if len(self._things) > 1 else set()
        shared = shared.union(*(self._things[each] for each in unlike))
        return not (self._things[tool] - shared).isdisjoint(stems)

    def best_fitting(self, actions: Collection[str], stems: Collection[str]) -> set[str]:
        able = [it for it in self.actions if not actions or self.can_do(it, actions)]
        fits = {it: self.does(it, actions) + 2 * self.is_named(it, stems) for it in able}
        return {
            tool for tool, fit in fits.items() if fit == max(fits.values()) and (fit or actions)
        }

    def rivals(self, tool: str, actions: Collection[str], stems: Collection[str]) -> list[set[str]]:
        """For each tool that a claim fits better than this one, the things that set it apart."""
        own, found = self._things[tool], []
        for other, things in self._things.items():
            if not (own - things).isdisjoint(stems) or (not actions and self._verbs[tool] in stems):
                continue
            by_thing = not (things - own).isdisjoint(stems)
            by_verb = self.does(other, actions) and not self.does(tool, actions)
            is_able = (
                self.does(other, actions)
                if self.does(tool, actions)
                else self.can_do(other, actions)
            )
            if by_thing and (not actions or is_able):
                found.append(things - own)
            elif by_verb and (things & own or not self.can_do(tool, actions)):
                found.append(things)
        return found


@lru_cache(maxsize=64)
def writes_of(descriptions: tuple[tuple[str, str], ...], languages: tuple[Language, ...]) -> Writes:
    return Writes(dict(descriptions), languages)


def _things_in(name: str, languages: Sequence[Language]) -> set[str]:
    """What a tool acts on: the known things in its name, and the last word."""
    words = _words_of(name)
    # The verb comes first in `order_shirt`, and last in the German `shirt_bestellen`.
    first, last = (
        {a for it in languages for a in it.words.actions_in([words[n]], "order")} for n in (0, -1)
    )
    ends_in_a_thing = any(words[-1] in each.words.things for each in languages)
    words = (words[:-1] if last and not first and not ends_in_a_thing else words[1:]) or words
    is_known = any(words[-1] in each.words.things for each in languages)
    things = [each.words.things[w] for w in words for each in languages if w in each.words.things]
    return set(things) if is_known else {*things, stem(words[-1])}


def _words_of(name: str) -> list[str]:
    return words_in(_CAPITAL.sub(" ", name)) or [name]
