"""The parts that every step of an effect works with, for as long as an assistant is open."""

import asyncio
import logging
from collections.abc import Awaitable, Coroutine, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from recado.effects import receipts
from recado.effects.ledger import Ledger
from recado.gate import Denial
from recado.limits import Limits
from recado.proposals import Proposal, Record
from recado.store import Store, proposals
from recado.tools.bound import BoundTool
from recado.tools.hooks import QUOTE, SUBJECT, Hook
from recado.tools.scope import Runner
from recado.user import User

log = logging.getLogger("recado")
T = TypeVar("T")
LATE_SECONDS = 2.0  # How long closing waits for a thread that has outlasted its timeout.


@dataclass(frozen=True, slots=True)
class Office:
    store: Store
    ledger: Ledger
    tools: Mapping[str, BoundTool]
    runner: Runner
    limits: Limits
    refresh_user: Hook | None
    tasks: set[asyncio.Task[Any]] = field(default_factory=set)
    threads: set[asyncio.Future[Any]] = field(default_factory=set)  # Of writes, even timed out.
    closing: asyncio.Event = field(default_factory=asyncio.Event)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Start work that goes on if its caller leaves, and that closing waits for."""
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def follow(self, thread: Awaitable[T]) -> Awaitable[T]:
        """Wait for a thread in such a way that closing still knows of it after a timeout."""
        future = asyncio.ensure_future(thread)
        self.threads.add(future)
        future.add_done_callback(self.threads.discard)
        future.add_done_callback(lambda done: done.cancelled() or done.exception())
        return asyncio.shield(future)

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self.tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.warning("Background work failed: %r", error)

    async def drain(self) -> None:
        self.closing.set()
        while self.tasks:
            await asyncio.wait(self.tasks)
        if threads := set(self.threads):
            self.threads.clear()
            await asyncio.wait(threads, timeout=LATE_SECONDS)

    def proposal(self, record: Record) -> Proposal:
        return receipts.proposal(record, self.tools.get(record.tool))

    def tool_of(self, record: Record) -> BoundTool | None:
        """The tool, if it still exists with the schema that the proposal was made for."""
        tool = self.tools.get(record.tool)
        return tool if tool and tool.signature == record.signature else None

    async def holder(self, user: User, locks: list[str]) -> Record | None:
        """An unsettled write that holds one of these locks."""
        return await self.store.read(lambda tx: proposals.read_locks(tx, user.tenant, locks)[0])

    async def may_approve(self, user: User, record: Record) -> bool:
        tool = self.tools.get(record.tool)
        if user.tenant != record.requester.tenant:
            return False
        if not tool or not tool.approver:
            return user == record.requester
        proposal = self.proposal(record)
        values = {SUBJECT: proposal, QUOTE: proposal.quote}
        try:
            return bool(await self.runner.call(tool.approver, user, values, tool.options.timeout))
        except Exception:
            log.exception("The approver= of tool %r raised, so it denies.", tool.name)
            return False

    async def with_approver(self, draft: Record) -> Record:
        """Note on a new proposal whether it awaits its requester or someone else."""
        if await self.may_approve(draft.requester, draft):
            return draft
        return replace(draft, confirmable=False)

    async def requester_now(self, record: Record, timeout: float) -> User:
        """The requester with today's rights, for when they aren't here to present them."""
        if not self.refresh_user:
            return record.requester
        try:
            user = await self.runner.call(self.refresh_user, record.requester, {}, timeout)
        except Exception:
            log.exception("refresh_user= failed.")
            raise Denial("unavailable", "", "unavailable: refresh_user=") from None
        if not isinstance(user, User) or user != record.requester:
            raise Denial("denied", "", "denied: refresh_user=")
        return user
