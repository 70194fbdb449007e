import ast
import sys
from importlib.metadata import packages_distributions

from packaging.utils import canonicalize_name

from tests.packaging.declared import REQUIREMENTS, ROOT

# Each of these is pinned to one version by the library that it belongs to.
PARTS = {"mcp-types", "opentelemetry-api", "pydantic-core"}
# Another library finds these, or they are run as a program.
NEVER_IMPORTED = {"gunicorn", "httptools", "pystemmer", "tzdata", "uvloop"}


def imported():
    for path in [*ROOT.glob("src/recado/**/*.py"), *ROOT.glob("examples/**/*.py")]:
        if path.name.startswith("test_"):
            continue
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (each.name.split(".")[0] for each in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.split(".")[0]


def test_what_is_imported_is_declared_and_what_is_declared_is_used():
    owners = packages_distributions()
    foreign = set(imported()) - sys.stdlib_module_names - {"recado", "examples"}
    used = {name: set(map(canonicalize_name, owners[name])) for name in foreign}
    declared = {canonicalize_name(each.name) for each in REQUIREMENTS}
    assert [name for name in used if not used[name] & (declared | PARTS)] == []
    assert declared.difference(*used.values()) == NEVER_IMPORTED


def test_every_dependency_has_a_lower_bound():
    assert [each.name for each in REQUIREMENTS if ">=" not in str(each.specifier)] == []
