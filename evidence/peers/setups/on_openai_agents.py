import contextlib
from datetime import date

from agents import (
    Agent,
    OpenAIChatCompletionsModel,
    Runner,
    RunState,
    function_tool,
    set_tracing_disabled,
)
from agents.tool_context import ToolContext
from openai import AsyncOpenAI

from evidence.peers.setups import USER
from evidence.peers.setups.paused import paused_runs


def tools(site):
    @function_tool
    async def get_delivery(ctx: ToolContext[dict], delivery: str) -> dict | None:
        """Look up a delivery."""
        return await site.get_own(ctx.context["user"], delivery)

    @function_tool(needs_approval=True)
    async def reschedule(ctx: ToolContext[dict], delivery: str, day: date) -> str:
        """Move a delivery to another day."""
        return await site.write_own(ctx.context["user"], delivery, ctx.tool_call_id)

    @function_tool
    async def add_note(ctx: ToolContext[dict], delivery: str, text: str) -> str:
        """Leave a note for the driver."""
        return await site.write_own(ctx.context["user"], delivery, ctx.tool_call_id)

    return [get_delivery, reschedule, add_note]


@contextlib.asynccontextmanager
async def library(site):
    """The `RunState` stays on the server, and is claimed to resume it."""
    set_tracing_disabled(True)
    client = AsyncOpenAI(base_url=site.model, api_key="unused")
    agent = Agent("shop", model=OpenAIChatCompletionsModel("scripted", client), tools=tools(site))

    async def shown(result):
        if result.interruptions:
            return {"pending": await paused.save(result.to_state().to_string())}
        return {"text": result.final_output}

    async def ask(text):
        return await shown(await Runner.run(agent, text, context={"user": USER.get()}))

    async def decide(pending, approved):
        if not (stored := await paused.claim(pending)):
            return {"refused": "already claimed"}
        state = await RunState.from_string(agent, stored)
        [call] = state.get_interruptions()
        (state.approve if approved else state.reject)(call)
        return await shown(await Runner.run(agent, state))

    async with paused_runs(site.database) as paused:
        yield ask, decide
