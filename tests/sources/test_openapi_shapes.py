"""Bodies and answers in the shapes that real services have."""

import email
import json
from urllib.parse import parse_qsl

import pytest
from aiohttp import web

from recado import ConfigError
from tests.sources.test_openapi import NUMBER, TEXT, WRITE, body, parameter, spec, world

__all__ = ["world"]


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def thing(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def posting(schema, media="application/json", encoding=None, **schemas):
    content = {media: {"schema": schema, "encoding": encoding}}
    return spec("POST /a", requestBody={"content": content}) | {"components": {"schemas": schemas}}


# As Intercom's "reply to a ticket": alternatives, one of them nested, beside a shared property.
REPLY = posting(
    {"oneOf": [ref("Contact"), ref("Admin")], "properties": {"quiet": {"type": "boolean"}}},
    Admin=thing("type", "admin_id", type={"enum": ["admin"]}, admin_id=TEXT, text=TEXT),
    Contact={"oneOf": [ref("ByEmail"), ref("ById")]},
    Base=thing("type", "text", type={"enum": ["user"]}, text=TEXT),
    ByEmail=thing("email", email=TEXT) | {"allOf": [ref("Base")]},
    ById=thing("id", id=NUMBER) | {"allOf": [ref("Base")]},
)


async def test_each_alternative_beside_properties_is_described_and_can_be_sent(world):
    bench = await world.one(REPLY, WRITE)
    assert (await bench.spec()).description.endswith(
        '(type="user", email, text) or (type="user", id, text) or (type="admin", admin_id, text?).'
    )
    for sent in (
        {"type": "user", "id": 7, "text": "Hi", "quiet": True},
        {"type": "admin", "admin_id": "1"},
    ):
        await bench.run("it", **sent)
        assert json.loads(world.seen[-1][2]) == sent
    for wrong in ({"type": "robot"}, {"text": "Hi"}, {"type": "user", "id": "x"}):
        assert (await bench.call("it", **wrong)).status == "invalid_arguments"


async def test_a_field_of_an_alternative_can_be_bound(world):
    bench = await world.one(REPLY, WRITE, bind={"admin_id": "1"})
    assert "admin_id" not in str(await bench.spec())
    assert (await bench.call("it", type="admin", admin_id="2")).status == "invalid_arguments"
    await bench.run("it", type="admin")
    assert json.loads(world.seen[0][2]) == {"type": "admin", "admin_id": "1"}


def pets(schema, **base):
    return posting(
        schema,
        Pet=thing("kind", kind=TEXT) | {"discriminator": {"propertyName": "kind"}} | base,
        Cat={"allOf": [ref("Pet"), thing("lives", lives=NUMBER)]},
        Dog={"allOf": [ref("Pet"), thing(owner=TEXT)]},
    )


@pytest.mark.parametrize(
    "base",
    [
        {},
        {"discriminator": {"propertyName": "kind", "mapping": {"cat": "Cat", "dog": "Dog"}}},
        {"oneOf": [ref("Cat"), ref("Dog")]},
    ],
)
@pytest.mark.parametrize("nested", [False, True])
async def test_a_discriminators_subtypes_are_described_and_can_be_sent(world, base, nested):
    described = pets(thing(pet=ref("Pet")) if nested else ref("Pet"), **base)
    bench, cat = await world.one(described, WRITE), {"kind": "cat", "lives": 9}
    told = await bench.spec()
    assert "lives" in str(told.schema) and "owner" in str(told.schema)
    assert ("discriminator" in base) == ('"cat"' in f"{told.description} {told.schema}")
    await bench.run("it", **(sent := {"pet": cat} if nested else cat))
    assert json.loads(world.seen[0][2]) == sent


async def test_a_subtype_has_no_field_of_its_siblings_and_hides_no_bound_name(world):
    told = await (await world.one(pets(ref("Cat")), WRITE)).spec()
    assert list(told.schema["properties"]) == ["kind", "lives"]
    with pytest.raises(ConfigError, match="'owner' is also inside 'pet'"):
        await world.one(pets(thing(pet=ref("Pet"), owner=TEXT)), WRITE, bind={"owner": "ana"})


async def test_further_fields_are_sent_where_allowed_but_never_in_place_of_a_named_one(world):
    schema = thing("code", name=TEXT, owner=TEXT, role=TEXT | {"readOnly": True})
    described = posting(schema | {"additionalProperties": NUMBER})
    bench = await world.one(described, WRITE, bind={"owner": "ana"})
    for taken in ("owner", "Own_er", "name", "role"):
        assert (await bench.run("it", code=1, other_fields={taken: 1})).state == "failed"
    await bench.run("it", code=1, other_fields={"floor": 2})
    assert [json.loads(sent) for *_, sent in world.seen] == [
        {"owner": "ana", "code": 1, "floor": 2}
    ]


async def test_a_required_name_that_the_schema_forbids_does_not_refuse_every_body(world):
    screens = thing("defaultScreen", default=NUMBER) | {"additionalProperties": False}  # As Jira.
    bench = await world.one(posting(thing(screens=screens)), WRITE)
    assert (await bench.run("it", screens={"default": 1})).state == "succeeded"


async def test_an_object_in_a_form_is_one_json_part_unless_it_has_a_style(world):
    """In an Encoding Object, `contentType` is JSON for an object, and yields to `style`."""
    schema = thing(a={}, b={}, c={}, d={}, e={})
    sent = {"a": {"x": 1}, "b": [1, 2], "c": "x,y", "d": {"x": 1}, "e": [1, 2]}
    encoding = {
        "b": {"contentType": "application/json"},
        "c": {"contentType": "text/csv"},
        "d": {"style": "deepObject"},
    }
    for media in ("multipart/form-data", "application/x-www-form-urlencoded"):
        bench = await world.one(posting(schema, media, encoding), WRITE)
        await bench.run("it", **sent)
    (_, headers, parts), (*_, form) = world.seen
    message = email.message_from_string(f"Content-Type: {headers['Content-Type']}\n\n{parts}")
    found = [
        (
            it.get_param("name", header="content-disposition"),
            it.get_payload(),
            it.get_content_type(),
        )
        for it in message.get_payload()
    ]
    assert found == [
        ("a", '{"x":1}', "application/json"),
        ("b", "[1,2]", "application/json"),
        ("c", "x,y", "text/csv"),
        ("d[x]", "1", "text/plain"),
        ("e", "1", "text/plain"),
        ("e", "2", "text/plain"),
    ]
    assert parse_qsl(form) == [each[:2] for each in found]
    assert (await bench.run("it", d={"x][y": 1})).state == "failed"
    with pytest.raises(ConfigError, match="'a' is an object in text/xml"):
        await world.one(posting(thing(a=thing()), media, {"a": {"contentType": "text/xml"}}), WRITE)


@pytest.mark.parametrize("data", [[1], {"results": [1]}])
async def test_a_page_says_how_to_get_the_next_and_the_last_says_nothing(world, data):
    described = spec("GET /a", parameter("page", schema=NUMBER), parameter("q"), parameter("key"))
    bench = await world.one(described, bind={"key": "secret"})
    for link, told in [
        ('</a?page=9>; rel="last", </a?q=x&page=2&key=secret>; rel="next"', '{"page":2}.'),
        ("</a?undeclared=2>; rel=next", "Narrow the search."),
    ]:
        world.answer = lambda _, link=link: web.json_response(data, headers={"Link": link})
        seen = (await bench.seen("it", q="x"))["data"]
        assert seen.pop("next_page").endswith(told) and seen == {"results": [1]}
    world.answer = lambda _: web.json_response(data, headers={"Link": '</a?page=1>; rel="prev"'})
    assert (await bench.seen("it", page=2))["data"] == data


TAKEN = "slot: Taken."
ERRORS = {
    "Django REST": ({"slot": ["Taken."], "non_field_errors": ["Closed."]}, f"Closed. {TAKEN}"),
    "Django REST, text": ({"slot": "Taken."}, TAKEN),
    "Django REST, nested": (
        {"items": [{}, {"slot": ["Taken."]}], "title": ["Too long."]},
        f"items.1.{TAKEN} title: Too long.",
    ),
    "FastAPI": (
        {"detail": [{"type": "x", "loc": ["body", "slot"], "msg": "Taken.", "input": "9"}]},
        TAKEN,
    ),
    "Rails": (
        {"errors": {"slot": ["is taken"], "day": ["is past"]}},
        "slot: is taken. day: is past",
    ),
    "Laravel": ({"message": "Invalid.", "errors": {"slot": ["Taken."]}}, f"Invalid. {TAKEN}"),
    "ASP.NET": (
        {"title": "Invalid.", "status": 400, "traceId": "0", "errors": {"slot": ["Taken."]}},
        f"Invalid. {TAKEN}",
    ),
    "Spring": (
        {
            "error": "Bad Request",
            "path": "/a",
            "trace": "at com.shop",
            "errors": [{"field": "slot", "defaultMessage": "Taken.", "codes": ["NotNull"]}],
        },
        f"Bad Request. {TAKEN}",
    ),
    "express-validator": ({"errors": [{"msg": "Taken.", "path": "slot", "value": "9"}]}, TAKEN),
    "NestJS": ({"statusCode": 400, "message": ["slot is taken"], "error": "Bad"}, "slot is taken"),
    "Zod": (
        {"error": {"name": "ZodError", "issues": [{"path": ["slot"], "message": "Taken."}]}},
        TAKEN,
    ),
    "flask-smorest": ({"code": 422, "errors": {"json": {"slot": ["Taken."]}}}, TAKEN),
    "JSON:API": (
        {"errors": [{"detail": "Taken.", "source": {"pointer": "/data/attributes/slot"}}]},
        TAKEN,
    ),
    "RFC 7807": ({"invalid-params": [{"name": "slot", "reason": "Taken."}]}, TAKEN),
    "RFC 9457": ({"errors": [{"detail": "Taken.", "pointer": "#/slot"}]}, TAKEN),
    "Stripe": ({"error": {"type": "x", "message": "Taken.", "param": "slot"}}, TAKEN),
    "GitHub": (
        {"message": "Failed", "errors": [{"field": "slot", "code": "already_exists"}]},
        "Failed. slot: already exists",
    ),
    "Google": (
        {
            "error": {
                "message": "Invalid.",
                "details": [
                    {"@type": "a", "fieldViolations": [{"field": "slot", "description": "Taken."}]},
                    {"@type": "b", "stackEntries": ["at shop"]},
                ],
            }
        },
        f"Invalid. {TAKEN}",
    ),
    "only codes": ({"errors": [{"code": "E1", "id": "7", "status": "400"}], "trace": ["at"]}, ""),
}


async def test_a_validation_error_reaches_the_user_with_its_field(world):
    bench, shown = await world.one(spec("POST /a", requestBody=body(slot=TEXT)), WRITE), {}
    for name, (data, _) in ERRORS.items():
        world.answer = lambda _, data=data: web.json_response(data, status=400)
        shown[name] = (await bench.run("it")).text.partition("”")[2].strip()
    assert shown == {name: told for name, (_, told) in ERRORS.items()}


@pytest.mark.parametrize(
    ("data", "state", "read"),
    [
        ({"ok": False, "error": "slot_taken"}, "failed", "refused"),
        ({"success": False, "message": "slot_taken"}, "failed", "refused"),
        ({"status": "error", "message": "slot_taken"}, "failed", "refused"),
        ({"errors": ["slot_taken"]}, "failed", "refused"),
        ({"ok": False}, "failed", "success"),
        # Slack's reference says of this one that part of the operation may have succeeded.
        ({"ok": False, "error": "fatal_error"}, "uncertain", "refused"),
        ({"id": 7, "success": False}, "succeeded", "success"),
        ({"ok": True, "errors": []}, "succeeded", "success"),
    ],
)
async def test_a_200_whose_body_says_no_is_no_success(world, data, state, read):
    world.answer = lambda _: web.json_response(data)
    assert (await (await world.one(spec("GET /a"))).call("it")).status == read
    receipt = await (await world.one(spec("POST /a"), WRITE)).run("it")
    assert (receipt.state, "slot_taken" in receipt.text) == (state, "slot_taken" in str(data))
