"""A stand-in for a messaging provider, with the habits of a real one."""

import hmac
import itertools
import secrets
from dataclasses import dataclass

import aiohttp
from pydantic import BaseModel


class Message(BaseModel):
    id: str
    sender: str
    text: str
    at: int  # When it was written, by the channel's clock.


@dataclass(frozen=True)
class Sent:
    to: str
    text: str
    at: int


class Channel:
    def __init__(self) -> None:
        self.sent: dict[str, Sent] = {}
        self._secret = secrets.token_bytes()
        self._clock = itertools.count(1)

    def signature(self, body: bytes) -> str:
        return hmac.new(self._secret, body, "sha256").hexdigest()

    async def send(self, to: str, text: str, *, id: str) -> Sent:
        """Send a message to a phone, once for each id."""
        return self.sent.setdefault(id, Sent(to, text, next(self._clock)))

    def write(self, sender: str, text: str) -> Message:
        """Someone types on their phone."""
        at = next(self._clock)
        return Message(id=f"m{at}", sender=sender, text=text, at=at)

    async def deliver(self, url: str, *messages: Message) -> None:
        """Post to the webhook: the newest message first, and then all of them again."""
        async with aiohttp.ClientSession(raise_for_status=True) as http:
            for message in [*reversed(messages), *messages]:
                body = message.model_dump_json().encode()
                async with http.post(url, data=body, headers={"Signature": self.signature(body)}):
                    pass
