"""Joins a stream's events of prose that arrived together, so that their envelope is read once.

An envelope is some fifty times the size of its token, and a busy process gets many in one read.
Only neighbours that are the same byte for byte, apart from their prose, are joined. So a reader
gets the same text as from each by itself, and misses nothing else.
"""

import re
from functools import cached_property

FLAT = rb"[^{}\n]*"  # Fields of one JSON object, with no other object among them.
# Fields of the outermost object that differ in every event, and that no reader needs.
COUNTERS = rb',"(?:obfuscation":"[^"\\\n]*"|sequence_number":\d+(?=[,}]))(?=[^{}\n]{0,200}\}\n\n)'
_STRING = rb'[^"\\\n]*+(?:\\.[^"\\\n]*+)*'
_FEWEST = 1000  # Bytes. Less holds too few events to be worth a search.


class Coalescer:
    """`before` and `after` match what surrounds the string in an event that only adds prose.

    `padding` matches what may be dropped from any event.
    """

    def __init__(self, before: bytes, after: bytes, padding: bytes) -> None:
        head, tail = rb'\n\n(?:event: .*\n)?data: \{%b ?"' % before, rb'"%b.*+' % after
        run = rb"((?>%b))%b(%b)(?:\1%b\2(?=\n\n))+" % (head, _STRING, tail, _STRING)
        self._sources = padding, run

    def __call__(self, chunk: bytes) -> bytes:
        """The chunk may begin and end in the middle of an event."""
        if len(chunk) < _FEWEST:
            return chunk
        padding, run = self._patterns
        return run.sub(_as_one, padding.sub(b"", chunk))

    @cached_property
    def _patterns(self) -> list[re.Pattern[bytes]]:
        return [re.compile(each) for each in self._sources]


def _as_one(run: re.Match[bytes]) -> bytes:
    head, tail = run.groups()
    prose = slice(len(head) - 2, -len(tail))  # Of an event, once its blank line is split off.
    return head + b"".join([event[prose] for event in run[0].split(b"\n\n")[1:]]) + tail
