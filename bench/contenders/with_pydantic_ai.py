"""pydantic-ai, uninstrumented. It ships no SQLite store, so each run's messages are one row."""

from uuid import uuid4

from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    DeferredToolResults,
    ModelMessagesTypeAdapter,
    Tool,
)
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from bench.contenders import INSTRUCTIONS, order
from bench.contenders.plumbing import Log, openai_client


class Contender:
    def __init__(self, setup):
        provider = OpenAIProvider(openai_client=openai_client(setup))
        writes = [Tool(order, requires_approval=True)] if setup.writes else []
        self.agent = Agent(
            OpenAIChatModel(setup.model, provider=provider),
            name="shop",
            instructions=INSTRUCTIONS,
            tools=[*setup.reads, *writes],
            output_type=[str, DeferredToolRequests] if setup.writes else str,
        )
        self.log = setup.file and Log(setup.file)

    async def open(self):
        await self.agent.__aenter__()

    async def run(self, text, conversation, **options):
        rows = self.log.read(conversation) if self.log else []
        history = [each for row in rows for each in ModelMessagesTypeAdapter.validate_json(row)]
        result = await self.agent.run(text, message_history=history, **options)
        if self.log:
            self.log.append(conversation, result.new_messages_json())
        return result.output

    async def ask(self, text, user, conversation):
        conversation = conversation or uuid4().hex
        return await self.run(text, conversation), conversation

    async def stream(self, text, user):
        async with self.agent.run_stream(text) as result:
            async for piece in result.stream_text(delta=True, debounce_by=None):
                yield piece
        self.log.append(uuid4().hex, result.new_messages_json())

    async def propose(self, text, user):
        requests, conversation = await self.ask(text, user, None)
        return conversation, requests.approvals[0].tool_call_id

    async def approve(self, handle, user):
        conversation, call = handle
        results = DeferredToolResults(approvals={call: True})
        return await self.run(None, conversation, deferred_tool_results=results)
