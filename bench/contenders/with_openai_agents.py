"""OpenAI Agents: Chat Completions, tracing off, `SQLiteSession`, and a pause kept as `RunState`."""

from contextlib import closing, nullcontext
from uuid import uuid4

from agents import (
    Agent,
    OpenAIChatCompletionsModel,
    Runner,
    RunState,
    SQLiteSession,
    function_tool,
    set_tracing_disabled,
)

from bench.contenders import INSTRUCTIONS, order
from bench.contenders.plumbing import Log, openai_client

TEXT = "response.output_text.delta"


class Contender:
    def __init__(self, setup):
        set_tracing_disabled(True)
        writes = [function_tool(order, needs_approval=True)] if setup.writes else []
        self.agent = Agent(
            name="shop",
            model=OpenAIChatCompletionsModel(setup.model, openai_client(setup)),
            instructions=INSTRUCTIONS,
            tools=[*map(function_tool, setup.reads), *writes],
        )
        self.file = setup.file
        # While this connection is open, closing a session doesn't checkpoint the file.
        self.pauses = setup.file and Log(setup.file)

    async def open(self):
        pass

    def session(self, conversation):
        return closing(SQLiteSession(conversation, self.file)) if self.file else nullcontext()

    async def run(self, given, conversation):
        with self.session(conversation) as session:
            return await Runner.run(self.agent, given, session=session)

    async def ask(self, text, user, conversation):
        conversation = conversation or uuid4().hex
        return (await self.run(text, conversation)).final_output, conversation

    async def stream(self, text, user):
        with self.session(uuid4().hex) as session:
            run = Runner.run_streamed(self.agent, text, session=session)
            async for event in run.stream_events():
                if event.type == "raw_response_event" and event.data.type == TEXT:
                    yield event.data.delta

    async def propose(self, text, user):
        result = await self.run(text, conversation := uuid4().hex)
        self.pauses.append(conversation, result.to_state().to_string())
        return conversation

    async def approve(self, handle, user):
        state = await RunState.from_string(self.agent, self.pauses.read(handle)[0])
        state.approve(state.get_interruptions()[0])
        return (await self.run(state, handle)).final_output
