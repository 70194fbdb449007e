"""Whether a message is plainly about something other than a tool.

Made to choose, a small model takes the nearest tool even for a request that none of them serves.
"""

import re
from collections.abc import Iterable

from recado.chat.review.asked import Asked
from recado.chat.review.lexicon import WORDS, lexicon, look_up, stems_of
from recado.messages import ToolSpec
from recado.text import fold, word_set

_BEFORE_NOUNS = word_set("a an the my this that last el la un una mi de")
_ORDER = re.compile(
    r"\W*(?:(?:hi|hello|hola|please|pls|por favor|(?:can|could|would|will) you)\W+)*"
    r"(?P<verb>\w+?)(?:me|nos)?(?<!an) "  # "Entregan los sábados" is a question.
    r"(?:me|my|us|the|an?|it|this|that|some|el|la|los|las|una?|mis?|otr[oa])\b"
)
_FOR_ME = re.compile(r" ?me (?:an?|una?) ")  # Whatever the verb, this asks for something new.
_REPORTING = {"past", "participle", "noun", "i", "we", "it"}


def is_elsewhere(message: str, spec: ToolSpec, labels: Iterable[str]) -> bool:
    """It asks only for other actions, or names only other things. Unknown words say nothing."""
    known, words = lexicon(), WORDS.findall(message.lower())
    own = _done_by(spec)
    akin = own.union(*(known.kin.get(each, ()) for each in own))
    if own and (asked := _asked_for(message)) and asked.isdisjoint(akin):
        return True
    about = stems_of(WORDS.findall(fold(" ".join([spec.name, spec.description, *labels]))))
    things = {known.things.get(fold(word)) for word in words} - {None, "date", "order", "item"}
    return bool(things) and about.isdisjoint(stems_of(filter(_is_present, words)))


def _is_present(word: str) -> bool:
    """In "I've moved house" nothing is to be moved."""
    verb = look_up(word)
    return verb is None or not verb.forms <= {"past", "participle"}


def orders_something_else(message: str, specs: Iterable[ToolSpec]) -> bool:
    """Whether it opens with a plain order, as "send me a coupon" does, that no tool is for."""
    order = _ORDER.match(message.lower())
    if order is None or not Asked(message).is_request:
        return False
    asked = _asked_for(order["verb"])
    is_plain = asked or _FOR_ME.match(message.lower(), order.end("verb"))
    return bool(is_plain) and all(asked.isdisjoint(_done_by(spec)) for spec in specs)


def _done_by(spec: ToolSpec) -> set[str]:
    return _asked_for(spec.name.partition("_")[0]) or _asked_for(spec.description)


def _asked_for(text: str) -> set[str]:
    """The action in "order it", but not in "my order" or "I ordered"."""
    words = re.findall(r"[^\W\d_]+", text.lower())
    verbs = (
        look_up(word)
        for before, word in zip(["", *words], words, strict=False)
        if before not in _BEFORE_NOUNS
    )
    return {each for verb in verbs if verb and verb.forms - _REPORTING for each in verb.actions}
