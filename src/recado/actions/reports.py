"""What a result comes to: a reply for the user, a call for the model, a line for the audit."""

from typing import Any

from recado.actions import wording
from recado.actions.gate import Denial
from recado.actions.receipts import Receipts, what_is_left
from recado.actions.results import (
    ApprovalResult,
    CallResult,
    Data,
    Denied,
    Executed,
    Proposed,
    Repeated,
)
from recado.lang.phrases import BUILT_IN
from recado.messages import Usage
from recado.proposals import State, StoredProposal
from recado.replies import Call, Reply
from recado.user import User

_PHRASES = {
    "unknown_tool": "invalid",
    "invalid_arguments": "invalid",
    "denied": "not_allowed",
    "refused": "error",
}
_DENIED = {"unknown_tool", "invalid_arguments", "denied", "not_found", "refused", "blocked"}
MEANINGS: dict[State, str] = {
    "pending": "Not done: it awaits approval.",
    "rejected": "Not done: it was declined.",
    "expired": "Not done: nobody approved it in time.",
    "superseded": "Not done: the user did not confirm it. Call the tool again if they want it.",
    "denied": "Not done: the user is no longer allowed to.",
    "stale": "Not done: things changed after it was proposed.",
    "failed": "Not done.",
    "executing": "In progress. Do not repeat it.",
    "running": "Started, and not finished. Do not repeat it.",
    "uncertain": "The outcome is unknown and is being checked. Do not repeat it or suggest that.",
    "succeeded": "Done, and the user was told. Go on with anything else that they asked for.",
}


def compose(
    receipts: Receipts,
    conversation: str,
    records: list[StoredProposal],
    text: str = "",
    reminder: str = "",
    **more: Any,
) -> Reply:
    """Code's words come first, but a confirmation that is shown again comes after the answer."""
    settled = [receipts.receipt(each) for each in records if each.state != "pending"]
    pending = [each for each in records if each.state == "pending"]
    asks = [receipts.request(each) for each in pending]
    lines = [each.text for each in settled]
    lines += [text, *asks, reminder] if reminder else [*asks, text]
    return Reply(
        "stopped" if more.get("stop_reason") else "needs_approval" if pending else "answered",
        "\n".join(filter(None, lines)),
        conversation,
        [receipts.proposal(each) for each in pending],
        settled,
        **more,
    )


def joined(replies: list[Reply]) -> Reply:
    """The replies to several approvals, as one."""
    receipts = {it.proposal: it for each in replies for it in each.receipts}
    pending = {it.id: it for each in replies for it in each.proposals if it.id not in receipts}
    stop_reason = next((each.stop_reason for each in replies if each.stop_reason), None)
    return Reply(
        "stopped" if stop_reason else "needs_approval" if pending else "answered",
        "\n".join(each.text for each in replies),
        replies[-1].conversation,
        [*pending.values()],
        [*receipts.values()],
        [call for each in replies for call in each.calls],
        sum((each.usage for each in replies), Usage()),
        stop_reason,
    )


def of_approval(receipts: Receipts, result: ApprovalResult, user: User) -> Reply:
    text, stop_reason = remark_on(receipts, result, user)
    records = [result.record, result.requoted] if result.requoted else [result.record]
    return compose(receipts, result.record.conversation, records, text, stop_reason=stop_reason)


def remark_on(receipts: Receipts, result: ApprovalResult, user: User) -> tuple[str, str | None]:
    """What an approver reads after the receipt, and the reason to stop, if there is one."""
    if result.record.handoff is not None:
        return receipts.say(user, "handoff"), "handoff"
    return receipts.say(user, result.held_by) if result.held_by else "", None


def explain(receipts: Receipts, denial: Denial, user: User) -> str:
    """A denial in words for the user, where no model is there to explain it."""
    if denial.refusal and denial.message:
        return wording.reason(denial.message)
    return receipts.say(user, _PHRASES.get(denial.status, denial.status))


def records_in(result: CallResult, user: User) -> list[StoredProposal]:
    """The proposals that the user is shown after a call."""
    match result:
        case Executed(record, StoredProposal() as requoted):
            return [record, requoted]
        case Proposed(record) | Repeated(record) | Executed(record):
            return [record]
        case Denied(denial=Denial(holder=StoredProposal() as holder)) if holder.requester == user:
            return [holder]
        case _:
            return []


def handoff_in(result: CallResult) -> str | None:
    """The summary for the person who is to take over, if the call asked for one."""
    match result:
        case Denied(denial=denial):
            return denial.handoff
        case Executed(record):
            return record.handoff
        case _:
            return None


def denials_in(result: CallResult) -> list[str]:
    """The call's status, if the gate stopped it. A question and a hand-off are no denials."""
    if isinstance(result, Denied) and result.denial.cause in ("asked", "handoff"):
        return []
    return [status] if (status := call_of(result).status) in _DENIED else []


def call_of(result: CallResult) -> Call:
    match result:
        case Data(tool, arguments, data):
            return Call(tool, arguments, "success", data)
        case Denied(tool, arguments, denial):
            return Call(tool, arguments, denial.status, message=denial.message)
        case Proposed(record):
            message = meaning(record) if record.passed else ""
            return Call(record.tool, record.arguments, "pending", message=message)
        case Executed(_, StoredProposal() as record) | Executed(record) | Repeated(record):
            return Call(record.tool, record.arguments, record.state, record.result, meaning(record))


def meaning(record: StoredProposal) -> str:
    """A proposal's state, in words for a model."""
    if record.state == "uncertain" and record.needs_person:
        return "The outcome is unknown, and a person must settle it. Do not repeat it."
    if record.state == "pending" and (record.passed or record.approvals):
        left = [what_is_left(each, record.requester, BUILT_IN) for each in record.passed]
        return " ".join(["Not done: someone other than the user must approve it too.", *left])
    if record.withdrawn is False:
        return f"Not done: an approver declined it. {record.words}".strip()
    reason = "" if record.state == "succeeded" else record.words
    return f"{MEANINGS[record.state]} {reason}".strip()


def refusal_in(result: CallResult) -> str:
    """The application's own reason, if it refused the call and gave one."""
    denial = result.denial if isinstance(result, Denied) else None
    return wording.reason(denial.message) if denial and denial.cause in ("refused", "stale") else ""


def audit_detail(result: CallResult) -> str | None:
    """None where a new proposal's own events tell it."""
    match result:
        case Data(resources=resources):
            return " ".join(["success", *resources])
        case Repeated(record):
            return f"repeat: {record.id}"
        case Denied(denial=denial):
            return denial.cause
        case _:
            return None
