"""A scripted Chat Completions server: two reads, then an answer. It prints its address."""

import asyncio
import json
import sys

from aiohttp import web

ANSWER = "The oak chair costs 89.90 and 12 are in stock. Your last order arrives on Tuesday."
READS = [("price_0", {"sku": "SIL-100"}), ("price_1", {"sku": "LAM-200"})]


async def complete(request):
    messages = (await request.json())["messages"]
    turn = max(n for n, message in enumerate(messages) if message["role"] == "user")
    done = sum(message["role"] == "tool" for message in messages[turn:])
    message = {"role": "assistant", "content": ANSWER}
    if done < len(READS):
        name, arguments = READS[done]
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"id": f"call_{len(messages)}", "type": "function", "function": function}
        message = {"role": "assistant", "content": None, "tool_calls": [call]}
    finish = "tool_calls" if done < len(READS) else "stop"
    return web.json_response(
        {
            "id": "chatcmpl-1",
            "object": "chat.completion",
            "created": 0,
            "model": "scripted",
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {"prompt_tokens": 500, "completion_tokens": 20, "total_tokens": 520},
        }
    )


async def main():
    app = web.Application(client_max_size=2**26)
    app.router.add_post("/v1/chat/completions", complete)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    print(f"http://127.0.0.1:{runner.addresses[0][1]}/v1", flush=True)
    await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(main())
