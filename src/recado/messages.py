"""The history that a model reads, in no provider's format."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic_core import to_json

from recado.text import digest

SUCCESS = '{"status":"success"'  # How the `result_text` of a read that ran begins.


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A call as the model wrote it. `arguments` is text, and may not be JSON at all."""

    id: str
    name: str
    arguments: str
    opaque: dict[str, Any] | None = None  # A provider's signature, echoed and never read.


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["user", "assistant", "tool"]
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    answers: str | None = None  # The id of the call whose result this is.
    said: str | None = None  # The user's own words, on the message that opens a turn.
    opaque: dict[str, Any] | None = None  # A provider's reasoning, echoed and never read.
    # Each wire format's rendering, so that a message is encoded once however often it is sent.
    encoded: dict[str, bytes] = field(default_factory=dict, init=False, compare=False, repr=False)
    size: int = field(init=False, compare=False, repr=False)  # In characters, roughly.

    def __post_init__(self) -> None:
        arguments = sum([len(call.arguments) for call in self.calls])
        object.__setattr__(self, "size", len(self.text) + arguments + 40)


def result_text(status: str, data: Any = None, message: str = "", **more: Any) -> str:
    """A call's result, as a model is given it."""
    body = {"status": status, **more}
    if data is not None or status == "success":
        body["data"] = data
    if message:
        body["message"] = message
    return to_json(body).decode()


@dataclass(frozen=True, slots=True)
class ToolSpec:
    """What the model is told about a tool."""

    name: str
    description: str
    schema: dict[str, Any]
    fingerprint: str = field(init=False)
    size: int = field(init=False)
    encoded: dict[str, bytes] = field(default_factory=dict, init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "fingerprint", digest(self.name, self.description, self.schema))
        object.__setattr__(self, "size", len(to_json([self.name, self.description, self.schema])))


@dataclass(frozen=True, slots=True)
class Usage:
    """The last three counts are parts of the first two. `cost` is None with no known price."""

    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        priced = self.cost is not None or other.cost is not None
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            (self.cost or 0) + (other.cost or 0) if priced else None,
            self.cache_read_tokens + other.cache_read_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
            self.reasoning_tokens + other.reasoning_tokens,
        )
