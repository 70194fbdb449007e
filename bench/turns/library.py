"""The rows that call each contender as a library. Each yields (row, contender, figures)."""

import contextlib
import json
import tempfile

from bench.model_server import ANSWER, READS, REQUEST
from bench.turns.rig import Invalid, Rig, expect, process

HELD, TIMED = 36, 9  # The timed turns follow 36 to 44 others: 40 on average.
AT_ONCE = 2000


class Worker:
    def __init__(self, rig, name, running, setup):
        self.rig, self.name, self.running, self.setup = rig, name, running, setup
        self.built = self.read()

    @classmethod
    @contextlib.contextmanager
    def started(cls, rig, name, *, stored=False, **setup):
        with tempfile.TemporaryDirectory() as folder:
            given = setup | {"url": rig.url, "file": f"{folder}/store.db" if stored else None}
            command = [rig.python(name), "-m", "bench.contenders", name, json.dumps(given)]
            with process(*command) as running:
                yield cls(rig, name, running, setup)

    def read(self):
        if not (line := self.running.stdout.readline()):
            raise Invalid(f"{self.name} stopped. Its error is above.")
        return json.loads(line)

    def unchecked(self, job, **arguments):
        print(json.dumps([job, arguments]), file=self.running.stdin, flush=True)
        return self.read()

    def do(self, job, **arguments):
        figures = self.unchecked(job, **arguments)
        held = arguments["held"] + arguments["timed"] - 1 if job == "history" else 0
        self.check(figures, held=held, streamed=job == "streams")
        return figures

    def check(self, figures, **expected):
        turns, writes = figures["turns"], self.setup.get("writes", False)
        runs = ["order"] if writes else [arguments["sku"] for _, arguments in READS]
        expect(self.name, "the tools' runs", figures.pop("ran"), dict.fromkeys(runs, turns))
        tools = self.setup.get("tools", 10)
        texts = figures.pop("texts")
        self.rig.check(self.name, turns, texts, writes=writes, tools=tools, **expected)


def interleaved(rig, row, names, job, arguments, warm_up=None, **setup):
    with contextlib.ExitStack() as stack:
        workers = {name: stack.enter_context(Worker.started(rig, name, **setup)) for name in names}
        for worker in workers.values():
            worker.do(job, **warm_up or arguments)
        for name in rig.rounds(names):
            yield row, name, workers[name].do(job, **arguments)


def memory(rig, names):
    return interleaved(rig, "memory", names, "reads", {"seconds": rig.options.seconds})


def sqlite(rig, names):
    arguments = {"seconds": rig.options.seconds}
    return interleaved(rig, "sqlite", names, "reads", arguments, stored=True)


def streamed(rig, names):
    arguments = {"seconds": rig.options.seconds}
    return interleaved(rig, "streamed", names, "streams", arguments, stored=True)


def approval(rig, names):
    arguments = {"seconds": rig.options.seconds, "request": REQUEST}
    return interleaved(rig, "approval", names, "approvals", arguments, stored=True, writes=True)


def tools(rig, names):
    return interleaved(rig, "tools", names, "reads", {"seconds": rig.options.seconds}, tools=100)


def history(rig, names):
    arguments = {"seconds": rig.options.seconds, "held": HELD, "timed": TIMED}
    warm_up = {"seconds": 0, "held": 4, "timed": 1}
    return interleaved(rig, "history", names, "history", arguments, warm_up, stored=True)


def at_once(rig, names):
    """Once each: a peak of memory hardly varies, and a peer takes most of a minute."""
    for name in names:
        with (
            Rig.started(
                rig.options
            ) as own,  # A failed turn's late call mustn't count for the next.
            Worker.started(own, name, model="slow", stored=name == "recado") as worker,
        ):
            figures = worker.unchecked("at_once", turns=AT_ONCE)
            if not (errors := AT_ONCE - figures["texts"].get(ANSWER, 0)):
                worker.check(figures)
        yield "open", name, figures | {"errors": errors}


def cold(rig, names):
    for number, name in enumerate([*names, *rig.rounds(names)]):
        with Worker.started(rig, name) as worker:
            answered = worker.do("first")
        if number >= len(names):  # The first start of each may compile its source.
            yield "cold", name, worker.built
            yield "first", name, answered
