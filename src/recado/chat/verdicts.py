"""A decision on a proposal, as the reply that its maker gets."""

import contextlib
from functools import partial
from typing import Any

from recado.actions import decisions, queries
from recado.actions.gate import Denial
from recado.chat.desk import Chat, ending_of, explain, goes_on
from recado.chat.turn import Emit, compose
from recado.errors import Conflict, NotFound, StoreError
from recado.proposals import StoredProposal
from recado.replies import Call, Reply
from recado.user import User


async def approve(desk: Chat, user: User, id: str, *, emit: Emit) -> Reply:
    office = desk.office
    verdict = await decisions.approve(office, user, id)
    record = verdict.record
    if goes_on(verdict, user):
        try:
            return await desk.go_on(record, user, emit)
        except (Conflict, NotFound, StoreError):
            # The conversation is busy, and its model will hear of this. The receipt stands.
            with contextlib.suppress(StoreError):
                await office.store.write(partial(office.ledger.tell, record=record))
    ending = ending_of(verdict, user)
    records = [record, verdict.requoted] if verdict.requoted else [record]
    if ending.stop_reason or verdict.requoted or user != record.requester:
        await desk.deliver(record.conversation)
    return compose(
        office, record.conversation, records, ending.text, stop_reason=ending.stop_reason
    )


async def reject(desk: Chat, user: User, id: str) -> Reply:
    return await _reply(desk, await decisions.reject(desk.office, user, id))


async def amend(
    desk: Chat, user: User, id: str, arguments: dict[str, Any], *, whole: bool
) -> Reply:
    amended = await decisions.amend(desk.office, user, id, arguments, whole=whole)
    if not isinstance(amended, Denial):
        return await _reply(desk, amended)
    old = await queries.proposal(desk.office, user, id)
    call = Call(old.tool, arguments, amended.status, message=amended.message)
    return compose(desk.office, old.conversation, [old], explain(amended, user), calls=[call])


async def resolve(desk: Chat, user: User, id: str, state: str, note: str) -> Reply:
    return await _reply(desk, await decisions.resolve(desk.office, user, id, state, note))


async def _reply(desk: Chat, record: StoredProposal) -> Reply:
    await desk.deliver(record.conversation)
    return compose(desk.office, record.conversation, [record])
