"""The public `Actions`. It checks what it is given, and opens the core."""

import contextlib
import re
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterable, Mapping
from datetime import date
from functools import cached_property, partial
from typing import Any, Literal, Self

from recado import ownership
from recado.actions import briefing, decisions, direct, pruning, queries, repeats, timeline
from recado.actions.background import repeating
from recado.actions.gate import as_call
from recado.actions.listener import Listener
from recado.actions.recovery import Recovery
from recado.actions.results import Origin
from recado.actions.runtime import Runtime
from recado.errors import BadInput, ConfigError
from recado.guest import Guest
from recado.ids import DIRECT, new_id
from recado.lang.phrases import OwnPhrases, Phrases
from recado.lifetime import Lifetime
from recado.limits import Limits
from recado.proposals import Proposal, Receipt, State
from recado.replies import AuditEvent, Briefing, Change, DayOfUse, Decision, Reply, TimelineEntry
from recado.store import Store, proposals, store_for, usage
from recado.store.pins import StoredPins
from recado.sync import Blocking, LoopThread, blocking, iterating
from recado.tally import Tally
from recado.text import clean
from recado.tools.declare import Function, Refusals, Tool
from recado.tools.hooks import SUBJECT, USER, Hook
from recado.tools.scope import Runner
from recado.tools.source import Source
from recado.tools.toolbox import Toolbox, blaming
from recado.user import User, require_user

MAX_DAYS = 10_000
MAX_AT_ONCE = 100  # Proposals in one `approve_all`.
MAX_REASON = 2000
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")


