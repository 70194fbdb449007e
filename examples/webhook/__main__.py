"""Play both phones from a terminal: a customer's, and a supervisor's."""

import asyncio
import os
import sys

from aiohttp import web

from examples.webhook.accounts import Accounts
from examples.webhook.bot import Bot
from examples.webhook.channel import Channel, Sent
from examples.webhook.shop import Shop
from recado import User


class Terminal(Channel):
    async def send(self, to: str, text: str, *, id: str) -> Sent:
        if id not in self.sent:
            print(f"[to {to}] {text}")
        return await super().send(to, text, id=id)


async def main() -> None:
    channel, accounts = Terminal(), Accounts()
    model = os.environ.get("RECADO_MODEL", "local")
    server = web.AppRunner(Bot(model, "sqlite:///:memory:", channel, accounts, Shop()).app())
    await server.setup()
    try:
        await web.TCPSite(server, "127.0.0.1", 0).start()
        url = f"http://127.0.0.1:{server.addresses[0][1]}/webhook"
        for user in (User("ana"), User("sam", scopes=["supervisor", "recado:operate"])):
            await channel.deliver(url, channel.write(user.id, f"login {accounts.login_code(user)}"))
        print("Write as ana, or start with 'sam:' to write as the supervisor. Ctrl-D quits.")
        while line := await asyncio.to_thread(sys.stdin.readline):
            sender = "sam" if line.startswith("sam:") else "ana"
            await channel.deliver(url, channel.write(sender, line.removeprefix("sam:").strip()))
    finally:
        await server.cleanup()


asyncio.run(main())
