"""Reading a reply that comes as server-sent events, with a bound on its size and its silences."""

import asyncio
import codecs
import contextlib
import math
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from recado.models.failures import failure
from recado.models.protocol import ModelError, OnText
from recado.models.reader import Reader
from recado.models.transport import MAX_BODY, breakdowns, decode

if TYPE_CHECKING:
    from aiohttp import StreamReader

MAX_STREAM = 64_000_000  # Each token of a stream comes in an envelope some fifty times its size.
USAGE_WAIT = 2  # After the finish, only the usage is still to come.
THINKING_WAIT = 5  # Times the idle limit: a model that hides its reasoning is silent meanwhile.
CLOSE_WAIT = 0.05
# An event that is one line of JSON, with no name or with one that means nothing to the stream.
_USUAL = re.compile(rb"(?:event: (?!error|ping)[\w.]+\n)?data: (\{.*\})").fullmatch


async def read_stream(
    content: "StreamReader", reader: Reader, on_text: OnText | None, idle_seconds: float
) -> None:
    events, clock = Events(reader.coalescer), asyncio.get_running_loop().time
    deadline, chunk = clock() + idle_seconds, None
    with contextlib.closing(_Chunks(content)) as chunks:
        while chunk != b"":
            try:
                chunk = await chunks.next(deadline)
            except breakdowns():
                if reader.finish is None:
                    raise
                return
            heard: list[str] = []  # The prose of each event. What came together is passed on so.
            try:
                for data in events.feed(chunk or b"\n\n"):
                    if data == b"[DONE]":
                        reader.ended = reader.ends_with_done or reader.finish is not None
                    else:
                        text = reader.feed(decode(data))
                        if reader.overlong:
                            return
                        heard.append(text)
                    if reader.ended:
                        break
            finally:
                if on_text and (text := "".join(heard)):
                    await on_text(text)
            if reader.ended:
                await chunks.let_finish(clock() + CLOSE_WAIT)
                return
            if heard:  # Only an event buys time: keep-alives don't.
                patience = idle_seconds * (THINKING_WAIT if reader.thinking else 1)
                deadline = clock() + (min(patience, USAGE_WAIT) if reader.finish else patience)
    if reader.finish is None:
        raise ModelError("model_error", "the stream ended before the reply did", retry_after=0)


class _Chunks:
    """Reads by a deadline. Its timer isn't moved for a later one, which costs more than a token."""

    def __init__(self, content: "StreamReader") -> None:
        self._content = content
        self._timer: asyncio.Handle | None = None
        self._rings_at = self._deadline = math.inf

    async def next(self, deadline: float) -> bytes:
        if deadline < self._rings_at:
            self._ring_at(deadline)
        self._deadline = deadline
        chunk = await self._content.readany()
        self._deadline = math.inf  # The time that a listener takes isn't the server's silence.
        return chunk

    async def let_finish(self, deadline: float) -> None:
        """A connection is used again only if its response was read to the end."""
        with contextlib.suppress(*breakdowns()):
            while not self._content.is_eof():
                await self.next(deadline)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _ring_at(self, when: float) -> None:
        self.close()
        self._rings_at = when
        if when < math.inf:
            self._timer = asyncio.get_running_loop().call_at(when, self._ring)

    def _ring(self) -> None:
        if self._deadline <= self._rings_at:
            self._content.set_exception(TimeoutError())
        else:
            self._ring_at(self._deadline)


class Events:
    """Reads server-sent events from bytes that may be cut anywhere."""

    def __init__(self, coalesce: Callable[[bytes], bytes] = bytes) -> None:
        self._coalesce = coalesce
        self._unfinished = bytearray()
        self._after_return = False
        self._size = 0

    def feed(self, chunk: bytes) -> Iterator[bytes]:
        """The data of each event that this chunk completes. An error event is raised."""
        for event in self._completed(chunk):
            if usual := _USUAL(event):
                yield usual[1]
                continue
            name, data = b"", []
            for line in event.split(b"\n"):
                field, _, value = line.partition(b":")
                field, value = field.removeprefix(codecs.BOM_UTF8), value.strip()
                if field == b"event":
                    name = value
                # Some gateways wrap their keep-alive comments as data.
                elif field == b"data" and value and value[:1] != b":":
                    data.append(value)
            if name == b"error":
                raise failure(200, b"\n".join(data), {})
            if data and name != b"ping":
                yield b"\n".join(data)

    def _completed(self, chunk: bytes) -> list[bytes]:
        self._size += len(chunk)
        if self._size > MAX_STREAM or len(self._unfinished) > MAX_BODY:
            raise ModelError("model_error", "the stream is too long")
        if self._after_return or chunk.find(b"\r") >= 0:
            unread = chunk.removeprefix(b"\n") if self._after_return else chunk
            self._after_return = chunk.endswith(b"\r")
            chunk = unread.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if self._unfinished[-1:] == b"\n":  # It may be half of a blank line.
            chunk = b"\n" + chunk
            self._unfinished.pop()
        events = self._coalesce(chunk).split(b"\n\n")
        rest = events.pop()
        if events and self._unfinished:
            events[0], self._unfinished = bytes(self._unfinished) + events[0], bytearray()
        self._unfinished += rest
        return events
