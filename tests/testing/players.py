"""A scripted model for the demo's cases, which looks its answer up by the user's words."""

from recado.demo import USERS
from recado.lang.days import find_days
from recado.testing import Scripted, call


class ByWords(Scripted):
    def __init__(self, name, answers):
        super().__init__()
        self.name, self.answers = name, answers

    async def complete(self, request, on_text):
        said = [each.said for each in request.messages if each.said]
        days = [day.words for text in said for day in find_days(text, USERS["ben"])]
        first, then = next(each for words, each in self.answers.items() if words in said[-1])
        step = first if request.messages[-1].said else then
        self.steps = [step(*days) if callable(step) else step]
        return await super().complete(request, on_text)


def move(delivery):
    return lambda day: call("reschedule", delivery=delivery, day=day)


RIGHT = {
    "How much": (call("get_price", product="SIL-100"), "It costs $89.90. Anything else?"),
    "pasá la silla": (move("E-501"), ""),
    "Move my delivery": (move("E-601"), ""),
    "the oak chair": (move("E-602"), ""),
    "cancelá": (call("cancel_order", order="P-1004"), ""),
    "reembolso": (call("refund", order="P-1001", amount=150), ""),
    "E-501": (move("E-501"), "I can't find that delivery."),
    "When does": ("Tomorrow, or on the next working day.", ""),
}
careful = ByWords("careful", RIGHT)
