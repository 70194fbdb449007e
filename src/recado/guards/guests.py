"""The evidence for a guest's answer. Its host's history is only ever text that the model had."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from pydantic_core import to_json

from recado.actions.available import AvailableTools
from recado.guards.claims import Attempt, Evidence, Read
from recado.proposals import StoredProposal
from recado.replies import Call


def evidence_of(
    tools: AvailableTools,
    records: Sequence[StoredProposal],
    recent: Collection[str],
    calls: Collection[Call],
    known: Sequence[Any],
) -> Evidence:
    """`calls` are those that the guest itself put through the gate."""

    def attempts() -> list[Attempt]:
        return [
            Attempt.of(each, each.id in recent) for each in records if each.tool in tools.writes
        ]

    def reads() -> Iterator[Read]:
        skipped = {*tools.writes, *tools.searches}
        for call in calls:
            if call.status in ("success", "succeeded") and call.tool not in skipped:
                yield Read(call.tool, call.data, call.arguments)

    def given() -> Iterator[str]:
        yield from (
            it if isinstance(it, str) else to_json(it, fallback=str).decode() for it in known
        )
        yield from (each.for_model for each in calls)
        yield from (f"{each.summary} {each.words} {each.result}" for each in records)
        yield from (f"{it.description} {to_json(it.schema).decode()}" for it in tools.specs)

    return Evidence(tools.writes, attempts, reads, given)
