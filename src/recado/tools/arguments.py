"""A tool's parameters: the schema that the model sees, and the validation of what it sends."""

import inspect
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, get_origin

from pydantic import BaseModel, PydanticUserError, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import ErrorDetails, SchemaError, from_json, to_json, to_jsonable_python

from recado.errors import ConfigError
from recado.tools import offsets, shapes, stored
from recado.tools.annotation_checks import resources_in
from recado.tools.resource import UNLOADED, Loading, Resource, resource_of

MAX_SIZE = 100_000
MAX_DEPTH = 32
MAX_PROBLEMS = 8
_DATED = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d")
_NUMBER = re.compile(r"[\d.]+")
_VAST = re.compile(rb'"-?[\d.]+E[+-]\d{4,}"')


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
    has_models: bool
    has_times: bool
    has_decimals: bool

    def validate(self, sent: Mapping[str, Any], loading: Loading) -> tuple[Any, Any]:
        """The value, and its JSON. Ids that must be loaded first are left in `loading.wanted`."""
        if self.name in sent:
            return self._read(sent[self.name], loading)
        if self.field.is_required():
            raise Invalid(f"{self.name}: required.")
        value = self.field.get_default(call_default_factory=True)
        plain = self._dump(value, loading)
        # A default with no offset is in the user's zone too.
        return self._read(plain, loading) if self.has_times and value else (value, plain)

    def _read(self, sent: Any, loading: Loading) -> tuple[Any, Any]:
        try:
            if self.has_times:
                sent = offsets.with_offsets([self.annotation], sent, loading.user.zone)
            bare = stored.unmarked(sent) if self.has_models else sent
            value = self.adapter.validate_python(
                bare, context=loading, extra="forbid", strict=False
            )
        except offsets.NoSuchTime as error:
            raise Invalid(f"{self.name}: {error}.") from None
        except ValidationError as error:
            if problems := [e for e in error.errors() if e["type"] != UNLOADED]:
                raise Invalid(_explain(self.name, problems)) from None
            return None, None
        if self.has_models and bare != sent:
            stored.restore_unset(value, sent, loading.ids)
        plain = self._dump(value, loading)
        if self.has_decimals and _VAST.search(to_json(plain)):  # Written out, it could fill memory.
            raise Invalid(f"{self.name}: the number has too many digits.")
        _require_same_kind(sent, plain, self.name)
        return value, offsets.keep_offsets(sent, plain) if self.has_times else plain

    def _dump(self, value: Any, loading: Loading) -> Any:
        dumped = self.adapter.dump_python(
            value, mode="json", by_alias=True, round_trip=True, context=loading, warnings=False
        )
        return stored.storable(value, dumped, loading.ids)


def _require_same_kind(sent: Any, plain: Any, path: str) -> None:
    """Refuse the lax readings that change a meaning: `true` as 1, 1 as `true`, 0 as 1970."""
    if sent is plain:
        return
    if isinstance(sent, dict) and isinstance(plain, dict):
        for key in sent.keys() & plain.keys():
            _require_same_kind(sent[key], plain[key], f"{path}.{key}")
    elif isinstance(sent, list) and isinstance(plain, list):
        for index, pair in enumerate(zip(sent, plain, strict=False)):
            _require_same_kind(*pair, f"{path}.{index}")
    elif isinstance(sent, int | float) and isinstance(sent, bool) != isinstance(plain, bool):
        raise Invalid(f"{path}: {str(sent).lower()} is of the wrong type.")
    elif isinstance(plain, str) and _read_as_seconds(sent, plain):
        raise Invalid(f"{path}: should be a date or time in ISO form, not a number.")
    elif isinstance(sent, str) and isinstance(plain, int) and sent.rstrip().endswith(".000"):
        raise Invalid(f"{path}: the dot may mark thousands. Send the number without it.")
    elif isinstance(plain, float) and not math.isfinite(plain):
        raise Invalid(f"{path}: should be a finite number.")


def _read_as_seconds(sent: Any, plain: str) -> bool:
    """Digits in text can be a `Day`, as "15" is, so there only a reading in 1970 tells."""
    if isinstance(sent, str):
        return plain.startswith("1970-") and _NUMBER.fullmatch(sent) is not None
    return isinstance(sent, int | float) and _DATED.match(plain) is not None


