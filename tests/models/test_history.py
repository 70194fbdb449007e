"""Whatever ends a turn, the strict server takes the next one."""

import asyncio
import itertools
import json
import sqlite3
from contextlib import closing

import pytest

from recado import Limits
from recado.text import digest
from tests.models.conftest import ANA
from tests.models.rules import objection
from tests.models.server import fails, says, tool_call

OK = says("Five dollars.")
HOURS, WAIT, BUY = tool_call("hours"), tool_call("wait"), tool_call("buy", {"sku": "A"})


def asks(id="a", arguments="{}"):
    return {"role": "assistant", "content": None, "tool_calls": [tool_call("f", arguments, id=id)]}


RESULT, USER = {"role": "tool", "tool_call_id": "a"}, {"role": "user"}


@pytest.mark.parametrize(
    "messages",
    [
        [asks()],
        [asks(), USER],
        [RESULT],
        [asks(), RESULT, RESULT],
        [asks(), RESULT, USER],
        [asks(), RESULT, asks(), RESULT],
        [asks(arguments=""), RESULT],
    ],
)
def test_the_server_refuses_what_real_servers_refuse(messages):
    assert objection({"model": "test", "messages": messages})
    assert not objection({"model": "test", "messages": [USER, asks(), RESULT]})


async def test_a_cancelled_turn_keeps_finished_results_and_closes_open_calls(chat, server):
    server.plays(OK, says(None, HOURS, WAIT), OK)
    await chat.ask()
    turn = asyncio.create_task(chat.ask())
    await chat.waiting.wait()
    turn.cancel()
    await asyncio.wait([turn])
    assert (await chat.ask()).status == "answered"
    assert [each["status"] == "success" for each in server.results] == [True, False]


@pytest.mark.parametrize(
    ("limits", "script"),
    [
        (Limits(), [says(None, HOURS), fails(400)]),
        (Limits(model_calls=1), [says(None, HOURS)]),
        (Limits(tool_calls=1, model_calls=1), [says(None, HOURS, tool_call("price", "{}"))]),
        (Limits(), [says(None, HOURS, BUY)]),
    ],
    ids=["model fails", "model calls spent", "tool calls spent", "proposal left pending"],
)
async def test_a_turn_that_ends_on_a_call_takes_a_new_message(start, server, limits, script):
    chat = await start(limits=limits)
    server.plays(*script, OK)
    assert (await chat.ask()).status != "answered"
    assert (await chat.ask("Something else")).text.endswith("Five dollars.")
    assert server.results[0]["status"] == "success"


async def test_a_rejected_call_is_answered_with_its_state(chat, server):
    server.plays(says(None, BUY), OK)
    await chat.assistant.reject((await chat.ask()).proposals[0].id, user=ANA)
    await chat.ask()
    assert [each["status"] for each in server.results] == ["rejected"]


@pytest.mark.parametrize("size", [300, 700, 1500])
async def test_trimming_drops_whole_turns(start, server, size):
    chat = await start(limits=Limits(history_size=size))
    for n in range(6):
        server.plays(says(None, HOURS), says(None, BUY) if n % 3 == 1 else OK)
        assert (await chat.ask(f"Message {n}")).status != "stopped"
        assert json.loads(server.bodies[-1])["messages"][1]["role"] == "user"
    assert b"Message 0" not in server.bodies[-1]


async def test_each_request_begins_with_the_bytes_of_the_last_even_after_a_restart(start, server):
    chat, restarted = await start(), await start()
    odd = tool_call("price", '{ "sku":"ñ" }', extra_content={"b": 1, "a": 2})
    server.plays(says("Un momento.", odd, reasoning_content="Hm."), OK, says(None, BUY), OK, OK)
    await chat.ask("¿Cuánto?")
    await chat.assistant.approve((await chat.ask()).proposals[0].id, user=ANA)
    restarted.conversation = chat.conversation
    await restarted.ask()
    heads, tools = zip(*(body.split(b'],"tools":') for body in server.bodies), strict=True)
    assert (len(heads), len(set(tools))) == (5, 1)
    assert all(later.startswith(earlier) for earlier, later in itertools.pairwise(heads))


async def test_reasoning_stored_under_the_earlier_kind_of_prefix_is_replayed(chat, server, store):
    server.plays(says(None, BUY, reasoning_content="Hm."), OK)
    proposal = (await chat.ask()).proposals[0]
    tools = chat.assistant.toolbox.tools.values()
    prefix = digest("test", [tool.spec.fingerprint for tool in tools])
    with closing(sqlite3.connect(store.removeprefix("sqlite:///"))) as db, db:
        db.execute(
            "UPDATE recado_conversations SET state = json_set(state, '$.prefix', ?)", [prefix]
        )
    await chat.assistant.approve(proposal.id, user=ANA)
    assert server.sent("assistant")[0]["reasoning_content"] == "Hm."
