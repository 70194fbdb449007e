import pytest

from tests.fixtures import courier, world
from tests.server.agents.kit import app_for

__all__ = ["courier", "world"]
both_stores = pytest.mark.parametrize("store", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture
def store(request):
    """SQLite, unless the test is marked with `both_stores`."""
    return request.getfixturevalue(
        "postgres" if getattr(request, "param", None) == "postgresql" else "sqlite"
    )


@pytest.fixture
def serve(world):
    """Each call starts another replica, on the same store."""

    async def start(*tools, **options):
        return app_for(await world.open(*tools, **options))

    return start


@pytest.fixture
async def app(serve):
    return await serve()
