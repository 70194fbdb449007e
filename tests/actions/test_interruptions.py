"""What happens between steps: a caller who leaves, an assistant that closes, terms that move."""

import asyncio
import threading
from dataclasses import dataclass
from typing import Annotated

import pytest

from recado import Assistant, Effect, Handoff, Resource, anyone, write
from recado.testing import Scripted, call
from tests.kit import ANA, BOSS, FRIDAY, Pause, move, states, statuses, supervisors, until


def payment(paid, fees, **options):
    @write(allow=anyone, confirm="Pay {quote}?", done="Paid {quote}.", **options)
    def pay(effect: Effect, a: int = 0, b: int = 0) -> None:
        paid.append(effect.quote)

    pay.quote(lambda: fees[-1])
    return pay


async def test_a_yes_never_approves_terms_that_only_a_supervisor_saw(store):
    paid, fees = [], [5]
    tools = [payment(paid, fees, approver=lambda user, proposal: True)]
    async with Assistant(Scripted(call("pay")), tools=tools, store=store) as assistant:
        reply = await assistant.ask("pay", user=ANA)
        fees.append(500)
        assert states(await assistant.approve(reply.proposals[0].id, user=BOSS)) == ["stale"]
        reply = await assistant.ask("yes", reply.conversation, user=ANA)
    assert (paid, "Pay 500?" in reply.text) == ([], True)


@pytest.mark.parametrize("listening", [True, False])
async def test_a_receipt_outlives_a_caller_who_leaves_while_the_model_goes_on(store, listening):
    notices, going_on = [], Pause()
    model, notify = Scripted(call("pay"), going_on, "Hi."), (lambda n: notices.append(n.receipt))
    options = {"tools": [payment([], [5])], "notify": notify if listening else None}
    async with Assistant(model, store=store, **options) as assistant:
        reply = await assistant.ask("pay", user=ANA)
        approval = asyncio.create_task(assistant.approve(reply.proposals[0].id, user=ANA))
        await going_on.reached()
        approval.cancel()
        await asyncio.wait([approval])
        later = await assistant.ask("hello", reply.conversation, user=ANA)
        received = await until(lambda: notices) if listening else later.receipts
    assert [each.text for each in received] == ["Paid 5."]


async def test_closing_stops_a_running_turn_and_frees_its_conversation(store):
    thinking = Pause()
    assistant = Assistant(Scripted("Hi.", thinking, "Again."), store=store)
    async with assistant:
        conversation = (await assistant.ask("hi", user=ANA)).conversation
        turn = asyncio.create_task(assistant.ask("hm", conversation, user=ANA))
        await thinking.reached()
    assert (await turn).stop_reason == "closed"
    async with assistant:
        assert (await assistant.ask("hi", conversation, user=ANA)).text == "Again."


async def test_closing_records_a_thread_that_finishes_just_after_its_timeout(store):
    finish = threading.Event()

    @write(allow=anyone, auto=True, timeout=1)
    def slow() -> None:
        finish.wait()

    assistant = Assistant(Scripted(), tools=[slow], store=store)
    async with assistant:
        [receipt] = (await assistant.call("slow", user=ANA)).receipts
        finish.set()
    async with assistant:
        after = await assistant.receipt(receipt.proposal, user=ANA)
    assert (receipt.state, after.state) == ("uncertain", "succeeded")


async def test_a_reconcile_hook_that_hands_off_settles_nothing(store):
    looks = []

    @write(allow=anyone, auto=True)
    async def pay() -> None:
        raise ConnectionError

    @pay.reconcile
    async def cannot_tell(effect: Effect):
        looks.append(effect)
        raise Handoff("The bank can't tell.")

    async with Assistant(Scripted(), tools=[pay], store=store) as assistant:
        await assistant.call("pay", user=ANA)
        await until(lambda: len(looks) > 1)
        assert statuses(await assistant.call("pay", user=ANA)) == ["blocked"]


@dataclass
class Order:
    id: str


@dataclass
class Item:
    id: str


@pytest.mark.parametrize("ids_are_global", [True, False])
async def test_a_dependent_resource_is_locked_as_widely_as_its_id_reaches(store, ids_are_global):
    def mine(kind, load):
        return Annotated[kind, Resource(load=load, allow=lambda user, it: True)]

    @write(auto=True)
    async def swap(order: mine(Order, Order), item: mine(Item, lambda id, order: Item(id))) -> None:
        raise ConnectionError

    @write(auto=True)
    async def drop(item: mine(Item, Item)) -> None: ...

    tools = [swap, drop] if ids_are_global else [swap]
    async with Assistant(Scripted(), tools=tools, store=store) as assistant:
        await assistant.call("swap", {"order": "A", "item": "1"}, user=ANA)
        if ids_are_global:
            assert statuses(await assistant.call("drop", {"item": "1"}, user=ANA)) == ["blocked"]
        else:
            reply = await assistant.call("swap", {"order": "B", "item": "1"}, user=ANA)
            assert statuses(reply) == ["uncertain"]


async def test_a_key_ignores_the_order_of_arguments(store):
    async with Assistant(Scripted(), tools=[payment([], [5])], store=store) as assistant:
        first = await assistant.call("pay", {"a": 1, "b": 2}, user=ANA, key="k")
        assert await assistant.call("pay", {"b": 2, "a": 1}, user=ANA, key="k") == first


async def test_a_turn_that_is_handed_off_leaves_no_question_behind(store):
    @write(allow=anyone, auto=True)
    def complain() -> None:
        raise Handoff("Complains.")

    model = Scripted([call("pay"), call("complain")])
    async with Assistant(model, tools=[payment([], [5]), complain], store=store) as assistant:
        reply = await assistant.ask("pay, and get me someone", user=ANA)
        assert (reply.stop_reason, reply.proposals) == ("handoff", [])
        assert await assistant.proposals("pending", user=ANA) == []


async def test_stopping_lets_a_write_finish_and_starts_no_other(world, courier):
    assistant = await world.open(tool={"auto": True})
    courier.before = writing = Pause()
    world.model.steps = [move(), thinking := Pause(move("D2")), move("D2")]
    acting = asyncio.create_task(assistant.ask("move both", user=ANA))
    await writing.reached()
    idle = asyncio.create_task(assistant.ask("move the lamp", user=ANA))
    await thinking.reached()
    stopping = asyncio.create_task(assistant.stop_turns())
    assert (await idle).stop_reason == "closed"
    writing.release()
    assert (states(await acting), (await acting).stop_reason) == (["succeeded"], "closed")
    await stopping
    assert len(courier.sent) == 1


@pytest.mark.parametrize("approver", [None, supervisors])
async def test_a_repeat_withdraws_the_write_that_a_paused_process_has_yet_to_claim(
    world, courier, approver
):
    options = {"tool": {"auto": anyone, "approver": approver}}
    paused, other = await world.open(**options), await world.open(**options)
    claiming, thinking, checks = Pause(), Pause(move(day=FRIDAY)), []

    async def check():
        checks.append(None)
        if len(checks) == 2:
            await claiming()

    courier.checking, world.model.steps = check, [move(), thinking]
    first = asyncio.create_task(paused.ask("move it", user=ANA, key="k"))
    await claiming.reached()
    paused._chat.leases._open.clear()  # So that it renews no lease.
    world.wait(6)
    second = asyncio.create_task(other.ask("move it", user=ANA, key="k"))
    await thinking.reached()
    claiming.release()
    await asyncio.gather(first, return_exceptions=True)
    thinking.release()
    assert "succeeded" in states(await second)
    assert len(courier.effects) == 1
