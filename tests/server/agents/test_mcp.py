import asyncio
import json
import subprocess
import sys
from dataclasses import replace

import jwt
import pytest
from fastapi import FastAPI
from mcp.shared.exceptions import MCPError

from recado import Assistant, ConfigError, Handoff, Limits, anyone, read, scope
from recado.server import JWT, create_app
from recado.testing import Scripted
from tests.kit import (
    ANA,
    BOB,
    BOSS,
    OPERATOR,
    OTHER_ANA,
    TUESDAY,
    Pause,
    raising,
    supervisors,
)
from tests.server.agents.conftest import both_stores
from tests.server.agents.kit import AGENTS, PEOPLE, SECRET, agent, app_for, http, post, use

MOVE = {"delivery": "D1", "day": TUESDAY}
LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
revisions = pytest.mark.parametrize("mode", ["2026-07-28", "legacy"])


@revisions
async def test_an_agent_reads_and_proposes_and_a_person_approves(app, world, courier, mode):
    async with agent(app, mode=mode) as client:
        found = await client.call_tool("get_delivery", {"delivery": "D1"})
        assert json.loads(found.content[0].text) == found.structured_content
        assert found.structured_content["data"]["item"] == "chair"
        proposed = await client.call_tool("reschedule", MOVE)
        proposal = proposed.structured_content["proposal"]
        assert (proposed.is_error, proposal["state"], courier.effects) == (False, "pending", [])
        [waiting] = await world.assistant.proposals("pending", user=ANA)
        assert (waiting.id, waiting.summary) == (proposal["id"], proposal["summary"])

        await post(app, f"/v1/proposals/{waiting.id}/approve")
        now = (await client.call_tool("recado_proposal", {"id": waiting.id})).structured_content
    assert (now["status"], now["data"]) == ("succeeded", {"day": TUESDAY})
    assert (len(courier.effects), world.model.requests) == (1, [])
    assert await world.assistant.conversations(user=ANA) == []


async def test_each_user_is_offered_their_own_tools_and_choices(serve, courier):
    listed = courier.resource(choices=lambda user: courier.deliveries.values())
    app = await serve(courier.tools(listed, allow=scope("move")))
    for user, writes, own in [(ANA, ["reschedule"], ["D1", "D2"]), (BOB, [], ["D3"])]:
        async with agent(app, user) as client:
            offer = await client.list_tools()
        names = ["get_delivery", *writes, "recado_proposal", "recado_choices"]
        assert ([each.name for each in offer.tools], offer.cache_scope) == (names, "private")
        assert [each.name for each in offer.tools if not each.annotations.read_only_hint] == writes
        choices = (await use(app, "recado_choices", user))["data"]
        assert [each["id"] for each in choices["Delivery"]] == own
    assert (await use(app, "reschedule", BOB, delivery="D3", day=TUESDAY))["status"] == "denied"


@revisions
async def test_any_schema_that_a_tool_may_have_can_be_listed(serve, mode):
    schemas = [{}, {"properties": {"x": True}}, {"anyOf": [{"properties": {"x": {}}}]}]
    tools = [
        read(lambda **arguments: None, name=f"raw{number}", allow=anyone, schema=schema)
        for number, schema in enumerate(schemas)
    ]
    async with agent(await serve(tools), mode=mode) as client:
        assert len((await client.list_tools()).tools) == 4


async def test_auto_writes_and_disclosing_reads_wait_for_a_person(serve, courier):
    searched = []

    @read(allow=anyone, discloses=True)
    def search(words: str) -> str:
        searched.append(words)
        return "found"

    app = await serve([*courier.tools(auto=True), search])
    for _ in range(2):
        assert (await use(app, "reschedule", **MOVE))["status"] == "pending"
        id = (await use(app, "search", words="chairs"))["proposal"]["id"]
    assert (courier.effects, searched) == ([], [])
    await post(app, f"/v1/proposals/{id}/approve")
    assert ((await use(app, "recado_proposal", id=id))["data"], searched) == ("found", ["chairs"])


