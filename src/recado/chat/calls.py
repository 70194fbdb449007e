"""One round of calls: reads together, then writes in order, each through the gate."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from recado.actions import calls, reports
from recado.actions.gate import Denial, PreparedCall
from recado.actions.locking import own_lock
from recado.actions.results import CallResult, Data, Denied, Executed, Origin, Proposed, Repeated
from recado.actions.taint import is_proposed
from recado.chat import prompt
from recado.chat.guard import Question
from recado.chat.loose_ends import supersede
from recado.chat.turn import Turn
from recado.messages import Message, ToolCall, result_text
from recado.proposals import OPEN, StoredProposal
from recado.replies import Call, Calling

_LATER = "Not run, as another change comes first. Call it again once that one is done."
_ONCE = (
    "This same call already ran in this turn, so it was not run again: it took effect once. "
    "To have it twice, the user must ask again."
)


def waits(result: CallResult) -> bool:
    """Whether its write is pending, uncertain or running, so that the model isn't asked again."""
    return reports.call_of(result).status in OPEN


def question_in(result: CallResult) -> Question | None:
    match result:
        case Denied(denial=Question() as question):
            return question
        case _:
            return None


class Round:
    """`guard` is None when the application made the call, and so meant what it sent."""

    def __init__(self, turn: Turn, guard: Callable[[PreparedCall], Denial | None] | None) -> None:
        self._turn = turn
        self._guard = guard
        # What the model had read when it wrote these calls is what could have swayed them.
        self._tainted = turn.state.tainted
        self._locks: set[str] = set()
        self._results: list[CallResult] = []
        self._answers: dict[str, tuple[Call, str | None]] = {}  # With the model's text, by call.

    async def run(self, made: Sequence[ToolCall]) -> list[CallResult]:
        """The results, in the order in which they came."""
        turn = self._turn
        allowed = made[: turn.budget.calls_left]
        turn.budget.tool_calls += len(made)
        for call in made[len(allowed) :]:
            denial = Denial("blocked", "Not run: too many calls.", "blocked: tool_calls")
            self._record(call, calls.refuse(call, denial), None)
        reads = [call for call in allowed if not self._is_proposed(call)]
        try:
            if len(reads) == 1:
                await self._one(reads[0])
            elif reads:
                await asyncio.gather(*map(self._one, reads))
            for call in filter(self._is_proposed, allowed):
                await self._one(call)
        finally:
            self._add_to_history(made)
            finished = [self._answers[call.id] for call in made if call.id in self._answers]
            turn.calls += [call for call, _ in finished]
        turn.budget.note_round([(call.tool, call.arguments, text) for call, text in finished])
        return self._results

    async def _one(self, call: ToolCall) -> None:
        began = time.monotonic()
        work = self._write(call) if self._is_proposed(call) else self._submit(call)
        self._record(call, await calls.traced(self._turn.runtime, call, work), began)

    async def _submit(self, call: ToolCall, earlier: Sequence[StoredProposal] = ()) -> CallResult:
        turn = self._turn
        origin = Origin(turn.user, turn.conversation.id, turn.id, self._id_of(call), self._tainted)
        return await calls.submit(
            turn.runtime,
            origin,
            call,
            earlier=earlier,
            screen=self._screen,
            announce=lambda tool, sent: turn.emit(Calling(tool, sent)),
        )

    async def _write(self, call: ToolCall) -> CallResult:
        turn = self._turn
        if any(question_in(it) or reports.handoff_in(it) is not None for it in self._results):
            return calls.refuse(call, Denial("blocked", "Not run: the turn ended first."))
        await turn.lease.heed_stop()
        earlier = [
            each
            for each in turn.records.values()
            if each.state == "pending" or (each.state == "succeeded" and each.turn == turn.id)
        ]
        match result := await self._submit(call, [*earlier, *turn.drafts]):
            case Repeated(record) if record in turn.drafts:
                message = "This same call is already proposed."
                return calls.refuse(call, Denial("blocked", message, "blocked: same reply"))
            case Repeated(record) if record.id == turn.agreed:
                turn.audit("call", f"repeat: {record.id}", call.id, call.name)
                return await self._approve(record)
            case Proposed():
                return await self._take(call, result)
            case _:
                return result

    def _screen(self, call: PreparedCall, locks: list[str]) -> Denial | None:
        if self._locks.intersection(locks):
            return Denial("blocked", _LATER, "blocked: same reply")
        return self._guard(call) if self._guard else None

    async def _take(self, call: ToolCall, proposed: Proposed) -> CallResult:
        """Run a new proposal now, or keep it for the reply."""
        turn, runtime, draft = self._turn, self._turn.runtime, proposed.record
        if turn.kept:  # The model has taken the message for a different request.
            await supersede(turn)
        self._locks |= set(draft.locks) - {own_lock(runtime.tools[draft.tool], turn.user)}
        if proposed.automatic:
            self._add_to_history(turn.history.open_calls())
            record = await turn.checkpoint(draft)
            with turn.lease.acting():
                return await calls.run_automatic(runtime, record)
        pending = len(turn.drafts) + sum(each.state == "pending" for each in turn.reported.values())
        if runtime.limits.proposals is not None and pending >= runtime.limits.proposals:
            return calls.refuse(call, Denial("blocked", _LATER, "blocked: proposals"))
        turn.drafts.append(draft)
        return proposed

    async def _approve(self, record: StoredProposal) -> Executed:
        """The user agreed and said more, and the model has kept its call as it was."""
        turn = self._turn
        self._add_to_history(turn.history.open_calls())
        turn.agreed, turn.kept, turn.id = None, [], record.turn
        result = await turn.decide(record, yes=True)
        return Executed(result.record, result.requoted)

    def _record(self, call: ToolCall, result: CallResult, began: float | None) -> None:
        """Tell the audit trail, the user and the model what came of a call."""
        turn, made, text = self._turn, reports.call_of(result), None
        if (detail := reports.audit_detail(result)) is not None:
            loaded = result.resources if isinstance(result, Data) else ()
            turn.audit(
                "call",
                detail,
                call.id,
                call.name[:64],
                began=began,
                resources=loaded,
                refusal=reports.refusal_in(result),
            )
        shown = [] if isinstance(result, Proposed) else reports.records_in(result, turn.user)
        for record in shown:
            turn.report(record)
        match result:
            case Data():
                turn.show_model(result)
                text = result_text(made.status, made.data)
            case Denied(withdrawn=withdrawn):
                turn.show_model(withdrawn or result)
                text = result_text(made.status, message=made.message or "Not done.")
            case Executed() if waits(result) and shown[-1].call == self._id_of(call):
                pass  # As for a proposal, its result is written when the history is next sent.
            case Executed() | Repeated():
                if isinstance(result, Repeated) and not waits(result):
                    made = replace(made, message=_ONCE)
                turn.show_model(shown[-1])
                text = prompt.result_of(shown[-1], made.message)
        self._results.append(result)
        turn.denials += reports.denials_in(result)
        self._answers[call.id] = made, text
        turn.emit(made)

    def _add_to_history(self, made: Sequence[ToolCall]) -> None:
        """The results so far, in the order of the calls."""
        if self._guard is not None:
            unanswered = {call.id for call in self._turn.history.open_calls()}
            for call in made:
                if call.id in unanswered and (text := self._answers.get(call.id, (None, None))[1]):
                    self._turn.history.add(Message("tool", text, answers=call.id))

    def _is_proposed(self, call: ToolCall) -> bool:
        tool = self._turn.runtime.tools.get(call.name)
        return tool is not None and is_proposed(tool, tainted=self._tainted)

    def _id_of(self, call: ToolCall) -> str | None:
        return None if self._guard is None else call.id
