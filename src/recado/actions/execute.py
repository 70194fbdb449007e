"""Runs a write: everything is checked again, one claimant wins, and the outcome is stored.

The claim is committed and synced before the tool starts. From then on only a `Refused` proves
that nothing happened. Anything else that isn't a result leaves the proposal uncertain.
"""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic_core import to_jsonable_python

from recado.actions import approvers, drafts, outcomes, wording
from recado.actions.gate import Denial, PreparedCall, denial_for, prepare
from recado.actions.results import ApprovalResult, Origin
from recado.actions.runtime import Runtime
from recado.errors import Refused, StoreError
from recado.proposals import Outcome, StoredProposal
from recado.store import Tx, proposals
from recado.store.proposals import Locks, Raced
from recado.tools.bound import BoundTool
from recado.tools.hooks import EFFECT, QUOTE
from recado.tools.scope import Scope
from recado.user import User, localized

log = logging.getLogger("recado")
GRACE_SECONDS = 2.0  # A lease outlasts the tool's timeout by this, to record the outcome.


@dataclass(slots=True)
class Requester:
    """Where the receipt is to go. If the requester isn't waiting for it, it goes by notice."""

    waiting: bool = False
    turn_follows: bool = False  # After a success, a model goes on before they are answered.


class _Stale(Exception):
    """What was approved no longer holds. Raising it rolls the tool's dependencies back."""

    def __init__(self, cause: str, requoted: StoredProposal | None = None) -> None:
        self.cause = cause
        self.requoted = requoted


async def execute(
    runtime: Runtime,
    record: StoredProposal,
    approver: User,
    locks: Locks | None = None,
    *,
    automatic: bool = False,
    turn_follows: bool = False,
) -> ApprovalResult:
    """Carry out an approval. If the caller leaves, a claimed effect still finishes.

    `locks` are the record's, if they were read along with it.
    """
    requester = Requester(approver == record.requester, turn_follows)
    actor = None if automatic else approver.id
    work = _execute(runtime, record, approver, actor, locks, requester)
    try:
        return await asyncio.shield(runtime.background.spawn(work))
    finally:
        requester.waiting = False


async def _execute(
    runtime: Runtime,
    record: StoredProposal,
    approver: User,
    actor: str | None,
    locks: Locks | None,
    requester: Requester,
) -> ApprovalResult:
    transitions = runtime.transitions

    def reload(tx: Tx) -> tuple[StoredProposal, Locks]:
        current = transitions.current(tx, record)
        return current, proposals.read_locks(tx, current.requester.tenant, current.locks)

    async def end_unclaimed(outcome: Outcome, new: StoredProposal | None = None) -> ApprovalResult:
        requoted = new and await approvers.with_approver(runtime, new)

        def end(tx: Tx) -> ApprovalResult:
            if (current := transitions.current(tx, record)).state != "pending":
                return ApprovalResult(current)
            ended = transitions.move(tx, current, outcome, actor, user_saw=requester.waiting)
            new = requoted and transitions.replace(tx, ended, requoted, user_saw=requester.waiting)
            return ApprovalResult(ended, requoted=new)

        return await runtime.store.write(end, synced=True)

    if (tool := tool_for(runtime, record)) is None:
        return await end_unclaimed(Outcome("stale", cause="the tool changed"))
    while True:
        if locks is None:
            record, locks = await runtime.store.write(reload)
        holder, generations = locks
        if record.state != "pending":
            return ApprovalResult(record)
        if holder:
            return ApprovalResult(record, held_by="blocked")
        claim = partial(transitions.claim, actor=actor, generations=generations)
        try:
            user = await _acting_user(runtime, record, approver, tool)
            ran = await Write(runtime, tool, record, claim, requester).run(user)
            return ApprovalResult(ran, won=True)
        except Raced:
            locks = None  # Another decided it, or a write settled under its locks: look again.
        except StoreError:
            raise
        except _Stale as stale:
            return await end_unclaimed(Outcome("stale", cause=stale.cause), stale.requoted)
        except Exception as error:
            denial = error if isinstance(error, Denial) else denial_for(error, tool)
            if outcome := outcomes.of_denial(denial):
                return await end_unclaimed(outcome)
            return ApprovalResult(record, held_by=denial.status)


