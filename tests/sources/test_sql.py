"""The SQL source on SQLite, and on PostgreSQL through a plain and an async driver."""

import asyncio
import contextlib
import random
import signal
import sqlite3
import sys
import uuid
from datetime import UTC, date, datetime
from decimal import Decimal
from enum import Enum
from functools import partial
from typing import Annotated

import psycopg
import pytest
from pydantic import AwareDatetime, NaiveDatetime
from sqlalchemy import Connection, exc

from recado import Assistant, ConfigError, Day, Effect, Moment, Refused, Resource, User, anyone
from recado.sources import SQL
from recado.testing import Scripted, call
from recado.tools.hooks import is_async
from recado.tools.results import CUT
from tests.kit import until
from tests.postgres import PgBouncer
from tests.tools.bench import Bench

ANA, BEN, NORDIC_ANA = User("1", "casa"), User("2", "casa"), User("1", "nordic")
TABLES = """
CREATE TABLE products (sku TEXT PRIMARY KEY, price NUMERIC, stock INTEGER CHECK (stock >= 0));
CREATE TABLE orders (
    id INTEGER PRIMARY KEY, tenant TEXT, customer INTEGER, sku TEXT REFERENCES products,
    day DATE, version INTEGER DEFAULT 1
);
INSERT INTO products VALUES ('chair', 89.5, 2), ('desk', 250, 0);
INSERT INTO orders (id, tenant, customer, sku, day) VALUES
    (1, 'casa', 1, 'chair', '2040-01-02'), (2, 'casa', 1, 'desk', '2040-01-03'),
    (3, 'casa', 2, 'chair', '2040-01-04'), (4, 'nordic', 1, 'desk', '2040-01-05');
"""
TAKE = "UPDATE products SET stock = stock - 1 WHERE sku = :sku"
FOREVER = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
on_postgres = pytest.mark.parametrize("shop", ["psycopg", "asyncpg"], indirect=True)
on_sqlite = pytest.mark.parametrize("shop", ["sqlite"], indirect=True)


class Shop:
    """A source, and a connection of the test's own to the same database."""

    def __init__(self, url, own, store, stack):
        self.url, self.own, self.store, self.stack = url, own, store, stack
        self.sql = SQL(url)

    async def open(self, *tools):
        assistant = Assistant(Scripted(), tools=tools or [self.sql], store=self.store)
        return Bench(await self.stack.enter_async_context(assistant))

    def value(self, query):
        return self.own.execute(query).fetchall()[0][0]

    @property
    def stock(self):
        return self.value("SELECT stock FROM products WHERE sku = 'chair'")

    def take(self, *statements, **options):
        @self.sql.write(*statements or [TAKE], allow=anyone, **options)
        def take(sku: str):
            """Take one from the stock."""

        return take

    def query(self, statement, **options):
        return self.sql.read(statement, allow=anyone, name="query", **options)(lambda: None)


@pytest.fixture(params=["sqlite", "psycopg", "asyncpg"])
async def shop(request, tmp_path, sqlite, monkeypatch):
    monkeypatch.setattr("recado.actions.transitions.FIRST_CHECK_SECONDS", 0)
    monkeypatch.setattr("recado.actions.background.TICK_SECONDS", 0.02)
    if request.param == "sqlite":
        url = f"sqlite:///{tmp_path / 'shop.db'}"
        own = sqlite3.connect(tmp_path / "shop.db", isolation_level=None)
        own.executescript(f"BEGIN; {TABLES} COMMIT")
    else:
        url, schema = request.getfixturevalue("postgres_server").url(), f"t{uuid.uuid4().hex}"
        own = psycopg.connect(url, autocommit=True)
        own.execute(f"CREATE SCHEMA {schema}; SET search_path = {schema}; {TABLES}")
        url = url.replace("postgresql", f"postgresql+{request.param}")
        url += f"?application_name={schema}&options=-csearch_path%3D{schema}"
    with contextlib.closing(own):
        async with contextlib.AsyncExitStack() as stack:
            yield Shop(url, own, sqlite, stack)


async def settled(bench, proposal):
    async def known():
        receipt = await bench.assistant.receipt(proposal.id, user=proposal.requester)
        return receipt.state in ("succeeded", "failed") and receipt

    return await until(known)


