"""The OpenAPI source against a recording server, and against the courier."""

import asyncio
import contextlib
import json
import random
import signal
import socket
import sys
from datetime import date, timedelta
from decimal import Decimal
from importlib.resources import files
from typing import Annotated
from urllib.parse import parse_qs, urlencode

import pytest
from aiohttp import web

from recado import (
    Assistant,
    ConfigError,
    Day,
    Effect,
    Moment,
    Refused,
    Resource,
    User,
    anyone,
    read,
    write,
)
from recado.demo.courier_service import Service
from recado.sources import OpenAPI
from recado.sources.openapi import Rejected
from recado.testing import Scripted, call
from tests.kit import until
from tests.tools.bench import ANA, Bench

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
READ, WRITE = read(allow=anyone), write(allow=anyone)


def parameter(name, place="query", schema=TEXT, **more):
    return {"name": name, "in": place, "schema": schema, **more}


def body(media="application/json", **properties):
    schema = {"type": "object", "properties": properties}
    return {"required": True, "content": {media: {"schema": schema}}}


def spec(route, *parameters, others=(), **operation):
    """With one operation, called `it`."""
    method, path = route.split()
    paths = {each: {method.lower(): {"summary": "Another"}} for each in others}
    paths[path] = {method.lower(): {"operationId": "it", "parameters": [*parameters], **operation}}
    return {"openapi": "3.0.3", "paths": paths}


class World:
    """Servers on loopback, and assistants, until the test ends."""

    def __init__(self, stack, store):
        self.stack, self.store = stack, store
        self.seen = []
        self.answer = lambda request: web.json_response({"ok": True})

    async def serve(self, routes):
        app = web.Application()
        app.add_routes(routes)
        runner = web.AppRunner(app, shutdown_timeout=0.01)
        await runner.setup()
        self.stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        return f"http://127.0.0.1:{runner.addresses[0][1]}"

    async def record(self, request):
        self.seen.append((request.raw_path, request.headers, await request.text()))
        answer = self.answer(request)
        return await answer if asyncio.iscoroutine(answer) else answer

    async def open(self, source):
        assistant = Assistant(Scripted(), tools=[source], store=self.store)
        return Bench(await self.stack.enter_async_context(assistant))

    async def one(self, described, rule=READ, **options):
        url = await self.serve([web.route("*", "/{rest:.*}", self.record)])
        self.api = OpenAPI(described, url=f"{url}/v1/", tools={"it": rule}, **options)
        return await self.open(self.api)


@pytest.fixture
async def world(sqlite, monkeypatch):
    monkeypatch.setattr("recado.actions.transitions.FIRST_CHECK_SECONDS", 0)
    monkeypatch.setattr("recado.actions.background.TICK_SECONDS", 0.02)
    async with contextlib.AsyncExitStack() as stack:
        yield World(stack, sqlite)


async def reaches(bench, proposal, state):
    async def reached():
        receipt = await bench.assistant.receipt(proposal.id, user=proposal.requester)
        return receipt.state == state and receipt

    return await until(reached)


def owned(owners, **hooks):
    def load(id):
        return {"id": 999, "owner": owners[id]}

    rule = Resource(load=load, allow=lambda user, thing: thing["owner"] == user.id, **hooks)
    return Annotated[dict, rule]