class Actions:
    """Tools behind the gate, and a store, with no model. Use it with `async with`, or `.sync`."""

    def __init__(
        self,
        *,
        tools: Iterable[Tool[..., Any] | Source] = (),
        name: str | None = None,
        store: str | None = None,
        limits: Limits = Limits(),  # noqa: B008  (frozen)
        provide: Mapping[Any, Function] | None = None,
        refuses: Refusals | None = None,
        review: bool | Function | Iterable[Function] = True,
        refresh_user: Function | None = None,
        escalate: Function | None = None,
        notify: Function | None = None,
        inbox: Function | None = None,
        phrases: OwnPhrases | None = None,
    ) -> None:
        self._given = {k: v for k, v in locals().items() if k != "self"}
        if name is not None and not (isinstance(name, str) and _NAME.fullmatch(name)):
            raise ConfigError(
                f"name={name!r:.80} can't be used. A name has up to 64 letters, digits, dots, "
                "dashes and underscores, and begins with a letter or a digit, as in 'shop'."
            )
        self.phrases = Phrases(phrases)
        self.toolbox = Toolbox(tools, provide or {}, refuses or {}, refreshes=bool(refresh_user))
        self.program = ownership.Program.calling()
        self._default = self.program.default_store() if store is None else None
        self.store = f"sqlite:///{self._default}" if store is None else store
        self.name, self.limits = name, limits
        store_for(self.store)

        checks = () if isinstance(review, bool) else [review] if callable(review) else review
        self.reviews_claims = review is not False
        self.checks = [
            self.hook(each, "review=", SUBJECT, calls="calls", receipts="receipts")
            for each in checks
        ]
        self._hooks = {
            role: self.hook(function, f"{role}=", takes)
            for role, function, takes in (
                ("refresh_user", refresh_user, USER),
                ("escalate", escalate, SUBJECT),
                ("notify", notify, SUBJECT),
                ("inbox", inbox, SUBJECT),
            )
            if function
        }
        self._lifetime: Lifetime[Runtime] = Lifetime("actions")
        # An `Assistant` puts its own listener here, and has the thread open it too.
        self.listener = Listener()
        self.loop_thread = LoopThread(self, self._lifetime)

    # Opening and closing.

    async def __aenter__(self) -> Self:
        """Migrates the store and starts recovery. Entering again only counts."""
        await self._lifetime.enter(partial(self._open, recovery=True))
        return self

    async def __aexit__(self, *failure: object) -> None:
        await self._lifetime.exit()

    @contextlib.asynccontextmanager
    async def opened(self, *, recovery: bool, create: bool = True) -> AsyncIterator[Self]:
        """Like `async with`. An operator's script can leave recovery and notices to the service."""
        await self._lifetime.enter(partial(self._open, recovery=recovery, create=create))
        try:
            yield self
        finally:
            await self._lifetime.exit()

    @contextlib.asynccontextmanager
    async def _open(self, *, recovery: bool, create: bool = True) -> AsyncIterator[Runtime]:
        """On leaving, effects that were claimed finish and are recorded before the store closes."""
        async with contextlib.AsyncExitStack() as stack:
            store = await self._open_store(stack, create=create)
            tools = await stack.enter_async_context(self.toolbox.opened(StoredPins(store)))
            runner = Runner(self.toolbox.factories, self.phrases)
            stack.callback(runner.close)
            runtime = Runtime(
                self.name, store, tools, runner, self.limits, self._hooks, self.listener
            )
            stack.callback(runtime.changes.close)
            stack.push_async_callback(runtime.background.drain)
            chores = [Recovery(runtime).sweep, runtime.outbox.flush] if recovery else []
            async with repeating(*chores, runtime.changes.poll):
                yield runtime

    async def _open_store(self, stack: contextlib.AsyncExitStack, *, create: bool) -> Store:
        tools = self.toolbox.tools
        default = self._default if self.store == f"sqlite:///{self._default}" else None
        if default:
            ownership.prepare_default(default, create=create)
        if self.name is None and not self.store.endswith(":memory:"):
            ownership.require_alone(self, is_default=bool(default))
        store = store_for(self.store, self.name or "")
        await store.open(create=create)
        stack.push_async_callback(store.close)
        await ownership.enter(store, self.program, tools, is_default=bool(default), create=create)
        return store

    @cached_property
    def sync(self) -> "SyncActions":
        """The same methods, blocking, for code that isn't async."""
        return SyncActions(self, self.loop_thread)

    @property
    def is_open(self) -> bool:
        return self._lifetime.is_open

    @property
    def tally(self) -> Tally:
        """What this process has done since it opened the store."""
        return self.runtime.tally

    @property
    def runtime(self) -> Runtime:
        """Like `toolbox`, `program`, `options` and `hook`, it is for Recado's own use."""
        return self._lifetime.value

    @property
    def options(self) -> dict[str, Any]:
        """What would make another like this one."""
        now = {"tools": self.toolbox.given, "store": self.store, "limits": self.limits}
        return self._given | now

    def hook(self, function: Function, role: str, leading: str, **names: str) -> Hook:
        """One of the application's functions that belongs to no tool."""
        with blaming("An option"):
            factories = self.toolbox.factories
            return Hook(function, role, leading=[leading], names=names, provided=factories)

    # Calls and decisions.

    async def call(
        self,
        tool: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        user: User,
        key: str | None = None,
    ) -> Reply:
        """Put one call through the gate. A repeat of `key` returns the first reply."""
        runtime, call = self._runtime_for(user), as_call(tool, arguments or {})
        origin = Origin(user, new_id(DIRECT), new_id("t"), None, tainted=False)

        async def run(key: direct.CallKey | None) -> Reply:
            return direct.reply_to(runtime, origin, await direct.run(runtime, origin, call, key))

        if (key := repeats.stored_key(key)) is None:
            return await run(None)
        request, keyed = repeats.name_of(call), partial(run, direct.CallKey(key))
        return await repeats.once(
            runtime, user, key, request, keyed, conversation=origin.conversation
        )

    def guest(self, *, user: User, thread: str | None = None, trusted: bool = False) -> Guest:
        """For another agent that acts as this user, in the conversation that it calls `thread`.

        Unless it is `trusted`, nothing that it proposes runs unconfirmed.
        """
        runtime = self._runtime_for(user)
        return Guest(runtime, user, thread, trusted, self.reviews_claims, self.checks)

    async def approve(self, id: str, *, user: User, key: str | None = None) -> Reply:
        """Run a proposal. Approving it again returns the same receipt."""
        runtime = self._runtime_for(user)

        async def decide() -> Reply:
            result = await decisions.approve(runtime, user, id)
            return await decisions.answer_approver(runtime, user, result)

        return await repeats.decide_once(runtime, user, key, ("approve", id, []), decide)

    async def approve_all(self, ids: Iterable[str], *, user: User, key: str | None = None) -> Reply:
        """Approve several in order, and stop at the first that doesn't succeed."""
        return await approve_several(self, ids, user, key, partial(self.approve, user=user))

    async def reject(
        self, id: str, *, user: User, reason: str | None = None, key: str | None = None
    ) -> Reply:
        """Withdraw one's own proposal, or decline another's. The requester is told the reason."""
        runtime, reason = self._runtime_for(user), "" if reason is None else reason
        if not isinstance(reason, str) or len(reason) > MAX_REASON:
            raise BadInput(f"reason= is text of up to {MAX_REASON} characters.")

        async def decide() -> Reply:
            record = await decisions.reject(runtime, user, id, reason)
            return await decisions.answer(runtime, record)

        terms = [clean(reason)] if reason else []
        return await repeats.decide_once(runtime, user, key, ("reject", id, terms), decide)

    async def amend(
        self,
        id: str,
        arguments: Mapping[str, Any],
        *,
        user: User,
        key: str | None = None,
        whole: bool = False,
    ) -> Reply:
        """Replace one's own proposal. Unless `whole`, arguments left out keep their values."""
        runtime, changes = self._runtime_for(user), dict(arguments)
        decide = partial(decisions.amend, runtime, user, id, changes, whole=whole)
        terms: list[Any] = [changes, "whole"] if whole else [changes]
        return await repeats.decide_once(runtime, user, key, ("amend", id, terms), decide)

    async def resolve(
        self,
        id: str,
        state: Literal["succeeded", "failed"],
        *,
        user: User,
        note: str = "",
        key: str | None = None,
    ) -> Reply:
        """As an operator, settle an uncertain or running effect. The note is audited."""
        runtime, note = self._runtime_for(user), clean(note)

        async def decide() -> Reply:
            record = await decisions.resolve(runtime, user, id, state, note)
            return await decisions.answer(runtime, record)

        return await repeats.decide_once(runtime, user, key, ("resolve", id, [state, note]), decide)

    # What is stored.

    async def proposal(self, id: str, *, user: User) -> Proposal:
        runtime = self._runtime_for(user)
        record = await queries.proposal(runtime, user, id)
        return runtime.receipts.proposal(record, for_approver=user != record.requester)

    async def receipt(self, id: str, *, user: User) -> Receipt:
        """How a proposal stands now, in words for its requester."""
        return self.runtime.receipts.receipt(
            await queries.proposal(self._runtime_for(user), user, id)
        )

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
        runtime, size = self._runtime_for(user), queries.page_size(limit)
        found = await queries.listing(runtime, user, state, own, before, size, decidable)
        return [
            runtime.receipts.proposal(each, for_approver=user != each.requester) for each in found
        ]

    async def changes(
        self, *, user: User, since: float | None = None
    ) -> AsyncGenerator[Change, None]:
        """The user's open proposals, and then each change of state that any process makes."""
        following = self._runtime_for(user).changes.follow(user, since)
        async with contextlib.aclosing(following) as changes:
            async for change in changes:
                yield change

    async def briefing(self, id: str, *, user: User) -> Briefing:
        """The context for a decision. Reading the requester's words is audited."""
        return await briefing.briefing(self._runtime_for(user), user, id)

    async def decisions(self, *, user: User, before: int = 0, limit: int = 100) -> list[Decision]:
        """What this user has decided for others, newest first."""
        runtime, size = self._runtime_for(user), queries.page_size(limit)
        return await runtime.store.read(
            lambda tx: timeline.decisions(tx, runtime, user, before, size)
        )

    async def timeline(
        self,
        *,
        user: User,
        requester: str | None = None,
        day: date | None = None,
        tool: str | None = None,
        outcome: str | None = None,
        resource: str | None = None,
        conversation: str | None = None,
        before: int = 0,
        limit: int = 25,
    ) -> list[TimelineEntry]:
        """As an operator, find turns, newest first. `requester` and `resource` are ids."""
        runtime, size = self._runtime_for(user), queries.page_size(limit)
        wanted = timeline.Filter(conversation, requester, day, tool, outcome, resource)
        return await runtime.store.read(
            lambda tx: timeline.entries(tx, runtime, user, wanted, before, size)
        )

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
        size = queries.page_size(limit)
        return await self._runtime_for(user).store.read(
            lambda tx: queries.trail(tx, user, conversation, proposal, after, size, newest_first)
        )

    async def usage(self, *, user: User, days: int = 30) -> list[DayOfUse]:
        """As an operator, read what the tenant has used on each of the last days."""
        store = self._runtime_for(user).store
        queries.require_operator(user, "Usage")
        if not (isinstance(days, int) and 0 < days <= MAX_DAYS):
            raise BadInput(f"days= is a whole number from 1 to {MAX_DAYS}, not {days!r}.")
        return await store.read(lambda tx: usage.days(tx, user.tenant, days))

    async def prune(self, days: float, *, record_days: float | None = None) -> dict[str, int]:
        """In every tenant, delete what was said after `days`, and records after `record_days`."""
        return await pruning.prune(self.runtime.store, days, record_days)

    async def ping(self) -> None:
        """Raises `StoreError` unless the store answers."""
        await self.runtime.store.read(lambda tx: None)

    async def unsettled(self) -> dict[str, tuple[int, float]]:
        """In every tenant, by state: how many effects lack an outcome, and the oldest one's age."""
        return await self.runtime.store.read(proposals.unsettled)

    def _runtime_for(self, user: User) -> Runtime:
        require_user(user)
        return self.runtime


