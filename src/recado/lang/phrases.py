"""What Recado itself says, with any wording that the application has put in its place."""

import difflib
from collections.abc import Mapping
from functools import cache

from recado.errors import ConfigError
from recado.lang import FALLBACK, language_of, languages
from recado.text import clean
from recado.user import User, locale_named

OwnPhrases = Mapping[str, Mapping[str, str]]


class Phrases:
    def __init__(self, own: OwnPhrases | None = None) -> None:
        if not isinstance(own or {}, Mapping):
            raise ConfigError('phrases= takes a dict such as {"en": {"handoff": "..."}}.')
        self._own = {_language(code): _checked(code, each) for code, each in (own or {}).items()}

    def say(self, user: User, name: str, *values: str) -> str:
        code = user.conventions.language
        wording = self._own[code].get(name) if code in self._own else None
        return (wording or language_of(user).phrases[name]).format(*values, language=_name_of(code))

    def own(self, user: User, name: str) -> str | None:
        """The application's wording in the user's language, if it gave one."""
        return self._own.get(user.conventions.language, {}).get(name)


BUILT_IN = Phrases()


def _language(code: str) -> str:
    locale = locale_named(str(code))
    if locale.territory:
        raise ConfigError(
            f"phrases= goes by language alone. Use {locale.language!r}, not {code!r}."
        )
    return locale.language


def _checked(code: str, phrases: Mapping[str, str]) -> dict[str, str]:
    english = languages()[FALLBACK].phrases
    if not isinstance(phrases, Mapping):
        raise ConfigError(f'phrases[{code!r}] takes a dict such as {{"handoff": "..."}}.')
    for name, wording in phrases.items():
        if name not in english:
            close = difflib.get_close_matches(str(name), english, 1, 0)[0]
            raise ConfigError(f"phrases= has no phrase {name!r}. Did you mean {close!r}?")
        blanks = english[name].count("{}")
        try:
            is_usable = bool(wording.format(*"x" * blanks, language="x").strip())
        except (AttributeError, LookupError, ValueError):
            is_usable = False
        if not is_usable:
            raise ConfigError(
                f"phrases[{code!r}][{name!r}] must be text with at most {blanks} of {{}}, as in "
                f"{english[name]!r}. Write a brace itself as {{{{ or }}}}."
            )
    return {name: clean(wording) for name, wording in phrases.items()}


@cache
def _name_of(code: str) -> str:
    return str(locale_named("en").languages.get(code, code))