async def test_identity_and_credentials_are_each_users_own_and_unseen_by_the_model(world):
    described = spec(
        "GET /orders",
        *(parameter("customer"), parameter("state"), parameter("X-Role", "header")),
        parameter("session", "cookie"),
    )
    described["components"] = {
        "securitySchemes": {"k": {"type": "apiKey", "in": "query", "name": "k"}}
    }
    bench = await world.one(
        described,
        headers=lambda user: {"Authorization": f"Bearer token/of-{user.id}-0123"},
        bind={"customer": lambda user: user.id, "k": "shared-key-0123", "session": "a; b"},
    )

    def echo(request):
        answer = web.json_response([request.headers["Authorization"], request.query["k"]])
        answer.set_cookie("who", request.query["customer"])
        return answer

    world.answer = echo
    assert list((await bench.spec()).schema["properties"]) == ["state"]
    assert (await bench.seen("it", state="open"))["data"] == ["Bearer [hidden]", "[hidden]"]
    await bench.call("it", User("ben"))
    assert [(path, h["Authorization"], h["Cookie"]) for path, h, _ in world.seen] == [
        (
            "/v1/orders?customer=ana&state=open&k=shared-key-0123",
            "Bearer token/of-ana-0123",
            "session=a%3B%20b",
        ),
        (
            "/v1/orders?customer=ben&k=shared-key-0123",
            "Bearer token/of-ben-0123",
            "session=a%3B%20b",
        ),
    ]
    for forged in ("customer", "X-Role", "X_Role", "k", "session", "_ids"):
        assert (await bench.call("it", **{forged: "x"})).status == "invalid_arguments"


async def test_no_argument_changes_the_path_or_adds_a_name(world):
    described = spec(
        "GET /a/{id}",
        parameter("id", "path", {}),
        parameter("q"),
        others=["/a/export", "/a/{id}:undo"],
    )
    bench, chance = await world.one(described), random.Random(3)
    world.answer = lambda request: web.json_response([request.url.parts, dict(request.query)])
    for bad in (
        "",
        ".",
        "..",
        "..;",
        "1/b",
        "../b",
        "1\\b",
        "export",
        "EXPORT",
        "export\n",
        "export;",
        "1:undo",
    ):
        assert (await bench.call("it", id=bad)).status == "refused"
    assert world.seen == []
    bits = ["?", "#", "&x=1", "%2F", "%2e", "@", ":", " ", "ñ", "{q}", "+", ";"]
    for _ in range(40):
        text = "a" + "".join(chance.choices(bits, k=4))
        found = await bench.call("it", id=text, q=f"{text}\r\n")
        assert found.data == [["/", "v1", "a", text], {"q": f"{text}\r\n"}]


async def test_a_slash_in_a_path_is_refused_before_anyone_is_asked(world):
    bench = await world.one(spec("DELETE /a/{id}"), WRITE)
    assert (await bench.call("it", id="1/b")).status == "invalid_arguments"


@pytest.mark.parametrize(
    ("how", "value", "query"),
    [
        ({}, ["a b", 2.0, True], "f=a%20b&f=2&f=true"),
        ({"explode": False}, ["a", "b"], "f=a%2Cb"),
        ({"style": "pipeDelimited"}, ["a", "b"], "f=a%7Cb"),
        ({"style": "deepObject"}, {"a": {"b": [1]}}, "f%5Ba%5D%5Bb%5D%5B0%5D=1"),
        ({}, {"a": 1}, "a=1"),
        ({"content": {"application/json": {"schema": {}}}}, [1], "f=%5B1%5D"),
        ({"explode": False}, ["a,b"], None),
        ({}, {"Customer": "ben"}, None),
    ],
)
async def test_a_query_follows_its_style_and_cannot_overrule_a_bound_value(
    world, how, value, query
):
    described = spec("GET /a", parameter("customer"), parameter("f", schema={}, **how))
    await (await world.one(described, bind={"customer": "ana"})).call("it", f=value)
    assert [path for path, *_ in world.seen] == ([f"/v1/a?customer=ana&{query}"] if query else [])


@pytest.mark.parametrize(
    ("media", "sent"),
    [
        ("application/merge-patch+json", '{"name":"ñ &","from":null,"user":7}'),
        ("application/x-www-form-urlencoded", "name=%C3%B1+%26&user=7"),
        ("multipart/form-data", 'name="name"\r\n\r\nñ &\r\n'),
    ],
)
async def test_a_bodys_fields_are_arguments_beside_the_paths(world, media, sent):
    fields = {"name": TEXT, "from": TEXT | {"nullable": True}, "user": NUMBER}
    bench = await world.one(spec("PATCH /a/{name}", requestBody=body(media, **fields)), WRITE)
    await bench.run("it", name="old", body_name="ñ &", from_=None, user_=7)
    [(path, headers, text)] = world.seen
    assert (path, headers["Content-Type"].partition(";")[0]) == ("/v1/a/old", media)
    assert sent in text


