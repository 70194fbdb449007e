"""Server-sent events: a turn as it runs, and what happens to proposals afterwards."""

import asyncio
import contextlib
import logging
import time
from collections import deque
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine
from functools import partial
from typing import Any

from fastapi import Request, Response
from pydantic_core import to_json
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

from recado.chat.turn import Emit
from recado.errors import NotFound, RecadoError
from recado.proposals import Proposal
from recado.replies import Change, Reply
from recado.server.admission import Admission, is_stopping
from recado.server.problems import document_for
from recado.user import User

log = logging.getLogger("recado")
MEDIA_TYPE = "text/event-stream"
RESPONSES: dict[int | str, dict[str, Any]] = {200: {"content": {MEDIA_TYPE: {}}}}  # For OpenAPI.
KEEP_ALIVE_SECONDS = 10.0
FOLLOW_SECONDS = 3600.0  # Then the client connects again, and says where it had got to.
STALL_SECONDS = 30.0  # The time that a client has to take one write.
WRITE_SIZE = 65_536
BUFFER_SIZE = 262_144
MAX_UNSENT = 5000  # Then the stream ends where it has got to.
_KEEP_ALIVE = b": keep-alive\n\n"
Frames = asyncio.Queue[bytes | None]  # None ends them.
Write = Callable[[bytes], None]


def as_json(value: Any) -> bytes:
    return to_json(value, fallback=str, inf_nan_mode="null")


def frame(name: str, data: bytes) -> bytes:
    """JSON holds no raw line break, so nothing in it can begin another event."""
    return b"event: %b\ndata: %b\n\n" % (name.encode(), data)


class EventStream(Response):
    """Unlike Starlette's own, it reads its source to the end when the client has gone.

    It asks the source for more only as the client reads, and drops a client that has stopped.
    """

    def __init__(self, source: AsyncGenerator[bytes, None]) -> None:
        self.status_code, self.media_type, self.background = 200, MEDIA_TYPE, None
        self.init_headers({"X-Accel-Buffering": "no"})
        self._source = source

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def deliver(kind: str, **message: Any) -> None:
            async with asyncio.timeout(STALL_SECONDS):
                with contextlib.suppress(OSError):
                    await send({"type": f"http.response.{kind}", **message})

        try:
            async with contextlib.aclosing(self._source):
                await deliver("start", status=200, headers=self.raw_headers)
                async for chunk in self._source:
                    for start in range(0, len(chunk), WRITE_SIZE):
                        await deliver(
                            "body", body=chunk[start : start + WRITE_SIZE], more_body=True
                        )
            await deliver("body")
        except TimeoutError:
            log.warning("An event stream was dropped, because its client had stopped reading.")


async def turn(
    admission: Admission, user: User, ask: Callable[[Emit], Coroutine[Any, Any, Reply]]
) -> EventStream:
    async def work(write: Write) -> bytes:
        reply = await ask(lambda event: write(frame(type(event).__name__.lower(), as_json(event))))
        return frame("reply", as_json(reply))

    return await relay(admission, user, work, lambda error: frame("error", document_for(error)))


async def relay(
    admission: Admission,
    user: User,
    work: Callable[[Write], Coroutine[Any, Any, bytes]],
    failure: Callable[[Exception], bytes],
) -> EventStream:
    """What `work` writes, then what it returns. If it can't begin, it raises here, for a status."""
    frames = Frames()
    working = admission.start(user, lambda: work(frames.put_nowait))
    working.add_done_callback(lambda _: frames.put_nowait(None))
    if (first := await frames.get()) is None:
        working.result()

    async def source() -> AsyncGenerator[bytes, None]:
        chunk, ended = first or b"", first is None
        while not ended:
            yield chunk or _KEEP_ALIVE
            chunk, ended = await _take(frames, KEEP_ALIVE_SECONDS)
        try:
            yield chunk + working.result()
        except Exception as error:
            if not isinstance(error, RecadoError):
                log.exception("A turn failed.")
            yield chunk + failure(error)

    return EventStream(source())


class _Unsent:
    """The changes that wait for a client. Past `BUFFER_SIZE`, only a proposal's id is kept."""

    def __init__(self, load: Callable[[str], Awaitable[Proposal]]) -> None:
        self.ended = False
        self._load = load
        self._changes: deque[tuple[float, bytes | str]] = deque()
        self._size = 0
        self._ready = asyncio.Event()

    async def fill(self, news: AsyncGenerator[Change, None]) -> None:
        try:
            with contextlib.suppress(RecadoError):  # The client connects again.
                async with contextlib.aclosing(news):
                    async for change in news:
                        if len(self._changes) >= MAX_UNSENT:
                            return
                        self._add(change)
        finally:
            self._changes.append((0, b""))  # The end.
            self._ready.set()

    def _add(self, change: Change) -> None:
        kept = change.proposal.id if self._size > BUFFER_SIZE else as_json(change.proposal)
        self._changes.append((change.at, kept))
        self._size += len(kept) if isinstance(kept, bytes) else 0
        self._ready.set()

    async def take(self, seconds: float) -> bytes:
        """The next few, as one write. Nothing, if none comes in that time."""
        if not self._changes:
            self._ready.clear()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self._ready.wait()
        chunk = b""
        while self._changes and len(chunk) < WRITE_SIZE:
            at, kept = self._changes.popleft()
            self._size -= len(kept) if isinstance(kept, bytes) else 0
            try:
                data = kept if isinstance(kept, bytes) else as_json(await self._load(kept))
            except NotFound:
                continue
            except RecadoError:
                data = b""
            if not data:
                self.ended = True
                break
            chunk += b"id: %.3f\n%b" % (at, frame("proposal", data))
        return chunk


async def changes(admission: Admission, request: Request, since: float | None) -> EventStream:
    user, assistant = request.state.user, admission.assistant
    unsent = _Unsent(partial(assistant.proposal, user=user))

    async def source() -> AsyncGenerator[bytes, None]:
        with admission.stream(user):
            yield b""
            following = asyncio.create_task(unsent.fill(assistant.changes(user=user, since=since)))
            try:
                yield b"retry: 1000\n\n"
                began = checked = time.monotonic()
                while not (unsent.ended or is_stopping() or await request.is_disconnected()):
                    chunk = await unsent.take(min(1, KEEP_ALIVE_SECONDS))
                    if (now := time.monotonic()) - checked >= KEEP_ALIVE_SECONDS or chunk:
                        if now - began > FOLLOW_SECONDS or not await _still(
                            admission, request, user
                        ):
                            return
                        checked = now
                        yield chunk or _KEEP_ALIVE
            finally:
                following.cancel()

    started = source()
    await anext(started)  # One stream too many raises here.
    return EventStream(started)


async def _take(frames: Frames, seconds: float) -> tuple[bytes, bool]:
    """All that is waiting, as one write, and whether that was the last."""
    try:
        async with asyncio.timeout(seconds):
            taken = [await frames.get()]
    except TimeoutError:
        return b"", False
    taken += [frames.get_nowait() for _ in range(frames.qsize())]
    return b"".join(filter(None, taken)), None in taken


async def _still(admission: Admission, request: Request, user: User) -> bool:
    """A stream doesn't outlive its token or its session."""
    try:
        return await admission.identify(request) == user
    except HTTPException:
        return False
