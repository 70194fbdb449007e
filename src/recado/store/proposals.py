"""Stored proposals.

A row has two documents: `terms`, which is written once, and `progress`. Every change to the
progress is a compare-and-set on the row's revision.
"""

from decimal import Decimal
from typing import Any

from pydantic_core import from_json
from sqlalchemy import bindparam, func, literal_column, or_, select

from recado.errors import StoreError
from recado.ids import LAST_ID
from recado.proposals import OPEN, TRANSITIONS, UNSETTLED, Share, State, StoredProposal
from recado.store import audit, caps, locks
from recado.store.sql import (
    Locking,
    Row,
    Statement,
    Tx,
    dump,
    given,
    matching,
    owned,
    owned_unindexed,
    unindexed,
)
from recado.store.tables import proposals as table
from recado.user import User, stored_user

# These names are stored data: the keys of the two documents, and the columns beside them.
_TERMS = ["id", "requester", "tool", "signature", "arguments", "versions", "locks", "quote"]
_TERMS += ["summary", "conversation", "turn", "call", "created_at", "expires_at"]
_TERMS += ["quoted", "trace", "shared", "snapshots", "wording", "changes", "definition"]
_PROGRESS = ["approver", "attempt", "checks", "unknown_since", "escalated", "corrected"]
_PROGRESS += ["handoff", "words", "result", "reference", "needs_person"]
_PROGRESS += ["confirmable", "approvals", "withdrawn", "shares", "passed"]
_COLUMNS = {name: name for name in ("state", "due_at", "revision", "changed_at")}
_COLUMNS |= {"told": "user_saw", "noted": "model_saw"}  # Each with its field.

_RECORDS = select(table.c.terms, table.c.progress, *(table.c[name] for name in _COLUMNS))
_LIMITED = _RECORDS.limit(bindparam("limit", None))
_PAGE = _LIMITED.where(table.c.id < bindparam("before", None)).order_by(table.c.id.desc())

_MINE = owned_unindexed(table)  # Guests of two owners may give a thread the same name.

_INSERT = Statement(table.insert().values(given(*table.c.keys())))
_ONE = _RECORDS.where(*owned(table, "id", "tenant"))
_GET, _PEEK = Locking(_ONE), Statement(_ONE)
_SAVE = Statement(
    table.update()
    .where(*matching(table, "id", "revision"))
    .values(given("state", "due_at", "revision", "changed_at", "progress"))
)
_USER_SAW = Statement(table.update().where(*matching(table, "id")).values(given("told")))
_MODEL_SAW = Statement(table.update().where(*matching(table, "id")).values(given("noted")))
_IN_CONVERSATION = Statement(
    _LIMITED.where(*matching(table, "conversation"), _MINE).order_by(table.c.created_at.desc())
)
_CHANGED_IN = Statement(
    _RECORDS.where(
        *matching(table, "conversation"),
        table.c.changed_at >= bindparam("start", None),
        table.c.changed_at < bindparam("end", None),
    )
)
_OPEN_IN = Statement(
    _RECORDS.where(*matching(table, "conversation"), table.c.due_at.is_not(None), _MINE)
)
_WITH_NEWS = Statement(
    _RECORDS.where(
        *matching(table, "conversation"),
        or_(
            table.c.due_at.is_not(None),
            table.c.told != table.c.state,
            table.c.noted.is_distinct_from(table.c.state),
        ),
    )
)
_OF_USER = Statement(_PAGE.where(*owned(table, "tenant", "user_id")))
_IS_OPEN = table.c.due_at.is_not(None)
_OPEN_PAGE = _PAGE.where(*owned(table, "tenant", "user_id", "state"), _IS_OPEN)
_OF_TOOL = Statement(_PAGE.where(*owned(table, "tenant", "tool", "state"), _IS_OPEN))
_UNSETTLED_OF = Statement(
    _RECORDS.where(
        *owned(table, "tenant", "user_id"),
        table.c.state.in_([literal_column(f"'{each}'") for each in sorted(UNSETTLED)]),
        _IS_OPEN,
    )
)
_OPEN_OF_USER = Statement(_OPEN_PAGE)
_FINAL_OF_USER = Statement(
    _PAGE.where(*owned(table, "tenant", "user_id"), *unindexed(table, "state"))
)
_IN_STATE = Statement(_PAGE.where(*owned(table, "tenant", "state")))
_DUE = Locking(
    _LIMITED.where(*owned(table), table.c.due_at <= bindparam("now", None)).order_by(
        table.c.due_at
    ),
    skip_locked=True,
)
_CHANGES = Statement(
    select(table.c.tenant, table.c.user_id, table.c.id, table.c.state, table.c.revision).where(
        *owned(table), table.c.changed_at >= bindparam("since", None)
    )
)
_SINCE = table.c.changed_at >= bindparam("since", None)
_WHEN = table.c.changed_at, table.c.id
_NEWS = Statement(_PAGE.with_only_columns(*_WHEN).where(*owned(table, "tenant", "user_id"), _SINCE))
_RECENT_NEWS = Statement(
    select(*_WHEN).where(*owned(table), *unindexed(table, "tenant", "user_id"), _SINCE)
)
_OPEN_NEWS = Statement(_OPEN_PAGE.with_only_columns(*_WHEN))
_UNKNOWN = Statement(
    select(table.c.state, func.count(), func.min(table.c.changed_at))
    .where(*owned(table), _IS_OPEN, table.c.state != "pending")
    .group_by(table.c.state)
)


