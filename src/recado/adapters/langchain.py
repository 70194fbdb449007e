"""Recado's tools for LangGraph, and a middleware that adds them to LangChain's `create_agent`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from recado.adapters import caller as shared
from recado.adapters.caller import Caller, History, approval_request, is_waiting
from recado.api import Actions
from recado.errors import needing
from recado.guest import Guest
from recado.user import User

with needing("langchain"):
    from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
    from langchain.agents.middleware import human_in_the_loop as hitl
    from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
    from langchain_core.messages.utils import convert_to_messages
    from langchain_core.runnables import Runnable, RunnableLambda
    from langchain_core.tools import BaseTool
    from langgraph.config import get_config
    from langgraph.errors import GraphInterrupt
    from langgraph.prebuilt import ToolRuntime
    from langgraph.runtime import Runtime, get_runtime
    from langgraph.types import interrupt
    from pydantic import TypeAdapter, ValidationError

UserOf = Callable[[Runtime[Any]], User]
_DECISION = TypeAdapter[Any](hitl.ApproveDecision | hitl.EditDecision | hitl.RejectDecision)
_SCHEMA = _DECISION.json_schema()  # Given the type, LangGraph raises again on each later resume.


def tools(actions: Actions, *, user: UserOf, trusted: bool = False) -> list[BaseTool]:
    """For a `ToolNode`. A write interrupts the graph until it is decided."""
    tool = partial(_Tool, caller=_callers(actions, user, trusted))
    specs = [each.spec for each in shared.every_tool(actions)]
    return [tool(name=it.name, description=it.description, args_schema=it.schema) for it in specs]


def middleware(actions: Actions, *, user: UserOf, trusted: bool = False) -> "RecadoMiddleware":
    """Adds the tools, offers a user only those that they may use, and reviews what is said."""
    gated = tools(actions, user=user, trusted=trusted)
    return RecadoMiddleware(gated, _callers(actions, user, trusted))


def catch_up(actions: Actions, *, user: UserOf) -> Runnable[Any, list[Any]]:
    """Pipe it into your model. It gives a result to each call that a new message cut off."""
    caller = _callers(actions, user, trusted=True)  # Only a trusted guest records a thread's taint.
    return RunnableLambda(
        lambda given: caller().run_sync(partial(_catch_up, given)),
        afunc=lambda given: caller().run(partial(_catch_up, given)),
    )


def _callers(actions: Actions, user: UserOf, trusted: bool) -> Callable[[], Caller]:
    shared.require_function(user, "user")

    def caller() -> Caller:
        thread = get_config().get("configurable", {}).get("thread_id")
        return Caller(actions, user(get_runtime()), str(thread) if thread else None, trusted)

    return caller


def _injects(_runtime: ToolRuntime) -> None:
    """A `ToolNode` reads what to inject from the annotations of a tool's `func`."""


class _Tool(BaseTool):
    """Unlike `StructuredTool`, it passes on arguments of any name, such as `config`."""

    caller: Callable[[], Caller]
    func: Callable[..., None] = _injects

    def _run(self, /, _runtime: ToolRuntime, **arguments: Any) -> str:
        return (it := self.caller()).run_sync(partial(_call, it, self.name, arguments, _runtime))

    async def _arun(self, /, _runtime: ToolRuntime, **arguments: Any) -> str:
        return await (it := self.caller()).run(partial(_call, it, self.name, arguments, _runtime))


async def _call(
    caller: Caller, name: str, arguments: dict[str, Any], runtime: ToolRuntime, guest: Guest
) -> str:
    """LangGraph runs this again from the top on each resume, with every earlier decision."""
    id, pause = runtime.tool_call_id or "", -1
    if guest.may_pause(name) and _follows_another_write(runtime, guest):
        return shared.ONE_AT_A_TIME
    reply = await guest.call(name, arguments, call_id=id)
    shown = await guest.shown_at_pauses(id) if is_waiting(reply) else []
    request, error = {"type": "tool_approval", "tool_call_id": id, "name": name}, dict[str, str]()
    while is_waiting(reply):
        [proposal], pause = reply.proposals, pause + 1
        try:
            answer = interrupt(request | approval_request(reply) | error, response_schema=_SCHEMA)
            decision, error = _DECISION.validate_python(answer), {}
        except ValidationError:
            error = {"error": 'Resume with a decision, such as {"type": "approve"}.'}
            continue
        except GraphInterrupt:
            await guest.record_pause(id, pause, proposal)
            raise
        if decision["type"] == "reject":
            reason = decision.get("message") or ""
            reply = await guest.relay_rejection(name, arguments, call_id=id, reason=reason)
            return reply.calls[0].for_model
        if shown[pause:] != [proposal.id]:
            continue  # Only the last pause's answer is new, and only for what that pause showed.
        if decision["type"] == "approve":
            reply = await guest.relay_approval(name, arguments, call_id=id, shown=proposal.id)
        elif (edited := decision["edited_action"])["name"] == name:
            reply = await guest.relay_edit(name, edited["args"], call_id=id, shown=proposal.id)
    return caller.result(reply, id)


