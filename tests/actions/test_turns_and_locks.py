"""One user's writes take turns, and an unsettled write holds no more than it must."""

import asyncio
import threading
from typing import Annotated

import pytest

from recado import Conflict, Effect, Refused, Resource, anyone, scope, write
from recado.store import locks
from tests.actions.shop import Shop, proposed, status
from tests.kit import ANA, BOB, OPERATOR, Pause, raising, states, until


def spending(balance, during=lambda: asyncio.sleep(0.01)):
    """Two tools with no lock in common, each with a correct check."""

    def tool(name):
        @write(name=name, allow=anyone, description="Take money out.")
        async def spend(amount: int):
            await during()
            balance[0] -= amount

        @spend.check
        async def covered(amount: int):
            if amount > balance[0]:
                raise Refused("Not enough.")

        return spend

    return [tool("withdraw"), tool("transfer")]


async def test_each_of_a_users_writes_is_checked_after_the_last_has_finished(world):
    replicas = [await world.open_actions(spending(balance := [100]))]
    replicas.append(await world.open_actions(spending(balance)))
    tools = ["withdraw", "transfer"] * 5
    made = [await proposed(replicas[0], ANA, tool, {"amount": 30}) for tool in tools]
    approvals = (replicas[n % 2].approve(each.id, user=ANA) for n, each in enumerate(made))
    ended = sorted(states(each)[0] for each in await asyncio.gather(*approvals))
    assert (ended, balance) == (["failed"] * 7 + ["succeeded"] * 3, [10])


async def test_another_user_does_not_wait_for_the_turn(world):
    steps = [pause := Pause(), lambda: asyncio.sleep(0)]
    actions = await world.open_actions(spending([100], lambda: steps.pop(0)()))
    hers, his = [await proposed(actions, user, "withdraw", {"amount": 1}) for user in (ANA, BOB)]
    slow = asyncio.create_task(world.approve(hers))
    await pause.reached()
    assert states(await world.approve(his, BOB)) == ["succeeded"]
    pause.release()
    await slow


async def test_a_write_started_inside_another_inherits_its_turn(world):
    @write(allow=anyone, timeout=5)
    async def close_account(why: str):
        """Pay out and close."""
        inner = await proposed(actions, ANA, "withdraw", {"amount": 100})
        assert states(await actions.approve(inner.id, user=ANA)) == ["succeeded"]

    actions = await world.open_actions([close_account, *spending(balance := [100])])
    outer = await proposed(actions, ANA, "close_account", {"why": "moving"})
    assert (states(await world.approve(outer)), balance) == (["succeeded"], [0])


async def test_a_write_whose_thread_still_runs_keeps_the_turn_and_cannot_be_failed(world):
    finish = threading.Event()

    @write(allow=anyone, timeout=0.3)
    def pay(amount: int):
        """Pay."""
        finish.wait(60)

    @pay.reconcile
    async def not_seen(effect: Effect):
        raise Refused

    tools = [pay, *spending([100])]
    elsewhere, actions = await world.open_actions(tools), await world.open_actions(tools)
    slow, following = [await proposed(actions, ANA, t, {"amount": 1}) for t in ("pay", "withdraw")]
    try:
        assert states(await world.approve(slow)) == ["uncertain"]
        for each in (actions, elsewhere):
            with pytest.raises(Conflict, match="still running"):
                await each.resolve(slow.id, "failed", user=OPERATOR)
        assert (await elsewhere.approve(following.id, user=ANA)).status == "needs_approval"
        await world.recover()
        assert await world.state(slow) == "uncertain"
    finally:
        finish.set()
    await world.reaches(slow, "succeeded")
    assert states(await world.approve(following)) == ["succeeded"]


async def test_an_uncertain_write_leaves_its_users_other_writes_free(world):
    actions = await world.open_actions([(shop := Shop()).refund()])
    await shop.uncertain(actions, ANA)
    other = await proposed(actions, ANA, arguments={"order": "8"})
    assert states(await world.approve(other)) == ["succeeded"]


def paying(shop, name, parameter, resource, **options):
    async def by_order(order: Annotated[dict, resource], effect: Effect):
        shop.pay(effect)

    async def by_ticket(ticket: Annotated[dict, resource], effect: Effect):
        shop.pay(effect)

    async def by_id(id: Annotated[dict, resource], effect: Effect):
        shop.pay(effect)

    function = {"order": by_order, "ticket": by_ticket, "id": by_id}[parameter]
    return write(function, name=name, description="Do it.", **options)


async def test_dicts_of_different_kinds_do_not_share_locks(world):
    def resource():
        return Resource(lambda id: {"id": id}, lambda user, it: user.id in ("ana", "bob"))

    shop, kinds = Shop(), {"refund": "order", "cancel": "order", "close": "ticket"}
    actions = await world.open_actions([paying(shop, *each, resource()) for each in kinds.items()])
    await shop.uncertain(actions, ANA)
    assert await status(actions, BOB, "close", ticket="7") == "pending"
    assert await status(actions, BOB, "cancel") == "blocked"


