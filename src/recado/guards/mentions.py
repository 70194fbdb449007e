"""The words and days by which a message can point at one of the user's records."""

import re
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any

from recado.actions.choices import Choice
from recado.lang import code_languages
from recado.lang.days import find_days
from recado.lang.tokens import MARKS, words_in
from recado.lang.utterance import Utterance
from recado.lang.vocabulary import Vocabulary
from recado.text import ISO_DAY, fold, iso_days_in
from recado.user import User

Clue = str | date | int  # A word, a day, or a weekday.
_WORDS = re.compile(r"[^\W_]+(?:-[^\W_]*\d[^\W_]*)*")
_CLAUSES = re.compile(r"[,;.!?](?:\s|$)|\n")
_COMMANDS = {"move", "change", "cancel"}
_ORDINALS = ("first", "second", "third")


def clues_in(value: Any, user: User) -> set[Clue]:
    """A delivery note that says "move this one" mustn't match the user's "move it"."""
    weekdays = ChainMap(*(each.days.weekdays for each in code_languages(user)))
    found = set(_clues(value, weekdays))
    for lists in (each.words for each in code_languages(user)):
        found -= lists["common"].first_words
        found -= {
            w for w in found if isinstance(w, str) and lists.actions_in([w], "order") & _COMMANDS
        }
    return {
        each.removesuffix("s").removesuffix("e") if isinstance(each, str) else each
        for each in found
    }


def heard_in(text: str, user: User) -> set[Clue]:
    heard = clues_in(text, user)
    for mention in find_days(text, user):
        # "The Tuesday one" may be any Tuesday's.
        heard.update(mention.readings if mention.weekday is None else [mention.weekday])
    return heard


def named_by(text: str, choices: Sequence[Choice], user: User) -> list[Choice]:
    """The choices whose id or label it mentions."""
    names = [clues_in([str(each.id), each.label], user) for each in choices]
    heard = clues_in(text, user) - (set.intersection(*names) if names else set())
    return [each for each, own in zip(choices, names, strict=True) if own & heard]


def picks_in(
    text: str, choices: Sequence[Choice], options: Sequence[Any], user: User
) -> tuple[list[Choice], list[Choice]]:
    """The choices that a message asks for, and those that it rules out.

    `options` are the ids in the numbered list that it answers. A name counts for more than a place.
    """
    lists, wanted, unwanted = Utterance(text, user).lists, [], []
    for clause in _CLAUSES.split(text):
        words = clause.split()
        spans = lists["excluding"].spans([fold(word) for word in words])
        start = next((span.start for span in spans), len(words))
        wanted.append(" ".join(words[:start]))
        unwanted.append(" ".join(words[start:]))

    def by_name(parts: list[str]) -> list[Choice]:
        return named_by(" ".join(parts), choices, user) if any(parts) else []

    def by_place(parts: list[str]) -> list[Choice]:
        places = {place for each in parts for place in _places_in(each, lists)} if options else ()
        ids = [options[place - 1] for place in places if 0 < place <= len(options)]
        return [each for each in choices if each.id in ids]

    return by_name(wanted) or by_place(wanted), by_name(unwanted) + by_place(unwanted)


def _places_in(text: str, lists: Vocabulary) -> list[int]:
    """The places in a numbered list that "2" or "la segunda" stands for."""
    words = [word for word in words_in(text) if word not in MARKS]
    rest = "".join(lists["option"].removed_from(words))
    if rest.isdecimal() and len(rest) < 3:
        return [int(rest)]
    return [place for place, name in enumerate(_ORDINALS, 1) if lists[name].occur_in(words)]


def picks_without_naming(message: Utterance) -> bool:
    """The model can tell "both" or "my last order" better than code can."""
    words, lists = message.words, message.lists
    spans = (
        span for name in (*_ORDINALS, "ranking", "several") for span in lists[name].spans(words)
    )
    return any(not lists["not_records"].start(words[span.stop :]) for span in spans)


def _clues(value: Any, weekdays: Mapping[str, int]) -> Iterator[Clue]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _clues(each, weekdays)
        return
    if isinstance(value, int) and value < 10:
        return  # A count or a version, and as likely the day of the month or the user's quantity.
    text = fold(str(value))
    for day in iso_days_in(text):
        yield from (day, day.weekday())
    for word in _WORDS.findall(ISO_DAY.sub(" ", text)):
        if word in weekdays:
            yield weekdays[word]
        elif any(map(str.isdigit, word)):
            yield from (word.replace("-", ""), *re.findall(r"\d{3,}", word))
        elif len(word) > 2:
            yield word
