"""The CPU that an adapter adds to a read, beside the same host with tools of its own.

A run has two calls to a scripted model, and one read. One tool in five is a write. A third agent's
own tool calls the gate directly, which tells the gate and its audit trail apart from the adapter.
The three take turns, run by run.
"""

import argparse
import asyncio
import statistics
import tempfile
import time

import agents
import pydantic_ai
from langchain.agents import create_agent

from recado import Actions, User, anyone, read, write
from recado.adapters import langchain, openai_agents
from recado.adapters.pydantic_ai import toolset
from tests.adapters import on_langchain, on_openai_agents, on_pydantic_ai
from tests.adapters.shop import Script

ANA = User("ana")
CALL = [("c1", "get_order0", {"order": "A-1"})]


def functions(count, actions=None):
    for number in range(count):

        async def get_order(order: str) -> dict:
            """Look up an order."""
            if actions:
                guest = actions.guest(user=ANA, thread="t-1")
                reply = await guest.call("get_order0", {"order": order}, call_id="c1")
                return reply.calls[0].data
            return {"id": order, "status": "paid"}

        get_order.__name__ = f"get_order{number}"
        yield get_order


def on_pydantic(script, own, actions):
    tools = {"toolsets": [toolset(actions, user=lambda _: ANA)]} if actions else {"tools": own}
    agent = pydantic_ai.Agent(on_pydantic_ai.model_for(script), **tools)
    return lambda: agent.run("Where is it?")


def on_openai(script, own, actions):
    tools = [*map(agents.function_tool, own)]
    tools = openai_agents.tools(actions, user=lambda _: ANA) if actions else tools
    agent = agents.Agent("shop", tools=tools)
    return lambda: agents.Runner.run(
        agent, "Where is it?", run_config=agents.RunConfig(model=on_openai_agents.model_for(script))
    )


def on_langgraph(script, own, actions):
    tools = langchain.tools(actions, user=lambda _: ANA) if actions else own
    # With no schemas to convert, the model costs the same on both sides.
    agent = create_agent(Unbound(script=script), tools)
    return lambda: agent.ainvoke(on_langchain.message("Where is it?"))


class Unbound(on_langchain.Model):
    def bind_tools(self, tools, **options):
        return self


async def compare(host, actions, own, runs):
    script = Script([])
    gated = list(functions(len(own), actions))
    setups = (own, None), (gated, None), (own, actions)
    contenders = {host(script, *setup): [] for setup in setups}
    for _ in range(runs):
        for run, costs in contenders.items():
            script.steps, script.results = [CALL, "It is paid."], {}
            start = time.process_time()
            await run()
            costs.append((time.process_time() - start) * 1000)
            assert "paid" in str(script.results["c1"]), script.results
    return [statistics.median(costs) for costs in contenders.values()]


async def main(store, tools, runs):
    own = list(functions(tools))
    declared = [(write if at % 5 == 4 else read)(allow=anyone)(it) for at, it in enumerate(own)]
    async with Actions(tools=declared, store=store) as actions:
        hosts = {"pydantic-ai": on_pydantic, "OpenAI Agents": on_openai, "LangGraph": on_langgraph}
        for name, host in hosts.items():
            alone, gated, inside = await compare(host, actions, own, runs)
            print(
                f"{name}, {tools} tools: alone {alone:.2f} ms, with Recado {inside:.2f} ms, "
                f"added {inside - alone:+.2f} ms, of which the adapter {inside - gated:+.2f} ms"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--tools", type=int, nargs="+", default=[10, 100])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for tools in options.tools:
            asyncio.run(main(f"sqlite:///{folder}/recado.db", tools, options.runs))
