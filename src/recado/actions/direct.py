"""A call that stands alone: it has no model, no lease and no conversation's row."""

import logging
import time
from dataclasses import dataclass

from recado.actions import calls, guest_threads, repeats, reports
from recado.actions.results import CallResult, Data, Denied, Executed, Origin, Proposed, Repeated
from recado.actions.runtime import Runtime
from recado.errors import StoreError
from recado.messages import ToolCall, Usage
from recado.proposals import StoredProposal
from recado.replies import Reply
from recado.store import Tx, audit, proposals, quotas, requests, usage
from recado.store.audit import Step
from recado.text import clean
from recado.user import User

log = logging.getLogger("recado")


@dataclass(frozen=True, slots=True)
class CallKey:
    """The name under which a call's proposal is stored, so that a repeat finds it."""

    key: str
    lasting: bool = True  # Otherwise the call may be made anew once its proposal is decided.

    def find(self, tx: Tx, user: User) -> StoredProposal | None:
        request = requests.get(tx, user, self.key)
        found = repeats.acted_on(tx, user, request.proposals) if request and self.lasting else []
        return found[-1].as_of(tx.now) if found else None

    def bind(self, tx: Tx, record: StoredProposal) -> None:
        requests.hold(tx, record.requester, self.key, record.conversation)
        requests.save(tx, record.requester, self.key, [record.id], None)


async def run(
    runtime: Runtime,
    origin: Origin,
    call: ToolCall,
    key: CallKey | None = None,
    *,
    by_guest: bool = False,
    thread: str | None = None,
) -> CallResult:
    """Put a call through the gate, and store what comes of it."""
    began = time.monotonic()

    def begin(tx: Tx) -> StoredProposal | None:
        """A repeat is found before the gate, which what it has done may no longer pass."""
        if (bound := key.find(tx, origin.user) if key else None) is None:
            quotas.count_turn(tx, origin.user, runtime.limits, asks_model=False)
        return bound

    def store(tx: Tx, result: Proposed) -> Proposed | Repeated:
        draft = result.record
        if key:
            requests.hold(tx, origin.user, key.key, origin.conversation)  # A twin waits here.
            if bound := key.find(tx, origin.user):
                return Repeated(bound)
        open_now = (each.as_of(tx.now) for each in proposals.open_in(tx, origin.conversation))
        pending = [each for each in open_now if each.state == "pending"]
        twin = calls.same_call(pending, draft.tool, draft.arguments)
        record = twin or runtime.transitions.add(tx, draft, automatic=result.automatic)
        if key:
            key.bind(tx, record)
        if thread and not twin:
            guest_threads.keep(tx, record, thread)
        return Repeated(record) if twin else Proposed(record, result.automatic)

    def finish(tx: Tx) -> CallResult:
        final = store(tx, result) if isinstance(result, Proposed) else result
        _account(tx, runtime, origin, call, final, time.monotonic() - began, by_guest=by_guest)
        return final

    async def make() -> CallResult:
        bound = await runtime.store.write(begin)
        made = Repeated(bound) if bound else await calls.submit(runtime, origin, call)
        if isinstance(proposed := made, Proposed) and proposed.automatic:
            made = await runtime.store.write(lambda tx: store(tx, proposed))
            if isinstance(made, Proposed):
                return await calls.run_automatic(runtime, made.record)
        return made

    result = await calls.traced(runtime, call, make())
    try:
        result = await runtime.store.write(finish)
    except StoreError:
        if not isinstance(result, Executed):
            raise
        log.exception("The call could not be audited. Its receipt is delivered.")
    runtime.tally.add_turn(_ending(result), reports.denials_in(result), Usage())
    shown = reports.records_in(result, origin.user)
    if _ending(result) == "handoff" or any(not each.confirmable for each in shown):
        await runtime.outbox.deliver(origin.conversation)
    return result


def reply_to(runtime: Runtime, origin: Origin, result: CallResult) -> Reply:
    text, stop_reason = "", None
    if reports.handoff_in(result) is not None:
        text, stop_reason = runtime.phrases.say(origin.user, "handoff"), "handoff"
    elif isinstance(result, Denied):
        text = reports.explain(runtime.receipts, result.denial, origin.user)
    records, made = reports.records_in(result, origin.user), [reports.call_of(result)]
    conversation = result.record.conversation if isinstance(result, Repeated) else None
    return reports.compose(
        runtime.receipts,
        conversation or origin.conversation,
        records,
        text,
        calls=made,
        stop_reason=stop_reason,
    )


def _account(
    tx: Tx,
    runtime: Runtime,
    origin: Origin,
    call: ToolCall,
    result: CallResult,
    seconds: float,
    *,
    by_guest: bool,
) -> None:
    """In the audit trail and the day's usage, a call counts as a turn of its own."""
    user, made = origin.user, [reports.call_of(result)]
    where = user.id, origin.conversation, origin.turn
    steps = [(seconds, Step("guest", *where, detail="another agent made this call"))] * by_guest
    if (detail := reports.audit_detail(result)) is not None:
        step = Step("call", *where, call.id, None, call.name[:64], clean(detail), seconds)
        loaded = result.resources if isinstance(result, Data) else ()
        steps += [(0, step._replace(resources=loaded, refusal=reports.refusal_in(result)))]
    steps += [(0, Step("turn", *where, detail=_ending(result), seconds=seconds))]
    audit.add(tx, user.tenant, steps)
    if isinstance(result, Denied) and (summary := result.denial.handoff) is not None:
        runtime.transitions.hand_off(tx, user, origin.conversation, summary, calls=made)
    usage.add_turn(tx, user, Usage(), denials=len(reports.denials_in(result)))


def _ending(result: CallResult) -> str:
    if reports.handoff_in(result) is not None:
        return "handoff"
    return "needs_approval" if reports.call_of(result).status == "pending" else "answered"
