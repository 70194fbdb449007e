import ast
from pathlib import Path

import recado

# A module may import from its own line, and from those below.
LAYERS = [
    "cli",
    "demo testing",
    "server sources",
    "__init__",
    "assistant records sync",
    "runtime",
    "guards",
    "chat",
    "actions",
    "models store",
    "tools",
    "lang",
    "user messages proposals replies errors limits text ids spans tally",
]
DEPTH = {name: depth for depth, line in enumerate(LAYERS) for name in line.split()}


def test_imports_point_one_way():
    root, upward = Path(recado.__file__).parent, []
    for path in root.rglob("*.py"):
        own = path.relative_to(root).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "recado":
                target = [*node.module.split("."), node.names[0].name][1]
                target = target if target in DEPTH else "__init__"
                if DEPTH[target] < DEPTH[own]:
                    upward.append((path.name, node.module))
    assert upward == []
