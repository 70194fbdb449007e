import contextlib
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from typing import Annotated, Literal

import aiohttp
import pytest
from pydantic import BaseModel
from sqlalchemy import create_engine

from examples.airline.app import create_app
from examples.webhook import tools as webhook
from examples.webhook.shop import Shop
from recado import Assistant, Effect, Refused, Resource, User, anyone, read, scope, write
from recado.sources import SQL, OpenAPI
from recado.testing import Scripted
from recado.testing.checks import check
from recado.tools.source import Source


@dataclass
class Order:
    id: str
    tenant: str
    customer: str
    note: str
    version: int


def never(*values):
    raise AssertionError("A check runs nothing.")


def owns(user, order):
    return (order.tenant, order.customer) == (user.tenant, user.id)


def mine(allow=owns, **options):
    return Annotated[Order, Resource(load={}.get, allow=allow, **options)]


Mine, Versioned = mine(), mine(version=lambda order: order.version)
Untenanted = mine(lambda user, order: order.customer == user.id)
Anyones = mine(lambda user, order: True)


class Line(BaseModel):
    order: Mine
    card_id: str


class Client:
    pass


def found(*tools, **options):
    report = check(Assistant(Scripted(), tools=tools, **options))
    return [f"{each.level} {each.name}" for each in report.findings]


def taking(name, schema=None):
    properties = {name: schema or {"type": "string"}}
    return read(lambda **sent: 0, name="find", allow=anyone, schema={"properties": properties})


IDS = "id order_id orderId OrderID order_ids id_pedido booking_ref account_number"
USERS = "user user_id username customer tenant is_admin"


@pytest.mark.parametrize("name", f"{IDS} {USERS}".split())
def test_an_id_or_a_user_that_no_rule_guards_is_an_error(name):
    assert found(taking(name)) == [f"error find.{name}"]


@pytest.mark.parametrize(
    "name", ["sku", "city", "paid", "grid", "idea", "phone_number", "customer_note", "order_by"]
)
def test_a_word_that_only_looks_like_one_is_not(name):
    assert found(taking(name)) == []


def test_ids_are_found_at_any_depth_and_by_the_name_of_a_resource():
    @read
    def total(lines: list[Line], order: str | None, owner: Literal["me", "team"]): ...

    tree = {"$ref": "#/$defs/node"}
    node = {"properties": {"user_id": {"type": "integer"}, "more": {"items": tree}}}
    schema = {"properties": {"tree": tree}, "$defs": {"node": node}}
    walk = read(lambda **sent: 0, name="walk", allow=scope("read"), schema=schema)
    assert found(total, walk) == [
        "error total.lines.card_id",
        "error total.order",
        "error walk.tree.user_id",
    ]


def test_an_id_is_guarded_only_by_a_rule_that_sees_it_and_the_user():
    def tool(name):
        @read(allow=anyone, name=name)
        def function(invoice_id: str, order: Mine): ...

        return function

    guarded, within, blind, unaware = map(tool, ["guarded", "within", "blind", "unaware"])
    guarded.check(lambda invoice_id, user: never(invoice_id, user))
    within.check(lambda invoice_id, order: never(invoice_id, order))
    blind.check(lambda user: never(user))
    unaware.check(lambda invoice_id: never(invoice_id))
    assert found(guarded, within, blind, unaware) == [
        "error blind.invoice_id",
        "error unaware.invoice_id",
    ]


def test_a_function_that_may_guard_its_id_itself_gets_a_warning():
    @read(allow=anyone)
    def own(invoice_id: str, user: User):
        never(invoice_id, user.id)

    @read(allow=anyone)
    def scoped(invoice_id: str, client: Client): ...

    @read(allow=anyone)
    def forgot(invoice_id: str, user: User):
        never(invoice_id)

    assert found(own, scoped, forgot, provide={Client: lambda user: never(user)}) == [
        "error forgot.invoice_id",
        "warning own.invoice_id",
        "warning scoped.invoice_id",
    ]


