"""What holds on every protocol, plain and streamed."""

import asyncio
import gc
import itertools
import json
import random

import aiohttp
import pytest

from recado import Limits, Text, anyone, read
from recado.models import Message, Request, Usage
from tests import fuzz
from tests.models.conftest import ANA, each_protocol
from tests.models.official import is_official
from tests.models.protocols import Answer, Think, Use, named
from tests.models.server import DONE, DROP, HANG, Stream, event

pytestmark = each_protocol
OK = Answer("Five dollars.")
PRICE, BUY = Use("price", '{"sku": "ñ"}'), Use("buy", '{"sku": "A"}')
both_forms = pytest.mark.parametrize("stream", [False, True], ids=["plain", "streamed"])


def in_part(answer, *ending):
    """The stream of an answer without its finish, and then this."""

    def reply(body):
        pieces = answer(body | {"stream": True}).pieces
        return Stream(*pieces[: -3 if "messages" in body else -1], *ending)

    return reply


@both_forms
async def test_calls_run_and_usage_adds_up_with_cached_tokens_included(chat, server, stream):
    first = Answer("Let me see.", PRICE, Use("hours", ""), usage=(900, 20, 0, 800), stream=stream)
    server.plays(first, Answer("Five dollars.", usage=(1000, 5, 800, 0), stream=stream))
    reply = await chat.ask()
    assert (reply.text, chat.ran) == ("Five dollars.", ["ñ", "hours"])
    assert reply.usage == Usage(1900, 25, None, 800, 800)


@both_forms
async def test_odd_calls_each_get_a_result_and_never_poison_the_history(chat, server, stream):
    calls = [Use("price", '{"sku": "A', ""), Use("os.system ñ", id="a.b"), PRICE, PRICE]
    server.plays(Answer("", *calls, stream=stream), Answer(PRICE, stream=stream), OK, OK)
    statuses = [each.status for each in (await chat.ask()).calls]
    assert statuses == ["invalid_arguments", "unknown_tool", *["success"] * 3]
    assert (await chat.ask()).status == "answered"


@both_forms
async def test_reasoning_is_replayed_across_an_approval_and_a_restart(start, server, stream):
    server.plays(Answer(Think("First ☃."), "Sure.", PRICE, stream=stream))
    server.plays(Answer(Think("Second."), BUY, stream=stream), Answer(Think("Third."), "Bye."), OK)
    paused, restarted, again = await (await start()).ask(), await start(), await start()
    await restarted.assistant.approve(paused.proposals[0].id, user=ANA)
    again.conversation = paused.conversation
    assert (await again.ask()).text == "Five dollars."
    sent = server.bodies[-1].decode()
    assert 0 < sent.index("First ☃.") < sent.index("Second.") < sent.index("Third.")


async def test_a_deploy_under_a_pending_approval_drops_the_reasoning(opened, model, server):
    @read(allow=anyone)
    def added() -> None: ...

    server.plays(Answer(Think("Old."), BUY), Answer(Think("New."), PRICE), OK, OK)
    paused, deployed = await (await opened(model())).ask(), await opened(model(), [added])
    await deployed.assistant.approve(paused.proposals[0].id, user=ANA)
    restarted = await opened(model(), [added])
    restarted.conversation = paused.conversation
    await restarted.ask()
    assert (b"Old." in server.bodies[-1], b"New." in server.bodies[-1]) == (False, True)


async def test_trimming_drops_the_reasoning_that_was_bound_to_what_went(start, server):
    chat = await start(limits=Limits(history_size=1500))
    for n in range(8):
        server.plays(Answer(Think(f"Thought {n}."), PRICE), Answer(Think("Hm."), "Five."))
        assert (await chat.ask(f"Message {n}")).status == "answered"
        assert f"Thought {n}.".encode() in server.bodies[-1]
    assert b"Message 0" not in server.bodies[-1]


@pytest.mark.parametrize("prose", [["I have bought it for you."], ["Wait. ", "I have bought it."]])
async def test_prose_that_was_withheld_is_not_replayed_with_its_reasoning(chat, server, prose):
    server.plays(Answer(Think("Hm."), *prose, PRICE), OK)
    await chat.ask()
    assert b"bought" not in server.bodies[-1]


async def test_a_turn_that_was_cut_short_takes_the_next_message(chat, server):
    server.plays(OK, Answer(Think("Hm."), Use("hours"), Use("wait", id="c2")), Answer(BUY), OK)
    await chat.ask()
    turn = asyncio.create_task(chat.ask())
    await chat.waiting.wait()
    turn.cancel()
    await asyncio.wait([turn])
    assert [(await chat.ask()).status for _ in range(2)] == ["needs_approval", "answered"]


