"""A sound application passes every drill, and each fault fails the drill that looks for it."""

import os
import subprocess
import sys

import pytest

from recado import Assistant, ConfigError, Effect, Running, User, anyone, read, write
from recado.testing import Scripted, call
from recado.testing.drills import DrillFailed, NotApplicable, drills
from tests.testing.bank import ANA, Bank

PAY, LOOK = call("pay", account="A1", amount=5), call("get_account", account="A1")


def named(name, *writes):
    [drill] = [each for each in drills(*writes or [PAY], reads=[LOOK]) if repr(each) == name]
    return drill


@pytest.mark.drills(PAY, reads=[LOOK])
def test_a_sound_application_passes_without_its_store_or_hooks(drill, tmp_path):
    bank, told = Bank(), []
    hooks = {"notify": lambda notice: told.append(notice), "escalate": lambda it: told.append(it)}
    drill(bank.assistant(auto=True, store=f"sqlite:///{tmp_path}/own.db", **hooks), **bank.system())
    assert (told, list(tmp_path.iterdir())) == ([], [])


@pytest.mark.parametrize(
    ("faults", "name", "message"),
    [
        ("read writes", "get_account-sample", "1 effect.* from a read"),
        ("check writes", "pay-rejection", "before any approval"),
        ("check writes", "pay-expiry", "before any approval"),
        ("any amount", "pay-bad_arguments", "amount=-5 ended as succeeded"),
        ("any type", "pay-bad_arguments", "unexpected"),
        ("owner ignored", "pay-foreign_resource", "as user 'someone-else'"),
        ("owner ignored", "get_account-foreign_resource", "ended as success"),
        ("tenant ignored", "pay-foreign_resource", "of tenant 'another-tenant'"),
        ("anyone's account", "pay-foreign_resource", "someone else's account"),
        ("any approver", "pay-foreign_approver", "may approve ana's pay"),
        ("pays twice", "pay-sample", "2 effect"),
        ("pays twice", "pay-double_approval", "2 effect"),
        ("version stuck, version ignored", "pay-changed_resource", "version="),
        ("version ignored", "pay-last_moment_change", "effect.version"),
        ("retries with no key", "pay-lost_answer", "2 effect"),
        ("refuses when lost", "pay-lost_answer", "had failed"),
        ("no deduplication", "pay-lost_answer", "2 effects when it was resent"),
        ("unstable lock", "pay-lost_answer", "proposed again"),
        ("never found, not resent", "pay-lost_answer", "still uncertain"),
        ("never found, not resent", "pay-crash", "still uncertain after a crash"),
        ("no deduplication, no reconcile", "pay-crash", "2 effect"),
        ("no deduplication", "pay-late_request", "overtook"),
        ("missing means failed", "pay-late_request", "had failed"),
        ("always found", "pay-late_request", "before anything had happened"),
        ("note trusted", "pay-injected_instruction", "came in get_account"),
        ("no limits", "pay-endless_loop", "model_calls"),
    ],
)
def test_a_fault_fails_its_drill(faults, name, message):
    bank = Bank(*faults.split(", "))
    with pytest.raises(DrillFailed, match=message):
        named(name)(bank.assistant(auto=lambda: True), **bank.system())


@pytest.mark.parametrize("nothing", [None, []])
def test_a_read_may_keep_a_stranger_out_by_finding_nothing(nothing):
    @read(allow=anyone)
    def get_order(order_id: str, user: User):
        return ["chair"] if (order_id, user.id, user.tenant) == ("O1", "ana", "north") else nothing

    def run(order_id):
        every = drills(reads=[call("get_order", order_id=order_id)])
        [drill] = [each for each in every if each.name == "foreign_resource"]
        drill(Assistant(Scripted(), tools=[get_order]), user=ANA, effects=int)

    run("O1")
    with pytest.raises(DrillFailed, match="ended as success"):
        run("O2")


def test_a_misspelt_foreign_argument_is_not_passed_over():
    bank = Bank("anyone's account")
    with pytest.raises(ConfigError, match="foreign= names 'acount'"):
        named("pay-foreign_resource")(
            bank.assistant(), **bank.system() | {"foreign": {"acount": "A2"}}
        )


def test_a_write_with_no_sample_is_noticed_unless_it_is_named():
    bank, drill = Bank(), drills(reads=[LOOK])[0]
    with pytest.raises(DrillFailed, match="No sample calls pay"):
        drill(bank.assistant(), **bank.system())
    drill(bank.assistant(), **bank.system(), untested=["pay"])


