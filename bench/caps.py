"""What a cap adds to a write: `python -m bench.caps [STORE_URL]`.

Writes with and without a cap take turns, first on an empty store and then after a million earlier
writes in the cap's window. It prints the median CPU time to propose and approve one.
"""

import asyncio
import statistics
import sys
import tempfile
import time
from decimal import Decimal

from sqlalchemy import text

from recado import Actions, Cap, User, anyone, write
from recado.store.sql import Statement

ROUNDS, EARLIER = 600, 1_000_000
CAPS = {
    "none": [],
    "for_ever": [Cap(10**12, of="amount")],
    "windowed": [Cap(10**12, of="amount", seconds=86_400)],
}
_FILL = Statement(
    text(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50000) "
        "INSERT INTO recado_shares (owner, tenant, key, proposal, amount, expires_at) "
        "SELECT owner, tenant, key, CAST(:batch AS TEXT) || i, '0', CAST(:expiry AS FLOAT) + i "
        "FROM n, (SELECT owner, tenant, key FROM recado_shares LIMIT 1) AS one"
    )
)


async def pay(amount: Decimal) -> None:
    """Pay."""


async def measure(actions: Actions, label: str) -> None:
    user, took = User("ana"), {name: list[float]() for name in CAPS}
    for _ in range(ROUNDS):
        for name, times in took.items():
            began = time.process_time()
            [proposal] = (await actions.call(name, {"amount": "9.99"}, user=user)).proposals
            [receipt] = (await actions.approve(proposal.id, user=user)).receipts
            times.append(time.process_time() - began)
            assert receipt.state == "succeeded"
    plain, *capped = (statistics.median(each) * 1000 for each in took.values())
    added = ", ".join(f"{n} +{ms - plain:.2f}" for n, ms in zip([*CAPS][1:], capped, strict=True))
    print(f"{label}: {plain:.2f} ms with no cap; {added}")


async def main(store: str) -> None:
    tools = [write(pay, name=name, allow=anyone, caps=caps) for name, caps in CAPS.items()]
    async with Actions(tools=tools, store=store).opened(recovery=False) as actions:
        await measure(actions, "empty")
        for batch in range(EARLIER // 50_000):
            values = {"batch": f"earlier {batch:02} ", "expiry": time.time() + 3600}
            await actions.runtime.store.write(lambda tx, values=values: tx.run(_FILL, **values))  # type: ignore[misc]
        await measure(actions, f"after {EARLIER:,}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(sys.argv[1] if sys.argv[1:] else f"sqlite:///{folder}/bench.db"))
