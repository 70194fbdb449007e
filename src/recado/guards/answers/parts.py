"""Accounts for each word of an answer. One that can't be accounted for is a reservation."""

from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from operator import itemgetter

from recado.guards.answers import enquiries
from recado.guards.answers.shown_values import ShownValues
from recado.guards.claims.writes import DISTINCT
from recado.lang import Language
from recado.lang.tokens import MARKS, plain
from recado.lang.vocabulary import Vocabulary

_ENDS = frozenset(".!?;\n")
_LISTS = ("yes", "ok", "heard", "padding", "neutral", "harmless")


class Parts:
    def __init__(self, tokens: list[str], language: Language, values: ShownValues) -> None:
        self._language, self._lists, self._values = language, language.words, values
        self.kinds: set[str] = set()  # One of `_LISTS`, "question", "courtesy" or "repeat".
        self.stated: list[str] = []  # The answer, less its questions.
        self.has_reservation = False

        for sentence, marks in _sentences(tokens):
            marked = "?" in marks or "¿" in sentence
            end = self._read(list(map(plain, sentence)), marked=marked)
            self.stated += [*sentence, *marks[:1]] if end == len(sentence) else sentence[:end]
        lists, stated = self._lists, list(map(plain, self.stated))
        self.has_reservation = (
            self.has_reservation
            or lists["reservations"].occur_in(lists["harmless"].removed_from(stated))
            or _supposes(self.stated, lists)
            or ("repeat" in self.kinds and values.reverses(stated, language))
        )

    def _read(self, words: list[str], *, marked: bool) -> int:
        """Reads a sentence. Returns the place at which its question starts, or its length."""
        lists, place, may_start = self._lists, 0, True
        while place < len(words):
            rest = words[place:]
            if rest[0] != "¿" and (rest[0] in MARKS or rest[0] in lists["links"]):
                place, may_start = place + 1, True
                continue
            lengths = ((lists[name].length_at(words, place), name) for name in _LISTS)
            length, kind = max(lengths, key=itemgetter(0))
            agreement = length if kind in ("yes", "ok") else 0
            if self._is_question(words, place, agreement, may_start=may_start, marked=marked):
                self._read_freely(rest, "question")
                self.has_reservation |= enquiries.has_second_thoughts(rest, lists)
                return place
            if may_start and (courtesy := self._courtesy(rest)):
                self._read_freely(courtesy, "courtesy")
                length = len(courtesy)
            elif pointer := self._pointer(rest):
                self.kinds.add("neutral")
                length, agreement = pointer, 0
            elif length > 1 or (length and not self._orders_something_else(words, place)):
                self.kinds.add(kind)
            else:
                self.kinds.add("repeat")
                self.has_reservation |= not self._repeats_the_proposal(words, place)
            is_request = lists["requests"].start(rest)  # As the Portuguese "pode" may be.
            may_start = (bool(agreement) and not is_request) or lists["polite"].start(rest)
            place += max(length, 1)
        self.has_reservation |= marked  # "Yes?" and "yes, the lamp?" ask for no information.
        return place

    def _is_question(
        self, words: list[str], place: int, agreement: int, *, may_start: bool, marked: bool
    ) -> bool:
        """Whether the rest of the sentence asks for information."""
        lists, opens = self._lists, words[place] == "¿"
        if not (rest := enquiries.without_lead_in(words[place:], lists)):
            return False
        if 0 < lists["asking"].length_at(rest, 0) < len(rest):
            return True
        if (may_start or opens) and enquiries.opens_an_enquiry(
            rest, lists, agreement, marked=marked
        ):
            return True
        starts_a_clause = opens or not place or words[place - 1] in MARKS
        return (
            marked
            and starts_a_clause
            and not agreement
            and enquiries.is_plain_question(rest, lists)
        )

    def _courtesy(self, words: list[str]) -> list[str]:
        """The clause, if it is such as "thanks for sorting this out"."""
        if not self._lists["courtesies"].start(words):
            return []
        clause = list(takewhile(lambda word: word not in MARKS, words))
        return clause if self._lists["padding"].removed_from(clause) else []

    def _pointer(self, words: list[str]) -> int:
        """The length of a phrase such as "that card", which points at what was shown."""
        lists = self._lists
        length = lists["pointing"].length_at(words, 0)
        noun = words[length] if 0 < length < len(words) else None
        return length + 1 if noun and (noun in lists.things or noun in lists["kinds"]) else 0

    def _orders_something_else(self, words: list[str], place: int) -> bool:
        """So "the change" is neutral, and "change it" only if the proposal is a change."""
        lists = self._lists
        known = lists.action_words.get(words[place])
        if known is None or known.forms - {"order"} or words[place] in lists["ok"]:
            return False
        is_noun = place and words[place - 1] in lists["determiners"]
        return not is_noun and not self._values.allows(known.actions)

    def _repeats_the_proposal(self, words: list[str], place: int) -> bool:
        """An order such as "radíquela" does too, unless it is plainly for another action."""
        if self._values.holds(words, place, self._language):
            return True
        known = self._lists.action_words.get(words[place])
        is_other = known and known.actions & {*DISTINCT, "change", "move"}
        return self._lists.is_order_about_it(words[place]) and not is_other

    def _read_freely(self, words: list[str], kind: str) -> None:
        """Here any word will do, but no figure that the proposal lacks."""
        lists = self._lists
        self.kinds.add(kind)
        for place, word in enumerate(words):
            is_number = word in lists["large_numbers"] or (word,) in lists["numbers"].entries[2:]
            if is_number or any(map(str.isdigit, word)):
                self.has_reservation |= not self._values.holds(words, place, self._language)


def _sentences(tokens: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    """Each with the marks that end it."""
    runs = [list(run) for _, run in groupby(tokens, _ENDS.__contains__)]
    for run, marks in zip(runs, [*runs[1:], []], strict=True):
        if run[0] not in _ENDS:
            yield run, marks


def _supposes(tokens: Sequence[str], lists: Vocabulary) -> bool:
    """Whether a Spanish "si", typed without its accent, may mean "if"."""
    words = list(map(plain, tokens))
    idioms = {place for span in lists["harmless"].spans(words) for place in span}
    for place, token in enumerate(tokens[:-1]):
        following = words[place + 1 :]
        if token not in lists["yes_or_if"] or place in idioms or following[0] in MARKS:
            continue
        is_first = all(word in MARKS or word == token for word in words[:place])
        goes_on = any(lists[name].start(following) for name in ("yes", "ok", "after_yes"))
        goes_on = goes_on or lists.is_order_about_it(following[0])
        if not ((is_first and goes_on) or lists["polite"].start(following)):
            return True
    return False
