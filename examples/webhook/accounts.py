"""Who is behind each phone number. In your application these are database tables."""

import secrets
import time
from dataclasses import dataclass, field

from recado import User

CODE_SECONDS = 600


@dataclass
class Chat:
    phone: str
    user: User
    since: int  # What the phone wrote before this login is not this user's.
    conversation: str | None = None
    shown: dict[int, str] = field(default_factory=dict)  # The proposal in each reply, by time.

    def shown_before(self, at: int) -> str:
        """The proposal that was on the screen at that time. Empty if none was."""
        earlier = [when for when in self.shown if when < at]
        return self.shown[max(earlier)] if earlier else ""


class Accounts:
    def __init__(self) -> None:
        self.chats: dict[str, Chat] = {}
        self._codes: dict[str, tuple[User, float]] = {}

    def login_code(self, user: User) -> str:
        """For your website to show to a user who is signed in there."""
        code = secrets.token_hex(8)
        self._codes[code] = user, time.time() + CODE_SECONDS
        return code

    def log_in(self, phone: str, code: str, at: int) -> bool:
        user, expires = self._codes.pop(code, (None, 0))
        if user is None or time.time() >= expires:
            return False
        chat = self.chats.get(phone)
        if chat and chat.user == user:
            chat.user = user  # The scopes may have changed.
        else:
            self.chats[phone] = Chat(phone, user, since=at)
        return True

    def chats_of(self, user: User) -> list[Chat]:
        return [chat for chat in self.chats.values() if chat.user == user]

    def supervisors(self) -> list[Chat]:
        return [chat for chat in self.chats.values() if "supervisor" in chat.user.scopes]
