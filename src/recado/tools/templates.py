"""Templates such as "Moved to {result.day}.", checked at start-up and filled in by code."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from decimal import Decimal
from string import Formatter
from types import FunctionType, MethodDescriptorType
from typing import Any

from typing_extensions import is_typeddict

from recado.errors import ConfigError
from recado.proposals import Running
from recado.text import as_day, as_instant
from recado.tools import shapes
from recado.tools.declare import blaming
from recado.tools.formats import readable
from recado.user import User, locale_named

_METHODS = (FunctionType, MethodDescriptorType)
Path = tuple[str, ...]
_Piece = tuple[str, Path, str]  # Literal text, then a field and its format.


class Template:
    """One text, or one for each locale. `roots` gives the type of each name that it may use."""

    def __init__(self, texts: str | Mapping[str, str], role: str, roots: Mapping[str, Any]) -> None:
        by_locale = {"en": texts} if isinstance(texts, str) else texts
        if not _is_table_of_texts(by_locale):
            raise ConfigError(f"its {role} must be a template, or a dict of templates by locale.")
        for locale in by_locale:
            with blaming(f"its {role}"):
                locale_named(locale)
        self.source = " ".join(by_locale.values())
        self._pieces = {
            locale.replace("-", "_").lower(): list(_parse(text, role, roots))
            for locale, text in by_locale.items()
        }

    @property
    def sources(self) -> set[str]:
        return {path[0] for pieces in self._pieces.values() for _, path, _ in pieces if path}

    def fields(self, user: User) -> list[tuple[Path, str]]:
        return [(path, spec) for _, path, spec in self._for(user) if path]

    def render(self, values: Mapping[str, Any], user: User, labels: Mapping[int, str]) -> str:
        return "".join(
            literal + (readable(_field(values, path, spec), user, labels, spec) if path else "")
            for literal, path, spec in self._for(user)
        )

    def read(self, values: Mapping[str, Any], user: User) -> list[str]:
        """Each field that lies within one of these values, as it would be written."""
        fields = [each for each in self.fields(user) if each[0][0] in values and each[0][1:]]
        return [readable(_field(values, path, spec), user, {}, spec) for path, spec in fields]

    def _for(self, user: User) -> list[_Piece]:
        locale, known = user.conventions, self._pieces
        kin = (name for name in known if name.startswith(f"{locale.language}_"))
        names = (str(locale).lower(), locale.language, *kin, "en", *known)
        return next(known[name] for name in names if name in known)


def _is_table_of_texts(texts: Any) -> bool:
    if not isinstance(texts, Mapping) or not texts:
        return False
    return all(isinstance(each, str) for each in (*texts, *texts.values()))


def _parse(text: str, role: str, roots: Mapping[str, Any]) -> Iterator[_Piece]:
    try:
        pieces = list(Formatter().parse(text))
    except ValueError as error:
        raise ConfigError(f"its {role} template is malformed: {error}.") from None
    for literal, field, spec, _ in pieces:
        path = () if field is None else tuple(re.split(r"[.\[]", field.replace("]", "")))
        if path and path[0] not in roots:
            raise ConfigError(f"its {role} names {{{field}}}. It may name: {', '.join(roots)}.")
        if path and (missing := _missing(roots[path[0]], path[1:])):
            raise ConfigError(f"its {role} names {{{field}}}, but {missing}. Correct the template.")
        yield literal, path, spec or ""


def _missing(annotation: Any, path: Path) -> str | None:
    """Why a value of this type has nothing at `path`, where the type lets us tell."""
    if any(name.startswith("_") for name in path):
        return "that is private"
    kinds = [kind for kind in shapes.alternatives(annotation) if kind is not Running]
    if path and not shapes.alternatives(annotation):
        return "the value is None"
    if not path or len(kinds) != 1 or not shapes.is_class(kinds[0]) or path[0].isdigit():
        return None
    kind, known = kinds[0], shapes.fields(kinds[0])
    if known and path[0] in known and not shapes.is_orm(kind):
        return _missing(known[path[0]], path[1:])
    if not issubclass(kind, Mapping) and isinstance(getattr(kind, path[0], None), _METHODS):
        return f"{path[0]!r} is a method, and a template calls nothing"
    closed = known is not None or shapes.is_orm(kind) or kind in (str, int, float, Decimal, date)
    present = hasattr(kind, path[0]) and not is_typeddict(kind)
    if closed and not present and not hasattr(kind, "__post_init__"):
        return f"{kind.__name__} has no {path[0]!r}"
    return None


def _field(values: Mapping[str, Any], path: Path, spec: str) -> Any:
    """A day or a time may be held as text. An argument that is text is approved as it was sent."""
    value = _follow(values, path)
    if len(path) > 1 and isinstance(value, str) and (not spec or "%" in spec):
        return as_day(value) or as_instant(value) or value
    return value


def _follow(values: Mapping[str, Any], path: Path) -> Any:
    value: Any = values.get(path[0])  # Under schema=, an optional argument may be absent.
    for name in path[1:]:
        if isinstance(value, Mapping):
            value = value[name]
        else:
            value = value[int(name)] if name.isdigit() else getattr(value, name)
    return value
