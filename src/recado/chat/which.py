"""Whether the conversation singles out the resource that the model picked."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import date
from typing import Any

from recado.actions.gate import Denial, PreparedCall
from recado.chat.choices import Choice
from recado.chat.review.lexicon import lexicon, look_up
from recado.chat.talk import Question, Talk
from recado.text import fold, visible, word_set
from recado.tools.calendar import WEEKDAYS, find_days
from recado.words import say

MAX_OPTIONS = 10
Clue = str | date | int  # A word, a day, or a weekday.

_WORDS = re.compile(r"[^\W_]+(?:-[^\W_]*\d[^\W_]*)*")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_COMMON = word_set(
    "the and for with from that this you your not please are was has have can por para con del los "
    "las una que mis sus favor este esta true false none"
)
_SEVERAL = re.compile(
    r"\b(?:both|everything|all (?:of )?(?:my|the|them|three)|(?:each|every|other) one|them all"
    r"|(?:move|cancel|change|reschedule|refund|delete|pay) (?:them|all)|amb[oa]s"
    r"|tod[oa]s (?:l[oa]s|mis)|tod[oa]s?\W*$|(?:los|las) (?:dos|tres)|(?:el|la) otr[oa])\b"
)
_ORDINAL = re.compile(
    r"\b(?:the|el|la|my|mi) (?:(?P<n1>first|primer[oa]?)|(?P<n2>second|segund[oa])"
    r"|(?P<n3>third|tercer[oa]?)|last|latest|newest|oldest|earliest|most recent|next|ultim[oa]"
    r"|proxim[oa]|mas (?:reciente|nuev[oa]|viej[oa]|antigu[oa]))\b ?(?P<noun>\w*)"
)
_EXCLUDES = re.compile(
    r"\b(?:(?:not|but|than|instead of|no|ni|menos) (?:the|my|el|la|mi)"
    r"|other|another|except|otr[oa]|salvo)\b"
)
# What may follow an ordinal that picks one: "the first one", but not "my first time".
_PICKED = word_set("one option opcion to for please a al para por de")


def require_named(passage: PreparedCall, talk: Talk, choices: list[Choice], chosen: Choice) -> None:
    """Looks back through the talk for the latest mention that tells the choices apart."""
    if (picked := by_position(talk)) is not None:
        if picked != chosen.id:
            raise Denial("invalid_arguments", f"The user picked the id {picked!r}. Send that.")
        return
    own, fitting = choices.index(chosen), _telling_clues(passage, choices)
    today, kinds = passage.scope.user.today(), {fold(each.resource.name) for each in passage.loaded}
    for text in talk.by_anyone:
        heard, from_user = _heard(text, today), text in talk.by_user
        hits = {n: found for n, clues in fitting.items() if (found := clues & heard)}
        best = [n for n in hits if not any(hits[n] < other for other in hits.values())]
        if best and own not in best:
            break
        # A user who names two wants both. An assistant that names two has only listed them.
        distinct = own in best and list(hits.values()).count(hits[own]) == 1
        if distinct and (len(best) == 1 or from_user):
            return
        if text in talk.by_user[:2] and _picks_without_naming(fold(text), kinds):
            return
        if best:
            fitting = {n: fitting[n] for n in best}
            if not from_user:
                break
    options = [choices[n] for n in fitting][:MAX_OPTIONS]
    lines = [say(passage.scope.user, "which"), *_numbered(options)]
    raise Question("\n".join(lines), [each.id for each in options])


def named_alone(talk: Talk, choices: list[Choice]) -> Choice | None:
    """The one choice whose id or label was mentioned last, unless that was to rule it out."""
    names = [set(_clues([str(each.id), each.label])) for each in choices]
    shared = set.intersection(*names) if names else set()
    for text in talk.by_anyone:
        plain = fold(text)
        if _EXCLUDES.search(plain) or _SEVERAL.search(plain) or _ORDINAL.search(plain):
            return None
        heard = set(_clues(text)) - shared
        if named := [each for each, own in zip(choices, names, strict=True) if own & heard]:
            return named[0] if len(named) == 1 and named[0].id is not None else None
    return None


def share_a_clue(one: Any, other: Any) -> bool:
    return not set(_clues(one)).isdisjoint(_clues(other))


def by_position(talk: Talk) -> Any:
    """The id that "2" or "la segunda" picks from the list that we showed."""
    message, position = fold(talk.by_user[0]), 0
    if number := re.fullmatch(r"\W*(?:(?:the|el|la|n\w*|opc?\w+) )*(\d\d?)\W*", message):
        position = int(number[1])
    elif ordinal := _ORDINAL.search(message):
        position = next((n for n in (1, 2, 3) if ordinal[f"n{n}"]), 0)
    return talk.options[position - 1] if 0 < position <= len(talk.options) else None


def _picks_without_naming(message: str, kinds: set[str]) -> bool:
    """The model can tell "both" or "my last order" better than code can."""
    nouns = [each["noun"] for each in _ORDINAL.finditer(message)]
    counted = any(not n or n in _PICKED or n in kinds or _is_a_thing(n) for n in nouns)
    return counted or _SEVERAL.search(message) is not None


def _is_a_thing(noun: str) -> bool:
    return lexicon().things.get(noun, "date") != "date"


def _telling_clues(passage: PreparedCall, choices: list[Choice]) -> dict[int, set[Clue]]:
    """Less what all share, and less the new day or address, which doesn't say whose it is to be."""
    ids = [each.id for each in passage.loaded]
    wanted = [v for v in passage.arguments.values() if not isinstance(v, list | dict)]
    target = set(_clues([str(value) for value in wanted if value not in ids]))
    clues = [set(_clues([str(each.id), each.label, each.shown])) for each in choices]
    untelling = set.intersection(*clues) | target
    return {n: each - untelling for n, each in enumerate(clues)}


