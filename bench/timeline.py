"""Times a page of the timeline under each filter, with a million audit events in one tenant.

    python -m bench.timeline [STORE]

STORE is the URL of an empty store. By default it is a temporary SQLite file.
"""

import asyncio
import statistics
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import text

from recado import Actions, User
from recado.store import Tx
from recado.store.sql import Statement
from recado.text import digest

EVENTS, BATCH, DAYS = 1_000_000, 50_000, 100
OPERATOR = User("sol", scopes=["recado:operate"])
# A turn is four events. There are 5,000 users and 10 tools, and one call in 1,000 is refused.
FILL = """
WITH RECURSIVE numbers(n) AS (SELECT {first} UNION ALL SELECT n + 1 FROM numbers WHERE n < {last}),
events AS (SELECT n, n / 4 AS t, n - n / 4 * 4 AS step FROM numbers),
turns AS (SELECT *, 'u' || (t - t / 5000 * 5000) AS who, CASE WHEN step = 3 THEN 'answered'
    WHEN step = 1 AND t / 1000 * 1000 = t THEN 'refused' WHEN step = 1 THEN 'success' END AS outcome
    FROM events)
INSERT INTO recado_audit
    (number, at, tenant, event, detail, actor, user_id, conversation, turn, tool, outcome)
SELECT n, {start} + n * {gap}, '', CASE step WHEN 1 THEN 'call' WHEN 3 THEN 'turn' ELSE 'model' END,
    coalesce(outcome, 'a model'), who, who, 'c_' || (t / 5), 't_' || t,
    CASE WHEN step = 1 THEN 'tool' || (t - t / 10 * 10) END, outcome
FROM turns
"""
RESOURCES = f"""
INSERT INTO recado_audit_resources SELECT '', '', CASE user_id WHEN 'u7' THEN '{digest("D-7")}'
ELSE user_id END, number FROM recado_audit WHERE tool IS NOT NULL
"""
DAY = (datetime.now(UTC) - timedelta(DAYS // 2)).date()
FILTERS: list[dict[str, Any]] = [
    {},
    {"before": EVENTS // 2},
    {"requester": "u7"},
    {"day": DAY},
    {"tool": "tool3"},
    {"outcome": "refused"},
    {"resource": "D-7"},
    {"requester": "u7", "day": DAY},
    {"tool": "tool0", "outcome": "refused"},
    {"tool": "tool3", "outcome": "refused"},  # No event has both.
]


async def main(store: str) -> None:
    async with Actions(store=store) as actions:
        start, gap = time.time() - DAYS * 86400, DAYS * 86400 / EVENTS
        fills = [
            FILL.format(first=first, last=first + BATCH - 1, start=start, gap=gap)
            for first in range(1, EVENTS, BATCH)
        ]
        for sql in [*fills, RESOURCES, "ANALYZE"]:

            def run(tx: Tx, sql: str = sql) -> None:
                tx.rows(Statement(text(sql)))

            await actions.runtime.store.write(run)
        print("| Filter | Turns | Median ms |\n|---|---|---|")
        for wanted in FILTERS:
            seconds = []
            for _ in range(9):
                began = time.perf_counter()
                page = await actions.timeline(user=OPERATOR, **wanted)
                seconds.append(time.perf_counter() - began)
            name = ", ".join(f"{key}={value}" for key, value in wanted.items()) or "None"
            print(f"| {name} | {len(page)} | {1000 * statistics.median(seconds):.1f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(sys.argv[1] if sys.argv[1:] else f"sqlite:///{folder}/recado.db"))
