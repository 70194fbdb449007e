"""Conversations: the lease that lets one turn run at a time, and the pages that turns append."""

from dataclasses import dataclass, field
from typing import Any

from pydantic_core import from_json
from sqlalchemy import bindparam, func, select, text

from recado.errors import Conflict, OverQuota
from recado.messages import Message, ToolCall
from recado.store.sql import Row, Statement, Tx, dump, given, matching
from recado.store.tables import conversations as table
from recado.store.tables import pages
from recado.user import User

LEASE_SECONDS = 5.0


@dataclass(slots=True)
class Memory:
    """What one turn leaves for the next. Only the holder of the lease writes it."""

    pages: int = 0
    first_page: int = 0  # Earlier pages are trimmed: kept, but no longer sent.
    reasoned_from: int = 0  # Reasoning on earlier pages was bound to another prefix.
    prefix: str = ""
    tainted: bool = False
    answered: bool = False  # Until a turn has been, the user doesn't know the conversation's id.
    just_approved: bool = False
    touched: list[str] = field(default_factory=list)  # Proposals of a turn that isn't finished.
    unanswered: list[str] = field(default_factory=list)  # Messages during a hand-off.
    options: list[Any] = field(default_factory=list)  # Ids, as the last question numbered them.


@dataclass(slots=True)
class Conversation:
    id: str
    tenant: str
    user_id: str
    memory: Memory = field(default_factory=Memory)
    shown: list[str] = field(default_factory=list)  # The proposals that the last reply showed.
    unfinished: str | None = None  # The digest of a message that acted and was never answered.
    handoff: str | None = None
    note: str | None = None  # From the person who handed the conversation back.
    fence: int = 1
    lease_until: float = 0
    instructions: str | None = None


_FIELDS = ["id", "tenant", "user_id", "state", "shown", "unfinished", "handoff", "note", "fence"]
_ROWS = select(*(table.c[name] for name in (*_FIELDS, "lease_until", "instructions")))
_FENCED = table.update().where(*matching(table, "id", "fence"))
_BY_ID = table.update().where(*matching(table, "id"))

_INSERT = Statement(table.insert().values(given(*table.c.keys())))
_GET = Statement(_ROWS.where(*matching(table, "id", "tenant")))
_UNFINISHED = Statement(_ROWS.where(*matching(table, "tenant", "user_id", "unfinished")))
_LEASE = Statement(_FENCED.values(given("fence", "lease_until")))
_RENEW = Statement(_FENCED.where(table.c.lease_until > 0).values(given("lease_until")))
_SAVE = Statement(
    _FENCED.values(
        **given("state", "unfinished", "lease_until"),
        shown=func.coalesce(bindparam("shown", None), table.c.shown),
    )
)
_SHOW = Statement(_BY_ID.values(given("shown")))
_INSTRUCT = Statement(_BY_ID.values(given("instructions")))
_HAND = Statement(_BY_ID.values(given("handoff", "note")))
_NOTE_READ = Statement(_BY_ID.where(*matching(table, "note")).values(note=text("NULL")))
_APPEND = Statement(pages.insert().values(given(*pages.c.keys())))
_PAGES = select(pages.c.at, pages.c.said, pages.c.replied).where(*matching(pages, "conversation"))
_LINES = Statement(_PAGES.order_by(pages.c.number))
_MESSAGES = Statement(
    _PAGES.with_only_columns(pages.c.messages)
    .where(pages.c.number >= bindparam("start", None))
    .order_by(pages.c.number)
)
_COUNT_TURN = Statement(
    text(
        "INSERT INTO recado_quotas (tenant, user_id, day, turns) "
        "VALUES (:tenant, :user_id, :day, 1) "
        "ON CONFLICT (tenant, user_id) DO UPDATE SET day = :day, "
        "turns = CASE WHEN recado_quotas.day = :day THEN recado_quotas.turns + 1 ELSE 1 END "
        "WHERE recado_quotas.day <> :day OR recado_quotas.turns < :limit"
    )
)


