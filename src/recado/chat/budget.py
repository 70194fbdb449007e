"""What a turn has spent, and whether it is still getting anywhere."""

import math
from typing import Any

from recado.limits import Limits
from recado.messages import Usage
from recado.models.prices import Price
from recado.models.protocol import Model

REASKS = 2  # For replies that are cut, filtered or empty.
IDLE_ROUNDS = 2
LEAST_OUTPUT = 16  # Tokens. Responses refuses a lower cap.


class Spent(Exception):
    """The limit that is named leaves no room for another call to a model."""


def worst_cost(sent: int, output: int, price: Price | None) -> float:
    """In dollars, if none of the prompt is cached."""
    if price is None:
        return 0
    return (sent * max(price.input, price.cache_write or 0) + output * price.output) / 1e6


def affordable(dollars: float, sent: int, price: Price | None) -> float:
    """The output tokens that this much pays for, after a prompt of `sent`."""
    if (left := dollars - worst_cost(sent, 0, price)) <= 0:
        return 0
    return left * 1e6 / price.output if price and price.output else math.inf


class Budget:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._seen: list[tuple[str, Any, str | None]] = []
        self._idle_rounds = 0
        self._repeats = 0
        self.usage = Usage()
        self.model_calls = 0
        self.tool_calls = 0
        self.flaws = 0
        self.objections = 0

    @property
    def calls_left(self) -> int:
        return max(0, self._limits.tool_calls - self.tool_calls)

    @property
    def setbacks(self) -> int:
        return self._repeats + self.flaws + self.objections

    @property
    def overrun(self) -> str | None:
        """The limit that the model's replies have used up, if there is one."""
        if self.usage.input_tokens + self.usage.output_tokens >= self._limits.tokens:
            return "tokens"
        return "cost" if self._limits.cost and (self.usage.cost or 0) >= self._limits.cost else None

    def room(self, sent: int, model: Model) -> int:
        """The output tokens that the limits leave after a prompt of `sent`, if none is cached."""
        used, limits = self.usage, self._limits
        room: float = limits.tokens - used.input_tokens - used.output_tokens - sent
        if room < LEAST_OUTPUT:
            raise Spent("tokens")
        if limits.cost:
            room = min(room, affordable(limits.cost - (used.cost or 0), sent, model.price_at(sent)))
            if room < LEAST_OUTPUT:
                raise Spent("cost")
        return int(min(room, 2**31))

    def spent(self) -> str | None:
        """The reason not to ask the model again, if there is one."""
        if self._idle_rounds >= IDLE_ROUNDS:
            return "no_progress"
        if self.tool_calls > self._limits.tool_calls:
            return "tool_calls"
        if self.model_calls >= self._limits.model_calls:
            return "model_calls"
        return self.overrun

    def note_round(self, calls: list[tuple[str, Any, str | None]]) -> None:
        """Each call's tool, arguments and result. A round with nothing new is idle."""
        new = [each for each in calls if each not in self._seen]
        self._idle_rounds = 0 if new else self._idle_rounds + 1
        self._repeats += bool(self._idle_rounds)
        self._seen += new
