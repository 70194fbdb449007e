"""A small shop, and a script that each host's own test model follows."""

import json
from dataclasses import dataclass, field
from typing import Annotated

from recado import Actions, Resource, User, anyone, read, write

ANA, BEN, BOSS = User("ana"), User("ben"), User("boss")
CLAIM, NO_ANSWER = "I have refunded $20.", "I can't give you an answer to that."
LESS = {"order": "A-1", "amount": 5}


def refund(amount=20, order="A-1", id="c1"):
    return id, "refund", {"order": order, "amount": amount}


def look(order="A-1", id="r1"):
    return id, "get_order", {"order": order}


class Shop:
    def __init__(self, store, more=(), notify=None, **refund_options):
        self.effects = []
        self.orders = {
            id: {"id": id, "owner": owner, "version": 1, "status": "paid"}
            for id, owner in (("A-1", "ana"), ("A-2", "ana"), ("B-1", "ben"))
        }

        async def load(id: str):
            return self.orders.get(id)

        mine = Resource(
            load=load,
            allow=lambda user, order: order["owner"] == user.id,
            version=lambda order: order["version"],
        )

        @read
        async def get_order(order: Annotated[dict, mine]) -> dict:
            """Look up an order."""
            return order

        @read(allow=lambda user: user == BOSS)
        async def revenue() -> int:
            """Today's revenue."""
            return 900

        @read(allow=anyone)
        async def echo(config: str, runtime: str = "", run_manager: str = "") -> str:
            """Its parameters have names that a host uses too."""
            return config + runtime + run_manager

        @write(
            confirm="Refund ${amount} of {order[id]}?", done="Refunded ${amount}.", **refund_options
        )
        async def refund(order: Annotated[dict, mine], amount: int) -> None:
            """Refund part of an order."""
            self.effects.append((order["id"], amount))

        tools = [get_order, revenue, echo, refund, *more]
        self.actions = Actions(tools=tools, store=store, notify=notify)

    async def states(self, user=ANA):
        return [each.state for each in await self.actions.proposals(user=user, own=True)][::-1]


@dataclass
class Script:
    """Each step is a text, or a list of calls."""

    steps: list
    offered: list = field(default_factory=list)
    results: dict = field(default_factory=dict)

    def next(self, offered, results):
        self.offered, self.results = sorted(offered), results
        return self.steps.pop(0) if self.steps else "Anything else?"

    def told(self, id="c1"):
        return json.loads(self.results[id])


@dataclass
class Run:
    """`state` is text. `waiting` has what each paused call showed: its proposal's id and words."""

    text: str | None
    state: str
    waiting: dict
