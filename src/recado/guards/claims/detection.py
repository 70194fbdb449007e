"""Finds the sentences that report a completed action, and what each reports."""

from dataclasses import dataclass
from itertools import pairwise

from recado.lang import Language
from recado.lang.tokens import MARKS, plain

_CLAUSE_STARTS = frozenset(",;:—–¿")


@dataclass(frozen=True, slots=True)
class Claim:
    words: list[str]
    stems: set[str]  # With the name of each thing that it mentions.
    actions: list[frozenset[str]]  # For each action that it reports, what its word can mean.
    is_own: bool  # The speaker says that they did it.


def asserted(tokens: list[str], language: Language) -> list[str]:
    """A sentence less what it only asks, supposes or denies. The word that shows this stays."""
    lists, words = language.words, list(map(plain, tokens))
    hidden: set[int] = set()
    if "?" in words:
        end = words.index("?")
        starts = [place for place in range(end) if words[place] in _CLAUSE_STARTS]
        hidden.update(range(words.index("¿") if "¿" in words else max(starts, default=0), end))
    for name in ("conditions", "negations"):
        for span in lists[name].spans(words):
            means_yes = words[span.start] in lists["yes_or_if"] and not tokens[span.start].isascii()
            if means_yes or lists["harmless"].length_at(words, span.start):
                continue
            for place in range(span.stop, len(words)):
                goes_on = name == "negations" and lists["conjunctions"].length_at(words, place)
                if words[place] in MARKS or goes_on:
                    break
                hidden.add(place)
    return [each for place, each in enumerate(tokens) if place not in hidden] if hidden else tokens


def claim_of(tokens: list[str], language: Language) -> Claim:
    lists, words = language.words, list(map(plain, tokens))
    verbs, nouns = [], []
    for before, word in pairwise(["", *words]):
        if known := lists.action_words.get(word):
            is_described = before in lists["determiners"]
            if known.forms & {"done", "own"} and not is_described:
                verbs.append(known)
            elif word not in lists.things and ("noun" in known.forms or is_described):
                nouns.append(known)
    is_own = lists["speaker"].occur_in(words) or any(
        "own" in lists.action_words[word].forms and not token.isascii()
        for token, word in zip(tokens, words, strict=True)
        if word in lists.action_words
    )
    # With a vague verb, as in "the refund has been processed", the noun tells what was done.
    actions = [each.actions for each in verbs or nouns[:1]]
    return Claim(words, lists.stems_of(words), actions, is_own)