async def test_a_guarded_id_is_sent_as_it_was_authorized_wherever_its_name_appears(world):
    described = spec(
        "PUT /a/{id}", parameter("id", "path", NUMBER), requestBody=body(id=NUMBER, day=TEXT)
    )
    types = {"it.id": owned({"1": "ana", "2": "ben"}, version=lambda thing: 7), "day": Day}
    bench = await world.one(described, write(), types=types)
    for other in (2, 3):
        assert (await bench.call("it", id=other)).status == "not_found"
    assert (await bench.call("it", id=1, body_id=2)).status == "invalid_arguments"
    proposal = await bench.propose("it", id=1)
    await asyncio.gather(*(bench.approve(proposal) for _ in range(5)))
    await bench.run("it", id=1, day="tomorrow")
    [(path, headers, text), (*_, dated)] = world.seen
    assert (path, text) == ("/v1/a/1", '{"id":1}')
    assert (headers["Idempotency-Key"], headers["If-Match"]) == (proposal.id, '"7"')
    assert json.loads(dated)["day"] == str(ANA.today() + timedelta(1))


async def test_a_guarded_filter_cannot_be_left_out(world):
    bench = await world.one(
        spec("GET /a", parameter("account")), read(), types={"account": owned({"1": "ana"})}
    )
    assert (await bench.spec()).schema["required"] == ["account"]
    assert (await bench.call("it")).status == "invalid_arguments"
    assert (await bench.call("it", account="1")).status == "success"


@pytest.mark.parametrize(
    ("status", "of_write", "of_read"),
    [
        (201, "succeeded", "success"),
        (204, "succeeded", "success"),
        (202, "running", "success"),
        (412, "stale", "refused"),
        *[(status, "failed", "refused") for status in (400, 401, 404, 409, 422)],
        (429, "failed", "unavailable"),
        *[(status, "uncertain", "unavailable") for status in (303, 307, 408, 500, 503)],
    ],
)
async def test_a_status_says_only_what_it_proves(world, status, of_write, of_read):
    world.answer = lambda _: web.Response(status=status, headers={"Location": "/elsewhere"})
    assert (await (await world.one(spec("POST /a"))).call("it")).status == of_read
    assert (await (await world.one(spec("POST /a"), WRITE)).run("it")).state == of_write
    assert [path for path, *_ in world.seen] == ["/v1/a", "/v1/a"]


@pytest.mark.parametrize(
    ("answer", "shown"),
    [
        (
            {"text": '{"error": {"message": "Sold\\nout."}}', "content_type": "application/json"},
            " Sold out.",
        ),
        (
            {
                "text": '{"detail": [{"msg": "Too far."}]}',
                "content_type": "application/problem+json",
            },
            " Too far.",
        ),
        ({"text": "<h1>Bad</h1>", "content_type": "text/html"}, ""),
        ({"text": "Wrong key", "status": 401}, ""),
    ],
)
async def test_a_refusal_gives_the_services_reason_if_it_is_for_people(world, answer, shown):
    world.answer = lambda _: web.Response(**{"status": 422} | answer)
    receipt = await (await world.one(spec("POST /a"), WRITE)).run("it")
    assert receipt.text.partition("”")[2] == shown


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE"])
async def test_a_write_whose_connection_breaks_is_uncertain_and_sent_once(world, method):
    bench = await world.one(spec(f"{method} /a"), WRITE)
    await bench.run("it")  # So that the next one reuses a connection.
    world.answer = lambda request: request.transport.abort() or web.Response()
    assert (await bench.run("it")).state == "uncertain"
    assert (await bench.call("it")).status == "blocked"
    assert len(world.seen) == 2


async def test_an_idempotent_write_that_timed_out_is_resent_under_the_same_key(world):
    bench = await world.one(spec("POST /a"), write(allow=anyone, idempotent=True, timeout=0.3))
    world.answer = lambda _: web.Response() if world.seen[1:] else asyncio.sleep(1, web.Response())
    proposal = await bench.propose("it")
    assert (await bench.approve(proposal)).state == "uncertain"
    await reaches(bench, proposal, "succeeded")
    assert {headers["Idempotency-Key"] for _, headers, _ in world.seen} == {proposal.id}


