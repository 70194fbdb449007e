"""A conversation's messages. They only grow, and are trimmed from the front to fit a model."""

import re
import secrets
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from pydantic_core import from_json, to_json

from recado.chat.lease import Pages
from recado.chat.prompt import PAUSE
from recado.messages import SUCCESS, Message, ToolCall, result_text
from recado.store.conversations import ConversationState

MakeMessage = Callable[[Sequence[Message]], Message]  # Makes a message from those before it.
_WIRE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
_QUESTION = re.compile("[?？؟]")
LEAST_RESULT = 300  # The characters that are left of a result, however short the room.
_CUT = "This result was cut to fit. Ask for less at a time."


class History:
    """The messages that are sent, and those of them that this turn has yet to store."""

    def __init__(self, pages: Pages, state: ConversationState) -> None:
        self._pages = pages
        self._state = state
        self.unsaved: list[Message] = []
        self._gather()
        self._ids: set[str] | None = None
        self._opening: MakeMessage | None = None

    @property
    def asked(self) -> str:
        """The user's latest message."""
        return next((each.said for each in reversed(self.messages) if each.said), "")

    @property
    def ends_in_a_question(self) -> bool:
        """Whether the model's last reply asked the user something."""
        last = self.messages[-1] if self.messages else PAUSE
        return last.role == "assistant" and not last.calls and bool(_QUESTION.search(last.text))

    def add(self, *messages: Message) -> None:
        self.messages += messages
        self.unsaved += messages
        for message in messages:
            self.size += message.size

    def add_as_user(self, message: Message) -> None:
        """After a pause, if the model wasn't the last to speak."""
        if self.messages and self.messages[-1].role != "assistant":
            self.add(PAUSE)
        self.add(message)

    def open_turn(self, opening: MakeMessage) -> None:
        """Add the user's message. It is made again if what it builds on is trimmed."""
        self._opening = opening
        self.add_as_user(opening(self.messages))

    def turn_page(self) -> list[Message]:
        page, self.unsaved = self.unsaved, []
        self._pages.append(page)
        self._state.pages += 1
        return page

    def turn_back(self) -> None:
        """The last page could not be stored after all."""
        self.unsaved = self._pages.pop() + self.unsaved
        self._state.pages -= 1

    def open_calls(self) -> list[ToolCall]:
        """The calls of the last reply that have no result yet."""
        answered = set()
        for message in reversed(self.messages):
            if message.role != "tool":
                return [call for call in message.calls if call.id not in answered]
            answered.add(message.answers)
        return []

    def with_own_ids(self, calls: Iterable[ToolCall]) -> tuple[ToolCall, ...]:
        """Providers omit and repeat ids. One that is usable is kept; any other is minted."""
        if self._ids is None:
            self._ids = {call.id for message in self.messages for call in message.calls}
        own = []
        for call in calls:
            if call.id in self._ids or not _WIRE_ID.fullmatch(call.id):
                call = replace(call, id=secrets.token_hex(5)[:9])
            self._ids.add(call.id)
            own.append(call)
        return tuple(own)

    def fit(self, size: int, *, results: bool = False) -> None:
        """Trim whole turns, to half the limit so that the provider's cache then lasts a while.

        With `results`, if this turn alone is still too long, its longest results are cut.
        """
        if self.size > size:
            self._trim(size // 2)
            if results and self.size > size:
                self._cut_results(self.size - size)

    def copy(self) -> "History":
        """One that can be trimmed without this one's being."""
        other = History(list(self._pages), replace(self._state))
        other.unsaved = list(self.unsaved)
        other._opening = self._opening
        other._gather()
        return other

    def shrink(self) -> bool:
        """Halve what is sent, because the model had no room for it. False if nothing could go."""
        before = self.size
        self._trim(before // 2)
        if self.size > before // 2:
            self._cut_results(self.size - before // 2)
        return self.size < before

    def bind(self, prefix: str, *, former: str) -> None:
        """Reasoning is for the model that made it, under the same instructions and tools."""
        if self._state.prefix not in ("", prefix, former):
            self.forget_reasoning()
        self._state.prefix = prefix

    def forget_reasoning(self) -> bool:
        """For good, since what is reasoned next is bound to a history without it."""
        had = any(map(_has_reasoning, self.messages))
        self._state.reasoned_from = self._state.pages
        self.unsaved = [_without_reasoning(message) for message in self.unsaved]
        self._gather()
        return had

    def _trim(self, size: int) -> None:
        """The page on which this turn began stays, and all after it."""
        pages, excess, first = self._pages, self.size - size, self._state.first_page
        began = [n for n, page in enumerate([*pages, self.unsaved]) if any(m.said for m in page)]
        for _ in range(max(began, default=0)):
            if excess <= 0:
                break
            excess -= sum(message.size for message in pages.pop(0))
            self._state.first_page += 1
        if self._state.first_page > first:
            self.forget_reasoning()
            self._reopen()

    def _reopen(self) -> None:
        for place, message in enumerate(self.unsaved):
            if message.said is not None and self._opening:
                self.unsaved[place] = self._opening(self.messages[: place - len(self.unsaved)])
                self._gather()

    def _cut_results(self, excess: int) -> None:
        """Only those that aren't stored yet: what is stored never changes."""
        sizes = {
            n: len(each.text)
            for n, each in enumerate(self.unsaved)
            if each.answers and each.text.startswith(SUCCESS) and len(each.text) > 3 * LEAST_RESULT
        }
        share = 1 - excess / max(sum(sizes.values()), 1)
        for n, size in sizes.items():
            data = from_json(self.unsaved[n].text)["data"]
            text = data if isinstance(data, str) else to_json(data).decode()
            # Quoted, it grows again by its escapes and the note.
            kept = (size * share - LEAST_RESULT) * len(text) / len(to_json(text).decode())
            cut = result_text("success", text[: max(int(kept), LEAST_RESULT)], _CUT)
            self.unsaved[n] = replace(self.unsaved[n], text=cut)
        if sizes:
            self.forget_reasoning()

    def _gather(self) -> None:
        state = self._state
        messages: list[Message] = []
        for number, page in enumerate(self._pages, state.first_page):
            messages += page if number >= state.reasoned_from else map(_without_reasoning, page)
        messages += self.unsaved
        # A page may begin with the last results of a turn that has been trimmed.
        start = next((n for n, each in enumerate(messages) if each.said is not None), len(messages))
        self.messages = messages[start:]
        self.size = sum([message.size for message in self.messages])


def _has_reasoning(message: Message) -> bool:
    return bool(message.opaque) or any(call.opaque for call in message.calls)


def _without_reasoning(message: Message) -> Message:
    if not _has_reasoning(message):
        return message
    return replace(
        message, opaque=None, calls=tuple(replace(c, opaque=None) for c in message.calls)
    )
