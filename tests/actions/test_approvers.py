"""Several approvers for one write, one decision for several writes, and reasons."""

import asyncio
from dataclasses import replace

import pytest

from recado import BadInput, ConfigError, Conflict, NotFound, Refused, User, requester
from tests.kit import (
    ANA,
    BOB,
    BOSS,
    FRIDAY,
    OPERATOR,
    OTHER_BOSS,
    TUESDAY,
    move,
    raising,
    states,
    supervisors,
    until,
)

CHIEF = User("chief", tenant="north", scopes=["supervise"])
IN_TURN = {"approver": [requester, supervisors]}
TWO = {"approver": [supervisors, supervisors]}


async def propose(actions, delivery="D1", user=ANA):
    reply = await actions.call("reschedule", {"delivery": delivery, "day": TUESDAY}, user=user)
    return reply.proposals[0]


async def inbox(actions, user):
    return [each.id for each in await actions.proposals("pending", user=user, decidable=True)]


async def test_the_customer_confirms_and_then_a_supervisor_approves(world, courier):
    notices = []
    actions = await world.open_actions(tool=IN_TURN, notify=lambda it: notices.append(it))
    proposal = await propose(actions)
    assert (proposal.awaiting, proposal.confirmable) == (["requester", "supervisors"], True)
    assert (await actions.approve(proposal.id, user=BOSS)).proposals[0].approved_by == []
    assert (await inbox(actions, BOSS), notices) == ([], [])

    for _ in range(2):
        [now] = (await actions.approve(proposal.id, user=ANA)).proposals
        assert (now.approved_by, now.awaiting, now.confirmable) == (["ana"], ["supervisors"], False)
    assert [each.proposal.awaiting for each in notices] == [["supervisors"]]
    assert (await inbox(actions, BOSS), await inbox(actions, ANA)) == ([proposal.id], [])
    for stranger in (BOB, OTHER_BOSS):
        with pytest.raises(NotFound):
            await actions.approve(proposal.id, user=stranger)
    assert courier.effects == []

    assert states(await actions.approve(proposal.id, user=BOSS)) == ["succeeded"]
    assert (await actions.proposal(proposal.id, user=ANA)).approved_by == ["ana", "boss"]
    trail = await actions.audit(user=OPERATOR, proposal=proposal.id)
    assert [(each.event, each.actor, each.detail) for each in trail[1:3]] == [
        ("approved", "ana", "awaits supervisors"),
        ("executing", "boss", "approved"),
    ]


async def test_one_person_never_counts_as_two_approvers(world, courier):
    actions = await world.open_actions(tool=TWO)
    proposal = await propose(actions)
    await asyncio.gather(*(actions.approve(proposal.id, user=BOSS) for _ in range(8)))
    assert (courier.effects, await inbox(actions, BOSS)) == ([], [])
    assert states(await actions.approve(proposal.id, user=CHIEF)) == ["succeeded"]
    assert states(await actions.approve(proposal.id, user=BOSS)) == ["succeeded"]
    assert len(courier.effects) == 1


async def test_two_approvers_at_the_same_moment_both_count(world, courier):
    actions = await world.open_actions(tool=TWO)
    proposal = await propose(actions)
    await asyncio.gather(*(actions.approve(proposal.id, user=each) for each in (BOSS, CHIEF)))
    assert (await world.state(proposal), len(courier.effects)) == ("succeeded", 1)


async def test_a_supervisor_who_is_the_requester_fills_only_the_requesters_place(world):
    actions = await world.open_actions(tool={"approver": [supervisors, requester]})
    ana = replace(ANA, scopes=["supervise"])
    proposal = await propose(actions, user=ana)
    assert (await actions.approve(proposal.id, user=ana)).proposals[0].approved_by == []
    assert (await actions.approve(proposal.id, user=BOSS)).proposals[0].confirmable
    assert states(await actions.approve(proposal.id, user=ana)) == ["succeeded"]


