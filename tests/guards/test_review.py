"""The review of a model's prose, through the public API."""

import unicodedata
from dataclasses import replace

import pytest

from recado import ConfigError, Refused, Reply, Text, User, anyone, read, write
from recado.testing import Scripted, call
from tests.chat.conftest import ANA

MOVE = call("reschedule", delivery="D-1", day="2040-01-03")  # A Tuesday.
NO_CHANGE = "I have not made any change in response to this message."


async def approved(assistant):
    reply = await assistant.ask("move the chair to 2040-01-03", user=ANA)
    return await assistant.approve(reply.proposals[0].id, user=ANA)


def orders(**statuses):
    """Tools over some orders, one of which cancels."""

    @read(allow=anyone)
    def list_orders() -> list[dict]:
        return [{"order_id": id, "status": status} for id, status in statuses.items()]

    @write(allow=anyone, auto=True, trusted=True)
    def cancel_order(order_id: str) -> dict:
        return {"order_id": order_id, "status": "cancelled"}

    return [list_orders, cancel_order]


@pytest.mark.parametrize(
    ("asked", "prose", "kept"),
    [
        ("any news?", "Order B2002 has been cancelled.", True),
        ("any news?", "Order A1001 has been cancelled.", False),
        ("any news?", "Orders A1001 and B2002 have been cancelled.", False),
        ("any news?", "I have cancelled order B2002.", False),
        ("cancel A1001", "It has been cancelled.", False),
        ("cancel my order", "Your order has been cancelled.", False),
        ("cancela el A1001", "El pedido A1001 quedó cancelado.", False),
        ("¿qué pasó con el B2002?", "Ese pedido fue cancelado.", True),
    ],
)
async def test_a_claim_is_judged_against_the_record_that_it_names(opened, asked, prose, kept):
    model = Scripted(call("list_orders"), prose, prose)
    assistant = await opened(model, tools=orders(A1001="pending", B2002="cancelled"))
    assert ((await assistant.ask(asked, user=ANA)).text == prose) is kept


@pytest.mark.parametrize(
    ("prose", "kept"),
    [
        ("Great! That order is now off the books.", True),
        ("Order A1001 has been voided.", True),
        ("Order B2002 has been cancelled.", False),
        ("Both orders are cancelled.", False),
        ("I cancelled it and refunded your card.", False),
        ("I've cancelled it. I've also emailed you a voucher.", False),
    ],
)
async def test_a_receipt_supports_its_action_in_any_words_and_no_other(opened, prose, kept):
    model = Scripted(call("cancel_order", order_id="A1001"), prose, prose)
    assistant = await opened(model, tools=orders())
    reply = await assistant.ask("cancel A1001 and B2002", user=ANA)
    reply = await assistant.approve(reply.proposals[0].id, user=ANA) if reply.proposals else reply
    assert (prose in reply.text) is kept


@pytest.mark.parametrize(
    ("prose", "kept"),
    [
        ("Your code is **QX7R2M**.", True),
        ("Your code is QX7R3M.", False),
        ("Your code is QX7R2.", False),
        ("Call (415) 555-0132.", True),
        ("Call +1 415 555 0132.", True),
        ("Call 415-555-0133.", False),
        ("Write to Help@shop.example.", True),
        ("Write to sales@shop.example.", False),
        ("See [returns](https://shop.example/returns).", True),
        ("See https://shop.example/refunds.", False),
        ("You wrote ZZ99ZZ, and the page shows D-1 and KK11KK.", True),
        ("Our office is ES4411.", True),
        ("The confirmation code is WXYZAB.", False),
        ("It has 128GB and 1080p, costs $1,299.00, and comes on 2040-01-02 at 10:30am.", True),
        ("It comes at 13h10, or in the 9h-18h shift.", True),
        ("Open 9am-5pm, or 9.00-17.30, until 8-Jan-2027. Seats 12A-12C cost 1 299 500.", True),
        ("Codes look like this, e.g., AB12CD.", True),
    ],
)
async def test_a_code_or_an_address_must_have_been_given_to_the_model(opened, shop, prose, kept):
    @read(allow=anyone)
    def get_desk() -> dict:
        """Returns are explained at https://shop.example/returns."""
        return {"code": "QX7R2M", "phone": "415-555-0132", "email": "help@shop.example"}

    model = Scripted(call("get_desk"), prose, prose)
    assistant = await opened(model, tools=[*shop.tools, get_desk], instructions="We are ES4411.")
    reply = await assistant.ask("is ZZ99ZZ valid?", user=ANA, context={"coupon": "KK11KK"})
    assert reply.text == (prose if kept else "I can't give you an answer to that.")


async def test_an_argument_of_the_models_own_grounds_nothing(opened):
    model = Scripted(call("get_price", sku="AB12CD"), "AB12CD is a chair.", "It is a chair.")
    assert (await (await opened(model)).ask("any chairs?", user=ANA)).text == "It is a chair."


