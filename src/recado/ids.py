"""Identifiers that can't be guessed, and that sort by age so that indexes grow at one end."""

import os
import re
import time
from functools import lru_cache

from recado.text import digest

LAST_ID = "z"  # Sorts after every id, in any collation.
# A conversation's id begins with one of these. Pruning relies on the first sorting last.
CHAT = "c"
DIRECT = "a"  # It only groups calls that were made with no chat, and has no row.
_KIND = re.compile(r"(?:^|/)[\w|]+:")
digest_of_id = lru_cache(maxsize=4096)(digest)  # One write asks for its user's a dozen times.


def new_id(prefix: str) -> str:
    return f"{prefix}_{time.time_ns() // 1000:013x}{os.urandom(10).hex()}"


def is_chat(conversation: str) -> bool:
    return conversation.startswith(CHAT)


def first_id(prefix: str, at: float) -> str:
    """What sorts before every id made from this time on."""
    return f"{prefix}_{int(max(at, 0) * 1e6):013x}"


def ids_in(key: str) -> list[str]:
    """A resource's key, such as "Order:7/Item:2", has a kind and an id for it and each parent."""
    return _KIND.split(key)[1:] or [key]


def kinds_in(key: str) -> list[str]:
    return [each.strip("/:") for each in _KIND.findall(key)]
