"""Opening and closing turns: the conversation's lease, its history, and repeats of a request.

A turn that only reads takes two transactions, `begin` and `save`.
"""

import asyncio
import contextlib
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, TypeVar

from recado.actions import repeats
from recado.actions.runtime import Runtime
from recado.chat.transcripts import own_conversation
from recado.errors import Conflict, StoreError
from recado.ids import CHAT, new_id
from recado.messages import Message
from recado.proposals import StoredProposal
from recado.replies import Thread
from recado.store import Tx, conversations, proposals, quotas, requests
from recado.store.conversations import LEASE_SECONDS, StoredConversation
from recado.user import User

T = TypeVar("T")
RECENT_PROPOSALS = 20
CACHE_SIZE = 16_000_000  # Characters of history kept decoded, over all conversations.
Pages = list[list[Message]]


class Opening(NamedTuple):
    user: User
    conversation: str | Thread | None
    digest: str | None  # Of the message or call; None when a turn goes on after an approval.
    key: str | None = None
    instructions: str | None = None
    message: str | None = None

    @property
    def thread(self) -> Thread | None:
        return self.conversation if isinstance(self.conversation, Thread) else None


@dataclass(slots=True)
class Lease:
    """A conversation, held for one turn."""

    conversation: StoredConversation
    began_at: float
    pages: Pages = field(default_factory=list)  # From `state.first_page` on.
    records: list[StoredProposal] = field(default_factory=list)
    repeats: list[str] = field(default_factory=list)  # What this same request did before a crash.
    timer: asyncio.Timeout | None = None  # The turn's deadline, while it works.
    saving: asyncio.Future[Any] | None = None  # Its latest checkpoint, which the end must follow.
    leaving: asyncio.Event | None = None  # Set once a cancelled turn has let go.
    stopping: bool = False
    is_acting: bool = False

    def stop(self) -> None:
        """Bring the deadline forward to now or, during a write, to when that has its outcome."""
        self.stopping = True
        if self.timer and not self.timer.expired() and not self.is_acting:
            self.timer.reschedule(0)

    async def heed_stop(self) -> None:
        """A deadline takes effect only where a turn yields, which the store may not make it do."""
        if self.stopping:
            await asyncio.sleep(0)

    @contextlib.contextmanager
    def acting(self) -> Iterator[None]:
        self.is_acting = True
        try:
            yield
        finally:
            self.is_acting = False
            if self.stopping:
                self.stop()


class _Held(NamedTuple):
    """The conversation that a request needs is leased."""

    conversation: StoredConversation
    same_request: bool


