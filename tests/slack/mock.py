"""Slack's Web API and its requests to an app, as docs.slack.dev describes them."""

import hmac
import json
import time
from urllib.parse import urlencode

from aiohttp import web

TOKEN, SECRET, CHANNEL, BOT = "xoxb-test", "test-signing-secret", "C0APPROVE", "B0RECADO"


class Workspace:
    def __init__(self):
        self.messages = []  # Oldest first.
        self.ephemeral = []
        self.lose_answer = self.limited = False  # Each holds for the next post.
        self.app = web.Application()
        self.app.router.add_route("*", "/api/{method}", self._call)

    async def _call(self, request):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return failure("invalid_auth")
        is_json = request.content_type == "application/json"
        sent = {**request.query, **(await request.json() if is_json else await request.post())}
        method = request.match_info["method"]
        if method != "auth.test" and sent["channel"] != CHANNEL:
            return failure("channel_not_found")
        blocks = sent.get("blocks", [])
        if len(blocks) > 50 or not all(0 < len(it["text"]) <= 3000 for it in texts(blocks)):
            return failure("invalid_blocks")
        answer = getattr(self, method.replace(".", "_"))(sent)
        return web.json_response({"ok": True, **answer}) if isinstance(answer, dict) else answer

    def auth_test(self, sent):
        return {"bot_id": BOT, "team_id": "T1"}

    def chat_postMessage(self, sent):
        if self.limited:
            self.limited = False
            return failure("ratelimited", status=429, headers={"Retry-After": "1"})
        self.messages.append(sent | {"ts": f"{time.time():.6f}", "bot_id": BOT})
        if self.lose_answer:
            self.lose_answer = False
            return failure("internal_error")  # The docs say that it may have succeeded.
        return {"channel": CHANNEL, "ts": self.messages[-1]["ts"]}

    def chat_update(self, sent):
        [message] = [it for it in self.messages if it["ts"] == sent["ts"]]
        if message.get("bot_id") != BOT:
            return failure("cant_update_message")
        message.update(sent)
        return {"channel": CHANNEL, "ts": sent["ts"]}

    def chat_postEphemeral(self, sent):
        self.ephemeral.append((sent["user"], sent["text"]))
        return {}

    def conversations_history(self, sent):
        """A page may hold fewer than were asked for, so these hold two."""
        found = [it for it in self.messages[::-1] if float(it["ts"]) > float(sent["oldest"])]
        end = int(sent.get("cursor") or 0) + 2
        cursor = str(end) if found[end:] else ""
        return {"messages": found[end - 2 : end], "response_metadata": {"next_cursor": cursor}}


def failure(error, **options):
    return web.json_response({"ok": False, "error": error}, **options)


def texts(value):
    """Every text object in some blocks."""
    if isinstance(value, dict) and value.get("type") in ("plain_text", "mrkdwn"):
        return [value]
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [found for each in inner for found in texts(each)]


def words(message):
    return "\n".join(each["text"] for each in texts(message["blocks"]))


def buttons(message):
    rows = (each["elements"] for each in message["blocks"] if each["type"] == "actions")
    return {each["text"]["text"]: each for row in rows for each in row}


def click(message, label, account, team="T1", typed=None):
    """The body of a `block_actions` request."""
    payload = {
        "type": "block_actions",
        "team": {"id": "T1"},
        "user": {"id": account, "team_id": team},
        "container": {"type": "message", "message_ts": message["ts"], "channel_id": CHANNEL},
        "state": {
            "values": {
                it["block_id"]: {it["element"]["action_id"]: {"value": typed}}
                for it in message["blocks"]
                if it["type"] == "input"
            }
        },
        "actions": [buttons(message)[label] | {"action_ts": f"{time.time():.6f}"}],
    }
    return urlencode({"payload": json.dumps(payload)})


def signed(body, secret=SECRET, age=0):
    at = str(int(time.time() - age))
    signature = hmac.new(secret.encode(), f"v0:{at}:{body}".encode(), "sha256").hexdigest()
    return {
        "Content-Type": "application/x-www-form-urlencoded",
        "X-Slack-Request-Timestamp": at,
        "X-Slack-Signature": f"v0={signature}",
    }
