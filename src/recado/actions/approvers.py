"""Who may decide a proposal, and with whose rights it then runs."""

import logging
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from recado.actions import caps
from recado.actions.gate import Denial, permits
from recado.actions.runtime import Runtime
from recado.errors import StoreError
from recado.proposals import Proposal, Share, StoredProposal
from recado.tools.bound import BoundTool
from recado.tools.hooks import QUOTE, SUBJECT, Hook
from recado.tools.rules import requester
from recado.tools.scope import Scope
from recado.user import User, plain_user

log = logging.getLogger("recado")


class RuleUnavailable(StoreError):
    """An `approver=` rule couldn't run. That is no denial, and the request may be made again."""


async def may_decide(runtime: Runtime, user: User, record: StoredProposal) -> bool:
    return bool(await decidable(runtime, user, [record]))


async def decidable(
    runtime: Runtime, user: User, records: list[StoredProposal], *, listing: bool = False
) -> set[str]:
    """The ids of those whose next approval this user may give.

    A `listing` goes on without the proposals of a tool whose rule couldn't run.
    """
    ids: set[str] = set()
    ruled: dict[tuple[BoundTool, Hook], list[StoredProposal]] = {}
    for record in records:
        if tool := runtime.tools.get(record.tool):
            if user not in tool.approvals_of(record):
                ruled.setdefault((tool, tool.awaited(record)[0]), []).append(record)
        elif user == record.requester:
            ids.add(record.id)
    for (tool, rule), its in ruled.items():
        try:
            ids.update(await _accepted(runtime, tool, rule, user, its))
        except RuleUnavailable:
            if not listing:
                raise
    return ids


async def is_approver(runtime: Runtime, user: User, record: StoredProposal) -> bool:
    """Whether they have approved it, or may do so now or later. They may see and reject it."""
    if user in record.approvals:
        return True
    if tool := runtime.tools.get(record.tool):
        for rule in tool.awaited(record):
            if await _accepted(runtime, tool, rule, user, [record]):
                return True
    return False


async def require_earlier(runtime: Runtime, tool: BoundTool, record: StoredProposal) -> None:
    """Each who has approved must still be allowed to. Raises `Denial`."""
    for rule, then in zip(tool.rules_for(record), tool.approvals_of(record), strict=False):
        user = then
        if rule.function is not requester:
            user = await as_of_today(runtime, then, tool.options.timeout)
        if not await _accepted(runtime, tool, rule, user, [record]):
            raise Denial("denied", "", f"denied: {then.id} may no longer approve")


async def _accepted(
    runtime: Runtime, tool: BoundTool, rule: Hook, user: User, records: list[StoredProposal]
) -> list[str]:
    records = [each for each in records if each.requester.tenant == user.tenant]
    if rule.function is requester:
        return [each.id for each in records if each.requester == user]
    if rule not in tool.approvers or requester in tool.options.approvers:
        records = [each for each in records if each.requester != user]

    async def ask(scope: Scope) -> list[str]:
        return [
            each.id
            for each in (runtime.receipts.proposal(record) for record in records)
            if await permits(scope, rule, {SUBJECT: each, QUOTE: each.quote})
        ]

    try:
        return await runtime.runner.within(
            user,
            ask,
            threaded=not rule.is_async,
            needs=rule.needs,
            timeout=tool.options.timeout,
            owner=rule,
        )
    except Exception:
        log.exception("The %s of tool %r could not be asked.", rule.role, tool.name)
        raise RuleUnavailable(f"Who may approve {tool.name} can't be told now.") from None


async def refuses_all(runtime: Runtime, user: User, sample: StoredProposal) -> bool:
    """A rule that says no without looking at the proposal would say so to every other."""
    tool, looked = runtime.tools[sample.tool], []

    class Watched(Proposal):
        def __getattribute__(self, name: str) -> Any:
            looked.append(name)
            return super().__getattribute__(name)

    rules = [*tool.approvers, *(cap.beyond for cap in tool.caps if cap.beyond)]
    rules = [each for each in rules if each.function is not requester]
    if any(QUOTE in each.sources for each in rules):
        return False
    shown = runtime.receipts.proposal(sample)
    watched = Watched(*(getattr(shown, each.name) for each in fields(shown)))
    try:
        ask, timeout = runtime.runner.call, tool.options.timeout
        said = [await ask(each, user, {SUBJECT: watched}, timeout) for each in rules]
    except Exception:
        return False  # Asking about each proposal reports it.
    return not any(said) and not looked


async def with_approver(runtime: Runtime, draft: StoredProposal) -> StoredProposal:
    """Note on a new proposal the caps that it passes, and who is awaited. Raises `Denial`."""
    if draft.shares:
        draft = draft.but(
            passed=await runtime.store.read(lambda tx: caps.passed_by(tx, draft, runtime.phrases))
        )
    return await _with_next(runtime, draft)


async def pass_on(
    runtime: Runtime,
    tool: BoundTool,
    record: StoredProposal,
    approver: User | None,
    passed: Sequence[Share] = (),
) -> StoredProposal:
    """Store an approval that turned out not to be the last, and any caps that it ran into.

    Raises `Raced` if the proposal has changed since it was read.
    """
    approvals = [*tool.approvals_of(record), *([plain_user(approver)] if approver else [])]
    latest = {(each.cap, each.key): each for each in (*record.passed, *passed)}
    new = record.but(approvals=approvals, passed=[*latest.values()])
    new = await _with_next(runtime, new.but(approvals=tool.approvals_of(new)))
    actor = approver.id if approver else None
    return await runtime.store.write(
        lambda tx: runtime.transitions.pass_on(tx, record, new, actor), synced=True
    )


async def _with_next(runtime: Runtime, record: StoredProposal) -> StoredProposal:
    return record.but(confirmable=await may_decide(runtime, record.requester, record))


async def requester_now(runtime: Runtime, record: StoredProposal, timeout: float) -> User:
    return await as_of_today(runtime, record.requester, timeout)


async def as_of_today(runtime: Runtime, stored: User, timeout: float) -> User:
    """A user with today's rights, for when they aren't here to present them."""
    if not runtime.refresh_user:
        return stored
    try:
        user = await runtime.runner.call(runtime.refresh_user, stored, {}, timeout)
    except Exception:
        log.exception("refresh_user= failed.")
        raise Denial("unavailable", "", "unavailable: refresh_user=") from None
    if not isinstance(user, User) or user != stored:
        raise Denial("denied", "", "denied: refresh_user=")
    return user
