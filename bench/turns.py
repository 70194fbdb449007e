"""CPU per stored turn, beside Agno: three model calls, two reads, ten tools, a SQLite file."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

HERE = Path(__file__).parent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, help="a Python that has bench/peers.txt")
    parser.add_argument("--batches", type=int, default=9)
    parser.add_argument("--turns", type=int, default=200, help="in each batch")
    options = parser.parse_args()

    with ExitStack() as stack:

        def start(python, script, *arguments):
            environment = os.environ | {"AGNO_TELEMETRY": "false", "NO_PROXY": "127.0.0.1"}
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            command = [python, HERE / script, *arguments]
            return stack.enter_context(subprocess.Popen(command, env=environment, **pipes))

        folder = stack.enter_context(tempfile.TemporaryDirectory())
        url = start(sys.executable, "model_server.py").stdout.readline().strip()
        pythons = {"bare": sys.executable, "recado": sys.executable, "agno": options.peers}
        running = {
            n: start(python, "contenders.py", n, url, folder) for n, python in pythons.items()
        }
        times = {name: [] for name in running}
        for _ in range(1 + options.batches):  # They take turns, so that drift hits all alike.
            for name, process in running.items():
                print(options.turns, file=process.stdin, flush=True)
                times[name].append(float(process.stdout.readline() or sys.exit(f"{name} failed")))

    medians = {}
    for name, (_warm_up, *batches) in times.items():
        medians[name] = statistics.median(batches)
        print(f"{name:8}{medians[name]:6.2f} ms  ({min(batches):.2f} to {max(batches):.2f})")
    print(f"Recado takes {medians['agno'] / medians['recado']:.1f}x less CPU than Agno.")


if __name__ == "__main__":
    main()
