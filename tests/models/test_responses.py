import pytest

from tests.models.protocols import Answer, Think, Use, named, response_events
from tests.models.rules import objection
from tests.models.server import Plain, Stream, fails

OK, PRICE = Answer("Five dollars."), Use("price", '{"sku": "A"}')


@pytest.fixture
def protocol():
    return "responses"


@pytest.fixture(params=["plain", "streamed"])
def form(request):
    return Plain if request.param == "plain" else lambda reply: Stream(*response_events(reply))


async def test_nothing_is_stored_and_items_go_back_sealed_with_their_ids(chat, server, form):
    server.plays(form(Answer(Think("Hm."), "Sure.", PRICE).response()), OK)
    await chat.ask()
    _, reasoning, message, call, result = server.last["input"]
    assert (server.last["store"], server.last["tools"][0]["strict"]) == (False, False)
    assert (reasoning["id"], reasoning["encrypted_content"]) == ("rs_1", "sealed Hm.")
    assert (message["id"], message["phase"], call["id"]) == ("msg_rs_1", "final_answer", "fc_rs_1")
    assert call["call_id"] == result["call_id"] == "c1"


@pytest.mark.parametrize("fault", ["not sealed", "last", "follower withheld"])
async def test_reasoning_that_cannot_go_back_takes_its_followers_ids_along(chat, server, fault):
    parts = {
        "not sealed": [Think("Hm."), "Sure.", PRICE],
        "last": [PRICE, Think("Hm.")],
        "follower withheld": [Think("Hm."), "I have bought it for you.", PRICE],
    }
    reply = Answer(*parts[fault]).response()
    if fault == "not sealed":
        reply["output"][0]["encrypted_content"] = None
    server.plays(Plain(reply), OK)
    assert (await chat.ask()).text == "Five dollars."
    assert b"rs_1" not in server.bodies[-1]


@pytest.mark.parametrize("reason", ["max_output_tokens", "content_filter", "of_tomorrow"])
async def test_the_calls_of_an_incomplete_response_never_run(chat, server, form, reason):
    ending = {"status": "incomplete", "incomplete_details": {"reason": reason}}
    server.plays(*[form(Answer(PRICE).response() | ending)] * 3)
    expected = "reply_filtered" if reason == "content_filter" else "reply_truncated"
    assert ((await chat.ask()).stop_reason, chat.ran) == (expected, [])


async def test_a_refusal_is_not_an_answer(chat, server, form):
    reply = OK.response()
    reply["output"][0]["content"] = [{"type": "refusal", "refusal": "No."}]
    server.plays(*[form(reply)] * 3)
    assert (await chat.ask()).stop_reason == "reply_refused"


@pytest.mark.parametrize(
    "ending", [{"status": "failed", "error": {"code": "server_error"}}, {"status": "cancelled"}]
)
async def test_a_response_that_failed_is_asked_for_again(chat, server, form, ending):
    server.plays(form(Answer(PRICE).response() | ending), OK)
    assert ((await chat.ask()).text, chat.ran) == ("Five dollars.", [])


@pytest.mark.parametrize("left_out", [(), (".delta",), (".done",), (".delta", "_item.")], ids=str)
@pytest.mark.parametrize("repeated", [True, False])
async def test_a_stream_reads_the_same_whatever_a_gateway_leaves_out(
    chat, server, left_out, repeated
):
    def stream(answer):
        *events, _ = response_events(reply := answer.response())
        events = [e for e in events if not any(mark in e.split()[1] for mark in left_out)]
        reply |= {} if repeated or "_item." in left_out else {"output": []}
        return Stream(*events, named("response.completed", response=reply))

    server.plays(stream(Answer(PRICE)), stream(Answer("Here it is.", "Five dollars.")))
    assert ((await chat.events())[-1].text, chat.ran) == ("Here it is.\n\nFive dollars.", ["A"])


REASONING, CALL = Answer(Think("Hm."), PRICE).response()["output"]
RESULT = {"type": "function_call_output", "call_id": "c1", "output": ""}


@pytest.mark.parametrize(
    "items",
    [
        [REASONING, CALL],
        [RESULT],
        [CALL, RESULT],
        [REASONING, CALL | {"id": ""}, RESULT],
        [REASONING | {"encrypted_content": None}, CALL, RESULT],
        [REASONING, CALL, RESULT, CALL, RESULT],
        [{"role": "assistant", "content": ""}],
    ],
)
def test_the_server_refuses_what_openai_refuses(items):
    assert objection({"input": items})
    assert not objection({"input": [REASONING, CALL, RESULT]})


async def test_a_model_that_does_not_reason_is_no_longer_asked_for_its_reasoning(chat, server):
    refusal = fails(400, message="Encrypted content is not supported with this model.")
    server.plays(refusal, Answer("One."), Answer("Two."), refusal)
    assert [(await chat.ask()).text for _ in range(2)] == ["One.", "Two."]
    assert (await chat.ask()).stop_reason == "model_error"
    assert [b'"include"' in each for each in server.bodies] == [True, False, False, False]
