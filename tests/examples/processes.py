import asyncio
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PATIENCE = 60


async def eventually(condition):
    """The condition's value, once that is true."""
    async with asyncio.timeout(PATIENCE):
        while not (value := condition()):
            await asyncio.sleep(0.02)
    return value


def environment(**more):
    paths = filter(None, [str(ROOT), os.environ.get("PYTHONPATH")])
    return {**os.environ, "PYTHONPATH": os.pathsep.join(paths), **more}


def python(*arguments, cwd, input=None, **variables):
    """Run Python to its end, with the repository on its path."""
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        env=environment(**variables),
        input=input,
        capture_output=True,
        text=True,
        timeout=2 * PATIENCE,
    )
