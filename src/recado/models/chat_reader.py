"""Reads Chat Completions as servers really send them. A whole reply is a stream of one chunk."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from recado.messages import Message, ToolCall, ToolSpec
from recado.models.coalescing import COUNTERS, FLAT, Coalescer
from recado.models.reader import (
    MAX_CALLS,
    Reader,
    arguments_text,
    count,
    joined,
    storable,
    tool_call,
)
from recado.text import clean

_PROSE = {"role", "content"}


@dataclass(slots=True)
class _OpenCall:
    id: str
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)

    def closed(self) -> ToolCall:
        opaque = {"extra_content": storable(self.extra)} if self.extra else None
        return tool_call(self.id, self.name, joined(self.arguments), opaque)


class _Calls:
    """Puts calls together from deltas, whose ids and indexes servers omit, repeat and invent."""

    def __init__(self) -> None:
        self.open: list[_OpenCall] = []
        self._by_index: dict[Any, _OpenCall] = {}

    def add(self, delta: dict[str, Any], tools: Sequence[ToolSpec], *, whole: bool) -> None:
        function, index = delta.get("function") or {}, delta.get("index")
        id, name = str(delta.get("id") or ""), str(function.get("name") or "")
        arguments = arguments_text(function.get("arguments"))
        call = None if whole else self._addressed(index, id)
        if not whole and not name:
            call = call or self._latest(arguments)
        elif call and not _continues(call, id, name, arguments, tools):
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


def _continues(
    call: _OpenCall, id: str, name: str, arguments: str, tools: Sequence[ToolSpec]
) -> bool:
    """Whether a delta that has a name still belongs to this call."""
    if not call.name:
        return True
    if id and id != call.id:
        return False
    if name != call.name:  # The rest of a name that came in pieces.
        # Some servers repeat the id on each piece, and some give one id to all their calls.
        fits = not id or any(each.name.startswith(call.name + name) for each in tools)
        return bool(call.id) and fits and not any(call.arguments)
    return not (arguments.lstrip().startswith("{") and _is_object("".join(call.arguments)))


class ChatReader(Reader):
    ends_with_done = True
    coalescer = Coalescer(
        rb'%b\{%b"delta": ?\{(?:"role": ?"assistant", ?)?"content":' % (FLAT, FLAT),
        rb'(?:, ?"\w+": ?(?:null|\[\]))*\}',
        COUNTERS,
    )

    def __init__(self, cap: int | None) -> None:
        super().__init__(cap)
        self._reasoning: dict[str, list[str]] = {}
        self._details: list[dict[str, Any]] = []
        self._extra: dict[str, Any] = {}
        self._calls = _Calls()

    def _read(self, chunk: dict[str, Any], *, whole: bool) -> str:
        choice = (chunk.get("choices") or [{}])[0]
        finish = choice.get("finish_reason")
        if choice.get("error") or finish == "error":
            self._fail(choice.get("error") or chunk)
        if finish:
            self.finish = str(finish).lower().partition(":")[0]
        if not self._names:
            self._identify(chunk)
        if usage := chunk.get("usage") or (chunk.get("x_groq") or {}).get("usage"):
            self._read_usage(usage)
        # Some streams are one whole message; others repeat the message after its deltas.
        delta, message = choice.get("delta"), choice.get("message")
        whole = bool(message) and (whole or not (delta or self._size or self._calls.open))
        part = (message if whole else delta) or {}
        if not part.keys() <= _PROSE:
            self._read_beside_prose(part, whole=whole)
        content = part.get("content") or ""
        if isinstance(content, list):
            content = "".join(block["text"] for block in content if block.get("type") == "text")
        return self._add_text(content)

    def _read_beside_prose(self, part: dict[str, Any], *, whole: bool) -> None:
        if part.get("refusal"):
            self._flaw = "refused"
        self._extra |= part.get("extra_content") or {}
        for name in ("reasoning_content", "reasoning"):
            if isinstance(part.get(name), str):
                self._reasoning.setdefault(name, []).append(part[name])
        for detail in part.get("reasoning_details") or ():
            self._read_detail(detail, whole=whole)
        for delta in (part.get("tool_calls") or [])[: MAX_CALLS + 1]:
            self._calls.add(delta, self.tools, whole=whole)
            self._parts = len(self._calls.open)

    def _read_detail(self, detail: dict[str, Any], *, whole: bool) -> None:
        """OpenRouter streams a signed block in pieces, and wants it back in one."""
        last = self._details[-1] if self._details else {}
        same = all(last.get(key) == detail.get(key) for key in ("type", "index"))
        if whole or not (last and same) or "data" in detail or last.get("signature"):
            self._details.append(last := {})
        for key, value in detail.items():
            if key in ("text", "summary"):
                last.setdefault(key, []).append(value or "")
            elif not last.get(key):
                last[key] = value

    def _read_usage(self, usage: dict[str, Any]) -> None:
        cache = usage.get("prompt_tokens_details") or {}
        sent, made = count(usage.get("prompt_tokens")), count(usage.get("completion_tokens"))
        self._count(
            input_tokens=sent,
            # Some servers count reasoning, which they bill, in the total alone.
            output_tokens=max(made, count(usage.get("total_tokens")) - sent) if sent else made,
            cache_read_tokens=cache.get("cached_tokens")
            or usage.get("cached_tokens")
            or usage.get("num_cached_tokens"),
            cache_write_tokens=cache.get("cache_write_tokens"),
            reasoning_tokens=(usage.get("completion_tokens_details") or {}).get("reasoning_tokens"),
        )

    def _message(self, text: str) -> Message:
        calls = [call.closed() for call in self._calls.open if call.name or any(call.arguments)]
        thinks = self._reasoning or self._details or self._extra
        return Message("assistant", text, tuple(calls), opaque=self._echo() if thinks else None)

    def _echo(self) -> dict[str, Any] | None:
        reasoning = {name: clean(joined(pieces)) for name, pieces in self._reasoning.items()}
        self._thoughts += reasoning.values()
        echo: dict[str, Any] = {"extra_content": storable(self._extra)} if self._extra else {}
        if "reasoning_content" in reasoning:
            echo["reasoning_content"] = reasoning["reasoning_content"]
        if self._details:
            echo["reasoning_details"] = storable(
                [
                    {k: joined(v) if k in ("text", "summary") else v for k, v in each.items()}
                    for each in self._details
                ]
            )
        return echo or None


def _is_object(text: str) -> bool:
    try:
        return text.rstrip().endswith("}") and isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False
