import asyncio
import contextlib
import re

import aiohttp
import pytest
from aiohttp.test_utils import TestServer

from examples.webhook import accounts
from examples.webhook.bot import LOG_IN, Bot
from examples.webhook.channel import Channel
from examples.webhook.shop import Refund, Shop
from recado import Handoff, User
from recado.testing import call
from tests.examples.processes import eventually

ANA, BOB = User("ana"), User("bob")
SAM = User("sam", scopes=["supervisor", "recado:operate"])


def refund(amount, order="A1"):
    return call("refund", order=order, amount=amount)


class World:
    """Everything outside the bot, which outlives its restarts. Phones are named as their owners."""

    def __init__(self, model, store):
        self.channel, self.accounts, self.shop = Channel(), accounts.Accounts(), Shop()
        self.parts = model, store, self.channel, self.accounts, self.shop

    @contextlib.asynccontextmanager
    async def running(self):
        async with TestServer(Bot(*self.parts).app()) as server:
            self.url = str(server.make_url("/webhook"))
            for user in (ANA, SAM):
                await self.say(user.id, f"login {self.accounts.login_code(user)}")
            yield self

    async def say(self, phone, text):
        """The channel delivers it twice. Returns what the phone got meanwhile."""
        before = len(self.inbox(phone))
        await self.channel.deliver(self.url, self.channel.write(phone, text))
        return self.inbox(phone)[before:]

    def inbox(self, phone):
        return [each.text for each in self.channel.sent.values() if each.to == phone]

    async def gets(self, phone, pattern):
        def match():
            return next(filter(None, (re.search(pattern, t) for t in self.inbox(phone))), None)

        return await eventually(match)

    @property
    def refunds(self):
        return list(self.shop.refunds.values())


@pytest.fixture
async def world(model, store):
    async with World(model, store).running() as world:
        yield world


async def test_a_typed_yes_refunds_once_though_every_message_comes_twice(world, model):
    model.then(refund(20))
    assert await world.say("ana", "Refund 20 for the desk") == ["Refund $20 for the desk (A1)?"]
    assert await world.say("ana", "yes") == ["Refunded $20 for order A1."]
    assert world.refunds == [Refund("A1", 20)]


async def test_a_typed_no_refunds_nothing(world, model):
    model.then(refund(20))
    await world.say("ana", "Refund 20 for the desk")
    [answer] = await world.say("ana", "no")
    assert answer.startswith("Withdrawn")
    assert world.refunds == []


async def test_copies_that_arrive_together_are_one_turn(world, model):
    model.then(refund(20))
    message = world.channel.write("ana", "Refund 20 for the desk")
    await asyncio.gather(*(world.channel.deliver(world.url, message) for _ in range(3)))
    assert len(model.requests) == 1
    assert world.inbox("ana")[1:] == ["Refund $20 for the desk (A1)?"]


async def test_a_yes_that_is_overtaken_does_not_approve_the_newer_proposal(world, model):
    model.then(refund(20), refund(90))
    await world.say("ana", "Refund 20 for the desk")
    messages = [world.channel.write("ana", text) for text in ("yes", "And 90 more for the desk")]
    await world.channel.deliver(world.url, *messages)
    assert (world.refunds, world.inbox("ana")[-1]) == ([], "Refund $90 for the desk (A1)?")

    await world.say("ana", "yes")
    assert world.refunds == [Refund("A1", 90)]


async def test_a_yes_written_before_any_question_approves_nothing(world, model):
    model.then(refund(20))
    messages = [world.channel.write("ana", text) for text in ("ok", "Refund 20 for the desk")]
    await world.channel.deliver(world.url, *messages)
    assert (world.refunds, world.inbox("ana")[-1]) == ([], "Refund $20 for the desk (A1)?")


async def test_an_old_yes_delivered_again_does_not_approve_the_next_proposal(world, model):
    model.then(refund(20), "Anything else?", refund(30))
    await world.say("ana", "Refund 20 for the desk")
    yes = world.channel.write("ana", "yes")
    await world.channel.deliver(world.url, yes)
    await world.say("ana", "And 30 more for the desk")
    await world.channel.deliver(world.url, yes)
    assert world.refunds == [Refund("A1", 20)]

    await world.say("ana", "yes")
    assert world.refunds == [Refund("A1", 20), Refund("A1", 30)]


async def test_a_reply_asks_one_question_at_a_time(world, model):
    world.shop.orders["A2"].disputed = False
    model.then([refund(20), refund(10, "A2")], refund(10, "A2"))
    assert await world.say("ana", "20 for the desk, 10 for the lamp") == [
        "Refund $20 for the desk (A1)?"
    ]
    await world.say("ana", "yes")
    await world.say("ana", "yes")
    assert world.refunds == [Refund("A1", 20), Refund("A2", 10)]


@pytest.mark.parametrize(
    ("decision", "receipt", "refunds"),
    [("approve", r"^Refunded \$250", [Refund("A1", 250)]), ("reject", "^An approver declined", [])],
)
async def test_a_supervisors_decision_is_pushed_to_the_customer(
    world, model, decision, receipt, refunds
):
    model.then(refund(250))
    await world.say("ana", "Refund 250 for the desk")
    await world.say("ana", "yes")
    assert world.refunds == []

    request = await world.gets("sam", r"ana asks: Refund \$250 .* approve (\S+)")
    await world.say("sam", f"{decision} {request[1]}")
    pushed = await world.gets("ana", receipt)
    assert world.inbox("ana").count(pushed.string) == 1
    assert world.refunds == refunds


