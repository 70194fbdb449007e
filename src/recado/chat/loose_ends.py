"""What a turn deals with before its own work: unheard receipts, open questions, a hand-off."""

import math

from recado.actions.gate import as_json
from recado.chat.turn import Turn
from recado.proposals import Outcome, StoredProposal
from recado.store import Tx, conversations, handoffs

MISSED = 20  # The most messages of each side that the model gets after a hand-off.


def report_unheard(turn: Turn) -> None:
    """Put in the reply the receipts that the user has yet to see."""
    for record in list(turn.records.values()):
        unheard = record.user_saw != record.state or record.id in turn.state.touched
        lapsed = record.state == "superseded" or (record.state == "expired" and record.confirmable)
        if unheard and not lapsed and record.state not in ("pending", "executing"):
            turn.report(record)


async def supersede(turn: Turn) -> None:
    """A message that is no yes and no question withdraws the user's own confirmations."""
    own = [each for each in turn.records.values() if each.awaits_requester]

    def withdraw(tx: Tx) -> list[StoredProposal]:
        outcome = Outcome("superseded", cause="new message")
        return [
            turn.runtime.transitions.decide(tx, each, outcome, turn.user.id, user_saw=True)
            for each in own
        ]

    turn.kept, turn.agreed = [], None
    if own:
        turn.records |= {
            each.id: each for each in await turn.runtime.store.write(withdraw, synced=True)
        }


async def handed_back(turn: Turn) -> list[str]:
    """What the model missed while a person had the conversation."""
    state, id = turn.state, turn.conversation.id
    missed, state.unanswered = len(state.unanswered), []
    if turn.conversation.note is None:
        return []
    said, answers = await turn.runtime.store.read(
        lambda tx: (
            conversations.said(tx, id, tx.now, missed),
            handoffs.answers_in(tx, id, state.caught_up_at, math.inf),
        )
    )
    turn.note_read, state.caught_up_at = turn.conversation.note, turn.lease.began_at
    lines = [(at, "the user", text) for at, text in said]
    lines += [(it.at, "a member of staff", it.said) for it in answers[-MISSED:] if it.operator]
    return [
        *(f"Meanwhile {who} wrote: {as_json(text[:1000])}" for _, who, text in sorted(lines)),
        f"A person handled this conversation and handed it back. {turn.note_read}".strip(),
    ]
