"""Cutting text into words and marks, in any language that puts spaces between its words."""

import re
import unicodedata
from collections.abc import Callable, Hashable
from typing import TypeVar

from recado.text import fold

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
LONGEST_WORD = 40
MARKS = frozenset(".,;:!?¿¡…()—–\n")
# A word or a figure; a mark that parts clauses; an emoji. "We've" is one word, "l'adresse" two.
_TOKEN = re.compile(
    rf"[^\W_]{{1,{LONGEST_WORD}}}(?:'[^\W\d_]{{1,2}}\b|(?<=\d)(?:[.,:]\d{{1,9}}){{1,4}})?"
    r"|[.,;:!?¿¡…()—–\n~\u203c\u2049\u2190-\u2bff\U0001f300-\U0001f3fa\U0001f400-\U0001faff]"
)
_INVISIBLE = dict.fromkeys([0xAD, *range(0x200B, 0x2010), 0x2060, 0xFEFF], "")
_PLAINER = _INVISIBLE | {ord("’"): "'", ord("？"): "?", ord("؟"): "?"}


class Memo(dict[K, V]):
    """A function's results. Looking one up is a C call, and there are never very many."""

    def __init__(self, function: Callable[[K], V], size: int = 20_000) -> None:
        self._function, self._size = function, size

    def __missing__(self, key: K) -> V:
        if len(self) >= self._size:
            self.clear()
        value = self[key] = self._function(key)
        return value


plain = Memo(fold).__getitem__


def tokens_in(text: str) -> list[str]:
    """In lower case, with their accents, which tell "cancelé" from "cancele"."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_PLAINER))
    return _TOKEN.findall(text.lower())


def words_in(text: str) -> list[str]:
    """The tokens without their accents, as lists of words are matched."""
    return _TOKEN.findall(fold(text))


def _stem(word: str) -> str:
    """Enough of a folded word to match its plural, and often its twin in a related language."""
    return (word.removesuffix("s").rstrip("aeio")[:6] or word) if word.isalpha() else word


stem = Memo(_stem).__getitem__
