"""The public `Assistant`. It checks its options, and wires a chat to its actions and guards."""

import asyncio
import contextlib
import functools
import inspect
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import cached_property, partial
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from recado.actions import queries, repeats
from recado.actions.background import repeating
from recado.actions.gate import as_call, as_json
from recado.api import Actions, SyncActions, approve_several
from recado.chat import handoffs, transcripts
from recado.chat.chat import Chat
from recado.chat.listener import ConversationListener
from recado.chat.prompt import system_prompt
from recado.chat.strict import Replies, Wordings
from recado.chat.turn import Emit, ignore
from recado.errors import BadInput, ConfigError, TooLarge
from recado.guards.defaults import default_guards
from recado.lang.phrases import OwnPhrases
from recado.lifetime import Lifetime
from recado.limits import Limits
from recado.models import Choice, Model, Router, model_for, require_prices
from recado.models.protocol import Request
from recado.replies import Conversation, Event, Line, Reply, Started, Thread
from recado.sync import blocking, iterating
from recado.tally import Tally
from recado.text import clean
from recado.tools.declare import Function, Refusals, Tool
from recado.tools.hooks import USER
from recado.tools.source import Source
from recado.user import TRANSCRIPTS, User, require_user

P = ParamSpec("P")
T = TypeVar("T")


