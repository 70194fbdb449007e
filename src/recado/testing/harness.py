"""A copy of the application's assistant on which a drill can make things go wrong.

Faults are put around the application's functions, never inside them: those run as they would.
"""

import asyncio
import contextlib
import copy
import json
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from recado.actions.gate import as_json
from recado.actions.recovery import Recovery
from recado.actions.runtime import Runtime
from recado.actions.transitions import Transitions
from recado.api import Actions
from recado.assistant import Assistant
from recado.errors import ConfigError
from recado.messages import ToolCall
from recado.proposals import UNSETTLED, Outcome, Proposal, State, StoredProposal
from recado.replies import Reply
from recado.store import Tx, locks, proposals
from recado.testing import Scripted
from recado.testing.rehearsal import result_of, stand_in
from recado.tools.bound import BoundTool
from recado.tools.declare import Function
from recado.user import User

ByTool = Function | Mapping[str, Function] | None


class DrillFailed(AssertionError):
    """The application did the wrong thing."""


class NotApplicable(Exception):
    """The drill has nothing to try on this tool, or lacks something that it needs."""


@dataclass(frozen=True, kw_only=True)
class System:
    """What the drills are told about the application's test system. docs/checking.md has each."""

    user: User
    effects: Callable[[], int | Awaitable[int]]
    approver: User | Sequence[User] | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)
    strangers: Sequence[User] | None = None
    foreign: Mapping[str, Any] = field(default_factory=dict)
    change: ByTool = None
    lose_answer: ByTool = None
    plant: Function | None = None
    untested: Sequence[str] = ()
    patience: float = 5.0


@dataclass(frozen=True, slots=True)
class _Forgetful(Transitions):
    """It loses one outcome. By then the tool's dependencies have committed."""

    instead: list[Outcome | None] = field(default_factory=list)

    def settle(
        self, tx: Tx, claimed: StoredProposal, outcome: Outcome, **audience: bool
    ) -> StoredProposal:
        kept = self.instead.pop() if self.instead else outcome
        return Transitions.settle(self, tx, claimed, kept, **audience) if kept else claimed


