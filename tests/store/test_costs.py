"""Quotas hold under load, lists cost what their page does, and pruning leaves no ids behind."""

import asyncio
import time

import pytest
from sqlalchemy import text

from recado import BadInput, Handoff, Limits, OverQuota
from recado.messages import Message, Usage
from recado.models.prices import Price
from recado.models.protocol import Completion, Model
from recado.store import audit
from recado.store.sql import Statement
from tests.actions.shop import Shop, proposed
from tests.kit import ANA, BOB, BOSS, move, raising


class Priced(Model):
    """Each reply costs ten cents, or what its cap on output allows."""

    name = "priced"
    spent = 0

    def price_at(self, tokens):
        return Price(0, 100)

    async def complete(self, request, on_text):
        await asyncio.sleep(0.005)
        output = min(1000, request.max_tokens)
        self.spent += output / 10_000
        return Completion(Message("assistant", "Hello."), Usage(10, output))


async def test_turns_at_once_cannot_pass_the_days_spend_together(world):
    assistant = await world.open(model=(model := Priced()), limits=Limits(cost_per_day=0.45))
    turns = (assistant.ask("hello", user=ANA) for _ in range(30))
    await asyncio.gather(*turns, return_exceptions=True)
    assert 0.44 < model.spent <= 0.45 + 1e-9
    with pytest.raises(OverQuota):
        await assistant.ask("hello", user=ANA)
    assert (await assistant.ask("hello", user=BOB)).text == "Hello."


@pytest.mark.parametrize("opening", ["open", "open_actions"])
async def test_calls_count_towards_the_days_turns(world, opening):
    actions = await getattr(world, opening)([Shop().refund()], limits=Limits(turns_per_day=5))
    calls = (actions.call("refund", {"order": "7"}, user=ANA) for _ in range(20))
    ended = await asyncio.gather(*calls, return_exceptions=True)
    assert sum(isinstance(each, OverQuota) for each in ended) == 15
    assert len(await actions.proposals(user=ANA)) == 5


async def test_an_empty_inbox_asks_the_rule_once(world):
    asked = []

    def rule(user, proposal):
        asked.append(user)
        return "supervise" in user.scopes and proposal.arguments["order"] == "7"

    tools = [Shop().refund(approver=rule)]
    actions = await world.open_actions(tools, refresh_user=lambda user: user)
    for order in "77788":
        await proposed(actions, ANA, arguments={"order": order})
    asked.clear()
    assert (await actions.proposals("pending", user=BOB), asked) == ([], [BOB])
    assert len(await actions.proposals("pending", user=BOSS)) == 3


async def test_pruning_drops_free_locks_and_keeps_a_handoff_that_waits(world, courier):
    assistant = await world.open()
    await world.approve(await world.propose("D2"))
    await world.uncertain(applied=False)
    locks = Statement(text("SELECT proposal FROM recado_locks"))
    courier.deliveries["D2"].version += 1
    courier.checking = raising(Handoff("Too heavy."))
    waiting = await world.ask(move("D2"))
    world.wait(86400)
    await assistant.prune(0)
    assert len(await assistant.actions.runtime.store.read(lambda tx: tx.rows(locks))) == 1
    assert (await assistant.conversation(waiting.conversation, user=ANA)).handed_off


async def test_the_audit_trail_is_filtered_by_user_tool_outcome_resource_and_day(world):
    assistant = await world.open()
    await world.approve(await world.propose())
    await assistant.call("get_delivery", {"delivery": "D3"}, user=BOB)

    async def events(**filters):
        store = assistant.actions.runtime.store
        return [e.event for e in await store.read(lambda tx: audit.read(tx, "north", **filters))]

    now = time.time()
    assert await events(user_id="bob") == ["call", "turn"]
    assert await events(resource="D1") == ["proposed", "executing", "succeeded"]
    assert await events(resource="D3", tool="get_delivery", outcome="success") == ["call"]
    assert await events(outcome="succeeded", period=(now - 99, now + 99)) == ["succeeded"]
    assert await events(period=(now + 99, now + 999)) == []


@pytest.mark.parametrize("message", [b"hello", ["hello"]])
async def test_a_message_that_is_not_text_is_named_for_what_it_is(world, message):
    with pytest.raises(BadInput, match=f"not {type(message).__name__}"):
        await (await world.open()).ask(message, user=ANA)
