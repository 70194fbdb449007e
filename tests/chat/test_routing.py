import asyncio

import pytest

from recado import Assistant, ConfigError, Limits, User
from recado.models import Completion, Message, Model, ModelError, Price
from recado.testing import Scripted, call
from tests.chat.conftest import ANA

PRICE = call("get_price", sku="x")


@pytest.fixture
def store(sqlite):
    return sqlite


class Counted(Model):
    name = "counted"

    def __init__(self, opens=True):
        self.opens, self.events = opens, []

    async def open(self, typical):
        self.events.append("open")
        await asyncio.sleep(0.01)
        if not self.opens:
            raise ModelError("model_unreachable", "not yet")

    async def close(self):
        self.events.append("close")

    async def complete(self, request, on_text):
        return Completion(Message("assistant", "Hi."))


async def test_a_function_picks_by_the_user_and_the_message(opened):
    free, paid, seen = Scripted("Free."), Scripted("Paid."), []

    def route(user, turn):
        seen.append((turn.text, turn.model_calls))
        return [Scripted(RuntimeError(), name="down"), paid] if user.tenant == "paid" else free

    assistant = await opened(route)
    assert (await assistant.ask("one", user=ANA)).text == "Free."
    assert (await assistant.ask("two", user=User("ben", "paid"))).text == "Paid."
    assert seen == [("one", 0), ("two", 0)]


@pytest.mark.parametrize(
    "stuck",
    [[PRICE, PRICE], [call("get_price")], [call("nothing")], [""], ["I have refunded it."]],
    ids=["repeats", "invalid", "unknown", "empty", "false claim"],
)
async def test_a_turn_that_gets_nowhere_can_go_to_a_stronger_model(opened, stuck):
    cheap = Scripted(*stuck, call("get_price", sku="y"), "Cheap.", name="cheap")
    strong = Scripted(call("get_price", sku="z"), "Strong.", name="strong")

    async def route(user, turn):
        return strong if turn.setbacks else cheap

    assistant = await opened(route)
    assert [(await assistant.ask("price?", user=ANA)).text for _ in "ab"] == ["Strong.", "Cheap."]


async def test_a_routing_function_that_raises_stops_the_turn_and_is_logged(opened, caplog):
    reply = await (await opened(lambda user, turn: 1 / 0)).ask("hi", user=ANA)
    assert (reply.stop_reason, "ZeroDivisionError" in caplog.text) == ("model_error", True)


async def test_a_picked_model_is_opened_once_and_closed_with_the_assistant(store):
    model = Counted()
    async with Assistant(lambda user, turn: model, store=store) as assistant:
        await asyncio.gather(*(assistant.ask("hi", user=User(str(n))) for n in range(5)))
    assert model.events == ["open", "close"]


async def test_a_picked_model_that_fails_to_open_is_tried_again_later(opened):
    model = Counted(opens=False)
    assistant = await opened(lambda user, turn: model)
    assert (await assistant.ask("hi", user=ANA)).stop_reason == "model_unreachable"
    model.opens = True
    assert (await assistant.ask("hi", user=ANA)).text == "Hi."


async def test_models_made_for_each_call_do_not_pile_up(opened, monkeypatch):
    monkeypatch.setattr("recado.models.routing.MAX_OPEN", 2)
    made = []
    assistant = await opened(lambda user, turn: made.append(Counted()) or made[-1])
    for _ in range(5):
        await assistant.ask("hi", user=ANA)
    assert [each.events[-1] for each in made] == ["close"] * 3 + ["open"] * 2


async def test_a_list_that_fails_to_open_closes_what_it_opened(store):
    first = Counted()
    with pytest.raises(ModelError):
        await Assistant([first, Counted(opens=False)], store=store).__aenter__()
    assert first.events == ["open", "close"]


async def test_a_picked_model_needs_a_price_under_a_cost_limit(opened):
    model = Scripted("Hi.")
    assistant = await opened(lambda user, turn: model, limits=Limits(cost=1))
    with pytest.raises(ConfigError, match="price"):
        await assistant.ask("hi", user=ANA)
    model.price = Price(1, 1)
    assert (await assistant.ask("hi", user=ANA)).text == "Hi."


@pytest.mark.parametrize(
    ("choice", "fix"),
    [
        ([], "at least one"),
        (["local", "opnai:x"], "openai:NAME"),
        ("anthropic:", "PROVIDER:NAME"),
        (Scripted, "Unknown model"),
        (lambda user, turn, more: None, "'more'"),
    ],
)
def test_a_wrong_choice_of_models_names_its_fix(choice, fix):
    with pytest.raises(ConfigError, match=fix):
        Assistant(choice)
