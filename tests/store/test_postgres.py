"""PostgreSQL as people really have it: odd URLs, a pooler, TLS, restarts and other clocks."""

import asyncio
import datetime
import os
import shutil
import time

import asyncpg
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from sqlalchemy import text

from recado import Assistant, ConfigError, Conflict, StoreError
from recado.store import store_for
from recado.store.sql import Statement
from recado.testing import Scripted
from tests.kit import ANA, SECRET, TUESDAY, Pause, move, states
from tests.postgres import ACCOUNT, PgBouncer, Postgres, free_port, run_sql


@pytest.fixture
def store(postgres):
    return postgres


async def asked(url, sql):
    await (store := store_for(url)).open()
    try:
        return await store.read(lambda tx: tx.rows(Statement(text(sql))))
    finally:
        await store.close()


@pytest.mark.parametrize(
    ("scheme", "query"),
    [
        ("postgres", "sslmode=prefer&connect_timeout=5&keepalives=1&application_name=a@b"),
        ("postgresql+psycopg", "sslmode=disable&pgbouncer=true&connection_limit=1&schema=public"),
        ("postgresql+asyncpg", "options=-c%20work_mem%3D8MB&pool_size=2&channel_binding=prefer"),
    ],
)
async def test_urls_work_as_hosting_services_hand_them_out(store, scheme, query):
    url = f"{scheme}://{store.partition('://')[2]}?{query}\n"
    assert await asked(url, "SELECT count(*) FROM recado_proposals") == [(0,)]


async def test_a_wrong_url_names_its_fault_and_never_its_password(store):
    port, nothing = store.rpartition(":")[2].partition("/")[0], free_port()
    for url, kind, cause in [
        (f"recado:{SECRET}@127.0.0.1:{port}/missing", StoreError, "does not exist"),
        (f"stranger:{SECRET}@127.0.0.1:{port}/postgres", StoreError, "stranger"),
        (f"recado:{SECRET}@127.0.0.1:{nothing}/postgres", StoreError, "127.0.0.1"),
        (f"recado:{SECRET}@127.0.0.1:{port}/postgres?sslmode=require", StoreError, "SSL"),
        (f"recado:{SECRET}@127.0.0.1:{port}/postgres?sslmode=yes", ConfigError, "sslmode"),
        (f"recado:{SECRET}/x@127.0.0.1:{port}/postgres", ConfigError, "Percent-encode"),
        (f"recado:a@{SECRET}:b@127.0.0.1:{port}/postgres", ConfigError, "Percent-encode"),
        (f"recado:1?{SECRET}@127.0.0.1:{port}/postgres", ConfigError, "Percent-encode"),
        (f"recado:{SECRET}@127.0.0.1:{port}/postgres?pool_size=many", ConfigError, "pool_size"),
    ]:
        with pytest.raises(kind, match=cause) as raised:
            await asked(f"postgresql://{url}", "SELECT 1")
        assert SECRET not in str(raised.value)


async def test_a_database_that_cannot_hold_every_language_is_refused(postgres_server, store):
    connection = await asyncpg.connect(store)
    await connection.execute("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
    await connection.close()
    with pytest.raises(ConfigError, match="LATIN1"):
        await asked(postgres_server.url("latin"), "SELECT 1")


async def test_behind_pgbouncer_replicas_migrate_once_and_run_a_write_once(
    world, courier, postgres_server
):
    with PgBouncer(postgres_server) as pooler:
        world.store = pooler.url(world.store.rpartition("/")[2])
        replicas = await asyncio.gather(*(world.open() for _ in range(3)))
        for _ in range(3):
            id = (await world.propose()).id
            replies = await asyncio.gather(*(each.approve(id, user=ANA) for each in replicas * 10))
            assert {state for reply in replies for state in states(reply)} == {"succeeded"}
        await world.close()
    assert len(courier.effects) == 3


async def test_processes_that_start_together_migrate_once(replica):
    call = {"tool": "reschedule", "arguments": {"delivery": "D1", "day": TUESDAY}}
    started = [await replica(call=call) for _ in range(4)]
    assert [await each.says() for each in started] == [[]] * 4


async def test_a_newer_store_is_refused(store):
    await asked(store, "SELECT 1")
    connection = await asyncpg.connect(store)
    await connection.execute("UPDATE recado_version SET version_num = '9999'")
    await connection.close()
    with pytest.raises(ConfigError, match=r"9999.*newer"):
        await asked(store, "SELECT 1")


async def test_leases_and_expiry_follow_the_databases_clock(world, monkeypatch):
    await world.open()
    proposal = await world.propose()
    turn = asyncio.create_task(world.ask(pause := Pause("Hi."), after=await world.ask("Hello.")))
    await pause.reached()
    [busy] = [each for each in await world.assistant.conversations(user=ANA) if each.busy]

    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + 86400)
    fast = await world.open()
    with pytest.raises(Conflict):
        await fast.ask("me too", busy.id, user=ANA)
    assert states(await fast.approve(proposal.id, user=ANA)) == ["succeeded"]
    pause.release()
    await turn


