"""Starts and kills a set-up's processes, around one world and one database."""

import asyncio
import contextlib
import json
import os

from aiohttp import web

from evidence.peers import wire
from evidence.peers.world import World, customer_of

# A replica gets no other variables: no key, no proxy, and nothing that turns an exporter on.
SILENCE = {
    "AGNO_TELEMETRY": "false",
    "DO_NOT_TRACK": "1",
    "LANGSMITH_TRACING": "false",
    "LOGFIRE_SEND_TO_LOGFIRE": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
    "PYDANTIC_AI_NO_BANNER": "1",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
}


class Replica:
    def __init__(self, command, site, log):
        self._command, self._log = [*command, json.dumps(site)], log
        self._process = None

    async def start(self):
        kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
        pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
        self._process = await asyncio.create_subprocess_exec(
            *self._command, env=kept | SILENCE, stderr=self._log, **pipes
        )
        if not (line := await self._process.stdout.readline()):
            raise RuntimeError(f"A replica did not start. See {self._log.name}.")
        self._port = int(line)

    async def kill(self):
        if self._process and self._process.returncode is None:
            self._process.kill()
            await self._process.wait()

    async def ask(self, text):
        """As the customer of the delivery that the text ends with."""
        user = customer_of(text.split()[-1])
        answer = await wire.send(self._port, user=user, text=text)
        return {"pending": (user, answer["pending"])} if "pending" in answer else answer

    async def decide(self, pending, approved):
        user, handle = pending
        return await wire.send(self._port, user=user, pending=handle, approved=approved)


@contextlib.asynccontextmanager
async def cluster(python, target, database, log, *, short_expiry):
    """The world and two replicas. What is asked on the second has the short expiry."""
    world, app = World(), web.Application()
    app.router.add_post("/v1/chat/completions", world.model)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    courier = await wire.serve(world.courier)
    site = {
        "model": f"http://127.0.0.1:{runner.addresses[0][1]}/v1",
        "database": database,
        "courier": wire.port_of(courier),
    }
    command = [python, "-m", "evidence.peers.replica", target]
    replicas = [
        Replica(command, {**site, "name": name, "expires": expires}, log)
        for name, expires in (("first", 900), ("second", short_expiry))
    ]
    try:
        for replica in replicas:  # In turn, as the first creates the tables.
            await replica.start()
        yield world, *replicas
    finally:
        for replica in replicas:
            await replica.kill()
        courier.close()
        await runner.cleanup()
