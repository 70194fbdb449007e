"""A small model miscopies an id or a day, and ignores hints. So code copies them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from recado.actions.choices import Choice, Listing
from recado.actions.gate import Denial, as_json, parse
from recado.chat.guard import TurnView
from recado.guards.mentions import named_by, picks_in, picks_without_naming
from recado.guards.recent import RecentMessages
from recado.lang.days import find_days
from recado.lang.utterance import Utterance
from recado.messages import ToolCall
from recado.tools.bound import BoundTool
from recado.tools.day import Day
from recado.user import User


def repair_arguments(
    call: ToolCall, tool: BoundTool | None, view: TurnView, recent: RecentMessages
) -> ToolCall:
    """The gate then treats the call like any other, so a copy gets no more trust than a guess."""
    try:
        sent = parse(call.arguments)
    except Denial:
        return call
    if tool is None or not recent.by_user:
        return call
    chosen, picked = None, _picked(view)
    if len(tool.resources) == 1:
        [((name, _), resource)] = tool.resources.items()
        listing = view.listings.get(resource.declared)
        if listing and isinstance(sent.get(name), str | int):
            # A later call of its kind may be for the second thing that the message asks for.
            if not (recent.has_written if tool.options.writes else recent.has_read):
                is_listed = picked is not None and any(it.id == picked for it in listing.choices)
                sent[name] = picked if is_listed else _id(sent[name], recent, listing, view.user)
            chosen = next((each for each in listing.choices if each.id == sent[name]), None)
    elif tool.options.writes and picked is not None:
        sent |= {name: picked for name, _ in tool.resources if sent.get(name) in view.options}
    if tool.options.writes:
        sent |= _day(tool, sent, recent, chosen, view.user)
    return replace(call, arguments=as_json(sent))


def named_alone(texts: Sequence[str], choices: list[Choice], user: User) -> Choice | None:
    """The one choice whose id or label was mentioned last, unless that was to rule it out."""
    for text in texts:
        message = Utterance(text, user)
        if message.has("ruling_out") or picks_without_naming(message):
            return None
        if named := named_by(text, choices, user):
            return named[0] if len(named) == 1 and named[0].id is not None else None
    return None


def typed_ids(message: str, listing: Listing) -> set[str]:
    """What is written like the listed ids. A bare number could be anything, so it is none."""
    ids = [each.id for each in listing.choices if isinstance(each.id, str)]
    forms = {m[1]: len(m[2]) for id in ids if (m := re.fullmatch(r"([A-Za-z]+[-_]?)(\d+)", id))}
    return {
        prefix + digits
        for prefix, size in forms.items()
        for digits in re.findall(rf"(?<![\w-]){prefix}(\d{{{size}}})(?![\w-])", message, re.I)
    }


def _picked(view: TurnView) -> Any:
    """The id of the one option that the user's answer to a numbered list picks."""
    listed = [it for each in view.listings.values() for it in each.choices if it.id in view.options]
    wanted, _ = picks_in(view.asked, listed, view.options, view.user)
    return wanted[0].id if len(wanted) == 1 else None


def _id(sent: Any, recent: RecentMessages, listing: Listing, user: User) -> Any:
    """An id that isn't the user's must reach the gate too, and not become one that is."""
    if typed := typed_ids(recent.by_user[0], listing):
        return typed.pop() if len(typed) == 1 else sent
    was_typed = str(sent).lower() in " ".join(recent.by_user).lower()
    if all(sent != each.id for each in listing.choices) and (was_typed or recent.has_read):
        return sent  # A listing may be partial, and this id has a source.
    named = named_alone(recent.by_anyone, listing.choices, user)
    return named.id if named else sent


def _day(
    tool: BoundTool,
    sent: dict[str, Any],
    recent: RecentMessages,
    chosen: Choice | None,
    user: User,
) -> dict[str, str]:
    names = [name for name, kind in tool.arguments.annotations.items() if kind is Day]
    said = next(filter(None, (find_days(text, user) for text in recent.by_user[:2])), [])
    if len(said) > 1 and chosen:  # "It's due on Monday, and Tuesday would be better."
        due = as_json(chosen.shown)
        said = [each for each in said if not any(str(day) in due for day in each.readings)]
    if len(names) == 1 and len(said) == 1 and len(said[0].readings) == 1:
        return {names[0]: said[0].words}
    guess = sent.get(names[0]) if len(names) == 1 else None
    if guess is not None and not any(
        find_days(text, user) for text in [str(guess), recent.offer, *recent.by_user]
    ):
        return {
            names[0]: str(user.today())
        }  # Unlike "next week", this gets as far as "Which day?".
    return {}
