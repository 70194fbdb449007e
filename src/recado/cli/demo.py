"""`recado demo`: the terminal client on the sample shop, with switches for the courier's faults."""

import asyncio
from typing import Any

from recado import ConfigError
from recado.cli.chat import Chat, Command
from recado.demo import USERS, build
from recado.demo.courier import courier
from recado.demo.home import home
from recado.models import OpenAIChat

_TRY = {
    "es": "¿cuánto cuesta la SIL-100? · pasá la silla al martes · cancelá la alfombra",
    "en": "how much is SIL-100? · move my delivery to Friday · what are my last orders?",
}
_HELP = """\
/courier  the courier's own records    /lose   lose its next answer
/approve  decide as the supervisor     /late   make its next answer late
/quit     or Ctrl-C                    /plant  put an instruction in a delivery note"""


def run_demo(model: str, base_url: str | None, api_key: str | None, name: str) -> None:
    if name not in USERS:
        raise ConfigError(f"There is no user {name!r}. The demo has: {', '.join(USERS)}.")
    chosen = OpenAIChat(model, base_url=base_url, api_key=api_key) if base_url else model
    chat = Chat(build(chosen, f"sqlite:///{home() / 'recado.db'}"), USERS[name])
    sync = chat.assistant.sync

    def records(_: str = "") -> None:
        changes = asyncio.run(courier.changes())
        chat.print(f"The courier's database shows {len(changes)} change(s).", "bold")
        for change in changes:
            chat.print("  {delivery}: {from_day} → {to_day}, fee {fee}, key {key}".format(**change))

    def switch(note: str, **switches: Any) -> Command:
        def flip(_: str) -> None:
            asyncio.run(courier.switch(**switches))
            chat.print(note, "dim")

        return flip

    def approve(_: str) -> None:
        waiting = [
            each for each in sync.proposals("pending", user=USERS["sol"]) if each.tool == "refund"
        ]
        for proposal in waiting:
            for receipt in sync.approve(proposal.id, user=USERS["sol"]).receipts:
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
