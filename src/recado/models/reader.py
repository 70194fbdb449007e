"""What reading a reply takes in any protocol: bounded, storable text, usage, and a verdict."""

import json
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, NoReturn

from recado.messages import Message, ToolCall, ToolSpec, Usage
from recado.models.coalescing import Coalescer
from recado.models.failures import failure
from recado.models.protocol import Completion, Flaw, ModelError
from recado.models.quoted import unquoted
from recado.text import clean

MAX_TEXT = 200_000
MAX_CALLS = 256
MAX_TOKENS = 2**40
# Each form starts with a rare character, so that the search skips straight to one.
_CALL_MARKUP = re.compile(
    r"<tool_call>|<function[= ]|<invoke name=|\[TOOL_CALLS\]|<\|tool_calls?_|<｜tool▁call"
    r"|<\|python_tag\|>|=(?<=\bto=)functions\."
)
_FLAWS: dict[str | None, Flaw] = {
    "length": "truncated",
    "model_length": "truncated",
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "pause_turn": "truncated",
    "incomplete": "truncated",
    "content_filter": "filtered",
    "refusal": "refused",
    # Gemini's own words, which it sends bare or as in "content_filter: RECITATION".
    **dict.fromkeys(
        ("recitation", "safety", "blocklist", "prohibited_content", "spii"), "filtered"
    ),
    **dict.fromkeys(("function_call_filter", "malformed_function_call"), "malformed"),
    "schema_enforcement_failed": "malformed",
}
# What reading JSON of another shape than the protocol's can raise.
_MISSHAPEN = (AttributeError, TypeError, LookupError, ValueError, OverflowError, RecursionError)


class Reader(ABC):
    """`cap` is the most output tokens that the request allowed."""

    ends_with_done = False  # Whether `[DONE]` alone shows that a stream is whole.
    coalescer: ClassVar[Coalescer]

    def __init__(self, cap: int | None) -> None:
        self.finish: str | None = None
        self.ended = False  # Nothing more is to come, not even the usage.
        self.thinking = False
        self.tools: Sequence[ToolSpec] = ()  # Those that the request offered.
        self._cap = cap
        self._names: dict[str, str] = {}
        self._text: list[str] = []
        self._half = ""  # Of a character that is split between two chunks.
        self._size = 0
        self._parts = 0
        self._thoughts: list[str] = []
        self._counts: dict[str, int] = {}
        self._flaw: Flaw | None = None

    @abstractmethod
    def _read(self, chunk: dict[str, Any], *, whole: bool) -> str: ...

    @abstractmethod
    def _message(self, text: str) -> Message: ...

    @property
    def overlong(self) -> bool:
        return self._size > MAX_TEXT or self._parts > MAX_CALLS

    def feed(self, chunk: Any, *, whole: bool = False) -> str:
        """Takes an event or a whole reply, and returns the prose that it adds."""
        try:
            chunk = chunk[0] if isinstance(chunk, list) else chunk
            if chunk.get("error") or "error" in (chunk.get("object"), chunk.get("type")):
                self._fail(chunk.get("error") or chunk)
            return self._read(chunk, whole=whole)
        except _MISSHAPEN:
            raise _misshapen() from None

    def completion(self) -> Completion:
        try:
            message = self._message(clean("".join(self._text) + self._half))
        except _MISSHAPEN:
            raise _misshapen() from None
        usage = self._usage()
        if message.calls:
            calls = tuple(unquoted(call, self.tools) for call in message.calls)
            message = message if calls == message.calls else replace(message, calls=calls)
        names = self._names
        flaw = self._verdict(message, usage)
        return Completion(message, usage, flaw, names.get("id"), names.get("model"))

    def _identify(self, reply: dict[str, Any]) -> None:
        for name in ("id", "model"):
            if name not in self._names and (value := reply.get(name)) and isinstance(value, str):
                self._names[name] = clean(value[:200])

    def _fail(self, error: Any) -> NoReturn:
        raise failure(200, json.dumps(error).encode(), {})

    def _add_text(self, text: str) -> str:
        if self._half or not text.isascii() or "\x00" in text:
            text = joined([self._half, text])
            self._half = text[-1] if "\ud800" <= text[-1:] <= "\udbff" else ""
            text = clean(text.removesuffix(self._half))
        self._text.append(text)
        self._size += len(text)
        return text

    def _count(self, **counts: Any) -> None:
        """Counts are running totals, and a later event may leave one out."""
        for name, tokens in counts.items():
            if tokens and (counted := count(tokens)):
                self._counts[name] = counted

    def _usage(self) -> Usage:
        return Usage(**self._counts)

    def _verdict(self, message: Message, usage: Usage) -> Flaw | None:
        # A call that the token cap cut can come labelled as complete, even with "{}".
        capped = self._cap and usage.output_tokens >= self._cap
        if self.overlong or (message.calls and capped):
            return "truncated"
        if (flaw := self._flaw or _FLAWS.get(self.finish)) or message.calls:
            return flaw
        announced = self.finish in ("tool_calls", "function_call", "tool_use")
        lost = announced and not message.text.strip()
        leaked = any(map(_CALL_MARKUP.search, (message.text, *self._thoughts)))
        return "malformed" if lost or leaked else None


def _misshapen() -> ModelError:
    return ModelError("model_error", "the reply is not in this model's protocol. Check base_url")


def count(tokens: Any) -> int:
    try:
        whole = int(tokens or 0)
    except (TypeError, ValueError, OverflowError):
        return 0
    return 0 if whole < 0 else whole if whole < MAX_TOKENS else MAX_TOKENS


def storable(value: Any, depth: int = 20) -> Any:
    """What is kept to be echoed must be JSON that the store can read back."""
    if not depth:
        raise ValueError("nested too deeply")
    if isinstance(value, dict):
        return {clean(key): storable(each, depth - 1) for key, each in value.items()}
    if isinstance(value, list):
        return [storable(each, depth - 1) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return clean(value) if isinstance(value, str) else value


def joined(pieces: list[str]) -> str:
    """A character outside the basic plane may have come as two halves."""
    text = "".join(pieces)
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def arguments_text(arguments: Any) -> str:
    if isinstance(arguments, str):
        return arguments
    return "" if arguments is None else json.dumps(arguments, ensure_ascii=False)


def tool_call(id: Any, name: Any, arguments: str, opaque: dict[str, Any] | None = None) -> ToolCall:
    """Storable, but not mended: the gate refuses these characters rather than act on a guess."""
    escaped = arguments.encode(errors="backslashreplace").decode().replace("\x00", "\\u0000")
    return ToolCall(clean(str(id or "")), clean(str(name or "")[:200]), escaped, opaque)
