from dataclasses import replace
from datetime import timedelta
from typing import Annotated

import pytest

from recado import Resource, write
from recado.testing import Scripted, call
from tests.chat.conftest import ANA, Delivery

WHICH = "Which one do you mean?\n1. oak chair\n2. floor lamp"
WHICH_DAY = "Which day would you like?"
TOMORROW = str(ANA.today() + timedelta(1))


class Small(Scripted):
    guesses = True


def move(delivery="D-1", day="tomorrow"):
    return call("reschedule", delivery=delivery, day=day)


@pytest.mark.parametrize(
    "message",
    [
        "move it to tomorrow",
        "pasalo a mañana",
        "move my delivery to tomorrow please",
        "move the sofa to tomorrow",
        "move the lamp to tomorrow",  # The model took the chair.
    ],
)
async def test_a_write_on_one_of_several_that_fit_becomes_a_question(opened, message):
    assistant = await opened(Scripted(move()))
    reply = await assistant.ask(message, user=ANA)
    assert (reply.status, reply.text) == ("answered", WHICH)
    assert await assistant.proposals(user=ANA) == []


@pytest.mark.parametrize(
    "message",
    [
        "move the chair to tomorrow",
        "MOVE THE CHAIRS",
        "move d-1",
        "move D1 to tomorrow",
        "move the one due on January 2, 2040 to tomorrow",
        "move the chair and the lamp to tomorrow",
        "move both to tomorrow",
        "move the first one to tomorrow",
    ],
)
async def test_a_clear_request_gets_no_question(opened, message):
    assert (
        await (await opened(Scripted(move()))).ask(message, user=ANA)
    ).status == "needs_approval"


async def test_the_only_choice_needs_no_naming(opened, shop):
    del shop.deliveries["D-2"]
    assert (await (await opened(Scripted(move()))).ask("move it", user=ANA)).proposals


async def test_the_new_day_does_not_single_out_the_one_already_due_then(opened):
    assistant = await opened(Scripted(move("D-2", "2040-01-05")))
    assert (await assistant.ask("move it to 2040-01-05", user=ANA)).text == WHICH


async def test_the_models_own_look_up_in_this_turn_singles_nothing_out(opened):
    assistant = await opened(Scripted(call("get_delivery", delivery="D-1"), move()))
    assert (await assistant.ask("move it to tomorrow", user=ANA)).text == WHICH


@pytest.mark.parametrize(
    ("earlier", "answer", "proposed"),
    [
        ("when is the chair due?", "On Monday.", True),
        ("what is due first?", "The oak chair.", True),
        ("what is due?", "The oak chair and the floor lamp.", False),
    ],
)
async def test_it_means_what_the_conversation_was_about(opened, earlier, answer, proposed):
    assistant = await opened(Scripted(answer, move()))
    conversation = (await assistant.ask(earlier, user=ANA)).conversation
    assert (
        bool((await assistant.ask("move it to tomorrow", conversation, user=ANA)).proposals)
        is proposed
    )


@pytest.mark.parametrize("answer", ["2", "la segunda", "the lamp", "D-2"])
async def test_the_answer_to_the_question_settles_it(opened, answer):
    assistant = await opened(Scripted(move(), move("D-2")))
    conversation = (await assistant.ask("move it to tomorrow", user=ANA)).conversation
    reply = await assistant.ask(answer, conversation, user=ANA)
    assert reply.proposals[0].arguments["delivery"] == "D-2"


async def test_the_guess_that_led_to_the_question_is_no_answer_to_it(opened):
    assistant = await opened(Scripted(move(), move()))
    conversation = (await assistant.ask("move it to tomorrow", user=ANA)).conversation
    assert (await assistant.ask("hmm", conversation, user=ANA)).text == WHICH


async def test_a_fixed_call_is_never_questioned(opened):
    assistant = await opened(Scripted())
    assert (
        await assistant.call("reschedule", {"delivery": "D-1", "day": "tomorrow"}, user=ANA)
    ).proposals


@pytest.mark.parametrize(
    "message", ["move the chair to another day", "pasá la chair a la semana que viene"]
)
async def test_a_day_that_the_user_left_open_is_asked_for(opened, message):
    assert (await (await opened(Scripted(move()))).ask(message, user=ANA)).text == WHICH_DAY


