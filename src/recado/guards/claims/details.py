"""Whether the days and figures in a claim agree with what supports it."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from recado.guards.claims.facts import Facts, number_in
from recado.lang import Language
from recado.lang.days import find_days
from recado.user import User


def days_agree(words: list[str], support: Sequence[Facts], language: Language, user: User) -> bool:
    """One of its days is enough, since "from Monday to Tuesday" names the old one too."""
    if not (days := {day for each in support for day in each.days}):
        return True
    names, weekdays = language.days, {day.weekday() for day in days}
    agreeing = [names.weekdays[word] in weekdays for word in words if word in names.weekdays]
    if not names.months.keys().isdisjoint(words):
        held = {(day.month, day.day) for day in days}
        mentions = find_days(" ".join(words), user)
        agreeing += [any((d.month, d.day) in held for d in each.readings) for each in mentions]
    return any(agreeing) or not agreeing


def recalls_a_day(words: list[str], facts: Facts, language: Language, user: User) -> bool:
    """Whether it names a past day that the facts hold, by its month and its number or year."""
    today = user.today()
    past = [day for day in facts.days if day < today]
    months = set(map(language.days.months.get, words)) if past else set()
    return any(
        it.month in months and (str(it.day) in words or str(it.year) in words) for it in past
    )


def figures_in(words: Sequence[str], language: Language) -> set[str]:
    """Numbers and codes. Spelled out, only the small ones count, and "one" is too often none."""
    spelled = enumerate(language.words["numbers"].entries[2:6], 2)
    # "The two visits" are known ones, and no amount that was asked for.
    counts = {
        word
        for before, word in pairwise(["", *words])
        if before not in language.words["determiners"] or before in language.words["prepositions"]
    }
    found = {str(number) for number, (word,) in spelled if word in counts}
    codes = [word for word in words if word[-1].isdigit() and not word[0].isdigit()]
    return found.union(filter(None, map(number_in, words)), codes)


def figures_of(facts: Iterable[Facts]) -> set[str]:
    return {figure for each in facts for figure in each.numbers | each.values}
