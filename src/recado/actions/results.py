"""What goes into the gate beside a call, and what comes out of it. No I/O."""

from typing import Any, NamedTuple

from recado.actions.gate import Denial
from recado.proposals import StoredProposal
from recado.user import User


class Origin(NamedTuple):
    """All that the core knows of its caller."""

    user: User
    conversation: str
    turn: str
    call: str | None  # The model's id for the call, or None if the application made it.
    tainted: bool  # Whether the caller has read text that an outsider could have written.

    @classmethod
    def of(cls, record: StoredProposal, user: User) -> "Origin":
        """For a proposal that takes this one's place. It always waits for approval."""
        return cls(user, record.conversation, record.turn, record.call, tainted=True)


class Data(NamedTuple):
    """A read has run."""

    tool: str
    arguments: dict[str, Any]
    data: Any
    resources: list[str]  # The key of each that was loaded.


class Proposed(NamedTuple):
    """A write has passed the gate. The caller stores it, together with its own state."""

    record: StoredProposal
    automatic: bool = False  # It needs no approval: once it is stored, `run_automatic` runs it.


class Repeated(NamedTuple):
    """The same call has a proposal already, so nothing new was proposed."""

    record: StoredProposal


class Executed(NamedTuple):
    """An automatic write has an outcome. If its terms had changed, `requoted` holds the new."""

    record: StoredProposal
    requoted: StoredProposal | None = None


class Denied(NamedTuple):
    """Nothing ran, and nothing is left pending."""

    tool: str
    arguments: Any
    denial: Denial
    withdrawn: StoredProposal | None = None  # An automatic write that was stored, and couldn't run.


CallResult = Data | Proposed | Repeated | Executed | Denied


class ApprovalResult(NamedTuple):
    """How an approval ended."""

    record: StoredProposal
    won: bool = False  # This approval is the one that ran the tool.
    held_by: str | None = None  # The phrase that says why the proposal is still pending.
    requoted: StoredProposal | None = None
