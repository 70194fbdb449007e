import asyncio
import itertools
import json
import random

import pytest

from recado import Text
from recado.messages import Message, ToolCall, Usage
from recado.models import OpenAIChat
from recado.models.protocol import Completion, Request
from tests.models.server import DONE, DROP, HANG, Plain, Stream, delta, event, says
from tests.models.server import tool_call as part

OK = says("Five dollars.")
A, B, OPEN = '{"sku": "A"}', '{"sku": "B"}', '{"sku": '

# Each is a way in which some server streams a call for A and a call for B.
DIALECTS = {
    "interleaved": [
        part("price", OPEN, id="a", index=0),
        part("price", OPEN, id="b", index=1),
        part(None, '"A"}', index=0),
        part(None, '"B"}', index=1),
    ],
    "no index": [
        part("price", OPEN, id="a"),
        {"extra_content": {"google": {"thought_signature": "c2ln"}}},
        part(None, '"A"}'),
        part("price", B, id="b"),
    ],
    "no index, by id": [
        part("price", OPEN, id="a"),
        part("price", OPEN, id="b"),
        part(None, '"A"}', id="a"),
        part(None, '"B"}', id="b"),
    ],
    "no index, no id": [part("price", A), part("price", B)],
    "one index": [part("price", A, id="a", index=0), part("price", B, id="b", index=0)],
    "one index, by id": [
        part("price", OPEN, id="a", index=0),
        part("price", OPEN, id="b", index=0),
        part(None, '"A"}', id="a", index=0),
        part(None, '"B"}', id="b", index=0),
    ],
    "one id": [
        part("price", OPEN, id="a", index=0),
        part("price", OPEN, id="a", index=1),
        part(None, '"A"}', id="a", index=0),
        part(None, '"B"}', id="a", index=1),
    ],
    "fresh ids": [
        part("price", "", id="1", index=0),
        part("", OPEN, id="2", index=0),
        part("", '"A"}', id="3", index=0),
        part("price", OPEN, id="4", index=0),
        part("", '"B"}', id="5", index=0),
    ],
    "fresh ids and indexes": [
        part("price", OPEN, id="1", index=0),
        part("", "", id="2", index=1),
        part("", '"A"}', id="3", index=2),
        part("price", B, id="4", index=3),
    ],
    "name repeated": [
        part("price", OPEN, id="a", index=0),
        part("price", '"A"}', id="a", index=0),
        part("price", B, id="b", index=1),
    ],
    "name late or in pieces": [
        part(id="a", index=0),
        part("price", A, index=0),
        part("pr", id="b", index=1),
        part("ice", B, index=1),
    ],
}


@pytest.mark.parametrize("dialect", DIALECTS)
async def test_calls_are_put_together_in_every_dialect(chat, server, dialect):
    deltas = [delta(None, each) for each in DIALECTS[dialect]]
    server.plays(Stream(*deltas, delta(finish="tool_calls"), DONE), OK)
    await chat.ask()
    assert [each["function"] for each in server.calls] == [
        {"name": "price", "arguments": A},
        {"name": "price", "arguments": B},
    ]
    assert ("extra_content" in server.calls[0]) == (dialect == "no index")


FIVE, DOLLARS, STOP = delta("Five "), delta("dollars."), delta(finish="stop")
WHOLE = OK.body["choices"][0]
SHAPES = {
    "empty choices": Stream({"choices": []}, FIVE, {"choices": None}, DOLLARS, STOP, DONE),
    "keep-alives": Stream(": ping\n\n", FIVE, "data: : ping\n\n", "data:\n\n", DOLLARS, DONE),
    "ping events": Stream("event: ping\ndata: alive\n\n", FIVE, DOLLARS, DONE),
    "no [DONE]": Stream(FIVE, DOLLARS, STOP),
    "no last blank line": Stream(FIVE, DOLLARS, f"data:{json.dumps(STOP)}"),
    "open after [DONE]": Stream(FIVE, DOLLARS, STOP, DONE, HANG),
    "dropped after the finish": Stream(FIVE, DOLLARS, STOP, DROP),
    "one whole message": Stream(OK.body, DONE),
    "message repeated": Stream(FIVE, DOLLARS, OK.body, DONE),
    "blocks": says([{"type": "thinking"}, {"type": "text", "text": "Five dollars."}]),
    "message beside a delta": Plain({"choices": [{**WHOLE, "delta": {"content": ""}}]}),
    "plain": OK,
}


