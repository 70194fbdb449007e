"""Decides whether what really happened supports a claim.

The support must concern the record that the claim names, and agree with its days and figures.

- A receipt from this turn supports a report of its action in any words. It supports no second
  action, unless its result shows that one, and none that fits another write better.
- An older receipt does the same, but it is no answer to a new request.
- A read supports only what it shows, and never "I did it".
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from recado.guards.claims.detection import Claim
from recado.guards.claims.evidence import Attempt, Evidence
from recado.guards.claims.facts import Facts, leaves, number_in
from recado.guards.claims.records import Id, Record, Records, has, id_of
from recado.guards.claims.writes import Writes, writes_of
from recado.lang import Language, code_languages
from recado.lang.days import find_days
from recado.lang.tokens import MARKS, words_in
from recado.lang.utterance import Utterance
from recado.user import User

# A record that exists has been ordered, and usually paid for, whether or not it says so.
_ORIGINS = {"book", "buy", "pay"}
_IMPLIED = {*_ORIGINS, "add"}
# People use the words for these actions of nearly any other.
_LOOSE = {"change", "move", "book", "buy", "add", "remove", "enable", "renew"}
# A record that mentions a cancellation may only have a policy on it.
_NEED_STATING = {"cancel", "refund", "return", "change", "move", "block", "remove"}


@dataclass(frozen=True, slots=True)
class _Receipt:
    attempt: Attempt
    facts: Facts


class Support:
    def __init__(self, evidence: Evidence, user: User, language: Language) -> None:
        self._evidence = evidence
        self._user = user
        self._language = language
        self._languages = tuple(dict.fromkeys([language, *code_languages(user)]))
        self._asked = Utterance(evidence.asked, user)

    @cached_property
    def is_awaited(self) -> bool:
        """Whether the user waits for a change that no receipt of this turn reports."""
        if not self._evidence.writes or any(it.recent and it.succeeded for it in self._attempts):
            return False
        asked = self._asked
        takes_leave = not asked.lists["padding"].removed_from(asked.words) or asked.starts("no")
        return self._agrees or asked.is_request or (self._has_failed and not takes_leave)

    def supports(self, claim: Claim) -> bool:
        if any(self._repeats_a_refusal(claim, each) for each in self._attempts):
            return True
        has_exception = any(each.recent and not each.succeeded for each in self._attempts[-1:])
        if has_exception and self._language.words["several"].occur_in(claim.words):
            return False
        reported = claim.actions or [frozenset()]
        if ids := self._named_in(claim.words):
            shown = {
                id: [self._is_shown(claim, it, id, named=True) for it in reported] for id in ids
            }
            # In "the upgrade of A is complete, and B is cancelled", A has an action of its own.
            recent = [each.facts for each in self._receipts if each.attempt.recent]
            others = [id for id in ids if not any(shown[id])]
            is_each_shown = all(any(facts.mention(id) for facts in recent) for id in others)
            return is_each_shown and all(map(any, zip(*shown.values(), strict=True)))
        subjects: Iterable[Id | None] = self._subjects or [None]
        return all(any(self._is_shown(claim, it, id) for id in subjects) for it in reported)

    @cached_property
    def _subjects(self) -> set[Id]:
        """What "it" stands for, in "it has been cancelled"."""
        texts = [self._asked.words]
        if self.is_awaited:
            texts += [[*id_of(self._attempts[-1].arguments)]] if self._has_failed else []
            texts.append(words_in(self._evidence.offered))
        return next(filter(None, map(self._named_in, texts)), set())

    def _is_shown(
        self, claim: Claim, actions: frozenset[str], id: Id | None, *, named: bool = False
    ) -> bool:
        records = [each for each in self._records.all if id is None or each.id == id]
        receipts = [
            each
            for each in self._receipts
            if (id is None or each.facts.mention(id) or (each.attempt.recent and not named))
            and self._reports(each, claim, actions, named=named)
        ]
        if receipts:
            return self._details_agree(claim, [each.facts for each in receipts])
        is_wanted = self.is_awaited and (not actions or self._may_be_wanted(actions, named=named))
        if is_wanted and len({each.id for each in records}) > 1:
            return False  # Some other record may well be cancelled already.
        showing = [it.facts for it in records if self._shows(it, claim, actions, wanted=is_wanted)]
        return bool(showing) and not claim.is_own and self._details_agree(claim, showing)

    def _reports(
        self, receipt: _Receipt, claim: Claim, actions: frozenset[str], *, named: bool
    ) -> bool:
        tool, writes = receipt.attempt.tool, self._writes
        if self.is_awaited and not receipt.attempt.recent:
            is_singled_out = named or writes.is_named(tool, claim.stems)
            if not is_singled_out or (tool in self._wanted and not named):
                return False
        if not actions and self._has_failed and not (named or writes.is_named(tool, claim.stems)):
            return False
        facts, described = receipt.facts, writes.described[tool]
        if actions & facts.stated - writes.actions[tool]:
            return True
        rivals = writes.rivals(tool, actions, claim.stems)
        if not actions:
            return all(things & facts.stems for things in rivals)
        if rivals:
            return False
        if writes.can_do(tool, actions):
            return True
        if actions & (facts.suggested | described.suggested):  # A side effect.
            return True
        if "pay" in actions:
            return not facts.numbers.isdisjoint(map(number_in, claim.words))
        # Another word for the one action that it reports, with no other thing in sight.
        things = set(filter(None, map(self._language.words.things.get, claim.words)))
        is_alone = len(claim.actions) == 1 and receipt.attempt.recent
        return is_alone and bool(actions & _LOOSE) and things <= facts.stems | described.stems

    def _shows(
        self, record: Record, claim: Claim, actions: frozenset[str], *, wanted: bool
    ) -> bool:
        if actions & record.facts.stated or wanted:
            return bool(actions & record.facts.stated)
        if actions:
            facts = record.facts
            implied = _IMPLIED if record.id or facts.days else set()
            return bool(actions & (implied | facts.suggested - _NEED_STATING))
        common = self._language.words.common_stems
        return any(len(each) > 2 for each in claim.stems & record.facts.stems - common)

    def _may_be_wanted(self, actions: Collection[str], *, named: bool) -> bool:
        """That a named record was bought or booked is history, unless a tool does just that."""
        writes = self._writes
        able = [it for it in self._wanted or self._evidence.writes if writes.can_do(it, actions)]
        is_history = named and _ORIGINS.issuperset(actions)
        return any(not is_history or writes.does(tool, actions) for tool in able)

    def _details_agree(self, claim: Claim, support: Sequence[Facts]) -> bool:
        """One of its days must be in the support, and any figure that was asked for or refused."""
        if days := {day for each in support for day in each.days}:
            names, weekdays = self._language.days, {day.weekday() for day in days}
            agreeing = [names.weekdays[w] in weekdays for w in claim.words if w in names.weekdays]
            if not names.months.keys().isdisjoint(claim.words):
                held = {(day.month, day.day) for day in days}
                mentions = find_days(" ".join(claim.words), self._user)
                agreeing += [any((d.month, d.day) in held for d in m.readings) for m in mentions]
            if agreeing and not any(agreeing):
                return False
        doubtful = self._wished_numbers.intersection(self._numbers_in(claim.words))
        return not doubtful.difference(
            {str(len(support))}, *(it.numbers | it.values for it in support)
        )

    def _named_in(self, words: Sequence[str]) -> set[Id]:
        """A name that a receipt of this turn holds is that receipt's, whatever else has it too."""
        recent = [each.facts for each in self._receipts if each.attempt.recent]
        others = [word for word in words if not any(word in facts.values for facts in recent)]
        return self._records.with_id_in(words) or self._records.with_name_in(others)

    def _repeats_a_refusal(self, claim: Claim, attempt: Attempt) -> bool:
        """The application's own reason for refusing may be passed on."""
        if attempt.succeeded or not isinstance(attempt.outcome, str):
            return False
        return has(id_of(attempt.outcome), tuple(w for w in claim.words if w not in MARKS) or ("",))

    @cached_property
    def _attempts(self) -> Sequence[Attempt]:
        return self._evidence.attempts()

    @cached_property
    def _has_failed(self) -> bool:
        return bool(self._attempts) and not self._attempts[-1].succeeded

    @cached_property
    def _receipts(self) -> list[_Receipt]:
        """The successes, less any whose write has since been tried on the same record, in vain."""
        found: list[_Receipt] = []
        for attempt in self._attempts:
            if attempt.succeeded:
                facts = Facts([attempt.arguments, attempt.outcome], self._languages)
                found.append(_Receipt(attempt, facts))
            else:
                ids = self._records.with_id_in(id_of(attempt.arguments))
                found = [each for each in found if not _is_outdated(each, attempt.tool, ids)]
        return found

    @cached_property
    def _records(self) -> Records:
        return Records(self._evidence.reads(), self._evidence.labels(), self._languages)

    @cached_property
    def _writes(self) -> Writes:
        return writes_of(tuple(self._evidence.writes.items()), self._languages)

    @cached_property
    def _agrees(self) -> bool:
        if not self._evidence.offered or not self._asked.opens_with("yes", "ok"):
            return False
        offer = Utterance(self._evidence.offered, self._user)
        if offer.has("anything_else"):
            return False
        return "?" in offer.tokens or offer.has("proposing") or self._asked.opens_with("yes")

    @cached_property
    def _wanted(self) -> set[str]:
        """The writes that the user may be waiting for, if that can be told."""
        wish = self._asked
        if not wish.is_request and self._has_failed:
            return {self._attempts[-1].tool}
        if not wish.orders:
            wish = Utterance(f"{wish.text} {self._evidence.offered}", self._user)
        return self._writes.best_fitting(wish.orders, wish.stems)

    @cached_property
    def _wished_numbers(self) -> set[str]:
        refused = [each.arguments for each in self._attempts if not each.succeeded]
        words = [
            *self._asked.words,
            *words_in(" ".join(str(value) for _, value in leaves(refused))),
        ]
        known = {it for each in self._records.all for it in each.facts.numbers | each.facts.values}
        return self._numbers_in(words) - known

    def _numbers_in(self, words: Sequence[str]) -> set[str]:
        """With any codes. "One" is as often no number."""
        spelled = self._language.words["numbers"].entries[2:6]
        found = {str(number) for number, (word,) in enumerate(spelled, 2) if word in words}
        codes = [word for word in words if word[-1].isdigit() and not word[0].isdigit()]
        return found.union(filter(None, map(number_in, words)), codes)


def _is_outdated(receipt: _Receipt, tool: str, ids: Iterable[Id]) -> bool:
    ids = list(ids)
    same_record = not ids or any(receipt.facts.mention(id) for id in ids)
    return receipt.attempt.tool == tool and same_record and not receipt.attempt.recent
