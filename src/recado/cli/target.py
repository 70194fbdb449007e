"""What every command does: find the assistant, and report errors in one line."""

import importlib
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import recado
from recado import ConfigError, RecadoError
from recado.imports import importing
from recado.text import visible

# Commands load these two, models and stores only once they run, so that --help is quick.
if TYPE_CHECKING:
    from recado import Actions, Assistant

Target = Annotated[str, typer.Argument(metavar="MODULE:ASSISTANT", envvar="RECADO_ASSISTANT")]


def option(variable: str, help: str, **more: Any) -> Any:
    return typer.Option(envvar=f"RECADO_{variable}", help=help, **more)


Store = Annotated[str | None, option("STORE", "A URL, in place of the assistant's own store=.")]
ApiKey = Annotated[str | None, option("API_KEY", "For --base-url.")]
Scopes = Annotated[list[str] | None, typer.Option(help="May be repeated.")]


@importing()
def load(target: str) -> Any:
    path, _, name = target.partition(":")
    module = ".".join(Path(path.removesuffix(".py")).parts)  # A file's name will do too.
    if not name or not re.match(r"\w", module):
        raise ConfigError(
            f"{target!r} should be MODULE:NAME, such as recado.demo:assistant. The module is "
            "imported from the current folder."
        )
    sys.path.insert(0, str(Path.cwd()))
    try:
        imported = importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ConfigError(f"{module} can't be imported: {error}.") from None
    if not hasattr(imported, name):
        raise ConfigError(f"{module} has nothing named {name!r}.")
    return getattr(imported, name)


def load_either(target: str, store: str | None = None) -> "Assistant | Actions":
    found = load(target)
    if not isinstance(found, recado.Assistant | recado.Actions):
        raise ConfigError(f"{target} is not an Assistant or an Actions.")
    found.store = store or found.store
    return found


def with_model(found: "Assistant | Actions") -> "Assistant":
    if isinstance(found, recado.Actions):
        raise ConfigError("This command needs an Assistant. An Actions has no conversations.")
    return found


def actions_of(found: "Assistant | Actions") -> "Actions":
    return found if isinstance(found, recado.Actions) else found.actions


def load_without_keys(target: str, store: str | None = None) -> "Assistant | Actions":
    """For a command that never opens the model, which can't be built without its key."""
    from recado.models.providers import PROVIDERS

    needed = {name for it in PROVIDERS.values() for name in (it.key_variable, it.url_variable)}
    unset = [name for name in needed if name and not os.environ.get(name)]
    os.environ.update(dict.fromkeys(unset, "http://127.0.0.1"))  # As a key or as an address.
    try:
        return load_either(target, store)
    finally:
        for name in unset:
            os.environ.pop(name, None)


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        cause = f" {record.exc_info[1]!r}" if record.exc_info else ""
        return visible(f"[{record.levelname.lower()}] {record.getMessage()}{cause}")


@contextmanager
def reporting_errors(*, logs: bool = True) -> Iterator[None]:
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine())
    if logs:
        logging.getLogger("recado").addHandler(handler)
    try:
        yield
    except RecadoError as error:
        typer.echo(f"Error: {visible(str(error), keep=chr(10))}", err=True)
        raise typer.Exit(1) from None
    except KeyboardInterrupt:
        raise typer.Exit(130) from None
    finally:
        logging.getLogger("recado").removeHandler(handler)
