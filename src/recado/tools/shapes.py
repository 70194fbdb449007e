"""Reading the application's type annotations."""

import dataclasses
import functools
import inspect
import re
import sys
import typing
from collections.abc import Callable, Iterator
from types import FrameType, NoneType, UnionType
from typing import Annotated, Any, NotRequired, Required, Union, get_args, get_origin

from pydantic import BaseModel
from typing_extensions import ReadOnly, is_typeddict

EMPTY = inspect.Parameter.empty


def signature(function: Callable[..., Any]) -> inspect.Signature:
    """The signature with its annotations evaluated. One that can't be stays a string.

    What `functools.partial` has fixed is left out, or the model could override it.
    """
    source, wrappers = definition(function), layers(function)
    partials = [each for each in wrappers if isinstance(each, functools.partial)]
    fixed = {name for each in partials for name in each.keywords}
    found = inspect.signature(function)
    if partials and hasattr(partials[0], "__wrapped__"):  # `inspect` then overlooks the partial.
        found = inspect.signature(functools.partial(partials[0].func, *partials[0].args))
    module = sys.modules.get(getattr(source, "__module__", ""))
    names = getattr(source, "__globals__", None) or getattr(module, "__dict__", {})
    names = {**names, **enclosing_names(function)}

    def evaluate(annotation: Any) -> Any:
        if annotation is EMPTY:
            return annotation
        holder = type("Holder", (), {"__annotations__": {"it": annotation}})
        try:
            return typing.get_type_hints(holder, names, {}, include_extras=True)["it"]
        except (NameError, TypeError, AttributeError, SyntaxError):
            return annotation if isinstance(annotation, str) else repr(annotation)

    return found.replace(
        parameters=[
            parameter.replace(annotation=evaluate(parameter.annotation))
            for name, parameter in found.parameters.items()
            if name not in fixed
        ],
        return_annotation=evaluate(found.return_annotation),
    )


def layers(function: Callable[..., Any]) -> list[Any]:
    """From the outside in: its decorators, partials and bindings, then what they all call."""
    inner: Any
    if isinstance(function, functools.partial):
        inner = function.func
    elif inspect.ismethod(function):
        inner = function.__func__
    elif (inner := getattr(function, "__wrapped__", None)) is None:
        call = type(function).__call__
        inner = call if inspect.isfunction(call) and not isinstance(function, type) else None
    return [function] if inner is None else [function, *layers(inner)]


def definition(function: Callable[..., Any]) -> Any:
    """What the application wrote, beneath decorators, partials and method binding."""
    return layers(function)[-1]


def name_of(function: Callable[..., Any]) -> str:
    """A callable object of the class `FindOrder` is called `find_order`."""
    *outer, inner = layers(function)
    name: str = getattr(inner, "__name__", "")
    if name != "__call__" or not outer:
        return name
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", type(outer[-1]).__name__).lower()
    return getattr(outer[-1], "__name__", words)


def yields(function: Callable[..., Any]) -> bool:
    """Whether it is a generator, plain or async, however it is wrapped."""
    inner = definition(function)
    return inspect.isgeneratorfunction(inner) or inspect.isasyncgenfunction(inner)


def enclosing_names(function: Callable[..., Any]) -> dict[str, Any]:
    """The local names in a nested function's postponed annotations.

    They are gone once the enclosing function returns, so a declaration asks for them early, and
    they are kept on the function.
    """
    source = definition(function)
    if not inspect.isfunction(source) or "<locals>" not in source.__qualname__:
        return {}
    postponed = " ".join(each for each in _annotations(source) if isinstance(each, str))
    wanted = set(re.findall(r"\w+", postponed))
    kept: dict[str, Any] = vars(source).setdefault("_recado_names", {})
    frame: FrameType | None = inspect.currentframe()
    while frame and wanted:
        encloses = source.__qualname__.startswith(f"{frame.f_code.co_qualname}.")
        if encloses and frame.f_globals is source.__globals__:
            for name in wanted.intersection(frame.f_locals):
                kept.setdefault(name, frame.f_locals[name])
        frame = frame.f_back
    return kept


def _annotations(function: Callable[..., Any]) -> list[Any]:
    try:
        return list(function.__annotations__.values())
    except NameError:  # From Python 3.14 they are evaluated when first read.
        return []


def unalias(annotation: Any) -> Any:
    """What a `type X = ...` statement or a `NewType` stands for."""
    if isinstance(annotation, typing.NewType):
        return unalias(annotation.__supertype__)
    if type(annotation).__name__ == "TypeAliasType":
        return unalias(annotation.__value__)
    return annotation


def unqualified(annotation: Any) -> Any:
    """The type of a TypedDict's key, without `NotRequired` and its kin."""
    qualified = get_origin(annotation) in (Required, NotRequired, ReadOnly)
    return unqualified(get_args(annotation)[0]) if qualified else annotation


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
    return hasattr(kind, "__mapper__") or is_django(kind)


def is_django(kind: Any) -> bool:
    return hasattr(getattr(kind, "_meta", None), "db_table")


def fields(kind: Any) -> dict[str, Any] | None:
    """The annotated fields of a model, dataclass, TypedDict or NamedTuple; else None."""
    if not isinstance(kind, type):
        return None
    if issubclass(kind, BaseModel):
        if not kind.__pydantic_complete__ and kind is not BaseModel:
            kind.model_rebuild(raise_errors=False)  # It names a type that was defined after it.
        return {name: field.rebuild_annotation() for name, field in kind.model_fields.items()}
    if not (dataclasses.is_dataclass(kind) or is_typeddict(kind) or hasattr(kind, "_fields")):
        return None
    return hints(kind)


def hints(kind: type) -> dict[str, Any]:
    """The annotated attributes of any class."""
    try:
        found = typing.get_type_hints(kind, include_extras=True)
    except (NameError, TypeError):
        found = {name: Any for parent in kind.__mro__ for name in inspect.get_annotations(parent)}
    return {name: hint for name, hint in found.items() if get_origin(hint) is not typing.ClassVar}


def walk(
    annotation: Any, stop: Callable[[Any], bool] = lambda _: False, seen: tuple[Any, ...] = ()
) -> Iterator[Any]:
    """The annotation and everything inside it, except the insides of what `stop` accepts."""
    if any(annotation is earlier for earlier in seen):
        return
    seen, annotation = (*seen, annotation), unalias(annotation)
    if isinstance(annotation, dataclasses.InitVar):
        annotation = annotation.type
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
