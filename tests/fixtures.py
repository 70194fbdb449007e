import asyncio
import contextlib
import json
import sys
from pathlib import Path

import pytest

from tests.kit import PATIENCE, World


@pytest.fixture
async def world(store, tmp_path, monkeypatch):
    world = World(store, tmp_path, monkeypatch)
    yield world
    await world.close()


@pytest.fixture
def courier(world):
    return world.courier


class Replica:
    """A process that runs `tests.replica`."""

    def __init__(self, process):
        self.process = process

    async def says(self):
        return json.loads(await asyncio.wait_for(self.process.stdout.readline(), PATIENCE))

    def go(self):
        self.process.stdin.write(b"\n")

    async def kill(self):
        with contextlib.suppress(ProcessLookupError):
            self.process.kill()
        await self.process.communicate()


@pytest.fixture
async def replica(world):
    """Starts another process on the same store and ledger."""
    started = []

    async def start(**orders):
        orders |= {"store": world.store, "ledger": str(world.courier.ledger)}
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "tests.replica", json.dumps(orders)),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            cwd=Path(__file__).parents[1],
        )
        started.append(Replica(process))
        return started[-1]

    yield start
    for each in started:
        await each.kill()
