"""Decides what a message does to a pending proposal. The model is never evidence of consent."""

from recado.chat.guard import Answer, Decision, Guard
from recado.guards.answers import MAX_SIZE, Reading, ShownValues, read_answer
from recado.lang import language_in
from recado.lang.tokens import MARKS, plain, tokens_in


class Consent(Guard):
    def on_answer(self, answer: Answer) -> Decision:
        results = (each.text for each in answer.messages if each.role == "tool")
        values = ShownValues(answer.proposals, answer.user, results)
        reading = read_answer(answer.text, answer.user, values)
        if len(answer.proposals) > 1 and (rest := _without_all_of_them(answer)) is not None:
            to_all = read_answer(rest, answer.user, values)
            reading = to_all if to_all.agrees else reading
        if answer.proposals:
            return _decide(reading, answer)
        # With nothing to decide, a plain yes or no is only told how things stand.
        if reading.says_more or answer.model_asked:
            return "supersede"
        return "approve" if reading.is_firm else "reject" if reading.rejects else "supersede"


def _without_all_of_them(answer: Answer) -> str | None:
    """The message less words such as "to both", if they fit the count. Alone, they are a yes."""
    tokens = tokens_in(answer.text) if len(answer.text) <= MAX_SIZE else []
    language, words = language_in(tokens, answer.user, "consent"), [*map(plain, tokens)]
    count = str(len(answer.proposals))
    entries = (each[each[0] == count :] for each in language.words["all_of_them"].entries)
    for entry in sorted((each for each in entries if not each[0].isdigit()), key=len, reverse=True):
        for start in range(len(words)):
            if tuple(words[start : start + len(entry)]) == entry:
                rest = [*tokens[:start], *tokens[start + len(entry) :]]
                bare = [plain(each) for each in rest if each not in MARKS]
                is_alone = not language.words["polite"].removed_from(bare)
                return " ".join([language.phrases["yes"]] * is_alone + rest)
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
