"""Runs a write: everything is checked again, one claimant wins, and the outcome is stored.

The claim is committed and synced before the tool starts. From then on only a `Refused` proves
that nothing happened. Anything else that isn't a result leaves the proposal uncertain.
"""

import asyncio
import contextlib
import itertools
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from recado.actions import approvers, caps, deploys, locking, outcomes, wording
from recado.actions.gate import Denial, denial_for, prepare
from recado.actions.locking import Seen
from recado.actions.results import ApprovalResult
from recado.actions.runtime import Runtime
from recado.actions.staleness import Changed, require_as_approved
from recado.actions.transitions import THREAD_LEASE_SECONDS
from recado.errors import StoreError
from recado.proposals import Outcome, StoredProposal
from recado.store import Tx, locks
from recado.store.proposals import Raced
from recado.tools.bound import BoundTool
from recado.tools.hooks import EFFECT, QUOTE
from recado.tools.scope import Scope
from recado.user import User, localized

log = logging.getLogger("recado")
GRACE_SECONDS = 2.0  # A lease outlasts the tool's timeout by this, to record the outcome.
LONGEST_PAUSE = 0.1  # Between looks at a write that runs in another process.


@dataclass(slots=True)
class Requester:
    """Where the receipt is to go. If the requester isn't waiting for it, it goes by notice."""

    waiting: bool = False
    turn_follows: bool = False  # After a success, a model goes on before they are answered.


async def execute(
    runtime: Runtime,
    record: StoredProposal,
    approver: User,
    seen: Seen | None = None,
    *,
    automatic: bool = False,
    turn_follows: bool = False,
) -> ApprovalResult:
    """Carry out an approval. If the caller leaves, a claimed effect still finishes.

    It waits while another write of the user's runs. `seen` are the record's locks, if they were
    read along with it.
    """
    requester = Requester(approver == record.requester, turn_follows)
    actor = None if automatic else approver.id
    work = _execute(runtime, record, approver, actor, seen, requester)
    try:
        return await asyncio.shield(runtime.background.spawn(work))
    finally:
        requester.waiting = False