@both_stores
async def test_a_repeated_write_is_one_proposal_on_any_replica(serve, world):
    apps = [await serve(), await serve()]
    repeats = await asyncio.gather(*(use(apps[n % 2], "reschedule", **MOVE) for n in range(6)))
    [id] = {each["proposal"]["id"] for each in repeats}
    await world.assistant.reject(id, user=ANA)
    assert (await use(apps[0], "recado_proposal", id=id))["status"] == "rejected"
    again = await use(apps[1], "reschedule", **MOVE)
    assert (again["status"], again["proposal"]["id"] == id) == ("pending", False)


async def test_an_agent_sees_only_its_own_users_proposals(serve):
    app = await serve(tool={"approver": supervisors})
    id = (await use(app, "reschedule", **MOVE))["proposal"]["id"]
    missing = await use(app, "recado_proposal", id="p_0")
    assert missing["status"] == "not_found"
    for user in (BOB, BOSS, OPERATOR, OTHER_ANA):
        assert await use(app, "recado_proposal", user, id=id) == missing


async def test_the_audit_trail_says_that_an_agent_made_the_call(app, world):
    id = (await use(app, "reschedule", **MOVE))["proposal"]["id"]
    conversation = (await world.assistant.proposal(id, user=ANA)).conversation
    trail = await world.assistant.audit(user=OPERATOR, conversation=conversation)
    assert {"guest", "proposed"} <= {each.event for each in trail}


@revisions
async def test_failures_are_results_and_an_unknown_tool_is_a_protocol_error(app, world, mode):
    async with agent(app, mode=mode) as client:

        async def status(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert result.is_error
            assert "hunter2" not in result.model_dump_json()
            return result.structured_content["status"]

        assert await status("reschedule", **MOVE, approved=True) == "invalid_arguments"
        assert await status("recado_proposal", id=7) == "invalid_arguments"
        world.courier.checking = raising(Handoff("hunter2"))
        assert await status("reschedule", **MOVE) == "refused"
        world.courier.loading = raising(RuntimeError("hunter2"))
        assert await status("get_delivery", delivery="D1") == "not_found"
        world.conditions.down = True
        assert await status("get_delivery", delivery="D1") == "unavailable"
        world.conditions.down = False
        for wrong in (client.call_tool("approve", {}), client.list_tools(cursor="x")):
            with pytest.raises(MCPError) as raised:
                await wrong
            assert raised.value.code == -32602


def ignoring_audiences(request):
    jwt.decode(request.headers["authorization"][7:], SECRET, ["HS256"], {"verify_aud": False})
    return ANA


@pytest.mark.parametrize("auth", [PEOPLE, JWT(secret=SECRET), ignoring_audiences])
async def test_no_token_that_names_the_agents_audience_can_approve(world, courier, auth):
    app = app_for(await world.open(), auth=auth)
    id = (await use(app, "reschedule", **MOVE))["proposal"]["id"]
    both = jwt.encode(
        {"sub": "ana", "tenant": "north", "aud": ["people", "agents"], "exp": 2**32}, SECRET
    )
    for token in (AGENTS.token(ANA), both):
        assert (await post(app, f"/v1/proposals/{id}/approve", token=token)).status_code == 401
    assert courier.effects == []


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("Cookie", "theme=1.2.3; session={}"),
        ("Cookie", 'session="\\145{rest}"'),
        ("X-Token", "{}"),
        ("X-Token", "{signed}.A!BC"),
        ("Authorization", "JWT {}"),
        (None, "?token=%65{rest}"),
    ],
)
async def test_an_agents_token_is_refused_wherever_the_apps_own_login_might_read_it(
    world, courier, header, form
):
    app = app_for(await world.open(), auth=lambda request: ANA)
    path = f"/v1/proposals/{(await use(app, 'reschedule', **MOVE))['proposal']['id']}/approve"
    async with http(app, None) as client:
        for token, status, effects in ((AGENTS.token(ANA), 401, 0), (PEOPLE.token(ANA), 200, 1)):
            text = form.format(token, rest=token[1:], signed=token.rpartition(".")[0])
            sent = client.post(path, headers={header: text}) if header else client.post(path + text)
            assert ((await sent).status_code, len(courier.effects)) == (status, effects)


async def test_mcp_takes_only_its_own_tokens(app):
    both = jwt.encode({"sub": "ana", "aud": ["agents", "people"], "exp": 2**32}, SECRET)
    tokens = [PEOPLE.token(ANA), JWT(secret=SECRET).token(ANA), AGENTS.token(ANA, -1), both, ""]
    for token in tokens:
        async with http(app, token) as client:
            refused = await client.post("/mcp", json=LIST)
        assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")
    assert (await post(app, "/mcp", LIST, token=AGENTS.token(ANA))).status_code == 200


