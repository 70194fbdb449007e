"""Migrations make what the code describes, and a store of every released format opens whole."""

import asyncio
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import NullPool, create_engine, text
from sqlalchemy.ext.asyncio import create_async_engine

from recado.store import tables
from recado.store.migrate import migrate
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


async def test_the_migrations_make_the_tables_that_the_code_describes(world, postgres):
    world.store = postgres
    await world.open()
    url = postgres.replace("://", "+asyncpg://")
    async with create_async_engine(url, poolclass=NullPool).connect() as connection:
        assert await connection.run_sync(differences) == []


async def test_a_new_sqlite_store_equals_a_migrated_one(world, tmp_path):
    await world.open()
    migrated = tmp_path / "migrated.db"
    with create_engine(f"sqlite:///{migrated}", poolclass=NullPool).begin() as connection:
        migrate(connection)
        assert differences(connection) == []
    assert schema_of(tmp_path / "recado.db") == schema_of(migrated)


def schema_of(file):
    with connected(file) as database:
        parts = database.execute("SELECT type, name, sql FROM sqlite_master").fetchall()
        columns = 'SELECT name, type, "notnull", dflt_value, pk FROM pragma_table_info(?)'
        return database.execute("SELECT * FROM recado_version").fetchall(), {
            name: (database.execute(columns, [name]).fetchall(), "WITHOUT ROWID" in sql)
            if kind == "table"
            else sql
            for kind, name, sql in parts
        }


def test_a_new_sqlite_store_is_made_without_alembic():
    program = (
        "import sys, recado; recado.Actions(store='sqlite:///:memory:').sync.ping(); "
        "sys.exit('alembic' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_format_before_this_one_is_kept_for_both_stores():
    former = f"{int(tables.REVISION) - 1:04}"
    assert {f"{former}.sqlite3", f"{former}.postgresql.sql"} <= {each.name for each in STORED}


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
