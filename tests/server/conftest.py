import contextlib

import pytest

from recado.server import create_app
from tests.fixtures import courier, world  # noqa: F401
from tests.server.kit import AUTH, serving


@pytest.fixture
async def serve(world):  # noqa: F811
    """Starts a replica on the test's store. Other options are those of `World.open`."""
    async with contextlib.AsyncExitStack() as stack:

        async def start(auth=AUTH, origins=(), **options):
            app = create_app(await world.open(**options), auth=auth, origins=origins)
            return await stack.enter_async_context(serving(app, world.model))

        yield start