class Harness:
    def __init__(
        self,
        original: Assistant | Actions,
        system: System,
        sample: ToolCall,
        others: Sequence[ToolCall],
    ) -> None:
        self.system = system
        self.user = system.user
        self.name = sample.name
        self.arguments = self.arguments_of(sample)
        self.samples = others
        self.model = Scripted()
        # Some drills need a model that misbehaves, so an `Actions` is given the scripted one.
        if isinstance(original, Actions):
            original = Assistant(self.model, **original.options)
        self._original = original
        self._open = contextlib.AsyncExitStack()
        self._folder = ""
        self._counted = 0

    @contextlib.asynccontextmanager
    async def ready(self) -> AsyncIterator[None]:
        with tempfile.TemporaryDirectory(prefix="recado-drill-") as self._folder:
            async with self._open:
                await self.restart()
                await self.recount()
                yield

    async def restart(self, *more_tools: Any) -> None:
        """A new assistant on the same store. Recovery runs only when a drill says so."""
        await self._open.aclose()
        original = self._original
        self.assistant = stand_in(
            original,
            model=self.model,
            tools=[*original.toolbox.given, *more_tools],
            store=f"sqlite:///{self._folder}/drill.db",
            limits=replace(original.limits, cost=None),
            review=False,  # The application's own checks may call a model.
            replies=None,
        )
        await self._open.enter_async_context(self.assistant.without_model(recovery=False))
        if self.name not in self.runtime.tools:
            tools = ", ".join(self.runtime.tools)
            raise ConfigError(f"The sample calls {self.name!r}, and the tools are: {tools}.")
        schemas = [tool.spec.schema for tool in self.runtime.tools.values()]
        taken = {name for each in schemas for name in each.get("properties", ())}
        if unknown := self.system.foreign.keys() - taken:  # Its drill would pass, untried.
            raise ConfigError(f"foreign= names {min(unknown)!r}, which no tool takes.")

    @property
    def runtime(self) -> Runtime:
        return self.assistant.actions.runtime

    @property
    def tool(self) -> BoundTool:
        return self.runtime.tools[self.name]

    def arguments_of(self, sample: ToolCall) -> dict[str, Any]:
        given = json.loads(as_json(dict(self.system.arguments)))
        return {name: given.get(name, each) for name, each in json.loads(sample.arguments).items()}

    def given(self, option: ByTool) -> Function | None:
        return option.get(self.name) if isinstance(option, Mapping) else option

    async def recount(self) -> None:
        self._counted = await self._count()

    async def effects(self) -> int:
        """Since the drill began, or since `recount`."""
        return await self._count() - self._counted

    async def _count(self) -> int:
        if type(count := await result_of(self.system.effects)) is not int:
            raise ConfigError(
                f"effects= should return how many there have been, not {count!r:.80}."
            )
        return count

    async def expect(self, effects: int, when: str) -> None:
        if (found := await self.effects()) != effects:
            raise DrillFailed(
                f"{self.name}: {found} effect(s) {when}, and there should be {effects}."
            )

    async def call(
        self, arguments: Mapping[str, Any] | None = None, user: User | None = None
    ) -> Reply:
        """An `auto` write waits for approval here, as it does after untrusted text."""
        self.tool.options, self.tool.auto = replace(self.tool.options, auto=False), None
        sent = self.arguments if arguments is None else arguments
        return await self.assistant.call(self.name, sent, user=user or self.user)

    async def admitted(self) -> Reply:
        """A drill would prove nothing with a sample that the gate stops anyway."""
        reply = await self.call()
        if (call := reply.calls[0]).status not in ("pending", "success"):
            raise DrillFailed(
                f"The sample call to {self.name} is {call.status}: {call.message} Give one that "
                "works for this user, and reset the test data before each drill."
            )
        await self.expect(0, "before any approval" if reply.proposals else "from a read")
        return reply

    async def propose(self) -> Proposal:
        if not (reply := await self.admitted()).proposals:
            raise ConfigError(f"{self.name} is a read. List its sample under reads=[...].")
        return await self.up_to_last_approval(reply.proposals[0])

    def approver(self, proposal: Proposal) -> User:
        if proposal.confirmable:
            return proposal.requester
        given = self.system.approver or ()
        for each in [given] if isinstance(given, User) else given:
            if each.id not in proposal.approved_by:
                return each
        raise ConfigError(
            f"Someone else has to approve {self.name}. Pass approver=User(...), "
            "or a list of them in order."
        )

    async def up_to_last_approval(self, proposal: Proposal) -> Proposal:
        for _ in proposal.awaiting[1:]:
            await self.assistant.approve(proposal.id, user=self.approver(proposal))
            proposal = await self.assistant.proposal(proposal.id, user=proposal.requester)
        return proposal

    async def approve(self, proposal: Proposal) -> State:
        proposal = await self.up_to_last_approval(proposal)
        await self.assistant.approve(proposal.id, user=self.approver(proposal))
        return await self.state(proposal)

    async def state(self, proposal: Proposal) -> State:
        return (await self.assistant.proposal(proposal.id, user=proposal.requester)).state

    async def recover(self, proposal: Proposal) -> State:
        """One round, as if its lease or back-off had run out."""

        def hasten(tx: Tx) -> None:
            record = proposals.get(tx, proposal.requester.tenant, proposal.id)
            if record and record.state in UNSETTLED:
                proposals.save(tx, record, due_at=tx.now - 1)
                locks.release(tx, record, record.leased_locks)  # As when a lease ends.

        runtime, earlier = self.runtime, set(self.runtime.background.tasks)
        await runtime.store.write(hasten)
        await Recovery(runtime).sweep()
        await asyncio.gather(*runtime.background.tasks - earlier)
        return await self.state(proposal)

    async def settle(self, proposal: Proposal) -> State:
        """Recover until the outcome is known, or patience runs out."""
        deadline = time.monotonic() + self.system.patience * self.recovers
        while (state := await self.recover(proposal)) in UNSETTLED and time.monotonic() < deadline:
            await asyncio.sleep(0.2)
        return state

    @property
    def recovers(self) -> bool:
        return bool(self.tool.reconcile or self.tool.options.idempotent)

    def lose_outcome(self, instead: Outcome | None) -> None:
        """The next outcome is stored as `instead` or, as in a crash, not at all."""
        real = self.runtime.transitions
        self.runtime.transitions = _Forgetful(
            real.hooks, real.turn_seconds, real.listener, real.tools, real.phrases, [instead]
        )

    def before_body(self, step: Callable[[], Awaitable[object]]) -> None:
        """Await `step` once, between the claim and the tool's function."""
        tool, body, loop = self.tool, self.tool.body, asyncio.get_running_loop()

        async def once() -> None:
            tool.body = body
            await step()

        async def awaiting(*values: Any, **named: Any) -> Any:
            await once()
            return await body.function(*values, **named)

        def blocking(*values: Any, **named: Any) -> Any:
            asyncio.run_coroutine_threadsafe(once(), loop).result()
            return body.function(*values, **named)

        tool.body = copy.copy(body)
        tool.body.function = awaiting if body.is_async else blocking
