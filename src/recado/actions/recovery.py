"""Finds out what became of effects whose outcome is unknown. Every process runs it.

Taking up a proposal moves its `due_at` past the time that the work may take, so no two
processes work on one at once, and one that dies is replaced.
"""

import logging
from collections.abc import Sized
from functools import partial
from typing import Any

from recado.actions import approvers, deploys, outcomes, wording
from recado.actions.background import backoff
from recado.actions.execute import Requester, Write, lease_for, still_runs
from recado.actions.gate import Denial, PreparedCall, prepare
from recado.actions.runtime import Runtime
from recado.errors import Handoff, Refused, log_failure
from recado.proposals import UNSETTLED, Outcome, State, StoredProposal
from recado.store import Tx, proposals
from recado.store.proposals import Raced
from recado.tools.bound import BoundTool
from recado.tools.hooks import EFFECT, QUOTE, Hook
from recado.tools.scope import Scope
from recado.user import localized

log = logging.getLogger("recado")
AT_ONCE = 100


def _is_nothing(found: Any) -> bool:
    """How look-ups say "not found". A number is a result, even zero."""
    return found is None or found is False or (isinstance(found, Sized) and not len(found))


class Recovery:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._working: set[str] = set()

    async def sweep(self) -> None:
        """Expire what is overdue, and start looking into what is unknown."""
        store = self._runtime.store
        while (room := AT_ONCE - len(self._working)) > 0:
            if not await store.read(lambda tx: proposals.due(tx, 1)):
                return
            for record in await store.write(partial(self._take_up, limit=room)):
                if record.id not in self._working:
                    self._working.add(record.id)
                    self._runtime.background.spawn(self._look_into(record))

    def _take_up(self, tx: Tx, limit: int) -> list[StoredProposal]:
        transitions, taken = self._runtime.transitions, []
        for record in proposals.due(tx, limit):
            if record.state == "pending":
                transitions.current(tx, record)
                continue
            tool = self._runtime.tools.get(record.tool)
            if record.state == "executing":
                state: State = "uncertain" if record.locks else "failed"  # A read holds no lock.
                record = transitions.move(
                    tx, record, Outcome(state, cause="lease"), None, user_saw=False
                )
            if record.state in UNSETTLED:
                taken.append(proposals.save(tx, record, due_at=tx.now + lease_for(tool)))
        return taken

    async def _look_into(self, record: StoredProposal) -> None:
        runtime, outcome = self._runtime, None
        try:
            # After a deploy the hook may still know the key, though the arguments have changed.
            if (tool := runtime.tools.get(record.tool)) and tool.reconcile:
                with outcomes.effect_span("reconcile", record) as span:
                    outcome = await self._reconcile(tool, tool.reconcile, record)
                    span.set({"recado.proposal.state": outcome and outcome.state})
            if outcome is None or outcome.state == "uncertain":
                resent = await self._resend(record)
                if resent.state != record.state:
                    outcome = None  # The resend's answer is newer than the look's.
                record = resent
            await runtime.store.write(partial(self._note, record, outcome), synced=True)
        finally:
            self._working.discard(record.id)

    async def _reconcile(
        self, tool: BoundTool, hook: Hook, record: StoredProposal
    ) -> Outcome | None:
        """None if the service couldn't be asked."""
        runtime = self._runtime

        async def ask(scope: Scope) -> Outcome:
            quote = scope.values[QUOTE] = tool.revive_quote(record.quote)
            scope.values[EFFECT] = outcomes.effect_of(record, record.versions, quote, scope.user)
            result = await scope.call(hook)
            if _is_nothing(result):  # Proves nothing: the request may still arrive.
                return Outcome("uncertain", cause="reconciled")
            try:
                call = await prepare(tool, scope, record.arguments)  # For the words of `done`.
            except Exception:
                call = PreparedCall(tool, scope)
            size, same = runtime.limits.result_size, wording.as_proposed(call, record)
            return await outcomes.of_result(call, result, size, "reconciled", as_proposed=same)

        needs = tool.needs_with(hook)
        try:
            return await runtime.runner.within(
                record.requester,
                ask,
                threaded=tool.threaded,
                needs=needs,
                timeout=tool.options.timeout,
                owner=hook,
            )
        except Exception as error:
            # `refuses=` speaks of the write. Here only the hook's own word is proof.
            if isinstance(error, Refused) and not isinstance(error, Handoff):
                return outcomes.of_refusal(error)
            log_failure(logging.WARNING, error, "Reconciling proposal %s failed.", record.id)
            return None

    async def _resend(self, record: StoredProposal) -> StoredProposal:
        runtime, tool = self._runtime, deploys.tool_for(self._runtime.tools, record)
        known_to_service = record.state == "running" or record.reference is not None
        if not tool or not tool.options.idempotent or known_to_service:
            return record
        try:
            seen = await runtime.store.read(lambda tx: runtime.locking.look(tx, record, ()))
            if seen.holder:  # Another write of the user's has the turn.
                return record
            user = await approvers.requester_now(runtime, record, tool.options.timeout)
            claim = partial(runtime.transitions.claim_resend, seen=seen)
            return await Write(runtime, tool, record, claim, Requester()).run(
                localized(user, record.requester)
            )
        except (Denial, Raced):
            return record
        except Exception:
            log.warning("Proposal %s could not be resent.", record.id, exc_info=True)
            return record

    def _note(self, seen: StoredProposal, outcome: Outcome | None, tx: Tx) -> None:
        """Record what was found, and when to look again."""
        transitions, patience = self._runtime.transitions, self._runtime.limits.escalate_after
        if outcome and outcome.state not in ("succeeded", *UNSETTLED):
            # That the service has nothing says little while the request may yet be sent.
            outcome = None if still_runs(self._runtime, tx, seen) else outcome
        if (
            outcome
            and (outcome.state != "uncertain" or seen.state == "running")
            and seen.state in UNSETTLED
        ):
            transitions.settle(tx, seen, outcome, user_saw=False)
        record = proposals.reload(tx, seen)
        if record.state not in UNSETTLED:
            return
        if record.state == "uncertain":  # A deploy may have taken its tool away.
            record = transitions.call_for_person(tx, record)
        confirmed = outcome is not None and outcome.state == "running"
        since = tx.now if confirmed else record.unknown_since or tx.now
        escalated = record.escalated or tx.now >= since + patience
        if escalated and not record.escalated:
            log.warning("The outcome of proposal %s is still unknown.", record.id)
            transitions.escalate(tx, record, "uncertain")
        due_at = tx.now + backoff(record.checks)
        proposals.save(
            tx,
            record,
            checks=record.checks + 1,
            unknown_since=since,
            escalated=escalated,
            due_at=due_at if escalated else min(due_at, since + patience),
        )
