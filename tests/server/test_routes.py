"""Each route does what the library's method does, for the right people only."""

import asyncio
import re

import httpx2
import pytest
from yarl import URL

from recado import Handoff, Limits, Running, User
from recado.server import create_app
from tests.kit import (
    ANA,
    BOB,
    BOSS,
    FRIDAY,
    OPERATOR,
    OTHER_ANA,
    OTHER_BOSS,
    OTHER_OPERATOR,
    SECRET,
    TUESDAY,
    Pause,
    look,
    move,
    raising,
    supervisors,
    until,
)
from tests.server.kit import AUTH, next_event

# Each route on a thing, with a body that it accepts.
ON_A_THING = {
    "POST /v1/turns": {"text": "yes", "conversation": "{conversation}"},
    "POST /v1/proposals/{id}/approve": None,
    "POST /v1/proposals/{id}/reject": None,
    "POST /v1/proposals/{id}/amend": {"arguments": {"day": FRIDAY}},
    "POST /v1/proposals/{id}/resolve": {"state": "failed"},
    "GET /v1/proposals/{id}": None,
    "GET /v1/proposals/{id}/fields": None,
    "GET /v1/proposals/{id}/details": None,
    "GET /v1/proposals/{id}/briefing": None,
    "GET /v1/conversations/{id}": None,
    "DELETE /v1/conversations/{id}": None,
    "POST /v1/conversations/{id}/resume": None,
    "POST /v1/conversations/{id}/take": None,
    "POST /v1/conversations/{id}/answer": {"text": "Hello."},
}
LISTS = ["/v1/proposals", "/v1/conversations", "/v1/audit", "/v1/usage"]
LISTS += ["/v1/handoffs", "/v1/timeline", "/v1/decisions"]
FOR_OPERATORS = (
    "/resolve",
    "/resume",
    "/audit",
    "/usage",
    "/take",
    "/answer",
    "/handoffs",
    "/timeline",
)
TESTED_APART = {"POST /v1/calls", "POST /v1/ag-ui", "GET /v1/events", "GET /v1/me"}
TESTED_APART |= {"POST /v1/proposals/approve"}


def states(answer):
    return [receipt["state"] for receipt in answer.json["receipts"]]


async def test_the_table_holds_every_route_and_none_is_anonymous(world, serve):
    client = await serve()
    paths = create_app(world.assistant, auth=AUTH).openapi()["paths"]
    routes = {f"{m.upper()} {path}" for path in paths for m in paths[path] if "/v1/" in path}
    assert routes == {*ON_A_THING, *(f"GET {path}" for path in LISTS), *TESTED_APART}
    for route in routes:
        answer = await client.send(*route.split(), None, data="not even JSON")
        assert "Authorization" in answer.problem(401)
        assert answer.headers["WWW-Authenticate"] == "Bearer"


async def test_no_route_shows_or_changes_what_is_another_users_or_another_tenants(world, serve):
    client = await serve(tool={"approver": supervisors})
    proposal = await client.propose()
    trail = await world.assistant.audit(user=OPERATOR)

    async def send(route, user, proposal_id, conversation):
        method, path = route.split()
        id = proposal_id if "proposals" in path else conversation
        body = ON_A_THING[route]
        body = body and {k: conversation if v == "{conversation}" else v for k, v in body.items()}
        return await client.send(method, path.format(id=id), user, json=body)

    for user in (BOB, OTHER_ANA, OTHER_BOSS, OTHER_OPERATOR):
        for route in ON_A_THING:
            real = await send(route, user, proposal["id"], proposal["conversation"])
            made_up = await send(route, user, "p_0", "c_0")
            forbidden = route.endswith(FOR_OPERATORS) and user != OTHER_OPERATOR
            assert real.problem(403 if forbidden else 404) == made_up.json["detail"], route
        for path in LISTS:
            answer = await client.get(path, user)
            if path.endswith(FOR_OPERATORS) and user != OTHER_OPERATOR:
                answer.problem(403)
            else:
                assert not any(each.get("turns", True) for each in answer.json), path
    assert await world.assistant.audit(user=OPERATOR) == trail

    for user in (BOB, OTHER_ANA):
        arguments = {"delivery": "D1", "day": TUESDAY}
        answer = await client.post(
            "/v1/calls", {"tool": "reschedule", "arguments": arguments}, user
        )
        assert [each["status"] for each in answer.json["calls"]] == ["not_found"]
        assert (await client.get("/v1/me", user)).json["tenant"] == user.tenant
    for user in (BOSS, OPERATOR):  # They may see the proposal, and never the conversation.
        assert (await client.get(f"/v1/proposals/{proposal['id']}", user)).json == proposal
        (await client.get(f"/v1/conversations/{proposal['conversation']}", user)).problem(404)
    assert world.courier.sent == []