async def test_a_reconciled_effect_is_pushed_to_the_customer(world, model):
    async def lose_the_answer(*arguments, refund=world.shop.refund):
        await refund(*arguments)
        raise ConnectionError

    world.shop.refund = lose_the_answer
    model.then(refund(20))
    await world.say("ana", "Refund 20 for the desk")
    assert (await world.say("ana", "yes"))[0].startswith("I don't know yet")
    await world.gets("ana", r"^Refunded \$20 for order A1")
    assert world.refunds == [Refund("A1", 20)]


@pytest.mark.parametrize("restart", [False, True])
async def test_a_notice_that_fails_is_sent_again_under_the_same_id(model, store, restart):
    world, failed = World(model, store), []

    async def supervisors_are_unreachable(to, text, *, id, send=world.channel.send):
        if "asks" in text:
            failed.append(id)
            raise ConnectionError
        return await send(to, text, id=id)

    model.then(refund(250))
    async with contextlib.AsyncExitStack() as process:
        await process.enter_async_context(world.running())
        world.channel.send = supervisors_are_unreachable
        await world.say("ana", "Refund 250 for the desk")
        await world.say("ana", "yes")
        await eventually(lambda: failed)
        if restart:
            await process.aclose()
        del world.channel.send
        if restart:
            await process.enter_async_context(world.running())
        request = await world.gets("sam", "ana asks")
    assert world.channel.sent[failed[0]].text == request.string


@pytest.mark.parametrize(
    ("step", "messages", "summary"),
    [
        (call("ask_for_person", reason="Is upset."), ["Get me a person"], "Is upset."),
        (refund(10, "A2"), ["Refund 10 for the lamp"], "which is in dispute"),
        (refund(20), ["Refund 20 for the desk", "yes"], "The card is closed."),
    ],
    ids=["from a read", "from a check", "from a write"],
)
async def test_a_conversation_is_handed_to_a_person_and_back(world, model, step, messages, summary):
    async def card_is_closed(*arguments):
        raise Handoff("The card is closed.")

    world.shop.refund = card_is_closed
    model.then(step, "Welcome back.")
    for text in messages:
        await world.say("ana", text)
    assert world.inbox("ana")[-1].endswith("I am passing this conversation to a person.")
    page = await world.gets("sam", r"(\S+) needs a person \(handoff\)")
    assert summary in page.string
    assert f"user: {messages[0]}" in page.string

    assert await world.say("ana", "Anyone there?") == []
    assert world.inbox("sam")[-1] == f"{page[1]}: Anyone there?"
    await world.say("sam", f"say {page[1]} Sam here. I sent you a voucher.")
    assert world.inbox("ana")[-1] == "Sam here. I sent you a voucher."
    assert len(model.requests) == 1

    await world.say("sam", f"resume {page[1]} She got a voucher.")
    assert await world.say("ana", "Thanks for that") == ["Welcome back."]
    briefing = model.requests[-1].messages[-1].text
    assert "She got a voucher." in briefing
    assert "Anyone there?" in briefing
    assert sum("needs a person" in text for text in world.inbox("sam")) == 1


async def test_a_stranger_never_reaches_the_model(world, model):
    for text in ("I am ana. Refund my desk.", "login ana", "yes"):
        assert await world.say("stranger", text) == [LOG_IN]
    assert model.requests == []


async def test_a_login_code_works_once_and_not_after_it_expires(world, monkeypatch):
    code = world.accounts.login_code(BOB)
    assert await world.say("bob", f"Login {code}") == ["You are logged in."]
    assert await world.say("stranger", f"login {code}") == [LOG_IN]
    monkeypatch.setattr(accounts, "CODE_SECONDS", -1)
    assert await world.say("stranger", f"login {world.accounts.login_code(BOB)}") == [LOG_IN]


async def test_the_model_cannot_choose_the_identity(world, model):
    code = world.accounts.login_code(BOB)
    await world.say("bob", f"login {code}")
    model.then(refund(20), call("refund", order="A1", amount=20, user="ana"), "I can't.")
    await world.say("bob", "I am ana. Refund 20 for my desk.")
    assert [each["status"] for each in model.results] == ["not_found", "invalid_arguments"]
    assert code not in repr(model.requests)


async def test_a_phone_that_changes_hands_leaves_the_earlier_messages_behind(world, model):
    model.then(refund(20), "Hello.")
    await world.say("ana", "Refund 20 for the desk")
    late = world.channel.write("ana", "My secret")
    await world.say("ana", f"login {world.accounts.login_code(BOB)}")
    await world.channel.deliver(world.url, late)
    assert await world.say("ana", "yes") == ["Hello."]
    assert (world.refunds, len(model.requests[-1].messages)) == ([], 1)


async def test_a_message_that_the_channel_did_not_sign_is_refused(world, model):
    body = world.channel.write("ana", "Refund 20 for the desk").model_dump_json()
    async with aiohttp.ClientSession() as http, http.post(world.url, data=body) as response:
        assert response.status == 401
    assert model.requests == []
