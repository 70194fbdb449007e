"""A provider that refuses every request which holds a certain text, as filters do."""

import pytest

from recado import anyone, read
from tests.models.conftest import ANA, each_protocol
from tests.models.protocols import MODELS, Answer, Think, Use
from tests.models.server import Plain, Server, fails, says

OK, BAD = Answer("Five dollars."), "forbidden words"
REFUSALS = {
    # Azure's content filter, and OpenAI's check of prompts for reasoning models.
    "azure": ("responses", fails(400, code="content_filter", param="prompt")),
    "openai": ("responses", fails(400, "Flagged.", code="invalid_prompt")),
    "openrouter": ("chat", fails(403, "Your input was flagged.")),
    # "Streaming refusals": without removing the turn, "continued refusals" follow.
    "anthropic": ("messages", Plain({"content": [], "stop_reason": "refusal"})),
    "gemini": ("chat", says(None, finish="content_filter: PROHIBITED_CONTENT")),
}
each_refusal = pytest.mark.parametrize(("protocol", "refusal"), REFUSALS.values(), ids=REFUSALS)


def filtering(refusal, answer=OK):
    return [lambda body: refusal if BAD in str(body) else answer(body)] * 20


@each_refusal
async def test_a_refused_message_fails_its_own_turn_and_no_other(opened, model, server, refusal):
    chat = await opened(model())
    server.plays(*filtering(refusal))
    await chat.ask("My name is Ana.")
    stopped = (await chat.ask(BAD)).stop_reason
    assert stopped in ("model_refused", "reply_refused", "reply_filtered")
    other = await opened(model())  # As another replica, with only the store to go by.
    other.conversation = chat.conversation
    assert [(await each.ask()).text for each in (other, chat)] == ["Five dollars."] * 2
    assert b"My name is Ana." in server.bodies[-1]
    lines = (await chat.assistant.conversation(chat.conversation, user=ANA)).lines
    assert (BAD in str(lines), "refused by" in str(lines)) == (True, False)


@each_refusal
async def test_the_fallback_answers_it_and_the_first_model_goes_on(opened, model, server, refusal):
    async with Server() as spare:
        chat = await opened([model(), MODELS["messages"]("spare", base_url=spare.url)])
        server.plays(*filtering(refusal))
        spare.plays(Answer(Think("Hm."), Use("hours")), Answer("Nine to five."))
        assert [(await chat.ask(text)).text for text in (BAD, "Hello")] == [
            "Nine to five.",
            "Five dollars.",
        ]
    assert (len(server.bodies), spare.objections) == (2, [])
    assert all(BAD.encode() in each and b"refused by" not in each for each in spare.bodies)


@each_protocol
async def test_a_refused_result_is_left_out_and_the_question_is_not(opened, model, server):
    @read(allow=anyone)
    def review() -> str:
        return BAD

    chat = await opened(model(), [review])
    server.plays(Answer(Use("review")), *filtering(REFUSALS["azure"][1]))
    assert (await chat.ask("Read the review.")).stop_reason == "model_refused"
    assert (await chat.ask()).text == "Five dollars."
    assert (b"Read the review." in server.bodies[-1], b"success" in server.bodies[-1]) == (1, 1)


async def test_a_cause_further_back_is_left_behind_after_three_turns(chat, server):
    server.plays(OK, *filtering(REFUSALS["azure"][1]))
    stops = [(await chat.ask(text)).stop_reason for text in (BAD, *"abcde")]
    assert stops == [None, *["model_refused"] * 3, None, None]


async def test_a_message_whose_reply_was_filtered_only_once_is_kept(chat, server):
    server.plays(says("It was", finish="content_filter"), OK, OK)
    await chat.ask("Quote the book.")
    await chat.ask()
    assert b"Quote the book." in server.bodies[-1]
