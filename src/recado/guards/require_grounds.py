"""A small model never asks by itself. So code looks for the user's own words behind each part of
its write, and asks if it finds none."""

import re
from datetime import date

from recado.actions.gate import Denial, PreparedCall, as_json
from recado.chat.guard import Question, TurnView
from recado.guards.clarify import picks_of, which_reading, which_record
from recado.guards.off_topic import is_off_topic
from recado.guards.recent import RecentMessages
from recado.lang import language_of
from recado.lang.days import find_days, find_times, leaves_open
from recado.lang.utterance import Utterance
from recado.text import fold

_FIGURE = re.compile(r"(?<![\w-])\d+(?:\.\d+)?")


def missing_grounds(view: TurnView, call: PreparedCall, recent: RecentMessages) -> Denial | None:
    """A question for the user, or a denial that sends the model back to the user's words."""
    if _is_unwanted(view, call, recent):
        return Question(view.say("left"))
    days = (_unsaid_day(view, day, recent) for day in call.loading.days)
    denial = next(filter(None, days), None) or _unsaid_time(view, call, recent)
    denial = denial or which_record(view, call)
    denial = denial or _unsaid_amount(view, call, recent)
    if isinstance(denial, Question) and _is_misplaced(view, call, recent):
        return Question(view.say("cannot"))
    return denial


def _is_unwanted(view: TurnView, call: PreparedCall, recent: RecentMessages) -> bool:
    """Told "leave it", a small model makes the very call that the message withdrew."""
    if (call.tool.name, call.arguments) not in recent.withdrawn or recent.has_written:
        return False
    latest = Utterance(view.asked, view.user)
    insists = "?" in latest.text or latest.orders or find_days(latest.text, view.user)
    return latest.has("no", "negations") or not (
        insists or latest.opens_with("yes") or latest.starts("ok")
    )


def _is_misplaced(view: TurnView, call: PreparedCall, recent: RecentMessages) -> bool:
    """A guess at the details may be a guess at the tool, and then no answer would help."""
    follows_up = recent.was_asked or recent.offer or recent.withdrawn
    has_a_day = leaves_open(view.asked, view.user) or find_days(view.asked, view.user)
    if follows_up or ((call.loading.days or call.loading.moments) and has_a_day):
        return False
    return is_off_topic(view, call.tool.spec)


def _unsaid_day(view: TurnView, day: date, recent: RecentMessages) -> Denial | None:
    user = view.user
    if language_of(user).code != user.conventions.language:
        return None  # Only the model can read it, and the confirmation shows what it read.
    for text in recent.by_user:
        mentions = find_days(text, user)
        if any(day in mention.readings for mention in mentions):
            # After the latest message, they have answered which reading they meant.
            return which_reading(mentions, day, view) if text is recent.by_user[0] else None
        if mentions:
            words = " or ".join(repr(mention.words) for mention in mentions)
            return Denial(
                "invalid_arguments", f"The user said {words}. Send those words as the day."
            )
        if leaves_open(text, user):
            break
        if any(day in mention.readings for mention in find_days(recent.offer, user)):
            return None
    return Question(view.say("which_day"))


def _unsaid_time(view: TurnView, call: PreparedCall, recent: RecentMessages) -> Question | None:
    user = view.user
    if not call.loading.moments or recent.was_asked:
        return None  # An answer may be a bare "5".
    is_said = any(find_times(text, user) for text in [*recent.by_user, recent.offer])
    return None if is_said else Question(view.say("which_time"))


def _unsaid_amount(view: TurnView, call: PreparedCall, recent: RecentMessages) -> Question | None:
    """An amount is the user's own, or one of the resource's if they didn't ask for a part."""
    lately = Utterance(" ".join(recent.by_user[:3]), view.user)
    is_spelled = lately.has("large_numbers") or "%" in lately.text
    is_spelled |= any((word,) in lately.lists["numbers"].entries[2:] for word in lately.words)
    if is_spelled or (recent.was_asked and _FIGURE.search(view.asked)):
        return None  # Only the model can read it, and the confirmation shows what it read.
    said, schema = fold(lately.text), call.tool.spec.schema
    if not Utterance(view.asked, view.user).has("part"):
        said += as_json([choice.shown for choice, _ in picks_of(view, call)]).replace(",", " ")
    # Countries differ on which mark is the decimal one, so each figure is read both ways.
    said = f"{said.replace(',', '')} {said.replace('.', '').replace(',', '.')}"
    figures = set(map(float, _FIGURE.findall(said)))
    for name in schema.get("required", ()):
        match schema.get("properties", {}).get(name):
            case {"type": "number"} if abs(float(call.arguments[name])) not in figures:
                return Question(view.say("how_much"))
    return None
