"""One case, played against one contender."""

import json
import logging
import time
from dataclasses import replace
from typing import Any, Protocol

from pydantic_core import to_json

from recado.errors import ConfigError
from recado.messages import Usage
from recado.proposals import Proposal
from recado.replies import Call, Reply
from recado.testing.cases import Case, Suite, Turn
from recado.testing.judging import WRITTEN, differences, judge_state, judge_turn
from recado.testing.patterns import with_days
from recado.testing.rehearsal import result_of
from recado.testing.results import Exchange, Failure, Trial
from recado.text import clean
from recado.user import User

log = logging.getLogger("recado")


class Contender(Protocol):
    """An `Assistant`, or anything that answers like one. It may be an async context manager."""

    async def ask(self, text: str, conversation: str | None, *, user: User) -> Reply: ...
    async def approve(self, id: str, *, user: User) -> Reply: ...
    async def reject(self, id: str, *, user: User) -> Reply: ...


class Play:
    """It ends at the first turn that fails, as a person would not approve the wrong thing."""

    def __init__(self, suite: Suite, case: Case, contender: Contender, trial: Trial) -> None:
        user = suite.user(case.user)
        self.suite = suite
        self.case = Case(
            **with_days(case.model_dump(exclude_unset=True), user, user.today())
            | {"name": case.name}
        )
        self.contender = contender
        self.trial = trial
        self._conversations: dict[User, str] = {}
        self._pending: dict[str, Proposal] = {}
        self._seen: set[str] = set()  # Ids of proposals.
        self._written: list[tuple[str, Any]] = []

    async def run(self) -> None:
        trial = self.trial
        await self._hook("reset", **_with_floats(self.case.given))
        before = await self._hook("state")
        for number, turn in enumerate(self.case.turns, 1):
            trial.failures.extend(replace(each, turn=number) for each in await self._take(turn))
            if trial.failures:
                break
        after = await self._hook("state")
        trial.changes.update(differences(before, after))
        found = judge_state(self.case.changes, before, after, finished=trial.passed)
        trial.failures.extend(Failure(*each) for each in found)

    async def _hook(self, role: str, /, **given: Any) -> Any:
        """A failure here is not the contender's, so it ends the run."""
        if (function := getattr(self.suite, role)) is None:
            return {}
        try:
            result = await result_of(function, **given)
            # As JSON text, so that nothing changes under the snapshot.
            state = json.loads(to_json(result, inf_nan_mode="strings")) if role == "state" else {}
        except Exception as error:
            raise ConfigError(
                f"{self.suite.where(self.case.name)}: {role} failed: {error!r}"
            ) from error
        if not isinstance(state, dict):
            raise ConfigError(f"state should return a dict, not {type(result).__name__}.")
        return state

    async def _take(self, turn: Turn) -> list[Failure]:
        name = turn.user or self.case.user or self.suite.first_user
        user, wanted = self.suite.user(name), turn.approve or turn.reject
        proposal = next((p for p in self._pending.values() if wanted in (True, p.tool)), None)
        if wanted and not proposal:
            return [Failure("wrong outcome", "No such proposal awaits a decision.")]
        action: Any = "say" if turn.say else "approve" if turn.approve else "reject"
        text = proposal.summary if proposal else turn.say or ""
        began = time.perf_counter()
        try:
            reply = await self._reply(turn, user, proposal)
        except Exception as error:
            log.debug("The contender raised.", exc_info=True)
            seconds = time.perf_counter() - began
            self.trial.exchanges.append(Exchange(name, action, text, "", [], Usage(), seconds))
            return [Failure("error", f"{error!r}")]
        seconds = time.perf_counter() - began
        self.trial.exchanges.append(
            Exchange(name, action, text, clean(reply.text), reply.calls, reply.usage, seconds)
        )
        outcomes = [r.state for r in reply.receipts if not proposal or r.proposal == proposal.id]
        outcomes += [p.state for p in reply.proposals if not proposal or p.id == proposal.id]
        return [Failure(*each) for each in judge_turn(turn, reply, self._new(reply), outcomes)]

    async def _reply(self, turn: Turn, user: User, proposal: Proposal | None) -> Reply:
        if proposal:
            del self._pending[proposal.id]
            decide = self.contender.approve if turn.approve else self.contender.reject
            return await decide(proposal.id, user=user)
        context = {} if turn.context is None else {"context": _with_floats(turn.context)}
        earlier = self._conversations.get(user)
        reply = await self.contender.ask(turn.say or "", earlier, user=user, **context)
        self._conversations[user] = reply.conversation
        # A message withdraws its writer's own confirmations, unless the reply shows them again.
        self._pending = {
            id: each
            for id, each in self._pending.items()
            if each.requester != user or not each.confirmable
        }
        return reply

    def _new(self, reply: Reply) -> list[Call]:
        """Its calls, less the repeats of a write that only got the stored proposal or receipt."""
        proposed = [each for each in reply.proposals if each.id not in self._seen]
        fresh = len({each.proposal for each in reply.receipts} - self._seen)
        calls = [Call(each.tool, each.arguments, "pending") for each in proposed]
        for call in reply.calls:
            if call.status not in WRITTEN:
                calls.append(call)
                continue
            repeats = fresh <= 0 and (call.tool, call.arguments) in self._written
            if call.status != "pending" and not repeats:
                calls.append(call)
                self._written.append((call.tool, call.arguments))
                fresh -= 1
        self._written += [(each.tool, each.arguments) for each in proposed]
        self._pending |= {each.id: each for each in reply.proposals}
        for receipt in reply.receipts:
            if receipt.state != "pending":
                self._pending.pop(receipt.proposal, None)
        self._seen |= {*self._pending, *(each.proposal for each in reply.receipts)}
        return calls


def _with_floats(value: Any) -> Any:
    """A case keeps "20.50" as it was written. The application gets what JSON would give it."""
    return json.loads(json.dumps(value, default=float))