def _from_actions(
    method: Callable[Concatenate[Actions, P], T],
) -> Callable[Concatenate["Assistant", P], T]:
    """A method in which neither the model nor a conversation has a part."""

    def forward(self: "Assistant", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return method(self.actions, *args, **kwargs)

    async def awaiting(self: "Assistant", /, *args: Any, **kwargs: Any) -> Any:
        return await forward(self, *args, **kwargs)  # type: ignore[misc]

    chosen: Any = awaiting if inspect.iscoroutinefunction(method) else forward
    return functools.wraps(method)(chosen)


class Assistant:
    """A model, the tools that it may propose, and a store. Use it with `async with`, or `.sync`."""

    def __init__(
        self,
        model: Choice,
        *,
        instructions: str | Function = "",
        tools: Iterable[Tool[..., Any] | Source] = (),
        name: str | None = None,
        store: str | None = None,
        limits: Limits = Limits(),  # noqa: B008  (frozen)
        provide: Mapping[Any, Function] | None = None,
        refuses: Refusals | None = None,
        review: bool | Function | Iterable[Function] = True,
        replies: Wordings | None = None,
        refresh_user: Function | None = None,
        escalate: Function | None = None,
        notify: Function | None = None,
        inbox: Function | None = None,
        phrases: OwnPhrases | None = None,
    ) -> None:
        self._given = {"model": model, "instructions": instructions, "replies": replies}
        self.actions = Actions(
            tools=tools,
            name=name,
            store=store,
            limits=limits,
            provide=provide,
            refuses=refuses,
            review=review,
            refresh_user=refresh_user,
            escalate=escalate,
            notify=notify,
            inbox=inbox,
            phrases=phrases,
        )
        self.actions.listener = ConversationListener()
        self.actions.loop_thread.owner = self
        self.name, self.toolbox = name, self.actions.toolbox
        self._model = model_for(model)
        self.instructions = (
            clean(instructions)
            if isinstance(instructions, str)
            else self.actions.hook(instructions, "instructions=", USER)
        )
        self._guards = default_guards(reviews=review is not False, strict=replies is not None)
        self._wordings = replies
        if replies is not None and not self.toolbox.sources:  # A source finds tools on connecting.
            Replies(replies, self.toolbox.tools)
        require_prices(self.model, limits)
        self._lifetime: Lifetime[tuple[Chat, bool]] = Lifetime("assistant")

    @property
    def model(self) -> Model | Router:
        return self._model

    @property
    def store(self) -> str:
        return self.actions.store

    @store.setter
    def store(self, url: str) -> None:
        self.actions.store = url

    @property
    def limits(self) -> Limits:
        return self.actions.limits

    @limits.setter
    def limits(self, limits: Limits) -> None:
        self.actions.limits = limits

    @property
    def is_open(self) -> bool:
        return self._lifetime.is_open

    @property
    def tally(self) -> Tally:
        """What this process has done since it opened the assistant."""
        return self._chat.runtime.tally

    def but(self, **options: Any) -> "Assistant":
        """A new assistant that differs only in these options. It is for `recado.testing`."""
        return Assistant(**{**self._given, **self.actions.options, **options})

    # Opening and closing.

    async def __aenter__(self) -> Self:
        """Migrates the store and starts recovery. Entering again only counts."""
        if self.is_open and not self._lifetime.value[1]:
            raise ConfigError("The assistant is open without its model. Leave without_model first.")
        await self._lifetime.enter(partial(self._open, with_model=True, recovery=True))
        return self

    async def __aexit__(self, *failure: object) -> None:
        await self._lifetime.exit()

    @contextlib.asynccontextmanager
    async def without_model(self, *, recovery: bool) -> AsyncIterator[Self]:
        """Open for a worker or an operator's script, neither of which needs the model loaded."""
        await self._lifetime.enter(partial(self._open, with_model=False, recovery=recovery))
        try:
            yield self
        finally:
            await self._lifetime.exit()

    @contextlib.asynccontextmanager
    async def _open(self, *, with_model: bool, recovery: bool) -> AsyncIterator[tuple[Chat, bool]]:
        async with contextlib.AsyncExitStack() as stack:
            actions = await stack.enter_async_context(self.actions.opened(recovery=recovery))
            runtime, wordings = actions.runtime, self._wordings
            chat = Chat(
                runtime,
                self._model,
                self.instructions,
                guards=self._guards,
                checks=actions.checks,
                replies=None if wordings is None else Replies(wordings, runtime.tools),
            )
            if with_model:
                await self._model.open(self._typical_request())
                stack.push_async_callback(self._model.close)
            # Leases are renewed for as long as turns are still ending.
            await stack.enter_async_context(repeating(chat.leases.renew))
            stack.push_async_callback(chat.close)
            yield chat, with_model

    def _typical_request(self) -> Request:
        instructions = self.instructions if isinstance(self.instructions, str) else ""
        specs = [tool.spec for tool in self.actions.runtime.tools.values() if not tool.by_scope]
        return Request(system_prompt(instructions), specs, [])

    async def stop_turns(self) -> None:
        """For shutting down: from now on each turn ends at once, or when its write has."""
        await self._chat.close()

    @cached_property
    def sync(self) -> "SyncAssistant":
        """The same methods, blocking, for code that isn't async."""
        return SyncAssistant(self, self.actions.loop_thread)

    # Turns.

    async def ask(
        self,
        text: str,
        conversation: str | Thread | None = None,
        *,
        user: User,
        shown: str | Sequence[str] | None = None,
        context: Any = None,
        key: str | None = None,
        listen: Emit = ignore,
    ) -> Reply:
        """One turn.

        `shown` is the id of the proposal that the client displayed, a list of several, or "" if it
        displayed none: a typed yes or no decides nothing else. `context` adds the application's
        facts for this turn. A repeat of `key` returns the first reply. `listen` gets each event.
        """
        chat = self._chat_for(user)
        if not isinstance(text, str):
            raise BadInput(f"The message must be a str, not {type(text).__name__}.")
        if not text.strip():
            raise BadInput("The message is empty. Send some text.")
        facts = context if context is None or isinstance(context, str) else as_json(context)
        return await chat.ask(
            self._within_size("message", text),
            user,
            conversation,
            _ids_in(shown),
            facts and self._within_size("context", facts),
            repeats.stored_key(key),
            _heard(listen),
        )

    async def stream(
        self,
        text: str,
        conversation: str | None = None,
        *,
        user: User,
        shown: str | Sequence[str] | None = None,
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
        """Put one call through the gate, in a new conversation, with no model before or after."""
        chat = self._chat_for(user)
        return await chat.call(as_call(tool, arguments or {}), user, repeats.stored_key(key))

    async def approve(
        self, id: str, *, user: User, key: str | None = None, listen: Emit = ignore
    ) -> Reply:
        """Run a proposal. Approving it again returns the same receipt."""
        chat = self._chat_for(user)
        decide = partial(chat.approve, id, user, _heard(listen))
        return await repeats.decide_once(chat.runtime, user, key, ("approve", id, []), decide)

    async def approve_all(
        self, ids: Iterable[str], *, user: User, key: str | None = None, listen: Emit = ignore
    ) -> Reply:
        """Approve several in order, and stop at the first that doesn't succeed."""
        approve_one = partial(self.approve, user=user, listen=listen)
        return await approve_several(self.actions, ids, user, key, approve_one)

    # Conversations.

    async def conversations(
        self, *, user: User, before: str | None = None, limit: int = 1000
    ) -> list[Conversation]:
        """The user's own, newest first. `before` is the id that ended the last page."""
        store, size = self._chat_for(user).runtime.store, queries.page_size(limit)
        return await store.read(lambda tx: transcripts.listing(tx, user, before, size))

    async def conversation(
        self, id: str | Thread, *, user: User, before: int | None = None, limit: int = 100
    ) -> Conversation:
        """Its last `limit` exchanges, and what is still open in it."""
        runtime, size = self._chat_for(user).runtime, queries.page_size(limit)
        run = runtime.store.write if TRANSCRIPTS in user.scopes else runtime.store.read
        return await run(lambda tx: transcripts.read(tx, runtime, user, id, before, size))

    async def history(self, conversation: str, *, user: User) -> list[Line]:
        return (await self.conversation(conversation, user=user, limit=queries.ALL)).lines

    async def delete(self, conversation: str, *, user: User) -> None:
        """Remove what was said and reject what is pending. The record of effects stays."""
        runtime = self._chat_for(user).runtime
        await runtime.store.write(
            lambda tx: transcripts.delete(tx, runtime, user, conversation), synced=True
        )
        await runtime.store.scrub()

    # Hand-offs. These are for operators.

    async def handoffs(
        self, *, user: User, after: datetime | None = None, limit: int = 1000
    ) -> list[Conversation]:
        """The tenant's, longest wait first. `after` is the `handed_off_at` that ended a page."""
        store, size = self._chat_for(user).runtime.store, queries.page_size(limit)
        return await store.read(lambda tx: handoffs.waiting(tx, user, after, size))

    async def take(self, conversation: str, *, user: User, force: bool = False) -> None:
        """Show colleagues that this one is yours. Only `force` takes it from one of them."""
        store = self._chat_for(user).runtime.store
        await store.write(lambda tx: handoffs.take(tx, user, conversation, force=force))

    async def answer(
        self, conversation: str, text: str, *, user: User, key: str | None = None
    ) -> Line:
        """Write to the user, which also takes the conversation. A repeat of `key` writes once."""
        runtime, key = self._chat_for(user).runtime, repeats.stored_key(key)
        if not isinstance(text, str) or not text.strip():
            raise BadInput("The answer is empty. Send some text.")
        text = self._within_size("answer", text)
        line = await runtime.store.write(
            lambda tx: handoffs.answer(tx, runtime, user, conversation, text, key), synced=True
        )
        await runtime.outbox.deliver(conversation)
        return line

    async def resume(self, conversation: str, *, user: User, note: str = "") -> None:
        """Hand a conversation back to the assistant, with a note for the model."""
        runtime, note = self._chat_for(user).runtime, self._within_size("note", note)
        await runtime.store.write(
            lambda tx: handoffs.hand_back(tx, runtime, user, conversation, note)
        )
        await runtime.outbox.deliver(conversation)

    guest = _from_actions(Actions.guest)
    reject = _from_actions(Actions.reject)
    amend = _from_actions(Actions.amend)
    resolve = _from_actions(Actions.resolve)
    proposal = _from_actions(Actions.proposal)
    receipt = _from_actions(Actions.receipt)
    proposals = _from_actions(Actions.proposals)
    changes = _from_actions(Actions.changes)
    briefing = _from_actions(Actions.briefing)
    decisions = _from_actions(Actions.decisions)
    timeline = _from_actions(Actions.timeline)
    audit = _from_actions(Actions.audit)
    usage = _from_actions(Actions.usage)
    prune = _from_actions(Actions.prune)
    ping = _from_actions(Actions.ping)
    unsettled = _from_actions(Actions.unsettled)

    @property
    def _chat(self) -> Chat:
        return self._lifetime.value[0]

    def _within_size(self, name: str, text: str) -> str:
        if len(text) > (size := self.limits.message_size):
            raise TooLarge(f"The {name} has {len(text)} characters, and the limit is {size}.")
        return clean(text)

    def _chat_for(self, user: User) -> Chat:
        require_user(user)
        return self._chat


class SyncAssistant(SyncActions):
    """`assistant.sync`. It opens on first use, in a thread of its own, and anew after a fork."""

    ask = blocking(Assistant.ask)
    stream = iterating(Assistant.stream)
    approve = blocking(Assistant.approve)
    approve_all = blocking(Assistant.approve_all)
    conversations = blocking(Assistant.conversations)
    conversation = blocking(Assistant.conversation)
    history = blocking(Assistant.history)
    handoffs = blocking(Assistant.handoffs)
    take = blocking(Assistant.take)
    answer = blocking(Assistant.answer)
    resume = blocking(Assistant.resume)
    delete = blocking(Assistant.delete)
    stop_turns = blocking(Assistant.stop_turns)


def _ids_in(shown: str | Sequence[str] | None) -> list[str] | None:
    ids = [shown] if isinstance(shown, str) else shown
    if not (ids is None or (isinstance(ids, Sequence) and all(isinstance(id, str) for id in ids))):
        raise BadInput("shown= is the id of a proposal, or a list of them.")
    return None if ids is None else [id for id in ids if id]


def _heard(listen: Emit) -> Emit:
    if listen is not ignore and inspect.iscoroutinefunction(listen):
        raise BadInput("listen= takes a plain function. To await each event, use stream().")
    return listen