class Write:
    """One start of a tool's body. `_steps` is the whole of it, from top to bottom.

    A proposal that was claimed before is being resent, with the same key and arguments. Its
    versions and `check` are skipped, as our own first attempt may be what changed the resource.
    For the same reason a refusal of a resend settles nothing.
    """

    def __init__(
        self,
        runtime: Runtime,
        tool: BoundTool,
        record: StoredProposal,
        claim: Callable[[Tx, StoredProposal, float], StoredProposal],
        requester: Requester,
    ) -> None:
        self._runtime = runtime
        self._tool = tool
        self._record = record
        self._take_claim = claim
        self._requester = requester
        self._is_resend = record.state != "pending"
        self._claimed = False
        self._timer: asyncio.Timeout | None = None  # None once `run` has stopped waiting.

    async def _steps(self, scope: Scope) -> Outcome:
        tool, record = self._tool, self._record
        call = await prepare(tool, scope, record.arguments)
        if self._is_resend:
            if call.arguments != record.arguments:
                raise Denial("invalid_arguments", "")
            scope.values[QUOTE], versions = tool.revive_quote(record.quote), record.versions
        else:
            versions = await _require_as_approved(call, record)

        lease_end = await scope.wait(self._claim())
        if time.monotonic() >= lease_end:
            return Outcome("failed", cause="the lease ran out before the tool started")

        quote = scope.values.get(QUOTE, tool.revive_quote(record.quote))
        scope.values[EFFECT] = outcomes.effect_of(record, versions, quote, scope.user)
        as_proposed = not self._is_resend or wording.as_proposed(call, record)
        result = await scope.write(tool.body)
        size = self._runtime.limits.result_size
        return await outcomes.of_result(call, result, size, "returned", as_proposed=as_proposed)

    async def run(self, user: User) -> StoredProposal:
        """Raises only if the proposal was never claimed."""
        with outcomes.effect_span("execute_tool", self._record) as span:
            span.payload("gen_ai.tool.call.arguments", self._record.arguments)
            record = await self._within_time(user)
            span.set({"recado.proposal.state": record.state, "recado.attempt": record.attempt})
            span.payload("gen_ai.tool.call.result", record.result)
            if record.state not in ("succeeded", "running"):
                span.fail(record.state)
            return record

    async def _within_time(self, user: User) -> StoredProposal:
        runtime, tool = self._runtime, self._tool
        scope = Scope(runtime.runner, user, threaded=tool.threaded, writes=True, owner=tool)

        async def to_the_end() -> StoredProposal:
            try:
                outcome = await scope.holding(tool.needs, lambda: self._steps(scope))
            except Exception as error:
                if not self._claimed:
                    raise
                outcome = outcomes.of_error(error, tool, self._record)
            return await scope.wait(self._settle(outcome))

        try:
            async with asyncio.timeout(tool.options.timeout) as self._timer:
                work = scope.run(to_the_end)
                return await (runtime.background.follow(work) if tool.threaded else work)
        except TimeoutError as error:
            if not self._claimed:
                raise
            # A thread can't be stopped. If it finishes after all, it records that itself.
            return await self._settle(outcomes.of_error(error, tool, self._record))
        except asyncio.CancelledError as error:
            # Unless this task is being cancelled, something that the tool awaited was.
            task = asyncio.current_task()
            if not self._claimed or (task and task.cancelling()):
                raise
            self._timer = None
            return await self._settle(outcomes.of_error(error, tool, self._record))
        finally:
            self._timer = None

    async def _claim(self) -> float:
        """Returns the lease's end by this process's clock. No timeout can cut a claim in two."""
        if self._timer is None or self._timer.expired():
            raise TimeoutError
        self._timer.reschedule(None)
        lease = lease_for(self._tool)
        claimed_at, self._record = await self._runtime.store.write(
            lambda tx: (time.monotonic(), self._take_claim(tx, self._record, lease)), synced=True
        )
        self._claimed = True
        self._timer.reschedule(asyncio.get_running_loop().time() + self._tool.options.timeout)
        return claimed_at + lease

    async def _settle(self, outcome: Outcome) -> StoredProposal:
        if self._timer and not self._timer.expired():
            self._timer.reschedule(None)
        if self._is_resend and outcome.state not in ("succeeded", "running"):
            outcome = Outcome("uncertain", cause=outcome.cause)
        try:
            waiting = self._requester.waiting and self._timer is not None
            return await self._store(outcome, user_saw=waiting)
        except StoreError:
            log.exception("The outcome of proposal %s is not stored yet.", self._record.id)
            self._runtime.background.spawn(self._keep_trying(outcome))
            return self._record.but(state="uncertain")

    async def _store(self, outcome: Outcome, *, user_saw: bool) -> StoredProposal:
        settle = partial(
            self._runtime.transitions.settle,
            claimed=self._record,
            outcome=outcome,
            user_saw=user_saw,
            turn_follows=self._requester.turn_follows,
        )
        return await self._runtime.store.write(settle, synced=True)

    async def _keep_trying(self, outcome: Outcome) -> None:
        while True:
            await asyncio.sleep(0.5)
            try:
                await self._store(outcome, user_saw=False)
                return
            except StoreError:
                if self._runtime.background.closing:
                    raise


async def _require_as_approved(call: PreparedCall, record: StoredProposal) -> list[Any]:
    """Returns each resource's key and version, as they are now."""
    versions = await call.versions()
    if call.arguments != record.arguments or drafts.stored(versions) != record.versions:
        # New terms are worth offering even so.
        if call.tool.quote and call.arguments == record.arguments:
            with contextlib.suppress(Refused):
                await _require_same_terms(call, record)
        raise _Stale("a resource changed")
    await _require_same_terms(call, record)
    # With no version to compare, what the approver read stands in for one.
    unversioned = any(not each.resource.version for each in call.loaded)
    if unversioned and await wording.summary(call) != record.summary:
        raise _Stale("the summary changed")
    return versions


async def _require_same_terms(call: PreparedCall, record: StoredProposal) -> None:
    await call.check()
    revive = call.tool.revive_quote
    terms = revive(call.quote)
    # A stored proposal may hold its decimals as plain text.
    if revive(record.quote) not in (terms, to_jsonable_python(terms)):
        requoted = await drafts.draft(call, Origin.of(record, call.scope.user), record.locks)
        raise _Stale("the quote changed", requoted)


async def _acting_user(
    runtime: Runtime, record: StoredProposal, approver: User, tool: BoundTool
) -> User:
    """The requester with today's rights, and the language in which the summary was written."""
    then, now = record.requester, approver
    if now != then:
        now = await approvers.requester_now(runtime, record, tool.options.timeout)
    return localized(now, then)


def tool_for(runtime: Runtime, record: StoredProposal) -> BoundTool | None:
    """The tool, if it still exists with the schema that the proposal was made for."""
    tool = runtime.tools.get(record.tool)
    return tool if tool and tool.signature == record.signature else None


def lease_for(tool: BoundTool | None) -> float:
    """The seconds for which a claim keeps recovery away."""
    return (tool.options.timeout if tool else 0) + GRACE_SECONDS
