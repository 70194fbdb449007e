"""A store that fails costs no effect and no record."""

import asyncio
import contextlib
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from sqlalchemy import text

from recado import ConfigError, StoreError
from recado.store import proposals
from recado.store.proposals import Raced
from recado.store.sql import Statement
from tests.kit import (
    ANA,
    assert_valid_history,
    move,
    states,
    statuses,
)


@pytest.fixture
def file(sqlite):
    return Path(sqlite.removeprefix("sqlite:///"))


# These are about SQLite's files.
in_a_file = pytest.mark.parametrize("store", ["sqlite"], indirect=True)


def connected(file):
    return contextlib.closing(sqlite3.connect(file, isolation_level=None))


async def test_while_the_store_is_down_nothing_runs_and_then_all_does(world, courier):
    await world.open()
    proposal = await world.propose()
    world.conditions.down = True
    for request in (lambda: world.approve(proposal), lambda: world.ask(text="yes", after=proposal)):
        with pytest.raises(StoreError):
            await request()
    assert courier.sent == []
    world.conditions.down = False
    assert states(await world.ask(text="yes", after=proposal)) == ["succeeded"]


async def test_a_claim_that_is_not_committed_starts_no_tool(world, courier):
    await world.open()
    proposal = await world.propose()

    def fail(result):
        raise StoreError("The commit failed.")

    async def break_commits():
        world.conditions.before_commit = fail

    courier.checking = break_commits
    with pytest.raises(StoreError):
        await world.approve(proposal)
    assert (await world.state(proposal), courier.sent) == ("pending", [])


@pytest.mark.parametrize("auto", [False, True])
async def test_an_outcome_that_cannot_be_stored_is_kept_until_it_can(world, courier, auto):
    await world.open(tool={"auto": auto})

    async def go_down(effect):
        world.conditions.down = True

    courier.after = go_down
    reply = await world.ask(move())
    if not auto:
        reply = await world.approve(reply.proposals[0])
    world.conditions.down = False
    assert states(reply) == ["uncertain"]
    await world.reaches((await world.assistant.proposals(user=ANA))[0], "succeeded")
    assert states(await world.ask("Hi.", text="any news?", after=reply)) == ["succeeded"]
    assert_valid_history(world.model.requests[-1])
    assert len(courier.effects) == 1


async def test_a_turn_that_could_not_be_saved_does_not_keep_its_conversation(world):
    await world.open()
    first = await world.ask("Hello.", text="hi")

    def go_down(request):
        world.conditions.down = True
        return move()

    with pytest.raises(StoreError):
        await world.ask(go_down, after=first)
    world.conditions.down = False
    assert statuses(await world.ask(move(), after=first)) == ["pending"]
    assert_valid_history(world.model.requests[-1])


@in_a_file
async def test_a_locked_store_is_a_clear_error(world, courier, file, monkeypatch):
    monkeypatch.setattr("recado.store.sqlite.BUSY_SECONDS", 0.05)
    await world.open()
    proposal = await world.propose()
    with connected(file) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(StoreError, match="locked"):
            await world.approve(proposal)
    assert courier.sent == []
    assert states(await world.approve(proposal)) == ["succeeded"]


@in_a_file
async def test_a_wait_for_another_process_leaves_the_event_loop_free(world, file):
    assistant = await world.open()
    with connected(file) as other:
        other.execute("BEGIN IMMEDIATE")
        waiting = asyncio.create_task(world.ask("Hello."))
        await asyncio.sleep(0.05)
        assert not waiting.done()
    assert (await waiting).text == "Hello."
    assert len(await assistant.conversations(user=ANA)) == 1


@in_a_file
async def test_the_log_is_checkpointed_and_every_sync_is_off_the_event_loop(world, file):
    await world.open()
    proposal, threads = await world.propose(), {}
    world.conditions.before_commit = lambda result: threads.setdefault(
        getattr(result, "state", None), threading.current_thread().name
    )
    await world.approve(proposal)
    assert threads["succeeded"] == "recado-store"
    for _ in range(500):
        await world.ask("Hello.")
    assert file.with_name(f"{file.name}-wal").stat().st_size < 10_000_000


