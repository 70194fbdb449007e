"""Cuts prose into sentences, the same way whether it comes whole or in pieces."""

import re

# A sentence is over only once the next has begun: "3." may yet become "3.50". A dot after an
# abbreviation or a day's number, as in "am 14. März", ends none.
# The mark comes first, so that the search skips straight to one.
_END = re.compile(
    r"[.!?…\n](?:(?<=\n)|(?<!\b[A-Z][rs]\.)(?<!\b[A-Z]r[as]\.)(?<!\b[ap]\.)(?<! \d\.)(?<! \d\d\.)"
    r"[\"”')*]{0,3}\s)"
)
_LOOK_BACK = 5
_LONG = 500


class Sentences:
    def __init__(self) -> None:
        self._parts: list[str] = []
        self._tail = ""

    def feed(self, piece: str) -> list[str]:
        """The sentences that this piece completes."""
        text, start, complete = self._tail + piece, 0, []
        searched = len(self._tail) - _LOOK_BACK
        while end := _END.search(text, searched):
            searched = end.end()
            complete.append("".join(self._parts) + text[start:searched])
            self._parts, start = [], searched
        if len(text) - start > _LONG:  # Or a sentence that never ends would be copied each time.
            self._parts.append(text[start : -2 * _LOOK_BACK])
            start = -2 * _LOOK_BACK
        self._tail = text[start:]
        return complete

    def rest(self) -> list[str]:
        text = "".join(self._parts) + self._tail
        return [text] if text else []


def split(text: str) -> list[str]:
    sentences = Sentences()
    return sentences.feed(text) + sentences.rest()