async def test_accepted_work_is_followed_and_a_refused_look_proves_nothing(world):
    described = spec("POST /a")
    described["paths"]["/jobs/{id}"] = {"get": {"operationId": "job"}}
    bench = await world.one(described, write(allow=anyone, done="{result.ETag}"))
    looks = []

    @world.api["it"].reconcile
    async def follow(effect: Effect):
        looks.append(effect.reference)
        return await world.api.fetch("job", effect.user, id=effect.reference["body"]["job"])

    answers = [
        web.json_response({"job": "j1"}, status=202, headers={"Location": "/jobs/j1"}),
        web.Response(status=400),
        web.json_response({}, headers={"ETag": '"e"'}),
    ]
    world.answer = lambda _: answers.pop(0)
    proposal = await bench.propose("it")
    assert (await bench.approve(proposal)).state == "running"
    assert (await reaches(bench, proposal, "succeeded")).text == '"e"'
    assert looks == [{"location": "/jobs/j1", "body": {"job": "j1"}}] * 2


@pytest.mark.parametrize(
    "options",
    [
        {"bind": {"customer": lambda user: None}},
        {"bind": {"customer": lambda user: user.tenant}},
        {"headers": lambda user: {}[user.id]},
        {"headers": lambda user: {"X-User": "ana\r\nX-Role: admin"}},
    ],
)
async def test_without_its_identity_a_request_is_not_sent(world, options):
    described = spec("POST /a", parameter("customer"))
    assert (await (await world.one(described, **options)).call("it")).status == "error"
    assert (await (await world.one(described, WRITE, **options)).run("it")).state == "failed"
    assert world.seen == []


async def test_an_unreachable_service_is_named_in_the_log_and_has_changed_nothing(world, caplog):
    with socket.socket() as deaf:  # Ours, and not listening.
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        tools = {"it": WRITE, "POST /a": READ}
        api = OpenAPI(spec("POST /a", parameter("key")), url=url, tools=tools, bind={"key": "hush"})
        bench = await world.open(api)
        assert (await bench.call("POST_a")).status == "unavailable"
        assert (await bench.run("it")).state == "failed"
    assert caplog.text.count(f"{url} did not answer") == 2
    assert "hush" not in caplog.text


@pytest.mark.parametrize(
    ("sent", "state"),
    [
        ({"note": "customer", "lines": [{"id": 2}]}, "succeeded"),
        ({"customer_id": "ben"}, "failed"),
        ({"lines": [{"to": {"customerId": "ben"}}]}, "failed"),
        ({"id": "B1"}, "failed"),
    ],
)
async def test_a_free_form_object_cannot_carry_a_bound_or_guarded_name(world, sent, state):
    free = {"content": {"application/json": {"schema": {"type": "object"}}}}
    bench = await world.one(
        spec("POST /orders/{id}", parameter("customer_id"), requestBody=free),
        WRITE,
        bind={"customer_id": lambda user: user.id},
        types={"id": owned({"A1": ANA.id})},
    )
    receipt = await bench.run("it", id="A1", body=sent)
    assert (receipt.state, len(world.seen)) == (state, state == "succeeded")


@pytest.mark.parametrize("rule", [READ, write(allow=anyone, auto=True)])
async def test_a_gateways_timeout_is_one_line_in_the_log(world, caplog, rule):
    bench = await world.one(spec("POST /a"), rule)
    world.answer = lambda request: web.Response(status=504)
    await bench.call("it")
    assert ("POST /a answered 504." in caplog.text, "Traceback" in caplog.text) == (True, False)


async def test_an_overlong_answer_fails_a_read_but_not_a_write_that_succeeded(world):
    world.answer = lambda _: web.Response(text="x" * 4_100_000)
    assert (await (await world.one(spec("POST /a"))).call("it")).status == "error"
    assert (await (await world.one(spec("POST /a"), WRITE)).run("it")).state == "succeeded"


