"""Whose store it is: names, the default store, and the move of unnamed rows to a name."""

import runpy
import shutil

import pytest
from typer.testing import CliRunner

from recado import Actions, ConfigError, NotFound
from recado.cli import app
from recado.store import owners, store_for
from tests.actions.shop import Shop, proposed, status
from tests.kit import ANA, OPERATOR, move, states, statuses

EMPTY = Actions()
PROGRAM = """
from recado import Actions, User, anyone, write

@write(allow=anyone)
def pay(amount: int):
    "Pay."
    raise ConnectionResetError

actions, ana = Actions(tools=[pay]{options}), User("ana")

def attempt():
    with actions.sync as it:
        reply = it.call("pay", dict(amount=5), user=ana)
        if reply.calls[0].status == "pending":
            return it.approve(reply.proposals[0].id, user=ana).receipts[0].state
        return reply.calls[0].status
"""


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Writes and imports a program, from a current folder that isn't its own."""
    for folder in ("app", "elsewhere"):
        (tmp_path / folder).mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")

    def load(name="a.py", options="", more="", does="Pay."):
        (file := tmp_path / "app" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(PROGRAM.format(options=options).replace("Pay.", does) + more)
        return runpy.run_path(str(file))["attempt"]

    return load


async def test_named_assistants_on_one_store_never_touch_each_others_rows(world):
    ours, theirs = Shop(), Shop()
    first = await world.open([ours.refund(idempotent=True)], name="first")
    pending = await proposed(first, ANA, arguments={"order": "8"})
    lost = await ours.uncertain(first, ANA)
    await first.call("refund", {"order": "9"}, user=ANA, key="k")
    talk = await world.ask("Hello.")

    second = await world.open([theirs.refund(idempotent=True)], name="second")
    await world.recover()
    await second.prune(0, record_days=30)
    assert (theirs.sent, await second.unsettled()) == ([], {})
    assert await second.proposals(user=OPERATOR) == await second.audit(user=OPERATOR) == []
    assert await second.conversations(user=ANA) == []
    for request in (
        second.approve(pending.id, user=ANA),
        second.resolve(lost.id, "failed", user=OPERATOR),
        second.history(talk.conversation, user=ANA),
    ):
        with pytest.raises(NotFound):
            await request
    assert statuses(await second.call("refund", {"order": "7"}, user=ANA, key="k")) == ["pending"]
    assert await first.history(talk.conversation, user=ANA)
    assert await status(first, ANA) == "blocked"


async def test_a_name_waits_for_unnamed_writes_until_they_are_adopted(world):
    await world.open_actions(name="shop")
    await world.assistant.call("get_delivery", {"delivery": "D1"}, user=ANA, key="k")
    unnamed = await world.open()
    await unnamed.call("get_delivery", {"delivery": "D1"}, user=ANA, key="k")
    pending, lost = await world.propose("D2"), await world.uncertain(applied=True)
    await world.close()
    with pytest.raises(ConfigError, match="recado adopt"):
        await world.open(name="shop")

    await (store := store_for(world.store, "shop")).open()
    await store.write(owners.adopt)
    await store.close()
    with pytest.raises(ConfigError, match="name='shop'"):
        await world.open()
    await world.open(name="shop")
    assert statuses(await world.ask(move())) == ["blocked"]
    assert states(await world.approve(pending)) == ["succeeded"]
    await world.recover()
    assert await world.events(lost) == ["proposed", "executing", "uncertain", "succeeded"]


def test_the_default_store_does_not_depend_on_the_current_folder(program, tmp_path, monkeypatch):
    assert program()() == "uncertain"
    monkeypatch.chdir(tmp_path)
    assert program(more="# A deploy.")() == "blocked"


def test_another_unnamed_program_is_refused_the_default_store(program, tmp_path):
    program()()
    with pytest.raises(ConfigError, match="name="):
        program("b.py")()
    (tmp_path / "app" / "a.py").unlink()  # So it was only renamed.
    assert program("b.py")() == "blocked"


@pytest.mark.parametrize("files", [("a.py", "b.py"), ("shop/app.py", "clinic/app.py")])
def test_another_unnamed_program_with_a_like_tool_is_refused_a_chosen_store(program, files):
    chosen = ", store='sqlite:///shared.db'"
    program(files[0], chosen)()
    with pytest.raises(ConfigError, match="name="):
        program(files[1], chosen, does="Pay a doctor.")()
    assert program(files[0], chosen)() == "blocked"


@pytest.mark.parametrize(("file", "does"), [("2/a.py", "Pay now."), ("2/b.py", "Pay.")])
def test_a_release_in_a_new_folder_keeps_its_store(program, file, does):
    chosen = ", store='sqlite:///shared.db'"
    program("1/a.py", chosen)()
    assert program(file, chosen, does=does)() == "blocked"


def test_an_assistant_that_moves_out_of_a_file_keeps_the_default_store(program, tmp_path):
    program()()
    (tmp_path / "app" / "a.py").write_text("from b import actions")
    assert program("b.py")() == "blocked"


def test_two_programs_that_share_a_factory_are_refused_one_store(program, tmp_path, monkeypatch):
    (tmp_path / "app" / "factory.py").write_text(
        "import recado\ndef make(tools): return recado.Actions(tools=tools)"
    )
    monkeypatch.syspath_prepend(tmp_path / "app")
    made = "from factory import make\nactions = make([pay])"
    program(more=made)()
    with pytest.raises(ConfigError, match="name="):
        program("b.py", more=made)()


def test_another_unnamed_program_with_the_same_tools_is_refused_the_default_store(
    program, tmp_path, monkeypatch
):
    program("first.py")()
    monkeypatch.syspath_prepend(tmp_path / "app")
    with pytest.raises(ConfigError, match="name="):
        program("b.py", more="from first import pay\nactions = Actions(tools=[pay])")()


@pytest.mark.parametrize("options", ["", ", store='sqlite:///shared.db'"])
def test_two_unnamed_assistants_in_one_module_are_refused_one_store(program, options):
    tool = "write(lambda: 1, name='pay', allow=anyone, description='Pay.')"
    with pytest.raises(ConfigError, match="Two different assistants"):
        program(options=options, more=f"other = Actions(tools=[{tool}]{options})")()


def test_a_subclass_is_refused_its_neighbours_store_too(program):
    tool = "write(lambda: 1, name='pay', allow=anyone, description='Pay.')"
    more = f"first, actions = actions, type('Own', (Actions,), {{}})(tools=[{tool}])"
    with pytest.raises(ConfigError, match="Two different assistants"):
        program(more=more)()


def test_a_store_in_the_current_folder_is_not_passed_over(program, tmp_path):
    program()()
    shutil.move(tmp_path / "app" / "recado.db", "recado.db")
    with pytest.raises(ConfigError, match="default store is now"):
        program()()


def test_the_command_gives_unnamed_rows_to_a_name(program, tmp_path, monkeypatch):
    program()()
    named = program("named.py", options=", name='shop'")
    monkeypatch.syspath_prepend(tmp_path / "app")
    assert "proposals: 1" in CliRunner().invoke(app, ["adopt", "named:actions"]).output
    assert named() == "blocked"


@pytest.mark.parametrize("command", ["proposals", "audit", "prune --days=1", "resolve p failed"])
def test_an_operators_command_never_creates_a_store(command, store, postgres, tmp_path):
    name, *rest = command.split()
    missing = postgres if "postgres" in store else f"sqlite:///{tmp_path}/typo.db"
    result = CliRunner().invoke(app, [name, f"{__name__}:EMPTY", *rest, f"--store={missing}"])
    assert (result.exit_code, "no store" in result.output) == (1, True)
    assert not (tmp_path / "typo.db").exists()
