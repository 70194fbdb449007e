import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import recado

ROOT = Path(recado.__file__).parent
# A module may import from its own line, and from those below.
LAYERS = [
    "cli",
    "demo testing",
    "server sources adapters slack",
    "__init__",
    "assistant",
    "api guest",
    "guards",
    "chat",
    "actions ownership programs",
    "models store",
    "tools",
    "lang",
    "user messages proposals replies errors limits text ids imports spans tally lifetime sync",
]
DEPTH = {name: depth for depth, line in enumerate(LAYERS) for name in line.split()}


def imported_parts(source, package):
    """The parts of Recado that some source imports, in whatever form."""
    for node in ast.walk(ast.parse(source)):
        names = []
        if isinstance(node, ast.Import):
            names = [each.name for each in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{each.name}" for each in node.names]
        for top, *inner in (name.split(".") for name in names):
            if top == "recado":
                yield inner[0] if inner and inner[0] in DEPTH else "__init__"


def imports():
    for path in ROOT.rglob("*.py"):
        parts = path.relative_to(ROOT).parts
        for target in imported_parts(path.read_bytes(), ".".join(["recado", *parts[:-1]])):
            yield "/".join(parts), parts[0].removesuffix(".py"), target


@pytest.mark.parametrize(
    "source",
    [
        "import recado.assistant",
        "import os, recado.assistant as a",
        "from recado import errors, assistant",
        "from recado.assistant import Assistant",
        "from .. import assistant",
        "def late():\n    from ..assistant import Assistant",
    ],
)
def test_every_form_of_import_is_seen(source):
    assert "assistant" in imported_parts(source, "recado.actions")


def test_imports_point_one_way():
    assert [(file, to) for file, own, to in imports() if DEPTH[to] < DEPTH[own]] == []


def test_the_core_imports_no_model():
    assert [file for file, own, to in imports() if (own, to) == ("actions", "models")] == []


def test_a_program_with_only_actions_loads_no_chat_and_no_model():
    program = """
import asyncio, sys
from recado import Actions, User, anyone, write

@write(allow=anyone)
async def pay() -> None: ...

async def main(user):
    async with Actions(tools=[pay], store="sqlite:///:memory:") as actions:
        guest = actions.guest(user=user)
        [proposal] = (await guest.call("pay")).proposals
        print((await actions.approve(proposal.id, user=user)).receipts[0].state)
        await guest.review("Hello.")

asyncio.run(main(User("ana")))
print(*(name for name in sys.modules if name.startswith(("recado.chat", "recado.models"))))
"""
    run = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert run.stdout.split() == ["succeeded"]


def test_the_list_of_commands_loads_no_store_and_no_model():
    program = "import sys, recado.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"recado.cli.doctor", "recado.store", "recado.models"} & {*loaded} == {
        "recado.cli.doctor"
    }
