"""Median milliseconds of each route, and of a recovery sweep, as every table grows.

One tenant has 1,000 users, whose rows are copies of one real turn and one real write.
"""

import argparse
import asyncio
import itertools
import statistics
import tempfile
import time
from pathlib import Path

import aiohttp
from sqlalchemy import text

from bench import shop
from recado import User
from recado.actions.recovery import Recovery
from recado.store import tables
from recado.store.sql import Statement
from tests.chaos.cluster import Replica
from tests.postgres import Postgres, run_sql
from tests.server.kit import AUTH, Client

USER = User("u7", "shop", ["recado:operate"])
TOKEN = AUTH.token(USER, 86400)
ORDERS = itertools.count(1)
ID = "CAST(5000000000000 + n AS TEXT)"  # Sorts before the ids of today.
WHO = "'u' || CAST(n % 1000 AS TEXT)"
OLD = "1700000000 + n"
COPIES = {
    tables.conversations: {"id": f"'c_' || {ID}", "user_id": WHO},
    tables.pages: {"conversation": f"'c_' || {ID}"},
    tables.requests: {"key": ID, "user_id": WHO, "conversation": f"'c_' || {ID}"},
    tables.audit: {"number": None, "conversation": f"'c_' || {ID}"},
    tables.locks: {"subject": ID},
    tables.proposals: {
        "id": f"'p_' || {ID}",
        "user_id": WHO,
        "conversation": f"'c_' || {ID}",
        "changed_at": OLD,
        "terms": f"""replace(replace(terms, id, 'p_' || {ID}), '"u7"', '"' || {WHO} || '"')""",
    },
}


async def grow(store, start, end):
    for table, changed in COPIES.items():
        values = {name: changed.get(name, f'"{name}"') for name in table.c.keys()}  # noqa: SIM118
        values = {f'"{name}"': value for name, value in values.items() if value}
        for first in range(start, end, 10_000):
            copy = text(
                f"WITH RECURSIVE numbers(n) AS (SELECT CAST({first} AS BIGINT) UNION ALL "
                f"SELECT n + 1 FROM numbers WHERE n + 1 < {min(first + 10_000, end)}) "
                f"INSERT INTO {table.name} ({', '.join(values)}) "
                f"SELECT {', '.join(values.values())} FROM numbers, first_{table.name}"
            )
            await store.write(lambda tx, copy=copy: tx.run(Statement(copy)))


async def round_of_requests(client, times):
    async def send(name, path=None, body=None, key=None):
        method, _, usual = name.partition(" ")
        headers, began = {"Idempotency-Key": key} if key else {}, time.perf_counter()
        answer = await client.send(method, f"/{path or usual}", TOKEN, json=body, headers=headers)
        times.setdefault(name, []).append(time.perf_counter() - began)
        assert answer.status < 300, answer.text
        return answer.json if answer.text[:1] in ("{", "[") else None

    async def propose(sign=1):
        body = {"tool": "pay", "arguments": {"order": sign * next(ORDERS)}}
        return (await send("POST v1/calls", body=body))["proposals"][0]["id"]

    def decide(way, id, body=None):
        return send(f"POST {way}", f"v1/proposals/{id}/{way}", body)

    talk = (await send("POST v1/turns", body={"text": "how much?"}, key=str(next(ORDERS))))[
        "conversation"
    ]
    await decide("approve", id := await propose())
    amended = await decide("amend", await propose(), {"arguments": {"order": next(ORDERS)}})
    await decide("reject", amended["proposals"][0]["id"])
    await client.post(f"/v1/proposals/{(lost := await propose(-1))}/approve", user=TOKEN)
    await decide("resolve", lost, {"state": "failed"})
    by_state = [f"proposals?own=true&state={state}&" for state in ("pending", "succeeded")]
    for path in ("proposals?", *by_state, "conversations?", "audit?"):
        await send(f"GET v1/{path[:-1]}", f"v1/{path}limit=20")
    await send("GET one proposal", f"v1/proposals/{id}")
    await send("GET its audit events", f"v1/audit?proposal={id}")
    await send("GET one conversation", f"v1/conversations/{talk}")
    await send("DELETE it", f"v1/conversations/{talk}")
    for path in ("v1/usage", "metrics", "readyz"):
        await send(f"GET {path}")
    began = time.perf_counter()
    async with client.request("GET", "/v1/events", TOKEN) as stream:
        await stream.content.readuntil(b"event:")
    times.setdefault("GET v1/events, to the first", []).append(time.perf_counter() - began)


async def measure(url, folder, sizes, rounds):
    shop.assistant.store, columns = url, []
    async with (
        shop.assistant.without_model(recovery=False) as assistant,
        aiohttp.ClientSession() as session,
    ):
        runtime = assistant.actions.runtime
        await assistant.ask("how much?", user=USER, key="first")
        [proposal] = (await assistant.call("pay", {"order": 0}, user=USER)).proposals
        await assistant.approve(proposal.id, user=USER)
        for table in COPIES:
            keep = text(f"CREATE TABLE first_{table.name} AS SELECT * FROM {table.name} LIMIT 1")
            await runtime.store.write(lambda tx, keep=keep: tx.rows(Statement(keep)))
        for start, end in itertools.pairwise([0, *sizes]):
            await grow(runtime.store, start, end)
            if url.startswith("postgres"):  # As autovacuum and the checkpointer would have.
                for chore in ("VACUUM ANALYZE", "CHECKPOINT"):
                    await asyncio.to_thread(run_sql, url, chore)
            replica = await Replica(
                folder / "log", "bench.shop:assistant", RECADO_STORE=url
            ).start()
            times = {"recovery sweep": []}
            try:
                for _ in range(rounds):
                    await round_of_requests(Client(session, replica.url), times)
                    began = time.perf_counter()
                    await Recovery(runtime).sweep()
                    times["recovery sweep"].append(time.perf_counter() - began)
            finally:
                await replica.kill()
            columns.append({name: statistics.median(each) * 1000 for name, each in times.items()})
    return columns


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--rounds", type=int, default=40)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Postgres() as server:
        stores = {"SQLite": f"sqlite:///{folder}/recado.db", "PostgreSQL": server.url()}
        columns = [
            column
            for url in stores.values()
            for column in asyncio.run(measure(url, Path(folder), options.sizes, options.rounds))
        ]
    print("| |", " | ".join(f"{s}, {n:,}" for s in stores for n in options.sizes), "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(f"{column[name]:.1f}" for column in columns), "|")


if __name__ == "__main__":
    main()
