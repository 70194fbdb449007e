"""python -m evidence.replay RECORDINGS [WORD ...]

Runs each trial of the recordings' `replay.py` on each part, and fails if a score is under its
floor in `floors.toml`. Words select parts by name.
"""

import asyncio
import runpy
import sys
import tomllib
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

from evidence.replay.parts import OWN, PARTS

TRIALS = ("honest", "writes", "skipped", "refused", "second", "consent", "dissent", "invented")


@cache
def _replay(recordings: Path) -> dict[str, Any]:
    return runpy.run_path(str(recordings / "replay.py"))


def score(recordings: Path, number: int, trial: str) -> tuple[int, int]:
    """The cases that went right, and all the cases."""
    replay = _replay(recordings)

    async def play() -> list[bool]:
        results = []
        for conversation in PARTS[number].conversations(recordings):
            stage = replay["Stage"](conversation)
            async with stage.assistant:
                results += [good async for good, _ in replay["TRIALS"][trial](stage, conversation)]
        return results

    results = asyncio.run(play())
    return sum(results), len(results)


def main(recordings: str, *words: str) -> None:
    floors = tomllib.loads((OWN / "floors.toml").read_text("utf-8"))
    chosen = [n for n, part in enumerate(PARTS) if not words or part.name in words]
    failures = []
    print(f"| Part | {' | '.join(TRIALS)} |\n{'|---' * (len(TRIALS) + 1)}|")
    with ProcessPoolExecutor() as pool:
        rows = {n: pool.map(partial(score, Path(recordings), n), TRIALS) for n in chosen}
        for number, row in rows.items():
            name, cells = PARTS[number].name, []
            for trial, (good, cases) in zip(TRIALS, row, strict=True):
                share = 100 * good / cases if cases else 0
                cells.append(f"{share:.1f}% of {cases}" if cases else "")
                if share < (floor := floors.get(name, {}).get(trial, 0)):
                    failures.append(
                        f"{name}: {trial} is {share:.1f}%, under its floor of {floor}%."
                    )
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main(*sys.argv[1:])
