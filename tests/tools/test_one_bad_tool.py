"""Through the whole assistant: a tool that hangs, and a user of the application's own class."""

import asyncio
import threading
from dataclasses import dataclass

from recado import User, anyone, read, write
from recado.tools import threads
from tests.kit import until


async def test_a_read_that_hangs_stops_neither_other_tools_nor_an_approver(start, monkeypatch):
    monkeypatch.setattr(threads, "MAX_THREADS", 4)
    release, started, sol = threading.Event(), [], User("sol")
    bench = await start(
        read(lambda: started.append(1) or release.wait(), name="hang", allow=anyone, timeout=60),
        write(lambda: None, name="pay", allow=anyone, timeout=5, approver=lambda user: user == sol),
    )
    calls = asyncio.gather(*(bench.call("hang", User(str(n))) for n in range(12)))
    try:
        await until(lambda: len(started) == 4)
        [proposal] = (await bench.assistant.call("pay", user=User("ana"))).proposals
        reply = await bench.assistant.approve(proposal.id, user=sol)
        assert (reply.receipts[0].state, len(started)) == ("succeeded", 4)
    finally:
        release.set()
        await calls


async def test_a_user_with_fields_of_their_own_approves_their_proposal(start):
    @dataclass(frozen=True)
    class Employee(User):
        badge: object = None

    bench = await start(write(lambda: None, name="pay", allow=anyone))
    ana = Employee("ana", badge=object())
    proposal = await bench.propose("pay", ana)
    assert (await bench.assistant.approve(proposal.id, user=ana)).receipts[0].state == "succeeded"
