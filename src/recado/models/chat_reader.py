"""Reads Chat Completions as servers really send them. A whole reply is a stream of one chunk."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from recado.messages import Message, ToolCall, Usage
from recado.models.protocol import Completion, Flaw, ModelError
from recado.models.transport import failure
from recado.text import clean

MAX_TEXT = 200_000
MAX_CALLS = 256
_CALL_MARKUP = re.compile(r"<tool_call>|<function[= ]|\[TOOL_CALLS\]|<\|tool_calls?_|<｜tool▁call")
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
    opaque: dict[str, Any] | None = None


class ChatReader:
    def __init__(self, cap: int | None) -> None:
        self._cap = cap
        self._text: list[str] = []
        self._size = 0
        self._reasoning: dict[str, list[str]] = {}
        self._calls: list[_OpenCall] = []
        self._by_index: dict[Any, _OpenCall] = {}
        self._refused = False
        self._usage = Usage()
        self.finish: str | None = None

    @property
    def overlong(self) -> bool:
        return self._size > MAX_TEXT or len(self._calls) > MAX_CALLS

    def feed(self, chunk: Any) -> str:
        """Returns the prose that this chunk adds."""
        try:
            return self._read(chunk[0] if isinstance(chunk, list) else chunk)
        except (AttributeError, TypeError, LookupError, ValueError, OverflowError, RecursionError):
            raise ModelError("model_error", "the reply is not a chat completion") from None

    def _read(self, chunk: dict[str, Any]) -> str:
        choice = (chunk.get("choices") or [{}])[0]
        if chunk.get("error") or choice.get("error") or choice.get("finish_reason") == "error":
            raise failure(200, json.dumps(chunk.get("error") or choice).encode(), {})
        if usage := chunk.get("usage") or (chunk.get("x_groq") or {}).get("usage"):
            tokens = (usage.get("prompt_tokens"), usage.get("completion_tokens"))
            self._usage = Usage(*(min(max(int(count or 0), 0), 2**40) for count in tokens))
        self.finish = str(choice.get("finish_reason") or "") or self.finish
        whole = "delta" not in choice
        part = choice.get("message" if whole else "delta") or {}
        self._refused |= bool(part.get("refusal"))
        for name in ("reasoning_content", "reasoning"):
            if isinstance(part.get(name), str):
                self._reasoning.setdefault(name, []).append(part[name])
        for delta in (part.get("tool_calls") or [])[: MAX_CALLS + 1]:
            self._read_call(delta, whole=whole)
        text = part.get("content") or ""
        if isinstance(text, list):
            text = "".join(block["text"] for block in text if block.get("type") == "text")
        self._text.append(text + "")
        self._size += len(text)
        return text

    def _read_call(self, delta: dict[str, Any], *, whole: bool) -> None:
        function = delta.get("function") or {}
        id, name = str(delta.get("id") or ""), str(function.get("name") or "")
        arguments = function.get("arguments")
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments, ensure_ascii=False)
        call = None if whole else self._continued(delta.get("index"), id, name, arguments)
        if call is None:
            self._calls.append(call := _OpenCall(id))
        self._by_index[delta.get("index")] = call
        call.name, call.id = call.name or name, call.id or id
        call.arguments.append(arguments)
        if delta.get("extra_content"):
            call.opaque = {"extra_content": delta["extra_content"]}

    def _continued(self, index: Any, id: str, name: str, arguments: str) -> _OpenCall | None:
        """The call that a delta adds to. Servers omit, repeat and invent both ids and indexes."""
        indexed = self._by_index.get(index) if index is not None else None
        same_id = next((call for call in reversed(self._calls) if id and call.id == id), None)
        last = self._calls[-1] if self._calls else None
        if not name:
            return (
                indexed or same_id or (None if id and index is not None and not arguments else last)
            )
        call = indexed if index is not None else same_id or last
        if call is None or not call.name:
            return call
        # A name that comes again continues the call, unless it brings a new id or a new object.
        restarts = arguments.lstrip().startswith("{") and _is_object("".join(call.arguments))
        return None if name != call.name or (id and id != call.id) or restarts else call

    def completion(self) -> Completion:
        text = clean(_joined(self._text))
        calls = tuple(
            ToolCall(
                call.id, clean(call.name[:200]), _escaped(_joined(call.arguments)), call.opaque
            )
            for call in self._calls
        )
        reasoning = {name: clean(_joined(pieces)) for name, pieces in self._reasoning.items()}
        flaw = _FLAWS.get(self.finish)
        # A call that the token cap cut can come labelled as complete, even with "{}".
        if self.overlong or (calls and self._cap and self._usage.output_tokens >= self._cap):
            flaw = "truncated"
        elif self._refused:
            flaw = "refused"
        elif not calls and not flaw:
            lost = self.finish == "tool_calls" and not text.strip()
            if lost or any(map(_CALL_MARKUP.search, (text, *reasoning.values()))):
                flaw = "malformed"
        echo = (
            {"reasoning_content": reasoning["reasoning_content"]}
            if "reasoning_content" in reasoning
            else None
        )
        return Completion(Message("assistant", text, calls, opaque=echo), self._usage, flaw)


def _joined(pieces: list[str]) -> str:
    """A character outside the basic plane may have come as two halves."""
    text = "".join(pieces)
    return (
        text
        if text.isascii()
        else text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    )


def _escaped(arguments: str) -> str:
    """Storable, but not mended: the gate refuses these characters rather than act on a guess."""
    return arguments.encode(errors="backslashreplace").decode().replace("\x00", "\\u0000")


def _is_object(text: str) -> bool:
    try:
        return text.rstrip().endswith("}") and isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False
