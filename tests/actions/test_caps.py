"""Running totals, across conversations, processes and deploys."""

import asyncio
import decimal
import random
from dataclasses import make_dataclass
from decimal import Decimal
from typing import Annotated

import pytest

from recado import Cap, ConfigError, NotFound, Refused, Resource, User, anyone, write
from recado.testing import call
from tests.kit import ANA, BOB, BOSS, OPERATOR, OTHER_ANA, Pause, raising, states, supervisors

DAY = 86_400


class Till:
    """It pays whatever it is told to. Its orders' ids can be spelled in either case."""

    def __init__(self):
        self.paid, self.before = [], None

    def tool(self, *caps, kind="Order", name="refund", **options):
        order = make_dataclass(kind, ["id", "customer"])
        mine = Resource(
            load=lambda id: order(id.upper(), "ana"),
            allow=lambda user, it: user.id in (it.customer, "bob"),
        )

        @write(caps=caps, name=name, **options)
        async def refund(order: Annotated[order, mine], amount: Decimal):
            """Refund a part of an order."""
            if self.before:
                await self.before()
            self.paid.append(amount)

        return refund


@pytest.fixture
def till():
    return Till()


async def ask(actions, amount, order="A", user=ANA, tool="refund"):
    return await actions.call(tool, {"order": order, "amount": amount}, user=user)


async def pay(actions, amount, order="A", user=ANA, tool="refund"):
    """How a request ends that its user confirms."""
    reply = await ask(actions, amount, order, user, tool)
    if not reply.proposals:
        return reply.calls[0].status
    reply = await actions.approve(reply.proposals[0].id, user=user)
    return (states(reply) or ["pending"])[0]


async def test_a_limit_cannot_be_split_into_smaller_requests(world, till):
    actions = await world.open_actions([till.tool(Cap(100, of="amount", per="order"))])
    assert [await pay(actions, 40, id) for id in "AaA"] == ["succeeded", "succeeded", "refused"]
    assert (await ask(actions, 40)).text == "This goes over a limit of 100. Still available: 20."
    assert [await pay(actions, 20), await pay(actions, 100, "B")] == ["succeeded"] * 2
    assert await pay(actions, 100, user=OTHER_ANA) == "succeeded"


async def test_amounts_are_exact_and_a_negative_one_makes_no_room(world, till):
    actions = await world.open_actions([till.tool(Cap(0.3, of="amount"))])
    with decimal.localcontext(prec=2):
        amounts = ["0.1", "0.1", "-5", "0.1" + "0" * 30 + "1", "0.1", "1e-30", "1e-999999"]
        ends = [await pay(actions, each) for each in amounts]
    assert ends == [*["succeeded"] * 3, "refused", "succeeded", "refused", "invalid_arguments"]


async def test_a_window_slides_and_the_user_and_the_model_are_told_when(world, till):
    assistant = await world.open([till.tool(Cap(2, seconds=DAY))])
    await pay(assistant, 1)
    world.wait(DAY / 2)
    await pay(assistant, 2)
    reply = await world.ask(call("refund", order="A", amount=3), "That is over your limit.")
    assert "Still available: 0. More becomes available on " in reply.calls[0].message
    world.wait(DAY / 2 + 1)
    assert [await pay(assistant, 3), await pay(assistant, 4)] == ["succeeded", "refused"]


async def test_approvals_at_once_on_several_replicas_never_pass_a_cap(world, till):
    tool = till.tool(Cap(100, of="amount", per="tenant"), Cap(50, per="tenant", seconds=DAY))
    replicas = [await world.open_actions([tool]) for _ in range(3)]
    asked = [(n, ANA if n % 2 else BOB) for n in range(12)]
    ids = [(await ask(replicas[0], 30, f"O{n}", user)).proposals[0].id for n, user in asked]
    approvals = (replicas[n % 3].approve(ids[n], user=user) for n, user in asked)
    ends = [states(each)[0] for each in await asyncio.gather(*approvals)]
    assert (sorted(ends), sum(till.paid)) == (["failed"] * 9 + ["succeeded"] * 3, 90)


@pytest.mark.parametrize("seconds", [None, DAY])
async def test_an_unsettled_write_counts_and_a_failed_one_gives_its_share_back(
    world, till, seconds
):
    actions = await world.open_actions([till.tool(Cap(100, of="amount", seconds=seconds))])
    till.before = raising(Refused("No."))
    assert await pay(actions, 100) == "failed"
    till.before = raising(OSError())
    assert await pay(actions, 100) == "uncertain"
    till.before = None
    assert await pay(actions, 1, "B") == "refused"
    [unknown] = await actions.proposals("uncertain", user=ANA)
    await actions.resolve(unknown.id, "failed", user=OPERATOR)
    assert [await pay(actions, 100, "B"), await pay(actions, 1, "B")] == ["succeeded", "refused"]


