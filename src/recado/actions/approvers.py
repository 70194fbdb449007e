"""Who may decide a proposal, and with whose rights it then runs."""

import logging
from dataclasses import fields
from typing import Any

from recado.actions import wording
from recado.actions.gate import Denial, permits
from recado.actions.runtime import Runtime
from recado.errors import StoreError
from recado.proposals import Proposal, StoredProposal
from recado.tools.bound import BoundTool
from recado.tools.hooks import QUOTE, SUBJECT, Hook
from recado.tools.scope import Scope
from recado.user import User

log = logging.getLogger("recado")


class RuleUnavailable(StoreError):
    """An `approver=` rule couldn't run. That is no denial, and the request may be made again."""


async def may_decide(runtime: Runtime, user: User, record: StoredProposal) -> bool:
    return bool(await decidable(runtime, user, [record]))


async def decidable(
    runtime: Runtime, user: User, records: list[StoredProposal], *, listing: bool = False
) -> set[str]:
    """The ids of those that this user may approve or reject.

    A `listing` goes on without the proposals of a tool whose rule couldn't run.
    """
    ids: set[str] = set()
    ruled: dict[tuple[BoundTool, Hook], list[StoredProposal]] = {}
    for record in records:
        if user.tenant != record.requester.tenant:
            continue
        if (tool := runtime.tools.get(record.tool)) and tool.approver:
            ruled.setdefault((tool, tool.approver), []).append(record)
        elif user == record.requester:
            ids.add(record.id)
    for (tool, rule), its in ruled.items():
        try:
            ids.update(await _accepted(runtime, tool, rule, user, its))
        except Exception:
            log.exception("The approver= of tool %r could not be asked.", tool.name)
            if not listing:
                raise RuleUnavailable(f"Who may approve {tool.name} can't be told now.") from None
    return ids


async def _accepted(
    runtime: Runtime, tool: BoundTool, rule: Hook, user: User, records: list[StoredProposal]
) -> list[str]:
    async def ask(scope: Scope) -> list[str]:
        return [
            each.id
            for each in (wording.proposal(record, runtime.tools) for record in records)
            if await permits(scope, rule, {SUBJECT: each, QUOTE: each.quote})
        ]

    return await runtime.runner.within(
        user,
        ask,
        threaded=not rule.is_async,
        needs=rule.needs,
        timeout=tool.options.timeout,
        owner=rule,
    )


async def refuses_all(runtime: Runtime, user: User, sample: StoredProposal) -> bool:
    """A rule that says no without looking at the proposal would say so to every other."""
    tool, looked = runtime.tools[sample.tool], []

    class Watched(Proposal):
        def __getattribute__(self, name: str) -> Any:
            looked.append(name)
            return super().__getattribute__(name)

    if (rule := tool.approver) is None or QUOTE in rule.sources:
        return False
    shown = wording.proposal(sample, runtime.tools)
    watched = Watched(*(getattr(shown, each.name) for each in fields(shown)))
    try:
        said = await runtime.runner.call(rule, user, {SUBJECT: watched}, tool.options.timeout)
    except Exception:
        return False  # Asking about each proposal reports it.
    return not said and not looked


async def with_approver(runtime: Runtime, draft: StoredProposal) -> StoredProposal:
    """Note on a new proposal whether it awaits its requester or someone else."""
    if await may_decide(runtime, draft.requester, draft):
        return draft
    return draft.but(confirmable=False)


async def requester_now(runtime: Runtime, record: StoredProposal, timeout: float) -> User:
    """The requester with today's rights, for when they aren't here to present them."""
    if not runtime.refresh_user:
        return record.requester
    try:
        user = await runtime.runner.call(runtime.refresh_user, record.requester, {}, timeout)
    except Exception:
        log.exception("refresh_user= failed.")
        raise Denial("unavailable", "", "unavailable: refresh_user=") from None
    if not isinstance(user, User) or user != record.requester:
        raise Denial("denied", "", "denied: refresh_user=")
    return user
