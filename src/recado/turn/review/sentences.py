"""Cuts prose into sentences, the same way whether it comes whole or in pieces."""

import re

# A sentence is over only once the next has begun: "3." may yet become "3.50".
_END = re.compile(
    r"(?<!\bDr)(?<!\bDra)(?<!\bSr)(?<!\bSra)(?<!\bMr)(?<!\bMs)(?<!\bNo)[.!?…][\"”')*]{0,3}\s|\n"
)
_LOOK_BACK = 5


class Sentences:
    def __init__(self) -> None:
        self._parts: list[str] = []
        self._tail = ""
        self._searched = 0

    def feed(self, piece: str) -> list[str]:
        """The sentences that this piece completes."""
        text, start, complete = self._tail + piece, 0, []
        for end in _END.finditer(text, self._searched):
            complete.append("".join(self._parts) + text[start : end.end()])
            self._parts, start = [], end.end()
        # Only the tail is searched again, so a sentence that never ends costs no more.
        cut = max(start, len(text) - 2 * _LOOK_BACK)
        self._parts.append(text[start:cut])
        self._tail = text[cut:]
        self._searched = max(0, len(self._tail) - _LOOK_BACK)
        return complete

    def rest(self) -> list[str]:
        text = "".join(self._parts) + self._tail
        return [text] if text else []


def split(text: str) -> list[str]:
    sentences = Sentences()
    return sentences.feed(text) + sentences.rest()
