"""CPU per stored turn on each protocol, plain and streamed, by the length of the answer.

A turn is one read and then the answer. A streamed token is an event of its own, and
a write of its own, as from a real server. The server is another process, and isn't counted.
Usage: python -m bench.protocols
"""

import argparse
import asyncio
import json
import statistics
import subprocess
import sys
import tempfile
import time

from aiohttp import web

from bench.contenders import ten_tools
from recado import Assistant, Limits, User, anyone, read
from tests.models.protocols import MODELS, Answer, Use
from tests.models.server import DONE, Plain, Stream, delta, event

SENTENCE = "The oak chair is in stock at our shop.  "  # Ten tokens of four characters.


def reply_to(body):
    last = json.dumps((body.get("input") or body["messages"])[-1])
    if "89.90" not in last:
        return Answer(Use("price_0", '{"sku": "SIL-100"}'))(body)
    text = SENTENCE * (int(body["model"]) // 10)
    if not body.get("stream") or "input" in body or "system" in body:
        return Answer(text)(body)
    deltas = [delta(text[n : n + 4]) for n in range(0, len(text), 4)]
    return Stream(*deltas, delta(finish="stop"), DONE)


async def serve():
    async def answer(request):
        reply = reply_to(await request.json())
        if isinstance(reply, Plain):
            return web.json_response(reply.body)
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for piece in reply.pieces:
            await response.write(event(piece))
        return response

    runner = web.ServerRunner(web.Server(answer, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    print(f"http://127.0.0.1:{runner.addresses[0][1]}/v1", flush=True)
    await asyncio.to_thread(sys.stdin.read)


async def measure(model, streamed, batches):
    user, tokens, times = User("ana"), int(model.name), []
    tools = [read(tool, allow=anyone) for tool in ten_tools()]
    with tempfile.TemporaryDirectory() as folder:
        store, limits = f"sqlite:///{folder}/recado.db", Limits(turns_per_day=10**6)
        async with Assistant(model, tools=tools, store=store, limits=limits) as assistant:
            for _ in range(1 + batches):
                start, turns = time.process_time(), 5 if tokens > 500 else 40
                for _ in range(turns):
                    if streamed:
                        *_, reply = [each async for each in assistant.stream("Chair?", user=user)]
                    else:
                        reply = await assistant.ask("Chair?", user=user)
                    assert (len(reply.calls), reply.text.count("chair")) == (1, tokens // 10), reply
                times.append((time.process_time() - start) * 1000 / turns)
    return statistics.median(times[1:])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batches", type=int, default=5)
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    options, sizes = parser.parse_args(), (10, 500, 5000)
    if options.serve:
        asyncio.run(serve())
        return
    command = [sys.executable, "-m", "bench.protocols", "--serve"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        url = server.stdout.readline().decode().strip()
        print(f"{'ms a turn, by tokens':26}", *(f"{each:>7}" for each in sizes), "  µs a token")
        for kind in MODELS.values():
            for form in ("plain", "streamed"):
                models = [kind(str(each), base_url=url) for each in sizes]
                ms = [asyncio.run(measure(m, form != "plain", options.batches)) for m in models]
                slopes = [(ms[n + 1] - ms[n]) * 1000 / (sizes[n + 1] - sizes[n]) for n in (0, 1)]
                row = [*(f"{each:7.2f}" for each in ms), "  {:.1f}, then {:.1f}".format(*slopes)]
                print(f"{kind.__name__:17}{form:9}", *row, flush=True)


if __name__ == "__main__":
    main()