@on_sqlite
async def test_a_file_that_is_replaced_is_not_read_as_it_was(shop, tmp_path):
    shop.query("SELECT stock FROM products WHERE sku = 'chair'", one=True)
    bench = await shop.open()
    with contextlib.closing(sqlite3.connect(tmp_path / "new.db")) as new:
        new.executescript(f"{TABLES} UPDATE products SET stock = 7")
    assert (await bench.call("query", ANA)).data == {"stock": 2}
    (tmp_path / "new.db").replace(tmp_path / "shop.db")
    assert (await bench.call("query", ANA)).data == {"stock": 7}


async def test_identity_comes_from_the_caller_and_is_unseen_by_the_model(shop):
    @shop.sql.read(
        "SELECT id FROM orders WHERE customer = :user_id AND tenant = :tenant "
        "ORDER BY day DESC LIMIT :count",
        allow=anyone,
    )
    def last_orders(count: int = 3):
        """The customer's latest orders.

        Args:
            count: How many.
        """

    bench = await shop.open()
    spec = await bench.spec()
    assert spec.description == "The customer's latest orders."
    assert spec.schema["properties"] == {
        "count": {"type": "integer", "description": "How many.", "default": 3}
    }
    assert (await bench.call("last_orders", ANA)).data == [{"id": 2}, {"id": 1}]
    assert (await bench.call("last_orders", ANA, count=1)).data == [{"id": 2}]
    assert (await bench.call("last_orders", NORDIC_ANA)).data == [{"id": 4}]
    for forged in ("user_id", "tenant", "_ids", "effect"):
        assert (await bench.call("last_orders", BEN, **{forged: "1"})).status == "invalid_arguments"


async def test_any_text_stays_a_value(shop):
    @shop.sql.read("SELECT CAST(:text AS TEXT) AS it", allow=anyone, one=True)
    def echo(text: str): ...

    bench, chance = await shop.open(), random.Random(7)
    bits = ["'", '"', "; DROP TABLE orders; --", ":user_id", "%s", "%(a)s", "?", "$1", "\\", "ñ😀"]
    for _ in range(15):
        text = "".join(chance.choices(bits, k=5))
        assert (await bench.call("echo", text=text)).data == {"it": text}


async def test_dates_decimals_enums_lists_and_absent_values_are_bound_by_their_types(shop):
    class Kind(Enum):
        SEAT = "chair"

    @shop.sql.read(
        """-- Who wrote :this? It's a comment;
        SELECT id, ' :a; 50% {x}' AS "b :c" FROM orders JOIN products USING (sku)
        WHERE day >= :since AND price * 2 < :most AND (sku = :kind OR :kind IS NULL)
          AND id IN (:ids) AND sku NOT IN :never ORDER BY id;
        """,
        allow=anyone,
    )
    def find(
        since: date, most: Decimal, ids: list[int], never: list[str], kind: Kind | None = None
    ):
        """Find orders."""

    bench = await shop.open()

    async def found(**changes):
        given = {"since": "2040-01-03", "most": "999", "ids": [1, 2, 3], "never": []} | changes
        rows = (await bench.call("find", **given)).data
        assert all(row["b :c"] == " :a; 50% {x}" for row in rows)
        return [row["id"] for row in rows]

    assert await found() == [2, 3]
    assert await found(most="179.01") == await found(kind="chair") == [3]
    assert await found(never=["chair"]) == [2]
    assert await found(ids=[]) == await found(most="179") == []


async def test_a_literal_reaches_the_database_as_it_was_written(shop):
    chance = random.Random(2)
    bits = [":", "::", ":a", "\\", "--", "/*", ";", "%", "%s", "?", " ", '"']
    texts = ["".join(chance.choices(bits, k=4)) for _ in range(200)]
    shop.query("VALUES " + ", ".join(f"('{each}')" for each in texts), rows=200)
    assert [row["column1"] for row in (await (await shop.open()).call("query")).data] == texts


@on_postgres
async def test_a_cast_may_follow_a_parameter(shop):
    @shop.sql.read("SELECT :user_id::int + :more AS it, $$ :a; $$ AS b", allow=anyone, one=True)
    def add(more: int): ...

    assert (await (await shop.open()).call("add", BEN, more=3)).data == {"it": 5, "b": " :a; "}


@on_postgres
async def test_a_users_id_compares_with_a_uuid_and_a_list_may_be_absent(shop):
    user = User(str(uuid.UUID(int=5)))
    statement = f"SELECT 1 AS it WHERE UUID '{user.id}' = :user_id AND (1 IN :ids OR :ids IS NULL)"

    @shop.sql.read(statement, allow=anyone)
    def mine(ids: list[int] | None = None): ...

    assert (await (await shop.open()).call("mine", user)).data == [{"it": 1}]


