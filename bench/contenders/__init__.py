"""The shop that every contender serves. Each module beside this one sets one of them up.

A module's `Contender` is built from a `Setup`, and has these coroutines:

    open()                          whatever must precede the first turn
    ask(text, user, conversation)   one turn; returns the text and the conversation's id
    stream(text, user)              a new conversation's turn; yields its text in pieces
    propose(text, user)             a turn that stops for approval; returns a handle
    approve(handle, user)           reads the pause back, runs the write; returns the text

Nothing here may import more than the standard library, or it would count in a cold start.
"""

from collections import Counter
from dataclasses import dataclass

QUESTION = "How much are the chair and the lamp?"
INSTRUCTIONS = "You help the customers of a furniture shop."
USERS = 1000
ran = Counter()


def price_tool(number):
    async def price(sku: str, quantity: int = 1) -> dict:
        """Look up the price and stock of a product.

        Args:
            sku: The product's code.
            quantity: How many the customer wants.
        """
        ran[sku] += 1
        return {"sku": sku, "price": "89.90", "stock": 12, "quantity": quantity}

    price.__name__ = price.__qualname__ = f"price_{number}"
    return price


def ten_tools():
    return [price_tool(number) for number in range(10)]


async def order(sku: str, quantity: int = 1) -> dict:
    """Order a product.

    Args:
        sku: The product's code.
        quantity: How many the customer wants.
    """
    ran["order"] += 1
    return {"sku": sku, "price": "89.90", "quantity": quantity}


@dataclass(frozen=True)
class Setup:
    url: str
    model: str = "scripted"
    tools: int = 10
    writes: bool = False  # One of the tools is `order`, which needs approval.
    file: str | None = None  # Without one, a peer stores nothing.

    @property
    def reads(self):
        return [price_tool(number) for number in range(self.tools - self.writes)]
