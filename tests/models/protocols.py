"""One description of a reply, as a well-behaved server of each protocol would send it."""

import json
from dataclasses import dataclass

from recado.models import Anthropic, OpenAIChat, OpenAIResponses
from tests.models.rules import signature
from tests.models.server import Plain, Stream, says, streamed, tool_call

MODELS = {"chat": OpenAIChat, "responses": OpenAIResponses, "messages": Anthropic}


@dataclass
class Think:
    text: str


@dataclass
class Use:
    name: str
    arguments: str = "{}"
    id: str = "c1"


class Answer:
    """Its parts are text, `Think` and `Use`. It takes the protocol and form of the request."""

    def __init__(self, *parts, usage=(100, 10, 0, 0), stream=None):
        self.parts, self.usage, self.stream = parts, usage, stream

    def __call__(self, body):
        stream = body.get("stream") if self.stream is None else self.stream
        if "input" in body:
            reply = self.response(f"rs_{len(body['input'])}")
            return Stream(*response_events(reply)) if stream else Plain(reply)
        if "system" in body:
            reply = self.message(lambda text: signature(body, len(body["messages"]), text))
            return Stream(*message_events(reply)) if stream else Plain(reply)
        return streamed(self.completion()) if stream else self.completion()

    def completion(self):
        sent, made, read, written = self.usage
        cache = {"cached_tokens": read, "cache_write_tokens": written}
        thoughts = [each.text for each in self.parts if isinstance(each, Think)]
        return says(
            "".join(each for each in self.parts if isinstance(each, str)) or None,
            *(tool_call(p.name, p.arguments, id=p.id) for p in self.parts if isinstance(p, Use)),
            usage={
                "prompt_tokens": sent,
                "completion_tokens": made,
                "prompt_tokens_details": cache,
            },
            **({"reasoning_content": "".join(thoughts)} if thoughts else {}),
        )

    def response(self, id="rs_1"):
        after = id if any(isinstance(each, Think) for each in self.parts) else "alone"
        output = []
        for part in self.parts:
            match part:
                case Think(text):
                    item = {"type": "reasoning", "id": id, "summary": []}
                    output.append(item | {"encrypted_content": f"sealed {text}"})
                case Use(name, arguments, call_id):
                    item = {"type": "function_call", "id": f"fc_{after}", "call_id": call_id}
                    output.append(item | {"name": name, "arguments": arguments})
                case text:
                    item = {"type": "message", "id": f"msg_{after}", "phase": "final_answer"}
                    output.append(item | {"content": [{"type": "output_text", "text": text}]})
        sent, made, read, written = self.usage
        cache = {"cached_tokens": read, "cache_write_tokens": written}
        usage = {"input_tokens": sent, "output_tokens": made, "input_tokens_details": cache}
        return {"status": "completed", "error": None, "output": output, "usage": usage}

    def message(self, sign=lambda text: "signed"):
        content = []
        for part in self.parts:
            match part:
                case Think(text):
                    content.append({"type": "thinking", "thinking": text, "signature": sign(text)})
                case Use(name, arguments, id):
                    content.append({"type": "tool_use", "id": id, "name": name, "input": arguments})
                case text:
                    content.append({"type": "text", "text": text})
        sent, made, read, written = self.usage
        usage = {"input_tokens": sent - read - written, "output_tokens": made}
        usage |= {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
        stop = "tool_use" if any(isinstance(each, Use) for each in self.parts) else "end_turn"
        return {"content": list(map(_parsed, content)), "stop_reason": stop, "usage": usage}


def _parsed(block):
    try:
        return block | {"input": json.loads(block["input"])}
    except (KeyError, ValueError):
        return block


def named(type, **fields):
    return f"event: {type}\ndata: {json.dumps({'type': type, **fields})}\n\n"


def _tokens(text):
    return [text[start : start + 4] for start in range(0, len(text), 4)]


def response_events(reply):
    yield named("response.created", response={"status": "in_progress", "error": None, "output": []})
    for index, item in enumerate(reply["output"]):
        begun = {k: v for k, v in item.items() if k not in ("content", "arguments")}
        begun |= {"encrypted_content": "partial"} if item["type"] == "reasoning" else {}
        at = {"output_index": index, "item_id": item["id"]}
        yield named("response.output_item.added", item=begun, **at)
        for piece in _tokens("".join(each.get("text", "") for each in item.get("content", []))):
            yield named("response.output_text.delta", delta=piece, **at)
        for piece in _tokens(item.get("arguments", "")):
            yield named("response.function_call_arguments.delta", delta=piece, **at)
        yield named("response.output_item.done", item=item, **at)
    yield named(f"response.{reply['status']}", response=reply)


def message_events(reply):
    usage = reply["usage"]
    begun = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    yield named("message_start", message=reply | begun)
    for index, block in enumerate(reply["content"]):
        texts = {key: block[key] for key in ("text", "thinking", "signature") if key in block}
        begun = block | dict.fromkeys(texts, "") | ({"input": {}} if "input" in block else {})
        deltas = [{"type": f"{k}_delta", k: each} for k, v in texts.items() for each in _tokens(v)]
        if given := block.get("input"):
            pieces = _tokens(given if isinstance(given, str) else json.dumps(given))
            deltas += [{"type": "input_json_delta", "partial_json": each} for each in pieces]
        yield named("content_block_start", index=index, content_block=begun)
        yield named("ping")
        yield from (named("content_block_delta", index=index, delta=each) for each in deltas)
        yield named("content_block_stop", index=index)
    ending = {"stop_reason": reply["stop_reason"]}
    yield named("message_delta", delta=ending, usage={"output_tokens": usage["output_tokens"]})
    yield named("message_stop")
