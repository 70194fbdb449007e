"""The half of `Assistant` that reads, and deletes, what it has stored."""

import contextlib
from collections.abc import AsyncGenerator, Callable
from typing import TypeVar

from recado.actions import pruning, queries, receipts, transcripts
from recado.chat.desk import Chat
from recado.errors import BadInput, ConfigError
from recado.proposals import Proposal, Receipt, State
from recado.replies import AuditEvent, Change, Conversation, DayOfUse, Line, Thread
from recado.runtime import Life, Runtime
from recado.store import Tx, proposals, usage
from recado.user import User

T = TypeVar("T")
MAX_DAYS = 10_000


class Records:
    _life: Life | None = None

    async def proposal(self, id: str, *, user: User) -> Proposal:
        office = self._desk(user).office
        return office.proposal(await queries.proposal(office, user, id))

    async def receipt(self, id: str, *, user: User) -> Receipt:
        """How a proposal stands now, in words for its requester."""
        return receipts.receipt(await queries.proposal(self._desk(user).office, user, id))

    async def proposals(
        self,
        state: State | None = None,
        *,
        user: User,
        own: bool | None = None,
        decidable: bool = False,
        before: str | None = None,
        limit: int = 1000,
    ) -> list[Proposal]:
        """The user's own, and those that await their decision; newest first.

        `own` keeps only the one kind or the other. `before` is the id that ended the last page.
        `decidable` keeps those that the user may approve, since an operator sees others too.
        """
        office = self._desk(user).office
        found = await queries.listing(office, user, state, own, before, _size(limit), decidable)
        return [office.proposal(each) for each in found]

    async def changes(
        self, *, user: User, since: float | None = None
    ) -> AsyncGenerator[Change, None]:
        """The user's open proposals, and then each change of state that any process makes."""
        async with contextlib.aclosing(self._runtime().changes.follow(user, since)) as changes:
            async for change in changes:
                yield change

    async def conversations(
        self, *, user: User, before: str | None = None, limit: int = 1000
    ) -> list[Conversation]:
        """The user's own, newest first. `before` is the id that ended the last page."""
        size = _size(limit)
        return await self._read(user, lambda tx: transcripts.listing(tx, user, before, size))

    async def conversation(
        self, id: str | Thread, *, user: User, before: int | None = None, limit: int = 100
    ) -> Conversation:
        """Its last `limit` exchanges, and what is still open in it."""
        office, size = self._desk(user).office, _size(limit)
        return await office.store.read(
            lambda tx: transcripts.read(tx, office, user, id, before, size)
        )

    async def history(self, conversation: str, *, user: User) -> list[Line]:
        return (await self.conversation(conversation, user=user, limit=transcripts.WHOLE)).lines

    async def delete(self, conversation: str, *, user: User) -> None:
        """Remove what was said and reject what is pending. The record of effects stays."""
        office = self._desk(user).office
        await office.store.write(
            lambda tx: transcripts.delete(tx, office, user, conversation), synced=True
        )
        await office.store.scrub()

    async def audit(
        self,
        *,
        user: User,
        conversation: str | None = None,
        proposal: str | None = None,
        after: int = 0,
        limit: int = 1000,
        newest_first: bool = False,
    ) -> list[AuditEvent]:
        """As an operator, read the tenant's audit trail from the event numbered `after`."""
        size = _size(limit)
        return await self._read(
            user,
            lambda tx: queries.trail(tx, user, conversation, proposal, after, size, newest_first),
        )

    async def usage(self, *, user: User, days: int = 30) -> list[DayOfUse]:
        """As an operator, read what the tenant has used on each of the last days."""
        queries.require_operator(user, "Usage")
        if not (isinstance(days, int) and 0 < days <= MAX_DAYS):
            raise BadInput(f"days= is a whole number from 1 to {MAX_DAYS}, not {days!r}.")
        return await self._read(user, lambda tx: usage.days(tx, user.tenant, days))

    async def prune(self, days: float, *, record_days: float | None = None) -> dict[str, int]:
        """In every tenant, delete what was said after `days`, and records after `record_days`."""
        return await pruning.prune(self._runtime().office.store, days, record_days)

    async def ping(self) -> None:
        """Raises `StoreError` unless the store answers."""
        await self._runtime().office.store.read(lambda tx: None)

    async def unsettled(self) -> dict[str, tuple[int, float]]:
        """In every tenant, by state: how many effects lack an outcome, and the oldest one's age."""
        return await self._runtime().office.store.read(proposals.unsettled)

    async def _read(self, user: User, work: Callable[[Tx], T]) -> T:
        return await self._desk(user).office.store.read(work)

    def _desk(self, user: User) -> Chat:
        if not isinstance(user, User):
            raise TypeError(f"user= takes a recado.User, not {type(user).__name__}.")
        return self._runtime().desk

    def _runtime(self) -> Runtime:
        if self._life is None or self._life.runtime is None:
            raise ConfigError(
                "The assistant isn't open. Use `async with assistant:`, or assistant.sync."
            )
        self._life.require_own_loop()
        return self._life.runtime


def _size(limit: int) -> int:
    if not isinstance(limit, int) or limit < 0:
        raise BadInput(f"limit= is a whole number, zero or more, not {limit!r}.")
    return min(limit, transcripts.WHOLE - 1)
