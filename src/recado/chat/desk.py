"""The ways into a turn: a message, a fixed call, and going on after an approval."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from recado import spans
from recado.actions import receipts
from recado.actions.execute import ApprovalResult
from recado.actions.gate import Denial, as_json
from recado.actions.office import Office
from recado.actions.outbox import Outbox
from recado.chat import context
from recado.chat.calls import Round
from recado.chat.choices import listings
from recado.chat.confirmations import Confirmations, show_again
from recado.chat.lease import Leases, Opening
from recado.chat.loop import Loop
from recado.chat.loose_ends import handed_back, recall, supersede
from recado.chat.offers import Offers
from recado.chat.replay import stored_reply
from recado.chat.setup import Setup
from recado.chat.turn import Emit, Ending, Turn, ignore
from recado.errors import Conflict, StoreError
from recado.lang import say
from recado.messages import ToolCall
from recado.proposals import OPEN, StoredProposal
from recado.replies import Reply, Started, Text, Thread
from recado.store import proposals
from recado.text import clean, digest
from recado.tools.hooks import Hook
from recado.user import User

log = logging.getLogger("recado")
_PHRASES = {
    "unknown_tool": "invalid",
    "invalid_arguments": "invalid",
    "denied": "not_allowed",
    "refused": "error",
}


class Chat:
    def __init__(self, office: Office, setup: Setup, post: Outbox) -> None:
        self.office = office
        self.setup = setup
        self.post = post
        self.sessions = Leases(office)
        self.offers = Offers(office, [setup.replies.spec] if setup.replies else [])
        self._closing = False

    async def ask(
        self,
        text: str,
        user: User,
        conversation: str | Thread | None,
        shown: str | None,
        facts: str | None,
        key: str | None,
        emit: Emit,
    ) -> Reply:
        instructions = self.setup.instructions if isinstance(self.setup.instructions, str) else None
        opening = Opening(user, conversation, digest(text), key, instructions, text)
        return await self._turn(opening, emit, partial(self._hear, text, shown, facts))

    async def call(
        self,
        tool: str,
        arguments: Any,
        user: User,
        key: str | None,
        thread: Thread | None = None,
        *,
        guest: bool = False,
    ) -> Reply:
        call = ToolCall("call", clean(str(tool))[:200], as_json(arguments))
        opening = Opening(user, thread, digest(call.name, json.loads(call.arguments)), key)
        return await self._turn(opening, ignore, partial(self._call, call, guest))

    async def go_on(self, record: StoredProposal, user: User, emit: Emit) -> Reply:
        """After its requester's approval has succeeded, the turn that proposed it continues."""
        opening = Opening(user, record.conversation, None)
        return await self._turn(opening, emit, partial(self._resume, record))

    async def close(self) -> None:
        """Stop the turns that still run, and store them. Claimed effects finish first."""
        self._closing = True
        await self.sessions.stop()
        await self.office.drain()

    async def deliver(self, conversation: str) -> None:
        """Hand over what is in the outbox now. Recovery does it otherwise."""
        try:
            await self.post.flush(conversation)
        except StoreError:
            log.exception("The outbox could not be read.")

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
                    "gen_ai.provider.name": self.setup.model.provider if by_model else None,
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
        session = await self.sessions.begin(opening)
        if isinstance(session, str):
            return stored_reply(self.office, session)
        turn = Turn(self.office, opening, session, emit)
        try:
            ending = await self._within_time(turn, work)
        except BaseException:
            session.leaving = asyncio.Event()
            self.office.spawn(self.sessions.end(session, turn.abandoning(), turn.history.size))
            raise
        reply = turn.reply(ending)
        try:
            finish = turn.finishing(ending, reply)
            reply = await self.sessions.end(session, finish, turn.history.size)
        except (StoreError, Conflict):
            if not reply.receipts:
                raise
            log.exception("The turn could not be stored. Its receipts are delivered.")
            turn.drafts = []
            return turn.reply(Ending(say(turn.user, "stopped"), "store"))
        for proposal in reply.proposals:
            emit(proposal)
        if ending.stop_reason or any(not draft.confirmable for draft in turn.drafts):
            await self.deliver(reply.conversation)
        return reply

    async def _within_time(self, turn: Turn, work: Callable[[Turn], Awaitable[Ending]]) -> Ending:
        turn.emit(Started(turn.conversation.id))
        if self._closing:
            return turn.end_saying("stopped", "closed")
        try:
            async with asyncio.timeout(self.office.limits.seconds) as timer:
                turn.session.timer = timer
                try:
                    return await work(turn)
                finally:
                    turn.session.timer = None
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
                record = await self.office.store.read(
                    partial(proposals.reload, record=turn.records[id])
                )
                turn.report(record.but(state="executing") if record.state == "pending" else record)
        return turn.end_saying("stopped", reason)

    async def _hear(self, text: str, shown: str | None, facts: str | None, turn: Turn) -> Ending:
        # The yes that set that flag may be this one, cut short before it approved anything.
        after_yes = turn.memory.just_approved and not turn.session.repeats
        confirmations = Confirmations(turn, shown, after_yes=after_yes)
        decision = confirmations.read(text, self.setup.guards)
        if await recall(turn, may_answer=decision != "supersede"):
            return Ending()
        turn.said, turn.facts = text, facts
        if turn.conversation.handoff is not None:
            await supersede(turn)
            turn.memory.unanswered = [*turn.memory.unanswered, text][-20:]
            return Ending(stop_reason="handoff")
        turn.memory.just_approved = False
        match decision:
            case "approve" | "reject":
                return await self._decide(turn, confirmations, yes=decision == "approve")
            case "remind":
                confirmations.keep()
                return await show_again(turn, Ending())
            case "keep" | "approve_if_repeated":
                confirmations.keep(agreed=decision == "approve_if_repeated")
            case "supersede":
                await supersede(turn)
        return await show_again(turn, await self._answer(turn, text))

    async def _answer(self, turn: Turn, text: str) -> Ending:
        loop = await self._loop(turn)
        turn.close_open_calls()
        news = [each for each in turn.records.values() if each.noted != each.state]
        for record in news:
            turn.note(record)
        if turn.history.messages and turn.history.messages[-1].role != "assistant":
            turn.history.add(context.PAUSE)
        lists = [(f"{each.name} choices", each.shown) for each in loop.listings.values()]
        pending = context.AGREED if turn.agreed else context.STILL_PENDING if turn.kept else None
        facts = [turn.facts, *handed_back(turn), pending]
        turn.history.add(context.user_message(text, turn.user, lists, news, facts))
        turn.memory.tainted |= any(
            each.choices and not r.trusted for r, each in loop.listings.items()
        )
        turn.options, turn.memory.options = turn.memory.options, []
        loop.fit_history()
        return await loop.run()

    async def _decide(self, turn: Turn, confirmations: Confirmations, *, yes: bool) -> Ending:
        """Act on a typed yes or no."""
        if (record := confirmations.answered(yes=yes)) is None:
            return confirmations.show()
        verdict = await turn.decide(record, yes=yes)
        if goes_on(verdict, turn.user):
            return await self._resume(verdict.record, turn)
        for each in filter(None, (verdict.record, verdict.requoted)):
            turn.report(each)
        ending = ending_of(verdict, turn.user)
        if ending.text:
            turn.emit(Text(ending.text))
        return ending

    async def _resume(self, record: StoredProposal, turn: Turn) -> Ending:
        """After a success the model goes on with the turn that proposed it, if that still waits."""
        turn.id = record.turn
        turn.report(record)
        waiting = any(r.turn == record.turn and r.state in OPEN for r in turn.records.values())
        still_open = any(call.id == record.call for call in turn.history.open_calls())
        was_kept = record.confirmable and record.noted == "pending"
        if waiting or not (still_open or was_kept) or turn.conversation.handoff is not None:
            turn.shows = False
            return Ending()
        loop = await self._loop(turn)
        turn.close_open_calls()
        if not still_open:
            if turn.history.messages and turn.history.messages[-1].role != "assistant":
                turn.history.add(context.PAUSE)
            turn.note(record)
            turn.history.add(context.update(record, turn.user))
        return await loop.run()

    async def _call(self, call: ToolCall, guest: bool, turn: Turn) -> Ending:
        if guest:  # Whatever that agent has read may have swayed it.
            turn.memory.tainted = True
            turn.audit("guest", "another agent made this call")
        if await recall(turn):
            return Ending()
        round = Round(turn, None)
        await round.run([call])
        if round.handed_off:
            return Ending(say(turn.user, "handoff"), "handoff", round.handoff)
        return Ending(explain(round.denial, turn.user) if round.denial else "")

    async def _loop(self, turn: Turn) -> Loop:
        office, setup, conversation = self.office, self.setup, turn.conversation
        if conversation.instructions is None:
            given = setup.instructions
            text = (
                await office.runner.call(given, turn.user, {}, 30)
                if isinstance(given, Hook)
                else given
            )
            conversation.instructions = turn.new_instructions = clean(text)
        offer = await self.offers.to(turn.user)
        return Loop(turn, setup, offer, await listings(office, offer, turn.user))


def goes_on(verdict: ApprovalResult, user: User) -> bool:
    record = verdict.record
    return (
        verdict.won
        and record.state == "succeeded"
        and user == record.requester
        and bool(record.call)
    )


def ending_of(verdict: ApprovalResult, user: User) -> Ending:
    if verdict.record.handoff is not None:
        return Ending(say(user, "handoff"), "handoff")
    return Ending(say(user, verdict.held_by) if verdict.held_by else "")


def explain(denial: Denial, user: User) -> str:
    """A denial in words for the user, where no model is there to explain it."""
    if denial.refusal and denial.message:
        return receipts.reason(denial.message)
    return say(user, _PHRASES.get(denial.status, denial.status))
