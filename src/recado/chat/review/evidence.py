"""Decides whether what really happened supports a claim.

Only a receipt for that action supports a claim of having acted, and only until a later attempt
at it. A read supports statements of how things stand.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from recado.chat.review.asked import Asked, in_figures
from recado.chat.review.claims import Claim, find_claims
from recado.chat.review.facts import Facts, numbers_in, weekdays_in
from recado.chat.review.lexicon import WORDS, Word, actions_of
from recado.chat.review.readings import LIVE, Readings
from recado.chat.review.sentences import split
from recado.chat.review.writes import Writes
from recado.text import fold, word_set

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

    `tries` come oldest first; `reads` pair a tool's name with its data. Most replies claim
    nothing, so `reads` is iterated only when a claim needs it.
    """

    def __init__(
        self,
        writes: Mapping[str, str],
        tries: Iterable[Try],
        reads: Iterable[tuple[str, Any]],
        asked: str,
        refusals: Sequence[str] = (),
    ) -> None:
        self._descriptions, self._reads, self._refusals = writes, reads, refusals
        self._asked = Asked(asked)
        self._tries = list(tries) if writes else []
        self._latest = {each.tool: each for each in self._tries}
        self._failures = [each for each in self._tries if not each.succeeded]
        self._has_failed = any(each.recent and not each.succeeded for each in self._latest.values())
        self._is_unmet = bool(writes) and self._request_is_unmet()

    def allows(self, sentence: str) -> bool:
        claims = find_claims(sentence, plain=self._is_unmet, due=bool(self._failures))
        if not claims or self._passes_on_a_refusal(sentence):
            return True
        if self._has_failed and _BOTH.match(fold(sentence)):
            return False
        return all(map(self._supports, claims))

    @cached_property
    def _writes(self) -> Writes:
        return Writes(self._descriptions)

    @cached_property
    def _readings(self) -> Readings:
        return Readings(list(self._reads), self._asked, self._writes)

    @cached_property
    def _reasons(self) -> list[list[str]]:
        return [WORDS.findall(fold(each)) for text in self._refusals for each in split(text)]

    @cached_property
    def _granted(self) -> Facts:
        return Facts([each.facts for each in self._tries if each.succeeded])

    @cached_property
    def _refused(self) -> Facts:
        return Facts([each.facts for each in self._failures])

    def _passes_on_a_refusal(self, sentence: str) -> bool:
        """The application's own reason for refusing may be repeated."""
        return bool(self._refusals) and WORDS.findall(fold(sentence)) in self._reasons

    def _request_is_unmet(self) -> bool:
        asked = self._asked
        if any(each.recent and each.succeeded for each in self._tries) or not asked.is_request:
            return False
        return bool(self._has_failed or asked.names_an_action or asked.weekdays)

    def _supports(self, claim: Claim) -> bool:
        if claim.kind == "plain":
            return not self._readings.leave_an_echo(claim)
        if claim.kind == "due":
            return not self._names_what_was_refused(claim, self._readings.facts)
        tools = self._writes.meant_by(claim)
        if self._receipts_support(claim, tools):
            return True
        readings = self._readings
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
        if not (names := {each.tool for each in standing}):
            return False
        facts = [each.facts for each in self._tries if each.succeeded and each.tool in names]
        return self._details_agree(claim, Facts(facts))

    def _details_agree(self, claim: Claim, receipts: Facts) -> bool:
        switches = actions_of(claim.clause) & {"enable", "block"}
        switches |= {"enable"} if LIVE.intersection(claim.clause) else set()
        if switches and receipts.switched and receipts.switched not in switches:
            return False
        # Asked for 25 and granted 5, a claim of 25 repeats the request and not the receipt.
        for number in numbers_in(in_figures(claim.clause)):
            ungranted = not receipts.has_number(number) and len(receipts.numbers) > 1
            if ungranted and self._asked.facts.has_number(number):
                count = Facts(len(self._tries) - len(self._failures))
                if not (self._readings.facts.has_number(number) or count.has_number(number)):
                    return False
        refused = self._names_what_was_refused(claim, receipts)
        return not refused and receipts.bear_out(claim.clause, numbers=False)

    def _names_what_was_refused(self, claim: Claim, known: Facts) -> bool:
        """Whether a claim gives a day or a number that only an unsuccessful attempt had."""
        if not self._failures:
            return False
        refused, granted = self._refused, self._granted
        if weekdays_in(claim.clause) & refused.weekdays - granted.weekdays - known.weekdays:
            return True
        return any(
            refused.has_number(each) and not granted.has_number(each) and not known.has_number(each)
            for each in numbers_in(claim.clause)
        )


def _echoes(word: Word, receipt: str) -> bool:
    """Whether a receipt itself says as much."""
    return any(each.word and each.word.actions & word.actions for each in find_claims(receipt))
