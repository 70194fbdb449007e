"""What code adds for a model that guesses.

Such a model picks the right write, but often the wrong read. So where its pick has no grounds in
the conversation, code adds a read that has. Adding one every time is worse, since the model can't
ignore a result that is beside the point.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from recado.actions.gate import Denial, as_json, parse
from recado.chat.choices import Choice, Listing
from recado.chat.copying import in_users_words
from recado.chat.offers import AvailableTools
from recado.chat.review.citations import stems_in
from recado.chat.subject import orders_something_else
from recado.chat.talk import Talk
from recado.chat.turn import Turn
from recado.chat.which import named_alone, share_a_clue
from recado.messages import Message, ToolCall
from recado.models.protocol import Request
from recado.text import fold
from recado.tools.bound import BoundTool
from recado.tools.calendar import find_days
from recado.tools.resource import Resource
from recado.words import say

QUOTED_SIZE = 300  # Of the user's message, as a query or a reminder.
_SUPPOSING = re.compile(
    r"\W*(?:what (?:if|happens)|how (?:does|do (?:i|you))|que pasa|como (?:se|hago|funciona))\b"
)
_OWN = re.compile(r"\b(?:my|mine|i|mis?|me|tengo|order|pedido)\b")


class Coach:
    def __init__(
        self, turn: Turn, offer: AvailableTools, listings: Mapping[Resource, Listing]
    ) -> None:
        self._turn = turn
        self._offer = offer
        self._listings = listings
        self._has_added = False

    def brief(self, request: Request) -> Request:
        """Where code has something better than its prose, it is asked only for calls."""
        (*earlier, last), talk = request.messages, self._turn.talk()
        if last.said is not None:
            calls_only = bool(self._declines(talk) or self._look_up(talk) or self._search(talk))
            return replace(request, calls_only=calls_only, doubted=self._offer.searches)
        if last.role != "tool":
            return request
        if talk.has_written and not talk.has_read and not self._failures():
            return replace(request, calls_only=True)  # It would only repeat the receipt, badly.
        if self._searched_in_vain(talk):  # Shown that, it talks about the search, or makes it up.
            return replace(request, messages=earlier[:-1])
        messages = [*earlier, replace(last, text=f"{last.text}\n{self._reminder(talk)}")]
        return replace(request, messages=messages, calls_only=bool(self._search(talk)))

    def amend(self, message: Message) -> Message:
        turn, tools, talk = self._turn, self._turn.office.tools, self._turn.talk()
        if message.text and not message.calls:
            return message
        calls = [
            in_users_words(each, tools.get(each.name), talk, turn.user, self._listings)
            for each in message.calls
        ]
        is_lost = all(self._is_guess(each, talk) for each in calls)
        if is_lost and self._declines(talk):
            return Message("assistant", say(turn.user, "cannot"))
        if calls and calls[0].name in self._offer.searches:  # The rest are second thoughts.
            reads = [each for each in calls[1:] if each.name not in self._offer.writes]
            calls[1:] = [each for each in reads if self._is_grounded(each, talk)]
        elif is_lost:
            added = (None if calls else self._look_up(talk)) or self._search(talk)
            if added:
                reads = [each for each in calls if each.name not in self._offer.writes]
                calls, self._has_added = [*reads[:1], added], True
        return replace(message, calls=tuple(calls))

    def _reminder(self, talk: Talk) -> str:
        """After a result it forgets whom it is talking to, and all that came before the result."""
        turn, asked = self._turn, self._turn.history.asked
        named = self._named(talk) if _OWN.search(fold(asked)) else {}
        found = as_json([call.data for call in turn.calls]) if named else ""
        if any(as_json(choice.id) in found for choice in named.values()):
            named = {}
        missed = [f"{self._listings[kind].name}: {as_json(it.shown)}" for kind, it in named.items()]
        if talk.has_written or not (missed or self._has_added or len(turn.calls) > 1):
            return say(turn.user, "answer_in")
        return "\n".join([*missed, say(turn.user, "answer_this", as_json(asked[:QUOTED_SIZE]))])

    def _declines(self, talk: Talk) -> bool:
        """Left to word it, the model agrees to do what it has no tool for."""
        tools = self._offer.tools
        is_fresh = not (self._turn.calls or talk.has_written or talk.was_asked or talk.withdrawn)
        may_speak = len(self._offer.specs) == len(tools)  # In strict mode only templates do.
        if not (tools and is_fresh and may_speak):
            return False
        writes = [tool.spec for tool in tools if tool.options.writes]
        return orders_something_else(self._turn.history.asked, writes)

    def _searched_in_vain(self, talk: Talk) -> bool:
        """Whether the turn's one call is code's search, and has nothing to do with the message."""
        match self._turn.calls:
            case [call] if self._has_added and call.tool in self._offer.searches:
                return not stems_in(talk.by_user[0]) & stems_in(as_json(call.data))
        return False

    def _failures(self) -> int:
        return sum(call.status not in ("success", "succeeded") for call in self._turn.calls)

    def _look_up(self, talk: Talk) -> ToolCall | None:
        """The read of the one listed resource that the message itself names."""
        named = self._named(talk)
        for tool, name in self._reads_of_one(talk):
            for (parameter, _), resource in tool.resources.items():
                if parameter == name and (choice := named.get(resource.declared)):
                    return ToolCall("", tool.name, as_json({name: choice.id}))
        return None

    def _named(self, talk: Talk) -> dict[Resource, Choice]:
        latest = Talk([], by_anyone=talk.by_user[:1])
        found = {kind: named_alone(latest, each.choices) for kind, each in self._listings.items()}
        return {kind: choice for kind, choice in found.items() if choice}

    def _search(self, talk: Talk) -> ToolCall | None:
        for tool, name in self._reads_of_one(talk):
            if tool.name in self._offer.searches and not tool.resources:
                return ToolCall("", tool.name, as_json({name: talk.by_user[0][:QUOTED_SIZE]}))
        return None

    def _reads_of_one(self, talk: Talk) -> list[tuple[BoundTool, str]]:
        """Reads that need one argument and send nothing out, until something has been found."""
        calls = self._turn.calls
        wrote = talk.has_written or any(call.tool in self._offer.writes for call in calls)
        if self._has_added or wrote or talk.withdrawn or self._failures() < len(calls):
            return []
        reads = [t for t in self._offer.tools if not (t.options.writes or t.options.discloses)]
        needs = [(tool, tool.spec.schema.get("required", ())) for tool in reads]
        return [(tool, names[0]) for tool, names in needs if len(names) == 1]

    def _is_guess(self, call: ToolCall, talk: Talk) -> bool:
        """A read of what nobody has spoken of, or any call for "what if it arrives broken?"."""
        turn, asked = self._turn, self._turn.history.asked
        if call.name not in turn.office.tools or call.name in self._offer.searches:
            return False
        if _SUPPOSING.match(fold(asked)) and not find_days(asked, turn.user.today()):
            return True
        is_read = call.name not in self._offer.writes
        return is_read and bool(_values(call)) and not self._is_grounded(call, talk)

    def _is_grounded(self, call: ToolCall, talk: Talk) -> bool:
        values = _values(call)
        choices = [each for listing in self._listings.values() for each in listing.choices]
        meant = [each.label for each in choices if each.id in values]
        named = [each.label for each in self._named(talk).values()]
        return share_a_clue([values, meant], [talk.by_anyone, named])


def _values(call: ToolCall) -> list[Any]:
    try:
        return list(parse(call.arguments).values())
    except Denial:
        return []
