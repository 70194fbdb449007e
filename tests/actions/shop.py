"""A shop whose tools can be declared anew, as a deploy does."""

from dataclasses import make_dataclass
from typing import Annotated

from recado import Effect, Resource, write


class Shop:
    def __init__(self):
        self.orders = {id: {"id": id, "amount": 50, "account": "A"} for id in ("7", "8")}
        self.sent, self.paid = [], {}
        self.answers = True

    def order(self, name="Order"):
        kind = make_dataclass(name, ["id", "amount", "account"])

        async def load(id: str):
            return kind(**self.orders[id])

        return Annotated[kind, Resource(load, lambda user, order: user.id in ("ana", "bob"))]

    def pay(self, effect):
        self.sent.append(effect.key)
        if not self.answers:
            raise ConnectionResetError
        self.paid[effect.key] = effect.arguments

    def refund(self, kind="Order", **options):
        @write(**{"confirm": "Refund order {order.id}?"} | options)
        async def refund(order: self.order(kind), effect: Effect):
            """Refund an order."""
            self.pay(effect)

        return refund

    async def uncertain(self, actions, user, tool="refund", arguments=None):
        self.answers = False
        proposal = await proposed(actions, user, tool, arguments)
        assert (await actions.approve(proposal.id, user=user)).receipts[0].state == "uncertain"
        self.answers = True
        return proposal


async def proposed(actions, user, tool="refund", arguments=None):
    [proposal] = (await actions.call(tool, arguments or {"order": "7"}, user=user)).proposals
    return proposal


async def status(actions, user, tool="refund", **arguments):
    return (await actions.call(tool, arguments or {"order": "7"}, user=user)).calls[0].status
