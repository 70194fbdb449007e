"""Which proposals a typed answer is about. A guard says what the answer means."""

from collections.abc import Iterable

from recado.chat.guard import Answer, Decision, Guard
from recado.chat.loose_ends import supersede
from recado.chat.turn import Ending, Turn
from recado.proposals import StoredProposal
from recado.replies import Text


class Confirmations:
    """`shown` are the ids that the client displayed, if it says. `after_yes` means that the
    message before this one approved something, so this one may be a second copy of it."""

    def __init__(self, turn: Turn, shown: list[str] | None, *, after_yes: bool) -> None:
        self._turn = turn
        self._shown = shown
        self._may_be_a_copy = after_yes and shown is None
        last = [turn.records[id] for id in turn.conversation.shown if id in turn.records]
        self._last_shown = [each for each in last if each.state == "pending"] or last
        self._own = [each for each in turn.records.values() if each.awaits_requester]

    def read(self, text: str, guards: Iterable[Guard]) -> Decision:
        turn = self._turn
        if not (self._last_shown or self._own or self._may_be_a_copy or self._shown):
            return "supersede"
        # A yes that comes too late is told so.
        awaited = self._own or [each for each in self._last_shown if each.state == "expired"]
        answer = Answer(
            text,
            turn.user,
            turn.runtime.phrases,
            awaited,
            shown_again=any(each.model_saw == "pending" for each in awaited),
            model_asked=turn.history.ends_in_a_question,
            messages=turn.history.messages,
        )
        decisions = (each.on_answer(answer) for each in guards)
        decision = next(filter(None, decisions), None) or "supersede"
        if decision == "reject" and not (self._last_shown or self._own or self._shown):
            return "supersede"
        return decision if self._own or decision in ("approve", "reject") else "supersede"

    def answered(self, *, yes: bool) -> list[StoredProposal]:
        """The proposals that the user saw, in order, if there is no doubt which those are."""
        records = list(self._last_shown)
        if len(records) > 1:
            records = [each for each in records if each.awaits_requester or each.state == "expired"]
        ids, shown = {each.id for each in records}, self._shown
        if (yes and self._may_be_a_copy) or (shown is not None and not self._saw(ids, shown)):
            return []
        if len(self._own) > 1 and ids != {each.id for each in self._own}:
            return []
        return records if _made_together(records) else []

    def _saw(self, ids: set[str], shown: list[str]) -> bool:
        return ids <= set(shown) <= set(self._turn.conversation.shown)

    def show(self) -> Ending:
        """For an answer that decides nothing."""
        turn = self._turn
        pending = [each for each in turn.records.values() if each.state == "pending"]
        for record in pending:
            turn.report(record)
        if len(self._own) > 1:
            will_do = self._shown is None and _made_together(self._own)
            return turn.end_saying("type_yes" if will_do else "several_pending")
        return Ending() if pending else turn.end_saying("nothing_pending")

    def keep(self, *, agreed: bool = False) -> None:
        self._turn.kept = [each.id for each in self._own]
        # What else a yes says may be about only one of several, and code can't tell which.
        if agreed and len(self._own) == 1 and self.answered(yes=True) == self._own:
            self._turn.agreed = self._own[0].id

    async def show_again(self, ending: Ending) -> Ending:
        """After the model's answer, the proposals that still await the user, and what to type."""
        turn = self._turn
        if turn.kept and ending.stop_reason == "handoff":
            await supersede(turn)
        for id in turn.kept:
            turn.report(turn.records[id])
        # A yes that code couldn't read has led to the same proposal again. It mustn't do so twice.
        withdrawn = [(each.tool, each.arguments) for each in self._own]
        repeated = [
            it for it in turn.drafts if it.confirmable and (it.tool, it.arguments) in withdrawn
        ]
        if not (turn.kept or repeated):
            return ending
        phrase = "type_approve" if turn.history.ends_in_a_question else "type_yes"
        waiting = [turn.records[id] for id in turn.kept] or repeated
        reminder = turn.runtime.phrases.say(
            turn.user, phrase if _made_together(waiting) else "several_pending"
        )
        turn.emit(Text(f"\n{reminder}" if ending.text else reminder))
        return ending._replace(reminder=reminder)


def _made_together(records: list[StoredProposal]) -> bool:
    return len({each.turn for each in records}) == 1
