"""Deleting and pruning remove what was said, and keep the record of effects."""

import asyncio
import time
from pathlib import Path

import pytest
from sqlalchemy import select

from recado import ConfigError, Conflict, NotFound
from recado.store import tables
from recado.store.sql import Statement
from tests.kit import (
    ANA,
    BOSS,
    OPERATOR,
    SECRET,
    TUESDAY,
    look,
    move,
    raising,
    states,
    supervisors,
)

DAY = 86400


async def everything(world):
    def read(tx):
        return [tx.rows(Statement(select(table))) for table in tables.metadata.tables.values()]

    return repr(await world.runtimes[-1].store.read(read))


async def test_no_word_of_a_deleted_conversation_is_left_anywhere(world, courier, store):
    courier.deliveries["D1"].note = SECRET
    assistant = await world.open(instructions=SECRET, escalate=raising(ConnectionError()))
    first = await world.ask(look(), move(), text=SECRET, context=SECRET, key="a")
    world.model.then(SECRET)
    await assistant.approve(first.proposals[0].id, user=ANA, key="b")
    await world.ask(look(), RuntimeError(), text=SECRET, after=first)
    assert SECRET in await everything(world)

    await assistant.delete(first.conversation, user=ANA)
    assert SECRET not in await everything(world)
    assert await world.events(first.proposals[0]) == ["proposed", "executing", "succeeded"]
    assert (await assistant.audit(user=OPERATOR))[-1].event == "deleted"
    await world.close()
    if store.startswith("sqlite"):
        assert SECRET.encode() not in Path(store.removeprefix("sqlite:///")).read_bytes()


async def test_after_a_deletion_neither_a_key_nor_an_approval_acts(world, courier):
    assistant = await world.open(tool={"auto": True})
    done = await world.ask(move(), key="k")
    await assistant.delete(done.conversation, user=ANA)
    with pytest.raises(NotFound):
        await world.ask(move(), key="k")

    await world.open(tool={"approver": supervisors})
    waiting = await world.propose()
    await assistant.delete(waiting.conversation, user=ANA)
    with pytest.raises(Conflict, match="rejected"):
        await world.approve(waiting, BOSS)
    assert len(courier.effects) == 1


async def test_a_deletion_that_races_an_approval_either_rejects_it_or_leaves_its_record(
    world, courier
):
    one, two = await world.open(), await world.open()
    for _ in range(20):
        proposal = await world.propose()
        await asyncio.gather(
            one.approve(proposal.id, user=ANA),
            two.delete(proposal.conversation, user=ANA),
            return_exceptions=True,
        )
        ran = any(each["key"] == proposal.id for each in courier.effects)
        assert await world.state(proposal) == ("succeeded" if ran else "rejected")


@pytest.fixture
def clock(world, monkeypatch):
    """Puts ids and the store in the past, since the audit trail's guard reads the real clock."""
    monkeypatch.setattr("recado.store.retention.BATCH", 2)
    real = time.time_ns
    monkeypatch.setattr(time, "time_ns", lambda: real() + int(world.conditions.ahead * 1e9))
    world.wait(-100 * DAY)


async def test_pruning_takes_only_what_is_old_and_settled(world, courier, clock):
    assistant = await world.open(escalate=raising(ConnectionError()))
    courier.deliveries["D1"].note = SECRET
    old = [await world.ask(look(), OSError(), text=SECRET, key=str(n)) for n in range(5)]
    for _ in range(3):
        await assistant.approve((done := await world.propose("D2")).id, user=ANA)
    unsettled, revived = await world.uncertain(applied=False), await world.ask("Hi.")
    world.wait(100 * DAY)
    await world.ask("Hello again.", after=revived)

    assert await assistant.prune(101) == {
        "conversations": 0,
        "keys": 0,
        "proposals": 0,
        "events": 0,
    }
    assert await assistant.prune(7) == {"conversations": 8, "keys": 5, "proposals": 0, "events": 0}
    assert SECRET not in await everything(world)
    kept = {each.id for each in await assistant.conversations(user=ANA)}
    assert kept == {unsettled.conversation, revived.conversation}
    assert await world.events(done) == ["proposed", "executing", "succeeded"]

    assert (await assistant.prune(7, record_days=90))["proposals"] == 3
    trail = await assistant.audit(user=OPERATOR)
    assert {each.conversation for each in trail} == kept
    assert sum((e.event, e.conversation) == ("turn", revived.conversation) for e in trail) == 2
    assert await world.events(unsettled) == ["proposed", "executing", "uncertain"]
    assert await assistant.audit(user=OPERATOR, conversation=old[0].conversation) == []


async def test_a_short_period_keeps_todays_keys_and_cannot_reach_the_records(world, courier):
    assistant = await world.open(tool={"auto": True})
    arguments = {"delivery": "D1", "day": TUESDAY}
    assert states(await assistant.call("reschedule", arguments, user=ANA, key="k")) == ["succeeded"]
    assert (await assistant.prune(0))["conversations"] == 1
    with pytest.raises(NotFound):
        await assistant.call("reschedule", arguments, user=ANA, key="k")
    for days, record_days in ((0, 29), (60, 40), (-1, None), (float("nan"), None)):
        with pytest.raises(ConfigError):
            await assistant.prune(days, record_days=record_days)
    assert len(courier.effects) == 1
