"""What the assistant may do, who approves it, and when a person takes over."""

from decimal import Decimal
from typing import Annotated, Any

from pydantic import Field

from examples.webhook.shop import Order, Refund, Shop
from recado import Cap, Effect, Handoff, Refused, Resource, Tool, User, anyone, read, scope, write

REFUND_LIMIT = 100  # For one order. Above it, a supervisor has to approve too.
Amount = Annotated[Decimal, Field(gt=0, decimal_places=2)]


def load_order(id: str, shop: Shop) -> Order | None:
    return shop.orders.get(id)


def orders_of(user: User, shop: Shop) -> list[Order]:
    return [order for order in shop.orders.values() if order.customer == user.id]


MyOrder = Annotated[
    Order,
    Resource(
        load=load_order,
        allow=lambda user, order: order.customer == user.id,
        version=lambda order: order.refundable,
        choices=orders_of,
        label=lambda order: f"{order.item} ({order.id})",
        show=lambda it: {"id": it.id, "item": it.item, "refundable": it.refundable},
    ),
]


@write(
    confirm="Refund ${amount} for the {order}?",
    done="Refunded ${result.amount} for order {result.order}.",
    caps=[Cap(REFUND_LIMIT, of="amount", per="order", beyond=scope("supervisor"))],
)
async def refund(order: MyOrder, amount: Amount, shop: Shop, effect: Effect) -> Refund:
    """Refund money paid for an order."""
    return await shop.refund(order, amount, effect.key)


@refund.check
def refundable(order: Order, amount: Decimal) -> None:
    if order.disputed:
        raise Handoff(f"Wants a refund for order {order.id}, which is in dispute.")
    if amount > order.refundable:
        raise Refused(f"At most ${order.refundable} can be refunded.")


@refund.reconcile
async def find_refund(effect: Effect, shop: Shop) -> Refund | None:
    return shop.refunds.get(effect.key)


@read(allow=anyone)
async def ask_for_person(reason: str) -> None:
    """Pass the conversation to a person, if the customer asks for one."""
    raise Handoff(reason)


TOOLS: list[Tool[..., Any]] = [refund, ask_for_person]
