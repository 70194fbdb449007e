"""What a turn has spent, and whether it is still getting anywhere."""

from recado.limits import Limits
from recado.messages import Usage

REASKS = 2  # For replies that are cut, filtered or empty.
IDLE_ROUNDS = 2


class Budget:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._seen: set[tuple[str, str, str]] = set()
        self._idle_rounds = 0
        self.usage = Usage()
        self.model_calls = 0
        self.tool_calls = 0
        self.flaws = 0
        self.objections = 0

    @property
    def calls_left(self) -> int:
        return max(0, self._limits.tool_calls - self.tool_calls)

    @property
    def out_of_tokens(self) -> bool:
        return self.usage.input_tokens + self.usage.output_tokens >= self._limits.tokens

    def spent(self) -> str | None:
        """The reason not to ask the model again, if there is one."""
        if self._idle_rounds >= IDLE_ROUNDS:
            return "no_progress"
        if self.tool_calls > self._limits.tool_calls:
            return "tool_calls"
        if self.model_calls >= self._limits.model_calls:
            return "model_calls"
        return "tokens" if self.out_of_tokens else None

    def note_round(self, calls: list[tuple[str, str, str]]) -> None:
        """Each call's tool, arguments and result. A round with nothing new is idle."""
        self._idle_rounds = self._idle_rounds + 1 if self._seen.issuperset(calls) else 0
        self._seen.update(calls)
