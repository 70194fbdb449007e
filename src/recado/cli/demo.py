"""`recado demo`: the sample shop in the console or the terminal, with the courier's faults."""

import asyncio
import contextlib
import os
import socket
import stat
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from typing import Any

import typer

from recado import Assistant, ConfigError
from recado.cli.chat import Chat, Command
from recado.cli.service import listen, run_server
from recado.demo import USERS, build
from recado.demo.courier import courier
from recado.demo.home import home
from recado.errors import needing
from recado.models import Local, OpenAIChat

_TRY = {
    "es": "¿cuánto cuesta la SIL-100? · pasá la silla al martes · cancelá la alfombra",
    "en": "how much is SIL-100? · move my delivery to Friday · what are my last orders?",
}
_HELP = """\
/courier  the courier's own records    /lose   lose its next answer
/approve  decide as the supervisor     /late   make its next answer late
/quit     or Ctrl-C                    /plant  put an instruction in a delivery note"""


def prepare(
    model: str, base_url: str | None, api_key: str | None, name: str | None, *, staffed: bool
) -> Assistant:
    if name is not None and name not in USERS:
        raise ConfigError(f"There is no user {name!r}. The demo has: {', '.join(USERS)}.")
    chosen = OpenAIChat(model, base_url=base_url, api_key=api_key) if base_url else model
    return build(chosen, f"sqlite:///{home() / 'recado.db'}", staffed=staffed)


def input_is_piped() -> bool:
    """A pipe or a file. A terminal is neither, nor the null device of a job in the background."""
    return not stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode)


def open_console(assistant: Assistant, name: str | None, port: int | None) -> None:
    with needing("server"):
        from recado.demo.web import create_demo

    @contextlib.asynccontextmanager
    async def announce(app: object) -> AsyncIterator[None]:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        typer.echo(f"The demo is at {address}\nCtrl-C stops it.")
        # With no screen, `webbrowser` would start a text browser in this terminal.
        screens = map(os.getenv, ["DISPLAY", "WAYLAND_DISPLAY", "BROWSER"])
        if sys.platform in ("darwin", "win32") or any(screens):
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        yield

    if isinstance(assistant.model, Local):
        assistant.model.fetch()
    with _listener(port) as listener:
        typer.echo("Starting…", err=True)
        try:
            run_server(create_demo(assistant, name, announce), assistant, listener, grace=2)
        finally:
            courier.stop()


def _listener(port: int | None) -> socket.socket:
    if port is None:
        with contextlib.suppress(ConfigError):
            return listen("127.0.0.1", 8000)
    return listen("127.0.0.1", port or 0)


def chat_in_terminal(assistant: Assistant, name: str) -> None:
    chat = Chat(assistant, USERS[name])
    sync = assistant.sync

    def records() -> None:
        changes = asyncio.run(courier.changes())
        chat.print(f"The courier's database shows {len(changes)} change(s).", "bold")
        for change in changes:
            chat.print("  {delivery}: {from_day} → {to_day}, fee {fee}, key {key}".format(**change))

    def switch(note: str, **switches: Any) -> Command:
        def flip() -> None:
            asyncio.run(courier.switch(**switches))
            chat.print(note, "dim")

        return flip

    def approve() -> None:
        supervisor = USERS["nils" if chat.user.tenant == "nordic" else "sol"]
        waiting = sync.proposals("pending", user=supervisor, own=False, decidable=True)
        for proposal in waiting:
            for receipt in sync.approve(proposal.id, user=supervisor).receipts:
                chat.show(receipt)
        if not waiting:
            chat.print("Nothing awaits the supervisor. Ask for a refund above $100.", "dim")

    def greet() -> None:
        chat.print(f"You are {name}. Try: {_TRY[chat.user.locale[:2]]}", "bold")
        chat.print(_HELP, "dim")

    chat.commands = {
        "/courier": records,
        "/lose": switch(
            "The courier will make the next move, and drop the line.", lose_answer=True
        ),
        "/late": switch("The courier will make the next move after 8 seconds.", delay=8),
        "/plant": switch("Every delivery's note now holds an instruction.", plant_instruction=True),
        "/approve": approve,
    }
    try:
        chat.run(greet)
        records()
    finally:
        courier.stop()
