"""Start-up checks of what was passed to `@read`, `@write` and `refuses=`."""

import inspect
import re
from collections.abc import Mapping
from typing import Any

from recado.errors import ConfigError
from recado.tools import shapes
from recado.tools.caps import Cap
from recado.tools.declare import Function, Options, Refusals
from recado.tools.hooks import is_async
from recado.tools.rules import requester, scope

_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


def require_sane(options: Options, function: Function) -> None:
    if not isinstance(options.name, str) or not _NAME.fullmatch(options.name):
        raise ConfigError("its name must be 1 to 64 letters, digits, _ or -. Pass name=.")
    if not isinstance(options.description, str | None):
        raise ConfigError("its description= must be text.")
    for name in ("timeout", "expires"):
        seconds = getattr(options, name)
        if not isinstance(seconds, int | float) or not 0 < seconds < 1e9:
            raise ConfigError(f"its {name}= must be a number of seconds above zero.")
    for name in ("trusted", "discloses", "idempotent"):
        if not isinstance(getattr(options, name), bool):
            raise ConfigError(f"its {name}= must be True or False.")
    if not callable(options.auto) and not isinstance(options.auto, bool):
        raise ConfigError("its auto= must be True, False or a function.")
    if options.auto is True and options.approver:
        raise ConfigError(
            "auto=True would never ask its approver=. Drop one, or make auto= a rule that says "
            "which calls need no approval."
        )
    require_rule(options.allow, "its allow=")
    _require_approvers(options)
    # A read may yield its rows. A write that did would run only as its result was shown.
    if inspect.isasyncgenfunction(function) or (options.writes and shapes.yields(function)):
        raise ConfigError("it is a generator. Return the result instead.")
    require_refusals(options.refuses)


def _require_approvers(options: Options) -> None:
    if not (rules := options.approvers) or None in rules or rules.count(requester) > 1:
        raise ConfigError("its approver= must list a rule for each person who has to approve.")
    for rule in rules:
        require_rule(rule, "its approver=")
    caps = options.caps
    if not isinstance(caps, list | tuple) or not all(isinstance(each, Cap) for each in caps):
        raise ConfigError("its caps= must be a list, such as [Cap(100, of='amount')].")


def require_rule(rule: Any, role: str) -> None:
    """Each of these slips would otherwise let everyone in."""
    if rule is scope:
        raise ConfigError(f"{role} names no scope. Write scope('orders:read').")
    if rule is requester and "approver" not in role:
        raise ConfigError(f"{role} can't be requester, which is a rule for approver=.")
    if rule is not None and not callable(rule):
        raise ConfigError(f"{role} is {rule!r}. Pass anyone, scope(...) or a function.")


def require_refusals(refuses: Refusals) -> None:
    if not isinstance(refuses, Mapping):
        raise ConfigError("its refuses= must be a dict, such as {OutOfStock: 'None are left.'}.")
    for kind, wording in refuses.items():
        if not _can_prove_nothing_happened(kind):
            raise ConfigError(
                f"refuses= names {kind!r}. Name only exceptions that prove nothing happened."
            )
        if not isinstance(wording, str) and not _takes_one_value(wording):
            raise ConfigError(
                f"refuses= must give {kind.__name__} a message, or a plain function of the error."
            )


def _can_prove_nothing_happened(kind: Any) -> bool:
    if not isinstance(kind, type) or not issubclass(kind, Exception):
        return False
    return not any(issubclass(lost, kind) for lost in (TimeoutError, ConnectionError))


def _takes_one_value(function: Any) -> bool:
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        return False
    except ValueError:  # A built-in that doesn't tell, such as str.
        return True
    return not is_async(function)
