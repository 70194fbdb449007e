"""How a client of the core keeps its own rows in step with the proposals."""

from recado.actions.receipts import Receipts
from recado.proposals import StoredProposal
from recado.replies import Line
from recado.store import Tx
from recado.user import User


class Listener:
    """Each method runs inside the core's transaction. These defaults keep no rows."""

    def lock(self, tx: Tx, record: StoredProposal) -> None:
        """A proposal is about to be replaced. Lock first whatever `replaced` will write."""

    def replaced(self, tx: Tx, new: StoredProposal, *, user_saw: bool) -> None:
        """This proposal has taken another's place."""

    def handed_off(self, tx: Tx, conversation: str, user: User, summary: str) -> None:
        """A tool has asked for a person to take over."""

    def transcript(self, tx: Tx, receipts: Receipts, conversation: str) -> list[Line]:
        """What was said, for an escalation."""
        return []

    def said_before(self, tx: Tx, record: StoredProposal) -> list[Line]:
        """The requester's last messages before a proposal, for its approver."""
        return []

    def is_busy(self, tx: Tx, tenant: str, conversation: str) -> bool:
        """Whether a reply is still being written."""
        return False

    def is_deleted(self, tx: Tx, tenant: str, conversation: str) -> bool:
        """If it is, no reply that might quote it is stored."""
        return False
