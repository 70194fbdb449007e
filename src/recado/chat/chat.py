"""The ways into a turn: a message, a fixed call, and going on after an approval."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from recado import spans
from recado.actions import decisions, repeats, reports
from recado.actions.available import ToolFilter
from recado.actions.choices import listings
from recado.actions.results import ApprovalResult, Denied
from recado.actions.runtime import Runtime
from recado.chat import prompt
from recado.chat.calls import Round
from recado.chat.confirmations import Confirmations
from recado.chat.guard import Guard
from recado.chat.lease import Leases, Opening
from recado.chat.loop import Loop
from recado.chat.loose_ends import MISSED, handed_back, report_unheard, supersede
from recado.chat.replay import replay
from recado.chat.strict import Replies
from recado.chat.turn import Emit, Ending, Turn, ignore
from recado.errors import Conflict, NotFound, StoreError
from recado.messages import ToolCall
from recado.models.protocol import Model
from recado.models.routing import Router
from recado.proposals import OPEN, StoredProposal
from recado.replies import Reply, Started, Text, Thread
from recado.store import proposals
from recado.text import clean, digest
from recado.tools.hooks import Hook
from recado.user import User

log = logging.getLogger("recado")
INSTRUCTIONS_SECONDS = 30


class Chat:
    def __init__(
        self,
        runtime: Runtime,
        model: Model | Router,
        instructions: str | Hook,
        *,
        guards: Sequence[Guard],
        checks: Sequence[Hook],
        replies: Replies | None,
    ) -> None:
        self.runtime = runtime
        self.leases = Leases(runtime)
        self._model = model
        self._instructions = instructions
        self._guards = guards
        self._new_loop = partial(Loop, guards=guards, checks=checks, replies=replies)
        self._tools = ToolFilter(runtime.tools, runtime.runner, [replies.spec] if replies else [])
        self._closing = False

    async def ask(
        self,
        text: str,
        user: User,
        conversation: str | Thread | None,
        shown: list[str] | None,
        facts: str | None,
        key: str | None,
        emit: Emit,
    ) -> Reply:
        instructions = self._instructions if isinstance(self._instructions, str) else None
        opening = Opening(user, conversation, digest(text), key, instructions, text)
        return await self._turn(opening, emit, partial(self._hear, text, shown, facts))

    async def call(self, call: ToolCall, user: User, key: str | None) -> Reply:
        """The application's own call, in a new conversation that the user can go on with."""
        opening = Opening(user, None, repeats.name_of(call), key)
        return await self._turn(opening, ignore, partial(self._call, call))

    async def approve(self, id: str, user: User, emit: Emit) -> Reply:
        """After its requester's approval has succeeded, the turn that proposed it goes on."""
        runtime = self.runtime
        result = await decisions.approve(runtime, user, id, in_chat=True)
        if _goes_on(result, user):
            record = result.record
            try:
                opening = Opening(user, record.conversation, None)
                return await self._turn(opening, emit, partial(self._resume, record))
            except (Conflict, NotFound, StoreError):
                # The conversation is busy, and its model will hear of this. The receipt stands.
                with contextlib.suppress(StoreError):
                    await runtime.store.write(partial(runtime.transitions.tell, record=record))
        return await decisions.answer_approver(runtime, user, result)

    async def close(self) -> None:
        """Stop the turns that still run, and store them. Claimed effects finish first."""
        self._closing = True
        await self.leases.stop()
        await self.runtime.background.finish_started()

    async def _turn(
        self, opening: Opening, emit: Emit, work: Callable[[Turn], Awaitable[Ending]]
    ) -> Reply:
        by_model = opening.message is not None or opening.digest is None
        with spans.span("invoke_agent" if by_model else "invoke_workflow") as span:
            if opening.message is not None:
                span.message("gen_ai.input.messages", "user", opening.message)
            reply = await self._run(opening, emit, work)
            span.message("gen_ai.output.messages", "assistant", reply.text)
            span.set(
                {
                    "gen_ai.provider.name": self._model.provider if by_model else None,
                    "gen_ai.agent.name": self.runtime.name,
                    "gen_ai.conversation.id": reply.conversation,
                    "recado.reply.status": reply.status,
                }
            )
            if reply.stop_reason not in (None, "handoff"):
                span.fail(reply.stop_reason)
            return reply

    async def _run(
        self, opening: Opening, emit: Emit, work: Callable[[Turn], Awaitable[Ending]]
    ) -> Reply:
        """Every turn ends here, within its time, and with its lease released."""
        lease = await self.leases.begin(opening)
        if isinstance(lease, str):
            return repeats.stored_reply(self.runtime, lease)
        turn = Turn(self.runtime, opening, lease, emit)
        try:
            ending = await self._within_time(turn, work)
        except BaseException:
            lease.leaving = asyncio.Event()
            self.runtime.background.spawn(
                self.leases.end(lease, turn.abandoning(), turn.history.size)
            )
            raise
        reply = turn.reply(ending)
        try:
            finish = turn.finishing(ending, reply)
            reply = await self.leases.end(lease, finish, turn.history.size)
        except (StoreError, Conflict):
            if not reply.receipts:
                raise
            log.exception("The turn could not be stored. Its receipts are delivered.")
            turn.drafts = []
            return turn.reply(Ending(turn.runtime.phrases.say(turn.user, "stopped"), "store"))
        for proposal in reply.proposals:
            emit(proposal)
        if ending.stop_reason or any(not each.confirmable for each in reply.proposals):
            await self.runtime.outbox.deliver(reply.conversation)
        return reply

    async def _within_time(self, turn: Turn, work: Callable[[Turn], Awaitable[Ending]]) -> Ending:
        turn.emit(Started(turn.conversation.id))
        if self._closing:
            return turn.end_saying("stopped", "closed")
        try:
            async with asyncio.timeout(self.runtime.limits.seconds) as timer:
                turn.lease.timer = timer
                try:
                    return await work(turn)
                finally:
                    turn.lease.timer = None
        except TimeoutError:
            if not timer.expired():
                raise
            reason = "closed" if self._closing else "seconds"
        except Exception:
            if not any(record.state != "pending" for record in turn.reported.values()):
                raise
            log.exception("The turn failed. Its receipts are delivered.")
            reason = "error"
        for id in turn.acted_on:  # A write that is under way goes on, and the user is told.
            if id not in turn.reported and id in turn.records:
                record = await self.runtime.store.read(
                    partial(proposals.reload, record=turn.records[id])
                )
                turn.report(record.but(state="executing") if record.state == "pending" else record)
        return turn.end_saying("stopped", reason)

    async def _hear(
        self, text: str, shown: list[str] | None, facts: str | None, turn: Turn
    ) -> Ending:
        # The yes that set that flag may be this one, cut short before it approved anything.
        after_yes = turn.state.just_approved and not turn.lease.repeats
        confirmations = Confirmations(turn, shown, after_yes=after_yes)
        decision = confirmations.read(text, self._guards)
        if await replay(turn, may_answer=decision != "supersede"):
            return Ending()
        report_unheard(turn)
        turn.said, turn.facts = text, facts
        if turn.conversation.handoff is not None:
            await supersede(turn)
            turn.state.unanswered = [*turn.state.unanswered, text][-MISSED:]
            return Ending(stop_reason="handoff")
        turn.state.just_approved = False
        match decision:
            case "approve" | "reject":
                return await self._decide(turn, confirmations, yes=decision == "approve")
            case "remind":
                confirmations.keep()
                return await confirmations.show_again(Ending())
            case "keep" | "approve_if_repeated":
                confirmations.keep(agreed=decision == "approve_if_repeated")
            case "supersede":
                await supersede(turn)
        return await confirmations.show_again(await self._answer(turn, text))

    async def _answer(self, turn: Turn, text: str) -> Ending:
        loop = await self._loop(turn)
        turn.close_open_calls()
        news = [each for each in turn.records.values() if each.model_saw != each.state]
        for record in news:
            turn.show_model(record)
        pending = prompt.AGREED if turn.agreed else prompt.STILL_PENDING if turn.kept else None
        facts = [turn.facts, *await handed_back(turn), pending]
        listed = loop.listings.values()
        turn.history.open_turn(
            partial(prompt.user_message, text, turn.user, turn.language_line, listed, news, facts)
        )
        for listing in loop.listings.values():
            turn.show_model(listing)
        turn.options, turn.state.options = turn.state.options, []
        loop.fit_history()
        return await loop.run()

    async def _decide(self, turn: Turn, confirmations: Confirmations, *, yes: bool) -> Ending:
        """Act on a typed yes or no. A yes to several stops at the first that doesn't succeed."""
        if not (records := confirmations.answered(yes=yes)):
            return confirmations.show()
        while records:
            result = await turn.decide(records.pop(0), yes=yes)
            if not records and _goes_on(result, turn.user):
                return await self._resume(result.record, turn)
            for each in filter(None, (result.record, result.requoted)):
                turn.report(each)
            if yes and result.record.state != "succeeded":
                break
        for each in records:
            turn.report(each)
        ending = Ending(*reports.remark_on(turn.runtime.receipts, result, turn.user))
        if ending.text:
            turn.emit(Text(ending.text))
        return ending

    async def _resume(self, record: StoredProposal, turn: Turn) -> Ending:
        """After a success the model goes on with the turn that proposed it, if that still waits."""
        turn.id = record.turn
        turn.report(record)
        waiting = any(r.turn == record.turn and r.state in OPEN for r in turn.records.values())
        still_open = any(call.id == record.call for call in turn.history.open_calls())
        was_kept = record.confirmable and record.model_saw == "pending"
        if waiting or not (still_open or was_kept) or turn.conversation.handoff is not None:
            turn.shows = False
            return Ending()
        loop = await self._loop(turn)
        turn.close_open_calls()
        if not still_open:
            turn.show_model(record)
            turn.history.add_as_user(prompt.update(record, turn.language_line))
        return await loop.run()

    async def _call(self, call: ToolCall, turn: Turn) -> Ending:
        if await replay(turn):
            return Ending()
        report_unheard(turn)
        [result] = await Round(turn, None).run([call])
        if handoff := Ending.of_handoff([result]):
            return handoff._replace(text=turn.runtime.phrases.say(turn.user, "handoff"))
        if isinstance(result, Denied):
            return Ending(reports.explain(turn.runtime.receipts, result.denial, turn.user))
        return Ending()

    async def _loop(self, turn: Turn) -> Loop:
        runner, user, conversation = self.runtime.runner, turn.user, turn.conversation
        if conversation.instructions is None:
            if isinstance(text := self._instructions, Hook):
                text = await runner.call(text, user, {}, INSTRUCTIONS_SECONDS)
            conversation.instructions = turn.new_instructions = clean(str(text))
        available = await self._tools.to(user)
        listed = await listings(runner, available, user, self.runtime.limits.result_size)
        return self._new_loop(turn, self._model, available, listed)


def _goes_on(result: ApprovalResult, user: User) -> bool:
    record = result.record
    succeeded = result.won and record.state == "succeeded"
    return succeeded and user == record.requester and record.pauses_turn
