"""A tool's parameters: the schema that the model sees, and the validation of what it sends."""

import inspect
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, get_args, get_origin

from pydantic import PydanticUserError, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import ErrorDetails, from_json, to_jsonable_python

from recado.errors import ConfigError
from recado.tools import shapes
from recado.tools.resource import UNLOADED, Loading, Resource, resource_of

MAX_SIZE = 100_000
MAX_DEPTH = 32
_MAX_PROBLEMS = 8


class Invalid(Exception):
    """The arguments are wrong. The message is for the model, and names the field."""


def parse(text: str) -> dict[str, Any]:
    """Read a call's arguments. Partial JSON is never repaired."""
    if len(text) > MAX_SIZE:
        raise Invalid(f"The arguments are longer than {MAX_SIZE} characters.")
    try:
        value = from_json(text.strip() or "{}", allow_inf_nan=False)
    except ValueError as error:
        raise Invalid(f"The arguments are not complete, valid JSON: {error}.") from None
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise Invalid("The arguments must be a JSON object.")
    for name, each in value.items():
        _require_plain(each, name[:80], 1)
    return value


def _require_plain(value: Any, name: str, depth: int) -> None:
    if isinstance(value, dict | list):
        if depth >= MAX_DEPTH:
            raise Invalid(f"{name}: nested deeper than {MAX_DEPTH} levels.")
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            _require_plain(each, name, depth + 1)
    elif isinstance(value, str) and "\x00" in value:
        raise Invalid(f"{name}: holds a NUL character.")
    elif isinstance(value, float) and not math.isfinite(value):
        raise Invalid(f"{name}: the number is too large.")


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    annotation: Any
    adapter: TypeAdapter[Any]
    field: FieldInfo
    resources: dict[Resource, Any]  # Each resource inside it, with the type that it loads.

    def validate(self, sent: Mapping[str, Any], loading: Loading) -> tuple[Any, Any]:
        """The value, and its JSON. Ids that must be loaded first are left in `loading.wanted`."""
        if self.name in sent:
            try:
                value = self.adapter.validate_python(
                    sent[self.name], context=loading, extra="forbid", strict=False
                )
            except ValidationError as error:
                if problems := [e for e in error.errors() if e["type"] != UNLOADED]:
                    raise Invalid(_explain(self.name, problems)) from None
                return None, None
        elif self.field.is_required():
            raise Invalid(f"{self.name}: required.")
        else:
            value = self.field.get_default(call_default_factory=True)
        plain = self.adapter.dump_python(
            value, mode="json", by_alias=True, round_trip=True, context=loading, warnings=False
        )
        if isinstance(value, set | frozenset):
            plain.sort(key=repr)
        elif self.name in sent:
            _require_same_kind(sent[self.name], plain, self.name)
        return value, plain


def _require_same_kind(sent: Any, plain: Any, path: str) -> None:
    """Refuse the lax readings that change a meaning: `true` as 1, 1 as `true`, "NaN"."""
    if isinstance(sent, dict) and isinstance(plain, dict):
        for key in sent.keys() & plain.keys():
            _require_same_kind(sent[key], plain[key], f"{path}.{key}")
    elif isinstance(sent, list) and isinstance(plain, list):
        for index, pair in enumerate(zip(sent, plain, strict=False)):
            _require_same_kind(*pair, f"{path}.{index}")
    elif isinstance(sent, int | float) and isinstance(sent, bool) != isinstance(plain, bool):
        raise Invalid(f"{path}: {str(sent).lower()} is of the wrong type.")
    elif isinstance(plain, float) and not math.isfinite(plain):
        raise Invalid(f"{path}: should be a finite number.")


def _explain(name: str, problems: list[ErrorDetails]) -> str:
    def one(problem: ErrorDetails) -> str:
        path = ".".join(map(str, (name, *problem["loc"])))[:200]
        message = problem["msg"].removeprefix("Value error, ")[:300]
        sent = problem["input"]
        if problem["type"].endswith("_type") and isinstance(sent, str) and sent[:1] in ("[", "{"):
            message += ". Send it as JSON itself, not as a string that holds JSON"
        return f"{path}: {message}."

    return " ".join(map(one, problems[:_MAX_PROBLEMS]))


class Typed:
    """Parameters that come from a signature."""

    def __init__(self, declared: list[inspect.Parameter], notes: Mapping[str, str]) -> None:
        self.parameters = [_parameter(each) for each in declared]
        self.annotations = {each.name: each.annotation for each in self.parameters}
        self.schema = _schema(self.parameters, notes)

    def validate(self, sent: dict[str, Any], loading: Loading) -> dict[str, tuple[Any, Any]]:
        problems = [
            f"{name[:80]}: no such argument." for name in sent if name not in self.annotations
        ]
        if problems:
            problems[_MAX_PROBLEMS:] = [f"The arguments are: {', '.join(self.annotations)}."]
        values = {}
        for parameter in self.parameters:
            try:
                values[parameter.name] = parameter.validate(sent, loading)
            except Invalid as invalid:
                problems.append(str(invalid))
        if problems:
            raise Invalid(" ".join(problems))
        return values


