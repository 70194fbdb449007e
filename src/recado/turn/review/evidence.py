"""Decides whether what really happened supports a claim.

Only a receipt for that action supports a claim of having acted, and only until a later attempt
at it. A read supports statements of how things stand.
"""

import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from typing import Any

from recado.text import fold, word_set
from recado.tools.calendar import WEEKDAYS
from recado.turn.review.claims import Claim, find_claims
from recado.turn.review.lexicon import lexicon, look_up, stem

_WORDS = re.compile(r"[^\W\d_]{2,}")
_NUMBERS = re.compile(r"\d+")
_DATES = re.compile(r"\d{4}-\d\d-\d\d")
_CODE = re.compile(r"[a-z]+-?\d[a-z\d]*")
_FILLERS = word_set(
    "the a an of to for and or in on at it is your you with from that de la el los las un una "
    "en para por con al del y o tu su que se te le lo"
)
# Never taken on trust from a read that doesn't show them, whatever tools the app has.
_WEIGHTY = frozenset({"move", "cancel", "refund", "change", "remove"})
_ASKS_FOR = re.compile(
    r"\b(?:can|could|would|will) you\b|\bplease\b|\b(?:pod[er]\w+|puede\w*|favor)\b"
)
_WISHES = re.compile(
    r"\b(?:want|need|like|give me|get me|put me|make it|quiero|quisiera|necesito|dame|deme|pone?me)"
    r"\b(?! (?:to )?(?:know|see|check|saber|ver|consultar))"
)
_ENCLITICS = re.compile(r"(?:me|nos|se|te)?(?:l[oae]s?)?$")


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
    named = _WORDS.findall(
        re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower().replace("check_in", "checkin")
    )
    described = _WORDS.findall(description.lower())
    verbs = [
        b
        for a, b in zip(["and", *described], described, strict=False)
        if a in ("and", "or", "y", "o")
    ]
    # In `cancel_order` the order is a thing; in `order_food` it is the action.
    verbs += [word for n, word in enumerate(named) if n == 0 or fold(word) not in lexicon().things]
    actions = _actions(verbs) | ({"change"} if named[:1] in (["set"], ["toggle"]) else set())
    nearby = frozenset(kin for action in actions for kin in lexicon().kin.get(action, ()))
    return Profile(actions, nearby, _stems(named), _stems(described))


def _actions(tokens: Iterable[str]) -> frozenset[str]:
    return frozenset(a for token in tokens if (word := look_up(token)) for a in word.actions)


def _beside(claim: Claim) -> frozenset[str]:
    """The actions that a clause names at all, as in "issued a refund"."""
    return _actions(token for token in claim.clause if fold(token) not in lexicon().things)


def _stems(tokens: Iterable[str]) -> frozenset[str]:
    return frozenset(stem(token) for token in tokens if token not in _FILLERS)


def _weekdays(tokens: Iterable[str]) -> set[int]:
    return {WEEKDAYS[plain] for token in tokens if (plain := fold(token)) in WEEKDAYS}


class Facts:
    """The words, numbers and weekdays in some data."""

    def __init__(self, data: Any) -> None:
        self.text = fold(" ".join(_stated(data)))

    @cached_property
    def words(self) -> set[str]:
        return set(_WORDS.findall(self.text.replace("checked_in", "checkined")))

    @cached_property
    def done(self) -> frozenset[str]:
        """The actions that the data shows as having taken place."""
        found = (
            w for w in self.words if (word := look_up(w)) and word.forms & {"participle", "noun"}
        )
        actions = _actions(found) | _actions(self.words & {"transfer", "refund", "credit", "open"})
        if self.words & {"confirmed", "confirmada", "confirmado"}:
            actions |= {"book", "order"}
        if self.words & {"changed", "modified", "cambiado", "modificado"}:
            actions |= {"move"}
        return actions | (
            {"enable"} if self.words & {"active", "activo", "activa", "true"} else set()
        )

    @cached_property
    def weekdays(self) -> set[int]:
        days = _weekdays(self.words)
        for text in set(_DATES.findall(self.text)):
            with contextlib.suppress(ValueError):
                days.add(date.fromisoformat(text).weekday())
        return days

    @cached_property
    def numbers(self) -> set[int]:
        hours = {int(hour) - 12 for hour in re.findall(r"(?<!\d)(1[3-9]|2[0-3]):\d\d", self.text)}
        return {int(digits[:30]) for digits in _NUMBERS.findall(self.text)} | hours | {0}

    def bear_out(self, clause: list[str], *, numbers: bool) -> bool:
        """Whether the weekdays, codes and numbers that a clause names are here too."""
        plain = [fold(token) for token in clause]
        days = _weekdays(clause)
        if days and self.weekdays and not days <= self.weekdays:
            return False
        codes = [token for token in plain if _CODE.fullmatch(token)]
        if codes and _CODE.search(self.text) and not all(code in self.text for code in codes):
            return False
        return not numbers or all(self._has_number(t) for t in plain if t[0].isdigit())

    def _has_number(self, token: str) -> bool:
        runs = [
            int(digits[:30]) for digits in _NUMBERS.findall(re.sub(r"[.,](?=\d{3}\b)", "", token))
        ]
        return (
            runs[0] in self.numbers or runs[0] * 100 + sum(runs[1:]) in self.numbers
        )  # Or in cents.


def _stated(data: Any) -> Iterator[str]:
    """A key says something only when its value does: not `"cancelled": false`."""
    if isinstance(data, Mapping):
        for key, value in data.items():
            if value and value not in ("0", "0.00"):
                yield str(key)
                yield from _stated(value)
    elif isinstance(data, list | tuple):
        for each in data:
            yield from _stated(each)
    elif data is not None:
        yield str(data)


