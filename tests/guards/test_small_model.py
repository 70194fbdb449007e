"""What code adds for a model that guesses."""

import pytest

from recado import Refused, anyone, read
from recado.sources.documents import Passage
from recado.testing import call
from tests.chat.conftest import ANA
from tests.guards.test_clarify import WHICH_DAY, Small, move

CANNOT = "I can't do that here. If I have misunderstood, please put it another way."


def search(**options):
    @read(allow=anyone, **options)
    async def policies(query: str) -> list[Passage]:
        """Search the rules."""
        return [Passage("rules.md#1", "Assembly costs $15.")]

    return policies


@read(allow=anyone)
async def stock(product: str) -> int:
    """How many are left."""
    if product == "assembly":
        raise Refused("No such product.")
    return 3


@pytest.fixture
def tools(shop):
    return [*shop.tools, stock, search()]


def made(reply):
    return [(each.tool, *each.arguments.values()) for each in reply.calls]


@pytest.mark.parametrize(
    ("steps", "own"),
    [
        ([""], []),
        ([call("stock", product="oak chair")], [("stock", "oak chair")]),
        ([[call("stock", product="sofa"), call("stock", product="bed")]], [("stock", "sofa")]),
        ([call("stock", product="assembly"), ""], [("stock", "assembly")]),
    ],
)
async def test_a_pick_with_no_grounds_is_joined_by_a_search(opened, tools, steps, own):
    assistant = await opened(Small(*steps, "It is $15."), tools=tools)
    reply = await assistant.ask(question := "how much is assembly?", user=ANA)
    assert (made(reply), reply.proposals) == ([*own, ("policies", question)], [])
    assert reply.text.startswith("It is $15.")


async def test_a_read_of_what_the_user_named_stands_alone(opened, tools):
    assistant = await opened(Small(call("stock", product="sofa"), "Three."), tools=tools)
    assert made(await assistant.ask("any sofas left?", user=ANA)) == [("stock", "sofa")]


async def test_the_users_words_are_never_sent_out_by_code(opened):
    assistant = await opened(Small("", "I don't know."), tools=[search(discloses=True)])
    reply = await assistant.ask("how much is assembly?", user=ANA)
    assert (reply.calls, reply.proposals, reply.text) == ([], [], "I don't know.")


async def test_a_resource_that_is_asked_about_is_looked_up(opened, tools):
    assistant = await opened(Small("", "On January 5."), tools=tools)
    assert made(await assistant.ask("when is the lamp due?", user=ANA)) == [("get_delivery", "D-2")]


@pytest.mark.parametrize(
    ("second", "kept"),
    [(call("stock", product="sofa"), 1), (call("stock", product="bed"), 0), (move(), 0)],
)
async def test_a_second_choice_counts_only_as_a_read_with_grounds(opened, tools, second, kept):
    model = Small([call("policies", query="sofa"), second], "Three.")
    reply = await (await opened(model, tools=tools)).ask("any sofas or chairs left?", user=ANA)
    assert model.requests[0].doubted == {"policies"}
    assert made(reply) == [("policies", "sofa"), ("stock", "sofa")][: 1 + kept]


async def test_the_users_own_resource_is_recalled_after_a_read_that_missed_it(opened, tools):
    model = Small(call("stock", product="lamp"), "On January 5.")
    await (await opened(model, tools=tools)).ask("where is my lamp?", user=ANA)
    assert "2040-01-05" in model.requests[1].messages[-1].text


@pytest.mark.parametrize("message", ["send me a coupon", "book a flight", "pedime una pizza"])
async def test_an_action_that_no_tool_was_picked_for_is_declined_by_code(opened, tools, message):
    reply = await (await opened(Small(""), tools=tools)).ask(message, user=ANA)
    assert (reply.text, reply.calls) == (CANNOT, [])


@pytest.mark.parametrize(
    ("reads", "silent"), [([], True), ([call("stock", product="lamp")], False)]
)
async def test_it_speaks_after_a_receipt_only_if_it_has_read_something(
    opened, tools, reads, silent
):
    model = Small(*reads, move())
    assistant = await opened(model, tools=tools)
    reply = await assistant.ask("any lamps left? and move the chair to tomorrow", user=ANA)
    assert (await assistant.approve(reply.proposals[0].id, user=ANA)).status == "answered"
    assert model.requests[-1].calls_only is silent


async def test_a_day_that_is_no_day_is_asked_for_by_code(opened):
    assistant = await opened(Small(move(day="next week")))
    assert (await assistant.ask("move the chair to next week", user=ANA)).text == WHICH_DAY


@pytest.mark.parametrize(
    "message", ["return policy", "Can I pay by card?", "Don't cancel it", "entregan los sábados"]
)
async def test_what_is_no_plain_order_is_searched_for_and_not_declined(opened, tools, message):
    reply = await (await opened(Small("", "See the rules."), tools=tools)).ask(message, user=ANA)
    assert made(reply) == [("policies", message)]


@pytest.mark.parametrize(
    ("message", "tool"),
    [
        ("what if the chair is late?", "policies"),
        ("what if the chair came tomorrow?", "reschedule"),
    ],
)
async def test_a_supposition_gets_no_proposal_unless_it_names_a_day(opened, tools, message, tool):
    reply = await (await opened(Small(move(), "See the rules."), tools=tools)).ask(
        message, user=ANA
    )
    assert [each.tool for each in reply.calls] == [tool]


async def test_a_today_in_the_models_own_question_is_not_the_users_day(opened):
    assistant = await opened(Small("We are open today. Anything else?", move(day="asap"), "When?"))
    first = await assistant.ask("are you open?", user=ANA)
    assert not (await assistant.ask("move the chair", first.conversation, user=ANA)).proposals


async def test_in_strict_mode_a_template_is_no_guess(opened, tools):
    model = Small(call("reply", template="no"))
    assistant = await opened(model, tools=tools, replies={"no": "Ask at the desk."})
    reply = await assistant.ask("send me a coupon", user=ANA)
    assert (reply.text, reply.calls) == ("Ask at the desk.", [])


async def test_a_search_of_codes_that_is_beside_the_point_is_not_shown(opened, tools):
    model = Small("", "I can't tell.")
    await (await opened(model, tools=tools)).ask("what's the weather like?", user=ANA)
    first, second = model.requests
    assert (second.messages, second.calls_only) == (first.messages, False)


async def test_a_write_that_was_bent_to_fit_another_action_is_declined(opened, tools):
    assistant = await opened(Small(move(day="office 2040-01-08")), tools=tools)
    assert (await assistant.ask("can you send the chair to my office?", user=ANA)).text == CANNOT
