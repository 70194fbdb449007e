"""Serves one set-up in this process, until its standard input closes. It prints its port.

Usage: python -m evidence.peers.replica MODULE:FUNCTION SITE_AS_JSON
"""

import asyncio
import json
import os
import pkgutil
import sys

from evidence.peers import wire
from evidence.peers.setups import USER, Site


async def main(target, site):
    ours = os.dup(1)
    os.dup2(2, 1)  # The frameworks' own output goes to the log.
    setup = pkgutil.resolve_name(f"evidence.peers.setups.{target}")
    async with setup(Site(**json.loads(site))) as (ask, decide):

        async def answer(user, **sent):
            USER.set(user)
            return await (ask if "text" in sent else decide)(**sent)

        server = await wire.serve(answer)
        os.write(ours, b"%d\n" % wire.port_of(server))
        stdin = asyncio.StreamReader()
        await asyncio.get_running_loop().connect_read_pipe(
            lambda: asyncio.StreamReaderProtocol(stdin), sys.stdin
        )
        await stdin.read()
        os._exit(0)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
