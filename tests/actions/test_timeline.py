"""Finding turns and decisions, and the context that an approver gets."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from recado import BadInput, Handoff, NotFound, Refused
from tests.kit import (
    ANA,
    BOB,
    BOSS,
    OPERATOR,
    OTHER_BOSS,
    OTHER_OPERATOR,
    TUESDAY,
    look,
    move,
    raising,
)

MOVE = {"delivery": "D1", "day": TUESDAY}


def supervisors(user, proposal):
    """Moves need
    a supervisor.

    This is for developers.
    """
    return "supervise" in user.scopes


async def test_each_filter_finds_whole_turns_and_they_combine(world):
    assistant = await world.open()
    moved = await world.propose()
    await world.approve(moved)
    bobs = (await world.ask(look("D3"), "Monday.", user=BOB)).conversation
    world.wait(2 * 86400)
    lamp = (await world.ask(look("D2"), "Monday.")).conversation

    async def found(user=OPERATOR, **wanted):
        return [it.events[0].conversation for it in await assistant.timeline(user=user, **wanted)]

    assert await found() == [lamp, bobs, moved.conversation]
    assert await found(requester="ana") == [lamp, moved.conversation]
    assert await found(tool="get_delivery") == [lamp, bobs]
    assert await found(tool="get_delivery", requester="bob") == await found(resource="D3") == [bobs]
    assert await found(day=(datetime.now(UTC) + timedelta(2)).date()) == [lamp]
    assert await found(OTHER_OPERATOR) == await found(outcome="failed") == []
    [entry] = await assistant.timeline(user=OPERATOR, outcome="succeeded", resource="D1")
    assert (entry.events[0].event, entry.proposals[0].summary) == ("model", moved.summary)
    [first] = await assistant.timeline(user=OPERATOR, tool="get_delivery", limit=1)
    assert await found(tool="get_delivery", before=first.number) == [bobs]
    with pytest.raises(BadInput):
        await found(day="today")
    with pytest.raises(NotFound):
        await found(ANA)


@pytest.mark.parametrize("opening", ["open", "open_actions"])
async def test_a_refusals_reason_is_kept_out_of_the_trail_and_goes_with_what_was_said(
    world, opening
):
    assistant = await getattr(world, opening)()
    world.courier.checking = raising(Refused("Not on Tuesdays."))
    await assistant.call("reschedule", MOVE, user=ANA)
    [entry] = await assistant.timeline(user=OPERATOR, outcome="refused")
    assert list(entry.refusals.values()) == ["Not on Tuesdays."]
    assert "Tuesdays" not in repr(await assistant.audit(user=OPERATOR))
    world.wait(5)
    await assistant.prune(0)
    assert [it.refusals for it in await assistant.timeline(user=OPERATOR)] == [{}]


async def test_usage_counts_the_turns_and_denials_that_the_timeline_shows(world):
    assistant = await world.open()
    await world.approve(await world.propose())
    await world.ask(look("D3"), "Sorry.")
    world.courier.checking = raising(Handoff())
    await world.ask(move("D2"))
    days, turns = await assistant.usage(user=OPERATOR), await assistant.timeline(user=OPERATOR)
    denied = await assistant.timeline(user=OPERATOR, outcome="denied")
    assert (sum(it.turns for it in days), sum(it.denials for it in days)) == (3, 1)
    assert (len(turns), len(denied)) == (3, 1)
    tokens = sum(e.input_tokens or 0 for it in turns for e in it.events if e.event == "model")
    assert sum(it.input_tokens for it in days) == tokens > 0
    assert sum(it.unpriced_tokens - it.output_tokens for it in days) == tokens


async def test_an_approver_is_briefed_while_it_awaits_them_and_that_is_audited(world):
    resource = world.courier.resource(show=lambda it: {"item": it.item})
    assistant = await world.open(world.courier.tools(resource, approver=supervisors))
    earlier = await world.propose("D2")
    reply = await world.ask("Sorry to hear it.", text="I am in hospital")
    [proposal] = (await world.ask(move(), after=reply)).proposals
    await world.ask("Soon.", text="said afterwards", after=reply)
    briefing = await assistant.briefing(proposal.id, user=BOSS)
    assert [it.text for it in briefing.said] == ["I am in hospital", "move it"]
    assert [(it.label, it.data) for it in briefing.resources] == [("D1", {"item": "chair"})]
    assert briefing.rule == "Moves need a supervisor."
    assert [it.id for it in briefing.recent] == [earlier.id]
    assert (await assistant.briefing(proposal.id, user=OPERATOR)).said == []
    trail = await assistant.audit(user=OPERATOR)
    assert [(it.actor, it.detail) for it in trail if it.event == "read"] == [("boss", proposal.id)]
    assert "hospital" not in repr(trail)
    for user in (BOB, OTHER_BOSS):
        with pytest.raises(NotFound):
            await assistant.briefing(proposal.id, user=user)
    await assistant.reject(proposal.id, user=BOSS)
    with pytest.raises(NotFound):
        await assistant.briefing(proposal.id, user=BOSS)


async def test_a_resource_without_show_gives_only_its_label_and_an_outage_gives_none(world):
    actions = await world.open_actions(tool={"approver": supervisors})
    [proposal] = (await actions.call("reschedule", MOVE, user=ANA)).proposals
    [shown] = (await actions.briefing(proposal.id, user=BOSS)).resources
    assert (shown.label, shown.data) == ("D1", None)
    world.courier.loading = raising(ConnectionError())
    assert (await actions.briefing(proposal.id, user=BOSS)).resources is None


async def test_approvers_look_back_over_their_own_decisions(world):
    assistant = await world.open(tool={"approver": supervisors})
    chair, lamp = await world.propose("D1"), await world.propose("D2")
    await assistant.briefing(chair.id, user=BOSS)
    await assistant.reject(lamp.id, user=BOSS)
    await assistant.approve(chair.id, user=BOSS)
    made = await assistant.decisions(user=BOSS)
    assert [(it.verdict, it.proposal.id, it.proposal.state) for it in made] == [
        ("approved", chair.id, "succeeded"),
        ("rejected", lamp.id, "rejected"),
    ]
    assert await assistant.decisions(user=BOSS, before=made[0].number) == made[1:]
    for user in (OTHER_BOSS, replace(BOSS, id="other")):
        assert await assistant.decisions(user=user) == []


@pytest.mark.parametrize(
    ("done", "receipt"),
    [
        ("Moved the {delivery.item}.", "Moved the chair."),
        ("Moved to {result.day}.", "A person has checked, and your request was carried out."),
    ],
)
async def test_the_receipt_of_a_write_that_was_resolved_by_hand_is_a_statement(
    world, done, receipt
):
    assistant = await world.open(tool={"done": done})
    proposal = await world.uncertain(applied=True)
    assert (await assistant.resolve(proposal.id, "succeeded", user=OPERATOR)).text == receipt
