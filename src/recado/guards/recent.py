"""What has been said lately."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic_core import from_json

from recado.chat.guard import ASKED, TurnView
from recado.messages import SUCCESS, Message

_WRITTEN, _WITHDRAWN = '{"status":"succeeded"', '{"status":"superseded"'


@dataclass(slots=True)
class RecentMessages:
    """Each list is latest first."""

    by_user: list[str] = field(default_factory=list)
    by_anyone: list[str] = field(default_factory=list)  # Less the model's part in this turn.
    offer: str = ""  # The model's own question, if the user is answering one.
    has_read: bool = False  # These two, in this turn.
    has_written: bool = False
    was_asked: bool = False  # Whether the user is answering a question of code's.
    withdrawn: list[tuple[str, Any]] = field(default_factory=list)  # By the latest message.

    @classmethod
    def of(cls, view: TurnView, turns: int) -> Self:
        recent = cls()
        replies: list[Message] = []
        for message in reversed(view.messages):
            if message.said is None:
                replies.append(message)
                continue
            if not recent.by_user:
                recent.has_read = any(each.text.startswith(SUCCESS) for each in replies)
                recent.has_written = any(each.text.startswith(_WRITTEN) for each in replies)
            asked = any(ASKED in each.text for each in replies)
            if len(recent.by_user) == 1:
                recent.was_asked, recent.withdrawn = asked, _withdrawn(replies)
            # A guess that made code ask is no evidence for the answer.
            if recent.by_user and not asked:
                recent._hear([each for each in replies if each.role == "assistant"])
            recent.by_anyone.append(message.said)
            if view.facts and not recent.by_user:
                recent.by_anyone.append(view.facts)
            recent.by_user.append(message.said)
            replies = []
            if len(recent.by_user) == turns:
                break
        return recent

    def _hear(self, replies: Sequence[Message]) -> None:
        self.by_anyone += [" ".join([m.text, *(c.arguments for c in m.calls)]) for m in replies]
        if len(self.by_user) == 1 and replies and "?" in replies[0].text:
            self.offer = replies[0].text


def _withdrawn(replies: Sequence[Message]) -> list[tuple[str, Any]]:
    """The tool and arguments of each proposal that was left undecided."""
    tools = {call.id: call.name for each in replies for call in each.calls}
    return [
        (tools[each.answers], from_json(each.text).get("arguments"))
        for each in replies
        if each.answers in tools and each.text.startswith(_WITHDRAWN)
    ]
