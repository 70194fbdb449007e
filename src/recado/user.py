"""Who is asking. Identity always comes from the caller, never from the model."""

from collections.abc import Collection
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
    scopes: Collection[str] = field(default=(), compare=False)
    locale: str = field(default="en", compare=False)
    timezone: str = field(default="UTC", compare=False)

    def __post_init__(self) -> None:
        for name, value in (("id", self.id), ("tenant", self.tenant)):
            if not isinstance(value, str) or len(value) > 255 or clean(value) != value:
                raise ConfigError(f"A user's {name} is text of up to 255 characters: {value!r:.80}")
        if not self.id:
            raise ConfigError("A user needs an id. There is no anonymous user.")
        # A string would answer `"orders" in scopes` by substring.
        scopes = self.scopes.split() if isinstance(self.scopes, str) else self.scopes
        object.__setattr__(self, "scopes", tuple(scopes))
        _locale(self.locale)
        _zone(self.timezone)

    @property
    def conventions(self) -> Locale:
        return _locale(self.locale)

    @property
    def zone(self) -> ZoneInfo:
        return _zone(self.timezone)

    def today(self) -> date:
        return datetime.now(self.zone).date()


@lru_cache(maxsize=512)
def _locale(name: str) -> Locale:
    try:
        return Locale.parse(name.replace("-", "_"))
    except (UnknownLocaleError, ValueError, TypeError, AttributeError):
        raise ConfigError(f"Unknown locale {name!r}. Use a tag such as 'en' or 'es-AR'.") from None


@lru_cache(maxsize=1024)
def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (LookupError, ValueError, TypeError, OSError):
        raise ConfigError(
            f"Unknown time zone {name!r}. Use an IANA name such as 'Europe/Madrid'."
        ) from None
