"""What the assistant may do. These are plain functions, so they run where the ORM is allowed."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Annotated, Any

from django.db import transaction
from django.db.models import F
from pydantic import Field

from examples.django_shop.models import Change, Item, Order, OutOfStock
from recado import Effect, Refused, Resource, Stale, Tool, User, read, write


def load_order(id: int) -> Order:
    return Order.objects.get(pk=id)


def load_item(id: int, order: Order) -> Item:
    return Item.objects.get(pk=id, order=order)


def orders_of(user: User) -> Iterable[Order]:
    return Order.objects.filter(customer__shop=user.tenant, customer__username=user.id)


def owns(user: User, order: Order) -> bool:
    return (order.customer.shop.slug, order.customer.username) == (user.tenant, user.id)


MyOrder = Annotated[
    Order,
    Resource(
        load=load_order,
        allow=owns,
        version=lambda order: order.version,
        choices=orders_of,
        label=lambda order: f"order {order.pk}",
        show=lambda it: {"id": it.pk, "status": it.status, "items": it.item_set.all()},
    ),
]
ItsItem = Annotated[
    Item,
    Resource(
        load=load_item,
        allow=lambda user, item: owns(user, item.order),
        show=lambda it: {"id": it.pk, "product": it.product.name, "quantity": it.quantity},
    ),
]


@read
def get_order(order: MyOrder) -> Order:
    """Look up an order and its items."""
    return order


@write(
    confirm="Change {item.product.name} in {order} to {quantity}, for ${quote} in all?",
    done="{order.customer.shop.name} will send {quantity} × {item.product.name}.",
    refuses={OutOfStock: lambda error: f"There is not enough {error} in stock."},
    idempotent=True,
)
@transaction.atomic
def set_quantity(
    order: MyOrder, item: ItsItem, quantity: Annotated[int, Field(ge=1, le=99)], effect: Effect
) -> Order:
    """Change how many units of an item an order has."""
    record(order, effect)
    item.product.take(quantity - item.quantity)
    item.quantity = quantity
    item.save(update_fields=["quantity"])
    return order


@set_quantity.quote
def price(item: Item, quantity: int) -> Decimal:
    return item.product.price * quantity


@write(
    confirm="Cancel {order} at {order.customer.shop.name}?",
    done="Order {result.pk} is cancelled.",
    idempotent=True,
)
@transaction.atomic
def cancel_order(order: MyOrder, effect: Effect) -> Order:
    """Cancel an order."""
    record(order, effect)
    for item in Item.objects.filter(order=order):
        item.product.take(-item.quantity)
    order.status = "cancelled"
    order.save(update_fields=["status"])
    return order


def record(order: Order, effect: Effect) -> None:
    """Go on only with the version that was approved, and only once for each key."""
    if not Order.objects.filter(pk=order.pk, version=effect.version).update(
        version=F("version") + 1
    ):
        raise Stale("The order has changed.")
    Change.objects.create(key=effect.key, order=order)


@set_quantity.check
@cancel_order.check
def still_open(order: Order) -> None:
    if order.status != "open":
        raise Refused(f"The order is already {order.status}.")


@set_quantity.reconcile
@cancel_order.reconcile
def find_change(effect: Effect) -> Order | None:
    return Order.objects.filter(change__key=effect.key).first()


TOOLS: list[Tool[..., Any]] = [get_order, set_quantity, cancel_order]
