"""Other processes on the same store: racing, killed and paused."""

import asyncio
import signal

import pytest

from recado import Conflict
from tests.kit import ANA, LEASE, OPERATOR, TUESDAY, move, states, until


async def halted(replica, point, **orders):
    other = await replica(halt=point, **orders)
    assert await other.says() == point
    return other


async def test_approvals_across_processes_make_one_effect(world, courier, replica):
    await world.open()
    proposal = await world.propose()
    # Each has seen the proposal pending, and is about to claim it.
    others = await asyncio.gather(
        *(halted(replica, "checking", approve=proposal.id) for _ in range(3))
    )
    for other in others:
        other.go()
    assert [await other.says() for other in others] == [["succeeded"]] * 3
    assert len(courier.effects) == 1


@pytest.mark.parametrize(
    ("point", "effects", "end"),
    [
        ("before_send", 0, "uncertain"),
        ("after_effect", 1, "succeeded"),
        ("before_commit", 1, "succeeded"),
    ],
)
async def test_a_killed_write_is_uncertain_and_then_reconciled(
    world, courier, replica, point, effects, end
):
    await world.open()
    proposal = await world.propose()
    await world.close()
    await (await halted(replica, point, approve=proposal.id)).kill()

    world.recovers_by_itself = True
    await world.open()
    world.wait(LEASE)
    await until(lambda: courier.asked)
    await world.reaches(proposal, end)
    assert (await world.events(proposal))[:3] == ["proposed", "executing", "uncertain"]
    assert states(await world.approve(proposal)) == [end]
    assert (len(courier.effects), courier.sent) == (effects, [])


async def test_an_idempotent_write_killed_before_the_send_is_resent(world, courier, replica):
    await world.open(tool={"idempotent": True})
    proposal = await world.propose()
    await (await halted(replica, "before_send", approve=proposal.id)).kill()
    await world.recover(after=LEASE)
    assert await world.state(proposal) == "succeeded"
    assert [each["key"] for each in courier.effects] == [proposal.id]


async def test_a_second_turn_on_another_replica_gets_conflict(world, courier, replica):
    assistant = await world.open()
    first = await world.ask("Hello.", text="hi")
    ask = {"text": "move it", "conversation": first.conversation}
    other = await halted(replica, "thinking", ask=ask, tool={"auto": True})
    world.wait(-3600)  # However slow the machine, the lease is not over by this clock.
    for text in ("move it", "something else"):
        with pytest.raises(Conflict):
            await world.ask("Never said.", text=text, after=first)
    other.go()
    assert await other.says() == ["succeeded"]
    lines = await assistant.history(first.conversation, user=ANA)
    assert [line.text for line in lines if line.role == "user"] == ["hi", "move it"]
    assert len(courier.effects) == 1


async def test_a_paused_turn_that_lost_its_lease_neither_acts_nor_writes(world, courier, replica):
    assistant = await world.open()
    first = await world.ask("Hello.", text="hi")
    ask = {"text": "move it", "conversation": first.conversation}
    other = await halted(replica, "thinking", ask=ask, tool={"auto": True})
    await pause(world, other)
    world.wait(60)
    await world.ask("Sure.", text="never mind that", after=first)
    other.process.send_signal(signal.SIGCONT)
    other.go()
    assert await other.says() == "busy"
    lines = await assistant.history(first.conversation, user=ANA)
    assert [line.text for line in lines] == ["hi", "Hello.", "never mind that", "Sure."]
    assert courier.effects == []


async def pause(world, other):
    """Stop a process outside any transaction, where it would keep SQLite's one writer's lock."""

    def stop(tx):
        other.process.send_signal(signal.SIGSTOP)

    await world.runtimes[-1].store.write(stop)


@pytest.mark.parametrize("given_up", [False, True])
async def test_a_paused_process_settles_with_its_late_success(world, courier, replica, given_up):
    assistant = await world.open()
    proposal = await world.propose()
    other = await halted(replica, "before_send", approve=proposal.id)
    await pause(world, other)
    await world.recover(after=LEASE)
    assert await world.state(proposal) == "uncertain"
    if given_up:
        await assistant.resolve(proposal.id, "failed", user=OPERATOR)
    other.process.send_signal(signal.SIGCONT)
    other.go()
    assert await other.says() == ["succeeded"]
    receipt = await assistant.receipt(proposal.id, user=ANA)
    assert (receipt.state, receipt.text.startswith("Correction")) == ("succeeded", given_up)
    assert len(courier.effects) == 1


@pytest.mark.parametrize("sent", ["first", "later", "keyed"])
async def test_a_message_sent_again_after_a_crash_gets_the_stored_receipt(
    world, courier, replica, sent
):
    assistant = await world.open(tool={"auto": True})
    ask = {"text": "move it", "key": "m1" if sent == "keyed" else None}
    if sent == "later":
        ask["conversation"] = (await world.ask("Hello.", text="hi")).conversation
    await (await halted(replica, "before_save", ask=ask, tool={"auto": True})).kill()
    world.wait(6)
    world.model.then(move())
    reply = await assistant.ask(**ask, user=ANA)
    assert states(reply) == ["succeeded"]
    assert "Moved to Tuesday" in reply.text
    assert len(courier.effects) == 1


async def test_a_call_sent_again_after_a_crash_in_mid_write_makes_no_second_effect(
    world, courier, replica
):
    assistant = await world.open(tool={"auto": True})
    call = {"tool": "reschedule", "arguments": {"delivery": "D1", "day": TUESDAY}}
    await (await halted(replica, "after_effect", call=call, tool={"auto": True})).kill()
    await world.recover(after=LEASE)
    assert states(await assistant.call(**call, user=ANA)) == ["succeeded"]
    assert len(courier.effects) == 1
