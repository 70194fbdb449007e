"""Recado as users get it, in clean environments outside the checkout. `make package` runs this.

The wheel is built from the sdist of the working tree. The git URL installs the last commit.
"""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import tarfile
import zipfile
from contextlib import closing
from functools import cache

import httpx2
import pytest
from uv import find_uv_bin

from recado.store.tables import REVISION
from recado.testing import call
from tests.cli.conftest import server  # noqa: F401
from tests.cli.test_commands import DAY, MOVE, rows
from tests.packaging.declared import ROOT
from tests.postgres import find
from tests.store.test_formats import STORED

DEMO = "recado.demo:assistant"
SECRET = "--jwt-secret=" + "0123456789abcdef" * 2
APP = """
import pytest
from recado import Assistant, Effect, User, anyone, write
from recado.testing import Scripted, call

gifts: dict[str, str] = {}

@write(allow=anyone, idempotent=True)
def donate(cause: str, effect: Effect) -> str:
    '''Give to a charity.'''
    return gifts.setdefault(effect.key, cause)

assistant = Assistant(Scripted(), tools=[donate])

@pytest.mark.drills(call("donate", cause="trees"))
def test_drills(drill):
    drill(assistant, user=User("ana"), effects=lambda: len(gifts))
"""


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def tracked(*paths):
    listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    return set(run("git", *listing, *paths, cwd=ROOT).split("\0")[:-1])


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("PYTHONUTF8", "1")
    monkeypatch.setenv("RECADO_DEMO_DIR", str(tmp_path))


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(find_uv_bin(), "build", "--python", sys.executable, "--out-dir", folder, ROOT)
    return {"wheel": next(folder.glob("*.whl")), "sdist": next(folder.glob("*.tar.gz"))}


@pytest.fixture(scope="session", params=["wheel", "git"])
def install(request, built, tmp_path_factory):
    """From the name of an extra, to the programs of an environment that has no other."""
    url = built["wheel"].as_uri() if request.param == "wheel" else f"git+{ROOT.as_uri()}"

    @cache
    def install(extra=""):
        folder, uv = tmp_path_factory.mktemp("environment"), find_uv_bin()
        run(uv, "venv", "--python", sys.executable, folder)
        pinned = ["--python", folder, "--constraint", ROOT / "constraints.txt"]
        run(uv, "pip", "install", *pinned, f"recado[{extra}] @ {url}", "pytest")
        return folder / "bin"

    return install


def test_the_wheel_holds_the_source_folder_and_nothing_else(built):
    with zipfile.ZipFile(built["wheel"]) as wheel:
        held = {f"src/{name}" for name in wheel.namelist() if ".dist-info/" not in name}
    assert held == tracked("src")


def test_the_sdist_holds_the_source_the_manual_and_the_examples(built):
    with tarfile.open(built["sdist"]) as sdist:
        held = {name.partition("/")[2] for name in sdist.getnames()}
    top = {".gitignore", "CHANGELOG.md", "PKG-INFO", "README.md", "pyproject.toml"}
    assert held == top | tracked("src", "docs", "examples")


def test_the_demo_cites_a_policy_and_moves_a_delivery_with_no_extra(install, server):  # noqa: F811
    server.then(call("search_policies", query="garantía"), "Bueno.", MOVE)
    demo = [install() / "recado", "demo", "--model", "m", "--base-url", server.url]
    assert "[succeeded]" in run(*demo, input=f"¿hay garantía?\npasá la silla al {DAY}\nsí\n")
    assert b"garantia.md#1" in server.bodies[1]
    assert rows("courier.db", "SELECT delivery, to_day FROM changes") == [("E-501", DAY)]


def test_the_demo_serves_every_file_of_the_console(install, server):  # noqa: F811
    command = [install("server") / "recado", "demo", "--model", "m", "--base-url", server.url]
    files = {path.name: path for part in ("server", "demo") for path in static(part)}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | {"BROWSER": "true"}, **pipes) as demo:
        try:
            address = demo.stdout.readline().decode().split()[-1]
            with httpx2.Client(base_url=address, trust_env=False, timeout=60) as client:
                for name, path in files.items():
                    assert client.get(name.removesuffix("index.html")).content == path.read_bytes()
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0


