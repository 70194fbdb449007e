"""A small shop whose deliveries live in a dict, and whose moves are counted."""

from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from datetime import date
from typing import Annotated

import pytest

from recado import Assistant, Day, Refused, Resource, User, anyone, read, write
from tests.fixtures import courier, world  # noqa: F401

ANA = User("ana")


@dataclass(frozen=True)
class Delivery:
    id: str
    item: str
    day: date
    note: str = ""


class Shop:
    def __init__(self, *, trusted=False):
        self.moves, self.notes, self.searches = [], [], []
        self.deliveries = {
            "D-1": Delivery("D-1", "oak chair", date(2040, 1, 2)),
            "D-2": Delivery("D-2", "floor lamp", date(2040, 1, 5)),
        }
        resource = Resource(
            load=self.deliveries.get,
            allow=lambda user, delivery: True,
            choices=lambda user: self.deliveries.values(),
            label=lambda delivery: delivery.item,
            trusted=trusted,
        )
        Mine = Annotated[Delivery, resource]

        @read
        async def get_delivery(delivery: Mine) -> Delivery:
            """Look up a delivery."""
            return delivery

        @write(confirm="Move {delivery} to {day}?", done="Moved to {result.day}.")
        async def reschedule(delivery: Mine, day: Day) -> Delivery:
            """Move a delivery to another day."""
            self.moves.append((delivery.id, day))
            self.deliveries[delivery.id] = replace(delivery, day=day)
            return self.deliveries[delivery.id]

        @reschedule.check
        def not_in_the_past(day):
            if day.year < 2000:
                raise Refused("That day has passed.")

        @write(allow=anyone)
        async def refund(amount: int) -> None:
            """Refund money."""

        @read(allow=anyone, trusted=True)
        async def get_price(sku: str) -> dict:
            """The price of a product."""
            return {"name": "oak chair", "price": "1089.90"}

        @write(allow=anyone, auto=True)
        async def add_note(text: str) -> None:
            """Add a note."""
            self.notes.append(text)

        @read(allow=anyone, discloses=True)
        async def search_web(query: str) -> str:
            """Search the web."""
            self.searches.append(query)
            return "found"

        self.get_price, self.add_note, self.search_web = get_price, add_note, search_web
        self.tools = [get_delivery, reschedule, refund, get_price, add_note, search_web]


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture
async def opened(store, shop):
    """Opens an assistant on the shop, and closes it after the test."""
    async with AsyncExitStack() as stack:

        async def open_(model, **options):
            options = {"tools": shop.tools, "store": store, **options}
            return await stack.enter_async_context(Assistant(model, **options))

        yield open_
