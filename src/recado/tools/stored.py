"""An argument's JSON as it is stored. Validating it again must give the value that was approved.

Pydantic's own dump doesn't: it fills in the fields that weren't sent, uses keys that a model may
not accept, and lists a set in any order.
"""

from collections import deque
from collections.abc import Container, Mapping, Set
from typing import Any

from pydantic import BaseModel, RootModel

from recado.tools.aliases import Member, members

# A default that is worked out, such as a new id, must not be worked out anew at approval. So it is
# stored, and listed under this key, which keeps it unset.
UNSET = "__unset__"


def storable(value: Any, dumped: Any, resources: Container[int], *, marks: bool = True) -> Any:
    """`resources` holds the `id()` of each loaded object, which was dumped as its id."""
    if not isinstance(dumped, dict | list) or id(value) in resources:
        return dumped
    if isinstance(value, RootModel):
        return storable(value.root, dumped, resources, marks=marks)
    if isinstance(value, Mapping) and isinstance(dumped, dict) and len(value) == len(dumped):
        entries = zip(value.values(), dumped.items(), strict=True)
        return {key: storable(it, each, resources, marks=marks) for it, (key, each) in entries}
    if isinstance(dumped, dict):
        return _storable_fields(value, dumped, resources, marks)
    if not isinstance(value, list | tuple | deque | Set) or len(value) != len(dumped):
        return dumped
    # A mark is read by its position, which an item of a set doesn't keep.
    marks = marks and not isinstance(value, Set)
    items = [storable(*pair, resources, marks=marks) for pair in zip(value, dumped, strict=True)]
    return sorted(items, key=repr) if isinstance(value, Set) else items


def _storable_fields(
    value: Any, dumped: dict[str, Any], resources: Container[int], marks: bool
) -> dict[str, Any]:
    kind: type = type(value)
    known = {member.dumped_as: member for member in members(kind)}
    stored: dict[str, Any] = {}
    for key, each in dumped.items():
        if (member := known.get(key)) is None:
            stored[key] = each
            continue
        held = getattr(value, member.name, None)
        plain = storable(held, each, resources, marks=marks)
        if isinstance(value, BaseModel) and member.name not in value.model_fields_set:
            if _is_constant(member, held, plain):
                continue
            if marks:
                stored.setdefault(UNSET, []).append(member.stored_as)
        stored[member.stored_as] = plain
    return stored


def _is_constant(member: Member, held: Any, plain: Any) -> bool:
    if member.field.default_factory is None:
        return bool(held == member.field.default)
    return plain in ([], {})


def marked(stored: dict[str, Any]) -> list[Any]:
    """The keys that hold a default."""
    keys = stored.get(UNSET)
    return keys if isinstance(keys, list) else []


def unmarked(stored: Any) -> Any:
    if isinstance(stored, dict):
        return {key: unmarked(each) for key, each in stored.items() if key != UNSET}
    return [unmarked(each) for each in stored] if isinstance(stored, list) else stored


def restore_unset(value: Any, stored: Any, resources: Container[int]) -> None:
    if not isinstance(stored, dict | list) or id(value) in resources:
        return
    inside: Any = ()
    if isinstance(value, RootModel):
        inside = [(value.root, stored)]
    elif isinstance(stored, list):
        inside = zip(value, stored, strict=False) if isinstance(value, list | tuple | deque) else ()
    elif isinstance(value, Mapping):
        inside = zip(value.values(), stored.values(), strict=False)
    else:
        kind: type = type(value)
        sent = [each for each in members(kind) if each.stored_as in stored]
        inside = [(getattr(value, each.name, None), stored[each.stored_as]) for each in sent]
        for each in sent if isinstance(value, BaseModel) else ():
            if each.stored_as in marked(stored) and not each.field.is_required():
                value.model_fields_set.discard(each.name)
    for part, its_json in inside:
        restore_unset(part, its_json, resources)