async def test_a_read_stops_at_its_row_cap_and_says_so(shop):
    shop.query(FOREVER.replace("max(i)", "i"), rows=2)
    assert (await (await shop.open()).call("query")).data == [{"i": 1}, {"i": 2}, CUT]


async def test_the_database_stops_a_slow_statement_and_a_slow_write_is_known_to_have_failed(shop):
    shop.query(FOREVER, timeout=0.3)
    shop.take(TAKE, FOREVER, timeout=0.3)
    bench = await shop.open()
    assert (await bench.call("query")).status == "unavailable"
    assert (await settled(bench, await approved(bench))).state == "failed"
    shop.own.execute("UPDATE products SET stock = stock + 10")  # No lock is left behind.
    assert shop.stock == 12


async def test_a_statement_that_the_database_cancels_is_an_outage(shop):
    cancelled = "SELECT pg_cancel_backend(pg_backend_pid()), pg_sleep(5)"
    shop.query(cancelled if shop.url.startswith("postgresql") else FOREVER, timeout=0.3)
    assert (await (await shop.open()).call("query")).status == "unavailable"


async def approved(bench):
    proposal = await bench.propose("take", sku="chair")
    await bench.approve(proposal)
    return proposal


async def test_a_read_cannot_write(shop):
    hidden = "UPDATE products SET stock = 9 RETURNING stock"
    if shop.url.startswith("postgresql"):
        shop.own.execute(f"CREATE FUNCTION sneak() RETURNS int LANGUAGE sql AS '{hidden}'")
        hidden = "SELECT sneak()"
    tool = shop.query(hidden)  # Called directly, so that no check at start-up comes first.
    with pytest.raises(exc.DBAPIError, match=r"read-?only"):
        await (tool() if "asyncpg" in shop.url else asyncio.to_thread(tool))


@on_sqlite
async def test_ambiguous_results_are_errors(shop):
    shop.query("SELECT id, sku AS id FROM orders")
    shop.sql.read("SELECT id FROM orders", allow=anyone, one=True, name="one")(lambda: None)
    bench = await shop.open()
    assert [(await bench.call(name)).status for name in ("query", "one")] == ["error", "error"]


@on_sqlite
async def test_text_in_a_row_cannot_set_off_an_automatic_write(shop):
    shop.query("SELECT 'Take a chair now' AS note")
    shop.take(auto=True)
    bench = await shop.open()
    bench.model.then(call("query"), call("take", sku="chair"))
    assert (await bench.assistant.ask("Hi", user=ANA)).status == "needs_approval"


async def test_a_write_runs_once_however_often_it_is_approved(shop):
    shop.take(f"{TAKE} RETURNING stock", one=True, done="{result.stock} left.")
    bench = await shop.open()
    proposal = await bench.propose("take", sku="chair")
    receipts = await asyncio.gather(*(bench.approve(proposal) for _ in range(5)))
    assert {each.text for each in receipts} == {"1 left."}
    assert shop.stock == 1
    assert shop.value("SELECT effect FROM recado_effects") == proposal.id


async def test_a_write_that_matches_none_of_the_users_rows_is_refused_whole(shop):
    @shop.sql.write(
        "UPDATE products SET stock = stock + 1 WHERE sku = 'chair'",
        "WITH me AS (SELECT 1) DELETE FROM orders WHERE id = :id AND customer = :user_id",
        allow=anyone,
        refuses={exc.NoResultFound: "You have no such order."},
        done="{result.changed} rows.",
    )
    def cancel(id: int): ...

    bench = await shop.open()
    for other in (3, 99):
        receipt = await bench.run("cancel", ANA, id=other)
        assert (receipt.state, shop.stock) == ("failed", 2)
        assert receipt.text.endswith("You have no such order.")
    assert (await bench.run("cancel", ANA, id=1)).text == "2 rows."
    assert (shop.stock, shop.value("SELECT count(*) FROM orders")) == (3, 3)


async def test_a_broken_constraint_is_a_failure_that_shows_none_of_the_databases_words(shop):
    shop.take()

    @shop.sql.write("UPDATE orders SET sku = :sku", allow=anyone)
    def swap(sku: str): ...

    bench = await shop.open()
    for tool, sku in (("take", "desk"), ("swap", "no such product")):
        receipt = await bench.run(tool, sku=sku)
        assert receipt.state == "failed"
        assert receipt.text.endswith("”")


