"""Tells a harmless remark or question beside a yes from one that takes the yes back."""

from math import inf

from recado.guards.answers.parts import HELD, Parts
from recado.lang import Language
from recado.lang.tokens import plain

# The most that a clause may score, in log odds of an objection. All are under zero, because a
# clause must be shown to be harmless.
_MOST_FOR_QUESTION, _MOST_FOR_WISH, _MOST_FOR_REMARK = -1.0, -3.0, -3.5
_UNKNOWN_WORD = 0.5  # What each adds to the score, since it may be a value.
_LONGEST_FRAGMENT = 4  # Words, as in "to my work address".


def are_harmless(parts: Parts, language: Language) -> bool:
    if not (parts.questions or parts.remarks):
        return True
    # "OK" may only mean "I have heard you", and a remark doesn't show that it means more.
    is_firm = not parts.kinds.isdisjoint({"yes", "order"})
    return all(_is_harmless_question(each, language) for each in parts.questions) and all(
        (is_firm or each[-1] == "?") and _score(each, language) < _MOST_FOR_REMARK
        for each in parts.remarks
    )


def _is_harmless_question(question: list[str], language: Language) -> bool:
    """One about the evening, or about blue, may well be a wish for it."""
    may_wish = language.words["attributes"].occur_in(list(map(plain, question)))
    most = _MOST_FOR_WISH if may_wish else _MOST_FOR_QUESTION
    return _score(question, language) < most


def _score(remark: list[str], language: Language) -> float:
    detector = language.objections
    if remark[-1] != "?" and _may_give_terms(remark, language):
        return inf
    unknown = [each for each in remark if not detector.knows(each)]
    return detector.score(remark) + _UNKNOWN_WORD * len(unknown)


def _may_give_terms(remark: list[str], language: Language) -> bool:
    """As "when it is free", "all the orders", "by post" and "it is for Marta" do."""
    lists = language.words
    words = lists["harmless"].removed_from(list(map(plain, remark)))
    is_fragment = lists["prepositions"].start(words) and len(words) <= _LONGEST_FRAGMENT
    is_a_value = (is_fragment and HELD not in words) or lists["several"].occur_in(words)
    if lists["conditions"].start(words) or (is_a_value and not lists["at_ease"].occur_in(words)):
        return True
    if len([*lists["wanting"].spans(words)]) > 1:  # Kind words around these outweigh nothing.
        return True
    kept = [it for it in words if it in lists["prepositions"] or it not in lists["determiners"]]
    return any(
        preposition in lists["prepositions"]
        and before not in lists["at_ease"]  # "Thanks for" may go on with anything.
        and not language.objections.knows(word)
        for before, preposition, word in zip(["", *kept], kept, kept[1:], strict=False)
    )
