"""The tables. Times are seconds since the epoch; structured values are JSON text.

`owner` is the `name=` of the assistant that a row belongs to, or empty if that has none.
"""

from typing import Any

from sqlalchemy import BigInteger, Column, Double, Index, Integer, MetaData, Table, Text, text

REVISION = "0003"
RECORD_DAYS = 30  # The database itself refuses to delete a younger audit event.

metadata = MetaData()
_Serial = BigInteger().with_variant(Integer, "sqlite")


def _required(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names]


def _key(*names: str) -> list[Column[Any]]:
    return [Column(name, Text, primary_key=True) for name in names]


def _owner() -> Column[Any]:
    return Column("owner", Text, nullable=False, server_default="")


def _index_where_set(name: str, *columns: str, column: str = "", unique: bool = False) -> Index:
    is_set = text(f"{column or columns[-1]} IS NOT NULL")
    # It is partial on PostgreSQL too. Saying so here would import that whole dialect.
    return Index(name, *columns, unique=unique, sqlite_where=is_set)


_TENANT = "owner", "tenant"
_USER = "owner", "tenant", "user_id"

owners = Table(
    "recado_owners",
    metadata,
    *_key("owner"),
    *_optional(Text, "program"),
    *_optional(Double, "adopted_at", "pruned_at"),
    sqlite_with_rowid=False,
)

conversations = Table(
    "recado_conversations",
    metadata,
    *_key("id"),
    *_required(Text, "tenant", "user_id", "state"),
    *_optional(Text, "shown", "unfinished", "handoff", "note"),
    *_required(Integer, "fence"),
    *_required(Double, "lease_until", "created_at"),
    *_optional(Text, "instructions", "title", "thread"),
    _owner(),
    *_optional(Double, "handed_off_at"),
    *_optional(Text, "taken_by", "handed_off_user"),
    _index_where_set("recado_conversations_user", *_USER, "id", column="title"),
    _index_where_set("recado_conversations_unfinished", *_USER, "unfinished"),
    _index_where_set("recado_conversations_thread", *_USER, "thread", unique=True),
    _index_where_set("recado_conversations_handed_off", *_TENANT, "handed_off_at"),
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

# Operators' lines. They are not pages, which only the holder of the lease may append.
answers = Table(
    "recado_answers",
    metadata,
    *_key("conversation", "id"),
    *_required(Double, "at"),
    *_required(Text, "operator", "said"),
)

# Why the application refused a call. It may quote a message, so it is no part of the audit trail.
refusals = Table(
    "recado_refusals",
    metadata,
    *_key("conversation", "turn", "call"),
    *_required(Text, "owner", "reason"),
    *_required(Double, "at"),
)

proposals = Table(
    "recado_proposals",
    metadata,
    *_key("id"),
    *_required(Text, "tenant", "user_id", "conversation", "tool", "state", "told"),
    *_optional(Text, "noted"),
    *_required(Integer, "revision"),
    *_required(Double, "created_at"),
    *_optional(Double, "due_at"),  # Set for as long as the proposal is open.
    *_required(Text, "terms", "progress"),
    *_optional(Double, "changed_at"),
    _owner(),
    Index("recado_proposals_changed", "owner", "changed_at"),
    Index("recado_proposals_conversation", "conversation", "created_at"),
    Index("recado_proposals_user", *_USER, "id"),
    Index("recado_proposals_state", *_TENANT, "state", "id"),
    _index_where_set("recado_proposals_due", "owner", "due_at"),
    _index_where_set("recado_proposals_open", *_USER, "state", "id", column="due_at"),
    _index_where_set("recado_proposals_tool", *_TENANT, "tool", "state", "id", column="due_at"),
)

locks = Table(
    "recado_locks",
    metadata,
    *_key(*_TENANT, "subject", "kind"),
    *_optional(Text, "proposal"),
    *_required(Integer, "generation"),
    *_optional(Double, "until"),
    sqlite_with_rowid=False,
)

# A running total is the sum of its shares, less those that have left its window.
totals = Table(
    "recado_totals",
    metadata,
    *_key(*_TENANT, "key"),
    *_required(Text, "amount", "spender"),
    sqlite_with_rowid=False,
)

shares = Table(
    "recado_shares",
    metadata,
    *_key(*_TENANT, "key", "proposal"),
    *_required(Text, "amount"),
    *_optional(Double, "expires_at"),
    _index_where_set("recado_shares_expiry", *_TENANT, "key", "expires_at"),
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
    _owner(),
    *_optional(Text, "user_id", "outcome", "decider"),
    Index("recado_audit_conversation", "conversation", "tenant", "number"),
    Index("recado_audit_turn", "turn"),
    Index("recado_audit_tenant", *_TENANT, "number"),
    _index_where_set("recado_audit_user", *_USER, "number", "tool", "outcome"),
    _index_where_set("recado_audit_tool", *_TENANT, "tool", "number", column="tool"),
    _index_where_set("recado_audit_result", *_TENANT, "tool", "outcome", "number", column="tool"),
    _index_where_set("recado_audit_outcome", *_TENANT, "outcome", "number", column="outcome"),
    _index_where_set("recado_audit_decider", *_TENANT, "decider", "number", column="decider"),
)

audit_resources = Table(
    "recado_audit_resources",
    metadata,
    *_key(*_TENANT, "resource"),
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    sqlite_with_rowid=False,
)

quotas = Table(
    "recado_quotas",
    metadata,
    *_key(*_USER),
    *_required(Integer, "day", "turns"),
    *_required(BigInteger, "tokens"),
    *_required(Double, "cost"),
    sqlite_with_rowid=False,
)

reservations = Table(
    "recado_reservations",
    metadata,
    *_key(*_USER, "turn"),
    *_required(BigInteger, "tokens"),
    *_required(Double, "cost", "until"),
    sqlite_with_rowid=False,
)

usage = Table(
    "recado_usage",
    metadata,
    *_key(*_TENANT),
    *(Column(name, Integer, primary_key=True, autoincrement=False) for name in ("day", "part")),
    *_required(BigInteger, "turns", "input_tokens", "output_tokens", "denials", "decisions"),
    *_required(Double, "cost", "decision_seconds"),
    Column("unpriced_tokens", BigInteger, nullable=False, server_default="0"),
    sqlite_with_rowid=False,
)

requests = Table(
    "recado_requests",
    metadata,
    *_key(*_USER, "key"),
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
    _owner(),
    Index("recado_outbox_due", "owner", "hook", "due_at"),
    _index_where_set("recado_outbox_proposal", "proposal"),
)

pins = Table(
    "recado_pins",
    metadata,
    *_key("owner", "tool"),
    *_required(Text, "definition"),
)
