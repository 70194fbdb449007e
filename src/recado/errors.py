"""Exceptions, by who raises them. Denials and spent budgets are values, not exceptions."""

import contextlib
import logging
from collections.abc import Iterator


class RecadoError(Exception):
    """Anything that Recado raises at the application."""


class ConfigError(RecadoError, ValueError):
    """The application is set up wrongly. The message names the fix."""


class NotFound(RecadoError, LookupError):
    """The proposal or conversation is missing, or someone else's."""


class Conflict(RecadoError):
    """Something else came first; `state` is what won."""

    def __init__(self, message: str, state: str) -> None:
        super().__init__(message, state)
        self.state = state

    def __str__(self) -> str:
        return str(self.args[0])


class BadInput(RecadoError, ValueError):
    """A request can't be acted on as it stands, such as an empty message."""


class TooLarge(RecadoError, ValueError):
    """An input is past a stated limit."""


class OverQuota(RecadoError):
    """The user has had today's turns, tokens or spend."""


class StoreError(RecadoError):
    """The store is locked, full or unreachable. The same request may be made again."""


class Refused(Exception):
    """Raised by a tool or hook to state that nothing happened. The user reads the reason."""

    def __init__(self, reason: str = "") -> None:
        super().__init__(reason)
        self.reason = str(reason)


class Stale(Refused):
    """Nothing happened, because the resource is no longer what was approved."""


class Handoff(Refused):
    """Nothing happened, and a person should take over. That person reads the summary."""

    def __init__(self, summary: str = "") -> None:
        super().__init__()
        self.summary = str(summary)


class Unanswered(ConnectionError):
    """A source's service gave no usable answer. The text says it all, so no traceback is logged."""


def log_failure(level: int, error: BaseException, message: str, *values: object) -> None:
    log = logging.getLogger("recado")
    if isinstance(error, Unanswered):
        log.log(level, f"{message} %s", *values, error)
    else:
        log.log(level, message, *values, exc_info=error)


@contextlib.contextmanager
def needing(extra: str) -> Iterator[None]:
    """Around the import of an optional library."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ConfigError(
            f"This needs {error.name}, from the extra {extra!r}. "
            f"In Recado's folder, run: pip install '.[{extra}]'"
        ) from None
