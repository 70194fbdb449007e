"""What the loop needs from a model."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from recado.messages import Message, ToolSpec, Usage
from recado.models.prices import Price

OnText = Callable[[str], Awaitable[None]]
# Why a reply can't be used as it stands. The model is asked again, a bounded number of times.
Flaw = Literal["truncated", "filtered", "refused", "malformed", "empty"]


@dataclass(frozen=True, slots=True)
class Request:
    instructions: str
    tools: Sequence[ToolSpec]
    messages: Sequence[Message]
    max_tokens: int | None = None  # The most output that the turn's limits leave room for.
    # Only for a model that guesses:
    calls_only: bool = False  # If it calls nothing, it needn't speak.
    doubted: Collection[str] = ()  # Tools after which its second choice is wanted too.


@dataclass(frozen=True, slots=True)
class Completion:
    message: Message
    usage: Usage = Usage()  # noqa: RUF009  (frozen)
    flaw: Flaw | None = None
    id: str | None = None  # The provider's own, as is the next.
    model: str | None = None


class ModelError(Exception):
    """No reply could be had. `reason` becomes the turn's `stop_reason`; the text is for the log."""

    def __init__(self, reason: str, detail: str, *, retry_after: float | None = None) -> None:
        super().__init__(detail)
        self.reason = self.error_type = reason
        self.retry_after = retry_after  # Seconds; 0 to back off; None if asking again won't help.


class Model(ABC):
    name: str
    provider = "custom"  # As OpenTelemetry's `gen_ai.provider.name` spells it.
    history_size: int | None = None  # In characters, for a model with a small context.
    guesses = False  # Whether it invents a day rather than ask, so that code must check each.
    price: Price | None = None

    @property
    def origin(self) -> str:
        """Tells apart models that can't read each other's reasoning."""
        return f"{type(self).__name__} {self.provider} {self.name}"

    def price_at(self, input_tokens: int) -> Price | None:
        """Some prices rise with the size of the prompt."""
        return self.price

    @abstractmethod
    async def complete(self, request: Request, on_text: OnText | None) -> Completion:
        """With `on_text`, prose may also be handed over piece by piece as it arrives."""

    async def open(self, typical: Request) -> None:  # noqa: B027
        """Get ready. `typical` has the prefix that most requests will start with."""

    async def close(self) -> None:  # noqa: B027
        """Release what `open` took."""
