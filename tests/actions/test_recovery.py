"""Unknown is an outcome: it is said plainly, holds its locks, and is looked into until settled."""

import asyncio
import threading
from dataclasses import replace
from datetime import date

import pytest

from recado import Conflict, Effect, Limits, NotFound, Refused, Running, Stale, scope, write
from recado.store import proposals
from recado.testing import call
from tests.kit import (
    ANA,
    FRIDAY,
    LEASE,
    OPERATOR,
    OTHER_OPERATOR,
    PATIENCE,
    SECRET,
    TUESDAY,
    Pause,
    move,
    raising,
    states,
    statuses,
    until,
)


def answering(value):
    return lambda _: asyncio.sleep(0, value)


async def approve_in_haste(world, proposal):
    """On a busy machine a short timeout may also cut the checks, which leaves it pending."""

    async def attempt():
        return (await world.approve(proposal)).receipts

    return await until(attempt)


@pytest.mark.parametrize(
    "error", [TimeoutError(), ConnectionResetError(), KeyError(SECRET), asyncio.CancelledError()]
)
async def test_an_exception_after_the_send_is_uncertain_in_plain_words(world, courier, error):
    await world.open()
    proposal = await world.propose()
    courier.after = raising(error)
    world.model.then("Done! Or try again.")
    reply = await world.approve(proposal)
    assert states(reply) == ["uncertain"]
    assert "don't know yet" in reply.text
    assert not any(word in reply.text.lower() for word in ("done", "try again", SECRET))
    assert len(world.model.requests) == len(courier.effects) == 1


async def test_a_write_that_outlasts_its_timeout_is_uncertain(world, courier):
    await world.open()
    proposal = await world.propose()
    await world.open(tool={"timeout": 0.2})
    courier.after = Pause()
    assert [each.state for each in await approve_in_haste(world, proposal)] == ["uncertain"]


@pytest.mark.parametrize("day", ["2031-03-04", FRIDAY])
async def test_an_unsettled_write_blocks_repeats_from_anywhere(world, courier, day):
    assistant = await world.open()
    proposal = await world.uncertain(applied=True)
    for reply in (
        await world.ask(move(day=day), after=proposal),
        await world.ask(move(day=day)),
        await assistant.call("reschedule", {"delivery": "D1", "day": day}, user=ANA),
    ):
        assert (statuses(reply), states(reply), reply.proposals) == (["blocked"], ["uncertain"], [])
    assert len(courier.effects) == 1
    assert states(await world.approve(await world.propose("D2"))) == ["succeeded"]


@pytest.mark.parametrize("approved", ["button", "typed", "auto"])
async def test_a_repeat_of_this_turns_success_gets_the_stored_receipt(world, courier, approved):
    await world.open(tool={"auto": approved == "auto", "trusted": True})
    reply = await world.ask(move(), move())
    if approved == "button":
        reply = await world.approve(reply.proposals[0])
    elif approved == "typed":
        reply = await world.ask(move(), text="yes", after=reply)
    assert (states(reply), reply.proposals) == (["succeeded"], [])
    assert [each["status"] for each in world.model.results] == ["succeeded", "succeeded"]
    assert len(courier.effects) == 1


async def test_not_found_at_the_service_proves_nothing(world, courier):
    await world.open()
    proposal = await world.uncertain(applied=False)
    for _ in range(3):
        await world.recover()
    assert (await world.state(proposal), len(courier.asked)) == ("uncertain", 3)
    courier.apply(courier.sent[0])
    await world.recover()
    reply = await world.ask("Hello.", text="any news?", after=proposal)
    assert (states(reply), "Moved to Tuesday" in reply.text) == (["succeeded"], True)
    assert states(await world.ask("Bye.", text="bye", after=proposal)) == []
    assert len(courier.sent) == 1


@pytest.mark.parametrize("refusal", [Refused("Duplicate."), Stale()])
async def test_a_refused_resend_settles_nothing(world, courier, refusal):
    await world.open(tool={"idempotent": True})
    proposal = await world.uncertain(applied=False)
    courier.before = raising(refusal)
    await world.recover()
    assert (await world.state(proposal), len(courier.sent)) == ("uncertain", 2)
    courier.apply(courier.sent[0])
    await world.recover()
    assert await world.state(proposal) == "succeeded"
    assert "failed" not in await world.events(proposal)


