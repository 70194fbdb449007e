"""With no `version=`, a resource's own data must be as it was when it was proposed."""

from collections import deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from fractions import Fraction
from functools import reduce
from ipaddress import ip_address
from queue import Queue
from typing import Annotated

import pytest
from pydantic import AnyUrl, BaseModel, SecretStr
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from recado import Resource, anyone, write
from tests.actions.shop import Shop, proposed, status
from tests.kit import ANA, SECRET, states


class Base(DeclarativeBase):
    pass


class Row(Base):
    __tablename__ = "orders"
    id: Mapped[str] = mapped_column(primary_key=True)
    account: Mapped[str]


class Validated(BaseModel):
    id: str
    account: str


class Plain:
    def __init__(self, id, account):
        self.id, self._account = id, {"numbers": [account]}


@dataclass
class Stamped:
    id: str
    account: str
    loaded_at: datetime = field(default_factory=lambda: datetime.now(UTC))


def paying(kind, load, **options):
    @write(confirm="Pay?")
    async def refund(order: Annotated[kind, Resource(load, anyone, **options)]):
        """Pay an order."""

    return [refund]


@pytest.mark.parametrize("kind", [dict, Row, Validated, Plain, Stamped])
async def test_a_change_to_any_field_makes_a_new_proposal(world, kind):
    data = {"id": "7", "account": "A"}
    actions = await world.open_actions(paying(kind, lambda id: kind(**data)))
    proposal = await proposed(actions, ANA)
    data["account"] = "B"
    reply = await world.approve(proposal)
    assert states(reply) == ["stale"]
    assert states(await world.approve(reply.proposals[0])) == ["succeeded"]


async def test_the_new_proposal_says_what_changed(world):
    proposal = await proposed(await world.open_actions([(shop := Shop()).refund()]), ANA)
    shop.orders["7"] |= {"amount": 500, "account": "B"}
    [new] = (await world.approve(proposal)).proposals
    assert new.summary.endswith("has changed to: amount: 500; account: B.")
    assert shop.sent == []


async def test_a_change_to_a_hidden_field_is_noticed_and_not_shown(world):
    data = {"id": "7", "token": "old"}
    tools = paying(dict, lambda id: dict(data), show=lambda it: {"id": it["id"], "token": "***"})
    proposal = await proposed(await world.open_actions(tools), ANA)
    data["token"] = SECRET
    reply = await world.approve(proposal)
    assert (states(reply), SECRET in repr(reply)) == (["stale"], False)


async def test_a_version_says_which_changes_matter(world):
    data = {"id": "7", "views": 1}
    tools = paying(dict, lambda id: dict(data), version=lambda it: 1)
    proposal = await proposed(await world.open_actions(tools), ANA)
    data["views"] = 2
    assert states(await world.approve(proposal)) == ["succeeded"]


def answering(code):
    return type("HTTPError", (OSError,), {"status": code})()


@pytest.mark.parametrize(
    ("error", "seen"),
    [
        (type("NoSuchOrder", (Exception,), {})(), "not_found"),
        (answering(404), "not_found"),
        (FileNotFoundError(), "not_found"),
        (answering(503), "unavailable"),
        (ConnectionResetError(), "unavailable"),
    ],
)
async def test_a_loaders_error_looks_like_anothers_id_unless_it_is_an_outage(world, error, seen):
    def load(id):
        raise error

    assert await status(await world.open_actions(paying(dict, load)), ANA) == seen


async def test_a_time_that_was_the_present_is_still_compared(world):
    data = {"id": "7", "due": datetime.now(UTC)}
    proposal = await proposed(await world.open_actions(paying(dict, lambda id: dict(data))), ANA)
    data["due"] = datetime(2040, 1, 1, tzinfo=UTC)
    assert states(await world.approve(proposal)) == ["stale"]


class Payee:
    def __init__(self, number):
        self.number = number


HELD = {
    "an object": Payee,
    "a deque": lambda n: deque([n]),
    "an address": ip_address,
    "a fraction": lambda n: Fraction(n, 7),
    "a URL": lambda n: AnyUrl(f"https://pay.example/{n}"),
    "a secret": lambda n: SecretStr(str(n)),
    "deep JSON": lambda n: reduce(lambda inner, _: {"in": inner}, range(20), n),
    "beside the time": lambda n: {"number": n, "loaded_at": datetime.now(UTC).isoformat()},
    "beside a client": lambda n: [n, Queue()],
}


@pytest.mark.parametrize("held", HELD)
async def test_a_change_is_noticed_in_whatever_a_field_holds(world, held):
    numbers = [1]
    actions = await world.open_actions(paying(dict, lambda id: {"to": HELD[held](numbers[-1])}))
    proposal = await proposed(actions, ANA)
    numbers.append(2)
    reply = await actions.approve(proposal.id, user=ANA)
    assert states(reply) == ["stale"]
    assert states(await actions.approve(reply.proposals[0].id, user=ANA)) == ["succeeded"]
