import json
from dataclasses import replace

from pydantic_ai import (
    Agent,
    ConversationTypeAdapter,
    DeferredToolRequests,
    ModelResponse,
    TextPart,
    ToolApproved,
    ToolCallPart,
    ToolReturnPart,
)
from pydantic_ai.messages import repair_messages
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from recado.adapters.pydantic_ai import review, toolset, undecided
from tests.adapters.shop import ANA, Run


def model_for(script):
    def step(messages, info):
        parts = [p for each in messages for p in each.parts if isinstance(p, ToolReturnPart)]
        results = {part.tool_call_id: part.content for part in parts}
        return script.next([each.name for each in info.function_tools], results)

    async def answer(messages, info):
        if isinstance(said := step(messages, info), str):
            return ModelResponse([TextPart(said)])
        return ModelResponse([ToolCallPart(name, sent, id) for id, name, sent in said])

    async def stream(messages, info):
        if isinstance(said := step(messages, info), str):
            for character in said:
                yield character
            return
        for at, (id, name, sent) in enumerate(said):
            yield {at: DeltaToolCall(name, json.dumps(sent), tool_call_id=id)}

    return FunctionModel(answer, stream_function=stream)


class Host:
    def __init__(self, actions, script, folder, trusted=False, own=()):
        self.agent = Agent(
            model_for(script),
            instructions="Our number is 020 7946 0123.",
            tools=own,
            toolsets=[toolset(actions, user=lambda ctx: ctx.deps, trusted=trusted)],
            output_type=[str, DeferredToolRequests],
        )
        self.agent.output_validator(review(actions, user=lambda ctx: ctx.deps))

    def shown(self, result):
        state = ConversationTypeAdapter.dump_json(result.conversation).decode()
        if isinstance(result.output, str):
            return Run(result.output, state, {})
        requests = result.output.metadata.items()
        return Run(None, state, {id: (it["proposal"], it["description"]) for id, it in requests})

    def thread_of(self, run):
        return ConversationTypeAdapter.validate_json(run.state).conversation_id

    def resumption(self, run, decisions):
        conversation = ConversationTypeAdapter.validate_json(run.state)
        results = undecided(requests := conversation.deferred_tool_requests)
        for id, decision in decisions.items():
            results.metadata.pop(id)
            sent = requests.validated_args[id] if decision is True else decision
            results.approvals[id] = decision and ToolApproved(override_args=sent)
        return {"conversation": conversation, "deferred_tool_results": results}

    async def ask(self, text="Refund it.", user=ANA, after=None):
        earlier = after and ConversationTypeAdapter.validate_json(after.state)
        if after and after.waiting:
            earlier = replace(earlier, messages=repair_messages(earlier.messages))
        return self.shown(await self.agent.run(text, deps=user, conversation=earlier))

    async def resume(self, run, user=ANA, **decisions):
        return self.shown(await self.agent.run(deps=user, **self.resumption(run, decisions)))

    async def stream(self):
        async with self.agent.run_stream_events("Refund it.", deps=ANA) as events:
            return self.shown([each async for each in events][-1].result)

    def ask_sync(self):
        return self.shown(self.agent.run_sync("Refund it.", deps=ANA))

    def resume_sync(self, run, **decisions):
        return self.shown(self.agent.run_sync(deps=ANA, **self.resumption(run, decisions)))
