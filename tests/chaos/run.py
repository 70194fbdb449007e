"""The customers who drive a run, and the comparison of the bank's ledger with the store."""

import asyncio
import contextlib
import itertools
import json
import random
import time
from collections import Counter
from dataclasses import dataclass, field

import aiohttp
import asyncpg
from aiohttp.test_utils import TestServer

from recado import User
from recado.proposals import UNSETTLED
from tests.chaos.bank import BATCH, PER_BATCH, TIMEOUT, Bank
from tests.chaos.cluster import Nemesis, Replica
from tests.postgres import Postgres
from tests.server.kit import AUTH

CUSTOMERS = 24  # Two for each user, so that a user's writes compete for the turn.
SETTLING_SECONDS = 150
# What is sent at once for a proposal, each to a replica of chance's choosing.
RACES = {
    ("approve", "approve", "approve"): 45,
    ("approve", "approve", "reject"): 25,
    ("yes", "approve"): 10,
    ("approve",): 12,
    ("reject",): 5,
    (): 3,
}


@dataclass
class Seen:
    """What the customers sent and were told, by proposal."""

    shown: set = field(default_factory=set)
    approved: set = field(default_factory=set)
    rejected: set = field(default_factory=set)
    claimed: set = field(default_factory=set)
    receipts: set = field(default_factory=set)  # Each proposal with each state reported for it.
    statuses: Counter = field(default_factory=Counter)


class Customers:
    def __init__(self, seed, session, replicas, finished):
        self.seed, self.session, self.replicas, self.finished = seed, session, replicas, finished
        self.seen, self.orders = Seen(), itertools.count(1)

    async def shop(self, user):
        token = AUTH.token(user, 86400)
        while not self.finished():
            order = next(self.orders)
            await self._order(order, token, random.Random(f"{self.seed} {order}"))

    async def _order(self, order, token, chance):
        async def post(path, body=None, key=None):
            return await self._post(path, body, token, key, random.Random(chance.random()))

        async def decide(way):
            if way == "yes":
                body = {"text": "yes", "conversation": proposal["conversation"], "shown": id}
                await post("turns", body, f"yes {order}")
            elif await post(f"proposals/{id}/{way}") and way == "reject":
                self.seen.rejected.add(id)

        call = ("calls", {"tool": "pay", "arguments": {"order": order}})
        reply = await post(*chance.choice([call, ("turns", {"text": str(order)})]), str(order))
        for proposal in reply["proposals"] if reply else ():
            [race], id = chance.choices(list(RACES), RACES.values()), proposal["id"]
            self.seen.shown.add(id)
            if set(race) - {"reject"}:
                self.seen.approved.add(id)
            await asyncio.gather(*map(decide, race))

    async def _post(self, path, body, token, key, chance):
        """Like any client, it tries again elsewhere when it gets no answer."""
        headers = {"Authorization": f"Bearer {token}"} | ({"Idempotency-Key": key} if key else {})
        for _ in range(12):
            url = f"{chance.choice(self.replicas).url}/v1/{path}"
            with contextlib.suppress(aiohttp.ClientError, TimeoutError):
                async with self.session.post(url, json=body, headers=headers) as response:
                    self.seen.statuses[response.status] += 1
                    answer = await response.json()
                if response.status == 200:
                    for each in answer["receipts"]:
                        self.seen.receipts.add((each["proposal"], each["state"]))
                        ran = each["state"] in ("succeeded", "failed", "uncertain")
                        if ran and "a shared limit" not in each["text"]:
                            self.seen.claimed.add(each["proposal"])
                    return answer
                if response.status != 503 and answer.get("state") != "busy":
                    return None
            await asyncio.sleep(chance.uniform(0.05, 0.5))
        return None


async def stored(url):
    """Each proposal's state, and the proposals whose approval the audit trail holds."""
    connection = await asyncpg.connect(url)
    try:
        rows = await connection.fetch("SELECT id, state, progress FROM recado_proposals")
        claims = await connection.fetch(
            "SELECT proposal FROM recado_audit WHERE event = 'executing'"
        )
    finally:
        await connection.close()
    states = {id: (state, json.loads(progress)["escalated"]) for id, state, progress in rows}
    return states, Counter(id for (id,) in claims)


async def counted(url):
    """The sum of every cap's totals."""
    connection = await asyncpg.connect(url)
    try:
        return await connection.fetchval("SELECT sum(amount::numeric) FROM recado_totals") or 0
    finally:
        await connection.close()


