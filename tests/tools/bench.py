"""An assistant on a scripted model, and a few deliveries to point tools at."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated

from recado import Resource, User
from recado.testing import call

ANA = User("ana")


@dataclass
class Delivery:
    id: str
    owner: str
    item: str = "chair"
    day: date = date(2031, 3, 4)


DELIVERIES = {
    "D1": Delivery("D1", "ana"),
    "D2": Delivery("D2", "ana", "desk"),
    "B1": Delivery("B1", "ben"),
}


def owns(user, thing):
    return thing.owner == user.id


Mine = Annotated[Delivery, Resource(load=DELIVERIES.get, allow=owns)]


class Bench:
    def __init__(self, assistant):
        self.assistant = assistant
        self.model = assistant.model

    async def spec(self):
        """The first tool, as the model is told of it."""
        self.model.then("Hello.")
        await self.assistant.ask("Hi", user=ANA)
        return self.model.requests[-1].tools[0]

    async def call(self, tool, /, user=ANA, **arguments):
        return (await self.assistant.call(tool, arguments, user=user)).calls[0]

    async def seen(self, tool, /, **arguments):
        """The result of a call, as the model reads it."""
        self.model.then(call(tool, **arguments), "Hello.")
        await self.assistant.ask("Hi", user=ANA)
        return self.model.results[-1]

    async def propose(self, tool, /, user=ANA, **arguments):
        reply = await self.assistant.call(tool, arguments, user=user)
        assert reply.status == "needs_approval", reply
        return reply.proposals[0]

    async def approve(self, proposal):
        return (await self.assistant.approve(proposal.id, user=proposal.requester)).receipts[0]

    async def run(self, tool, /, user=ANA, **arguments):
        return await self.approve(await self.propose(tool, user, **arguments))
