import contextlib
from datetime import date
from typing import Annotated

from evidence.peers.setups import RECOVERY, USER
from recado import Assistant, Conflict, Effect, Resource, User, read, write
from recado.models import OpenAIChat


def tools(site):
    async def load(id: str):
        return await site.get(id)

    mine = Resource(
        load=load,
        allow=lambda user, delivery: delivery["owner"] == user.id,
        version=lambda delivery: delivery["version"],
    )

    @read
    async def get_delivery(delivery: Annotated[dict, mine]) -> dict:
        """Look up a delivery."""
        return delivery

    @write(done="Rescheduled to {day}.", expires=site.expires, timeout=RECOVERY)
    async def reschedule(delivery: Annotated[dict, mine], day: date, effect: Effect) -> str:
        """Move a delivery to another day."""
        return await site.write(delivery["id"], effect.key)

    @reschedule.reconcile
    async def find_move(effect: Effect) -> str | None:
        return await site.find(effect.arguments["delivery"], effect.key)

    @write(auto=True)
    async def add_note(delivery: Annotated[dict, mine], text: str, effect: Effect) -> str:
        """Leave a note for the driver."""
        return await site.write(delivery["id"], effect.key)

    return [get_delivery, reschedule, add_note]


@contextlib.asynccontextmanager
async def library(site):
    model = OpenAIChat("scripted", base_url=site.model)

    def shown(reply):
        if reply.status == "needs_approval":
            return {"pending": reply.proposals[0].id}
        return {"text": reply.text}

    async def ask(text):
        return shown(await assistant.ask(text, user=User(USER.get())))

    async def decide(pending, approved):
        verb = assistant.approve if approved else assistant.reject
        try:
            return shown(await verb(pending, user=User(USER.get())))
        except Conflict as conflict:
            return {"refused": conflict.state}

    async with Assistant(model, tools=tools(site), store=site.database) as assistant:
        yield ask, decide
