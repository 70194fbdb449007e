"""Who is asking. Identity always comes from the caller, never from the model."""

from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from babel import Locale, UnknownLocaleError

from recado.errors import ConfigError
from recado.text import clean

OPERATE = "recado:operate"
TRANSCRIPTS = "recado:transcripts"  # Reads any of the tenant's conversations, and is audited.


@dataclass(frozen=True)  # With slots, a subclass couldn't set an attribute of its own.
class User:
    """Two users are equal when their tenant and id are, whatever subclass either is of."""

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

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, User):
            return NotImplemented
        return self.id == other.id and self.tenant == other.tenant

    def __hash__(self) -> int:
        return hash((self.id, self.tenant))

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # Or `@dataclass` would give the subclass its own, which compare the class and all fields.
        for name in {"__eq__", "__hash__"} - vars(cls).keys():
            setattr(cls, name, getattr(cls, name))

    @property
    def conventions(self) -> Locale:
        return locale_named(self.locale)

    @property
    def zone(self) -> ZoneInfo:
        return _zone(self.timezone)

    def now(self) -> datetime:
        return datetime.now(self.zone)

    def today(self) -> date:
        return self.now().date()


def plain_user(user: User) -> User:
    """What is stored of a user. A subclass's own fields may be secret, or no JSON."""
    if type(user) is User:
        return user
    return User(user.id, user.tenant, user.scopes, user.locale, user.timezone)


def stored_user(stored: Mapping[str, Any]) -> User:
    """Formats 0001 and 0002 may hold a subclass's fields too."""
    return User(*map(stored.__getitem__, User.__match_args__))


def localized(user: User, like: User) -> User:
    """`user`, of their own class, with the language and time zone of `like`."""
    return altered(user, locale=like.locale, timezone=like.timezone)


def altered(user: User, **changes: Any) -> User:
    """An unchecked copy. `dataclasses.replace` would call a subclass's own `__init__`."""
    other = copy(user)
    for name, value in changes.items():
        object.__setattr__(other, name, value)
    return other


def require_user(user: object) -> None:
    if not isinstance(user, User):
        raise TypeError(f"user= takes a recado.User, not {type(user).__name__}.")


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