class Raw:
    """Parameters that come from `schema=`."""

    def __init__(self, schema: dict[str, Any]) -> None:
        import jsonschema_rs

        if not isinstance(schema, dict) or schema.get("type", "object") != "object":
            raise ConfigError("its schema= must be a JSON Schema of type 'object'.")
        self.parameters: list[Parameter] = []
        self.annotations = dict.fromkeys(schema.get("properties", ()), Any)
        composed = schema.keys() & {"allOf", "anyOf", "oneOf", "$ref", "if"}
        self.schema = schema if composed else {"additionalProperties": False, **schema}
        closed = {"unevaluatedProperties": False, **schema} if composed else self.schema
        try:
            self._validator = jsonschema_rs.validator_for(closed, retriever=_never_fetch)
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            raise ConfigError(f"its schema= is not valid: {str(error).splitlines()[0]}") from None

    def validate(self, sent: dict[str, Any], loading: Loading) -> dict[str, tuple[Any, Any]]:
        problems = [
            f"{'.'.join(map(str, error.instance_path)) or 'arguments'}: {error.message[:300]}."
            for error in self._validator.iter_errors(sent)
        ]
        if problems:
            raise Invalid(" ".join(problems[:_MAX_PROBLEMS]))
        # A copy, so that a hook that changes its argument doesn't change what is stored.
        return {name: (to_jsonable_python(value), value) for name, value in sent.items()}


def _never_fetch(uri: str) -> Any:
    raise ValueError(f"{uri} is outside the schema. Put it under $defs.")


def _parameter(declared: inspect.Parameter) -> Parameter:
    name, annotation = declared.name, declared.annotation
    if annotation is declared.empty:
        raise ConfigError(f"parameter {name!r} has no type. Annotate it.")
    if isinstance(annotation, str):
        raise ConfigError(
            f"the type of {name!r}, {annotation}, can't be found. Define it at module level."
        )
    if isinstance(declared.default, FieldInfo):
        annotation = Annotated[annotation, declared.default]
    if declared.default is declared.empty or isinstance(declared.default, FieldInfo):
        field = FieldInfo.from_annotation(annotation)
    else:
        field = FieldInfo.from_annotated_attribute(annotation, declared.default)
    resources = dict(_resources(annotation, name))
    if resources and not field.is_required() and field.default not in (None, (), []):
        raise ConfigError(f"the default of {name!r} would skip its rule. Use None, or no default.")
    plain: Any = (
        Annotated[field.annotation, *field.metadata] if field.metadata else field.annotation
    )
    if field.discriminator:
        plain = Annotated[plain, FieldInfo(discriminator=field.discriminator)]
    if field.default is None:
        plain = plain | None
    try:
        adapter: TypeAdapter[Any] = TypeAdapter(plain)
        adapter.json_schema()
    except PydanticUserError:
        raise ConfigError(
            f"nothing provides parameter {name!r}, and the model can't send its type. List the "
            "type in Assistant(provide=), make it a Resource, or use plain data."
        ) from None
    return Parameter(name, annotation, adapter, field, resources)


def _resources(annotation: Any, name: str) -> Iterator[tuple[Resource, Any]]:
    def inside(part: Any) -> list[Any]:
        return list(shapes.walk(part, lambda each: resource_of(each) is not None))

    def guarded(part: Any) -> bool:
        return any(map(resource_of, inside(part)))

    for part in inside(annotation):
        kind, arms = get_origin(part), [a for a in get_args(part) if a is not type(None)]
        if resource := resource_of(part):
            if shapes.is_union(arms[0]) or get_origin(arms[0]) in (list, set, tuple):
                raise ConfigError(
                    f"the Resource of {name!r} must annotate one class. Put the list or "
                    "`| None` outside Annotated[...]."
                )
            yield resource, arms[0]
        elif (
            isinstance(part, type)
            and part.__module__.startswith("recado.")
            and part.__name__
            in (
                "User",
                "Effect",
            )
        ):
            raise ConfigError(
                f"{name!r} would let the model supply the {part.__name__}. "
                "Make that a parameter of its own."
            )
        elif kind not in (Annotated, None) and guarded(part):
            container = getattr(kind, "__name__", "")
            if (
                (shapes.is_union(part) and len(arms) > 1)
                or container in _UNENFORCEABLE
                or (isinstance(kind, type) and issubclass(kind, Mapping) and guarded(arms[0]))
            ):
                raise ConfigError(
                    f"the Resource in {name!r} can't be enforced inside {part}. Use it alone, "
                    "or in a list, an optional or a model's field."
                )


_UNENFORCEABLE = {"Iterable", "Iterator", "Generator", "Callable", "type", "set", "frozenset"}


class _Untitled(GenerateJsonSchema):
    """Titles repeat the names, and cost tokens on every request."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def decimal_schema(self, schema: Any) -> dict[str, Any]:
        """Ask for a number. Digits in a string are accepted too."""
        arms = super().decimal_schema(schema).get("anyOf", [{"type": "number"}])
        return dict(arms[0])


def _schema(parameters: list[Parameter], notes: Mapping[str, str]) -> dict[str, Any]:
    schemas, shared = TypeAdapter.json_schemas(
        [(each.name, "validation", each.adapter) for each in parameters], schema_generator=_Untitled
    )
    properties = {}
    for each in parameters:
        schema = properties[each.name] = dict(schemas[each.name, "validation"])
        notes_ = [each.field.description or notes.get(each.name), schema.get("description")]
        if resource_of(shapes.unalias(each.annotation)) and not any(notes_):
            notes_ = ["Its id."]
        if any(notes_):
            schema["description"] = " ".join(filter(None, notes_))
        if isinstance(each.field.default, str | int | float):
            schema["default"] = to_jsonable_python(each.field.default)
    required = [each.name for each in parameters if each.field.is_required()]
    return {
        "type": "object",
        "properties": properties,
        **({"required": required} if required else {}),
        "additionalProperties": False,
        **shared,
    }
