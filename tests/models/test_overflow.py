import pytest

from recado import anyone, read
from recado.models.failures import failure
from tests.models.conftest import ANA, each_protocol
from tests.models.protocols import Answer, Think, Use
from tests.models.server import fails

OK, FULL = Answer("Five dollars."), fails(400, code="context_length_exceeded")


@read(allow=anyone)
async def catalogue() -> list[dict]:
    return [{"sku": n, "name": 'a "chair"'} for n in range(1000)]


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (400, "This model's maximum context length is 8192 tokens."),
        (400, "prompt is too long: 210000 tokens > 200000 maximum"),
        (400, "The input token count (1200000) exceeds the maximum number of tokens allowed"),
        (400, "Please reduce the length of the messages or completion."),
        (400, "The decoder prompt is longer than the maximum model length of 4096."),
        (500, "the request exceeds the available context size"),
        (413, "Request Entity Too Large"),
    ],
)
def test_an_overflow_is_known_in_each_vendors_words(status, words):
    assert failure(status, words.encode(), {}).reason == "model_context"


@each_protocol
async def test_an_overflow_drops_old_turns_once_and_they_stay_dropped(start, server):
    chat, restarted = await start(), await start()
    for n in range(6):
        server.plays(Answer(Think("Hm."), "Fine."))
        await chat.ask(f"Message {n}")
    server.plays(Answer(Think("Hm."), Use("hours")), FULL, Answer(Think("New."), "Fine."), OK)
    assert ((await chat.ask()).text, chat.ran) == ("Fine.", ["hours"])
    restarted.conversation = chat.conversation
    await restarted.ask()
    kept = [text in server.bodies[-1] for text in (b"Message 0", b"Message 5", b"New.")]
    assert kept == [False, True, True]
    server.plays(FULL, FULL)
    assert (await restarted.ask()).stop_reason == "model_context"


async def test_an_overflow_after_an_approval_keeps_the_turn_that_is_going_on(chat, server):
    server.plays(OK, Answer(Use("buy", '{"sku": "A"}')), FULL, OK)
    await chat.ask("Earlier")
    reply = await chat.assistant.approve((await chat.ask("Buy " * 300)).proposals[0].id, user=ANA)
    assert (reply.status, chat.ran, len(server.sent("user"))) == ("answered", ["buy A"], 1)
    assert server.results[0]["status"] == "succeeded"


async def test_a_result_that_overflows_by_itself_is_cut_and_says_so(opened, model, server):
    server.plays(Answer(Use("catalogue")), FULL, OK)
    assert (await (await opened(model(), [catalogue])).ask()).text == "Five dollars."
    assert len(server.bodies[2]) < len(server.bodies[1]) * 0.6
    assert "cut to fit" in server.results[0]["message"]


async def test_ollama_is_sent_no_more_than_its_default_context_holds(opened, model, server):
    server.plays(Answer(Use("catalogue")), Answer(Use("catalogue")), OK)
    await (await opened(model(provider="ollama"), [catalogue])).ask()
    assert 4000 < sum(len(each["content"]) for each in server.sent("tool")) < 8000


@pytest.mark.parametrize(("read", "warned"), [(2048, 1), (7000, 0)])
async def test_a_prompt_that_the_server_cut_silently_is_warned_of_once(
    chat, server, caplog, monkeypatch, read, warned
):
    monkeypatch.setattr("recado.chat.inference._cutting", set())
    server.plays(*[Answer("Fine.", usage=(read, 2, 0, 0))] * 2)
    await chat.ask("word " * 6000)
    await chat.ask()
    assert caplog.text.count("cuts prompts") == warned
