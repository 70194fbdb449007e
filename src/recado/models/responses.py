"""OpenAI's Responses, used statelessly: nothing is stored there, and reasoning travels with us."""

from typing import Any

from pydantic_core import to_json

from recado.messages import Message, ToolCall, ToolSpec
from recado.models.coalescing import COUNTERS, FLAT, Coalescer
from recado.models.layout import Part, compact, filled
from recado.models.protocol import Completion, ModelError, OnText, Request
from recado.models.reader import Reader, arguments_text, joined, storable, tool_call
from recado.models.remote import Remote, replayable
from recado.text import clean

_KEPT = {
    "reasoning": ("type", "id", "summary", "content", "encrypted_content"),
    "message": ("type", "id", "phase"),
    "function_call": ("type", "id"),
}
_BETWEEN = "\n\n"  # Two messages of one response, such as a remark and the answer.


class ResponsesReader(Reader):
    coalescer = Coalescer(
        rb'"type": ?"response\.output_text\.delta",%b"delta":' % FLAT, b"", COUNTERS
    )

    def __init__(self, cap: int | None) -> None:
        super().__init__(cap)
        self._items: dict[Any, Part] = {}
        self._arguments: dict[Any, list[str]] = {}
        self._pause = ""

    def _read(self, chunk: dict[str, Any], *, whole: bool) -> str:
        if whole:
            return self._read_response(chunk, "completed")
        match chunk.get("type"):
            case "response.output_text.delta":
                pause, self._pause = self._pause, ""
                return self._add_text(pause + chunk["delta"])
            case "response.function_call_arguments.delta":
                place = chunk.get("output_index", chunk.get("item_id"))
                self._arguments.setdefault(place, []).append(chunk["delta"])
            case "response.output_item.added" | "response.output_item.done" as kind:
                item, added = chunk["item"], kind.endswith("added")
                self._items[chunk.get("output_index", item.get("id"))] = item
                self._parts = len(self._items)
                self.thinking = added and item["type"] == "reasoning"
                if added and item["type"] == "message" and self._size:
                    self._pause = _BETWEEN
            case "response.completed" | "response.incomplete" | "response.failed" as kind:
                return self._read_response(chunk["response"], kind.removeprefix("response."))
        return ""

    def _read_response(self, response: dict[str, Any], otherwise: str) -> str:
        status = response.get("status") or otherwise
        self._identify(response)
        if response.get("error") or status not in ("completed", "incomplete"):
            self._fail(response.get("error") or {"status": status})
        filtered = (response.get("incomplete_details") or {}).get("reason") == "content_filter"
        self.finish, self.ended = "content_filter" if filtered else status, True
        usage = response.get("usage") or {}
        cache = usage.get("input_tokens_details") or {}
        self._count(
            input_tokens=usage.get("input_tokens"),
            output_tokens=usage.get("output_tokens"),
            cache_read_tokens=cache.get("cached_tokens"),
            cache_write_tokens=cache.get("cache_write_tokens"),
            reasoning_tokens=(usage.get("output_tokens_details") or {}).get("reasoning_tokens"),
        )
        # Some gateways end a stream without repeating its items, and some send no deltas.
        if output := response.get("output") if self._items or self._size else response["output"]:
            self._items, self._arguments, self._parts = dict(enumerate(output)), {}, len(output)
        prose = _BETWEEN.join(filter(None, map(_prose, self._items.values())))
        heard = "".join(self._text)
        return self._add_text(prose[len(heard) :] if prose.startswith(heard) else "")

    def _message(self, text: str) -> Message:
        calls, layout = [], []
        for place, item in self._items.items():
            kind = item["type"]
            part = {key: item[key] for key in _KEPT.get(kind, ()) if item.get(key) is not None}
            if kind == "function_call":
                pieces = self._arguments.get(place, [])
                arguments = arguments_text(item.get("arguments")) or joined(pieces)
                calls.append(tool_call(item.get("call_id"), item.get("name"), arguments))
                if item.get("status") == "incomplete":
                    self._flaw = "truncated"
            elif kind == "message":
                part["text"] = _prose(item)
                if any(each.get("type") == "refusal" for each in _content(item)):
                    self._flaw = "refused"
            elif kind == "reasoning":
                part.setdefault("summary", [])
                self._thoughts += [clean(each.get("text") or "") for each in _content(item)]
            layout += [part] if part else []
        telling = any(part["type"] == "reasoning" or "phase" in part for part in layout)
        opaque = {"items": storable(compact(layout, "message"))} if telling else None
        return Message("assistant", text, tuple(calls), opaque=opaque)


def _content(item: Part) -> list[Part]:
    content = item.get("content") or []
    return [{"type": "output_text", "text": content}] if isinstance(content, str) else content


def _prose(item: Part) -> str:
    content = _content(item) if item["type"] == "message" else []
    return "".join(each["text"] for each in content if each.get("type") == "output_text")


class OpenAIResponses(Remote):
    _protocol = "responses"
    _path = "/responses"
    _maker = "openai"
    _reader = ResponsesReader

    def _own_settings(self, effort: str | None) -> dict[str, Any]:
        return {
            "max_output_tokens": None,
            "store": False,
            "include": ["reasoning.encrypted_content"],
            "reasoning": effort and {"effort": effort},
        }

    async def complete(self, request: Request, on_text: OnText | None) -> Completion:
        """Some models that don't reason refuse `include`. A deployment's name can't tell which."""
        included = "include" in self._settings
        try:
            return await super().complete(request, on_text)
        except ModelError as error:
            if not (included and "Encrypted content is not supported" in str(error)):
                raise
        self._send_always(self._settings | {"include": None})
        return await super().complete(request, on_text)

    def _tool(self, spec: ToolSpec, schema: dict[str, Any]) -> dict[str, Any]:
        # Left out, `strict` is tried, and that makes every optional argument required.
        about = {"name": spec.name, "description": spec.description}
        return {"type": "function", **about, "parameters": schema, "strict": False}

    def _conversation(self, request: Request) -> bytes:
        for message in request.messages:
            if "responses" not in message.encoded:
                message.encoded["responses"] = to_json(_items(message))[1:-1]
        items = b",".join(filter(None, (each.encoded["responses"] for each in request.messages)))
        return b'"instructions":%b,"input":[%b]' % (to_json(request.instructions), items)


def _items(message: Message) -> list[Part]:
    if message.role == "user":
        return [{"role": "user", "content": message.text}]
    if message.role == "tool":
        result = {"call_id": message.answers, "output": message.text}
        return [{"type": "function_call_output", **result}]
    layout = (message.opaque or {}).get("items", [])
    parts = list(filled(message, layout, "message", "function_call"))
    # Reasoning and the ids of what followed it go back together, or not at all.
    as_one = bool(parts and parts[-1][1]) and all(
        "id" in part and (value or part.get("encrypted_content") or part.get("content"))
        for part, value in parts
    )
    items = []
    for part, value in parts:
        item = {k: v for k, v in part.items() if k != "text" and (as_one or k != "id")}
        if isinstance(value, ToolCall):
            name, arguments = replayable(value)
            items.append(item | {"call_id": value.id, "name": name, "arguments": arguments})
        elif value and as_one:
            content = [{"type": "output_text", "text": value, "annotations": []}]
            items.append(item | {"role": "assistant", "content": content, "status": "completed"})
        elif value:
            items.append(item | {"role": "assistant", "content": value})
        elif as_one:
            items.append(item)
    return items
