"""Somebody else's agent, and the approvals that its host relays."""

import asyncio
import json
from dataclasses import replace

import pytest

from tests.kit import ANA, BOSS, FRIDAY, OTHER_ANA, TUESDAY, statuses, supervisors

MOVE = {"delivery": "D1", "day": TUESDAY}
EDITED = MOVE | {"day": FRIDAY}


@pytest.fixture
def guest(world):
    """A new one each time, as a host that resumes in another process has."""
    return lambda user=ANA, thread="t", **more: world.assistant.guest(
        user=user, thread=thread, **more
    )


async def paused(guest, call_id="c1", **options):
    [proposal] = (await guest(**options).call("reschedule", MOVE, call_id=call_id)).proposals
    return proposal


async def approved(guest, arguments=MOVE, call_id="c1", shown=None, **options):
    return await guest(**options).relay_approval(
        "reschedule", arguments, call_id=call_id, shown=shown
    )


async def test_it_is_offered_the_tools_that_its_user_may_use(world, guest):
    await world.open_actions(tool={"allow": lambda user: user == ANA})
    assert [each.name for each in await guest().tools()] == ["get_delivery", "reschedule"]
    [only] = await guest(BOSS).tools()
    assert (only.description, [*only.schema["properties"]]) == ("Look up a delivery.", ["delivery"])


@pytest.mark.parametrize("thread", ["t", None])
async def test_a_relayed_approval_runs_the_write_once(world, courier, guest, thread):
    await world.open_actions()
    twins = await asyncio.gather(*(paused(guest, thread=thread) for _ in range(4)))
    assert len({each.id for each in twins}) == 1
    replies = await asyncio.gather(*(approved(guest, thread=thread) for _ in range(4)))
    replies += [await guest(thread=thread).call("reschedule", MOVE, call_id="c1")]
    [told] = {each.calls[0].for_model for each in replies}
    assert (json.loads(told)["status"], json.loads(told)["data"]) == ("succeeded", {"day": TUESDAY})
    assert len(courier.effects) == 1


@pytest.mark.parametrize(
    "other", [{"call_id": "c2"}, {"thread": "u"}, {"arguments": EDITED}, {"user": OTHER_ANA}]
)
async def test_an_approval_of_anything_else_only_proposes(world, courier, guest, other):
    await world.open_actions(tool={"auto": True})
    await paused(guest)
    reply = await approved(guest, trusted=True, **other)
    status = "not_found" if "user" in other else "pending"
    assert (statuses(reply), courier.effects) == ([status], [])


async def test_a_relayed_approval_does_not_stand_for_a_supervisors(world, courier, guest):
    actions = await world.open_actions(tool={"approver": supervisors})
    proposal = await paused(guest)
    assert (statuses(await approved(guest)), courier.effects) == (["pending"], [])
    await actions.approve(proposal.id, user=BOSS)
    assert (statuses(await approved(guest)), len(courier.effects)) == (["succeeded"], 1)


async def test_an_edit_pauses_again_and_the_old_approval_does_not_cover_it(world, courier, guest):
    await world.open_actions()
    old = await paused(guest)
    edits = [await guest().relay_edit("reschedule", EDITED, call_id="c1") for _ in range(2)]
    [new] = {each.proposals[0].id for each in edits}
    assert await world.state(old) == "superseded"
    for late in (await approved(guest), await approved(guest, EDITED, shown=old.id)):
        assert ([each.id for each in late.proposals], courier.effects) == ([new], [])
    assert statuses(await approved(guest, EDITED)) == ["succeeded"]
    assert [each["day"] for each in courier.effects] == [FRIDAY]


async def test_an_edit_that_the_gate_refuses_leaves_the_proposal(world, guest):
    await world.open_actions()
    proposal = await paused(guest)
    reply = await approved(guest, MOVE | {"delivery": "D3"})
    assert (statuses(reply), reply.proposals) == (["not_found"], [proposal])


async def test_what_was_amended_and_approved_in_the_inbox_is_the_calls_result(
    world, courier, guest
):
    actions = await world.open_actions()
    [new] = (await actions.amend((await paused(guest)).id, EDITED, user=ANA)).proposals
    await actions.approve(new.id, user=ANA)
    for arguments in (MOVE, MOVE | {"delivery": "D2"}):
        [made] = (await approved(guest, arguments)).calls
        assert (made.status, made.arguments) == ("succeeded", EDITED)
    assert len(courier.effects) == 1


async def test_a_rejected_or_expired_call_never_runs(world, courier, guest):
    await world.open_actions()
    await paused(guest)
    assert statuses(await guest().relay_rejection("reschedule", MOVE, call_id="c1")) == ["rejected"]
    assert statuses(await approved(guest)) == ["rejected"]
    await paused(guest, "c2")
    world.wait(1000)
    assert (statuses(await approved(guest, call_id="c2")), courier.effects) == (["expired"], [])


async def test_new_terms_are_not_approved_by_repeating_the_old_approval(world, courier, guest):
    tools, fee = courier.tools(), [5]
    tools[1].quote(lambda: fee[0])
    await world.open_actions(tools)
    await paused(guest)
    fee[0] = 50
    assert [statuses(await approved(guest)) for _ in range(2)] == [["stale"]] * 2
    assert ((await paused(guest, "c2")).quote, courier.effects) == (50, [])
    assert len(await world.assistant.proposals("pending", user=ANA)) == 1
    assert statuses(await approved(guest, call_id="c2")) == ["succeeded"]


async def test_a_trusted_guest_acts_unasked_until_its_thread_reads_untrusted_text(
    world, courier, guest
):
    await world.open_actions(tool={"auto": True, "trusted": True})
    for _ in range(2):
        reply = await guest(trusted=True).call("reschedule", MOVE, call_id="c1")
        assert (statuses(reply), len(courier.effects)) == (["succeeded"], 1)
    await guest(trusted=True).call("get_delivery", {"delivery": "D1"})
    await paused(guest, "c2", trusted=True)
    assert len(courier.effects) == 1


async def test_only_a_stored_receipt_supports_a_report_of_a_change(world, guest):
    actions, said = await world.open_actions(), "I have moved your delivery to Tuesday."
    agent = guest()
    [proposal] = (await agent.call("reschedule", MOVE, call_id="c1")).proposals
    assert await agent.review(said, known=['{"status": "succeeded"}', said])
    assert await agent.review("Shall I move it?") is None
    await actions.approve(proposal.id, user=ANA)
    assert await agent.review(said) is None
    assert await guest().review(said, calls=["c1"]) is None
    assert await guest(thread="u").review(said, calls=["c1"])
    assert await guest(replace(ANA, id="bob")).review(said, calls=["c1"])
