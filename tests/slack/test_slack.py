"""Slack's SDK against a mock on loopback. None of this has met Slack itself."""

import asyncio
import contextlib
import time
from dataclasses import replace

import pytest
from aiohttp.test_utils import TestServer
from slack_sdk.web.async_client import AsyncWebClient

from recado import Cap, ConfigError, requester
from recado.server import create_app
from recado.slack import Slack
from tests.kit import ANA, BOB, BOSS, TUESDAY, Pause, supervisors, until
from tests.server.kit import AUTH, serving
from tests.slack import mock
from tests.slack.mock import CHANNEL, SECRET, TOKEN, buttons, click, signed, words

ACCOUNTS = {("T1", "UBOSS"): BOSS, ("T1", "UMAR"): replace(BOSS, id="mar"), ("T1", "UBOB"): BOB}


class Team(mock.Workspace):
    async def ask(self):
        arguments, count = {"delivery": "D1", "day": TUESDAY}, len(self.messages)
        [proposal] = (await self.assistant.call("reschedule", arguments, user=ANA)).proposals
        await until(lambda: len(self.messages) > count)
        return proposal, self.messages[-1]

    async def send(self, body, **signing):
        answer = await self.client.send(
            "POST", "/slack", None, data=body, headers=signed(body, **signing)
        )
        return answer.status


@pytest.fixture
async def start(world):
    async with contextlib.AsyncExitStack() as stack:

        async def started(opening="open", tool=(), **options):
            team = Team()
            server = await stack.enter_async_context(TestServer(team.app))
            client = AsyncWebClient(TOKEN, base_url=str(server.make_url("/api/")))
            client.proxy = None
            usual = {"channel": CHANNEL, "user": lambda *account: ACCOUNTS.get(account)}
            slack = Slack(token=client, signing_secret=SECRET, **usual | options)
            team.assistant = await getattr(world, opening)(
                tool=dict(tool) or {"approver": supervisors}, inbox=slack
            )
            stack.push_async_callback(world.close)
            app = create_app(team.assistant, auth=AUTH)
            team.client = await stack.enter_async_context(serving(app))
            return team

        yield started


@pytest.mark.parametrize("opening", ["open", "open_actions"])
async def test_a_click_that_is_delivered_three_times_is_answered_at_once_and_decides_once(
    world, start, opening
):
    team, world.courier.before = await start(opening), (pause := Pause())
    _, message = await team.ask()
    assert "Move chair to" in words(message)
    body = click(message, "Approve", "UBOSS")
    assert await asyncio.gather(team.send(body), team.send(body)) == [200, 200]
    await pause.reached()
    pause.release()
    await until(lambda: "Done · Approved by boss" in words(message))
    assert await team.send(body) == 200
    await world.close()
    assert (len(world.courier.effects), buttons(message), team.ephemeral) == (1, {}, [])


@pytest.mark.parametrize(
    ("end", "shown"),
    [
        (lambda world, id: world.assistant.approve(id, user=BOSS), "Approved by boss"),
        (lambda world, id: world.assistant.reject(id, user=ANA), "by ana"),
        (lambda world, id: world.recover(after=30 * 86400), "Expired"),
    ],
    ids=["approved", "withdrawn", "expired"],
)
async def test_the_message_changes_however_the_request_ends(world, start, end, shown):
    team = await start()
    proposal, message = await team.ask()
    for _ in range(3):  # Other people's messages, which name the same proposal.
        team.messages.append({"ts": f"{time.time():.6f}", "blocks": [{"block_id": proposal.id}]})
    await end(world, proposal.id)
    await until(lambda: shown in words(message))
    assert buttons(message) == {}