async def test_the_first_attempts_late_refusal_says_nothing_of_a_resend(world, courier):
    await world.open(tool={"idempotent": True})
    proposal, sending = await world.propose(), Pause()

    async def refuse_late(effect):
        await sending()
        raise Refused("Duplicate.")

    courier.before = refuse_late
    first = asyncio.create_task(world.approve(proposal))
    await sending.reached()
    courier.before, courier.after = None, raising(TimeoutError())
    await world.recover(after=LEASE)
    sending.release()
    assert (states(await first), len(courier.effects)) == (["uncertain"], 1)


async def test_a_timed_out_thread_settles_with_its_late_success(world, courier):
    finish = threading.Event()

    def reschedule(delivery: courier.resource(), day: str, effect: Effect):
        finish.wait(PATIENCE)
        return courier.apply(effect)

    await world.open([write(reschedule)])
    proposal = await world.propose()
    await world.open([write(reschedule, timeout=0.2)])
    receipts = await approve_in_haste(world, proposal)
    finish.set()
    assert [each.state for each in receipts] == ["uncertain"]
    await world.reaches(proposal, "succeeded")
    assert states(await world.ask("Hi.", text="any news?", after=proposal)) == ["succeeded"]
    assert len(courier.effects) == 1


async def test_recovery_leaves_a_write_alone_until_its_lease_is_over(world, courier):
    await world.open(tool={"timeout": 600})
    proposal = await world.propose()
    courier.before = sending = Pause()
    approval = asyncio.create_task(world.approve(proposal))
    await sending.reached()
    seen = []
    for seconds in (500, 103):
        await world.recover(after=seconds)
        seen.append((await world.state(proposal), len(courier.asked)))
    sending.release()
    assert seen == [("executing", 0), ("uncertain", 1)]
    assert states(await approval) == ["succeeded"]


async def test_a_tool_is_not_started_once_its_lease_is_over(world, courier, monkeypatch):
    await world.open()
    proposal = await world.propose()
    monkeypatch.setattr("recado.actions.execute.GRACE_SECONDS", -30)
    assert (states(await world.approve(proposal)), courier.sent) == (["failed"], [])


async def test_looks_begin_within_two_seconds_and_back_off_to_a_minute(world, courier):
    await world.open(limits=Limits(escalate_after=10_000))
    proposal = await world.uncertain(applied=False)
    await world.recover(after=2)
    assert len(courier.asked) == 1
    pauses = []
    for _ in range(8):
        record, now = await stored(world, proposal)
        pauses.append(record.due_at - now)
        await world.recover(after=pauses[-1])
    assert len(courier.asked) == 9
    assert pauses[0] <= 1
    assert all(30 < pause <= 60 for pause in pauses[-2:])
    await world.recover(after=0)
    assert len(courier.asked) == 9


async def stored(world, proposal):
    return await world.runtimes[-1].store.read(
        lambda tx: (proposals.get(tx, ANA.tenant, proposal.id), tx.now)
    )


async def test_two_replicas_do_not_look_into_one_effect_at_once(world, courier):
    await world.open()
    await world.uncertain(applied=True)
    courier.lookup = looking = Pause()
    first = asyncio.create_task(world.recover())
    await looking.reached()
    courier.lookup = None
    await world.open()
    await world.recover(after=0)
    looking.release()
    await first
    assert len(courier.asked) == 1


@pytest.mark.parametrize(
    ("error", "state"),
    [(Refused("Lost."), "failed"), (Stale(), "failed"), (OSError(), "uncertain")],
)
async def test_only_a_refusal_from_the_reconcile_hook_proves_failure(world, error, state):
    await world.open()
    proposal = await world.uncertain(applied=False)
    world.courier.lookup = raising(error)
    await world.recover()
    assert await world.state(proposal) == state
    assert statuses(await world.ask(move())) == ["pending" if state == "failed" else "blocked"]


