"""Feeds the readers damaged replies, and the schema adapter odd schemas.

Only a `ModelError` may come out, and whatever is read must be storable and fit to send back.
Usage: python -m tests.fuzz SECONDS_EACH [RECORDINGS_FOLDER]
"""

import contextlib
import itertools
import json
import logging
import random
import sys
import time

import jsonschema_rs
from pydantic_core import from_json, to_json

from recado.models import ModelError, Request, ToolSpec, schemas
from recado.models.failures import failure
from recado.models.stream import Events
from recado.models.transport import decode
from tests.conformance import recordings
from tests.models.protocols import MODELS, Answer, Think, Use
from tests.models.rules import nodes, objection
from tests.models.server import Stream, event

JUNK = [None, True, -1, 1e308, 10**30, float("nan"), "", " ", "\ud83d", "\x00", "error", "text"]
JUNK += ["message", "reasoning", "tool_use", "thinking", [], [[]], [{}], [None], {}, {"type": []}]
JUNK += [json.loads("[" * 300 + "]" * 300), {"\ud800": float("inf")}]
BYTES = [b"\n", b"\r", b"\n\n", b"data:", b"event: error\n", b"\xff", b"[" * 2000, b"9" * 5000]


def samples(protocol, folder=None):
    """Each is a list of events, or of one whole reply."""
    answer = Answer(Think("Hm."), "Hi 😀.", Use("f", '{"a": 1}'), Use("g", id="c2"))
    asked = {"chat": {}, "responses": {"input": []}, "messages": {"system": "", "messages": []}}
    replies = [answer(asked[protocol] | {"stream": stream}) for stream in (False, True)]
    bodies = [
        b"".join(map(event, each.pieces)) if isinstance(each, Stream) else to_json(each.body)
        for each in replies
    ]
    rows = recordings(folder, protocol) if folder else []
    streams = [row["body"].encode() for row in rows if row["streamed"]]
    wholes = [row["body"].encode() for row in rows if not row["streamed"]]
    found = [[], []]
    for body in (bodies[1], *streams):
        with contextlib.suppress(ModelError):
            events = [json.loads(each) for each in Events().feed(body) if each != b"[DONE]"]
            found[False].append(events if len(events) < 60 else events[:30] + events[-30:])
    found[True] = [[json.loads(body)] for body in (bodies[0], *wholes)]
    return found


def damaged(value, chance):
    if not (value and isinstance(value, dict | list)) or chance.random() < 0.1:
        return chance.choice(JUNK)
    copy = value.copy()
    key = chance.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    roll = chance.random()
    if roll < 0.1:
        del copy[key]
    elif roll < 0.2 and isinstance(copy, list):
        copy.insert(chance.randrange(len(copy)), copy[key])
    else:
        copy[key] = damaged(copy[key], chance)
    return copy


def try_reply(model, found, chance):
    whole = chance.random() < 0.4
    events = chance.choice(found[whole])
    for _ in range(chance.randint(1, 3)):
        events = again if isinstance(again := damaged(events, chance), list) else events
    frame = "{}" if whole else "data: {}\n\n"
    body = "".join(frame.format(json.dumps(each)) for each in events).encode()
    if chance.random() < 0.2:
        at = chance.randint(0, len(body))
        body = body[:at] + chance.choice(BYTES) + body[at + chance.randrange(9) :]
    failure(chance.choice([200, 400, 429]), body, {"Retry-After": str(chance.choice(JUNK))})
    reader = model._reader(None)
    try:
        for data in [body] if whole else Events(reader.coalescer).feed(body):
            reader.feed(decode(data), whole=whole).encode()
        message = reader.completion().message
    except ModelError:
        return False
    from_json(to_json([message.text, message.calls, message.opaque]), allow_inf_nan=False)
    json.loads(model._encode(Request("", [], [message]), None, stream=False))
    return True


def odd_schema(chance, depth=4):
    def inner():
        return odd_schema(chance, depth - 1) if chance.random() < 0.9 else chance.random() < 0.5

    def several():
        return [inner() for _ in range(chance.randint(1, 3))]

    types = ["object", "array", "string", "integer", "null"]
    makers = {
        "type": lambda: chance.choice([*types, *types, chance.sample(types, 2)]),
        "enum": lambda: chance.sample(["a", 1, None, 1.5, True, [], {}], chance.randint(1, 3)),
        "const": lambda: chance.choice(["a", 1, None]),
        "required": lambda: chance.sample(["a", "type", "items"], 2),
        "$ref": lambda: chance.choice(["#", "#/$defs/one", "#/$defs/two"]),
        "description": lambda: "Words.",
        "format": lambda: "date",
        "minimum": lambda: 1,
    }
    if depth:
        makers["properties"] = lambda: dict(zip(["a", "type", "$ref"], several(), strict=False))
        makers |= dict.fromkeys(["items", "additionalProperties", "not"], inner)
        makers |= dict.fromkeys(["anyOf", "oneOf", "allOf", "prefixItems"], several)
    return {key: makers[key]() for key in chance.sample(list(makers), chance.randint(0, 3))}


def try_schema(chance):
    original = odd_schema(chance) | {
        "$defs": {"one": odd_schema(chance), "two": odd_schema(chance)}
    }
    spec, before = ToolSpec("f", "", original | {"type": "object"}), json.dumps(original)
    for dialect in ("common", "claude", "gemini"):
        schema = schemas.adapted(spec, dialect)
        jsonschema_rs.meta.validate(schema)
        assert not objection({"model": "", "messages": [], "tools": [{"parameters": schema}]})
    for node in nodes(schema):
        assert isinstance(node.get("type"), str) != ("anyOf" in node), original
        assert not node.keys() & {"$ref", "oneOf", "allOf", "const", "additionalProperties"}
    assert json.dumps(original) == before
    return True


def trial(target, folder=None):
    if target == "schemas":
        return try_schema
    model, found = MODELS[target]("m", base_url="http://127.0.0.1:1"), samples(target, folder)
    return lambda chance: try_reply(model, found, chance)


def main(seconds, folder=None):
    logging.disable()
    for target in (*MODELS, "schemas"):
        attempt, end, read = trial(target, folder), time.monotonic() + float(seconds), 0
        for seed in itertools.count():
            try:
                read += attempt(random.Random(seed))
            except Exception as error:
                error.add_note(f"{target}, seed {seed}")
                raise
            if time.monotonic() > end:
                break
        print(f"{target}: {seed + 1} inputs, {read} read, the rest refused", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
