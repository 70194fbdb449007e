"""Short runs of `make chaos`, and what single processes do when they are told to stop, or die."""

import asyncio
import signal
from datetime import datetime

import aiohttp
import pytest
from aiohttp.test_utils import TestServer

from tests.chaos.bank import TIMEOUT, Bank
from tests.chaos.cluster import Replica
from tests.chaos.run import run
from tests.kit import OPERATOR, Pause, until
from tests.server.kit import Client


@pytest.mark.parametrize("deduplicates", [False, True])
async def test_ledger_and_store_agree_after_every_kind_of_fault(tmp_path, deduplicates):
    figures = await run(tmp_path, writes=300, seed=2, deduplicates=deduplicates, every=0.5)
    assert figures["violations"] == {}
    assert figures["approved writes"] >= 300
    assert all(figures["faults of the bank"].values())
    assert set(figures["faults of processes"]) == {"kill", "deploy", "pause", "restart_database"}


async def test_the_comparison_fails_when_the_claim_is_broken(tmp_path):
    figures = await run(tmp_path, writes=50, seed=2, deduplicates=False, broken=True, every=0)
    assert "an order paid twice" in figures["violations"]


class SlowBank(Bank):
    """It pays, and holds its answer back."""

    def __init__(self):
        super().__init__(0, deduplicates=False)
        self.answering = Pause(200)

    async def _carry_out(self, key, order):
        self._paid[key] = order
        self.effects.append((key, order))
        return await self.answering()


@pytest.fixture
async def scene(postgres, tmp_path):
    """Starts replicas, and leaves a payment with the bank, made and not yet answered."""
    bank, replicas = SlowBank(), []

    async def start(*commands):
        environment = {"RECADO_STORE": postgres, "BANK_URL": str(server.make_url(""))}
        replicas.extend(Replica(tmp_path / "log", **environment) for _ in commands)
        for replica, flags in zip(replicas, commands, strict=True):
            replica.command += flags
        await asyncio.gather(*(each.start() for each in replicas))
        clients = [Client(session, each.url) for each in replicas]
        called = await clients[0].post("/v1/calls", {"tool": "pay", "arguments": {"order": 7}})
        id = called.json["proposals"][0]["id"]
        approving = asyncio.create_task(clients[0].post(f"/v1/proposals/{id}/approve"))
        await bank.answering.reached()
        return bank, replicas, clients, id, approving

    async with TestServer(bank.app) as server, aiohttp.ClientSession() as session:
        yield start
        bank.answering.release()
        for each in replicas:
            await each.kill()


async def trail(client, id):
    return (await client.get(f"/v1/audit?proposal={id}", OPERATOR)).json


async def test_another_replica_reconciles_a_killed_ones_effect_soon_after_its_timeout(scene):
    bank, (doomed, _), (_, survivor), id, approving = await scene([], [])
    await doomed.kill()
    with pytest.raises(aiohttp.ClientError):
        await approving

    async def settled():
        return len(events := await trail(survivor, id)) == 4 and events

    _, claimed, lost, found = await until(settled)
    assert [(each["event"], each["detail"]) for each in (lost, found)] == [
        ("uncertain", "lease"),
        ("succeeded", "reconciled"),
    ]
    assert (moment(found) - moment(claimed)).total_seconds() < TIMEOUT + 10
    assert len(bank.effects) == 1


def moment(event):
    return datetime.fromisoformat(event["at"])


@pytest.mark.parametrize("grace", [20, 0])
async def test_on_sigterm_a_claimed_effect_finishes_and_is_recorded(scene, grace):
    bank, (leaving, _), (client, other), id, approving = await scene([f"--grace={grace}"], [])
    async with client.request("GET", "/v1/events"):  # This must not keep the process alive.
        leaving.process.send_signal(signal.SIGTERM)
        await until(lambda: "Shutting down" in leaving.log.read_text())
        await asyncio.sleep(0.3)
        bank.answering.release()
        assert await leaving.process.wait() == 0
    assert ("turns are stopped" in leaving.log.read_text()) == (not grace)
    assert (await approving).json["receipts"][0]["state"] == "succeeded"
    assert [each["detail"] for each in await trail(other, id)] == ["", "approved", "returned"]
