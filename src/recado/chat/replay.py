"""A turn whose request has acted before reports what it did, as `actions.repeats` describes."""

from recado.actions import repeats
from recado.chat.turn import Turn
from recado.proposals import Outcome, StoredProposal
from recado.store import Tx


async def replay(turn: Turn, *, may_answer: bool = False) -> bool:
    """True if the turn has nothing more to do. `may_answer`: the message may be a yes or a no."""

    def earlier(tx: Tx) -> list[StoredProposal]:
        """A paused process may yet claim the write that it stored, unless that is withdrawn."""
        found = repeats.acted_on(tx, turn.user, turn.lease.repeats)
        if may_answer or any(each.attempt for each in found):
            return found
        transitions, outcome = turn.runtime.transitions, Outcome("superseded", cause="repeated")
        return [transitions.decide(tx, each, outcome, None, user_saw=True) for each in found]

    if not turn.lease.repeats:
        return False
    for record in await turn.runtime.store.write(earlier, synced=True):
        turn.records[record.id] = record
        if record.state not in ("pending", "superseded"):
            turn.report(record)
    if not turn.reported:
        return False
    for record in list(turn.records.values()):
        if record.state == "pending":
            turn.report(record)
    return True
