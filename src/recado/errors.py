"""Exceptions, by who raises them. Denials and spent budgets are values, not exceptions."""

import contextlib
import logging
import traceback
from collections.abc import Iterator

from recado.text import visible

log = logging.getLogger("recado")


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
    if isinstance(error, Unanswered):
        log.log(level, f"{message} %s", *values, error)
    else:
        log.log(level, message, *values, exc_info=error)


def _keep_as_text(record: logging.LogRecord) -> bool:
    """A message or an exception may quote an argument, which must not forge a line of the log."""
    with contextlib.suppress(Exception):  # The handler reports a value that can't be printed.
        message = record.getMessage()
        if (spelled := visible(message)) != message:
            record.msg, record.args = spelled, ()
    if record.exc_info and (error := record.exc_info[1]):
        record.exc_text = "".join(_traceback(error, set())).rstrip()  # Formatters prefer this.
    return True


def _traceback(error: BaseException, seen: set[int]) -> Iterator[str]:
    """As Python prints it, but with each exception's own text on one line."""
    seen.add(id(error))
    earlier = error.__cause__ if error.__suppress_context__ else error.__context__
    if earlier is not None and id(earlier) not in seen:
        yield from _traceback(earlier, seen)
        yield "\nThe exception above led to this one:\n\n"
    if error.__traceback__:
        yield "Traceback (most recent call last):\n"
        yield from traceback.format_tb(error.__traceback__)
    yield visible("".join(traceback.format_exception_only(error)).rstrip()) + "\n"
    for member in error.exceptions if isinstance(error, BaseExceptionGroup) else ():
        if id(member) not in seen:
            yield "\nThe group holds this exception:\n\n"
            yield from _traceback(member, seen)


log.addFilter(_keep_as_text)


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