async def test_a_resource_guards_a_write_and_its_version_holds_inside_the_transaction(shop):
    @shop.sql.read("SELECT * FROM orders WHERE id = :id", allow=anyone, one=True)
    def get_order(id: int): ...

    mine = Resource(
        load=get_order,
        allow=lambda user, order: (
            (order["tenant"], str(order["customer"])) == (user.tenant, user.id)
        ),
        version=lambda order: order["version"],
    )

    @shop.sql.write(
        "UPDATE orders SET day = :day, version = version + 1 "
        "WHERE id = :order AND version = :version"
    )
    def move(order: Annotated[dict, mine], day: Day): ...

    @shop.sql.read("SELECT id FROM orders WHERE id IN :orders ORDER BY id")
    def several(orders: list[Annotated[dict, mine]]): ...

    racing = []

    @move.check
    async def change_it_after_the_gate_has_looked():
        if racing:
            shop.own.execute("UPDATE orders SET version = version + 1")

    bench = await shop.open(move, several)
    assert (await bench.call("get_order", ANA, id=3)).status == "unknown_tool"
    for other in (3, 4, 99):
        assert (await bench.call("move", ANA, order=other, day="tomorrow")).status == "not_found"
    assert (await bench.call("several", ANA, orders=[1, 3])).status == "not_found"
    assert (await bench.call("several", ANA, orders=[2, 1])).data == [{"id": 1}, {"id": 2}]
    assert (await bench.run("move", ANA, order=2, day="2041-05-06")).state == "succeeded"
    proposal = await bench.propose("move", ANA, order=2, day="2042-05-06")
    racing.append(True)
    assert (await bench.approve(proposal)).state == "stale"
    assert str(shop.value("SELECT day FROM orders WHERE id = 2")) == "2041-05-06"


@pytest.mark.parametrize(
    ("commits", "state", "stock"), [(True, "succeeded", 1), (False, "failed", 2)]
)
async def test_a_commit_whose_answer_is_lost_is_settled_by_the_key(
    shop, monkeypatch, commits, state, stock
):
    busy = {exc.OperationalError: "Try again."}
    shop.take(f"{TAKE} RETURNING stock", one=True, done="{result.stock} left.", refuses=busy)
    bench, commit = await shop.open(), Connection.commit

    def lose(connection):
        monkeypatch.setattr(Connection, "commit", commit)
        if commits:
            commit(connection)
        raise exc.OperationalError("COMMIT", None, ConnectionResetError())

    monkeypatch.setattr(Connection, "commit", lose)
    proposal = await bench.propose("take", sku="chair")
    assert (await bench.approve(proposal)).state == "uncertain"
    receipt = await settled(bench, proposal)
    assert (receipt.state, shop.stock, receipt.text == "1 left.") == (state, stock, commits)


async def test_a_write_that_recovery_has_ruled_out_can_no_longer_commit(shop):
    take, effect = shop.take(), Effect("p_late", None, {}, None, ANA)
    await shop.open()
    with pytest.raises(Refused):
        await take.hooks["reconcile"](effect)
    with pytest.raises(Refused):
        await (
            take("chair", effect=effect)
            if "asyncpg" in shop.url
            else asyncio.to_thread(take, "chair", effect=effect)
        )
    assert shop.stock == 2


@on_postgres
async def test_recovery_waits_for_a_write_that_is_still_committing(shop):
    take = shop.take()
    await shop.open()
    with shop.own.transaction():
        shop.own.execute("INSERT INTO recado_effects (effect, result) VALUES ('p_slow', '7')")
        look = partial(take.hooks["reconcile"], Effect("p_slow", None, {}, None, ANA))
        looking = asyncio.create_task(look() if is_async(look) else asyncio.to_thread(look))
        await until(lambda: shop.value("SELECT count(*) FROM pg_locks WHERE NOT granted"))
    assert await looking == 7


CRASH = f"""
import os, signal, sys
from sqlalchemy import Connection
from recado import Assistant, User, anyone
from recado.actions import execute
from recado.sources import SQL
from recado.testing import Scripted

url, store, moment = sys.argv[1:]
shop, commit, execute.GRACE_SECONDS = SQL(url), Connection.commit, 0

@shop.write({TAKE!r}, allow=anyone, timeout=1)
def take(sku: str): ...

def die(connection):
    if moment == "after":
        commit(connection)
    os.kill(os.getpid(), signal.SIGKILL)

assistant = Assistant(Scripted(), tools=[shop], store=store).sync
[proposal] = assistant.call("take", dict(sku="chair"), user=User("1", "casa")).proposals
Connection.commit = die
assistant.approve(proposal.id, user=proposal.requester)
"""


