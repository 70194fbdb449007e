"""Limits, bad input, streams, other origins, and life inside another app."""

import asyncio
import contextlib
import json

import pytest
from fastapi import FastAPI

from recado import Assistant, ConfigError, Limits
from recado.server import Unauthorized, create_app
from recado.testing import Scripted
from tests.kit import ANA, BOB, OPERATOR, SECRET, Pause, look, move, until
from tests.server.kit import AUTH, events, next_event, serving

JSON = {"Content-Type": "application/json"}


@pytest.fixture
def store(sqlite):
    return sqlite


async def test_a_turn_streams_its_events_and_ends_with_the_reply(serve):
    client = await serve()
    async with client.streamed(["One\n\nevent: receipt.", look()], move()) as response:
        assert response.content_type == "text/event-stream"
        got = await events(response)
    names = [each["event"] for each in got if each["event"] != "text"]
    assert names == ["started", "calling", "call", "calling", "call", "proposal", "reply"]
    assert got[0]["data"]["conversation"] == got[-1]["data"]["conversation"]
    assert got[-1]["data"]["proposals"] == [got[-2]["data"]]


async def test_a_stream_that_cannot_begin_has_a_status_and_one_that_breaks_an_event(world, serve):
    client = await serve()
    async with client.streamed(conversation="c_0") as response:
        assert (response.status, response.content_type) == (404, "application/problem+json")

    def go_down(request):
        world.conditions.down = True
        return "Hi."

    async with client.streamed(go_down) as response:
        last = (await events(response))[-1]
    assert (last["event"], last["data"]["status"]) == ("error", 503)


async def test_a_silent_stream_is_kept_alive(serve, monkeypatch):
    monkeypatch.setattr("recado.server.streams.KEEP_ALIVE_SECONDS", 0.02)
    client = await serve()
    async with client.streamed(pause := Pause("Hi.")) as turn:
        await next_event(turn)
        assert (await next_event(turn))[""] == "keep-alive"
        pause.release()
    async with client.request("GET", "/v1/events") as later:
        await next_event(later)
        assert (await next_event(later))[""] == "keep-alive"


async def test_following_ends_with_the_session(serve, monkeypatch):
    monkeypatch.setattr("recado.server.streams.KEEP_ALIVE_SECONDS", 0.02)
    signed_in = [ANA]
    client = await serve(auth=lambda request: signed_in[0])
    async with client.request("GET", "/v1/events") as stream:
        signed_in[0] = None
        assert all(each["data"] is None for each in await events(stream))


@pytest.mark.parametrize("streamed", [False, True])
async def test_a_client_that_drops_reads_the_outcome_afterwards(world, serve, courier, streamed):
    client = await serve(tool={"auto": True})
    world.model.steps = [pause := Pause(move()), "Anything else?"]
    headers = {"Accept": "text/event-stream"} if streamed else {}
    sent = asyncio.create_task(client.post("/v1/turns", {"text": "go"}, key="k", headers=headers))
    await pause.reached()
    sent.cancel()
    [talk] = (await client.get("/v1/conversations")).json
    assert (talk["title"], talk["busy"]) == ("go", True)
    (await client.post("/v1/turns", {"text": "go"}, key="k")).problem(409)
    pause.release()

    async def ended():
        return not (await client.get(f"/v1/conversations/{talk['id']}")).json["busy"]

    await until(ended)
    async with client.streamed(text="go", headers={"Idempotency-Key": "k"}) as again:
        [reply] = await events(again)
    assert reply["data"]["text"].endswith("2031.\nAnything else?")
    assert len(courier.effects) == 1


async def test_a_large_body_is_refused_before_it_has_all_been_sent(serve):
    client = await serve(limits=Limits(body_size=2000, message_size=100))

    async def endless():
        while True:
            yield b" " * 1000
            await asyncio.sleep(0.001)

    assert "2000 bytes" in (await client.ask(text="x" * 3000)).problem(413)
    (await client.send("POST", "/v1/turns", data=endless(), headers=JSON)).problem(413)
    assert "100" in (await client.ask(text="x" * 101)).problem(413)


async def test_a_user_gets_their_burst_and_then_429_and_others_do_not_notice(serve):
    client = await serve(limits=Limits(burst=5, requests_per_second=0.01))
    answers = [await client.get("/v1/me") for _ in range(6)]
    assert [each.status for each in answers] == [200] * 5 + [429]
    assert 50 < int(answers[-1].headers["Retry-After"]) <= 101
    assert (await client.get("/v1/me", BOB)).status == 200


async def test_the_default_limits_let_a_burst_of_a_thousand_turns_through(world, serve):
    client, token = await serve(), AUTH.token(ANA)
    world.model.steps = ["Hi."] * 1000
    burst = [client.post("/v1/turns", {"text": "hi"}, token) for _ in range(1000)]
    assert {each.status for each in await asyncio.gather(*burst)} == {200}


