"""Reads a typed answer to a proposal.

A wrong approval is far worse than a missed one, so a message agrees only if two readers say so.
The learned detector must take it for agreement. And each word must be accounted for: it agrees,
is neutral, repeats the proposal, or belongs to a request for information or a courtesy. A word
that nobody knows may be a new value.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile, groupby, takewhile
from operator import itemgetter

from recado.guards.claims.writes import DISTINCT
from recado.guards.shown_values import ShownValues
from recado.lang import Language, language_in
from recado.lang.tokens import MARKS, plain, tokens_in
from recado.user import User

MAX_SIZE = 1000  # Characters. A longer message is never taken for a yes.
_ENDS = frozenset(".!?;\n")
_KINDS = ("yes", "ok", "heard", "padding", "neutral", "harmless")
_LEAST_SCORE_OF_WHOLE = -0.5  # Log odds.
_CHANGES = {"change", "move", "cancel", "add", "remove", "send"}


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
        if tuple(bare) in lists["yes_alone"].entries:
            return Reading(agrees=True, is_firm=True)
        if lists["approve"].occur_in(bare) and _is_only("approve", bare, language):
            return Reading(agrees=True, is_firm=True, is_explicit=True)
        if lists["no"].occur_in(bare) and _is_only("no", bare, language):
            return Reading(rejects=True)

    rest = values.without_repeats(text)
    parts = _Parts(language, values)
    parts.read(tokens_in(text if rest is None else rest))
    is_clear = rest is not None and not parts.has_reservation
    says_more = bool(parts.kinds - {"yes", "ok", "heard", "padding"}) or rest != text
    agrees = is_clear and bool(parts.kinds & {"yes", "ok"})
    # The detector knows agreement far better than it knows the subjects of questions.
    agrees = agrees and language.consent.score(parts.stated) > 0
    agrees = agrees and language.consent.score(tokens) > _LEAST_SCORE_OF_WHOLE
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
        following = words[place + 1 :]
        if (
            token in lists["yes_or_if"]
            and place not in idioms
            and following
            and following[0] not in MARKS
        ):
            is_first = all(word in MARKS or word == token for word in words[:place])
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
    stated: list[str] = field(default_factory=list)  # The message, less its questions.
    has_reservation: bool = False

    def read(self, tokens: list[str]) -> None:
        for sentence, marks in _sentences(tokens):
            words = list(map(plain, sentence))
            end = self._read_sentence(words, is_marked="?" in marks or "¿" in sentence)
            self.stated += [*sentence, *marks[:1]] if end == len(words) else sentence[:end]
        stated = list(map(plain, self.stated))
        self.has_reservation |= self._has("reservations", stated)
        self.has_reservation |= _supposes(self.stated, self.language)
        if "repeat" in self.kinds:
            self.has_reservation |= self.values.reverses(stated, self.language)

    def _has(self, name: str, words: list[str]) -> bool:
        lists = self.language.words
        return lists[name].occur_in(lists["harmless"].removed_from(words))

    def _read_sentence(self, words: list[str], *, is_marked: bool) -> int:
        """Returns the place at which its question starts, or its length."""
        lists, place, may_start = self.language.words, 0, True
        while place < len(words):
            word, rest = words[place], words[place:]
            if word != "¿" and (word in MARKS or word in lists["links"]):
                place, may_start = place + 1, True
                continue
            lengths = ((lists[each].length_at(words, place), each) for each in _KINDS)
            length, kind = max(lengths, key=itemgetter(0))
            agreement = length if kind in ("yes", "ok") else 0
            is_last_clause = is_marked and (
                not place or "¿" in rest[:1] or words[place - 1] in MARKS
            )
            if self._is_question(rest, agreement, may_start=may_start, is_marked=is_marked) or (
                is_last_clause and not agreement and self._is_plain_question(rest)
            ):
                self._read_freely(rest, "question")
                self.has_reservation |= self._has("second_thoughts", rest)
                self.has_reservation |= bool(lists.orders_in(rest) & _CHANGES - {"send"})
                return place
            clause = list(takewhile(lambda each: each not in MARKS, rest))
            if (
                may_start
                and lists["courtesies"].start(rest)
                and lists["padding"].removed_from(clause)
            ):
                self._read_freely(clause, "courtesy")
                length = len(clause)
            elif (pointer := lists["pointing"].length_at(words, place)) and self._is_noun(
                rest[pointer:]
            ):
                self.kinds.add("neutral")  # "That card" is the one that was shown.
                length, agreement = pointer + 1, 0
            elif length and not self._orders_something_else(words, place):
                self.kinds.add(kind)
            else:
                self.kinds.add("repeat")
                is_held = self.values.holds(words, place, self.language)
                self.has_reservation |= not (is_held or self._is_no_value(word))
            is_request = lists["requests"].start(rest)  # As the Portuguese "pode" may be.
            may_start = (bool(agreement) and not is_request) or lists["polite"].start(rest)
            place += max(length, 1)
        self.has_reservation |= is_marked  # "Yes?" and "yes, the lamp?" ask for no information.
        return place

    def _is_question(
        self, words: list[str], agreement: int, *, may_start: bool, is_marked: bool
    ) -> bool:
        """Whether the rest of a sentence asks for information, and for no change."""
        lists = self.language.words
        if words[0] == "¿":
            words, may_start = list(dropwhile(lists["links"].__contains__, words[1:])), True
        if words and 0 < lists["asking"].length_at(words, 0) < len(words):
            return True
        if not (may_start and words):
            return False
        if lists["requests"].start(words):  # "Can you tell me…?", but not "can you send it to…?"
            changes = lists.orders_in(words) & _CHANGES
            return lists["enquiries"].occur_in(words) and not changes
        if agreement < lists["questions"].length_at(words, 0) < len(words) + is_marked:
            return True
        return is_marked and agreement < lists["question_words"].length_at(words, 0) < len(words)

    def _is_plain_question(self, words: list[str]) -> bool:
        """So "pets are allowed?" is one, while "in blue?" and "make it blue?" are corrections."""
        lists = self.language.words
        words = list(dropwhile(lambda each: each == "¿" or each in lists["links"], words))
        if len(words) < 2 or not MARKS.isdisjoint(words) or lists["requests"].start(words):
            return False
        is_fragment = words[0] in lists["prepositions"] or words[0] in lists["determiners"]
        is_fragment = is_fragment and not lists["question_words"].occur_in(words)
        is_order = self._has("choosing", words) or lists.orders_in(words[:2]) & _CHANGES
        is_new = lists["ok"].removed_from(lists["padding"].removed_from(words))
        return bool(is_new) and not (is_fragment or is_order)

    def _is_noun(self, words: list[str]) -> bool:
        """Whether they start with a word for a kind of thing, such as "card" or "address"."""
        lists = self.language.words
        return bool(words) and (words[0] in lists.things or words[0] in lists["kinds"])

    def _is_no_value(self, word: str) -> bool:
        """An order such as "radíquela" is none, unless it is plainly for another action."""
        lists = self.language.words
        known = lists.action_words.get(word)
        return lists.is_order_about_it(word) and not (
            known and known.actions & {*DISTINCT, "change", "move"}
        )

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


def _sentences(tokens: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    """Each with the marks that end it."""
    runs = [list(run) for _, run in groupby(tokens, _ENDS.__contains__)]
    for run, marks in zip(runs, [*runs[1:], []], strict=True):
        if run[0] not in _ENDS:
            yield run, marks
