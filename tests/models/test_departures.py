"""Where one server departs from the protocol that it speaks."""

import json
import random
from enum import StrEnum
from typing import Annotated, Literal

import jsonschema_rs
import pytest
from pydantic import BaseModel, Field

from recado import anyone, read
from recado.models import ToolCall, ToolSpec
from recado.models.failures import failure
from recado.models.quoted import unquoted
from recado.models.schemas import adapted
from tests import fuzz
from tests.models.conftest import each_protocol
from tests.models.protocols import Answer, Use
from tests.models.rules import nodes
from tests.models.server import DONE, Stream, delta, says, tool_call

OK = Answer("Five dollars.")


class Size(StrEnum):
    SMALL = "small"


class Box(BaseModel):
    kind: Literal["box"] = "box"
    size: Size


class Bag(BaseModel):
    kind: Literal["bag"]
    inside: list["Bag"] = []


@read(allow=anyone)
def pack(
    size: Size,
    box: Box | None = None,
    either: Annotated[Box | Bag, Field(discriminator="kind")] | None = None,
    note: str = "",
) -> list:
    return [box.size, note]


@pytest.mark.parametrize("provider", ["ollama", "vllm", None])
async def test_an_enum_or_a_model_is_described_without_references(opened, model, server, provider):
    # Ollama parses a schema into a struct, `ToolProperty`, which has no field for these.
    chat = await opened(model(provider=provider), [pack])
    server.plays(OK)
    await chat.ask()
    [sent] = [t["function"]["parameters"] for t in server.last["tools"] if "pack" in str(t)]
    assert not [word for word in ("$ref", "$defs", "oneOf", "allOf", "const") if word in str(sent)]
    assert sent["properties"]["size"]["enum"] == ["small"]
    assert "'enum': ['bag']" in str(sent["properties"]["either"])


def test_any_schema_is_still_valid_with_its_references_written_out():
    for chance in map(random.Random, range(300)):
        named = {name: fuzz.odd_schema(chance) for name in ("one", "two")}
        spec = ToolSpec("f", "", fuzz.odd_schema(chance) | {"$defs": named, "type": "object"})
        jsonschema_rs.meta.validate(sent := adapted(spec, "inlined"))
        assert not any("$ref" in node for node in nodes(sent))
        text = json.dumps(dict.fromkeys(sent["properties"], '{"a": ["[]"]}'))
        read = json.loads(unquoted(ToolCall("1", "f", text), [spec]).arguments)
        assert read.keys() == sent["properties"].keys()


@each_protocol
async def test_an_object_sent_as_text_is_read_and_text_stays_text(opened, model, server):
    # vLLM's tool parsers leave as a string any value whose type they don't find.
    box = '\n{"size": "small"}'
    server.plays(Answer(Use("pack", json.dumps({"size": "small", "box": box, "note": box}))), OK)
    [call] = (await (await opened(model(), [pack])).ask()).calls
    assert (call.status, call.data) == ("success", ["small", box])


@pytest.mark.parametrize(
    ("schema", "sent", "read"),
    [
        ({"type": "array", "items": {"type": "object"}}, '["{}"]', [{}]),
        ({"type": "array", "items": {"type": "string"}}, '["{}"]', ["{}"]),
        ({"anyOf": [{"type": "object"}, {"type": "string"}]}, "{}", "{}"),
        ({"type": ["object", "string"]}, "{}", "{}"),
        ({}, "{}", "{}"),
        ({"type": "object"}, {"free": "{}"}, {"free": "{}"}),
        ({"type": "object"}, '{"cut": ', '{"cut": '),
    ],
)
def test_only_text_that_could_not_be_meant_as_text_is_read(schema, sent, read):
    spec = ToolSpec("f", "", {"type": "object", "properties": {"a": schema}})
    call = unquoted(ToolCall("1", "f", json.dumps({"a": sent})), [spec])
    assert json.loads(call.arguments) == {"a": read}


@pytest.mark.parametrize("index", [{"index": 0}, {}])
@pytest.mark.parametrize(("first", "ran"), [("pr", ["A"]), ("hours", ["hours", "A"])])
async def test_a_name_in_pieces_is_one_call_and_two_names_are_two(chat, server, index, first, ran):
    pieces = [(first, ""), ("price".removeprefix(first), ""), (None, '{"sku": "A"}')]
    deltas = [delta(None, tool_call(*each, id="c1", **index)) for each in pieces]
    server.plays(Stream(*deltas, DONE), OK)
    assert (len((await chat.events())[-1].calls), chat.ran) == (len(ran), ran)


@each_protocol
async def test_results_go_out_in_the_order_of_their_calls(opened, model, server):
    # Ollama's templates and Gemini's function responses have no ids: they go by position.
    chat = await opened(model())
    server.plays(Answer(Use("buy", '{"sku": "A"}', "first"), Use("buy", "{}", "second")))
    reply = await chat.ask()
    server.plays(OK)
    await chat.ask("Never mind. What does it cost?")
    assert reply.proposals
    body = server.bodies[-1]
    assert body.rindex(b'"first"') < body.rindex(b'"second"')


def test_the_wait_that_gemini_asks_for_in_its_body_is_kept_to():
    # google.rpc.RetryInfo, which comes after the list of the quotas that were passed.
    info = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "13.5s"}
    error = {"code": 429, "details": [{"violations": ["x" * 5000]}, info]}
    assert failure(429, json.dumps([{"error": error}], indent=2).encode(), {}).retry_after == 13.5


@pytest.mark.parametrize(
    "finish",
    ["content_filter: RECITATION", "SAFETY", "function_call_filter: MALFORMED_FUNCTION_CALL"],
)
async def test_text_that_gemini_cut_is_not_shown(chat, server, play, finish):
    play(says("It was the best of", finish=finish), says("Five dollars."))
    events = await chat.events()
    assert (events[-1].text, "best" in str(events)) == ("Five dollars.", False)
