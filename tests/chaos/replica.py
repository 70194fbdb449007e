"""The assistant that each replica serves. The environment says where the bank is."""

import os

import aiohttp

from recado import Assistant, Cap, Effect, Limits, Refused, anyone, write
from recado.actions.transitions import Transitions
from recado.messages import Message, Usage
from recado.models.protocol import Completion, Model
from recado.store import proposals
from recado.store.proposals import Raced
from recado.testing import call
from tests.chaos.bank import BATCH, BUDGET, PER_BATCH, TIMEOUT

BANK = os.environ["BANK_URL"]
EXPIRES = 12


async def first_release(order: int, effect: Effect) -> int:
    body = {"key": effect.key, "order": order}
    async with aiohttp.request("POST", f"{BANK}/payments", json=body) as response:
        if response.status == 409:
            raise Refused("The bank declined.")
        response.raise_for_status()
        return await response.json()


async def second_release(order: int, effect: Effect, memo: str = "none") -> int:
    return await first_release(order, effect)


pay = write(
    second_release if os.environ.get("DEPLOYED") else first_release,
    name="pay",
    description="Pay for an order.",
    allow=anyone,
    timeout=TIMEOUT,
    expires=EXPIRES,
    idempotent=bool(os.environ.get("BANK_DEDUPLICATES")),
    lock=lambda order: order - (order % 20 == 1),  # Some orders share an account.
    caps=[Cap(PER_BATCH, per=lambda order: order // BATCH, seconds=86_400)],
)


@write(allow=anyone, timeout=TIMEOUT, caps=[Cap(BUDGET, of="amount", per="tenant")])
async def spend(order: int, amount: int, effect: Effect) -> int:
    """Spend a part of the budget."""
    return await first_release(order, effect)


@pay.reconcile
@spend.reconcile
async def find_payment(effect: Effect) -> int | None:
    async with aiohttp.request("GET", f"{BANK}/payments/{effect.key}") as response:
        return await response.json()


async def escalate(escalation):
    if escalation.proposal:
        url, id = f"{BANK}/escalations", escalation.proposal.id
        async with aiohttp.request("POST", url, json=id, raise_for_status=True):
            pass


class Obedient(Model):
    """It pays the order whose number the user types."""

    name = "obedient"

    async def complete(self, request, on_text):
        said = request.messages[-1].said or ""
        calls = (call("pay", order=int(said)),) if said.isdigit() else ()
        return Completion(
            Message("assistant", "" if calls else "Anything else?", calls), Usage(9, 9)
        )


def break_the_claim():
    """An approval that has lost the race runs the tool all the same."""
    claim = Transitions.claim

    def careless(self, tx, record, *terms, **more):
        try:
            return claim(self, tx, record, *terms, **more)
        except Raced:
            return proposals.reload(tx, record)

    Transitions.claim = careless


if os.environ.get("BREAK_THE_CLAIM"):
    break_the_claim()
assistant = Assistant(
    Obedient(),
    name=os.environ.get("NAME", "shop"),
    tools=[pay, spend],
    escalate=escalate,
    limits=Limits(escalate_after=6),
)
