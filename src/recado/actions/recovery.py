"""Finds out what became of effects whose outcome is unknown. Every process runs it.

Taking up a proposal moves its `due_at` past the time that the work may take, so no two
processes work on one at once, and one that dies is replaced.
"""

import logging
from collections.abc import Sized
from functools import partial
from typing import Any

from recado.actions import receipts
from recado.actions.attempt import (
    GRACE_SECONDS,
    Attempt,
    effect_of,
    effect_span,
    first_version,
    outcome_of,
    refused,
)
from recado.actions.gate import Denial, PreparedCall
from recado.actions.office import Office
from recado.errors import Handoff, Refused, log_failure
from recado.proposals import UNSETTLED, Outcome, State, StoredProposal
from recado.store import Tx, audit, proposals
from recado.store.proposals import Raced
from recado.tools.bound import BoundTool
from recado.tools.hooks import EFFECT, QUOTE, Hook
from recado.tools.scope import Scope

log = logging.getLogger("recado")
AT_ONCE = 100
MAX_BACKOFF_SECONDS = 60.0


def backoff(tries: int) -> float:
    return min(2.0 ** min(tries, 10), MAX_BACKOFF_SECONDS)


def _is_nothing(found: Any) -> bool:
    """How look-ups say "not found". A number is a result, even zero."""
    return found is None or found is False or (isinstance(found, Sized) and not len(found))


class Recovery:
    def __init__(self, office: Office) -> None:
        self._office = office
        self._working: set[str] = set()

    async def sweep(self) -> None:
        """Expire what is overdue, and start looking into what is unknown."""
        store = self._office.store
        while (room := AT_ONCE - len(self._working)) > 0:
            if not await store.read(lambda tx: proposals.due(tx, 1)):
                return
            for record in await store.write(partial(self._take_up, limit=room)):
                if record.id not in self._working:
                    self._working.add(record.id)
                    self._office.spawn(self._look_into(record))

    def _take_up(self, tx: Tx, limit: int) -> list[StoredProposal]:
        ledger, taken = self._office.ledger, []
        for record in proposals.due(tx, limit):
            if record.state == "pending":
                ledger.current(tx, record)
                continue
            tool = self._office.tools.get(record.tool)
            if record.state == "executing":
                state: State = "uncertain" if record.locks else "failed"  # A read holds no lock.
                record = ledger.move(tx, record, Outcome(state, cause="lease"), None, told=False)
            if record.state in UNSETTLED:
                lease = (tool.options.timeout if tool else 0) + GRACE_SECONDS
                taken.append(proposals.save(tx, record, due_at=tx.now + lease))
        return taken

    async def _look_into(self, record: StoredProposal) -> None:
        office, outcome = self._office, None
        try:
            # After a deploy the hook may still know the key, though the arguments have changed.
            if (tool := office.tools.get(record.tool)) and tool.reconcile:
                with effect_span("reconcile", record) as span:
                    outcome = await self._reconcile(tool, tool.reconcile, record)
                    span.set({"recado.proposal.state": outcome and outcome.state})
            if outcome is None or outcome.state == "uncertain":
                resent = await self._resend(record)
                if resent.state != record.state:
                    outcome = None  # The resend's answer is newer than the look's.
                record = resent
            await office.store.write(partial(self._note, record, outcome), synced=True)
        finally:
            self._working.discard(record.id)

    async def _reconcile(
        self, tool: BoundTool, hook: Hook, record: StoredProposal
    ) -> Outcome | None:
        """None if the service couldn't be asked."""
        office = self._office

        async def ask(scope: Scope) -> Outcome:
            quote = scope.values[QUOTE] = tool.revive_quote(record.quote)
            scope.values[EFFECT] = effect_of(record, first_version(record.versions), quote)
            result = await scope.call(hook)
            if _is_nothing(result):  # Proves nothing: the request may still arrive.
                return Outcome("uncertain", cause="reconciled")
            passage = PreparedCall(tool, scope)
            try:
                await passage.admit(record.arguments)  # For the words of `done`.
            except Exception:
                passage = PreparedCall(tool, scope)
            size, same = office.limits.result_size, receipts.as_proposed(passage, record)
            return await outcome_of(passage, result, size, "reconciled", as_proposed=same)

        needs = tool.needs_with(hook)
        try:
            return await office.runner.within(
                record.requester,
                ask,
                threaded=tool.threaded,
                needs=needs,
                timeout=tool.options.timeout,
            )
        except Exception as error:
            # `refuses=` speaks of the write. Here only the hook's own word is proof.
            if isinstance(error, Refused) and not isinstance(error, Handoff):
                return refused(error)
            log_failure(logging.WARNING, error, "Reconciling proposal %s failed.", record.id)
            return None

    async def _resend(self, record: StoredProposal) -> StoredProposal:
        office, tool = self._office, self._office.tool_of(record)
        known_to_service = record.state == "running" or record.reference is not None
        if not tool or not tool.options.idempotent or known_to_service:
            return record
        try:
            user = await office.requester_now(record, tool.options.timeout)
            return await _Resend(office, tool, record).run(user)
        except (Denial, Raced):
            return record
        except Exception:
            log.warning("Proposal %s could not be resent.", record.id, exc_info=True)
            return record

    def _note(self, seen: StoredProposal, outcome: Outcome | None, tx: Tx) -> None:
        """Record what was found, and when to look again."""
        ledger, patience = self._office.ledger, self._office.limits.escalate_after
        if (
            outcome
            and (outcome.state != "uncertain" or seen.state == "running")
            and seen.state in UNSETTLED
        ):
            ledger.settle(tx, seen, outcome, told=False)
        record = proposals.reload(tx, seen)
        if record.state not in UNSETTLED:
            return
        confirmed = outcome is not None and outcome.state == "running"
        since = tx.now if confirmed else record.unknown_since or tx.now
        escalated = record.escalated or tx.now >= since + patience
        if escalated and not record.escalated:
            log.warning("The outcome of proposal %s is still unknown.", record.id)
            ledger.escalate(tx, record, "uncertain")
        due_at = tx.now + backoff(record.checks)
        proposals.save(
            tx,
            record,
            checks=record.checks + 1,
            unknown_since=since,
            escalated=escalated,
            due_at=due_at if escalated else min(due_at, since + patience),
        )


class _Resend(Attempt):
    """The same key and arguments again. Version and `check` are skipped: our own first attempt
    may be what changed the resource. For the same reason a refusal settles nothing."""

    async def prepare(self, passage: PreparedCall) -> Any:
        await passage.admit(self.record.arguments)
        if passage.arguments != self.record.arguments:
            raise Denial("invalid_arguments", "")
        passage.scope.values[QUOTE] = self.tool.revive_quote(self.record.quote)
        return first_version(self.record.versions)

    def claim(self, tx: Tx) -> StoredProposal:
        if tx.now >= self.record.expires_at:
            raise Denial("denied", "")
        record = proposals.save(
            tx, self.record, attempt=self.record.attempt + 1, due_at=tx.now + self.lease
        )
        audit.add_for(tx, record, "resent", None, f"attempt {record.attempt}")
        return record

    def conclude(self, outcome: Outcome) -> Outcome:
        accepted = outcome.state in ("succeeded", "running")
        return outcome if accepted else Outcome("uncertain", cause=outcome.cause)