def static(part):
    return (ROOT / "src" / "recado" / part / "static").iterdir()


def test_the_demo_passes_its_check_with_only_the_server_extra(install):
    assert "0 errors" in run(install("server") / "recado", "check", DEMO)


def test_a_new_store_is_made(install):
    run(install() / "recado", "migrate", "--store", "sqlite:///new.db")
    assert rows("new.db", "SELECT * FROM recado_version") == [(REVISION,)]


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.name)
def test_a_released_store_opens(install, stored, request):
    extra, url = "", "sqlite:///old.db"
    if "postgresql" in stored.name:
        extra, url = "postgres", request.getfixturevalue("postgres")
        run(find("psql"), "-qX", "-vON_ERROR_STOP=1", f"--file={stored}", url)
    elif stored.suffix == ".sql":
        with closing(sqlite3.connect("old.db")) as database:
            database.executescript(stored.read_text("utf-8"))
    else:
        shutil.copy(stored, "old.db")
    listing = ["proposals", DEMO, "--store", url, "--tenant", "north", "--json"]
    assert '"uncertain"' in run(install(extra) / "recado", *listing)


def test_pytest_finds_the_plug_in(install, tmp_path):
    (tmp_path / "test_app.py").write_text(APP)
    shown = run(install() / "pytest", "--strict-markers", "-v", "-k", "double_approval")
    assert "1 passed" in shown


def test_mypy_sees_the_types(install, tmp_path):
    (tmp_path / "app.py").write_text(
        "import pytest_recado\nfrom recado import User\nreveal_type(User('ana').id)\nUser(1)\n"
    )
    options = ["--strict", "--python-executable", install() / "python", "--cache-dir", os.devnull]
    shown = run(sys.executable, "-m", "mypy", *options, "app.py", status=1)
    assert 'Revealed type is "str"' in shown
    assert "[arg-type]" in shown and "Found 1 error" in shown


def assert_names(extra, line):
    assert "pip install" in line and f"[{extra}]" in line


@pytest.mark.parametrize(
    ("extra", "present", "arguments"),
    [
        ("server", "", ["serve", DEMO, SECRET]),
        ("server", "", ["token", "ana", SECRET]),
        ("server", "", ["demo", "--console"]),
        ("postgres", "", ["migrate", "--store", "postgresql://127.0.0.1:1/shop"]),
        ("otel", "", ["worker", DEMO]),
        ("local", "", ["chat", DEMO]),
        ("local", "", ["demo", "--terminal"]),
        ("local", "", ["doctor", "local"]),
        ("local", "server", ["demo", "--console"]),
        ("mcp", "server", ["serve", DEMO, SECRET, "--mcp-audience", "agents"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else value,
)
def test_a_command_names_its_missing_extra(install, monkeypatch, extra, present, arguments):
    if extra == "otel":
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:1")
    shown = run(install(present) / "recado", *arguments, input="hi\n", status=1)
    assert_names(extra, shown)
    assert "Traceback" not in shown


@pytest.mark.parametrize(
    ("extra", "code"),
    [
        ("server", "import recado.server"),
        ("postgres", "use(Scripted(), store='postgresql://127.0.0.1:1/shop')"),
        ("postgres", "sources.SQL('postgresql://127.0.0.1:1/shop')"),
        ("mcp", "sources.MCP(url='http://127.0.0.1:1', tools={'a': read(allow=anyone)})"),
        ("pdf", "use(Scripted(), tools=[sources.Documents('.', allow=anyone)])"),
        ("local", "use('local')"),
    ],
)
def test_the_library_names_its_missing_extra(install, tmp_path, extra, code):
    (tmp_path / "terms.pdf").write_bytes(b"%PDF-1.7")
    prelude = (
        "from recado import Assistant, User, anyone, read, sources\n"
        "from recado.testing import Scripted\n"
        "def use(model, **more): Assistant(model, **more).sync.ask('hi', user=User('ana'))\n"
    )
    last = run(install() / "python", "-c", prelude + code, status=1).splitlines()[-1]
    assert last.startswith("recado.errors.ConfigError")
    assert_names(extra, last)
