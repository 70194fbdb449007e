"""Recado's tools as OpenAI Agents' function tools, and its review as an output guardrail."""

import asyncio
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from recado.actions.gate import Denial, parse
from recado.adapters.caller import (
    Caller,
    History,
    every_tool,
    is_always_offered,
    is_waiting,
    may_pause,
    require_function,
)
from recado.api import Actions
from recado.errors import Conflict, needing
from recado.guest import Guest
from recado.messages import result_text
from recado.proposals import Proposal
from recado.replies import Reply
from recado.user import User

with needing("openai-agents"):
    import agents
    from agents.tool_context import ToolContext

Context = agents.RunContextWrapper[Any]
UserOf = Callable[[Context], User]
ThreadOf = Callable[[Context], str | None]
_Verdict = agents.GuardrailFunctionOutput
_MAY_HAVE_RUN = ("executing", "running", "uncertain", "succeeded")


def tools(
    actions: Actions, *, user: UserOf, thread: ThreadOf = lambda _: None, trusted: bool = False
) -> list[agents.Tool]:
    """Each is enabled for the users who may use it. A write interrupts the run."""
    caller_of = _callers(actions, user, thread, trusted)

    async def offered(ctx: Context, guest: Guest) -> set[str]:
        if _run_of(ctx).paused_at == ctx.usage.requests:
            await _relay_rejections(ctx, guest, in_thread=thread(ctx) is not None)
        return {spec.name for spec in await guest.tools()}

    async def is_enabled(name: str, ctx: Context, agent: object) -> bool:
        asking = _run_of(ctx).asking  # The host asks for every tool at once.
        if (task := asking.get(offered)) is None or task.done():
            task = asking[offered] = asyncio.create_task(caller_of(ctx).run(partial(offered, ctx)))
            task.add_done_callback(lambda _: asking.pop(offered, None))
        return name in await task

    async def needs_approval(name: str, ctx: Context, arguments: dict[str, Any], id: str) -> bool:
        reply = await caller_of(ctx).run(lambda guest: guest.call(name, arguments, call_id=id))
        if waits := is_waiting(reply):
            _run_of(ctx).paused_at = ctx.usage.requests
        else:
            _run_of(ctx).replies[id] = reply
        return waits

    async def invoke(name: str, ctx: ToolContext[Any], sent: str) -> str:
        caller, run, id = caller_of(ctx), _run_of(ctx), ctx.tool_call_id
        try:
            arguments = parse(sent)
        except Denial as denial:
            return result_text(denial.status, message=denial.message)

        async def submit(guest: Guest) -> Reply:
            approved = guest.may_pause(name) and ctx.is_tool_approved(ctx.qualified_tool_name, id)
            return await (guest.relay_approval if approved else guest.call)(
                name, arguments, call_id=id
            )

        reply = run.replies.pop(id) if id in run.replies else await caller.run(submit)
        run.results[id] = caller.result(reply, id)
        return run.results[id]

    return [
        agents.FunctionTool(
            tool.name,
            tool.spec.description,
            tool.spec.schema,
            partial(invoke, tool.name),
            strict_json_schema=False,  # Strict mode would make optional parameters required.
            is_enabled=(is_always_offered(tool) and not pauses) or partial(is_enabled, tool.name),
            needs_approval=pauses and partial(needs_approval, tool.name),
        )
        for tool, pauses in ((each, may_pause(each)) for each in every_tool(actions))
    ]


async def refresh(
    state: agents.RunState[Any, Any], actions: Actions, *, user: User, thread: str | None = None
) -> dict[agents.ToolApprovalItem, Proposal]:
    """Lets the calls that were decided in Recado resume, and returns those that still wait."""
    items = {item.call_id: item for item in state.get_interruptions() if item.call_id}
    found = await Caller(actions, user, thread).run(lambda guest: guest.proposals_by_call(items))
    ours = {it: found[id] for id, it in items.items() if id in found and found[id].tool == it.name}
    for item in [item for item, proposal in ours.items() if proposal.state != "pending"]:
        state.approve(item)  # The call then returns the stored outcome, whatever that is.
        del ours[item]
    return ours


def review(
    actions: Actions, *, user: UserOf, thread: ThreadOf = lambda _: None
) -> agents.OutputGuardrail[Any]:
    """It trips on an answer that can't be shown, with the `objection` and a `text` to show."""
    caller_of = _callers(actions, user, thread, trusted=False)

    async def recado_review(ctx: Context, agent: agents.Agent[Any], text: Any) -> _Verdict:
        if not isinstance(text, str):
            return _Verdict(None, tripwire_triggered=False)
        caller, run = caller_of(ctx), _run_of(ctx)
        history = _history(run.model_input or ctx.turn_input)
        history.known += [await agent.get_system_prompt(ctx) or "", *run.results.values()]
        history.calls += [id for id in run.results if id not in history.calls]
        if not (objection := await caller.run(partial(caller.objection, text, history))):
            return _Verdict(None, tripwire_triggered=False)
        instead = await caller.run(partial(caller.replacement, text, history))
        return _Verdict({"objection": objection, "text": instead}, tripwire_triggered=True)

    return agents.OutputGuardrail(recado_review)


class ReviewHooks(agents.AgentHooks[Any]):
    """Shows the review all that the model was given. A guardrail alone sees the run's input."""

    async def on_llm_start(
        self,
        context: Context,
        agent: agents.Agent[Any],
        system_prompt: str | None,
        input_items: list[Any],
    ) -> None:
        _run_of(context).model_input = input_items


@dataclass
class _Run:
    paused_at: int | None  # The number of model requests at the last pause.
    asking: dict[object, asyncio.Task[set[str]]] = field(default_factory=dict)
    replies: dict[str, Reply] = field(default_factory=dict)  # For calls that needn't wait.
    results: dict[str, str] = field(default_factory=dict)
    model_input: list[Any] = field(default_factory=list)


_runs: dict[int, _Run] = {}


def _run_of(ctx: Context) -> _Run:
    """A run's contexts are several objects, which share its usage."""
    if (key := id(ctx.usage)) not in _runs:
        restored = ctx.usage.requests or not ctx.turn_input
        _runs[key] = _Run(ctx.usage.requests if restored else None)
        weakref.finalize(ctx.usage, _runs.pop, key)
    return _runs[key]


def _callers(
    actions: Actions, user: UserOf, thread: ThreadOf, trusted: bool
) -> Callable[[Context], Caller]:
    require_function(user, "user")
    require_function(thread, "thread")
    return lambda ctx: Caller(actions, user(ctx), thread(ctx), trusted)


async def _relay_rejections(ctx: Context, guest: Guest, *, in_thread: bool) -> None:
    """The host tells no tool of a rejection, so a resumed run looks for them."""
    for id, proposal in (await guest.proposals_by_call()).items():
        if ctx.is_tool_approved(proposal.tool, id) is not False:
            continue
        always = ctx.is_tool_approved(proposal.tool, "") is False  # It then names no call.
        if always and not (in_thread and proposal.state == "pending"):
            continue
        [call] = (await guest.relay_rejection(proposal.tool, proposal.arguments, call_id=id)).calls
        if call.status in _MAY_HAVE_RUN:  # The host would tell its model that nothing was done.
            raise Conflict(f"This proposal is {call.status}.", call.status)


def _history(items: list[Any]) -> History:
    history = History()
    for item in items:
        if item.get("role") == "user":
            history.add_user_message(item.get("content"))
        elif item.get("type") == "function_call":
            history.calls.append(item["call_id"])
        elif item.get("role") != "assistant" and item.get("type") != "reasoning":
            history.known.append(item)
    return history
