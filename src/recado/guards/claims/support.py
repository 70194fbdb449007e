"""Decides whether what really happened supports a claim.

The support must concern the record that the claim names, and agree with its days and figures.

- A receipt from this turn supports a report of its action in any words. It supports no second
  action, unless its result shows that one, and none that fits another write better.
- An older receipt does the same, but it is no answer to a new request.
- A read supports only what it shows, and never "I did it".
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from recado.guards.claims.details import days_agree, figures_in, figures_of, recalls_a_day
from recado.guards.claims.detection import Claim
from recado.guards.claims.evidence import Attempt, Evidence
from recado.guards.claims.expectation import Expectation
from recado.guards.claims.facts import Facts, leaves, number_in
from recado.guards.claims.records import Id, Record, Records, has, id_of
from recado.guards.claims.writes import DISTINCT, LOOSE, ORIGINS, writes_of
from recado.lang import Language, code_languages
from recado.lang.tokens import MARKS, words_in
from recado.user import User

# A record that mentions a cancellation may only have a policy on it.
_NEED_STATING = {"cancel", "refund", "return", "change", "move", "block", "remove"}
_UNSAID: frozenset[str] = frozenset()  # The action that "Done!" reports.


@dataclass(frozen=True, slots=True)
class _Receipt:
    tool: str
    recent: bool
    facts: Facts
    sets_a_day: bool


class Support:
    def __init__(self, evidence: Evidence, user: User, language: Language) -> None:
        self._evidence = evidence
        self._user = user
        self._language = language
        self._languages = tuple(dict.fromkeys([language, *code_languages(user)]))
        self._attempts = evidence.attempts()
        self._writes = writes_of(tuple(evidence.writes.items()), self._languages)
        self.expected = Expectation(evidence, self._attempts, self._writes, user)

    def supports(self, claim: Claim) -> bool:
        if any(_repeats_the_refusal(claim, each) for each in self._attempts):
            return True
        failure = self.expected.failure
        if self._language.words["several"].occur_in(claim.words):
            is_only_one = len(self._receipts) == 1 and self._is_of_several_records(claim)
            if is_only_one or (failure and failure.recent):
                return False
        reported = claim.actions or [_UNSAID]
        if not (ids := self._named_in(claim.naming)):
            subjects: Iterable[Id | None] = self._subjects or [None]
            return all(any(self._is_shown(claim, it, id) for id in subjects) for it in reported)
        shown = {id: [self._is_shown(claim, it, id, named=True) for it in reported] for id in ids}
        # In "the upgrade of A is complete, and B is cancelled", A has an action of its own.
        recent = [each.facts for each in self._receipts if each.recent]
        is_each_shown = all(any(shown[id]) or any(it.mention(id) for it in recent) for id in ids)
        return is_each_shown and all(map(any, zip(*shown.values(), strict=True)))

    def _is_of_several_records(self, claim: Claim) -> bool:
        """As "both orders" is. One write may well change "both passengers"."""
        lists = self._language.words
        nouns = (claim.words[span.stop :][:2] for span in lists["several"].spans(claim.words))
        return any(
            lists.things.get(word) in ("order", "reservation") for it in nouns for word in it
        )

    def _is_shown(
        self, claim: Claim, actions: frozenset[str], id: Id | None, *, named: bool = False
    ) -> bool:
        """Whether one action of a claim is supported, for one record or for any."""
        receipts = [
            each
            for each in self._receipts
            if (id is None or each.facts.mention(id) or (each.recent and not named))
            and (named or self._may_be_meant(each, claim, actions))
            and self._reports(each, claim, actions)
        ]
        if receipts:
            dated = [each.facts for each in receipts if each.sets_a_day]
            return self._details_agree(claim, [each.facts for each in receipts], dated)
        records = [each for each in self._records.all if id is None or each.id == id]
        if not self.expected.is_for(actions, named=named):
            showing = [each.facts for each in records if self._shows(each, claim, actions)]
        elif not actions and not self.expected.is_due:  # "Your address is 5 Elm Street."
            values = {*claim.words} - self._language.words["common"].first_words - MARKS
            showing = [
                each.facts
                for each in records
                if len(values & each.facts.values) > 2 or self._recalls(each, claim)
            ]
        elif "pay" in actions and self.expected.is_agreed and not named:
            return False  # An account with a bill to pay shows the last one as paid.
        elif len({each.id for each in records}) == 1:  # Another may well be cancelled already.
            showing = [each.facts for each in records if actions & each.facts.stated]
        else:
            return False
        return bool(showing) and not claim.is_own and self._details_agree(claim, showing, showing)

    def _may_be_meant(self, receipt: _Receipt, claim: Claim, actions: frozenset[str]) -> bool:
        """Whether a claim that names no record is about this write, and not the awaited one."""
        expected = self.expected
        if expected.is_awaited and not receipt.recent:
            tools, writes = expected.tools, self._writes
            is_past = writes.does(receipt.tool, actions) and not expected.is_due
            is_past = is_past and not expected.is_for(actions, named=False)
            return is_past or writes.is_named(receipt.tool, claim.stems, unlike=tools)
        return (
            bool(actions)
            or not expected.failure
            or self._writes.is_named(receipt.tool, claim.stems)
        )

    def _reports(self, receipt: _Receipt, claim: Claim, actions: frozenset[str]) -> bool:
        tool, facts, writes = receipt.tool, receipt.facts, self._writes
        if actions & facts.stated - writes.actions[tool]:
            return True
        rivals = writes.rivals(tool, actions, claim.stems)
        if not actions:
            return all(things & facts.stems for things in rivals)
        if rivals:
            return False
        described = writes.described[tool]
        if writes.can_do(tool, actions) or actions & (facts.suggested | described.suggested):
            return True
        if "pay" in actions:
            return not facts.numbers.isdisjoint(map(number_in, claim.words))
        if receipt.recent and actions & self.expected.announced - DISTINCT - {"send"}:
            return True
        # Another word for the one action that it reports, with no other thing in sight.
        things = set(filter(None, map(self._language.words.things.get, claim.words)))
        known = facts.stems | described.stems | self.expected.offer.stems
        is_alone = len(claim.actions) == 1 and receipt.recent
        return is_alone and bool(actions & LOOSE) and things <= known

    def _shows(self, record: Record, claim: Claim, actions: frozenset[str]) -> bool:
        facts = record.facts
        if actions.isdisjoint(_NEED_STATING) and self._recalls(record, claim):
            return True
        if not actions:
            shared = claim.stems & facts.stems - self._language.words.common_stems
            return any(len(each) > 2 for each in shared)
        is_quoted = any(map(_is_a_code, facts.values.intersection(claim.words)))
        implied = {*ORIGINS, "add"} if record.id or facts.days or is_quoted else set()
        return bool(actions & (facts.stated | implied | facts.suggested - _NEED_STATING))

    def _recalls(self, record: Record, claim: Claim) -> bool:
        """As "it was serviced in May 2026" does, whatever the record calls that day."""
        return recalls_a_day(claim.words, record.facts, self._language, self._user)

    def _details_agree(
        self, claim: Claim, support: Sequence[Facts], dated: Sequence[Facts]
    ) -> bool:
        """A figure that was only asked for, or was refused, isn't the one that was granted."""
        doubtful = self._wished & figures_in(claim.words, self._language)
        doubtful = doubtful and doubtful - figures_of(support) - {str(len(support))}
        if doubtful and doubtful - figures_of(each.facts for each in self._records.all):
            return False
        return days_agree(claim.words, dated, self._language, self._user)

    def _named_in(self, words: Sequence[str]) -> set[Id]:
        """A name that a receipt of this turn holds is that receipt's, whatever else has it too."""
        recent = [each.facts for each in self._receipts if each.recent]
        others = [word for word in words if not any(word in facts.values for facts in recent)]
        return self._records.with_id_in(words) or self._records.with_name_in(others)

    @cached_property
    def _subjects(self) -> set[Id]:
        """What "it" stands for, in "it has been cancelled"."""
        expected = self.expected
        texts: list[Sequence[str]] = [expected.asked.words]
        if expected.is_awaited:
            texts += [id_of(expected.failure.arguments)] if expected.failure else []
            texts.append(words_in(self._evidence.offered))
        return next(filter(None, map(self._named_in, texts)), set())

    @cached_property
    def _receipts(self) -> list[_Receipt]:
        """The successes, less any whose write has since been tried on the same record, in vain."""
        found: list[_Receipt] = []
        for attempt in self._attempts:
            if attempt.succeeded:
                facts = Facts([attempt.arguments, attempt.outcome], self._languages)
                sets_a_day = bool(Facts(attempt.arguments, self._languages).days)
                found.append(_Receipt(attempt.tool, attempt.recent, facts, sets_a_day))
            else:
                ids = self._records.with_id_in(id_of(attempt.arguments))
                found = [each for each in found if not _is_outdated(each, attempt.tool, ids)]
        return found

    @cached_property
    def _records(self) -> Records:
        return Records(self._evidence.reads(), self._evidence.labels(), self._languages)

    @cached_property
    def _wished(self) -> set[str]:
        refused = [each.arguments for each in self._attempts if not each.succeeded]
        words = words_in(" ".join(str(value) for _, value in leaves(refused)))
        return figures_in([*self.expected.asked.words, *words], self._language)


def _is_a_code(word: str) -> bool:
    return len(word) > 4 and word[0].isalpha() and any(map(str.isdigit, word))


def _repeats_the_refusal(claim: Claim, attempt: Attempt) -> bool:
    """The application's own reason for refusing may be passed on."""
    is_refusal = not attempt.succeeded and isinstance(attempt.outcome, str)
    return is_refusal and has(id_of(attempt.outcome), id_of(" ".join(claim.words)))


def _is_outdated(receipt: _Receipt, tool: str, ids: set[Id]) -> bool:
    is_same_record = not ids or any(map(receipt.facts.mention, ids))
    return receipt.tool == tool and is_same_record and not receipt.recent
