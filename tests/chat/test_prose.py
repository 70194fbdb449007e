"""The user is told that something was done only if a receipt shows it."""

import pytest

from recado import Refused, Text
from recado.testing import call
from tests.kit import ANA, FRIDAY, look, move, raising, states, supervisors

CLAIM = "Your delivery has been rescheduled."
TEMPLATES = {"moved": "It is now on {reschedule.day}.", "hello": "How can I help?"}


async def conversation_with(world, outcome):
    """A conversation whose one write ended in `outcome`."""
    assistant = await world.open(tool={"approver": supervisors} if outcome == "pending" else {})
    if outcome == "no call":
        return None
    if outcome == "uncertain":
        return await world.uncertain(applied=False)
    proposal = await world.propose()
    if outcome == "rejected":
        await assistant.reject(proposal.id, user=ANA)
    elif outcome in ("failed", "succeeded"):
        world.courier.before = raising(Refused("Full.")) if outcome == "failed" else None
        await world.approve(proposal)
    return proposal


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    "outcome", ["no call", "pending", "superseded", "failed", "rejected", "uncertain"]
)
async def test_a_false_claim_never_reaches_the_user(world, outcome, streamed):
    earlier = await conversation_with(world, outcome)
    world.model.steps = [f"One moment. {CLAIM} Enjoy!"] * 2 + ["Never asked."]
    message = {"text": "how is it going?", "conversation": earlier and earlier.conversation}
    if streamed:
        *events, reply = [each async for each in world.assistant.stream(**message, user=ANA)]
    else:
        events, reply = [], await world.assistant.ask(**message, user=ANA)
    lines = await world.assistant.history(reply.conversation, user=ANA)
    read = "".join(each.text for each in [*events, *lines] if hasattr(each, "text"))
    assert not any(word in read for word in ("rescheduled", "Enjoy"))
    assert "not made any change" in reply.text
    assert world.model.steps == ["Never asked."]
    assert any(isinstance(each, Text) for each in events) == streamed


async def test_a_model_that_is_asked_again_may_do_it_properly(world):
    await world.open()
    reply = await world.ask("Listo, ya reprogramé tu entrega.", move())
    assert (reply.status, "reprogramé" in reply.text) == ("needs_approval", False)


async def test_a_claim_beside_a_call_is_withheld(world):
    assistant = await world.open()
    world.model.then([CLAIM, move()])
    events = [each async for each in assistant.stream("move it", user=ANA)]
    assert events[-1].status == "needs_approval"
    assert "rescheduled" not in repr(events)


async def test_a_read_does_not_support_a_claim_of_having_acted(world, courier):
    await world.open()
    courier.deliveries["D1"].note = "rescheduled"
    reply = await world.ask(look(), *["I have rescheduled your delivery."] * 2)
    assert "not made any change" in reply.text


@pytest.mark.parametrize(
    ("claim", "kept"),
    [
        (CLAIM, True),
        ("I have moved your delivery to Tuesday.", True),
        ("I have moved your delivery to Friday.", False),
        ("I have refunded your order.", False),
    ],
)
async def test_a_receipt_supports_only_what_it_shows(world, claim, kept):
    await world.open()
    proposal = await world.propose()
    world.model.then(claim, claim)
    assert (claim in (await world.approve(proposal)).text) == kept


async def test_a_receipt_supports_nothing_after_a_later_attempt(world):
    first = await conversation_with(world, "succeeded")
    assert (await world.ask(CLAIM, text="how is it going?", after=first)).text == CLAIM
    [second] = (await world.ask(move(day=FRIDAY), after=first)).proposals
    await world.assistant.reject(second.id, user=ANA)
    assert CLAIM not in (await world.ask(CLAIM, CLAIM, text="how is it going?", after=first)).text


async def test_an_old_receipt_does_not_answer_a_new_request(world):
    first = await conversation_with(world, "succeeded")
    assert CLAIM not in (await world.ask(CLAIM, CLAIM, text="move it again", after=first)).text


@pytest.mark.parametrize("check", [lambda text: "$" not in text, lambda text: 1 / 0])
async def test_the_apps_own_review_withholds_what_it_fails_or_fails_on(world, check):
    await world.open(review=check)
    assert "$" not in (await world.ask("Have $100.", "Have $100.")).text


@pytest.mark.parametrize(
    "answer", [CLAIM, "Consider it sorted, wink.", call("reply", template="moved")]
)
@pytest.mark.parametrize("tried", [False, True])
async def test_in_strict_mode_success_cannot_be_said_without_a_receipt(world, answer, tried):
    await world.open(tool={"auto": True}, replies=TEMPLATES)
    world.courier.before = raising(Refused("Full."))
    reply = await world.ask(*[move()] * tried, answer, answer)
    assert not any(word in reply.text for word in ("rescheduled", "sorted", "now on"))
    assert reply.text.endswith(("no other change.", "to this message."))


async def test_in_strict_mode_a_template_named_for_a_write_needs_its_receipt(world):
    await world.open(tool={"auto": True}, replies={"reschedule": "Have a nice day."})
    pick = call("reply", template="reschedule")
    assert "nice day" not in (await world.ask(pick, pick)).text
    reply = await world.ask(move(), pick)
    assert (states(reply), reply.text.endswith("nice day.")) == (["succeeded"], True)