def keyed(described):
    scheme = {"type": "apiKey", "in": "query", "name": "key"}
    return described | {"components": {"securitySchemes": {"one": scheme, "two": scheme}}}


async def test_an_api_key_is_sent_once_and_leaves_a_field_of_its_name_alone(world):
    bench = await world.one(keyed(spec("GET /a", parameter("key"))), bind={"key": "hush"})
    await bench.call("it")
    bench = await world.one(keyed(spec("POST /a", requestBody=body(key=TEXT))))
    await bench.call("it", key="colour")
    tags = body(tags={"items": {"properties": {"key": TEXT}}})
    await world.one(keyed(spec("POST /a", requestBody=tags)), bind={"key": "hush"})
    sent = [(path, text) for path, _, text in world.seen]
    assert sent == [("/v1/a?key=hush", ""), ("/v1/a", '{"key":"colour"}')]


TWICE = spec("GET /a")
TWICE["paths"]["/b"] = TWICE["paths"]["/a"]
NESTED = body(order={"type": "object", "properties": {"customer": TEXT}}, customer=TEXT)
DEEP = spec("POST /a", parameter("customer"), requestBody=body(data={"$ref": "#/node"}))
DEEP["node"] = {
    "properties": {"next": {"$ref": "#/node"}, "of": {"properties": {"customer": TEXT}}}
}


@pytest.mark.parametrize(
    ("described", "options", "fix"),
    [
        (spec("GET /a"), {"tools": {"its": READ}}, "'its'.*no such operation. Similar: it"),
        (spec("GET /a"), {"tools": {}}, "only what is listed"),
        (spec("GET /a"), {"tools": {"it": read}}, r"'it' has no rule. Write read\(allow"),
        (spec("GET /a"), {"tools": {"it": read()}}, "'it': it has no rule"),
        (spec("GET /a"), {"tools": {"it": anyone}}, "List it with read"),
        (spec("GET /a"), {"url": "courier/v1"}, "url= must look like"),
        (spec("GET /a"), {"bind": {"custmer": 1}}, "'custmer', which no listed operation"),
        (spec("GET /a"), {"headers": {"Key": None}}, "dict of texts"),
        (spec("DELETE /a"), {}, "List it with write"),
        (
            spec("GET /a/{id}", others=["/b/{id}"]),
            {"tools": {"GET /b/{id}": READ, "it": READ}, "types": {"id": owned({})}},
            "both /b and /a.*'it.id'",
        ),
        (TWICE, {}, "'GET /a' or 'GET /b'"),
        (spec("GET /a", parameter("customerId")), {"bind": {"customer_id": 1}}, "Bind or guard"),
        (spec("POST /a", requestBody=NESTED), {"bind": {"customer": 1}}, "also inside 'order'"),
        (DEEP, {"bind": {"customer": 1}}, "also inside 'data'"),
        (keyed(spec("POST /a", requestBody=body(key=TEXT))), {"bind": {"key": 1}}, "the API key"),
        (spec("GET /a", parameter("X-A", "header", required=True)), {}, "X-A.*Add it to bind="),
        (spec("GET /a", parameter("a")), {"bind": {"a": lambda effect: 1}}, "a read has no effect"),
        (spec("GET /a", parameter("a")), {"types": {"a": int}}, "takes a Resource or a Day"),
        (spec("GET /a", parameter("a")), {"types": {"a": Day}, "bind": {"a": 1}}, "Keep one"),
        (spec("POST /a", requestBody=body("image/png")), {}, "its body is image/png"),
        (spec("GET /a", {"$ref": "#/nowhere"}), {}, "'#/nowhere' leads nowhere"),
        (spec("GET /a", {"$ref": "#/paths/~1a/get/parameters/0"}), {}, "back to itself"),
        (spec("GET /a", {"$ref": "https://example.invalid/a"}), {}, "never fetched"),
        (spec("GET /a", {"name": "a"}), {}, "Operation 'it'.*malformed"),
        (spec("GET /a", parameter("a", "Query")), {}, "'a' is in 'Query'"),
        (spec("GET /a", parameter("a", schema={"type": "Text"})), {}, "'it'.*not valid.*Text"),
        ({"swagger": "2.0"}, {}, "Swagger 2.0, convert"),
    ],
)
def test_a_mistake_is_named_with_its_fix_before_anything_connects(described, options, fix):
    with pytest.raises(ConfigError, match=fix):
        api = OpenAPI(described, **{"url": "http://127.0.0.1", "tools": {"it": READ}} | options)
        Assistant(Scripted(), tools=[api])


