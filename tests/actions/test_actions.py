"""`Actions` by itself: no model, no lease and no conversation."""

import asyncio

import pytest
from sqlalchemy import text

from recado import Actions, Assistant, ConfigError, Conflict, Handoff, NotFound, Refused
from recado.store.sql import Statement
from recado.testing import Scripted
from tests.kit import (
    ANA,
    BOB,
    BOSS,
    FRIDAY,
    OPERATOR,
    TUESDAY,
    Pause,
    raising,
    states,
    statuses,
    supervisors,
)

MOVE = {"delivery": "D1", "day": TUESDAY}


async def test_a_write_is_proposed_approved_and_run_once_with_no_conversation(world, courier):
    actions = await world.open_actions()
    [proposal] = (await actions.call("reschedule", MOVE, user=ANA)).proposals
    with pytest.raises(NotFound):
        await actions.approve(proposal.id, user=BOB)
    replies = await asyncio.gather(*(actions.approve(proposal.id, user=ANA) for _ in range(5)))
    assert [states(each) for each in replies] == [["succeeded"]] * 5
    assert len(courier.effects) == 1
    assert await world.events(proposal) == ["proposed", "executing", "succeeded"]
    rows = Statement(text("SELECT id FROM recado_conversations"))
    assert await actions.runtime.store.read(lambda tx: tx.rows(rows)) == []


async def test_a_read_takes_two_transactions_a_proposal_three_and_its_approval_three(world):
    actions = Actions(tools=world.courier.tools(), store=world.store)
    async with actions.opened(recovery=False):
        world.conditions.transactions = 0
        await actions.call("get_delivery", {"delivery": "D1"}, user=ANA)
        assert world.conditions.transactions == 2
        [proposal] = (await actions.call("reschedule", MOVE, user=ANA)).proposals
        assert world.conditions.transactions == 2 + 3
        await actions.approve(proposal.id, user=ANA)
        assert world.conditions.transactions == 2 + 3 + 3


async def test_reads_and_denials_are_audited_and_counted(world):
    actions = await world.open_actions()
    own = await actions.call("get_delivery", {"delivery": "D1"}, user=ANA)
    foreign = await actions.call("get_delivery", {"delivery": "D3"}, user=ANA)
    assert (own.calls[0].data["item"], foreign.text) == ("chair", "I could not find that.")
    details = [each.detail for each in await actions.audit(user=OPERATOR) if each.event == "call"]
    assert details == ["success Delivery:D1", "denied: Delivery D3"]
    assert (await actions.usage(user=OPERATOR, days=1))[0].denials == 1


async def test_a_repeated_key_gets_the_first_reply_and_another_call_cannot_use_it(world, courier):
    actions = await world.open_actions(tool={"auto": True})
    first = await actions.call("reschedule", MOVE, user=ANA, key="k")
    assert await actions.call("reschedule", MOVE, user=ANA, key="k") == first
    assert (states(first), len(courier.effects)) == (["succeeded"], 1)
    with pytest.raises(Conflict, match="another request"):
        await actions.call("reschedule", MOVE | {"day": FRIDAY}, user=ANA, key="k")


async def test_a_keyed_call_that_was_cut_short_reports_its_write_and_runs_no_other(world, courier):
    actions = await world.open_actions(tool={"auto": True})
    courier.after = pause = Pause()
    first = asyncio.create_task(actions.call("reschedule", MOVE, user=ANA, key="k"))
    await pause.reached()
    first.cancel()
    await asyncio.wait([first])
    world.wait(6)
    with pytest.raises(Conflict, match="still running"):
        await actions.call("reschedule", MOVE, user=ANA, key="k")
    pause.release()
    await asyncio.gather(*actions.runtime.background.tasks)
    del courier.deliveries["D1"]  # The call would no longer pass the gate.
    assert states(await actions.call("reschedule", MOVE, user=ANA, key="k")) == ["succeeded"]
    assert len(courier.effects) == 1


async def test_a_slow_call_and_its_repeat_make_one_effect(world, courier):
    actions = await world.open_actions(tool={"auto": True})
    courier.checking = pause = Pause()
    slow = asyncio.create_task(actions.call("reschedule", MOVE, user=ANA, key="k"))
    await pause.reached()
    courier.checking = None
    world.wait(6)
    assert states(await actions.call("reschedule", MOVE, user=ANA, key="k")) == ["succeeded"]
    pause.release()
    assert (states(await slow), len(courier.effects)) == (["succeeded"], 1)


async def test_a_keyed_decision_gets_its_first_reply_again(world):
    actions = await world.open_actions()
    [old] = (await actions.call("reschedule", MOVE, user=ANA)).proposals
    amended = await actions.amend(old.id, {"day": FRIDAY}, user=ANA, key="k")
    assert await actions.amend(old.id, {"day": FRIDAY}, user=ANA, key="k") == amended
    assert amended.proposals[0].arguments["day"] == FRIDAY


async def test_an_uncertain_write_blocks_its_repeat_and_is_recovered(world, courier):
    actions = await world.open_actions(tool={"auto": True})
    courier.after = raising(ConnectionResetError())
    [receipt] = (await actions.call("reschedule", MOVE, user=ANA)).receipts
    again = await actions.call("reschedule", MOVE, user=ANA)
    assert (statuses(again), states(again)) == (["blocked"], ["uncertain"])
    await world.recover()
    assert (await actions.receipt(receipt.proposal, user=ANA)).state == "succeeded"
    assert len(courier.effects) == 1


async def test_approvers_are_notified_and_a_hand_off_is_escalated(world, courier):
    heard = []
    hooks = {name: lambda event: heard.append(event) for name in ("notify", "escalate")}
    actions = await world.open_actions(tool={"approver": supervisors}, **hooks)
    [proposal] = (await actions.call("reschedule", MOVE, user=ANA)).proposals
    assert [each.proposal.id for each in heard] == [proposal.id]
    courier.before = raising(Refused("The van is full."))
    assert states(await actions.approve(proposal.id, user=BOSS)) == ["failed"]
    courier.checking = raising(Handoff("She is upset."))
    assert (await actions.call("reschedule", MOVE, user=ANA)).stop_reason == "handoff"
    assert (heard[-1].summary, heard[-1].transcript) == ("She is upset.", [])


async def test_an_assistants_actions_decide_its_proposals_without_its_model(world, courier):
    assistant = await world.open()
    proposal = await world.propose()
    assert states(await assistant.actions.approve(proposal.id, user=ANA)) == ["succeeded"]
    assert (len(world.model.requests), len(courier.effects)) == (1, 1)
    assert (await world.ask("Hello.", text="hi", after=proposal)).receipts == []


def test_an_assistant_and_its_actions_block_on_one_loop(sqlite):
    assistant = Assistant(Scripted("Hello."), store=sqlite)
    with assistant.actions.sync as actions:
        assert actions.proposals(user=ANA) == []
        assert assistant.sync.ask("hi", user=ANA).text == "Hello."
    assert not assistant.is_open


@pytest.mark.parametrize("name", ["", " shop", "a/b", "tienda\n", "x" * 65, 7])
def test_a_name_that_could_not_be_stored_is_refused(name):
    for make in (Actions, lambda **options: Assistant(Scripted(), **options)):
        with pytest.raises(ConfigError, match="A name has"):
            make(name=name)
        assert make(name="shop-2.eu").name == "shop-2.eu"
