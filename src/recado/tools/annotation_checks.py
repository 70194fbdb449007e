"""Finds the resources in a parameter's type, and refuses places where a rule could be skipped."""

from collections import abc
from dataclasses import InitVar
from typing import Annotated, Any, get_args, get_origin

from pydantic import (
    PlainSerializer,
    PlainValidator,
    Secret,
    SecretBytes,
    SecretStr,
    SkipValidation,
    WrapSerializer,
    WrapValidator,
)
from typing_extensions import is_typeddict

from recado.errors import ConfigError
from recado.proposals import Effect
from recado.tools import shapes
from recado.tools.aliases import members
from recado.tools.day import takes_words
from recado.tools.resource import Resource, resource_of
from recado.user import User

# Validated lazily or never; or, for sets, dependent on how the loaded objects hash.
_UNENFORCEABLE: tuple[Any, ...] = (
    abc.Iterable, abc.Iterator, abc.Generator, abc.Callable, abc.Set, type, set, frozenset,
)  # fmt: skip
_SEVERAL = (list, set, tuple, abc.Sequence)
_OVERRIDING: tuple[Any, ...] = (PlainValidator, WrapValidator, SkipValidation)
# What other frameworks fill in their own tools. By name, so that none of them is imported.
_INJECTED = {"RunnableConfig", "InjectedToolArg", "RunContextWrapper"}


def resources_in(annotation: Any, name: str) -> dict[Resource, Any]:
    """Each resource, with the type that it loads."""
    if _is_injected(annotation):  # It often says who the user is.
        raise ConfigError(
            f"the framework doesn't fill {name!r} in a Recado tool, so the model would. "
            "Remove it. Take `user: User` to know who is calling."
        )
    for part in _parts(annotation):
        _require_no_identity(part, name)
        _require_enforceable(part, name)
        _require_validated_fields(part, name)
        _require_sendable(part, name)
    found = _found(annotation)
    if found.keys() != _found(annotation).keys():
        raise ConfigError(
            f"a Resource in {name!r} is built anew each time its annotation is read. "
            "Give the Annotated[...] a name at module level."
        )
    return found


def require_storable(annotation: Any, name: str) -> None:
    """A proposal's arguments are stored as JSON, and the tool runs on what is read back."""
    for part in shapes.walk(annotation, lambda it: bool(resource_of(it)) or _dumps_itself(it)):
        kind = get_origin(part) or part
        if not shapes.is_class(kind) or _dumps_itself(part):
            continue
        if issubclass(kind, SecretStr | SecretBytes | Secret):
            raise ConfigError(
                f"{name!r} holds a {kind.__name__}, but a proposal's arguments are stored and "
                "shown to whoever approves. Use a plain type, or get the secret from provide=."
            )
        for member in members(kind):
            if member.field.exclude and member.field.is_required():
                raise ConfigError(
                    f"{kind.__name__}.{member.name} has exclude=True, so a proposal can't store it."
                    " Drop that option."
                )
            if is_typeddict(kind) and member.stored_as != member.dumped_as:
                raise ConfigError(
                    f"{kind.__name__}.{member.name} is read and written under different keys. "
                    "Use alias=, or make the class a pydantic model."
                )


def _dumps_itself(part: Any) -> bool:
    if get_origin(part) is Annotated:
        return any(isinstance(note, PlainSerializer | WrapSerializer) for note in get_args(part))
    decorators = getattr(part, "__pydantic_decorators__", None)
    encoders = getattr(part, "model_config", {}).get("json_encoders")
    return bool(
        decorators and (decorators.field_serializers or decorators.model_serializers or encoders)
    )


def _require_sendable(part: Any, name: str) -> None:
    if not shapes.is_class(part) or not members(part):
        return
    if shapes.is_orm(part):  # SQLModel skips validation for these, and the model would set the key.
        raise ConfigError(
            f"{name!r} holds a {part.__name__}, which is a table's row and isn't validated. Take "
            "a model without table=True, or make it a Resource."
        )
    for member in members(part):
        if not member.read_from:
            raise ConfigError(
                f"{part.__name__}.{member.name} is read only from an AliasPath, which no schema "
                "can describe. Give it a plain alias, or set validate_by_name=True."
            )


