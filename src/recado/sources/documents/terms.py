"""The terms under which text is indexed and looked up: the same in Spanish and English."""

import re
import threading
from functools import lru_cache

from snowballstemmer import stemmer  # type: ignore[import-untyped]

from recado.text import fold, word_set

_WORDS = re.compile(r"[^\W_]+")
_RAISED = re.compile("(?<=[0-9])(?=[⁰¹²³⁴-⁹¼-¾])")  # Folding would make 251 of 25¹.
# What questions are made of, and says nothing of their subject.
_FILLER = word_set(
    "a about am an and any are as at be been but by can could did do does for from had has have "
    "how i if in is it its m many me much my of on or our s should so t that the their them there "
    "they this to was we were what when where which who why will with would you your "
    "al algo como con cual cuales cuando cuanta cuantas cuanto cuantos de del donde el ella en es "
    "esa ese eso esta estan este esto ha hay la las le les lo los mi mis nos o para pero por puede "
    "pueden puedo que quien se ser si son su sus te tengo tiene tienen tu tus un una unas unos y yo"
)
_STEMMERS = stemmer("spanish"), stemmer("english")
for _each in _STEMMERS:
    _each.maxCacheSize = 0  # Behind our own cache, theirs doubles the time.
_STEMMING = threading.Lock()  # A stemmer has state.


def indexed(text: str) -> str:
    return " ".join(map(_stem, _words(text)))


def sought(query: str) -> list[str]:
    words = _words(query)
    telling = [word for word in words if word not in _FILLER]
    return list(dict.fromkeys(map(_stem, telling or words)))


def _words(text: str) -> list[str]:
    return _WORDS.findall(fold(text if text.isascii() else _RAISED.sub(" ", text)))


@lru_cache(maxsize=2**17)
def _stem(word: str) -> str:
    """Cut by whichever language cuts more, until neither does. So no language is guessed."""
    while 3 < len(word) < 40:
        with _STEMMING:
            stem: str = min((each.stemWord(word) for each in _STEMMERS), key=len)
        if stem == word or len(stem) < 3:
            break
        word = stem
    return word
