"""Reading the application's type annotations."""

import dataclasses
import inspect
import typing
from collections.abc import Callable, Iterator
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel
from typing_extensions import is_typeddict

EMPTY = inspect.Parameter.empty


def signature(function: Callable[..., Any]) -> inspect.Signature:
    """The signature with its annotations evaluated. One that can't be stays a string."""
    found = inspect.signature(function)
    target = inspect.unwrap(getattr(function, "func", function))
    names = getattr(target, "__globals__", None) or getattr(
        type(target).__call__, "__globals__", {}
    )

    def evaluate(annotation: Any) -> Any:
        if annotation is EMPTY:
            return annotation
        holder = type("Holder", (), {"__annotations__": {"it": annotation}})
        try:
            return typing.get_type_hints(holder, names, {}, include_extras=True)["it"]
        except (NameError, TypeError, AttributeError):
            return annotation if isinstance(annotation, str) else repr(annotation)

    return found.replace(
        parameters=[
            p.replace(annotation=evaluate(p.annotation)) for p in found.parameters.values()
        ],
        return_annotation=evaluate(found.return_annotation),
    )


def unalias(annotation: Any) -> Any:
    """What a `type X = ...` statement stands for."""
    while type(annotation).__name__ == "TypeAliasType":
        annotation = annotation.__value__
    return annotation


def is_union(annotation: Any) -> bool:
    return get_origin(annotation) in (Union, UnionType)


def alternatives(annotation: Any) -> list[Any]:
    """The types that a value may have, without `Annotated`, unions or None."""
    annotation = unalias(annotation)
    if get_origin(annotation) is Annotated:
        return alternatives(get_args(annotation)[0])
    if is_union(annotation):
        return [each for arm in get_args(annotation) for each in alternatives(arm)]
    return [] if annotation in (None, NoneType) else [annotation]


def is_class(annotation: Any) -> bool:
    """Whether this names one class, rather than anything at all."""
    return isinstance(annotation, type) and annotation not in (Any, object, EMPTY)


def is_orm(kind: type) -> bool:
    """Whether this is a SQLAlchemy or Django model, whose fields the app didn't pick one by one."""
    return hasattr(kind, "__mapper__") or hasattr(getattr(kind, "_meta", None), "db_table")


def fields(kind: Any) -> dict[str, Any] | None:
    """The annotated fields of a model, dataclass, TypedDict or NamedTuple; else None."""
    if not isinstance(kind, type):
        return None
    if issubclass(kind, BaseModel):
        return {name: field.rebuild_annotation() for name, field in kind.model_fields.items()}
    if not (dataclasses.is_dataclass(kind) or is_typeddict(kind) or hasattr(kind, "_fields")):
        return None
    try:
        hints = typing.get_type_hints(kind, include_extras=True)
    except NameError:
        hints = {name: Any for parent in kind.__mro__ for name in inspect.get_annotations(parent)}
    return {name: hint for name, hint in hints.items() if get_origin(hint) is not typing.ClassVar}


def walk(
    annotation: Any, stop: Callable[[Any], bool] = lambda _: False, seen: tuple[Any, ...] = ()
) -> Iterator[Any]:
    """The annotation and everything inside it, except the insides of what `stop` accepts."""
    if any(annotation is earlier for earlier in seen):
        return
    seen, annotation = (*seen, annotation), unalias(annotation)
    yield annotation
    origin = get_origin(annotation)
    if stop(annotation) or origin is typing.Literal:
        return
    inside = get_args(annotation)[:1] if origin is Annotated else get_args(annotation)
    for part in (*inside, *(fields(origin or annotation) or {}).values()):
        yield from walk(part, stop, seen)


def named(error: BaseException, *names: str) -> bool:
    """Whether an exception descends from a class so named, in a library that we don't import."""
    return any(kind.__name__ in names for kind in type(error).__mro__)
