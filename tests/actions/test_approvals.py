"""What was approved is what runs: once, for the right person, in time, on the same resource."""

import asyncio
from dataclasses import replace
from datetime import date

import pytest

from recado import Conflict, Effect, NotFound, Refused, Stale, anyone, scope, write
from recado.testing import call
from tests.kit import (
    ANA,
    BOB,
    BOSS,
    FRIDAY,
    OPERATOR,
    OTHER_ANA,
    OTHER_BOSS,
    OTHER_OPERATOR,
    TUESDAY,
    Pause,
    assert_valid_history,
    move,
    raising,
    states,
    statuses,
    supervisors,
)


async def conflict(awaitable):
    with pytest.raises(Conflict) as lost:
        await awaitable
    return lost.value.state


async def test_the_first_decision_stands(world, courier):
    assistant = await world.open()
    rejected, approved = await world.propose("D1"), await world.propose("D2")
    assert states(await assistant.reject(rejected.id, user=ANA)) == ["rejected"]
    assert await conflict(world.approve(rejected)) == "rejected"
    await world.approve(approved)
    assert await conflict(assistant.reject(approved.id, user=ANA)) == "succeeded"
    assert [each["delivery"] for each in courier.effects] == ["D2"]


async def test_a_rejection_during_the_approvals_checks_wins(world, courier):
    assistant = await world.open()
    proposal = await world.propose()
    courier.checking = checking = Pause()
    approval = asyncio.create_task(world.approve(proposal))
    await checking.reached()
    await assistant.reject(proposal.id, user=ANA)
    checking.release()
    assert await conflict(approval) == "rejected"
    assert courier.sent == []


async def test_of_two_decisions_at_once_exactly_one_wins(world, courier):
    one, other = await world.open(), await world.open()
    for _ in range(5):
        proposal = await world.propose()
        approval, rejection = await asyncio.gather(
            one.approve(proposal.id, user=ANA),
            other.reject(proposal.id, user=ANA),
            return_exceptions=True,
        )
        assert isinstance(approval, Conflict) != isinstance(rejection, Conflict)
        effects = [each for each in courier.effects if each["key"] == proposal.id]
        assert len(effects) == isinstance(rejection, Conflict)


async def test_approving_again_returns_the_same_receipt(world, courier):
    await world.open()
    proposal = await world.propose()
    first, second = await world.approve(proposal), await world.approve(proposal)
    assert (states(first), first.receipts) == (["succeeded"], second.receipts)
    assert courier.effects == [{"key": proposal.id, "delivery": "D1", "day": TUESDAY}]


async def test_fifty_approvals_at_once_share_one_effect_and_its_receipt(world, courier):
    await world.open()
    proposal = await world.propose()
    courier.before = lambda _: asyncio.sleep(0.05)
    replies = await asyncio.gather(*(world.approve(proposal) for _ in range(50)))
    assert [states(reply) for reply in replies] == [["succeeded"]] * 50
    assert len(courier.effects) == 1
    assert len(world.model.requests) == 2  # Only the winner's turn goes on.


@pytest.mark.parametrize("stranger", [BOB, BOSS, OTHER_ANA, OTHER_OPERATOR])
async def test_a_stranger_can_neither_decide_read_nor_continue(world, courier, stranger):
    assistant = await world.open()
    proposal = await world.propose()
    for attempt in (
        lambda: assistant.approve(proposal.id, user=stranger),
        lambda: assistant.reject(proposal.id, user=stranger),
        lambda: assistant.amend(proposal.id, {"day": FRIDAY}, user=stranger),
        lambda: assistant.resolve(proposal.id, "failed", user=stranger),
        lambda: assistant.proposal(proposal.id, user=stranger),
        lambda: assistant.history(proposal.conversation, user=stranger),
        lambda: assistant.ask("yes", proposal.conversation, user=stranger),
    ):
        with pytest.raises(NotFound):
            await attempt()
    await world.ask("Hello.", text="yes", user=stranger, shown=proposal.id)
    assert await assistant.proposals(user=stranger) == []
    assert (await world.state(proposal), courier.sent) == ("pending", [])


