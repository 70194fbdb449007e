"""One request in a process of its own, which halts at the point named by `halt`.

There it prints that name and waits for a line, so that the test can signal it at a known moment.
"""

import asyncio
import json
import sys
from pathlib import Path

import recado.api
from recado import Assistant, Conflict
from recado.testing import Scripted
from tests.kit import ANA, Conditions, Courier, move, states


async def main(store, ledger, halt=None, tool=None, approve=None, times=1, ask=None, call=None):
    def reach(point):
        if point == halt:
            print(json.dumps(point), flush=True)
            sys.stdin.readline()

    def step(point, answer=None):
        async def run(*_):
            await asyncio.to_thread(reach, point)
            return answer

        return run

    def committing(result):
        if getattr(result, "state", None) == "succeeded":
            reach("before_commit")

    courier, conditions = Courier(Path(ledger)), Conditions()
    courier.checking = step("checking")
    courier.before, courier.after = step("before_send"), step("after_effect")
    conditions.before_commit = committing
    recado.api.store_for = conditions.store_for
    model = Scripted(step("thinking", move()), step("before_save", "Anything else?"))

    async with Assistant(model, tools=courier.tools(**tool or {}), store=store) as assistant:
        if approve:
            model.steps = []
            requests = [assistant.approve(approve, user=ANA) for _ in range(times)]
        else:
            requests = [assistant.ask(**ask, user=ANA) if ask else assistant.call(**call, user=ANA)]
        try:
            outcome = [state for each in await asyncio.gather(*requests) for state in states(each)]
        except Conflict as conflict:
            outcome = conflict.state
    print(json.dumps(outcome), flush=True)


if __name__ == "__main__":
    asyncio.run(main(**json.loads(sys.argv[1])))
