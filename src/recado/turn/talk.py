"""What has been said lately, and the questions that code asks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from recado.gate import Denial
from recado.messages import Message
from recado.turn.context import SUCCESS

TURNS = 4  # How far back a mention still counts.
_ASKED = "The request is ambiguous, so the user was asked."


class Question(Denial):
    """The call stops here, and the turn ends by asking the user `text`."""

    def __init__(self, text: str, options: Sequence[Any] = ()) -> None:
        super().__init__("invalid_arguments", _ASKED, "asked")
        self.text = text
        self.options = list(options)


@dataclass(slots=True)
class Talk:
    """Each list is latest first."""

    options: list[Any]  # Ids, as our last question numbered them.
    by_user: list[str] = field(default_factory=list)
    by_anyone: list[str] = field(default_factory=list)  # Less the model's part in this turn.
    offer: str = ""  # The model's own question, if the user is answering one.
    has_read: bool = False  # In this turn.

    @classmethod
    def of(cls, messages: Sequence[Message], options: list[Any], facts: str | None) -> "Talk":
        talk = cls(options)
        replies: list[Message] = []
        for message in reversed(messages):
            if message.said is None:
                replies.append(message)
                continue
            if not talk.by_user:
                talk.has_read = any(each.text.startswith(SUCCESS) for each in replies)
            # A guess that made us ask is no evidence for the answer.
            elif not any(_ASKED in each.text for each in replies):
                talk._hear([each for each in replies if each.role == "assistant"])
            talk.by_anyone += (
                [message.said, facts] if facts and not talk.by_user else [message.said]
            )
            talk.by_user.append(message.said)
            replies = []
            if len(talk.by_user) == TURNS:
                break
        return talk

    def _hear(self, replies: list[Message]) -> None:
        self.by_anyone += [" ".join([m.text, *(c.arguments for c in m.calls)]) for m in replies]
        if len(self.by_user) == 1 and replies and "?" in replies[0].text:
            self.offer = replies[0].text
