import asyncio
import gc
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from recado.store import store_for
from recado.store.tables import metadata
from tests.postgres import Postgres, run_sql


@pytest.fixture(scope="session")
def postgres_server():
    with Postgres(fsync="off", full_page_writes="off") as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    """The URL of an empty PostgreSQL database."""
    name = postgres_server.new_database()
    yield postgres_server.url(name)
    run_sql(postgres_server.url(), f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def sqlite(tmp_path):
    return f"sqlite:///{tmp_path / 'recado.db'}"


def migrated(url):
    async def migrate():
        await (store := store_for(url)).open()
        await store.close()

    with ThreadPoolExecutor() as thread:  # A test's own loop may be running.
        thread.submit(asyncio.run, migrate()).result()
    return url


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    file = tmp_path_factory.mktemp("template") / "recado.db"
    migrated(f"sqlite:///{file}")
    return file


@pytest.fixture(scope="session")
def shared_postgres(postgres_server):
    return migrated(postgres_server.url(postgres_server.new_database()))


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, sqlite, tmp_path):
    """The URL of an empty store, of each kind in turn. It is already migrated."""
    if request.param == "sqlite":
        shutil.copy(request.getfixturevalue("sqlite_template"), tmp_path / "recado.db")
        return sqlite
    url = request.getfixturevalue("shared_postgres")
    wipe = "".join(f"DELETE FROM {table};" for table in metadata.tables)
    run_sql(url, f"SET session_replication_role = replica; {wipe}")  # Past the audit's guard.
    return url


def pytest_collection_modifyitems(items):
    """The chaos tests are long. At the front, they don't leave one worker running on alone."""
    items.sort(key=lambda item: item.path.parent.name != "chaos")


def pytest_collection_finish():
    """Every library is loaded by now. Looking through them all would slow each full collection."""
    gc.collect()
    gc.freeze()
