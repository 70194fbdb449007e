"""Deciding in Slack. `Slack` is an `inbox=`: it posts each request, and keeps that message true."""

import asyncio
import inspect
import json
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qs

from recado.api import Actions
from recado.assistant import Assistant
from recado.errors import ConfigError, Conflict, NotFound, needing
from recado.proposals import Proposal
from recado.replies import InboxItem
from recado.slack import blocks
from recado.tools.hooks import is_async
from recado.user import User

with needing("slack"):
    from slack_sdk.signature import SignatureVerifier
    from slack_sdk.web.async_client import AsyncWebClient

__all__ = ["Slack"]

log = logging.getLogger("recado")
CLOCK_SKEW = 300  # Seconds by which Slack's clock may be behind the store's.
PAGE = 200


@dataclass(frozen=True, slots=True)
class _Click:
    verb: str
    proposal: str
    team: str
    account: str
    channel: str
    at: str
    reason: str | None


class Slack:
    """`user(team, account)` gives the `User` that a Slack account stands for, or None.

    `channel` is a channel's id, or a function from a proposal to one. Its None posts nothing.
    `token` is the bot's token, or a client that you have set up.
    """

    def __init__(
        self,
        *,
        token: str | AsyncWebClient,
        signing_secret: str,
        channel: str | Callable[[Proposal], Any],
        user: Callable[[str, str], Any],
        locale: str = "en",
    ) -> None:
        for name, value in (("token", token), ("signing_secret", signing_secret)):
            if not isinstance(value, str | AsyncWebClient) or not str(value).strip():
                raise ConfigError(f"Slack needs {name}=. It is in your Slack app's settings.")
        if not callable(channel) and not (str(channel).isalnum() and str(channel).isupper()):
            raise ConfigError(f"channel= takes an id, such as 'C0123ABCDEF', not {channel!r:.80}.")
        if not callable(user):
            raise ConfigError("user= takes a function from a team's and an account's id to a User.")
        self._client = AsyncWebClient(token.strip()) if isinstance(token, str) else token
        self._verifier = SignatureVerifier(signing_secret.strip())
        self._channel, self._user = channel, user
        self._say = blocks.speaker(locale)
        self._bot: str | None = None

    async def __call__(self, item: InboxItem) -> None:
        """If this raises, the outbox calls it again."""
        channel = self._channel
        if not (channel := await _ask(channel, item.proposal) if callable(channel) else channel):
            return
        message = blocks.message(item, self._say)
        if posted := await self._find(channel, item.proposal):
            await self._client.chat_update(channel=channel, ts=posted, **message)
        elif item.proposal.state == "pending":
            await self._client.chat_postMessage(
                channel=channel, mrkdwn=False, unfurl_links=False, unfurl_media=False, **message
            )

    async def receive(
        self, assistant: Assistant | Actions, body: bytes, headers: Mapping[str, str]
    ) -> int:
        """Take a request from Slack, and return the status to answer it with.

        Slack waits only three seconds for that, so the decision is carried out afterwards.
        """
        if not self._verifier.is_valid_request(body, headers):
            return 401
        try:
            click = _click_in(body)
        except (ValueError, LookupError, TypeError, AttributeError):
            return 400
        if click:
            actions = assistant.actions if isinstance(assistant, Assistant) else assistant
            actions.runtime.background.spawn(self._answer(assistant, click))
        return 200

    async def _find(self, channel: str, proposal: Proposal) -> str | None:
        """The channel is the record of what was posted, so a crash can't lead to a second post."""
        self._bot = self._bot or (await self._client.auth_test())["bot_id"]
        oldest = proposal.created_at.timestamp() - CLOCK_SKEW if proposal.created_at else 0
        pages = await self._client.conversations_history(
            channel=channel, oldest=f"{oldest:.6f}", limit=PAGE
        )
        async for page in pages:
            for message in page["messages"]:
                if message.get("bot_id") == self._bot and blocks.is_about(message, proposal):
                    return str(message["ts"])
        return None

    async def _answer(self, assistant: Assistant | Actions, click: _Click) -> None:
        try:
            remark = await self._decide(assistant, click)
        except NotFound:
            remark = self._say("problem_403")
        except Conflict as conflict:
            # While it is busy, an earlier delivery of this same click is being carried out.
            remark = None if conflict.state == "busy" else self._say("lost_race")
        except Exception:
            log.exception("A decision from Slack could not be carried out.")
            remark = self._say("problem_500")
        if remark:
            await self._client.chat_postEphemeral(
                channel=click.channel, user=click.account, **blocks.remark(remark)
            )

    async def _decide(self, assistant: Assistant | Actions, click: _Click) -> str | None:
        """Returns what only the person who clicked needs to hear."""
        user = await _ask(self._user, click.team, click.account)
        if not isinstance(user, User):
            return self._say("problem_403")
        id, key = click.proposal, f"slack:{click.proposal}:{click.at}"
        if click.verb == "approve":
            reply = await assistant.approve(id, user=user, key=key)
        else:
            reply = await assistant.reject(id, user=user, key=key, reason=click.reason)
        held = any(it.id == id and user.id not in it.approved_by for it in reply.proposals)
        return reply.text if held else None


def _click_in(body: bytes) -> _Click | None:
    """None for any other interaction, since a Slack app has one address for them all."""
    payload = json.loads(parse_qs(body.decode())["payload"][0])
    action = payload["actions"][0] if payload["type"] == "block_actions" else None
    if action is None or (verb := blocks.VERBS.get(action["action_id"])) is None:
        return None
    # In a channel that two organizations share, the user's team may not be the app's.
    account = payload["user"]
    team = account["team_id"] if "team_id" in account else payload["team"]["id"]
    channel = payload["container"]["channel_id"]
    return _Click(
        verb,
        action["value"],
        team,
        account["id"],
        channel,
        action["action_ts"],
        blocks.reason_in(payload),
    )


async def _ask(function: Callable[..., Any], *values: Any) -> Any:
    """A plain function gets a thread, since it may query a database."""
    found = function(*values) if is_async(function) else await asyncio.to_thread(function, *values)
    return await found if inspect.isawaitable(found) else found
