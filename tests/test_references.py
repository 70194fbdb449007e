"""The reference pages name all that is public, as it is, and nothing else."""

import dataclasses
import importlib
import inspect
import json
import re
from pathlib import Path

import pytest
import typer

from recado import read, write
from recado.cli import app
from recado.tools.declare import Options, ReadOptions, WriteOptions

ROOT = Path(__file__).parent.parent
# Each has a section, which also lists what these submodules add.
MODULES = {
    "recado": [],
    "recado.models": [],
    "recado.server": [],
    "recado.sources": ["documents", "mcp", "openapi"],
    "recado.testing": ["checks", "drills", "evaluation"],
}
# Methods that only other parts of Recado call.
INTERNAL = re.compile(
    r"Resource\.id_parameter|MCP\.(accept|changed|compare|offered)|JWT\.verify"
    r"|\w+\.(opened|stored_pins|tools)|mcp\.ToolError\.of"
    r"|Assistant\.but|Actions\.(runtime|options|hook)|(Router|evaluation\.Suite|evaluation\.Contender)\.\w+"
)
NEVER_BUILT = {"Tool", "Router", "drills.Drill", "evaluation.Suite", "evaluation.Contender"}
SIGNED_AS = {
    ("recado.models", "OpenAIResponses"): ("recado.models", "OpenAIChat"),
    ("recado.models", "Anthropic"): ("recado.models", "OpenAIChat"),
    ("recado.models", "Usage"): ("recado", "Usage"),
    ("recado.testing", "Request"): ("recado.models", "Request"),
}
COMMANDS = typer.main.get_command(app).commands


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def spans(text):
    return re.findall(r"`([^`]+)`", text)


def tables(text):
    """Each table's first heading, and its rows as dicts by heading."""
    for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        head, _, *rows = (line.split("|")[1:-1] for line in table.splitlines())
        head = [each.strip(" `") for each in head]
        yield head[0], [dict(zip(head, row, strict=True)) for row in rows]


def documented(module):
    """Parameters by name. They follow the name, or fill a table that is headed `Name(...)`."""
    section = page("api.md").partition(f"\n## `{module}`\n")[2].partition("\n## ")[0]
    found = {}
    for head, rows in tables(re.sub(r"(?<=\d)_(?=\d)", "", section)):
        written = [span for row in rows for span in spans(row[head])]
        if head == "Name":
            found |= {each.partition("(")[0]: listed(each) for each in written}
        else:
            found[head.removesuffix("(...)")] = written
    return found


def listed(signature):
    return re.findall(r"[^, ][^,]*", signature.partition("(")[2][:-1])


def exported(module):
    imported = importlib.import_module(module)
    names = {name: getattr(imported, name) for name in imported.__all__}
    for part in MODULES[module]:
        inner = importlib.import_module(f"{module}.{part}")
        added = {"check"} if part == "checks" else {*inner.__all__} - {*imported.__all__}
        names |= {f"{part}.{name}": getattr(inner, name) for name in added}
    for name, value in list(names.items()):
        if inspect.isclass(value):
            names |= {f"{name}.{each}": getattr(value, each) for each in members(value)}
    return {name: value for name, value in names.items() if not INTERNAL.fullmatch(name)}


def members(kind):
    """What a class adds to its fields, and to the exception or the model that it extends."""
    bases = [each for each in kind.__mro__[1:] if each.__name__ in ("Exception", "Model")]
    known = {*getattr(kind, "__dataclass_fields__", ()), *(n for b in bases for n in dir(b))}
    return [name for name in dir(kind) if not name.startswith("_") and name not in known]


class Default:
    def __init__(self, value):
        self.value = value

    def __repr__(self):
        if isinstance(self.value, str):
            return json.dumps(self.value)
        return repr(self.value) if isinstance(self.value, int | float | tuple | None) else "..."


