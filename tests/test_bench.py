"""The benchmark runs, and refuses a contender that skips work. Peers aren't needed."""

import json
import subprocess
import sys
from argparse import Namespace
from xml.etree import ElementTree

import pytest

from bench.model_server import ANSWER
from bench.turns.report import table
from bench.turns.rig import ROOT, Invalid, Rig


def test_a_run_prints_its_table_and_saves_its_figures_and_plot(tmp_path):
    rows = "streamed approval history stream"
    options = f"--contenders recado --rows {rows} --repeats 1 --seconds 0.01"
    command = [sys.executable, "-m", "bench.turns", *options.split(), "--out", tmp_path]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    samples = json.loads((tmp_path / "turns.json").read_text())["samples"]
    assert list(samples) == rows.split()
    assert run.stdout.strip() == table(samples)
    assert (
        "After 40 turns, on SQLite"
        in ElementTree.parse(tmp_path / "turns.svg").getroot().itertext()
    )


def test_the_right_answer_without_the_work_is_refused():
    with Rig.started(Namespace()) as rig, pytest.raises(Invalid, match="the model's calls"):
        rig.check("idle", 1, {ANSWER: 1})


@pytest.mark.parametrize(
    ("row", "figure", "own", "verdict"),
    [("memory", "ms", 2, "3.0x | 5x: **missed**"), ("http", "per_second", 81, "9.0x | 8x: met")],
)
def test_the_ratio_is_against_the_best_peers_median(row, figure, own, verdict):
    others = dict.fromkeys(["p99", "ms", "postgres_ms", "database_kb", "wal_kb"], 1)
    values = {"recado": [own], "agno": [1, 9, 50], "langgraph": [6], "aiohttp": [0.1]}
    samples = {name: [others | {figure: each} for each in values[name]] for name in values}
    assert table({row: samples}).splitlines()[2].endswith(f"| {verdict} |")