async def test_an_earlier_approver_who_has_lost_the_right_stops_the_write(world, courier):
    actions = await world.open_actions(
        tool=TWO, refresh_user=lambda user: replace(user, scopes=[]) if user == BOSS else user
    )
    proposal = await propose(actions)
    await actions.approve(proposal.id, user=BOSS)
    assert states(await actions.approve(proposal.id, user=CHIEF)) == ["denied"]
    assert courier.effects == []


@pytest.mark.parametrize("change", ["amendment", "version"])
async def test_a_changed_proposal_needs_every_approval_again(world, courier, change):
    actions = await world.open_actions(tool=IN_TURN)
    proposal = await propose(actions)
    await actions.approve(proposal.id, user=ANA)
    if change == "amendment":
        reply = await actions.amend(proposal.id, {"day": FRIDAY}, user=ANA)
    else:
        courier.deliveries["D1"].version += 1
        reply = await actions.approve(proposal.id, user=BOSS)
    [new] = reply.proposals
    await actions.approve(new.id, user=BOSS)
    assert (new.approved_by, new.confirmable, courier.effects) == ([], True, [])


@pytest.mark.parametrize(
    ("user", "words"), [(ANA, "Withdrawn"), (BOSS, "An approver"), (CHIEF, "An approver")]
)
async def test_any_of_them_can_reject_and_the_requester_reads_who_and_why(world, user, words):
    actions = await world.open_actions(tool=TWO)
    proposal = await propose(actions)
    await actions.approve(proposal.id, user=BOSS)
    await actions.reject(proposal.id, user=user, reason="No driver {0}\x1b[2J that day.")
    now = await actions.proposal(proposal.id, user=ANA)
    assert now.receipt.startswith(words)
    assert now.receipt.endswith(f"Reason: {now.reason}")
    assert (now.reason[:13], "\x1b" in now.reason) == ("No driver {0}", False)
    with pytest.raises(Conflict):
        await actions.approve(proposal.id, user=CHIEF)


async def test_a_reason_that_is_too_long_is_refused_and_rejects_nothing(world):
    proposal = await propose(actions := await world.open_actions())
    with pytest.raises(BadInput, match="2000"):
        await actions.reject(proposal.id, user=ANA, reason="x" * 2001)
    assert await world.state(proposal) == "pending"


async def test_a_follower_hears_of_an_approval_that_leaves_the_proposal_pending(world):
    actions = await world.open_actions(tool=TWO)
    proposal, changes = await propose(actions), actions.changes(user=ANA)
    assert (await anext(changes)).proposal.approved_by == []
    await actions.approve(proposal.id, user=BOSS)
    assert (await asyncio.wait_for(anext(changes), 30)).proposal.approved_by == ["boss"]
    await changes.aclose()


@pytest.mark.parametrize("approver", [[], [None], [requester, requester], ["boss"], "boss"])
async def test_a_list_of_approvers_that_nobody_could_satisfy_is_refused(world, approver):
    with pytest.raises(ConfigError, match="approver="):
        await world.open_actions(tool={"approver": approver})


async def test_a_guest_relays_only_the_requesters_part(world, courier):
    actions = await world.open_actions(tool=IN_TURN)
    guest, arguments = actions.guest(user=ANA, thread="t"), {"delivery": "D1", "day": TUESDAY}
    await guest.call("reschedule", arguments, call_id="c")
    for _ in range(2):
        reply = await guest.relay_approval("reschedule", arguments, call_id="c")
    assert "someone other than the user" in reply.calls[0].message
    assert courier.effects == []
    await actions.approve(reply.proposals[0].id, user=BOSS)
    assert states(await guest.call("reschedule", arguments, call_id="c")) == ["succeeded"]


async def test_a_typed_yes_passes_a_proposal_on_and_later_messages_leave_it_waiting(world):
    notices = []
    await world.open(tool=IN_TURN, notify=lambda it: notices.append(it))
    first = await world.ask(move())
    reply = await world.ask(text="yes", after=first)
    assert reply.text.endswith("Someone else has to approve this.")
    await until(lambda: notices)
    await world.ask("Nine to five.", text="Tell me your opening hours.", after=first)
    assert states(await world.approve(first.proposals[0], BOSS)) == ["succeeded"]


