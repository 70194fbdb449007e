import logging
import socket

import pytest

from recado import ConfigError, Limits
from recado.models import OpenAIChat
from recado.models.failures import failure
from tests.models.conftest import each_protocol
from tests.models.protocols import Answer
from tests.models.server import Plain, Server, Stream, fails, says

OK = Answer("Five dollars.")
KEY = "sk-test-0123456789abcdef"

FINAL = {
    "wrong key": (fails(401, f"Incorrect key {KEY}"), "model_key"),
    "barred key": (fails(403, f"The API key {KEY[:12]}... has no permission."), "model_key"),
    "barred model": (fails(403, code="model_not_found"), "model_unknown"),
    "barred region": (fails(403, "Country, region, or territory not supported"), "model_error"),
    "no such model": (fails(404, f"Nothing for {KEY}"), "model_unknown"),
    "no such model, as a 400": (fails(400, code="model_not_found"), "model_unknown"),
    "wrong key, as a 400": (
        Plain([{"error": {"message": "API key not valid."}}], 400),
        "model_key",
    ),
    "wrong key in a stream": (Stream({"error": {"type": "authentication_error"}}), "model_key"),
    "bad request in a stream": (
        Stream({"error": {"type": "invalid_request_error"}}),
        "model_error",
    ),
    "flat error event": (Stream({"type": "error", "code": "insufficient_quota"}), "model_quota"),
    "contract": (fails(429, details={"error_code": "contract_spend_limit_reached"}), "model_quota"),
    "own limit": (fails(400, "You have reached your specified API usage limits."), "model_quota"),
    "quota": (fails(429, type="insufficient_quota"), "model_quota"),
    "spend limit": (fails(429, code="project_spend_limit_exceeded"), "model_quota"),
    "payment": (fails(402), "model_quota"),
    "quota in a stream": (Stream({"error": {"code": "insufficient_quota"}}), "model_quota"),
    "key in a 200": (Plain({"error": {"code": 401, "message": KEY}}), "model_key"),
    "overflow": (fails(400, code="context_length_exceeded"), "model_context"),
    "error in a list": (Plain([{"error": {"code": 400}}], 400), "model_error"),
    "key at every offset": (fails(400, f"{KEY} " * 100), "model_error"),
    "wait past the deadline": (fails(429, headers={"Retry-After": "110"}), "model_error"),
    "long wait": (fails(429, headers={"Retry-After": "3600"}), "model_error"),
    "told not to retry": (fails(500, headers={"x-should-retry": "false"}), "model_error"),
    "not a completion": (Plain({"choices": "none"}), "model_error"),
    "huge": (says("x" * 4_100_000), "model_error"),
}


@pytest.mark.parametrize("kind", FINAL)
async def test_a_final_error_stops_at_once_with_its_cause_and_no_key(start, server, caplog, kind):
    caplog.set_level(logging.DEBUG)
    answer, reason = FINAL[kind]
    server.plays(answer)
    reply = await (await start(api_key=KEY, limits=Limits(seconds=100))).ask()
    assert (reply.status, reply.stop_reason, len(server.bodies)) == ("stopped", reason, 1)
    assert "failed" in caplog.text
    assert KEY[:7] not in f"{reply} {caplog.text}"


async def test_a_token_in_a_header_of_ones_own_is_kept_out_of_the_log(start, server, caplog):
    server.plays(fails(400, f"Unexpected {KEY}"))
    await (await start(headers={"Authorization": f"Bearer {KEY}"})).ask()
    assert "Unexpected [key]" in caplog.text


@pytest.mark.parametrize("option", ["idle_seconds", "history_size"])
@pytest.mark.parametrize("value", [-1, "60"])
def test_a_size_or_wait_that_is_no_number_above_zero_is_refused(option, value):
    with pytest.raises(ConfigError, match=option):
        OpenAIChat("test", base_url="http://127.0.0.1:9/v1", **{option: value})


def test_a_proxy_may_be_named_without_its_scheme(monkeypatch):
    monkeypatch.setenv("https_proxy", "127.0.0.1:3128")
    monkeypatch.setenv("no_proxy", "")
    model = OpenAIChat("test", base_url="https://127.0.0.2/v1")
    assert model._transport._proxy == "http://127.0.0.1:3128"


