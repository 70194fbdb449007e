"""A source's one body, under the signature that each of its tools needs."""

import inspect
from collections.abc import Collection
from inspect import Parameter
from typing import Any

from recado.proposals import Effect
from recado.tools import shapes
from recado.tools.declare import Function
from recado.tools.hooks import Ids
from recado.tools.resource import Resource, resource_of
from recado.user import User


def resources_in(annotation: Any) -> list[Resource]:
    return list(filter(None, map(resource_of, shapes.walk(annotation))))


def outlined(body: Function, parameters: Collection[Parameter], *, writes: bool) -> Function:
    """Beside these, `body` gets `user`, a write's `effect`, and `_ids` if a resource is loaded."""

    def plain(*args: Any, **arguments: Any) -> Any:
        return body(*args, **arguments)

    async def awaited(*args: Any, **arguments: Any) -> Any:
        return await body(*args, **arguments)

    guarded = any(resources_in(each.annotation) for each in parameters)
    wanted = [("user", User, True), ("effect", Effect, writes), ("_ids", Ids, guarded)]
    injected = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind, needed in wanted
        if needed
    ]
    function = awaited if inspect.iscoroutinefunction(body) else plain
    ordered = sorted([*parameters, *injected], key=lambda each: each.kind)
    vars(function)["__signature__"] = inspect.Signature(ordered)
    return function
