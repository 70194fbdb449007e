"""What a turn, and a user, may spend."""

import math
import sys
from dataclasses import dataclass, fields

from recado.errors import ConfigError


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    """The first six hold for each turn. Sizes are in characters."""

    model_calls: int = 30
    tool_calls: int = 100
    seconds: float = 300
    tokens: int = 2_000_000
    cost: float | None = None
    proposals: int | None = None
    turns_per_day: int = 10_000
    tokens_per_day: int = 100_000_000
    cost_per_day: float | None = None
    message_size: int = 32_000
    result_size: int = 50_000
    history_size: int = 200_000
    escalate_after: float = 300
    # Over HTTP, in each process. The body is in bytes; the next three are for each user.
    body_size: int = 1_000_000
    burst: int = 4000
    requests_per_second: float = 200
    open_turns: int = 2000
    open_requests: int = 20_000

    def __post_init__(self) -> None:
        for limit in fields(self):
            value = getattr(self, limit.name)
            if value is None and limit.default is None:
                continue
            if not isinstance(value, int | float) or not value > 0:
                raise ConfigError(f"Limits({limit.name}={value!r}) must be a number above zero.")
            if limit.type in (int, int | None):  # It may be written as 1e6, or as infinity.
                object.__setattr__(self, limit.name, math.ceil(min(value, sys.maxsize)))
