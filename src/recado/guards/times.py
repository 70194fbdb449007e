"""Compares the times that a user said with those that a call or a proposal holds."""

from collections.abc import Iterator, Sequence
from datetime import datetime, time
from typing import Any

from recado.chat.guard import TurnView
from recado.guards.claims.facts import leaves
from recado.guards.recent import RecentMessages
from recado.lang.days import find_days, find_times, read_moment
from recado.text import as_instant
from recado.tools.day import MAX_LENGTH, instants
from recado.user import User

TURNS = 3  # How far back a time still settles a doubt.


def times_in(data: Any, user: User) -> set[time]:
    """The times of day in some JSON, on the user's clock."""
    times = set()
    for _, value in leaves(data):
        if isinstance(value, str) and len(value) <= MAX_LENGTH:
            if instant := as_instant(value):
                times.add(instant.astimezone(user.zone).time())
            elif value[10:11] == "T" and (local := as_instant(f"{value}Z")):
                times.add(local.time())
            else:
                times.update(it for each in find_times(value, user) for it in each.readings)
    return times


def open_readings(view: TurnView, moment: datetime) -> list[datetime]:
    """The readings of the user's words that a moment was picked from, if nothing singles it out."""
    chosen = moment.replace(tzinfo=None)
    fitting = [each for each in _readings(view.asked, chosen, view.user) if chosen in each]
    if not fitting:
        return []
    readings, recent = min(fitting, key=len), RecentMessages.of(view, TURNS)
    times = {each.time() for each in readings}
    if len(times) > 1 and _last_named(times, view, recent) == {chosen.time()}:
        readings = [each for each in readings if each.time() == chosen.time()]
    if len(readings) == 1 and recent.was_asked:
        return []  # No words tell the two hours apart when the clocks go back, so ask only once.
    found = [it for each in readings for it in instants(each, view.user.zone)]
    return found if len(found) > 1 else []


def _readings(text: str, chosen: datetime, user: User) -> Iterator[Sequence[datetime]]:
    """Those of each time in a text: on a day that the text names, or else on the chosen day."""
    days, now, code = find_days(text, user), user.now(), user.conventions.language
    days = [each for each in days if any(abs(it - chosen.date()).days < 2 for it in each.readings)]
    for said in find_times(text, user):
        if chosen.time() in said.readings:
            dated = (read_moment(f"{day.words}, {said.words}", now, code) for day in days)
            undated = [datetime.combine(chosen, each) for each in said.readings]
            moments = next((each for each in dated if chosen in each), undated)
            yield [each for each in moments if each.time() in said.readings]


def _last_named(times: set[time], view: TurnView, recent: RecentMessages) -> set[time]:
    """Which of them this turn's reads hold, or else an earlier message plainly names."""
    reads = [each.data for each in view.calls if each.status == "success"]
    if held := times & times_in(reads, view.user):
        return held
    for text in recent.by_anyone[1:]:
        plain = {it.readings[0] for it in find_times(text, view.user) if len(it.readings) == 1}
        if times & plain:
            return times & plain
    return set()
