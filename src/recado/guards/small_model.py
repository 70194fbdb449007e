"""Help for a model that guesses, such as the embedded one. Other models get none of it.

Such a model picks the right write, but often the wrong read. So where its pick has no grounds in
the conversation, code adds a read that has. Adding one every time is worse, since the model can't
ignore a result that is beside the point.
"""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from recado.actions import wording
from recado.actions.choices import Choice
from recado.actions.gate import Denial, PreparedCall, as_json, parse
from recado.chat.guard import Guard, TurnView
from recado.chat.prompt import in_full
from recado.guards.claims.citations import stems_in
from recado.guards.mentions import clues_in
from recado.guards.off_topic import asks_for_another_thing, orders_another_action
from recado.guards.recent import RecentMessages
from recado.guards.repair_arguments import named_alone, repair_arguments, typed_ids
from recado.guards.require_grounds import missing_grounds
from recado.lang.days import find_days
from recado.lang.utterance import Utterance
from recado.messages import Message, ToolCall
from recado.models.protocol import Completion, Request
from recado.replies import Call
from recado.tools.bound import BoundTool
from recado.tools.resource import Resource

TURNS = 4  # How far back a mention still counts.
QUOTED_SIZE = 300  # Of the user's message, as a query or a reminder.
_ADDED = "add"  # How the id of a call that code added starts.


class SmallModel(Guard):
    def before_model(self, view: TurnView, request: Request) -> Request:
        return _Help(view).brief(request) if _guesses(view) else request

    def after_model(self, view: TurnView, completion: Completion) -> Completion:
        if not _guesses(view):
            return completion
        return replace(completion, message=_Help(view).amend(completion.message))

    def before_write(self, view: TurnView, call: PreparedCall) -> Denial | None:
        if not (_guesses(view) and view.asked):
            return None
        return missing_grounds(view, call, RecentMessages.of(view, TURNS))

    def after_calls(self, view: TurnView, calls: Sequence[Call]) -> str | None:
        """After a call that was refused for good, the model would try something else."""
        own = [each for each in calls if each.tool not in view.tools.searches]
        if not _guesses(view) or len(own) != 1:
            return None
        [call] = own
        if call.status == "refused" and call.message and call.tool in view.tools.writes:
            return view.say("failed", wording.reason(call.message))
        is_bent = call.status == "invalid_arguments" and call.tool in view.tools.writes
        if is_bent and _Help(view).has_no_tool() and not find_days(view.asked, view.user):
            return view.say("cannot")
        if call.status == "not_found" and isinstance(call.arguments, dict):
            for listing in view.listings.values():
                unknown = typed_ids(view.asked, listing) - {each.id for each in listing.choices}
                if any(id in call.arguments.values() for id in unknown):
                    return view.say("not_found")
        return None


def _guesses(view: TurnView) -> bool:
    return bool(view.model and view.model.guesses)