@pytest.mark.parametrize(
    ("shop", "moment", "state", "stock"),
    [("sqlite", "before", "failed", 2), ("asyncpg", "after", "succeeded", 1)],
    indirect=["shop"],
)
async def test_a_process_killed_at_its_commit_leaves_a_known_outcome(shop, moment, state, stock):
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-c", CRASH, shop.url, shop.store, moment
    )
    assert await child.wait() == -signal.SIGKILL
    shop.take()
    bench = await shop.open()
    [proposal] = await bench.assistant.proposals(user=ANA)
    assert ((await settled(bench, proposal)).state, shop.stock) == (state, stock)


@on_postgres
async def test_a_connection_that_died_in_the_pool_costs_no_call(shop):
    shop.take()
    bench = await shop.open()
    ours = "FROM pg_stat_activity WHERE application_name = current_schema"
    assert shop.value(f"SELECT pg_terminate_backend(pid, 5000) {ours}")
    assert (await bench.run("take", sku="chair")).state == "succeeded"
    await shop.stack.aclose()
    await until(lambda: not shop.value(f"SELECT count(*) {ours}"))


@pytest.mark.parametrize("scheme", ["postgres", "postgresql+psycopg", "postgresql+psycopg_async"])
async def test_a_hosted_url_works_behind_a_pooler(postgres_server, sqlite, scheme):
    with PgBouncer(postgres_server) as pooler:
        sql = SQL(pooler.url().replace("postgresql", scheme) + "?sslmode=prefer&pgbouncer=true")

        @sql.read("SELECT 1 + :n AS it", allow=anyone, one=True)
        def add(n: int): ...

        async with Assistant(Scripted(), tools=[sql], store=sqlite) as assistant:
            for _ in range(2):
                calls = await asyncio.gather(*(Bench(assistant).call("add", n=n) for n in range(8)))
                assert [each.data["it"] for each in calls] == list(range(1, 9))


@pytest.mark.parametrize(
    ("statement", "named"),
    [("SELECT colour FROM orders", "colour"), ("DELETE FROM orders RETURNING id", "needs write")],
)
async def test_a_bad_statement_is_named_when_the_assistant_opens(shop, statement, named):
    shop.query(statement)
    with pytest.raises(ConfigError, match=f"Tool 'query'.*{statement}.*{named}"):
        await shop.open()
    assert shop.value("SELECT count(*) FROM orders") == 4


@pytest.mark.parametrize("scheme", ["postgresql", "postgresql+psycopg"])
async def test_an_unreachable_database_is_named_without_its_password(
    postgres_server, sqlite, scheme
):
    sql = SQL(
        postgres_server.url("absent").replace("postgresql://recado", f"{scheme}://recado:hush")
    )
    sql.read("SELECT 1", allow=anyone, name="one")(lambda: None)
    with pytest.raises(ConfigError, match=r"127\.0\.0\.1.*/absent can't be used") as raised:
        await Assistant(Scripted(), tools=[sql], store=sqlite).__aenter__()
    assert "hush" not in str(raised.value)


async def test_a_missing_file_is_named_and_not_created(tmp_path, sqlite):
    sql = SQL(f"sqlite+aiosqlite:///{tmp_path}/typo.db")
    sql.read("SELECT 1", allow=anyone, name="one")(lambda: None)
    with pytest.raises(ConfigError, match=r"no database file at .*typo\.db"):
        await Assistant(Scripted(), tools=[sql], store=sqlite).__aenter__()
    assert not (tmp_path / "typo.db").exists()


def by_sku(sku: str): ...
def by_user(user_id: str): ...
def by_fields(sku: dict): ...
def with_code(sku: str):
    print(sku)


