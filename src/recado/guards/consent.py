"""Decides what a message does to a pending proposal. The model is never evidence of consent."""

from recado.chat.guard import Answer, Decision, Guard
from recado.guards.answers import Reading, ShownValues, read_answer


class Consent(Guard):
    def on_answer(self, answer: Answer) -> Decision:
        results = (each.text for each in answer.messages if each.role == "tool")
        values = ShownValues(answer.proposals, answer.user, results)
        reading = read_answer(answer.text, answer.user, values)
        if answer.proposals:
            return _decide(reading, answer)
        # With nothing to decide, a plain yes or no is only told how things stand.
        if reading.says_more or answer.model_asked:
            return "supersede"
        return "approve" if reading.is_firm else "reject" if reading.rejects else "supersede"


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
