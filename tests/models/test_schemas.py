import json
import random

import pytest

from recado import anyone, read
from recado.models import ToolSpec
from recado.models.schemas import adapted
from tests import fuzz
from tests.models.conftest import each_protocol
from tests.models.protocols import Answer, Use

TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def of(**properties):
    return {"type": "object", "properties": properties}


def gemini(schema, **more):
    return adapted(ToolSpec("f", "", of(value=schema) | more), "gemini")["properties"]["value"]


@each_protocol
async def test_odd_schemas_are_accepted_and_calls_still_meet_the_original(
    opened, model, server, caplog
):
    by_id, by_name = of(id=NUMBER) | {"required": ["id"]}, of(name=TEXT) | {"required": ["name"]}
    schemas = {
        "find": {"oneOf": [by_id, {"$ref": "#/$defs/named"}], "$defs": {"named": by_name}},
        "bare": {"type": "object"},
        "loose": of(tags={"type": "array"}, extra={"type": "object"}),
    }
    tools = [read(lambda **a: a, name=n, schema=each, allow=anyone) for n, each in schemas.items()]
    chat = await opened(model(), tools)
    assert [each.args[0] for each in caplog.records] == ["find"]

    sent = [{"id": 1}, {"name": "a"}, {"id": 1, "name": "a"}, {}]
    server.plays(Answer(*(Use("find", json.dumps(each)) for each in sent)), Answer("Found."))
    statuses = [each.status for each in (await chat.ask()).calls]
    assert statuses == ["success", "success", "invalid_arguments", "invalid_arguments"]
    assert b'"properties":{"id":{"type":"number"},"name":{"type":"string"}}' in server.bodies[0]


def test_a_schema_that_needs_nothing_is_sent_as_it_is():
    schema = of(a={"anyOf": [TEXT, {"type": "null"}], "default": {"type": "array"}}, type=NUMBER)
    assert adapted(ToolSpec("f", "", schema), "common") == schema


def test_an_older_draft_is_sent_as_the_current_one():
    old = of(pair={"type": "array", "items": [TEXT]}, n={"minimum": 0, "exclusiveMinimum": True})
    old["$schema"] = "http://json-schema.org/draft-04/schema#"
    pair = {"type": "array", "prefixItems": [TEXT], "items": {}}
    assert adapted(ToolSpec("f", "", old), "common") == of(pair=pair, n={"exclusiveMinimum": 0})


@pytest.mark.parametrize(
    ("schema", "sent"),
    [
        ({"anyOf": [TEXT, {"type": "null"}]}, TEXT | {"nullable": True}),
        ({"type": ["string", "null"]}, TEXT | {"nullable": True}),
        ({"const": "a"}, TEXT | {"enum": ["a"]}),
        (
            {"anyOf": [{"enum": ["a"]}, {"minimum": 1}]},
            {"anyOf": [TEXT | {"enum": ["a"]}, NUMBER | {"minimum": 1}]},
        ),
        ({"enum": [1, 2]}, {"type": "integer", "description": 'JSON Schema: {"enum":[1,2]}'}),
        ({"allOf": [of(a=TEXT), of(b=NUMBER)]}, of(a=TEXT, b=NUMBER)),
        (of(a=TEXT) | {"required": ["a", "gone"]}, of(a=TEXT) | {"required": ["a"]}),
    ],
)
def test_gemini_gets_a_type_on_every_node_and_the_rest_in_words(schema, sent):
    assert gemini(schema) == sent


def test_references_that_recur_or_multiply_are_cut_short_and_the_tool_is_named(caplog):
    levels = {f"n{n}": of(**{k: {"$ref": f"#/$defs/n{n + 1}"} for k in "ab"}) for n in range(60)}
    levels["n60"] = {"$ref": "#/$defs/n0"}
    assert len(json.dumps(gemini({"$ref": "#/$defs/n0"}, **{"$defs": levels}))) < 30_000
    assert "Tool 'f' has references" in caplog.text


def test_any_schema_comes_out_valid_and_the_original_unchanged():
    assert all(fuzz.try_schema(random.Random(seed)) for seed in range(500))


@pytest.mark.parametrize(("protocol", "name"), [("messages", "test"), ("chat", "anthropic/claude")])
async def test_an_argument_whose_name_anthropic_refuses_is_told_in_words(
    opened, model, server, caplog, name
):
    @read(allow=anyone)
    def ventas(año: int, mes: int) -> int:
        return año + mes

    chat = await opened(model(name), [ventas])
    server.plays(Answer(Use("ventas", '{"año": 2026, "mes": 1}')), Answer("Listo."))
    assert (await chat.ask()).calls[0].data == 2027
    [tool] = [each for each in server.last["tools"] if "ventas" in str(each)]
    sent = tool.get("input_schema") or tool["function"]["parameters"]
    assert (list(sent["properties"]), sent["required"]) == (["mes"], ["año", "mes"])
    assert '"año":{"type":"integer"}' in sent["description"]
    assert "additionalProperties" not in sent
    assert "Tool 'ventas' has the argument name 'año'" in caplog.text
