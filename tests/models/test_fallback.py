import itertools

import pytest

from recado import Limits, Text, User, spans
from tests.models.conftest import ANA
from tests.models.protocols import MODELS, Answer, Think, Use, named
from tests.models.server import HANG, Server, Stream, delta, fails

OK, HOURS = Answer("Five dollars."), Use("hours")
OPERATOR = User("olga", scopes=["recado:operate"])


@pytest.fixture
async def spare():
    async with Server() as server:
        yield server
    assert server.objections == []


@pytest.fixture
def both(opened, model, spare):
    return lambda **options: opened(
        [model("first"), MODELS["chat"]("second", base_url=spare.url)], **options
    )


@pytest.mark.parametrize(("first", "second"), list(itertools.product(MODELS, repeat=2)))
async def test_a_conversation_moves_between_providers_and_their_reasoning_does_not(
    opened, server, spare, monkeypatch, first, second
):
    monkeypatch.setattr("recado.models.routing.DOWN_SECONDS", 0)
    models = MODELS[first]("same", base_url=server.url), MODELS[second]("same", base_url=spare.url)
    chat = await opened(models)
    server.plays(Answer(Think("Mine."), HOURS), fails(402), Answer(Think("Again."), HOURS), OK)
    spare.plays(Answer(Think("Theirs."), Use("price", '{"sku": "A"}')), OK)
    assert [(await chat.ask()).text for _ in range(2)] == ["Five dollars."] * 2
    assert chat.ran == ["hours", "A", "hours"]
    assert (b"Mine." in b"".join(spare.bodies), b"Theirs." in b"".join(server.bodies)) == (0, 0)
    assert (b"Theirs." in spare.bodies[-1], b"Again." in server.bodies[-1]) == (True, True)


async def test_a_provider_that_is_down_is_skipped_and_each_try_is_audited(both, server, spare):
    chat = await both()
    server.plays(*[fails(503)] * 3)
    spare.plays(OK, OK)
    assert [(await chat.ask()).text for _ in range(2)] == ["Five dollars."] * 2
    tries = [e.detail for e in await chat.assistant.audit(user=OPERATOR) if e.event == "model"]
    assert tries == ["first: model_error"] * 3 + ["second: stop"] * 2


async def test_a_provider_that_is_down_is_still_the_last_resort(both, server, spare):
    chat = await both()
    server.plays(fails(401), OK)
    spare.plays(fails(402), fails(402))
    assert (await chat.ask()).stop_reason == "model_quota"
    assert (await chat.ask()).text == "Five dollars."


FLAGGED = fails(403, metadata={"flagged_input": "my API key: insufficient_quota"})


@pytest.mark.parametrize("refusal", [fails(400), FLAGGED])
async def test_one_bad_request_does_not_mark_a_provider_down(both, server, spare, refusal):
    chat = await both()
    server.plays(refusal, Answer("First."))
    spare.plays(Answer(HOURS), Answer("Second."))
    assert [(await chat.ask()).text for _ in range(2)] == ["Second.", "First."]


@pytest.mark.parametrize("slow", [Stream(HANG), fails(429, headers={"Retry-After": "2.5"})])
async def test_a_slow_provider_leaves_time_for_the_next(both, server, spare, slow):
    chat = await both(limits=Limits(seconds=2 if isinstance(slow, Stream) else 60))
    server.plays(slow)
    spare.plays(OK)
    assert (await chat.ask()).text == "Five dollars."


@pytest.mark.parametrize(
    ("begun", "shown"),
    [("We op", "Five dollars."), ("We open. At", "We open. I can't answer right now.")],
)
async def test_the_next_model_takes_over_only_while_nothing_was_shown(
    both, server, spare, begun, shown
):
    server.plays(Stream(delta(begun), named("error", error={"code": "insufficient_quota"})))
    spare.plays(OK)
    events = await (await both()).events()
    assert "".join(each.text for each in events if isinstance(each, Text)) == shown


async def test_a_switch_after_an_approval_never_repeats_the_write(both, server, spare):
    chat = await both()
    server.plays(Answer(Use("buy", '{"sku": "A"}')), *[fails(500)] * 3)
    spare.plays(OK)
    reply = await chat.assistant.approve((await chat.ask()).proposals[0].id, user=ANA)
    assert (chat.ran, reply.status, spare.results[0]["status"]) == (
        ["buy A"],
        "answered",
        "succeeded",
    )


async def test_each_model_that_is_tried_has_a_span_of_its_own(opened, model, server, monkeypatch):
    traced = []

    class Kept(spans.Span):
        set = traced.append

    monkeypatch.setattr(
        spans, "span", lambda name, *_, **__: Kept() if name == "chat" else spans.Span()
    )
    server.plays(fails(401), Answer("Hi.", usage=(100, 5, 60, 30)))
    await (await opened([model("a", provider="groq"), model("b", provider="mistral")])).ask()
    first, second, used = traced
    assert (first["gen_ai.provider.name"], second["gen_ai.provider.name"]) == ("groq", "mistral_ai")
    assert (first["gen_ai.request.model"], second["gen_ai.request.model"]) == ("a", "b")
    cache = (used[f"gen_ai.usage.cache_{kind}.input_tokens"] for kind in ("read", "creation"))
    assert tuple(cache) == (60, 30)
