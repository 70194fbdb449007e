"""The trail joins everything that led to an effect, and holds nothing that people said."""

import pytest
from sqlalchemy import text

from recado import NotFound, Refused, StoreError, anyone, write
from recado.messages import ToolCall
from recado.store.sql import Statement
from recado.testing import call
from tests.kit import ANA, BOSS, OPERATOR, OTHER_OPERATOR, SECRET, look, move, supervisors


async def test_the_trail_joins_turn_call_proposal_approver_key_and_outcome(world, courier):
    assistant = await world.open(tool={"approver": supervisors})
    reply = await world.ask(look(), ToolCall("call-7", "reschedule", move().arguments))
    await world.approve(reply.proposals[0], BOSS)
    trail = await assistant.audit(user=OPERATOR, conversation=reply.conversation)
    [turn] = {each.turn for each in trail}
    assert turn is not None
    assert [each.tool for each in trail if each.event == "call"] == ["get_delivery"]
    effect = await assistant.audit(user=OPERATOR, proposal=courier.effects[0]["key"])
    assert [(each.event, each.actor) for each in effect] == [
        ("proposed", "ana"),
        ("executing", "boss"),
        ("succeeded", None),
    ]
    assert {(each.turn, each.call, each.tool) for each in effect} == {
        (turn, "call-7", "reschedule")
    }
    assert await assistant.audit(user=OPERATOR, after=trail[0].number, limit=2) == trail[1:3]


async def test_the_trail_holds_no_message_argument_result_or_reason(world):
    @write(allow=anyone, auto=True, trusted=True)
    async def set_password(password: str, accept: bool):
        if not accept:
            raise Refused(password)
        return password

    assistant = await world.open([set_password])
    calls = [call("set_password", password=SECRET, accept=each) for each in (True, False, SECRET)]
    await world.ask(*calls, SECRET, text=SECRET)
    trail = await assistant.audit(user=OPERATOR)
    assert {"succeeded", "failed", "call"} <= {each.event for each in trail}
    assert SECRET not in repr(trail)


async def test_the_trail_is_for_its_own_tenants_operators(world):
    assistant = await world.open()
    proposal = await world.propose()
    with pytest.raises(NotFound):
        await assistant.audit(user=ANA)
    assert await assistant.audit(user=OTHER_OPERATOR) == []
    assert await assistant.audit(user=OTHER_OPERATOR, conversation=proposal.conversation) == []


@pytest.mark.parametrize("sql", ["UPDATE recado_audit SET actor = 'x'", "DELETE FROM recado_audit"])
async def test_the_database_itself_keeps_the_trail_append_only(world, sql):
    assistant = await world.open()
    await world.propose()
    before = await assistant.audit(user=OPERATOR)
    with pytest.raises(StoreError, match="append-only"):
        await world.runtimes[-1].store.write(lambda tx: tx.run(Statement(text(sql))))
    assert await assistant.audit(user=OPERATOR) == before


async def test_calls_are_audited_even_if_the_turn_then_fails_to_store_its_write(world, courier):
    assistant = await world.open(tool={"auto": True})

    def fail_once(result):
        if getattr(result, "state", None) == "pending":
            raise StoreError("The disk is full.")

    world.conditions.before_commit = fail_once
    with pytest.raises(StoreError):
        await world.ask(look("D3"), move())
    await world.close()
    assistant = await world.open()
    assert "denied: Delivery D3" in [each.detail for each in await assistant.audit(user=OPERATOR)]
    assert courier.sent == []
