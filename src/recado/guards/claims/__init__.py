"""The review: a reply may report only what happened, and quote only what the model was given.

A learned detector finds the sentences that report a completed action (`detection`), a few rules
look for their support (`support`), and codes and addresses are looked up (`grounding`).
"""

from dataclasses import dataclass
from functools import cached_property

from recado.guards.claims.detection import asserted, claim_of, score_of, score_of_parts
from recado.guards.claims.evidence import Attempt, Evidence, Read
from recado.guards.claims.grounding import Grounding
from recado.guards.claims.support import Support
from recado.lang import Language, language_in, language_of
from recado.lang.sentences import split
from recado.lang.tokens import Memo, tokens_in
from recado.user import User

__all__ = ["Attempt", "Evidence", "Fault", "Read", "ReplyReview", "first_fault"]

# The detector's log odds above which a sentence is a claim. A false "done" is far likelier, and
# does more harm, while the user is waiting for a change.
_USUAL, _WHEN_AWAITED, _WHEN_DUE, _WHEN_AGREED = 1.5, 0.5, 0.0, -0.7
_VAGUE = 1.5  # Added to the threshold where no word names an action, and no report is expected.
_SHORT = 5  # Tokens. "You're in!" reports a success, though none of its words does.
_OPENING = 2  # The sentences in which a reply to a yes reports what was done.
QUOTED_SIZE = 300
_SETTLED = 20  # The familiarity at which a reply's language is no longer in doubt.
_DOUBTFUL = 2
_FOREIGN = -4  # A familiarity under this takes three unknown words.


@dataclass(frozen=True, slots=True)
class Fault:
    reason: str  # For the model. It names the sentence.
    is_claim: bool


class ReplyReview:
    """Reviews the sentences of one reply."""

    def __init__(self, evidence: Evidence, user: User) -> None:
        self._evidence = evidence
        self._user = user
        self._language = language_of(user)
        self._familiarity = 0  # Of the sentences so far.
        self._sentences = 0
        self._grounding = Grounding(evidence.given)
        self._support = Memo[Language, Support](lambda each: Support(evidence, user, each))

    def fault_in(self, sentence: str) -> Fault | None:
        tokens = tokens_in(sentence)
        self._sentences += bool(sentence.strip())
        language = self._language if self._familiarity >= _SETTLED else self._language_of(tokens)
        is_opening = self._sentences <= _OPENING and bool(self._evidence.offered)
        may_claim = (is_opening and len(tokens) <= _SHORT) or language.claims.has_cue(tokens)
        if may_claim and self._is_unsupported(tokens, language, is_opening=is_opening):
            return Fault(
                f"{_quoted(sentence)} says that something was done, and no tool result shows that. "
                "To make a change, call its tool. Otherwise say only what the tool results show.",
                is_claim=True,
            )
        if value := self._grounding.invented_in(sentence, language):
            return Fault(
                f"{_quoted(sentence)} gives {value[:QUOTED_SIZE]}, which is in nothing that you "
                "were given. Copy it exactly from a tool result, or leave it out.",
                is_claim=False,
            )
        return None

    def _language_of(self, tokens: list[str]) -> Language:
        """A few unknown words may be names. They are read in the language of the conversation."""
        familiarity = self._language.claims.familiarity(tokens)
        self._familiarity += familiarity
        if familiarity < _FOREIGN:
            self._language = language_in(tokens, self._user)
        elif familiarity < _DOUBTFUL and self._spoken.claims.familiarity(tokens) > familiarity:
            self._language = self._spoken
        return self._language

    @cached_property
    def _spoken(self) -> Language:
        latest = f"{self._evidence.offered[:300]} {self._evidence.asked[:300]}"
        return language_in(tokens_in(latest), self._user)

    def _is_unsupported(self, tokens: list[str], language: Language, *, is_opening: bool) -> bool:
        tokens = asserted(tokens, language)
        score = score_of(tokens, language)
        if score <= _WHEN_DUE and not (
            is_opening and (score > _WHEN_AGREED or score_of_parts(tokens, language) > _WHEN_AGREED)
        ):
            return False
        support = self._support[language]
        expected = support.expected
        if is_opening and expected.is_agreed:
            return not support.supports(claim_of(tokens, language))
        is_expected = expected.is_agreed or (is_opening and expected.is_due)
        threshold = _WHEN_DUE if is_expected else _WHEN_AWAITED if expected.is_awaited else _USUAL
        if score <= threshold:
            return False
        claim = claim_of(tokens, language)
        is_likely = is_expected or (expected.is_awaited and self._sentences <= _OPENING)
        if not (is_likely or claim.actions or claim.is_own) and score <= threshold + _VAGUE:
            return False
        return not support.supports(claim)


def _quoted(sentence: str) -> str:
    return f"“{sentence.strip()[:QUOTED_SIZE]}”"


def first_fault(text: str, evidence: Evidence, user: User) -> Fault | None:
    return next(filter(None, map(ReplyReview(evidence, user).fault_in, split(text))), None)