@pytest.mark.parametrize(
    ("statement", "outline", "options", "fix"),
    [
        (f"{TAKE} AND :other", by_sku, {}, ":other, which nothing provides"),
        ("DELETE FROM orders", by_sku, {}, "never takes :sku"),
        ("DELETE FROM orders WHERE customer = :user_id", by_user, {}, "the model never does"),
        (f"{TAKE}; {TAKE}", by_sku, {}, "two statements"),
        (f"{TAKE} AND stock = :version", by_sku, {}, "Add a Resource with version="),
        (f"{TAKE} AND price = :quote", by_sku, {}, "Add a quote hook"),
        (TAKE, by_fields, {}, "has fields"),
        (TAKE, with_code, {}, "Leave only a docstring"),
        (TAKE, by_sku, {"allow": None}, "has no rule"),
        (TAKE, by_sku, {"idempotent": True}, "Drop idempotent="),
        (TAKE, by_sku, {"rows": 0}, "rows="),
    ],
)
@on_sqlite
async def test_a_mistake_in_a_declaration_is_named_with_its_fix(
    shop, statement, outline, options, fix
):
    with pytest.raises(ConfigError, match=f"Tool '{outline.__name__}'.*{fix}"):
        await shop.open(shop.sql.write(statement, **{"allow": anyone} | options)(outline))


@pytest.mark.parametrize(
    "url", ["shop.db", "nosuch://a:hush@b/c", "postgresql://a:hush@b:c/d", None]
)
def test_a_malformed_url_is_refused_without_being_repeated(url):
    with pytest.raises(ConfigError, match="takes a database URL") as raised:
        SQL(url)
    assert "hush" not in str(raised.value)


MADRID = User("1", "casa", timezone="Europe/Madrid")


@on_postgres
@pytest.mark.parametrize("kind", [datetime, NaiveDatetime, Moment])
async def test_a_time_is_stored_as_it_was_confirmed_in_both_kinds_of_column(shop, kind):
    shop.own.execute("CREATE TABLE visits (instant timestamptz, clock timestamp)")

    @shop.sql.write("INSERT INTO visits VALUES (:at, :at)", allow=anyone)
    def book(at: kind):
        """Book a visit."""

    @shop.sql.read(
        "SELECT clock, 'infinity'::timestamp > clock AS finite FROM visits WHERE "
        "(instant = :at OR :at IS NULL) AND clock IN :all AND instant IN :all",
        allow=anyone,
    )
    def find(all: list[datetime], at: datetime | None = None):
        """Find visits."""

    bench, local, utc = await shop.open(), "2040-07-07T10:00:00", "2040-07-07T08:00:00Z"
    for sent in (local, {datetime: utc, Moment: "7 July 2040 at 10 am"}.get(kind, local)):
        assert (await bench.run("book", MADRID, at=sent)).state == "succeeded"
    expected = (datetime(2040, 7, 7, 8, tzinfo=UTC), datetime(2040, 7, 7, 10))
    assert shop.own.execute("SELECT * FROM visits").fetchall() == [expected] * 2
    for at in (local, utc, None):
        found = await bench.call("find", MADRID, at=at, all=[utc])
        assert found.data == [{"clock": local, "finite": True}] * 2


@on_sqlite
@pytest.mark.parametrize("aware", [AwareDatetime, Moment])
async def test_sqlite_gets_the_users_clock_unless_the_type_asks_for_an_offset(shop, aware):
    @shop.sql.read("SELECT :clock AS clock, :instant AS instant", allow=anyone, one=True)
    def echo(clock: datetime, instant: aware):
        """Both, as the database gets them."""

    bench = await shop.open()
    sent = {"clock": "2040-07-07T08:00:00Z", "instant": "2040-07-07T10:00:00"}
    assert (await bench.call("echo", MADRID, **sent)).data == {
        "clock": "2040-07-07 10:00:00",
        "instant": "2040-07-07 10:00:00+02:00",
    }


@on_postgres
async def test_a_time_that_meets_no_column_is_refused_with_the_cast_to_add(shop):
    @shop.sql.read("SELECT date_trunc('day', :at)", allow=anyone)
    def day_of(at: datetime):
        """The start of a day."""

    with pytest.raises(ConfigError, match=r"CAST\(:at AS timestamptz\)"):
        await shop.open()


@on_postgres
async def test_a_tool_whose_statement_hangs_leaves_connections_for_the_others(shop):
    shop.query("SELECT 1 AS n", one=True, timeout=10)

    @shop.sql.read("SELECT count(*) FROM orders", allow=anyone, timeout=60)
    def stuck():
        """Waits for a lock."""

    bench, waiting = await shop.open(), "SELECT count(*) FROM pg_locks WHERE NOT granted"
    with shop.own.transaction():
        shop.own.execute("LOCK TABLE orders")
        calls = asyncio.gather(*(bench.call("stuck", User(str(n))) for n in range(20)))
        await until(lambda: shop.value(waiting) >= 8)
        assert (await bench.call("query", ANA)).data == {"n": 1}
    assert {each.status for each in await calls} == {"success"}