async def test_dicts_that_are_all_called_id_share_locks_only_with_a_loader(world):
    orders, tickets = (
        Resource(lambda id: {"id": id}, lambda user, it: user.id in ("ana", "bob")) for _ in "ab"
    )
    shop, kinds = Shop(), {"refund": orders, "cancel": orders, "close": tickets}
    actions = await world.open_actions([paying(shop, name, "id", it) for name, it in kinds.items()])
    await shop.uncertain(actions, ANA, arguments={"id": "7"})
    assert await status(actions, BOB, "close", id="7") == "pending"
    assert await status(actions, BOB, "cancel", id="7") == "blocked"


@pytest.mark.parametrize(
    ("rule", "options", "for_others"),
    [
        (anyone, {}, "pending"),
        (lambda user, it: True, {}, "pending"),
        (lambda user, it: user.tenant == "north", {}, "pending"),
        (lambda user, it: user.id in ("ana", "bob"), {}, "blocked"),
        (anyone, {"allow": lambda user: user.id in ("ana", "bob")}, "blocked"),
        (scope("move"), {}, "not_found"),
    ],
)
async def test_only_a_record_that_is_open_to_all_is_free_during_anothers_uncertain_write(
    world, rule, options, for_others
):
    shop, product = Shop(), Resource(lambda id: {"id": id}, rule)
    actions = await world.open_actions([paying(shop, "refund", "order", product, **options)])
    await shop.uncertain(actions, ANA)
    assert [await status(actions, user) for user in (ANA, BOB)] == ["blocked", for_others]


async def test_two_users_never_run_at_once_on_a_record_that_is_open_to_all(world):
    taken = []

    @write
    async def book(seat: Annotated[dict, Resource(lambda id: {"id": id}, anyone)]):
        """Book a seat."""
        await asyncio.sleep(0.02)
        taken.append(seat)

    @book.check
    async def is_free():
        if taken:
            raise Refused

    actions = await world.open_actions([book])
    made = {user: await proposed(actions, user, "book", {"seat": "1"}) for user in (ANA, BOB)}
    await asyncio.gather(*(world.approve(each, user) for user, each in made.items()))
    assert len(taken) == 1


async def test_an_uncertain_write_that_nothing_can_settle_goes_to_a_person_at_once(world):
    told, shop = [], Shop()
    actions = await world.open_actions([shop.refund()], escalate=lambda it: told.append(it.reason))
    lost = await shop.uncertain(actions, ANA)
    await until(lambda: told)
    await world.recover(after=1000)
    assert "A person has to find out" in (await actions.receipt(lost.id, user=ANA)).text
    assert (await world.events(lost)).count("escalated") == 1


async def test_pruning_cannot_hide_a_write_that_came_between_a_check_and_its_claim(world):
    tools = spending(balance := [100])
    pauses = [None, None, pause := Pause()]

    @tools[0].quote
    async def fee():  # It runs after the check.
        if pauses and (step := pauses.pop(0)):
            await step()

    actions = await world.open_actions(tools)
    first, second = [await proposed(actions, ANA, "withdraw", {"amount": n}) for n in (60, 70)]
    overtaken = asyncio.create_task(world.approve(first))
    await pause.reached()
    await world.approve(second)
    await actions.prune(0)
    pause.release()
    assert (states(await overtaken), balance) == (["failed"], [30])


async def test_an_uncertain_write_with_no_resource_can_be_failed_once_its_tool_has_ended(world):
    actions = await world.open_actions(spending([100], raising(ConnectionResetError())))
    lost = await proposed(actions, ANA, "withdraw", {"amount": 1})
    await world.approve(lost)
    assert states(await actions.resolve(lost.id, "failed", user=OPERATOR)) == ["failed"]


async def test_a_holder_that_settles_while_its_lock_is_read_blocks_nothing(world, monkeypatch):
    @write(allow=anyone)
    async def pay(amount: int):
        """Pay."""

    actions, read = await world.open_actions([pay]), locks.on_subject
    first, second = [
        (await actions.call("pay", {"amount": n}, user=ANA)).proposals[0] for n in (1, 2)
    ]
    await actions.approve(first.id, user=ANA)

    def as_it_was(tx, tenant, name):
        monkeypatch.setattr(locks, "on_subject", read)
        return [locks.Lock(locks.parts(name)[0], first.id, 0, is_leased=False)]

    monkeypatch.setattr(locks, "on_subject", as_it_was)
    assert states(await actions.approve(second.id, user=ANA)) == ["succeeded"]
    monkeypatch.setattr(locks, "on_subject", as_it_was)
    assert (await actions.call("pay", {"amount": 3}, user=ANA)).proposals
