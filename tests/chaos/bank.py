"""The business service: a ledger whose answers get lost or come late."""

import asyncio
import random

from aiohttp import web

TIMEOUT = 2  # The tool's, in seconds.
BUDGET, BATCH, PER_BATCH = (
    1000,
    8,
    5,
)  # Caps on all that is spent, and on a batch of orders.
FAULTS = {None: 88, "lost answer": 4, "late answer": 2, "late request": 2, "lost request": 2}
FAULTS |= {"refusal": 2}


class Bank:
    def __init__(self, seed, *, deduplicates):
        self.seed, self.deduplicates = seed, deduplicates
        self.effects = []  # The key and order of each payment that was made.
        self.escalated = set()
        self.faults = dict.fromkeys(FAULTS, 0)
        self.in_flight = self.asked = 0
        self._paid, self._refused, self._requests = {}, set(), {}
        self.app = web.Application()
        self.app.router.add_post("/payments", self._pay)
        self.app.router.add_get("/payments/{key}", self._find)
        self.app.router.add_post("/escalations", self._escalate)

    async def _pay(self, request):
        body = await request.json()
        self.asked += 1
        self.in_flight += 1
        try:  # A request that has arrived is carried out whether or not its sender waits.
            answer = await asyncio.shield(self._carry_out(body["key"], body["order"]))
        finally:
            self.in_flight -= 1
        if answer is None and request.transport:
            request.transport.abort()
        return web.json_response(body["order"], status=answer or 500)

    async def _carry_out(self, key, order):
        attempt = self._requests[order] = self._requests.get(order, 0) + 1
        chance = random.Random(f"{self.seed} {order} {attempt}")
        [fault] = chance.choices(list(FAULTS), FAULTS.values())
        self.faults[fault] += 1
        if fault == "lost request":
            return None
        if fault == "late request":
            await asyncio.sleep(TIMEOUT + chance.uniform(0.1, 3))
        if not (self.deduplicates and key in self._paid):
            if fault == "refusal" or key in self._refused:
                self._refused.add(key)
                return 409
            self._paid[key] = order
            self.effects.append((key, order))
        if fault == "late answer":
            await asyncio.sleep(TIMEOUT + chance.uniform(0.1, 3))
        return None if fault == "lost answer" else 200

    async def _find(self, request):
        self.asked += 1
        return web.json_response(self._paid.get(request.match_info["key"]))

    async def _escalate(self, request):
        self.escalated.add(await request.json())
        return web.Response()
