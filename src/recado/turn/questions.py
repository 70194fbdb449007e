"""Asks the user when a write rests on a guess: which resource, or which day.

Small models never ask by themselves. So code looks for the user's own words behind the model's
pick, and asks if it finds none.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date

from recado.gate import Denial, Passage, as_json, parse
from recado.messages import ToolCall
from recado.text import fold
from recado.tools.bound import BoundTool
from recado.tools.calendar import find_days, leaves_open
from recado.tools.day import Day
from recado.tools.formats import readable
from recado.tools.resource import Resource
from recado.turn.choices import Listing
from recado.turn.talk import Question, Talk
from recado.turn.which import by_position, require_named
from recado.user import User
from recado.words import say

_DELEGATES = re.compile(
    r"\b(?:any|same|first|earliest|soonest|whichever|whenever|you (?:pick|choose)"
    r"|cualquier\w*|mismo|primer\w*|antes posible|el que (?:sea|quieras))\b"
)


def in_users_words(call: ToolCall, tool: BoundTool | None, talk: Talk, user: User) -> ToolCall:
    """A small model miscopies a day or an option, and ignores hints. So code copies it."""
    try:
        sent = parse(call.arguments)
    except Denial:
        return call
    if tool is None or not tool.options.writes or not talk.by_user:
        return call
    days = [name for name, kind in tool.arguments.annotations.items() if kind is Day]
    said = next(filter(None, (find_days(text, user.today()) for text in talk.by_user[:2])), [])
    if len(days) == 1 and len(said) == 1 and len(said[0].readings) == 1:
        sent[days[0]] = said[0].words
    if (picked := by_position(talk)) is not None:
        sent |= {name: picked for name, _ in tool.resources if sent.get(name) in talk.options}
    return replace(call, arguments=as_json(sent))


def require_grounds(
    passage: Passage, talk: Talk, listings: Mapping[Resource, Listing], *, guesses: bool
) -> None:
    """Raises `Question`, or a `Denial` that sends the model back to the user's words."""
    if not talk.by_user:
        return
    # The day comes first: a "2" answers only the question just before it, and a day stays said.
    for day in dict.fromkeys(passage.loading.days):
        _require_said(passage.scope.user, talk, day, guesses=guesses)
    for loaded in passage.loaded:
        if listing := listings.get(loaded.resource.declared):
            own_id = loaded.resource.id_of(loaded.thing)
            chosen = next((each for each in listing.choices if each.id == own_id), None)
            if chosen and own_id is not None and len(listing.choices) > 1:
                require_named(passage, talk, listing.choices, chosen)


def _require_said(user: User, talk: Talk, day: date, *, guesses: bool) -> None:
    """A capable model is doubted only where the user plainly left the day open."""
    latest, today = talk.by_user[0], user.today()
    for text in talk.by_user:
        mentions = find_days(text, today)
        if any(mention.readings == [day] for mention in mentions):
            return
        doubtful = next((mention for mention in mentions if day in mention.readings), None)
        if doubtful and text is latest:
            first, second = (readable(each, user, {}) for each in doubtful.readings[:2])
            raise Question(say(user, "which_reading", first, second))
        if doubtful or (mentions and not guesses):
            return  # They have answered since, or the model has worked it out.
        if mentions:
            words = " or ".join(repr(mention.words) for mention in mentions)
            raise Denial(
                "invalid_arguments", f"The user said {words}. Send those words as the day."
            )
        if leaves_open(text):
            if guesses or not (talk.has_read or _DELEGATES.search(fold(text))):
                break
            return
        if not guesses or any(day in mention.readings for mention in find_days(talk.offer, today)):
            return
    raise Question(say(user, "which_day"))
