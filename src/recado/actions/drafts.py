"""Turning a call that passed the gate into a proposal, ready to be stored."""

import time
from typing import Any

from pydantic_core import to_jsonable_python

from recado import spans
from recado.actions import caps, deploys, wording
from recado.actions.gate import PreparedCall
from recado.actions.locking import Needed
from recado.actions.results import Origin
from recado.errors import ConfigError
from recado.ids import new_id
from recado.proposals import StoredProposal
from recado.tools.arguments import Invalid
from recado.tools.hooks import ARGUMENTS
from recado.user import plain_user


async def draft(call: PreparedCall, origin: Origin, locks: Needed) -> StoredProposal:
    """For a call that has been prepared and checked."""
    tool, now = call.tool, time.time()
    _require_storable(call)
    return StoredProposal(
        id=new_id("p"),
        requester=plain_user(call.scope.user),
        tool=tool.name,
        signature=tool.signature,
        arguments=call.arguments,
        versions=stored(await call.versions()),
        locks=locks.lasting,
        quote=call.quote,
        summary=await wording.summary(call),
        conversation=origin.conversation,
        turn=origin.turn,
        call=origin.call,
        created_at=now,
        expires_at=now + tool.options.expires,
        quoted=wording.quoted(call),
        trace=spans.traceparent(),
        shared=locks.shared,
        snapshots=[each.snapshot for each in call.loaded],
        wording=wording.template_of(tool),
        definition=deploys.definition_of(tool),
        shares=await caps.shares_of(call),
    )


def stored(versions: list[tuple[str, Any]]) -> list[list[Any]]:
    plain: list[list[Any]] = to_jsonable_python(versions, bytes_mode="hex", fallback=str)
    return plain


def _require_storable(call: PreparedCall) -> None:
    """The tool will run on the stored arguments, so they must read back as what was checked."""
    values = call.scope.values[ARGUMENTS]
    for parameter in call.tool.arguments.parameters:
        if parameter.resources:
            continue  # Approval loads these again, and compares.
        try:
            same = parameter.validate(call.arguments, call.loading)[0] == values[parameter.name]
        except Invalid:
            same = False
        if not same:
            raise ConfigError(
                f"Tool {call.tool.name!r}: {parameter.name!r} changes when it is stored and "
                "read back. Avoid secret or excluded fields, and validators that don't settle."
            )
