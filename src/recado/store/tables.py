"""The tables. Times are seconds since the epoch; structured values are JSON text."""

from typing import Any

from sqlalchemy import BigInteger, Column, Double, Index, Integer, MetaData, Table, Text, text

REVISION = "0002"
RECORD_DAYS = 30  # The database itself refuses to delete a younger audit event.

metadata = MetaData()
_Serial = BigInteger().with_variant(Integer, "sqlite")


def _required(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names]


def _key(*names: str) -> list[Column[Any]]:
    return [Column(name, Text, primary_key=True) for name in names]


def _index_where_set(name: str, *columns: str, column: str = "", unique: bool = False) -> Index:
    is_set = text(f"{column or columns[-1]} IS NOT NULL")
    # It is partial on PostgreSQL too. Saying so here would import that whole dialect.
    return Index(name, *columns, unique=unique, sqlite_where=is_set)


conversations = Table(
    "recado_conversations",
    metadata,
    *_key("id"),
    *_required(Text, "tenant", "user_id", "state"),
    *_optional(Text, "shown", "unfinished", "handoff", "note"),
    *_required(Integer, "fence"),
    *_required(Double, "lease_until", "created_at"),
    *_optional(Text, "instructions", "title", "thread"),
    _index_where_set("recado_conversations_user", "tenant", "user_id", "id", column="title"),
    _index_where_set("recado_conversations_unfinished", "tenant", "user_id", "unfinished"),
    _index_where_set("recado_conversations_thread", "tenant", "user_id", "thread", unique=True),
)

pages = Table(
    "recado_pages",
    metadata,
    *_key("conversation"),
    Column("number", Integer, primary_key=True, autoincrement=False),
    *_required(Double, "at"),
    *_optional(Text, "said", "replied"),
    *_required(Text, "messages"),
)

proposals = Table(
    "recado_proposals",
    metadata,
    *_key("id"),
    *_required(Text, "tenant", "user_id", "conversation", "tool", "state", "told"),
    *_optional(Text, "noted"),
    *_required(Integer, "revision"),
    *_required(Double, "created_at"),
    *_optional(Double, "due_at"),
    *_required(Text, "terms", "progress"),
    *_optional(Double, "changed_at"),
    Index("recado_proposals_changed", "changed_at"),
    Index("recado_proposals_conversation", "conversation", "created_at"),
    Index("recado_proposals_user", "tenant", "user_id", "id"),
    Index("recado_proposals_state", "tenant", "state", "id"),
    _index_where_set("recado_proposals_due", "due_at"),
)

locks = Table(
    "recado_locks",
    metadata,
    *_key("tenant", "name"),
    *_optional(Text, "proposal"),
    *_required(Integer, "generation"),
    sqlite_with_rowid=False,
)

audit = Table(
    "recado_audit",
    metadata,
    Column("number", _Serial, primary_key=True),
    *_required(Double, "at"),
    *_required(Text, "tenant", "event", "detail"),
    *_optional(Text, "actor", "conversation", "turn", "call", "proposal", "tool"),
    *_optional(BigInteger, "input_tokens", "output_tokens"),
    *_optional(Double, "seconds", "cost"),
    Index("recado_audit_conversation", "conversation", "tenant", "number"),
    Index("recado_audit_tenant", "tenant", "number"),
)

quotas = Table(
    "recado_quotas",
    metadata,
    *_key("tenant", "user_id"),
    *_required(Integer, "day", "turns"),
    Column("tokens", BigInteger, nullable=False, server_default="0"),
    Column("cost", Double, nullable=False, server_default="0"),
    sqlite_with_rowid=False,
)

usage = Table(
    "recado_usage",
    metadata,
    *_key("tenant"),
    *(Column(name, Integer, primary_key=True, autoincrement=False) for name in ("day", "part")),
    *_required(BigInteger, "turns", "input_tokens", "output_tokens", "denials", "decisions"),
    *_required(Double, "cost", "decision_seconds"),
    sqlite_with_rowid=False,
)

requests = Table(
    "recado_requests",
    metadata,
    *_key("tenant", "user_id", "key"),
    *_required(Text, "digest", "conversation"),
    *_required(Integer, "fence"),
    *_required(Double, "created_at"),
    *_required(Text, "proposals"),
    *_optional(Text, "reply"),
    Index("recado_requests_conversation", "conversation"),
)

outbox = Table(
    "recado_outbox",
    metadata,
    *_key("id"),
    *_required(Text, "hook", "tenant", "conversation", "body"),
    *_optional(Text, "proposal"),
    *_required(Integer, "tries"),
    *_required(Double, "due_at"),
    Index("recado_outbox_due", "hook", "due_at"),
    _index_where_set("recado_outbox_proposal", "proposal"),
)