async def test_a_resend_has_the_same_key_arguments_and_version(world, courier):
    await world.open(tool={"idempotent": True})
    proposal = await world.uncertain(applied=False)
    courier.deliveries["D1"].version += 1
    courier.checking = raising(Refused("Already on that day."))
    await world.recover()
    first, second = courier.sent
    assert first == second
    assert (await world.events(proposal))[-2:] == ["resent", "succeeded"]


@pytest.mark.parametrize("why", ["not idempotent", "found", "expired", "new owner", "no scope"])
async def test_there_is_no_resend_unless_it_is_safe_needed_and_still_allowed(world, courier, why):
    await world.open(
        tool={"idempotent": why != "not idempotent", "allow": scope("move")},
        refresh_user=lambda user: replace(user, scopes=()) if why == "no scope" else user,
    )
    proposal = await world.uncertain(applied=why == "found")
    if why == "new owner":
        courier.deliveries["D1"].customer = "bob"
    await world.recover(after=901 if why == "expired" else 5)
    assert (len(courier.asked), len(courier.sent)) == (1, 1)
    assert await world.state(proposal) == ("succeeded" if why == "found" else "uncertain")


async def test_there_is_no_resend_after_an_operator_has_resolved_it(world, courier):
    assistant = await world.open(tool={"idempotent": True})
    proposal = await world.uncertain(applied=False)

    async def resolved_meanwhile(effect):
        await assistant.resolve(proposal.id, "failed", user=OPERATOR)

    courier.lookup = resolved_meanwhile
    await world.recover()
    assert (await world.state(proposal), courier.effects) == ("failed", [])


async def test_a_resend_that_the_service_accepts_is_running(world, courier):
    await world.open(tool={"idempotent": True})
    proposal = await world.uncertain(applied=False)
    courier.before = answering(Running("job-1"))
    await world.recover()
    assert await world.state(proposal) == "running"


async def test_what_stays_unknown_is_escalated_once_and_still_reconciled(world, courier):
    issues = []
    await world.open(limits=Limits(escalate_after=200), escalate=lambda each: issues.append(each))
    proposal = await world.uncertain(applied=False)
    await world.recover(after=100)
    assert "escalated" not in await world.events(proposal)
    for _ in range(3):
        await world.recover(after=101)
    await until(lambda: issues)
    courier.apply(courier.sent[0])
    await world.recover()
    assert (await world.events(proposal))[2:] == ["uncertain", "escalated", "succeeded"]
    [issue] = issues
    assert (issue.reason, issue.user, issue.proposal.id) == ("uncertain", ANA, proposal.id)
    assert issue.transcript[0].text == "move it"
    assert "uncertain" in [each.event for each in issue.audit]


async def test_running_work_holds_its_lock_and_is_neither_resent_nor_escalated(world, courier):
    await world.open(tool={"idempotent": True})
    proposal = await world.propose()
    courier.before = courier.lookup = answering(Running("job-1"))
    assert states(await world.approve(proposal)) == ["running"]
    assert len(world.model.requests) == 1
    assert statuses(await world.ask(move())) == ["blocked"]
    await world.recover(after=400)
    courier.lookup = answering(None)
    await world.recover()
    courier.lookup = answering({"day": FRIDAY})
    await world.recover()
    assert (await world.events(proposal))[2:] == ["running", "uncertain", "succeeded"]
    assert [each.reference for each in courier.asked] == ["job-1"] * 3
    assert len(courier.sent) == 1


async def test_running_work_is_followed_under_its_latest_reference(world, courier):
    await world.open()
    courier.before, courier.lookup = answering(Running("queued")), answering(Running("job-2"))
    await world.approve(await world.propose())
    await world.recover()
    await world.recover()
    assert [each.reference for each in courier.asked] == ["queued", "job-2"]