def _explain(name: str, problems: list[ErrorDetails]) -> str:
    def one(problem: ErrorDetails) -> str:
        path = ".".join(map(str, (name, *problem["loc"])))[:200]
        message = problem["msg"].removeprefix("Value error, ")[:300]
        sent = problem["input"]
        if problem["type"].endswith("_type") and isinstance(sent, str) and sent[:1] in ("[", "{"):
            message += ". Send it as JSON itself, not as a string that holds JSON"
        return f"{path}: {message}."

    return " ".join(map(one, problems[:MAX_PROBLEMS]))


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
            problems[MAX_PROBLEMS:] = [f"The arguments are: {', '.join(self.annotations)}."]
        values = {}
        for parameter in self.parameters:
            try:
                values[parameter.name] = parameter.validate(sent, loading)
            except Invalid as invalid:
                problems.append(str(invalid))
        if problems:
            raise Invalid(" ".join(problems))
        return values


def _parameter(declared: inspect.Parameter) -> Parameter:
    name, annotation = declared.name, declared.annotation
    if declared.kind in (declared.VAR_POSITIONAL, declared.VAR_KEYWORD):
        raise ConfigError(f"it takes {declared}. Name each parameter, or pass schema=.")
    if annotation is declared.empty:
        raise ConfigError(f"parameter {name!r} has no type. Annotate it.")
    if isinstance(annotation, str):
        raise ConfigError(
            f"the type of {name!r}, {annotation}, can't be found. Import or define it at "
            "module level, outside `if TYPE_CHECKING`."
        )
    if isinstance(declared.default, Resource):
        raise ConfigError(f"{name!r} has a Resource as its default. Put it in Annotated[...].")
    if isinstance(declared.default, str) and shapes.alternatives(annotation) == [date]:
        raise ConfigError(f"the default of {name!r} is text. Use None, and then user.today().")
    if isinstance(declared.default, FieldInfo):
        annotation = Annotated[annotation, declared.default]
    if declared.default is declared.empty or isinstance(declared.default, FieldInfo):
        field = FieldInfo.from_annotation(annotation)
    else:
        field = FieldInfo.from_annotated_attribute(annotation, declared.default)
    resources = resources_in(annotation, name)
    if resources and not field.is_required() and field.default not in (None, (), []):
        raise ConfigError(f"the default of {name!r} would skip its rule. Use None, or no default.")
    kinds = [get_origin(part) or part for part in shapes.walk(annotation)]
    return Parameter(
        name,
        annotation,
        _adapter(name, field),
        field,
        resources,
        has_models=any(shapes.is_class(kind) and issubclass(kind, BaseModel) for kind in kinds),
        has_times=any(kind in offsets.INSTANTS for kind in kinds),
        has_decimals=Decimal in kinds,
    )


def _adapter(name: str, field: FieldInfo) -> TypeAdapter[Any]:
    notes = [*field.metadata]
    if field.discriminator:
        notes.append(FieldInfo(discriminator=field.discriminator))
    kind: Any = Annotated[field.annotation, *notes] if notes else field.annotation
    try:
        adapter: TypeAdapter[Any] = TypeAdapter(kind | None if field.default is None else kind)
        adapter.json_schema()
    except SchemaError as error:
        problem = str(error).splitlines()[-1].strip()
        raise ConfigError(f"the constraints on {name!r} are not valid ({problem}).") from None
    except PydanticUserError as error:
        if error.code in ("typed-dict-version", "class-not-fully-defined"):
            problem = error.message.splitlines()[0]
            raise ConfigError(f"the type of {name!r} can't be used. {problem}") from None
        raise ConfigError(
            f"nothing provides parameter {name!r}, and the model can't send its type. List the "
            "type in Assistant(provide=), make it a Resource, or use plain data."
        ) from None
    return adapter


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
        told = [each.field.description or notes.get(each.name), schema.get("description")]
        if any(told):
            schema["description"] = " ".join(filter(None, told))
        elif resource_of(shapes.unalias(each.annotation)):
            schema["description"] = "Its id."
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