async def approve_several(
    actions: Actions,
    ids: Iterable[str],
    user: User,
    key: str | None,
    approve_one: Callable[[str], Awaitable[Reply]],
) -> Reply:
    runtime = actions._runtime_for(user)
    given = list(ids) if isinstance(ids, Iterable) and not isinstance(ids, str) else []
    if not 0 < len(given) <= MAX_AT_ONCE or not all(isinstance(each, str) for each in given):
        raise BadInput(f"approve_all takes a list of 1 to {MAX_AT_ONCE} ids of proposals.")
    given = list(dict.fromkeys(map(clean, given)))
    decide = partial(decisions.approve_all, runtime, user, given, approve_one)
    return await repeats.decide_once(runtime, user, key, ("approve_all", given[0], given), decide)


class SyncActions(Blocking):
    """`actions.sync`. It opens on first use, in a thread of its own, and anew after a fork."""

    call = blocking(Actions.call)
    approve = blocking(Actions.approve)
    approve_all = blocking(Actions.approve_all)
    reject = blocking(Actions.reject)
    amend = blocking(Actions.amend)
    resolve = blocking(Actions.resolve)
    proposal = blocking(Actions.proposal)
    receipt = blocking(Actions.receipt)
    proposals = blocking(Actions.proposals)
    changes = iterating(Actions.changes)
    briefing = blocking(Actions.briefing)
    decisions = blocking(Actions.decisions)
    timeline = blocking(Actions.timeline)
    audit = blocking(Actions.audit)
    usage = blocking(Actions.usage)
    prune = blocking(Actions.prune)
    ping = blocking(Actions.ping)
    unsettled = blocking(Actions.unsettled)
