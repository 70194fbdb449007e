"""python -m evidence.replay.cost RECORDINGS

What Recado sends to a model over the recorded conversations, beside a bare loop.
"""

import asyncio
import json
import runpy
import sys
from pathlib import Path


async def main(recordings: Path) -> None:
    replay, path = runpy.run_path(str(recordings / "replay.py")), recordings / "models.jsonl"
    print(f"Characters: {await replay['prompt'](path):.2f} times a bare loop's")
    conversations = list(map(json.loads, path.read_bytes().splitlines()))
    requests, bare = [], 0
    answer = replay["Player"].complete

    async def counted(player, request, on_text):
        requests.append(None)
        return await answer(player, request, on_text)

    replay["Player"].complete = counted
    for conversation in conversations:
        stage = replay["Stage"](conversation)
        async with stage.assistant:
            for message, steps in replay["turns"](conversation):
                await stage.say(message["text"], steps)
                bare += len(steps)
    ours, theirs = len(requests) / len(conversations), bare / len(conversations)
    print(f"Model calls in a conversation: {ours:.2f}, and {theirs:.2f} in a bare loop")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
