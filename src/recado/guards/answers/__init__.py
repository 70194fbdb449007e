"""Reads a typed answer to a proposal.

A wrong approval is far worse than a missed one, so a message agrees only if two readers say so.
The learned detector must take it for agreement. And each word must be accounted for: it agrees,
is neutral, repeats the proposal, or belongs to a request for information or a courtesy. A word
that nobody knows may be a new value.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from recado.guards.answers.parts import Parts
from recado.guards.answers.shown_values import ShownValues
from recado.lang import Language, language_in
from recado.lang.tokens import MARKS, plain, tokens_in
from recado.user import User

__all__ = ["Reading", "ShownValues", "plain_answer", "read_answer"]

MAX_SIZE = 1000  # Characters. A longer message is never taken for a yes.
_LEAST_SCORE_OF_WHOLE = -0.5  # Log odds.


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
    parts = Parts(tokens_in(rest or text), language, values)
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
