"""Reads a typed answer to a proposal.

A wrong approval is far worse than a missed one, so a message agrees only if two readers say so.
The learned detector must take it for agreement. And each word must be accounted for: it agrees,
is neutral, repeats the proposal, or belongs to a request for information or a courtesy. A word
that nobody knows may be a new value.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, takewhile
from operator import itemgetter

from recado.guards.shown_values import ShownValues
from recado.lang import Language, language_in
from recado.lang.tokens import MARKS, plain, tokens_in, words_in
from recado.text import fold
from recado.user import User

MAX_SIZE = 1000  # Characters. A longer message is never taken for a yes.
_ENDS = frozenset(".!?;\n")
_KINDS = ("yes", "ok", "heard", "padding", "neutral", "harmless")
_CHANGES = {"change", "move", "cancel", "add", "remove"}


@dataclass(frozen=True, slots=True)
class Reading:
    agrees: bool = False
    is_firm: bool = False  # It agrees, and can't be a mere "I have heard you".
    is_explicit: bool = False  # It is the word that the user is told to type.
    says_more: bool = False
    rejects: bool = False  # It is a plain no.
    asks: bool = False
    acknowledges: bool = False


def plain_answer(text: str, user: User) -> bool | None:
    """True or False if the whole message is a yes or a no."""
    reading = read_answer(text, user, ShownValues((), user))
    return True if reading.agrees and not reading.says_more else False if reading.rejects else None


def read_answer(text: str, user: User, values: ShownValues) -> Reading:
    if len(text) > MAX_SIZE:
        return Reading(says_more=True)
    tokens = tokens_in(text)
    language = language_in(tokens, user, "consent")
    lists, words = language.words, list(map(plain, tokens))
    bare = [word for word in words if word not in MARKS]
    if not bare or text.rstrip().endswith(("..", "…")):
        return Reading(says_more=True, asks="?" in words)
    if "?" not in words:
        if len(bare) == 1 and bare[0] in lists["yes_letter"]:
            return Reading(agrees=True, is_firm=True)
        if lists["approve"].occur_in(bare) and _is_only("approve", bare, language):
            return Reading(agrees=True, is_firm=True, is_explicit=True)
        if lists["no"].occur_in(bare) and _is_only("no", bare, language):
            return Reading(rejects=True)

    rest = values.without_repeats(fold(text))
    parts = _Parts(language, values)
    parts.read(words if rest is None else words_in(rest))
    is_clear = rest is not None and not parts.has_reservation and not _supposes(tokens, language)
    says_more = bool(parts.kinds - {"yes", "ok", "heard", "padding"}) or rest != fold(text)
    agrees = is_clear and bool(parts.kinds & {"yes", "ok"}) and language.consent.score(tokens) > 0
    return Reading(
        agrees=agrees,
        is_firm=agrees and "yes" in parts.kinds,
        says_more=says_more,
        asks=("question" in parts.kinds or "?" in words) and not lists["no"].start(bare),
        acknowledges=is_clear and not says_more,
    )


def _is_only(name: str, words: Sequence[str], language: Language) -> bool:
    return not language.words["polite"].removed_from(language.words[name].removed_from(words))


def _supposes(tokens: Sequence[str], language: Language) -> bool:
    """Whether a Spanish "si", typed without its accent, may mean "if"."""
    lists, words = language.words, list(map(plain, tokens))
    idioms = {place for span in lists["harmless"].spans(words) for place in span}
    for place, token in enumerate(tokens):
        if token in lists["yes_or_if"] and place not in idioms:
            following = words[place + 1 :]
            if following and following[0] not in MARKS:
                is_first = all(word in MARKS or word == token for word in tokens[:place])
                goes_on = any(lists[name].start(following) for name in ("yes", "ok", "after_yes"))
                goes_on |= lists.is_order_about_it(following[0])
                if not ((is_first and goes_on) or lists["polite"].start(following)):
                    return True
    return False


@dataclass(slots=True)
class _Parts:
    """Sorts a message's words by what they do."""

    language: Language
    values: ShownValues
    kinds: set[str] = field(default_factory=set)
    has_reservation: bool = False

    def read(self, words: list[str]) -> None:
        lists = self.language.words
        self.has_reservation = lists["reservations"].occur_in(lists["harmless"].removed_from(words))
        for sentence, is_marked in _sentences(words):
            self._read_sentence(sentence, is_marked=is_marked)
        if "repeat" in self.kinds:
            self.has_reservation |= self.values.reverses(words, self.language)

    def _read_sentence(self, words: list[str], *, is_marked: bool) -> None:
        lists, place, may_start = self.language.words, 0, True
        while place < len(words):
            word, rest = words[place], words[place:]
            if word in MARKS or word in lists["links"]:
                place, may_start = place + 1, True
                continue
            length, kind = max(
                ((lists[it].length_at(words, place), it) for it in _KINDS), key=itemgetter(0)
            )
            agreement = length if kind in ("yes", "ok") else 0
            if self._starts_a_question(rest, agreement, may_start=may_start, is_marked=is_marked):
                self._read_freely(rest, "question")
                return
            clause = list(takewhile(lambda each: each not in MARKS, rest))
            if (
                may_start
                and lists["courtesies"].start(rest)
                and lists["padding"].removed_from(clause)
            ):
                self._read_freely(clause, "courtesy")
                length = len(clause)
            elif length and not self._orders_something_else(words, place):
                self.kinds.add(kind)
            else:
                self.kinds.add("repeat")
                is_held = self.values.holds(words, place, self.language)
                self.has_reservation |= not (is_held or self._is_no_value(word))
            may_start = bool(agreement) or lists["polite"].start(rest)
            place += max(length, 1)
        self.has_reservation |= is_marked  # "Yes?" and "yes, the lamp?" ask for no information.

    def _starts_a_question(
        self, words: list[str], agreement: int, *, may_start: bool, is_marked: bool
    ) -> bool:
        """Whether the rest of a sentence asks for information, and for no change."""
        lists = self.language.words
        if 0 < lists["asking"].length_at(words, 0) < len(words):
            return True
        if not may_start:
            return False
        changes = lists.actions_in(words, "order") & _CHANGES
        if lists["requests"].start(words):  # "Can you tell me…?", but not "can you send it to…?"
            return lists["enquiries"].occur_in(words) and not changes
        names = ("questions", "question_words") if is_marked else ("questions",)
        if (
            agreement
            < max(lists[name].length_at(words, 0) for name in names)
            < len(words) + is_marked
        ):
            return True
        # "Pets are allowed?" is a question, while "in blue?" and "make it blue?" are corrections.
        is_last_clause = is_marked and not agreement and MARKS.isdisjoint(words)
        is_fragment = words[0] in lists["prepositions"] or words[0] in lists["determiners"]
        is_order = lists["wishes"].occur_in(words) or lists.actions_in(words[:2], "order")
        is_plain = not any(lists[name].start(words) for name in ("padding", "neutral"))
        return is_last_clause and len(words) > 1 and is_plain and not (is_fragment or is_order)

    def _is_no_value(self, word: str) -> bool:
        """An order such as "radíquela" is none, unless its verb is known as another action's."""
        lists = self.language.words
        return lists.is_order_about_it(word) and word not in lists.action_words

    def _read_freely(self, words: list[str], kind: str) -> None:
        """Here any word will do, but no figure that the proposal lacks."""
        lists = self.language.words
        self.kinds.add(kind)
        for place, word in enumerate(words):
            is_number = word in lists["large_numbers"] or (word,) in lists["numbers"].entries[2:]
            if is_number or any(map(str.isdigit, word)):
                self.has_reservation |= not self.values.holds(words, place, self.language)

    def _orders_something_else(self, words: list[str], place: int) -> bool:
        """ "The change" is neutral. "Change it" is so only if the proposal is a change."""
        lists = self.language.words
        known = lists.action_words.get(words[place])
        if known is None or known.forms - {"order"} or words[place] in lists["ok"]:
            return False
        is_noun = place and words[place - 1] in lists["determiners"]
        return not is_noun and not self.values.allows(known.actions)


def _sentences(words: list[str]) -> Iterator[tuple[list[str], bool]]:
    """Each with whether it has a question mark."""
    runs = [list(run) for _, run in groupby(words, _ENDS.__contains__)]
    for run, marks in zip(runs, [*runs[1:], []], strict=True):
        if run[0] not in _ENDS:
            yield run, "?" in marks or "¿" in run
