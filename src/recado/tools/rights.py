"""A write that can run while its requester is away must not go by the scopes that they once had.

Only `refresh_user=` can tell what they have now. Without it, a rule that plainly depends on them
is refused at start-up, and any other finds that it can't read them.
"""

from collections.abc import Iterator
from types import CodeType
from typing import NoReturn

from recado.errors import ConfigError
from recado.tools import shapes
from recado.tools.declare import Function, Options
from recado.tools.rules import Scopes
from recado.user import User, altered

_FIX = (
    "can run while the requester is away (approver=, beyond= or idempotent=). Pass "
    "Assistant(refresh_user=), so that their current rights are known."
)


def runs_while_away(options: Options) -> bool:
    return options.asks_others or options.idempotent


def require_no_stored_rights(options: Options, rules: list[Function]) -> None:
    # A tool's own rule is about the user alone, and an approver may take days.
    own = options.asks_others and options.allow and not isinstance(options.allow, Scopes)
    if own or any(map(_reads_scopes, rules)):
        raise ConfigError(f"it depends on the user's rights, and {_FIX}")


def without_scopes(user: User) -> User:
    return altered(user, scopes=_UnknownScopes())


class _UnknownScopes:
    def _refuse(self, *_: object) -> NoReturn:
        raise ConfigError(f"A rule reads user.scopes, and its tool {_FIX}")

    __contains__ = __iter__ = __len__ = __getitem__ = __eq__ = _refuse


def _reads_scopes(rule: Function) -> bool:
    if isinstance(rule, Scopes):
        return bool(rule.needed)
    return "scopes" in _names(getattr(shapes.definition(rule), "__code__", None))


def _names(code: object) -> Iterator[str]:
    if isinstance(code, CodeType):
        yield from code.co_names
        for inner in code.co_consts:
            yield from _names(inner)