def _is_request(message: str) -> bool:
    """Whether the user asked for something to be done, rather than about it."""
    if "?" in message and not _ASKS_FOR.search(message):
        return False
    words = [word for word in _WORDS.findall(message) if word not in lexicon().things]
    verbs = [look_up(each) for word in words for each in (word, _ENCLITICS.sub("", word))]
    acts = any(verb and verb.actions and verb.forms & {"base", "present", "i"} for verb in verbs)
    return acts or _WISHES.search(message) is not None


class Evidence:
    """`writes` maps each write's name to its description. `tries` come oldest first."""

    def __init__(
        self, writes: Mapping[str, str], tries: Sequence[Try], reads: Sequence[Any], asked: str
    ) -> None:
        self._profiles = {name: profile(name, text) for name, text in writes.items()}
        self._latest = {each.tool: each for each in tries}
        self._tries = tries
        self._has_read = bool(reads)
        self._read = Facts(reads)
        # An old receipt answers "did you move it?", but not a new "move it".
        self._requested = _is_request(fold(asked))

    def supports(self, claim: Claim) -> bool:
        if claim.kind == "due":
            return not self._names_a_day_not_granted(claim)
        tools = self._tools_for(claim)
        if self._receipts_support(claim, tools):
            return True
        return claim.kind != "acted" and self._reads_support(claim, tools)

    def _tools_for(self, claim: Claim) -> list[str]:
        """The writes that a claim is most likely about."""
        actions = claim.word.actions if claim.word else frozenset()
        stems = _stems(claim.clause)
        beside = _beside(claim)
        scores = {}
        for name, tool in self._profiles.items():
            fit = 3 if actions & tool.actions else 2 if actions & tool.nearby else 0
            if fit or not actions or stem(claim.verb) in tool.named | tool.described:
                score = (
                    fit + 2 * len(stems & tool.named) + len(stems & tool.described - tool.named) / 2
                )
                scores[name] = score + (0 if actions else 2 * len(beside & tool.actions))
        best = max(scores.values(), default=0)
        # Words are a rough guide, so tools that score nearly as well stay in.
        return [name for name, score in scores.items() if score > 0 and score >= best - 1]

    def _receipts_support(self, claim: Claim, tools: list[str]) -> bool:
        standing = [
            each for each in self._latest.values() if each.succeeded and self._current(each)
        ]
        if claim.word and claim.word.actions:
            echoed = [each for each in standing if self._echoes(claim, each)]
            standing = echoed or [each for each in standing if each.tool in tools]
        elif tools:
            standing = [each for each in standing if each.tool in tools]
        elif self._tries and not self._tries[-1].succeeded:
            return False
        else:
            standing = (
                [] if any(e.recent and not e.succeeded for e in self._latest.values()) else standing
            )
        if not standing:
            return False
        names = {each.tool for each in standing}
        facts = Facts([each.facts for each in self._tries if each.succeeded and each.tool in names])
        return facts.bear_out(claim.clause, numbers=False)

    def _current(self, tried: Try) -> bool:
        return tried.recent or not self._requested

    def _echoes(self, claim: Claim, tried: Try) -> bool:
        """Whether the receipt itself says as much."""
        said = [each.word.actions for each in find_claims(tried.receipt) if each.word]
        return any(claim.word and claim.word.actions & actions for actions in said)

    def _reads_support(self, claim: Claim, tools: list[str]) -> bool:
        read, word = self._read, claim.word
        if word and word.sense == "unknown":
            ours = any(stem(claim.verb) in tool.named for tool in self._profiles.values())
            emphatic = {"been", "ha", "han", "quedó", "now", "ya"}.intersection(claim.clause)
            if not ours and (self._has_read or not emphatic):
                return True
        if claim.kind == "now" and not self._profiles:
            return True
        if not self._has_read or not read.bear_out(claim.clause, numbers=True):
            return False
        if word is None:
            return self._shows_the_state(claim)
        if {"longer", "no"} <= set(claim.clause):
            return bool(read.done & {"cancel", "remove", "close"})
        if word.actions & read.done or stem(claim.verb) in _stems(read.words):
            return True
        if claim.kind == "is" and "book" in word.actions:
            return "cancel" not in read.done and not self._failed(tools)
        if word.sense == "vague":
            # "The refund was issued" needs a refund; "your order was placed" needs only the order.
            beside, shown = _beside(claim), _actions(read.words)
            return not self._failed(tools) and (not beside or bool(beside & shown))
        doable = any(word.actions & tool.actions for tool in self._profiles.values())
        return "ship" in word.actions & read.done or not (doable or word.actions & _WEIGHTY)

    def _shows_the_state(self, claim: Claim) -> bool:
        """For "all set" and "it is now...", which have no verb to look for."""
        if any(each.recent and not each.succeeded for each in self._latest.values()):
            return False
        if claim.kind == "done":
            return not self._requested
        # After a request, a read that lists several options doesn't show which one holds.
        one_day = len(self._read.weekdays) == 1 and _weekdays(claim.clause)
        return bool(one_day or not self._requested) and not self._names_a_day_not_granted(claim)

    def _failed(self, tools: list[str]) -> bool:
        return any(name in self._latest and not self._latest[name].succeeded for name in tools)

    def _names_a_day_not_granted(self, claim: Claim) -> bool:
        days = _weekdays(claim.clause)
        refused = Facts([each.facts for each in self._latest.values() if not each.succeeded])
        granted = Facts([each.facts for each in self._tries if each.succeeded])
        return bool(days & refused.weekdays - granted.weekdays - self._read.weekdays)
