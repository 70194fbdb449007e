"""What people decide about a proposal. None of it needs the conversation's lease."""

import asyncio
from functools import partial
from typing import Any

from recado.actions import drafts, queries, receipts
from recado.actions.attempt import GRACE_SECONDS
from recado.actions.execute import ApprovalResult, execute
from recado.actions.gate import Denial, PreparedCall, as_json, parse, through
from recado.actions.office import Office
from recado.errors import BadInput, Conflict, NotFound, TooLarge
from recado.proposals import WITHDRAWN, Outcome, StoredProposal
from recado.store import Tx, audit, conversations, proposals
from recado.store.proposals import Locks
from recado.text import clean
from recado.user import OPERATE, User


async def approve(office: Office, user: User, id: str) -> ApprovalResult:
    def look(tx: Tx) -> tuple[StoredProposal, Locks, float]:
        record = queries.find(tx, user, id)
        return record, proposals.read_locks(tx, user.tenant, record.locks), tx.now

    record, locks, now = await office.store.read(look)
    if await office.may_approve(user, record):
        verdict = (
            await execute(office, record, user, locks)
            if record.state == "pending"
            else ApprovalResult(record)
        )
    elif user == record.requester:
        verdict = ApprovalResult(record, held_by="awaiting" if record.state == "pending" else None)
    else:
        raise queries.no_proposal()
    if verdict.won:
        office.tally.add_decision(now - record.created_at)
    if verdict.record.state in WITHDRAWN:
        raise _lost_to(verdict.record)
    if verdict.record.state == "executing" and not verdict.won:
        return ApprovalResult(await _outcome(office, verdict.record))
    return verdict


async def _outcome(office: Office, record: StoredProposal) -> StoredProposal:
    """Wait for the claimant, who may be in another process, for as long as the tool may take."""
    tool, loop = office.tools.get(record.tool), asyncio.get_running_loop()
    deadline, pause = loop.time() + (tool.options.timeout if tool else 0) + GRACE_SECONDS / 4, 0.01
    while record.state == "executing" and (left := deadline - loop.time()) > 0:
        await asyncio.sleep(min(pause, left))
        record = await office.store.read(partial(proposals.reload, record=record))
        pause = min(pause * 2, 0.25)
    return record


async def reject(office: Office, user: User, id: str) -> StoredProposal:
    found = await office.store.read(lambda tx: queries.find(tx, user, id))
    own = user == found.requester
    if not own and not await office.may_approve(user, found):
        raise queries.no_proposal()
    record = await office.store.write(
        lambda tx: office.ledger.decide(tx, found, Outcome("rejected"), user.id, told=own),
        synced=True,
    )
    if record.state != "rejected":
        raise _lost_to(record)
    if found.state == "pending":
        office.tally.add_decision(record.changed_at - record.created_at)
    return record


async def amend(
    office: Office, user: User, id: str, changes: dict[str, Any], *, whole: bool
) -> StoredProposal | Denial:
    """The new proposal. If the gate refuses it, the old one stays as it was."""
    old = await office.store.read(lambda tx: queries.find(tx, user, id))
    if user != old.requester:
        raise queries.no_proposal()
    if old.state != "pending":
        raise _lost_to(old)
    if (tool := office.tools.get(old.tool)) is None:
        return Denial("unknown_tool", "This tool no longer exists.")
    sent = as_json(changes)

    async def redraft(passage: PreparedCall) -> StoredProposal:
        await passage.admit(({} if whole else old.arguments) | parse(sent))
        locks = await passage.locks()
        if holder := await passage.scope.wait(office.holder(user, locks)):
            raise Denial("blocked", "An earlier change is not settled.", f"blocked: {holder.id}")
        await passage.decide()
        origin = drafts.Origin(old.conversation, old.turn, old.call)
        return await drafts.draft(passage, origin, locks)

    def swap(tx: Tx) -> StoredProposal:
        conversations.get(tx, user.tenant, old.conversation)  # Held first, as a turn holds it.
        current = proposals.reload(tx, old).as_of(tx.now)
        if current.state != "pending":
            raise _lost_to(current)
        office.ledger.move(tx, current, Outcome("superseded", cause="amended"), user.id, told=True)
        return office.ledger.replace(tx, old, new, shown=True)

    try:
        new = await office.with_approver(await through(office.runner, tool, user, redraft))
    except Denial as refusal:
        denial = refusal
        await office.store.write(lambda tx: audit.add_for(tx, old, "amend", user.id, denial.cause))
        return denial
    return await office.store.write(swap, synced=True)


async def resolve(office: Office, user: User, id: str, state: str, note: str) -> StoredProposal:
    if OPERATE not in user.scopes:
        raise queries.no_proposal()
    if state not in ("succeeded", "failed"):
        raise BadInput(f"An effect is resolved as 'succeeded' or 'failed', not {state!r}.")
    cause = f"resolved: {receipts.reason(note)}" if note else "resolved"
    outcome = Outcome("succeeded" if state == "succeeded" else "failed", cause=cause)

    def settle(tx: Tx) -> StoredProposal:
        record = queries.find(tx, user, id)
        if record.state not in ("uncertain", "running"):
            raise _lost_to(record)
        return office.ledger.move(tx, record, outcome, user.id, told=False)

    return await office.store.write(settle, synced=True)


async def resume(office: Office, user: User, id: str, note: str) -> None:
    if len(note) > office.limits.message_size:
        raise TooLarge(f"The note is longer than {office.limits.message_size} characters.")

    def hand_back(tx: Tx) -> None:
        found = queries.own_conversation(tx, user, id, operators=True)
        if OPERATE not in user.scopes:
            raise NotFound(f"Only a user with the scope {OPERATE!r} can resume a conversation.")
        if found.handoff is None:
            raise Conflict("This conversation is not handed off.", "active")
        conversations.hand_back(tx, id, clean(note))
        audit.add(tx, user.tenant, [(0, audit.Step("resumed", user.id, id))])

    await office.store.write(hand_back)


def _lost_to(record: StoredProposal) -> Conflict:
    return Conflict(f"This proposal is {record.state}.", record.state)
