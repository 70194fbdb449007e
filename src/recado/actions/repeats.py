"""Has this request already run?

Every answer rests on one rule. Before a request acts, the ids of its proposals are stored under
the request's name, in the transaction that stores them. A repeat finds those, and reports them in
place of acting. A request with a `key=` also has its reply stored, and a repeat gets that.
"""

import contextlib
import json
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import cache
from typing import Any

from pydantic import TypeAdapter

from recado.actions.gate import as_json
from recado.actions.queries import find
from recado.actions.runtime import Runtime
from recado.errors import BadInput, Conflict, StoreError
from recado.messages import ToolCall
from recado.proposals import StoredProposal
from recado.replies import Reply
from recado.store import Tx, proposals, requests
from recado.store.requests import Request
from recado.store.sql import dump
from recado.text import digest
from recado.user import User

RUNNING_SECONDS = 5.0  # For this long, a request with no reply is taken to be still running.


def stored_key(key: str | None) -> str | None:
    if key is not None and (not isinstance(key, str) or not key):
        raise BadInput("key= takes text that isn't empty, such as the channel's message id.")
    return key and digest(key)


def name_of(call: ToolCall) -> str:
    """The same for calls that differ only in the order of their arguments. It is stored data."""
    return digest(call.name, json.loads(call.arguments))


def earlier(tx: Tx, user: User, key: str, request: str) -> Request | None:
    """What is stored under a key. `request` is a digest of what it is being used for now."""
    found = requests.get(tx, user, key)
    if found and found.digest != request:
        raise mismatch()
    return found


def acted_on(tx: Tx, user: User, ids: list[str]) -> list[StoredProposal]:
    """The proposals that a request named, as they are now."""
    return [each for id in ids if (each := proposals.get(tx, user.tenant, id))]


async def decide_once(
    runtime: Runtime,
    user: User,
    key: str | None,
    decision: tuple[str, str, list[Any]],
    decide: Callable[[], Awaitable[Reply]],
) -> Reply:
    """`decision` is a verb, a proposal's id and any terms. All three are stored data."""
    if (key := stored_key(key)) is None:
        return await decide()
    verb, id, terms = decision
    request = digest("decision", verb, id, json.loads(as_json(terms)))
    return await once(runtime, user, key, request, decide, deciding=id)


async def once(
    runtime: Runtime,
    user: User,
    key: str,
    request: str,
    work: Callable[[], Awaitable[Reply]],
    *,
    deciding: str | None = None,
    conversation: str = "",
) -> Reply:
    """Do a call, or a decision on a proposal, unless its key has a reply.

    Work that was cut short is done again. That is safe: a proposal is decided once, and a call
    stores its proposal under the key.
    """
    listener = runtime.listener

    def begin(tx: Tx) -> str | None:
        found = earlier(tx, user, key, request)
        if found and found.reply is not None:
            return found.reply
        records = [find(tx, user, deciding)] if deciding is not None else []
        if found is None:
            where = records[0].conversation if records else conversation
            requests.add(tx, user, key, request, where, 0)
        elif not listener.is_deleted(tx, user.tenant, found.conversation) and (
            tx.now < found.created_at + RUNNING_SECONDS
            or any(r.state == "executing" for r in records + acted_on(tx, user, found.proposals))
            or listener.is_busy(tx, user.tenant, found.conversation)
        ):
            raise Conflict("The first request with this key is still running.", "busy")
        return None

    def end(tx: Tx) -> None:
        # What left the proposal pending, such as an outage, may be over by the next try.
        final = reply and all(each.id != deciding for each in reply.proposals)
        if reply and final and not listener.is_deleted(tx, user.tenant, reply.conversation):
            requests.save_reply(tx, user, key, dump(reply))
        else:
            requests.remove(tx, user, key)

    if (stored := await runtime.store.write(begin)) is not None:
        return stored_reply(runtime, stored)
    reply = None
    try:
        reply = await work()
        return reply
    finally:
        with contextlib.suppress(StoreError):  # The receipt matters more than its copy.
            await runtime.store.write(end)


def stored_reply(runtime: Runtime, stored: str) -> Reply:
    reply = _replies().validate_json(stored)
    for index, each in enumerate(reply.proposals):
        if tool := runtime.tools.get(each.tool):
            reply.proposals[index] = replace(each, quote=tool.revive_quote(each.quote))
    return reply


def mismatch() -> Conflict:
    return Conflict("This key was used for another request. Use a new key.", "mismatch")


@cache
def _replies() -> TypeAdapter[Reply]:
    return TypeAdapter(Reply)
