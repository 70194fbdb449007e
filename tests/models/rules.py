"""Why a real server would answer a request with a 400, for each protocol."""

import json
import re

from recado.text import digest

NAME = re.compile(r"[\w-]{1,64}", re.ASCII)


def objection(body):
    check = _responses if "input" in body else _messages if "system" in body else _chat
    return check(body) or next(filter(None, map(_tool, body.get("tools", []))), None)


def _chat(body):
    id_form = r"[A-Za-z0-9]{9}" if "mistral" in body["model"] else r"[\w-]{1,40}"
    seen, waiting, previous = set(), set(), None
    for message in body["messages"]:
        role, calls = message["role"], message.get("tool_calls", [])
        if role == "tool" and message["tool_call_id"] not in waiting:
            return "a result without its call"
        waiting.discard(message.get("tool_call_id"))
        if role != "tool" and waiting:
            return "a call without its result"
        if (previous, role) == ("tool", "user"):
            return "a user's message straight after a result"
        if role == "assistant" and not (message["content"] or calls):
            return "an empty assistant message"
        if calls and "deepseek" in body["model"] and "reasoning_content" not in message:
            return "a call without reasoning_content"
        for call in calls:
            if call["id"] in seen or not re.fullmatch(id_form, call["id"]):
                return "a repeated or malformed id"
            if problem := _function(call["function"]):
                return problem
            seen.add(call["id"])
            waiting.add(call["id"])
        previous = role
    return "a call without its result" if waiting else None


def _responses(body):
    """An item's id says what it came after: `fc_rs_1` followed the reasoning `rs_1`."""
    items, seen, waiting = body["input"], set(), set()
    for item, following in zip(items, [*items[1:], {}], strict=True):
        kind, id = item.get("type", "message"), item.get("id", "")
        if kind == "reasoning":
            if not (item.get("encrypted_content") or item.get("content")):
                return "reasoning by id alone, which isn't stored"
            if not following.get("id"):
                return "reasoning without its required following item"
            seen.add(id)
        elif "_rs_" in id and id.split("_", 1)[1] not in seen:
            return "an item without its required reasoning"
        if kind == "function_call":
            if item["call_id"] in seen or not 0 < len(item["call_id"]) <= 64:
                return "a repeated or malformed id"
            if problem := _function(item):
                return problem
            seen.add(item["call_id"])
            waiting.add(item["call_id"])
        elif kind == "function_call_output":
            if item["call_id"] not in waiting:
                return "a result without its call"
            waiting.remove(item["call_id"])
        elif kind == "message" and not item["content"]:
            return "an empty message"
    return "a call without its result" if waiting else None


def signature(body, before, thinking):
    """Anthropic binds thinking to the instructions, the tools and all earlier messages."""
    return "sig-" + digest(body["system"], body.get("tools"), body["messages"][:before], thinking)


def _messages(body):
    seen, waiting = set(), []
    if "max_tokens" not in body or body["messages"][-1]["role"] != "user":
        return "no cap, or no user's message at the end"
    for number, message in enumerate(body["messages"]):
        blocks = message["content"]
        results = [each["tool_use_id"] for each in blocks if each["type"] == "tool_result"]
        leading = [each.get("tool_use_id", "") for each in blocks[: len(waiting)]]
        if not sorted(results) == sorted(leading) == sorted(waiting):
            return "results that aren't those of the last message, before all else"
        if not blocks or any(b["type"] == "text" and not b["text"].strip() for b in blocks):
            return "an empty message or text block"
        for block in blocks:
            if block.get("signature", "").startswith("sig-"):
                if block["signature"] != signature(body, number, block["thinking"]):
                    return "a thinking block that is bound to a different conversation"
            elif block["type"] == "tool_use":
                if block["id"] in seen or not NAME.fullmatch(block["id"]):
                    return "a repeated or malformed id"
                if problem := _function({**block, "arguments": json.dumps(block["input"])}):
                    return problem
                seen.add(block["id"])
        waiting = [each["id"] for each in blocks if each["type"] == "tool_use"]
    return None


def _function(call):
    try:
        whole = isinstance(json.loads(call["arguments"]), dict)
    except (TypeError, ValueError):
        whole = False
    if not whole:
        return "arguments that are not a JSON object"
    return None if NAME.fullmatch(call["name"]) else "a malformed name"


def _tool(tool):
    tool = tool.get("function", tool)
    schema = tool.get("parameters", tool.get("input_schema"))
    if schema.get("type") != "object" or schema.keys() & {"oneOf", "anyOf", "allOf", "enum", "not"}:
        return "a schema that isn't a plain object at the top level"
    for node in nodes(schema):
        if node.get("type") == "object" and "properties" not in node:
            return "an object schema without properties"
        if node.get("type") == "array" and not isinstance(node.get("items"), dict):
            return "an array schema without items"
    return None


def nodes(schema):
    """A schema, and each one inside it."""
    if isinstance(schema, dict):
        yield schema
        inner = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
        for each in (*inner, *schema.get("anyOf", ()), schema.get("items")):
            yield from nodes(each)
