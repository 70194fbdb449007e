"""One contender in a process of its own: `python -m bench.contenders NAME SETUP_AS_JSON`.

It prints a line of JSON when it is built. Then each line of input names a method of `Jobs` and
its arguments, and is answered with a line of figures. CPU time includes all threads.
"""

import asyncio
import importlib
import itertools
import json
import os
import sys
import time
from collections import Counter
from pathlib import Path

from bench.contenders import QUESTION, USERS, Setup, ran


def megabytes(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def so_far():
    return {"seconds": time.process_time(), "mb": megabytes("VmRSS")}


class Jobs:
    """Each returns its answers and the tools' runs too, which the caller checks."""

    def __init__(self, contender):
        self.contender, self.texts = contender, Counter()
        self.users = itertools.cycle(f"user{number}" for number in range(USERS))

    async def turn(self, user, conversation=None):
        text, conversation = await self.contender.ask(QUESTION, user, conversation)
        self.texts[text] += 1
        return conversation

    async def timed(self, seconds, work):
        turns, start = 0, time.process_time()
        while not turns or time.process_time() - start < seconds:
            await work(next(self.users))
            turns += 1
        return {"turns": turns, "ms": (time.process_time() - start) * 1000 / turns}

    async def reads(self, seconds):
        return await self.timed(seconds, self.turn)

    async def streams(self, seconds):
        async def listen(user):
            pieces = [piece async for piece in self.contender.stream(QUESTION, user)]
            assert len(pieces) > 1, "The answer came in one piece."
            self.texts["".join(pieces)] += 1

        return await self.timed(seconds, listen)

    async def approvals(self, seconds, request):
        async def approve(user):
            before = ran["order"]
            handle = await self.contender.propose(request, user)
            assert ran["order"] == before, "The write ran before it was approved."
            self.texts[await self.contender.approve(handle, user)] += 1

        return await self.timed(seconds, approve)

    async def history(self, seconds, held, timed):
        """New conversations, each timed only once it holds `held` turns."""
        spent = []

        async def converse(user):
            conversation = None
            for number in range(held + timed):
                if number == held:
                    start = time.process_time()
                conversation = await self.turn(user, conversation)
            spent.append((time.process_time() - start) * 1000 / timed)

        await self.timed(seconds, converse)
        return {"turns": len(spent) * (held + timed), "ms": sum(spent) / len(spent)}

    async def first(self):
        await self.turn(next(self.users))
        return {"turns": 1} | so_far()

    async def at_once(self, turns):
        start = time.monotonic()
        running = [self.turn(next(self.users)) for _ in range(turns)]
        ends = await asyncio.gather(*running, return_exceptions=True)
        raised = Counter(repr(end)[:200] for end in ends if isinstance(end, BaseException))
        self.texts.update(raised)
        return {"turns": turns, "seconds": time.monotonic() - start, "mb": megabytes("VmHWM")}


async def main(name, setup):
    module = importlib.import_module(f"bench.contenders.with_{name.replace('-', '_')}")
    contender = module.Contender(Setup(**json.loads(setup)))
    print(json.dumps(so_far()), file=answers, flush=True)
    await contender.open()
    jobs = Jobs(contender)
    while line := await asyncio.to_thread(sys.stdin.readline):
        job, arguments = json.loads(line)
        figures = await getattr(jobs, job)(**arguments)
        print(json.dumps(figures | {"texts": jobs.texts, "ran": ran}), file=answers, flush=True)
        jobs.texts.clear()
        ran.clear()
    os._exit(0)  # Some peers' threads would keep the process alive.


if __name__ == "__main__":
    answers, sys.stdout = sys.stdout, sys.stderr  # Agno logs to standard output.
    asyncio.run(main(*sys.argv[1:]))
