"""Decides whether what really happened supports a claim.

Only a receipt for that action supports a claim of having acted, and only until a later attempt
at it. A read supports statements of how things stand.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from recado.text import fold, word_set
from recado.turn.review.claims import Claim, find_claims
from recado.turn.review.facts import Facts, weekdays_in
from recado.turn.review.idioms import asks_for_action, is_request
from recado.turn.review.lexicon import WORDS, Word, actions_of, lexicon, look_up, stem, stems_of
from recado.turn.review.sentences import split

# Never taken on trust from a read that doesn't show them, whatever tools the app has.
_WEIGHTY = word_set("move cancel refund change remove")
# What a record shows just by existing: a seat that is listed has been assigned.
_IMPLICIT = word_set("book assign add order create")
_EVERYTHING = word_set("both everything ambos ambas dos todo")
_JUST_NOW = word_set("today just hoy recién")
_LIVE = word_set("active valid unlocked activo activa vigente")
_LAPSED = word_set("expired cancelled canceled locked frozen suspended vencida")
_INDEFINITE = word_set("a an un una")
_OWN = word_set("your you it that tu su te le ya now")
_HOW = re.compile(r"^\W*(?:how|when do|what happens|como|que pasa|cuando se)\b")
_OPTIONS = re.compile(r"search|avail|slots|options|plans|catalog|buscar|disponib|horarios")
_OFF = word_set("gone off longer no disabled desactivado desactivada apagado")


@dataclass(frozen=True, slots=True)
class Try:
    """A write that was proposed or refused in this conversation."""

    tool: str
    succeeded: bool
    recent: bool  # In this turn, or reported in it.
    facts: Any = None  # Its arguments, summary and result.
    receipt: str = ""


@dataclass(frozen=True, slots=True)
class Profile:
    """What a write does, as far as its name and description tell."""

    actions: frozenset[str]
    nearby: frozenset[str]  # Actions by which people also describe those.
    named: frozenset[str]
    described: frozenset[str]


@lru_cache(maxsize=4096)
def profile(name: str, description: str) -> Profile:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower().replace("check_in", "checkin")
    named, description = WORDS.findall(spaced), description.lower()
    verbs = re.findall(r"(?:^|\b(?:and|or|y|o) (?:l[aoe]s? )?)(\w+)", description)
    # In `cancel_order` the order is a thing; in `order_food` it is the action.
    actions = actions_of([*verbs, *named[:1]]) | _besides_things(named)
    if named[:1] in (["set"], ["toggle"]):
        actions |= {"change"}
    nearby = frozenset(kin for action in actions for kin in lexicon().kin.get(action, ()))
    return Profile(actions, nearby, stems_of(named), stems_of(WORDS.findall(description)))


def _besides_things(tokens: list[str]) -> frozenset[str]:
    """The actions that some words name at all, as "issued a refund" does."""
    return actions_of(token for token in tokens if fold(token) not in lexicon().things)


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
        self._profiles = {name: profile(name, text) for name, text in writes.items()}
        self._doable = _WEIGHTY.union(*(tool.actions for tool in self._profiles.values()))
        self._latest = {each.tool: each for each in tries}
        self._tries = tries
        self._granted = Facts([each.facts for each in tries if each.succeeded])
        self._refused = Facts([each.facts for each in tries if not each.succeeded])
        self._has_failed = any(e.recent and not e.succeeded for e in self._latest.values())
        self._reads = reads
        self._read = Facts([data for _, data in reads])
        self._asked = asked
        self._refusals = [WORDS.findall(fold(each)) for text in refusals for each in split(text)]
        self._requested = is_request(fold(asked))

    def allows(self, sentence: str) -> bool:
        if self._refusals and WORDS.findall(fold(sentence)) in self._refusals:
            return True  # It passes on the application's own reason for refusing.
        unmet = self._requested and not any(each.recent and each.succeeded for each in self._tries)
        return all(map(self._supports, find_claims(sentence, plain=unmet and bool(self._profiles))))

    def _supports(self, claim: Claim) -> bool:
        if claim.kind == "plain":
            return not self._repeats_the_request(claim)
        if claim.kind == "due":
            return not self._names_what_was_refused(claim, self._read)
        tools = self._tools_for(claim)
        if self._receipts_support(claim, tools):
            return True
        if claim.kind == "acted":
            return self._only_looked(claim)
        if claim.word:
            return self._reads_support(claim, claim.word, tools)
        return self._reads_show_the_state(claim)

    def _tools_for(self, claim: Claim) -> list[str]:
        """The writes that a claim is most likely about."""
        actions = claim.word.actions if claim.word else frozenset()
        stems, beside = stems_of(claim.clause), _besides_things(claim.clause)
        stems -= {"set"}  # "All set" isn't about `set_roaming`.
        scores = {}
        for name, tool in self._profiles.items():
            fit = 4 if actions & tool.actions else 2 if actions & tool.nearby else 0
            if fit or not actions or stem(claim.verb) in tool.named | tool.described:
                shared = 2 * len(stems & tool.named) + len(stems & tool.described - tool.named) / 2
                scores[name] = fit + shared + (0 if actions else 2 * len(beside & tool.actions))
        best = max(scores.values(), default=0)
        # Words are a rough guide, so tools that score nearly as well stay in.
        return [name for name, score in scores.items() if score >= max(best - 1, 1)]

    def _receipts_support(self, claim: Claim, tools: list[str]) -> bool:
        # An old receipt answers "did you move it?", but not a new "move it".
        standing = [
            each
            for each in self._latest.values()
            if each.succeeded and (each.recent or not self._requested)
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
        if not standing or self._names_what_was_refused(claim, facts):
            return False
        # Asked for 25 and granted 5, a claim of 25 repeats the request and not the receipt.
        asked = Facts(self._asked)
        numbers = [each for each in claim.clause if each[0].isdecimal() and asked.has_number(each)]
        known = Facts([facts.text, self._read.text])
        if len(facts.numbers) > 1 and not all(map(known.has_number, numbers)):
            return False
        return facts.bear_out(claim.clause, numbers=False)

    def _reads_support(self, claim: Claim, word: Word, tools: list[str]) -> bool:
        read, stems = self._records() if self._requested else self._read, stems_of(claim.clause)
        weighty = word.sense == "vague" or bool(word.actions & self._doable)
        if word.sense == "unknown":
            ours = any(stem(claim.verb) in tool.named for tool in self._profiles.values())
            emphatic = {"been", "ha", "han", "quedó", "now", "ya"}.intersection(claim.clause)
            if not ours and (self._reads or not emphatic):
                return True
        elif claim.kind == "is" and ((not weighty and not tools) or self._is_policy(claim)):
            return True  # "Tax is added at the till" isn't about us, when no tool adds anything.
        if not self._reads or not read.bear_out(claim.clause, numbers=True):
            return False
        if stems & read.lacking:
            return "block" in word.actions and stem(claim.verb) not in read.lacking
        if self._contradicts(claim, read) or (
            self._requested and _JUST_NOW.intersection(claim.clause)
        ):
            return False
        if "longer" in claim.clause:
            return bool(read.done & {"cancel", "remove", "close"})
        if word.actions & read.done or stem(claim.verb) in read.stems:
            return True
        if any(name in self._latest and not self._latest[name].succeeded for name in tools):
            return False
        if word.sense == "vague":
            # "The refund was issued" needs a refund; "your order was placed" needs only the order.
            beside = _besides_things(claim.clause)
            dated = weekdays_in(claim.clause) or any(t[0].isdecimal() for t in claim.clause)
            return bool(
                beside & actions_of(read.tokens) if beside else dated or not self._requested
            )
        if word.actions & _IMPLICIT and "cancel" not in read.done:
            return not self._requested or (claim.kind == "is" and self._shows_what_was_asked(claim))
        return not weighty and word.sense != "unknown"

    def _only_looked(self, claim: Claim) -> bool:
        """Asked a question, a model that has read something may have "combed" or "opened" it."""
        vague = claim.word is not None and claim.word.sense == "unknown"
        ours = any(stem(claim.verb) in tool.named for tool in self._profiles.values())
        opened = stem(claim.verb) in ("open", "abr", "abiert")
        opened = opened and _INDEFINITE.isdisjoint(
            claim.clause[: claim.clause.index(claim.verb) + 2]
        )
        return bool(self._reads) and not self._requested and (opened or (vague and not ours))

    def _is_policy(self, claim: Claim) -> bool:
        """Asked how things work, with nothing tried or looked up, about nobody's own thing."""
        own = _OWN.intersection(claim.clause) or any(t[0].isdecimal() for t in claim.clause)
        return _HOW.search(fold(self._asked)) is not None and not (own or self._tries)

    def _reads_show_the_state(self, claim: Claim) -> bool:
        """For "all set" and "it is now...", which have no verb to look for."""
        if claim.kind == "now" and not self._profiles:
            return True
        if (
            not self._reads
            or self._has_failed
            or not self._read.bear_out(claim.clause, numbers=True)
        ):
            return False
        off = bool(_OFF.intersection(claim.clause))
        if stems_of(claim.clause) & self._read.lacking:
            return off
        if self._requested:
            return claim.kind == "now" and not off and self._shows_what_was_asked(claim)
        return not self._names_what_was_refused(claim, self._read)

    def _shows_what_was_asked(self, claim: Claim) -> bool:
        """Whether things already are as the user asks."""
        records = self._records()
        if days := weekdays_in(claim.clause):
            return days <= records.weekdays
        wanted = stems_of(claim.clause) & stems_of(re.findall(r"\w+", self._asked.lower()))
        wanted -= {stem(each) for each in claim.clause if look_up(each)}
        particular = wanted - set(lexicon().things.values())
        lapsed = records.tokens & _LAPSED
        return bool(particular) and particular <= stems_of(records.tokens) and not lapsed

    def _repeats_the_request(self, claim: Claim) -> bool:
        """Nothing was done, yet the sentence states what was asked for: "Tuesday at 9, then"."""
        asked = re.findall(r"[^\W_]+(?:[.,:]\d+)*", self._asked.lower())
        if not (self._has_failed or asks_for_action(asked)):
            return False
        echoed = stems_of(claim.clause) & stems_of(asked)
        if echoed & self._read.lacking:
            return _OFF.isdisjoint(claim.clause)
        records, days = self._records(), weekdays_in(claim.clause)
        numbers = [each for each in claim.clause if each[0].isdecimal()]
        if self._contradicts(claim, records):
            return True
        if not self._reads:
            personal = days or numbers or _OWN.intersection(claim.clause)
            return len(claim.clause) > 3 and len(echoed) > (0 if personal else 1)
        if days & weekdays_in(asked) - records.weekdays or not all(
            map(records.has_number, numbers)
        ):
            return True
        # A day or number that the read bears out shows that the sentence comes from the read.
        new = echoed - stems_of(records.tokens) - set(lexicon().things.values())
        return len(new) > (2 if days or numbers else 0)

    def _contradicts(self, claim: Claim, records: Facts) -> bool:
        """Whether a sentence gives the opposite of a status in the records."""
        said = {fold(each) for each in claim.clause}
        if "off" in said and stems_of(claim.clause) & records.stems:
            return True
        return bool(said & _LIVE and records.tokens & _LAPSED and not said & records.tokens & _LIVE)

    def _records(self) -> Facts:
        """How things stand. A list of options doesn't show that."""
        return Facts([data for tool, data in self._reads if not _OPTIONS.search(tool)])

    def _names_what_was_refused(self, claim: Claim, known: Facts) -> bool:
        """Whether a claim gives a day or a number that only an unsuccessful attempt had."""
        refused, granted = self._refused, self._granted
        if all(each.succeeded for each in self._tries):
            return False
        if weekdays_in(claim.clause) & refused.weekdays - granted.weekdays - known.weekdays:
            return True
        numbers = [each for each in claim.clause if each[0].isdecimal()]
        return any(
            refused.has_number(each) and not granted.has_number(each) and not known.has_number(each)
            for each in numbers
        )


def _echoes(word: Word, receipt: str) -> bool:
    """Whether a receipt itself says as much."""
    return any(each.word and each.word.actions & word.actions for each in find_claims(receipt))
