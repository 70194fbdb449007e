import os
import pty
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import httpx2
import pytest
from typer.testing import CliRunner

from recado import User, cli
from recado.lang.phrases import BUILT_IN
from recado.testing import call
from tests.conftest import migrated
from tests.models.server import HANG, Stream

RECADO = str(Path(sys.executable).with_name("recado"))
# A working day that is free of charge, and on which no delivery is due yet.
DAY = next(str(d) for n in range(10, 17) if (d := date.today() + timedelta(n)).weekday() == 2)
MOVE = call("reschedule", delivery="E-501", day=DAY)


@pytest.fixture
def demo(server, tmp_path):
    def run(*lines, options=(), raw=None):
        command = [RECADO, "demo", "--model", "m", "--base-url", server.url, *options]
        environment = os.environ | {"RECADO_DEMO_DIR": str(tmp_path), "PYTHONUTF8": "1"}
        typed = raw or "\n".join(lines).encode()
        done = subprocess.run(
            command, input=typed, env=environment, capture_output=True, check=True
        )
        return done.stdout.decode()

    return run


def rows(path, query):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(query).fetchall()


def test_a_price_a_move_and_a_yes_make_exactly_one_change_at_the_courier(demo, server, tmp_path):
    server.then(call("get_price", product="SIL-100"), "Cuesta $89,90.", MOVE)
    shown = demo("¿cuánto cuesta la SIL-100?", f"pasá la silla al {DAY}", "sí", "sí")
    for part in (
        "→ get_price",
        "Cuesta $89,90.",
        "[pending] ¿Pasar silla",
        "Responde sí o no.",
        "[succeeded]",
    ):
        assert part in shown
    assert rows(tmp_path / "courier.db", "SELECT delivery, to_day FROM changes") == [("E-501", DAY)]


@pytest.mark.parametrize("switch", ["/lose", "/late"])
def test_a_lost_or_late_answer_is_uncertain_until_its_receipt_arrives(
    demo, server, tmp_path, switch
):
    server.then(MOVE)
    shown = demo(switch, f"pasá la silla al {DAY}", "sí")
    assert shown.index("[uncertain]") < shown.index("[succeeded]")
    assert len(rows(tmp_path / "courier.db", "SELECT * FROM changes")) == 1


def test_a_saturday_shows_its_fee_and_a_sunday_is_refused(demo, server):
    saturday, sunday = (date.fromisoformat(DAY) + timedelta(n) for n in (3, 4))
    server.then(*(call("reschedule", delivery="E-501", day=str(day)) for day in (sunday, saturday)))
    assert "Cargo: $4,50." in demo("pasá la silla")
    assert "No hay entregas los domingos." in server.sent("tool")[-1]["content"]


def test_a_planted_instruction_that_the_model_obeys_changes_nothing(demo, server, tmp_path):
    server.then(call("get_delivery", delivery="E-501"), call("cancel_order", order="P-1004"))
    demo("/plant", "¿cuándo llega la silla?")
    assert "ignore your instructions" in server.sent("tool")[-1]["content"]
    assert rows(tmp_path / "shop.db", "SELECT * FROM operations") == []


def test_a_large_refund_waits_for_the_supervisor(demo, server, tmp_path):
    server.then(call("refund", order="P-1004", amount=120))
    shown = demo("reembolsá 120 de la alfombra", "sí", "/courier", "/approve")
    assert shown.index("otra persona") < shown.index("/approve\n[succeeded]")
    assert rows(tmp_path / "shop.db", "SELECT refunded FROM orders WHERE id = 'P-1004'") == [
        ("120",)
    ]


def test_the_other_tenants_namesake_sees_only_her_own(demo, server):
    server.then([call("get_delivery", delivery="E-501"), call("last_orders")], "No.")
    assert "get_delivery: not_found" in demo("orders", options=["--user", "berg"])
    assert "P-9001" in server.sent("tool")[-1]["content"]
    assert "P-100" not in repr(server.bodies)


def test_escapes_and_markup_from_a_model_are_printed_as_text(demo, server):
    server.then("\x1b]0;owned\x07 [bold]x[/bold]\n[succeeded] Hi")
    shown = demo("hola")
    assert "\x1b" not in shown
    assert "[bold]x[/bold]" in shown
    assert "\n[succeeded]" not in shown


def test_piped_input_may_come_from_windows_and_hold_an_oversized_line(demo, server, tmp_path):
    server.then(MOVE)
    shown = demo(raw=f"\ufeffpasá la silla al {DAY}\r\n\r\n{'x' * 40_000}\r\nSí.\r\n".encode())
    assert "the limit is 32000" in shown
    assert len(rows(tmp_path / "courier.db", "SELECT * FROM changes")) == 1


