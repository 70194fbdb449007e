"""The parts that every step of an effect works with, for as long as an assistant is open."""

import asyncio
import logging
from collections.abc import Awaitable, Coroutine, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from recado.actions import receipts
from recado.actions.gate import Denial, permits
from recado.actions.transitions import Ledger
from recado.limits import Limits
from recado.proposals import Proposal, StoredProposal
from recado.store import Store, proposals
from recado.tally import Tally
from recado.tools.bound import BoundTool
from recado.tools.hooks import QUOTE, SUBJECT, Hook
from recado.tools.scope import Runner, Scope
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
    tally: Tally = field(default_factory=Tally)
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

    def proposal(self, record: StoredProposal) -> Proposal:
        return receipts.proposal(record, self.tools.get(record.tool))

    def tool_of(self, record: StoredProposal) -> BoundTool | None:
        """The tool, if it still exists with the schema that the proposal was made for."""
        tool = self.tools.get(record.tool)
        return tool if tool and tool.signature == record.signature else None

    async def holder(self, user: User, locks: list[str]) -> StoredProposal | None:
        """An unsettled write that holds one of these locks."""
        return await self.store.read(lambda tx: proposals.read_locks(tx, user.tenant, locks)[0])

    @property
    def has_approvers(self) -> bool:
        return any(tool.approver for tool in self.tools.values())

    async def may_approve(self, user: User, record: StoredProposal) -> bool:
        return bool(await self.approvable(user, [record]))

    async def approvable(self, user: User, records: list[StoredProposal]) -> set[str]:
        """The ids of those that this user may decide."""
        ids: set[str] = set()
        ruled: dict[BoundTool, list[StoredProposal]] = {}
        for record in records:
            if user.tenant != record.requester.tenant:
                continue
            if (tool := self.tools.get(record.tool)) and tool.approver:
                ruled.setdefault(tool, []).append(record)
            elif user == record.requester:
                ids.add(record.id)
        for tool, its in ruled.items():
            ids.update(await self._ask_approver(tool, user, its))
        return ids

    async def _ask_approver(
        self, tool: BoundTool, user: User, records: list[StoredProposal]
    ) -> list[str]:
        rule = tool.approver
        assert rule

        async def ask(scope: Scope) -> list[str]:
            return [
                each.id
                for each in map(self.proposal, records)
                if await permits(scope, rule, {SUBJECT: each, QUOTE: each.quote})
            ]

        try:
            return await self.runner.within(
                user,
                ask,
                threaded=not rule.is_async,
                needs=rule.needs,
                timeout=tool.options.timeout,
            )
        except Exception:
            log.exception("The approver= of tool %r could not be asked, so it denies.", tool.name)
            return []

    async def with_approver(self, draft: StoredProposal) -> StoredProposal:
        """Note on a new proposal whether it awaits its requester or someone else."""
        if await self.may_approve(draft.requester, draft):
            return draft
        return draft.but(confirmable=False)

    async def requester_now(self, record: StoredProposal, timeout: float) -> User:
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
