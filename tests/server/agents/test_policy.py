"""Caps, several approvers and reasons over HTTP, AG-UI and MCP."""

from recado import Cap, requester
from tests.kit import BOB, BOSS, OTHER_ANA, TUESDAY, move, supervisors
from tests.server.agents.kit import post, run, use, yes

MOVE = {"delivery": "D1", "day": TUESDAY}


async def test_http_approves_several_and_passes_a_cap_on_with_a_reason(serve, world, courier):
    app = await serve(tool={"caps": [Cap(1, beyond=supervisors)]})
    ids = [each.id for each in (await world.ask([move("D1"), move("D2")])).proposals]
    for stranger in (BOB, OTHER_ANA):
        refused = await post(app, "/v1/proposals/approve", user=stranger, body={"ids": ids})
        assert (refused.status_code, courier.effects) == (404, [])
    reply = (await post(app, "/v1/proposals/approve", body={"ids": ids})).json()
    [waiting] = reply["proposals"]
    assert [each["state"] for each in reply["receipts"]] == ["succeeded"]
    assert (waiting["approved_by"], waiting["awaiting"]) == (["ana"], ["supervisors"])
    assert (waiting["caps"][0]["total"], waiting["caps"][0]["limit"]) == ("1", "1")
    body = {"reason": "No van."}
    declined = await post(app, f"/v1/proposals/{ids[1]}/reject", user=BOSS, body=body)
    assert declined.json()["text"].endswith("Reason: No van.")


async def test_an_ag_ui_resume_gives_only_the_requesters_approval(serve, world, courier):
    app = await serve(tool={"approver": [requester, supervisors]})
    world.model.then(move())
    [id] = (await run(app, "move it")).ids
    for _ in range(2):
        resumed = await run(app, resume=[yes(id)])
        assert (resumed.outcome, resumed.statuses, courier.effects) == ("success", ["pending"], [])
    await world.assistant.approve(id, user=BOSS)
    assert len(courier.effects) == 1


async def test_an_mcp_agent_is_told_what_is_left_and_who_is_awaited(serve):
    app = await serve(tool={"caps": [Cap(0, beyond=supervisors)]})
    answer = await use(app, "reschedule", **MOVE)
    assert "Still available: 0." in answer["message"]
    assert answer["proposal"]["awaiting"] == ["requester", "supervisors"]
