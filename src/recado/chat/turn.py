"""One turn's state, and how it is stored and reported."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from recado.actions import decisions
from recado.actions.choices import Listing
from recado.actions.reports import compose, handoff_in
from recado.actions.results import ApprovalResult, CallResult, Denied
from recado.actions.runtime import Runtime
from recado.actions.taint import taints
from recado.chat import prompt
from recado.chat.allowance import Allowance
from recado.chat.budget import Budget
from recado.chat.history import History
from recado.chat.lease import Lease, Opening
from recado.errors import Conflict, StoreError
from recado.ids import new_id
from recado.messages import Message, Usage, result_text
from recado.proposals import State, StoredProposal
from recado.replies import Call, Event, Reply, Started, Text
from recado.store import Tx, audit, conversations, proposals, requests, usage
from recado.store.audit import Step
from recado.store.sql import dump
from recado.text import clean

Emit = Callable[[Event | Started], None]


def ignore(event: Event | Started) -> None:
    """The `Emit` of a turn that nobody streams."""


class Ending(NamedTuple):
    text: str = ""
    stop_reason: str | None = None
    handoff: str | None = None
    reminder: str = ""  # What to type, for a proposal that is shown again after the text.

    @classmethod
    def of_handoff(cls, results: Sequence[CallResult]) -> "Ending | None":
        """If a call asked for a person. A write's outcome has stored its own summary already."""
        for result in results:
            if (summary := handoff_in(result)) is not None:
                return cls("", "handoff", summary if isinstance(result, Denied) else None)
        return None


