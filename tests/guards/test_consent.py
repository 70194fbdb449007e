"""What a typed message does to a pending proposal."""

import random

import pytest

from recado import Text, User, anyone, write
from recado.testing import Scripted, call
from tests.chat.conftest import ANA

MOVE = call("reschedule", delivery="D-1", day="2040-01-03")  # A Tuesday.
SUMMARY = "Move oak chair to Tuesday, January 3, 2040?"
TYPE_YES, TYPE_APPROVE = 'To go ahead, reply "yes".', 'To go ahead, reply "approve".'


@pytest.fixture
def after(opened):
    """Proposes the move, and returns the reply to the last of the messages that follow."""

    async def converse(*messages, steps=(), user=ANA, **options):
        converse.model = Scripted(MOVE, *steps)
        converse.assistant = assistant = await opened(converse.model)
        reply = await assistant.ask("move the chair to 2040-01-03", user=user)
        [converse.proposal] = reply.proposals
        for message in messages:
            reply = await assistant.ask(message, reply.conversation, user=user, **options)
        return reply

    return converse


@pytest.mark.parametrize(
    "message",
    [
        "Yes, please proceed.",
        "Yes, that works for me",
        "sounds good, thanks!",
        "y",
        "👍",
        "sí, perfecto",
        "dale 👍",
        "si porfa",
        "De acuerdo, adelante.",
    ],
)
@pytest.mark.parametrize("locale", ["en", "es"])
async def test_a_message_that_only_agrees_approves_without_the_model(after, shop, message, locale):
    await after(message, steps=[""], user=User("ana", locale=locale))
    assert len(shop.moves) == 1
    assert message not in [each.said for each in after.model.requests[-1].messages]


@pytest.mark.parametrize(
    "message",
    [
        "Yes, move the chair. When will the driver call?",
        "Yes, Tuesday is fine.",
        "Great, works for me! What is their phone number?",
        "Sí, muévela. ¿A qué hora llega?",
        "Yes. I appreciate your patience with me.",
        "Oui, allez-y. Merci pour votre franchise, ça me rassure.",
        "Sim, pode seguir. Fico bem mais tranquila assim.",
        "Ja, bitte. Dann bin ich endlich beruhigt.",
        "Sì, proceda. Così almeno sto tranquillo.",
    ],
)
@pytest.mark.parametrize("repeats", [True, False])
async def test_a_yes_that_says_more_runs_if_the_model_repeats_its_call(
    after, shop, message, repeats
):
    reply = await after(message, steps=[*[MOVE] * repeats, "They call at nine."])
    assert len(shop.moves) == repeats
    assert "They call at nine." in reply.text
    assert [each.id for each in reply.proposals] == [after.proposal.id] * (not repeats)


@pytest.mark.parametrize(
    "message",
    [
        "yes, but make it Friday",
        "sure, if it's free",
        "si puedo te aviso",
        "Yes, Friday.",
        "Yes, the lamp.",
        "Yes, move D-2.",
        "Yes, at 3.",
        "Yes, in blue?",
        "Yes, cancel it.",
        "Yes, and send it to my office.",
        "Yes, can you make it earlier?",
        "Yes, could you deliver it to my office?",
        "yes when it's free",
        "ok let me think about it",
        "Yes?",
        "yes...",
        "please move the chair",
        "Sí, pero el jueves",
        "sí, cuando sea gratis",
        "Sí, por la tarde.",
        "genial, ¿me cambias la dirección?",
        "y gracias",
        "да",
        "is that correct",
        "ok ⏳",
        "yes？",
        "yes and",
        "sí, atrásala",
        "si todo está en orden",
        "ok what's the fee, that's a dealbreaker",
        "sí, gracias por mover la lámpara",
        "yes from Tuesday",
        "si es correcto",
        "I'm fine",
        "yes, in blue",
        "yes, to my work address",
        "yes, my wife has to agree first",
        "Yes. My landlord needs to approve it.",
        "Yes, thanks so much, it's for Zenobia.",
        "Yes, what a relief, the 40 boxes.",
        "ok, that's such a relief",
        "Yes, that day is bad for me",
        "Yes, the original date is fine",
        "Yes. It already arrived",
        "Yes. What other days do you have?",
        "Oui, quand il fera beau.",
        "Ja, danke, ich muss noch meinen Chef fragen.",
    ],
)
@pytest.mark.parametrize("locale", ["en", "es"])
async def test_a_reservation_or_a_new_value_never_approves(after, shop, message, locale):
    await after(message, steps=[MOVE, ""], user=User("ana", locale=locale))
    assert shop.moves == []


async def test_no_yes_survives_a_reservation_wherever_it_is_put(after, shop):
    chance = random.Random(3)
    yeses = ["yes", "ok", "go ahead", "perfect", "thanks", "please", "that works"]
    holds = ["not yet", "unless it rains", "on Friday", "for 40", "the lamp", "wait", "only if"]
    for _ in range(40):
        parts = [*chance.sample(yeses, 3), chance.choice(holds)]
        chance.shuffle(parts)
        await after(chance.choice([", ", ". ", " "]).join(parts), steps=[MOVE, ""])
    assert shop.moves == []


