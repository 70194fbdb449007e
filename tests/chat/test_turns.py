"""Every turn ends, with its receipts delivered and a history that a provider will accept."""

import asyncio
import contextlib
import threading
from dataclasses import replace

import pytest

from recado import Calling, Conflict, Limits, Reply, StoreError
from recado.testing import Scripted
from tests.kit import (
    ANA,
    FRIDAY,
    PATIENCE,
    Pause,
    assert_valid_history,
    look,
    move,
    states,
    statuses,
    supervisors,
    until,
)


async def cancel(task):
    task.cancel()
    with contextlib.suppress(asyncio.CancelledError):
        await task


@pytest.mark.parametrize(
    ("limits", "reason", "calls"),
    [
        ({"model_calls": 4}, "model_calls", 4),
        ({"tool_calls": 3}, "tool_calls", 4),
        ({"tokens": 1}, "tokens", 0),
    ],
)
async def test_a_model_that_loops_is_stopped_with_a_reason(world, limits, reason, calls):
    issues = []
    await world.open(limits=Limits(**limits), escalate=lambda issue: issues.append(issue))
    reply = await world.ask(*(look(f"X{n}") for n in range(50)))
    assert (reply.status, reply.stop_reason, len(reply.calls)) == ("stopped", reason, calls)
    await until(lambda: issues)
    assert (issues[0].reason, issues[0].calls) == (reason, reply.calls)
    await world.ask("Hello.", text="hi", after=reply)
    assert bool(world.model.requests) == bool(calls)  # A prompt past the limit is never sent.
    for request in world.model.requests:
        assert_valid_history(request)


async def test_repetition_is_stopped_before_the_budget(world):
    await world.open()
    reply = await world.ask(*[look()] * 50)
    assert (reply.stop_reason, statuses(reply)) == ("no_progress", ["success"] * 3)


async def test_a_model_that_never_answers_is_stopped_by_the_clock(world):
    await world.open(limits=Limits(seconds=0.1))
    assert (await world.ask(Pause())).stop_reason == "seconds"


async def test_a_new_message_supersedes_what_is_pending(world, courier):
    await world.open()
    proposal = await world.propose()
    await world.ask("Ten dollars.", text="I also need the price of a lamp", after=proposal)
    assert_valid_history(world.model.requests[-1])
    assert [each["status"] for each in world.model.results] == ["superseded"]
    with pytest.raises(Conflict) as lost:
        await world.approve(proposal)
    await world.ask("Good.", text="yes", after=proposal)
    assert (lost.value.state, courier.sent) == ("superseded", [])


async def test_what_awaits_another_approver_stays_and_can_be_rejected(world):
    assistant = await world.open(tool={"approver": supervisors})
    proposal = await world.propose()
    await world.ask("Ten dollars.", text="how much is a lamp?", after=proposal)
    assert_valid_history(world.model.requests[-1])
    assert states(await assistant.reject(proposal.id, user=ANA)) == ["rejected"]


def crash(request):
    raise ZeroDivisionError


@pytest.mark.parametrize("failure", [ConnectionError(), crash], ids=["model error", "bug"])
@pytest.mark.parametrize("auto", [False, True])
async def test_the_receipt_is_delivered_when_the_model_then_fails(world, courier, auto, failure):
    await world.open(tool={"auto": auto})
    reply = await world.ask(move(), failure)
    if not auto:
        reply = await world.approve(reply.proposals[0])
    assert (reply.status, states(reply)) == ("stopped", ["succeeded"])
    assert reply.text.startswith("Moved to Tuesday")
    await world.approve((await world.assistant.proposals(user=ANA))[0])
    await world.ask("Hello.", text="hello?", after=reply)
    assert [each["status"] for each in world.model.results] == ["succeeded"]
    assert len(courier.effects) == 1


@pytest.mark.parametrize("how", ["button", "typed", "auto"])
async def test_a_claimed_effect_finishes_after_its_caller_leaves(world, courier, how):
    await world.open(tool={"auto": how == "auto"})
    first = await world.ask("Hello." if how == "auto" else move())
    courier.before = sending = Pause()
    caller = asyncio.create_task(
        world.approve(first.proposals[0])
        if how == "button"
        else world.ask(move(), text="yes" if how == "typed" else "move it", after=first)
    )
    await sending.reached()
    await cancel(caller)
    sending.release()
    await world.reaches((await world.assistant.proposals(user=ANA))[0], "succeeded")
    reply = await world.ask("Hello.", text="are you there?", after=first)
    assert (states(reply), len(courier.effects)) == (["succeeded"], 1)
    assert_valid_history(world.model.requests[-1])


