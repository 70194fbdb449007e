"""A scripted Chat Completions server. It prints its address, and ends with its standard input.

A turn is two reads and an answer, or, for the message `REQUEST`, one write and an answer.
A request for a stream gets the longer answer, `STREAMED`.
The model named "slow" takes a second over each call. `GET /v1/seen` tells what was asked
since the last such request, so that no contender is taken at its word.
"""

import asyncio
import json
import re
import sys
from collections import Counter

from aiohttp import web
from pydantic_core import from_json

ANSWER = "The oak chair costs 89.90 and 12 are in stock. The lamp has the same price and stock."
STREAMED = " ".join(
    [
        "Here is what I found for the two products that you asked about.",
        "The oak chair is made of solid wood, with an oiled finish that is easy to look after.",
        "It suits a dining table of the usual height, and it comes fully assembled.",
        "The lamp has a linen shade and a brass foot, and it takes an ordinary bulb.",
        "Its light is soft enough for a bedroom, but you could also read by it.",
        "Both are in stock at the moment, so neither should keep you waiting long.",
        "If you would like several chairs, it is best to order them together, because the colour "
        "of the wood varies a little from one batch to the next.",
        "Delivery usually takes between three and five working days, and the carrier will let "
        "you choose a morning or an afternoon.",
        "Should anything not suit your room, you can send it back within thirty days, as long as "
        "you keep the box.",
        "For everyday care, wipe the chair with a damp cloth and dry it straight away.",
        "The shade only needs a soft brush now and then.",
        "Many people put the lamp on a side table, next to a sofa or an armchair, where its cable "
        "of two metres easily reaches a socket.",
        "There is also a taller version for the floor, in the same materials.",
        "Would you like to hear about tables that go well with the chair, or shall we look at "
        "other lamps first?",
        "I can also compare sizes and weights for you, if you tell me how much space there is "
        "around your table and how many people usually sit at it.",
        "Take your time, since the prices are the same online and in our shops.",
        "To sum up, each of them costs the same, and there are enough of both.",
        "Just tell me which one you prefer, and how many you need.",
        ANSWER,
    ]
)
READS = [("price_0", {"sku": "SIL-100"}), ("price_1", {"sku": "LAM-200"})]
REQUEST = "Please order two oak chairs."
WRITES = [("order", {"sku": "SIL-100", "quantity": 2})]
ORDERED = "Your order for two oak chairs is placed."

seen = Counter()


def script(body):
    messages = body["messages"]
    asked = [n for n, message in enumerate(messages) if message["role"] == "user"]
    results = [str(each["content"]) for each in messages[asked[-1] :] if each["role"] == "tool"]
    writes = REQUEST in str(messages[asked[-1]]["content"])
    calls, answer = (
        (WRITES, ORDERED) if writes else (READS, STREAMED if body.get("stream") else ANSWER)
    )
    seen["calls"] += 1
    seen["tools"] = len(body.get("tools", ()))
    if len(results) < len(calls):
        name, arguments = calls[len(results)]
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"id": f"call_{len(messages)}", "type": "function", "function": function}
        return {"role": "assistant", "content": None, "tool_calls": [call]}
    # Only the tools know the price, so a result that holds it came from one that ran.
    seen["results"] += sum("89.90" in result for result in results)
    seen["messages"] = sum(each["role"] == "tool" for each in messages) + len(asked)
    return {"role": "assistant", "content": answer}


def envelope(kind, choices, **rest):
    head = {"id": "chatcmpl-1", "object": kind, "created": 0, "model": "scripted"}
    return head | {"choices": [{"index": 0, **choice} for choice in choices], **rest}


def events(message, finish, usage):
    """The answer comes a word to an event, and a call in one."""
    deltas = [{"content": word} for word in re.findall(r"\S+\s*", message["content"] or "")]
    deltas += [{"tool_calls": [{"index": 0, **call}]} for call in message.get("tool_calls", ())]
    deltas[0]["role"] = "assistant"
    choices = [{"delta": delta, "finish_reason": None} for delta in deltas]
    choices.append({"delta": {}, "finish_reason": finish})
    chunks = [envelope("chat.completion.chunk", [choice]) for choice in choices]
    chunks.append(envelope("chat.completion.chunk", [], usage=usage))
    return "".join(f"data: {data}\n\n" for data in [*map(json.dumps, chunks), "[DONE]"])


async def complete(request):
    body = from_json(sent := await request.read())
    tokens = len(sent) // 4  # Far fewer would look like a server that cuts prompts.
    usage = {"prompt_tokens": tokens, "completion_tokens": 20, "total_tokens": tokens + 20}
    message = script(body)
    if body.get("model") == "slow":
        await asyncio.sleep(1)
    finish = "stop" if message["content"] else "tool_calls"
    if body.get("stream"):
        seen["streams"] += 1
        return web.Response(text=events(message, finish, usage), content_type="text/event-stream")
    choice = {"message": message, "finish_reason": finish}
    return web.json_response(envelope("chat.completion", [choice], usage=usage))


async def report(request):
    response = web.json_response(seen)
    seen.clear()
    return response


async def main():
    app = web.Application(client_max_size=2**26)
    app.add_routes([web.post("/v1/chat/completions", complete), web.get("/v1/seen", report)])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=4096).start()
    print(f"http://127.0.0.1:{runner.addresses[0][1]}/v1", flush=True)
    await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(main())