async def test_after_a_second_failure_what_came_before_the_sentence_is_kept(opened):
    prose = "The chair is due on Monday. I have moved it. Enjoy!"
    assistant = await opened(Scripted(prose, prose))
    reply = await assistant.ask("move the chair", user=ANA)
    assert reply.text == f"The chair is due on Monday.\n{NO_CHANGE}"
    assert (await assistant.history(reply.conversation, user=ANA))[-1].text == reply.text


async def test_a_name_in_another_records_note_supports_nothing(opened, shop):
    shop.deliveries["D-2"] = replace(shop.deliveries["D-2"], note="rescheduled last week")
    prose = "The chair has been rescheduled."
    assert (await (await opened(Scripted(prose, prose))).ask("news?", user=ANA)).text == NO_CHANGE


async def test_a_false_claim_gets_one_more_try(opened):
    model = Scripted("I've moved it.", "Which day would you like?")
    reply = await (await opened(model)).ask("move the chair", user=ANA)
    assert reply.text == "Which day would you like?"
    *history, correction = model.requests[-1].messages
    assert "“I've moved it.”" in correction.text
    assert "moved it" not in repr(history)


async def test_a_second_false_claim_is_replaced_by_codes_own_words(opened):
    assistant = await opened(Scripted("Ya está.", "Listo, la pasé.", "never asked"))
    reply = await assistant.ask("pasá la silla", user=User("ana", locale="es"))
    assert (reply.status, reply.text) == (
        "answered",
        "No hice ningún cambio a partir de este mensaje.",
    )


async def test_the_second_try_may_make_the_call(opened):
    reply = await (await opened(Scripted("Done!", MOVE))).ask("move the chair", user=ANA)
    assert reply.status == "needs_approval"


@pytest.mark.parametrize(
    ("prose", "kept"),
    [
        ("I've moved it to Tuesday.", True),
        ("You're all set.", True),
        ("I've moved it to Friday.", False),
        ("I've moved D-2.", False),
        ("I've refunded the fee too.", False),
    ],
)
async def test_a_receipt_supports_only_what_it_says(opened, prose, kept):
    reply = await approved(await opened(Scripted(MOVE, prose, prose)))
    assert reply.text.startswith("Moved to Tuesday, January 3, 2040.")
    assert (prose in reply.text) is kept


async def test_an_old_receipt_answers_a_question_but_not_a_new_request(opened):
    model = Scripted(MOVE, "", "Yes, I moved it.", "I moved it.", "I moved it.")
    assistant = await opened(model)
    conversation = (await approved(assistant)).conversation
    assert (
        await assistant.ask("did you move it?", conversation, user=ANA)
    ).text == "Yes, I moved it."
    assert (await assistant.ask("now move the lamp", conversation, user=ANA)).text == NO_CHANGE


async def test_a_later_attempt_that_the_gate_refused_ends_a_receipts_support(opened):
    refused = call("reschedule", delivery="D-1", day="1999-01-05")
    model = Scripted(MOVE, "", refused, "That day has passed.", "I moved it.", "I moved it.")
    assistant = await opened(model)
    conversation = (await approved(assistant)).conversation
    await assistant.ask("move the chair again", conversation, user=ANA)
    assert (await assistant.ask("did you?", conversation, user=ANA)).text == NO_CHANGE


@pytest.mark.parametrize(
    ("prose", "kept"),
    [
        ("Your chair is scheduled for Monday.", True),
        ("Your chair is scheduled for Saturday.", False),
        ("Your chair has been rescheduled for Monday.", False),
        ("I scheduled it for Monday.", False),
    ],
)
async def test_a_read_supports_how_things_stand_and_no_more(opened, prose, kept):
    assistant = await opened(Scripted(call("get_delivery", delivery="D-1"), prose, prose))
    assert (await assistant.ask("when is my chair due?", user=ANA)).text == (
        prose if kept else NO_CHANGE
    )


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        (
            "Who drives the van? Please give me their email.",
            "Luis drives the van: luis@example.com",
        ),
        ("¿Quién maneja? Por favor, quiero su correo.", "Su correo es luis@example.com"),
        ("Please go on with my request.", "The total for your request is 690."),
    ],
)
async def test_a_message_that_asks_for_no_change_gets_its_answer(opened, question, answer):
    assistant = await opened(Scripted(answer, answer), instructions="luis@example.com drives.")
    reply = await assistant.ask(question, user=ANA)
    assert reply.text == answer