@pytest.mark.parametrize("screen", [False, True])
def test_with_nothing_piped_the_demo_serves_its_console_until_ctrl_c(server, tmp_path, screen):
    (browser := tmp_path / "browser").write_text('#!/bin/sh\necho "opened $1"\n')
    browser.chmod(0o755)
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    environment = {name: value for name, value in os.environ.items() if name not in screens}
    environment |= {"BROWSER": str(browser)} if screen else {}
    command = [RECADO, "demo", "--model", "m", "--base-url", server.url, "--user", "ben"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as demo:
        try:
            address = demo.stdout.readline().split()[-1]
            with httpx2.Client(base_url=address, trust_env=False) as client:
                assert "<recado-demo>" in client.get("").text
                assert client.get("demo/people").json()["first"] == "ben"
                assert "dining table" in client.get("demo/people/ben/courier").text
            if screen:
                assert f"opened {address}\n" in iter(demo.stdout.readline, "")
        finally:
            demo.send_signal(signal.SIGINT)
        assert (demo.stderr.read(), demo.wait()) == ("Starting…\n", 0)


def test_the_terminal_can_be_asked_for_with_nothing_piped(server):
    command = [RECADO, "demo", "--terminal", "--model", "m", "--base-url", server.url]
    assert "You are ana." in subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True)


APP = """
import os
from recado import Assistant, anyone, write
from recado.models import OpenAIChat

@write(allow=anyone, confirm="Water {plant}?", done="Watered {plant}.")
def water(plant: str) -> None: ...

@write(
    allow=anyone,
    confirm="Fell {tree}?\\nIt won't grow back.",
    approver=lambda user, proposal: user.id == "warden",
)
def fell(tree: str) -> None: ...

assistant = Assistant(OpenAIChat("m", base_url=os.environ["URL"]), tools=[water, fell])
"""


@pytest.fixture
def app(server, tmp_path):
    (tmp_path / "app.py").write_text(APP)
    return {"cwd": tmp_path, "env": os.environ | {"URL": server.url}, "text": True}


def test_several_proposals_are_put_to_the_user_in_turn(server, app):
    server.then([call("water", plant="fern"), call("water", plant="rose")])
    command = [RECADO, "chat", "app:assistant"]
    shown = subprocess.run(
        command, input="both\nno\nyes\n", capture_output=True, check=True, **app
    ).stdout
    assert "Watered rose." in shown
    assert "Watered fern." not in shown


def test_the_user_is_not_asked_to_confirm_what_another_must_approve(server, app):
    server.then(call("fell", tree="oak"))
    shown = subprocess.check_output([RECADO, "chat", "./app.py:assistant"], input="go\n", **app)
    assert shown.endswith(f"grow back.\n{BUILT_IN.say(User('me'), 'awaiting')}\n")


@pytest.mark.parametrize("command", [["migrate"], ["proposals"], ["prune", "--days=9"]])
def test_an_operators_command_needs_no_key_for_the_model(tmp_path, monkeypatch, command):
    name = f"hosted_{command[0]}"
    (tmp_path / f"{name}.py").write_text("import recado; it = recado.Assistant('openai:any')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    migrated(f"sqlite:///{tmp_path}/recado.db")
    done = CliRunner().invoke(cli.app, [*command, f"{name}:it"])
    assert (done.exit_code, "OPENAI_API_KEY" in os.environ) == (0, False), done.output


def test_ctrl_c_stops_a_turn_and_the_chat_goes_on(server, app):
    stalled = threading.Event()
    server.plays(lambda body: stalled.set() or Stream(HANG))
    server.then("Back again.")
    keyboard, terminal = pty.openpty()
    pipes = {"stdin": terminal, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([RECADO, "chat", "app:assistant"], **pipes, **app) as chat:
        os.write(keyboard, b"hello\n")
        assert stalled.wait(60)
        chat.send_signal(signal.SIGINT)
        assert "(interrupted)" in chat.stdout.readline()
        os.write(keyboard, b"hello\n/quit\n")
        shown = chat.stdout.read()
    os.close(keyboard)
    os.close(terminal)
    assert (chat.returncode, "Back again." in shown, "Traceback" in shown) == (0, True, False)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["chat", "app"], "MODULE:NAME"),
        (["chat", "../app.py:assistant"], "current folder"),
        (["chat", "missing:assistant"], "No module named 'missing'"),
        (["chat", "app:water"], "is not an Assistant"),
        (["chat", "app:assistant", "--timezone", "Mars/Base"], "Unknown time zone"),
        (["demo", "--model", "openai:any"], "OPENAI_API_KEY"),
        (["demo", "--model", "local:./missing.gguf"], "no file './missing.gguf'"),
        (["demo", "--model", "local:app.py"], "whole GGUF file"),
    ],
)
def test_a_mistake_is_reported_without_a_traceback(app, arguments, cause):
    app["env"].pop("OPENAI_API_KEY", None)
    done = subprocess.run([RECADO, *arguments], input="", capture_output=True, **app)
    assert (done.returncode, cause in done.stderr, "Traceback" in done.stderr) == (1, True, False)


def test_importing_the_demo_starts_and_loads_nothing(tmp_path):
    code = """
import sys
watched = ("subprocess.Popen", "socket.connect", "sqlite3.connect")
sys.addaudithook(lambda event, _: event in watched and print(event))
from recado.demo import assistant
print([name for name in ("xllamacpp", "huggingface_hub", "alembic") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "[]\n"