class Raced(StoreError):
    """Another transaction changed the proposal or its locks first. This one is rolled back."""


def insert(tx: Tx, record: StoredProposal, cause: str = "") -> StoredProposal:
    """Store a new proposal, with its times moved onto the database's clock."""
    expires_at = tx.now + (record.expires_at - record.created_at)
    record = record.but(
        created_at=tx.now, changed_at=tx.now, expires_at=expires_at, due_at=expires_at
    )
    tx.run(
        _INSERT,
        id=record.id,
        tenant=record.requester.tenant,
        user_id=record.requester.id,
        conversation=record.conversation,
        tool=record.tool,
        created_at=record.created_at,
        terms=dump(_pick(record, _TERMS)),
        progress=dump(_pick(record, _PROGRESS)),
        **_columns(record),
    )
    audit.add_for(tx, record, "proposed", record.requester.id, cause)
    return record


def get(tx: Tx, tenant: str, id: str) -> StoredProposal | None:
    rows = _GET.rows(tx, is_id=id, is_tenant=tenant)
    return _record(rows[0]) if rows else None


def peek(tx: Tx, tenant: str, id: str) -> StoredProposal:
    """One that is known to exist, without holding it."""
    return _record(tx.rows(_PEEK, is_id=id, is_tenant=tenant)[0])


def reload(tx: Tx, record: StoredProposal) -> StoredProposal:
    return get(tx, record.requester.tenant, record.id) or record


def save(tx: Tx, record: StoredProposal, **changes: Any) -> StoredProposal:
    """Change the progress of a proposal that nobody else has changed since it was read."""
    changed = record.but(**changes, revision=record.revision + 1)
    if changed.state != record.state and changed.state not in TRANSITIONS.get(record.state, ()):
        raise ValueError(f"A proposal can't go from {record.state} to {changed.state}.")
    if not tx.run(
        _SAVE,
        is_id=record.id,
        is_revision=record.revision,
        progress=dump(_pick(changed, _PROGRESS)),
        **_columns(changed),
    ):
        raise Raced(f"Proposal {record.id} was changed by someone else.")
    if record.state in UNSETTLED and changed.state not in UNSETTLED:
        locks.release(tx, record, [*record.locks, *record.leased_locks])
        if changed.state != "succeeded":
            caps.give_back(tx, record)
    elif (record.state, changed.state) == ("failed", "succeeded"):
        caps.take(tx, record)  # It has happened, whatever the limit.
    return changed


def mark_user_saw(tx: Tx, id: str, state: State) -> None:
    tx.run(_USER_SAW, is_id=id, told=state)


def mark_model_saw(tx: Tx, id: str, state: State) -> None:
    tx.run(_MODEL_SAW, is_id=id, noted=state)