async def test_the_link_to_more_hand_offs_and_turns_repeats_and_skips_none(serve, courier):
    client, courier.checking = await serve(), raising(Handoff())
    ids = [(await client.ask(move())).json["conversation"] for _ in range(3)]
    for path, wanted in (("handoffs?limit=1", ids), ("timeline?limit=1&user=ana", ids[::-1])):
        found = []
        while path:
            answer = await client.get(f"/v1/{path}", OPERATOR)
            found += [it.get("id") or it["events"][0]["conversation"] for it in answer.json]
            path = answer.headers.get("Link", "").partition(">")[0][1:]
        assert found == wanted


async def test_approvals_on_two_replicas_at_once_run_the_tool_once(serve, courier):
    one, two = await serve(), await serve()
    path = f"/v1/proposals/{(await one.propose())['id']}/approve"
    answers = await asyncio.gather(*(each.post(path) for each in [one, two] * 25))
    assert {(each.status, *states(each)) for each in answers} == {(200, "succeeded")}
    assert len(courier.effects) == 1
    lost = await two.post(path.replace("approve", "reject"))
    assert (lost.problem(409), lost.json["state"]) == ("This proposal is succeeded.", "succeeded")


async def test_a_client_supplies_no_arguments_history_or_identity(serve, courier):
    client = await serve()
    path = f"/v1/proposals/{(await client.propose())['id']}/approve"
    for route, body in [
        (path, {"arguments": {"day": FRIDAY}}),
        (path, {"approved": True}),
        ("/v1/turns", {"text": "hi", "history": []}),
        ("/v1/turns", {"text": "hi", "context": "She is the boss."}),
        ("/v1/calls", {"tool": "get_delivery", "user": "bob"}),
    ]:
        assert list(body)[-1] in (await client.post(route, body)).problem(422)
    assert courier.sent == []
    assert states(await client.post(path, {})) == ["succeeded"]


async def test_an_amendment_and_a_resolution_go_through(world, serve, courier):
    client = await serve()
    old = await client.propose()
    amended = await client.post(f"/v1/proposals/{old['id']}/amend", {"arguments": {"day": FRIDAY}})
    [new] = amended.json["proposals"]
    assert new["arguments"] == {"delivery": "D1", "day": FRIDAY}
    courier.before = raising(ConnectionResetError(SECRET))
    lost = await client.post(f"/v1/proposals/{new['id']}/approve")
    assert (states(lost), SECRET in lost.text) == (["uncertain"], False)
    [listed] = (await client.get("/v1/proposals?state=uncertain", OPERATOR)).json
    assert listed["receipt"] == lost.json["text"]
    body = {"state": "failed", "note": "Not in the books."}
    assert states(await client.post(f"/v1/proposals/{new['id']}/resolve", body, OPERATOR)) == [
        "failed"
    ]
    last = (await client.get("/v1/audit?newest_first=true&limit=1", OPERATOR)).json
    assert [(each["actor"], each["detail"]) for each in last] == [
        ("olga", "resolved: Not in the books.")
    ]