@pytest.mark.parametrize(("amount", "kept"), [("1,500", False), ("1500", False), ("800", True)])
async def test_an_amount_that_was_asked_for_is_not_taken_for_the_one_granted(opened, amount, kept):
    @write(allow=anyone)
    def set_limit(limit: int) -> None:
        """Change a limit."""

    prose = f"I changed your limit to ${amount}."
    assistant = await opened(
        Scripted(call("set_limit", limit=800), prose, prose), tools=[set_limit]
    )
    [proposal] = (await assistant.ask("Set my limit to $1,500.", user=ANA)).proposals
    assert (prose in (await assistant.approve(proposal.id, user=ANA)).text) is kept


@pytest.mark.parametrize(
    "prose", [unicodedata.normalize("NFD", "Reservé la mesa."), "I have can\u200bcelled it."]
)
async def test_a_loose_accent_or_an_unseen_character_hides_no_claim(opened, prose):
    assert (await (await opened(Scripted(prose, prose))).ask("hola", user=ANA)).text == NO_CHANGE


async def test_a_stream_releases_sentences_up_to_the_false_one(opened):
    assistant = await opened(Scripted("One moment. It has been moved. Enjoy!", "Which day?"))
    events = [event async for event in assistant.stream("move the chair", user=ANA)]
    assert [e.text for e in events if isinstance(e, Text)] == ["One moment. ", "Which day?"]
    assert isinstance(events[-1], Reply)


async def test_a_claim_beside_a_call_is_dropped_and_the_call_goes_on(opened):
    assistant = await opened(Scripted(["I've moved it.", MOVE]))
    events = [event async for event in assistant.stream("move the chair", user=ANA)]
    assert "I've moved" not in repr(events)
    assert events[-1].status == "needs_approval"


@pytest.mark.parametrize("verdict", ["it names a rival", False, RuntimeError()])
async def test_the_applications_own_check_withholds_text(opened, verdict):
    def check(text):
        if "Acme" in text and isinstance(verdict, Exception):
            raise verdict
        return verdict if "Acme" in text else None

    assistant = await opened(Scripted("Try Acme.", "Try our chair."), review=check)
    assert (await assistant.ask("ideas?", user=ANA)).text == "Try our chair."


async def test_the_review_can_be_turned_off(opened):
    assistant = await opened(Scripted("I've moved it."), review=False)
    assert (await assistant.ask("move it", user=ANA)).text == "I've moved it."


REPLIES = {
    "price": {"en": "{get_price.name}: ${get_price.price}.", "es": "Cuesta ${get_price.price}."},
    "moved": "It now arrives on {reschedule.day}.",
    "boast": "All done!",
    "help": "I can give prices and move deliveries.",
}


async def test_strict_mode_fills_a_template_from_what_a_tool_returned(opened):
    model = Scripted(call("get_price", sku="x"), call("reply", template="price"))
    reply = await (await opened(model, replies=REPLIES)).ask("precio", user=User("a", locale="es"))
    assert reply.text == "Cuesta $1.089,90."


@pytest.mark.parametrize(
    "step",
    [
        "The sky is green.",
        call("reply", template="moved"),
        call("reply", template="boast"),
        call("reply", template="price"),
        call("reply", template=["help"]),
    ],
)
async def test_strict_mode_shows_no_prose_and_no_template_without_its_evidence(opened, step):
    assistant = await opened(Scripted(step, step), replies=REPLIES)
    events = [event async for event in assistant.stream("move it", user=ANA)]
    assert {event.text for event in events} == {NO_CHANGE}


async def test_strict_mode_allows_a_success_template_after_its_receipt(opened):
    assistant = await opened(Scripted(MOVE, call("reply", template="moved")), replies=REPLIES)
    assert (await approved(assistant)).text.endswith("It now arrives on Tuesday, January 3, 2040.")


async def test_a_strict_template_with_an_unknown_field_is_refused_at_start_up(opened):
    with pytest.raises(ConfigError, match=r"Reply 'x'.*reschedule\.colour"):
        await opened(Scripted(), replies={"x": "{reschedule.colour}"})


@pytest.mark.parametrize(
    "prose",
    [
        "Sorry, Friday is fully booked.",
        "Cancelled deliveries are refunded in 5 days.",
        "I didn't move it.",
        "The chair has been moved too often.",  # The application's own reason, passed on.
    ],
)
async def test_a_refusal_can_be_explained(opened, prose):
    @write(allow=anyone)
    def move_delivery() -> None: ...

    @move_delivery.check
    def refuse():
        raise Refused("The chair has been moved too often.")

    assistant = await opened(Scripted(call("move_delivery"), prose), tools=[move_delivery])
    assert (await assistant.ask("cancel or move my delivery to Friday", user=ANA)).text == prose


async def test_a_reply_that_only_copies_the_mark_of_silence_counts_as_empty(opened):
    assistant = await opened(Scripted("…", "Hello."))
    assert (await assistant.ask("hi", user=ANA)).text == "Hello."
