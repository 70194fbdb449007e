"""The demo's model, tools and instructions in the loop that one would write in an afternoon.

Tools run as fixed calls, so the shop's own rules of ownership and business hold, and a write waits
for approval. The prompt has the date and the customer's deliveries and orders, since no tool lists
deliveries. Nothing else helps: no forced choice, no days in words, no questions, no review, and
the model words every outcome.
"""

import json
from contextlib import AsyncExitStack
from dataclasses import replace
from datetime import date

from evidence.unaided import Embedded
from recado import Reply
from recado.chat.prompt import system_prompt
from recado.demo import assistant
from recado.demo.app import INSTRUCTIONS
from recado.demo.courier import courier
from recado.demo.shop import shop
from recado.messages import Message, ToolSpec, result_text
from recado.models.protocol import Request

MODEL_CALLS = 6
DATE = {"type": "string", "description": "YYYY-MM-DD"}


class Bare(AsyncExitStack):
    async def __aenter__(self):
        self.histories, self.waiting = {}, {}
        self.shop = await self.enter_async_context(assistant.without_model(recovery=False))
        self.tools = [with_dates(tool.spec) for tool in assistant.toolbox.tools.values()]
        typical, local = Request(system_prompt(INSTRUCTIONS), self.tools, []), Embedded(600)
        await local.open(replace(typical, tools=[]))
        self.push_async_callback(local.close)
        self.model = local.bare
        await self.model.open(typical)
        self.push_async_callback(self.model.close)
        await self.complete([Message("user", "Hello")])
        return self

    async def complete(self, history):
        request = Request(system_prompt(INSTRUCTIONS), self.tools, history)
        return await self.model.complete(request, None)

    async def ask(self, text, conversation, *, user):
        if conversation is None:
            conversation, text = str(len(self.histories)), f"{await facts(user)}\n{text}"
        history = self.histories.setdefault(conversation, [])
        for id in [id for id, (where, _) in self.waiting.items() if where == conversation]:
            await self.settle(id, self.shop.reject, user)
        history.append(Message("user", text))
        return await self.go_on(Reply("answered", "", conversation), user)

    async def approve(self, id, *, user):
        return await self.go_on(await self.settle(id, self.shop.approve, user), user)

    async def reject(self, id, *, user):
        return await self.go_on(await self.settle(id, self.shop.reject, user), user)

    async def settle(self, id, decide, user):
        conversation, call = self.waiting.pop(id)
        receipts = (await decide(id, user=user)).receipts
        self.histories[conversation].append(
            Message("tool", result_text(receipts[0].state), answers=call.id)
        )
        return Reply("answered", "", conversation, receipts=receipts)

    async def go_on(self, reply, user):
        history = self.histories[reply.conversation]
        for _ in range(MODEL_CALLS):
            completion = await self.complete(history)
            message = completion.message
            history.append(message)
            reply = replace(reply, text=message.text, usage=reply.usage + completion.usage)
            for call in message.calls:
                await self.run(call, reply, user)
            if reply.proposals or not message.calls:
                return reply
        return replace(reply, status="stopped", stop_reason="model_calls")

    async def run(self, call, reply, user):
        try:
            arguments = json.loads(call.arguments)
            if "day" in arguments:
                date.fromisoformat(arguments["day"])
        except (ValueError, TypeError) as error:
            text = result_text("invalid_arguments", message=str(error))
        else:
            done = await self.shop.call(call.name, arguments, user=user)
            reply.calls.extend(done.calls)
            reply.proposals.extend(done.proposals)
            if done.proposals:
                self.waiting[done.proposals[0].id] = reply.conversation, call
                return
            text = result_text(done.calls[0].status, done.calls[0].data, done.calls[0].message)
        self.histories[reply.conversation].append(Message("tool", text, answers=call.id))


def with_dates(spec):
    properties = {k: DATE if k == "day" else v for k, v in spec.schema["properties"].items()}
    return ToolSpec(spec.name, spec.description, spec.schema | {"properties": properties})


async def facts(user):
    deliveries = [
        {"id": it.id, "item": it.item, "day": f"{it.day:%A %F}"}
        for it in await courier.open_for(user)
    ]
    orders = [
        {"id": it.id, "item": it.item, "total": str(it.total), "status": it.status}
        for it in shop.recent_orders(user)
    ]
    own = json.dumps({"deliveries": deliveries, "orders": orders}, ensure_ascii=False)
    return f"<context>\nThe user's own: {own}\nToday: {user.today():%A %F}.\n</context>"


bare = Bare()