async def _execute(
    runtime: Runtime,
    record: StoredProposal,
    approver: User,
    actor: str | None,
    seen: Seen | None,
    requester: Requester,
) -> ApprovalResult:
    transitions, outer, approved = runtime.transitions, locking.enclosing.get(), record.revision

    def reload(tx: Tx) -> tuple[StoredProposal, Seen]:
        current = transitions.current(tx, record)
        return current, runtime.locking.look(tx, current, outer)

    async def end_unclaimed(outcome: Outcome, new: StoredProposal | None = None) -> ApprovalResult:
        try:
            requoted = new and await approvers.with_approver(runtime, new)
        except Denial as over_cap:
            requoted, outcome = None, outcome._replace(words=over_cap.message)

        def end(tx: Tx) -> ApprovalResult:
            if (current := transitions.current(tx, record)).state != "pending":
                return ApprovalResult(current)
            ended = transitions.move(tx, current, outcome, actor, user_saw=requester.waiting)
            new = requoted and transitions.replace(tx, ended, requoted, user_saw=requester.waiting)
            return ApprovalResult(ended, requoted=new)

        return await runtime.store.write(end, synced=True)

    if (tool := deploys.tool_for(runtime.tools, record)) is None:
        return await end_unclaimed(Outcome("stale", cause="the tool changed"))
    async with contextlib.AsyncExitStack() as queued:
        for tries in itertools.count():
            if tries == 1 and not outer:  # An enclosing write may be at the head of the queue.
                await queued.enter_async_context(runtime.queues.of(record.requester))
            if tries or seen is None:
                record, seen = await runtime.store.write(reload)
            if record.state != "pending":
                return ApprovalResult(record)
            if record.revision != approved:  # It has gone on to its next approver.
                return ApprovalResult(record, held_by="awaiting")
            if seen.is_worth_waiting and not runtime.background.closing:
                await asyncio.sleep(min(0.002 * tries**2, LONGEST_PAUSE))
                continue
            if seen.holder:
                return ApprovalResult(record, held_by="blocked")
            claim = partial(transitions.claim, seen=seen, actor=actor)
            try:
                user = await _acting_user(runtime, record, approver, tool)
                await approvers.require_earlier(runtime, tool, record)
                ran = await Write(runtime, tool, record, claim, requester).run(user)
                return ApprovalResult(ran, won=True)
            except Raced:
                continue  # Another decided it, or another write came first: check it afresh.
            except StoreError:
                raise
            except caps.OverCap as over:
                with contextlib.suppress(Raced):
                    by = approver if actor else None
                    record = await approvers.pass_on(runtime, tool, record, by, over.passed)
                    return ApprovalResult(record, held_by="awaiting")
            except Changed as changed:
                return await end_unclaimed(Outcome("stale", cause=changed.cause), changed.requoted)
            except Exception as error:
                denial = error if isinstance(error, Denial) else denial_for(error, tool)
                if outcome := outcomes.of_denial(denial):
                    return await end_unclaimed(outcome)
                return ApprovalResult(record, held_by=denial.status)
    raise AssertionError("unreachable")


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
        self._returned = False  # Whether the tool's own code has come to its end.
        self._timer: asyncio.Timeout | None = None  # None once `run` has stopped waiting.

    async def _steps(self, scope: Scope) -> Outcome:
        tool, record = self._tool, self._record
        call = await prepare(tool, scope, record.arguments)
        if self._is_resend:
            if not deploys.same_arguments(tool, call.arguments, record):
                raise Denial("invalid_arguments", "")
            scope.values[QUOTE], versions = tool.revive_quote(record.quote), record.versions
        else:
            versions = await require_as_approved(call, record)
            self._record = record.but(shares=await caps.shares_of(call))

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
            with locking.inside(self._record):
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
            finally:
                self._returned = True
                runtime.running.discard(self._record.id)
            return await scope.wait(self._settle(outcome))

        try:
            async with asyncio.timeout(tool.options.timeout) as self._timer:
                work = scope.run(to_the_end)
                return await (runtime.background.follow(work) if tool.threaded else work)
        except TimeoutError as error:
            if not self._claimed:
                raise
            # A thread can't be stopped. If it finishes after all, it records that itself.
            outcome = outcomes.of_error(error, tool, self._record)
            if tool.threaded and not self._returned:
                runtime.running.add(self._record.id)
                runtime.background.spawn(self._keep_turn())
            return await self._settle(outcome)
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
        runtime, told = self._runtime, {"turn_follows": self._requester.turn_follows}

        def settle(tx: Tx) -> StoredProposal:
            found = outcome._replace(still_runs=self._tool.threaded and not self._returned)
            return runtime.transitions.end_attempt(
                tx, self._record, found, user_saw=user_saw, **told
            )

        return await self._runtime.store.write(settle, synced=True)

    async def _keep_turn(self) -> None:
        """While the thread runs on, no other write of the user's starts, and this can't fail."""
        runtime, record, renewed = self._runtime, self._record, time.monotonic()
        extend = partial(
            locks.extend, record=record, names=record.leased_locks, seconds=THREAD_LEASE_SECONDS
        )
        while not (self._returned or runtime.background.closing):
            await asyncio.sleep(LONGEST_PAUSE)
            if time.monotonic() - renewed > THREAD_LEASE_SECONDS / 4:
                renewed = time.monotonic()
                with contextlib.suppress(StoreError):
                    await runtime.store.write(extend)
        if self._returned:  # It may have done so just before it was noted as running.
            runtime.running.discard(record.id)

    async def _keep_trying(self, outcome: Outcome) -> None:
        while True:
            await asyncio.sleep(0.5)
            try:
                await self._store(outcome, user_saw=False)
                return
            except StoreError:
                if self._runtime.background.closing:
                    raise


async def _acting_user(
    runtime: Runtime, record: StoredProposal, approver: User, tool: BoundTool
) -> User:
    """The requester with today's rights, and the language in which the summary was written."""
    then, now = record.requester, approver
    if now != then:
        now = await approvers.requester_now(runtime, record, tool.options.timeout)
    return localized(now, then)


def still_runs(runtime: Runtime, tx: Tx, record: StoredProposal) -> bool:
    """Whether, in any process, an attempt at an uncertain write has yet to return."""
    turns = locks.on_subject(tx, record.requester.tenant, record.turn_lock)
    return record.id in runtime.running or any(
        each.is_leased and each.holder == record.id for each in turns
    )


def lease_for(tool: BoundTool | None) -> float:
    """The seconds for which a claim keeps recovery away."""
    return (tool.options.timeout if tool else 0) + GRACE_SECONDS
