"""An operator's part in a conversation that was handed off: taking, answering and handing back."""

from datetime import datetime

from recado.actions import repeats
from recado.actions.queries import require_operator
from recado.actions.runtime import Runtime
from recado.chat import transcripts
from recado.errors import Conflict
from recado.ids import new_id
from recado.replies import Conversation, Line
from recado.store import Tx, audit, conversations, handoffs
from recado.store.conversations import StoredConversation
from recado.store.handoffs import ASSISTANT, Answer
from recado.text import digest
from recado.user import User

ROUNDING = 1e-6  # A `datetime` has microseconds, and a stored time may be finer.


def waiting(tx: Tx, user: User, after: datetime | None, limit: int) -> list[Conversation]:
    require_operator(user, "The list of hand-offs")
    since = after.timestamp() + ROUNDING if after else 0
    found = conversations.handed_off(tx, user.tenant, since, limit)
    return [transcripts.heading(tx, each, user) for each in found]


def take(tx: Tx, user: User, id: str, *, force: bool = False) -> StoredConversation:
    """The conversation's row is locked, so of two operators the second finds it taken."""
    found = _handed_off(tx, user, id)
    if found.taken_by != user.id:
        if found.taken_by is not None and not force:
            raise Conflict(f"{found.taken_by} has this conversation. Take it over first.", "taken")
        handoffs.take(tx, found.id, user.id)
        audit.add_in(tx, user, "taken", found.id, found.user_id)
    return found


def answer(tx: Tx, runtime: Runtime, user: User, id: str, text: str, key: str | None) -> Line:
    require_operator(user, "Answering a conversation")
    found = transcripts.own_conversation(tx, user, id, staff=True)
    new = Answer(digest(user.id, key) if key else new_id("l"), tx.now, user.id, text)
    if earlier := handoffs.answer(tx, found.id, new.id):
        if earlier.said != text:
            raise repeats.mismatch()
        return transcripts.line_of(earlier)
    take(tx, user, id)
    handoffs.add_answer(tx, found.id, new)
    audit.add_in(tx, user, "replied", found.id, found.user_id)
    _notify(tx, runtime, found, new)
    return transcripts.line_of(new)


def hand_back(tx: Tx, runtime: Runtime, user: User, id: str, note: str) -> None:
    found = _handed_off(tx, user, id)
    back = Answer(new_id("l"), tx.now, ASSISTANT, runtime.phrases.say(found.user, "handed_back"))
    handoffs.add_answer(tx, found.id, back)
    conversations.hand_back(tx, found.id, note)
    audit.add_in(tx, user, "resumed", found.id, found.user_id)
    # An application whose staff never take a conversation here tells its users itself.
    if found.taken_by is not None:
        _notify(tx, runtime, found, back)


def _handed_off(tx: Tx, user: User, id: str) -> StoredConversation:
    require_operator(user, "Handling a hand-off")
    found = transcripts.own_conversation(tx, user, id, staff=True)
    if found.handoff is None:
        raise Conflict("This conversation is not handed off.", "active")
    return found


def _notify(tx: Tx, runtime: Runtime, found: StoredConversation, answer: Answer) -> None:
    line = transcripts.line_of(answer, named=False)
    runtime.transitions.send_line(tx, found.user, found.id, line)
