"""What a change to a proposal means for its conversation, in that change's own transaction."""

from recado.actions.listener import Listener
from recado.actions.receipts import Receipts
from recado.chat import transcripts
from recado.ids import is_chat
from recado.proposals import StoredProposal
from recado.replies import Line
from recado.store import Tx, conversations
from recado.user import User


class ConversationListener(Listener):
    def lock(self, tx: Tx, record: StoredProposal) -> None:
        """A turn locks its conversation before any proposal, so everyone else does too."""
        conversations.get(tx, record.requester.tenant, record.conversation)

    def replaced(self, tx: Tx, new: StoredProposal, *, user_saw: bool) -> None:
        """A typed yes means the new proposal only if the requester has seen it."""
        conversations.show(tx, new.conversation, [new.id] if user_saw else [])

    def handed_off(self, tx: Tx, conversation: str, user: User, summary: str) -> None:
        conversations.hand_off(tx, conversation, user, summary)

    def transcript(self, tx: Tx, receipts: Receipts, conversation: str) -> list[Line]:
        return transcripts.lines(tx, receipts, conversation)[0]

    def said_before(self, tx: Tx, record: StoredProposal) -> list[Line]:
        return transcripts.said_before(tx, record)

    def is_busy(self, tx: Tx, tenant: str, conversation: str) -> bool:
        found = conversations.get(tx, tenant, conversation)
        return found is not None and found.lease_until > tx.now

    def is_deleted(self, tx: Tx, tenant: str, conversation: str) -> bool:
        return is_chat(conversation) and conversations.get(tx, tenant, conversation) is None
