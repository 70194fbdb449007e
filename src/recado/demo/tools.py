"""The shop's tools."""

from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from recado import Cap, Day, Effect, Handoff, Resource, Tool, User, anyone, read, write
from recado.demo.courier import Delivery, courier
from recado.demo.shop import Order, Product, shop
from recado.sources import Documents

REFUND_LIMIT = 100  # For one order, however it is split.
Amount = Annotated[Decimal, Field(gt=0, decimal_places=2)]
Reason = Annotated[str | None, Field(max_length=200, description="Why, in the customer's words.")]


def owns(user: User, thing: Delivery | Order) -> bool:
    return (thing.tenant, thing.customer) == (user.tenant, user.id)


MyDelivery = Annotated[
    Delivery,
    Resource(
        load=courier.get,
        allow=owns,
        version=lambda delivery: delivery.version,
        choices=courier.open_for,
        label=lambda delivery: f"{delivery.item} ({delivery.id})",
        show=lambda it: {"id": it.id, "item": it.item, "day": f"{it.day:%A %F}", "note": it.note},
    ),
]
MyOrder = Annotated[
    Order,
    Resource(
        load=shop.order,
        allow=owns,
        version=lambda order: order.version,
        choices=shop.recent_orders,
        label=lambda order: f"{order.item} ({order.id})",
        show=lambda it: {"id": it.id, "item": it.item, "total": it.total, "status": it.status},
    ),
]


@read(allow=anyone, trusted=True)
def get_price(product: str, user: User) -> Product:
    """Price in dollars and stock of a product, by name or SKU."""
    return shop.product(user.tenant, product)


@read(allow=anyone)
def last_orders(user: User) -> list[Order]:
    """The customer's last three orders."""
    return shop.recent_orders(user)


@read
async def get_delivery(delivery: MyDelivery) -> Delivery:
    """Look up when a delivery arrives."""
    return delivery


@write(
    confirm={
        "en": "Move {delivery} from {delivery.day} to {day}? Fee: ${quote:.2f}.",
        "es": "¿Pasar {delivery} del {delivery.day} al {day}? Cargo: ${quote:.2f}.",
    },
    done={"en": "Moved to {result.day}.", "es": "Entrega reprogramada para el {result.day}."},
    timeout=5,
)
async def reschedule(delivery: MyDelivery, day: Day, effect: Effect) -> Delivery:
    """Move a delivery to another day."""
    return await courier.move(delivery.id, day, effect.quote, effect.key, effect.version)


@reschedule.quote
async def fee(delivery: Delivery, day: Day, user: User) -> Decimal:
    return await courier.fee(delivery.id, day, user)


@reschedule.reconcile
async def find_move(effect: Effect) -> Delivery | None:
    return await courier.operation(effect.key)


@write(
    confirm={"en": "Cancel the order for {order}?", "es": "¿Cancelar el pedido de {order}?"},
    done={"en": "Order {result.id} is cancelled.", "es": "Pedido {result.id} cancelado."},
    idempotent=True,
)
def cancel_order(order: MyOrder, effect: Effect) -> Order:
    """Cancel an order."""
    return shop.cancel(order.id, effect.key, effect.version)


cancel_order.check(shop.require_cancellable)


def is_supervisor(user: User) -> bool:
    """Refunds of more than $100 for one order need a supervisor."""
    return "supervisor" in user.scopes


@write(
    confirm={
        "en": "Refund ${amount:.2f} for {order}?",
        "es": "¿Reembolsar ${amount:.2f} por {order}?",
    },
    done={"en": "Refunded ${amount:.2f}.", "es": "Reembolso de ${amount:.2f} realizado."},
    caps=[Cap(REFUND_LIMIT, of="amount", per="order", beyond=is_supervisor)],
    idempotent=True,
)
def refund(order: MyOrder, amount: Amount, effect: Effect, reason: Reason = None) -> Order:
    """Give back money paid for an order, all of it or a part."""
    return shop.refund(order.id, amount, effect.key, effect.version)


refund.check(shop.require_refundable)


@read(allow=anyone)
def call_a_person(summary: str = "") -> None:
    """Pass the chat to a human, only if the customer asks for one. Sum up what they want."""
    raise Handoff(summary)


def may_read(user: User, path: str) -> bool:
    tenant, *folders = path.split("/")
    return tenant == user.tenant and ("staff" not in folders or "supervisor" in user.scopes)


policies = Documents(
    Path(__file__).with_name("policies"),
    name="search_policies",
    description="Search the shop's general rules: returns, warranty, delivery hours and fees.",
    allow=anyone,
    visible=may_read,
    trusted=True,
    limit=3,
)

TOOLS: list[Tool[..., Any] | Documents] = [
    get_price,
    last_orders,
    get_delivery,
    reschedule,
    cancel_order,
    refund,
    policies,
]
