"""Parameters that come from `schema=`, a JSON Schema, rather than from a signature."""

import inspect
from collections.abc import Set
from typing import Any

from pydantic_core import to_jsonable_python

from recado.errors import ConfigError
from recado.tools import shapes
from recado.tools.arguments import MAX_PROBLEMS, Invalid, Parameter, Typed
from recado.tools.day import takes_words
from recado.tools.hooks import RESERVED
from recado.tools.resource import Loading, resource_of

_COMPOSING = {"allOf", "anyOf", "oneOf", "$ref", "if"}


class Raw:
    """`declared` are the function's parameters, less those named in `injected`.

    One that holds a `Resource`, a `Day` or a `Moment` replaces the schema's property of that name.
    """

    def __init__(
        self, schema: dict[str, Any], declared: list[inspect.Parameter], injected: Set[str]
    ) -> None:
        import jsonschema_rs

        if not isinstance(schema, dict) or schema.get("type", "object") != "object":
            raise ConfigError("its schema= must be a JSON Schema of type 'object'.")
        coded = [each for each in declared if needs_code(each.annotation)]
        self._typed = Typed(coded, {}) if coded else None
        if self._typed:
            schema = _merged(schema, self._typed)
        composed = schema.keys() & _COMPOSING
        self.schema = schema if composed else {"additionalProperties": False, **schema}
        closed = {"unevaluatedProperties": False, **schema} if composed else self.schema
        try:
            self._validator = jsonschema_rs.validator_for(closed, retriever=_never_fetch)
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            problem = str(error).splitlines()[0]
            raise ConfigError(f"its schema= is not valid: {problem}. Correct it.") from None
        self.parameters: list[Parameter] = self._typed.parameters if self._typed else []
        typed = {each.name: each.annotation for each in self.parameters}
        # In the order in which they are read, since a resource's hooks take only earlier ones.
        plain = [name for name in schema.get("properties", ()) if name not in typed]
        self.annotations = dict.fromkeys(plain, Any) | typed
        self._reserved = RESERVED.union(injected)
        self._require_fit(declared)

    def validate(self, sent: dict[str, Any], loading: Loading) -> dict[str, tuple[Any, Any]]:
        # A schema that is open to any name is still not open to the caller's identity.
        problems = [f"{name}: no such argument." for name in sent if name in self._reserved]
        # A typed parameter has its own validation, which is the only one that it needs.
        typed = self._typed.annotations if self._typed else ()
        problems += [
            f"{'.'.join(map(str, error.instance_path))[:200] or 'arguments'}: "
            f"{error.message[:300]}."
            for error in self._validator.iter_errors(sent)
            if not (error.instance_path and error.instance_path[0] in typed)
        ]
        if problems:
            raise Invalid(" ".join(problems[:MAX_PROBLEMS]))
        # A copy, so that a hook that changes its argument doesn't change what is stored.
        values = {name: (to_jsonable_python(value), value) for name, value in sent.items()}
        if self._typed:
            own = {name: sent[name] for name in typed if name in sent}
            values |= self._typed.validate(own, loading)
        return values

    def _require_fit(self, declared: list[inspect.Parameter]) -> None:
        if clash := self._reserved.intersection(self.annotations):
            raise ConfigError(f"its schema= lets the model send {min(clash)!r}. Rename it.")
        takes_any = any(each.kind is each.VAR_KEYWORD for each in declared)
        dropped = self.annotations.keys() - {each.name for each in declared}
        if dropped and not takes_any:
            raise ConfigError(
                f"its schema= has {min(dropped)!r}, which the function doesn't take. "
                "Add **arguments."
            )


def needs_code(annotation: Any) -> bool:
    """Whether a type does what no schema can."""
    return any(resource_of(part) or takes_words(part) for part in shapes.walk(annotation))


def _merged(schema: dict[str, Any], typed: Typed) -> dict[str, Any]:
    properties = dict(schema.get("properties", {}))
    for name, own in typed.schema["properties"].items():
        if not isinstance(properties.get(name), dict):
            raise ConfigError(
                f"the type of {name!r} can't be enforced under schema=, which has no such "
                "property. Add it there."
            )
        told = [each.get("description") for each in (properties[name], own)]
        properties[name] = own | ({"description": " ".join(told)} if all(told) else {})
    merged = {**schema, "properties": properties}
    if required := typed.schema.get("required"):
        merged["required"] = sorted({*schema.get("required", ()), *required})
    if "$defs" in typed.schema:
        merged["$defs"] = schema.get("$defs", {}) | typed.schema["$defs"]
    return merged


def _never_fetch(uri: str) -> Any:
    raise ValueError(f"{uri} is outside the schema, so put it under $defs")
