"""What a proposal showed its user. An answer that holds any other value doesn't agree to it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, time
from functools import cached_property
from itertools import pairwise
from typing import Any

from pydantic_core import from_json

from recado.guards.claims.facts import leaves, number_in
from recado.guards.claims.records import ID_KEY
from recado.guards.claims.writes import KIN, actions_of_tool
from recado.guards.times import times_in
from recado.lang import Language, code_languages
from recado.lang.days import Mention, find_days, find_times
from recado.lang.tokens import stem, words_in
from recado.proposals import StoredProposal
from recado.text import ISO_DAY, fold, iso_days_in
from recado.user import User

_HAS_DIGIT = re.compile(r"\d")
_LAST_HOUR = 24
# People say "book it" or "send it" of anything that gets under way.
_STARTING = {"book", "buy", "send", "enable"}
_ENDING = {"cancel", "remove", "block", "refund"}


class ShownValues:
    """`results` are the conversation's, which may say what an id among the arguments stands for."""

    def __init__(
        self, proposals: Sequence[StoredProposal], user: User, results: Iterable[str] = ()
    ) -> None:
        self._proposals = proposals
        self._user = user
        self._results = results

    def without_repeats(self, text: str, language: Language) -> str | None:
        """A text less the days, times and phrases in the arguments. None if it has another."""
        folded = fold(text)
        repeats = [each for each in self._phrases if each in folded]  # "No longer needed".
        for mention in find_days(text, self._user):
            is_held = self._has_day(mention, language)
            if not is_held or self._is_moved_from(mention.words, folded, language):
                return None
            repeats.append(mention.words)
        for said in find_times(text, self._user):
            if not self._times.isdisjoint(said.readings):
                repeats.append(said.words)
            elif not self._counts_something(said.words, text):
                return None
        if not repeats:
            return text
        text = unicodedata.normalize("NFC", text)
        plain = "".join(fold(each)[:1] or " " for each in text)  # With each letter in its place.
        for start, end in (m.span() for it in repeats for m in re.finditer(re.escape(it), plain)):
            text = text[:start] + " " * (end - start) + text[end:]
        return text

    def holds(self, words: Sequence[str], place: int, language: Language) -> bool:
        """Whether the proposal has the word at that place, in the same role."""
        if (number := _number(words[place], language)) is not None:
            # Alone, the 2 in "yes, at 2" may be a time, and the proposal's 2 a count.
            near = [*words[max(place - 1, 0) : place], *words[place + 1 : place + 3]]
            is_bound = any(self._names(word, language) for word in near if word.isalpha())
            return number in self._numbers and (is_bound or float(number) > _LAST_HOUR)
        return self._names(words[place], language)

    def has_word(self, word: str) -> bool:
        """A long one may also have the ending of a grammatical case."""
        return stem(word) in self._stems or (len(word) > 6 and stem(word[:-1]) in self._stems)

    def allows(self, actions: frozenset[str]) -> bool:
        """Whether a word for these actions may describe the proposed one."""
        own = self._own_actions
        akin = (KIN.get(each, set()) - {"return"} for each in own)
        starts = _STARTING if self._proposals and own <= _STARTING | {"add", "renew"} else set()
        starts = set() if actions & _ENDING else starts
        return not own.union(starts, *akin).isdisjoint(actions)

    def is_ordered_by(self, actions: set[str]) -> bool:
        """As by "book it". But "cancel it" and "change it" may be said of the proposal itself."""
        is_plain = actions.isdisjoint({"cancel", "remove", "change", "move", "return"})
        return is_plain and not self._own_actions.isdisjoint(actions)

    def is_undone_by(self, actions: frozenset[str]) -> bool:
        """Whether the proposal ends something that these actions would go on with."""
        return bool(
            self._own_actions & _ENDING and actions & _STARTING and not self.allows(actions)
        )

    def may_mean_otherwise(
        self, words: Sequence[str], language: Language, *, repeats: bool
    ) -> bool:
        """Whether an answer made of the proposal's own words may still be a correction."""
        lists, own = language.words, self._own_actions
        if own.isdisjoint(lists.actions_in(words)):
            is_of_a_thing = not lists.things.keys().isdisjoint(words)
            # "Go on with the order" may mean to keep it.
            if "cancel" in own and (lists["as_it_is"].occur_in(words) or is_of_a_thing):
                return True
            # These have two sides, and "yes, the blue" may pick the old one.
            names = [name for each in self._proposals for name in each.arguments]
            has_old = any(name.startswith(("old", "from", "current")) for name in names)
            if repeats and (has_old or own & {"return", "transfer"}):
                return True
        # As "from savings" is, where the proposal says "to savings".
        shown = set(_directed(self._words, language)) if repeats else set()
        places = {place for _, place in shown}
        return any(pair[1] in places and pair not in shown for pair in _directed(words, language))

    def _names(self, word: str, language: Language) -> bool:
        known = language.words.action_words.get(word)
        return (
            self.has_word(word)
            or language.words.things.get(word) in self._things
            or bool(known and self.allows(known.actions))
            or self._is_its_month(word, language)
        )

    def _has_day(self, mention: Mention[date], language: Language) -> bool:
        is_their_weekday = mention.weekday in {day.weekday() for day in self._days}
        if is_their_weekday or not self._days.isdisjoint(mention.readings):
            return True
        words = language.words["prepositions"].removed_from(words_in(mention.words))
        words = language.words["since"].removed_from(words)
        return len(words) == 1 and self._is_its_month(words[0], language)

    def _is_its_month(self, word: str, language: Language) -> bool:
        return any(language.days.months.get(word) == day.month for day in self._days)

    def _is_moved_from(self, day: str, text: str, language: Language) -> bool:
        """As in "yes, from Thursday", where the proposal is a move to Thursday."""
        if "move" not in self._own_actions:
            return False
        before = words_in(text.partition(day)[0])
        spans = language.words["since"].spans([*before, *words_in(day)])
        return len(self._days) == 1 and any(each.stop >= len(before) for each in spans)

    def _counts_something(self, words: str, text: str) -> bool:
        """Like "para las 3 personas", where the proposal has people in it, and no time."""
        after = words_in(fold(text).partition(words)[2])[:1]
        return not self._times and any(len(it) > 3 and stem(it) in self._stems for it in after)

    @cached_property
    def _texts(self) -> list[str]:
        values = (value for each in self._proposals for _, value in leaves(each.arguments))
        return [each for each in values if isinstance(each, str)]

    @cached_property
    def _days(self) -> set[date]:
        """A tool that takes a day as plain text is given it in words."""
        text = " ; ".join(self._texts)
        mentions = find_days(ISO_DAY.sub(" ", text), self._user)
        written = {day for each in mentions for day in each.readings}
        return written.union(iso_days_in(text))

    @cached_property
    def _times(self) -> set[time]:
        return times_in([each.arguments for each in self._proposals], self._user)

    @cached_property
    def _phrases(self) -> list[str]:
        phrases = (" ".join(words_in(each)) for each in self._texts)
        return [each for each in phrases if each.count(" ") >= 2]

    @cached_property
    def _words(self) -> list[str]:
        """Less the days: "Monday" is no agreement to a move from Monday to Tuesday."""
        texts = [f"{each.summary} {each.tool}" for each in self._proposals]
        values = [str(value) for each in self._proposals for _, value in leaves(each.arguments)]
        ids = {each for each in values if len(each) > 3 and _HAS_DIGIT.search(each)}
        results = [from_json(text) for text in self._results if any(id in text for id in ids)]
        found = [each.get("data") for each in results]
        records = [it for each in found for it in (each if isinstance(each, list) else [each])]
        parts = [part for each in records for part in _parts_with(ids, each)]
        texts += self._names_of([each for each in records if _has_id(ids, each)])
        texts += [*values, *(f"{key} {value}" for key, value in leaves(parts))]
        text = " ".join(words_in(ISO_DAY.sub(" ", " . ".join(texts))))
        text = text.replace(" ,", ",")
        for mention in find_days(text, self._user):
            text = text.replace(mention.words, " ")
        return words_in(text)

    def _names_of(self, records: list[dict[str, Any]]) -> list[str]:
        """What the records that it acts on are called, unless that may be what it replaces."""
        own = self._own_actions
        if not own or own & {"change", "move", "return", "transfer"}:
            return []
        keys = {
            it
            for each in code_languages(self._user)
            for it in each.words["name_fields"].first_words
        }
        return [it for each in records for key in keys if isinstance(it := each.get(key), str)]

    @cached_property
    def _stems(self) -> set[str]:
        return set(map(stem, self._words))

    @cached_property
    def _numbers(self) -> set[str]:
        """With the number of its day, as in "the 28th"."""
        days = {str(each.day) for each in self._days}
        return days.union(filter(None, map(number_in, self._words)))

    @cached_property
    def _things(self) -> set[str]:
        tables = [each.words.things for each in code_languages(self._user)]
        return {things[word] for things in tables for word in self._words if word in things}

    @cached_property
    def _own_actions(self) -> set[str]:
        languages = code_languages(self._user)
        return {
            a for it in self._proposals for a in actions_of_tool(it.tool, it.summary, languages)
        }


def _parts_with(ids: set[str], data: Any) -> Iterator[Any]:
    """The parts of a record that have one of these ids: a line of an order, or a card on file.

    The record itself doesn't count, since it holds the old values and all its other parts.
    """
    for part in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        if _has_id(ids, part):
            yield {key: value for key, value in part.items() if not isinstance(value, list)}
        else:
            yield from _parts_with(ids, part)


def _has_id(ids: set[str], data: Any) -> bool:
    own = [v for k, v in data.items() if ID_KEY.search(k)] if isinstance(data, dict) else []
    return not ids.isdisjoint(map(str, own))


def _number(word: str, language: Language) -> str | None:
    spelled = language.words["numbers"].entries
    return str(spelled.index((word,))) if (word,) in spelled else number_in(word)


def _directed(words: Sequence[str], language: Language) -> Iterator[tuple[str, str]]:
    directions, determiners = language.words["directions"], language.words["determiners"]
    kept = [word for word in words if word in directions or word not in determiners]
    return ((word, stem(place)) for word, place in pairwise(kept) if word in directions)
