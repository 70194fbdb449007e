"""The `recado` command."""

from typing import Annotated

import typer

from recado import User
from recado.cli import check, doctor, evaluate, operating, service
from recado.cli.target import ApiKey, Scopes, Target, load_either, reporting_errors, with_model

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for group in (service, operating, check, evaluate, doctor):
    app.add_typer(group.commands)


@app.command()
def chat(
    target: Target,
    user: Annotated[str, typer.Option(help="The id of the user who is chatting.")] = "me",
    tenant: str = "",
    scope: Scopes = None,
    locale: str = "en",
    timezone: str = "UTC",
    conversation: Annotated[str | None, typer.Option(help="An earlier one to go on with.")] = None,
) -> None:
    """Chat with an assistant in the terminal. Piped input is read a message to a line."""
    from recado.cli.chat import Chat

    with reporting_errors():
        who = User(user, tenant, scope or (), locale, timezone)
        Chat(with_model(load_either(target)), who, conversation).run()


@app.command()
def demo(
    model: Annotated[str, typer.Option(help="local, openai:NAME or ollama:NAME.")] = "local",
    base_url: Annotated[
        str | None, typer.Option(help="A Chat Completions server; --model is then its model.")
    ] = None,
    api_key: ApiKey = None,
    user: Annotated[
        str | None, typer.Option(help="ana (Spanish), ben (English), berg or sol.")
    ] = None,
    terminal: Annotated[
        bool | None,
        typer.Option("--terminal/--console", help="Piped input means --terminal."),
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="8000 if that is free, or else any.")
    ] = None,
) -> None:
    """Try a sample shop's assistant, in the browser or in the terminal."""
    from recado.cli.demo import chat_in_terminal, input_is_piped, open_console, prepare

    with reporting_errors():
        in_terminal = terminal or (terminal is None and port is None and input_is_piped())
        assistant = prepare(model, base_url, api_key, user, staffed=not in_terminal)
        if in_terminal:
            chat_in_terminal(assistant, user or "ana")
        else:
            open_console(assistant, user, port)
