"""The first tables. A migration never imports `tables.py`, which moves on."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_TYPES = {"text": sa.Text, "int": sa.Integer, "time": sa.Double}


def _create(name: str, key: str, columns: str, *, rowid: bool = True) -> None:
    """`columns` lists `name:type`, with `?` after those that may be null."""
    made = []
    for column, _, kind in (each.partition(":") for each in columns.split()):
        serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")
        made.append(
            sa.Column(
                column,
                serial if kind == "serial" else _TYPES[kind.rstrip("?")](),
                nullable=kind.endswith("?"),
                autoincrement=kind == "serial",
            )
        )
    op.create_table(
        f"recado_{name}", *made, sa.PrimaryKeyConstraint(*key.split()), sqlite_with_rowid=rowid
    )


def _index(table: str, name: str, columns: str, *, where_set: bool = False) -> None:
    where = sa.text(f"{columns.split()[-1]} IS NOT NULL") if where_set else None
    op.create_index(
        f"recado_{table}_{name}",
        f"recado_{table}",
        columns.split(),
        sqlite_where=where,
        postgresql_where=where,
    )


def upgrade() -> None:
    _create(
        "conversations",
        "id",
        "id:text tenant:text user_id:text state:text shown:text? unfinished:text? handoff:text? "
        "note:text? fence:int lease_until:time created_at:time instructions:text?",
    )
    _index("conversations", "unfinished", "tenant user_id unfinished", where_set=True)
    _create(
        "pages",
        "conversation number",
        "conversation:text number:int at:time said:text? replied:text? messages:text",
    )
    _create(
        "proposals",
        "id",
        "id:text tenant:text user_id:text conversation:text tool:text state:text told:text "
        "noted:text? revision:int created_at:time due_at:time? terms:text progress:text",
    )
    _index("proposals", "conversation", "conversation created_at")
    _index("proposals", "user", "tenant user_id created_at")
    _index("proposals", "state", "tenant state created_at")
    _index("proposals", "due", "due_at", where_set=True)
    _create(
        "locks", "tenant name", "tenant:text name:text proposal:text? generation:int", rowid=False
    )
    _create("quotas", "tenant user_id", "tenant:text user_id:text day:int turns:int", rowid=False)
    _create(
        "requests",
        "tenant user_id key",
        "tenant:text user_id:text key:text digest:text conversation:text fence:int "
        "created_at:time proposals:text reply:text?",
    )
    _create(
        "outbox",
        "id",
        "id:text hook:text tenant:text conversation:text body:text proposal:text? tries:int "
        "due_at:time",
    )
    _index("outbox", "due", "hook due_at")
    _index("outbox", "proposal", "proposal", where_set=True)
    _create(
        "audit",
        "number",
        "number:serial at:time tenant:text event:text detail:text actor:text? conversation:text? "
        "turn:text? call:text? proposal:text? tool:text?",
    )
    _index("audit", "conversation", "conversation")
    if op.get_bind().dialect.name == "sqlite":
        for action in ("UPDATE", "DELETE"):
            op.execute(
                f"CREATE TRIGGER recado_audit_no_{action.lower()} BEFORE {action} ON recado_audit "
                "BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END"
            )
