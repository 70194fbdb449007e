"""A language's `words.toml`, ready to be matched against folded words."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

from recado.lang.tokens import Memo, stem, words_in
from recado.text import fold

Form = Literal["done", "own", "order", "noun"]
_FORMS: tuple[Form, ...] = ("done", "own", "order")
_TONES = ("attributes", "wanting", "at_ease")


class Phrases:
    """A list of words and phrases. Where several start at one place, the longest counts."""

    def __init__(self, listed: str) -> None:
        entries = [each.strip() for each in listed.split(",") if each.strip()]
        self.entries = [tuple(words_in(each)) for each in entries]
        self._starting: dict[str, list[tuple[tuple[str, ...], bool]]] = {}
        for words, entry in sorted(zip(self.entries, entries, strict=True), reverse=True):
            self._starting.setdefault(words[0], []).append((words, entry.endswith("*")))
        self._stems = tuple(w[0] for w, e in zip(self.entries, entries, strict=True) if _is_stem(e))
        self.first_words = frozenset(self._starting)

    def __contains__(self, word: str) -> bool:
        return (word in self._starting or bool(self._stems)) and self.length_at([word], 0) == 1

    def length_at(self, words: Sequence[str], start: int) -> int:
        """The length of the phrase that starts there, or 0."""
        for phrase, is_open in self._starting.get(words[start], ()):
            found = tuple(words[start : start + len(phrase)])
            if is_open and len(found) == len(phrase):
                found = (*found[:-1], found[-1][: len(phrase[-1])])
            if found == phrase:
                return len(phrase)
        return int(words[start].startswith(self._stems))

    def spans(self, words: Sequence[str]) -> Iterator[range]:
        if self._stems or not self.first_words.isdisjoint(words):
            for start, word in enumerate(words):
                if (self._stems or word in self._starting) and (
                    length := self.length_at(words, start)
                ):
                    yield range(start, start + length)

    def occur_in(self, words: Sequence[str]) -> bool:
        may_occur = bool(self._stems) or not self.first_words.isdisjoint(words)
        return may_occur and any(self.spans(words))

    def start(self, words: Sequence[str]) -> bool:
        return bool(words and self.length_at(words, 0))

    def removed_from(self, words: Sequence[str]) -> list[str]:
        found = {place for span in self.spans(words) for place in span}
        return [word for place, word in enumerate(words) if place not in found]


def _is_stem(entry: str) -> bool:
    return entry.endswith("*") and " " not in entry


@dataclass(frozen=True, slots=True)
class ActionWord:
    actions: frozenset[str]
    forms: frozenset[Form]


class Vocabulary:
    """Indexing it gives one of its lists. A list that a language has no use for is empty."""

    def __init__(
        self,
        lists: Mapping[str, str],
        endings: Mapping[str, Mapping[str, str]],
        actions: Mapping[str, Mapping[str, str]],
        things: Mapping[str, str],
        participle: str = "",
    ) -> None:
        self._participle = participle
        self._lists = Memo[str, Phrases](lambda name: Phrases(lists.get(name, "")))
        self._endings = {name.strip("-"): forms for name, forms in endings.items()}
        self._actions = actions
        self.things = {word: name for name, each in things.items() for word in fold(each).split()}

    def __getitem__(self, name: str) -> Phrases:
        return self._lists[name]

    @cached_property
    def action_words(self) -> dict[str, ActionWord]:
        found: dict[str, ActionWord] = {}
        for action, entry in self._actions.items():
            for word, form in self._spellings(entry):
                old = found.get(word, ActionWord(frozenset(), frozenset()))
                found[word] = ActionWord(old.actions | {action}, old.forms | {form})
        return found

    @cached_property
    def signs(self) -> dict[str, str]:
        """From a word in a tool's result to the action that it is a sign of."""
        entries = self._actions.items()
        return {word: name for name, e in entries for word in fold(e.get("signs", "")).split()}

    @cached_property
    def common_stems(self) -> frozenset[str]:
        return frozenset(map(stem, self["common"].first_words))

    def actions_in(self, words: Iterable[str], *forms: Form) -> set[str]:
        """The actions that these words name: in any form, or in one of `forms`."""
        found = filter(None, map(self.action_words.get, words))
        fitting = (each for each in found if not forms or each.forms.intersection(forms))
        return {action for each in fitting for action in each.actions}

    def orders_in(self, words: Sequence[str]) -> set[str]:
        """The action in "order it", but not in "my order" or "I ordered"."""
        pairs = pairwise(["", *words])
        return self.actions_in(
            [it for before, it in pairs if before not in self["determiners"]], "order"
        )

    def is_order_about_it(self, word: str) -> bool:
        """Whether it is any verb with "it" joined on, in a language that joins them."""
        return len(word) > 5 and word.endswith(self._joined)

    @cached_property
    def _joined(self) -> tuple[str, ...]:
        return tuple(self["joined_it"].first_words)

    def stems_of(self, words: Collection[str]) -> set[str]:
        """With the name of each thing that they mention."""
        return {*map(stem, words), *filter(None, map(self.things.get, words))}

    def kind_of(self, word: str) -> str:
        """The word's class, for the detectors."""
        if known := self.action_words.get(word):
            return " ".join(sorted(known.forms))
        return "thing" if word in self.things else "lookup" if word in self["lookups"] else ""

    def ending_of(self, token: str) -> str:
        """For the detectors, so that what is learned of some participles holds for all."""
        return "done" if self._participle and re.fullmatch(self._participle, token) else token[-2:]

    def tone_of(self, word: str) -> str:
        """The word's class, for the detector of objections."""
        return next((name for name in _TONES if word in self[name]), "") or self.kind_of(word)

    def _spellings(self, entry: Mapping[str, str]) -> Iterator[tuple[str, Form]]:
        for verb in fold(entry["verbs"]).split():
            infinitive = max(filter(verb.endswith, self._endings), key=len)
            root = verb.removesuffix(infinitive)
            for form in _FORMS:
                for ending in fold(self._endings[infinitive].get(form, "")).split():
                    yield root + ending.strip("-"), form
        for form in _FORMS:
            yield from ((word, form) for word in fold(entry.get(form, "")).split())
        yield from ((word, "noun") for word in fold(entry.get("nouns", "")).split())
