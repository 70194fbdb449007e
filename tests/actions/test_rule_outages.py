"""A rule that couldn't run is an outage. It neither denies nor allows."""

import pytest

from recado import StoreError
from tests.kit import ANA, BOSS, TUESDAY, states, statuses

MOVE = {"delivery": "D1", "day": TUESDAY}


class Directory:
    down = False

    def answer(self, value):
        if self.down:
            raise ConnectionRefusedError
        return value


@pytest.fixture
def directory():
    return Directory()


async def test_an_outage_of_allow_leaves_the_proposal_pending(world, courier, directory):
    actions = await world.open_actions(tool={"allow": lambda user: directory.answer(True)})
    [proposal] = (await actions.call("reschedule", MOVE, user=ANA)).proposals
    directory.down = True
    assert statuses(await actions.call("reschedule", MOVE, user=ANA)) == ["unavailable"]
    assert ((await world.approve(proposal)).proposals, courier.effects) == ([proposal], [])
    directory.down = False
    assert states(await world.approve(proposal)) == ["succeeded"]


async def test_an_outage_of_approver_is_an_error_to_retry(world, courier, directory):
    def approver(user, proposal):
        return directory.answer(user == BOSS)

    actions = await world.open_actions(tool={"approver": approver})
    [proposal] = (await actions.call("reschedule", MOVE, user=ANA)).proposals
    directory.down = True
    assert statuses(await actions.call("reschedule", MOVE, user=ANA)) == ["unavailable"]
    for method in (actions.approve, actions.reject, actions.proposal):
        with pytest.raises(StoreError, match="Who may approve"):
            await method(proposal.id, user=BOSS)
    assert (await actions.proposals(user=BOSS), courier.effects) == ([], [])
    directory.down = False
    assert states(await world.approve(proposal, BOSS)) == ["succeeded"]


async def test_an_outage_of_auto_asks_the_user(world, directory):
    actions = await world.open_actions(tool={"auto": lambda: directory.answer(True)})
    directory.down = True
    assert statuses(await actions.call("reschedule", MOVE, user=ANA)) == ["pending"]
