"""`POST /v1/ag-ui`. A run answers the thread's interrupts, and then its newest message is a turn.

Of the client's messages only that one reaches the model: the history is the server's own.
"""

import contextlib
import logging
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError

from recado.actions import queries
from recado.assistant import Assistant
from recado.errors import Conflict, NotFound
from recado.proposals import Proposal, Receipt
from recado.replies import Conversation, Reply, Thread
from recado.server import routes, streams
from recado.server.admission import Admission
from recado.server.ag_ui_wire import Decision, Events, RunAnswer, RunInput, RunMessage, failure
from recado.text import clean, digest
from recado.user import User

log = logging.getLogger("recado")
ROOM = 10  # Times `body_size`, since clients send all of a thread's messages with each run.


def router_for(admission: Admission, assistant: Assistant) -> APIRouter:
    api = routes.router_for(admission, ROOM)

    @api.post("/ag-ui", response_class=Response, responses=streams.RESPONSES)
    async def run_ag_ui(request: Request, body: RunInput) -> Response:
        """One AG-UI run, with proposals as interrupts."""
        user = request.state.user

        async def work(write: streams.Write) -> bytes:
            return await _Run(assistant, user, body, Events(body, write)).perform()

        return await streams.relay(admission, user, work, failure)

    return api


class _Run:
    def __init__(self, assistant: Assistant, user: User, run: RunInput, events: Events) -> None:
        self.assistant = assistant
        self.user = user
        self.run = run
        self.events = events
        self.waiting: dict[str, Proposal] = {}  # The thread's open interrupts.

    async def perform(self) -> bytes:
        answers = {each.interrupt_id: each for each in self.run.resume or ()}
        message = self.run.take_newest()
        covered = False
        try:
            if answers or not message:
                thread = await self._read_thread()
                if message and not self._is_new(message, thread):
                    message = None
                if len(answers) < len(self.run.resume or ()):
                    raise Conflict("An interrupt is answered twice.", "invalid_resume")
                covered = await self._resume(answers, thread)
            if message:
                await self._ask(message, covered=covered)
        except Conflict as conflict:
            return self.events.refuse(str(conflict), conflict.state)
        return self.events.finish(list(self.waiting.values()), resumed=bool(answers))

    async def _read_thread(self) -> Conversation | None:
        with contextlib.suppress(NotFound):
            name = Thread(self.run.thread_id)
            thread = await self.assistant.conversation(name, user=self.user, limit=10)
            self.waiting = {
                each.id: each
                for each in sorted(thread.proposals, key=lambda each: each.id)
                if each.state == "pending" and each.confirmable
            }
            return thread
        return None

    def _is_new(self, message: RunMessage, thread: Conversation | None) -> bool:
        """A client that keeps no replies resumes with the very message that was interrupted."""
        if any(each.interrupt_id in self.events.held for each in self.run.resume or ()):
            return True
        said = [line.text for line in thread.lines if line.role == "user"] if thread else []
        return clean(message.text) not in said

    async def _ask(self, message: RunMessage, *, covered: bool) -> None:
        """With `covered`, whatever is open arose in this run, and nobody has been shown it."""
        run, text = self.run, message.text
        if not text and isinstance(message.content, list):  # The protocol forbids failing on it.
            self.events.say(self.assistant.actions.phrases.say(self.user, "no_answer"))
            return
        thread = Thread(run.thread_id, message.id and digest(message.id, text), supersedes=covered)
        key = digest("ag-ui", run.thread_id, run.run_id)
        # Only a resume decides: with `shown=""` a typed yes approves nothing.
        reply = await self.assistant.ask(
            text, thread, user=self.user, shown="", key=key, listen=self.events.listen
        )
        self.waiting.clear()
        self._show(reply)

    async def _resume(self, answers: dict[str, RunAnswer], thread: Conversation | None) -> bool:
        """Nothing is decided unless the whole list is sound. True if it covers all that is open."""
        decisions = [(await self._find(id, thread), _read(each)) for id, each in answers.items()]
        for id, (proposal, decision) in zip(answers, decisions, strict=True):
            if proposal is None and decision.approved:
                raise Conflict(f"This thread has no interrupt {id}.", "unknown_interrupt")
            if proposal is None:  # So that a client can leave those of a deleted conversation.
                log.warning("An AG-UI client declined an interrupt that its thread doesn't have.")
        missing = self.waiting.keys() - answers.keys()
        # A list that answers nothing open is a replay, and gets what has come of it since.
        if missing and self.waiting.keys() & answers.keys():
            raise Conflict(f"Also answer {', '.join(sorted(missing))}.", "partial_resume")
        self.events.held.update(answers)
        # Refusals come first, since the model goes on only when nothing else is pending.
        for proposal, decision in sorted(decisions, key=lambda each: each[1].approved):
            if proposal:
                await self._decide(proposal, decision)
        return not missing

    async def _find(self, id: str, thread: Conversation | None) -> Proposal | None:
        with contextlib.suppress(NotFound):
            found = self.waiting.get(id) or await self.assistant.proposal(id, user=self.user)
            was_asked = found.confirmable or self.user.id in found.approved_by
            if thread and found.conversation == thread.id and was_asked:
                return found
        return None

    async def _decide(self, proposal: Proposal, decision: Decision) -> None:
        assistant, user, events, id = self.assistant, self.user, self.events, proposal.id
        events.awaited[id] = id
        self.waiting.pop(id, None)
        try:
            if not decision.approved:
                return self._show(await assistant.reject(id, user=user, reason=decision.reason))
            if (edits := decision.edited_args) not in (None, proposal.arguments):
                key = digest("ag-ui", id, edits)  # A replay finds the same replacement.
                reply = await assistant.amend(id, edits or {}, user=user, key=key, whole=True)
                new = next(iter(reply.proposals), None)
                if not (new and new.id != id and await self._is_as_approved(new, edits, id)):
                    return await self._show_amended(reply, id)
                events.awaited[new.id] = events.awaited.pop(id)
                id = new.id
                self.waiting.pop(id, None)
            self._show(await assistant.approve(id, user=user, listen=events.listen))
        except Conflict as conflict:
            if conflict.state == "busy":
                raise
            events.listen(await assistant.receipt(id, user=user))  # It was decided elsewhere.

    async def _is_as_approved(self, new: Proposal, edits: Any, old: str) -> bool:
        """Whether the user has seen it all: no default, resolved day, terms or version came in."""
        then, now = await self.assistant.actions.runtime.store.read(
            lambda tx: [queries.find(tx, self.user, id) for id in (old, new.id)]
        )
        seen: dict[str, Any] = dict(then.versions)
        return (
            new.confirmable
            and _given(new.arguments) == _given(edits)
            and now.quote == then.quote
            and all(seen.get(key, version) == version for key, version in now.versions)
        )

    async def _show_amended(self, reply: Reply, old: str) -> None:
        """The edit was refused, or needs confirming. This may be the stored reply of a replay."""
        then = next(iter(reply.proposals), None)
        if then and then.id != old:
            self.events.receipt(Receipt(old, "superseded", ""))
        now = await self.assistant.receipt(then.id if then else old, user=self.user)
        if now.state == "pending":
            self._show(reply)
        else:
            self.events.listen(now)

    def _show(self, reply: Reply) -> None:
        self.events.reply(reply)
        self.waiting |= {each.id: each for each in reply.proposals if each.confirmable}


def _read(answer: RunAnswer) -> Decision:
    if answer.status == "cancelled":
        return Decision(approved=False)
    try:
        return Decision.model_validate(answer.payload)
    except ValidationError:
        message = 'A payload is {"approved": true or false}, and may have "editedArgs": {...}.'
        raise Conflict(message, "invalid_resume") from None


def _given(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}
