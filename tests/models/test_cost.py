import subprocess
import sys

import genai_prices
import pytest

from recado import Assistant, ConfigError, Limits
from recado.models import OpenAIChat, Price, Usage
from recado.models.prices import listed
from recado.models.providers import PROVIDERS
from tests.models.conftest import each_protocol
from tests.models.protocols import Answer, Use
from tests.models.server import HANG, Stream

NOWHERE = "http://127.0.0.1:1"


@each_protocol
async def test_each_call_is_priced_with_its_cached_tokens(start, server):
    chat = await start(price=Price(2, 10, cache_read=0.2, cache_write=2.5))
    server.plays(
        Answer(Use("hours"), usage=(1000, 10, 0, 800)), Answer("Hi.", usage=(1000, 20, 800, 0))
    )
    assert (await chat.ask()).usage.cost == pytest.approx((800 + 2000 + 160 + 300) / 1e6)


@pytest.mark.parametrize(
    "provider", ["openai", "anthropic", "gemini", "deepseek", "mistral", "groq"]
)
@pytest.mark.parametrize("sent", [5000, 900_000])
def test_list_prices_agree_with_genai_prices(provider, sent):
    url, usage = PROVIDERS[provider].base_url, Usage(sent, 700, None, 2000, 1000)
    theirs = genai_prices.Usage(
        input_tokens=sent, output_tokens=700, cache_read_tokens=2000, cache_write_tokens=1000
    )
    models = genai_prices.data_snapshot.get_snapshot().find_provider(None, None, url).models
    priced = [(each.id, price) for each in models if (price := listed(each.id, url))]
    assert priced
    for name, price in priced:
        total = genai_prices.calc_price(theirs, name, provider_api_url=url).total_price
        assert price(sent).of(usage) == pytest.approx(float(total)), name


def test_a_gateway_has_the_makers_price_and_ones_own_server_has_none():
    assert OpenAIChat("claude-sonnet-4-6", base_url=NOWHERE).price_at(0).output == 15
    assert OpenAIChat("deepseek-chat", base_url=NOWHERE, provider="vllm").price_at(0) is None


@pytest.mark.parametrize("limit", ["cost", "cost_per_day"])
def test_a_cost_limit_needs_the_price_of_every_model(limit):
    known, unknown = (OpenAIChat(name, base_url=NOWHERE) for name in ("gpt-5.4", "home-made"))
    Assistant([known, "local"], limits=Limits(**{limit: 1}))
    with pytest.raises(ConfigError, match=rf"{limit}=\) needs the price of 'home-made'"):
        Assistant([known, unknown], limits=Limits(**{limit: 1}))


@pytest.mark.parametrize("rate", [-1, float("nan"), "3", None])
def test_a_price_that_would_defeat_a_limit_is_refused(rate):
    with pytest.raises(ConfigError, match="dollars"):
        Price(rate, 1)


@pytest.mark.parametrize(
    "limits", [Limits(cost=0.025), Limits(tokens=25_000)], ids=["cost", "tokens"]
)
async def test_a_call_that_would_pass_a_limit_is_never_made(start, server, limits):
    chat = await start(limits=limits, price=Price(1, 1))
    uses = [Use("price", f'{{"sku": "{n}"}}') for n in range(3)]
    server.plays(*[Answer(use, usage=(10_000, 10, 0, 0)) for use in uses])
    reply = await chat.ask()
    assert (reply.stop_reason, len(server.bodies)) == ("cost" if limits.cost else "tokens", 2)
    assert server.last.get("max_completion_tokens") in range(4500, 5000)


async def test_a_first_prompt_that_is_too_dear_is_never_sent(start, server):
    reply = await (await start(limits=Limits(cost=0.001), price=Price(1, 1))).ask("word " * 1000)
    assert (reply.stop_reason, server.bodies) == ("cost", [])


async def test_the_calls_of_a_reply_that_passed_the_limit_do_not_run(start, server):
    chat = await start(limits=Limits(cost=0.01), price=Price(1, 1))
    server.plays(Answer(Use("hours"), usage=(100, 10_000, 0, 0)))
    assert ((await chat.ask()).stop_reason, chat.ran) == ("cost", [])


async def test_a_call_that_is_given_up_on_is_still_charged(start, server):
    server.plays(Stream(HANG))
    reply = await (await start(limits=Limits(seconds=0.5), price=Price(1, 1))).ask("word " * 800)
    assert (reply.stop_reason, reply.usage.cost > 0.001) == ("seconds", True)


def test_prices_are_not_loaded_before_they_are_needed():
    code = "import sys, recado; recado.Assistant('ollama:x'); exit('genai_prices' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
