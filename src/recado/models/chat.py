"""OpenAI's Chat Completions, which most other servers speak too."""

import re
from functools import cached_property, lru_cache
from typing import Any

from pydantic_core import to_json

from recado.messages import Message, ToolCall, ToolSpec
from recado.models.chat_reader import ChatReader
from recado.models.protocol import Request
from recado.models.remote import Remote, replayable
from recado.text import digest

_NINE = re.compile(r"[A-Za-z0-9]{9}")
_ECHOED = ("extra_content", "reasoning_content", "reasoning_details")
# What Gemini takes in place of a signature, on a call that another model made.
_UNSIGNED = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}


class OpenAIChat(Remote):
    _protocol = "chat"
    _path = "/chat/completions"
    _maker = "openai"
    _reader = ChatReader

    def _own_settings(self, effort: str | None) -> dict[str, Any]:
        claude = self.provider == "openrouter" and self.name.startswith("anthropic/")
        return {
            self._at.cap_field: None,
            "reasoning_effort": effort,
            "cache_control": {"type": "ephemeral"} if claude else None,
            "stream_options": {"include_usage": True} if self._at.asks_for_usage else None,
        }

    def _tool(self, spec: ToolSpec, schema: dict[str, Any]) -> dict[str, Any]:
        function = {"name": spec.name, "description": spec.description, "parameters": schema}
        return {"type": "function", "function": function}

    @cached_property
    def _short_ids(self) -> bool:
        return "stral" in self._family  # Mistral, Codestral, Ministral...

    @cached_property
    def _forms(self) -> list[str]:
        """The keys of a message's encoding, without and with `reasoning_content`."""
        return [
            f"{type(self).__name__} {self.provider} {self._dialect} {self._short_ids} {n}"
            for n in (0, 1)
        ]

    def _conversation(self, request: Request) -> bytes:
        """A server that has sent `reasoning_content` wants that key on every later reply."""
        reasons = "deepseek" in self._family and self.provider != "groq"  # Groq refuses the key.
        form, encoded = self._forms[reasons], [_system(request.instructions)]
        for message in request.messages:
            if message.opaque and "reasoning_content" in message.opaque:
                reasons, form = True, self._forms[True]
            if form not in message.encoded:
                message.encoded[form] = self._message(message, reasons)
            encoded.append(message.encoded[form])
        return b'"messages":[%b]' % b",".join(encoded)

    def _message(self, message: Message, reasons: bool) -> bytes:
        wire: dict[str, Any] = {"role": message.role, "content": self._content(message)}
        if message.answers:
            wire["tool_call_id"] = self._id(message.answers)
        if message.calls:
            wire["content"] = wire["content"] or None
            calls = wire["tool_calls"] = [self._call(call) for call in message.calls]
            if self.provider.startswith("gcp.") and self._dialect == "gemini":
                calls[0] = _UNSIGNED | calls[0]
        if reasons and message.role == "assistant":
            wire["reasoning_content"] = ""
        if message.opaque:
            wire |= {name: value for name, value in message.opaque.items() if name in _ECHOED}
        return to_json(wire)

    def _content(self, message: Message) -> str:
        return message.text

    def _call(self, call: ToolCall) -> dict[str, Any]:
        name, arguments = replayable(call)
        return {
            "id": self._id(call.id),
            "type": "function",
            "function": {"name": name, "arguments": arguments},
            **(call.opaque or {}),
        }

    def _id(self, id: str) -> str:
        return digest(id)[:9] if self._short_ids and not _NINE.fullmatch(id) else id


@lru_cache(maxsize=64)
def _system(instructions: str) -> bytes:
    return to_json({"role": "system", "content": instructions})
