import contextlib
import pkgutil
import shutil

import pytest

from tests.adapters.shop import Script, Shop


@pytest.fixture
def migrated(sqlite, sqlite_template, tmp_path):
    shutil.copy(sqlite_template, tmp_path / "recado.db")
    return sqlite


@pytest.fixture
async def start(kind, migrated, tmp_path):
    """Opens a shop, and gives it to an agent of the test's `kind` that follows these steps."""
    async with contextlib.AsyncExitStack() as stack:

        async def start(*steps, trusted=False, own=(), **options):
            shop, script = Shop(migrated, **options), Script([*steps])
            await stack.enter_async_context(shop.actions)
            host = pkgutil.resolve_name(f"tests.adapters.{kind}")
            return shop, script, host(shop.actions, script, tmp_path, trusted, own)

        yield start