@pytest.mark.parametrize("shape", SHAPES)
async def test_prose_reads_the_same_in_every_shape(chat, server, shape):
    server.plays(SHAPES[shape])
    *events, reply = await chat.events()
    assert reply.text == "".join(each.text for each in events) == "Five dollars."


async def test_usage_is_read_from_a_chunk_with_no_choices(chat, server):
    usage = {"choices": [], "usage": {"prompt_tokens": 11, "completion_tokens": 2}}
    server.plays(Stream(FIVE, STOP, usage, DONE))
    assert (await chat.events())[-1].usage == Usage(11, 2)
    assert json.loads(server.bodies[0])["stream_options"] == {"include_usage": True}


OVERLOADED = {"type": "overloaded_error", "message": "Busy."}
BREAKS = {
    "error": [{"error": OVERLOADED}, DONE],
    "error event": ["event: error\n", OVERLOADED, DONE],
    "error object": [{"object": "error", "message": "Busy."}, DONE],
    "error finish": [delta(finish="error"), DONE],
    "not JSON": ["data: {oops\n\n", DONE],
    "closed": [],
    "dropped": [DROP],
}
BEGUN = delta("Half", part("price", A, id="a", index=0))


@pytest.mark.parametrize("kind", BREAKS)
async def test_a_broken_stream_is_discarded_and_only_inference_is_retried(chat, server, kind):
    server.plays(says(None, part("hours", "{}")), Stream(BEGUN, *BREAKS[kind]), OK)
    assert ((await chat.ask()).text, chat.ran) == ("Five dollars.", ["hours"])
    assert server.bodies[1] == server.bodies[2]


async def test_prose_that_was_shown_is_not_repeated_by_a_retry(chat, server):
    server.plays(Stream(delta("We open at nine. And"), {"error": OVERLOADED}))
    *events, reply = await chat.events()
    assert "".join(each.text for each in events if isinstance(each, Text)).count("nine") == 1
    assert (reply.status, len(server.bodies)) == ("stopped", 1)


async def test_keep_alives_do_not_keep_a_silent_stream_alive(start, server):
    chat = await start(idle_seconds=0.2)
    server.plays(*[Stream(BEGUN, HANG)] * 3)
    assert ((await chat.ask()).stop_reason, chat.ran) == ("model_unreachable", [])


async def test_a_slow_listener_is_not_taken_for_a_silent_server(server):
    async def hear(text):
        await asyncio.sleep(0.4)

    server.plays(Stream(delta("One."), delta(" Two.", finish="stop"), DONE))
    model, request = OpenAIChat("test", base_url=server.url, idle_seconds=0.3), Request("", [], [])
    await model.open(request)
    try:
        assert (await model.complete(request, hear)).message.text == "One. Two."
    finally:
        await model.close()


async def test_a_runaway_stream_is_cut_off(chat, server):
    server.plays(Stream(*[delta("la " * 10_000)] * 8, HANG), OK)
    assert (await chat.ask()).text == "Five dollars."


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
async def test_a_stream_cut_anywhere_reads_the_same(server, line_end):
    chance, prose, arguments = random.Random(line_end), "¿Añil? ☃ 😀", '{"sku": "ñ😀"}'
    pieces = [
        "\ufeff",
        f"data: {json.dumps(delta(prose[:-1]), ensure_ascii=False)}\n\n: ping\n\n",
        delta("\ud83d"),
        delta("\ude00", part("price", arguments[:10] + "\ud83d", id="a", index=0)),
        delta(None, part(None, '\ude00"}', index=0), finish="tool_calls"),
        'data: {"usage":\ndata: {"prompt_tokens": 3, "completion_tokens": 4}}\n\n',
        DONE,
    ]
    body = b"".join(map(event, pieces)).replace(b"\n", line_end.encode())
    message = Message("assistant", prose, (ToolCall("a", "price", arguments),))
    cuttings = [sorted(chance.sample(range(1, len(body)), chance.randrange(30))) for _ in range(40)]
    model, request, heard = OpenAIChat("test", base_url=server.url), Request("", [], []), []

    async def hear(text):
        heard.append(text)

    await model.open(request)
    try:
        for cuts in [range(1, len(body)), *cuttings]:
            server.plays(Stream(*(body[a:b] for a, b in itertools.pairwise([0, *cuts, None]))))
            heard.clear()
            assert await model.complete(request, hear) == Completion(message, Usage(3, 4))
            assert "".join(heard) == prose
    finally:
        await model.close()
