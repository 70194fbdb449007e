"""The `recado` command."""

import importlib
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from recado import Assistant, ConfigError, RecadoError, User
from recado.cli.chat import Chat
from recado.text import visible

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.command()
def chat(
    target: Annotated[str, typer.Argument(metavar="MODULE:ASSISTANT")],
    user: Annotated[str, typer.Option(help="The id of the user who is chatting.")] = "me",
    tenant: str = "",
    scope: Annotated[list[str] | None, typer.Option(help="May be repeated.")] = None,
    locale: str = "en",
    timezone: str = "UTC",
    conversation: Annotated[str | None, typer.Option(help="An earlier one to go on with.")] = None,
) -> None:
    """Chat with an assistant in the terminal. Piped input is read a message to a line."""
    with _reporting_errors():
        who = User(user, tenant, scope or (), locale, timezone)
        Chat(load_assistant(target), who, conversation).run()


@app.command()
def demo(
    model: Annotated[str, typer.Option(help="local, openai:NAME or ollama:NAME.")] = "local",
    base_url: Annotated[
        str | None, typer.Option(help="A Chat Completions server; --model is then its model.")
    ] = None,
    api_key: Annotated[
        str | None, typer.Option(envvar="RECADO_API_KEY", help="For --base-url.")
    ] = None,
    user: Annotated[str, typer.Option(help="ana (Spanish), ben (English) or berg.")] = "ana",
) -> None:
    """Chat with a sample shop's assistant."""
    from recado.cli.demo import run_demo

    with _reporting_errors():
        run_demo(model, base_url, api_key, user)


def load_assistant(target: str) -> Assistant:
    module, _, name = target.partition(":")
    if not module or not name:
        raise ConfigError(f"{target!r} should be MODULE:ASSISTANT, such as recado.demo:assistant.")
    sys.path.insert(0, str(Path.cwd()))
    try:
        found = getattr(
            importlib.import_module(module.removesuffix(".py").replace("/", ".")), name, None
        )
    except ModuleNotFoundError as error:
        raise ConfigError(f"{module} can't be imported: {error}.") from None
    if not isinstance(found, Assistant):
        raise ConfigError(f"{module} has no Assistant named {name!r}.")
    return found


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        cause = f" {record.exc_info[1]!r}" if record.exc_info else ""
        return visible(f"[{record.levelname.lower()}] {record.getMessage()}{cause}")


@contextmanager
def _reporting_errors() -> Iterator[None]:
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine())
    logging.getLogger("recado").addHandler(handler)
    try:
        yield
    except RecadoError as error:
        typer.echo(f"Error: {visible(str(error), keep=chr(10))}", err=True)
        raise typer.Exit(1) from None
    except KeyboardInterrupt:
        raise typer.Exit(130) from None
