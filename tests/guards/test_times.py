from contextlib import AsyncExitStack

import pytest

from recado import Assistant, Moment, User, anyone, read, write
from recado.testing import Scripted, call

ANA = User("ana", timezone="Europe/Madrid")
FIVE = "2040-07-07T17:00"


class Small(Scripted):
    guesses = True


@write(allow=anyone, confirm="Book {at}?")
def book(at: Moment) -> None:
    """Book a visit."""


@write(allow=anyone, confirm="Reserve a table for {seats} at {hour}?")
def reserve(hour: str, seats: int) -> None:
    """Reserve a table."""


@read(allow=anyone)
def free() -> list[str]:
    """The free hours."""
    return ["2040-07-07T09:00:00Z", "2040-07-07T15:00:00Z"]


@pytest.fixture
async def chat():
    """Says each message to a model with this script, and returns the last reply."""
    async with AsyncExitStack() as stack:

        async def chat(model, *messages):
            assistant = Assistant(model, tools=[book, reserve, free], store="sqlite:///:memory:")
            await stack.enter_async_context(assistant)
            conversation = None
            for message in messages:
                reply = await assistant.ask(message, user=ANA, conversation=conversation)
                conversation = reply.conversation
            return reply

        yield chat


@pytest.mark.parametrize(
    ("message", "sent", "readings"),
    [
        ("Book 7 July 2040 at 5", FIVE, ["5:00 AM", "5:00 PM"]),
        ("Book 7 July 2040 at 5", "7 July 2040 at 5 pm", ["5:00 AM", "5:00 PM"]),
        ("Book 7 July 2040 at midnight", "2040-07-08T00:00", ["July 7", "July 8"]),
        ("Book 03/04/2040 at 5 pm", "2040-04-03T17:00", ["March 4", "April 3"]),
        ("Book 03/04/2040 at 5", "2040-04-03T17:00", ["1. Sunday, March 4", "4. Tuesday, April 3"]),
        ("Book 28 October 2040 at 2:30 am", "2040-10-28T02:30+01:00", ["AM CEST", "AM CET"]),
    ],
)
async def test_a_model_may_not_settle_a_time_with_two_readings(chat, message, sent, readings):
    model = Scripted(call("book", at=sent), call("book", at=sent))
    reply = await chat(model, message)
    assert reply.proposals == []
    assert all(each in reply.text.replace("\u202f", " ") for each in readings)
    model = Scripted(call("book", at=sent), call("book", at=sent))
    assert (await chat(model, message, "the last one")).status == "needs_approval"


@pytest.mark.parametrize(
    ("script", "messages"),
    [
        ([], ["Book 7 July 2040 at 5 pm"]),
        ([], ["Book 7 July 2040, in the afternoon if you can. Say at 5?"]),
        ([call("free")], ["Book 7 July 2040 at 5"]),
        (["There is room at 11 AM and at 5 PM. Which?"], ["What is free?", "Book it at 5"]),
    ],
)
async def test_a_time_that_something_singles_out_is_not_asked_about(chat, script, messages):
    reply = await chat(Scripted(*script, call("book", at=FIVE)), *messages)
    assert reply.status == "needs_approval"


async def test_a_small_model_may_not_invent_a_time(chat):
    reply = await chat(Small(call("book", at=FIVE)), "Book a visit on 7 July 2040")
    assert reply.text == "What time would you like?"


@pytest.mark.parametrize(
    "proposed", [call("book", at=FIVE), call("reserve", hour="17:00", seats=6)]
)
@pytest.mark.parametrize(
    ("time", "runs"),
    [
        ("5 pm", True),
        ("17:00", True),
        ("five o'clock", True),
        ("5 am", False),
        ("6 pm", False),
        ("half past 5", False),
        ("noon", False),
        ("after 5 pm", False),
        ("in two hours", False),
    ],
)
async def test_a_yes_with_another_time_approves_nothing(chat, proposed, time, runs):
    answer = f"Yes, that is correct, {time} works for me. Thank you!"
    reply = await chat(Scripted(proposed, proposed, "Anything else?"), "Please book it", answer)
    assert any(each.state == "succeeded" for each in reply.receipts) == runs
