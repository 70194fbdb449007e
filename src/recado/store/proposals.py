"""Stored proposals and the locks that they hold.

A row has two documents: `terms`, which is written once, and `progress`. Every change to the
progress is a compare-and-set on the row's revision.
"""

from typing import Any

from pydantic_core import from_json
from sqlalchemy import bindparam, func, or_, select, text

from recado.errors import StoreError
from recado.ids import LAST_ID
from recado.proposals import OPEN, TRANSITIONS, UNSETTLED, State, StoredProposal
from recado.store import audit
from recado.store.sql import Locking, Row, Statement, Tx, dump, given, matching, unindexed
from recado.store.tables import locks
from recado.store.tables import proposals as table
from recado.user import User, stored_user

# These names are stored data: the keys of the two documents, and the columns beside them.
_TERMS = ["id", "requester", "tool", "signature", "arguments", "versions", "locks", "quote"]
_TERMS += ["summary", "confirmable", "conversation", "turn", "call", "created_at", "expires_at"]
_TERMS += ["quoted", "trace"]
_PROGRESS = ["approver", "attempt", "checks", "unknown_since", "escalated", "corrected"]
_PROGRESS += ["handoff", "words", "result", "reference"]
_COLUMNS = {name: name for name in ("state", "due_at", "revision", "changed_at")}
_COLUMNS |= {"told": "user_saw", "noted": "model_saw"}  # Each with its field.

_RECORDS = select(table.c.terms, table.c.progress, *(table.c[name] for name in _COLUMNS))
_LIMITED = _RECORDS.limit(bindparam("limit", None))
_PAGE = _LIMITED.where(table.c.id < bindparam("before", None)).order_by(table.c.id.desc())

_INSERT = Statement(table.insert().values(given(*table.c.keys())))
_ONE = _RECORDS.where(*matching(table, "id", "tenant"))
_GET, _PEEK = Locking(_ONE), Statement(_ONE)
_SAVE = Statement(
    table.update()
    .where(*matching(table, "id", "revision"))
    .values(given("state", "due_at", "revision", "changed_at", "progress"))
)
_USER_SAW = Statement(table.update().where(*matching(table, "id")).values(given("told")))
_MODEL_SAW = Statement(table.update().where(*matching(table, "id")).values(given("noted")))
_IN_CONVERSATION = Statement(
    _LIMITED.where(*matching(table, "conversation")).order_by(table.c.created_at.desc())
)
_CHANGED_IN = Statement(
    _RECORDS.where(
        *matching(table, "conversation"),
        table.c.changed_at >= bindparam("start", None),
        table.c.changed_at < bindparam("end", None),
    )
)
_OPEN_IN = Statement(_RECORDS.where(*matching(table, "conversation"), table.c.due_at.is_not(None)))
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
_OF_USER = Statement(_PAGE.where(*matching(table, "tenant", "user_id")))
# A tenant has few proposals in an open state, and a user has few of those in a final one.
_OPEN_PAGE = _PAGE.where(*matching(table, "tenant", "state"), *unindexed(table, "user_id"))
_OPEN_OF_USER = Statement(_OPEN_PAGE)
_FINAL_OF_USER = Statement(
    _PAGE.where(*matching(table, "tenant", "user_id"), *unindexed(table, "state"))
)
_IN_STATE = Statement(_PAGE.where(*matching(table, "tenant", "state")))
_DUE = Locking(
    _LIMITED.where(table.c.due_at <= bindparam("now", None)).order_by(table.c.due_at),
    skip_locked=True,
)
_CHANGES = Statement(
    select(table.c.tenant, table.c.user_id, table.c.id, table.c.state).where(
        table.c.changed_at >= bindparam("since", None)
    )
)
_SINCE = table.c.changed_at >= bindparam("since", None)
_WHEN = table.c.changed_at, table.c.id
_NEWS = Statement(
    _PAGE.with_only_columns(*_WHEN).where(*matching(table, "tenant", "user_id"), _SINCE)
)
_RECENT_NEWS = Statement(select(*_WHEN).where(*unindexed(table, "tenant", "user_id"), _SINCE))
_OPEN_NEWS = Statement(_OPEN_PAGE.with_only_columns(*_WHEN))
_UNKNOWN = Statement(
    select(table.c.state, func.count(), func.min(table.c.changed_at))
    .where(table.c.due_at.is_not(None), table.c.state != "pending")
    .group_by(table.c.state)
)

_LOCK = Statement(
    select(locks.c.proposal, locks.c.generation).where(*matching(locks, "tenant", "name"))
)
_TAKE = Statement(
    text(
        "INSERT INTO recado_locks (tenant, name, proposal, generation) "
        "VALUES (:tenant, :name, :proposal, 0) "
        "ON CONFLICT (tenant, name) DO UPDATE SET proposal = :proposal "
        "WHERE recado_locks.proposal IS NULL AND recado_locks.generation = :generation"
    )
)
_RELEASE = Statement(
    locks.update()
    .where(*matching(locks, "tenant", "name", "proposal"))
    .values(proposal=text("NULL"), generation=locks.c.generation + 1)
)


Locks = tuple[StoredProposal | None, dict[str, int]]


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
        for name in record.locks:
            tx.run(_RELEASE, is_tenant=record.requester.tenant, is_name=name, is_proposal=record.id)
    return changed


def mark_user_saw(tx: Tx, id: str, state: State) -> None:
    tx.run(_USER_SAW, is_id=id, told=state)


def mark_model_saw(tx: Tx, id: str, state: State) -> None:
    tx.run(_MODEL_SAW, is_id=id, noted=state)


def read_locks(tx: Tx, tenant: str, names: list[str]) -> Locks:
    """A proposal that holds one of these locks, and how many writes have settled under each."""
    generations = {}
    for name in names:
        [(holder, generations[name])] = tx.rows(_LOCK, is_tenant=tenant, is_name=name) or [
            (None, 0)
        ]
        if holder:
            return _record(tx.rows(_PEEK, is_id=holder, is_tenant=tenant)[0]), {}
    return None, generations


def take_locks(tx: Tx, record: StoredProposal, generations: dict[str, int]) -> None:
    """Take every lock, provided that no write has held one since `generations` was read."""
    for name in record.locks:
        values = {"tenant": record.requester.tenant, "name": name, "proposal": record.id}
        if not tx.run(_TAKE, **values, generation=generations[name]):
            raise Raced(f"Another write came first to {name}.")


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


def changes(tx: Tx, since: float) -> list[Row]:
    """The tenant, user, id and state of each proposal that has changed state since."""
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
    return StoredProposal(**values | {"requester": stored_user(values["requester"])})
