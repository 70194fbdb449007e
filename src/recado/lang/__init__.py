"""Languages. Each is a folder of data beside this file, and no Python holds a language's words.

    phrases.toml  what Recado says
    words.toml    the words that it reads
    days.toml     the words for days and times
    *.bin         the weights of its three detectors, which `make train` writes

A file is read when it is first needed.
"""

import tomllib
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from recado.lang.detector import Detector
from recado.lang.vocabulary import Vocabulary
from recado.user import User

if TYPE_CHECKING:
    from recado.lang.day_reader import DayReader

_ROOT = Path(__file__).parent
FALLBACK = "en"


class Language:
    def __init__(self, code: str) -> None:
        self.code = code
        self.folder = _ROOT / code

    @cached_property
    def phrases(self) -> dict[str, str]:
        return self._table("phrases.toml")

    @cached_property
    def words(self) -> Vocabulary:
        return Vocabulary(**self._table("words.toml"))

    @cached_property
    def days(self) -> "DayReader":
        from recado.lang.day_reader import DayReader

        return DayReader(self.code, self._table("days.toml"))

    @cached_property
    def claims(self) -> Detector:
        """Scores above zero a sentence that reports a completed action."""
        return self._detector("claims.bin", self.words.kind_of)

    @cached_property
    def consent(self) -> Detector:
        """Scores above zero a message that agrees to a proposal as it stands."""
        return self._detector("consent.bin", self.words.kind_of)

    @cached_property
    def objections(self) -> Detector:
        """Scores above zero a clause that changes, conditions or postpones the yes beside it."""
        return self._detector("objections.bin", self.words.tone_of)

    def _detector(self, name: str, kind_of: Callable[[str], str]) -> Detector:
        return Detector.load(self.folder / name, kind_of, self.words.ending_of)

    def _table(self, name: str) -> dict[str, Any]:
        return tomllib.loads((self.folder / name).read_text("utf-8"))


@cache
def languages(having: str = "phrases.toml") -> dict[str, Language]:
    codes = sorted(path.parent.name for path in _ROOT.glob(f"*/{having}"))
    return {code: _language(code) for code in codes}


_language = cache(Language)


def language_of(user: User) -> Language:
    """The language of the user's locale, or English if Recado lacks that one."""
    known = languages()
    return known.get(user.conventions.language) or known[FALLBACK]


def code_languages(user: User) -> tuple[Language, ...]:
    """The languages in which an application's tools and data may be named."""
    return tuple(dict.fromkeys([language_of(user), languages()[FALLBACK]]))


def language_in(
    tokens: Sequence[str], user: User, detector: Literal["claims", "consent"] = "claims"
) -> Language:
    """The language that knows most of these words. People don't always write in their locale's."""
    own = language_of(user)

    def familiarity(language: Language) -> int:
        return int(getattr(language, detector).familiarity(tokens))

    return own if familiarity(own) >= 0 else max([own, *languages().values()], key=familiarity)
