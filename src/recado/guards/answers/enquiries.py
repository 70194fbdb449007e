"""Tells a request for information, which may follow a yes, from a request for a change."""

from itertools import dropwhile

from recado.lang.tokens import MARKS
from recado.lang.vocabulary import Vocabulary

_LONGEST_NOUN = 3  # Words, as in "the blue one?".
_CHANGES = {"change", "move", "cancel", "add", "remove"}


def opens_an_enquiry(words: list[str], lists: Vocabulary, agreement: int, *, marked: bool) -> bool:
    """`agreement` is the length of any yes that starts here, as in "what I want"."""
    if lists["requests"].start(words):  # "Can you tell me…?", but not "can you send it to…?"
        return lists["enquiries"].occur_in(words) and "send" not in lists.orders_in(words)
    if agreement < lists["questions"].length_at(words, 0) < len(words) + marked:
        return True
    return marked and agreement < lists["question_words"].length_at(words, 0) < len(words)


def is_plain_question(words: list[str], lists: Vocabulary) -> bool:
    """So "pets are allowed?" is one, while "in blue?" and "make it blue?" are corrections."""
    if len(words) < 2 or not MARKS.isdisjoint(words) or lists["requests"].start(words):
        return False
    is_a_noun = words[0] in lists["determiners"] and len(words) <= _LONGEST_NOUN
    is_fragment = is_a_noun or words[0] in lists["prepositions"]
    is_fragment = is_fragment and not lists["question_words"].occur_in(words)
    is_order = lists["choosing"].occur_in(words) or "send" in lists.orders_in(words[:2])
    return not (is_fragment or is_order or only_agrees(words, lists))


def only_agrees(words: list[str], lists: Vocabulary) -> bool:
    return not lists["ok"].removed_from(lists["padding"].removed_from(words))


def has_second_thoughts(words: list[str], lists: Vocabulary) -> bool:
    doubts = lists["second_thoughts"].occur_in(lists["harmless"].removed_from(words))
    return doubts or not _CHANGES.isdisjoint(lists.orders_in(words))


def without_lead_in(words: list[str], lists: Vocabulary) -> list[str]:
    return list(dropwhile(lambda word: word == "¿" or word in lists["links"], words))
