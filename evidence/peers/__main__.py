"""Runs the faults on each set-up, and prints what was seen and how often."""

import argparse
import asyncio
import sys
from collections import Counter, defaultdict
from pathlib import Path

from evidence.peers.cluster import cluster
from evidence.peers.faults import SHORT_EXPIRY, Trials
from tests.postgres import Postgres

SETUPS = {
    "recado": "on_recado:library",
    "recado-in-pydantic-ai": "in_pydantic_ai:library",
    "recado-in-openai-agents": "in_openai_agents:library",
    "recado-in-langgraph": "in_langgraph:library",
    "pydantic-ai": "on_pydantic_ai:library",
    "pydantic-ai-dbos": "on_pydantic_ai:dbos",
    "openai-agents": "on_openai_agents:library",
    "langgraph": "on_langgraph:library",
    "agno": "on_agno:confirmation",
    "agno-approval": "on_agno:approval_record",
    "agent-os": "on_agno:agent_os",
}
# Without these, a set-up that does nothing at all would look safe.
CONTROLS = {
    "Control: approve": "1 effect, told it is done",
    "Control: reject": "0 effects",
    "Control: a write that needs no approval": "1 effect",
}
LOGS = Path("build/peers")
SECONDS = 1800


async def measure(name, python, database, runs):
    seen = defaultdict(Counter)
    with (LOGS / f"{name}.log").open("w") as log:
        async with (
            asyncio.timeout(SECONDS),
            cluster(python, SETUPS[name], database, log, short_expiry=SHORT_EXPIRY) as parts,
        ):
            async for fault, outcome in Trials(*parts).run(runs):
                print(f"== {fault}: {outcome}", file=log, flush=True)
                if not outcome.startswith(CONTROLS.get(fault, "")):
                    raise RuntimeError(f"{name} is set up wrongly. {fault}: {outcome}.")
                seen[fault][outcome] += 1
    return seen


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, help="a Python with evidence/peers/pins.txt")
    parser.add_argument("--runs", type=int, default=20, help="of each race and kill")
    parser.add_argument("--only", nargs="+", choices=SETUPS, default=SETUPS)
    options = parser.parse_args()
    LOGS.mkdir(parents=True, exist_ok=True)
    with Postgres(fsync="off") as server:
        for name in options.only:
            print(f"\n{name} (log: {LOGS / name}.log)", flush=True)
            python = sys.executable if name == "recado" else options.peers
            database = server.url(server.new_database())
            seen = asyncio.run(measure(name, python, database, options.runs))
            for fault, outcomes in seen.items():
                counted = " | ".join(f"{count} × {text}" for text, count in outcomes.most_common())
                print(f"  {fault}: {counted}", flush=True)


if __name__ == "__main__":
    main()
