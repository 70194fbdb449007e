"""Rows get an owner, and locks outlive renames. Totals, pins, hand-offs and filters get a place."""

import hashlib
import json
import re
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_TYPES = {"text": sa.Text, "int": sa.Integer, "long": sa.BigInteger, "real": sa.Double}
_TENANT, _USER = "owner tenant", "owner tenant user_id"
_REFUSE = "BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END"
_FIXED = (
    "number, at, tenant, event, detail, actor, conversation, turn, call, proposal, tool, "
    "input_tokens, output_tokens, seconds, cost, user_id, outcome, decider"
)
_CLASS = re.compile(r"(?:^|/)[\w|]+:")
_BATCH = 5000


def upgrade() -> None:
    in_sqlite = op.get_bind().dialect.name == "sqlite"
    op.execute("DROP TRIGGER recado_audit_no_update" + ("" if in_sqlite else " ON recado_audit"))
    _add("conversations", "handed_off_at:real? taken_by:text? handed_off_user:text?")
    _add("proposals")
    _add("outbox")
    _add("audit", "user_id:text? outcome:text? decider:text?")

    _create("owners", "owner", "program:text? adopted_at:real? pruned_at:real?")
    _create("answers", "conversation id", "at:real operator:text said:text", rowid=True)
    _create("refusals", "conversation turn call", "owner reason at:real", rowid=True)
    _create("totals", f"{_TENANT} key", "amount:text spender:text")
    _create("shares", f"{_TENANT} key proposal", "amount:text expires_at:real?")
    _create("audit_resources", f"{_TENANT} resource number:long")
    _create("reservations", f"{_USER} turn", "tokens:long cost:real until:real")
    _create("pins", "owner tool", "definition:text", rowid=True)

    counts = "turns:long input_tokens:long output_tokens:long denials:long decisions:long"
    _rekey("usage", "tenant day:int part:int", f"{counts} cost:real decision_seconds:real")
    unpriced = sa.Column("unpriced_tokens", sa.BigInteger, nullable=False, server_default="0")
    op.add_column("recado_usage", unpriced)
    _rekey("quotas", "tenant user_id", "day:int turns:int tokens:long cost:real")
    request = "digest:text conversation:text fence:int created_at:real proposals:text reply:text?"
    _rekey("requests", "tenant user_id key", request, rowid=True)
    _split_locks()
    _fill_in()
    _index_resources()
    _make_indexes()
    _guard_audit(in_sqlite=in_sqlite)


def _columns(described: str) -> list[sa.Column[Any]]:
    """Each is `name:type`, with `?` after those that may be null. A bare name is text."""
    named = (each.partition(":") for each in described.split())
    return [
        sa.Column(
            name, _TYPES[kind.rstrip("?") or "text"], nullable="?" in kind, autoincrement=False
        )
        for name, _, kind in named
    ]


def _add(table: str, columns: str = "") -> None:
    owner = sa.Column("owner", sa.Text, nullable=False, server_default="")
    for column in (owner, *_columns(columns)):
        op.add_column(f"recado_{table}", column)


def _create(table: str, key: str, columns: str = "", *, rowid: bool = False) -> sa.Table:
    primary = sa.PrimaryKeyConstraint(*(each.name for each in _columns(key)))
    made = _columns(f"{key} {columns}")
    return op.create_table(f"recado_{table}", *made, primary, sqlite_with_rowid=rowid)


def _rekey(table: str, key: str, columns: str, *, rowid: bool = False) -> None:
    """Put the owner into the primary key. PostgreSQL's table stays, and so do its grants."""
    name = f"recado_{table}"
    if op.get_bind().dialect.name == "sqlite":
        op.rename_table(name, "recado_former")
        _create(table, f"owner {key}", columns, rowid=rowid)
        kept = ", ".join(each.name for each in _columns(f"{key} {columns}"))
        op.execute(f"INSERT INTO {name} SELECT '', {kept} FROM recado_former")
        op.drop_table("recado_former")
    else:
        _add(table)
        op.drop_constraint(f"{name}_pkey", name)
        op.create_primary_key(f"{name}_pkey", name, ["owner", *(c.name for c in _columns(key))])


def _split_locks() -> None:
    """A name becomes a kind and a subject. Locks that nobody holds are dropped."""
    rows = []
    held = "SELECT tenant, name, proposal FROM recado_locks WHERE proposal IS NOT NULL"
    for tenant, name, proposal in op.get_bind().execute(sa.text(held)):
        if name.startswith("tool:"):
            kind, _, subject = name.rpartition(":")
        elif name.startswith("lock:") or not _CLASS.match(name):
            kind, _, subject = name.partition(":")
        else:
            kind = "".join(_CLASS.findall(name)).replace(":", "")
            subject = "/".join(_CLASS.split(name)[1:])
        key = {"owner": "", "tenant": tenant, "subject": _digest(subject), "kind": kind}
        rows.append(key | {"proposal": proposal, "generation": 0})
    op.drop_table("recado_locks")
    table = _create("locks", f"{_TENANT} subject kind", "proposal:text? generation:int until:real?")
    op.bulk_insert(table, rows)


