"""What `Assistant(model)` may be: a name, a model, a fallback order, or a function that picks."""

import asyncio
import contextlib
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from recado.errors import ConfigError
from recado.limits import Limits
from recado.models.anthropic import Anthropic
from recado.models.chat import OpenAIChat
from recado.models.local import Local
from recado.models.protocol import Model, ModelError, Request
from recado.models.providers import PROVIDERS
from recado.models.responses import OpenAIResponses
from recado.tools.declare import blaming
from recado.tools.hooks import SUBJECT, USER, Hook

DOWN_SECONDS = 30.0
MAX_OPEN = 64  # A function may make a new model each time, such as one with a tenant's key.
_PROTOCOLS: dict[str, Callable[..., Model]] = {
    "chat": OpenAIChat,
    "responses": OpenAIResponses,
    "messages": Anthropic,
}
_OUTAGES = ("model_unreachable", "model_key", "model_quota", "model_unknown")


@dataclass(frozen=True, slots=True)
class Progress:
    """The turn so far, as a routing function sees it before each call to a model."""

    text: str  # The user's latest message.
    conversation: str
    model_calls: int
    setbacks: int  # Repeated or invalid calls, and replies that were unusable or withheld.


@dataclass(slots=True)
class _Member:
    model: Model
    opening: asyncio.Future[None]
    calls: int = 0
    down_until: float = 0.0


class Router:
    """Several models: a fixed `order`, or those that `route` picks. It keeps them open."""

    provider = "custom"
    history_size = None

    def __init__(self, order: Sequence[Model] = (), route: Hook | None = None) -> None:
        self.order, self.route = order, route
        self.name = ", ".join(each.name for each in order) or "a routed model"
        self._named: dict[str, Model] = {}
        self._members: OrderedDict[int, _Member] = OrderedDict()
        self._typical = Request("", (), ())

    async def open(self, typical: Request) -> None:
        self._typical, self._members = typical, OrderedDict()
        try:
            for model in self.order:
                await self._member(model).opening
        except BaseException:
            await self.close()
            raise

    async def close(self) -> None:
        async with contextlib.AsyncExitStack() as stack:
            while self._members:
                stack.push_async_callback(_close, self._members.popitem()[1])

    def lineup(self, picked: Any) -> list[Model]:
        """The models to try. One that is down goes last, so that it is still a last resort."""
        models = [self._model(each) for each in _several(picked)]
        return sorted(models, key=self._is_down)

    @contextlib.asynccontextmanager
    async def using(self, model: Model) -> AsyncIterator[None]:
        member = self._member(model)
        member.calls += 1
        try:
            await self._make_room()
            await asyncio.shield(member.opening)
            yield
            member.down_until = 0.0
        except ModelError as error:
            if error.reason in _OUTAGES or error.retry_after is not None:
                member.down_until = time.monotonic() + DOWN_SECONDS
            raise
        finally:
            member.calls -= 1

    def _model(self, choice: Any) -> Model:
        if not isinstance(choice, str):
            return _one(choice)
        if choice not in self._named:
            self._named[choice] = named(choice)
        return self._named[choice]

    def _is_down(self, model: Model) -> bool:
        member = self._members.get(id(model))
        return member is not None and member.down_until > time.monotonic()

    def _member(self, model: Model) -> _Member:
        member = self._members.get(id(model))
        if member is None or _failed(member.opening):
            opening = asyncio.ensure_future(model.open(self._typical))
            member = self._members[id(model)] = _Member(model, opening)
        self._members.move_to_end(id(model))
        return member

    async def _make_room(self) -> None:
        while self.route and len(self._members) > MAX_OPEN:
            idle = next((key for key, each in self._members.items() if not each.calls), None)
            if idle is None:
                return
            await _close(self._members.pop(idle))


Choice = str | Model | Router | Sequence[str | Model] | Callable[..., Any]


def _failed(opening: asyncio.Future[None]) -> bool:
    return opening.done() and (opening.cancelled() or opening.exception() is not None)


async def _close(member: _Member) -> None:
    member.opening.cancel()
    await asyncio.wait([member.opening])
    if not _failed(member.opening):
        await member.model.close()


def model_for(choice: Choice) -> Model | Router:
    if isinstance(choice, Router):  # Another assistant's, which opens and closes it.
        return Router(choice.order, choice.route)
    if isinstance(choice, list | tuple):
        order = [_one(each) for each in _several(choice)]
        return Router(order) if order[1:] else order[0]
    if callable(choice) and not isinstance(choice, Model | type):
        with blaming("Assistant"):
            return Router(route=Hook(choice, "routing function", leading=[USER, SUBJECT]))
    return _one(choice)


def named(choice: str, **options: Any) -> Model:
    """The model that PROVIDER:NAME stands for."""
    provider, _, name = choice.strip().partition(":")
    if provider == "local":
        return Local(name or None)
    if provider in PROVIDERS and name:
        protocol = PROVIDERS[provider].protocol_of(name)
        return _PROTOCOLS[protocol](name, provider=provider, **options)
    raise _unknown(choice)


def require_prices(model: Model | Router, limits: Limits) -> None:
    """A model that a function picks is checked when it is picked."""
    limit = "cost" if limits.cost else "cost_per_day" if limits.cost_per_day else None
    for each in model.order if isinstance(model, Router) else [model]:
        if limit and each.price_at(0) is None:
            raise ConfigError(
                f"Limits({limit}=) needs the price of {each.name!r}, which isn't known. Give the "
                "model price=Price(input=..., output=...), in dollars for a million tokens."
            )


def _several(choice: Any) -> Sequence[Any]:
    if isinstance(choice, list | tuple) and not choice:
        raise ConfigError("The list of models is empty. Name at least one.")
    return choice if isinstance(choice, list | tuple) else [choice]


def _one(choice: Any) -> Model:
    if isinstance(choice, str):
        return named(choice)
    if not isinstance(choice, Model):
        raise _unknown(choice)
    if not isinstance(getattr(choice, "name", None), str):
        raise ConfigError(f"{type(choice).__name__} has no name. Set `name` on the model.")
    return choice


def _unknown(choice: Any) -> ConfigError:
    return ConfigError(
        f"Unknown model {choice!r}. Use 'local', PROVIDER:NAME such as 'openai:NAME' "
        f"({', '.join(PROVIDERS)}), or OpenAIChat(name, base_url=...) for any other server."
    )