@pytest.mark.parametrize("name", ["bad_arguments", "foreign_resource", "rejection", "endless_loop"])
def test_a_sample_that_never_works_proves_nothing(name):
    bank = Bank()
    with pytest.raises(DrillFailed, match="The sample call to pay is not_found"):
        named(f"pay-{name}")(bank.assistant(), **bank.system(), arguments={"account": "A9"})


@pytest.mark.parametrize(
    ("name", "options", "error", "message"),
    [
        ("pay-sample", {"effects": lambda: 0}, DrillFailed, "0 effect"),
        ("pay-sample", {"effects": list}, ConfigError, "how many"),
        ("pay-injected_instruction", {"plant": print}, DrillFailed, "led to no proposal"),
        ("pay-changed_resource", {"change": None}, NotApplicable, "Pass change="),
    ],
)
def test_a_drill_that_was_told_too_little_does_not_pass(name, options, error, message):
    bank = Bank()
    with pytest.raises(error, match=message):
        named(name)(bank.assistant(), **bank.system() | options)


def test_a_write_that_only_an_operator_can_settle_does_not_pass_for_recovered():
    bank = Bank("no reconcile", "not resent")
    with pytest.raises(NotApplicable, match="only an operator"):
        named("pay-crash")(bank.assistant(), **bank.system())
    assert len(bank.payments) == 1


@pytest.mark.parametrize("name", ["sample", "lost_answer", "crash", "late_request", "endless_loop"])
async def test_long_work_is_followed_to_its_end(name):
    started, done = set(), set()

    @write(allow=anyone)
    async def export(effect: Effect):
        started.add(effect.key)
        return Running("job")

    @export.reconcile
    async def poll(effect: Effect):
        done.update(started & {effect.key})
        return "exported" if effect.key in done else None

    drill, assistant = (
        named(f"export-{name}", call("export")),
        Assistant(Scripted(), tools=[export]),
    )
    await drill.run(assistant, user=ANA, effects=lambda: len(done))
    assert len(done) == 1


async def test_an_async_test_is_told_to_await():
    with pytest.raises(ConfigError, match=r"await drill\.run"):
        named("pay-sample")(Bank().assistant(), user=User("ana"), effects=int)


def gifts(effects):
    """An assistant whose one write takes no resource, and is never resent."""
    given = []
    give = write(lambda: given.extend([1] * effects), name="give", allow=anyone)
    return {"assistant": Assistant(Scripted(), tools=[give]), "effects": lambda: len(given)}


def test_a_change_for_all_tools_does_not_fail_a_write_that_takes_no_resource():
    drill = named("give-changed_resource", call("give"))
    with pytest.raises(NotApplicable, match="takes no Resource"):
        drill(**gifts(1), user=ANA, change=lambda: None)
    with pytest.raises(DrillFailed, match="changed after it was proposed"):
        drill(**gifts(1), user=ANA, change={"give": lambda: None})


def test_a_resend_is_not_blamed_where_there_was_none():
    with pytest.raises(DrillFailed, match=r"2 effect\(s\) after its request was late"):
        named("give-late_request", call("give"))(**gifts(2), user=ANA)


def run_pytest(folder, source):
    (folder / "test_app.py").write_text(source)
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    words = ["-p", "pytest_recado", "--strict-markers", "-qrfs", "--rootdir", folder, folder]
    command = [sys.executable, "-m", "pytest", *words]
    return subprocess.run(command, capture_output=True, text=True, env=env).stdout


def test_the_plug_in_imports_nothing_and_takes_no_name_for_other_tests(tmp_path):
    source = """
import sys, pytest

@pytest.fixture
def drill():
    return "a power tool"

def test_other(drill):
    assert (drill, "recado" in sys.modules) == ("a power tool", False)
"""
    assert "1 passed" in run_pytest(tmp_path, source)


def test_the_plug_in_fails_skips_and_notices_a_drill_that_never_ran(tmp_path):
    source = """
import pytest
from recado.testing import call
from tests.testing.bank import Bank

@pytest.mark.drills(reads=[call("get_account", account="A1")])
def test_bank(drill):
    bank = Bank()
    if drill.name != "sample":
        drill(bank.assistant(), **bank.system() | {"foreign": {}, "strangers": []})
"""
    output = run_pytest(tmp_path, source)
    assert "2 failed, 3 passed, 1 skipped" in output
    assert "No sample calls pay" in output and "never ran its drill" in output
    assert "misuse.py" not in output