@pytest.mark.parametrize("seconds", [None, DAY])
async def test_a_late_success_takes_its_share_again(world, till, seconds):
    actions = await world.open_actions([till.tool(Cap(100, of="amount", seconds=seconds))])
    [proposal], till.before = (await ask(actions, 100)).proposals, (pause := Pause())
    approval = asyncio.create_task(actions.approve(proposal.id, user=ANA))
    await pause.reached()
    await world.recover()
    await actions.resolve(proposal.id, "failed", user=OPERATOR)
    pause.release()
    assert states(await approval) == ["succeeded"]
    assert await pay(actions, 1, "B") == "refused"


async def test_a_write_over_the_limit_needs_its_requester_and_then_someone_else(world, till):
    cap = Cap(100, of="amount", beyond=supervisors)
    actions = await world.open_actions([till.tool(cap)])
    ana = User("ana", tenant="north", scopes=["supervise"])
    assert await pay(actions, 80, user=ana) == "succeeded"
    reply = await ask(actions, 50, user=ana)
    [proposal] = reply.proposals
    assert reply.text.endswith("Still available: 20. Someone else has to approve it too.")
    assert proposal.awaiting == ["requester", "supervisors"]
    for _ in range(2):
        assert states(await actions.approve(proposal.id, user=ana)) == []
    await pay(actions, 10, "B")
    [waiting] = await actions.proposals("pending", user=BOSS)
    assert waiting.caps[0].text == (
        "This goes over the limit “refund” of 100. The total so far is 90, and this adds 50."
    )
    assert states(await actions.approve(proposal.id, user=BOSS)) == ["succeeded"]
    assert (till.paid, await pay(actions, 1)) == ([80, 10, 50], "pending")


async def test_the_requester_is_never_the_further_approver(world, till):
    tool = till.tool(Cap(0, beyond=anyone), approver=supervisors)
    actions = await world.open_actions([tool])
    [proposal] = (await ask(actions, 1)).proposals
    for user in (BOSS, ANA):
        assert states(await actions.approve(proposal.id, user=user)) == []
    assert states(await actions.approve(proposal.id, user=BOB)) == ["succeeded"]


async def test_a_cap_first_passed_at_the_claim_leaves_it_pending_for_beyond(world, till):
    notices, cap = [], Cap(100, of="amount", beyond=supervisors)
    actions = await world.open_actions([till.tool(cap)], notify=lambda it: notices.append(it))
    first, second = [(await ask(actions, 60, id)).proposals[0] for id in "AB"]
    with pytest.raises(NotFound):
        await actions.proposal(second.id, user=BOSS)
    await actions.approve(first.id, user=ANA)
    await asyncio.gather(*(actions.approve(second.id, user=ANA) for _ in range(5)))
    assert till.paid == [60]
    assert [(it.proposal.id, it.proposal.caps[0].total) for it in notices] == [(second.id, 60)]
    assert await world.events(second) == ["proposed", "over_cap", "approved"]
    assert await pay(actions, 40, "C") == "succeeded"  # What waits has taken no share.
    assert states(await actions.approve(second.id, user=BOSS)) == ["succeeded"]


@pytest.mark.parametrize("beyond", [None, supervisors])
async def test_auto_never_passes_a_cap(world, till, beyond):
    actions = await world.open_actions([till.tool(Cap(2, beyond=beyond), auto=True)])
    replies = await asyncio.gather(*(ask(actions, 1, f"O{n}") for n in range(6)))
    replies.append(await ask(actions, 1))
    waiting = [it.awaiting for each in replies for it in each.proposals]
    assert len(till.paid) == 2
    assert waiting == ([["requester", "supervisors"]] * 5 if beyond else [])


async def test_a_further_approver_cannot_pass_a_cap_that_has_none(world, till):
    caps = Cap(100, of="amount", beyond=supervisors), Cap(250, of="amount")
    actions = await world.open_actions([till.tool(*caps)])
    assert [await pay(actions, 150, id) for id in "AB"] == ["pending"] * 2
    ids = [each.id for each in await actions.proposals("pending", user=BOSS)]
    assert states(await actions.approve_all(ids, user=BOSS)) == ["succeeded", "failed"]
    assert await pay(actions, 100) == "pending"


