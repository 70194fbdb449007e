"""`key=`, on which a channel that delivers twice depends."""

import asyncio
import signal
from decimal import Decimal

import pytest

from examples.webhook.shop import Shop
from examples.webhook.tools import TOOLS
from recado import Assistant, Conflict, User
from recado.testing import call
from tests.examples.processes import eventually, python

ANA = User("ana")
REFUND = call("refund", order="A1", amount=20)


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture
async def assistant(model, store, shop):
    async with Assistant(model, tools=TOOLS, store=store, provide={Shop: lambda: shop}) as opened:
        yield opened


async def test_a_repeat_returns_the_stored_reply(assistant, model):
    model.then(REFUND)
    first = await assistant.ask("20 for the desk", user=ANA, key="m1")
    assert await assistant.ask("20 for the desk", user=ANA, key="m1") == first
    assert len(model.requests) == len(await assistant.proposals(user=ANA)) == 1


async def test_a_repeated_call_makes_one_proposal(assistant):
    arguments = {"order": "A1", "amount": Decimal(20)}
    first = await assistant.call("refund", arguments, user=ANA, key="m1")
    assert await assistant.call("refund", arguments, user=ANA, key="m1") == first
    assert await assistant.proposals(user=ANA) == first.proposals


async def test_a_repeat_during_the_turn_is_a_conflict_and_afterwards_its_reply(assistant, model):
    release = asyncio.Event()

    async def slowly(request):
        await release.wait()
        return REFUND

    model.then(slowly)
    first = asyncio.create_task(assistant.ask("20 for the desk", user=ANA, key="m1"))
    await eventually(lambda: model.requests)
    with pytest.raises(Conflict):
        await assistant.ask("20 for the desk", user=ANA, key="m1")
    release.set()
    assert await first == await assistant.ask("20 for the desk", user=ANA, key="m1")
    assert len(model.requests) == 1


async def test_other_content_under_the_same_key_is_a_conflict(assistant, model):
    model.then("Hello.")
    await assistant.ask("Hi", user=ANA, key="m1")
    with pytest.raises(Conflict, match="another request"):
        await assistant.ask("Bye", user=ANA, key="m1")


@pytest.mark.parametrize("other", [User("bob"), User("ana", tenant="elsewhere")])
async def test_a_key_belongs_to_its_user(assistant, model, other):
    model.then("Hello, Ana.", "Hello, stranger.")
    await assistant.ask("Hi", user=ANA, key="m1")
    assert (await assistant.ask("Hi", user=other, key="m1")).text == "Hello, stranger."


KILLED = """
import os, signal, sys
from examples.webhook.shop import Shop
from examples.webhook.tools import TOOLS
from recado import Assistant, User
from recado.testing import Scripted, call

def die(*arguments):
    os.kill(os.getpid(), signal.SIGKILL)

store, moment = sys.argv[1:]
shop, ana = Shop(), User("ana")
if moment == "in the tool":
    shop.refund = die
model = Scripted(call("refund", order="A1", amount=20), die)
assistant = Assistant(model, tools=TOOLS, store=store, provide={Shop: lambda: shop})
asked = assistant.sync.ask("20 for the desk", user=ana, key="m1")
assistant.sync.ask("yes", asked.conversation, user=ana, key="m2")
"""


@pytest.mark.parametrize(
    ("moment", "states"),
    [("in the tool", {"executing", "uncertain"}), ("after the tool", {"succeeded"})],
)
async def test_a_repeat_after_a_kill_reports_the_effect_and_does_not_run_it_again(
    assistant, model, store, shop, tmp_path, moment, states
):
    killed = await asyncio.to_thread(python, "-c", KILLED, store, moment, cwd=tmp_path)
    assert killed.returncode == -signal.SIGKILL, killed.stderr

    asked = await assistant.ask("20 for the desk", user=ANA, key="m1")
    [receipt] = (await assistant.ask("yes", asked.conversation, user=ANA, key="m2")).receipts
    assert receipt.proposal == asked.proposals[0].id
    assert receipt.state in states
    assert (shop.refunds, model.requests) == ({}, [])
