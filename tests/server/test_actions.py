"""An `Actions` is served, checked and drilled like an assistant, with no model."""

import pytest

from recado import Actions
from recado.server import JWT, create_app
from recado.testing import call
from recado.testing.checks import check
from recado.testing.drills import NotApplicable, drills
from tests.kit import ANA, OPERATOR, TUESDAY, Courier
from tests.server.agents.kit import http

SECRET = "a-secret-that-is-long-enough-for-hs256"
PEOPLE, AGENTS = JWT(secret=SECRET, audience="people"), JWT(secret=SECRET, audience="agents")
MOVE = {"delivery": "D1", "day": TUESDAY}


@pytest.fixture
def own_courier(tmp_path):
    return Courier(tmp_path / "ledger.jsonl")


@pytest.fixture
def actions(own_courier):
    return Actions(tools=own_courier.tools(), store="sqlite:///:memory:")


async def test_an_agents_proposal_is_approved_in_the_inbox_and_audited(actions, own_courier):
    app = create_app(actions, auth=PEOPLE, mcp=AGENTS)
    params = {"name": "reschedule", "arguments": MOVE}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    async with actions, http(app, PEOPLE.token(ANA)) as ana:
        async with http(app, AGENTS.token(ANA)) as agent:
            await agent.post("/mcp", json=request, headers={"Accept": "application/json"})
        [pending] = (await ana.get("/v1/proposals?state=pending")).json()
        reply = (await ana.post(f"/v1/proposals/{pending['id']}/approve")).json()
        assert (reply["receipts"][0]["state"], len(own_courier.effects)) == ("succeeded", 1)
        assert (await ana.post("/v1/turns", json={"text": "hi"})).status_code == 404
        assert "recado_decision_seconds_count 1" in (await ana.get("/metrics")).text
        async with http(app, PEOPLE.token(OPERATOR)) as operator:
            events = {each["event"] for each in (await operator.get("/v1/audit")).json()}
        assert events == {"proposed", "guest", "turn", "executing", "succeeded"}


async def test_it_is_checked_and_drilled(actions, own_courier):
    assert [each.tool for each in check(actions).tools] == ["get_delivery", "reschedule"]
    passed = []
    for drill in drills(call("reschedule", **MOVE)):
        try:
            await drill.run(actions, user=ANA, effects=lambda: len(own_courier.effects))
            passed.append(drill.name)
        except NotApplicable:
            assert "change" in drill.name or drill.name == "split_request"
    assert {"double_approval", "crash", "injected_instruction"} <= {*passed}
