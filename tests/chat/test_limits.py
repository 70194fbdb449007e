import asyncio

import pytest

from recado import Assistant, ConfigError, Limits, OverQuota, TooLarge, User
from recado.testing import Scripted, call
from tests.chat.conftest import ANA


def prices(count):
    return [call("get_price", sku=str(number)) for number in range(count)]


async def stall(request):
    await asyncio.Event().wait()


@pytest.mark.parametrize(
    ("limits", "steps", "reason", "ran"),
    [
        (Limits(model_calls=3), prices(9), "model_calls", 3),
        (Limits(tool_calls=2), [prices(5)], "tool_calls", 2),
        (Limits(tokens=1), prices(9), "tokens", 0),
        (Limits(seconds=1), [*prices(1), stall], "seconds", 1),
        (Limits(), prices(1) * 9, "no_progress", 3),
        (Limits(), [*prices(1), RuntimeError("down")], "model_error", 1),
    ],
)
async def test_a_turn_that_stops_says_why_and_hands_over_the_evidence(
    opened, limits, steps, reason, ran
):
    escalations, model = asyncio.Queue(), Scripted(*steps)
    assistant = await opened(model, limits=limits, escalate=escalations.put)
    reply = await assistant.ask("prices", user=ANA)
    assert (reply.status, reply.stop_reason) == ("stopped", reason)
    assert sum(each.status == "success" for each in reply.calls) == ran

    escalation = await escalations.get()
    assert (escalation.reason, escalation.user, escalation.calls) == (reason, ANA, reply.calls)
    assert [line.text for line in escalation.transcript] == ["prices", reply.text]


async def test_the_daily_quota_is_per_user(opened):
    assistant = await opened(Scripted(*["Hi."] * 3), limits=Limits(turns_per_day=2))
    for _ in range(2):
        await assistant.ask("hi", user=ANA)
    with pytest.raises(OverQuota, match="2 turns today"):
        await assistant.ask("hi", user=ANA)
    assert (await assistant.ask("hi", user=User("ana", "other"))).text == "Hi."


@pytest.mark.parametrize(
    ("text", "error"), [("", ValueError), (" \n", ValueError), ("x" * 32_001, TooLarge)]
)
async def test_an_empty_or_oversized_message_is_refused_and_loses_nothing(opened, text, error):
    assistant = await opened(Scripted(call("refund", amount=5)))
    reply = await assistant.ask("refund", user=ANA)
    with pytest.raises(error, match="message"):
        await assistant.ask(text, reply.conversation, user=ANA)
    assert (await assistant.proposal(reply.proposals[0].id, user=ANA)).state == "pending"


@pytest.mark.parametrize(
    ("build", "fix"),
    [
        (lambda: Limits(seconds=0), "above zero"),
        (lambda: Assistant(Scripted(), limits=Limits(cost=1)), "price"),
        (lambda: Assistant("gpt"), "openai:NAME"),
        (lambda: Assistant(Scripted(), store="mysql://me:secret@host/db"), "sqlite:///"),
    ],
)
def test_a_wrong_setting_names_its_fix(build, fix):
    with pytest.raises(ConfigError, match=fix) as raised:
        build()
    assert "secret" not in str(raised.value)


async def test_an_assistant_that_is_not_open_says_so():
    with pytest.raises(ConfigError, match="async with"):
        await Assistant(Scripted()).ask("hi", user=ANA)
