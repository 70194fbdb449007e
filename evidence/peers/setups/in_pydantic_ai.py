import contextlib

from pydantic_ai import Agent, ConversationTypeAdapter, DeferredToolRequests
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from evidence.peers.setups import USER
from evidence.peers.setups.deferred import shown
from evidence.peers.setups.on_recado import tools
from evidence.peers.setups.paused import paused_runs
from recado import Actions, User
from recado.adapters.pydantic_ai import review, toolset


@contextlib.asynccontextmanager
async def library(site):
    """The stored conversation is not claimed: every decision resumes it."""
    actions = Actions(tools=tools(site), store=site.database)
    provider = OpenAIProvider(base_url=site.model, api_key="unused")
    agent = Agent(
        OpenAIChatModel("scripted", provider=provider),
        toolsets=[toolset(actions, user=lambda ctx: ctx.deps, trusted=True)],
        output_type=[str, DeferredToolRequests],
    )
    agent.output_validator(review(actions, user=lambda ctx: ctx.deps))

    async def ask(text):
        return await shown(paused, await agent.run(text, deps=User(USER.get())))

    async def decide(pending, approved):
        conversation = ConversationTypeAdapter.validate_json(await paused.load(pending))
        requests = conversation.deferred_tool_requests
        results = requests.build_results(approvals={requests.approvals[0].tool_call_id: approved})
        user = User(USER.get())
        return await shown(
            paused,
            await agent.run(conversation=conversation, deferred_tool_results=results, deps=user),
        )

    async with actions, paused_runs(site.database) as paused:
        yield ask, decide
