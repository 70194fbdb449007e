import json

import pytest

from recado import ConfigError
from recado.models import Anthropic
from tests.models.protocols import Answer, Think, Use, message_events, named
from tests.models.rules import objection, signature
from tests.models.server import Plain, Stream, fails

OK, HOURS = Answer("Five dollars."), Use("hours")


@pytest.fixture
def protocol():
    return "messages"


@pytest.fixture(params=["plain", "streamed"])
def form(request):
    return Plain if request.param == "plain" else lambda reply: Stream(*message_events(reply))


async def test_blocks_go_back_unchanged_and_in_order_less_empty_text(chat, server, form):
    reply = Answer("One. ", Think(""), "", "Two.", HOURS).message()
    reply["content"].insert(2, {"type": "redacted_thinking", "data": "c2VhbGVk"})
    server.plays(form(reply), OK)
    await chat.ask()
    assert server.sent("assistant")[0]["content"] == reply["content"][:3] + reply["content"][4:]


@pytest.mark.parametrize(
    "stop",
    ["max_tokens", "refusal", "schema_enforcement_failed", "model_context_window_exceeded"],
)
async def test_the_calls_of_a_reply_that_ended_badly_never_run(chat, server, form, stop):
    server.plays(form(Answer(HOURS).message() | {"stop_reason": stop}), OK)
    assert ((await chat.ask()).text, chat.ran) == ("Five dollars.", [])


async def test_a_reply_with_no_content_is_asked_for_again(chat, server, form):
    server.plays(*[form(Answer().message())] * 3)
    assert (await chat.ask()).stop_reason == "reply_empty"


async def test_results_share_one_message_and_only_failures_are_marked(chat, server):
    server.plays(Answer(HOURS, Use("price", id="c2")), OK)
    await chat.ask()
    assert [each.get("is_error") for each in server.sent("user")[1]["content"]] == [None, True]


async def test_events_and_blocks_of_new_kinds_are_passed_over(chat, server):
    reply = OK.message()
    reply["content"].insert(0, {"type": "of_tomorrow"})
    first, *rest = message_events(reply)
    unknown = named("content_block_delta", index=0, delta={"type": "citations_delta"})
    server.plays(Stream(first, named("weather"), rest[0], unknown, *rest[1:]))
    assert (await chat.events())[-1].text == "Five dollars."


async def test_reasoning_that_the_server_rejects_is_dropped_once_and_for_good(chat, server):
    rejected = fails(400, "messages.1.content.0: Invalid `signature` in `thinking` block.")
    server.plays(Answer(Think("Old."), HOURS), rejected, OK, Answer(Think("New."), HOURS))
    assert (await chat.ask()).text == "Five dollars."
    server.plays(rejected, rejected)
    assert (await chat.ask()).stop_reason == "model_reasoning"
    assert [b"Old." in body for body in server.bodies] == [False, True, False, False, False, False]


async def test_caching_is_asked_for_unless_turned_off(start, server):
    server.plays(OK, OK)
    await (await start()).ask()
    marks = server.last["cache_control"], server.last["system"][0]["cache_control"]
    assert marks == ({"type": "ephemeral"},) * 2
    await (await start(settings={"cache_control": None})).ask()
    assert b"cache_control" not in server.bodies[-1]


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/messages"])
async def test_the_address_may_be_written_with_or_without_its_version(start, server, path):
    server.plays(OK)
    await (await start(base_url=server.url.removesuffix("/v1") + path, api_key="key")).ask()
    request = server.requests[0]
    assert (request.path, request.headers["anthropic-version"]) == ("/v1/messages", "2026-10-21")
    assert (request.headers["authorization"], request.headers["x-api-key"]) == ("Bearer key", "key")


def test_sampling_that_the_current_version_refuses_is_caught_at_start_up():
    with pytest.raises(ConfigError, match="refuses temperature"):
        Anthropic("claude", api_key="key", temperature=0)
    Anthropic("claude", api_key="key", temperature=0, headers={"Anthropic-Version": "2023-06-01"})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"Hm."', '"Hmm."'),
        ('"Hi"', '"Hello"'),
        ('"Sure."', '" "'),
        ('"tool_use_id": "a"', '"tool_use_id": "b"'),
        ('"a"', '"a.b"'),
        ('"input": {}', '"input": "{}"'),
    ],
)
def test_the_server_refuses_what_anthropic_refuses(old, new):
    body = {"system": "", "max_tokens": 1}
    body["messages"] = [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}]
    reply = Answer(Think("Hm."), "Sure.", Use("f", id="a")).message(lambda t: signature(body, 1, t))
    body["messages"] += [
        {"role": "assistant", "content": reply["content"]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a"}]},
    ]
    assert not objection(body)
    assert objection(json.loads(json.dumps(body).replace(old, new)))