async def test_open_turns_are_limited_for_a_user_and_for_the_process(world, serve):
    client = await serve(limits=Limits(open_turns=1, open_requests=2))
    pause = Pause("Hi.")
    world.model.steps = [pause, pause, "Hi."]

    async def ask(user):
        return await client.post("/v1/turns", {"text": "hi"}, user)

    waiting = [asyncio.create_task(ask(user)) for user in (ANA, BOB)]
    await until(lambda: len(world.model.requests) == 2)
    assert "This user" in (await ask(ANA)).problem(429)
    assert "The server" in (await ask(OPERATOR)).problem(429)
    pause.release()
    await asyncio.gather(*waiting)
    assert (await ask(ANA)).status == 200


async def test_a_stream_that_its_client_left_gives_its_place_back(serve, monkeypatch):
    monkeypatch.setattr("recado.server.admission.STREAMS_PER_USER", 1)
    monkeypatch.setattr("recado.server.streams.KEEP_ALIVE_SECONDS", 0.02)
    client = await serve()

    async def status():
        async with client.request("GET", "/v1/events") as response:
            return response.status

    async def free():
        return await status() == 200

    async with client.request("GET", "/v1/events"):
        assert await status() == 429
    await until(free)


async def test_bad_bodies_get_a_422_that_names_the_cause_and_quotes_nothing(serve):
    client = await serve()
    for path, data, headers, cause in [
        ("turns", '{"text": ', JSON, "not JSON"),
        ("turns", b'{"text": "\xff"}', JSON, "not JSON"),
        ("turns", "[" * 100_000, JSON, "nested"),
        ("turns", "[]", JSON, "JSON object"),
        ("turns", "", JSON, "JSON object"),
        ("turns", '{"text": "hi"}', {}, "Content-Type"),
        ("turns", '{"text": "  "}', JSON, "empty"),
        ("turns", json.dumps({"text": [SECRET]}), JSON, "text"),
        ("calls", '{"tool": "x", "arguments": {"a": "\\ud800"}}', JSON, "arguments"),
        ("calls", '{"tool": "x", "arguments": {"a": ' + "[" * 400 + "]" * 400 + "}}", JSON, "argu"),
    ]:
        detail = (await client.send("POST", f"/v1/{path}", data=data, headers=headers)).problem(422)
        assert (cause in detail, SECRET in detail) == (True, False), detail
    (await client.get("/v1/turns")).problem(405)
    (await client.get("/v1/nothing")).problem(404)
    with_mark = '\ufeff{"text": "año"}'.encode()
    assert (await client.send("POST", "/v1/turns", data=with_mark, headers=JSON)).status == 200


async def test_any_function_can_identify_and_its_failure_lets_nobody_in(serve):
    def by_header(request):
        name = request.headers.get("x-user")
        if name == "expired":
            raise Unauthorized("Sign in again.")
        return {"ana": ANA, "text": "ana", None: None}[name]

    client = await serve(auth=by_header)

    async def me(name):
        return await client.get("/v1/me", None, headers={"X-User": name} if name else {})

    assert (await me("ana")).json["id"] == "ana"
    (await me(None)).problem(401)
    assert (await me("expired")).problem(401) == "Sign in again."
    for name in ("text", SECRET):
        assert SECRET not in (await me(name)).problem(500)


async def test_another_sites_page_cannot_ride_on_a_cookie_unless_it_is_listed(serve, courier):
    client = await serve(auth=lambda request: ANA, origins=["https://Shop.example/"])
    path = f"/v1/proposals/{(await client.propose())['id']}/approve"
    for headers in (
        {"Origin": "https://evil.example"},
        {"Origin": "null"},
        {"Origin": "https://sub.shop.example", "Sec-Fetch-Site": "same-site"},
    ):
        (await client.post(path, user=None, headers=headers)).problem(403)
    assert courier.sent == []
    for origin in (client.url, "https://shop.example"):
        answer = await client.post(path, user=None, headers={"Origin": origin})
        assert answer.status == 200
    assert answer.headers["Access-Control-Allow-Origin"] == "https://shop.example"


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"auth": None}, "anonymous"), ({"auth": AUTH, "origins": ["*"]}, "origin")],
)
def test_an_unsafe_app_is_refused(options, cause):
    with pytest.raises(ConfigError, match=cause):
        create_app(Assistant(Scripted()), **options)


@pytest.mark.parametrize("with_lifespan", [False, True])
async def test_the_app_works_mounted_in_another(store, with_lifespan):
    model = Scripted()
    assistant = Assistant(model, store=store)

    @contextlib.asynccontextmanager
    async def lifespan(app):
        async with assistant:
            yield

    host = FastAPI(lifespan=lifespan if with_lifespan else None)
    host.mount("/assistant", create_app(assistant, auth=AUTH))
    async with serving(host, model) as client:
        client.url += "/assistant"
        answers = await asyncio.gather(*(client.get("/v1/conversations") for _ in range(3)))
        assert [each.json for each in answers] == [[]] * 3
        assert (await client.ask("Hello.")).json["text"] == "Hello."
        (await client.get("/v1/me", None)).problem(401)
        assert (await client.get("/openapi.json", None)).json["servers"] == [{"url": "/assistant"}]
    assert assistant.is_open != with_lifespan
