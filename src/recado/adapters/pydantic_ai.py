"""Recado's tools as a pydantic-ai toolset, and its review as an output validator."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from recado.adapters.caller import Caller, History, approval_request, is_waiting, require_function
from recado.api import Actions
from recado.errors import needing
from recado.guest import Guest
from recado.messages import ToolSpec
from recado.replies import Reply
from recado.user import User

with needing("pydantic-ai"):
    from pydantic_ai import (
        AbstractToolset,
        ApprovalRequired,
        DeferredToolRequests,
        DeferredToolResults,
        ModelRequest,
        ModelResponse,
        ModelRetry,
        RunContext,
        SystemPromptPart,
        ToolCallPart,
        ToolDefinition,
        ToolReturnPart,
        ToolsetTool,
        UserPromptPart,
    )
    from pydantic_core import SchemaValidator, core_schema

UserOf = Callable[[RunContext[Any]], User]
_ANY_OBJECT = SchemaValidator(core_schema.dict_schema())  # The gate does the validating.
_SHOWN = "recado_shown"  # In a response's metadata: the proposal that each call paused with.
_UNDECIDED = {"recado": "undecided"}


def toolset(actions: Actions, *, user: UserOf, trusted: bool = False) -> AbstractToolset[Any]:
    """The tools that the run's user may use. A write is deferred until it is approved."""
    require_function(user, "user")
    return _Toolset(actions, user, trusted)


def review(actions: Actions, *, user: UserOf) -> Callable[[RunContext[Any], Any], Awaitable[Any]]:
    """For `agent.output_validator`. The model may retry, and then code's words replace its own."""
    require_function(user, "user")

    async def recado_review(ctx: RunContext[Any], output: Any) -> Any:
        if not isinstance(output, str):
            return output
        caller, history = Caller(actions, user(ctx), ctx.conversation_id), _history(ctx)
        if not (objection := await caller.run(partial(caller.objection, output, history))):
            return output
        if ctx.partial_output and not output.rstrip().endswith((".", "!", "?")):
            return await caller.run(partial(caller.passing, output, history))
        if ctx.partial_output or ctx.last_attempt:
            return await caller.run(partial(caller.replacement, output, history))
        raise ModelRetry(objection)

    return recado_review


def undecided(requests: DeferredToolRequests) -> DeferredToolResults:
    """Resumes with what was decided in Recado. A proposal that still waits pauses again."""
    ids = [id for id, data in requests.metadata.items() if {"proposal", "confirmable"} <= {*data}]
    return requests.build_results(
        approvals=dict.fromkeys(ids, True), metadata=dict.fromkeys(ids, _UNDECIDED)
    )


@dataclass
class _Toolset(AbstractToolset[Any]):
    actions: Actions
    user: UserOf
    trusted: bool
    latest: RunContext[Any] | None = None

    @property
    def id(self) -> str:
        return f"recado-{self.actions.name}" if self.actions.name else "recado"

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        return replace(self)

    async def __aexit__(self, *failure: Any) -> None:
        if self.latest:  # A run that pauses again has no further step to notice a denial.
            await self._relay_denials(self.latest)

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        self.latest = ctx
        await self._relay_denials(ctx)

        async def prepare(guest: Guest) -> list[ToolSpec]:
            await _catch_up(ctx, guest)
            return await guest.tools()

        return {
            spec.name: ToolsetTool(
                toolset=self,
                tool_def=ToolDefinition(
                    name=spec.name, description=spec.description, parameters_json_schema=spec.schema
                ),
                max_retries=ctx.max_retries,
                args_validator=_ANY_OBJECT,
            )
            for spec in await self._caller(ctx).run(prepare)
        }

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> str:
        caller, id = self._caller(ctx), ctx.tool_call_id or ""
        response = next(each for each in reversed(ctx.messages) if isinstance(each, ModelResponse))

        async def submit(guest: Guest) -> Reply:
            if ctx.tool_call_approved and ctx.tool_call_metadata != _UNDECIDED:
                shown = (response.metadata or {}).get(_SHOWN, {}).get(id)
                return await _relay_approval(guest, name, tool_args, id, shown)
            return await guest.call(name, tool_args, call_id=id)

        reply = await caller.run(submit)
        if not is_waiting(reply):
            return caller.result(reply, id)
        metadata = response.metadata or {}
        shown = {**metadata.get(_SHOWN, {}), id: reply.proposals[0].id}
        response.metadata = {**metadata, _SHOWN: shown}
        raise ApprovalRequired(approval_request(reply))

    async def _relay_denials(self, ctx: RunContext[Any]) -> None:
        """The host tells no toolset of a denial. It only puts one in the history."""
        last = ctx.messages[-1].parts if ctx.messages else ()
        returns = (part for part in last if isinstance(part, ToolReturnPart))
        if denied := {part.tool_call_id: part for part in returns if part.outcome == "denied"}:
            await self._caller(ctx).run(partial(_reject, denied))

    def _caller(self, ctx: RunContext[Any]) -> Caller:
        # What another conversation has read is unknown, so a history from one isn't trusted.
        thread = ctx.conversation_id
        trusted = self.trusted and all(each.conversation_id == thread for each in ctx.messages)
        return Caller(self.actions, self.user(ctx), thread, trusted)


async def _relay_approval(
    guest: Guest, name: str, arguments: dict[str, Any], id: str, shown: str | None
) -> Reply:
    """The host can't tell an edit from an approval, so an edit sent twice must not approve."""
    latest = (await guest.proposals_by_call([id])).get(id)
    if latest and shown not in (None, latest.id):  # This changes nothing, and shows the latest.
        return await guest.relay_edit(name, latest.arguments, call_id=id)
    return await guest.relay_approval(name, arguments, call_id=id)


async def _reject(denied: dict[str, ToolReturnPart], guest: Guest) -> None:
    for id, proposal in (await guest.proposals_by_call(denied)).items():
        [call] = (await guest.relay_rejection(proposal.tool, proposal.arguments, call_id=id)).calls
        if call.status != "rejected":  # It was decided first elsewhere, and may have run.
            denied[id].content, denied[id].outcome = call.for_model, "success"


async def _catch_up(ctx: RunContext[Any], guest: Guest) -> None:
    """`repair_messages` closes a waiting call with a result that says nothing of its proposal."""
    calls = {}
    for part in (part for message in ctx.messages for part in message.parts):
        if isinstance(part, ToolCallPart) and guest.may_pause(part.tool_name):
            calls[part.tool_call_id] = part
        elif isinstance(part, ToolReturnPart) and (call := calls.pop(part.tool_call_id, None)):
            relay = partial(guest.relay_abandonment, call.tool_name, call_id=call.tool_call_id)
            if part.outcome == "interrupted" and (reply := await relay(call.args_as_dict())):
                part.content = reply.calls[0].for_model


def _history(ctx: RunContext[Any]) -> History:
    history = History()
    for message in ctx.messages:
        if isinstance(message, ModelRequest):
            history.known.append(message.instructions or "")
        for part in message.parts:
            match part:
                case UserPromptPart(content=content):
                    texts = [content] if isinstance(content, str) else content
                    history.add_user_message([each for each in texts if isinstance(each, str)])
                case SystemPromptPart():
                    history.known.append(part.content)
                case ToolReturnPart():
                    history.known.append(part.model_response_str())
                case ToolCallPart():
                    history.calls.append(part.tool_call_id)
    return history