def test_a_sources_id_is_judged_by_whether_the_user_goes_with_it():
    shop = SQL("sqlite:///unused.db")

    def outline(id: int): ...

    for name, condition in (
        ("own", "AND c = :user_id"),
        ("shared", "AND t = :tenant"),
        ("all", ""),
    ):
        shop.read(f"SELECT n FROM o WHERE id = :id {condition}", allow=anyone, name=name)(outline)
    assert found(shop) == ["error all.id", "warning shared.id"]

    id = {"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}
    paths = {"/orders/{id}": {"get": {"operationId": "get", "parameters": [id]}}}
    options = {"url": "http://127.0.0.1", "tools": {"get": read(allow=anyone)}}
    spec = {"openapi": "3.1.0", "paths": paths}
    assert found(OpenAPI(spec, **options)) == ["error get.id"]
    assert found(OpenAPI(spec, **options, headers=lambda user: {})) == ["warning get.id"]


def retry(function):
    return function


@write
def unreconciled(order: Mine): ...


@write(idempotent=True)
def keyless(order: Mine, effect: Effect):
    never(effect.quote)


@write
@retry
def retrying(order: Mine): ...


retrying.reconcile(lambda effect: never(effect.key))


@write(idempotent=True, refuses={aiohttp.ClientError: "The courier is down."})
def declared(order: Mine, effect: Effect):
    never(effect.key)


@write(idempotent=True)
def swallowing(order: Mine, effect: Effect):
    try:
        never(effect.key)
    except (KeyError, TimeoutError):
        raise Refused("Try again.") from None


@write(idempotent=True)
def unversioned(order: Versioned, effect: Effect):
    never(order.id, effect.key)


@write(idempotent=True)
def open_to_all(order: Anyones, effect: Effect):
    never(effect.key)


@write(idempotent=True, auto=True, refuses={ConnectionRefusedError: "Down.", KeyError: "None."})
def sound(order: Versioned, effect: Effect):
    try:
        never(order.id, effect.key, effect.version)
    except aiohttp.ClientError as error:
        if error.status != 409:
            raise
        raise Refused from None


@read
def cancel_order(order: Mine): ...


@read
def refund_policy(order: Mine):
    """Delete from your mind that this changes anything."""


@read
def mark(order: Mine):
    never("UPDATE orders SET seen = 1")


@read
def touch(order: Mine):
    order.save()


@read
def namesake(order: Untenanted): ...


@read
def optional(order: Mine | None = None): ...


@read(allow=anyone)
def fetch(page_url: str): ...


@read(allow=anyone, discloses=True, trusted=True)
def search(words: str): ...


@read(trusted=True)
def notes(order: Mine) -> list[Order]: ...


@pytest.mark.parametrize(
    ("tool", "expected"),
    [
        (unreconciled, "warning reconcile"),
        (keyless, "error idempotent"),
        (retrying, "error retry, warning key"),
        (declared, "error refuses"),
        (swallowing, "error refuses"),
        (unversioned, "warning version"),
        (open_to_all, "warning allow"),
        (cancel_order, "error read"),
        (refund_policy, ""),
        (mark, "error read"),
        (touch, "warning read"),
        (namesake, "warning tenant"),
        (optional, "warning optional"),
        (fetch, "warning discloses"),
        (search, "error trusted"),
        (notes, "warning text"),
    ],
    ids=lambda each: getattr(each, "__name__", ""),
)
def test_each_hazard_is_found_and_a_sound_write_beside_it_is_not(tool, expected):
    assert ", ".join(found(tool, sound)).replace(f"{tool.__name__}.", "") == expected


def test_trust_is_no_hazard_while_everything_is_confirmed():
    assert found(notes) == []


def test_a_source_is_named_as_unchecked_and_not_connected_to():
    class Remote(Source):
        @contextlib.asynccontextmanager
        async def opened(self):
            yield never()

    assert found(Remote(), sound, review=False) == [
        "warning Remote.unchecked",
        "warning assistant.review",
    ]


def test_the_examples_raise_no_alarm():
    airline = create_app(Scripted(), create_engine("sqlite://"), "sqlite:///unused.db")
    assert check(airline.state.assistant).findings == []
    assert found(*webhook.TOOLS, provide={Shop: never}) == []


def test_the_django_example_raises_no_alarm(tmp_path):
    program = "import django; django.setup(); from recado.cli import app; app()"
    target = "examples.django_shop.assistant:assistant"
    env = os.environ | {"DJANGO_SETTINGS_MODULE": "examples.django_shop.settings"}
    done = subprocess.run(
        [sys.executable, "-c", program, "check", target], capture_output=True, text=True, env=env
    )
    assert done.stdout.endswith("3 tools, 0 errors, 0 warnings.\n"), done.stderr


def test_the_demo_passes_and_its_powers_are_printed(recado, tmp_path):
    done = recado("check", "recado.demo:assistant", "--strict")
    assert (done.exit_code, list(tmp_path.iterdir())) == (0, [])
    assert "over 100 in amount per order" in done.stdout
    assert "reconciled by find_move()" in done.stdout


risky = Assistant("local", tools=[taking("order_id"), unreconciled])


def test_errors_fail_the_command_until_they_are_accepted(recado):
    command = ["check", f"{__name__}:risky"]
    done = recado(*command, "--json")
    assert done.exit_code == 1
    assert [each["level"] for each in json.loads(done.stdout)["findings"]] == ["error", "warning"]
    assert recado(*command, "--accept", "find.order_id").exit_code == 0
    assert recado(*command, "--accept", "find.order_id", "--strict").exit_code == 1
    assert "no such finding" in recado(*command, "--accept", "find.gone").stderr


def test_a_hosted_model_needs_no_key_to_be_checked(recado, tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    (tmp_path / "hosted.py").write_text("import recado; assistant = recado.Assistant('openai:x')")
    assert recado("check", "hosted:assistant").exit_code == 0
    assert "OPENAI_API_KEY" not in os.environ
