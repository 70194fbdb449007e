"""Migrations make what the code describes, and a store of every released format opens whole."""

import asyncio
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import NullPool, create_engine, text
from sqlalchemy.ext.asyncio import create_async_engine

from recado.store import tables
from recado.store.sql import Statement
from tests.kit import (
    ANA,
    BOSS,
    OPERATOR,
    assert_valid_history,
    move,
    states,
    statuses,
    supervisors,
)
from tests.postgres import find
from tests.store.test_failures import connected

# Never regenerate these: each is what a released version wrote.
STORED = sorted((Path(__file__).parents[1] / "data" / "stores").iterdir())


@pytest.fixture
def store(sqlite):
    return sqlite


def differences(connection):
    context = MigrationContext.configure(connection, opts={"version_table": "recado_version"})
    assert context.get_current_revision() == tables.REVISION
    return compare_metadata(context, tables.metadata)


async def test_the_migrations_make_the_tables_that_the_code_describes(world, postgres, tmp_path):
    for url in (world.store, postgres):
        world.store = url
        await world.open()
        await world.close()
    made, described = tmp_path / "recado.db", tmp_path / "described.db"
    with create_engine(f"sqlite:///{made}", poolclass=NullPool).connect() as connection:
        assert differences(connection) == []
    url = postgres.replace("://", "+asyncpg://")
    async with create_async_engine(url, poolclass=NullPool).connect() as connection:
        assert await connection.run_sync(differences) == []
    # Alembic compares neither keys nor the conditions of indexes.
    tables.metadata.create_all(create_engine(f"sqlite:///{described}", poolclass=NullPool))
    assert keys_and_indexes(made) == keys_and_indexes(described)


def keys_and_indexes(file):
    with connected(file) as database:
        indexes = database.execute("SELECT sql FROM sqlite_master WHERE type = 'index'")
        keys = "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk"
        return {sql for (sql,) in indexes if sql}, {
            name: database.execute(keys, [name]).fetchall() for name in tables.metadata.tables
        }


def test_the_current_format_is_kept_for_both_stores():
    names = {each.name for each in STORED}
    assert {f"{tables.REVISION}.sqlite3", f"{tables.REVISION}.postgresql.sql"} <= names


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
async def test_a_released_store_opens_whole(world, courier, stored, postgres, tmp_path):
    if "postgresql" in stored.name:
        world.store = postgres
        restore = [find("psql"), "-qX", "-vON_ERROR_STOP=1", f"--file={stored}", postgres]
        subprocess.run(restore, check=True, stdout=subprocess.DEVNULL)
    elif stored.suffix == ".sql":
        with connected(tmp_path / "recado.db") as database:
            database.executescript(stored.read_text(encoding="utf-8"))
    else:
        shutil.copy(stored, tmp_path / "recado.db")
    assistant = await world.open(tool={"approver": supervisors})
    counting = Statement(text("SELECT max(number), max(at) FROM recado_audit"))
    [(events, written)] = await world.runtimes[-1].store.read(lambda tx: tx.rows(counting))
    world.wait(written - time.time())

    found = {each.state: each for each in await assistant.proposals(user=ANA)}
    expected = "expired failed pending rejected running succeeded superseded uncertain"
    assert sorted(found) == expected.split()
    assert len(await assistant.audit(user=OPERATOR)) == events
    lines = await assistant.history(found["succeeded"].conversation, user=ANA)
    assert [line.role for line in lines] == ["user", "assistant", "receipt", "assistant"]
    assert lines[0].text == "mové la silla"
    assert "mové la silla" in [each.title for each in await assistant.conversations(user=ANA)]

    assert states(await world.approve(found["succeeded"])) == ["succeeded"]
    assert statuses(await world.ask(move("D2"))) == ["blocked"]
    assert states(await world.approve(found["pending"], BOSS)) == ["succeeded"]
    courier.lookup = lambda effect: asyncio.sleep(0, {"found": effect.reference})
    await world.recover()
    assert {await world.state(found[state]) for state in ("uncertain", "running")} == {"succeeded"}
    for proposal in found.values():
        assert (await world.ask("Hi.", text="hello", after=proposal)).text.endswith("Hi.")
        assert_valid_history(world.model.requests[-1])
    assert (await world.ask(text="mové la silla", key="m1")).status == "needs_approval"
    assert len(courier.effects) == 1
