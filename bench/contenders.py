"""Runs one contender's turns in this process, a batch for each line on standard input.

Usage: contenders.py NAME MODEL_URL FOLDER. Each batch prints the CPU milliseconds of a turn,
all threads included, after checking that every turn ran both tools and gave the answer.
"""

import asyncio
import contextlib
import json
import sys
import time

QUESTION = "How much are the chair and the lamp?"
INSTRUCTIONS = "You help the customers of a furniture shop."
ran = []


def ten_tools():
    def make(number):
        async def price(sku: str, quantity: int = 1) -> dict:
            """Look up the price and stock of a product.

            Args:
                sku: The product's code.
                quantity: How many the customer wants.
            """
            ran.append(sku)
            return {"sku": sku, "price": "89.90", "stock": 12, "quantity": quantity}

        price.__name__ = f"price_{number}"
        return price

    return [make(number) for number in range(10)]


@contextlib.asynccontextmanager
async def recado(url, folder):
    from recado import Assistant, Limits, User, anyone, read
    from recado.models import OpenAIChat

    async with Assistant(
        OpenAIChat("scripted", base_url=url),
        instructions=INSTRUCTIONS,
        tools=[read(tool, allow=anyone) for tool in ten_tools()],
        store=f"sqlite:///{folder}/recado.db",
        limits=Limits(turns_per_day=10**6),
    ) as assistant:

        async def turn(number):
            return (await assistant.ask(QUESTION, user=User("ana"))).text

        yield turn


@contextlib.asynccontextmanager
async def agno(url, folder):
    from agno.agent import Agent
    from agno.db.sqlite import SqliteDb
    from agno.models.openai import OpenAIChat

    agent = Agent(
        model=OpenAIChat(id="scripted", base_url=url, api_key="unused"),
        instructions=INSTRUCTIONS,
        tools=ten_tools(),
        db=SqliteDb(db_file=f"{folder}/agno.db"),
        add_history_to_context=True,
        telemetry=False,
    )

    async def turn(number):
        return (await agent.arun(QUESTION, user_id="ana", session_id=f"s{number}")).content

    yield turn


@contextlib.asynccontextmanager
async def bare(url, folder):
    """The floor: no validation, no store."""
    import aiohttp

    tools = {tool.__name__: tool for tool in ten_tools()}
    schema = {"type": "object", "properties": {"sku": {"type": "string"}}}
    specs = [{"type": "function", "function": {"name": n, "parameters": schema}} for n in tools]
    async with aiohttp.ClientSession() as session:

        async def turn(number):
            messages = [{"role": "user", "content": QUESTION}]
            while True:
                body = {"model": "scripted", "messages": messages, "tools": specs}
                async with session.post(f"{url}/chat/completions", json=body) as response:
                    messages.append(message := (await response.json())["choices"][0]["message"])
                if not message.get("tool_calls"):
                    return message["content"]
                for call in message["tool_calls"]:
                    arguments = json.loads(call["function"]["arguments"])
                    result = json.dumps(await tools[call["function"]["name"]](**arguments))
                    messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})

        yield turn


async def main(name, url, folder):
    contender, number = {"recado": recado, "agno": agno, "bare": bare}[name], 0
    async with contender(url, folder) as turn:
        while count := int(await asyncio.to_thread(sys.stdin.readline) or 0):
            start = time.process_time()
            for _ in range(count):
                ran.clear()
                answer = await turn(number := number + 1)
                if ran != ["SIL-100", "LAM-200"] or not answer.startswith("The oak chair"):
                    sys.exit(f"{name} ran {ran} and answered {answer!r}")
            print((time.process_time() - start) * 1000 / count, flush=True)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
