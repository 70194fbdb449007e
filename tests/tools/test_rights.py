"""A requester who loses a right while their proposal waits for someone else."""

from typing import Annotated

import pytest

from recado import ConfigError, Refused, Resource, User, anyone, write
from tests.tools.bench import DELIVERIES, Delivery, Mine

ANA, SOL = User("ana", scopes=["payments"]), User("sol")


def may_pay(user):
    return "payments" in user.scopes


def paying(kind=Mine, **options):
    def pay(delivery: kind) -> None: ...

    return write(pay, approver=lambda user: user == SOL, **options)


async def test_a_rule_of_the_applications_own_goes_by_todays_scopes(start):
    bench = await start(paying(allow=may_pay), refresh_user=lambda user: User(user.id))
    [proposal] = (await bench.assistant.call("pay", {"delivery": "D1"}, user=ANA)).proposals
    assert (await bench.assistant.approve(proposal.id, user=SOL)).receipts[0].state == "denied"


async def test_scopes_that_cannot_be_refreshed_let_nobody_in(start, caplog):
    payable = Annotated[Delivery, Resource(DELIVERIES.get, lambda user, _: may_pay(user))]
    bench = await start(paying(payable))
    assert (await bench.call("pay", ANA, delivery="D1")).status == "not_found"
    assert "Pass Assistant(refresh_user=)" in caplog.text


async def test_a_check_that_reads_scopes_needs_them_refreshed_even_if_added_late(start):
    await start(tool := paying(allow=anyone))

    def limit(user):
        if "payments" not in user.scopes:
            raise Refused

    with pytest.raises(ConfigError, match="refresh_user="):
        tool.check(limit)


async def test_a_rule_of_ownership_needs_no_refreshing(start):
    bench = await start(paying(allow=anyone))
    [proposal] = (await bench.assistant.call("pay", {"delivery": "D1"}, user=ANA)).proposals
    assert (await bench.assistant.approve(proposal.id, user=SOL)).receipts[0].state == "succeeded"
