"""What a write adds to the totals of its caps, and what follows when it would pass one."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from recado.actions.gate import Denial, PreparedCall, spell
from recado.actions.receipts import what_is_left
from recado.errors import ConfigError, Refused
from recado.ids import ids_in
from recado.lang.phrases import Phrases
from recado.proposals import Share, StoredProposal
from recado.store import Tx, caps
from recado.text import digest
from recado.tools.caps import MAX_DIGITS, BoundCap, exact
from recado.tools.hooks import QUOTE, Hook
from recado.tools.resource import attribute


class OverCap(Exception):
    """A claim is rolled back, because it passes caps that no further approver has accepted."""

    def __init__(self, passed: list[Share]) -> None:
        self.passed = passed


async def shares_of(call: PreparedCall) -> list[Share]:
    """For a call that has been checked. A negative amount adds nothing, and makes no room."""
    shares = []
    for cap in call.tool.caps:
        if (amount := await _amount(call, cap)) > 0:
            terms = cap.id, cap.name, amount, cap.limit, cap.seconds, cap.beyond is None
            for subject, is_own in (await _subjects(call, cap)).items():
                shares.append(Share(digest(cap.total, subject), *terms, is_own))
    return shares


def passed_by(tx: Tx, draft: StoredProposal, phrases: Phrases) -> list[Share]:
    """The caps that a new proposal would pass. Raises `Denial` if one of them refuses that."""
    return _passed(draft, caps.read(tx, draft, draft.shares), phrases)


def take(tx: Tx, record: StoredProposal, phrases: Phrases) -> None:
    """In the claim's transaction, which `Denial` or `OverCap` rolls back."""
    passed = _passed(record, caps.take(tx, record), phrases)
    accepted = {(each.cap, each.key): each.amount for each in record.passed}
    if any(each.amount > accepted.get((each.cap, each.key), 0) for each in passed):
        raise OverCap(passed)


def with_totals(tx: Tx, record: StoredProposal) -> StoredProposal:
    """Other writes may have run since it was proposed, and an approver must know of them."""
    if record.state == "pending" and record.passed:
        return record.but(passed=caps.read(tx, record, record.passed))
    return record


def _passed(record: StoredProposal, shares: Iterable[Share], phrases: Phrases) -> list[Share]:
    passed = [each for each in shares if each.amount > each.left]
    if refusing := [each for each in passed if each.refuses]:
        share = min(refusing, key=lambda each: not each.is_own)
        words = what_is_left(share, record.requester, phrases)
        raise Denial("refused", words, f"over_cap: {share}", Refused(words))
    return passed


async def _amount(call: PreparedCall, cap: BoundCap) -> Decimal:
    if cap.of is None:
        return Decimal(1)
    scope = call.scope
    value = await scope.call(cap.of) if isinstance(cap.of, Hook) else scope.values.get(cap.of)
    if (amount := exact(value)) is not None:
        return amount
    if isinstance(cap.of, Hook) or cap.of == QUOTE:
        raise ConfigError(f"The cap {cap.name!r} got a {type(value).__name__} that is no amount.")
    message = f"{cap.of}: send a number with at most {MAX_DIGITS} digits on each side of its point."
    raise Denial("invalid_arguments", message)


async def _subjects(call: PreparedCall, cap: BoundCap) -> dict[str, bool]:
    """Whose totals the write adds to, and whether each may be the requester's alone."""
    user = call.scope.user
    if cap.per == "tenant":
        return {"": False}
    if cap.per == "user":
        return {user.id: True}
    if isinstance(cap.per, Hook):
        chosen = await call.scope.call(cap.per)
        several = isinstance(chosen, list | set | frozenset) and chosen
        names = [_name_of(each, call) for each in several or [chosen]]
        return {name: name == user.id for name in names}
    loaded = [each for each in call.loaded if each.resource.load.loads_for == cap.per]
    # Leaving an optional resource out is no way round its cap.
    subjects = {"/".join(ids_in(each.key)): not each.resource.ignores_user for each in loaded}
    return subjects or {f"none of {user.id}": True}


def _name_of(subject: Any, call: PreparedCall) -> str:
    for each in call.loaded:
        if each.thing is subject:
            return "/".join(ids_in(each.key))
    own_id = attribute(subject, "id", "pk")
    if own_id is None and repr(subject) == object.__repr__(subject):
        raise ConfigError("A Cap's per= must give an id, or an object that has one.")
    return spell(subject if own_id is None else own_id)
