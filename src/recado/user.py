"""Who is asking. Identity always comes from the caller, never from the model."""

from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from babel import Locale, UnknownLocaleError

from recado.errors import ConfigError
from recado.text import clean

OPERATE = "recado:operate"


@dataclass(frozen=True, slots=True)
class User:
    """Two users are equal when their tenant and id are."""

    id: str
    tenant: str = ""
    scopes: Sequence[str] | Set[str] = field(default=(), compare=False)
    locale: str = field(default="en", compare=False)
    timezone: str = field(default="UTC", compare=False)

    def __post_init__(self) -> None:
        for name, value in (("id", self.id), ("tenant", self.tenant)):
            if not isinstance(value, str) or len(value) > 255 or clean(value) != value:
                raise ConfigError(f"A user's {name} is text of up to 255 characters: {value!r:.80}")
        if not self.id.strip():
            raise ConfigError("A user needs an id. There is no anonymous user.")
        object.__setattr__(self, "scopes", _scopes(self.scopes))
        for name, value in (("locale", self.locale), ("timezone", self.timezone)):
            if not isinstance(value, str):
                raise ConfigError(f"A user's {name} is given by its name, as text: {value!r:.80}")
        locale_named(self.locale)
        _zone(self.timezone)

    @property
    def conventions(self) -> Locale:
        return locale_named(self.locale)

    @property
    def zone(self) -> ZoneInfo:
        return _zone(self.timezone)

    def today(self) -> date:
        return datetime.now(self.zone).date()


def _scopes(given: Iterable[str]) -> tuple[str, ...]:
    # Left whole, a string would answer `"orders" in scopes` by substring.
    if isinstance(given, str):
        given = given.split()
    # A mapping would grant its keys, even those that it maps to False.
    if isinstance(given, Iterable) and not isinstance(given, Mapping):
        scopes = tuple(given)
        if all(isinstance(each, str) and clean(each) == each for each in scopes):
            return scopes
    raise ConfigError(f"A user's scopes are a list of texts: {given!r:.80}")


@lru_cache(maxsize=512)
def locale_named(name: str) -> Locale:
    tag = name.replace("-", "_")
    language, _, region = tag.partition("_")
    # Browsers pair any language with any country, as in "en-AR".
    known_region = region.upper() in Locale("en").territories if region else False
    for candidate in (tag, language) if known_region else (tag,):
        with suppress(UnknownLocaleError, ValueError):
            return Locale.parse(candidate)
    raise ConfigError(f"Unknown locale {name!r:.80}. Use a tag such as 'en' or 'es-AR'.")


@lru_cache(maxsize=1024)
def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (LookupError, ValueError, TypeError, OSError):
        raise ConfigError(
            f"Unknown time zone {name!r:.80}. Use an IANA name such as 'Europe/Madrid'."
        ) from None
