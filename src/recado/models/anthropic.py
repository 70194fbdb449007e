"""Anthropic's Messages."""

import itertools
import re
from typing import Any

from pydantic_core import to_json

from recado.errors import ConfigError
from recado.messages import Message, ToolCall, ToolSpec, Usage
from recado.models.coalescing import FLAT, Coalescer
from recado.models.layout import Part, compact, filled
from recado.models.protocol import Request
from recado.models.reader import Reader, arguments_text, joined, storable, tool_call
from recado.models.remote import Remote, replayable

VERSION = "2026-10-21"
MAX_TOKENS = 16_000  # A cap is required. It counts thinking, and above 21,333 needs a stream.
_VERTEX = "gcp.vertex_ai"  # It takes the model in the path, and the version in the body.
_CACHED = {"type": "ephemeral"}
_THINKING = ("thinking", "redacted_thinking")
_DELTAS = {
    "text_delta": "text",
    "input_json_delta": "partial_json",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
}
_FAILED = re.compile(
    r'\{"status":"(?:unknown_tool|invalid_arguments|denied|not_found|refused|unavailable|error'
    r'|blocked|failed)"'
)


class MessagesReader(Reader):
    coalescer = Coalescer(
        rb'%b"delta": ?\{"type": ?"text_delta", ?"text":' % FLAT, rb"\}", rb" {1,99}(?=\}\n\n)"
    )

    def __init__(self, cap: int | None) -> None:
        super().__init__(cap)
        self._blocks: list[tuple[Part, dict[str, list[str]]]] = []  # Each with its deltas.
        self._deltas: dict[Any, dict[str, list[str]]] = {}  # By the block's index.

    def _read(self, chunk: dict[str, Any], *, whole: bool) -> str:
        if whole:
            self._read_ending(chunk, chunk)
            return "".join(self._begin(None, block) for block in chunk["content"])
        match chunk.get("type"):
            case "content_block_delta":
                if field := _DELTAS.get(chunk["delta"].get("type")):
                    piece = chunk["delta"][field]
                    self._deltas[chunk.get("index")].setdefault(field, []).append(piece)
                    return self._add_text(piece) if field == "text" else ""
            case "content_block_start":
                return self._begin(chunk.get("index"), chunk["content_block"])
            case "message_start":
                self._read_ending({}, chunk["message"])
                blocks = chunk["message"].get("content") or ()
                return "".join(itertools.starmap(self._begin, enumerate(blocks)))
            case "message_delta":
                self._read_ending(chunk.get("delta") or {}, chunk)
            case "message_stop":
                self.finish, self.ended = self.finish or "end_turn", True
        return ""

    def _begin(self, index: Any, block: Part) -> str:
        self._deltas[index] = {}
        self._blocks.append((block, self._deltas[index]))
        self._parts, self.thinking = len(self._blocks), block["type"] in _THINKING
        return self._add_text(block.get("text") or "") if block["type"] == "text" else ""

    def _read_ending(self, ending: dict[str, Any], counted: dict[str, Any]) -> None:
        self.finish = str(ending.get("stop_reason") or "") or self.finish
        self._identify(counted)
        usage = counted.get("usage") or {}
        self._count(
            input_tokens=usage.get("input_tokens"),
            output_tokens=usage.get("output_tokens"),
            cache_read_tokens=usage.get("cache_read_input_tokens"),
            cache_write_tokens=usage.get("cache_creation_input_tokens"),
            reasoning_tokens=(usage.get("output_tokens_details") or {}).get("thinking_tokens"),
        )

    def _usage(self) -> Usage:
        """Its count of input leaves cached tokens out."""
        usage = super()._usage()
        return usage + Usage(usage.cache_read_tokens + usage.cache_write_tokens)

    def _message(self, text: str) -> Message:
        calls, layout = [], []
        for block, deltas in self._blocks:
            kind = block["type"]
            block = block | {
                name: joined([block.get(name) or "", *pieces]) for name, pieces in deltas.items()
            }
            if kind == "tool_use":
                arguments = block.get("partial_json") or arguments_text(block.get("input"))
                calls.append(tool_call(block.get("id"), block.get("name"), arguments))
                layout.append({"type": kind})
            elif kind == "text":
                layout.append({"type": kind, "text": block.get("text") or ""})
            elif kind == "thinking":
                thought = {name: joined([block.get(name) or ""]) for name in (kind, "signature")}
                self._thoughts.append(thought[kind])
                layout.append({"type": kind, **thought})
            elif kind == "redacted_thinking":
                layout.append({"type": kind, "data": block["data"]})
        thinks = any(part["type"] in _THINKING for part in layout)
        opaque = {"blocks": storable(compact(layout, "text"))} if thinks else None
        return Message("assistant", text, tuple(calls), opaque=opaque)


