"""Carries out an approval: everything is checked again, and one claimant runs the tool."""

import asyncio
import contextlib
from dataclasses import dataclass, replace
from typing import Any

from pydantic_core import to_jsonable_python

from recado.actions import drafts, receipts
from recado.actions.attempt import Attempt, first_version, refused
from recado.actions.gate import Denial, PreparedCall, denial_for
from recado.actions.office import Office
from recado.errors import Refused, StoreError
from recado.proposals import Outcome, StoredProposal
from recado.store import Tx, proposals
from recado.store.proposals import Locks, Raced
from recado.tools.bound import BoundTool
from recado.user import User


@dataclass(frozen=True, slots=True)
class ApprovalResult:
    """How an approval ended."""

    record: StoredProposal
    won: bool = False  # This approval is the one that ran the tool.
    held_by: str | None = None  # The phrase that says why the proposal is still pending.
    requoted: StoredProposal | None = None


class _Changed(Exception):
    """What was approved no longer holds."""

    def __init__(self, cause: str, requoted: StoredProposal | None = None) -> None:
        self.cause = cause
        self.requoted = requoted


class FirstAttempt(Attempt):
    """`actor` is the approver's id, or None for a write that runs without asking."""

    def __init__(
        self, office: Office, tool: BoundTool, record: StoredProposal, actor: str | None
    ) -> None:
        super().__init__(office, tool, record)
        self.actor = actor
        self.generations: dict[str, int] = {}

    async def prepare(self, passage: PreparedCall) -> Any:
        record = self.record
        await passage.admit(record.arguments)
        versions = await passage.versions()
        if passage.arguments != record.arguments or drafts.stored(versions) != record.versions:
            # New terms are worth offering even so.
            if self.tool.quote and passage.arguments == record.arguments:
                with contextlib.suppress(Refused):
                    await self._require_same_terms(passage)
            raise _Changed("a resource changed")
        await self._require_same_terms(passage)
        # With no version to compare, what the approver read stands in for one.
        unversioned = any(not each.resource.version for each in passage.loaded)
        if unversioned and await receipts.summary(passage) != record.summary:
            raise _Changed("the summary changed")
        return first_version(versions)

    async def _require_same_terms(self, passage: PreparedCall) -> None:
        await passage.decide()
        record, revive = self.record, self.tool.revive_quote
        terms = revive(passage.quote)
        # A stored proposal may hold its decimals as plain text.
        if revive(record.quote) not in (terms, to_jsonable_python(terms)):
            origin = drafts.Origin(record.conversation, record.turn, record.call)
            raise _Changed("the quote changed", await drafts.draft(passage, origin, record.locks))

    def claim(self, tx: Tx) -> StoredProposal:
        record = proposals.reload(tx, self.record)
        if record.as_of(tx.now).state != "pending":
            raise Raced(f"Proposal {record.id} was decided by someone else.")
        proposals.take_locks(tx, record, self.generations)
        outcome = Outcome("executing", cause="approved" if self.actor else "auto")
        changes = {"approver": self.actor, "attempt": 1, "due_at": tx.now + self.lease}
        return self.office.ledger.move(tx, record, outcome, self.actor, told=False, **changes)


async def execute(
    office: Office,
    record: StoredProposal,
    approver: User,
    locks: Locks | None = None,
    *,
    automatic: bool = False,
) -> ApprovalResult:
    """Carry out an approval. If the caller leaves, a claimed effect still finishes.

    `locks` are the record's, if they were read along with it.
    """
    execution = _Execution(office, record, approver, automatic)
    try:
        return await asyncio.shield(office.spawn(execution.run(locks)))
    finally:
        execution.leave()


class _Execution:
    def __init__(
        self, office: Office, record: StoredProposal, approver: User, automatic: bool
    ) -> None:
        self.office = office
        self.record = record
        self.approver = approver
        self.actor = None if automatic else approver.id
        self.watched = approver == record.requester
        self.attempt: FirstAttempt | None = None

    def leave(self) -> None:
        self.watched = False
        if self.attempt:
            self.attempt.watched = False

    async def run(self, locks: Locks | None) -> ApprovalResult:
        office, tool = self.office, self.office.tool_of(self.record)
        if tool is None:
            return await self._end(Outcome("stale", cause="the tool changed"))
        record = self.record
        while True:
            if locks is None:
                record, locks = await office.store.write(self._look)
            holder, generations = locks
            if record.state != "pending":
                return ApprovalResult(record)
            if holder:
                return ApprovalResult(record, held_by="blocked")
            attempt = self.attempt = FirstAttempt(office, tool, record, self.actor)
            attempt.generations, attempt.watched = generations, self.watched
            try:
                return ApprovalResult(await attempt.run(await self._requester(tool)), won=True)
            except Raced:
                locks = None  # Decided by another, or a write settled here meanwhile: look again.
                continue
            except StoreError:
                raise
            except _Changed as changed:
                return await self._end(Outcome("stale", cause=changed.cause), changed.requoted)
            except Exception as error:
                denial = error if isinstance(error, Denial) else denial_for(error, tool)
            if outcome := _outcome_of_denial(denial):
                return await self._end(outcome)
            return ApprovalResult(record, held_by=denial.status)

    def _look(self, tx: Tx) -> tuple[StoredProposal, Locks]:
        record = self.office.ledger.current(tx, self.record)
        return record, proposals.read_locks(tx, record.requester.tenant, record.locks)

    async def _requester(self, tool: BoundTool) -> User:
        """With today's rights, and the language in which the summary was written."""
        then, now = self.record.requester, self.approver
        if now != then:
            now = await self.office.requester_now(self.record, tool.options.timeout)
        return replace(now, locale=then.locale, timezone=then.timezone)

    async def _end(
        self, outcome: Outcome, requoted: StoredProposal | None = None
    ) -> ApprovalResult:
        office = self.office
        if requoted:
            requoted = await office.with_approver(requoted)

        def end(tx: Tx) -> ApprovalResult:
            before = office.ledger.current(tx, self.record)
            if before.state != "pending":
                return ApprovalResult(before)
            record = office.ledger.move(tx, before, outcome, self.actor, told=self.watched)
            new = requoted and office.ledger.replace(tx, record, requoted, shown=self.watched)
            return ApprovalResult(record, requoted=new)

        return await office.store.write(end, synced=True)


def _outcome_of_denial(denial: Denial) -> Outcome | None:
    """None when a hook is out of order, which leaves the proposal pending."""
    if denial.refusal:
        return refused(denial.refusal)
    if denial.cause.startswith("denied"):
        return Outcome("denied", cause=denial.cause)
    if denial.status in ("not_found", "invalid_arguments"):
        return Outcome("stale", cause=denial.cause)
    return None
