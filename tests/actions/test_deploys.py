"""Locks, recovery and pending proposals outlive a deploy, or else the user's writes wait."""

import pytest

from recado import Effect, anyone, write
from tests.actions.shop import Shop, proposed, status
from tests.kit import ANA, BOB, OPERATOR, states


@pytest.fixture
def shop():
    return Shop()


def with_a_reason(shop, **options):
    @write(confirm="Refund order {order.id}?", **options)
    async def refund(order: shop.order("Purchase"), effect: Effect, reason: str = "other"):
        """Refund an order."""
        shop.pay(effect)

    return refund


async def test_a_lock_survives_the_renaming_of_its_class(world, shop):
    await shop.uncertain(await world.open_actions([shop.refund()]), ANA)
    actions = await world.open_actions([shop.refund("Purchase")])
    assert [await status(actions, user) for user in (ANA, BOB)] == ["blocked", "blocked"]
    assert await status(actions, ANA, order="8") == "pending"


async def test_a_proposal_from_before_a_rename_waits_for_a_write_from_after_it(world, shop):
    early = await proposed(await world.open_actions([shop.refund()]), BOB)
    actions = await world.open_actions([shop.refund("Purchase")])
    await shop.uncertain(actions, ANA)
    assert (await actions.approve(early.id, user=BOB)).status == "needs_approval"


async def test_a_resend_survives_a_new_optional_parameter(world, shop):
    lost = await shop.uncertain(await world.open_actions([shop.refund(idempotent=True)]), ANA)
    await world.open_actions([with_a_reason(shop, idempotent=True)])
    await world.recover()
    assert (await world.state(lost), shop.sent) == ("succeeded", [lost.id, lost.id])


@pytest.mark.parametrize("deploy", [with_a_reason, lambda it: it.refund(confirm="Pay {order.id}?")])
async def test_a_compatible_deploy_leaves_a_proposal_approvable(world, shop, deploy):
    proposal = await proposed(await world.open_actions([shop.refund()]), ANA)
    await world.open_actions([deploy(shop)])
    assert states(await world.approve(proposal)) == ["succeeded"]


async def test_after_a_tool_is_renamed_its_users_writes_wait_for_an_operator(world, shop):
    lost = await shop.uncertain(await world.open_actions([shop.refund(idempotent=True)]), ANA)
    renamed = shop.refund(name="repay", idempotent=True, lock=lambda order: order.id)
    actions = await world.open_actions([renamed])
    assert await status(actions, ANA, "repay") == "blocked"
    assert await status(actions, BOB, "repay", order="8") == "pending"
    await world.recover()
    assert ("A person" in (await actions.receipt(lost.id, user=ANA)).text, shop.sent) == (
        True,
        [lost.id],
    )
    await actions.resolve(lost.id, "failed", user=OPERATOR)
    assert await status(actions, ANA, "repay") == "pending"


async def test_a_tool_that_comes_to_lock_otherwise_is_not_repeated(world, shop):
    @write(allow=anyone)
    async def refund(order: str, effect: Effect):
        """Refund an order."""
        shop.pay(effect)

    await shop.uncertain(await world.open_actions([refund]), ANA)
    assert await status(await world.open_actions([shop.refund()]), ANA) == "blocked"


async def test_an_incompatible_parameter_makes_the_users_writes_wait(world, shop):
    @write
    async def refund(order: shop.order(), reason: str):
        """Refund an order."""

    await shop.uncertain(await world.open_actions([shop.refund()]), ANA)
    assert await status(await world.open_actions([refund]), ANA, order="8", reason="x") == "blocked"
