"""Arguments, ids, finishes and reasoning, each in a plain reply and in a stream."""

import pytest

from tests.models.conftest import ANA
from tests.models.server import Plain, Stream, fails, says, tool_call

OK = says("Five dollars.")


def price(sku="A", **more):
    return tool_call("price", f'{{"sku": "{sku}"}}', **{"id": "c1", **more})


@pytest.mark.parametrize("arguments", ["", " \n", None, "null", "{}", {}])
async def test_no_arguments_are_read_and_replayed_as_an_empty_object(chat, server, play, arguments):
    play(says(None, tool_call("hours", arguments), tool_call("price", arguments)), OK)
    await chat.ask()
    assert [each["status"] for each in server.results] == ["success", "invalid_arguments"]
    assert [each["function"]["arguments"] for each in server.calls] == ["{}", "{}"]


async def test_arguments_may_come_as_an_object(chat, play):
    play(says(None, tool_call("price", {"sku": "ñ"})), OK)
    assert ((await chat.ask()).text, chat.ran) == ("Five dollars.", ["ñ"])


async def test_a_list_sent_as_text_is_read(chat, play):
    play(says(None, tool_call("total", '{"items": "[1,2]"}')), OK)
    await chat.ask()
    assert chat.ran == [[1, 2]]


@pytest.mark.parametrize(
    "arguments",
    [
        '{"sku": "A',
        '{"sku": "A"',
        '{"sku": "A"}{"sku": "B"}',
        "{'sku': 'A'}",
        '{"sku": NaN}',
        '{"sku": "\ud800"}',
        '{"sku": "\x00"}',
        '"A"',
        ["A"],
        7,
        "[" * 5000,
    ],
    ids=lambda value: ascii(value)[:24],
)
async def test_broken_arguments_never_run_and_never_poison_the_history(chat, play, arguments):
    play(says(None, tool_call("price", arguments)), OK, OK)
    assert [each.status for each in (await chat.ask()).calls] == ["invalid_arguments"]
    assert ((await chat.ask()).status, chat.ran) == ("answered", [])


async def test_every_call_gets_one_result_whatever_becomes_of_it(chat, server, play):
    calls = [price(), tool_call("price", "{"), tool_call("os.system ñ", "{}"), tool_call("", "{}")]
    server.plays(says(None, *calls[3:]))
    play(says(None, *calls[:3]), OK)
    await chat.ask()
    statuses = [each["status"] for each in server.results]
    assert statuses == ["unknown_tool", "success", "invalid_arguments", "unknown_tool"]


GENERATION = {"code": "tool_use_failed", "failed_generation": "<function=hours>{}</function>"}
MISTAKES = {
    "400": fails(400, **GENERATION),
    "event": Stream("event: error\n", {"error": GENERATION}),
    "flat event": Stream("event: error\n", GENERATION),
    "in reasoning": says(None, reasoning='<tool_call>{"name": "hours"}</tool_call>'),
    "in reasoning_content": says("", reasoning_content="<function=hours>"),
    "in prose": says('[TOOL_CALLS][{"name": "hours"}]'),
    "announced only": says(None, finish="tool_calls"),
    "length": says(None, price(), finish="length"),
    "filtered": says(None, price(), finish="content_filter"),
    "refusal": says(None, price(), refusal="No."),
    "empty": says(" "),
    "no choices": Plain({"choices": []}),
}


@pytest.mark.parametrize("kind", MISTAKES)
async def test_an_unusable_reply_runs_nothing_and_is_asked_for_again(chat, server, kind):
    server.plays(MISTAKES[kind], OK)
    assert (await chat.ask()).text == "Five dollars."
    server.plays(*[MISTAKES[kind]] * 8)
    reply = await chat.ask()
    assert (reply.status, reply.stop_reason[:6], chat.ran) == ("stopped", "reply_", [])
    assert len(server.script) > 3


@pytest.mark.parametrize("cap", [{"max_tokens": 50}, {"settings": {"max_tokens": 50}}])
async def test_a_call_that_used_up_the_cap_is_taken_as_cut(start, play, cap):
    chat = await start(**cap)
    cut = says(None, tool_call("hours", "{}"), usage={"completion_tokens": 50})
    play(cut, says(None, price(), usage={"completion_tokens": 49}), OK)
    await chat.ask()
    assert chat.ran == ["A"]


@pytest.mark.parametrize("finish", ["stop", "eos", "STOP"])
async def test_a_call_runs_even_if_the_finish_does_not_mention_it(chat, play, finish):
    play(says(None, price(), finish=finish), OK)
    await chat.ask()
    assert chat.ran == ["A"]


@pytest.mark.parametrize("name", ["test", "mistral-large"])
@pytest.mark.parametrize("id", [None, "", "call_abc123", 7, "functions.price:0", "x" * 200])
async def test_missing_repeated_and_odd_ids_become_lasting_unique_ones(
    start, server, play, name, id
):
    chat = await start(name)
    play(says(None, price("A", id=id), price("B", id=id)), OK, says(None, price("C", id=id)), OK)
    await chat.ask()
    first = [each["id"] for each in server.calls]
    await chat.ask()
    assert sorted(chat.ran) == ["A", "B", "C"]
    assert [each["id"] for each in server.calls][:2] == first
    assert len(server.results) == 3


async def test_a_repeated_id_never_makes_two_writes_one(chat, play):
    for sku in "AB":
        play(says(None, tool_call("buy", {"sku": sku}, id="same")), OK)
        await chat.assistant.approve((await chat.ask()).proposals[0].id, user=ANA)
    assert chat.ran == ["buy A", "buy B"]


async def test_signatures_and_reasoning_are_echoed_after_a_pause_and_a_restart(start, server, play):
    signature = {"google": {"thought_signature": "c2ln"}}
    buy = tool_call("buy", {"sku": "A"}, extra_content=signature)
    play(says(None, buy, reasoning_content="Hm.", extra_content=signature), OK)
    proposal = (await (await start()).ask()).proposals[0]
    await (await start()).assistant.approve(proposal.id, user=ANA)
    message = server.sent("assistant")[0]
    assert server.calls[0]["extra_content"] == message["extra_content"] == signature
    assert message["reasoning_content"] == "Hm."


@pytest.mark.parametrize(
    ("name", "first", "echoed"),
    [
        ("deepseek-chat", {}, ["", "", ""]),
        ("behind-a-proxy", {"reasoning_content": "Hm."}, ["Hm.", "", ""]),
        ("test", {}, [None, None, None]),
    ],
)
async def test_a_reasoning_server_gets_the_key_on_every_reply(
    start, server, play, name, first, echoed
):
    play(says(None, price(), **first), says(None, price("B")), OK, OK)
    chat = await start(name)
    await chat.ask()
    await chat.ask()
    assert [each.get("reasoning_content") for each in server.sent("assistant")] == echoed


async def test_usage_is_added_up_and_estimated_where_it_is_missing(chat, play):
    usage = {"prompt_tokens": 100, "completion_tokens": 7}
    play(says(None, price(), usage=usage), says("Five.", usage=usage))
    play(says("Five.", usage={"prompt_tokens": "many", "completion_tokens": -1}))
    counted, estimated = (await chat.ask()).usage, (await chat.ask()).usage
    assert (counted.input_tokens, counted.output_tokens) == (200, 14)
    assert estimated.input_tokens > 100
