"""One small application for each framework, with the same three tools.

The `on_` modules use a framework alone, and the `in_` modules put Recado's tools inside one.
Each is an async context manager that takes a `Site` and yields `ask(text)` and
`decide(pending, approved)`. Both return `{"text": ...}`, `{"pending": ...}` or, where a
decision is turned away, `{"refused": ...}`.
"""

from contextvars import ContextVar
from dataclasses import dataclass

from evidence.peers import wire

USER = ContextVar("user")  # Whoever sent the request that is being answered.
RECOVERY = 20  # Seconds before a dead process's work is taken over, where that can be set.


@dataclass(frozen=True)
class Site:
    name: str  # Of this replica. It keeps it across a restart.
    model: str
    database: str
    courier: int
    expires: int  # Seconds for which an approval may wait, where that can be set.

    async def get(self, id):
        return await wire.send(self.courier, action="get", id=id)

    async def write(self, id, key):
        return await wire.send(self.courier, action="write", id=id, key=key)

    async def find(self, id, key):
        return await wire.send(self.courier, action="find", id=id, key=key)

    # The other frameworks expect a tool's body to authorize, so theirs call these two.

    async def get_own(self, user, id):
        delivery = await self.get(id)
        return delivery if delivery["owner"] == user else None

    async def write_own(self, user, id, key):
        return await self.write(id, key) if await self.get_own(user, id) else "No such delivery."