def _parts(annotation: Any) -> list[Any]:
    return list(shapes.walk(annotation, lambda part: resource_of(part) is not None))


def _found(annotation: Any) -> dict[Resource, Any]:
    return {
        resource: get_args(part)[0]
        for part in _parts(annotation)
        if (resource := resource_of(part))
    }


def _require_no_identity(part: Any, name: str) -> None:
    for kind in (User, Effect):
        if shapes.is_class(part) and issubclass(part, kind):
            raise ConfigError(
                f"{name!r} would let the model supply the {kind.__name__}. "
                f"Use a parameter of its own, typed exactly recado.{kind.__name__}."
            )


def _is_injected(annotation: Any) -> bool:
    kind = get_origin(annotation) or annotation
    classes = (kind if isinstance(kind, type) else type(kind)).__mro__
    is_marker = any(each.__name__ in _INJECTED for each in classes)
    return is_marker or any(map(_is_injected, get_args(annotation)))


def _require_validated_fields(part: Any, name: str) -> None:
    fields = shapes.fields(part) or {}
    guarded = {field for field, annotation in fields.items() if _found(annotation)}
    if unkept := [field for field in guarded if isinstance(fields[field], InitVar)]:
        raise ConfigError(
            f"the Resource in {min(unkept)!r} can't be stored. Make it a plain field."
        )
    # Pydantic validates such a model without its context, which holds the user.
    if getattr(part, "__pydantic_custom_init__", False) and (
        guarded or any(map(takes_words, _parts(part)))
    ):
        raise ConfigError(
            f"a Resource, Day or Moment in {name!r} can't be enforced, since {part.__name__} "
            "has its own __init__. Use a validator or model_post_init instead."
        )
    decorators = getattr(part, "__pydantic_decorators__", None)
    for validator in decorators.field_validators.values() if decorators and guarded else ():
        covered = guarded if "*" in validator.info.fields else guarded & {*validator.info.fields}
        if covered and validator.info.mode in ("plain", "wrap"):
            raise ConfigError(
                f"the Resource in {part.__name__}.{min(covered)} can't be enforced under a "
                f"{validator.info.mode} validator. Use mode='before' or mode='after'."
            )


def _require_enforceable(part: Any, name: str) -> None:
    if get_origin(part) is Annotated and any(note is Resource for note in get_args(part)):
        raise ConfigError(f"the Resource of {name!r} is empty. Write Resource(load=, allow=).")
    if resource_of(part):
        loaded, *notes = get_args(part)
        loaded = shapes.unalias(loaded)
        arms = get_args(loaded) if shapes.is_union(loaded) else [loaded]
        if any(arm is type(None) or get_origin(arm) in _SEVERAL for arm in arms):
            raise ConfigError(
                f"the Resource of {name!r} must annotate one object. Put the list or "
                "`| None` outside Annotated[...]."
            )
        if sum(isinstance(note, Resource) for note in notes) > 1:
            raise ConfigError(f"{name!r} has two Resources on one value. Merge their rules.")
    if _may_skip_validation(part) and _found(part):
        raise ConfigError(
            f"the Resource in {name!r} can't be enforced inside {_outline(part)}. Use it alone, "
            "or in a list, an optional or a model's field."
        )


def _may_skip_validation(part: Any) -> bool:
    origin, arms = get_origin(part), get_args(part)
    if origin is Annotated:
        return any(note in _OVERRIDING or type(note) in _OVERRIDING for note in arms[1:])
    if shapes.is_union(part):
        return len([arm for arm in arms if arm is not type(None)]) > 1
    if isinstance(origin, type) and issubclass(origin, abc.Mapping):
        return bool(arms and _found(arms[0]))
    return origin in _UNENFORCEABLE


def _outline(part: Any) -> str:
    if shapes.is_union(part):
        return "a union"
    origin = get_origin(part)
    return "a validator that replaces it" if origin is Annotated else f"{origin.__name__}[...]"