class Turn:
    def __init__(self, runtime: Runtime, opening: Opening, lease: Lease, emit: Emit) -> None:
        self.runtime = runtime
        self.opening = opening
        self.lease = lease
        self.emit = emit
        self.id = self._own_id = new_id("t")
        self.user = opening.user
        self.conversation = lease.conversation
        self.state = lease.conversation.state
        self.history = History(lease.pages, self.state)
        self.budget = Budget(runtime.limits)
        self.allowance = Allowance(runtime, self.user, self.budget)

        self.records = {record.id: record for record in lease.records}
        self.reported: dict[str, StoredProposal] = {}  # The proposals and receipts of this reply.
        self.drafts: list[StoredProposal] = []  # Proposals that the next save stores.
        self.acted_on: list[str] = []  # Proposals that this turn set out to run or to decide.
        self.kept: list[str] = []  # Pending proposals that the user's message leaves pending.
        self.agreed: str | None = None  # The one of them that runs if the model repeats its call.
        self.calls: list[Call] = []
        self.denials: list[str] = []
        self.said: str | None = None
        self.facts: str | None = None  # The application's `context=`.
        self.options: list[Any] = []  # The ids that the question now being answered listed.
        self.new_instructions: str | None = None
        self.note_read: str | None = None
        self.shows = True  # Whether this reply decides what a typed yes will mean.
        self._began = time.monotonic()
        self._steps: list[tuple[float, Step]] = []  # Each with the moment when it ended.
        self._model_saw: dict[str, State] = {}

    async def decide(self, record: StoredProposal, *, yes: bool) -> ApprovalResult:
        """Approve or reject a proposal on the strength of the user's message."""
        self.state.just_approved = yes
        await self.checkpoint(record)
        try:
            if yes:
                with self.lease.acting():
                    result = await decisions.approve(
                        self.runtime, self.user, record.id, in_chat=True
                    )
            else:
                result = ApprovalResult(await decisions.reject(self.runtime, self.user, record.id))
        except Conflict:
            result = ApprovalResult(
                await self.runtime.store.read(lambda tx: proposals.reload(tx, record).as_of(tx.now))
            )
        # A copy of a yes that only passed a proposal on must not approve the next one shown.
        self.state.just_approved = yes and (not result.held_by or bool(result.record.approvals))
        return result

    @property
    def language_line(self) -> str:
        """Tells the model which language to answer in."""
        return self.runtime.phrases.say(self.user, "answer_in")

    def end_saying(self, phrase: str, stop_reason: str | None = None) -> Ending:
        """End with code's own words, which a stream gets too."""
        self.emit(Text(text := self.runtime.phrases.say(self.user, phrase)))
        return Ending(text, stop_reason)

    def report(self, record: StoredProposal) -> None:
        """Put a proposal or its receipt in the reply."""
        earlier = self.reported.get(record.id)
        self.records[record.id] = self.reported[record.id] = record
        if record.state != "pending" and (earlier is None or earlier.state != record.state):
            self.emit(self.runtime.receipts.receipt(record))

    def show_model(self, seen: CallResult | StoredProposal | Listing) -> None:
        """The model is being given this. Nothing else sets the conversation's taint."""
        self.state.tainted |= taints(seen, self.runtime.tools)
        if isinstance(seen, StoredProposal):
            self.records[seen.id] = seen.but(model_saw=seen.state)
            self._model_saw[seen.id] = seen.state

    def close_open_calls(self) -> None:
        """Give each call that still lacks a result its one: the outcome, or the state now."""
        latest = {
            record.call: record for record in self.records.values() if record.model_saw is None
        }
        for call in self.history.open_calls():
            if record := latest.get(call.id):
                text = prompt.result_of(record)
                for each in [each for each in self.records.values() if each.call == call.id]:
                    self.show_model(each)
            else:
                text = result_text("blocked", message="Not run: the turn was interrupted.")
            self.history.add(Message("tool", text, answers=call.id))

    def audit(
        self,
        event: str,
        detail: str,
        call: str | None = None,
        tool: str | None = None,
        *,
        began: float | None = None,
        usage: Usage | None = None,
        resources: Sequence[str] = (),
        refusal: str = "",
    ) -> None:
        now, where = time.monotonic(), (self.conversation.id, self.id, call, None, tool)
        step = Step(
            event,
            self.user.id,
            *where,
            clean(detail),
            began and now - began,
            usage.input_tokens if usage else None,
            usage.output_tokens if usage else None,
            usage.cost if usage else None,
            resources,
            refusal,
        )
        self._steps.append((now, step))

    async def checkpoint(self, acting_on: StoredProposal) -> StoredProposal:
        """Store the turn so far before it acts, so a repeat after a crash finds the receipt."""
        self.conversation.unfinished = self.opening.digest
        self.state.touched = self.acted_on = [*self.acted_on, acting_on.id]
        if (thread := self.opening.thread) and thread.message:
            self.state.acted = {thread.message: self.acted_on}
        is_new = acting_on.id not in self.records
        unsaved = self.said, self._steps, self._model_saw, self.new_instructions
        save = self._saving(None, None, keep_lease=True)

        def store(tx: Tx) -> StoredProposal:
            save(tx)
            if self.opening.key is not None:
                requests.save(tx, self.user, self.opening.key, self.state.touched, None)
            return (
                self.runtime.transitions.add(tx, acting_on, automatic=True) if is_new else acting_on
            )

        try:
            # Shielded, so that a turn that is cancelled here still knows what it has stored.
            self.lease.saving = self.runtime.store.write(store)
            record: StoredProposal = await asyncio.shield(self.lease.saving)
        except StoreError:
            self.history.turn_back()
            self.said, self._steps, self._model_saw, self.new_instructions = unsaved
            raise
        self.records[record.id] = record
        return record

    def reply(self, ending: Ending) -> Reply:
        if ending.stop_reason == "handoff":
            self.drafts = []  # Nobody would be there to take the answer.
        records = [*self.reported.values(), *self.drafts]
        more: dict[str, Any] = {
            "calls": self.calls,
            "usage": self.budget.usage,
            "stop_reason": ending.stop_reason,
        }
        return compose(
            self.runtime.receipts,
            self.conversation.id,
            records,
            ending.text,
            ending.reminder,
            **more,
        )

    def finishing(self, ending: Ending, reply: Reply) -> Callable[[Tx], Reply]:
        """The turn's last transaction. It returns the reply with its proposals as stored."""
        transitions, user, key = self.runtime.transitions, self.user, self.opening.key
        self.conversation.unfinished, self.state.touched = None, []
        self.state.answered = True
        account = self._accounting(ending.stop_reason or reply.status)
        shown = [each.id for each in reply.proposals]
        replied = reply.text.removeprefix("\n".join(each.text for each in reply.receipts)).strip()
        save = self._saving(replied, shown if self.shows else None, keep_lease=False)

        def finish(tx: Tx) -> Reply:
            save(tx)
            added = [transitions.add(tx, each) for each in self.drafts]
            stored = {each.id: self.runtime.receipts.proposal(each) for each in added}
            pending = [stored.get(each.id, each) for each in reply.proposals]
            final = replace(reply, proposals=pending) if stored else reply
            for record in self.reported.values():
                transitions.tell(tx, record)
            if ending.handoff is not None:
                transitions.hand_off(
                    tx, user, self.conversation.id, ending.handoff, calls=self.calls
                )
            elif ending.stop_reason not in (None, "handoff"):
                transitions.raise_issue(
                    tx, user, self.conversation.id, ending.stop_reason, calls=self.calls
                )
            if key is not None:
                requests.save(tx, user, key, shown, dump(final))
            account(tx)
            return final

        return finish

    def abandoning(self) -> Callable[[Tx], None]:
        """The last transaction of a turn whose caller has gone. Nobody saw its drafts."""
        account = self._accounting("cancelled")
        save = self._saving(None, None, keep_lease=False)

        def abandon(tx: Tx) -> None:
            save(tx)
            for record in self.reported.values():
                self.runtime.transitions.tell(tx, record, by_notice=True)
            account(tx)

        return abandon

    def _accounting(self, ending: str) -> Callable[[Tx], None]:
        """Its rows are shared with other turns, so it comes last in a transaction."""
        used, denied = self.budget.usage, len(self.denials)
        self.audit("turn", ending, began=self._began, usage=used)
        self.runtime.tally.add_turn(ending, self.denials, used)
        turns = int(self.id == self._own_id)  # One that goes on after an approval was counted.

        def account(tx: Tx) -> None:
            self.allowance.settle(tx)
            usage.add_turn(tx, self.user, used, denials=denied, turns=turns)

        return account

    def _saving(
        self, replied: str | None, shown: list[str] | None, *, keep_lease: bool
    ) -> Callable[[Tx], None]:
        number, said, self.said = self.state.pages, self.said, None
        page, conversation = self.history.turn_page(), self.conversation
        saved = conversations.Saved(dump(self.state), conversation.unfinished, shown)
        steps, model_saw, self._steps, self._model_saw = self._steps, self._model_saw, [], {}
        instructions, self.new_instructions = self.new_instructions, None
        title = said if conversation.title is None else None
        conversation.title = conversation.title or said

        def save(tx: Tx) -> None:
            conversations.save(tx, conversation, saved, keep_lease=keep_lease)
            at = self.lease.began_at if said else tx.now
            conversations.append(tx, conversation.id, number, at, page, said, replied)
            now = time.monotonic()
            audit.add(tx, self.user.tenant, [(now - ended, step) for ended, step in steps])
            if title:
                conversations.entitle(tx, conversation.id, title)
            if instructions is not None:
                conversations.instruct(tx, conversation.id, instructions)
            if self.note_read is not None:
                conversations.drop_note(tx, conversation.id, self.note_read)
            for id, state in model_saw.items():
                proposals.mark_model_saw(tx, id, state)

        return save
