"""Somebody else's agent, acting for a user. It reads and proposes through the gate.

The agent is given `tools` and `call`. The `relay_` methods are for the application that hosts it,
to pass on what the user decided in the host's own approval flow.
"""

import contextlib
import json
from collections import deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from recado.actions import decisions, direct, queries, repeats, reports
from recado.actions.calls import same_call
from recado.actions.checks import objection_to
from recado.actions.choices import listings
from recado.actions.direct import CallKey
from recado.actions.gate import as_call
from recado.actions.results import CallResult, Origin, Repeated
from recado.actions.runtime import Runtime
from recado.actions.taint import is_proposed, taints
from recado.errors import BadInput, Conflict
from recado.guards.claims import first_fault
from recado.guards.guests import evidence_of
from recado.ids import DIRECT, LAST_ID, new_id
from recado.lang.sentences import split
from recado.messages import ToolCall, ToolSpec
from recado.proposals import Outcome, Proposal, StoredProposal
from recado.replies import Call, Reply
from recado.store import Tx, proposals, requests
from recado.text import clean, digest
from recado.tools.hooks import Hook
from recado.user import User

RECENT = 100  # How many of a thread's proposals, and of this guest's reads, are looked at.


class Guest:
    """It is cheap to make. All that must last from one run to the next is in the store."""

    def __init__(
        self,
        runtime: Runtime,
        user: User,
        thread: str | None,
        trusted: bool,
        reviews_claims: bool,
        checks: Sequence[Hook],
    ) -> None:
        self._runtime = runtime
        self._user = user
        self._thread_name = name = None if thread is None else _name(thread)
        self._thread = name and self._conversation("thread", name)
        self._tainted = trusted is not True
        self._reviews_claims = reviews_claims
        self._checks = checks
        self._listed: dict[str, list[Any]] = {}
        self._calls: deque[Call] = deque(maxlen=RECENT)
        self._proposals: deque[str] = deque(maxlen=RECENT)

    async def tools(self) -> list[ToolSpec]:
        """Those that this user may use. Each has a `name`, a `description` and a `schema`."""
        return list((await self._runtime.available.to(self._user)).specs)

    def may_pause(self, name: str) -> bool:
        """Whether a call to this tool can end as a proposal that waits for a person."""
        tool = self._runtime.tools.get(name)
        return tool is not None and is_proposed(tool, tainted=True)

    async def has_choices(self) -> bool:
        return bool((await self._runtime.available.to(self._user)).listed)

    async def choices(self) -> dict[str, list[Any]]:
        """What each resource's `choices=` lists for this user."""
        runtime, shown = self._runtime, dict[str, list[Any]]()
        available = await runtime.available.to(self._user)
        found = await listings(runtime.runner, available, self._user, runtime.limits.result_size)
        for each in found.values():
            shown.setdefault(each.name, []).extend(each.shown)
            await self._heed(taints(each, runtime.tools))
        self._listed = shown
        return shown

    async def call(
        self, name: str, arguments: Mapping[str, Any] | None = None, *, call_id: str | None = None
    ) -> Reply:
        """Run a read, or propose a write. The reply has one call, and the proposal if it waits.

        While a proposal is pending, the same call returns it again. With the host's `call_id`,
        it returns that proposal's outcome afterwards too, so a resumed run never acts twice.
        """
        call = as_call(name, arguments or {}, _call_id(call_id))
        tainted = self._tainted or (self.may_pause(name) and await self._thread_is_tainted())
        return await self._submit(call, has_id=call_id is not None, tainted=tainted)

    async def relay_approval(
        self, name: str, arguments: Mapping[str, Any], *, call_id: str, shown: str | None = None
    ) -> Reply:
        """The user approved this call in the host's flow. `shown` is the proposal that they saw.

        It approves only the proposal that this very call was given. With other arguments it is
        an edit, and with no such proposal it only proposes.
        """
        call = as_call(name, arguments, _name(call_id))
        if (bound := await self._bound_to(call)) is None:
            return await self.relay_edit(name, arguments, call_id=call_id)
        latest = await self._successor(bound)
        target = latest if shown == latest.id else bound
        if shown in (None, target.id) and target.state in ("pending", "executing"):
            with contextlib.suppress(Conflict):  # It was withdrawn meanwhile.
                result = await decisions.approve(self._runtime, self._user, target.id)
                reply = await decisions.answer_approver(self._runtime, self._user, result)
                return await self._answer(Repeated(result.record), reply)
        return await self._outcome_of(bound)

    async def relay_edit(
        self, name: str, arguments: Mapping[str, Any], *, call_id: str, shown: str | None = None
    ) -> Reply:
        """The user changed this call's arguments. The new proposal waits for approval again.

        Earlier arguments count as a replay, unless the user was `shown` the latest proposal.
        """
        runtime, call = self._runtime, as_call(name, arguments, _name(call_id))
        bound, current = await self._bound_to(call), await self._latest_for(call)
        if bound and not (current and current.id == shown):
            return await self._outcome_of(bound)
        if current is None:
            return await self._submit(call, has_id=True, tainted=True)
        if current.state != "pending":
            return await self._outcome_of(current)
        id = current.id
        if not same_call([current], name, json.loads(call.arguments)):
            try:
                reply = await decisions.amend(runtime, self._user, id, arguments, whole=True)
            except Conflict:  # It was decided meanwhile.
                return await self._outcome_of(current)
            if reply.calls:  # The gate refused the edit, so the old proposal stands.
                return reply
            id = reply.proposals[0].id

        def bind(tx: Tx) -> StoredProposal:
            self._key(call).bind(tx, record := queries.find(tx, self._user, id))
            return record

        return await self._outcome_of(await runtime.store.write(bind))

    async def relay_rejection(
        self, name: str, arguments: Mapping[str, Any], *, call_id: str, reason: str = ""
    ) -> Reply:
        """The user declined this call. If it has run meanwhile, the reply says so."""
        call = as_call(name, arguments, _name(call_id))
        if (record := await self._bound_to(call) or await self._latest_for(call)) is None:
            made = Call(call.name, arguments, "rejected", message=reports.MEANINGS["rejected"])
            return Reply("answered", "", self._conversation_of(call, has_id=True), calls=[made])
        if (record := await self._successor(record)).state == "pending":
            with contextlib.suppress(Conflict):
                await decisions.reject(self._runtime, self._user, record.id, reason)
        return await self._outcome_of(record)

    async def relay_abandonment(
        self, name: str, arguments: Mapping[str, Any], *, call_id: str
    ) -> Reply | None:
        """The user went on without deciding this call. None if it never made a proposal.

        As in a chat, a proposal that awaits the user is superseded, and one that awaits someone
        else stays. Ask again for its later outcome.
        """
        transitions, call = self._runtime.transitions, as_call(name, arguments, _name(call_id))
        if not self.may_pause(name) or (bound := await self._bound_to(call)) is None:
            return None
        latest, outcome = await self._successor(bound), Outcome("superseded", cause="new message")

        def supersede(tx: Tx) -> None:
            if (record := transitions.current(tx, latest)).awaits_requester:
                transitions.move(tx, record, outcome, self._user.id, user_saw=True)

        if latest.awaits_requester:
            await self._runtime.store.write(supersede, synced=True)
        return await self._outcome_of(bound)

    async def proposal(self, id: str) -> tuple[Proposal, Any]:
        """One of the user's own, whatever else they may see, and its result."""
        record = await self._runtime.store.read(lambda tx: queries.find(tx, self._user, id))
        if record.requester != self._user:
            raise queries.no_proposal()
        await self._heed(taints(record, self._runtime.tools))
        return self._runtime.receipts.proposal(record), record.result

    async def proposals_by_call(self, call_ids: Collection[str] = ()) -> dict[str, Proposal]:
        """The latest proposal of each of these calls or, with none named, of each recent call."""
        user = self._user

        def look(tx: Tx) -> list[StoredProposal]:
            if self._thread or call_ids:
                return self._records_of(call_ids, tx)
            latest = proposals.page(tx, user.tenant, user.id, None, LAST_ID, RECENT)
            own = (r for r in latest if r.call and r.conversation == self._thread_of(r.call))
            return [each.as_of(tx.now) for each in own]

        return {
            each.call: self._runtime.receipts.proposal(each)
            for each in reversed(await self._runtime.store.read(look))
            if each.call and (not call_ids or each.call in call_ids)
        }

    async def shown_at_pauses(self, call_id: str) -> list[str]:
        """For a host that replays every decision: the proposal that each pause of a call showed."""
        key = self._pauses_key(call_id)
        request = await self._runtime.store.read(lambda tx: requests.get(tx, self._user, key))
        return request.proposals if request else []

    async def record_pause(self, call_id: str, number: int, proposal: Proposal) -> None:
        """Pauses are numbered from 0. One that is shown again keeps its first proposal."""
        user, key = self._user, self._pauses_key(call_id)

        def record(tx: Tx) -> None:
            requests.hold(tx, user, key, proposal.conversation)
            shown = request.proposals if (request := requests.get(tx, user, key)) else []
            requests.save(tx, user, key, shown + [proposal.id] * (number + 1 - len(shown)), None)

        await self._runtime.store.write(record)

    async def review(
        self,
        text: str,
        *,
        known: str | Iterable[Any] = (),
        calls: Collection[str] | None = None,
        earlier: Collection[str] = (),
        reads: Iterable[Call] = (),
    ) -> str | None:
        """None, or why this text can't be shown.

        `known` is what else the agent's model was given. It is never evidence of an effect.
        `calls` are the ids of this answer's calls, for those that another guest made. With no
        thread, `earlier` names those of earlier answers. `reads` are what other guests returned.
        """
        runtime, user = self._runtime, self._user
        records, recent = await runtime.store.read(partial(self._history, calls or (), earlier))
        available, made = await runtime.available.to(user), [*reads, *self._calls]
        if self._reviews_claims:
            given = [known] if isinstance(known, str) else list(known)
            evidence = evidence_of(available, records, recent, made, [*given, self._listed])
            if fault := first_fault(text, evidence, user):
                return fault.reason
        settled = [each for each in records if each.id in recent and each.state != "pending"]
        values = {"calls": made, "receipts": [*map(self._runtime.receipts.receipt, settled)]}
        for sentence in split(text) if self._checks else ():
            if reason := await objection_to(sentence, self._checks, runtime.runner, user, values):
                return reason
        return None

    def _history(
        self, call_ids: Collection[str], earlier: Collection[str], tx: Tx
    ) -> tuple[list[StoredProposal], set[str]]:
        """The proposals that a review looks at, oldest first, and the ids of this answer's."""
        found = repeats.acted_on(tx, self._user, list(self._proposals))
        found += self._records_of([*earlier, *call_ids], tx)
        own = {each.turn for each in found if each.id in self._proposals or each.call in call_ids}
        records = sorted({each.id: each for each in found}.values(), key=lambda each: each.id)
        return records, {each.id for each in records if each.turn in own}

    def _records_of(self, call_ids: Collection[str], tx: Tx) -> list[StoredProposal]:
        """The thread's latest or, with no thread, these calls'. A call's newest comes first."""
        threads = [self._thread] if self._thread else map(self._thread_of, [*call_ids][-RECENT:])
        return [each for id in threads for each in proposals.latest_in(tx, id, RECENT)]

    def _pauses_key(self, call_id: str) -> str:
        return digest("pauses", self._thread, _name(call_id))

    def _thread_of(self, call_id: str) -> str:
        return self._conversation("call", call_id)

    async def _submit(self, call: ToolCall, *, has_id: bool, tainted: bool) -> Reply:
        conversation = self._conversation_of(call, has_id=has_id)
        origin = Origin(self._user, conversation, new_id("t"), call.id if has_id else None, tainted)
        key = self._key(call, has_id=has_id) if self.may_pause(call.name) else None
        thread = self._thread_name
        result = await direct.run(self._runtime, origin, call, key, by_guest=True, thread=thread)
        if isinstance(result, Repeated) and result.record.state != "pending":
            return await self._outcome_of(result.record)
        return await self._answer(result, direct.reply_to(self._runtime, origin, result))

    async def _outcome_of(self, record: StoredProposal) -> Reply:
        """As it is stored now. Amendments are followed, but new terms need a call of their own."""
        latest = await decisions.outcome_of(self._runtime, await self._successor(record))
        if latest.state == "pending" and latest.id != record.id:
            own = await self._runtime.store.read(lambda tx: proposals.reload(tx, record))
            latest = own if own.state == "stale" else latest
        reply = reports.compose(self._runtime.receipts, latest.conversation, [latest])
        return await self._answer(Repeated(latest), reply)

    async def _answer(self, result: CallResult, reply: Reply) -> Reply:
        """Add what the agent's model is told, and remember it for `review`."""
        made = reports.call_of(result)
        if made.status == "succeeded":  # Unlike a chat's user, this one has yet to hear of it.
            made = replace(made, message=reply.receipts[0].text)
        elif made.status == "pending":
            made = replace(made, message=made.message or reports.MEANINGS["pending"])
        self._calls.append(made)
        self._proposals += [each.id for each in reports.records_in(result, self._user)]
        await self._heed(taints(result, self._runtime.tools))
        return replace(reply, calls=[made])

    async def _heed(self, untrusted: bool) -> None:
        """A trusted guest stops being so when it reads untrusted text, and so does its thread."""
        if untrusted and not self._tainted:
            self._tainted = True
            if thread := self._thread:
                key = digest("tainted", thread)
                await self._runtime.store.write(
                    lambda tx: requests.hold(tx, self._user, key, thread)
                )

    async def _thread_is_tainted(self) -> bool:
        key = digest("tainted", self._thread)
        return bool(await self._runtime.store.read(lambda tx: requests.get(tx, self._user, key)))

    async def _bound_to(self, call: ToolCall) -> StoredProposal | None:
        return await self._runtime.store.read(lambda tx: self._key(call).find(tx, self._user))

    async def _latest_for(self, call: ToolCall) -> StoredProposal | None:
        """The last proposal that was made for this call's id, with whatever arguments."""
        conversation = self._conversation_of(call, has_id=True)
        recent = await self._runtime.store.read(
            lambda tx: proposals.latest_in(tx, conversation, RECENT)
        )
        return next((r for r in recent if (r.call, r.tool) == (call.id, call.name)), None)

    async def _successor(self, record: StoredProposal) -> StoredProposal:
        """The proposal as it is now or, if it was amended or requoted, the last in its place."""

        def follow(tx: Tx) -> StoredProposal:
            now = proposals.reload(tx, record).as_of(tx.now)
            if now.state not in ("superseded", "stale"):
                return now
            recent = proposals.latest_in(tx, now.conversation, RECENT)
            return next((each for each in recent if each.turn == now.turn), now)

        return await self._runtime.store.read(follow)

    def _key(self, call: ToolCall, *, has_id: bool = True) -> CallKey:
        """It binds a proposal to the user, the thread, the call's id, its tool and arguments."""
        conversation = self._conversation_of(call, has_id=has_id)
        name = digest("guest", conversation, has_id and call.id, repeats.name_of(call))
        return CallKey(name, lasting=has_id)

    def _conversation_of(self, call: ToolCall, *, has_id: bool) -> str:
        """With no thread, like writes share one, so that a repeat finds what is pending."""
        if self._thread:
            return self._thread
        if not self.may_pause(call.name):
            return new_id(DIRECT)
        return self._conversation("call", call.id if has_id else repeats.name_of(call))

    def _conversation(self, kind: str, name: str) -> str:
        return f"{DIRECT}_{digest(self._user.tenant, self._user.id, kind, name)}"


def _call_id(given: str | None) -> str:
    return "call" if given is None else _name(given)


def _name(given: str) -> str:
    if not isinstance(given, str) or not 0 < len(given) <= 1000:
        raise BadInput(f"A thread or a call's id is text of 1 to 1,000 characters: {given!r:.80}")
    return clean(given)