async def test_a_replica_paused_in_mid_transaction_does_not_hold_up_the_rest(
    world, replica, courier
):
    world.recovers_by_itself = True
    await world.open(tool={"timeout": 1})
    proposal = await world.propose()
    paused = await replica(approve=proposal.id, halt="before_commit", tool={"timeout": 1})
    assert await paused.says() == "before_commit"
    await world.reaches(proposal, "succeeded")
    await paused.process.communicate(b"\n" * 5)
    assert paused.process.returncode == 0
    assert (await world.events(proposal)).count("succeeded") == 1
    assert len(courier.effects) == 1


async def test_a_role_without_schema_rights_serves_and_outlives_a_read_only_spell(world, store):
    await asked(store, "SELECT 1")
    owner, role = await asyncpg.connect(store), store.rpartition("/")[2]
    await owner.execute(
        f"CREATE ROLE {role} LOGIN; ALTER ROLE {role} SET default_transaction_read_only = on; "
        f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO {role}"
    )
    world.store = store.replace("recado@", f"{role}@")
    await world.open()
    with pytest.raises(StoreError, match="read-only"):
        await world.propose()
    await owner.execute(f"ALTER ROLE {role} RESET ALL")
    await owner.close()
    assert states(await world.approve(await world.propose())) == ["succeeded"]


async def test_a_store_in_its_own_schema_does_not_adopt_one_further_along_the_path(world, store):
    await world.open()
    await world.propose()
    await asyncio.to_thread(run_sql, store, "CREATE SCHEMA other")
    counted = await asked(f"{store}?search_path=other,public", "SELECT count(*) FROM recado_audit")
    assert counted == [(0,)]


def certify(folder):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=localhost")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (folder / "server.crt").write_bytes(certificate.public_bytes(pem))
    secret = folder / "server.key"
    secret.write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain))
    secret.chmod(0o600)
    shutil.chown(secret, ACCOUNT.get("user", os.geteuid()))
    return folder / "server.crt"


async def test_over_tls_and_through_a_crash_of_the_server_nothing_needs_restarting(monkeypatch):
    server = Postgres(ssl="on", fsync="off")
    certificate = certify(server.folder / "data")
    with server:
        url = server.url().replace("127.0.0.1", "localhost")
        encrypted = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
        for query in ("sslmode=require", f"sslmode=verify-full&sslrootcert={certificate}"):
            assert await asked(f"{url}?{query}", encrypted) == [(True,)]
        bound = f"{url}?sslmode=require&channel_binding=require"
        with pytest.raises(StoreError, match="certificate"):
            await asked(bound, encrypted)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))

        async with Assistant(Scripted("Hello.", "Still here."), store=bound) as assistant:
            first = await assistant.ask("hi", user=ANA)
            await asyncio.gather(*(assistant.ping() for _ in range(10)))
            server.stop()
            with pytest.raises(StoreError):
                await assistant.ask("anyone?", first.conversation, user=ANA)
            server.start()
            reply = await assistant.ask("and now?", first.conversation, user=ANA)
            assert reply.text == "Still here."


async def test_a_turn_cancelled_during_its_checkpoint_still_ends_after_it(world):
    await world.open(tool={"auto": True})
    first = await world.ask("Hello.", text="hi")
    store, held = world.runtimes[-1].store, Pause()

    def write(work, **options):
        async def late():
            await held()
            return await type(store).write(store, work, **options)

        slow = "checkpoint" in getattr(work, "__qualname__", "")
        return asyncio.ensure_future(late()) if slow else type(store).write(store, work, **options)

    store.write = write
    turn = asyncio.create_task(world.ask(move(), after=first))
    await held.reached()
    turn.cancel()
    await asyncio.sleep(0.2)
    held.release()
    assert (await world.ask("Yes?", text="hello again", after=first)).text == "Yes?"