def _heard(text: str, today: date) -> set[Clue]:
    heard = set(_clues(text))
    for mention in find_days(text, today):
        if mention.words not in WEEKDAYS:  # "The Tuesday one" may be any Tuesday's.
            heard.update(mention.readings)
    return heard


def _clues(value: Any) -> Iterator[Clue]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _clues(each)
        return
    if isinstance(value, int) and value < 10:
        return  # A count or a version, and as likely the day of the month or the user's quantity.
    text = fold(str(value))
    for found in _DATE.findall(text):
        for day in (day for mention in find_days(found, date.min) for day in mention.readings):
            yield from (day, day.weekday())
    for word in _WORDS.findall(_DATE.sub(" ", text)):
        if word in WEEKDAYS:
            yield WEEKDAYS[word]
        elif any(map(str.isdigit, word)):
            yield from (word.replace("-", ""), *re.findall(r"\d{3,}", word))
        elif len(word) > 2 and word not in _COMMON and not _is_command(word):
            yield word.removesuffix("s").removesuffix("e")


def _is_command(word: str) -> bool:
    """A delivery note that says "move this one" mustn't match the user's "move it"."""
    known = look_up(word)
    if known is None or "participle" in known.forms:
        return False
    return not known.actions.isdisjoint({"move", "change", "cancel"})


def _numbered(options: list[Choice]) -> list[str]:
    """Options that share a label get their details too."""
    labels = Counter(each.label for each in options)
    lines = []
    for number, each in enumerate(options, 1):
        details = each.shown.values() if isinstance(each.shown, dict) else [each.id]
        own = [
            str(v) for v in details if v and isinstance(v, str | int) and str(v) not in each.label
        ]
        suffix = f" ({', '.join(own[:4])[:120]})" if labels[each.label] > 1 else ""
        lines.append(f"{number}. {visible(each.label + suffix)}")
    return lines