async def test_a_model_may_not_settle_a_day_with_two_readings(opened):
    assistant = await opened(Scripted(move(day="2040-04-03")))
    reply = await assistant.ask("move the chair to 03/04/2040", user=ANA)
    assert reply.text == "Do you mean Sunday, March 4, 2040 or Tuesday, April 3, 2040?"


async def test_a_small_model_may_not_invent_a_day(opened):
    assert (await (await opened(Small(move()))).ask("move the chair", user=ANA)).text == WHICH_DAY


async def test_a_small_model_is_held_to_the_users_day_and_option(opened):
    assistant = await opened(Small(move(day="2040-01-02"), move(day="nonsense")))
    conversation = (await assistant.ask("move it to tomorrow", user=ANA)).conversation
    reply = await assistant.ask("2", conversation, user=ANA)
    assert reply.proposals[0].arguments == {"delivery": "D-2", "day": TOMORROW}


async def test_a_guessed_day_does_not_bring_back_a_question_that_the_user_had_settled(opened):
    assistant = await opened(Small(move(day="2040-01-05"), move()))  # The day that the lamp is due.
    conversation = (await assistant.ask("move the chair", user=ANA)).conversation
    assert (await assistant.ask("tomorrow", conversation, user=ANA)).proposals


async def test_a_request_that_leaves_both_open_gets_each_question_once(opened):
    assistant, conversation, texts = await opened(Small(move(), move(), move())), None, []
    for message in ("move it", "tomorrow", "2"):
        reply = await assistant.ask(message, conversation, user=ANA)
        conversation, texts = reply.conversation, [*texts, reply.text]
    assert texts[:2] == [WHICH_DAY, WHICH]
    assert reply.proposals[0].arguments == {"delivery": "D-2", "day": TOMORROW}


@pytest.mark.parametrize(
    ("message", "proposed"),
    [
        ("move my delivery to tomorrow, I'm away all week", False),
        ("move it to tomorrow and tell them sorry", False),
        ("move it to tomorrow, it's my first time", False),
        ("pasalo a mañana lo más pronto posible", False),
        ("move my first delivery to 2040-02-01", True),
        ("move the Monday one to 2040-02-01", True),  # In 2040, and so not next Monday.
    ],
)
async def test_only_words_about_the_resource_single_it_out(opened, message, proposed):
    reply = await (await opened(Scripted(move(day="2040-02-01")))).ask(message, user=ANA)
    assert bool(reply.proposals) is proposed


async def test_the_applications_context_can_single_one_out(opened):
    assistant = await opened(Scripted(move()))
    assert (await assistant.ask("move it", user=ANA, context={"viewing": "D-1"})).proposals


async def test_options_with_one_label_are_told_apart(opened, shop):
    shop.deliveries["D-2"] = replace(shop.deliveries["D-2"], item="oak chair")
    reply = await (await opened(Scripted(move()))).ask("move the chair", user=ANA)
    assert reply.text.endswith("2. oak chair (D-2)")


@pytest.mark.parametrize("model", [Scripted, Small])
async def test_a_day_that_the_model_offered_can_be_accepted(opened, model):
    assistant = await opened(model("Does January 10, 2040 work?", move(day="2040-01-10")))
    conversation = (await assistant.ask("move the chair to next week", user=ANA)).conversation
    assert (await assistant.ask("yes", conversation, user=ANA)).proposals


async def test_a_user_may_leave_the_day_to_the_model(opened):
    assistant = await opened(Scripted(move()))
    assert (await assistant.ask("move the chair, any day next week", user=ANA)).proposals


async def converse(assistant, *messages):
    conversation = None
    for message in messages:
        reply = await assistant.ask(message, conversation, user=ANA)
        conversation = reply.conversation
    return reply


@pytest.mark.parametrize(
    ("messages", "meant"),
    [
        (["move the lamp to tomorrow"], "D-2"),
        (["move d-2 to tomorrow"], "D-2"),
        (["move the chair to tomorrow", "sorry, I meant the lamp"], "D-2"),
        (["move the lamp", "tomorrow"], "D-2"),
        (["move the chair and the lamp to tomorrow"], "D-1"),
        (["move the other one to tomorrow, not the lamp"], "D-1"),
    ],
)
async def test_a_small_model_is_held_to_the_resource_that_the_user_named(opened, messages, meant):
    reply = await converse(await opened(Small(*(move() for _ in messages))), *messages)
    assert [each.arguments["delivery"] for each in reply.proposals] == [meant] * bool(meant)


