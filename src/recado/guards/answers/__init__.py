"""Reads a typed answer to a proposal.

A wrong approval is far worse than a missed one, so every clause of a message must pass.

- The yes is in clauses whose every word is accounted for: it agrees, is neutral, or repeats the
  proposal (`parts`). A learned detector must take these for agreement too.
- Any other clause is a question or a remark, which a second detector must find harmless
  (`remarks`). Rules come before it, and stop a listed reservation, a new figure, day or time, and
  an order to do something else.
"""

import re
from dataclasses import dataclass

from recado.guards.answers.parts import Parts
from recado.guards.answers.remarks import are_harmless
from recado.guards.answers.shown_values import ShownValues
from recado.lang import Language, language_in, language_of
from recado.lang.tokens import MARKS, plain, tokens_in
from recado.user import User

__all__ = ["Reading", "ShownValues", "plain_answer", "read_answer"]

MAX_SIZE = 1000  # Characters. A longer message is never taken for a yes.
_STRETCHED = re.compile(r"([^\W\d_A-Z])\1{2,}")  # As in "yesss".
_ADDING_NOTHING = {"yes", "ok", "heard", "padding", "link"}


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
    text = _STRETCHED.sub(r"\1", text)
    if text.strip(" !").removesuffix(".").lower() == language_of(user).phrases["yes"]:
        return Reading(agrees=True, is_firm=True)  # So far, no list of words has been loaded.
    tokens = tokens_in(text)
    language = language_in(tokens, user, "consent")
    lists, words = language.words, list(map(plain, tokens))
    bare = [word for word in words if word not in MARKS]
    if not bare or text.rstrip().endswith(("..", "…")):
        return Reading(says_more=True, asks="?" in words)
    if "?" not in words:
        if tuple(bare) in lists["yes_alone"].entries:
            return Reading(agrees=True, is_firm=True)
        if lists["approve"].occur_in(bare) and _is_only(bare, language, "approve", "yes"):
            return Reading(agrees=True, is_firm=True, is_explicit=True)
        if lists["no"].occur_in(bare) and _is_only(bare, language, "no"):
            return Reading(rejects=True)

    rest = values.without_repeats(text, language)
    tokens = tokens_in(rest or text)
    parts = Parts(tokens, language, values)
    is_clear = rest is not None and not parts.has_reservation
    adds = parts.questions or parts.remarks or parts.kinds - _ADDING_NOTHING
    says_more = bool(adds) or rest != text
    stated = [plain(each) for each in parts.stated if each not in MARKS]
    agrees = bool(parts.kinds & {"yes", "ok"}) or values.is_ordered_by(lists.orders_in(stated))
    agrees = agrees and is_clear and are_harmless(parts, language)
    if agrees and not _is_listed(stated, language):
        agrees = language.consent.score(parts.stated) > 0
    return Reading(
        agrees=agrees,
        is_firm=agrees and "yes" in parts.kinds,
        says_more=says_more,
        asks=bool(parts.questions or "?" in words) and not _objects(bare, language, rest),
        acknowledges=is_clear and not says_more,
    )


def _is_listed(words: list[str], language: Language) -> bool:
    """Whether it is just a yes, or a word like "ok". No training may make these fail."""
    lists = language.words
    is_ok = len(words) == 1 and tuple(words) in lists["ok"].entries
    return is_ok or tuple(lists["polite"].removed_from(words)) in lists["yes"].entries


def _is_only(words: list[str], language: Language, *lists: str) -> bool:
    for name in (*lists, "polite"):
        words = language.words[name].removed_from(words)
    return not words


def _objects(words: list[str], language: Language, rest: str | None) -> bool:
    """Whether a message with a question in it refuses the proposal, or asks for another day."""
    lists = language.words
    forbids = any(lists.orders_in(words[it.stop :][:1]) for it in lists["no"].spans(words))
    wants_another = rest is None and lists["requests"].start(words)
    return lists["no"].start(words) or forbids or wants_another
