"""What people decide about a proposal."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from recado.actions import approvers, calls, deploys, locking, outcomes, queries, reports, wording
from recado.actions.execute import GRACE_SECONDS, execute, still_runs
from recado.actions.gate import Denial, as_json, parse
from recado.actions.results import ApprovalResult, Denied, Origin
from recado.actions.runtime import Runtime
from recado.errors import BadInput, Conflict, StoreError
from recado.proposals import WITHDRAWN, Outcome, StoredProposal
from recado.replies import Reply
from recado.store import Tx, audit, proposals, quotas
from recado.store.proposals import Raced
from recado.user import OPERATE, User

log = logging.getLogger("recado")


async def approve(
    runtime: Runtime, user: User, id: str, *, in_chat: bool = False
) -> ApprovalResult:
    """With `in_chat`, the caller lets a turn that waits for this proposal go on afterwards."""
    while True:
        with contextlib.suppress(Raced):  # Another approver came first, so this may be the next.
            result = await _approve(runtime, user, id, in_chat=in_chat)
            break
    if result.record.state in WITHDRAWN:
        raise _lost_to(result.record)
    if result.record.state == "executing" and not result.won:
        return ApprovalResult(await outcome_of(runtime, result.record))
    return result


async def _approve(runtime: Runtime, user: User, id: str, *, in_chat: bool) -> ApprovalResult:
    outer = locking.enclosing.get()

    def look(tx: Tx) -> tuple[StoredProposal, locking.Seen]:
        record = queries.find(tx, user, id)
        return record, runtime.locking.look(tx, record, outer)

    record, seen = await runtime.store.read(look)
    if record.state != "pending" or not await approvers.may_decide(runtime, user, record):
        await _require_part_in(runtime, user, record)
        return ApprovalResult(record, held_by="awaiting" if record.state == "pending" else None)
    if (tool := deploys.tool_for(runtime.tools, record)) and len(tool.awaited(record)) > 1:
        record = await approvers.pass_on(runtime, tool, record, user)
        return ApprovalResult(record, held_by="awaiting")
    result = await execute(runtime, record, user, seen, turn_follows=in_chat and record.pauses_turn)
    if result.won:
        runtime.tally.add_decision(seen.at - record.created_at)
    return result


async def approve_all(
    runtime: Runtime, user: User, ids: list[str], approve_one: Callable[[str], Awaitable[Reply]]
) -> Reply:
    """Each has its own claim and receipt. Those after the first that doesn't succeed stay as is."""

    def find(tx: Tx, wanted: list[str]) -> list[StoredProposal]:
        return [queries.find(tx, user, id) for id in wanted]

    for record in await runtime.store.read(partial(find, wanted=ids)):
        await _require_part_in(runtime, user, record)
    replies, rest = [], list(ids)
    while rest:
        try:
            replies.append(reply := await approve_one(rest[0]))
        except Conflict:  # It was withdrawn, which its receipt will say.
            break
        except StoreError:
            if not replies:
                raise
            log.exception("An approval failed. The receipts of those before it are delivered.")
            return reports.joined(replies)
        id = rest.pop(0)
        if not any((each.proposal, each.state) == (id, "succeeded") for each in reply.receipts):
            break
    if rest:
        left = await runtime.store.read(partial(find, wanted=rest))
        replies.append(reports.compose(runtime.receipts, left[0].conversation, left))
    return reports.joined(replies)


async def answer_approver(runtime: Runtime, user: User, result: ApprovalResult) -> Reply:
    """The reply to an approval. Notices that it led to are sent first."""
    reply = reports.of_approval(runtime.receipts, result, user)
    record = result.record
    concerns_others = record.awaits_another or record.needs_person or user != record.requester
    if reply.stop_reason or result.requoted or concerns_others:
        await runtime.outbox.deliver(reply.conversation)
    return reply


async def outcome_of(runtime: Runtime, record: StoredProposal) -> StoredProposal:
    """Wait for the claimant, who may be in another process, for as long as the tool may take."""
    tool, loop = runtime.tools.get(record.tool), asyncio.get_running_loop()
    deadline, pause = loop.time() + (tool.options.timeout if tool else 0) + GRACE_SECONDS / 4, 0.01
    while record.state == "executing" and (left := deadline - loop.time()) > 0:
        await asyncio.sleep(min(pause, left))
        record = await runtime.store.read(partial(proposals.reload, record=record))
        pause = min(pause * 2, 0.25)
    return record