class Leases:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._open: dict[str, Lease] = {}
        self._dropped: dict[str, int] = {}  # Leases of ours that a failed store left taken.
        self._cache: OrderedDict[str, tuple[int, Pages, int]] = OrderedDict()
        self._cached_size = 0
        self._renewed_at = 0.0

    async def begin(self, opening: Opening) -> Lease | str:
        """A lease, or the stored reply to an earlier request with the same key."""
        patience, looked_twice = time.monotonic() + LEASE_SECONDS + 0.5, False
        first: StoredConversation | None = None  # As it was when this request first found it held.
        while True:
            # The same request, held by another process: that one may have died with it.
            waiting = time.monotonic() < patience
            begun = self._runtime.store.write(partial(self._begin, opening, waiting))
            try:
                result = await asyncio.shield(begun)
            except asyncio.CancelledError:
                self._runtime.background.spawn(self._abandon(begun))
                raise
            if isinstance(result, Lease):
                self._open[result.conversation.id] = result
                self._dropped.pop(result.conversation.id, None)
            if not isinstance(result, _Held):
                return result
            ours = self._open.get(result.conversation.id)
            if ours and ours.leaving:
                await ours.leaving.wait()
            elif result.same_request and waiting and not ours:
                await asyncio.sleep(0.1)
                first = first or result.conversation
                if await self._is_alive(first, opening):
                    raise conversations.busy()
            elif ours or looked_twice:
                raise conversations.busy()
            else:
                looked_twice = True  # A turn of ours may have let go since that transaction.

    async def _is_alive(self, then: StoredConversation, opening: Opening) -> bool:
        """Whether the holder has shown a sign of life, so that this is a second turn at once."""
        if opening.key is None and not opening.conversation:
            return False
        now = await self._runtime.store.read(lambda tx: conversations.get(tx, then.tenant, then.id))
        if now is None or now.lease_until > then.lease_until:
            return True
        return opening.key is None and now.unfinished is None  # A key gets the reply instead.

    def _begin(self, opening: Opening, waiting: bool, tx: Tx) -> Lease | _Held | str:
        user, key, digest = opening.user, opening.key, opening.digest or ""
        earlier = repeats.earlier(tx, user, key, digest) if key is not None else None
        thread = opening.thread
        if earlier:
            named = thread and conversations.named(tx, user, thread)
            meant = named.id if named else opening.conversation
            if meant not in (None, earlier.conversation):
                raise repeats.mismatch()
            if earlier.reply is not None:
                return earlier.reply
        found = self._find(
            tx, opening, earlier.conversation if earlier else opening.conversation, waiting
        )
        repeated = found is not None and found.unfinished == opening.digest and key is None
        if found and self._is_leased(tx, found):
            return _Held(
                found, earlier.fence == found.fence if earlier else repeated and bool(digest)
            )
        if found is None:
            new = conversations.create(
                tx, new_id(CHAT), user, opening.instructions, opening.message, thread
            )
            lease = Lease(new, tx.now)
        else:
            conversations.take_lease(tx, found)
            records = proposals.in_conversation(tx, found.id, RECENT_PROPOSALS)
            lease = Lease(found, tx.now, self._pages(tx, found), [r.as_of(tx.now) for r in records])
            lease.repeats = (
                earlier.proposals if earlier else found.state.touched if repeated else []
            )
            if thread:
                lease.repeats = lease.repeats or found.state.acted.get(thread.message, [])
                if not (thread.supersedes or lease.repeats):
                    _require_answered(lease.records)
        if key is not None and earlier:
            requests.retake(tx, user, key, lease.conversation)
        elif key is not None:
            requests.add(tx, user, key, digest, lease.conversation.id, lease.conversation.fence)
        if opening.digest is not None:
            quotas.count_turn(tx, user, self._runtime.limits, asks_model=bool(opening.message))
        return lease

    def _find(
        self, tx: Tx, opening: Opening, id: str | Thread | None, waiting: bool
    ) -> StoredConversation | None:
        if isinstance(id, Thread):
            return conversations.named(tx, opening.user, id)
        if id is not None:
            return own_conversation(tx, opening.user, id)
        if opening.key is not None or opening.digest is None:
            return None
        # A first message that acted and was never answered: its sender has no id to send.
        for each in conversations.unfinished(tx, opening.user, opening.digest):
            ours = self._open.get(each.id)
            alive = not ours.leaving if ours else self._is_leased(tx, each) and not waiting
            if not each.state.answered and not alive:
                return each
        return None

    def _is_leased(self, tx: Tx, conversation: StoredConversation) -> bool:
        if self._dropped.get(conversation.id) == conversation.fence or not conversation.lease_until:
            return False
        ours = self._open.get(conversation.id)
        return conversation.lease_until > tx.now or bool(
            ours and ours.conversation.fence == conversation.fence
        )

    def _pages(self, tx: Tx, conversation: StoredConversation) -> Pages:
        """History is append-only, so what is cached stays true and only later pages are read."""
        state = conversation.state
        first, pages, _ = self._cache.get(conversation.id, (None, [], 0))
        pages = list(pages[: state.pages - state.first_page]) if first == state.first_page else []
        if (start := state.first_page + len(pages)) < state.pages:
            pages += conversations.messages(tx, conversation.id, start)
        return pages

    async def end(self, lease: Lease, save: Callable[[Tx], T], size: int) -> T:
        """Run the turn's last transaction, which releases the lease."""
        conversation, store = lease.conversation, self._runtime.store

        async def in_order(checkpoint: asyncio.Future[Any]) -> T:
            await asyncio.wait([checkpoint])
            return await store.write(save)

        unsaved = lease.saving if lease.saving and not lease.saving.done() else None
        saved = self._runtime.background.spawn(in_order(unsaved)) if unsaved else store.write(save)
        if saved.done():
            self._ended(lease, size, saved)
        else:
            saved.add_done_callback(partial(self._ended, lease, size))
        try:
            return await asyncio.shield(saved)
        except asyncio.CancelledError:
            if self._open.get(conversation.id) is lease:
                lease.leaving = lease.leaving or asyncio.Event()
            raise

    def _ended(self, lease: Lease, size: int, saved: asyncio.Future[T]) -> None:
        conversation = lease.conversation
        if self._open.get(conversation.id) is lease:
            del self._open[conversation.id]
        if lease.leaving:
            lease.leaving.set()
        if isinstance(saved.exception(), StoreError):
            self._dropped[conversation.id] = conversation.fence
        elif saved.exception() is None:
            self._remember(conversation, lease.pages, size)

    def _remember(self, conversation: StoredConversation, pages: Pages, size: int) -> None:
        size += 4000  # What the objects themselves weigh, in like terms.
        self._cached_size += size - self._cache.pop(conversation.id, (0, [], 0))[2]
        self._cache[conversation.id] = conversation.state.first_page, pages, size
        while self._cached_size > CACHE_SIZE:
            self._cached_size -= self._cache.popitem(last=False)[1][2]

    async def _abandon(self, begun: "asyncio.Future[Lease | _Held | str]") -> None:
        """Give back a lease that was taken for a caller who has left. The next turn waits."""
        if isinstance(lease := await begun, Lease):
            lease.leaving = asyncio.Event()
            self._open[lease.conversation.id] = lease
            release = partial(conversations.release, conversation=lease.conversation)
            await self.end(lease, release, sum(m.size for page in lease.pages for m in page))

    async def stop(self) -> None:
        """End every turn, and wait for their leases to be released."""
        for lease in self._open.values():
            lease.stop()
        await self._runtime.background.finish_started()
        patience = time.monotonic() + LEASE_SECONDS
        while self._open and time.monotonic() < patience:
            await asyncio.sleep(0.01)

    async def renew(self) -> None:
        """Keep the leases of running turns, all in one transaction."""
        if not self._open or time.monotonic() - self._renewed_at < LEASE_SECONDS / 4:
            return
        self._renewed_at = time.monotonic()
        fences = sorted((id, each.conversation.fence) for id, each in self._open.items())
        await self._runtime.store.write(lambda tx: conversations.renew_leases(tx, fences))


def _require_answered(records: list[StoredProposal]) -> None:
    if ids := [each.id for each in records if each.awaits_requester]:
        raise Conflict(f"Answer what is pending first: {', '.join(ids)}.", "pending")
