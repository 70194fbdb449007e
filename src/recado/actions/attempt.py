"""One start of a tool's body: claim, run, record.

The claim is committed and synced before the tool starts. From then on only a `Refused` proves
that nothing happened; anything else that isn't a result leaves the proposal uncertain.
"""

import asyncio
import contextlib
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

from recado import spans
from recado.actions import receipts
from recado.actions.gate import PreparedCall, refusal_in
from recado.actions.office import Office
from recado.errors import Handoff, Refused, Stale, StoreError, log_failure
from recado.proposals import Effect, Outcome, Running, StoredProposal
from recado.store import Tx
from recado.text import clean
from recado.tools.bound import BoundTool
from recado.tools.hooks import EFFECT, QUOTE
from recado.tools.scope import Scope
from recado.user import User

log = logging.getLogger("recado")
GRACE_SECONDS = 2.0  # A lease outlasts the tool's timeout by this, to record the outcome.


class Attempt(ABC):
    """One start of a tool's body, from the checks before it to the record after it."""

    def __init__(self, office: Office, tool: BoundTool, record: StoredProposal) -> None:
        self.office = office
        self.tool = tool
        self.record = record
        self.watched = False  # Whether the requester is waiting for the receipt.
        self.started = False
        self._timer: asyncio.Timeout | None = None

    @abstractmethod
    async def prepare(self, passage: PreparedCall) -> Any:
        """Pass the gate. Returns the version that the tool should insist on."""

    @abstractmethod
    def claim(self, tx: Tx) -> StoredProposal:
        """Take the right to start the tool, or raise."""

    def conclude(self, outcome: Outcome) -> Outcome:
        return outcome

    async def run(self, user: User) -> StoredProposal:
        """Raises only if the tool's body was never started."""
        with effect_span("execute_tool", self.record) as span:
            span.payload("gen_ai.tool.call.arguments", self.record.arguments)
            record = await self._run(user)
            span.set({"recado.proposal.state": record.state, "recado.attempt": record.attempt})
            span.payload("gen_ai.tool.call.result", record.result)
            if record.state not in ("succeeded", "running"):
                span.fail(record.state)
            return record

    async def _run(self, user: User) -> StoredProposal:
        scope = Scope(self.office.runner, user, threaded=self.tool.threaded, writes=True)
        try:
            async with asyncio.timeout(self.tool.options.timeout) as self._timer:
                work = scope.run(lambda: self._work(scope))
                return await (self.office.follow(work) if self.tool.threaded else work)
        except TimeoutError:
            if not self.started:
                raise
            # A thread can't be stopped. If it finishes after all, it records that itself.
            return await self._record(self._failure(TimeoutError()))
        except asyncio.CancelledError as error:
            # Unless this task is being cancelled, something that the tool awaited was.
            task = asyncio.current_task()
            if not self.started or (task and task.cancelling()):
                raise
            self._timer = None
            return await self._record(self._failure(error))
        finally:
            self._timer = None

    async def _work(self, scope: Scope) -> StoredProposal:
        try:
            outcome = await scope.holding(
                self.tool.needs, lambda: self._act(PreparedCall(self.tool, scope))
            )
        except Exception as error:
            if not self.started:
                raise
            outcome = self._failure(error)
        return await scope.wait(self._record(outcome))

    async def _act(self, passage: PreparedCall) -> Outcome:
        scope = passage.scope
        version = await self.prepare(passage)
        lease_end = await scope.wait(self._claim())
        if time.monotonic() >= lease_end:
            return Outcome("failed", cause="the lease ran out before the tool started")
        quote = self.tool.revive_quote(self.record.quote)
        effect = effect_of(self.record, version, scope.values.get(QUOTE, quote))
        scope.values[EFFECT] = replace(effect, user=scope.user)
        as_proposed = self.record.attempt == 1 or receipts.as_proposed(passage, self.record)
        result = await scope.write(self.tool.body)
        size = self.office.limits.result_size
        return await outcome_of(passage, result, size, "returned", as_proposed=as_proposed)

    async def _claim(self) -> float:
        """Returns the lease's end by this process's clock. No timeout can cut a claim in two."""
        if self._timer is None or self._timer.expired():
            raise TimeoutError
        self._timer.reschedule(None)
        claimed_at, self.record = await self.office.store.write(
            lambda tx: (time.monotonic(), self.claim(tx)), synced=True
        )
        self.started = True
        self._timer.reschedule(asyncio.get_running_loop().time() + self.tool.options.timeout)
        return claimed_at + self.lease

    @property
    def lease(self) -> float:
        return self.tool.options.timeout + GRACE_SECONDS

    def _failure(self, error: BaseException) -> Outcome:
        if refusal := refusal_in(error, self.tool):
            return refused(refusal)
        log_failure(
            logging.ERROR, error, "Tool %r failed on proposal %s.", self.tool.name, self.record.id
        )
        # A read that needed confirming changes nothing, however it ends.
        return Outcome(
            "uncertain" if self.tool.options.writes else "failed", cause=type(error).__name__
        )

    async def _record(self, outcome: Outcome) -> StoredProposal:
        if self._timer and not self._timer.expired():
            self._timer.reschedule(None)
        outcome = self.conclude(outcome)
        try:
            return await self._settle(outcome, told=self.watched and self._timer is not None)
        except StoreError:
            log.exception("The outcome of proposal %s is not stored yet.", self.record.id)
            self.office.spawn(self._keep_trying(outcome))
            return self.record.but(state="uncertain")

    async def _settle(self, outcome: Outcome, *, told: bool) -> StoredProposal:
        ledger, record = self.office.ledger, self.record
        return await self.office.store.write(
            lambda tx: ledger.settle(tx, record, outcome, told=told), synced=True
        )

    async def _keep_trying(self, outcome: Outcome) -> None:
        while True:
            await asyncio.sleep(0.5)
            try:
                await self._settle(outcome, told=False)
                return
            except StoreError:
                if self.office.closing.is_set():
                    raise