async def test_only_the_stored_proposal_runs(world, courier):
    assistant = await world.open()
    proposal = await world.propose()
    for extra in ({"arguments": {"day": FRIDAY}}, {"history": []}, {"approved": True}):
        with pytest.raises(TypeError):
            await assistant.approve(proposal.id, user=ANA, **extra)
        with pytest.raises(TypeError):
            await assistant.ask("go", proposal.conversation, user=ANA, **extra)
    flagged = await assistant.call("reschedule", {**proposal.arguments, "approved": True}, user=ANA)
    assert statuses(flagged) == ["invalid_arguments"]
    proposal.arguments["day"] = FRIDAY
    await world.approve(proposal)
    assert [each["day"] for each in courier.effects] == [TUESDAY]


async def test_expiry_holds_before_any_sweep(world, courier):
    assistant = await world.open()
    proposal = await world.propose()
    world.wait(901)
    assert await world.state(proposal) == "expired"
    assert [each.state for each in await assistant.proposals(user=ANA)] == ["expired"]
    assert await assistant.proposals("pending", user=ANA) == []
    assert await conflict(world.approve(proposal)) == "expired"
    assert await conflict(assistant.amend(proposal.id, {}, user=ANA)) == "expired"
    assert await conflict(assistant.reject(proposal.id, user=ANA)) == "expired"
    assert courier.sent == []


async def test_a_proposal_that_expires_during_the_checks_does_not_run(world, courier):
    await world.open()
    proposal = await world.propose()

    async def slowly():
        world.wait(901)

    courier.checking = slowly
    assert await conflict(world.approve(proposal)) == "expired"
    assert courier.sent == []


@pytest.mark.parametrize(
    ("change", "state"),
    [({"version": 2}, "stale"), ({"customer": "bob"}, "denied"), (None, "stale")],
    ids=["changed", "new owner", "gone"],
)
async def test_a_resource_that_changed_is_left_alone(world, courier, change, state):
    await world.open()
    proposal = await world.propose()
    courier.deliveries["D1"] = change and replace(courier.deliveries["D1"], **change)
    reply = await world.approve(proposal)
    assert (states(reply), courier.sent) == ([state], [])
    assert reply.text.startswith(reply.receipts[0].text)
    assert len(reply.proposals) == (change == {"version": 2})


async def test_without_a_version_a_changed_summary_is_stale(world, courier):
    await world.open(courier.tools(courier.resource(version=None)))
    proposal = await world.propose()
    courier.deliveries["D1"].item = "piano"
    assert (states(await world.approve(proposal)), courier.sent) == (["stale"], [])


async def test_withdrawn_rights_deny(world, courier):
    await world.open(tool={"allow": scope("move")})
    reply = await world.approve(await world.propose(), replace(ANA, scopes=()))
    assert (states(reply), courier.sent) == (["denied"], [])


async def test_a_supervisor_cannot_approve_for_a_requester_who_lost_the_right(world, courier):
    await world.open(
        tool={"allow": scope("move"), "approver": supervisors},
        refresh_user=lambda user: replace(user, scopes=()),
    )
    reply = await world.approve(await world.propose(), replace(BOSS, scopes=["supervise", "move"]))
    assert (states(reply), courier.sent) == (["denied"], [])


async def test_a_rule_that_refuses_by_now_fails_with_its_reason(world, courier):
    await world.open()
    proposal = await world.propose()
    courier.checking = raising(Refused("The van is full."))
    reply = await world.approve(proposal)
    assert (states(reply), courier.sent) == (["failed"], [])
    assert "The van is full." in reply.text


async def test_changed_terms_are_stale_and_offered_anew(world, courier):
    tools, fees = courier.tools(), [5]
    tools[1].quote(lambda: fees[-1])
    await world.open(tools)
    proposal = await world.propose()
    fees.append(9)
    reply = await world.approve(proposal)
    assert (states(reply), reply.proposals[0].quote, courier.sent) == (["stale"], 9, [])
    assert states(await world.approve(reply.proposals[0])) == ["succeeded"]