async def reject(runtime: Runtime, user: User, id: str, reason: str = "") -> StoredProposal:
    found = await runtime.store.read(lambda tx: queries.find(tx, user, id))
    await _require_part_in(runtime, user, found)
    own, words = user == found.requester, wording.reason(reason).strip()
    cause = ": ".join(filter(None, ["withdrawn" if own else "declined", words]))
    outcome = Outcome("rejected", words, cause=cause)
    record = await runtime.store.write(
        lambda tx: runtime.transitions.decide(tx, found, outcome, user.id, user_saw=own),
        synced=True,
    )
    if record.state != "rejected":
        raise _lost_to(record)
    if found.state == "pending":
        runtime.tally.add_decision(record.changed_at - record.created_at)
    return record


async def amend(runtime: Runtime, user: User, id: str, changes: Any, *, whole: bool) -> Reply:
    """The reply holds the new proposal or, if the gate refuses that, the old one as it was."""
    old = await runtime.store.read(lambda tx: queries.find(tx, user, id))
    if user != old.requester:
        raise queries.no_proposal()
    if old.state != "pending":
        raise _lost_to(old)

    def swap(tx: Tx) -> StoredProposal:
        runtime.listener.lock(tx, old)
        current = proposals.reload(tx, old).as_of(tx.now)
        if current.state != "pending":
            raise _lost_to(current)
        outcome = Outcome("superseded", cause="amended")
        runtime.transitions.move(tx, current, outcome, user.id, user_saw=True)
        quotas.count_turn(tx, user, runtime.limits, asks_model=False)
        return runtime.transitions.replace(tx, old, new.record, user_saw=True)

    def refuse(tx: Tx) -> StoredProposal:
        audit.add_for(tx, old, "amend", user.id, denied.denial.cause)
        return queries.find(tx, user, id)

    try:
        if (tool := runtime.tools.get(old.tool)) is None:
            raise Denial("unknown_tool", "This tool no longer exists.")
        sent = ({} if whole else old.arguments) | parse(as_json(changes))
        new = await calls.propose(runtime, Origin.of(old, user), tool, sent)
    except Denial as denial:
        denied = Denied(old.tool, changes, denial)
        kept, why = (
            await runtime.store.write(refuse),
            reports.explain(runtime.receipts, denial, user),
        )
        made = reports.call_of(denied)
        return reports.compose(runtime.receipts, old.conversation, [kept], why, calls=[made])
    return await answer(runtime, await runtime.store.write(swap, synced=True))


async def resolve(runtime: Runtime, user: User, id: str, state: str, note: str) -> StoredProposal:
    if OPERATE not in user.scopes:
        raise queries.no_proposal()
    if state not in ("succeeded", "failed"):
        raise BadInput(f"An effect is resolved as 'succeeded' or 'failed', not {state!r}.")
    cause = f"resolved: {wording.reason(note)}" if note else "resolved"
    outcome = Outcome("failed", cause=cause)
    if state == "succeeded":
        found = await runtime.store.read(lambda tx: queries.find(tx, user, id))
        outcome = Outcome("succeeded", await outcomes.words_by_hand(runtime, found), cause=cause)

    def settle(tx: Tx) -> StoredProposal:
        record = queries.find(tx, user, id)
        if record.state not in ("uncertain", "running"):
            raise _lost_to(record)
        if state == "failed" and still_runs(runtime, tx, record):
            raise Conflict(
                "This write's tool is still running, and may yet succeed. Wait for it to end, "
                "or stop its process.",
                record.state,
            )
        return runtime.transitions.move(tx, record, outcome, user.id, user_saw=False)

    return await runtime.store.write(settle, synced=True)


async def answer(runtime: Runtime, record: StoredProposal) -> Reply:
    """The reply to any other decision. Notices that it led to are sent first."""
    await runtime.outbox.deliver(record.conversation)
    return reports.compose(runtime.receipts, record.conversation, [record])


async def _require_part_in(runtime: Runtime, user: User, record: StoredProposal) -> None:
    if user != record.requester and not await approvers.is_approver(runtime, user, record):
        raise queries.no_proposal()


def _lost_to(record: StoredProposal) -> Conflict:
    return Conflict(f"This proposal is {record.state}.", record.state)