def count_turn(tx: Tx, user: User, limit: int) -> None:
    day = int(tx.now // 86400)
    if not tx.run(_COUNT_TURN, tenant=user.tenant, user_id=user.id, day=day, limit=limit):
        raise OverQuota(f"This user has had {limit} turns today. The count restarts at 00:00 UTC.")


def create(tx: Tx, id: str, user: User, instructions: str | None) -> Conversation:
    """A new conversation, with its lease taken."""
    values: dict[str, Any] = {"id": id, "tenant": user.tenant, "user_id": user.id, "fence": 1}
    values |= {"lease_until": tx.now + LEASE_SECONDS, "instructions": instructions}
    empty = dict.fromkeys(["shown", "unfinished", "handoff", "note"])
    tx.run(_INSERT, **values, **empty, state="{}", created_at=tx.now)
    return Conversation(**values)


def get(tx: Tx, tenant: str, id: str) -> Conversation | None:
    rows = tx.rows(_GET, is_id=id, is_tenant=tenant)
    return _conversation(rows[0]) if rows else None


def unfinished(tx: Tx, user: User, digest: str) -> list[Conversation]:
    rows = tx.rows(_UNFINISHED, is_tenant=user.tenant, is_user_id=user.id, is_unfinished=digest)
    return [_conversation(row) for row in rows]


def take_lease(tx: Tx, conversation: Conversation) -> None:
    """The fence goes up, so whatever a previous holder still writes is refused."""
    id, fence = conversation.id, conversation.fence
    if not tx.run(
        _LEASE, is_id=id, is_fence=fence, fence=fence + 1, lease_until=tx.now + LEASE_SECONDS
    ):
        raise busy()
    conversation.fence += 1


def renew_leases(tx: Tx, fences: list[tuple[str, int]]) -> None:
    for id, fence in fences:
        tx.run(_RENEW, is_id=id, is_fence=fence, lease_until=tx.now + LEASE_SECONDS)


def release(tx: Tx, conversation: Conversation) -> None:
    tx.run(_RENEW, is_id=conversation.id, is_fence=conversation.fence, lease_until=0)


def save(
    tx: Tx, conversation: Conversation, memory: Memory, shown: list[str] | None, *, keep_lease: bool
) -> None:
    if not tx.run(
        _SAVE,
        is_id=conversation.id,
        is_fence=conversation.fence,
        state=dump(memory),
        shown=None if shown is None else dump(shown),
        unfinished=conversation.unfinished,
        lease_until=tx.now + LEASE_SECONDS if keep_lease else 0,
    ):
        raise Conflict("This turn lost its lease, and another has taken over.", "busy")


def busy() -> Conflict:
    return Conflict("Another turn is running in this conversation. Wait for its reply.", "busy")


def show(tx: Tx, id: str, proposals: list[str]) -> None:
    tx.run(_SHOW, is_id=id, shown=dump(proposals))


def instruct(tx: Tx, id: str, instructions: str) -> None:
    tx.run(_INSTRUCT, is_id=id, instructions=instructions)


def hand_off(tx: Tx, id: str, summary: str) -> None:
    tx.run(_HAND, is_id=id, handoff=summary, note=None)


def hand_back(tx: Tx, id: str, note: str) -> None:
    tx.run(_HAND, is_id=id, handoff=None, note=note)


def drop_note(tx: Tx, id: str, note: str) -> None:
    tx.run(_NOTE_READ, is_id=id, is_note=note)


def append(
    tx: Tx,
    id: str,
    number: int,
    at: float,
    messages: list[Message],
    said: str | None,
    replied: str | None,
) -> None:
    stored = [
        {"role": m.role, "text": m.text}
        | {k: v for k in ("calls", "answers", "said", "opaque") if (v := getattr(m, k))}
        for m in messages
    ]
    values = {"said": said, "replied": replied, "messages": dump(stored)}
    tx.run(_APPEND, conversation=id, number=number, at=at, **values)


def messages(tx: Tx, id: str, start: int) -> list[list[Message]]:
    """The pages from `start` on."""
    rows = tx.rows(_MESSAGES, is_conversation=id, start=start)
    return [[_message(**each) for each in from_json(page)] for (page,) in rows]


def lines(tx: Tx, id: str) -> list[Row]:
    """When each page was written, what the user said, and what they were answered."""
    return tx.rows(_LINES, is_conversation=id)


def _message(calls: Any = (), **values: Any) -> Message:
    return Message(calls=tuple(ToolCall(**call) for call in calls), **values)


def _conversation(row: Row) -> Conversation:
    id, tenant, user_id, memory, shown, *rest = row
    return Conversation(
        id, tenant, user_id, Memory(**from_json(memory)), from_json(shown or "[]"), *rest
    )
