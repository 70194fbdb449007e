import contextlib
import uuid

from agents import (
    Agent,
    OpenAIChatCompletionsModel,
    OutputGuardrailTripwireTriggered,
    Runner,
    RunState,
    set_tracing_disabled,
)
from openai import AsyncOpenAI

from evidence.peers.setups import USER, on_recado
from evidence.peers.setups.paused import paused_runs
from recado import Actions, Conflict, User
from recado.adapters.openai_agents import ReviewHooks, review, tools


@contextlib.asynccontextmanager
async def library(site):
    """The stored `RunState` is not claimed: every decision resumes it."""
    set_tracing_disabled(True)
    actions = Actions(tools=on_recado.tools(site), store=site.database)
    who = {"user": lambda ctx: User(ctx.context["user"]), "thread": lambda ctx: ctx.context["id"]}
    client = AsyncOpenAI(base_url=site.model, api_key="unused")
    agent = Agent(
        "shop",
        model=OpenAIChatCompletionsModel("scripted", client),
        tools=tools(actions, trusted=True, **who),
        output_guardrails=[review(actions, **who)],
        hooks=ReviewHooks(),
    )

    async def run(input, **options):
        try:
            result = await Runner.run(agent, input, **options)
        except OutputGuardrailTripwireTriggered as tripped:
            return {"text": tripped.guardrail_result.output.output_info["text"]}
        except Conflict as conflict:
            return {"refused": conflict.state}
        if result.interruptions:
            return {"pending": await paused.save(result.to_state().to_string())}
        return {"text": result.final_output}

    async def ask(text):
        return await run(text, context={"user": USER.get(), "id": uuid.uuid4().hex})

    async def decide(pending, approved):
        state = await RunState.from_string(agent, await paused.load(pending))
        [call] = state.get_interruptions()
        (state.approve if approved else state.reject)(call)
        return await run(state)

    async with actions, paused_runs(site.database) as paused:
        yield ask, decide