async def test_the_second_change_in_a_message_keeps_its_own_resource(opened):
    assistant = await opened(Small(move("D-2"), move("D-1")))
    first = await assistant.ask("move D-2 and the chair to tomorrow", user=ANA)
    second = await assistant.approve(first.proposals[0].id, user=ANA)
    assert second.proposals[0].arguments["delivery"] == "D-1"


@pytest.mark.parametrize("guess", [move(), call("get_delivery", delivery="D-1")])
async def test_an_id_that_is_not_the_users_never_becomes_one_that_is(opened, guess):
    reply = await (await opened(Small(guess))).ask("D-7 should come tomorrow", user=ANA)
    assert (reply.text, reply.proposals) == ("I could not find that.", [])


async def test_an_unlisted_id_that_the_user_typed_is_not_replaced_by_an_earlier_mention(opened):
    assistant = await opened(Small("On Monday.", move("7788"), "There is none."))
    reply = await converse(assistant, "when is the chair due?", "move 7788 to tomorrow")
    assert [each.status for each in reply.calls] == ["not_found"]


async def test_the_day_that_it_is_due_is_not_the_new_day(opened):
    assistant = await opened(Small(move(day="nonsense")))
    reply = await assistant.ask("the chair is due 2040-01-02, make it tomorrow", user=ANA)
    assert reply.proposals[0].arguments["day"] == TOMORROW


async def test_a_small_model_does_not_get_to_work_around_a_refused_write(opened):
    assistant = await opened(Small(move(), call("refund", amount=5)))
    reply = await assistant.ask("move the chair to 1999-01-01", user=ANA)
    assert reply.text == "This could not be carried out: That day has passed."


@pytest.mark.parametrize(
    ("second", "proposed"),
    [
        ("forget it", False),
        ("wait, don't move it", False),
        ("olvidate y listo", False),
        ("yes, with the wrapping", True),
        ("just move it already", True),
        ("is there a fee?", True),
    ],
)
async def test_a_withdrawn_proposal_comes_back_only_if_it_is_still_wanted(opened, second, proposed):
    reply = await converse(await opened(Small(move(), move())), "chair tomorrow please", second)
    assert bool(reply.proposals) is proposed
    assert (reply.text == "All right, I have left it as it was.") is not proposed


@pytest.mark.parametrize(
    ("messages", "amount", "proposed"),
    [
        (["credit me for the chair"], 20, False),
        (["credit me for D-1"], 1, False),
        (["credit me $20 for the chair"], 20, True),
        (["credit me 1.250,50 for the chair"], 1250.5, True),
        (["credit me 1,250.50 for the chair"], 1250.5, True),
        (["credit me twenty for the chair"], 20, True),
        (["credit me for the chair", "2 times 10"], 20, True),
        (["credit me for the chair"], 89.9, True),  # What it cost.
        (["credit me part of the chair"], 89.9, False),
    ],
)
async def test_a_small_model_may_not_invent_an_amount(opened, shop, messages, amount, proposed):
    bought = Resource(
        load=shop.deliveries.get,
        allow=lambda user, delivery: True,
        choices=lambda user: shop.deliveries.values(),
        show=lambda delivery: {"item": delivery.item, "paid": "89.90"},
    )

    @write
    async def credit(delivery: Annotated[Delivery, bought], amount: float) -> None:
        """Give money back."""

    calls = [call("credit", delivery="D-1", amount=amount) for _ in messages]
    reply = await converse(await opened(Small(*calls), tools=[credit]), *messages)
    assert (bool(reply.proposals), reply.text == "How much?") == (proposed, not proposed)