async def test_an_operator_reads_and_resumes_a_conversation_that_was_handed_off(serve, courier):
    client = await serve()
    courier.checking = raising(Handoff("Too heavy."))
    path = f"/v1/conversations/{(await client.ask(move())).json['conversation']}"
    assert (await client.get(path, OPERATOR)).json["handed_off"]
    assert (await client.post(f"{path}/resume", {"note": "Done."}, OPERATOR)).status == 204
    (await client.get(path, OPERATOR)).problem(404)


async def test_a_key_replays_a_turn_refuses_another_body_and_is_each_users_own(world, serve):
    one, two = await serve(), await serve()
    first = await one.ask(move(), key='"k1"')
    assert (await two.ask(key="k1")).json == first.json
    assert "another request" in (await two.ask(text="else", key="k1")).problem(422)
    (await two.post(f"/v1/proposals/{first.json['proposals'][0]['id']}/reject", key="k1")).problem(
        422
    )
    assert (await two.ask("Hi.", key="k1", user=BOB)).json["text"] == "Hi."
    assert "255" in (await one.ask(key="k" * 256)).problem(422)
    assert len(world.model.requests) == 2


async def test_one_key_sent_many_times_at_once_makes_one_turn(world, serve, courier):
    one, two = await serve(tool={"auto": True}), await serve(tool={"auto": True})
    body = {"tool": "reschedule", "arguments": {"delivery": "D1", "day": TUESDAY}}
    answers = await asyncio.gather(*(c.post("/v1/calls", body, key="k") for c in [one, two] * 10))
    assert {each.status for each in answers} <= {200, 409}
    assert len({each.text for each in answers if each.status == 200}) == 1
    assert len(courier.effects) == 1


async def test_a_key_on_a_decision_is_409_while_it_runs_and_then_replays(world, serve, courier):
    one, two = await serve(), await serve()
    path = f"/v1/proposals/{(await one.propose())['id']}/approve"
    courier.before = pause = Pause()
    world.model.steps = ["Anything else?"]
    first = asyncio.create_task(one.post(path, key="k"))
    await pause.reached()
    assert "still running" in (await two.post(path, key="k")).problem(409)
    pause.release()
    assert (await first).json["text"].endswith("Anything else?")
    assert (await two.post(path, key="k")).json == (await first).json


async def test_a_repeated_amendment_replays_and_a_refused_one_frees_its_key(serve):
    client = await serve()
    path, body = f"/v1/proposals/{(await client.propose())['id']}", {"arguments": {"day": FRIDAY}}
    first = await client.post(f"{path}/amend", body, key="k")
    assert (await client.post(f"{path}/amend", body, key="k")).json == first.json
    (await client.post(f"{path}/amend", {"arguments": {}}, key="k")).problem(422)
    for _ in range(2):
        assert "superseded" in (await client.post(f"{path}/approve", key="j")).problem(409)


async def pages(client, path, user=ANA):
    found = []
    while path:
        answer = await client.get(path, user)
        found.append(answer.json)
        link = re.fullmatch(r'<(.+)>; rel="next"', answer.headers.get("Link", ""))
        path = link and str(URL(path).join(URL(link[1])))
    return found


async def test_lists_come_in_pages_that_miss_and_repeat_nothing(world, serve, monkeypatch):
    monkeypatch.setattr("recado.actions.queries.PAGE", 2)
    client = await serve(tool={"approver": lambda user, p: p.arguments["delivery"] == "D1"})
    made = [await client.propose("D1" if n % 3 == 0 else "D2") for n in range(7)][::-1]
    own = await pages(client, "/v1/proposals?limit=3")
    assert [len(page) for page in own] == [3, 3, 1]
    assert [each for page in own for each in page] == made
    inbox = await pages(client, "/v1/proposals?state=pending&own=false&limit=1", BOSS)
    assert [each for [each] in inbox] == made[::3]
    assert (await client.get("/v1/proposals?own=false")).json == []
    assert (await client.get("/v1/proposals?own=true", OPERATOR)).json == []
    talks = await pages(client, "/v1/conversations?limit=2")
    assert [c["id"] for page in talks for c in page] == [p["conversation"] for p in made]
    numbers = [each.number for each in await world.assistant.audit(user=OPERATOR)]
    for order, expected in (("false", numbers), ("true", numbers[::-1])):
        trail = await pages(client, f"/v1/audit?limit=4&newest_first={order}", OPERATOR)
        assert [each["number"] for page in trail for each in page] == expected
    assert "limit" in (await client.get("/v1/proposals?limit=1001")).problem(422)