async def overlaps(url):
    """Writes that were claimed while another of their user's ran within its lease."""
    connection = await asyncpg.connect(url)
    try:
        events = await connection.fetch(
            "SELECT user_id, proposal, event, at FROM recado_audit WHERE proposal IS NOT NULL "
            "AND event IN ('executing', 'succeeded', 'failed', 'uncertain') ORDER BY number"
        )
    finally:
        await connection.close()
    ended, running, found = {}, {}, []
    for _, id, event, at in events:
        if event != "executing":
            ended.setdefault(id, at)
    for user, id, event, at in events:
        if event == "executing":
            earlier, since = running.get(user, (None, 0))
            if at < min(since + TIMEOUT, ended.get(earlier, at + 1)):
                found.append(id)
            running[user] = id, at
    return found


def unfinished(states, bank):
    paid = dict(bank.effects)
    return [
        id
        for id, (state, escalated) in states.items()
        if state in ("pending", "executing", "running")
        or (state == "uncertain" and (id in paid or not escalated or id not in bank.escalated))
    ]


def violations(seen, bank, states, claims):
    paid = {key for key, _ in bank.effects}
    receipts = seen.receipts | {(id, state) for id, (state, _) in states.items()}
    not_done = ("failed", "rejected", "expired", "stale", "denied", "superseded")
    batches = Counter(order // BATCH for _, order in bank.effects)
    found = {
        "a cap passed": [batch for batch, count in batches.items() if count > PER_BATCH],
        "an order paid twice": [o for o, n in Counter(o for _, o in bank.effects).items() if n > 1],
        "a proposal claimed twice": [id for id, count in claims.items() if count > 1],
        "an effect without approval": paid - ((seen.approved - seen.rejected) & claims.keys()),
        "a success without an effect": {i for i, state in receipts if state == "succeeded"} - paid,
        "an effect reported as not done": {i for i, state in receipts if state in not_done} & paid,
        "a proposal that the store lost": seen.shown - states.keys(),
        "neither settled nor escalated": unfinished(states, bank),
        "an answer of 500": ["500"] * seen.statuses[500],
    }
    return {name: sorted(cases) for name, cases in found.items() if cases}


async def run(folder, *, writes, seed, deduplicates, broken=False, every=4.0, seconds=3600):
    """Returns figures, among them `violations`. Without `every`, no process is harmed."""
    began, bank = time.monotonic(), Bank(seed, deduplicates=deduplicates)
    async with contextlib.AsyncExitStack() as stack:
        database = stack.enter_context(Postgres())
        server = await stack.enter_async_context(TestServer(bank.app))
        environment = {
            "RECADO_STORE": database.url(),
            "BANK_URL": str(server.make_url("")),
            "BANK_DEDUPLICATES": "yes" * deduplicates,
            "BREAK_THE_CLAIM": "yes" * broken,
        }
        replicas = [Replica(folder / f"replica-{n}.log", **environment) for n in range(3)]
        # Another assistant on the same store, with the same tool and no customers.
        idle_bank = Bank(seed, deduplicates=deduplicates)
        idle = await stack.enter_async_context(TestServer(idle_bank.app))
        environment |= {"NAME": "neighbour", "BANK_URL": str(idle.make_url(""))}
        everyone = [*replicas, Replica(folder / "neighbour.log", **environment)]
        for replica in everyone:
            stack.push_async_callback(replica.kill)
        await asyncio.gather(*(replica.start() for replica in everyone))
        session = await stack.enter_async_context(
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=4))
        )

        def enough():
            return len(customers.seen.claimed) >= writes or time.monotonic() > began + seconds

        nemesis = Nemesis(random.Random(seed), replicas, database, every)
        harming = asyncio.create_task(nemesis.run(enough) if every else asyncio.sleep(0))
        customers = Customers(seed, session, replicas, lambda: enough() and harming.done())
        await asyncio.gather(
            harming, *(customers.shop(User(f"u{n // 2}")) for n in range(CUSTOMERS))
        )

        deadline = time.monotonic() + (0 if broken else SETTLING_SECONDS)
        while True:
            states, claims = await stored(database.url())
            if not (bank.in_flight or unfinished(states, bank)) or time.monotonic() > deadline:
                break
            await asyncio.sleep(1)
        found = violations(customers.seen, bank, states, claims)
        holding = sum(state in ("succeeded", *UNSETTLED) for state, _ in states.values())
        if (total := await counted(database.url())) != holding and not broken:
            found["totals that differ from the writes"] = [int(total), holding]
        if together := await overlaps(database.url()):
            found["two writes of one user at once"] = together
        if touched := idle_bank.asked + len(idle_bank.escalated):
            found["another assistant's write taken up"] = ["request"] * touched

    return {
        "seconds": round(time.monotonic() - began),
        "approved writes": len(claims),
        "effects": len(bank.effects),
        "states": dict(Counter(state for state, _ in states.values())),
        "faults of processes": dict(nemesis.done),
        "faults of the bank": {name: count for name, count in bank.faults.items() if name},
        "HTTP statuses": dict(customers.seen.statuses),
        "violations": found,
    }
