"""Asks the user when a write rests on a guess: which resource, or which day.

Small models never ask by themselves. So code looks for the user's own words behind the model's
pick, and asks if it finds none.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from pydantic_core import to_jsonable_python

from recado.gate import Denial, Passage, as_json, parse
from recado.messages import Message, ToolCall
from recado.text import fold, visible, word_set
from recado.tools.bound import BoundTool
from recado.tools.calendar import find_days, leaves_open
from recado.tools.day import Day
from recado.tools.formats import readable
from recado.tools.resource import Resource
from recado.turn.choices import Choice, Listing
from recado.turn.review.lexicon import look_up
from recado.user import User
from recado.words import say

TURNS = 4  # How far back a mention still counts.
MAX_OPTIONS = 10
ASKED = "The request is ambiguous, so the user was asked."
_WORDS = re.compile(r"[^\W_]+(?:-[^\W_]*\d[^\W_]*)*")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_COMMON = word_set(
    "the and for with from that this you your not please are was has have can por para con del los "
    "las una que mis sus favor este esta true false none"
)
_SEVERAL = re.compile(
    r"\b(?:both|all|every|each|everything|them|other one|amb[oa]s|tod[oa]s?"
    r"|(?:los|las) (?:dos|tres)|(?:el|la) otr[oa])\b"
)
_ORDINAL = (
    r"\b(?:the|el|la|lo|my|mi) (?:(first|primer[oa]?)|(second|segund[oa])|(third|tercer[oa]?)"
    r"|(last|latest|newest|oldest|earliest|most recent|ultim[oa]|mas \w+))\b"
)


class Question(Denial):
    """The call stops here, and the turn ends by asking the user `text`."""

    def __init__(self, text: str, options: Sequence[Any] = ()) -> None:
        super().__init__("invalid_arguments", ASKED, "asked")
        self.text = text
        self.options = list(options)


@dataclass(frozen=True, slots=True)
class Talk:
    """What has been said lately, latest first."""

    by_user: list[str]
    by_anyone: list[str]  # Also the assistant's words and calls, before this turn.
    options: list[Any] = field(default_factory=list)  # Ids, as our last question numbered them.

    @classmethod
    def of(cls, messages: Sequence[Message], options: list[Any]) -> "Talk":
        talk = cls([], [], options)
        replies: list[Message] = []
        for message in reversed(messages):
            if message.said is None:
                replies.append(message)
                continue
            # A guess that made us ask is no evidence for the answer.
            if talk.by_user and not any(ASKED in each.text for each in replies):
                own = [each for each in replies if each.role == "assistant"]
                talk.by_anyone.extend(
                    " ".join([m.text, *(c.arguments for c in m.calls)]) for m in own
                )
            talk.by_user.append(message.said)
            talk.by_anyone.append(message.said)
            replies = []
            if len(talk.by_user) == TURNS:
                break
        return talk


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
    if (picked := _by_position(fold(talk.by_user[0]), talk.options)) is not None:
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
        _require_said(passage, talk, day, guesses=guesses)
    for loaded in passage.loaded:
        if listing := listings.get(loaded.resource.declared):
            own_id = to_jsonable_python(loaded.resource.id_of(loaded.thing), fallback=str)
            chosen = next((each for each in listing.choices if each.id == own_id), None)
            if chosen and own_id is not None and len(listing.choices) > 1:
                _require_named(passage, talk, listing.choices, chosen)


def _require_named(passage: Passage, talk: Talk, choices: list[Choice], chosen: Choice) -> None:
    user, latest = passage.scope.user, fold(talk.by_user[0])
    if (picked := _by_position(latest, talk.options)) is not None:
        if picked == chosen.id:
            return
        raise Denial("invalid_arguments", f"The user picked the id {picked!r}. Send that.")
    # The new day or address that the user asks for doesn't say which one they want it for.
    ids = [each.id for each in passage.loaded]
    others = [
        value
        for value in passage.arguments.values()
        if value not in ids and not isinstance(value, list | dict)
    ]
    target = set(_clues(others)) - set(_clues(ids))
    clues = [set(_clues([each.label, each.shown])) for each in choices]
    shared = set.intersection(*clues)
    fitting = {n: each - shared - target for n, each in enumerate(clues)}

    own = choices.index(chosen)
    for text in talk.by_anyone:
        heard = set(_clues(text)) | {
            day for m in find_days(text, user.today()) for day in m.readings
        }
        hits = {n: found for n, each in fitting.items() if (found := each & heard)}
        best = [n for n in hits if not any(hits[n] < other for other in hits.values())]
        distinct = own in best and not any(n != own and hits[n] == hits[own] for n in best)
        if distinct and (len(best) == 1 or text in talk.by_user):
            return
        words = fold(text) if text in talk.by_user[:2] else ""
        if (not best or own in best) and (_SEVERAL.search(words) or re.search(_ORDINAL, words)):
            return
        if best and own not in best:
            break
        if best:
            fitting = {n: fitting[n] for n in best}
            if text not in talk.by_user:
                break  # All of these came up since; an older mention no longer settles it.
    options = [choices[n] for n in fitting][:MAX_OPTIONS]
    lines = [f"{n}. {visible(each.label)}" for n, each in enumerate(options, 1)]
    raise Question("\n".join([say(user, "which"), *lines]), [each.id for each in options])


def _by_position(message: str, options: list[Any]) -> Any:
    """The id that "2" or "la segunda" picks from the list that we showed."""
    if number := re.fullmatch(
        r"\W*(?:(?:the|el|la|number|numero|option|opcion) )*(\d\d?)\W*", message
    ):
        position = int(number[1])
    elif ordinal := re.search(_ORDINAL, message):
        position = ordinal.lastindex if ordinal.lastindex and ordinal.lastindex < 4 else 0
    else:
        return None
    return options[position - 1] if 0 < position <= len(options) else None


def _clues(value: Any) -> Iterator[str | date]:
    """The words and days by which something could be told from its fellows."""
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _clues(each)
        return
    text = fold(str(value))
    for found in _DATE.findall(text):
        yield from (day for mention in find_days(found, date.min) for day in mention.readings)
    if isinstance(value, int) and value < 10:
        return  # A count or a version, and as likely the day of the month or the user's quantity.
    for word in _WORDS.findall(_DATE.sub(" ", text)):
        if any(map(str.isdigit, word)):
            yield word.replace("-", "")
            yield from (digits for digits in re.findall(r"\d{3,}", word))
        elif len(word) > 2 and word not in _COMMON and not _is_command(word):
            yield word.removesuffix("s").removesuffix("e")


def _is_command(word: str) -> bool:
    """A delivery note that says "move this one" mustn't match the user's "move it"."""
    known = look_up(word)
    return bool(
        known and known.actions & {"move", "change", "cancel"} and "participle" not in known.forms
    )


def _require_said(passage: Passage, talk: Talk, day: date, *, guesses: bool) -> None:
    user = passage.scope.user
    for text in talk.by_user:
        mentions = find_days(text, user.today())
        if any(mention.readings == [day] for mention in mentions):
            return
        doubtful = next((m for m in mentions if day in m.readings), None)
        if doubtful and text is talk.by_user[0]:
            first, second = (readable(each, user, {}) for each in doubtful.readings[:2])
            raise Question(say(user, "which_reading", first, second))
        if doubtful or (mentions and not guesses):
            return  # They have answered since, or a capable model has worked it out.
        if mentions:
            words = " or ".join(repr(mention.words) for mention in mentions)
            raise Denial(
                "invalid_arguments", f"The user said {words}. Send those words as the day."
            )
        if leaves_open(text):
            break
    else:
        if not guesses:
            return
    raise Question(say(user, "which_day"))