def _follows_another_write(runtime: ToolRuntime, guest: Guest) -> bool:
    """Calls in one task share its resume values, so one could get another's approval."""
    task = runtime.config.get("metadata", {})
    was_sent = task.get("langgraph_path", [""])[0] == "__pregel_push"
    if was_sent and task.get("ls_integration") == "langchain_create_agent":
        return False  # Only that graph is known to give each call a task of its own.
    state: Any = getattr(runtime.state, "__dict__", runtime.state)
    values = state.values() if isinstance(state, dict) else [state]
    for message in (each for value in values if isinstance(value, list) for each in value[::-1]):
        calls = message.tool_calls if isinstance(message, AIMessage) else ()
        writes = [call["id"] for call in calls if guest.may_pause(call["name"])]
        if runtime.tool_call_id in writes:
            return runtime.tool_call_id != writes[0]
    return False


async def _catch_up(given: Any, guest: Guest) -> list[Any]:
    """The results stay out of the thread's state, so that each request has the latest."""
    mended, waiting = list[Any](), dict[str, Any]()
    for message in convert_to_messages([given] if isinstance(given, str) else given):
        if isinstance(message, ToolMessage):
            waiting.pop(message.tool_call_id, None)
        else:
            for id, call in waiting.items():
                result = await shared.abandoned_result(guest, call["name"], call["args"], id)
                mended.append(ToolMessage(result, tool_call_id=id, name=call["name"]))
            waiting = {it["id"]: it for it in getattr(message, "tool_calls", ()) if it["id"]}
        mended.append(message)
    return mended


class RecadoMiddleware(AgentMiddleware[Any, Any]):
    def __init__(self, tools: Sequence[BaseTool], caller: Callable[[], Caller]) -> None:
        self.tools, self._caller = tools, caller

    def wrap_model_call(self, request: ModelRequest, handler: Callable[..., Any]) -> Any:
        caller = self._caller()
        response = handler(request := caller.run_sync(partial(self._prepare, request)))
        if retry := caller.run_sync(partial(_review, caller, request, response, True)):
            caller.run_sync(partial(_review, caller, request, response := handler(retry), False))
        return response

    async def awrap_model_call(self, request: ModelRequest, handler: Callable[..., Any]) -> Any:
        caller = self._caller()
        response = await handler(request := await caller.run(partial(self._prepare, request)))
        if retry := await caller.run(partial(_review, caller, request, response, True)):
            response = await handler(retry)
            await caller.run(partial(_review, caller, request, response, False))
        return response

    async def _prepare(self, request: ModelRequest, guest: Guest) -> ModelRequest:
        withheld = {each.name for each in self.tools} - {each.name for each in await guest.tools()}
        kept = [each for each in request.tools if getattr(each, "name", None) not in withheld]
        return request.override(tools=kept, messages=await _catch_up(request.messages, guest))


async def _review(
    caller: Caller, request: ModelRequest, response: ModelResponse, retry: bool, guest: Guest
) -> ModelRequest | None:
    """Returns a request to try again with. Otherwise it replaces the words that fail."""
    message = response.result[0]
    if not isinstance(message, AIMessage) or not message.text or response.structured_response:
        return None
    history = _history([*filter(None, [request.system_message]), *request.messages])
    if not (objection := await caller.objection(message.text, history, guest)):
        return None
    if retry:
        correction = HumanMessage(f"Your reply was not shown: {objection}")
        return request.override(messages=[*request.messages, correction])
    mend = caller.passing if message.tool_calls else caller.replacement
    message.content = await mend(message.text, history, guest)
    return None


def _history(messages: Sequence[BaseMessage]) -> History:
    history = History()
    for message in messages:
        if isinstance(message, HumanMessage):
            history.add_user_message(message.text)
        elif isinstance(message, AIMessage):
            history.calls += filter(None, (call["id"] for call in message.tool_calls))
        else:
            history.known.append(message.text)
    return history
