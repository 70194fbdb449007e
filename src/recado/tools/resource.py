"""Parameters for which the model sends an id, and the tool gets a loaded, authorized object."""

import inspect
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from datetime import date, datetime
from enum import Enum
from typing import Annotated, Any, get_args, get_origin
from uuid import UUID

from pydantic import Field, GetCoreSchemaHandler
from pydantic_core import PydanticCustomError, core_schema, to_json

from recado.errors import ConfigError
from recado.tools import shapes
from recado.tools.declare import Function
from recado.user import User

UNLOADED = "resource_not_loaded"


@dataclass(frozen=True, eq=False)
class Resource:
    """Use as `Annotated[Delivery, Resource(load=..., allow=...)]`."""

    load: Function
    allow: Function
    _: KW_ONLY
    version: Function | None = None
    choices: Function | None = None
    label: Function | None = None
    show: Function | None = None
    trusted: bool = False

    def __post_init__(self) -> None:
        for hook in (self.load, self.allow, self.version, self.choices, self.label, self.show):
            if callable(hook):
                shapes.enclosing_names(hook)

    def id_parameter(self) -> inspect.Parameter | None:
        """The parameter of `load` that takes the id, rather than a user, a session or a parent."""
        try:
            parameters = shapes.signature(self.load).parameters.values()
        except (ValueError, TypeError):
            return None
        possible = [each for each in parameters if each.name != "user" and _is_id(each.annotation)]
        return min(possible, key=_unlikelihood, default=None)

    def __get_pydantic_core_schema__(
        self, kind: Any, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        """Validate in two passes: the first collects ids, the second swaps in what was loaded."""

        def swap(value: Any, as_id: Any, info: core_schema.ValidationInfo) -> Any:
            if not isinstance(info.context, Loading):
                return value  # The application built this model itself, from real objects.
            return info.context.find(self, as_id(value))

        def unswap(value: Any, info: core_schema.SerializationInfo) -> Any:
            if value is None or not isinstance(info.context, Loading):
                return value
            if id(value) not in info.context.ids:
                raise ConfigError("A validator or default replaced a Resource's object. Keep it.")
            return info.context.ids[id(value)]

        return core_schema.with_info_wrap_validator_function(
            swap,
            handler.generate_schema(self._id_type(kind)),
            serialization=core_schema.plain_serializer_function_ser_schema(unswap, info_arg=True),
        )

    def _id_type(self, kind: Any) -> Any:
        parameter = self.id_parameter()
        declared = parameter.annotation if parameter else shapes.EMPTY
        if declared in (shapes.EMPTY, Any) or isinstance(declared, str):
            declared = _own_id_type(kind)
        if declared is int:
            return Annotated[int, Field(ge=-(2**63), lt=2**63)]  # More overflows a database.
        if declared in (None, Any) or not _is_id(declared):
            return Annotated[str, Field(coerce_numbers_to_str=True)]
        return declared


@dataclass(slots=True)
class Loading:
    """The context in which the gate validates arguments."""

    user: User
    wanted: dict[tuple[Resource, bytes], Any] = field(default_factory=dict)
    loaded: dict[tuple[Resource, bytes], Any] = field(default_factory=dict)
    ids: dict[int, Any] = field(default_factory=dict)
    days: list[date] = field(default_factory=list)
    moments: list[datetime] = field(default_factory=list)

    def find(self, resource: Resource, sent: Any) -> Any:
        key = (resource, to_json(sent))
        if key not in self.loaded:
            self.wanted[key] = sent
            raise PydanticCustomError(UNLOADED, "not loaded yet")
        self.ids[id(self.loaded[key])] = sent
        return self.loaded[key]


def resource_of(annotation: Any) -> Resource | None:
    notes = get_args(annotation)[1:] if get_origin(annotation) is Annotated else ()
    return next((note for note in notes if isinstance(note, Resource)), None)


def attribute(thing: Any, *names: str) -> Any:
    """The first of these attributes or keys that is set."""
    for name in names:
        value = thing.get(name) if isinstance(thing, Mapping) else getattr(thing, name, None)
        if value is not None and not callable(value):
            return value
    return None


def _own_id_type(kind: Any) -> Any:
    if shapes.is_union(shapes.unalias(kind)):
        first, *others = map(_own_id_type, shapes.alternatives(kind))
        return first if all(each == first for each in others) else None
    if not shapes.is_class(kind):
        return None
    declared = (shapes.fields(kind) or shapes.hints(kind)).get("id")
    if getattr(get_origin(declared), "__name__", "") == "Mapped":  # SQLAlchemy's Mapped[int].
        declared = get_args(declared)[0]
    kinds = shapes.alternatives(declared)
    return kinds[0] if len(kinds) == 1 else declared


def _unlikelihood(parameter: inspect.Parameter) -> tuple[bool, bool, bool]:
    """A class with an id or methods of its own is a parent or a service sooner than a key."""
    kind = parameter.annotation
    fields = shapes.fields(kind)
    busy = fields is not None and (
        "id" in fields
        or any(inspect.isfunction(each) for name, each in vars(kind).items() if name[0] != "_")
    )
    return parameter.default is not parameter.empty, parameter.name not in ("id", "pk"), busy


def _is_id(annotation: Any) -> bool:
    return all(
        not shapes.is_class(kind)
        or issubclass(kind, str | int | UUID | Enum | date | tuple)
        or (kind is not User and not shapes.is_orm(kind) and shapes.fields(kind) is not None)
        for kind in shapes.alternatives(annotation)
    )
