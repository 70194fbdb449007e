"""What a turn deals with before its own work: unheard receipts, open questions, a hand-off."""

from recado.actions.gate import as_json
from recado.chat.turn import Turn
from recado.proposals import Outcome, StoredProposal
from recado.store import Tx, proposals


async def recall(turn: Turn, *, may_answer: bool = False) -> bool:
    """Report what the user has yet to hear. True if this very request has acted before."""

    def earlier(tx: Tx) -> list[StoredProposal]:
        """A paused process may yet claim the write that it stored, unless that is withdrawn."""
        ids, outcome = turn.session.repeats, Outcome("superseded", cause="repeated")
        found = [each for id in ids if (each := proposals.get(tx, turn.user.tenant, id))]
        if may_answer or any(each.attempt for each in found):
            return found
        return [turn.office.ledger.decide(tx, each, outcome, None, told=True) for each in found]

    if turn.session.repeats:
        for record in await turn.office.store.write(earlier, synced=True):
            turn.records[record.id] = record
            if record.state not in ("pending", "superseded"):
                turn.report(record)
    if turn.reported:
        for record in list(turn.records.values()):
            if record.state == "pending":
                turn.report(record)
        return True
    for record in list(turn.records.values()):
        unheard = record.told != record.state or record.id in turn.memory.touched
        lapsed = record.state == "superseded" or (record.state == "expired" and record.confirmable)
        if unheard and not lapsed and record.state not in ("pending", "executing"):
            turn.report(record)
    return False


async def supersede(turn: Turn) -> None:
    """A message that is no yes and no question withdraws the user's own confirmations."""
    own = [each for each in turn.records.values() if each.awaits_requester]

    def withdraw(tx: Tx) -> list[StoredProposal]:
        outcome = Outcome("superseded", cause="new message")
        return [
            turn.office.ledger.decide(tx, each, outcome, turn.user.id, told=True) for each in own
        ]

    turn.kept, turn.agreed = [], None
    if own:
        turn.records |= {
            each.id: each for each in await turn.office.store.write(withdraw, synced=True)
        }


def handed_back(turn: Turn) -> list[str]:
    """What the model missed while a person had the conversation."""
    missed, turn.memory.unanswered = turn.memory.unanswered, []
    if turn.conversation.note is None:
        return []
    turn.note_read = turn.conversation.note
    lines = [f"Meanwhile the user wrote: {as_json(text[:1000])}" for text in missed]
    return [
        *lines,
        f"A person handled this conversation and handed it back. {turn.note_read}".strip(),
    ]
