"""A hundred approvals at once, on three replicas that share one cap."""

import asyncio
import random

import aiohttp
from aiohttp.test_utils import TestServer

from recado import User
from tests.chaos.bank import BUDGET, Bank
from tests.chaos.cluster import Replica
from tests.chaos.run import Customers, counted, stored
from tests.kit import until
from tests.server.kit import AUTH


class UnreliableBank(Bank):
    """It refuses one payment in five, and loses the answer to another."""

    async def _carry_out(self, key, order):
        await asyncio.sleep(0.2)
        if order % 5 == 0:
            return 409
        self._paid[key] = order
        self.effects.append((key, order))
        return None if order % 5 == 1 else 200


async def test_a_hundred_approvals_with_kills_and_lost_answers_never_pass_a_cap(postgres, tmp_path):
    bank, chance = UnreliableBank(0, deduplicates=False), random.Random(17)
    amounts = {order: chance.randint(10, 50) for order in range(100)}
    tokens = {order: AUTH.token(User(f"u{order}"), 3600) for order in amounts}
    async with TestServer(bank.app) as server, aiohttp.ClientSession() as session:
        environment = {"RECADO_STORE": postgres, "BANK_URL": str(server.make_url(""))}
        replicas = [Replica(tmp_path / "log", **environment) for _ in range(3)]
        customers = Customers(0, session, replicas, None)

        def post(order, path, body=None):
            return customers._post(path, body, tokens[order], None, chance)

        async def propose(order):
            call = {"tool": "spend", "arguments": {"order": order, "amount": amounts[order]}}
            return (await post(order, "calls", call))["proposals"][0]["id"]

        async def kill_two():
            for replica, asked in zip(replicas, (3, 12), strict=False):
                await until(lambda asked=asked: bank.asked >= asked)
                await replica.kill()

        async def settled():
            await asyncio.sleep(0.3)
            states = {id: state for id, (state, _) in (await stored(postgres))[0].items()}
            paid = {states[key] for key, _ in bank.effects}
            return paid == {"succeeded"} and "executing" not in states.values() and states

        try:
            await asyncio.gather(*(each.start() for each in replicas))
            ids = [await propose(order) for order in amounts]
            approvals = (post(order, f"proposals/{ids[order]}/approve") for order in amounts)
            await asyncio.gather(kill_two(), *approvals)
            states = await until(settled)
        finally:
            for each in replicas:
                await each.kill()

    held = sum(amounts[n] for n, id in enumerate(ids) if states[id] in ("succeeded", "uncertain"))
    spent = sum(amounts[order] for _, order in bank.effects)
    assert 0 < spent <= held == await counted(postgres) <= BUDGET < sum(amounts.values())
    assert any(state == "uncertain" for _, state in customers.seen.receipts)
