"""What every request to the API passes first: origin, identity, rate and size, in that order."""

import asyncio
import contextlib
import inspect
import signal
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Coroutine, Iterator
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from fastapi import Request
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import Message

from recado.api import Actions
from recado.assistant import Assistant
from recado.errors import Conflict, TooLarge
from recado.server.identity import JWT, REMEMBERED, bearer, refuse_audience, tokens_in
from recado.server.problems import Unauthorized, try_again
from recado.tools.hooks import is_async
from recado.user import User

T = TypeVar("T")
Auth = Callable[[Request], User | Awaitable[User | None] | None]
BODY_SECONDS = 30
STREAMS_PER_USER = 50
LARGE_BODIES_PER_USER = 4


class Admission:
    """`barred` is the audience of another endpoint's tokens, which `auth` is never asked about."""

    def __init__(
        self,
        assistant: Assistant | Actions,
        auth: Auth,
        origins: Collection[str],
        barred: str | None = None,
    ) -> None:
        self.assistant = assistant
        self.limits = assistant.limits
        self._auth, self._auth_is_async = auth, is_async(auth)
        self._origins = origins
        self._barred = barred
        self._paid_until: dict[User, float] = {}  # When each user's burst is whole again.
        self._tidy_at = 1024
        self._settled: set[User] = set()
        self._open: Counter[tuple[str, User | None]] = Counter()
        self._lanes: WeakValueDictionary[User, asyncio.Semaphore] = WeakValueDictionary()
        self._working: set[asyncio.Task[Any]] = set()
        self._holder: tuple[asyncio.Task[None], asyncio.Event] | None = None

    async def admit(self, request: Request, room: int = 1) -> Request:
        """The same request, with `state.user` set and its body read: `room` times `body_size`."""
        self._require_own_origin(request)
        usual = self.limits.body_size
        request = bounded(request, room * usual)
        user = request.state.user = await self.identify(request)
        self._charge(user)
        if request.method == "POST":
            large = room > 1 and int(request.headers.get("content-length") or usual + 1) > usual
            async with arriving(), self._lane(user) if large else contextlib.nullcontext():
                await request.body()
        await self.open_assistant()
        if request.method == "POST" and isinstance(self._auth, JWT):
            await self._require_settled((await self._auth.verify(bearer(request))).former)
        return request

    async def _require_settled(self, former: User | None) -> None:
        """A write's locks hold in its own tenant, so under a new one it could be made again."""
        if former is None or former in self._settled:
            return
        for state in ("executing", "running", "uncertain"):
            if found := await self.assistant.proposals(state, user=former, own=True, limit=1):
                raise Conflict(
                    f"This user's write {found[0].id} is still {state} in the tenant "
                    f"{former.tenant!r}. An operator can settle it with `recado resolve`.",
                    state,
                )
        if len(self._settled) >= REMEMBERED:
            self._settled.clear()
        self._settled.add(former)

    async def identify(self, request: Request) -> User:
        auth = self._auth
        if self._barred:
            # The app's own function may read its token from anywhere, and ignore its audience.
            tokens = [bearer(request)] if isinstance(auth, JWT) else tokens_in(request)
            refuse_audience(tokens, self._barred, auth.provider if isinstance(auth, JWT) else None)
        found = auth(request) if self._auth_is_async else await run_in_threadpool(auth, request)
        user = await found if inspect.isawaitable(found) else found
        if not user:
            raise Unauthorized
        if not isinstance(user, User):
            raise TypeError(f"auth= must return a recado.User or None, not {type(user).__name__}.")
        return user

    def start(self, user: User, work: Callable[[], Coroutine[Any, Any, T]]) -> asyncio.Task[T]:
        """Start a turn or a decision. It runs to its end even if its client leaves."""
        place = contextlib.ExitStack()
        place.enter_context(self._place("turns", user, self.limits.open_turns))
        task = asyncio.create_task(work())
        self._working.add(task)

        def ended(task: asyncio.Task[T]) -> None:
            place.close()
            self._working.discard(task)
            _ = task.cancelled() or task.exception()  # Its client, if any is left, is told.

        task.add_done_callback(ended)
        return task

    def stream(self, user: User) -> contextlib.AbstractContextManager[None]:
        return self._place("event streams", user, STREAMS_PER_USER)

    async def open_assistant(self) -> None:
        """A mounted app is told of no start-up, so its first request opens the assistant."""
        if self.assistant.is_open:
            return

        async def hold(ready: asyncio.Event) -> None:
            try:
                async with self.assistant:
                    ready.set()
                    await asyncio.Future()
            finally:
                ready.set()

        if self._holder is None or self._holder[0].done():
            ready = asyncio.Event()
            self._holder = asyncio.create_task(hold(ready)), ready
        holding, ready = self._holder
        await ready.wait()
        if holding.done():
            holding.result()

    @contextlib.contextmanager
    def _place(self, kind: str, user: User, limit: int) -> Iterator[None]:
        if self._open[kind, user] >= limit:
            raise try_again(429, f"This user has {limit} {kind} open. Wait for one to end.")
        if self._open["all", None] >= self.limits.open_requests:
            raise try_again(429, "The server has too many requests open.")
        places = [(kind, user), ("all", None)]
        self._open.update(places)
        try:
            yield
        finally:
            self._open.subtract(places)
            if not self._open[kind, user]:
                del self._open[kind, user]

    def _lane(self, user: User) -> asyncio.Semaphore:
        """Where bodies that may be large wait, unread, so that one user can't fill the memory."""
        return self._lanes.setdefault(user, asyncio.Semaphore(LARGE_BODIES_PER_USER))

    def _charge(self, user: User) -> None:
        now, price = time.monotonic(), 1 / self.limits.requests_per_second
        paid_until = max(self._paid_until.get(user, now), now) + price
        if (excess := paid_until - now - self.limits.burst * price) > 1e-9:
            raise try_again(429, "This user is sending too many requests.", excess + 1)
        self._paid_until[user] = paid_until
        if len(self._paid_until) > self._tidy_at:
            self._paid_until = {who: end for who, end in self._paid_until.items() if end > now}
            self._tidy_at = 1024 + 2 * len(self._paid_until)

    def _require_own_origin(self, request: Request) -> None:
        """A browser sends its cookies with another site's form. A bearer token it never sends."""
        headers = request.headers
        origin = headers.get("origin")
        if origin is None or request.method == "GET" or origin in self._origins:
            return
        site = headers.get("sec-fetch-site")
        same = site == "same-origin" if site else origin.partition("://")[2] == headers.get("host")
        if not same and not headers.get("authorization", "").lower().startswith("bearer "):
            raise HTTPException(403, "This page's origin is not listed in origins=.")


@contextlib.asynccontextmanager
async def arriving() -> AsyncIterator[None]:
    """Around the reading of a body."""
    try:
        async with asyncio.timeout(BODY_SECONDS):
            yield
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "The body did not arrive.") from None


def bounded(request: Request, limit: int) -> Request:
    received = 0

    def require_within(size: int) -> None:
        if size > limit:
            raise TooLarge(f"The body is larger than {limit} bytes.")

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        require_within(received := received + len(message.get("body", b"")))
        return message

    require_within(int(request.headers.get("content-length") or 0))
    return Request(request.scope, receive)


def is_stopping() -> bool:
    """uvicorn waits for responses before it tells an app to stop, so its own flag is read."""
    server = getattr(signal.getsignal(signal.SIGTERM), "__self__", None)
    return bool(getattr(server, "should_exit", False))
