"""What can be seen in a function's own source, without running it or following its calls."""

import ast
import inspect
import linecache
from collections.abc import Iterator
from functools import cache

from recado.tools import shapes
from recado.tools.hooks import Hook

WHOLE = "*"
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Code:
    def __init__(self, hook: Hook) -> None:
        self._hook = hook
        code = getattr(inspect.unwrap(shapes.definition(hook.function)), "__code__", None)
        ours = str(getattr(hook.function, "__module__", "")).startswith("recado.sources")
        self.where = f"{code.co_filename}:{code.co_firstlineno}" if code and not ours else ""
        found = _definitions(code.co_filename).get(code.co_firstlineno, []) if code else []
        # Two lambdas on one line are told apart by their parameters, or not at all.
        fitting = [
            each for each in found if code and _names(each) == code.co_varnames[: len(_names(each))]
        ]
        self._tree = fitting[0] if len(fitting) == 1 else None

    @property
    def nodes(self) -> Iterator[ast.AST]:
        body = self._tree.body if self._tree else []
        return (
            node for part in (body if isinstance(body, list) else [body]) for node in ast.walk(part)
        )

    @property
    def decorators(self) -> list[str]:
        found = getattr(self._tree, "decorator_list", [])
        return [ast.unparse(each.func if isinstance(each, ast.Call) else each) for each in found]

    def uses(self, source: object) -> set[str]:
        """The attributes that it reads of a value, with `WHOLE` if it may read any."""
        if source not in self._hook.sources:
            return set()
        name = self._hook.name_of(source)
        if self._tree is None or name not in _names(self._tree):
            return {WHOLE}
        read = {id(node.value): node.attr for node in self.nodes if isinstance(node, ast.Attribute)}
        mentions = (node for node in self.nodes if isinstance(node, ast.Name) and node.id == name)
        return {read.get(id(node), WHOLE) for node in mentions}

    def may_read(self, source: object, attribute: str) -> bool:
        return not self.uses(source).isdisjoint({attribute, WHOLE})


def _names(definition: Definition) -> tuple[str, ...]:
    taken = definition.args
    return tuple(each.arg for each in (*taken.posonlyargs, *taken.args, *taken.kwonlyargs))


@cache
def _definitions(file: str) -> dict[int, list[Definition]]:
    """By first line, which is that of the first decorator."""
    found: dict[int, list[Definition]] = {}
    for node in ast.walk(ast.parse("".join(linecache.getlines(file)))):
        if isinstance(node, Definition):
            first = [*getattr(node, "decorator_list", []), node][0]
            found.setdefault(first.lineno, []).append(node)
    return found
