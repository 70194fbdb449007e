"""Huge, odd or hostile text, and wording that fails, change no outcome and hide nothing."""

import json
from datetime import date

import pytest

from recado import (
    Effect,
    Refused,
    TooLarge,
    anyone,
    read,
    write,
)
from recado.testing import call
from tests.kit import (
    ANA,
    TUESDAY,
    move,
    raising,
    states,
    statuses,
)


async def test_a_huge_message_is_refused_before_the_model_is_asked(world):
    await world.open()
    with pytest.raises(TooLarge, match="limit"):
        await world.ask(text="x" * 10_000_000)
    assert world.model.requests == []


async def test_a_huge_reply_does_not_break_the_conversation(world):
    await world.open()
    reply = await world.ask(move("x" * 200_000), "Hm. " + "x" * 300_000)
    assert statuses(reply) == ["invalid_arguments"]
    assert (await world.ask("Hello.", text="hi", after=reply)).text == "Hello."
    assert sum(each.size for each in world.model.requests[-1].messages) < 200_000


def circular():
    loop = []
    loop.append(loop)
    return loop


ODD_RESULTS = {
    "huge": "x" * 2_000_000,
    "endless": range(10**12),
    "bytes": b"\xff\x00",
    "nan": {"n": float("nan"), "i": float("inf")},
    "nul": {"a\x00": "b\x00"},
    "surrogate": {"\ud800": "a\udfff"},
    "circular": circular(),
}


@pytest.mark.parametrize("name", [*ODD_RESULTS, "object"])
async def test_an_odd_result_is_cut_or_mended_and_a_success_stays_one(world, name):
    result = ODD_RESULTS.get(name, object())

    @read(allow=anyone, trusted=True)
    async def fetch():
        return result

    @write(allow=anyone, auto=True, done="Got {result}.")
    async def act():
        return result

    assistant = await world.open([fetch, act])
    reply = await world.ask([call("fetch"), call("act")], "That is all.")
    assert statuses(reply) == ["error" if name == "object" else "success", "succeeded"]
    assert [each.state for each in await assistant.proposals(user=ANA)] == ["succeeded"]
    assert len(reply.text.encode()) < 60_000
    for message in world.model.requests[-1].messages[-2:]:
        assert len(message.text.encode()) < 100_000
        assert "\\u0000" not in message.text
        json.loads(message.text, parse_constant=pytest.fail)
        assert ("[cut" in message.text) == (name in ("huge", "endless", "circular"))


async def test_unstorable_characters_in_a_message_or_a_refusal_are_replaced(world, courier):
    assistant = await world.open(tool={"auto": True})
    courier.before = raising(Refused("no\x00\ud800"))
    reply = await world.ask(move(), "Sorry.", text="move it\x00\ud800")
    assert states(reply) == ["failed"]
    assert (await assistant.history(reply.conversation, user=ANA))[0].text == "move it\ufffd\ufffd"


@pytest.mark.parametrize("done", ["Moved to {result.missing}.", lambda result: 1 / 0])
async def test_a_done_that_raises_leaves_the_outcome_in_default_words(world, courier, done):
    await world.open(tool={"done": done})
    proposal = await world.propose()
    reply = await world.approve(proposal)
    assert (states(reply), reply.text) == (["succeeded"], f"Done: “{proposal.summary}”")
    assert len(courier.effects) == 1


async def test_hooks_that_only_describe_cannot_change_an_outcome(world, courier):
    broken = courier.resource(label=lambda each: 1 / 0, show=lambda each: 1 / 0)

    @write(confirm=lambda: 1 / 0)
    async def cancel(delivery: broken):
        return delivery

    await world.open([cancel], notify=lambda notice: 1 / 0, escalate=lambda issue: 1 / 0)
    [proposal] = (await world.ask(call("cancel", delivery="D1"))).proposals
    assert "D1" in proposal.summary
    world.model.then(RuntimeError())
    assert states(await world.approve(proposal)) == ["succeeded"]


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "'; DROP TABLE recado_proposals; --",
        "a\r\nSet-Cookie: x=1",
        "{user.scopes} {0} {",
        "\x1b[2J\x1b]0;title\x07",
    ],
)
async def test_markup_in_arguments_and_results_stays_text(world, text):
    received = []

    @write(allow=anyone, confirm="Note {note}?", done="Noted {result}.")
    async def annotate(note: str, effect: Effect) -> str:
        received.append(note)
        return note

    await world.open([annotate])
    [proposal] = (await world.ask(call("annotate", note=text))).proposals
    [receipt] = (await world.approve(proposal)).receipts
    shown = text if text.isprintable() else ascii(text)[1:-1]
    assert (proposal.summary, receipt.text) == (f"Note {shown}?", f"Noted {shown}.")
    assert received == [text] == [world.model.results[0]["data"]]


@pytest.mark.parametrize(
    ("confirm", "summary"),
    [
        ("Pay {amount:.0f} on {day}?", "Pay 10 on Tuesday, March 4, 2031? (amount: 10.49)"),
        ("Pay {amount:,.2f} on {day:%A}?", "Pay 10.49 on Tuesday? (day: Tuesday, March 4, 2031)"),
        (lambda amount, day: f"Pay {amount} on {day}?", "Pay 10.49 on 2031-03-04?"),
        (lambda amount, day: f"Pay 110.49 on {day}?", "Pay 110.49 on 2031-03-04? (amount: 10.49)"),
    ],
)
async def test_what_a_confirmation_rounds_or_leaves_out_is_appended(world, confirm, summary):
    @write(allow=anyone, confirm=confirm)
    async def pay(amount: float, day: date):
        return amount

    assistant = await world.open([pay])
    reply = await assistant.call("pay", {"amount": 10.49, "day": TUESDAY}, user=ANA)
    assert reply.text == summary