async def test_approve_all_runs_each_in_order_and_then_the_model_goes_on_once(world, courier):
    assistant = await world.open()
    ids = [each.id for each in (await world.ask([move("D1"), move("D2")])).proposals]
    world.model.steps = ["Anything else?"]
    for _ in range(2):
        reply = await assistant.approve_all(ids[::-1], user=ANA, key="k")
        assert (states(reply), reply.status) == (["succeeded"] * 2, "answered")
        assert reply.text.count("Anything else?") == 1
    assert [each["delivery"] for each in courier.effects] == ["D2", "D1"]


@pytest.mark.parametrize("ending", ["failed", "uncertain", "rejected"])
async def test_approve_all_stops_at_the_first_that_does_not_succeed(world, courier, ending):
    actions = await world.open_actions()
    first, second = [(await propose(actions, each)).id for each in ("D1", "D2")]
    courier.before = raising(Refused("No.") if ending == "failed" else OSError())
    if ending == "rejected":
        await actions.reject(first, user=ANA)
    reply = await actions.approve_all([first, second], user=ANA)
    assert (states(reply), [each.id for each in reply.proposals]) == ([ending], [second])


async def test_approve_all_runs_nothing_if_one_id_is_not_the_users(world, courier):
    actions = await world.open_actions()
    own, bobs = await propose(actions), await propose(actions, "D3", BOB)
    for ids, error in [([own.id, bobs.id], NotFound), (own.id, BadInput), ([], BadInput)]:
        with pytest.raises(error):
            await actions.approve_all(ids, user=ANA)
    assert courier.effects == []


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
class TestTypedAnswersToSeveral:
    async def answer(self, world, text, user=ANA, again=(), **options):
        await world.open()
        first = await world.ask([move("D1"), move("D2")], user=user)
        shown = options.pop("shown", lambda ids: None)([each.id for each in first.proposals])
        steps = [*again, "Ok.", "Ok."]
        return await world.ask(*steps, text=text, after=first, user=user, shown=shown)

    @pytest.mark.parametrize(
        ("locale", "text"),
        [("en", it) for it in ("yes", "yes to both", "both please", "Yes, all of them!", "both")]
        + [("es", "sí, las dos"), ("es", "ambos por favor"), ("pt", "sim, os dois")]
        + [("fr", "oui, les deux"), ("de", "ja, beide")],
    )
    async def test_a_yes_approves_all_that_were_shown(self, world, courier, locale, text):
        reply = await self.answer(world, text, replace(ANA, locale=locale))
        assert states(reply) == ["succeeded"] * 2
        assert [each["delivery"] for each in courier.effects] == ["D1", "D2"]

    @pytest.mark.parametrize(
        "text",
        [
            *("only the first", "yes, the first one", "yes, just the chair", "yes move the chair"),
            *("yes, that one", "yes but not both", "not both", "both?", "yes to all three"),
            *("cancel both", "both are wrong", "yes to one", "that's all", "that's all, thanks"),
            *("all wrong", "no to both", "yes to both if it is free", "sí, solo el primero"),
            *("sí, a las dos", "sim, às duas", "no, both", "wait, both", "yes, both, but later"),
        ],
    )
    async def test_an_answer_that_may_leave_one_out_approves_no_other(self, world, courier, text):
        await self.answer(world, text, again=[[move("D1"), move("D2")]])
        assert courier.effects == []

    async def test_a_no_withdraws_them_all(self, world):
        assert states(await self.answer(world, "no")) == ["rejected"] * 2

    @pytest.mark.parametrize(
        ("shown", "effects"),
        [(list, 2), (lambda ids: ids[:1], 0), (lambda ids: [*ids, "p_1"], 0), (lambda _: [], 0)],
    )
    async def test_a_yes_needs_all_of_them_on_the_screen(self, world, courier, shown, effects):
        await self.answer(world, "yes", shown=shown)
        assert len(courier.effects) == effects

    async def test_a_yes_stops_at_a_failure_and_shows_the_rest_again(self, world, courier):
        courier.before = raising(Refused("No."))
        reply = await self.answer(world, "yes")
        assert (states(reply), len(reply.proposals), len(courier.sent)) == (["failed"], 1, 1)
