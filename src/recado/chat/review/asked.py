"""What the user's message asks for. A claim is judged more strictly after a request."""

import re
from functools import cached_property
from itertools import pairwise

from recado.chat.review.facts import Facts, weekdays_in
from recado.chat.review.idioms import phrases
from recado.chat.review.lexicon import actions_of, look_up, lowered, per_word, stems_of
from recado.text import fold

_COUNTS = {
    word: str(number)
    for number, words in enumerate(
        ("two dos", "three tres", "four cuatro", "five cinco", "six seis"), 2
    )
    for word in words.split()
}
_TOKENS = re.compile(r"[^\W_]+(?:[.,:]\d+)*")
_ENCLITICS = re.compile(r"(?:me|nos|se|te)?(?:l[oae]s?)?$")
_WISHES = phrases("want|need|like|get|ocupo|quiero|quisiera|necesito|d[ae]me|pon(?:e|ga)?[mn]\\w+")
_POLITE_ORDER = phrases(
    r"(?:can|could|would|will) (?:you|we|i)|please|pod[er]\w+|pued\w+|favor|^\W*(?:me|nos) \w+[ae]s"
)
_TERSE = phrases(r"^\w+ (?:me|us|it) (?:in|to|for|on)", r"me l[oa]s? \w+[ae]s")  # "Fit me in?"
_ENQUIRY = phrases(
    "tell|show|list|know|see (?:my|the|if)|look|status|what|when|where|which|how|why|did|thanks?",
    "check(?![ -]?(?:me|us|in|out))",
    "(?:^|(?<=¿))(?:who|whose|quien(?:es)?)",
    r"dec[ií]me|dime|diga\w*|mostr\w+|muestr\w+|saber|ver|revis[ae]\w*|consult(?:ar|a mi)|estado",
    r"^como|cuando|donde|cual\w*|cuanto\w*|gracias|fijate|busc\w+|find|chec\w+me",
    r"^\W*(?:ok|okay|hi|hello|hola|great|perfect[oa]?|genial|and|y|so|\w{0,2})\W*$",
)
_UNMARKED = phrases(  # A question, with no mark.
    r"^\W*(?:do (?:you|they|i)|does|is|are|has|have (?:you|they|i)|was|were|hay|que (?:pasa|\w+s) )"
)
_HOW = phrases(r"^\W*(?:how|when do|what happens|como|que pasa|cuando se)")


class Asked:
    def __init__(self, message: str) -> None:
        self._message = message
        self._text = fold(message)

    @cached_property
    def _tokens(self) -> list[str]:
        return _TOKENS.findall(lowered(self._message))

    @cached_property
    def is_request(self) -> bool:
        """Whether it asks for something to be done, rather than told."""
        text = self._text
        if _ENQUIRY.search(text):
            return False
        if not ("?" in text or _UNMARKED.search(text)) or _TERSE.search(text):
            return True
        return bool(_POLITE_ORDER.search(text)) and self.names_an_action

    @cached_property
    def names_an_action(self) -> bool:
        """Also with pronouns joined on, as in "pasámelo". In "my request" the word is a noun."""
        pairs = pairwise(["", *self._tokens])
        words = (t for before, t in pairs if before != "my" or not _is_vague(t))
        return any(map(_is_an_order, words)) or bool(_WISHES.search(self._text))

    @cached_property
    def is_how(self) -> bool:
        return _HOW.search(self._text) is not None

    @cached_property
    def stems(self) -> frozenset[str]:
        return stems_of(self._tokens)

    @cached_property
    def actions(self) -> frozenset[str]:
        return actions_of(self._tokens)

    @cached_property
    def weekdays(self) -> set[int]:
        return weekdays_in(self._tokens)

    @cached_property
    def facts(self) -> Facts:
        return Facts(in_figures(self._tokens))


@per_word
def _is_an_order(token: str) -> bool:
    verbs = filter(None, (look_up(token), look_up(_ENCLITICS.sub("", fold(token[:30])))))
    return any(v.sense in ("action", "vague") and v.forms - {"participle", "noun"} for v in verbs)


def _is_vague(token: str) -> bool:
    word = look_up(token)
    return word is not None and word.sense == "vague"


def in_figures(tokens: list[str]) -> list[str]:
    return [_COUNTS.get(each, each) for each in tokens]