@pytest.mark.parametrize(("error", "state"), [(Refused("No."), "failed"), (Stale(), "stale")])
async def test_a_refusal_by_the_service_settles_and_frees_the_resource(world, error, state):
    await world.open()
    world.courier.before = raising(error)
    assert states(await world.approve(await world.propose())) == [state]
    world.courier.before = None
    assert states(await world.approve(await world.propose())) == ["succeeded"]


async def test_a_hook_that_is_unavailable_leaves_the_proposal_pending(world, courier):
    await world.open()
    proposal = await world.propose()
    courier.loading = raising(ConnectionError())
    reply = await world.approve(proposal)
    assert (reply.status, courier.sent) == ("needs_approval", [])
    assert "not answering" in reply.text
    courier.loading = None
    assert states(await world.approve(proposal)) == ["succeeded"]


@pytest.mark.parametrize("deploy", ["removed", "changed"])
async def test_a_deploy_makes_a_pending_proposal_stale(world, courier, deploy):
    await world.open()
    proposal = await world.propose()

    @write(confirm="Move {delivery.item} to {day}?")
    async def reschedule(delivery: courier.resource(), day: date, hour: int, effect: Effect):
        return courier.apply(effect)

    await world.open([reschedule] if deploy == "changed" else [])
    assert (states(await world.approve(proposal)), courier.effects) == (["stale"], [])


async def test_a_reworded_description_changes_nothing(world):
    await world.open()
    proposal = await world.propose()
    await world.open(tool={"description": "Pick a new day."})
    assert states(await world.approve(proposal)) == ["succeeded"]


async def test_a_second_proposal_on_a_resource_waits_and_is_then_stale(world, courier):
    await world.open()
    first, second = await world.propose(), await world.propose(day=FRIDAY)
    courier.after = sending = Pause()
    approval = asyncio.create_task(world.approve(first))
    await sending.reached()
    courier.after = None
    waiting = asyncio.create_task(world.approve(second))
    done, _ = await asyncio.wait([waiting], timeout=0.1)
    courier.deliveries["D1"].version += 1
    sending.release()
    assert (done, states(await approval), states(await waiting)) == (
        set(),
        ["succeeded"],
        ["stale"],
    )
    assert len(courier.effects) == 1


@pytest.mark.parametrize(("settles", "state"), [(True, "stale"), (False, "pending")])
async def test_checks_that_another_write_overtook_are_repeated(world, courier, settles, state):
    await world.open()
    first, second = await world.propose(), await world.propose(day=FRIDAY)
    courier.checking = checking = Pause()
    overtaken = asyncio.create_task(world.approve(second))
    await checking.reached()
    courier.checking, courier.after = None, None if settles else raising(TimeoutError())
    await world.approve(first)
    courier.deliveries["D1"].version += 1
    checking.release()
    await overtaken
    assert (await world.state(second), len(courier.effects)) == (state, 1)


async def test_a_supervisor_gets_just_the_receipt_while_the_requester_chats(world, courier):
    assistant = await world.open(tool={"approver": supervisors})
    proposal = await world.propose()
    assert (await world.approve(proposal)).status == "needs_approval"
    thinking = Pause("About your private matter.")
    chat = asyncio.create_task(world.ask(thinking, text="a private matter", after=proposal))
    await thinking.reached()
    assert [each.id for each in await assistant.proposals(user=BOSS)] == [proposal.id]
    with pytest.raises(NotFound):
        await world.approve(proposal, OTHER_BOSS)
    assert courier.sent == []

    reply = await world.approve(proposal, BOSS)
    assert (states(reply), reply.text, reply.calls) == (["succeeded"], reply.receipts[0].text, [])
    with pytest.raises(NotFound):
        await assistant.history(reply.conversation, user=BOSS)
    thinking.release()
    assert (await chat).text == "About your private matter."
    assert states(await world.ask("Hi.", text="any news?", after=proposal)) == ["succeeded"]
    assert_valid_history(world.model.requests[-1])
    assert [each.user for each in courier.sent] == [ANA]