def in_conversation(tx: Tx, conversation: str, limit: int) -> list[StoredProposal]:
    """The latest, and any other that is open or that someone has yet to hear of; oldest first."""
    rows = tx.rows(_IN_CONVERSATION, is_conversation=conversation, limit=limit)
    if len(rows) == limit:
        rows = list({*rows, *tx.rows(_WITH_NEWS, is_conversation=conversation)})
    return sorted(map(_record, rows), key=lambda record: (record.created_at, record.id))


def latest_in(tx: Tx, conversation: str, limit: int) -> list[StoredProposal]:
    """Newest first."""
    rows = tx.rows(_IN_CONVERSATION, is_conversation=conversation, limit=limit)
    return [_record(row).as_of(tx.now) for row in rows]


def changed_in(tx: Tx, conversation: str, start: float, end: float) -> list[StoredProposal]:
    rows = tx.rows(_CHANGED_IN, is_conversation=conversation, start=start, end=end)
    return [_record(row) for row in rows]


def open_in(tx: Tx, conversation: str) -> list[StoredProposal]:
    """Those that are pending or unsettled, oldest first."""
    rows = tx.rows(_OPEN_IN, is_conversation=conversation)
    return sorted(map(_record, rows), key=lambda record: record.id)


def page(
    tx: Tx, tenant: str, user_id: str | None, state: str | None, before: str, limit: int
) -> list[StoredProposal]:
    """A user's, or those in a stored state, or both; newest first."""
    of_user = _OF_USER if state is None else _OPEN_OF_USER if state in OPEN else _FINAL_OF_USER
    statement = _IN_STATE if user_id is None else of_user
    wanted = {"is_tenant": tenant, "is_user_id": user_id, "is_state": state}
    return [_record(row) for row in tx.rows(statement, **wanted, before=before, limit=limit)]


def pending_for(tx: Tx, tenant: str, tool: str, before: str, limit: int) -> list[StoredProposal]:
    """Newest first."""
    wanted = {"is_tenant": tenant, "is_tool": tool, "is_state": "pending"}
    return [_record(row) for row in tx.rows(_OF_TOOL, **wanted, before=before, limit=limit)]


def unsettled_of(tx: Tx, user: User) -> list[StoredProposal]:
    rows = tx.rows(_UNSETTLED_OF, is_tenant=user.tenant, is_user_id=user.id)
    return [_record(row) for row in rows]


def changes(tx: Tx, since: float) -> list[Row]:
    """The tenant, user, id, state and revision of each proposal that has changed since."""
    return tx.rows(_CHANGES, since=since)


def news_for(tx: Tx, user: User, since: float, limit: int = 1000) -> list[Row]:
    """The time of change and the id of the user's that are open or have changed since, in order."""
    statement = _RECENT_NEWS if tx.now - since < 600 else _NEWS
    whose = {"is_tenant": user.tenant, "is_user_id": user.id, "before": LAST_ID, "limit": limit}
    rows = tx.rows(statement, **whose, since=since)
    rows += [row for state in OPEN for row in tx.rows(_OPEN_NEWS, **whose, is_state=state)]
    return sorted(set(rows))[-limit:]


def unsettled(tx: Tx) -> dict[str, tuple[int, float]]:
    """For each unsettled state: how many are in it, and the seconds that the oldest has been."""
    return {state: (count, tx.now - since) for state, count, since in tx.rows(_UNKNOWN)}


def due(tx: Tx, limit: int) -> list[StoredProposal]:
    return [_record(row) for row in _DUE.rows(tx, now=tx.now, limit=limit)]


def _pick(record: StoredProposal, names: list[str]) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}


def _columns(record: StoredProposal) -> dict[str, Any]:
    return {column: getattr(record, name) for column, name in _COLUMNS.items()}


def _record(row: Row) -> StoredProposal:
    terms, progress, *columns = row
    values = from_json(terms) | from_json(progress)
    values.update(zip(_COLUMNS.values(), columns, strict=True))
    values["requester"] = stored_user(values["requester"])
    for name, revive in (("approvals", stored_user), ("shares", _share), ("passed", _share)):
        values[name] = [*map(revive, values.get(name, ()))]
    return StoredProposal.of({"shared": [], **values})


def _share(stored: Any) -> Share:
    key, cap, name, amount, limit, *terms, total, frees_at = stored
    figures = Decimal(amount), Decimal(limit)
    return Share._make([key, cap, name, *figures, *terms, Decimal(total), frees_at])
