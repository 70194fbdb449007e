"""What reads can vouch for: how things stand, and never that the assistant changed them."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from recado.chat.review.asked import Asked
from recado.chat.review.claims import Claim
from recado.chat.review.facts import Facts, numbers_in, weekdays_in
from recado.chat.review.idioms import phrases
from recado.chat.review.lexicon import Word, actions_of, fold_word, lexicon, look_up, stem, stems_of
from recado.chat.review.writes import Writes, besides_things
from recado.text import fold, word_set

# Never taken on trust from a read that doesn't show them, whatever tools the app has.
_WEIGHTY = word_set("move cancel refund change remove")
# What a record shows just by existing: a seat that is listed has been assigned.
_IMPLICIT = word_set("book assign add order create")
_OPTIONS = re.compile(r"search|avail|slots|options|plans|catalog|buscar|disponib|horarios")
_RECKONING = phrases(
    r"(?:sub)?total\w*|sum|(?:al)?together|combined|difference|(?:comes?|adds? up|works? out) to",
    "suman?|asciende|ascienden|diferencia|en conjunto",
)
_OWN = word_set("your you it that tu su te le ya now")
_EMPHASIS = word_set("been ha han quedó now ya")
_JUST_NOW = word_set("today just hoy recién")
_OFF = word_set("gone off longer no disabled desactivado desactivada apagado")
_LAPSED = word_set("expired cancelled canceled locked frozen suspended vencida")
LIVE = word_set("active valid unlocked activo activa vigente encendido")


class Readings:
    """`reads` pair a tool's name with its data."""

    def __init__(self, reads: Sequence[tuple[str, Any]], asked: Asked, writes: Writes) -> None:
        self._reads = reads
        self._asked = asked
        self._writes = writes
        self.facts = Facts([data for _, data in reads])

    @cached_property
    def _records(self) -> Facts:
        """A list of options doesn't show which of them holds."""
        return Facts([data for tool, data in self._reads if not _OPTIONS.search(tool)])

    def need_nothing(self, claim: Claim, word: Word, *, about_a_write: bool, tried: bool) -> bool:
        """Some statements, like "tax is added at the till", are not about the assistant."""
        if word.sense == "unknown":
            mild = bool(self._reads) or _EMPHASIS.isdisjoint(claim.clause)
            return mild and not self._writes.are_named_by(claim.verb)
        general = _OWN.isdisjoint(claim.clause) and not numbers_in(claim.clause)
        policy = self._asked.is_how and general and not tried
        return claim.kind == "is" and (policy or not (about_a_write or self._is_weighty(word)))

    def show_as_done(self, claim: Claim, word: Word, *, failed: bool) -> bool:
        """`failed` says that the latest attempt at the write in question didn't succeed."""
        requested, clause = self._asked.is_request, claim.clause
        read = self._records if requested else self.facts
        if not self._reads or not read.bear_out(clause, numbers=True):
            return False
        if stems_of(clause) & read.lacking:
            return "block" in word.actions and stem(claim.verb) not in read.lacking
        if requested and (self._contradicts(claim) or not _JUST_NOW.isdisjoint(clause)):
            return False
        if "longer" in clause or {"ya", "no"} <= set(clause):
            lifted = "block" in word.actions and "block" not in read.done
            return lifted or bool(read.done & {"cancel", "remove", "close"})
        if word.actions & read.done or stem(claim.verb) in read.stems:
            return True
        return not failed and self._imply(claim, word, read)

    def _imply(self, claim: Claim, word: Word, read: Facts) -> bool:
        """For an action that the data doesn't name, though it agrees with every detail."""
        asked = self._asked
        detailed = bool(weekdays_in(claim.clause) or numbers_in(claim.clause))
        if asked.is_request and stem(claim.verb) in asked.stems and not word.actions & _IMPLICIT:
            return False
        if (
            detailed
            and not asked.is_request
            and not word.actions & {"move", "cancel", *asked.actions}
        ):
            return True
        if word.sense == "vague":
            # "The refund was issued" needs a refund; "your order was placed" needs only the order.
            if beside := besides_things(claim.clause):
                return bool(beside & actions_of(read.tokens))
            return detailed or not asked.is_request
        if word.actions & _IMPLICIT and "cancel" not in read.done:
            return not asked.is_request or (claim.kind == "is" and self._are_as_asked(claim))
        return word.sense != "unknown" and not self._is_weighty(word)

    def show_the_state(self, claim: Claim) -> bool:
        """For "all set" and "it is now...", which have no verb to look for."""
        if not self._reads or not self.facts.bear_out(claim.clause, numbers=True):
            return False
        off = not _OFF.isdisjoint(claim.clause)
        if stems_of(claim.clause) & self.facts.lacking:
            return off
        return not self._asked.is_request or (
            claim.kind == "now" and not off and self._are_as_asked(claim)
        )

    def were_the_act(self, claim: Claim) -> bool:
        """Asked a question, a model that has read something may have "combed" or "opened" it."""
        unknown = claim.word is not None and claim.word.sense == "unknown"
        opened = re.search(r"\b(?:opened|abr[ií]|abierto) (?!an?\b|una?\b)", " ".join(claim.clause))
        looked = opened or (unknown and not self._writes.are_named_by(claim.verb))
        return bool(self._reads and looked) and not self._asked.is_request

    def leave_an_echo(self, claim: Claim) -> bool:
        """Whether a sentence states what was asked for, though no read says so."""
        records, echoed = self._records, stems_of(claim.clause) & self._asked.stems
        days, numbers = weekdays_in(claim.clause), numbers_in(claim.clause)
        if echoed & self.facts.lacking:
            return _OFF.isdisjoint(claim.clause)
        if not self._reads:
            personal = days or numbers or not _OWN.isdisjoint(claim.clause)
            return len(claim.clause) > 3 and len(echoed) > (0 if personal else 1)
        unread = days & self._asked.weekdays - records.weekdays
        if unread or self._contradicts(claim):
            return True
        if not all(records.has_number(each) or self._is_computed(each, claim) for each in numbers):
            return True
        # A day or number that the read bears out shows that the sentence comes from the read.
        new = echoed - records.stems - records.tokens - lexicon().thing_names
        return len(new) > (2 if days or numbers else 0)

    def _is_computed(self, number: str, claim: Claim) -> bool:
        """A total or a difference is in no record, nor among what was asked for or on offer.

        Asked to raise a limit by 500, "your limit comes to 1,000" is the change itself.
        """
        return (
            _RECKONING.search(fold(" ".join(claim.clause))) is not None
            and not (self._asked.facts.has_number(number) or self.facts.has_number(number))
            and not stems_of(claim.clause) & self._asked.stems & self._records.measured
        )

    def _is_weighty(self, word: Word) -> bool:
        return (
            word.sense == "vague" or bool(word.actions & _WEIGHTY) or self._writes.can(word.actions)
        )

    def _are_as_asked(self, claim: Claim) -> bool:
        records = self._records
        if days := weekdays_in(claim.clause):
            return days <= records.weekdays
        verbs = {stem(each) for each in claim.clause if look_up(each)}
        wanted = (stems_of(claim.clause) & self._asked.stems) - verbs - lexicon().thing_names
        return (
            bool(wanted)
            and wanted <= records.stems | records.tokens
            and not records.tokens & _LAPSED
        )

    def _contradicts(self, claim: Claim) -> bool:
        """Whether a sentence gives the opposite of a status in the records."""
        records, said = self._records, set(map(fold_word, claim.clause))
        if "off" in said and stems_of(claim.clause) & records.stems:
            return True
        return bool(said & LIVE and records.tokens & _LAPSED and not said & records.tokens & LIVE)