@both_forms
async def test_a_call_that_used_up_the_cap_does_not_run(start, server, stream):
    chat = await start(max_tokens=10)
    server.plays(Answer(Use("hours"), stream=stream), OK)
    assert ((await chat.ask()).text, chat.ran) == ("Five dollars.", [])


OVERLOADED = named("error", error={"type": "overloaded_error"})


@pytest.mark.parametrize(
    "ending", [[OVERLOADED], [], [DROP], [HANG]], ids=["error", "closed", "dropped", "silent"]
)
async def test_a_stream_with_no_finish_is_discarded_and_asked_for_again(start, server, ending):
    chat = await start(idle_seconds=0.2 if ending == [HANG] else 60)
    server.plays(Answer(Use("hours")), in_part(Answer("Half a sen", PRICE), *ending), OK)
    *events, reply = await chat.events()
    assert "".join(each.text for each in events if isinstance(each, Text)) == reply.text
    assert (reply.text, chat.ran) == ("Five dollars.", ["hours"])


async def test_done_alone_ends_only_a_chat_stream(chat, server, protocol):
    server.plays(in_part(Answer(PRICE), DONE), OK)
    await chat.ask()
    assert chat.ran == (["ñ"] if protocol == "chat" else [])


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
async def test_a_stream_cut_into_bytes_anywhere_reads_as_the_plain_reply(model, server, line_end):
    answer, chance = Answer(Think("¿Ñ?"), "Añil ☃ 😀 y más.", PRICE), random.Random(1)
    asked, request, heard = model(), Request("Help.", [], [Message("user", "Hi")]), []

    async def hear(text):
        heard.append(text)

    def cut(body):
        whole = b"".join(map(event, answer(body).pieces)).replace(b"\n", line_end)
        whole = whole.replace(rb"\u2603", "☃".encode()).replace(rb"\ud83d\ude00", "😀".encode())
        cuts = sorted(chance.sample(range(1, len(whole)), chance.randrange(60)))
        cuts = cuts if len(server.bodies) > 2 else range(1, len(whole))
        return Stream(*(whole[a:b] for a, b in itertools.pairwise([0, *cuts, None])))

    await asked.open(request)
    try:
        server.plays(answer, *[cut] * 12)
        plain = await asked.complete(request, None)
        while server.script:
            heard.clear()
            completion = await asked.complete(request, hear)
            assert json.loads(completion.message.calls[0].arguments) == {"sku": "ñ"}
            assert completion.message.opaque == plain.message.opaque
            assert (completion.usage, completion.flaw) == (plain.usage, None)
            assert "".join(heard) == completion.message.text == plain.message.text
    finally:
        await asked.close()


async def test_requests_are_of_the_official_sdks_types(start, server, protocol):
    chat = await start(max_tokens=500, effort="low", api_key="key")
    # OpenAI's own Chat Completions sends no reasoning, and so has no type for it.
    think = [] if protocol == "chat" else [Think("Hm.")]
    server.plays(Answer(*think, "Sure.", PRICE, Use("nothing", "{", "c2")), Answer(*think, "Five."))
    server.plays(Answer(""), Answer("Fine.", BUY), OK, OK)
    await chat.events()
    await chat.assistant.approve((await chat.ask()).proposals[0].id, user=ANA)
    await chat.ask()
    assert [is_official(protocol, json.loads(body)) for body in server.bodies] == [True] * 6
    assert not is_official(protocol, server.last | {"tools": [{"name": 1}]})
    assert not is_official(protocol, server.last | {"unheard_of": 1})


async def test_traffic_leaves_no_sockets_tasks_or_responses_behind(chat, server):
    async def some_turns(count):
        for _ in range(count):
            chat.conversation = None
            server.plays(Answer(PRICE), OK, in_part(Answer("Hello. More"), HANG))
            await chat.events()
            stream = chat.assistant.stream("Hello", user=ANA)
            await anext(stream)
            await stream.aclose()

    await some_turns(10)
    gc.collect()
    responses = [each for each in gc.get_objects() if type(each) is aiohttp.ClientResponse]
    assert len(responses) < 3
    # Only an abandoned stream costs a connection.
    assert len({id(each.protocol) for each in server.requests}) <= 11
    async with asyncio.timeout(10):
        while any(each.protocol.transport for each in server.requests):
            await asyncio.sleep(0.01)


def test_a_damaged_reply_is_read_or_refused_and_nothing_else(protocol):
    attempt = fuzz.trial(protocol)
    assert {attempt(random.Random(seed)) for seed in range(500)} == {True, False}
