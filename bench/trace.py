"""Counts the files, functions and transactions that one approved write crosses.

    python -m bench.trace

It uses only public names, so `PYTHONPATH` may point it at an older release.
"""

import asyncio
import sys
import threading
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import recado
from recado import Resource, User, write
from recado.testing import Scripted, call

ROOT, ANA, ROUNDS = str(Path(recado.__file__).parent), User("ana"), 500
MEMORY, SENT = "sqlite:///:memory:", {"order": "A-1", "amount": 5}


@dataclass
class Order:
    id: str
    owner: str = "ana"


async def load(id: str) -> Order:
    return Order(id)


@write(confirm="Refund {amount} of {order.id}?", done="Refunded {amount}.")
async def refund(
    order: Annotated[Order, Resource(load, lambda user, order: order.owner == user.id)], amount: int
) -> None:
    """Refund part of an order."""


async def by_model(assistant):
    assistant.model.then(call("refund", **SENT), "Anything else?")
    reply = await assistant.ask("Refund 5 of A-1", user=ANA)
    assistant.model.requests.clear()
    return reply


async def by_call(target):
    return await target.call("refund", SENT, user=ANA)


async def measure(name, target, propose):
    async def once(between=lambda: None):
        [proposal] = (await propose(target)).proposals
        between()
        assert (await target.approve(proposal.id, user=ANA)).receipts[0].state == "succeeded"

    seen, transactions = set(), [0]

    def note(frame, event, _):
        code = frame.f_code
        if event == "call" and code.co_filename.startswith(ROOT) and "<" not in code.co_name:
            seen.add((code.co_filename, code.co_qualname))
            transactions[-1] += code.co_name == "_transact"

    async with target:
        await once()
        await asyncio.sleep(0.3)  # So that the trace falls between two rounds of recovery.
        threading.setprofile(note)
        sys.setprofile(note)
        await once(lambda: transactions.append(0))
        sys.setprofile(None)
        threading.setprofile(None)
        began = time.process_time()
        for _ in range(ROUNDS):
            await once()
        cpu = (time.process_time() - began) / ROUNDS
    files = {file for file, _ in seen if "/testing/" not in file}
    functions = sum(file in files for file, _ in seen)
    print(
        f"{name:28}{len(files):3} files {functions:4} functions, {transactions[0]} transactions "
        f"to propose and {transactions[1]} to approve, {cpu * 1000:.2f} ms of CPU"
    )
    parts = Counter(Path(file).relative_to(ROOT).parts[0] for file in files)
    print("    Files by package:", *(f"{k} {n}" for k, n in parts.items() if "." not in k))


async def main():
    for name, propose in (("Assistant, by a model", by_model), ("Assistant.call", by_call)):
        await measure(name, recado.Assistant(Scripted(), tools=[refund], store=MEMORY), propose)
    if hasattr(recado, "Actions"):
        await measure("Actions.call", recado.Actions(tools=[refund], store=MEMORY), by_call)


if __name__ == "__main__":
    asyncio.run(main())
