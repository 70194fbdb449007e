"""Identifiers that can't be guessed, and that sort by age so that indexes grow at one end."""

import os
import time


def new_id(prefix: str) -> str:
    return f"{prefix}_{time.time_ns() // 1000:013x}{os.urandom(10).hex()}"
