"""Decides what a message does to a pending proposal. The model is never evidence of consent."""

from itertools import product, takewhile

from recado.chat.guard import Answer, Decision, Guard
from recado.guards.answers import MAX_SIZE, Reading, ShownValues, read_answer
from recado.lang import language_in
from recado.lang.tokens import MARKS, plain, tokens_in, words_in

_TOLD = {
    "yes": Reading(agrees=True, is_firm=True),
    "no": Reading(rejects=True),
    "approve": Reading(agrees=True, is_firm=True, is_explicit=True),
}


class Consent(Guard):
    def on_answer(self, answer: Answer) -> Decision:
        results = (each.text for each in answer.messages if each.role == "tool")
        values = ShownValues(answer.proposals, answer.user, results)
        reading = _as_told(answer) or read_answer(answer.text, answer.user, values)
        if len(answer.proposals) > 1 and (rest := _without_all_of_them(answer)) is not None:
            to_all = read_answer(rest, answer.user, values)
            reading = to_all if to_all.agrees else reading
        if answer.proposals:
            return _decide(reading, answer)
        # With nothing to decide, a plain yes or no is only told how things stand.
        if reading.says_more or answer.model_asked:
            return "supersede"
        return "approve" if reading.is_firm else "reject" if reading.rejects else "supersede"


def _as_told(answer: Answer) -> Reading | None:
    """The application's own words for yes, no and approve, in a language that Recado may lack."""
    typed = [word for word in words_in(answer.text) if word not in (".", "!")]
    for name, reading in _TOLD.items():
        if (own := answer.phrases.own(answer.user, name)) and typed == words_in(own):
            return reading
    return None


def _without_all_of_them(answer: Answer) -> str | None:
    """The message less words such as "to both". Alone they are a yes.

    They must fit the number of proposals, and have a clause to themselves and a yes: "that's all"
    and "all right" mean something else.
    """
    tokens = tokens_in(answer.text) if len(answer.text) <= MAX_SIZE else []
    language, count = language_in(tokens, answer.user, "consent"), str(len(answer.proposals))
    lists, words = language.words, [*map(plain, tokens)]
    phrases = {each[1:] if each[0] == count else each for each in lists["all_of_them"].entries}
    for start, phrase in product(range(len(words)), sorted(phrases, key=len, reverse=True)):
        if tuple(words[start : (end := start + len(phrase))]) != phrase:
            continue
        before = [*takewhile(lambda word: word not in MARKS, reversed(words[:start]))][::-1]
        for name in ("approve", "yes", "ok", "polite"):
            before = lists[name].removed_from(before)
        after = [*takewhile(lambda word: word not in MARKS, words[end:])]
        if not (before or lists["polite"].removed_from(after)):
            rest = [*tokens[:start], *tokens[end:]]
            said = lists["polite"].removed_from([plain(it) for it in rest if it not in MARKS])
            return " ".join(rest if said else [language.phrases["yes"], *rest])
    return None


def _decide(reading: Reading, answer: Answer) -> Decision:
    if reading.is_explicit:
        return "approve"
    if reading.rejects:
        return "supersede" if answer.model_asked else "reject"
    if reading.agrees:
        if answer.model_asked:
            return "keep"  # It may be a yes to the model's question.
        if answer.shown_again and not reading.is_firm:
            return "keep" if reading.says_more else "remind"
        if not reading.says_more:
            return "approve"
        previous = next((each.said for each in reversed(answer.messages) if each.said), None)
        # "OK, cancel the lamp" may be the very request that led to the proposal, sent twice.
        return "keep" if answer.text == previous else "approve_if_repeated"
    if answer.shown_again and reading.acknowledges:
        return "remind"
    return "keep" if reading.asks else "supersede"