@pytest.mark.parametrize("mcp", [PEOPLE, JWT(secret=SECRET), ignoring_audiences, True, "agents"])
def test_a_set_up_in_which_one_token_could_pass_both_is_refused(mcp):
    with pytest.raises(ConfigError, match="audience of its own"):
        create_app(Assistant(Scripted()), auth=PEOPLE, mcp=mcp)


async def test_mcp_is_off_unless_configured(world):
    app = create_app(await world.open(), auth=PEOPLE)
    assert (await post(app, "/mcp", LIST)).status_code == 404


def test_the_extra_is_needed_only_when_mcp_is_on():
    program = f"""
import sys
sys.modules.update(mcp=None, mcp_types=None, ag_ui=None)
from recado import Assistant, server, testing
assistant, auth = Assistant(testing.Scripted()), server.JWT(secret={SECRET!r})
print(server.create_app(assistant, auth=auth).title)
server.create_app(assistant, auth=auth, mcp=server.JWT(secret={SECRET!r}, audience="agents"))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "Recado\n"
    assert "ConfigError" in done.stderr
    assert "'.[mcp]'" in done.stderr


@revisions
async def test_it_works_when_mounted(courier, store, mode):
    assistant, site = Assistant(Scripted(), tools=courier.tools(), store=store), FastAPI()
    site.mount("/help", app_for(assistant))
    before = asyncio.all_tasks()
    async with agent(site, mode=mode, path="/help/mcp") as client:
        assert not (await client.call_tool("reschedule", MOVE)).is_error
    [holder] = [t for t in asyncio.all_tasks() - before if t.get_coro().__name__ == "hold"]
    holder.cancel()  # As the site's event loop does when it ends.
    await asyncio.wait([holder])


async def test_the_door_limits_an_agent_without_locking_its_user_out(serve):
    app = await serve(limits=Limits(burst=4, requests_per_second=0.001, body_size=1000))
    async with http(app, AGENTS.token(ANA)) as client:
        foreign = await client.post("/mcp", json=LIST, headers={"Origin": "https://other.example"})
        assert foreign.status_code == 403
        assert (await client.post("/mcp", json=LIST | {"x": "x" * 1000})).status_code == 413
        assert (await client.get("/mcp")).status_code == 405
        cut = await client.post("/mcp", content="{", headers={"Content-Type": "application/json"})
        assert cut.json()["error"]["code"] == -32700
        statuses = [(await client.post("/mcp", json=LIST)).status_code for _ in range(3)]
    assert statuses == [200, 200, 429]
    assert (await post(app, "/v1/calls", {"tool": "get_delivery"})).status_code == 200


async def test_open_calls_are_limited(serve, courier):
    app, courier.loading = await serve(limits=Limits(open_turns=1)), Pause()
    first = asyncio.create_task(use(app, "get_delivery", delivery="D1"))
    await courier.loading.reached()
    assert (await use(app, "get_delivery", delivery="D1"))["status"] == "unavailable"
    courier.loading.release()
    assert (await first)["status"] == "success"


async def test_a_client_with_no_token_is_told_where_to_log_in(world):
    tokens = JWT(secret=SECRET, issuer="https://id.example", audience="http://test/help/mcp")
    site = FastAPI()
    site.mount("/help", app_for(await world.open(), mcp=tokens))
    async with http(site, None) as client:
        challenge = (await client.post("/help/mcp", json=LIST)).headers["www-authenticate"]
        assert (await client.get(challenge.split('"')[1])).json() == {
            "resource": "http://test/help/mcp",
            "authorization_servers": ["https://id.example"],
        }


async def test_rights_are_those_of_whoever_approves(serve, world, courier):
    app = await serve(tool={"allow": scope("move")})
    id = (await use(app, "reschedule", **MOVE))["proposal"]["id"]
    await post(app, f"/v1/proposals/{id}/approve", user=replace(ANA, scopes=()))
    assert ((await use(app, "recado_proposal", id=id))["status"], courier.effects) == ("denied", [])
