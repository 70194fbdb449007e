"""The webhook: from the channel's messages to the assistant, and back."""

import asyncio
import hmac
from collections import defaultdict
from collections.abc import AsyncIterator

from aiohttp import web

from examples.webhook.accounts import Accounts, Chat
from examples.webhook.channel import Channel, Message
from examples.webhook.shop import Shop
from examples.webhook.tools import TOOLS
from recado import Assistant, Conflict, Escalation, Limits, NotFound, Notice, User
from recado.models import Model

LOG_IN = "Get a code from your account page, and send: login CODE"
COMMANDS = "Send: approve ID, reject ID, say CONVERSATION TEXT, or resume CONVERSATION NOTE"


class Bot:
    def __init__(
        self, model: str | Model, store: str, channel: Channel, accounts: Accounts, shop: Shop
    ) -> None:
        self.channel = channel
        self.accounts = accounts
        self.turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.assistant = Assistant(
            model,
            instructions="You help a furniture shop's customers with refunds.",
            tools=TOOLS,
            store=store,
            limits=Limits(proposals=1),  # A typed yes can answer only one question.
            provide={Shop: lambda: shop},
            notify=self.notify,
            escalate=self.escalate,
        )

    def app(self) -> web.Application:
        async def lifespan(app: web.Application) -> AsyncIterator[None]:
            async with self.assistant:
                yield

        app = web.Application()
        app.cleanup_ctx.append(lifespan)
        app.router.add_post("/webhook", self.webhook)
        return app

    async def webhook(self, request: web.Request) -> web.Response:
        """An error here makes the channel deliver the message again, which is safe."""
        body, signature = await request.read(), request.headers.get("Signature", "")
        if not (
            signature.isascii() and hmac.compare_digest(signature, self.channel.signature(body))
        ):
            raise web.HTTPUnauthorized
        message = Message.model_validate_json(body)
        async with self.turns[message.sender]:
            await self.receive(message)
        return web.Response(status=204)

    async def receive(self, message: Message) -> None:
        chat = self.accounts.chats.get(message.sender)
        match message.text.lower().split():
            case []:
                return
            case ["login", code]:
                known = self.accounts.log_in(message.sender, code, message.at)
                text = "You are logged in." if known else LOG_IN
            case _ if chat is None or message.at < chat.since:
                text = LOG_IN
            case _ if "supervisor" in chat.user.scopes:
                text = await self.command(message, chat.user)
            case _:
                await self.converse(message, chat)
                return
        await self.channel.send(message.sender, text, id=f"re:{message.id}")

    async def converse(self, message: Message, chat: Chat) -> None:
        reply = await self.assistant.ask(
            message.text,
            chat.conversation,
            user=chat.user,
            key=message.id,
            shown=chat.shown_before(message.at),
        )
        chat.conversation = reply.conversation
        if reply.text:
            sent = await self.channel.send(chat.phone, reply.text, id=f"reply:{message.id}")
            chat.shown[sent.at] = reply.proposals[0].id if reply.proposals else ""
        elif reply.stop_reason == "handoff":
            await self.tell_supervisors(f"{reply.conversation}: {message.text}", message.id)

    async def command(self, message: Message, supervisor: User) -> str:
        """Code reads what a supervisor writes. No model is involved."""
        try:
            match message.text.split(maxsplit=2):
                case ["approve", id]:
                    return (await self.assistant.approve(id, user=supervisor)).text
                case ["reject", id]:
                    return (await self.assistant.reject(id, user=supervisor)).text
                case ["resume", conversation, *note]:
                    await self.assistant.resume(conversation, user=supervisor, note="".join(note))
                    return "The assistant has the conversation again."
                case ["say", conversation, text]:
                    await self.assistant.answer(conversation, text, user=supervisor, key=message.id)
                    return "Sent."
                case _:
                    return COMMANDS
        except (NotFound, Conflict) as error:
            return str(error)

    async def notify(self, notice: Notice) -> None:
        proposal = notice.proposal
        if proposal and notice.receipt is None:
            text = f"{proposal.requester.id} asks: {notice.text} Send: approve {proposal.id}"
            await self.tell_supervisors(text, notice.id)
        else:
            for chat in self.accounts.chats_of(notice.user):
                await self.channel.send(chat.phone, notice.text, id=f"{notice.id}:{chat.phone}")

    async def escalate(self, issue: Escalation) -> None:
        heading = f"{issue.conversation} needs a person ({issue.reason}). {issue.summary}"
        lines = [f"{line.role}: {line.text}" for line in issue.transcript]
        await self.tell_supervisors("\n".join([heading, *lines]), issue.id)

    async def tell_supervisors(self, text: str, id: str) -> None:
        if not (chats := self.accounts.supervisors()):
            raise LookupError("No supervisor is logged in.")  # So it is tried again later.
        for chat in chats:
            await self.channel.send(chat.phone, text, id=f"{id}:{chat.phone}")