@pytest.mark.parametrize("state", ["succeeded", "failed"])
async def test_an_operator_settles_an_uncertain_effect_once(world, courier, state):
    assistant = await world.open()
    proposal = await world.uncertain(applied=False)
    for user in (ANA, OTHER_OPERATOR):
        with pytest.raises(NotFound):
            await assistant.resolve(proposal.id, state, user=user)
    with pytest.raises(ValueError, match="'succeeded' or 'failed'"):
        await assistant.resolve(proposal.id, "pending", user=OPERATOR)
    reply = await assistant.resolve(proposal.id, state, user=OPERATOR, note="Phoned them.")
    assert states(reply) == [state]
    with pytest.raises(Conflict):
        await assistant.resolve(proposal.id, "succeeded", user=OPERATOR)
    last = (await assistant.audit(user=OPERATOR, proposal=proposal.id))[-1]
    assert (last.actor, last.detail) == ("olga", "resolved: Phoned them.")
    await world.recover()
    assert courier.asked == []
    pending = await world.propose()
    with pytest.raises(Conflict):
        await assistant.resolve(pending.id, state, user=OPERATOR)


async def test_a_success_after_an_operators_failed_is_corrected_and_escalated(world, courier):
    issues, notices = [], []
    assistant = await world.open(
        escalate=lambda each: issues.append(each.reason),
        notify=lambda each: notices.append(each.text),
    )
    proposal = await world.propose()
    courier.before = sending = Pause()
    approval = asyncio.create_task(world.approve(proposal))
    await sending.reached()
    approval.cancel()
    await world.recover(after=LEASE)
    await assistant.resolve(proposal.id, "failed", user=OPERATOR)
    sending.release()
    await until(lambda: issues and notices and notices[-1].startswith("Correction"))
    assert (await world.events(proposal))[-3:] == ["failed", "succeeded", "escalated"]
    assert issues == ["corrected"]


async def test_a_notice_is_sent_again_after_its_hook_raises(world):
    tries = []

    async def notify(notice):
        tries.append(notice)
        if len(tries) == 1:
            raise ConnectionError

    await world.open(notify=notify)
    await world.uncertain(applied=True)
    await world.recover()
    await until(lambda: world.wait(5) or len(tries) >= 2)
    assert (tries[0].id, tries[1].receipt.state) == (tries[1].id, "succeeded")


async def test_an_unsettled_write_whose_tool_is_gone_is_escalated_and_not_guessed_at(world):
    await world.open()
    proposal = await world.uncertain(applied=True)
    await world.open([])
    await world.recover(after=301)
    assert (await world.events(proposal))[2:] == ["uncertain", "escalated"]
    assert statuses(await world.ask(call("reschedule"))) == ["unknown_tool"]


async def test_recovery_records_expiry(world):
    await world.open()
    proposal = await world.propose()
    await world.recover(after=901)
    assert await world.events(proposal) == ["proposed", "expired"]


@pytest.mark.parametrize("resent", [False, True])
@pytest.mark.parametrize(("field", "words"), [("item", "Was: chair."), ("day", "Done: ")])
async def test_a_recovered_receipt_quotes_no_field_that_the_write_changed(
    world, courier, resent, field, words
):
    await world.open(tool={"done": f"Was: {{delivery.{field}}}.", "idempotent": resent})
    proposal = await world.uncertain(applied=not resent)
    courier.deliveries["D1"].day = date.fromisoformat(TUESDAY)
    await world.recover()
    receipt = await world.assistant.receipt(proposal.id, user=ANA)
    assert (receipt.state, receipt.text[: len(words)]) == ("succeeded", words)


@pytest.mark.parametrize(
    ("done", "gone", "words"),
    [
        (lambda delivery: f"Was: {delivery.day}.", False, "Done: "),
        (lambda **arguments: f"Was: {arguments['delivery'].day}.", False, "Done: "),
        (lambda day: f"Now: {day}.", False, "Now: "),
        ("Moved {delivery} to {day}.", True, "Done: "),
        ("Now: {result.day}.", True, "Now: "),
    ],
)
async def test_a_recovered_receipt_says_only_what_is_still_known(world, courier, done, gone, words):
    await world.open(tool={"done": done})
    proposal = await world.uncertain(applied=True)
    courier.deliveries["D1"].day = date.fromisoformat(TUESDAY)
    if gone:
        del courier.deliveries["D1"]
    await world.recover()
    receipt = await world.assistant.receipt(proposal.id, user=ANA)
    assert (receipt.state, receipt.text[: len(words)]) == ("succeeded", words)
