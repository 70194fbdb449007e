"""Following a user's proposals, whichever process changes them.

One query a tick serves all of a process's followers. A change is stamped when its transaction
begins and seen when that commits, so each query looks back a little, and some look back as far
as a transaction may last.
"""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from functools import partial

from recado.actions.receipts import Receipts
from recado.proposals import StoredProposal
from recado.replies import Change
from recado.store import Store, Tx, proposals
from recado.store.sql import Row
from recado.user import User

NEAR_SECONDS, FAR_SECONDS = 1.0, 25.0
FAR_EVERY = 20  # Ticks.
AT_ONCE = 10  # Proposals, which may be large, between pauses for the event loop's other work.


@dataclass(eq=False, slots=True)
class _Follower:
    news: asyncio.Queue[Change | None] = field(default_factory=asyncio.Queue)
    sent: dict[str, tuple[int, str]] = field(default_factory=dict)  # Revision and state, by id.

    def lacks(self, id: str, state: str, revision: int) -> bool:
        """A proposal that stays pending changes when one of its approvers has approved."""
        last, was = self.sent.get(id, (-1, ""))
        return revision > last and (state != was or state == "pending")


class Changes:
    def __init__(self, store: Store, receipts: Receipts) -> None:
        self._store = store
        self._receipts = receipts
        self._followers: dict[tuple[str, str], list[_Follower]] = {}
        self._looked_at: float | None = None
        self._ticks = 0

    async def follow(self, user: User, since: float | None) -> AsyncGenerator[Change, None]:
        """What is open or has just changed, and then each change, until the store closes."""

        def backlog(tx: Tx) -> tuple[float, list[Row]]:
            start = min(since or tx.now, tx.now) - FAR_SECONDS
            return tx.now, proposals.news_for(tx, user, start)

        follower, who = _Follower(), (user.tenant, user.id)
        self._followers.setdefault(who, []).append(follower)
        try:
            now, rows = await self._store.read(backlog)
            # One at a time, so that a follower who doesn't read holds only one in memory.
            for number, (changed_at, id) in enumerate(rows, 1):
                for record in await self._store.read(partial(_load, [(user.tenant, id)])):
                    if id not in follower.sent:  # Otherwise `poll` has queued it since.
                        follower.sent[id] = record.revision, record.state
                        # Until the last is sent, a client that drops must get them all again.
                        at = now if number == len(rows) else changed_at
                        yield Change(at, self._receipts.proposal(record))
            while change := await follower.news.get():
                yield change
        finally:
            self._followers[who].remove(follower)
            if not self._followers[who]:
                del self._followers[who]

    async def poll(self) -> None:
        if not self._followers:
            self._looked_at = None
            return
        self._ticks += 1
        back = FAR_SECONDS if self._ticks % FAR_EVERY == 0 else NEAR_SECONDS
        store, then = self._store, self._looked_at
        now, rows = await store.read(
            lambda tx: (
                tx.now,
                proposals.changes(tx, then - back if then else tx.now - FAR_SECONDS),
            )
        )
        fresh = [
            (tenant, id)
            for tenant, user_id, id, *now_is in rows
            if any(each.lacks(id, *now_is) for each in self._followers.get((tenant, user_id), ()))
        ]
        for start in range(0, len(fresh), AT_ONCE):
            for record in await store.read(partial(_load, fresh[start : start + AT_ONCE])):
                who = record.requester.tenant, record.requester.id
                for follower in self._followers.get(who, ()):
                    self._tell(follower, record, now)
            await asyncio.sleep(0)
        self._looked_at = now

    def close(self) -> None:
        for followers in self._followers.values():
            for follower in followers:
                follower.news.put_nowait(None)

    def _tell(self, follower: _Follower, record: StoredProposal, at: float) -> None:
        if follower.lacks(record.id, record.state, record.revision):
            follower.sent[record.id] = record.revision, record.state
            follower.news.put_nowait(Change(at, self._receipts.proposal(record)))


def _load(wanted: list[tuple[str, str]], tx: Tx) -> list[StoredProposal]:
    return [record for tenant, id in wanted if (record := proposals.get(tx, tenant, id))]
