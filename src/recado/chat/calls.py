"""One round of calls: reads together, then writes in order, each through the gate."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from recado import spans
from recado.actions import drafts
from recado.actions.execute import execute
from recado.actions.gate import Denial, PreparedCall, own_lock, parse, through
from recado.chat import context
from recado.chat.guard import Question
from recado.chat.loose_ends import supersede
from recado.chat.turn import Turn
from recado.errors import Handoff
from recado.messages import Message, ToolCall
from recado.proposals import OPEN, Outcome, StoredProposal
from recado.replies import Call, Calling
from recado.text import clean, digest
from recado.tools.bound import BoundTool

Way = Callable[[ToolCall, BoundTool, dict[str, Any]], Awaitable[None]]
_UNSETTLED = (
    "An earlier change to this is not settled yet. Do not repeat it; tell the user to wait."
)
_LATER = "Not run, as another change comes first. Call it again once that one is done."
_ONCE = (
    "This same call already ran in this turn, so it was not run again: it took effect once. "
    "To have it twice, the user must ask again."
)


class _Repeat(Denial):
    """The call has a proposal already."""

    def __init__(self, record: StoredProposal) -> None:
        super().__init__(record.state, "")
        self.record = record


@dataclass
class Round:
    """`guard` is None when the application made the call, and so meant what it sent."""

    turn: Turn
    guard: Callable[[PreparedCall], Denial | None] | None

    question: Question | None = None
    handed_off: bool = False
    handoff: str | None = None  # The summary, unless a write's outcome has stored it already.
    denial: Denial | None = None
    waits: bool = False  # A write is pending, uncertain or running, so the model isn't asked.
    _began: dict[str, float] = field(default_factory=dict)
    _locks: set[str] = field(default_factory=set)
    _results: dict[str, tuple[Call, str | None]] = field(default_factory=dict)

    async def run(self, calls: Sequence[ToolCall]) -> None:
        turn, tools = self.turn, self.turn.office.tools
        # What the model had read when it wrote these calls is what could have swayed them.
        tainted, allowed = turn.memory.tainted, calls[: turn.budget.calls_left]
        turn.budget.tool_calls += len(calls)
        for call in calls[len(allowed) :]:
            self._deny(
                call, None, Denial("blocked", "Not run: too many calls.", "blocked: tool_calls")
            )

        reads: list[ToolCall] = []
        writes: list[ToolCall] = []
        for call in allowed:
            options = tool.options if (tool := tools.get(call.name)) else None
            proposed = options and (options.writes or (options.discloses and tainted))
            (writes if proposed else reads).append(call)
        try:
            if len(reads) == 1:
                await self._one(reads[0], self._read)
            elif reads:
                await asyncio.gather(*(self._one(call, self._read) for call in reads))
            for call in writes:
                await self._one(call, partial(self._write, tainted=tainted))
        finally:
            self._answer(calls)
            finished = [self._results[call.id] for call in calls if call.id in self._results]
            turn.calls += [call for call, _ in finished]
        turn.budget.note_round([(call.tool, call.arguments, text) for call, text in finished])

    def _answer(self, calls: Sequence[ToolCall]) -> None:
        """Add the results so far to the history, in the order of the calls."""
        if self.guard is not None:
            unanswered = {call.id for call in self.turn.history.open_calls()}
            for call in calls:
                if call.id in unanswered and (text := self._results.get(call.id, (None, None))[1]):
                    self.turn.history.add(Message("tool", text, answers=call.id))

    async def _one(self, call: ToolCall, way: Way) -> None:
        self._began[call.id] = time.monotonic()
        name = call.name if call.name in self.turn.office.tools else "unknown"
        with spans.span("execute_tool", name) as span:
            await self._pass(call, way)
            result, _ = self._results[call.id]
            span.set(
                {
                    "gen_ai.tool.name": name,
                    "gen_ai.tool.call.id": call.id,
                    "recado.call.status": result.status,
                }
            )
            span.payload("gen_ai.tool.call.arguments", result.arguments)
            span.payload("gen_ai.tool.call.result", result.data)
            if result.status in ("error", "unavailable"):
                span.fail(result.status)

    async def _pass(self, call: ToolCall, way: Way) -> None:
        turn, sent = self.turn, None
        try:
            if (tool := turn.office.tools.get(call.name)) is None:
                raise Denial(
                    "unknown_tool",
                    "There is no such tool. Use one from the list, by its exact name.",
                )
            sent = parse(call.arguments)
            turn.emit(Calling(tool.name, sent))
            await way(call, tool, sent)
        except _Repeat as repeat:
            self._audit(call, f"repeat: {repeat.record.id}")
            if repeat.record.id == turn.agreed:
                await self._approve(call, repeat.record)
            else:
                self._report(call, repeat.record, own=False)
        except Denial as denial:
            self._deny(call, sent, denial)

    async def _read(self, call: ToolCall, tool: BoundTool, sent: dict[str, Any]) -> None:
        turn = self.turn

        async def work(passage: PreparedCall) -> tuple[PreparedCall, Any]:
            await passage.admit(sent)
            await passage.decide()
            result = await passage.scope.call(tool.body)
            return passage, await passage.show(result, turn.office.limits.result_size)

        passage, data = await through(turn.office.runner, tool, turn.user, work)
        turn.memory.tainted |= not tool.options.trusted
        self._audit(call, " ".join(["success", *(each.key for each in passage.loaded)]))
        self._finish(
            call,
            Call(tool.name, passage.arguments, "success", data),
            context.result("success", data),
        )

    async def _write(
        self, call: ToolCall, tool: BoundTool, sent: dict[str, Any], *, tainted: bool
    ) -> None:
        turn, office = self.turn, self.turn.office
        if self.question or self.handed_off:
            raise Denial("blocked", "Not run: the turn ended first.")
        await turn.session.heed_stop()
        self._refuse_repeat(tool, sent)
        record, automatic = await through(
            office.runner, tool, turn.user, partial(self._propose, call, sent)
        )
        record = await office.with_approver(record)
        if turn.kept:  # The model has taken the message for a different request.
            await supersede(turn)
        self._locks |= set(record.locks) - {own_lock(tool, turn.user)}
        if automatic and not tainted:
            await self._act(call, record)
            return
        pending = len(turn.drafts) + sum(each.state == "pending" for each in turn.reported.values())
        if office.limits.proposals is not None and pending >= office.limits.proposals:
            raise Denial("blocked", _LATER, "blocked: proposals")
        turn.drafts.append(record)
        self.waits = True
        self._finish(call, Call(tool.name, record.arguments, "pending"), None)

    async def _propose(
        self, call: ToolCall, sent: dict[str, Any], passage: PreparedCall
    ) -> tuple[StoredProposal, bool]:
        turn, tool = self.turn, passage.tool
        await passage.admit(sent)
        self._refuse_repeat(tool, passage.arguments)
        locks = await passage.locks()
        if self._locks.intersection(locks):
            raise Denial("blocked", _LATER, "blocked: same reply")
        await passage.scope.wait(self._require_free(locks))
        if self.guard and (denial := self.guard(passage)):
            raise denial
        await passage.decide()
        origin = drafts.Origin(
            turn.conversation.id, turn.id, None if self.guard is None else call.id
        )
        return await drafts.draft(passage, origin, locks), await drafts.is_automatic(passage)

    def _refuse_repeat(self, tool: BoundTool, arguments: dict[str, Any]) -> None:
        turn, same = self.turn, digest(arguments)
        for record in [*turn.records.values(), *turn.drafts]:
            if record.tool == tool.name and digest(record.arguments) == same:
                if record in turn.drafts:
                    raise Denial(
                        "blocked", "This same call is already proposed.", "blocked: same reply"
                    )
                if record.state == "pending" or (
                    record.state == "succeeded" and record.turn == turn.id
                ):
                    raise _Repeat(record)

    async def _require_free(self, locks: list[str]) -> None:
        turn = self.turn
        if holder := await turn.office.holder(turn.user, locks):
            if holder.requester == turn.user:
                turn.report(holder)
            raise Denial("blocked", _UNSETTLED, f"blocked: {holder.id}")

    async def _act(self, call: ToolCall, draft: StoredProposal) -> None:
        """Run a write that needs no approval."""
        turn, office = self.turn, self.turn.office
        self._answer(turn.history.open_calls())
        record = await turn.checkpoint(draft)
        with turn.session.acting():
            verdict = await execute(office, record, turn.user, automatic=True)
        if verdict.held_by:
            # Left pending, it could be approved later by a user who never saw it.
            outcome = Outcome("superseded", cause=verdict.held_by)
            turn.note(
                await office.store.write(
                    lambda tx: office.ledger.decide(tx, record, outcome, None, told=True)
                )
            )
            raise Denial(
                verdict.held_by, _UNSETTLED if verdict.held_by == "blocked" else "Not run."
            )
        self.handed_off = verdict.record.handoff is not None
        if verdict.requoted:
            turn.report(verdict.record)
        self._report(call, verdict.requoted or verdict.record, own=True)

    async def _approve(self, call: ToolCall, record: StoredProposal) -> None:
        """The user agreed and said more, and what they said hasn't changed the model's call."""
        turn = self.turn
        self._answer(turn.history.open_calls())
        turn.agreed, turn.kept, turn.id = None, [], record.turn
        verdict = await turn.decide(record, yes=True)
        self.handed_off = verdict.record.handoff is not None
        if verdict.requoted:
            turn.report(verdict.record)
        record = verdict.requoted or verdict.record
        self._report(call, record, own=record.state not in OPEN)

    def _report(self, call: ToolCall, record: StoredProposal, *, own: bool) -> None:
        self.turn.report(record)
        waits = record.state in OPEN
        self.waits |= waits
        # The result of a call that is still open is written when the history is next sent.
        meaning = context.meaning(record) if own or waits else _ONCE
        text = None if waits and own else context.result_of(record, meaning)
        if text:
            self.turn.note(record)
        result = Call(record.tool, record.arguments, record.state, record.result, meaning)
        self._finish(call, result, text)

    def _deny(self, call: ToolCall, sent: Any, denial: Denial) -> None:
        turn, tool = self.turn, self.turn.office.tools.get(call.name)
        self.denial = denial
        if isinstance(denial, Question):
            self.question = denial
        if isinstance(denial.refusal, Handoff):
            self.handed_off, self.handoff = True, clean(denial.refusal.summary)
        if denial.refusal and denial.message and tool and not tool.options.trusted:
            turn.memory.tainted = True
        self._audit(call, denial.cause)
        arguments = call.arguments[:1000] if sent is None else sent
        result = Call(call.name, arguments, denial.status, message=denial.message)
        self._finish(
            call, result, context.result(denial.status, message=denial.message or "Not done.")
        )

    def _audit(self, call: ToolCall, detail: str) -> None:
        self.turn.audit("call", detail, call.id, call.name[:64], began=self._began.get(call.id))

    def _finish(self, call: ToolCall, result: Call, text: str | None) -> None:
        self._results[call.id] = result, text
        self.turn.emit(result)