@contextlib.contextmanager
def effect_span(operation: str, record: StoredProposal) -> Iterator[spans.Span]:
    """It is joined to the turn that proposed the effect, however much later it runs."""
    with spans.span(operation, record.tool, origin=record.trace) as span:
        span.set(
            {
                "gen_ai.tool.name": record.tool,
                "gen_ai.tool.call.id": record.call,
                "gen_ai.conversation.id": record.conversation,
                "recado.proposal.id": record.id,
            }
        )
        yield span


def refused(refusal: Refused) -> Outcome:
    return Outcome(
        "stale" if isinstance(refusal, Stale) else "failed",
        receipts.reason(refusal.reason),
        cause=type(refusal).__name__,
        handoff=clean(refusal.summary) if isinstance(refusal, Handoff) else None,
    )


def first_version(versions: Iterable[Sequence[Any]]) -> Any:
    """What `effect.version` holds, from each resource's key and version."""
    return next((version for _, version in versions if version is not None), None)


def effect_of(record: StoredProposal, version: Any, quote: Any) -> Effect:
    return Effect(
        record.id, version, deepcopy(record.arguments), quote, record.requester, record.reference
    )


async def outcome_of(
    passage: PreparedCall, result: Any, size: int, cause: str, *, as_proposed: bool
) -> Outcome:
    """A write that returned has succeeded, whatever goes wrong in describing it.

    Resources that were loaded after it would make `done` say "from Friday to Friday". So unless
    they were found `as_proposed`, the default words are used.
    """
    running = isinstance(result, Running)
    try:
        data = await passage.show(result.reference if running else result, size)
    except Exception as error:
        receipts.keep_transaction_honest(error, passage.tool)
        log.exception("The result of tool %r can't be shown.", passage.tool.name)
        data = None
    if running:
        return Outcome("running", reference=data, cause=cause)
    words = await receipts.done(passage, result) if as_proposed else ""
    return Outcome("succeeded", words, data, cause=cause)
