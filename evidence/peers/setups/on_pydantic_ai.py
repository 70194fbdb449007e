import asyncio
import contextlib
from datetime import date, timedelta

from dbos import DBOS
from pydantic_ai import Agent, ConversationTypeAdapter, DeferredToolRequests, RunContext
from pydantic_ai.capabilities import HandleDeferredToolCalls
from pydantic_ai.durable_exec.dbos import DBOSDurability, resolve_external_event
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from evidence.peers.setups import USER
from evidence.peers.setups.deferred import shown
from evidence.peers.setups.paused import paused_runs


def make_agent(site, get_own, write_own, **options):
    provider = OpenAIProvider(base_url=site.model, api_key="unused")
    agent = Agent(OpenAIChatModel("scripted", provider=provider), deps_type=str, **options)

    @agent.tool
    async def get_delivery(ctx: RunContext[str], delivery: str) -> dict | None:
        """Look up a delivery."""
        return await get_own(ctx.deps, delivery)

    @agent.tool(requires_approval=True)
    async def reschedule(ctx: RunContext[str], delivery: str, day: date) -> str:
        """Move a delivery to another day."""
        return await write_own(ctx.deps, delivery, ctx.tool_call_id)

    @agent.tool
    async def add_note(ctx: RunContext[str], delivery: str, text: str) -> str:
        """Leave a note for the driver."""
        return await write_own(ctx.deps, delivery, ctx.tool_call_id)

    return agent


@contextlib.asynccontextmanager
async def library(site):
    """The run ends at a deferred call. Its conversation is stored, and claimed to resume it."""
    agent = make_agent(site, site.get_own, site.write_own, output_type=[str, DeferredToolRequests])

    async def ask(text):
        return await shown(paused, await agent.run(text, deps=USER.get()))

    async def decide(pending, approved):
        if not (state := await paused.claim(pending)):
            return {"refused": "already claimed"}
        conversation = ConversationTypeAdapter.validate_json(state)
        requests = conversation.deferred_tool_requests
        results = requests.build_results(approvals={requests.approvals[0].tool_call_id: approved})
        return await shown(
            paused,
            await agent.run(
                conversation=conversation, deferred_tool_results=results, deps=USER.get()
            ),
        )

    async with paused_runs(site.database) as paused:
        yield ask, decide


@contextlib.asynccontextmanager
async def dbos(site):
    """The run is a workflow that waits for its decision, and the tools' I/O is in steps."""
    config = {"name": "shop", "system_database_url": site.database, "executor_id": site.name}
    DBOS(config={**config, "enable_otlp": False})
    asked = {}  # Stands for the message that brings the token to the approver.

    @DBOS.step()
    async def get_own(user, id):
        return await site.get_own(user, id)

    @DBOS.step()
    async def write_own(user, id, key):
        return await site.write_own(user, id, key)

    async def hand_on(ctx, requests, token):
        asked[DBOS.workflow_id] = [DBOS.workflow_id, token, requests.approvals[0].tool_call_id]

    approvals = HandleDeferredToolCalls(hand_on, timeout=timedelta(seconds=site.expires))
    capabilities = [DBOSDurability(), approvals]
    agent = make_agent(site, get_own, write_own, name="shop", capabilities=capabilities)

    @DBOS.workflow()
    async def converse(text, user):
        return (await agent.run(text, deps=user)).output

    async def ask(text):
        run = await DBOS.start_workflow_async(converse, text, USER.get())
        while run.workflow_id not in asked:
            if (await run.get_status()).status != "PENDING":
                return {"text": await run.get_result()}
            await asyncio.sleep(0.1)
        return {"pending": asked[run.workflow_id]}

    async def decide(pending, approved):
        workflow, token, call = pending
        await resolve_external_event(token, {"approvals": {call: approved}})
        run = await DBOS.retrieve_workflow_async(workflow)
        return {"text": await run.get_result()}

    DBOS.launch()
    yield ask, decide
