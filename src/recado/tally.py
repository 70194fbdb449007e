"""What this process has done since it opened its assistant, for a monitor to read."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field

from recado.messages import Usage

DECISION_BOUNDS = (1, 5, 15, 60, 300, 900, 3600, 14_400, 86_400)  # In seconds.


@dataclass(slots=True)
class Tally:
    turns: Counter[str] = field(default_factory=Counter)  # By status, or by stop reason.
    denials: Counter[str] = field(default_factory=Counter)
    usage: Usage = field(default_factory=Usage)
    decisions: Counter[int] = field(default_factory=Counter)  # By place in `DECISION_BOUNDS`.
    decision_seconds: float = 0

    def add_turn(self, ending: str, denials: list[str], usage: Usage) -> None:
        self.turns[ending] += 1
        self.usage += usage
        self.denials.update(denials)

    def add_decision(self, seconds: float) -> None:
        self.decisions[bisect_left(DECISION_BOUNDS, seconds)] += 1
        self.decision_seconds += seconds