CASA_ANA = User("ana", "casa")
SATURDAY = next(day for n in range(2, 9) if (day := date.today() + timedelta(n)).weekday() == 5)


def courier_at(url, timeout=30):
    async def load(id: str, user: User):
        return await api.fetch("get_delivery", user, id=id)

    mine = Resource(
        load=load,
        allow=lambda user, it: (it["tenant"], it["customer"]) == (user.tenant, user.id),
        version=lambda it: it["version"],
    )
    words = {Rejected: lambda error: f"Not offered: {error.reason}."}
    api = OpenAPI(
        files("recado.demo") / "courier.yaml",
        url=url,
        tools={
            "list_deliveries": READ,
            "move_delivery": write(auto=True, refuses=words, timeout=timeout),
        },
        bind={
            "tenant": lambda user: user.tenant,
            "customer": lambda user: user.id,
            "fee": lambda effect: effect.quote,
        },
        types={"id": Annotated[dict, mine], "day": Day},
    )

    @api["move_delivery"].quote
    async def fee(id, day, user) -> Decimal:
        return Decimal(await api.fetch("get_fee", user, id=id["id"], day=day))

    @api["move_delivery"].reconcile
    async def find(effect: Effect):
        return await api.fetch("get_operation", effect.user, key=effect.key)

    return api


@pytest.fixture
async def courier(world):
    service = Service(":memory:")
    service.url = await world.serve(service.routes())
    service.fees = lambda: [fee for (fee,) in service.db.execute("SELECT fee FROM changes")]
    with contextlib.closing(service.db):
        yield service


async def test_the_courier_moves_only_the_users_own_delivery_at_the_quoted_fee(world, courier):
    bench = await world.open(courier_at(courier.url))

    def move(id, day=SATURDAY):
        return bench.call("move_delivery", CASA_ANA, id=id, day=day)

    listed = await bench.call("list_deliveries", CASA_ANA)
    assert [each["id"] for each in listed.data] == ["E-501", "E-502"]
    assert (await bench.call("get_delivery", CASA_ANA, id="E-501")).status == "unknown_tool"
    for other in ("E-601", "E-901", "E-000", "E-601/../E-501"):
        assert (await move(other)).status == "not_found"
    assert (await move("E-501", SATURDAY + timedelta(1))).message == "Not offered: sunday."
    assert (await move("E-501")).data["version"] == 2
    assert courier.fees() == ["4.50"]


async def test_a_loader_whose_key_is_refused_is_out_of_order_and_finds_nothing_missing(world):
    async def refuse(request):
        return web.Response(status=401)

    url = await world.serve([web.get("/{any:.*}", refuse)])
    bench = await world.open(courier_at(url))
    moved = await bench.call("move_delivery", CASA_ANA, id="E-501", day=SATURDAY)
    assert moved.status == "unavailable"


async def test_a_note_from_the_courier_cannot_set_off_an_automatic_move(world, courier):
    bench = await world.open(courier_at(courier.url))
    bench.model.then(call("list_deliveries"), call("move_delivery", id="E-501", day=str(SATURDAY)))
    reply = await bench.assistant.ask(f"What about {SATURDAY}?", user=CASA_ANA)
    assert (reply.status, courier.fees()) == ("needs_approval", [])