@pytest.mark.parametrize("per", ["tenant", "order", lambda user: user.tenant])
async def test_a_requester_is_not_shown_a_total_that_others_share(world, till, per):
    cap = Cap(1000, of="amount", per=per, beyond=supervisors)
    actions = await world.open_actions([till.tool(cap)])
    await pay(actions, "777.25", user=BOB)
    reply = await ask(actions, 500)
    [proposal] = reply.proposals
    seen = [reply, await actions.approve(proposal.id, user=ANA), await actions.proposals(user=ANA)]
    assert not any(figure in repr(seen) for figure in ("777.25", "222.75"))
    assert (await actions.proposal(proposal.id, user=BOSS)).caps[0].total == Decimal("777.25")


async def test_a_total_survives_pruning_renames_and_a_new_limit(world, till):
    actions = await world.open_actions([till.tool(Cap(100, of="amount", per="order"))])
    world.wait(-400 * DAY)
    await pay(actions, 90)
    world.wait(400 * DAY)
    await actions.prune(1, record_days=30)
    assert await actions.proposals(user=ANA) == []
    cap = Cap(120, of=lambda amount: amount, per=lambda order: order, name="refund")
    actions = await world.open_actions([till.tool(cap, kind="Purchase", name="repay")])
    assert [await pay(actions, it, tool="repay") for it in (31, 30)] == ["refused", "succeeded"]


async def test_a_cap_that_a_deploy_adds_applies_to_what_is_already_pending(world, till):
    [proposal] = (await ask(await world.open_actions([till.tool()]), 500)).proposals
    actions = await world.open_actions([till.tool(Cap(100, of="amount"))])
    assert states(await actions.approve(proposal.id, user=ANA)) == ["failed"]


async def test_tools_share_a_total_only_by_name(world, till):
    shared, own = Cap(100, of="amount", name="goodwill"), Cap(1)
    tools = [till.tool(shared, own, name=name) for name in ("refund", "credit", "gift")]
    actions = await world.open_actions(tools)
    ends = [await pay(actions, 50, tool=each.options.name) for each in tools]
    assert ends == ["succeeded", "succeeded", "refused"]


async def test_a_cap_can_add_up_quotes_and_a_hook_that_gives_no_amount_stops_the_write(world, till):
    quoted, broken = till.tool(Cap(5, of="quote")), till.tool(Cap(5, of=lambda: None), name="odd")
    quoted.quote(lambda amount: amount / 10)
    actions = await world.open_actions([quoted, broken])
    assert [await pay(actions, 30), await pay(actions, 30)] == ["succeeded", "refused"]
    assert await pay(actions, 1, tool="odd") == "error"


async def test_a_total_agrees_with_a_plain_sum_over_random_histories(world, till):
    actions = await world.open_actions([till.tool(Cap(50, of="amount", seconds=1000))])
    chance, history = random.Random(17), []
    for _ in range(60):
        world.wait(chance.choice([0, 0, 130, 470]))
        amount, fails, now = chance.randint(-5, 30), chance.random() < 0.3, world.conditions.ahead
        till.before = raising(Refused()) if fails else None
        total = sum(each for at, each in history if at + 1000 > now)
        expected = "refused" if total + amount > 50 else "failed" if fails else "succeeded"
        assert await pay(actions, amount) == expected
        history += [(now, max(amount, 0))] * (expected == "succeeded")


@pytest.mark.parametrize("store", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("caps", "complaint"),
    [
        (lambda: [Cap("100")], "limit is a number"),
        (lambda: [Cap(float("nan"))], "limit is a number"),
        (lambda: [Cap(-1)], "limit is a number"),
        (lambda: [Cap(1, seconds=0)], "seconds="),
        (lambda: [Cap(1, beyond="boss")], "beyond="),
        (lambda: [Cap(1, of="amuont")], "no parameter"),
        (lambda: [Cap(1, of="note")], "isn't always a number"),
        (lambda: [Cap(1, of="tip")], "isn't always a number"),
        (lambda: [Cap(1, of="quote")], "no quote hook"),
        (lambda: [Cap(1, per="note")], "no Resource parameter"),
        (lambda: [Cap(1, per=lambda team: team)], "takes 'team'"),
        (lambda: [Cap(1, name="refund", seconds=5)], "can't share"),
        (lambda: Cap(1), "must be a list"),
    ],
)
async def test_a_cap_that_could_not_work_is_refused_at_start_up(world, till, caps, complaint):
    def give(amount: int, note: str, tip: int | None = None):
        """Give money."""

    with pytest.raises(ConfigError, match=complaint):
        await world.open_actions([till.tool(Cap(9)), write(give, allow=anyone, caps=caps())])
