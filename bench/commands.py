"""How long the `recado` command takes to start: `python -m bench.commands`.

Each figure is a new process's CPU time: to its exit, or for `serve` until `/readyz` answers.
Bytecode is cached, as in an installed package, and the store is already migrated.
"""

import os
import resource
import secrets
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import httpx2
import psutil

REPEATS = 9
RECADO = str(Path(sys.executable).with_name("recado"))
# The demo's tools and documents, on a model that is never asked.
SHOP = """
from recado.demo import build
from recado.models import OpenAIChat

assistant = build(OpenAIChat("none", base_url="http://127.0.0.1/v1"), "sqlite:///recado.db")
"""


def to_exit(*command):
    def spent():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = spent()
    subprocess.run(command, check=True, capture_output=True)
    return spent() - before


def to_ready():
    command = [RECADO, "serve", "shop:assistant", "--port=0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stderr.readline().split()[-1]
            httpx2.get(f"{url}/readyz", trust_env=False, timeout=60).raise_for_status()
            return sum(psutil.Process(server.pid).cpu_times()[:2])
        finally:
            server.terminate()
            server.communicate()


ROWS = {
    "python -c 'import recado'": partial(to_exit, sys.executable, "-c", "import recado"),
    "recado --help": partial(to_exit, RECADO, "--help"),
    "recado check recado.demo:assistant": partial(
        to_exit, RECADO, "check", "recado.demo:assistant"
    ),
    "recado serve, until ready": to_ready,
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("shop.py").write_text(SHOP)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ |= {"PYTHONPYCACHEPREFIX": folder, "RECADO_JWT_SECRET": secrets.token_hex()}
        _, *rounds = [[1000 * row() for row in ROWS.values()] for _ in range(1 + REPEATS)]
    for name, times in zip(ROWS, zip(*rounds, strict=True), strict=True):
        print(
            f"{name:38}{statistics.median(times):5.0f} ms  ({min(times):.0f} to {max(times):.0f})"
        )