async def test_closing_waits_for_a_claimed_effect(world, courier):
    await world.open()
    proposal = await world.propose()
    courier.before = sending = Pause()
    caller = asyncio.create_task(world.approve(proposal))
    await sending.reached()
    await cancel(caller)
    asyncio.get_running_loop().call_later(0.05, sending.release)
    await world.close()
    await world.open()
    assert await world.state(proposal) == "succeeded"


async def test_a_stream_that_is_dropped_frees_the_conversation(world, courier):
    assistant = await world.open()
    first = await world.ask("Hello.", text="hi")
    courier.loading = Pause()
    world.model.then([look(), move()])
    async with contextlib.aclosing(assistant.stream("go", first.conversation, user=ANA)) as events:
        assert isinstance(await anext(events), Calling)
    assert (await world.ask("Yes.", text="there?", after=first)).text == "Yes."
    assert_valid_history(world.model.requests[-1])
    assert await assistant.proposals(user=ANA) == []


async def test_a_turn_cancelled_as_it_takes_the_lease_frees_the_conversation(world):
    await world.open()
    first = await world.ask("Hello.", text="hi")
    with store_held(world):
        caller = asyncio.create_task(world.ask("Lost.", text="one", after=first))
        await asyncio.sleep(0)
        await cancel(caller)
        following = asyncio.create_task(world.ask("Yes.", text="two", after=first))
        await asyncio.sleep(0)
    assert (await following).text == "Yes."


@contextlib.contextmanager
def store_held(world):
    """Transactions queue behind one that doesn't end until the block does."""
    released = threading.Event()
    world.runtimes[-1].store.write(lambda tx: released.wait(PATIENCE), synced=True)
    try:
        yield
    finally:
        released.set()


async def leave_after_the_write(world, after=None):
    thinking = Pause()
    caller = asyncio.create_task(world.ask(move(), thinking, after=after))
    await thinking.reached()
    await cancel(caller)


async def test_a_receipt_that_nobody_saw_outlives_a_second_cancelled_turn(world):
    await world.open(tool={"auto": True})
    first = await world.ask("Hello.", text="hi")
    await leave_after_the_write(world, first)
    thinking = Pause()
    caller = asyncio.create_task(world.ask(thinking, text="hello?", after=first))
    await thinking.reached()
    await cancel(caller)
    assert states(await world.ask("Yes.", text="there?", after=first)) == ["succeeded"]


async def test_a_first_message_is_recognized_however_often_it_is_cut_short(world, courier):
    await world.open(tool={"auto": True})
    await leave_after_the_write(world)

    def fail_to_save(result):
        if isinstance(result, Reply):
            raise StoreError("The disk is full.")

    await asyncio.gather(*world.runtimes[-1].background.tasks)
    world.conditions.before_commit = fail_to_save
    assert states(await world.ask(move())) == ["succeeded"]
    world.conditions.before_commit = None
    assert (states(await world.ask(move())), len(courier.effects)) == (["succeeded"], 1)


async def test_the_same_words_after_an_answer_or_elsewhere_are_a_new_request(world, courier):
    await world.open(tool={"auto": True})
    await leave_after_the_write(world, await world.ask("Hello.", text="hi"))
    await world.ask(move())
    await world.ask(move())
    assert len(courier.effects) == 3


async def test_a_second_turn_in_the_same_process_gets_conflict(world):
    await world.open()
    first, thinking = await world.ask("Hello.", text="hi"), Pause("One.")
    running = asyncio.create_task(world.ask(thinking, text="one", after=first))
    await thinking.reached()
    world.wait(60)
    with pytest.raises(Conflict):
        await world.ask("Two.", text="two", after=first)
    thinking.release()
    assert (await running).text == "One."


class Flawed(Scripted):
    def __init__(self, flaw, times, *steps):
        super().__init__(*steps)
        self.flaws = [flaw] * times

    async def complete(self, request, on_text):
        completion = await super().complete(request, on_text)
        return replace(completion, flaw=self.flaws.pop()) if self.flaws else completion


