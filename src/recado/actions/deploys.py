"""What the tools that are running now make of a proposal from an earlier deploy."""

from collections.abc import Mapping

from recado.proposals import StoredProposal
from recado.tools.bound import BoundTool
from recado.tools.remote import Remote


def tool_for(tools: Mapping[str, BoundTool], record: StoredProposal) -> BoundTool | None:
    """The tool, if it still exists and takes the stored arguments. The gate checks their values."""
    tool = tools.get(record.tool)
    if tool is None or record.definition not in (None, definition_of(tool)):
        return None
    if tool.signature == record.signature:
        return tool
    schema, sent = tool.spec.schema, record.arguments.keys()
    fits = {*schema.get("required", ())} <= sent <= {*schema.get("properties", ())}
    return tool if fits and tool.options.writes == bool(record.locks) else None


def definition_of(tool: BoundTool) -> str | None:
    function = tool.body.function
    return function.definition if isinstance(function, Remote) else None


def same_arguments(tool: BoundTool, now: Mapping[str, object], record: StoredProposal) -> bool:
    """A parameter that a deploy has added takes its default."""
    if tool.signature != record.signature:
        now = {name: value for name, value in now.items() if name in record.arguments}
    return now == record.arguments


def can_recover(tools: Mapping[str, BoundTool], record: StoredProposal) -> bool:
    """Whether anything but a person can find out what became of this write."""
    if (named := tools.get(record.tool)) and named.reconcile:
        return True
    return bool((tool := tool_for(tools, record)) and tool.options.idempotent)
