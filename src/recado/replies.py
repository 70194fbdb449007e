"""What the application gets back: replies, the events of a stream, and what hooks are handed."""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Literal, get_args

from recado.messages import Usage, result_text
from recado.proposals import Proposal, Receipt, State
from recado.user import User


@dataclass(frozen=True, slots=True)
class Call:
    """A finished call. `status`, `data` and `message` are what the model was told."""

    tool: str
    arguments: Any
    status: str
    data: Any = None
    message: str = ""

    @property
    def for_model(self) -> str:
        """The result as JSON text, for a model. A write's has its arguments, which may be new."""
        is_write = self.status in get_args(State) and self.status != "denied"
        more = {"arguments": self.arguments} if is_write else {}
        return result_text(self.status, self.data, self.message, **more)


@dataclass(frozen=True, slots=True)
class Thread:
    """One of a user's conversations, under a name that their client chose.

    Its first message starts the conversation, and so does the first after a deletion.
    """

    name: str
    message: str = ""  # The client's name for this message. Sent again, it doesn't act again.
    supersedes: bool = True  # Otherwise a message is a `Conflict` while a confirmation is open.


@dataclass(frozen=True, slots=True)
class Started:
    """A turn has its conversation."""

    conversation: str


@dataclass(frozen=True, slots=True)
class Calling:
    """A call that is about to go through the gate."""

    tool: str
    arguments: Any


@dataclass(frozen=True, slots=True)
class Text:
    """Prose that has passed the review."""

    text: str


@dataclass(frozen=True, slots=True)
class Reply:
    status: Literal["answered", "needs_approval", "stopped"]
    text: str
    conversation: str
    proposals: list[Proposal] = field(default_factory=list)
    receipts: list[Receipt] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    stop_reason: str | None = None


Event = Text | Calling | Call | Proposal | Receipt | Reply
Role = Literal["user", "assistant", "operator", "receipt"]
Verdict = Literal["approved", "rejected", "resolved_succeeded", "resolved_failed"]


@dataclass(frozen=True, slots=True)
class Line:
    """One line of a conversation, as the user saw it."""

    role: Role
    text: str
    at: datetime
    proposal: str | None = None  # These two, on a receipt.
    state: State | None = None
    author: str | None = None  # On an operator's line. Customers aren't told the names of staff.


@dataclass(frozen=True, slots=True)
class Conversation:
    """In a listing it has no lines or proposals."""

    id: str
    title: str  # The start of the user's first message.
    created_at: datetime
    busy: bool  # A turn is running.
    handed_off: bool
    lines: list[Line] = field(default_factory=list)
    proposals: list[Proposal] = field(default_factory=list)  # Pending or unsettled.
    earlier: int | None = None  # Pass it as `before` for the lines that precede these.
    settled: list[Proposal] = field(default_factory=list)  # In the time that `lines` span.
    user_id: str = ""
    handed_off_at: datetime | None = None
    summary: str | None = None  # Of the hand-off. Only operators get this and `taken_by`.
    taken_by: str | None = None


@dataclass(frozen=True, slots=True)
class Change:
    """A proposal is in a new state. Pass the last `at` as `since` to carry on from there."""

    at: float
    proposal: Proposal


@dataclass(frozen=True, slots=True)
class DayOfUse:
    """A tenant's UTC day. `decision_seconds` is the sum over its `decisions`."""

    day: date
    turns: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0.0
    denials: int = 0
    decisions: int = 0
    decision_seconds: float = 0.0
    unpriced_tokens: int = 0  # Of turns whose model has no known price, which `cost` leaves out.


@dataclass(frozen=True, slots=True)
class AuditEvent:
    """One step in the audit trail. A proposal's id is also its effect's key."""

    number: int
    at: datetime
    event: str
    actor: str | None
    conversation: str | None
    turn: str | None
    call: str | None
    proposal: str | None
    tool: str | None
    detail: str
    seconds: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None


@dataclass(frozen=True, slots=True)
class TimelineEntry:
    """A whole turn, or one event that belongs to none, such as an operator's answer."""

    number: int  # Of its latest event that matched. Pass the last as `before` for the next page.
    events: list[AuditEvent]
    proposals: list[Proposal]
    refusals: dict[str, str]  # The application's own reasons, by the id of the call.


@dataclass(frozen=True, slots=True)
class Decision:
    """What someone decided about another's proposal, which is given as it is now."""

    number: int  # Pass the last as `before` for the next page.
    at: datetime
    verdict: Verdict
    proposal: Proposal


@dataclass(frozen=True, slots=True)
class ShownResource:
    label: str
    data: Any  # What its `show=` gives, or None if it has none.


@dataclass(frozen=True, slots=True)
class Briefing:
    """The context for a decision."""

    said: list[Line]  # The requester's last messages before the proposal.
    resources: list[ShownResource] | None  # None if they can't be loaded now.
    rule: str | None  # The docstring of the tool's `approver=`.
    recent: list[Proposal]  # The requester's other writes, newest first.


@dataclass(frozen=True, slots=True)
class Escalation:
    """Something that a person should look at, with the evidence."""

    id: str  # The same on every delivery of this escalation.
    reason: str  # A turn's `stop_reason`, "uncertain" or "corrected".
    user: User
    conversation: str
    summary: str = ""
    transcript: list[Line] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    proposal: Proposal | None = None
    audit: list[AuditEvent] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Notice:
    """A `receipt` or a `line` for the user or, with neither, a proposal for its approvers."""

    id: str  # The same on every delivery of this notice.
    text: str
    proposal: Proposal | None  # None with a line.
    receipt: Receipt | None
    user: User  # Whose conversation it is.
    conversation: str
    line: Line | None = None  # An operator's answer, or the news that the assistant is back.
    thread: str | None = None  # As it was given to the guest that made the proposal.


@dataclass(frozen=True, slots=True)
class InboxItem:
    """A proposal that awaits, or awaited, someone other than its requester."""

    proposal: Proposal
    rule: str | None  # As in a `Briefing`.
    verdict: Verdict | None  # The last that a person gave.
    decided_by: str | None
