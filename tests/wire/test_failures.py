import json
import logging
import socket

import pytest

from recado import ConfigError
from recado.models import OpenAIChat
from recado.models.failures import failure
from tests.wire.server import Plain, Server, Stream, fails, says

OK = says("Five dollars.")
KEY = "sk-test-0123456789abcdef"

FINAL = {
    "wrong key": (fails(401, f"Incorrect key {KEY}"), "model_key"),
    "barred": (fails(403), "model_key"),
    "no such model": (fails(404, f"Nothing for {KEY}"), "model_unknown"),
    "quota": (fails(429, type="insufficient_quota"), "model_quota"),
    "spend limit": (fails(429, code="project_spend_limit_exceeded"), "model_quota"),
    "payment": (fails(402), "model_quota"),
    "quota in a stream": (Stream({"error": {"code": "insufficient_quota"}}), "model_quota"),
    "key in a 200": (Plain({"error": {"code": 401, "message": KEY}}), "model_key"),
    "overflow": (fails(400, code="context_length_exceeded"), "model_context"),
    "error in a list": (Plain([{"error": {"code": 400}}], 400), "model_error"),
    "key at every offset": (fails(400, f"{KEY} " * 100), "model_error"),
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
    reply = await (await start(api_key=KEY)).ask()
    assert (reply.status, reply.stop_reason, len(server.bodies)) == ("stopped", reason, 1)
    assert "failed" in caplog.text
    assert KEY[:7] not in f"{reply} {caplog.text}"


PASSING = {
    "rate limit": fails(429, "Slow down, or upgrade at /settings/billing."),
    "token rate": fails(429, "Too many tokens, please wait."),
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


async def test_an_unreachable_server_is_named_in_the_log(start, caplog):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        reply = await (await start(base_url=f"http://{address}/v1")).ask()
    assert reply.stop_reason == "model_unreachable"
    assert address in caplog.text


async def test_a_redirect_is_not_followed(chat, server, caplog):
    async with Server() as elsewhere:
        server.plays(Plain("", 307, {"Location": f"{elsewhere.url}/chat/completions"}))
        assert ((await chat.ask()).status, elsewhere.bodies) == ("stopped", [])
    assert "redirect" in caplog.text


async def test_the_key_settings_and_query_are_sent_as_given(start, server):
    server.plays(OK)
    url = f"{server.url}/?api-version=1"
    await (await start(base_url=url, api_key=f"{KEY}\n", settings={"temperature": 0})).ask()
    assert server.requests[0].path_qs == "/v1/chat/completions?api-version=1"
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert json.loads(server.bodies[0])["temperature"] == 0


async def test_openais_key_is_never_sent_to_another_server(start, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.plays(OK)
    await (await start()).ask()
    assert "Authorization" not in server.requests[0].headers


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        ({}, "Set OPENAI_API_KEY"),
        ({"api_key": " "}, "Set OPENAI_API_KEY"),
        ({"base_url": "127.0.0.1:1/v1"}, "must look like"),
        ({"base_url": "http://127.0.0.1:1", "api_key": f"{KEY}\nX: y"}, "line break"),
        ({"base_url": "http://a:b@127.0.0.1:1", "api_key": KEY}, "Keep one"),
        ({"base_url": "http://127.0.0.1:1", "settings": {"stream": True}}, "sets itself"),
    ],
)
def test_a_model_that_cannot_work_is_refused_before_any_request(monkeypatch, options, fix):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with pytest.raises(ConfigError, match=fix) as caught:
        OpenAIChat("test", **options)
    assert KEY not in str(caught.value)
