"""Recado, with every default: gate, audit, review, durable claims and limits."""

from bench.contenders import INSTRUCTIONS, order
from recado import Assistant, Text, User, anyone, read, write
from recado.models import OpenAIChat


class Contender:
    def __init__(self, setup):
        tools = [read(tool, allow=anyone) for tool in setup.reads]
        if setup.writes:
            tools.append(write(order, allow=anyone))
        self.assistant = Assistant(
            OpenAIChat(setup.model, base_url=setup.url),
            instructions=INSTRUCTIONS,
            tools=tools,
            store=f"sqlite:///{setup.file or ':memory:'}",
        )

    async def open(self):
        await self.assistant.__aenter__()

    async def ask(self, text, user, conversation):
        reply = await self.assistant.ask(text, conversation, user=User(user))
        return reply.text, reply.conversation

    async def stream(self, text, user):
        async for event in self.assistant.stream(text, user=User(user)):
            if isinstance(event, Text):
                yield event.text

    async def propose(self, text, user):
        return (await self.assistant.ask(text, user=User(user))).proposals[0].id

    async def approve(self, handle, user):
        return (await self.assistant.approve(handle, user=User(user))).text
