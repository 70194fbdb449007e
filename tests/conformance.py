"""Reads recorded provider replies through the real clients, and sends each back as history.

Usage: python -m tests.conformance FOLDER, with chat.jsonl, responses.jsonl and messages.jsonl.
"""

import asyncio
import json
import sys
from dataclasses import replace
from pathlib import Path

from recado.models import Message, ModelError, Request
from tests.models.official import is_official
from tests.models.protocols import MODELS, Answer
from tests.models.server import Plain, Server, Stream

QUESTION = Message("user", "Hello")


def recordings(folder, protocol):
    lines = (Path(folder) / f"{protocol}.jsonl").read_bytes().splitlines()
    return [json.loads(line) for line in lines]


def expected(row):
    if row["status"] == 200:
        return row["expected"]
    marks = {
        "tool_use_failed": "malformed",
        "not_found": "model_unknown",
        "required following item": "model_reasoning",
    }
    return next((reason for mark, reason in marks.items() if mark in row["body"]), "model_error")


async def read(protocol, model, server, row):
    heard = []

    async def hear(text):
        heard.append(text)

    server.plays(Stream(row["body"]) if row["streamed"] else Plain(row["body"], row["status"]))
    try:
        completion = await model.complete(Request("Help.", [], [QUESTION]), hear)
    except ModelError as error:
        return error.reason if error.retry_after is None else "retried"
    message, usage = completion.message, completion.usage
    if completion.flaw:
        return completion.flaw
    if row["streamed"] and "".join(heard) != message.text:
        return f"streamed {heard}"

    calls = tuple(replace(call, id=f"call{n}") for n, call in enumerate(message.calls))
    results = [Message("tool", "{}", answers=call.id) for call in calls]
    if calls or message.text:
        server.plays(Answer("Thanks."))
        history = [QUESTION, replace(message, calls=calls), *(results or [QUESTION])]
        await model.complete(Request("Help.", [], history), None)
        # What compatible servers ask to have echoed is beyond OpenAI's types.
        beyond = protocol == "chat" and message.opaque
        if not beyond and not is_official(protocol, json.loads(server.bodies[-1])):
            return "replayed in a form that the SDK doesn't have"
    return {
        "text": message.text,
        "calls": [{"name": c.name, "arguments": json.loads(c.arguments or "{}")} for c in calls],
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
    }


async def main(folder):
    wrong = 0
    for protocol, kind in MODELS.items():
        rows, right = recordings(folder, protocol), 0
        async with Server() as server:
            model = kind("recorded", base_url=server.url)
            await model.open(Request("", [], []))
            for row in rows:
                if (found := await read(protocol, model, server, row)) == expected(row):
                    right += 1
                else:
                    print(f"{row['source']}\n  read {found!s:.400}\n  not  {expected(row)!s:.400}")
            await model.close()
        print(f"{protocol}: {right} of {len(rows)}")
        wrong += len(rows) - right
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(asyncio.run(main(sys.argv[1])))