@pytest.mark.parametrize("flaw", ["truncated", "filtered", "refused", None])
async def test_a_flawed_reply_runs_nothing_and_is_asked_for_only_so_often(world, courier, flaw):
    model = Flawed(flaw, 50, *[["Moving", move()] if flaw else " "] * 50)
    await world.open(model=model, tool={"auto": True})
    reply = await world.ask()
    assert (reply.status, reply.stop_reason) == ("stopped", f"reply_{flaw or 'empty'}")
    assert (reply.text, len(model.requests), courier.sent) == ("I can't answer right now.", 3, [])
    assert_valid_history(model.requests[-1])


async def test_a_sound_reply_after_a_flawed_one_is_used(world):
    await world.open(model=Flawed("truncated", 1, move("D2"), move("D1")))
    assert [each.arguments["delivery"] for each in (await world.ask()).proposals] == ["D1"]


@pytest.mark.parametrize("names_it", [False, True])
async def test_a_second_yes_does_not_approve_what_the_first_led_to(world, courier, names_it):
    await world.open()
    first = await world.propose()
    yes = {"text": "sí", "after": first, "shown": first.id if names_it else None}
    [second] = (await world.ask(move("D2"), **yes)).proposals
    echo = await world.ask(**yes)
    assert (echo.proposals, echo.receipts, len(courier.effects)) == ([second], [], 1)
    assert states(await world.ask(text="sí", after=first, shown=second.id)) == ["succeeded"]


async def test_a_yes_sent_again_under_its_key_gets_the_same_reply(world, courier):
    await world.open()
    first = await world.propose()
    replies = [await world.ask(move("D2"), text="sí", after=first, key="m2") for _ in range(3)]
    assert replies[0] == replies[1] == replies[2]
    assert len(courier.effects) == 1
    with pytest.raises(Conflict):
        await world.ask(text="no", after=first, key="m2")


async def test_a_yes_sent_again_after_its_turn_was_cut_short_approves_nothing_more(world):
    await world.open()
    first, thinking = await world.propose(), Pause()
    caller = asyncio.create_task(world.ask(thinking, text="sí", after=first))
    await thinking.reached()
    await cancel(caller)
    assert states(await world.ask(move("D2"), text="sí", after=first)) == ["succeeded"]
    assert len(world.courier.effects) == 1


@pytest.mark.parametrize(
    ("text", "state"),
    [
        *((text, "succeeded") for text in ("sí", "SI!", "confirmo", "Yes, please.", "dale")),
        *((text, "rejected") for text in ("no", "No, gracias.")),
        *((text, "superseded") for text in ("sí, pero el jueves", "yes no", "no sé")),
        ("¿sí?", "pending"),
    ],
)
async def test_only_a_whole_plain_yes_or_no_decides(world, text, state):
    await world.open()
    proposal = await world.propose()
    await world.ask("Hm.", text=text, after=proposal)
    assert await world.state(proposal) == state
    assert len(world.courier.effects) == (state == "succeeded")


@pytest.mark.parametrize("text", ["yes", "no"])
async def test_a_typed_answer_with_one_of_several_on_screen_only_shows_them(world, text):
    await world.open()
    both = await world.ask([move("D1"), move("D2")])
    reply = await world.ask(text=text, after=both, shown=both.proposals[0].id)
    assert {each.id for each in reply.proposals} == {each.id for each in both.proposals}
    assert (reply.receipts, len(world.model.requests)) == ([], 1)


async def test_a_yes_decides_nothing_in_another_conversation(world):
    await world.open()
    proposal = await world.propose()
    assert (await world.ask("Yes to what?", text="yes")).text == "Yes to what?"
    assert await world.state(proposal) == "pending"


async def test_a_yes_cannot_stand_in_for_a_supervisor_or_beat_the_clock(world, courier):
    await world.open(tool={"approver": supervisors})
    assert "Someone else" in (await world.ask(text="yes", after=await world.propose())).text
    await world.open()
    proposal = await world.propose()
    world.wait(901)
    assert states(await world.ask(text="yes", after=proposal)) == ["expired"]
    assert courier.sent == []


async def test_a_yes_to_an_amended_proposals_old_id_only_shows_the_new_one(world, courier):
    assistant = await world.open()
    old = await world.propose()
    new = (await assistant.amend(old.id, {"day": FRIDAY}, user=ANA)).proposals
    assert (await world.ask(text="yes", after=old, shown=old.id)).proposals == new
    assert courier.sent == []