async def test_only_a_fresh_signed_click_by_an_approver_decides(world, start):
    team = await start()
    proposal, message = await team.ask()
    body = click(message, "Approve", "UBOSS")
    assert [await team.send(body, secret="other"), await team.send(body, age=301)] == [401, 401]
    assert (await team.client.send("POST", "/slack", None, data=body)).status == 401
    assert [await team.send(it) for it in ("", "payload=[", "payload=[]")] == [400] * 3
    assert await team.send('payload={"type":"shortcut"}') == 200
    for account in (("UBOB", "T1"), ("UNOBODY", "T1"), ("UBOSS", "T2")):
        await team.send(click(message, "Approve", *account))
    await until(lambda: len(team.ephemeral) == 3)
    assert {text for _, text in team.ephemeral} == {"You are not allowed to do that."}
    assert await world.state(proposal) == "pending"


async def test_whoever_clicks_second_is_told_so_in_the_teams_language(world, start):
    team = await start(locale="es-AR")
    _, message = await team.ask()
    late = click(message, "Aprobar", "UMAR")
    await team.send(click(message, "Rechazar", "UBOSS"))
    await until(lambda: not buttons(message))
    await team.send(late)
    await until(lambda: team.ephemeral)
    assert ([account for account, _ in team.ephemeral], world.courier.sent) == (["UMAR"], [])


async def test_the_message_shows_the_cap_and_who_approved_and_takes_a_reason(world, start):
    caps = [Cap(0, beyond=supervisors)]
    team = await start(tool={"approver": supervisors, "caps": caps})
    proposal, message = await team.ask()
    assert (await world.assistant.proposal(proposal.id, user=BOSS)).caps[0].text in words(message)
    await team.send(click(message, "Approve", "UBOSS"))
    await until(lambda: "Approved by boss · Awaiting supervisors" in words(message))
    await team.send(click(message, "Reject", "UMAR", typed="Too <b>late</b>"))
    await until(lambda: "Too &lt;b&gt;late" in words(message))
    assert (await world.assistant.proposal(proposal.id, user=ANA)).reason == "Too <b>late</b>"
    assert (team.ephemeral, world.courier.sent) == ([], [])


async def test_the_message_changes_when_the_requester_has_the_last_word(world, start):
    team = await start(tool={"approver": [supervisors, requester]})
    proposal, message = await team.ask()
    await team.send(click(message, "Approve", "UBOSS"))
    await until(lambda: "Approved by boss" in words(message))
    await world.approve(proposal)
    await until(lambda: "Done" in words(message))
    assert buttons(message) == {}


@pytest.mark.parametrize("fault", ["lose_answer", "limited"])
async def test_a_post_that_fails_is_made_once_in_the_end(world, start, fault):
    team = await start()
    setattr(team, fault, True)
    proposal, message = await team.ask()
    await world.assistant.reject(proposal.id, user=BOSS)
    await until(lambda: not buttons(message))
    assert team.messages == [message]


async def test_the_customers_text_stays_text_at_any_length(world, start):
    team = await start()
    world.courier.deliveries["D1"].item = "<!channel> <https://shop.example|*pay*> " + "&" * 4000
    _, message = await team.ask()
    assert {it["type"] for it in mock.texts(message["blocks"])} == {"plain_text"}
    assert "<" not in words(message) + message["text"]
    assert words(message).count("&amp;") == 4000
    assert (message["parse"], message["mrkdwn"], message["unfurl_links"]) == ("none", False, False)
    assert list(buttons(message)) == ["Approve", "Reject"]
    world.courier.deliveries["D1"].item = "x" * 20_000
    _, message = await team.ask()
    assert (buttons(message), "in the console" in words(message)) == ({}, True)


@pytest.mark.parametrize(
    "wrong", [{"token": " "}, {"signing_secret": None}, {"channel": "#refunds"}, {"user": {}}]
)
def test_a_wrong_setting_is_named(wrong):
    usual = {"token": TOKEN, "signing_secret": SECRET, "channel": CHANNEL, "user": ACCOUNTS.get}
    with pytest.raises(ConfigError, match=f"{next(iter(wrong))}="):
        Slack(**usual | wrong)
