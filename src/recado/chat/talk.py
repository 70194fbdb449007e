"""What has been said lately, and the questions that code asks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import from_json

from recado.actions.gate import Denial
from recado.chat.context import SUCCESS
from recado.messages import Message

TURNS = 4  # How far back a mention still counts.
_ASKED = "The request is ambiguous, so the user was asked."
_WRITTEN, _WITHDRAWN = '{"status":"succeeded"', '{"status":"superseded"'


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
    has_read: bool = False  # These two, in this turn.
    has_written: bool = False
    was_asked: bool = False  # Whether the user is answering a question of ours.
    withdrawn: list[tuple[str, Any]] = field(default_factory=list)  # By the latest message.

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
                talk.has_written = any(each.text.startswith(_WRITTEN) for each in replies)
            asked = any(_ASKED in each.text for each in replies)
            if len(talk.by_user) == 1:
                talk.was_asked, talk.withdrawn = asked, _withdrawn(replies)
            # A guess that made us ask is no evidence for the answer.
            if talk.by_user and not asked:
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


def _withdrawn(replies: list[Message]) -> list[tuple[str, Any]]:
    """The tool and arguments of each proposal that was left undecided."""
    tools = {call.id: call.name for each in replies for call in each.calls}
    return [
        (tools[each.answers], from_json(each.text).get("arguments"))
        for each in replies
        if each.answers in tools and each.text.startswith(_WITHDRAWN)
    ]
