"""Accounts for each word of an answer. One that can't be accounted for is a reservation."""

from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile
from operator import itemgetter

from recado.guards.answers import enquiries
from recado.guards.answers.shown_values import ShownValues
from recado.lang import Language
from recado.lang.tokens import MARKS, plain
from recado.lang.vocabulary import Vocabulary

_ENDS = frozenset(".!?;\n")
_LISTS = ("yes", "ok", "heard", "padding", "neutral", "harmless")


class Parts:
    def __init__(self, tokens: list[str], language: Language, values: ShownValues) -> None:
        self._language, self._lists, self._values = language, language.words, values
        self.kinds: set[str] = set()  # One of `_LISTS`, "link", "question" or "repeat".
        self.stated: list[str] = []  # The answer, less its questions.
        self.has_reservation = False

        for sentence, marks in _sentences(tokens):
            self._read(sentence, marks)
        lists, stated = self._lists, list(map(plain, self.stated))
        self.has_reservation = (
            self.has_reservation
            or lists["reservations"].occur_in(lists["harmless"].removed_from(stated))
            or _supposes(self.stated, lists)
            or values.may_mean_otherwise(stated, language, repeats="repeat" in self.kinds)
        )

    def _read(self, tokens: list[str], marks: list[str]) -> None:
        """Reads one sentence, which ends with those marks."""
        lists, words = self._lists, list(map(plain, tokens))
        marked, has_asked = "?" in marks or "¿" in words, False
        place, may_start = 0, True
        while place < len(words):
            rest = words[place:]
            lengths = ((lists[name].length_at(rest, 0), name) for name in _LISTS)
            length, kind = max(lengths, key=itemgetter(0))
            agreement = length if kind in ("yes", "ok") else 0
            if rest[0] != "¿" and (rest[0] in MARKS or rest[0] in lists["links"]):
                length, kind = 1, "link"
            elif self._is_question(words, place, agreement, may_start=may_start, marked=marked):
                question = [rest[0], *takewhile(lambda word: word not in MARKS, rest[1:])]
                self._read_question(question)
                place, has_asked = place + len(question), True
                continue
            elif pointer := self._pointer(rest):
                length, kind = pointer, "neutral"
            elif not length or (length == 1 and self._orders_something_else(words, place)):
                length, kind = 1, "repeat"
                self.has_reservation |= not self._values.holds(words, place, self._language)
            self.kinds.add(kind)
            self.stated += tokens[place : place + length]
            # The Portuguese "pode" agrees, and it also starts a request.
            agrees = kind in ("yes", "ok") and not lists["requests"].start(rest)
            may_start = agrees or kind == "link" or lists["polite"].start(rest)
            place += length
        # "Yes?" and "yes, the lamp?" ask for no information.
        self.has_reservation |= marked and not has_asked
        self.has_reservation |= not has_asked and words[-1] in lists["links"]  # It was cut short.
        self.stated += [] if has_asked else marks[:1]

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

    def _read_question(self, words: list[str]) -> None:
        """Here any word will do, but no second thought, and no figure that the proposal lacks."""
        lists = self._lists
        self.kinds.add("question")
        self.has_reservation |= enquiries.has_second_thoughts(words, lists)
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
        goes_on = goes_on and not lists["after_if"].start(following)
        if not ((is_first and goes_on) or lists["polite"].start(following)):
            return True
    return False
