"""LangGraph: a two-node graph with its tools bound once, which checkpoints only as a run ends."""

from uuid import uuid4

from langchain_core.messages import SystemMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, interrupt

from bench.contenders import INSTRUCTIONS, order
from bench.contenders.plumbing import SYNCHRONOUS, TIMEOUT, http_client


@tool("order", description=order.__doc__)
async def order_if_approved(sku: str, quantity: int = 1) -> dict | str:
    approved = interrupt({"sku": sku, "quantity": quantity})
    return await order(sku, quantity) if approved else "The user declined."


class Contender:
    def __init__(self, setup):
        tools = [tool(each, parse_docstring=True) for each in setup.reads]
        tools += [order_if_approved] if setup.writes else []
        model = ChatOpenAI(
            model=setup.model,
            base_url=setup.url,
            api_key="unused",
            timeout=TIMEOUT,
            http_async_client=http_client(),
            http_socket_options=(),
        ).bind_tools(tools)
        system = SystemMessage(INSTRUCTIONS)

        async def think(state):
            return {"messages": [await model.ainvoke([system, *state["messages"]])]}

        async def route(state):  # A plain function would cost a hand-over to a thread.
            return "tools" if state["messages"][-1].tool_calls else END

        graph = StateGraph(MessagesState)
        graph.add_node("model", think).add_node("tools", ToolNode(tools))
        graph.add_edge(START, "model").add_edge("tools", "model")
        self.graph = graph.add_conditional_edges("model", route, ["tools", END]).compile()
        self.file = setup.file

    async def open(self):
        if self.file:
            import aiosqlite
            from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

            connection = await aiosqlite.connect(self.file)
            await connection.execute(SYNCHRONOUS)
            self.graph.checkpointer = AsyncSqliteSaver(connection)

    async def run(self, given, conversation):
        config = {"configurable": {"thread_id": conversation}}
        state = await self.graph.ainvoke(given, config, durability="exit" if self.file else None)
        return state["messages"][-1].content

    async def ask(self, text, user, conversation):
        conversation = conversation or uuid4().hex
        return await self.run({"messages": [("user", text)]}, conversation), conversation

    async def stream(self, text, user):
        given, config = {"messages": [("user", text)]}, {"configurable": {"thread_id": uuid4().hex}}
        events = self.graph.astream(given, config, stream_mode="messages", durability="exit")
        async for message, source in events:
            if source["langgraph_node"] == "model" and message.content:
                yield message.content

    async def propose(self, text, user):
        return (await self.ask(text, user, None))[1]

    async def approve(self, handle, user):
        return await self.run(Command(resume=True), handle)