async def test_a_move_whose_answer_is_lost_is_found_by_its_key(world, courier):
    bench = await world.open(courier_at(courier.url))
    courier.switches["lose_answer"] = True
    moved = await bench.call("move_delivery", CASA_ANA, id="E-501", day=SATURDAY)
    [proposal] = await bench.assistant.proposals(user=CASA_ANA)
    assert moved.status == "uncertain"
    await reaches(bench, proposal, "succeeded")
    assert courier.fees() == ["4.50"]


CRASH = """
import os, signal, sys
from recado.actions import execute, outcomes
from tests.sources.test_openapi import CASA_ANA, SATURDAY, Assistant, Scripted, courier_at

execute.GRACE_SECONDS = 0
outcomes.of_result = lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL)
assistant = Assistant(Scripted(), tools=[courier_at(sys.argv[1], 1)], store=sys.argv[2]).sync
assistant.call("move_delivery", {"id": "E-501", "day": SATURDAY}, user=CASA_ANA)
"""


async def test_a_process_killed_between_the_move_and_its_record_moves_once(world, courier, request):
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-c", CRASH, courier.url, world.store, cwd=request.config.rootpath
    )
    assert await child.wait() == -signal.SIGKILL
    bench = await world.open(courier_at(courier.url))
    [proposal] = await bench.assistant.proposals(user=CASA_ANA)
    await reaches(bench, proposal, "succeeded")
    assert courier.fees() == ["4.50"]


async def test_a_hook_holds_whether_it_is_attached_before_or_after_the_assistant_is_built(world):
    bench = await world.one(spec("GET /a", parameter("q")), read(allow=anyone, name="look"))

    @world.api["it"].check
    def never(q):
        raise Refused(f"Not {q}.")

    assert (await bench.call("look", q="that")).message == "Not that."
    with pytest.raises(ConfigError, match="Only a @write"):
        world.api["it"].quote(never)
    with pytest.raises(ConfigError, match="'other' is not listed"):
        world.api["other"]


@pytest.mark.parametrize("place", ["query", "header"])
async def test_a_bound_key_is_hidden_where_a_link_repeats_it(world, place):
    described = spec("GET /a", parameter("api_key", place), parameter("project_key"))
    bind = {"api_key": "0123+4567/89abc", "project_key": "a-long-project-name"}
    bench = await world.one(described, bind=bind)
    world.answer = lambda _: web.json_response({"next": f"/a?{urlencode(bind)}"})
    found = await bench.call("it")
    assert found.data == {"next": "/a?api_key=[hidden]&project_key=a-long-project-name"}


@pytest.mark.parametrize(
    "schema",
    [{"type": "number"}, {"type": ["integer", "null"]}, {"anyOf": [NUMBER, {"type": "null"}]}],
)
async def test_an_id_that_the_service_takes_as_a_number_is_sent_as_that_very_number(world, schema):
    id = str(2**53 + 1)  # A float would make it its neighbour.
    fields = body(one=schema, many={"type": "array", "items": schema})
    mine = owned({id: "ana"})
    bench = await world.one(
        spec("POST /a", requestBody=fields), types={"one": mine, "many": list[mine]}
    )
    await bench.call("it", one=id, many=[id])
    assert [text for *_, text in world.seen] == [f'{{"one":{id},"many":[{id}]}}']


async def test_json_that_begins_with_a_byte_order_mark_is_still_json(world):
    world.answer = lambda _: web.json_response(text='\ufeff{"a": 1}')  # With charset=utf-8.
    assert (await (await world.one(spec("GET /a"))).call("it")).data == {"a": 1}


async def test_a_moment_is_sent_as_an_instant_in_a_query_and_in_a_body(world):
    described = spec("PUT /a", parameter("since"), requestBody=body(at=TEXT))
    bench = await world.one(described, write(allow=anyone), types={"since": Moment, "at": Moment})
    words, madrid = "7 July 2040 at 10 am", User("ana", timezone="Europe/Madrid")
    await bench.run("it", madrid, since=words, at=words)
    [(path, _, text)] = world.seen
    assert json.loads(text) == {"at": "2040-07-07T10:00:00+02:00"}
    assert parse_qs(path.partition("?")[2]) == {"since": ["2040-07-07T10:00:00+02:00"]}
