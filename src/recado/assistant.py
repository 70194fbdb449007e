"""The public object. It checks what it is given, and wires the parts together."""

import asyncio
import contextlib
import inspect
import json
import os
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, Self

from recado.actions import decisions
from recado.actions.gate import as_json
from recado.actions.office import Office
from recado.actions.transitions import Ledger
from recado.chat import verdicts
from recado.chat.guest import Guest
from recado.chat.replay import decided_once
from recado.chat.setup import Setup
from recado.chat.strict import Replies, Wordings
from recado.chat.turn import Emit, ignore
from recado.errors import BadInput, ConfigError, TooLarge
from recado.guards.defaults import default_guards
from recado.limits import Limits
from recado.models import Choice, Model, Router, model_for, require_prices
from recado.records import Records
from recado.replies import Event, Reply, Started, Thread
from recado.runtime import Life, running
from recado.store import store_for
from recado.tally import Tally
from recado.text import clean, digest
from recado.tools.declare import Function, Refusals, Tool
from recado.tools.hooks import SUBJECT, USER, Hook
from recado.tools.scope import Runner
from recado.tools.source import Source
from recado.tools.toolbox import Toolbox, blaming
from recado.user import User

if TYPE_CHECKING:
    from recado.sync import Sync


class Assistant(Records):
    """A model, the tools that it may propose, and a store. Use it with `async with`, or `.sync`."""

    def __init__(
        self,
        model: Choice,
        *,
        instructions: str | Function = "",
        tools: Iterable[Tool[..., Any] | Source] = (),
        store: str = "sqlite:///recado.db",
        limits: Limits = Limits(),  # noqa: B008  (frozen)
        provide: Mapping[Any, Function] | None = None,
        refuses: Refusals | None = None,
        review: bool | Function | Iterable[Function] = True,
        replies: Wordings | None = None,
        refresh_user: Function | None = None,
        escalate: Function | None = None,
        notify: Function | None = None,
    ) -> None:
        self._options = {k: v for k, v in locals().items() if k != "self"}
        self.toolbox = Toolbox(tools, provide or {}, refuses or {}, refreshes=bool(refresh_user))
        self.store = store
        self.limits = limits
        store_for(store)

        def hook(function: Function, role: str, leading: str, **names: str) -> Hook:
            with blaming("Assistant"):
                return Hook(
                    function, role, leading=[leading], names=names, provided=self.toolbox.factories
                )

        checks = () if isinstance(review, bool) else [review] if callable(review) else review
        bound = self.toolbox.tools
        self._refresh_user = hook(refresh_user, "refresh_user=", USER) if refresh_user else None
        listeners = {"escalate": escalate, "notify": notify}
        self._hooks = {
            name: hook(each, f"{name}=", SUBJECT) for name, each in listeners.items() if each
        }
        self.setup = Setup(
            model_for(model),
            clean(instructions)
            if isinstance(instructions, str)
            else hook(instructions, "instructions=", USER),
            default_guards(reviews=review is not False, strict=replies is not None),
            [hook(each, "review=", SUBJECT, calls="calls", receipts="receipts") for each in checks],
            # A source may find more tools on connecting, so then the templates wait for that.
            None if replies is None or self.toolbox.sources else Replies(replies, bound),
        )
        require_prices(self.model, limits)

    @property
    def model(self) -> Model | Router:
        return self.setup.model

    @property
    def is_open(self) -> bool:
        return bool(self._life and self._life.runtime and self._life.pid == os.getpid())

    @property
    def office(self) -> Office:
        """Like `toolbox`, `setup` and `but`, it is for `recado.testing`, and may change."""
        return self._runtime().office

    def but(self, **options: Any) -> "Assistant":
        """A new assistant, not yet open, that differs only in these options."""
        own = {"tools": self.toolbox.given, "store": self.store, "limits": self.limits}
        return Assistant(**{**self._options, **own, **options})

    @property
    def tally(self) -> Tally:
        """What this process has done since it opened the assistant."""
        return self.office.tally

    async def __aenter__(self) -> Self:
        """Migrates the store and starts recovery. Entering again only counts."""
        return await self._enter(talks=True, recovers=True)

    @contextlib.asynccontextmanager
    async def without_model(self, *, recovery: bool) -> AsyncIterator[Self]:
        """Open for a worker or an operator's script, neither of which needs the model loaded."""
        await self._enter(talks=False, recovers=recovery)
        try:
            yield self
        finally:
            await self.__aexit__()

    async def _enter(self, **duties: bool) -> Self:
        life = self._life
        if life is None or life.pid != os.getpid():
            life = self._life = Life(life)
        life.require_own_loop()
        if duties["talks"] and life.runtime and not life.runtime.talks:
            raise ConfigError("The assistant is open without its model. Leave without_model first.")
        life.entries += 1
        try:
            async with life.lock:
                if life.runtime is None:
                    office = Office(
                        store_for(self.store),
                        Ledger(self._hooks.keys(), self.limits.seconds),
                        await life.stack.enter_async_context(self.toolbox.opened()),
                        Runner(self.toolbox.factories),
                        self.limits,
                        self._refresh_user,
                    )
                    setup, replies = self.setup, self._options["replies"]
                    if replies is not None and setup.replies is None:
                        setup = replace(setup, replies=Replies(replies, office.tools))
                    life.runtime = await life.stack.enter_async_context(
                        running(office, setup, self._hooks, **duties)
                    )
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *failure: object) -> None:
        if life := self._life:
            life.entries -= 1
            if not life.entries:
                self._life = None
                await life.stack.aclose()

    async def stop_turns(self) -> None:
        """For shutting down: from now on each turn ends at once, or when its write has."""
        await self._runtime().desk.close()

    @cached_property
    def sync(self) -> "Sync":
        """The same methods, blocking, for code that isn't async."""
        from recado.sync import Sync

        return Sync(self)

    async def ask(
        self,
        text: str,
        conversation: str | Thread | None = None,
        *,
        user: User,
        shown: str | None = None,
        context: Any = None,
        key: str | None = None,
        listen: Emit = ignore,
    ) -> Reply:
        """One turn.

        `shown` is the id of the proposal that the client displayed, or "" if it displayed none:
        a typed yes or no decides nothing else. `context` adds the application's facts for this
        turn. A repeat of `key` returns the first reply. `listen` is called with each event.
        """
        desk, size = self._desk(user), self.limits.message_size
        if not isinstance(text, str) or not text.strip():
            raise BadInput("The message is empty. Send some text.")
        facts = context if context is None or isinstance(context, str) else as_json(context)
        for name, value in (("message", text), ("context", facts or "")):
            if len(value) > size:
                raise TooLarge(f"The {name} has {len(value)} characters, and the limit is {size}.")
        return await desk.ask(
            clean(text),
            user,
            conversation,
            shown,
            facts and clean(facts),
            _key(key),
            _heard(listen),
        )

    async def stream(
        self,
        text: str,
        conversation: str | None = None,
        *,
        user: User,
        shown: str | None = None,
        context: Any = None,
        key: str | None = None,
    ) -> AsyncGenerator[Event, None]:
        """The same turn as events, of which the last is the `Reply`."""
        events: asyncio.Queue[Event | Started | None] = asyncio.Queue()
        options = {"shown": shown, "context": context, "key": key}
        turn = asyncio.create_task(
            self.ask(text, conversation, user=user, listen=events.put_nowait, **options)
        )
        turn.add_done_callback(lambda _: events.put_nowait(None))
        try:
            while event := await events.get():
                if not isinstance(event, Started):
                    yield event
        finally:
            turn.cancel()
            await asyncio.wait([turn])
        yield turn.result()

    async def call(
        self,
        tool: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        user: User,
        key: str | None = None,
    ) -> Reply:
        """Put one call through the gate, with no model before or after."""
        return await self._desk(user).call(tool, arguments or {}, user, _key(key))

    def guest(self, *, user: User) -> Guest:
        """For another agent that acts as this user: nothing that it proposes runs unconfirmed."""
        return Guest(self._desk(user), user)

    async def approve(
        self, id: str, *, user: User, key: str | None = None, listen: Emit = ignore
    ) -> Reply:
        """Run a proposal. Approving it again returns the same receipt."""
        return await self._decide(verdicts.approve, user, key, id, emit=_heard(listen))

    async def reject(self, id: str, *, user: User, key: str | None = None) -> Reply:
        return await self._decide(verdicts.reject, user, key, id)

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
        return await self._decide(verdicts.amend, user, key, id, dict(arguments), whole=whole)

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
        return await self._decide(verdicts.resolve, user, key, id, state, clean(note))

    async def resume(self, conversation: str, *, user: User, note: str = "") -> None:
        """As an operator, hand a conversation back to the assistant, with a note for the model."""
        await decisions.resume(self._desk(user).office, user, conversation, note)

    async def _decide(
        self, how: Function, user: User, key: str | None, id: str, *rest: Any, **more: Any
    ) -> Reply:
        desk = self._desk(user)
        decide: Callable[[], Awaitable[Reply]] = partial(how, desk, user, id, *rest, **more)
        if (key := _key(key)) is None:
            return await decide()
        terms = [*rest, "whole"] if more.get("whole") else rest
        request = digest("decision", how.__name__, id, json.loads(as_json(terms)))
        return await decided_once(desk.office, user, key, request, id, decide)


def _heard(listen: Emit) -> Emit:
    if listen is not ignore and inspect.iscoroutinefunction(listen):
        raise BadInput("listen= takes a plain function. To await each event, use stream().")
    return listen


def _key(key: str | None) -> str | None:
    if key is not None and (not isinstance(key, str) or not key):
        raise BadInput("key= takes text that isn't empty, such as the channel's message id.")
    return key and digest(key)