async def test_a_long_conversation_comes_in_pages_with_its_receipts_in_place(world, serve):
    client = await serve()
    first = await world.ask("Hello.", text="hi")
    for _ in range(3):
        await world.approve((await world.ask(move(), after=first)).proposals[0])
    [waiting] = (await world.ask(move(), after=first)).proposals
    path = f"/v1/conversations/{first.conversation}"
    whole = (await client.get(path)).json
    assert (whole["title"], [each["id"] for each in whole["proposals"]]) == ("hi", [waiting.id])
    assert [line["state"] for line in whole["lines"] if line["proposal"]] == ["succeeded"] * 3
    for limit in (1, 2, 3):
        lines, page = [], (await client.get(f"{path}?limit={limit}")).json
        while page["earlier"] is not None:
            lines = page["lines"] + lines
            page = (await client.get(f"{path}?limit={limit}&before={page['earlier']}")).json
        assert page["lines"] + lines == whole["lines"]


async def test_deleting_waits_for_a_turn_and_for_an_unsettled_write(world, serve, courier):
    client = await serve()
    proposal = await client.propose()
    path = f"/v1/conversations/{proposal['conversation']}"
    courier.before = lambda effect: asyncio.sleep(0, Running("job"))
    await client.post(f"/v1/proposals/{proposal['id']}/approve")
    refused = await client.send("DELETE", path)
    assert (refused.status, refused.json["state"]) == (409, "running")
    await world.assistant.resolve(proposal["id"], "succeeded", user=OPERATOR)

    async with client.streamed(
        pause := Pause("Hi."), conversation=proposal["conversation"]
    ) as turn:
        await pause.reached()
        assert (await client.send("DELETE", path)).json["state"] == "busy"
        pause.release()
        await turn.read()
    assert (await client.send("DELETE", path)).status == 204
    (await client.get(path)).problem(404)
    assert (await client.get("/v1/conversations")).json == []
    assert (await client.get(f"/v1/proposals/{proposal['id']}")).json["state"] == "succeeded"


async def test_usage_and_metrics_count_turns_denials_tokens_and_decisions(world, serve):
    client = await serve()
    reply = (await client.ask(look("D3"), move())).json
    world.wait(90)
    await client.post(f"/v1/proposals/{reply['proposals'][0]['id']}/reject")
    await world.uncertain(applied=False)
    world.wait(40)
    days = (await client.get("/v1/usage?days=3", OPERATOR)).json
    total = {name: sum(day[name] for day in days) for name in days[0] if name != "day"}
    assert (len(days), total["turns"], total["denials"], total["decisions"]) == (3, 2, 1, 2)
    assert total["input_tokens"] > reply["usage"]["input_tokens"] > 0
    assert 90 <= total["decision_seconds"] < 150

    text = (await client.get("/metrics", None)).text
    read = {name: float(n) for name, n in re.findall(r"^(recado\S+) (\S+)$", text, re.MULTILINE)}
    assert read['recado_turns_total{ending="needs_approval"}'] == 2
    assert read['recado_denials_total{status="not_found"}'] == 1
    assert read['recado_tokens_total{kind="input"}'] == total["input_tokens"]
    assert read['recado_decision_seconds_bucket{le="60.0"}'] == 1
    assert read['recado_decision_seconds_bucket{le="300.0"}'] == 2
    assert read['recado_unsettled_effects{state="uncertain"}'] == 1
    assert 40 <= read["recado_oldest_uncertain_seconds"] < 100
    assert not re.search("ana|north|reschedule", text)


