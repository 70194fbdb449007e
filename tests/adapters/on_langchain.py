import contextlib
import uuid
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.types import Command

from recado.adapters.langchain import middleware
from tests.adapters.shop import ANA, Run


class Model(BaseChatModel):
    script: Any

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self.bind(tools=[convert_to_openai_tool(each)["function"] for each in tools])

    def _generate(self, messages, stop=None, run_manager=None, tools=()):
        results = {it.tool_call_id: it.content for it in messages if isinstance(it, ToolMessage)}
        if isinstance(said := self.script.next([each["name"] for each in tools], results), str):
            return ChatResult(generations=[ChatGeneration(message=AIMessage(said))])
        calls = [{"id": id, "name": name, "args": sent} for id, name, sent in said]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=calls))])


def decision_for(decision):
    if isinstance(decision, bool):
        return {"type": "approve" if decision else "reject"}
    return {"type": "edit", "edited_action": {"name": "refund", "args": decision}}


def message(text):
    return {"messages": [{"role": "user", "content": text}]}


class Host:
    """A run's state is its thread's id, and then each paused call's id and its interrupt's."""

    def __init__(self, actions, script, folder, trusted=False, own=()):
        self.file = str(folder / "checkpoints.db")
        self.agent = create_agent(
            Model(script=script),
            own,
            system_prompt="Our number is 020 7946 0123.",
            middleware=[middleware(actions, user=lambda run: run.context, trusted=trusted)],
        )

    @contextlib.asynccontextmanager
    async def graph(self):
        async with AsyncSqliteSaver.from_conn_string(self.file) as saver:
            await saver.conn.execute("PRAGMA synchronous=OFF")
            yield self.agent.copy({"checkpointer": saver})

    def shown(self, values, thread):
        pauses = values.get("__interrupt__", ())
        state = " ".join([thread, *(f"{it.value['tool_call_id']}={it.id}" for it in pauses)])
        requests = [each.value for each in pauses]
        waiting = {it["tool_call_id"]: (it["proposal"], it["description"]) for it in requests}
        return Run(None if pauses else values["messages"][-1].text, state, waiting)

    def thread_of(self, run):
        return run.state.split()[0]

    def resumption(self, run, decisions):
        thread, *pauses = run.state.split()
        ids = dict(each.split("=") for each in pauses)
        resume = {ids[id]: decision_for(decision) for id, decision in decisions.items()}
        return Command(resume=resume) if resume else None, thread

    async def run(self, input, thread, user=ANA):
        async with self.graph() as graph:
            config = {"configurable": {"thread_id": thread}}
            return self.shown(await graph.ainvoke(input, config, context=user), thread)

    async def ask(self, text="Refund it.", user=ANA, after=None):
        thread = self.thread_of(after) if after else uuid.uuid4().hex
        return await self.run(message(text), thread, user)

    async def resume(self, run, user=ANA, **decisions):
        return await self.run(*self.resumption(run, decisions), user)

    async def stream(self):
        async with self.graph() as graph:
            config = {"configurable": {"thread_id": "t-1"}}
            updates = graph.astream(message("Refund it."), config, context=ANA)
            return self.shown([each async for each in updates][-1], "t-1")

    def run_sync(self, input, thread):
        with SqliteSaver.from_conn_string(self.file) as saver:
            graph, config = self.agent.copy({"checkpointer": saver}), {"thread_id": thread}
            return self.shown(graph.invoke(input, {"configurable": config}, context=ANA), thread)

    def ask_sync(self):
        return self.run_sync(message("Refund it."), "t-1")

    def resume_sync(self, run, **decisions):
        return self.run_sync(*self.resumption(run, decisions))
