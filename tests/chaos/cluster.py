"""Replicas as real `recado serve` processes, and the faults that befall them."""

import asyncio
import os
import signal
import sys
from collections import Counter
from pathlib import Path

import aiohttp

from tests.postgres import free_port
from tests.server.kit import SECRET


class Replica:
    def __init__(self, log, target="tests.chaos.replica:assistant", **environment):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = [sys.executable, "-c", "from recado.cli import app; app()", "serve", target]
        self.environment = os.environ | {"RECADO_JWT_SECRET": SECRET} | environment
        self.log = log

    async def start(self):
        with self.log.open("a") as log:
            self.process = await asyncio.create_subprocess_exec(
                *self.command,
                f"--port={self.port}",
                env=self.environment,
                cwd=Path(__file__).parents[2],
                stderr=log,
            )
        async with asyncio.timeout(90):
            while not await self._is_ready():
                assert self.process.returncode is None, self.log.read_text()[-3000:]
                await asyncio.sleep(0.05)
        return self

    async def _is_ready(self):
        try:
            async with aiohttp.request("GET", f"{self.url}/readyz") as response:
                return response.status == 200
        except aiohttp.ClientError:
            return False

    async def kill(self):
        if self.process.returncode is None:
            self.process.kill()
        await self.process.wait()


class Nemesis:
    """One fault at a time, of each kind in turn, on a replica and at a moment left to chance."""

    def __init__(self, chance, replicas, database, every):
        self.chance, self.replicas, self.database, self.every = chance, replicas, database, every
        self.done = Counter()

    async def run(self, finished):
        while not finished():
            faults = [self.kill, self.deploy, self.pause, self.pause, self.restart_database]
            for fault in self.chance.sample(faults, len(faults)):
                await asyncio.sleep(self.chance.uniform(0.5, 1.5) * self.every)
                await fault(self.chance.choice(self.replicas))
                self.done[fault.__name__] += 1

    async def kill(self, replica):
        await replica.kill()
        await replica.start()

    async def deploy(self, replica):
        """It dies in mid-flight, and comes back with the other release of its tool."""
        replica.environment["DEPLOYED"] = "" if replica.environment.get("DEPLOYED") else "yes"
        await self.kill(replica)

    async def pause(self, replica):
        """Sometimes for longer than a claim's lease, and than a transaction may stay idle."""
        replica.process.send_signal(signal.SIGSTOP)
        try:
            await asyncio.sleep(self.chance.uniform(0.5, 6))
        finally:
            replica.process.send_signal(signal.SIGCONT)

    async def restart_database(self, _):
        await asyncio.to_thread(self.database.stop)
        await asyncio.to_thread(self.database.start)
