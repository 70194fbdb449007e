"""Another agent, acting for a user. It may read and propose, and has no way to decide."""

import asyncio
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from recado.actions import queries
from recado.actions.gate import as_json
from recado.chat.choices import listings
from recado.chat.desk import Chat
from recado.errors import Conflict
from recado.proposals import Proposal
from recado.replies import Reply, Thread
from recado.text import digest
from recado.tools.bound import BoundTool
from recado.user import User

PATIENCE = 5.0  # How long a call waits for its twin.


@dataclass(frozen=True, slots=True)
class Guest:
    _desk: Chat
    _user: User

    async def tools(self) -> list[BoundTool]:
        return (await self._desk.offers.to(self._user)).tools

    async def choices(self) -> dict[str, list[Any]]:
        """What a turn shows the model up front."""
        offer = await self._desk.offers.to(self._user)
        found = await listings(self._desk.office, offer, self._user)
        shown: dict[str, list[Any]] = {}
        for each in found.values():
            shown.setdefault(each.name, []).extend(each.shown)
        return shown

    async def call(self, name: str, arguments: Mapping[str, Any]) -> Reply:
        """Like calls share a conversation, so a repeat finds the proposal that is still pending."""
        tool, deadline = self._desk.office.tools.get(name), time.monotonic() + PATIENCE
        same = digest(name, json.loads(as_json(arguments)))
        thread = Thread(f"guest:{same}") if tool and proposes(tool) else None
        while True:
            try:
                return await self._desk.call(name, arguments, self._user, None, thread, guest=True)
            except Conflict:
                if time.monotonic() > deadline:
                    raise
                await asyncio.sleep(0.02)

    async def proposal(self, id: str) -> tuple[Proposal, Any]:
        """One of the user's own, whatever else they may see, and its result."""
        office = self._desk.office
        record = await office.store.read(lambda tx: queries.find(tx, self._user, id))
        if record.requester != self._user:
            raise queries.no_proposal()
        return office.proposal(record), record.result


def proposes(tool: BoundTool) -> bool:
    """Whether a guest's call waits for a person."""
    return tool.options.writes or tool.options.discloses
