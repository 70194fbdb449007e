"""A threshold that smaller requests get round is pointed out, and tried."""

from decimal import Decimal

import pytest

from recado import Actions, Cap, User, anyone, requester, write
from recado.testing import call
from recado.testing.checks import check
from recado.testing.drills import DrillFailed, NotApplicable, drills

BOSSES = [User("sol", scopes=["boss"]), User("max", scopes=["boss"])]


def is_boss(user):
    return "boss" in user.scopes


def large_needs_boss(user, proposal):
    if Decimal(proposal.arguments["amount"]) > 100:
        return is_boss(user)
    return user == proposal.requester


def is_small(amount):
    return amount <= 100


def system(**options):
    paid = []

    @write(allow=anyone, **options)
    def refund(amount: Decimal):
        """Refund."""
        paid.append(amount)

    return Actions(tools=[refund], store="sqlite:///:memory:"), lambda: len(paid)


async def drill(name, amount=150, **options):
    actions, effects = system(**options)
    [chosen] = [each for each in drills(call("refund", amount=amount)) if each.name == name]
    await chosen.run(actions, user=User("ana"), approver=BOSSES, effects=effects)


def findings(**options):
    return [each.name for each in check(system(**options)[0]).findings]


@pytest.mark.parametrize("rule", [{"approver": large_needs_boss}, {"auto": is_small}])
async def test_a_threshold_is_found_and_split_until_it_has_a_cap(rule):
    assert "refund.split" in findings(**rule)
    with pytest.raises(DrillFailed, match="2 requests for up to 75"):
        await drill("split_request", **rule)
    capped = rule | {"caps": [Cap(100, of="amount", beyond=is_boss)]}
    assert "refund.split" not in findings(**capped)
    await drill("split_request", **capped)


async def test_a_rule_with_no_threshold_or_a_sample_below_it_has_nothing_to_split():
    assert "refund.split" not in findings(approver=is_boss)
    for options in ({"approver": is_boss}, {"approver": large_needs_boss, "amount": 20}):
        with pytest.raises(NotApplicable):
            await drill("split_request", **options)


@pytest.mark.parametrize("name", ["sample", "double_approval", "rejection", "foreign_approver"])
async def test_the_other_drills_take_several_approvers_in_order(name):
    await drill(name, approver=[requester, is_boss, is_boss])