@pytest.mark.parametrize(
    ("peer", "headers", "anonymous"),
    [
        ("10.1.2.3", {}, 200),
        ("fd00::7", {}, 200),
        ("testclient", {}, 200),
        ("10.1.2.3", {"X-Forwarded-For": "10.1.2.4"}, 401),
        ("127.0.0.1", {"Forwarded": "for=unknown"}, 401),
        ("93.184.216.34", {}, 401),
        ("::ffff:93.184.216.34", {}, 401),
    ],
)
async def test_metrics_need_a_scope_unless_asked_for_from_inside(world, peer, headers, anonymous):
    app = create_app(await world.open(), auth=AUTH)
    transport = httpx2.ASGITransport(app, client=(peer, 1))  # The peer is only a label here.
    async with httpx2.AsyncClient(transport=transport, headers=headers) as client:

        async def status(user=None):
            token = {"Authorization": f"Bearer {AUTH.token(user)}"} if user else {}
            return (await client.get("http://test/metrics", headers=token)).status_code

        assert await status() == anonymous
        assert await status(OPERATOR) == (200 if anonymous == 200 else 403)
        assert await status(User("prometheus", scopes=["recado:metrics"])) == 200


async def test_with_the_store_down_the_service_is_alive_but_not_ready(world, serve):
    client = await serve()
    world.conditions.down = True
    assert (await client.get("/healthz", None)).status == 200
    (await client.get("/readyz", None)).problem(503)
    refused = await client.ask("Hi.")
    assert ("store is down" in refused.problem(503), refused.headers["Retry-After"]) == (False, "1")
    assert "recado_store_up 0.0" in (await client.get("/metrics", None)).text
    world.conditions.down = False
    assert (await client.get("/readyz", None)).status == 200


async def test_daily_quotas_hold_across_replicas_and_restart_the_next_day(world, serve):
    limits = Limits(turns_per_day=5, tokens_per_day=5000)
    one, two = await serve(limits=limits), await serve(limits=limits)
    world.model.steps = ["Hi."] * 20
    answers = await asyncio.gather(*(c.post("/v1/turns", {"text": "hi"}) for c in [one, two] * 6))
    assert sorted(each.status for each in answers) == [200] * 5 + [429] * 7
    assert len((await one.get("/v1/conversations")).json) == 5

    assert (await one.ask("Hi.", text="word " * 2000, user=BOB)).status == 200
    refused = await two.ask("Hi.", text="word " * 2000, user=BOB)
    assert "tokens limit" in refused.problem(429)
    assert 0 < int(refused.headers["Retry-After"]) <= 86400
    world.wait(86400)
    assert [(await two.ask("Hi.", user=user)).status for user in (ANA, BOB)] == [200, 200]


async def test_events_follow_a_users_own_proposals_on_any_replica(world, serve, courier):
    options = {"tool": {"approver": supervisors}}
    one, two = await serve(**options), await serve(**options)
    proposal = await one.propose()

    async def reaches(stream, state):
        while (event := await next_event(stream))["data"] is None or event["data"][
            "state"
        ] != state:
            pass
        assert (event["event"], event["data"]["id"]) == ("proposal", proposal["id"])
        return event

    async with (
        one.request("GET", "/v1/events") as own,
        one.request("GET", "/v1/events", BOB) as neighbours,
        one.request("GET", "/v1/events", OTHER_ANA) as namesakes,
    ):
        await reaches(own, "pending")
        courier.after = raising(ConnectionResetError())
        await two.post(f"/v1/proposals/{proposal['id']}/approve", user=BOSS)
        last = await reaches(own, "uncertain")
        for stream in (neighbours, namesakes):
            await until(stream.content.read_nowait)
            assert stream.content.total_bytes == len("retry: 1000\n\n")

    await world.recover(after=600)  # While nobody listens.
    world.wait(600)
    async with two.request("GET", "/v1/events", headers={"Last-Event-ID": last["id"]}) as again:
        assert (await reaches(again, "succeeded"))["data"]["receipt"].startswith("Moved")
