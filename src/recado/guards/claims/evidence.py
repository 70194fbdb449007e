"""What really happened in a conversation, as the review is given it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from recado.proposals import StoredProposal


@dataclass(frozen=True, slots=True)
class Attempt:
    """A write that was proposed, or that the gate stopped."""

    tool: str
    succeeded: bool
    recent: bool  # Made or reported in this turn.
    arguments: Any = None
    outcome: Any = None  # Its summary, its result and its receipt's words, or a refusal's reason.

    @classmethod
    def of(cls, record: StoredProposal, recent: bool) -> Self:
        succeeded = record.state == "succeeded"
        shown = [record.summary, record.quote, record.result, record.words]
        return cls(
            record.tool, succeeded, recent, record.arguments, shown if succeeded else record.words
        )


@dataclass(frozen=True, slots=True)
class Read:
    tool: str
    data: Any
    arguments: Any = None


@dataclass(frozen=True, slots=True)
class Evidence:
    """Most replies need little of it, so the costly parts are functions."""

    writes: Mapping[str, str]  # Each write's description, under its name.
    attempts: Callable[[], Sequence[Attempt]] = tuple  # Oldest first.
    reads: Callable[[], Iterable[Read]] = tuple  # Oldest first, with listings. No searches.
    given: Callable[[], Iterable[str]] = tuple  # Every text that the model was given.
    labels: Callable[[], Mapping[str, str]] = field(default=dict)  # Of the user's records, by id.
    asked: str = ""  # The user's latest message.
    offered: str = ""  # The reply that it answers.
