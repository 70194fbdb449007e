"""Tells a harmless remark or question beside a yes from one that takes the yes back."""

from math import inf

from recado.guards.answers.parts import HELD, Parts
from recado.lang import Language
from recado.lang.tokens import plain

# The most that a clause may score, in log odds of an objection. A question that opens as requests
# for information do is harmless until shown otherwise. A remark must be shown to be harmless.
_MOST_FOR_QUESTION, _MOST_FOR_REMARK = 0.0, -1.0
_UNKNOWN_WORD = 0.5  # What each adds to a remark's score, since it may be a value.
_LONGEST_FRAGMENT = 4  # Words, as in "to my work address".


def are_harmless(parts: Parts, language: Language) -> bool:
    if not (parts.questions or parts.remarks):
        return True
    # "OK" may only mean "I have heard you", and a remark doesn't show that it means more.
    is_firm = not parts.kinds.isdisjoint({"yes", "order"})
    return all(
        language.objections.score(each) < _MOST_FOR_QUESTION for each in parts.questions
    ) and all(
        (is_firm or each[-1] == "?") and _score(each, language) < _MOST_FOR_REMARK
        for each in parts.remarks
    )


def _score(remark: list[str], language: Language) -> float:
    lists, detector = language.words, language.objections
    words = lists["harmless"].removed_from(list(map(plain, remark)))
    is_question = remark[-1] == "?"
    is_fragment = lists["prepositions"].start(words) and len(words) <= _LONGEST_FRAGMENT
    is_a_value = is_fragment and HELD not in words and not lists["at_ease"].occur_in(words)
    if not is_question and (is_a_value or lists["conditions"].start(words)):
        return inf
    score, before = detector.score(remark), ""
    for token in remark:
        if not detector.knows(token):
            if before in lists["prepositions"] and not is_question:
                return inf  # As in "for Marta" and "in teal".
            score += _UNKNOWN_WORD
        if plain(token) in lists["prepositions"] or plain(token) not in lists["determiners"]:
            before = plain(token)
    return score
