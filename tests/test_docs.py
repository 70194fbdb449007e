"""The manual's code runs, its excerpts are real, and its links lead somewhere."""

import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
TUTORIAL = ROOT / "docs" / "tutorial.md"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Where a page says "local", a script stands in for the embedded model.
PRELUDE = """
import recado.assistant
from recado.models import model_for
from recado.testing import Scripted, call

script = Scripted(call("reschedule", delivery="D-1", day="tomorrow"))
recado.assistant.model_for = lambda model: script if model == "local" else model_for(model)
"""


def blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def is_excerpt(block):
    return block.startswith("# examples/")


def run(page, folder):
    (folder / "page.py").write_text("\n".join([PRELUDE, *blocks(page)]), "utf-8")
    command = [sys.executable, "-W", "error", "page.py"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_readmes_example_is_short_and_moves_the_delivery(tmp_path):
    example, _ = blocks(PAGES[0])
    assert len(example.splitlines()) < 30
    assert re.fullmatch(r"Move the chair to (.+)\?\nMoved to \1\.\n", run(PAGES[0], tmp_path))


def test_the_tutorial_works_when_it_is_followed_step_by_step(tmp_path):
    first, shop, trial, capped, reconcile, drills, model = blocks(TUTORIAL)
    file = tmp_path / "shop.py"
    check = ["-c", "from recado.cli import app; app()", "check", "shop:actions", "--strict"]

    def python(*arguments, code=0):
        command = [sys.executable, *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (code, ""), done.stdout
        return done.stdout

    file.write_text(first, "utf-8")
    assert f"```text\n{python(file)}```" in TUTORIAL.read_text("utf-8")
    assert "refund.order_id" in python(*check, code=1)

    file.write_text(shop + trial, "utf-8")
    python(file)

    shop = re.sub(r"@write.*?\n\n", capped + "\n", shop, count=1, flags=re.DOTALL)
    before, _, _ = shop.partition("actions = ")
    file.write_text(shop.replace(before, before + reconcile), "utf-8")
    (tmp_path / "test_shop.py").write_text(drills, "utf-8")
    python(*check)
    assert " passed" in python("-m", "pytest", "--disable-plugin-autoload", "-p", "pytest_recado")

    ask = 'print(assistant.sync.ask("Refund 20 on the table", user=User("ana")).text)'
    prelude = f'{PRELUDE}script = Scripted(call("refund", order="A-1", amount=20))\n'
    file.write_text(prelude + before + reconcile + model + ask, "utf-8")
    assert python(file) == "Refund $20 on the oak table?\n"


@pytest.mark.parametrize(
    "page", [p for p in PAGES[1:] if blocks(p) and p != TUTORIAL], ids=lambda page: page.name
)
def test_a_pages_code_runs_or_is_an_excerpt_of_an_example(page, tmp_path):
    if not any(map(is_excerpt, blocks(page))):
        run(page, tmp_path)
        return
    for block in blocks(page):
        name, _, excerpt = block.partition("\n")
        source = (ROOT / name.removeprefix("# ")).read_text("utf-8")
        assert any(textwrap.indent(excerpt, " " * depth) in source for depth in (0, 4, 8))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