def _fill_in() -> None:
    op.execute(
        "INSERT INTO recado_owners (owner) SELECT '' WHERE EXISTS (SELECT 1 FROM recado_audit)"
    )
    op.execute(
        "UPDATE recado_conversations SET handed_off_at = coalesce((SELECT max(at) FROM "
        "recado_pages WHERE conversation = recado_conversations.id AND replied != ''), created_at) "
        "WHERE handoff IS NOT NULL"
    )
    find = "instr" if op.get_bind().dialect.name == "sqlite" else "strpos"
    first_word = f"substr(detail, 1, {find}(replace(detail, ':', ' ') || ' ', ' ') - 1)"
    requester = "(SELECT user_id FROM recado_proposals WHERE id = recado_audit.proposal)"
    op.execute(
        f"UPDATE recado_audit SET user_id = coalesce({requester}, actor), "
        f"decider = CASE WHEN actor != {requester} THEN actor END, "
        f"outcome = CASE WHEN event IN ('turn', 'call') THEN {first_word} "
        "WHEN proposal IS NOT NULL THEN event END"
    )


def _index_resources() -> None:
    events = sa.text(
        "SELECT number, a.tenant, detail, terms FROM recado_audit a "
        "LEFT JOIN recado_proposals p ON p.id = a.proposal WHERE number > :after AND "
        f"(terms IS NOT NULL OR outcome = 'success') ORDER BY number LIMIT {_BATCH}"
    )
    add = sa.text("INSERT INTO recado_audit_resources VALUES ('', :tenant, :resource, :number)")
    connection, after = op.get_bind(), 0
    while batch := connection.execute(events, {"after": after}).all():
        rows = []
        for after, tenant, detail, terms in batch:
            read = re.split(r" (?=[\w|]+:)", detail)[1:]
            keys = [key for key, _ in json.loads(terms)["versions"]] if terms else read
            ids = {_digest(_CLASS.split(key)[-1]) for key in keys}
            rows += [{"tenant": tenant, "resource": id, "number": after} for id in ids]
        if rows:
            connection.execute(add, rows)


def _make_indexes() -> None:
    for table, name, columns, needed in (
        ("conversations", "user", f"{_USER} id", "title"),
        ("conversations", "unfinished", f"{_USER} unfinished", "unfinished"),
        ("conversations", "thread", f"{_USER} thread", "thread"),
        ("conversations", "handed_off", f"{_TENANT} handed_off_at", "handed_off_at"),
        ("proposals", "changed", "owner changed_at", None),
        ("proposals", "user", f"{_USER} id", None),
        ("proposals", "state", f"{_TENANT} state id", None),
        ("proposals", "due", "owner due_at", "due_at"),
        ("proposals", "open", f"{_USER} state id", "due_at"),
        ("proposals", "tool", f"{_TENANT} tool state id", "due_at"),
        ("shares", "expiry", f"{_TENANT} key expires_at", "expires_at"),
        ("audit", "turn", "turn", None),
        ("audit", "tenant", f"{_TENANT} number", None),
        ("audit", "user", f"{_USER} number tool outcome", "outcome"),
        ("audit", "tool", f"{_TENANT} tool number", "tool"),
        ("audit", "result", f"{_TENANT} tool outcome number", "tool"),
        ("audit", "outcome", f"{_TENANT} outcome number", "outcome"),
        ("audit", "decider", f"{_TENANT} decider number", "decider"),
        ("requests", "conversation", "conversation", None),
        ("outbox", "due", "owner hook due_at", None),
    ):
        is_set = sa.text(f"{needed} IS NOT NULL") if needed else None
        op.drop_index(f"recado_{table}_{name}", if_exists=True)
        op.create_index(
            f"recado_{table}_{name}",
            f"recado_{table}",
            columns.split(),
            unique=name == "thread",
            sqlite_where=is_set,
            postgresql_where=is_set,
        )


def _guard_audit(*, in_sqlite: bool) -> None:
    """The one change that is allowed gives an owner to an event that has none."""
    fixed = f"CREATE TRIGGER recado_audit_no_update BEFORE UPDATE OF {_FIXED}"
    owned = "CREATE TRIGGER recado_audit_no_move BEFORE UPDATE ON recado_audit"
    if in_sqlite:
        op.execute(f"{fixed} ON recado_audit {_REFUSE}")
        op.execute(f"{owned} WHEN OLD.owner != '' {_REFUSE}")
    else:
        refuse = "EXECUTE FUNCTION recado_audit_refuse()"
        op.execute(f"{fixed} OR TRUNCATE ON recado_audit FOR EACH STATEMENT {refuse}")
        op.execute(f"{owned} FOR EACH ROW WHEN (OLD.owner != '') {refuse}")


def _digest(text: str) -> str:
    return hashlib.sha256(json.dumps([text]).encode()).hexdigest()[:32]
