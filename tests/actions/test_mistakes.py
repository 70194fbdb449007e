"""An application's slips, and a user's, fail safe."""

import asyncio
import math
from datetime import date
from decimal import Decimal

import pytest

from recado import (
    Assistant,
    BadInput,
    ConfigError,
    Conflict,
    Handoff,
    Limits,
    Refused,
    anyone,
    write,
)
from recado.testing import Scripted
from tests.kit import (
    ANA,
    FRIDAY,
    OPERATOR,
    Pause,
    look,
    move,
    raising,
    states,
    supervisors,
)


@pytest.mark.parametrize("nothing", [False, [], {}, ""])
async def test_a_look_that_finds_nothing_is_no_success(world, courier, nothing):
    await world.open()
    proposal = await world.uncertain(applied=False)
    courier.lookup = lambda effect: asyncio.sleep(0, nothing)
    await world.recover()
    assert await world.state(proposal) == "uncertain"
    courier.lookup = lambda effect: asyncio.sleep(0, 0)
    await world.recover()
    assert await world.state(proposal) == "succeeded"


@pytest.mark.parametrize("answer", ["No Sundays.", Refused("No Sundays.")])
async def test_a_check_that_returns_its_reason_refuses(world, answer):
    @write(allow=anyone, auto=True)
    async def book() -> None: ...

    book.check(lambda: answer)
    reply = await (await world.open([book])).call("book", user=ANA)
    assert (reply.text, reply.receipts) == ("No Sundays.", [])


@pytest.mark.parametrize(
    ("answer", "effects"), [("y", 1), ("Y.", 1), ("y gracias", 0), ("y...", 0), ("si...", 0)]
)
async def test_an_unfinished_sentence_is_no_yes(world, courier, answer, effects):
    await world.open()
    await world.ask("Ok.", text=answer, after=await world.propose())
    assert len(courier.effects) == effects


async def test_the_model_is_told_that_its_repeat_did_not_run(world, courier):
    await world.open()
    proposal = await world.propose()
    world.model.steps = [move(), "Ok."]
    await world.approve(proposal)
    assert "not run again" in world.model.results[-1]["message"]
    assert len(courier.effects) == 1


async def test_a_hand_off_that_nobody_hears_of_is_logged(world, courier, caplog):
    courier.checking = raising(Handoff("Help."))
    await world.open()
    assert (await world.ask(move())).conversation in caplog.text


async def test_a_reply_does_not_wait_for_another_conversations_hook(world, monkeypatch):
    monkeypatch.setattr("recado.actions.outbox.PATIENCE", 0)
    stuck = Pause()

    async def notify(notice):
        await stuck()

    @write(allow=anyone)
    async def pay() -> None: ...

    tools = [*world.courier.tools(approver=supervisors), pay]
    assistant = await world.open(tools, notify=notify)
    await world.propose()
    await stuck.reached()
    monkeypatch.setattr("recado.actions.outbox.PATIENCE", 60)
    [own] = (await assistant.call("pay", user=ANA)).proposals
    assert states(await assistant.reject(own.id, user=ANA)) == ["rejected"]
    assert any(not task.done() for task in world.runtimes[-1].background.tasks)
    stuck.release()


async def test_a_fallback_to_a_small_context_trims_only_what_that_model_is_sent(world):
    big, small = Scripted(*["Ok."] * 4, OSError(), "Ok.", name="big"), Scripted("Ok.", name="small")
    small.history_size = 2000
    await world.open(model=[big, small])
    reply = None
    for _ in range(6):
        reply = await world.ask(text="word " * 200, after=reply)
    assert (len(small.requests[0].messages), len(big.requests[-1].messages)) == (1, 11)


async def test_one_key_does_not_serve_two_kinds_of_amendment(world):
    assistant = await world.open()
    proposal = await world.propose()
    await assistant.amend(proposal.id, {"day": FRIDAY}, user=ANA, key="k")
    with pytest.raises(Conflict, match="another request"):
        await assistant.amend(proposal.id, {"day": FRIDAY}, user=ANA, key="k", whole=True)


async def test_a_guest_may_send_dates(world):
    guest = (await world.open()).guest(user=ANA)
    assert (await guest.call("reschedule", {"delivery": "D1", "day": date(2031, 3, 4)})).proposals


@pytest.mark.parametrize("count", [1e3, math.inf])
async def test_a_count_may_be_written_as_a_float(world, count):
    await world.open(limits=Limits(tool_calls=count))
    assert (await world.ask(look(), "Soon.")).status == "answered"


async def test_what_could_not_work_is_refused_by_name(world):
    assistant = await world.open()
    with pytest.raises(BadInput, match="listen="):
        await assistant.ask("hi", user=ANA, listen=asyncio.Queue().put)
    with pytest.raises(BadInput, match="limit="):
        await assistant.conversations(user=ANA, limit=-1)
    with pytest.raises(BadInput, match="days="):
        await assistant.usage(user=OPERATOR, days=10**6)
    with pytest.raises(ConfigError, match="no options"):
        Assistant(Scripted(), store="sqlite:///app.db?timeout=30")
    script = Assistant(Scripted(), name="script", store=world.store)
    async with script.without_model(recovery=False) as worker:
        with pytest.raises(ConfigError, match="without its model"):
            await worker.__aenter__()


async def test_terms_that_were_stored_as_plain_text_still_hold(world, courier):
    fees = iter(["4.50", Decimal("4.50")])
    tools = courier.tools()
    tools[1].quote(lambda: next(fees))
    await world.open(tools)
    assert states(await world.approve(await world.propose())) == ["succeeded"]


async def test_text_in_a_quote_stays_text(world, courier):
    tools = courier.tools()
    tools[1].quote(lambda: {"locker": "4E-12", "fee": Decimal("4.50")})
    await world.open(tools)
    assert (await world.propose()).quote == {"locker": "4E-12", "fee": Decimal("4.50")}