async def test_an_approver_rule_that_raises_denies(world, courier):
    await world.open(tool={"approver": lambda user, proposal: 1 / 0})
    with pytest.raises(NotFound):
        await world.approve(await world.propose(), BOSS)
    assert courier.sent == []


async def test_an_operator_may_read_a_proposal_but_not_approve_it(world):
    assistant = await world.open()
    proposal = await world.propose()
    assert (await assistant.proposal(proposal.id, user=OPERATOR)).state == "pending"
    with pytest.raises(NotFound):
        await world.approve(proposal, OPERATOR)


async def test_amending_supersedes_and_only_the_new_arguments_run(world, courier):
    assistant = await world.open()
    old = await world.propose()
    [new] = (await assistant.amend(old.id, {"day": FRIDAY}, user=ANA)).proposals
    assert "Friday" in new.summary
    assert await conflict(world.approve(old)) == "superseded"
    assert states(await world.ask("Anything else?", text="yes", after=old)) == ["succeeded"]
    assert courier.effects == [{"key": new.id, "delivery": "D1", "day": FRIDAY}]
    assert [each["arguments"]["day"] for each in world.model.results] == [FRIDAY]


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({"delivery": "D3"}, "not_found"),
        ({"day": 3.5}, "invalid_arguments"),
        ({"approved": True}, "invalid_arguments"),
        ({"day": FRIDAY}, "refused"),
    ],
)
async def test_an_amendment_that_the_gate_stops_leaves_the_old_proposal(world, changes, status):
    assistant = await world.open()
    old = await world.propose()
    world.courier.checking = raising(Refused("Not on Fridays."))
    assert statuses(await assistant.amend(old.id, changes, user=ANA)) == [status]
    assert [(p.id, p.state) for p in await assistant.proposals(user=ANA)] == [(old.id, "pending")]


async def test_an_amendment_onto_an_unsettled_resource_is_blocked(world):
    assistant = await world.open()
    await world.uncertain(applied=True)
    old = await world.propose("D2")
    assert statuses(await assistant.amend(old.id, {"delivery": "D1"}, user=ANA)) == ["blocked"]
    assert await world.state(old) == "pending"


async def test_an_amendment_that_is_not_json_is_the_callers_error(world):
    assistant = await world.open()
    with pytest.raises(ValueError, match="must be JSON"):
        await assistant.amend((await world.propose()).id, {"day": object()}, user=ANA)


async def test_an_amendment_loses_to_an_approval_made_meanwhile(world, courier):
    assistant = await world.open()
    old = await world.propose()
    courier.checking = checking = Pause()
    amendment = asyncio.create_task(assistant.amend(old.id, {"day": FRIDAY}, user=ANA))
    await checking.reached()
    courier.checking = None
    await world.approve(old)
    checking.release()
    assert await conflict(amendment) == "succeeded"
    assert await assistant.proposals("pending", user=ANA) == []


@pytest.mark.parametrize(("lock", "status"), [(None, "blocked"), (lambda to: to, "uncertain")])
async def test_with_no_resource_the_lock_is_the_requester_and_tool_or_the_apps_own(
    world, lock, status
):
    @write(allow=anyone, auto=True, lock=lock)
    async def pay(to: str):
        raise TimeoutError

    await world.open([pay])
    assert statuses(await world.ask(call("pay", to="x"))) == ["uncertain"]
    assert statuses(await world.ask(call("pay", to="y"))) == [status]
    assert statuses(await world.ask(call("pay", to="x"), user=OTHER_ANA)) == ["uncertain"]


async def test_every_spelling_of_an_id_takes_the_same_lock(world, courier):
    await world.open()
    courier.deliveries["d1"] = courier.deliveries["D1"]
    await world.uncertain(applied=True)
    assert statuses(await world.ask(move("d1"))) == ["blocked"]
