"""Decides whether what really happened supports a claim.

Only a receipt for that action supports a claim of having acted, and only until a later attempt
at it. A read supports statements of how things stand.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from recado.text import fold, word_set
from recado.turn.review.asked import Asked, in_figures
from recado.turn.review.claims import Claim, find_claims
from recado.turn.review.facts import Facts, numbers_in, weekdays_in
from recado.turn.review.lexicon import WORDS, Word, actions_of
from recado.turn.review.readings import LIVE, Readings
from recado.turn.review.sentences import split
from recado.turn.review.writes import Writes

_EVERYTHING = word_set("both everything ambos ambas dos todo")
_BOTH = re.compile(r"\W*(?:both|tanto|amb[oa]s)\b")


@dataclass(frozen=True, slots=True)
class Try:
    """A write that was proposed or refused in this conversation."""

    tool: str
    succeeded: bool
    recent: bool  # In this turn, or reported in it.
    facts: Any = None  # Its arguments, summary and result.
    receipt: str = ""


class Evidence:
    """`writes` maps each write's name to its description.

    `tries` come oldest first; `reads` pair a tool's name with its data.
    """

    def __init__(
        self,
        writes: Mapping[str, str],
        tries: Sequence[Try],
        reads: Sequence[tuple[str, Any]],
        asked: str,
        refusals: Sequence[str] = (),
    ) -> None:
        self._asked = Asked(asked)
        self._writes = Writes(writes)
        self._readings = Readings(reads, self._asked, self._writes)
        self._tries = tries
        self._latest = {each.tool: each for each in tries}
        self._has_failed = any(each.recent and not each.succeeded for each in self._latest.values())
        self._granted = Facts([each.facts for each in tries if each.succeeded])
        self._refused = Facts([each.facts for each in tries if not each.succeeded])
        self._refusals = [WORDS.findall(fold(each)) for text in refusals for each in split(text)]

    def allows(self, sentence: str) -> bool:
        if self._refusals and WORDS.findall(fold(sentence)) in self._refusals:
            return True  # It passes on the application's own reason for refusing.
        claims = list(find_claims(sentence, plain=self._request_is_unmet()))
        if claims and self._has_failed and _BOTH.match(fold(sentence)):
            return False
        return all(map(self._supports, claims))

    def _request_is_unmet(self) -> bool:
        asked = self._asked
        if not self._writes.profiles or any(each.recent and each.succeeded for each in self._tries):
            return False
        return asked.is_request and bool(
            self._has_failed or asked.names_an_action or asked.weekdays
        )

    def _supports(self, claim: Claim) -> bool:
        readings = self._readings
        if claim.kind == "plain":
            return not readings.leave_an_echo(claim)
        if claim.kind == "due":
            return not self._names_what_was_refused(claim, readings.facts)
        tools = self._writes.meant_by(claim)
        if self._receipts_support(claim, tools):
            return True
        if claim.kind == "acted":
            return readings.were_the_act(claim)
        if word := claim.word:
            failed = any(
                name in self._latest and not self._latest[name].succeeded for name in tools
            )
            idle = readings.need_nothing(
                claim, word, about_a_write=bool(tools), tried=bool(self._tries)
            )
            return idle or readings.show_as_done(claim, word, failed=failed)
        if claim.kind == "now" and not self._writes.profiles:
            return True
        doubtful = self._has_failed or self._names_what_was_refused(claim, readings.facts)
        return not doubtful and readings.show_the_state(claim)

    def _receipts_support(self, claim: Claim, tools: list[str]) -> bool:
        # An old receipt answers "did you move it?", but not a new "move it".
        standing = [
            each
            for each in self._latest.values()
            if each.succeeded and (each.recent or not self._asked.is_request)
        ]
        if claim.word and claim.word.actions:
            standing = [e for e in standing if e.tool in tools or _echoes(claim.word, e.receipt)]
        elif self._has_failed and (not tools or _EVERYTHING.intersection(claim.clause)):
            return False
        elif tools:
            standing = [each for each in standing if each.tool in tools]
        elif self._tries and not self._tries[-1].succeeded:
            return False
        names = {each.tool for each in standing}
        facts = Facts([each.facts for each in self._tries if each.succeeded and each.tool in names])
        return bool(standing) and self._details_agree(claim, facts)

    def _details_agree(self, claim: Claim, receipts: Facts) -> bool:
        switches = actions_of(claim.clause) & {"enable", "block"}
        switches |= {"enable"} if LIVE.intersection(claim.clause) else set()
        if receipts.switched and switches and receipts.switched not in switches:
            return False
        # Asked for 25 and granted 5, a claim of 25 repeats the request and not the receipt.
        known = (receipts, self._readings.facts, Facts(sum(each.succeeded for each in self._tries)))
        for number in filter(self._asked.facts.has_number, numbers_in(in_figures(claim.clause))):
            if len(receipts.numbers) > 1 and not any(each.has_number(number) for each in known):
                return False
        refused = self._names_what_was_refused(claim, receipts)
        return not refused and receipts.bear_out(claim.clause, numbers=False)

    def _names_what_was_refused(self, claim: Claim, known: Facts) -> bool:
        """Whether a claim gives a day or a number that only an unsuccessful attempt had."""
        refused, granted = self._refused, self._granted
        if all(each.succeeded for each in self._tries):
            return False
        if weekdays_in(claim.clause) & refused.weekdays - granted.weekdays - known.weekdays:
            return True
        return any(
            refused.has_number(each) and not granted.has_number(each) and not known.has_number(each)
            for each in numbers_in(claim.clause)
        )


def _echoes(word: Word, receipt: str) -> bool:
    """Whether a receipt itself says as much."""
    return any(each.word and each.word.actions & word.actions for each in find_claims(receipt))
