import asyncio
import json

from agents import (
    Agent,
    OutputGuardrailTripwireTriggered,
    Runner,
    RunState,
    function_tool,
    set_tracing_disabled,
)
from agents.testing import ScriptedModel, assistant_message, function_call

from recado.adapters.openai_agents import ReviewHooks, refresh, review, tools
from tests.adapters.shop import ANA, Run

set_tracing_disabled(True)


def model_for(script):
    def answer(call):
        outputs = [each for each in call.input if each.get("type") == "function_call_output"]
        results = {each["call_id"]: each["output"] for each in outputs}
        if isinstance(said := script.next([each.name for each in call.tools], results), str):
            return [assistant_message(said)]
        return [function_call(name, sent, call_id=id) for id, name, sent in said]

    return ScriptedModel([{"responder": answer}] * 20)


class Host:
    thread = "t-1"

    def __init__(self, actions, script, folder, trusted=False, own=()):
        self.actions = actions
        who = {"user": lambda ctx: ctx.context, "thread": lambda ctx: self.thread}
        self.agent = Agent(
            "shop",
            model=model_for(script),
            instructions="Our number is 020 7946 0123.",
            tools=[*tools(actions, trusted=trusted, **who), *map(function_tool, own)],
            output_guardrails=[review(actions, **who)],
            hooks=ReviewHooks(),
        )

    async def shown(self, result):
        if not result.interruptions:
            return Run(result.final_output, json.dumps(result.to_input_list()), {})
        state, user = result.to_state(), result.context_wrapper.context
        found = await refresh(state, self.actions, user=user, thread=self.thread)
        waiting = {item.call_id: (each.id, each.summary) for item, each in found.items()}
        return Run(None, state.to_string(context_serializer=lambda _: {}), waiting)

    def thread_of(self, run):
        return self.thread

    async def resumption(self, run, user, decisions):
        state = await RunState.from_string(self.agent, run.state, context_override=user)
        await refresh(state, self.actions, user=user, thread=self.thread)
        for item in state.get_interruptions():
            if item.call_id in decisions:
                (state.approve if decisions[item.call_id] else state.reject)(item)
        return state

    async def run(self, input, **options):
        try:
            return await self.shown(await Runner.run(self.agent, input, **options))
        except OutputGuardrailTripwireTriggered as tripped:
            return Run(tripped.guardrail_result.output.output_info["text"], "[]", {})

    async def ask(self, text="Refund it.", user=ANA, after=None):
        earlier = json.loads(after.state) if after else []
        return await self.run([*earlier, {"role": "user", "content": text}], context=user)

    async def resume(self, run, user=ANA, **decisions):
        return await self.run(await self.resumption(run, user, decisions))

    async def stream(self):
        result = Runner.run_streamed(self.agent, "Refund it.", context=ANA)
        assert [each async for each in result.stream_events()]
        return await self.shown(result)

    def ask_sync(self):
        return asyncio.run(self.shown(Runner.run_sync(self.agent, "Refund it.", context=ANA)))

    def resume_sync(self, run, **decisions):
        state = asyncio.run(self.resumption(run, ANA, decisions))
        return asyncio.run(self.shown(Runner.run_sync(self.agent, state)))


class HostWithNoThread(Host):
    thread = None
