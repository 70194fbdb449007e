"""Replies that are kept under a request's key."""

import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import cache

from pydantic import TypeAdapter

from recado.actions.office import Office
from recado.actions.queries import find
from recado.errors import Conflict, StoreError
from recado.replies import Reply
from recado.store import Tx, conversations, requests
from recado.store.conversations import LEASE_SECONDS
from recado.store.sql import dump
from recado.user import User


@cache
def _replies() -> TypeAdapter[Reply]:
    return TypeAdapter(Reply)


def stored_reply(office: Office, stored: str) -> Reply:
    reply = _replies().validate_json(stored)
    for index, each in enumerate(reply.proposals):
        if tool := office.tools.get(each.tool):
            reply.proposals[index] = replace(each, quote=tool.revive_quote(each.quote))
    return reply


def mismatch() -> Conflict:
    return Conflict("This key was used for another request. Use a new key.", "mismatch")


async def decided_once(
    office: Office,
    user: User,
    key: str,
    digest: str,
    id: str,
    decide: Callable[[], Awaitable[Reply]],
) -> Reply:
    """A decision on a proposal is safe to repeat, so one that was cut short is just made again."""

    def begin(tx: Tx) -> tuple[str | None, str]:
        earlier = requests.get(tx, user, key)
        if earlier and earlier.digest != digest:
            raise mismatch()
        if earlier and earlier.reply is not None:
            return earlier.reply, earlier.conversation
        record = find(tx, user, id)
        if earlier is None:
            requests.add(tx, user, key, digest, record.conversation, 0)
            return None, record.conversation
        talk = conversations.get(tx, user.tenant, record.conversation)
        just_begun = tx.now < earlier.created_at + LEASE_SECONDS
        if talk and (just_begun or record.state == "executing" or talk.lease_until > tx.now):
            raise Conflict("The first request with this key is still running.", "busy")
        return None, record.conversation

    stored, conversation = await office.store.write(begin)
    if stored is not None:
        return stored_reply(office, stored)
    reply = None

    def end(tx: Tx) -> None:
        # What left the proposal pending, such as an outage, may be over by the next try.
        decided = reply and all(each.id != id for each in reply.proposals)
        if decided and conversations.get(tx, user.tenant, conversation):
            requests.save(tx, user, key, [], dump(reply))
        else:
            requests.remove(tx, user, key)

    try:
        reply = await decide()
        return reply
    finally:
        with contextlib.suppress(StoreError):  # The receipt matters more than its copy.
            await office.store.write(end)
