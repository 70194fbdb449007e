"""Parameters that come from `schema=`, a JSON Schema, rather than from a signature."""

import inspect
from collections.abc import Set
from typing import Any

from pydantic_core import to_jsonable_python

from recado.errors import ConfigError
from recado.tools import shapes
from recado.tools.arguments import MAX_PROBLEMS, Invalid, Parameter
from recado.tools.hooks import RESERVED
from recado.tools.resource import Loading, resource_of

_COMPOSING = {"allOf", "anyOf", "oneOf", "$ref", "if"}


class Raw:
    """`declared` are the function's parameters, less those named in `injected`."""

    def __init__(
        self, schema: dict[str, Any], declared: list[inspect.Parameter], injected: Set[str]
    ) -> None:
        import jsonschema_rs

        if not isinstance(schema, dict) or schema.get("type", "object") != "object":
            raise ConfigError("its schema= must be a JSON Schema of type 'object'.")
        composed = schema.keys() & _COMPOSING
        self.schema = schema if composed else {"additionalProperties": False, **schema}
        closed = {"unevaluatedProperties": False, **schema} if composed else self.schema
        try:
            self._validator = jsonschema_rs.validator_for(closed, retriever=_never_fetch)
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            problem = str(error).splitlines()[0]
            raise ConfigError(f"its schema= is not valid: {problem}. Correct it.") from None
        self.parameters: list[Parameter] = []
        self.annotations = dict.fromkeys(schema.get("properties", ()), Any)
        self._reserved = RESERVED.union(injected)
        self._require_fit(declared)

    def validate(self, sent: dict[str, Any], loading: Loading) -> dict[str, tuple[Any, Any]]:
        # A schema that is open to any name is still not open to the caller's identity.
        problems = [f"{name}: no such argument." for name in sent if name in self._reserved]
        problems += [
            f"{'.'.join(map(str, error.instance_path))[:200] or 'arguments'}: "
            f"{error.message[:300]}."
            for error in self._validator.iter_errors(sent)
        ]
        if problems:
            raise Invalid(" ".join(problems[:MAX_PROBLEMS]))
        # A copy, so that a hook that changes its argument doesn't change what is stored.
        return {name: (to_jsonable_python(value), value) for name, value in sent.items()}

    def _require_fit(self, declared: list[inspect.Parameter]) -> None:
        if any(resource_of(part) for each in declared for part in shapes.walk(each.annotation)):
            raise ConfigError("a Resource can't be enforced under schema=. Drop one of them.")
        if clash := self._reserved.intersection(self.annotations):
            raise ConfigError(f"its schema= lets the model send {min(clash)!r}. Rename it.")
        takes_any = any(each.kind is each.VAR_KEYWORD for each in declared)
        dropped = self.annotations.keys() - {each.name for each in declared}
        if dropped and not takes_any:
            raise ConfigError(
                f"its schema= has {min(dropped)!r}, which the function doesn't take. "
                "Add **arguments."
            )


def _never_fetch(uri: str) -> Any:
    raise ValueError(f"{uri} is outside the schema, so put it under $defs")
