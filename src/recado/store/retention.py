"""Deleting what is past a retention period, a batch to a transaction."""

from typing import Any

from sqlalchemy import ColumnElement, Table, bindparam, exists, select, text, tuple_

from recado.ids import CHAT, first_id
from recado.store import audit
from recado.store import tables as t
from recado.store.conversations import erase
from recado.store.sql import Statement, Tx, owned

BATCH = 500
_CUTOFF = bindparam("cutoff", None, t.pages.c.at.type)
_BOUND = bindparam("bound", None, t.pages.c.conversation.type)


def _batch(table: Table, *conditions: ColumnElement[Any]) -> Statement:
    keys = table.primary_key.columns
    chosen = select(*keys).where(*owned(table), *conditions).limit(BATCH).correlate(None)
    return Statement(table.delete().where(tuple_(*keys).in_(chosen)))


_ID = t.conversations.c.id
_IS_IDLE = (
    *owned(t.conversations),
    t.conversations.c.handoff.is_(None),
    t.conversations.c.lease_until < _CUTOFF,
    ~exists().where(t.pages.c.conversation == _ID, t.pages.c.at >= _CUTOFF),
    ~exists().where(
        t.proposals.c.conversation == _ID,
        t.proposals.c.due_at.is_not(None) | (t.proposals.c.changed_at >= _CUTOFF),
    ),
)
_IDLE = Statement(
    select(_ID)
    .where(bindparam("after", None) < _ID, _ID < _BOUND, *_IS_IDLE)
    .order_by(_ID)
    .limit(BATCH)
    .with_for_update(skip_locked=True)
)
_STILL_IDLE = Statement(select(_ID).where(bindparam("id", None) == _ID, *_IS_IDLE))
_KEYS = _batch(t.requests, t.requests.c.conversation < _BOUND, t.requests.c.created_at < _CUTOFF)
_PROPOSALS = _batch(
    t.proposals,
    t.proposals.c.changed_at < _CUTOFF,
    t.proposals.c.due_at.is_(None),
    ~exists().where(t.proposals.c.conversation == _ID),
)
_EVENTS = _batch(
    t.audit,
    t.audit.c.at < _CUTOFF,
    t.audit.c.number > bindparam("after", None),
    t.audit.c.number <= bindparam("last", None),
    ~exists().where(t.proposals.c.id == t.audit.c.proposal),
    ~exists().where(t.audit.c.conversation == _ID),
)
_REFUSALS = _batch(t.refusals, t.refusals.c.at < _CUTOFF)
_LOCKS = _batch(t.locks, t.locks.c.until < _CUTOFF)
_QUOTAS = _batch(t.quotas, t.quotas.c.day < bindparam("today", None))
_RESERVATIONS = _batch(t.reservations, t.reservations.c.until < _CUTOFF)
_RESOURCES = Statement(
    t.audit_resources.delete().where(
        *owned(t.audit_resources),
        ~exists().where(t.audit.c.number == t.audit_resources.c.number),
    )
)
_PRUNING = Statement(
    text(
        "INSERT INTO recado_owners (owner, pruned_at) VALUES (:owner, :pruned_at) "
        "ON CONFLICT (owner) DO UPDATE SET pruned_at = excluded.pruned_at"
    )
)


def begin(tx: Tx) -> float:
    """A claim that read its locks before this moment reads them again. See `locks.take`."""
    tx.run(_PRUNING, pruned_at=tx.now)
    return tx.now


def conversations(tx: Tx, cutoff: float, after: str) -> tuple[int, str | None]:
    """Erase those in which nothing is open or handed off, and nothing is newer than `cutoff`.

    Returns how many, and where to go on from. Each is looked at again once it is held, since a
    whole turn may have passed while the first query ran.
    """
    found = tx.rows(_IDLE, cutoff=cutoff, bound=first_id(CHAT, cutoff), after=after)
    ids = [id for (id,) in found if tx.rows(_STILL_IDLE, id=id, cutoff=cutoff)]
    erase(tx, ids)
    return len(ids), found[-1][0] if found else None


def keys(tx: Tx, cutoff: float) -> int:
    return tx.run(_KEYS, cutoff=cutoff, bound=first_id(CHAT, cutoff))


def refusals(tx: Tx, cutoff: float) -> int:
    """Those of a call with no chat have no conversation to go with."""
    return tx.run(_REFUSALS, cutoff=cutoff)


def leftovers(tx: Tx, began: float) -> int:
    """Free locks and past days' quotas. They say who did something, and serve nothing."""
    locks, reserved = (tx.run(each, cutoff=began) for each in (_LOCKS, _RESERVATIONS))
    return max(locks, reserved, tx.run(_QUOTAS, today=int(began // 86400)))


def proposals(tx: Tx, cutoff: float) -> int:
    """Settled ones, whose conversation has gone."""
    return tx.run(_PROPOSALS, cutoff=cutoff)


def events(tx: Tx, cutoff: float, after: int) -> tuple[int, int | None]:
    """How many went from the next batch of numbers, and where to go on from, if anywhere.

    An event stays while its proposal or conversation does. So does the last, whose number
    SQLite would reuse.
    """
    first, last = audit.numbers(tx)
    after = max(after, first - 1)
    if not audit.next_is_before(tx, after, cutoff):
        return 0, None
    deleted = tx.run(_EVENTS, cutoff=cutoff, after=after, last=min(after + BATCH, last - 1))
    return deleted, after + BATCH


def resources(tx: Tx) -> None:
    """The index of resources, for events that have gone."""
    tx.run(_RESOURCES)
