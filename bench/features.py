"""What each feature and each way in costs, at a usual size and at ten times that.

The model is scripted in this process and the store is a SQLite file, so these are Recado's own
CPU milliseconds: `python -m bench.features`.
"""

import asyncio
import statistics
import tempfile
import time
from contextlib import nullcontext
from dataclasses import dataclass
from decimal import Decimal
from itertools import count
from typing import Annotated

from recado import Assistant, Day, Limits, Resource, User, anyone, read, write
from recado.testing import Scripted, call

ANA = User("ana")
LIMITS = Limits(turns_per_day=10**9, result_size=10**6, message_size=10**5)
PROSE = "The chair ships on Monday, and I can move it if you like. It costs $89.90 in oak. "


class Session:
    pass


@dataclass
class Thing:
    id: str


def mine(load, **hooks):
    return Annotated[Thing, Resource(load=load, allow=lambda user, thing: True, **hooks)]


Order, Apart = mine(lambda id: Thing(id)), mine(lambda id: Thing(id))
Within = mine(lambda id, order: Thing(id))


def tools():
    async def plain(sku: str) -> str: ...
    def threaded(sku: str) -> str: ...
    async def provided(sku: str, session: Session) -> str: ...
    def apart(order: Order, item: Apart) -> str: ...
    def dependent(order: Order, item: Within) -> str: ...
    async def dated(day: Day) -> str: ...

    async def rows(count: int) -> list[dict]:
        return [{"id": n, "name": "oak chair", "price": Decimal("89.90")} for n in range(count)]

    async def change(number: int) -> None: ...

    quoted = write(change, allow=anyone, name="quoted")

    @quoted.quote
    async def fee(number: int) -> Decimal:
        return Decimal("4.50")

    reads = [
        read(each, allow=anyone)
        for each in (plain, threaded, provided, apart, dependent, dated, rows)
    ]
    refusing = read(plain, allow=anyone, name="refusing", refuses={KeyError: "No."})
    return [*reads, refusing, write(change, allow=anyone), quoted]


class Repeating(Scripted):
    """Answers from a function, and keeps no requests."""

    answer = staticmethod(lambda request: "Hello.")

    async def complete(self, request, on_text):
        self.steps, self.requests = [self.answer], []
        return await super().complete(request, on_text)


async def measure(name, work, repeats=200):
    batches = []
    for _ in range(6):
        start = time.process_time()
        for _ in range(repeats):
            await work()
        batches.append((time.process_time() - start) * 1000 / repeats)
    print(f"{name:44}{statistics.median(batches[1:]):8.3f} ms", flush=True)


async def calls(assistant):
    numbers = count()

    async def succeeds(tool, arguments, **more):
        assert (await assistant.call(tool, arguments, user=ANA, **more)).calls[
            0
        ].status == "success"

    async def approved(tool):
        reply = await assistant.call(tool, {"number": next(numbers)}, user=ANA)
        reply = await assistant.approve(reply.proposals[0].id, user=ANA)
        assert reply.receipts[0].state == "succeeded"

    sku, both = {"sku": "x"}, {"order": "1", "item": "2"}
    await measure("call: an async read", lambda: succeeds("plain", sku))
    await measure("  with provide=", lambda: succeeds("provided", sku))
    await measure("  with refuses=", lambda: succeeds("refusing", sku))
    await measure("  with key=", lambda: succeeds("plain", sku, key=str(next(numbers))))
    await measure("  with a Day in words", lambda: succeeds("dated", {"day": "pasado mañana"}))
    await measure("call: a plain read", lambda: succeeds("threaded", sku))
    await measure("  with two resources", lambda: succeeds("apart", both))
    await measure("  with one that depends on the other", lambda: succeeds("dependent", both))
    await measure("call and approve a write", lambda: approved("change"), 50)
    await measure("  with a quote", lambda: approved("quoted"), 50)
    for size in (1000, 10_000):
        await measure(f"call: {size:,} rows", lambda n=size: succeeds("rows", {"count": n}), 5)


async def turns(assistant, model):
    async def ask(text="hi", conversation=None, **more):
        reply = await assistant.ask(text, conversation, user=ANA, **more)
        assert reply.status != "stopped"
        return reply

    async def stream():
        assert [event async for event in assistant.stream("hi", user=ANA)][-1].status == "answered"

    await measure("ask", ask)
    await measure("  with context=", lambda: ask(context={"page": "cart"}))
    await measure("stream", stream)
    await measure("sync.ask", lambda: asyncio.to_thread(assistant.sync.ask, "hi", user=ANA))
    for size in (40, 400):
        conversation = None
        for _ in range(size):
            conversation = (await ask(conversation=conversation)).conversation
        await measure(f"ask, after {size} turns", lambda c=conversation: ask(conversation=c), 3)
    for size in (2000, 20_000):
        prose = PROSE * round(size / len(PROSE))  # A cut sentence might be withheld.
        model.answer = lambda request, prose=prose: prose
        await measure(f"ask: review of {size:,} characters", ask, 10)
    model.answer = lambda request: call("change", number=1)
    for size in (3000, 30_000):
        await measure(
            f"ask: a write, from {size:,} characters", lambda n=size: ask((PROSE * n)[:n]), 10
        )


async def main():
    with tempfile.TemporaryDirectory() as folder:
        model = Repeating()
        options = {"store": f"sqlite:///{folder}/a.db", "limits": LIMITS, "tools": tools()}
        options["provide"] = {Session: lambda: nullcontext(Session())}
        async with Assistant(model, **options) as assistant:
            await calls(assistant)
            await turns(assistant, model)
        model.answer = Repeating.answer

        async def personal(user):
            return f"You are talking to {user.id}."

        async def listen(notice): ...

        for name, more in {"instructions": personal, "notify": listen, "escalate": listen}.items():
            async with Assistant(model, **options, **{name: more}) as assistant:
                await measure(f"ask, with {name}=", lambda: assistant.ask("hi", user=ANA))


if __name__ == "__main__":
    asyncio.run(main())
