"""Presets and settings. A model with a provider's real address is built here, and never opened."""

import json

import pytest

from recado import ConfigError
from recado.models import Anthropic, OpenAIChat, OpenAIResponses
from recado.models.providers import PROVIDERS
from recado.models.routing import named
from tests.models.conftest import each_protocol
from tests.models.protocols import MODELS, Answer, Use
from tests.models.server import DONE, Stream, delta, says, tool_call

OK = Answer("Five dollars.")
HOSTED = [name for name, each in PROVIDERS.items() if each.key_variable]


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", "https://shop.openai.azure.com/")
    for name in HOSTED:
        monkeypatch.setenv(PROVIDERS[name].key_variable, f"key-of-{name}")


@pytest.mark.parametrize(
    ("provider", "url"),
    [
        ("openai", "api.openai.com/v1/responses"),
        ("anthropic", "api.anthropic.com/v1/messages"),
        ("azure", "shop.openai.azure.com/openai/v1/responses"),
        ("gemini", "generativelanguage.googleapis.com/v1beta/openai/chat/completions"),
        ("mistral", "api.mistral.ai/v1/chat/completions"),
        ("groq", "api.groq.com/openai/v1/chat/completions"),
        ("deepseek", "api.deepseek.com/v1/chat/completions"),
        ("openrouter", "openrouter.ai/api/v1/chat/completions"),
    ],
)
def test_a_preset_has_its_own_address_and_needs_its_own_key(monkeypatch, provider, url):
    model = named(f"{provider}:name")
    assert str(model._transport.url) == f"https://{url}"
    [key] = [value for value in model._credentials.fixed.values() if "key-of" in value]
    assert key.endswith(f"key-of-{provider}")
    monkeypatch.delenv(variable := PROVIDERS[provider].key_variable)
    with pytest.raises(ConfigError, match=variable):
        named(f"{provider}:name")


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_a_preset_at_another_address_works_and_sends_no_key(opened, server, provider):
    server.plays(Answer(Use("hours", id="call_abc123")), OK)
    chat = await opened(named(f"{provider}:{provider}-1:8b", base_url=server.url))
    assert (await chat.events())[-1].text == "Five dollars."
    assert server.last["model"] == f"{provider}-1:8b"
    assert "key-of" not in str(server.requests[0].headers)


@pytest.mark.parametrize("kind", MODELS.values())
@pytest.mark.parametrize(
    "url",
    [
        "https://api.openai.com.example/v1",
        "https://api.anthropic.com@example.com/v1",
        "http://api.openai.com/v1",
        "https://other.openai.azure.com/openai/v1",
    ],
)
def test_an_address_that_only_looks_like_a_providers_gets_no_key(kind, url):
    for provider in (None, "openai", "anthropic", "azure"):
        assert "key-of" not in str(kind("name", base_url=url, provider=provider)._credentials.fixed)


def test_a_providers_own_address_spelled_out_is_that_provider():
    assert Anthropic("name", base_url="https://api.anthropic.com/").provider == "anthropic"
    assert OpenAIChat("name", base_url="https://api.groq.com/openai/v1").provider == "groq"
    assert OpenAIResponses("name", base_url="http://127.0.0.1:8000/v1").provider == "custom"


async def test_azure_gets_its_key_in_its_own_header(opened, server, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url.removesuffix("/v1"))
    server.plays(OK)
    await (await opened("azure:deployment")).ask()
    [request] = server.requests
    assert (request.path, request.headers["api-key"]) == ("/openai/v1/responses", "key-of-azure")
    assert "authorization" not in request.headers


@each_protocol
async def test_settings_are_sent_only_when_set(start, server, protocol):
    server.plays(OK, OK)
    await (await start()).ask()
    bare = server.last
    chat = await start(
        base_url=f"{server.url}/?api-version=1",
        api_key="key\n",
        temperature=0,
        max_tokens=99,
        effort="low",
        settings={"metadata": {"user_id": "a"}},
        headers={"X-Team": "shop"},
    )
    await chat.ask()
    always, own = {
        "chat": ({"messages"}, {"max_completion_tokens": 99, "reasoning_effort": "low"}),
        "responses": (
            {"instructions", "input", "store", "include"},
            {"max_output_tokens": 99, "reasoning": {"effort": "low"}},
        ),
        "messages": (
            {"system", "messages", "max_tokens", "cache_control"},
            {"max_tokens": 99, "output_config": {"effort": "low"}},
        ),
    }[protocol]
    assert bare.keys() == {"model", "tools", *always}
    added = {k: v for k, v in server.last.items() if k not in bare or k in own}
    assert added == {"temperature": 0, "metadata": {"user_id": "a"}, **own}
    request = server.requests[1]
    assert (request.headers["authorization"], request.headers["x-team"]) == ("Bearer key", "shop")
    assert request.query_string == "api-version=1"


async def test_mistral_gets_none_of_the_fields_that_it_refuses(start, server):
    server.plays(OK)
    await (await start(provider="mistral", max_tokens=99)).events()
    assert server.last.keys() == {"model", "messages", "tools", "stream", "max_tokens"}


async def test_gemini_is_told_which_calls_have_no_signature(start, server):
    signed = {"google": {"thought_signature": "c2ln"}}
    server.plays(
        says(None, tool_call("hours")), says(None, tool_call("total", extra_content=signed))
    )
    server.plays(OK)
    await (await start(provider="gemini")).ask()
    signatures = [each["extra_content"]["google"]["thought_signature"] for each in server.calls]
    assert signatures == ["skip_thought_signature_validator", "c2ln"]


async def test_openrouter_gets_signed_blocks_back_whole_and_is_asked_to_cache(start, server):
    text = {"type": "reasoning.text", "index": 0}
    sealed = {"type": "reasoning.encrypted", "index": 0, "data": "c2Vh"}
    pieces = [text | {"text": "H", "signature": ""}, text | {"text": "m."}]
    pieces += [text | {"signature": "c2ln"}, sealed, sealed]
    deltas = [delta(reasoning_details=[each]) for each in pieces]
    server.plays(Stream(*deltas, delta(None, tool_call("hours")), DONE), OK)
    await (await start("anthropic/claude", provider="openrouter")).ask()
    whole = text | {"text": "Hm.", "signature": "c2ln"}
    assert server.sent("assistant")[0]["reasoning_details"] == [whole, sealed, sealed]
    assert json.loads(server.bodies[0])["cache_control"] == {"type": "ephemeral"}


async def test_reasoning_that_only_the_total_counts_is_still_output(chat, server):
    usage = {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 400}
    server.plays(says("Five.", usage=usage))
    assert (await chat.ask()).usage.output_tokens == 300
