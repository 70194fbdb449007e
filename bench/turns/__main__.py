"""Runs Recado beside its peers, prints a table, and saves the figures and a plot. Needs Linux."""

import argparse
import json
import os
import platform
import resource
import signal
import sys
import time
from pathlib import Path

from bench.turns import library, report
from bench.turns.plot import plot
from bench.turns.rig import ROOT, Invalid, Rig
from bench.turns.service import served
from bench.turns.soak import soak

LIBRARY = {
    "memory": library.memory,
    "sqlite": library.sqlite,
    "streamed": library.streamed,
    "approval": library.approval,
    "tools": library.tools,
    "history": library.history,
    "open": library.at_once,
    "cold": library.cold,
}
SERVED = ["http", "stream", "write"]


def parse():
    parser = argparse.ArgumentParser(prog="python -m bench.turns", description=__doc__)
    add, rows, names = parser.add_argument, [*LIBRARY, *SERVED], list(report.NAMES)
    add("--peers", type=os.path.abspath, help="a Python that has bench/peers.txt")
    add("--rows", nargs="+", choices=rows, default=rows)
    add("--contenders", nargs="+", choices=names, default=names)
    add("--repeats", type=int, default=5, help="batches of each row and contender (5)")
    add("--seconds", type=float, default=0.5, help="of CPU in a batch (0.5); over HTTP, 6x as long")
    add("--soak", type=int, nargs="?", const=100_000, metavar="TURNS", help="only soak (100,000)")
    add("--out", type=Path, default=ROOT / "build/bench", help="a folder (build/bench)")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1.")
    needed = not options.soak and report.PEERS.keys() & options.contenders
    if needed and not (options.peers and Path(options.peers).is_file()):
        parser.error("Pass --peers, a Python that has bench/peers.txt, or --contenders recado.")
    return options


def measure(rig, rows, names):
    for row in rows:
        if row in LIBRARY:
            able = [name for name in names if name != "aiohttp" or row in ("memory", "tools")]
            yield from LIBRARY[row](rig, able)
    if over_http := [row for row in rows if row in SERVED]:
        yield from served(rig, over_http, names)


def main():
    options, start = parse(), time.monotonic()
    options.out.mkdir(parents=True, exist_ok=True)
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))  # 2,000 turns hold 2,000 sockets.
    record = {
        "python": platform.python_version(),
        "cores": os.cpu_count(),
        "load_before": os.getloadavg()[0],
        "peers": [pin for pin in (ROOT / "bench/peers.txt").read_text().split() if "==" in pin],
    }

    def note(what):
        print(f"{time.monotonic() - start:4.0f} s  {what}", file=sys.stderr)

    def save(name, samples):
        text = json.dumps(record | {"samples": samples}, indent=1)
        (options.out / name).write_text(text + "\n")

    with Rig.started(options) as rig:
        if options.soak:
            samples = []
            for sample in soak(rig, options.soak):
                samples.append(sample)
                save("soak.json", samples)
                note(f"{sample['turns']:,} turns")
            print(report.soak_table(samples))
        else:
            samples = {}
            for row, name, figures in measure(rig, options.rows, options.contenders):
                if row not in samples:
                    note(row)
                samples.setdefault(row, {}).setdefault(name, []).append(figures)
                save("turns.json", samples)
            print(report.table(samples))
            if drawing := plot(samples):
                (options.out / "turns.svg").write_text(drawing)
    note(f"saved in {options.out}")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are stopped.
    try:
        main()
    except Invalid as error:
        sys.exit(str(error))
