"""Reads Chat Completions as servers really send them. A whole reply is a stream of one chunk."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from recado.messages import Message, ToolCall, Usage
from recado.models.failures import failure
from recado.models.protocol import Completion, Flaw, ModelError
from recado.text import clean

MAX_TEXT = 200_000
MAX_CALLS = 256
_CALL_MARKUP = re.compile(
    r"<tool_call>|<function[= ]|<invoke name=|\[TOOL_CALLS\]|<\|tool_calls?_|<｜tool▁call"
    r"|<\|python_tag\|>|\bto=functions\."
)
_FLAWS: dict[str | None, Flaw] = {
    "length": "truncated",
    "model_length": "truncated",
    "max_tokens": "truncated",
    "content_filter": "filtered",
}


@dataclass(slots=True)
class _OpenCall:
    id: str
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)

    def closed(self) -> ToolCall:
        opaque = {"extra_content": _storable(self.extra)} if self.extra else None
        return ToolCall(self.id, clean(self.name[:200]), _escaped(_joined(self.arguments)), opaque)


class _Calls:
    """Puts calls together from deltas, whose ids and indexes servers omit, repeat and invent."""

    def __init__(self) -> None:
        self.open: list[_OpenCall] = []
        self._by_index: dict[Any, _OpenCall] = {}

    def add(self, delta: dict[str, Any], *, whole: bool) -> None:
        function, index = delta.get("function") or {}, delta.get("index")
        id, name = str(delta.get("id") or ""), str(function.get("name") or "")
        arguments = function.get("arguments")
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments, ensure_ascii=False)
        call = None if whole else self._addressed(index, id)
        if not whole and not name:
            call = call or self._latest(arguments)
        elif call and not _continues(call, id, name, arguments):
            call = None
        if call is None:
            self.open.append(call := _OpenCall(id))
        if index is not None:
            self._by_index[index] = call
        call.id = call.id or id
        call.name += "" if name == call.name else name
        call.arguments.append(arguments)
        call.extra |= delta.get("extra_content") or {}

    def _addressed(self, index: Any, id: str) -> _OpenCall | None:
        """The call that a delta points to: by id if that tells calls apart, else by index."""
        indexed = self._by_index.get(index)
        if index is not None and (indexed is None or indexed.id == id):
            return indexed
        same_id = next((call for call in reversed(self.open) if id and call.id == id), None)
        return same_id or indexed or (self.open[-1] if self.open else None)

    def _latest(self, arguments: str) -> _OpenCall | None:
        """Under a new index, arguments continue the open call; anything else announces one."""
        named = (call for call in reversed(self.open) if call.name)
        return next(named, None) if arguments else None


def _continues(call: _OpenCall, id: str, name: str, arguments: str) -> bool:
    """Whether a delta that has a name still belongs to this call."""
    if not call.name:
        return True
    if id and id != call.id:
        return False
    if name != call.name:  # The rest of a name that came in pieces.
        return bool(call.id) and not id and not any(call.arguments)
    return not (arguments.lstrip().startswith("{") and _is_object("".join(call.arguments)))


class ChatReader:
    """`cap` is the most output tokens that the request allowed."""

    def __init__(self, cap: int | None) -> None:
        self._cap = cap
        self._text: list[str] = []
        self._half = ""  # Of a character that is split between two chunks.
        self._size = 0
        self._reasoning: dict[str, list[str]] = {}
        self._extra: dict[str, Any] = {}
        self._calls = _Calls()
        self._refused = False
        self._usage = Usage()
        self.finish: str | None = None

    @property
    def overlong(self) -> bool:
        return self._size > MAX_TEXT or len(self._calls.open) > MAX_CALLS

    def feed(self, chunk: Any, *, whole: bool = False) -> str:
        """Returns the prose that this chunk adds."""
        try:
            return self._read(chunk[0] if isinstance(chunk, list) else chunk, whole=whole)
        except (AttributeError, TypeError, LookupError, ValueError, OverflowError, RecursionError):
            raise ModelError("model_error", "the reply is not a chat completion") from None

    def completion(self) -> Completion:
        text = clean("".join(self._text) + self._half)
        calls = tuple(
            call.closed() for call in self._calls.open if call.name or any(call.arguments)
        )
        reasoning = {name: clean(_joined(pieces)) for name, pieces in self._reasoning.items()}
        echo: dict[str, Any] = {"extra_content": _storable(self._extra)} if self._extra else {}
        if "reasoning_content" in reasoning:
            echo["reasoning_content"] = reasoning["reasoning_content"]
        message = Message("assistant", text, calls, opaque=echo or None)
        return Completion(message, self._usage, self._flaw(message, reasoning.values()))

    def _read(self, chunk: dict[str, Any], *, whole: bool) -> str:
        choice = (chunk.get("choices") or [{}])[0]
        labels = (chunk.get("object"), chunk.get("type"), choice.get("finish_reason"))
        if (error := chunk.get("error") or choice.get("error")) or "error" in labels:
            raise failure(200, json.dumps(error or chunk).encode(), {})
        self._read_usage(chunk.get("usage") or (chunk.get("x_groq") or {}).get("usage") or {})
        self.finish = str(choice.get("finish_reason") or "").lower() or self.finish
        # Some streams are one whole message; others repeat the message after its deltas.
        begun = self._size or self._calls.open
        whole = bool(choice.get("message")) and (whole or not (begun or choice.get("delta")))
        part = choice.get("message" if whole else "delta") or {}
        self._refused |= bool(part.get("refusal"))
        self._extra |= part.get("extra_content") or {}
        for name in ("reasoning_content", "reasoning"):
            if isinstance(part.get(name), str):
                self._reasoning.setdefault(name, []).append(part[name])
        for delta in (part.get("tool_calls") or [])[: MAX_CALLS + 1]:
            self._calls.add(delta, whole=whole)
        return self._read_text(part.get("content") or "")

    def _read_text(self, content: str | list[dict[str, Any]]) -> str:
        if isinstance(content, list):
            content = "".join(block["text"] for block in content if block.get("type") == "text")
        text = _joined([self._half, content])
        self._half = text[-1] if "\ud800" <= text[-1:] <= "\udbff" else ""
        text = clean(text.removesuffix(self._half))
        self._text.append(text)
        self._size += len(text)
        return text

    def _read_usage(self, usage: dict[str, Any]) -> None:
        """Counts are running totals, and a later chunk may leave one out."""
        if usage:
            self._usage = Usage(
                _count(usage.get("prompt_tokens")) or self._usage.input_tokens,
                _count(usage.get("completion_tokens")) or self._usage.output_tokens,
            )

    def _flaw(self, message: Message, reasoning: Iterable[str]) -> Flaw | None:
        # A call that the token cap cut can come labelled as complete, even with "{}".
        capped = self._cap and self._usage.output_tokens >= self._cap
        if self.overlong or (message.calls and capped):
            return "truncated"
        if self._refused:
            return "refused"
        if self.finish in _FLAWS or message.calls:
            return _FLAWS.get(self.finish)
        lost = self.finish in ("tool_calls", "function_call") and not message.text.strip()
        leaked = any(map(_CALL_MARKUP.search, (message.text, *reasoning)))
        return "malformed" if lost or leaked else None


def _count(tokens: Any) -> int:
    try:
        return min(max(int(tokens), 0), 2**40)
    except (TypeError, ValueError, OverflowError):
        return 0


def _storable(extra: dict[str, Any]) -> Any:
    return json.loads(clean(json.dumps(extra, ensure_ascii=False)), parse_constant=str)


def _joined(pieces: list[str]) -> str:
    """A character outside the basic plane may have come as two halves."""
    text = "".join(pieces)
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _escaped(arguments: str) -> str:
    """Storable, but not mended: the gate refuses these characters rather than act on a guess."""
    return arguments.encode(errors="backslashreplace").decode().replace("\x00", "\\u0000")


def _is_object(text: str) -> bool:
    try:
        return text.rstrip().endswith("}") and isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False
