"""A fixed statement: its parameters, and its form for one database."""

import re
from collections.abc import Collection

from sqlalchemy import TextClause, text

from recado.errors import ConfigError

# SQLAlchemy alone would take a colon in a string or a comment for a parameter, and misread `:a::b`.
_TOKENS = re.compile(
    r"""
      (?P<comment> --[^\n]* | /\*.*?\*/ )
    | \bE'(?:[^'\\]|\\.|'')*' | '[^']*' | "[^"]*" | `[^`]*` | (?P<tag>\$\w*\$).*?(?P=tag) | ::
    | (?P<within> (?P<negated>\bNOT\s+)? \bIN\s* (?P<open>\(\s*)? )?
      (?<!\w) :(?P<name>[^\W\d]\w*) (?(open)\s*\))
    | (?P<end> ; )
    """,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_IS_NULL = re.compile(r"\s*IS\s+(?:NOT\s+)?NULL", re.IGNORECASE)


class Statement:
    """`lists` are the parameters that may follow IN.

    PostgreSQL gives a parameter one type, and each of `times` may meet columns of both kinds. So
    each use of one is bound by itself, under a name from `copies`.
    """

    def __init__(
        self, written: str, lists: Collection[str], times: Collection[str], dialect: str
    ) -> None:
        if not isinstance(written, str):
            raise ConfigError(f"its statement is {written!r:.80}. Pass the SQL as text.")
        self.written = " ".join(written.split())
        self.names: set[str] = set()
        self.copies: dict[str, str] = {}
        self._times = times if dialect == "postgresql" else ()
        bare = _TOKENS.sub(lambda token: " " if token["comment"] else token[0], written)
        self.sql = _TOKENS.sub(
            lambda token: self._spell(token, lists, dialect), bare.strip().rstrip(";")
        )
        if not self.sql:
            raise ConfigError("its statement is empty.")

    def clause(self, around: str = "{}") -> TextClause:
        return text(around.format(self.sql))

    def _spell(self, token: re.Match[str], lists: Collection[str], dialect: str) -> str:
        if token["end"]:
            raise ConfigError("it has two statements in one text. A write takes them one by one.")
        if not (name := token["name"]):
            return token[0] if token[0] == "::" else token[0].replace(":", r"\:")
        is_list = name in lists
        # `IS NULL` tells nothing of the type, so there it goes by the first use.
        repeated = name in self.names and not _IS_NULL.match(token.string, token.end())
        self.names.add(name)
        if repeated and name in self._times:
            copy = f"{name}__{len(self.copies)}"
            self.copies[copy], name = name, copy
        if not token["within"] or not is_list:
            return f"{token[0].replace(':' + token['name'], ':' + name)} "
        # A list stays one value, so it may also be empty or absent.
        if dialect == "postgresql":
            return f"<> ALL(:{name})" if token["negated"] else f"= ANY(:{name})"
        if dialect == "sqlite":
            return f"{token['negated'] or ''}IN (SELECT value FROM json_each(:{name}))"
        raise ConfigError(f"{name!r} is a list, which needs SQLite or PostgreSQL.")