@pytest.mark.parametrize(
    ("message", "declined"),
    [
        ("buy me another chair", True),
        ("I need to update my phone", True),
        ("quiero cambiar mi contraseña", True),
        ("I'm not in for my order", False),
        ("the chair that I ordered has to come later", False),
        ("please deliver the chair some other day", False),
        ("¿se puede cambiar una entrega?", False),
        ("todavía no me mudé", False),
    ],
)
async def test_a_request_for_something_else_gets_no_question_about_a_day(opened, message, declined):
    reply = await (await opened(Small(move()))).ask(message, user=ANA)
    assert reply.text.startswith("I can't do that here." if declined else WHICH_DAY)


async def test_a_yes_accepts_the_record_that_the_assistant_named(opened, shop):
    shop.deliveries["D-2"] = replace(shop.deliveries["D-2"], note="yes")
    assistant = await opened(Scripted("Shall I move D-1 to tomorrow?", move()))
    assert (await converse(assistant, "I won't be home", "Yes, move it.")).proposals


async def test_a_yes_accepts_each_of_the_records_that_the_assistant_listed(opened):
    assistant = await opened(Scripted("Shall I move the chair and the lamp?", move("D-2")))
    assert (await converse(assistant, "I won't be home", "Yes, please.")).proposals


@pytest.mark.parametrize("answer", ["not the first one, the lamp", "no la primera, la otra"])
async def test_an_option_that_is_ruled_out_is_not_picked_by_code(opened, answer):
    model = Scripted(move(), move("D-2"))
    reply = await converse(await opened(model), "move it to tomorrow", answer)
    assert reply.proposals[0].arguments["delivery"] == "D-2"


async def test_a_pick_against_the_users_number_is_asked_about_and_never_corrected(opened):
    model = Scripted(move(), move("D-1"))
    assert (await converse(await opened(model), "move it to tomorrow", "2")).text == WHICH
    assert len(model.requests) == 2


async def test_a_list_without_labels_holds_ids_and_names_and_no_other_field(opened):
    rows = {
        "A-1": {"id": "A-1", "owner": "u_77", "name": "Chair", "notes": "x" * 5000},
        "A-2": {"id": "A-2", "owner": "u_77", "risk": "high", "notes": "y" * 5000},
    }
    mine = Resource(load=rows.get, allow=lambda user, row: True, choices=lambda user: rows.values())

    @write
    def cancel(order: Annotated[dict, mine]) -> None: ...

    assistant = await opened(Scripted(call("cancel", order="A-1")), tools=[cancel])
    reply = await assistant.ask("cancel it", user=ANA)
    assert reply.text == "Which one do you mean?\n1. A-1, Chair\n2. A-2"


@pytest.mark.parametrize(
    "message",
    [
        "change my delivery address",
        "Can you change the address for tomorrow's delivery?",
        "quiero cambiar la dirección de entrega de la silla",
        "I need an invoice for the chair",
    ],
)
async def test_a_small_models_write_for_a_thing_that_no_tool_has_is_declined(opened, message):
    reply = await (await opened(Small(move()))).ask(message, user=ANA)
    assert reply.text.startswith("I can't do that here.")


async def test_a_request_is_not_declined_for_its_other_half(opened):
    assistant = await opened(Small(move()))
    assert (
        await assistant.ask("move the chair to tomorrow and change my address", user=ANA)
    ).proposals


@pytest.mark.parametrize(
    "answer",
    ["keep the chair", "not the first one, the lamp", "I don't know", "which is cheapest?"],
)
async def test_a_pick_that_the_answer_gives_no_ground_for_is_asked_about_again(opened, answer):
    reply = await converse(
        await opened(Scripted(move(), move("D-1"))), "move it to tomorrow", answer
    )
    assert reply.text == WHICH


async def test_a_reason_that_names_the_record_leaves_it_singled_out(opened, shop):
    mine = Resource(
        shop.deliveries.get, lambda user, it: True, choices=lambda user: shop.deliveries.values()
    )

    @write
    def compensate(delivery: Annotated[Delivery, mine], amount: int, reason: str):
        """Pay for a late delivery."""

    made = call("compensate", delivery="D-1", amount=25, reason="The oak chair is late.")
    assistant = await opened(Scripted("How much?", made), tools=[compensate])
    first = await assistant.ask("I want something back for the oak chair", user=ANA)
    assert (await assistant.ask("25 dollars", first.conversation, user=ANA)).proposals