async def test_a_yes_that_says_more_decides_only_what_the_client_showed(after, shop):
    reply = await after("Yes, move the chair.", steps=[MOVE], shown="p_other")
    assert (shop.moves, reply.status) == ([], "needs_approval")


async def test_a_changed_call_after_a_yes_replaces_the_proposal(after, shop):
    other = call("reschedule", delivery="D-1", day="2040-01-04")
    reply = await after("Yes, move the chair.", steps=[other])
    assert (shop.moves, [it.arguments["day"] for it in reply.proposals]) == ([], ["2040-01-04"])
    assert (await after.assistant.proposal(after.proposal.id, user=ANA)).state == "superseded"


async def test_a_yes_that_code_could_not_read_is_followed_by_what_to_type(after, shop):
    reply = await after("Yes, it is for my aunt.", steps=[MOVE, ""])
    assert reply.text == f"{SUMMARY}\n{TYPE_YES}"
    await after.assistant.ask("yes", reply.conversation, user=ANA)
    assert len(shop.moves) == 1


async def test_a_question_leaves_the_proposal_pending_and_it_is_shown_again(after):
    reply = await after("Is there a fee?", steps=["There is none."])
    assert reply.text == f"There is none.\n{SUMMARY}\n{TYPE_YES}"
    assert [each.id for each in reply.proposals] == [after.proposal.id]


async def test_a_stream_says_what_to_type_too(after):
    reply = await after(steps=["There is none."])
    events = after.assistant.stream("Is there a fee?", reply.conversation, user=ANA)
    texts = [each.text async for each in events if isinstance(each, Text)]
    assert "".join(texts) == f"There is none.\n{TYPE_YES}"


@pytest.mark.parametrize("message", ["ok", "thanks", "vale", "Great, thanks!", "I see"])
async def test_after_an_answer_an_acknowledgement_does_not_approve(after, shop, message):
    reply = await after("Is there a fee?", message, steps=["There is none."])
    assert (shop.moves, reply.text) == ([], f"{SUMMARY}\n{TYPE_YES}")


async def test_after_an_answer_a_yes_approves_and_the_model_goes_on(after, shop):
    reply = await after("Is there a fee?", "ok", "yes", steps=["There is none.", "It is moved."])
    assert (len(shop.moves), reply.text.splitlines()[-1]) == (1, "It is moved.")


async def test_a_yes_to_the_answers_own_question_reaches_the_model(after, shop):
    steps = ["None. Shall I list the fees?", MOVE, ""]
    reply = await after("Is there a fee?", steps=steps)
    assert reply.text.endswith(TYPE_APPROVE)
    await after.assistant.ask("yes", reply.conversation, user=ANA)
    assert (shop.moves, after.model.requests[-1].messages[-1].said) == ([], "yes")


async def test_the_word_that_the_user_is_told_to_type_always_approves(after, shop):
    await after("Is there a fee?", "Yes, approve", steps=["None. Anything else?", ""])
    assert len(shop.moves) == 1


async def test_a_yes_to_the_models_question_after_a_receipt_reaches_the_model(after):
    reply = await after("yes", "yes", steps=["Shall I list the fees?", "There are none."])
    assert reply.text == "There are none."


@pytest.mark.parametrize(
    "message",
    [
        "tell the driver hello",
        "No. Is there a fee?",
        "Can you make it Friday?",
        "Wait, don't move it. Why?",
    ],
)
async def test_any_other_message_supersedes_the_proposal(after, message):
    await after(message, steps=["All right."])
    assert (await after.assistant.proposal(after.proposal.id, user=ANA)).state == "superseded"


async def test_an_answer_beside_a_repeated_call_is_shown(after):
    reply = await after("Is there a fee?", steps=[["It costs $50.", MOVE]])
    assert reply.text == f"It costs $50.\n{SUMMARY}\n{TYPE_YES}"


@pytest.mark.parametrize(
    ("message", "runs"),
    [
        ("Yes, transfer it to savings.", True),
        ("Yes, transfer it from savings.", False),
        ("yes, savings", False),
        ("ok transfer everything", False),
        ("dale, mil", False),
    ],
)
async def test_a_transfer_is_not_approved_by_its_own_words_in_another_role(opened, message, runs):
    done = []

    @write(allow=anyone, confirm="Transfer ${amount} from {source} to {target}?")
    def transfer(amount: int, source: str, target: str) -> None:
        done.append(amount)

    step = call("transfer", amount=200, source="checking", target="savings")
    assistant = await opened(Scripted(step, step, ""), tools=[transfer])
    first = await assistant.ask("put 200 in savings", user=ANA)
    await assistant.ask(message, first.conversation, user=ANA)
    assert bool(done) is runs
