"""Conversations: the lease that lets one turn run at a time, and the pages that turns append."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic_core import from_json
from sqlalchemy import bindparam, func, literal_column, null, select

from recado.errors import Conflict
from recado.messages import Message, ToolCall
from recado.replies import Thread
from recado.store.sql import Locking, Row, Statement, Tx, dump, given, matching, owned
from recado.store.tables import answers, outbox, pages, refusals, requests
from recado.store.tables import conversations as table
from recado.text import digest
from recado.user import User, plain_user, stored_user

LEASE_SECONDS = 5.0
TITLE_SIZE = 100


@dataclass(slots=True)
class ConversationState:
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
    caught_up_at: float = 0  # The model has been given operators' answers up to this time.
    options: list[Any] = field(default_factory=list)  # Ids, as the last question numbered them.
    acted: dict[str, list[str]] = field(default_factory=dict)  # A thread's last message to act.


@dataclass(slots=True)
class StoredConversation:
    id: str
    tenant: str
    user_id: str
    state: ConversationState = field(default_factory=ConversationState)
    shown: list[str] = field(default_factory=list)  # The proposals that the last reply showed.
    unfinished: str | None = None  # The digest of a message that acted and was never answered.
    handoff: str | None = None
    note: str | None = None  # From the person who handed the conversation back.
    fence: int = 1
    lease_until: float = 0
    instructions: str | None = None
    title: str | None = None  # The start of the user's first message.
    created_at: float = 0
    handed_off_at: float | None = None
    taken_by: str | None = None  # The operator who is answering.
    handed_off_user: str | None = None  # As JSON.

    @property
    def user(self) -> User:
        """As they were at the hand-off, if that was stored."""
        stored = self.handed_off_user
        return stored_user(from_json(stored)) if stored else User(self.user_id, self.tenant)


class Saved(NamedTuple):
    """What a turn stores of its conversation, as it was when the turn asked."""

    state: str  # As JSON.
    unfinished: str | None
    shown: list[str] | None  # None leaves it as it is.


_FIELDS = ["id", "tenant", "user_id", "state", "shown", "unfinished", "handoff", "note", "fence"]
_FIELDS += ["lease_until", "instructions", "title", "created_at", "handed_off_at", "taken_by"]
_FIELDS += ["handed_off_user"]
_ROWS = select(*(table.c[name] for name in _FIELDS))
_FENCED = table.update().where(*matching(table, "id", "fence"))
_BY_ID = table.update().where(*matching(table, "id"))

_AT_FIRST = ["id", "owner", "tenant", "user_id", "state", "fence", "lease_until", "created_at"]
_INSERT = Statement(table.insert().values(given(*_AT_FIRST, "instructions", "title", "thread")))
_GET = Locking(_ROWS.where(*owned(table, "id", "tenant")))
_NAMED = Locking(_ROWS.where(*owned(table, "tenant", "user_id", "thread")))
_UNFINISHED = Locking(_ROWS.where(*owned(table, "tenant", "user_id", "unfinished")))
_LEASE = Statement(_FENCED.values(given("fence", "lease_until")))
_RENEW = Statement(
    _FENCED.where(table.c.lease_until > literal_column("0")).values(given("lease_until"))
)
_SAVE = Statement(
    _FENCED.values(
        **given("state", "unfinished", "lease_until"),
        shown=func.coalesce(bindparam("shown", None), table.c.shown),
    )
)
_SHOW = Statement(_BY_ID.values(given("shown")))
_ENTITLE = Statement(_BY_ID.values(given("title")))
_INSTRUCT = Statement(_BY_ID.values(given("instructions")))
_HAND_OFF = Statement(
    _BY_ID.values(
        **given("handoff", "handed_off_user"),
        note=null(),
        handed_off_at=func.coalesce(table.c.handed_off_at, bindparam("now", None)),
    )
)
_HAND_BACK = Statement(
    _BY_ID.values(**given("note"), handoff=null(), handed_off_at=null(), taken_by=null())
)
_NOTE_READ = Statement(_BY_ID.where(*matching(table, "note")).values(note=null()))
_APPEND = Statement(pages.insert().values(given(*pages.c.keys())))
_PAGES = select(pages.c.number, pages.c.at, pages.c.said, pages.c.replied).where(
    *matching(pages, "conversation")
)
_LINES = Statement(
    _PAGES.where(pages.c.number <= bindparam("last", None))
    .order_by(pages.c.number.desc())
    .limit(bindparam("limit", None))
)
_MESSAGES = Statement(
    _PAGES.with_only_columns(pages.c.messages)
    .where(pages.c.number >= bindparam("start", None))
    .order_by(pages.c.number)
)
_OF_USER = Statement(
    _ROWS.where(*owned(table, "tenant", "user_id"), table.c.title.is_not(None))
    .where(table.c.id < bindparam("before", None))
    .order_by(table.c.id.desc())
    .limit(bindparam("limit", None))
)
_HANDED_OFF = Statement(
    _ROWS.where(*owned(table, "tenant"), table.c.handed_off_at > bindparam("after", None))
    .order_by(table.c.handed_off_at)
    .limit(bindparam("limit", None))
)
_SAID = Statement(
    _PAGES.with_only_columns(pages.c.at, pages.c.said)
    .where(pages.c.said.is_not(None), pages.c.at <= bindparam("until", None))
    .order_by(pages.c.number.desc())
    .limit(bindparam("limit", None))
)
_ERASE = [
    Statement(table.delete().where(table.c.id == bindparam("is_conversation", None))),
    Statement(pages.delete().where(*matching(pages, "conversation"))),
    Statement(answers.delete().where(*matching(answers, "conversation"))),
    Statement(refusals.delete().where(*matching(refusals, "conversation"))),
    Statement(requests.update().where(*matching(requests, "conversation")).values(reply=null())),
    # Messages about a turn quote it. Those about a proposal don't, and are still delivered.
    Statement(
        outbox.delete().where(*matching(outbox, "conversation"), outbox.c.proposal.is_(None))
    ),
]


def create(
    tx: Tx, id: str, user: User, instructions: str | None, title: str | None, thread: Thread | None
) -> StoredConversation:
    """A new conversation, with its lease taken.

    If another request has just started this thread, the store runs the transaction again.
    """
    values: dict[str, Any] = {"id": id, "tenant": user.tenant, "user_id": user.id, "fence": 1}
    values |= {"lease_until": tx.now + LEASE_SECONDS, "instructions": instructions}
    values |= {"title": title and title[:TITLE_SIZE], "created_at": tx.now}
    tx.run(_INSERT, **values, state="{}", thread=thread and digest(thread.name))
    return StoredConversation(**values)


def of_user(tx: Tx, user: User, before: str, limit: int) -> list[StoredConversation]:
    """Those in which the user has written, newest first."""
    rows = tx.rows(_OF_USER, is_tenant=user.tenant, is_user_id=user.id, before=before, limit=limit)
    return [_conversation(row) for row in rows]


def handed_off(tx: Tx, tenant: str, after: float, limit: int) -> list[StoredConversation]:
    """The longest wait first."""
    rows = tx.rows(_HANDED_OFF, is_tenant=tenant, after=after, limit=limit)
    return [_conversation(row) for row in rows]


def erase(tx: Tx, ids: list[str]) -> None:
    """Keys stay, without their replies, so that a repeated request can't act again."""
    for statement in _ERASE:
        tx.run_many(statement, [{"is_conversation": id} for id in ids])


