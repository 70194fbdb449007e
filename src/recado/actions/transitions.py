"""Recording what happens to a proposal: its state, audit event and notices, in one transaction."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from recado.actions import caps, deploys, locking
from recado.actions.listener import Listener
from recado.actions.receipts import awaiting
from recado.lang.phrases import Phrases
from recado.proposals import TRANSITIONS, UNSETTLED, Outcome, StoredProposal
from recado.replies import Line
from recado.store import Tx, audit, locks, outbox, proposals, usage
from recado.store.proposals import Raced
from recado.tools.bound import BoundTool
from recado.user import User, plain_user

log = logging.getLogger("recado")
FIRST_CHECK_SECONDS = 1.0
THREAD_LEASE_SECONDS = 5.0  # Renewed while a thread runs on, so it ends if the process dies.


@dataclass(frozen=True, slots=True)
class Transitions:
    hooks: Collection[str]  # Which of "notify", "escalate" and "inbox" the application has.
    turn_seconds: float
    listener: Listener
    tools: Mapping[str, BoundTool]
    phrases: Phrases

    def add(
        self, tx: Tx, record: StoredProposal, cause: str = "", *, automatic: bool = False
    ) -> StoredProposal:
        record = proposals.insert(tx, record, cause)
        for share in record.passed:
            audit.add_for(tx, record, "over_cap", None, str(share))
        if not record.confirmable and not automatic:
            self._notify(tx, record)
            self._update_inbox(tx, record)
        return record

    def replace(
        self, tx: Tx, old: StoredProposal, new: StoredProposal, *, user_saw: bool
    ) -> StoredProposal:
        """Add a proposal in another's place."""
        self.listener.replaced(tx, new, user_saw=user_saw)
        return self.add(tx, new, f"replaces {old.id}")

    def move(
        self,
        tx: Tx,
        record: StoredProposal,
        outcome: Outcome,
        actor: str | None,
        *,
        user_saw: bool,
        turn_follows: bool = False,
        **more: Any,
    ) -> StoredProposal:
        """Change state. `user_saw` says that the requester is there to get the receipt."""
        unsettled = outcome.state in UNSETTLED
        changes = {
            "state": outcome.state,
            "changed_at": tx.now,
            "words": outcome.words,
            "result": outcome.result,
            "handoff": outcome.handoff,
            "reference": record.reference if outcome.reference is None else outcome.reference,
            "due_at": tx.now + FIRST_CHECK_SECONDS if unsettled else None,
            "unknown_since": (record.unknown_since or tx.now) if unsettled else None,
        }
        record = proposals.save(tx, record, **changes | more)
        audit.add_for(tx, record, outcome.state, actor, outcome.cause)
        if _was_in_inbox(record):
            self._update_inbox(tx, record)
        if outcome.state == "uncertain":
            record = self.call_for_person(tx, record)
        if actor and outcome.state in ("executing", "rejected"):
            usage.add_decision(tx, record.requester.tenant, tx.now - record.created_at)
        if "notify" in self.hooks and (not record.confirmable or record.attempt):
            outbox.outdate(tx, "notify", record.id)  # Old news must never arrive after new.
        if user_saw and outcome.state == "succeeded" and turn_follows:
            # The model goes on before the reply is sent, and that turn may never end.
            user_saw = False
            self._notify(tx, record, after=self.turn_seconds + FIRST_CHECK_SECONDS)
        elif outcome.state != "executing" and not user_saw:
            # Nobody needs telling that a question which they left unanswered has lapsed.
            user_saw = (outcome.state == "expired" and record.confirmable) or self._notify(
                tx, record
            )
        if user_saw:
            proposals.mark_user_saw(tx, record.id, record.state)
        if outcome.handoff is not None:
            self.hand_off(tx, record.requester, record.conversation, outcome.handoff)
        return record.but(user_saw=record.state) if user_saw else record

    def pass_on(
        self, tx: Tx, old: StoredProposal, new: StoredProposal, actor: str | None
    ) -> StoredProposal:
        """Leave a proposal pending for its next approver. `new` has its approvals and caps."""
        changes = {name: getattr(new, name) for name in ("approvals", "passed", "confirmable")}
        record = proposals.save(tx, _unchanged(tx, old), changed_at=tx.now, **changes)
        for share in new.passed:
            if share not in old.passed:
                audit.add_for(tx, record, "over_cap", None, str(share))
        if actor:
            awaited = ", ".join(awaiting(record, self.tools))
            audit.add_for(tx, record, "approved", actor, f"awaits {awaited}")
        if "notify" in self.hooks:
            outbox.outdate(tx, "notify", record.id)
        if actor not in (None, record.requester.id) or not record.confirmable:
            self._notify(tx, record)
            self._update_inbox(tx, record)
        return record

    def claim(
        self,
        tx: Tx,
        record: StoredProposal,
        lease: float,
        seen: locking.Seen,
        actor: str | None,
    ) -> StoredProposal:
        """Take the right to start the tool, with its locks and its share of each cap."""
        record = _unchanged(tx, record).but(shares=record.shares)
        locking.take(tx, record, seen, lease)
        caps.take(tx, record, self.phrases)
        outcome = Outcome("executing", cause="approved" if actor else "auto")
        changes: dict[str, Any] = {"approver": actor, "attempt": 1, "due_at": tx.now + lease}
        return self.move(tx, record, outcome, actor, user_saw=False, **changes)

    def claim_resend(
        self, tx: Tx, record: StoredProposal, lease: float, seen: locking.Seen
    ) -> StoredProposal:
        """Take the right to start the tool again, while the approval still holds."""
        if tx.now >= record.expires_at:
            raise Raced(f"Proposal {record.id} has expired.")
        record = proposals.save(tx, record, attempt=record.attempt + 1, due_at=tx.now + lease)
        locking.take(tx, record, seen, lease)
        audit.add_for(tx, record, "resent", None, f"attempt {record.attempt}")
        return record

    def tell(self, tx: Tx, record: StoredProposal, *, by_notice: bool = False) -> None:
        """A reply is about to carry this receipt or, with `by_notice`, never will."""
        if record.user_saw == record.state:
            return
        if record.state == "succeeded" and "notify" in self.hooks:
            outbox.outdate(tx, "notify", record.id)
        if not by_notice or (record.state == "succeeded" and self._notify(tx, record)):
            proposals.mark_user_saw(tx, record.id, record.state)

    def decide(
        self, tx: Tx, record: StoredProposal, outcome: Outcome, actor: str | None, *, user_saw: bool
    ) -> StoredProposal:
        """End a proposal that is still pending. Returns it in whichever state won."""
        if (record := self.current(tx, record)).state != "pending":
            return record
        withdrawn = actor in (None, record.requester.id) if outcome.state == "rejected" else None
        return self.move(tx, record, outcome, actor, user_saw=user_saw, withdrawn=withdrawn)

    def current(self, tx: Tx, record: StoredProposal) -> StoredProposal:
        record = proposals.reload(tx, record)
        if record.as_of(tx.now).state != record.state:
            return self.move(tx, record, Outcome("expired"), None, user_saw=False)
        return record

    def settle(
        self,
        tx: Tx,
        claimed: StoredProposal,
        outcome: Outcome,
        *,
        user_saw: bool,
        turn_follows: bool = False,
    ) -> StoredProposal:
        """Record what an attempt, or a reconciling look, found. It may have found it late."""
        record = proposals.reload(tx, claimed)
        move = partial(self.move, actor=None, user_saw=user_saw, turn_follows=turn_follows)
        if outcome.state == "succeeded" and record.state == "failed":
            record = move(tx, record, outcome, corrected=True)
            self.escalate(tx, record, "corrected")
            return record
        # A refusal says nothing of an attempt that was started since.
        outdated = outcome.state != "succeeded" and record.attempt != claimed.attempt
        if outcome.state == "stale" and record.state != "executing":
            outcome = Outcome("failed", outcome.words, cause=outcome.cause)
        if (
            record.state in UNSETTLED
            and not outdated
            and outcome.state in TRANSITIONS[record.state]
        ):
            return move(tx, record, outcome)
        if outcome.state == record.state == "running" and outcome.reference is not None:
            return proposals.save(tx, record, reference=outcome.reference)
        if outcome.state != record.state:
            audit.add_for(tx, record, "ignored", None, f"{outcome.state}: {outcome.cause}")
        return record

    def end_attempt(
        self, tx: Tx, claimed: StoredProposal, outcome: Outcome, **told: bool
    ) -> StoredProposal:
        """Settle, and pass the turn on, unless the attempt's thread still runs."""
        record = self.settle(tx, claimed, outcome, **told)
        if record.state in UNSETTLED and record.attempt == claimed.attempt:
            if outcome.still_runs:
                locks.extend(tx, record, record.leased_locks, THREAD_LEASE_SECONDS)
            else:
                locks.release(tx, record, record.leased_locks)
        return record

    def call_for_person(self, tx: Tx, record: StoredProposal) -> StoredProposal:
        """If nothing else can settle an unsettled write, waiting would only delay the news."""
        if record.needs_person or deploys.can_recover(self.tools, record):
            return record
        if not record.escalated:
            log.warning("Only an operator can settle proposal %s.", record.id)
            self.escalate(tx, record, "uncertain")
        return proposals.save(tx, record, needs_person=True, escalated=True)

    def escalate(self, tx: Tx, record: StoredProposal, reason: str) -> None:
        audit.add_for(tx, record, "escalated", None, reason)
        self.raise_issue(tx, record.requester, record.conversation, reason, proposal=record.id)

    def hand_off(
        self, tx: Tx, user: User, conversation: str, summary: str, **evidence: Any
    ) -> None:
        self.listener.handed_off(tx, conversation, user, summary)
        if "escalate" not in self.hooks:
            log.error("Conversation %s is handed off, and no escalate= tells anyone.", conversation)
        self.raise_issue(tx, user, conversation, "handoff", summary=summary, **evidence)

    def raise_issue(
        self,
        tx: Tx,
        user: User,
        conversation: str,
        reason: str,
        proposal: str | None = None,
        **evidence: Any,
    ) -> None:
        if "escalate" in self.hooks:
            body = {"reason": reason, "user": plain_user(user), **evidence}
            outbox.add(tx, "escalate", user.tenant, conversation, proposal, **body)

    def send_line(self, tx: Tx, user: User, conversation: str, line: Line) -> None:
        """Send the user a line that was written while they weren't there."""
        if "notify" in self.hooks:
            body: dict[str, Any] = {
                "user": plain_user(user),
                "line": [line.role, line.text, line.at],
            }
            outbox.add(tx, "notify", user.tenant, conversation, None, **body)

    def _update_inbox(self, tx: Tx, record: StoredProposal) -> None:
        if "inbox" in self.hooks:
            outbox.add(tx, "inbox", record.requester.tenant, record.conversation, record.id)

    def _notify(self, tx: Tx, record: StoredProposal, after: float = 0) -> bool:
        if "notify" in self.hooks:
            tenant = record.requester.tenant
            outbox.add(tx, "notify", tenant, record.conversation, record.id, after=after)
        return "notify" in self.hooks


def _was_in_inbox(record: StoredProposal) -> bool:
    """Whether it has awaited someone other than its requester."""
    automatic = record.attempt and not record.approver
    others = any(each != record.requester for each in record.approvals)
    return not automatic and (others or not record.confirmable)


def _unchanged(tx: Tx, checked: StoredProposal) -> StoredProposal:
    """Hold a pending proposal. Whoever comes second to decide it gets `Raced`."""
    record = proposals.reload(tx, checked)
    if record.as_of(tx.now).state != "pending" or record.revision != checked.revision:
        raise Raced(f"Proposal {record.id} was decided by someone else.")
    return record
