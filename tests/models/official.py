"""Checks requests against the request types of the providers' own SDKs."""

from functools import cache
from importlib import import_module

import jsonschema_rs
from pydantic import TypeAdapter

_TYPES = {
    "chat": ("openai.types.chat.completion_create_params", "CompletionCreateParams"),
    "responses": ("openai.types.responses.response_create_params", "ResponseCreateParams"),
    "messages": ("anthropic.types.message_create_params", "MessageCreateParams"),
}


@cache
def _validator(protocol):
    """As a JSON Schema, since pydantic itself skips iterables and unknown keys."""
    module, name = _TYPES[protocol]
    schema = TypeAdapter(getattr(import_module(module), name)).json_schema()
    for each in schema["$defs"].values():
        if "properties" in each:
            each.setdefault("additionalProperties", False)
    return jsonschema_rs.validator_for(schema)


def is_official(protocol, body):
    return _validator(protocol).is_valid(body)