def get(tx: Tx, tenant: str, id: str) -> StoredConversation | None:
    rows = _GET.rows(tx, is_id=id, is_tenant=tenant)
    return _conversation(rows[0]) if rows else None


def named(tx: Tx, user: User, thread: Thread) -> StoredConversation | None:
    rows = _NAMED.rows(tx, is_tenant=user.tenant, is_user_id=user.id, is_thread=digest(thread.name))
    return _conversation(rows[0]) if rows else None


def unfinished(tx: Tx, user: User, digest: str) -> list[StoredConversation]:
    rows = _UNFINISHED.rows(tx, is_tenant=user.tenant, is_user_id=user.id, is_unfinished=digest)
    return [_conversation(row) for row in rows]


def take_lease(tx: Tx, conversation: StoredConversation) -> None:
    """The fence goes up, so whatever a previous holder still writes is refused."""
    id, fence = conversation.id, conversation.fence
    if not tx.run(
        _LEASE, is_id=id, is_fence=fence, fence=fence + 1, lease_until=tx.now + LEASE_SECONDS
    ):
        raise busy()
    conversation.fence += 1


def renew_leases(tx: Tx, fences: list[tuple[str, int]]) -> None:
    until = tx.now + LEASE_SECONDS
    tx.run_many(_RENEW, [{"is_id": i, "is_fence": f, "lease_until": until} for i, f in fences])


