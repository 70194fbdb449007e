import asyncio
import contextlib
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from recado.testing import call
from tests.examples.processes import PATIENCE, environment, eventually, python

SITE = "tests.examples.django_site"
THREE = call("set_quantity", order=1, item=1, quantity=3)


class Site:
    def __init__(self, http, database):
        self.http = http
        self.database = database

    def post(self, path, shop="tea", **form):
        headers = {"Authorization": f"Bearer ana-{shop}-token"}
        response = self.http.post(f"/{shop}/{path}", data=form, headers=headers)
        assert int(response.headers["Opened"]) > 0
        return response

    def say(self, text, **more):
        return self.post("chat", text=text, **more).raise_for_status().json()

    def approve(self, reply):
        path = f"proposals/{reply['proposals'][0]['id']}/approve"
        return self.post(path).raise_for_status().json()["receipts"][0]

    def sql(self, statement):
        with contextlib.closing(sqlite3.connect(self.database, timeout=PATIENCE)) as connection:
            rows = connection.execute(statement).fetchall()
            connection.commit()
            return rows

    @property
    def quantity_and_stock(self):
        return self.sql(
            "SELECT quantity, stock FROM django_shop_item, django_shop_product AS product "
            "WHERE order_id = 1 AND product_id = product.id"
        )[0]


@pytest.fixture(scope="session")
def seeded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shops")
    code = f"from {SITE} import prepare; prepare()"
    done = python("-c", code, cwd=folder, MODEL_URL="http://127.0.0.1:1")
    assert done.returncode == 0, done.stderr
    return folder / "shops.db"


@pytest.fixture
def gunicorn(seeded, remote_model, tmp_path):
    @contextlib.contextmanager
    def serve(*arguments):
        database, log = shutil.copy(seeded, tmp_path), tmp_path / "gunicorn.log"
        with socket.create_server(("127.0.0.1", 0)) as listener, log.open("w") as output:
            port, fd = listener.getsockname()[1], listener.fileno()
            options = ["--bind", f"fd://{fd}", "--timeout", "100", "--no-control-socket"]
            server = subprocess.Popen(
                [sys.executable, "-m", "gunicorn", *options, *arguments],
                cwd=tmp_path,
                env=environment(MODEL_URL=remote_model.url),
                pass_fds=[fd],
                stderr=output,
                start_new_session=True,
            )
        try:
            url = f"http://127.0.0.1:{port}"
            with httpx2.Client(base_url=url, timeout=PATIENCE, trust_env=False) as http:
                yield Site(http, database)
            server.terminate()
            assert server.wait(PATIENCE) == 0
        finally:
            if server.poll() is None:
                os.killpg(server.pid, signal.SIGKILL)
                server.wait()
            print(log.read_text())
        for trouble in ("SynchronousOnlyOperation", "SIGKILL", "Exception ignored", "Unclosed"):
            assert trouble not in log.read_text()

    return serve


@pytest.fixture
def site(gunicorn):
    with gunicorn(f"{SITE}:application") as site:
        yield site


@pytest.mark.parametrize(
    "arguments",
    [[f"{SITE}:application"], ["--preload", f"{SITE}:application"],
     ["--preload", f"{SITE}:already_used()"]],
    ids=["plain", "preloaded", "used before the fork"],
)  # fmt: skip
def test_forked_workers_each_take_turns_and_run_a_write_once(gunicorn, remote_model, arguments):
    with gunicorn("--workers", "2", *arguments) as site, ThreadPoolExecutor() as pool:
        assert site.say("Hi")["text"] == "Anything else?"
        remote_model.then(THREE, THREE)
        remote_model.together = asyncio.Barrier(2)
        responses = list(
            pool.map(lambda text: site.post("chat", text=text), ["Three", "Make it 3"])
        )
        assert len({each.headers["Worker"] for each in responses}) == 2
        assert [each.headers["Left-Open"] for each in responses] == ["0", "0"]

        first, second = (each.json() for each in responses)
        receipts = pool.map(site.approve, [first] * 4)
        assert {each["text"] for each in receipts} == {"The Tea House will send 3 × Sencha."}
        assert site.approve(second)["state"] == "stale"
        assert site.quantity_and_stock == (3, 1)


def test_templates_follow_foreign_keys_and_no_connection_stays_open(site, remote_model):
    remote_model.then(THREE, "Anything else?", call("cancel_order", order=1))
    asked = site.say("Make it three")
    assert asked["text"] == "Change Sencha in order 1 to 3, for $36.00 in all?"
    assert site.approve(asked)["text"] == "The Tea House will send 3 × Sencha."

    asked = site.say("Cancel it", conversation=asked["conversation"])
    assert asked["text"] == "Cancel order 1 at The Tea House?"
    assert site.approve(asked)["text"] == "Order 1 is cancelled."
    assert site.quantity_and_stock == (3, 4)
    assert site.post("chat", text="Thanks").headers["Left-Open"] == "0"


def test_a_namesake_in_another_shop_reaches_nothing_of_this_one(site, remote_model):
    remote_model.then(THREE)
    asked = site.say("Make it three")
    assert site.post(f"proposals/{asked['proposals'][0]['id']}/approve", "ink").status_code == 404
    assert site.post("chat", "ink", text="yes", conversation=asked["conversation"]).is_client_error
    assert site.post("chat", text=" ").status_code == 400
    foreign = {"Authorization": "Bearer ana-ink-token"}
    assert site.http.post("/tea/chat", data={"text": "Hi"}, headers=foreign).status_code == 401

    remote_model.then(THREE, call("set_quantity", order=2, item=1, quantity=3))
    calls = site.say("Make it three", shop="ink")["calls"]
    assert [each["status"] for each in calls] == ["not_found", "not_found"]
    seen = repr(remote_model.last)
    assert "Ink & Co" in seen
    assert "Sencha" not in seen


def test_the_model_sees_only_the_fields_that_the_app_chose(site, remote_model):
    remote_model.then(call("get_order", order=1), THREE)
    asked = site.say("Make it three")
    site.approve(asked)
    items = [{"id": 1, "product": "Sencha", "quantity": 1}]
    assert asked["calls"][0]["data"] == {"id": 1, "status": "open", "items": items}

    assert len(remote_model.requests) == 3
    for secret in ("pays late", "Acme", "-token"):
        assert secret not in repr(remote_model.bodies)


def test_the_shops_own_error_is_a_refusal_that_rolls_back(site, remote_model):
    remote_model.then(call("set_quantity", order=1, item=1, quantity=9))
    receipt = site.approve(site.say("Make it nine"))
    assert receipt["state"] == "failed"
    assert receipt["text"].endswith("There is not enough Sencha in stock.")
    assert site.quantity_and_stock == (1, 3)
    assert site.sql("SELECT * FROM django_shop_change") == []


async def test_a_receipt_says_success_only_once_the_transaction_has_committed(site, remote_model):
    # Foreign keys are deferred, so every statement passes and the COMMIT itself fails.
    site.sql(
        "CREATE TRIGGER dangle AFTER UPDATE ON django_shop_item "
        "BEGIN INSERT INTO django_shop_change VALUES ('dangling', 999); END"
    )
    remote_model.then(THREE)
    asked = site.say("Make it three")
    assert site.approve(asked)["state"] == "uncertain"
    assert site.quantity_and_stock == (1, 3)

    site.sql("DROP TRIGGER dangle")
    await eventually(lambda: site.approve(asked)["state"] == "succeeded")
    assert site.quantity_and_stock == (3, 1)
    await eventually(lambda: site.post("chat", text="Thanks").headers["Left-Open"] == "0")