class Anthropic(Remote):
    _protocol = "messages"
    _path = "/v1/messages"
    _maker = "anthropic"
    _reader = MessagesReader

    def _paths(self) -> tuple[str, str]:
        if self.provider == _VERTEX:
            return f"/{self.name}:rawPredict", f"/{self.name}:streamRawPredict"
        return super()._paths()

    def _naming(self) -> dict[str, str]:
        return {"anthropic_version": VERSION} if self.provider == _VERTEX else super()._naming()

    def _own_headers(self, key: str) -> dict[str, str | None]:
        if self.provider == _VERTEX:
            return super()._own_headers(key)
        # Most servers that imitate Anthropic look for the key where it used to be.
        official = self._at.key_variable == "ANTHROPIC_API_KEY" or self.provider == "aws.bedrock"
        older = None if official else key or None
        return super()._own_headers(key) | {"anthropic-version": VERSION, "x-api-key": older}

    def _own_settings(self, effort: str | None) -> dict[str, Any]:
        return {
            "max_tokens": MAX_TOKENS,
            "output_config": effort and {"effort": effort},
            "cache_control": _CACHED,  # This mark moves along with the last message.
        }

    def _take_settings(self, body: dict[str, Any], given: dict[str, Any], cap: int | None) -> None:
        super()._take_settings(body, given, cap)
        self._mark = self._settings.get("cache_control")
        if self._at.paths:  # The clouds refuse it here, so the last block gets it instead.
            self._send_always(self._settings | {"cache_control": None})
        refused = self._settings.keys() & {"temperature", "top_p", "top_k"}
        current = self._credentials.fixed.get("anthropic-version") == VERSION
        if refused and current and self.provider == "anthropic":
            raise ConfigError(f"Anthropic's API {VERSION} refuses {min(refused)}. Leave it out.")

    def _tool(self, spec: ToolSpec, schema: dict[str, Any]) -> dict[str, Any]:
        return {"name": spec.name, "description": spec.description, "input_schema": schema}

    def _conversation(self, request: Request) -> bytes:
        """All the results of one reply go in one message."""
        for message in request.messages:
            if "messages" not in message.encoded:
                message.encoded["messages"] = b",".join(_blocks(message))
        sent = (each for each in request.messages if each.encoded["messages"])
        turns = [
            b'{"role":"%b","content":[%b]}'
            % (b"assistant" if own else b"user", b",".join(m.encoded["messages"] for m in group))
            for own, group in itertools.groupby(sent, lambda each: each.role == "assistant")
        ]
        # A mark of its own, so that all conversations share the tools and the instructions.
        cached = {"cache_control": self._mark} if self._mark else {}
        if cached and turns and "cache_control" not in self._settings:
            turns[-1] = b"%b,%b]}" % (turns[-1].removesuffix(b"}]}"), to_json(cached)[1:])
        system = [{"type": "text", "text": request.instructions, **cached}]
        return b'"system":%b,"messages":[%b]' % (to_json(system), b",".join(turns))


def _blocks(message: Message) -> list[bytes]:
    if message.role == "tool":
        result = {"type": "tool_result", "tool_use_id": message.answers, "content": message.text}
        return [to_json(result | ({"is_error": True} if _FAILED.match(message.text) else {}))]
    blocks = []
    for part, value in filled(
        message, (message.opaque or {}).get("blocks", []), "text", "tool_use"
    ):
        if isinstance(value, ToolCall):
            name, arguments = replayable(value)
            head = to_json({"type": "tool_use", "id": value.id, "name": name})[:-1]
            blocks.append(b'%b,"input":%b}' % (head, arguments.encode()))
        elif value:
            blocks.append(to_json({"type": "text", "text": value}))
        elif part["type"] in _THINKING:
            blocks.append(to_json(part))
    return blocks
