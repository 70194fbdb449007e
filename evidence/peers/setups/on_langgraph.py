import contextlib
import uuid
from datetime import date

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.tools import ToolRuntime, tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.types import Command

from evidence.peers.setups import USER


def tools(site):
    @tool
    async def get_delivery(delivery: str, runtime: ToolRuntime[dict]) -> dict | None:
        """Look up a delivery."""
        return await site.get_own(runtime.context["user"], delivery)

    @tool
    async def reschedule(delivery: str, day: date, runtime: ToolRuntime[dict]) -> str:
        """Move a delivery to another day."""
        return await site.write_own(runtime.context["user"], delivery, runtime.tool_call_id)

    @tool
    async def add_note(delivery: str, text: str, runtime: ToolRuntime[dict]) -> str:
        """Leave a note for the driver."""
        return await site.write_own(runtime.context["user"], delivery, runtime.tool_call_id)

    return [get_delivery, reschedule, add_note]


def library(site):
    approvals = HumanInTheLoopMiddleware({"reschedule": True}, interrupt_mode="per_call")
    return application(site, tools(site), approvals)


@contextlib.asynccontextmanager
async def application(site, tools, middleware):
    """An interrupt for each call, answered by its id, with the strictest checkpointing."""

    async def run(message, thread):
        config = {"configurable": {"thread_id": thread}}
        options = {"context": {"user": USER.get()}, "durability": "sync", "version": "v2"}
        result = await agent.ainvoke(message, config, **options)
        if result.interrupts:
            return {"pending": [thread, result.interrupts[0].id]}
        return {"text": result.value["messages"][-1].text}

    async def ask(text):
        return await run({"messages": [{"role": "user", "content": text}]}, uuid.uuid4().hex)

    async def decide(pending, approved):
        thread, interrupt = pending
        decision = {"type": "approve" if approved else "reject"}
        return await run(Command(resume={interrupt: decision}), thread)

    async with AsyncPostgresSaver.from_conn_string(site.database) as checkpointer:
        await checkpointer.setup()
        agent = create_agent(
            ChatOpenAI(model="scripted", base_url=site.model, api_key="unused"),
            tools,
            middleware=[middleware],
            context_schema=dict,
            checkpointer=checkpointer,
        )
        yield ask, decide
