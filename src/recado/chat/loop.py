"""The one loop: ask the model, put its calls through the gate, review its prose, until an end."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic_core import from_json

from recado.actions.available import AvailableTools
from recado.actions.choices import Listing
from recado.actions.gate import Denial, PreparedCall
from recado.chat import prompt
from recado.chat.budget import REASKS, Spent
from recado.chat.calls import Round, question_in, waits
from recado.chat.guard import Guard, Objection, Reviewer, TurnView
from recado.chat.inference import Inference
from recado.chat.prose import OwnChecks, Prose
from recado.chat.strict import REPLY, Replies
from recado.chat.turn import Ending, Turn, ignore
from recado.messages import Message
from recado.models.protocol import Completion, Model, ModelError
from recado.models.routing import Router
from recado.replies import Text
from recado.tools.hooks import Hook
from recado.tools.resource import Resource

_FLAWS = {
    "truncated": "it was cut off, and none of its calls ran. Be briefer.",
    "filtered": "it was filtered, and none of its calls ran.",
    "refused": "it was a refusal. Say briefly what you can help with.",
    "malformed": "its tool call could not be read. Make the call again, properly.",
    "empty": "it was empty. Answer the user, or call a tool.",
}


class Loop:
    """`replies` are strict mode's templates, and `checks` the application's `review=` functions."""

    def __init__(
        self,
        turn: Turn,
        model: Model | Router,
        available: AvailableTools,
        listings: dict[Resource, Listing],
        *,
        guards: Sequence[Guard],
        checks: Sequence[Hook],
        replies: Replies | None,
    ) -> None:
        self.turn = turn
        self.listings = listings
        self._available = available
        self._guards = guards
        self._checks = checks
        self._replies = replies
        self._model = model

    async def run(self) -> Ending:
        turn, budget, history = self.turn, self.turn.budget, self.turn.history
        inference = Inference(
            turn,
            self._model,
            self._available,
            self._guards,
            self._view,
            self._new_prose,
            streamed=turn.emit is not ignore and not self._replies,
        )
        while not (spent := budget.spent()):
            try:
                completion, prose, model = await self._ask_model(inference)
            except ModelError as error:
                return turn.end_saying("no_model", error.reason)
            except Spent as limit:
                return turn.end_saying("stopped", str(limit))
            message, flaw = completion.message, completion.flaw

            if message.calls and not flaw:
                if budget.overrun:
                    return turn.end_saying("stopped", budget.overrun)
                if ending := await self._call_tools(message, prose.text, model):
                    return ending
            elif prose.objection and not flaw:
                budget.objections += 1
                claimed = prose.objection.kind == "claim"
                turn.audit("review", "unsupported claim" if claimed else "withheld")
                if budget.objections > 1 or budget.spent():
                    return self._own_statement(prose.text, prose.objection)
                history.add(*prompt.correction(prose.objection.reason, turn.language_line))
            elif not flaw and (prose.text or turn.reported):  # After a receipt, silence will do.
                prose.conclude()
                text = prose.text
                history.add(
                    Message("assistant", text, opaque=message.opaque) if text else prompt.PAUSE
                )
                return Ending(text)
            else:
                budget.flaws += 1
                if budget.flaws > REASKS:
                    return turn.end_saying("no_model", f"reply_{flaw or 'empty'}")
                history.add(*prompt.correction(_FLAWS[flaw or "empty"], turn.language_line))
        return turn.end_saying("stopped", spent)

    def fit_history(self) -> None:
        self.turn.history.fit(self.turn.runtime.limits.history_size)

    def _view(self, model: Model | None = None) -> TurnView:
        turn = self.turn
        return TurnView(
            turn.user,
            turn.runtime.phrases,
            self._available,
            self.listings,
            turn.conversation.instructions or "",
            turn.history.messages,
            turn.facts,
            turn.options,
            turn.calls,
            turn.records.values(),
            {id for id, it in turn.records.items() if it.turn == turn.id or id in turn.reported},
            model,
        )

    def _new_prose(self) -> Prose:
        return Prose(self._reviewers, self.turn.emit)

    def _reviewers(self) -> list[Reviewer]:
        turn, view = self.turn, self._view()
        found = [reviewer for guard in self._guards if (reviewer := guard.reviewer(view))]
        if checks := self._checks:
            found.append(OwnChecks(checks, turn.runtime.runner, turn.user, self._values()))
        return found

    async def _ask_model(self, inference: Inference) -> tuple[Completion, Prose, Model]:
        await self.turn.lease.heed_stop()
        completion, model = await inference.complete()
        self.turn.budget.model_calls += 1
        prose = inference.prose
        if not completion.flaw:
            view = self._view(model)
            for guard in self._guards:
                completion = guard.after_model(view, completion)
        if self._replies and not completion.flaw:
            completion = await self._pick_template(completion, prose)
        elif not completion.flaw:
            await prose.finish(completion.message.text)
        return completion, prose, model

    async def _pick_template(self, completion: Completion, prose: Prose) -> Completion:
        """The model's own prose is dropped. A pick counts only once its other calls have run."""
        message, strict = completion.message, self._replies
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
                await prose.finish(strict.fill(name, self._results(), self.turn.user))
            except LookupError as hint:
                prose.objection = Objection(str(hint))
        return replace(completion, message=replace(message, text="", calls=calls))

    async def _call_tools(self, message: Message, preamble: str, model: Model) -> Ending | None:
        turn = self.turn
        calls = turn.history.with_own_ids(message.calls)
        turn.history.add(Message("assistant", preamble, calls, opaque=message.opaque))
        results = await Round(turn, partial(self._before_write, model)).run(calls)
        if handoff := Ending.of_handoff(results):
            return handoff._replace(text=turn.end_saying("handoff").text)
        if any(map(waits, results)):
            # It has answered a question about a proposal, and made the same call again.
            return Ending(preamble if turn.kept and "?" not in preamble else "")
        if question := next(filter(None, map(question_in, results)), None):
            turn.state.options = question.options
            return self._end_with(question.text)
        view = self._view(model)
        for guard in self._guards:
            if text := guard.after_calls(view, turn.calls[-len(calls) :]):
                return self._end_with(text)
        return None

    def _before_write(self, model: Model, call: PreparedCall) -> Denial | None:
        view = self._view(model)
        denials = (guard.before_write(view, call) for guard in self._guards)
        return next(filter(None, denials), None)

    def _end_with(self, text: str) -> Ending:
        """Code's own words, which the model will take for its own."""
        self.turn.history.add(Message("assistant", text))
        self.turn.emit(Text(text))
        return Ending(text)

    def _own_statement(self, kept: str, objection: Objection) -> Ending:
        """What came before the sentence that failed stays, and code's words replace the rest."""
        turn = self.turn
        if objection.kind == "claim" or self._replies:
            changed = any(record.state != "pending" for record in turn.reported.values())
            phrase = "no_more" if changed else "no_change"
        else:
            phrase = "no_rest" if kept else "no_answer"
        rest = ("\n" if kept else "") + turn.runtime.phrases.say(turn.user, phrase)
        turn.history.add(Message("assistant", kept + rest))
        turn.emit(Text(rest))
        return Ending(kept + rest)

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
        settled = [
            self.turn.runtime.receipts.receipt(r)
            for r in self.turn.reported.values()
            if r.state != "pending"
        ]
        return {"calls": self.turn.calls, "receipts": settled}
