"""Requests that have a name, each with the proposals that it made and the reply that it got."""

from dataclasses import dataclass

from pydantic_core import from_json
from sqlalchemy import literal_column, select

from recado.ids import is_chat
from recado.store import conversations
from recado.store.conversations import StoredConversation
from recado.store.sql import Locking, Row, Statement, Tx, dump, given, owned
from recado.store.tables import requests as table
from recado.user import User

_THIS = owned(table, "tenant", "user_id", "key")
_ROW = select(
    *table.c["digest", "conversation", "fence", "created_at", "proposals", "reply"]
).where(*_THIS)
_PEEK, _GET = Statement(_ROW), Locking(_ROW)
_INSERT = Statement(table.insert().values(given(*table.c.keys())))
_RETAKE = Statement(table.update().where(*_THIS).values(given("fence")))
_SAVE = Statement(table.update().where(*_THIS).values(given("proposals", "reply")))
_SAVE_REPLY = Statement(table.update().where(*_THIS).values(given("reply")))
_REMOVE = Statement(
    table.delete().where(
        *_THIS, table.c.reply.is_(None), table.c.proposals == literal_column("'[]'")
    )
)


@dataclass(frozen=True, slots=True)
class Request:
    digest: str
    conversation: str
    fence: int  # Of the turn that took it up.
    created_at: float
    proposals: list[str]
    reply: str | None


def get(tx: Tx, user: User, key: str) -> Request | None:
    """One without a reply may be getting it, so it is read again and held.

    Its conversation is held first, as a turn holds it.
    """
    found = _request(tx.rows(_PEEK, **_this(user, key)))
    if found and found.reply is None and tx.writes:
        if is_chat(found.conversation):
            conversations.get(tx, user.tenant, found.conversation)
        return _request(_GET.rows(tx, **_this(user, key)))
    return found


def hold(tx: Tx, user: User, key: str, conversation: str) -> None:
    """Until this transaction ends, no other gets past this key."""
    if get(tx, user, key) is None:
        add(tx, user, key, "", conversation, 0)


def _request(rows: list[Row]) -> Request | None:
    for digest, conversation, fence, at, proposals, reply in rows:
        return Request(digest, conversation, fence, at, from_json(proposals), reply)
    return None


def add(tx: Tx, user: User, key: str, digest: str, conversation: str, fence: int) -> None:
    """If another request has just added this key, the store runs the transaction again."""
    tx.run(
        _INSERT,
        tenant=user.tenant,
        user_id=user.id,
        key=key,
        digest=digest,
        conversation=conversation,
        fence=fence,
        created_at=tx.now,
        proposals="[]",
        reply=None,
    )


def retake(tx: Tx, user: User, key: str, conversation: StoredConversation) -> None:
    tx.run(_RETAKE, **_this(user, key), fence=conversation.fence)


def save(tx: Tx, user: User, key: str, proposals: list[str], reply: str | None) -> None:
    tx.run(_SAVE, **_this(user, key), proposals=dump(proposals), reply=reply)


def save_reply(tx: Tx, user: User, key: str, reply: str) -> None:
    tx.run(_SAVE_REPLY, **_this(user, key), reply=reply)


def remove(tx: Tx, user: User, key: str) -> None:
    """Unless it has a reply or has acted."""
    tx.run(_REMOVE, **_this(user, key))


def _this(user: User, key: str) -> dict[str, str]:
    return {"is_tenant": user.tenant, "is_user_id": user.id, "is_key": key}
