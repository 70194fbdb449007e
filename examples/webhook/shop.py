"""A stand-in for the business system."""

from dataclasses import dataclass
from decimal import Decimal


@dataclass
class Order:
    id: str
    customer: str
    item: str
    refundable: Decimal
    disputed: bool = False


@dataclass(frozen=True)
class Refund:
    order: str
    amount: Decimal


class Shop:
    def __init__(self) -> None:
        self.orders = {
            "A1": Order("A1", "ana", "desk", Decimal(300)),
            "A2": Order("A2", "ana", "lamp", Decimal(40), disputed=True),
            "B1": Order("B1", "bob", "chair", Decimal(90)),
        }
        self.refunds: dict[str, Refund] = {}

    async def refund(self, order: Order, amount: Decimal, key: str) -> Refund:
        order.refundable -= amount
        self.refunds[key] = Refund(order.id, amount)
        return self.refunds[key]
