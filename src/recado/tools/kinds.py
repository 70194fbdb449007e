"""What start-up can tell about which records two resources mean, and whose those are."""

import dis
import inspect
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from recado.tools.hooks import USER, Hook
from recado.tools.rules import anyone

# Classes that say nothing about what a record is.
_PLAIN = {"dict", "Dict", "Mapping", "MutableMapping", "OrderedDict", "Any", "object", "tuple"}
_PLAIN |= {"Row", "RowMapping", "Record", "SimpleNamespace"}
# Parameters' names that say no more.
_VAGUE = {"id", "key", "number", "ref", "record", "row", "resource", "obj", "target"}


def name_plain_data(resources: Iterable[tuple[str, str, Any]]) -> None:
    """Dicts are of one kind if they share a loader or a parameter's name, which then names them."""
    groups: list[tuple[set[str], list[Any]]] = []
    for tool, name, resource in resources:
        if resource.name in _PLAIN:
            parameter = f"{tool}_{name}" if name in _VAGUE else name
            names, members = {parameter}, [resource]
            for group in list(groups):
                loaders = [each.declared.load for each in group[1]]
                if parameter in group[0] or resource.declared.load in loaders:
                    groups.remove(group)
                    names, members = names | group[0], members + group[1]
            groups.append((names, members))
    for names, members in groups:
        for each in members:
            each.kinds = [min(names)]


def ignores_user(rule: Hook) -> bool:
    """Whether a rule reads nothing of the user but their tenant. In doubt, it does read more."""
    function = rule.function
    if USER not in rule.sources or function == anyone:
        return True
    if not inspect.isfunction(function) or hasattr(function, "__wrapped__"):
        return False
    code = function.__code__
    user = "user" if "user" in code.co_varnames[: code.co_argcount] else code.co_varnames[0]
    for step, following in pairwise(dis.get_instructions(code)):
        names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
        on_top = names[-1:] == (user,) and names.count(user) == 1
        if user in names and not (on_top and following.argval == "tenant"):
            return False
    return True
