"""Cuts an answer into what is accounted for word by word, its questions, and its remarks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, takewhile
from operator import itemgetter

from recado.guards.answers import enquiries
from recado.guards.answers.shown_values import ShownValues
from recado.lang import Language
from recado.lang.tokens import MARKS, plain
from recado.lang.vocabulary import Vocabulary

HELD = "0"  # In a remark, it stands for each word or figure that the proposal holds.
_ENDS = frozenset(".!?;\n")
_LISTS = ("yes", "ok", "heard", "padding", "neutral", "harmless")


@dataclass(slots=True)
class _Clause:
    tokens: list[str] = field(default_factory=list)
    masked: list[str] = field(default_factory=list)
    kinds: set[str] = field(default_factory=set)


class Parts:
    def __init__(self, tokens: list[str], language: Language, values: ShownValues) -> None:
        self._language, self._lists, self._values = language, language.words, values
        self.stated: list[str] = []  # The clauses in which every word is accounted for.
        self.kinds: set[str] = set()  # Of their words: one of `_LISTS`, "link", "order", "repeat".
        self.questions: list[list[str]] = []  # Those that open as a request for information does.
        self.remarks: list[list[str]] = []  # Every other clause.
        self.has_reservation = False
        self._clause = _Clause()
        self._said: list[str] = []  # The answer, less its questions.
        self._repeats = False

        for sentence, marks in _sentences(tokens):
            self._read(sentence, marks)
        lists, said = self._lists, list(map(plain, self._said))
        self.has_reservation = (
            self.has_reservation
            or lists["reservations"].occur_in(lists["harmless"].removed_from(said))
            or _supposes(self._said, lists)
            or values.may_mean_otherwise(said, language, repeats=self._repeats)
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
            if rest[0] != "¿" and rest[0] in MARKS:
                self._end_clause(rest[:1])
                place, may_start = place + 1, True
                continue
            if rest[0] in lists["links"]:
                length, kind = 1, "link"
                if len(rest[0]) > 1 or rest[0] == tokens[place]:  # "È" is a verb, and "e" a link.
                    self._end_clause()
            elif self._is_question(words, place, agreement, may_start=may_start, marked=marked):
                end = place + 1 + len([*takewhile(lambda word: word not in MARKS, rest[1:])])
                self.has_reservation |= _may_be_if(self._clause.tokens, lists)
                self._end_clause()
                self._read_question(tokens[place:end])
                place, has_asked = end, True
                continue
            elif rest[0] == "¿":
                self._end_clause()
                place += 1
                continue
            elif pointer := self._pointer(rest):
                length, kind = pointer, "neutral"
            elif not length or self._orders_something_else(words, place, length, kind):
                length, kind = 1, self._kind_of_unlisted(words, place)
            self._add(tokens[place : place + length], kind)
            # The Portuguese "pode" agrees, and it also starts a request.
            agrees = kind in ("yes", "ok") and not lists["requests"].start(rest)
            may_start = agrees or kind == "link" or lists["polite"].start(rest)
            place += length
        if marked and not has_asked:
            self._end_unusual_question()
        self.has_reservation |= not has_asked and tokens[-1] in lists["links"]  # It was cut short.
        self._end_clause([] if has_asked else marks[:1])

    def _add(self, tokens: list[str], kind: str) -> None:
        self._clause.tokens += tokens
        self._clause.masked += [HELD] if kind == "repeat" else tokens
        self._clause.kinds.add(kind)
        self._repeats |= kind in ("repeat", "order")

    def _end_clause(self, marks: Sequence[str] = ()) -> None:
        clause, self._clause = self._clause, _Clause()
        self._said += [*clause.tokens, *marks]
        if "unknown" in clause.kinds:
            self.remarks.append(clause.masked)
        elif clause.tokens:
            self.stated += [*clause.tokens, *marks]
            self.kinds |= clause.kinds

    def _end_unusual_question(self) -> None:
        """One that opens in no listed way is a remark. "Yes?" and "yes, blue?" ask for nothing."""
        words = list(map(plain, self._clause.tokens))
        self.has_reservation |= len(words) < 2 or enquiries.has_second_thoughts(words, self._lists)
        self._add(["?"], "unknown")

    def _kind_of_unlisted(self, words: list[str], place: int) -> str:
        lists, word = self._lists, words[place]
        known = lists.action_words.get(word)
        before = words[place - 1] if place else ""
        is_order = bool(known and "order" in known.forms) and before not in lists["determiners"]
        if not self._values.holds(words, place, self._language):
            # No detector may let through a figure, an emoji, or an order to do something else.
            is_a_word = word.replace("'", "").isalpha() and not self._is_number(word)
            self.has_reservation |= is_order or not is_a_word
            return "unknown"
        if known is None or is_order:
            return "order" if is_order else "repeat"
        # "Open" and "schedule" both book, but "in the open" and "my schedule" repeat nothing.
        is_noun = "noun" in known.forms or word in lists.things or self._values.has_word(word)
        is_bare = before in lists["prepositions"] and before not in lists["determiners"]
        return "repeat" if is_noun and not is_bare else "unknown"

    def _is_question(
        self, words: list[str], place: int, agreement: int, *, may_start: bool, marked: bool
    ) -> bool:
        """Whether the rest of the sentence asks for information."""
        lists, opens = self._lists, words[place] == "¿"
        if not (rest := enquiries.without_lead_in(words[place:], lists)):
            return False
        clause = [*takewhile(lambda word: word not in MARKS, rest)]
        if len(clause) < len(rest) and not opens and enquiries.only_agrees(clause, lists):
            return False  # Where no verb moves, "it is fine, ...?" starts as a question does.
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

    def _orders_something_else(self, words: list[str], place: int, length: int, kind: str) -> bool:
        """So "the change" is neutral, and "change it" only if the proposal is a change."""
        lists = self._lists
        known = lists.action_words.get(words[place])
        if known is None or known.forms - {"order"}:
            return False
        if kind == "ok":  # "Book it" agrees to nearly anything, but not to a cancellation.
            return self._values.is_undone_by(known.actions)
        is_noun = place and words[place - 1] in lists["determiners"]
        return length == 1 and not is_noun and not self._values.allows(known.actions)

    def _read_question(self, tokens: list[str]) -> None:
        """Here any word will do, but no second thought, and no figure that the proposal lacks."""
        words = list(map(plain, tokens))
        self.questions.append([*(each for each in tokens if each != "¿"), "?"])
        self.has_reservation |= enquiries.has_second_thoughts(words, self._lists)
        for place, word in enumerate(words):
            if self._is_number(word):
                self.has_reservation |= not self._values.holds(words, place, self._language)

    def _is_number(self, word: str) -> bool:
        lists = self._lists
        is_spelled = word in lists["large_numbers"] or (word,) in lists["numbers"].entries[2:]
        return is_spelled or any(map(str.isdigit, word))


def _sentences(tokens: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    """Each with the marks that end it."""
    runs = [list(run) for _, run in groupby(tokens, _ENDS.__contains__)]
    for run, marks in zip(runs, [*runs[1:], []], strict=True):
        if run[0] not in _ENDS:
            yield run, marks


def _may_be_if(before: list[str], lists: Vocabulary) -> bool:
    """Whether the words that run into a question may be its condition: "si confirmo me cobran?"."""
    rest = lists["polite"].removed_from(list(map(plain, before[1:])))
    return bool(rest) and before[0] in lists["yes_or_if"]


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
