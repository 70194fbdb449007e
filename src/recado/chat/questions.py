"""Asks the user when a write rests on a guess: which resource, which day, or how much.

Small models never ask by themselves. So code looks for the user's own words behind the model's
pick, and asks if it finds none.
"""

import re
from collections.abc import Mapping
from datetime import date

from recado.actions.gate import Denial, PreparedCall, as_json
from recado.chat.answers import has_no, has_yes
from recado.chat.choices import Choice, Listing
from recado.chat.review.asked import Asked
from recado.chat.subject import is_elsewhere
from recado.chat.talk import Question, Talk
from recado.chat.which import require_named
from recado.text import fold
from recado.tools.calendar import find_days, leaves_open
from recado.tools.formats import readable
from recado.tools.resource import Resource
from recado.user import User
from recado.words import say

_DELEGATES = re.compile(
    r"\b(?:any|same|first|earliest|soonest|whichever|whenever|you (?:pick|choose)"
    r"|cualquier\w*|mismo|primer\w*|antes posible|el que (?:sea|quieras))\b"
)
_FIGURE = re.compile(r"(?<![\w-])\d+(?:\.\d+)?")
_SPELLED = re.compile(
    r"%|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|half|percent"
    r"|dos|tres|cuatro|cinco|seis|siete|ocho|nueve|diez|doce|trece|catorce|quince|dieci\w+|veint\w+"
    r"|treinta|(?:cuar|cincu|ses|set|och|nov)enta|cien|\w*[ci]entos|ciento|mil|mitad)\b"
)
_PARTIAL = re.compile(
    r"\b(?:part|partial\w*|some of|a bit of|parte|parcial\w*|algo de|un poco de)\b"
)


def require_grounds(
    passage: PreparedCall, talk: Talk, listings: Mapping[Resource, Listing], *, guesses: bool
) -> None:
    """Raises `Question`, or a `Denial` that sends the model back to the user's words."""
    if not talk.by_user:
        return
    if guesses:
        _require_wanted(passage, talk)
    try:
        _require_details(passage, talk, listings, guesses=guesses)
    except Question:
        if guesses and _is_misplaced(passage, talk, listings):
            raise Question(say(passage.scope.user, "cannot")) from None
        raise


def _is_misplaced(passage: PreparedCall, talk: Talk, listings: Mapping[Resource, Listing]) -> bool:
    """A guess at the details may be a guess at the tool, and then no answer would help."""
    latest, today = talk.by_user[0], passage.scope.user.today()
    follows_up = talk.was_asked or talk.offer or talk.withdrawn
    if follows_up or (passage.loading.days and (leaves_open(latest) or find_days(latest, today))):
        return False
    labels = [each.label for listing in listings.values() for each in listing.choices]
    return is_elsewhere(latest, passage.tool.spec, labels)


def _require_details(
    passage: PreparedCall, talk: Talk, listings: Mapping[Resource, Listing], *, guesses: bool
) -> None:
    # The day comes first: a "2" answers only the question just before it, and a day stays said.
    for day in dict.fromkeys(passage.loading.days):
        _require_said(passage.scope.user, talk, day, guesses=guesses)
    picked: list[Choice] = []
    for loaded in passage.loaded:
        if listing := listings.get(loaded.resource.declared):
            own_id = loaded.resource.id_of(loaded.thing)
            chosen = next((each for each in listing.choices if each.id == own_id), None)
            if chosen and own_id is not None and len(listing.choices) > 1:
                require_named(passage, talk, listing.choices, chosen)
            picked += filter(None, [chosen])
    if guesses:
        _require_amounts(passage, talk, picked)


def _require_wanted(passage: PreparedCall, talk: Talk) -> None:
    """Told "leave it", a small model makes the very call that the message withdrew."""
    if (passage.tool.name, passage.arguments) in talk.withdrawn and not talk.has_written:
        latest, user = talk.by_user[0], passage.scope.user
        insists = "?" in latest or Asked(latest).actions or find_days(latest, user.today())
        if has_no(latest) or not (insists or has_yes(latest)):
            raise Question(say(user, "left"))


def _require_amounts(passage: PreparedCall, talk: Talk, picked: list[Choice]) -> None:
    """An amount is the user's own, or one of the resource's if they didn't ask for a part."""
    said, schema = fold(" ".join(talk.by_user[:3])), passage.tool.spec.schema
    if _SPELLED.search(said) or (talk.was_asked and _FIGURE.search(talk.by_user[0])):
        return  # Only the model can read it, and the confirmation shows what it read.
    if not _PARTIAL.search(fold(talk.by_user[0])):
        said += as_json([each.shown for each in picked]).replace(",", " ")
    # Countries differ on which mark is the decimal one, so each figure is read both ways.
    said = f"{said.replace(',', '')} {said.replace('.', '').replace(',', '.')}"
    figures = set(map(float, _FIGURE.findall(said)))
    for name in schema.get("required", ()):
        match schema.get("properties", {}).get(name):
            case {"type": "number"} if abs(float(passage.arguments[name])) not in figures:
                raise Question(say(passage.scope.user, "how_much"))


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