def parameters(value):
    """As the page writes them: no types, and no `self`."""
    if not inspect.isfunction(value.__init__ if inspect.isclass(value) else value):
        return []
    found = [each for each in inspect.signature(value).parameters.values() if each.name != "self"]
    if value in (read, write):
        taken = (ReadOptions if value is read else WriteOptions).__optional_keys__
        found[-1:] = [
            inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=field.default)
            for field in dataclasses.fields(Options)
            if field.name in taken
        ]
    bare = [
        each.replace(
            annotation=each.empty,
            default=each.empty if each.default is each.empty else Default(each.default),
        )
        for each in found
    ]
    return listed(str(inspect.Signature(bare)))


@pytest.mark.parametrize("module", MODULES)
def test_the_api_page_has_each_public_name_and_no_other(module):
    assert set(documented(module)) == set(exported(module))


@pytest.mark.parametrize("module", MODULES)
def test_the_api_page_has_todays_parameters_and_defaults(module):
    sections, written, actual = {each: documented(each) for each in MODULES}, {}, {}
    for name, value in exported(module).items():
        if name in sections[module] and name not in NEVER_BUILT:
            section, alias = SIGNED_AS.get((module, name), (module, name))
            written[name], actual[name] = sections[section][alias], parameters(value)
            if name in ("Actions", "Assistant", "Limits"):  # A table has no row for the star.
                actual[name].remove("*")
            elif dataclasses.is_dataclass(value) and "=" not in "".join(written[name]):
                actual[name] = [each.partition("=")[0] for each in actual[name]]
    assert written == actual


def options(rows):
    """Each option's variable. A row that has variables has one for each of its options."""
    found = {}
    for row in rows:
        flags = spans(next(iter(row.values())))
        variables = spans(row.get("Variable", "")) or [None] * len(flags)
        found |= dict(zip(flags, variables, strict=True))
    return found


def test_the_commands_page_has_each_command_and_no_other():
    found = dict(tables(page("cli.md")))
    assert {spans(row["Command"])[0].split()[0] for row in found["Command"]} == set(COMMANDS)
    assert set(found) - set(COMMANDS) == {"Command", "Option", "Variable", "Code"}
    used = {flag for row in found["Command"] for flag in spans(row["Shared options"])}
    assert used == {each.partition("=")[0] for each in options(found["Option"])}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_its_arguments_options_defaults_and_variables(name):
    found = dict(tables(page("cli.md")))
    [row] = [row for row in found["Command"] if spans(row["Command"])[0].split()[0] == name]
    shared = spans(row["Shared options"])
    written = options(found.get(name, [])) | {
        flag: variable
        for flag, variable in options(found["Option"]).items()
        if flag.partition("=")[0] in shared
    }
    arguments, actual = [name], {}
    for each in COMMANDS[name].params:
        if each.param_type_name == "argument":
            arguments.append(each.metavar or each.name.upper())
        else:
            default = f"={each.default}" if each.default else ""
            actual |= {flag + default: each.envvar for flag in each.opts + each.secondary_opts}
    assert spans(row["Command"])[0].split() == arguments
    assert written == actual


def test_the_commands_page_has_each_variable_and_exit_code_in_the_source():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    variable = re.compile(r"\b(?:RECADO|OTEL)_[A-Z_]+")
    declared = {each.envvar for command in COMMANDS.values() for each in command.params} - {None}
    assert set(variable.findall(page("cli.md"))) == {*variable.findall(source), *declared}
    codes = {row["Code"].strip() for row in dict(tables(page("cli.md")))["Code"]}
    assert codes == {"0", "2", *re.findall(r"typer\.Exit\((\d+)\)", source)}  # 2 is Typer's own.


def test_the_contributors_page_has_each_make_target_and_folder_of_tests():
    found = dict(tables(page("contributing.md")))
    [targets] = re.findall(r"^\.PHONY: (.+)", (ROOT / "Makefile").read_text("utf-8"), re.MULTILINE)
    written = {span for row in found["Target"] for span in spans(row["Target"])}
    assert written == {f"make {each}" for each in targets.split()}
    named = {span for row in found["Tests"] for span in spans(row["Tests"])}
    folders = {path.parent.name for path in (ROOT / "tests").glob("*/test_*.py")}
    assert folders <= named <= {path.name for path in (ROOT / "tests").iterdir()}
