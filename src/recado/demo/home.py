"""Where the demo keeps its databases."""

import atexit
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path


@cache
def home() -> Path:
    """`RECADO_DEMO_DIR` if that is set; else a temporary folder, so that each run starts afresh."""
    if chosen := os.environ.get("RECADO_DEMO_DIR"):
        Path(chosen).mkdir(parents=True, exist_ok=True)
        return Path(chosen).absolute()
    folder = tempfile.mkdtemp(prefix="recado-demo-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
