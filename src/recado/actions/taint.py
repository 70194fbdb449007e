"""Untrusted text: what brings it in, and what a caller may no longer do unasked afterwards."""

from collections.abc import Mapping

from recado.actions.choices import Listing
from recado.actions.results import CallResult, Data, Denied, Executed, Repeated
from recado.proposals import StoredProposal
from recado.tools.bound import BoundTool


def taints(seen: CallResult | StoredProposal | Listing, tools: Mapping[str, BoundTool]) -> bool:
    """Whether a model that is shown this has read text that an outsider could have written."""
    match seen:
        case Listing():
            return bool(seen.choices) and not seen.trusted
        case Executed(record) | Repeated(record):
            return taints(record, tools)
        case Data():
            has_text = True
        case Denied(denial=denial):
            has_text = bool(denial.refusal and denial.message)
        case StoredProposal():
            has_text = seen.result is not None or bool(seen.words and seen.state != "succeeded")
        case _:
            return False
    tool = tools.get(seen.tool)
    return has_text and not (tool and tool.options.trusted)


def is_proposed(tool: BoundTool, *, tainted: bool) -> bool:
    """Whether a call becomes a proposal. Otherwise it is a read, and runs at once."""
    return tool.options.writes or (tool.options.discloses and tainted)
