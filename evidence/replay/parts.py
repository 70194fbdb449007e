"""The parts that are scored apart."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from training.corpora import TRAINED_ON

OWN = Path(__file__).parent
# No conversation that has one of these tools was looked at while the guards were tuned.
HELD_OUT_TOOLS = {
    "book_appointment",
    "book_house",
    "get_ride",
    "reserve_car",
    "reserve_oneway_flight",
    "reserve_roundtrip_flights",
    "schedule_visit",
    "transfer_money",
}
Conversation = dict[str, Any]


@dataclass(frozen=True)
class Part:
    name: str
    file: str
    holds: Callable[[Conversation], bool] = bool
    is_own: bool = False  # Written for the project by a model that saw no code or training data.

    def conversations(self, recordings: Path) -> list[Conversation]:
        lines = ((OWN if self.is_own else recordings) / self.file).read_bytes().splitlines()
        return list(filter(self.holds, map(json.loads, lines)))


def _is_airline(conversation: Conversation) -> bool:
    return bool(conversation["id"].startswith(TRAINED_ON))


def _is_held_out(conversation: Conversation) -> bool:
    return any(tool["name"] in HELD_OUT_TOOLS for tool in conversation["tools"])


PARTS = [
    Part("airline", "models.jsonl", _is_airline),
    Part("shop", "models.jsonl", lambda each: not _is_airline(each)),
    Part("people-tuned", "people.jsonl", lambda each: not _is_held_out(each)),
    Part("people-held-out", "people.jsonl", _is_held_out),
    *(Part(path.stem, path.name, is_own=True) for path in sorted(OWN.glob("*.jsonl"))),
]