def release(tx: Tx, conversation: StoredConversation) -> None:
    tx.run(_RENEW, is_id=conversation.id, is_fence=conversation.fence, lease_until=0)


def save(tx: Tx, conversation: StoredConversation, saved: Saved, *, keep_lease: bool) -> None:
    if not tx.run(
        _SAVE,
        is_id=conversation.id,
        is_fence=conversation.fence,
        state=saved.state,
        shown=None if saved.shown is None else dump(saved.shown),
        unfinished=saved.unfinished,
        lease_until=tx.now + LEASE_SECONDS if keep_lease else 0,
    ):
        raise Conflict("This turn lost its lease, and another has taken over.", "busy")


def busy() -> Conflict:
    return Conflict("Another turn is running in this conversation. Wait for its reply.", "busy")


def show(tx: Tx, id: str, proposals: list[str]) -> None:
    tx.run(_SHOW, is_id=id, shown=dump(proposals))


def entitle(tx: Tx, id: str, title: str) -> None:
    tx.run(_ENTITLE, is_id=id, title=title[:TITLE_SIZE])


def instruct(tx: Tx, id: str, instructions: str) -> None:
    tx.run(_INSTRUCT, is_id=id, instructions=instructions)


def hand_off(tx: Tx, id: str, user: User, summary: str) -> None:
    tx.run(_HAND_OFF, is_id=id, handoff=summary, handed_off_user=dump(plain_user(user)), now=tx.now)


def hand_back(tx: Tx, id: str, note: str) -> None:
    tx.run(_HAND_BACK, is_id=id, note=note)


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
    page = dump([_stored(message) for message in messages])
    tx.run(
        _APPEND, conversation=id, number=number, at=at, said=said, replied=replied, messages=page
    )


def messages(tx: Tx, id: str, start: int) -> list[list[Message]]:
    """The pages from `start` on."""
    rows = tx.rows(_MESSAGES, is_conversation=id, start=start)
    return [[_message(**each) for each in from_json(page)] for (page,) in rows]


def lines(tx: Tx, id: str, last: int, limit: int) -> list[Row]:
    """From page `last` back: its number and time, what the user said, and what they were told."""
    return tx.rows(_LINES, is_conversation=id, last=last, limit=limit)


def said(tx: Tx, id: str, until: float, limit: int) -> list[Row]:
    """The time and the text of the user's last messages, oldest first."""
    return tx.rows(_SAID, is_conversation=id, until=until, limit=limit)[::-1]


def _stored(message: Message) -> dict[str, Any]:
    values: dict[str, Any] = {"role": message.role, "text": message.text}
    for name in ("calls", "answers", "said", "opaque"):
        if value := getattr(message, name):
            values[name] = value
    return values


def _message(calls: Any = (), **values: Any) -> Message:
    return Message(calls=tuple(ToolCall(**call) for call in calls), **values)


def _conversation(row: Row) -> StoredConversation:
    id, tenant, user_id, state, shown, *rest = row
    return StoredConversation(
        id, tenant, user_id, ConversationState(**from_json(state)), from_json(shown or "[]"), *rest
    )
