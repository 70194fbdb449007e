"""A small model miscopies an id or a day, and ignores hints. So code copies them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any

from recado.actions import receipts
from recado.actions.gate import Denial, as_json, parse
from recado.chat.choices import Choice, Listing
from recado.chat.talk import Talk
from recado.chat.turn import Turn
from recado.chat.which import by_position, named_alone
from recado.messages import ToolCall
from recado.replies import Call
from recado.tools.bound import BoundTool
from recado.tools.calendar import find_days
from recado.tools.day import Day
from recado.tools.resource import Resource
from recado.user import User
from recado.words import say


def in_users_words(
    call: ToolCall,
    tool: BoundTool | None,
    talk: Talk,
    user: User,
    listings: Mapping[Resource, Listing],
) -> ToolCall:
    """The gate then treats the call like any other, so a copy gets no more trust than a guess."""
    try:
        sent = parse(call.arguments)
    except Denial:
        return call
    if tool is None or not talk.by_user:
        return call
    chosen, today = None, user.today()
    if len(tool.resources) == 1:
        [((name, _), resource)] = tool.resources.items()
        listing = listings.get(resource.declared)
        if listing and isinstance(sent.get(name), str | int):
            # A later call of its kind may be for the second thing that the message asks for.
            if not (talk.has_written if tool.options.writes else talk.has_read):
                sent[name] = _id(sent[name], talk, listing)
            chosen = next((each for each in listing.choices if each.id == sent[name]), None)
    elif tool.options.writes and (picked := by_position(talk)) is not None:
        sent |= {name: picked for name, _ in tool.resources if sent.get(name) in talk.options}
    if tool.options.writes:
        sent |= _day(tool, sent, talk, chosen, today)
    return replace(call, arguments=as_json(sent))


def refusal_of(call: Call, turn: Turn, listings: Mapping[Resource, Listing]) -> str | None:
    """The reply, if this call was refused for good. The model would try something else."""
    asked = turn.history.asked
    if call.status == "refused" and call.message and turn.office.tools[call.tool].options.writes:
        return say(turn.user, "failed", receipts.reason(call.message))
    if call.status == "not_found" and isinstance(call.arguments, dict):
        for listing in listings.values():
            unknown = _typed_ids(asked, listing) - {each.id for each in listing.choices}
            if any(id in call.arguments.values() for id in unknown):
                return say(turn.user, "not_found")
    return None


def _typed_ids(message: str, listing: Listing) -> set[str]:
    """What is written like the listed ids. A bare number could be anything, so it is none."""
    ids = [each.id for each in listing.choices if isinstance(each.id, str)]
    forms = {m[1]: len(m[2]) for id in ids if (m := re.fullmatch(r"([A-Za-z]+[-_]?)(\d+)", id))}
    return {
        prefix + digits
        for prefix, size in forms.items()
        for digits in re.findall(rf"(?<![\w-]){prefix}(\d{{{size}}})(?![\w-])", message, re.I)
    }


def _id(sent: Any, talk: Talk, listing: Listing) -> Any:
    """An id that isn't the user's must reach the gate too, and not become one that is."""
    listed = [each.id for each in listing.choices]
    if (picked := by_position(talk)) is not None and picked in listed:
        return picked
    if typed := _typed_ids(talk.by_user[0], listing):
        return typed.pop() if len(typed) == 1 else sent
    was_typed = str(sent).lower() in " ".join(talk.by_user).lower()
    if sent not in listed and (was_typed or talk.has_read):
        return sent  # A listing may be partial, and this id has a source.
    named = named_alone(talk, listing.choices)
    return named.id if named else sent


def _day(
    tool: BoundTool, sent: dict[str, Any], talk: Talk, chosen: Choice | None, today: date
) -> dict[str, str]:
    names = [name for name, kind in tool.arguments.annotations.items() if kind is Day]
    said = next(filter(None, (find_days(text, today) for text in talk.by_user[:2])), [])
    if len(said) > 1 and chosen:  # "It's due on Monday, and Tuesday would be better."
        due = as_json(chosen.shown)
        said = [each for each in said if not any(str(day) in due for day in each.readings)]
    if len(names) == 1 and len(said) == 1 and len(said[0].readings) == 1:
        return {names[0]: said[0].words}
    guess = sent.get(names[0]) if len(names) == 1 else None
    if guess is not None and not any(
        find_days(text, today) for text in [str(guess), talk.offer, *talk.by_user]
    ):
        return {names[0]: str(today)}  # Unlike "next week", this gets as far as "Which day?".
    return {}