class _Help:
    def __init__(self, view: TurnView) -> None:
        self._view = view
        self._user = view.user
        self._tools = {tool.name: tool for tool in view.tools.tools}
        self._writes, self._searches = view.tools.writes, view.tools.searches
        self._recent = RecentMessages.of(view, TURNS)
        this_turn = takewhile(lambda each: each.said is None, reversed(view.messages))
        self._has_added = any(c.id.startswith(_ADDED) for each in this_turn for c in each.calls)

    def brief(self, request: Request) -> Request:
        """Where code has something better than its prose, it is asked only for calls."""
        request = replace(request, messages=self._reminded(request.messages))
        *earlier, last = request.messages
        if last.said is not None:
            calls_only = bool(self._declines() or self._look_up() or self._search())
            return replace(request, calls_only=calls_only, doubted=self._searches)
        if last.role != "tool":
            return request
        if self._recent.has_written and not self._recent.has_read and not self._failures():
            return replace(request, calls_only=True)  # It would only repeat the receipt, badly.
        if self._searched_in_vain():  # Shown that, it talks about the search, or makes it up.
            return replace(request, messages=earlier[:-1])
        messages = [*earlier, replace(last, text=f"{last.text}\n{self._reminder()}")]
        return replace(request, messages=messages, calls_only=bool(self._search()))

    def amend(self, message: Message) -> Message:
        if message.text and not message.calls:
            return message
        calls = [
            repair_arguments(each, self._tools.get(each.name), self._view, self._recent)
            for each in message.calls
        ]
        is_lost = all(map(self._is_guess, calls))
        would_write = any(each.name in self._writes for each in calls)
        if (is_lost and self._declines()) or (would_write and self._is_for_another_thing()):
            return Message("assistant", self._view.say("cannot"))
        if calls and calls[0].name in self._searches:  # The rest are second thoughts.
            reads = [each for each in calls[1:] if each.name not in self._writes]
            calls[1:] = filter(self._is_grounded, reads)
        elif is_lost and (added := (None if calls else self._look_up()) or self._search()):
            reads = [each for each in calls if each.name not in self._writes]
            calls = [*reads[:1], replace(added, id=_ADDED + secrets.token_hex(3))]
        return replace(message, calls=tuple(calls))

    def _reminded(self, messages: Sequence[Message]) -> list[Message]:
        """It heeds only what is near, so the latest message has the listings and the language."""
        listings = self._view.listings.values()
        latest = max((n for n, each in enumerate(messages) if each.said is not None), default=-1)
        return [
            in_full(each, self._view.say("answer_in"), listings) if n == latest else each
            for n, each in enumerate(messages)
        ]

    def _reminder(self) -> str:
        """After a result it forgets whom it is talking to, and all that came before the result."""
        view, asked = self._view, self._view.asked
        named = self._named() if Utterance(asked, self._user).has("own") else {}
        found = as_json([call.data for call in view.calls]) if named else ""
        if any(as_json(choice.id) in found for choice in named.values()):
            named = {}
        missed = [f"{view.listings[kind].name}: {as_json(it.shown)}" for kind, it in named.items()]
        if self._recent.has_written or not (missed or self._has_added or len(view.calls) > 1):
            return self._view.say("answer_in")
        return "\n".join([*missed, self._view.say("answer_this", as_json(asked[:QUOTED_SIZE]))])

    def _declines(self) -> bool:
        """Left to word it, the model agrees to do what it has no tool for."""
        return not self._view.calls and self.has_no_tool()

    def has_no_tool(self) -> bool:
        """Whether the message is a new request, for something that no tool does."""
        follows_up = self._recent.was_asked or self._recent.withdrawn
        is_other_action = self._may_decline() and orders_another_action(self._view)
        return not follows_up and (is_other_action or self._is_for_another_thing())

    def _is_for_another_thing(self) -> bool:
        return self._may_decline() and asks_for_another_thing(self._view)

    def _may_decline(self) -> bool:
        may_speak = len(self._view.tools.specs) == len(self._tools)  # Not so in strict mode.
        return bool(self._tools) and may_speak and not self._recent.has_written

    def _searched_in_vain(self) -> bool:
        """Whether the turn's one call is code's search, and has nothing to do with the message."""
        match self._view.calls:
            case [call] if self._has_added and call.tool in self._searches:
                return not stems_in(self._view.asked) & stems_in(as_json(call.data))
        return False

    def _failures(self) -> int:
        return sum(call.status not in ("success", "succeeded") for call in self._view.calls)

    def _look_up(self) -> ToolCall | None:
        """The read of the one listed resource that the message itself names."""
        named = self._named()
        for tool, name in self._reads_of_one():
            for (parameter, _), resource in tool.resources.items():
                if parameter == name and (choice := named.get(resource.declared)):
                    return ToolCall("", tool.name, as_json({name: choice.id}))
        return None

    def _named(self) -> dict[Resource, Choice]:
        listings, asked = self._view.listings.items(), [self._view.asked]
        found = {kind: named_alone(asked, each.choices, self._user) for kind, each in listings}
        return {kind: choice for kind, choice in found.items() if choice}

    def _search(self) -> ToolCall | None:
        for tool, name in self._reads_of_one():
            if tool.name in self._searches and not tool.resources:
                return ToolCall("", tool.name, as_json({name: self._view.asked[:QUOTED_SIZE]}))
        return None

    def _reads_of_one(self) -> list[tuple[BoundTool, str]]:
        """Reads that need one argument and send nothing out, until something has been found."""
        calls, recent = self._view.calls, self._recent
        wrote = recent.has_written or any(call.tool in self._writes for call in calls)
        if self._has_added or wrote or recent.withdrawn or self._failures() < len(calls):
            return []
        reads = [t for t in self._tools.values() if not (t.options.writes or t.options.discloses)]
        needs = [(tool, tool.spec.schema.get("required", ())) for tool in reads]
        return [(tool, names[0]) for tool, names in needs if len(names) == 1]

    def _is_guess(self, call: ToolCall) -> bool:
        """A read of what nobody has spoken of, or any call for "what if it arrives broken?"."""
        if call.name not in self._tools or call.name in self._searches:
            return False
        asked = Utterance(self._view.asked, self._user)
        if asked.starts("supposing") and not find_days(asked.text, self._user):
            return True
        return call.name not in self._writes and bool(_values(call)) and not self._is_grounded(call)

    def _is_grounded(self, call: ToolCall) -> bool:
        values = _values(call)
        choices = [each for listing in self._view.listings.values() for each in listing.choices]
        meant = [each.label for each in choices if each.id in values]
        spoken = [self._recent.by_anyone, [each.label for each in self._named().values()]]
        return bool(clues_in([values, meant], self._user) & clues_in(spoken, self._user))


def _values(call: ToolCall) -> list[Any]:
    try:
        return list(parse(call.arguments).values())
    except Denial:
        return []
