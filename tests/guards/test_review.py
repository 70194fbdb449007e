import json
import random
import tracemalloc
import unicodedata

import pytest
from bench.claims import DATA, score
from hypothesis import given, settings, strategies
from recado.chat.review import claims, idioms, verbs
from recado.chat.review.evidence import Evidence, Try
from recado.chat.review.sentences import Sentences, split

from recado import ConfigError, Refused, Reply, Text, User, anyone, write
from recado.testing import Scripted, call
from tests.turn.conftest import ANA

MOVE = call("reschedule", delivery="D-1", day="2040-01-03")  # A Tuesday.
NO_CHANGE = "I have not made any change in response to this message."


async def approved(assistant):
    reply = await assistant.ask("move the chair to 2040-01-03", user=ANA)
    return await assistant.approve(reply.proposals[0].id, user=ANA)


@pytest.mark.parametrize("name", ["tune", "held_out"])
def test_the_labelled_sentences_are_told_apart(name):
    for count, wrong in score(name).values():
        assert count >= 100
        assert len(wrong) / count <= 0.04


def test_skipping_sentences_and_rules_without_their_cues_loses_no_claim(monkeypatch):
    lines = (DATA / "tune.jsonl").read_bytes().splitlines()
    sentences = [each for line in lines for each in split(json.loads(line)["text"])]
    found = list(map(claims.find_claims, sentences))
    every_rule = {pair for _, words in verbs._RULE_WORDS for pair in verbs._rules_after(words[-1])}
    in_order = sorted(every_rule, key=lambda pair: verbs._RULES.index(pair[0]))
    monkeypatch.setattr(claims, "_cues", lambda text: {"verb", "state"})
    monkeypatch.setattr(verbs, "_rules_after", lambda word: in_order)
    assert list(map(claims.find_claims, sentences)) == found


def spellings(pattern):
    whole = strategies.from_regex(pattern, fullmatch=True, alphabet="abcdefghijklmnopqrstuvwxyz ")
    return whole.map(lambda text: " ".join(text.split())).filter(pattern.fullmatch)


@settings(max_examples=250, derandomize=True, deadline=None, database=None)
@given(spellings(idioms.DONE) | spellings(idioms.NOW))
def test_every_phrase_for_a_state_has_a_cue(phrase):
    assert "state" in claims._cues(phrase)


def test_a_reply_that_claims_nothing_costs_no_look_at_the_reads():
    reads = iter([("get_order", {"status": "cancelled"})])
    evidence = Evidence({"cancel_order": "Cancel an order."}, [], reads, "Where is my order?")
    assert evidence.allows("We have oak chairs in stock.")
    assert next(reads)


def test_long_words_are_not_kept_in_memory():
    Evidence({}, [], [], "hi").allows("I moved it.")
    tracemalloc.start()
    for number in range(100):
        word = f"{number}{'x' * 5000}"
        Evidence({"move": "Move."}, [], [], f"Do {word}").allows(f"I moved {word}.")
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 100_000


async def test_a_false_claim_gets_one_more_try(opened):
    model = Scripted("I've moved it.", "Which day would you like?")
    reply = await (await opened(model)).ask("move the chair", user=ANA)
    assert reply.text == "Which day would you like?"
    assert "moved it" not in repr(model.requests[-1].messages)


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
        ("Who drives the van? Please give me their email.", "Luis drives the van: l2@example.com"),
        ("¿Quién maneja? Por favor, quiero su correo.", "Su correo es luis2@example.com"),
        ("Please go on with my request.", "The total for your request is 690."),
    ],
)
async def test_a_message_that_asks_for_no_change_gets_its_answer(opened, question, answer):
    reply = await (await opened(Scripted(answer, answer))).ask(question, user=ANA)
    assert reply.text == answer


@pytest.mark.parametrize(
    ("asked", "prose", "kept"),
    [
        ("Cancel my order.", "The two chairs and the lamp come to $214.80.", True),
        ("Quita la lámpara.", "Las sillas suman 179,80.", True),
        ("Swap the lamp for a chair.", "The difference is $54.90.", True),
        ("Take the lamp out so it is 179.80.", "Your total is 179.80.", False),
        ("Raise my limit by 500.", "Your limit comes to 1,000.", False),
        ("Move it to the ninth.", "Your delivery day is January 9.", False),
    ],
)
def test_after_a_request_a_sum_passes_unless_it_is_the_change_asked_for(asked, prose, kept):
    items = [{"item": "chair", "quantity": 2, "price": "89.90"}, {"item": "lamp", "price": 35}]
    reads = [("get_order", {"items": items, "credit_limit": 500})]
    assert Evidence({"change_order": "Change an order."}, [], reads, asked).allows(prose) is kept


@pytest.mark.parametrize(("amount", "kept"), [("1,500", False), ("1500", False), ("800", True)])
def test_an_amount_asked_for_with_separators_is_not_taken_for_the_one_granted(amount, kept):
    granted = Try("set_limit", True, True, {"limit": 800})
    evidence = Evidence({"set_limit": "Change a limit."}, [granted], [], "Set my limit to $1,500.")
    assert evidence.allows(f"I changed your limit to ${amount}.") is kept


def test_an_accent_written_apart_from_its_letter_hides_no_claim():
    assert not Evidence({}, [], [], "hola").allows(unicodedata.normalize("NFD", "Reservé la mesa."))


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


def test_text_is_cut_into_the_same_sentences_however_it_arrives():
    chance = random.Random(7)
    words = ["Dr.", "Ok.", "3.50", "no", '"Yes!"', "\n", "¿qué?", "**done.**", "…", " ", "a" * 247]
    for _ in range(500):
        text = " ".join(chance.choices(words, k=chance.randint(0, 30)))
        cuts = sorted(chance.choices(range(len(text) + 1), k=chance.randint(0, 200)))
        sentences = Sentences()
        pieces = [text[a:b] for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True)]
        found = [each for piece in pieces for each in sentences.feed(piece)] + sentences.rest()
        assert found == split(text)
        assert "".join(found) == text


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


@pytest.mark.parametrize(
    ("asked", "kept"), [("do you deliver on sundays", True), ("deliver it on sunday", False)]
)
def test_a_question_needs_no_question_mark(asked, kept):
    evidence = Evidence({"reschedule": "Move a delivery to another day."}, [], [], asked)
    assert evidence.allows("We deliver from Monday to Saturday, between 9:00 and 18:00.") is kept