PASSING = {
    "rate limit": fails(429, "Slow down, or upgrade at /settings/billing."),
    "token rate": fails(429, "Too many tokens, please wait."),
    "ramp": fails(429, details={"error_code": "ramp_limit_exceeded"}),
    "told to retry": fails(400, headers={"x-should-retry": "true"}),
    "timeout": fails(408),
    "server": fails(500),
    "gateway": Plain("<html>The upstream took too long.</html>", 504),
    "overloaded": fails(529),
    "cut short": Plain('{"choices": [{"mess'),
}


@pytest.mark.parametrize("kind", PASSING)
async def test_a_passing_error_is_retried_twice_and_no_more(chat, server, kind):
    server.plays(*[PASSING[kind]] * 2, OK, *[PASSING[kind]] * 3)
    assert (await chat.ask()).text == "Five dollars."
    assert ((await chat.ask()).stop_reason, len(server.bodies)) == ("model_error", 6)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "2"}, 2),
        ({"Retry-After": "1.5"}, 1.5),
        ({"Retry-After": "2", "Retry-After-Ms": "250"}, 0.25),
        ({"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"Retry-After": "soon"}, 0),
    ],
)
def test_the_wait_is_the_one_that_the_server_asks_for(headers, seconds):
    assert failure(429, b"", headers).retry_after == seconds


@each_protocol
async def test_an_unreachable_server_is_named_in_the_log(start, caplog):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        reply = await (await start(base_url=f"http://{address}/v1")).ask()
    assert reply.stop_reason == "model_unreachable"
    assert address in caplog.text


@each_protocol
async def test_a_redirect_is_not_followed(chat, server, caplog):
    async with Server() as elsewhere:
        server.plays(Plain("", 307, {"Location": f"{elsewhere.url}/chat/completions"}))
        assert ((await chat.ask()).status, elsewhere.bodies) == ("stopped", [])
    assert "redirect" in caplog.text


async def test_a_model_that_takes_no_tools_on_chat_is_pointed_to_responses(chat, server, caplog):
    server.plays(fails(400, "Function tools with reasoning_effort are not supported."))
    assert (await chat.ask()).stop_reason == "model_error"
    assert "OpenAIResponses" in caplog.text


async def test_secrets_in_headers_and_the_query_stay_out_of_the_log(start, server, caplog):
    server.plays(fails(400, f"Bad: {KEY} {KEY[::-1]}"))
    await (await start(base_url=f"{server.url}?key={KEY[::-1]}", headers={"X-Token": KEY})).ask()
    assert "Bad: [key] [key]" in caplog.text


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        ({}, "Set OPENAI_API_KEY"),
        ({"api_key": " "}, "Set OPENAI_API_KEY"),
        ({"base_url": "127.0.0.1:1/v1"}, "must look like"),
        ({"base_url": "http://127.0.0.1:1", "api_key": f"{KEY}\nX: y"}, "line break"),
        ({"base_url": "http://a:b@127.0.0.1:1", "api_key": KEY}, "Keep one"),
        ({"base_url": "http://127.0.0.1:1", "settings": {"stream": True}}, "sets itself"),
        ({"base_url": "http://127.0.0.1:1", "settings": {"a": object()}}, "JSON"),
        ({"base_url": "http://127.0.0.1:1", "headers": {"X": f"{KEY}\r\nY: z"}}, "line break"),
        ({"base_url": "http://127.0.0.1:1", "headers": {"X: y": "z"}}, "names and text"),
        ({"base_url": "http://127.0.0.1:1", "max_tokens": 0}, "above zero"),
        ({"base_url": "http://127.0.0.1:1", "price": 3}, "Price"),
        ({"base_url": "", "api_key": KEY}, "must look like"),
        ({"provider": "opnai"}, "one of: openai"),
    ],
)
def test_a_model_that_cannot_work_is_refused_before_any_request(monkeypatch, options, fix):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with pytest.raises(ConfigError, match=fix) as caught:
        OpenAIChat("test", **options)
    assert KEY not in str(caught.value)
