"""Identifiers that can't be guessed, and that sort by age so that indexes grow at one end."""

import os
import time

LAST_ID = "z"  # Sorts after every id, in any collation.
# A conversation's id begins with one of these. Pruning relies on the first sorting last.
CHAT = "c"
DIRECT = "a"  # It only groups calls that were made with no chat, and has no row.


def new_id(prefix: str) -> str:
    return f"{prefix}_{time.time_ns() // 1000:013x}{os.urandom(10).hex()}"


def is_chat(conversation: str) -> bool:
    return conversation.startswith(CHAT)


def first_id(prefix: str, at: float) -> str:
    """What sorts before every id made from this time on."""
    return f"{prefix}_{int(max(at, 0) * 1e6):013x}"
