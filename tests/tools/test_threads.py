import asyncio
import subprocess
import sys
import threading

import pytest

from recado.tools import threads
from recado.tools.scope import Runner
from recado.tools.threads import NoThread
from tests.kit import until
from tests.tools.bench import ANA


class Hanging:
    """A runner with two threads for each owner, and work that hangs until it is released."""

    def __init__(self):
        self.runner, self.release, self.started = Runner({}), threading.Event(), []

    async def call(self, owner, *, hangs=True, timeout=60):
        async def work(scope):
            self.started.append(owner)
            return self.release.wait() if hangs else True

        options = {"threaded": True, "needs": (), "timeout": timeout, "owner": owner}
        return await self.runner.within(ANA, work, **options)

    async def occupy(self, owner, calls):
        tasks = [asyncio.create_task(self.call(owner)) for _ in range(calls)]

        async def full():
            return len(self.started) == 2

        await until(full)
        return tasks


@pytest.fixture
async def hanging(monkeypatch):
    monkeypatch.setattr(threads, "MAX_THREADS", 2)
    hanging = Hanging()
    yield hanging
    hanging.release.set()
    hanging.runner.close()


async def test_an_owner_that_hangs_uses_up_only_its_own_threads(hanging):
    tasks = await hanging.occupy("bad", 10)
    assert await hanging.call("good", hangs=False, timeout=10)
    assert hanging.started == ["bad", "bad", "good"]
    hanging.release.set()
    assert await asyncio.gather(*tasks) == [True] * 10


async def test_an_owner_whose_threads_all_timed_out_is_refused_until_one_returns(hanging):
    tasks = await hanging.occupy("bad", 5)
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    with pytest.raises(NoThread, match="timed out"):
        await hanging.call("bad")
    hanging.release.set()

    async def answers():
        [answer] = await asyncio.gather(hanging.call("bad"), return_exceptions=True)
        return answer is True

    await until(answers)
    assert len(hanging.started) == 3  # The calls that gave up waiting never started.


async def test_the_calls_that_wait_for_a_thread_are_bounded(hanging, monkeypatch):
    monkeypatch.setattr(threads, "MAX_WAITING", 3)
    tasks = await hanging.occupy("bad", 5)
    with pytest.raises(NoThread, match="already waiting"):
        await hanging.call("bad")
    hanging.release.set()
    await asyncio.gather(*tasks)


PROGRAM = """
import threading
from recado import Assistant, User, anyone, read
from recado.testing import Scripted

@read(allow=anyone, timeout=0.2)
def hang() -> None:
    threading.Event().wait()

with Assistant(Scripted(), tools=[hang], store="sqlite:///:memory:").sync as sync:
    print(sync.call("hang", user=User("ana")).calls[0].status)
"""


def test_a_thread_that_hangs_does_not_keep_the_process_alive():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, timeout=90)
    assert (done.returncode, done.stdout.strip()) == (0, b"unavailable")
