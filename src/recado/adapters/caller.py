"""What the adapters share: a guest that a host can use from any event loop, and its review."""

import asyncio
import threading
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from recado.actions.taint import is_proposed
from recado.api import Actions
from recado.errors import ConfigError
from recado.guest import Guest
from recado.lang.sentences import split
from recado.messages import result_text
from recado.replies import Call, Reply
from recado.tools.bound import BoundTool
from recado.tools.remote import Remote
from recado.tools.rules import anyone
from recado.user import User

T = TypeVar("T")
REMEMBERED_READS = 1000
# A host's history can be forged, so a read is evidence only as this process returned it.
_reads: WeakKeyDictionary[Actions, dict[tuple[User, str | None, str], Call]] = WeakKeyDictionary()
_reads_lock = threading.Lock()
ONE_AT_A_TIME = result_text(
    "refused", message="Not done: only one change can wait for approval at a time. Call this again."
)
_NO_RESULT = result_text(
    "interrupted", message="The user wrote again before this call returned. Its result is unknown."
)


@dataclass
class History:
    """What a host's model was given, and the ids of its calls. Its own words are left out."""

    known: list[Any] = field(default_factory=list)
    calls: list[str] = field(default_factory=list)  # Since the user's last message.
    earlier: list[str] = field(default_factory=list)

    def add_user_message(self, content: Any) -> None:
        self.known.append(content)
        self.earlier += self.calls
        self.calls = []


@dataclass(frozen=True)
class Caller:
    """A run's user, in the host's thread."""

    actions: Actions
    user: User
    thread: str | None
    trusted: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.user, User):
            raise TypeError(
                f"The user= function must return a recado.User, not {type(self.user).__name__}. "
                "Give every run its user, also when you resume it."
            )

    async def run(self, work: Callable[[Guest], Coroutine[Any, Any, T]]) -> T:
        """A host's blocking methods have loops of their own, so the work may change threads."""
        if _is_open_here(self.actions):
            return await self._as_guest(work)
        loop = self.actions.loop_thread.loop()
        future = asyncio.run_coroutine_threadsafe(self._as_guest(work), loop)
        return await asyncio.wrap_future(future)

    def run_sync(self, work: Callable[[Guest], Coroutine[Any, Any, T]]) -> T:
        thread = self.actions.loop_thread
        return thread.run(thread.loop(), self._as_guest(work))

    async def _as_guest(self, work: Callable[[Guest], Coroutine[Any, Any, T]]) -> T:
        trusted = self.trusted and self.thread is not None  # Only a thread remembers its taint.
        return await work(self.actions.guest(user=self.user, thread=self.thread, trusted=trusted))

    def result(self, reply: Reply, call_id: str) -> str:
        """What the model is told. A read is remembered for the review."""
        [call] = reply.calls
        if call.status == "success":
            with _reads_lock:
                reads = _reads.setdefault(self.actions, {})
                reads[self.user, self.thread, call_id] = call
                if len(reads) > REMEMBERED_READS:
                    del reads[next(iter(reads))]
        return call.for_model

    async def objection(self, text: str, history: History, guest: Guest) -> str | None:
        reads = _reads.get(self.actions, {})
        found = (reads.get((self.user, self.thread, id)) for id in history.earlier + history.calls)
        return await guest.review(
            text,
            known=history.known,
            calls=history.calls,
            earlier=history.earlier,
            reads=list(filter(None, found)),
        )

    async def passing(self, text: str, history: History, guest: Guest) -> str:
        """The sentences before the first that the review objects to."""
        kept = ""
        for sentence in split(text):
            if await self.objection(kept + sentence, history, guest):
                break
            kept += sentence
        return kept.strip()

    async def replacement(self, text: str, history: History, guest: Guest) -> str:
        """For a reply that failed: this answer's receipts, what passes, and code's own words."""
        made = await guest.proposals_by_call(history.calls) if history.calls else {}
        lines = [each.receipt for each in made.values()]
        lines += [
            await self.passing(text, history, guest),
            self.actions.phrases.say(self.user, "no_answer"),
        ]
        return "\n".join(filter(None, lines))


def approval_request(reply: Reply) -> dict[str, Any]:
    """A pending proposal, in JSON values that a host can store."""
    [proposal] = reply.proposals
    return {
        "proposal": proposal.id,
        "description": reply.text,
        "args": proposal.arguments,
        "confirmable": proposal.confirmable,
    }


async def abandoned_result(guest: Guest, name: str, arguments: Mapping[str, Any], id: str) -> str:
    """What the model is told of a call that was cut off by the user's next message."""
    reply = await guest.relay_abandonment(name, arguments, call_id=id)
    return reply.calls[0].for_model if reply else _NO_RESULT


def is_waiting(reply: Reply) -> bool:
    """After an edit that the gate refuses, the call is a denial and the old proposal waits on."""
    return reply.calls[0].status == "pending" or bool(reply.proposals and not reply.receipts)


def every_tool(actions: Actions) -> list[BoundTool]:
    """For a host that lists its tools before it knows the user."""

    async def connected() -> dict[str, BoundTool]:
        return dict(actions.runtime.tools)

    if all(source.tools() for source in actions.toolbox.sources):
        found = actions.toolbox.tools
    elif _is_open_here(actions):
        found = dict(actions.runtime.tools)
    elif actions.is_open:
        found = actions.loop_thread.run(actions.loop_thread.loop(), connected())
    else:
        raise ConfigError(
            "A source lists its tools only once it has connected. Make the agent inside "
            "`async with actions:` or `with actions.sync:`."
        )
    return list(found.values())


def may_pause(tool: BoundTool) -> bool:
    return is_proposed(tool, tainted=True)


def is_always_offered(tool: BoundTool) -> bool:
    return tool.options.allow in (None, anyone) and not isinstance(tool.body.function, Remote)


def require_function(function: object, name: str) -> None:
    if not callable(function):
        raise ConfigError(f"{name}= takes a function of the run's context, not {function!r:.80}.")


def _is_open_here(actions: Actions) -> bool:
    try:
        return actions.runtime is not None
    except (ConfigError, RuntimeError):  # It is closed or on another loop, or no loop is running.
        return False
