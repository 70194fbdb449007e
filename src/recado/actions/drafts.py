"""Turning a call that passed the gate into a proposal, ready to be stored."""

import time
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_jsonable_python

from recado import spans
from recado.actions import receipts
from recado.actions.gate import PreparedCall, permits
from recado.errors import ConfigError
from recado.ids import new_id
from recado.proposals import StoredProposal
from recado.tools.arguments import Invalid
from recado.tools.hooks import ARGUMENTS


@dataclass(frozen=True, slots=True)
class Origin:
    """What led to a proposal. `call` is None when no model was involved."""

    conversation: str
    turn: str
    call: str | None


async def draft(passage: PreparedCall, origin: Origin, locks: list[str]) -> StoredProposal:
    """For a passage that has been admitted and decided."""
    tool, now = passage.tool, time.time()
    _require_storable(passage)
    return StoredProposal(
        id=new_id("p"),
        requester=passage.scope.user,
        tool=tool.name,
        signature=tool.signature,
        arguments=passage.arguments,
        versions=stored(await passage.versions()),
        locks=locks,
        quote=passage.quote,
        summary=await receipts.summary(passage),
        confirmable=True,
        conversation=origin.conversation,
        turn=origin.turn,
        call=origin.call,
        created_at=now,
        expires_at=now + tool.options.expires,
        quoted=receipts.quoted(passage),
        trace=spans.traceparent(),
    )


async def is_automatic(passage: PreparedCall) -> bool:
    tool = passage.tool
    if tool.auto:
        return await permits(passage.scope, tool.auto)
    return tool.options.auto is True


def stored(versions: list[tuple[str, Any]]) -> list[list[Any]]:
    plain: list[list[Any]] = to_jsonable_python(versions, bytes_mode="hex", fallback=str)
    return plain


def _require_storable(passage: PreparedCall) -> None:
    """The tool will run on the stored arguments, so they must read back as what was checked."""
    values = passage.scope.values[ARGUMENTS]
    for parameter in passage.tool.arguments.parameters:
        if parameter.resources:
            continue  # Approval loads these again, and compares.
        try:
            same = (
                parameter.validate(passage.arguments, passage.loading)[0] == values[parameter.name]
            )
        except Invalid:
            same = False
        if not same:
            raise ConfigError(
                f"Tool {passage.tool.name!r}: {parameter.name!r} changes when it is stored and "
                "read back. Avoid secret or excluded fields, and validators that don't settle."
            )
