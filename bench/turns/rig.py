"""The processes of a run, and the check that a contender did the work that it is timed for."""

import contextlib
import json
import os
import subprocess
import sys
import urllib.request
from collections import Counter, deque
from pathlib import Path

from bench.model_server import ANSWER, ORDERED, READS, STREAMED, WRITES

ROOT = Path(__file__).parents[2]
QUIET = {
    "AGNO_TELEMETRY": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "LOGFIRE_SEND_TO_LOGFIRE": "false",
    "PYDANTIC_AI_NO_BANNER": "1",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
    "NO_PROXY": "127.0.0.1",
    "no_proxy": "127.0.0.1",
}
# These would send spans away, change a default, or make every start compile its source.
DROPPED = ("OTEL_", "RECADO_", "OPENAI_", "PYTHONDONTWRITEBYTECODE")


class Invalid(Exception):
    """A contender didn't do the work, so its time means nothing."""


def expect(who, what, found, wanted):
    if found != wanted:
        raise Invalid(f"{who}: expected {what} to be {wanted!r}, and found {found!r}.")


@contextlib.contextmanager
def process(*command, **variables):
    kept = {name: value for name, value in os.environ.items() if not name.startswith(DROPPED)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=kept | QUIET | variables, cwd=ROOT, **pipes) as started:
        try:
            yield started
        finally:
            started.kill()


def get(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
        return json.load(response)


class Rig:
    def __init__(self, options, url):
        self.options, self.url = options, url

    @classmethod
    @contextlib.contextmanager
    def started(cls, options):
        with process(sys.executable, "-m", "bench.model_server") as model:
            yield cls(options, model.stdout.readline().strip())

    def python(self, name):
        return sys.executable if name in ("recado", "aiohttp") else self.options.peers

    def rounds(self, names):
        """The contenders take turns, in an order that rotates, so that drift hits all alike."""
        order = deque(names)
        for _ in range(self.options.repeats):
            yield from order
            order.rotate()

    def seen(self):
        return Counter(get(f"{self.url}/seen"))

    def check(self, who, turns, texts, *, writes=False, tools=10, held=0, streamed=False):
        """Every turn gave the answer, and the model saw all the tools, results and history."""
        calls, answer = (WRITES, ORDERED) if writes else (READS, STREAMED if streamed else ANSWER)
        seen = self.seen()
        wrong = [text for text in texts if not text.endswith(answer)]
        expect(who, "the wrong answers", wrong, [])
        expect(who, "the answers", sum(texts.values()), turns)
        expect(who, "the model's calls", seen["calls"], turns * (len(calls) + 1))
        expect(who, "the streamed calls", seen["streams"], seen["calls"] * streamed)
        expect(who, "the results sent to the model", seen["results"], turns * len(calls))
        expect(who, "the tools offered", seen["tools"], tools)
        expect(who, "the last history", seen["messages"], (held + 1) * (len(calls) + 1))