@in_a_file
async def test_deleted_text_is_in_none_of_the_files(world, file):
    def holding():
        script = "import sys; print(sum(b'marzipan' in open(f, 'rb').read() for f in sys.argv[1:]))"
        files = file.parent.glob(f"{file.name}*")  # Closing one here would drop SQLite's locks.
        return int(subprocess.check_output([sys.executable, "-c", script, *files]))

    assistant = await world.open()
    reply = await world.ask("Hello.", text="marzipan")
    assert holding()
    await assistant.delete(reply.conversation, user=ANA)
    assert not holding()


@in_a_file
async def test_a_deletion_does_not_wait_for_a_reader_of_the_file(world, file, monkeypatch):
    monkeypatch.setattr("recado.store.sqlite.BUSY_SECONDS", 3600)
    assistant = await world.open()
    reply = await world.ask("Hello.")
    with connected(file) as backup:
        backup.execute("BEGIN")
        backup.execute("SELECT * FROM recado_pages").fetchall()
        await assistant.delete(reply.conversation, user=ANA)
    assert await assistant.conversations(user=ANA) == []


@in_a_file
async def test_a_full_store_is_a_clear_error(world, courier, file):
    assistant = await world.open(tool={"auto": True})

    def limit(pages):
        pragma = Statement(text(f"PRAGMA max_page_count = {pages}"))
        return world.runtimes[-1].store.read(lambda tx: tx.rows(pragma))

    await limit(1)
    with pytest.raises(StoreError, match="full"):
        await world.ask(move(), text="move it " * 3000)
    assert (courier.sent, await assistant.proposals(user=ANA)) == ([], [])
    await limit(100_000)
    assert states(await world.ask(move(), text="move it " * 3000)) == ["succeeded"]


async def test_a_change_to_a_proposal_that_has_changed_since_it_was_read_is_refused(world):
    await world.open()
    proposal, store = await world.propose(), world.runtimes[-1].store
    seen = await store.read(lambda tx: proposals.get(tx, ANA.tenant, proposal.id))
    await world.assistant.reject(proposal.id, user=ANA)
    with pytest.raises(Raced):
        await store.write(lambda tx: proposals.save(tx, seen, state="executing"))
    rejected = await store.read(lambda tx: proposals.reload(tx, seen))
    with pytest.raises(ValueError, match="from rejected to executing"):
        await store.write(lambda tx: proposals.save(tx, rejected, state="executing"))


@in_a_file
async def test_a_newer_store_is_refused_and_left_as_it_is(world, file):
    await world.open()
    await world.close()
    with connected(file) as database:
        database.execute("UPDATE recado_version SET version_num = '9999'")
    before = file.read_bytes()
    with pytest.raises(ConfigError, match=r"9999.*newer"):
        await world.open()
    assert file.read_bytes() == before


@in_a_file
async def test_a_file_that_is_not_a_database_is_refused_and_left_as_it_is(world, file):
    file.write_text("Dear diary,\n" * 100)
    with pytest.raises(ConfigError, match="not a database"):
        await world.open()
    assert file.read_text() == "Dear diary,\n" * 100


@in_a_file
async def test_a_store_in_a_missing_folder_is_a_clear_error(world, tmp_path):
    world.store = f"sqlite:///{tmp_path / 'missing' / 'recado.db'}"
    with pytest.raises(StoreError, match="can't be opened"):
        await world.open()


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
@in_a_file
async def test_assistants_that_start_together_share_one_migration(world, file, postgres, kind):
    file.unlink()
    world.store = postgres if kind == "postgres" else world.store
    first, *rest = await asyncio.gather(*(world.open() for _ in range(4)))
    world.model.then(move())
    reply = await first.ask("move it", user=ANA)
    assert [await each.proposals(user=ANA) for each in rest] == [reply.proposals] * 3
