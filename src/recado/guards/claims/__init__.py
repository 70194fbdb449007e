"""The review: a reply may report only what happened, and quote only what the model was given.

A learned detector finds the sentences that report a completed action (`detection`), a few rules
look for their support (`support`), and codes and addresses are looked up (`grounding`).
"""

from dataclasses import dataclass

from recado.guards.claims.detection import asserted, claim_of
from recado.guards.claims.evidence import Attempt, Evidence, Read
from recado.guards.claims.grounding import Grounding
from recado.guards.claims.support import Support
from recado.lang import Language, language_in
from recado.lang.sentences import split
from recado.lang.tokens import Memo, tokens_in
from recado.user import User

__all__ = ["Attempt", "Evidence", "Fault", "Read", "ReplyReview", "first_fault"]

# The detector's log odds above which a sentence is a claim. A false "done" is far likelier, and
# does more harm, while the user is waiting for a change.
THRESHOLD, THRESHOLD_WHEN_AWAITED = 1.0, -0.5
QUOTED_SIZE = 300


@dataclass(frozen=True, slots=True)
class Fault:
    reason: str  # For the model. It names the sentence.
    is_claim: bool


class ReplyReview:
    """Reviews the sentences of one reply."""

    def __init__(self, evidence: Evidence, user: User) -> None:
        self._user = user
        self._grounding = Grounding(evidence.given)
        self._support = Memo[Language, Support](lambda each: Support(evidence, user, each))

    def fault_in(self, sentence: str) -> Fault | None:
        tokens = tokens_in(sentence)
        language = language_in(tokens, self._user)
        quoted = f"“{sentence.strip()[:QUOTED_SIZE]}”"
        if self._is_unsupported(asserted(tokens, language), language):
            return Fault(
                f"{quoted} says that something was done, and no tool result shows that. To make a "
                "change, call its tool. Otherwise say only what the tool results show.",
                is_claim=True,
            )
        if value := self._grounding.invented_in(sentence, language):
            return Fault(
                f"{quoted} gives {value[:QUOTED_SIZE]}, which is in nothing that you were given. "
                "Copy it exactly from a tool result, or leave it out.",
                is_claim=False,
            )
        return None

    def _is_unsupported(self, tokens: list[str], language: Language) -> bool:
        score = language.claims.score(tokens)
        if score <= THRESHOLD_WHEN_AWAITED:
            return False
        support = self._support[language]
        if score <= THRESHOLD and not support.is_awaited:
            return False
        return not support.supports(claim_of(tokens, language))


def first_fault(text: str, evidence: Evidence, user: User) -> Fault | None:
    return next(filter(None, map(ReplyReview(evidence, user).fault_in, split(text))), None)
