"""The one way in for a call, whoever makes it: a read runs, and a write becomes a proposal."""

import logging
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any

from recado import spans
from recado.actions import approvers, drafts, locking, reports
from recado.actions.execute import execute
from recado.actions.gate import UNAVAILABLE, Denial, PreparedCall, parse, permits, through
from recado.actions.results import CallResult, Data, Denied, Executed, Origin, Proposed, Repeated
from recado.actions.runtime import Runtime
from recado.actions.taint import is_proposed
from recado.messages import ToolCall
from recado.proposals import Outcome, StoredProposal
from recado.text import digest
from recado.tools.bound import BoundTool
from recado.user import User

log = logging.getLogger("recado")
# A caller's own test of an authorized write and its locks. It may run in the tool's thread.
Screen = Callable[[PreparedCall, list[str]], Denial | None]
_UNKNOWN = "There is no such tool. Use one from the list, by its exact name."
_UNSETTLED = (
    "An earlier change to this is not settled yet. Do not repeat it; tell the user to wait."
)


async def submit(
    runtime: Runtime,
    origin: Origin,
    call: ToolCall,
    *,
    earlier: Sequence[StoredProposal] = (),
    screen: Screen | None = None,
    announce: Callable[[str, dict[str, Any]], None] | None = None,
) -> CallResult:
    """`earlier` are proposals that mustn't be made twice. `announce` hears of a readable call."""
    try:
        if (tool := runtime.tools.get(call.name)) is None:
            raise Denial("unknown_tool", _UNKNOWN)
        sent = parse(call.arguments)
        if announce:
            announce(tool.name, sent)
        if is_proposed(tool, tainted=origin.tainted):
            return await propose(runtime, origin, tool, sent, earlier, screen)
        return await _read(runtime, origin, tool, sent)
    except Denial as denial:
        return refuse(call, denial)


def refuse(call: ToolCall, denial: Denial) -> Denied:
    try:
        return Denied(call.name, parse(call.arguments), denial)
    except Denial:
        return Denied(call.name, call.arguments[:1000], denial)


async def _read(runtime: Runtime, origin: Origin, tool: BoundTool, sent: dict[str, Any]) -> Data:
    async def work(call: PreparedCall) -> Data:
        await call.check()
        data = await call.show(await call.scope.call(tool.body), runtime.limits.result_size)
        return Data(tool.name, call.arguments, data, [each.key for each in call.loaded])

    return await through(runtime.runner, tool, origin.user, sent, work)


async def propose(
    runtime: Runtime,
    origin: Origin,
    tool: BoundTool,
    sent: dict[str, Any],
    earlier: Sequence[StoredProposal] = (),
    screen: Screen | None = None,
) -> Proposed | Repeated:
    """Raises `Denial`."""

    async def work(call: PreparedCall) -> Proposed | Repeated:
        if record := same_call(earlier, tool.name, call.arguments):
            return Repeated(record)
        locks = await locking.needed_by(call)
        await call.scope.wait(_require_free(runtime, origin.user, tool, locks))
        if screen and (denial := screen(call, locks.lasting)):
            raise denial
        await call.check()
        draft = await drafts.draft(call, origin, locks)
        return Proposed(draft, automatic=not origin.tainted and await _is_automatic(call))

    # Before the gate too: the first call may have removed what this one would have to load.
    if record := same_call(earlier, tool.name, sent):
        return Repeated(record)
    result = await through(runtime.runner, tool, origin.user, sent, work)
    if isinstance(result, Repeated):
        return result
    try:
        record = await approvers.with_approver(runtime, result.record)
    except approvers.RuleUnavailable:
        raise Denial("unavailable", UNAVAILABLE, "unavailable: approver=") from None
    return Proposed(record, result.automatic and not record.passed)


async def run_automatic(runtime: Runtime, record: StoredProposal) -> Executed | Denied:
    """Run a stored proposal that needs no approval."""
    result = await execute(runtime, record, record.requester, automatic=True)
    if result.held_by in (None, "awaiting"):  # At a cap it has become an ordinary proposal.
        return Executed(result.record, result.requoted)
    # Left pending, it could be approved later by a user who never saw it.
    outcome = Outcome("superseded", cause=result.held_by)
    withdrawn = await runtime.store.write(
        lambda tx: runtime.transitions.decide(tx, record, outcome, None, user_saw=True)
    )
    message = _UNSETTLED if result.held_by == "blocked" else "Not run."
    return Denied(record.tool, record.arguments, Denial(result.held_by, message), withdrawn)


def same_call(
    records: Iterable[StoredProposal], tool: str, arguments: dict[str, Any]
) -> StoredProposal | None:
    of_tool = (each for each in records if each.tool == tool)
    return next((each for each in of_tool if digest(each.arguments) == digest(arguments)), None)


async def traced(runtime: Runtime, call: ToolCall, work: Awaitable[CallResult]) -> CallResult:
    """Do the work of a call within a span."""
    name = call.name if call.name in runtime.tools else "unknown"
    with spans.span("execute_tool", name) as span:
        result = await work
        if span.is_recorded:
            made = reports.call_of(result)
            ids = {"gen_ai.tool.name": name, "gen_ai.tool.call.id": call.id}
            span.set({**ids, "recado.call.status": made.status})
            span.payload("gen_ai.tool.call.arguments", made.arguments)
            span.payload("gen_ai.tool.call.result", made.data)
            if made.status in ("error", "unavailable"):
                span.fail(made.status)
        return result


async def _require_free(
    runtime: Runtime, user: User, tool: BoundTool, locks: locking.Needed
) -> None:
    holder = await runtime.store.read(
        lambda tx: runtime.locking.blocker(tx, user, tool.name, locks)
    )
    if holder:
        raise Denial("blocked", _UNSETTLED, f"blocked: {holder.id}", holder=holder)


async def _is_automatic(call: PreparedCall) -> bool:
    if not call.tool.auto:
        return call.tool.options.auto is True
    try:
        return await permits(call.scope, call.tool.auto)
    except Exception:
        log.exception("The auto= of tool %r could not be asked, so a person is.", call.tool.name)
        return False
