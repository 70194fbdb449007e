"""The one loop: ask the model, put its calls through the gate, review its prose, until an end."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic_core import from_json

from recado.actions import receipts
from recado.chat import context
from recado.chat.budget import REASKS, Spent
from recado.chat.calls import Round
from recado.chat.choices import Listing
from recado.chat.coach import Coach
from recado.chat.copying import refusal_of
from recado.chat.inference import Inference
from recado.chat.offers import AvailableTools
from recado.chat.review.citations import Citations
from recado.chat.review.evidence import Evidence, Try
from recado.chat.review.reviewer import UNSUPPORTED, Draft, Review
from recado.chat.review.strict import REPLY
from recado.chat.setup import Setup
from recado.chat.turn import Ending, Turn, ignore
from recado.messages import Message
from recado.models.protocol import Completion, Model, ModelError
from recado.replies import Text
from recado.tools.resource import Resource
from recado.words import say

_FLAWS = {
    "truncated": "it was cut off, and none of its calls ran. Be briefer.",
    "filtered": "it was filtered, and none of its calls ran.",
    "refused": "it was a refusal. Say briefly what you can help with.",
    "malformed": "its tool call could not be read. Make the call again, properly.",
    "empty": "it was empty. Answer the user, or call a tool.",
}


class Loop:
    def __init__(
        self, turn: Turn, setup: Setup, offer: AvailableTools, listings: dict[Resource, Listing]
    ) -> None:
        self.turn = turn
        self.setup = setup
        self.listings = listings
        self._review = Review(
            setup.reviews_claims,
            setup.checks,
            turn.office.runner,
            turn.user,
            self._evidence,
            self._values,
        )
        self._gathered: Evidence | None = None
        self._writes, self._searches = offer.writes, offer.searches
        self._inference = Inference(
            turn,
            setup.model,
            offer,
            Coach(turn, offer, listings),
            self._new_draft,
            streamed=turn.emit is not ignore and not setup.replies,
        )

    async def run(self) -> Ending:
        turn, budget, history = self.turn, self.turn.budget, self.turn.history
        while not (spent := budget.spent()):
            try:
                completion, draft, model = await self._ask_model()
            except ModelError as error:
                return turn.end_saying("no_model", error.reason)
            except Spent as limit:
                return turn.end_saying("stopped", str(limit))
            message, flaw = completion.message, completion.flaw

            if message.calls and not flaw:
                if budget.overrun:
                    return turn.end_saying("stopped", budget.overrun)
                if ending := await self._call_tools(message, draft.text, model):
                    return ending
            elif draft.objection and not flaw:
                budget.objections += 1
                turn.audit(
                    "review", "unsupported claim" if draft.objection == UNSUPPORTED else "withheld"
                )
                if budget.objections > 1 or budget.spent():
                    return self._own_statement(draft.objection)
                history.add(*context.correction(draft.objection, turn.user))
            elif not flaw and (draft.text or turn.reported):  # After a receipt, silence will do.
                draft.credit()
                text = draft.text
                history.add(
                    Message("assistant", text, opaque=message.opaque) if text else context.PAUSE
                )
                return Ending(text)
            else:
                budget.flaws += 1
                if budget.flaws > REASKS:
                    return turn.end_saying("no_model", f"reply_{flaw or 'empty'}")
                history.add(*context.correction(_FLAWS[flaw or "empty"], turn.user))
        return turn.end_saying("stopped", spent)

    def fit_history(self) -> None:
        self.turn.history.fit(self.turn.office.limits.history_size)

    def _new_draft(self) -> Draft:
        review = self._review
        if self._searches and review.claims and not self.setup.replies:
            review = replace(
                review, citations=Citations(self._searches, self.turn.history.messages)
            )
        return Draft(review, self.turn.emit)

    async def _ask_model(self) -> tuple[Completion, Draft, Model]:
        await self.turn.session.heed_stop()
        self._gathered = None
        completion, model = await self._inference.complete()
        self.turn.budget.model_calls += 1
        draft = self._inference.draft
        if self.setup.replies and not completion.flaw:
            completion = await self._pick_template(completion, draft)
        elif not completion.flaw:
            await draft.finish(completion.message.text)
        return completion, draft, model

    async def _pick_template(self, completion: Completion, draft: Draft) -> Completion:
        """The model's own prose is dropped. A pick counts only once its other calls have run."""
        message, strict = completion.message, self.setup.replies
        calls = tuple(call for call in message.calls if call.name != REPLY)
        if strict and not calls and (message.calls or message.text.strip()):
            try:
                name = (
                    from_json(message.calls[0].arguments)["template"]
                    if message.calls
                    else message.text.strip()
                )
            except (ValueError, LookupError, TypeError):
                name = None
            try:
                await draft.finish(strict.fill(name, self._results(), self.turn.user))
            except LookupError as hint:
                draft.objection = str(hint)
        return replace(completion, message=replace(message, text="", calls=calls))

    async def _call_tools(self, message: Message, preamble: str, model: Model) -> Ending | None:
        turn = self.turn
        calls = turn.history.with_own_ids(message.calls)
        turn.history.add(Message("assistant", preamble, calls, opaque=message.opaque))
        round = Round(turn, self.listings, model.guesses)
        await round.run(calls)
        if round.handed_off:
            return replace(turn.end_saying("handoff", "handoff"), handoff=round.handoff)
        if round.waits:
            return Ending()
        if round.question:
            turn.memory.options = round.question.options
            return self._end_with(round.question.text)
        own = [each for each in turn.calls[-len(calls) :] if each.tool not in self._searches]
        if model.guesses and len(own) == 1 and (text := refusal_of(own[0], turn, self.listings)):
            return self._end_with(text)
        return None

    def _end_with(self, text: str) -> Ending:
        """Code's own words, which the model will take for its own."""
        self.turn.history.add(Message("assistant", text))
        self.turn.emit(Text(text))
        return Ending(text)

    def _own_statement(self, objection: str) -> Ending:
        changed = any(record.state != "pending" for record in self.turn.reported.values())
        claimed = objection == UNSUPPORTED or self.setup.replies
        phrase = "no_more" if changed else "no_change" if claimed else "no_answer"
        return self._end_with(say(self.turn.user, phrase))

    def _evidence(self) -> Evidence:
        if self._gathered is None:
            turn, writes = self.turn, self._writes
            self._gathered = Evidence(
                writes,
                (each for each in self._tries() if each.tool in writes),
                # A policy on cancelling doesn't show that anything was cancelled.
                (each for each in self._reads() if each[0] not in self._searches),
                turn.history.asked,
                [call.message for call in turn.calls if call.status == "refused"],
            )
        return self._gathered

    def _reads(self) -> Iterator[tuple[str, Any]]:
        yield from ((each.name, each.shown) for each in self.listings.values() if each.choices)
        yield from self.turn.history.results()[0]
        for record in self.turn.records.values():
            if record.tool not in self._writes and record.result:
                yield record.tool, record.result

    def _tries(self) -> Iterator[Try]:
        """Stored proposals; then what the gate stopped, which has none; then this turn's calls."""
        turn = self.turn
        _, refused = turn.history.results(limit=0)
        yield from [
            Try(
                record.tool,
                record.state == "succeeded",
                record.turn == turn.id or record.id in turn.reported,
                [record.arguments, record.summary, record.result, record.words],
                receipts.receipt(record).text,
            )
            for record in turn.records.values()
        ]
        latest = {call.tool: call for call in turn.calls}
        stopped = {tool: None for tool in refused if tool not in latest}
        stopped |= {
            tool: call.arguments for tool, call in latest.items() if call.status != "succeeded"
        }
        yield from (Try(tool, False, tool in latest, facts) for tool, facts in stopped.items())

    def _results(self) -> dict[str, Any]:
        """Each tool's latest result in this turn, if that was a success."""
        turn = self.turn
        own = [record for record in turn.records.values() if record.turn == turn.id]
        latest: dict[str, tuple[str, Any]] = {r.tool: (r.state, r.result) for r in own}
        latest |= {call.tool: (call.status, call.data) for call in turn.calls}
        return {
            tool: data
            for tool, (status, data) in latest.items()
            if status in ("success", "succeeded")
        }

    def _values(self) -> dict[str, Any]:
        settled = [receipts.receipt(r) for r in self.turn.reported.values() if r.state != "pending"]
        return {"calls": self.turn.calls, "receipts": settled}
