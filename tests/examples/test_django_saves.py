from tests.examples.processes import python

PROGRAM = """
import django
from django.core.management import call_command
from django.db.transaction import atomic

django.setup()
from examples.django_shop.models import OutOfStock, Product, Shop, seed
from recado import Assistant, Refused, User, anyone, write
from recado.testing import Scripted

call_command("migrate", run_syncdb=True, verbosity=0)
seed()

def insert():
    Product.objects.create(name="Tin", price=1, stock=1)

def update():
    Shop.objects.update(name="Shut")

def update_nothing():
    list(Shop.objects.all())
    Shop.objects.filter(slug="none").update(name="Shut")

@atomic
def roll_back():
    update()
    raise OutOfStock

STEPS = [insert, update, atomic(update), update_nothing, roll_back]

@write(allow=anyone, auto=True, refuses={OutOfStock: "None are left."})
def sell(step: int, directly: bool) -> None:
    STEPS[step]()
    raise Refused if directly else OutOfStock

with Assistant(Scripted(), tools=[sell], store="sqlite:///:memory:").sync as sync:
    for directly in (False, True):
        for step in range(len(STEPS)):
            arguments, user = {"step": step, "directly": directly}, User(f"{step} {directly}")
            print(sync.call("sell", arguments, user=user).receipts[0].state)
"""


def test_a_refusal_is_a_failure_only_if_django_has_committed_nothing(tmp_path):
    settings = "examples.django_shop.settings"
    done = python("-c", PROGRAM, cwd=tmp_path, DJANGO_SETTINGS_MODULE=settings)
    assert done.stdout.split() == (["uncertain"] * 3 + ["failed"] * 2) * 2, done.stderr
    assert "Put @transaction.atomic under @write" in done.stderr
