"""Is a call that has passed the gate again still the one that was approved?"""

from typing import Any

from pydantic_core import to_jsonable_python

from recado.actions import deploys, drafts, locking, snapshots, wording
from recado.actions.gate import PreparedCall
from recado.actions.results import Origin
from recado.errors import Refused
from recado.ids import ids_in
from recado.proposals import StoredProposal

_RESOURCE = "a resource changed"


class Changed(Exception):
    """What was approved no longer holds. Raising it rolls the tool's dependencies back."""

    def __init__(self, cause: str, requoted: StoredProposal | None = None) -> None:
        self.cause = cause
        self.requoted = requoted  # The same call as things are now, if that is still allowed.


async def require_as_approved(call: PreparedCall, record: StoredProposal) -> list[Any]:
    """Runs the tool's `check`. Returns each resource's key and version, as they are now."""
    if not deploys.same_arguments(call.tool, call.arguments, record):
        raise Changed("the tool changed" if call.tool.signature != record.signature else _RESOURCE)
    versions = await call.versions()
    fields = _changed_fields(call, record)
    resource_changed = _without_kinds(drafts.stored(versions)) != _without_kinds(record.versions)
    resource_changed |= any(
        names for each, names in zip(call.loaded, fields, strict=False) if not each.resource.version
    )
    try:
        await call.check()
    except Refused:
        if resource_changed:
            raise Changed(_RESOURCE) from None
        raise
    if not _has_same_terms(call, record):
        cause = "the quote changed"
    elif resource_changed:
        cause = _RESOURCE
    elif not await _reads_the_same(call, record):
        cause = "the summary changed"
    else:
        return versions
    new = await drafts.draft(
        call, Origin.of(record, call.scope.user), await locking.needed_by(call)
    )
    changes = await wording.changes(call, fields) if resource_changed else ""
    raise Changed(cause, new.but(summary=new.summary + changes, changes=changes))


def _changed_fields(call: PreparedCall, record: StoredProposal) -> list[list[str]]:
    pairs = zip(record.snapshots or (), call.loaded, strict=False)
    return [snapshots.differences(then, now.snapshot) for then, now in pairs]


def _without_kinds(versions: list[list[Any]]) -> list[tuple[list[str], Any]]:
    """A deploy may have renamed a resource's class."""
    return [(ids_in(key), version) for key, version in versions]


def _has_same_terms(call: PreparedCall, record: StoredProposal) -> bool:
    revive = call.tool.revive_quote
    terms = revive(call.quote)
    # A stored proposal may hold its decimals as plain text.
    return revive(record.quote) in (terms, to_jsonable_python(terms))


async def _reads_the_same(call: PreparedCall, record: StoredProposal) -> bool:
    """A summary may quote what a resource only leads to, such as its customer's account."""
    if all(each.resource.version for each in call.loaded):
        return True
    if record.wording not in (None, wording.template_of(call.tool)):
        return True  # A deploy has reworded it.
    added = call.arguments.keys() - record.arguments.keys()
    return await wording.summary(call, omit=added) == record.request
