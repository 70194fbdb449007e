"""A stored conversation as a case that expects what happened in it."""

import json
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Any

from recado.actions import queries
from recado.assistant import Assistant
from recado.chat import transcripts
from recado.guards.answers import plain_answer
from recado.lang.days import find_days
from recado.messages import Message
from recado.proposals import StoredProposal
from recado.replies import AuditEvent
from recado.store import Tx, conversations, proposals
from recado.testing.judging import is_question
from recado.testing.patterns import WEEKDAYS
from recado.user import OPERATE, User

_ALL = queries.ALL
_DECISIONS = {"executing", "rejected", "stale", "denied", "failed"}


async def export(assistant: Assistant, conversation: str, *, user: User) -> dict[str, Any]:
    """The content of a case file. The assistant must be open, and the conversation the user's."""
    store = assistant.actions.runtime.store
    return await store.read(lambda tx: _Export(tx, user, conversation).file())


class _Export:
    def __init__(self, tx: Tx, user: User, id: str) -> None:
        self.title = transcripts.own_conversation(tx, user, id).title or id
        self.records = proposals.in_conversation(tx, id, _ALL)
        # A proposal keeps the locale, time zone and scopes that the conversation doesn't.
        self.user = self.records[0].requester if self.records else user
        pages = conversations.lines(tx, id, _ALL, _ALL)[::-1]
        self.pages = list(zip(pages, conversations.messages(tx, id, 0), strict=True))
        self.trail = queries.trail(tx, replace(user, scopes=[OPERATE]), id, None, 0, _ALL, False)
        self.people = {user.id: self._person(self.user)}
        self.by_call = {each.call: each for each in reversed(self.records)}  # Before any amendment.
        self.turns: list[dict[str, Any]] = []
        self.days: dict[str, str] = {}

    def file(self) -> dict[str, Any]:
        results = {m.answers: m.text for _, page in self.pages for m in page if m.answers}
        decisions = list(self._decisions())[::-1]
        for (_, at, said, replied), messages in self.pages:
            while decisions and decisions[-1][0].at.timestamp() <= at:
                self._decide(*decisions.pop())
            if said:
                self.turns.append({"say": said})
                self._note_days(said, datetime.fromtimestamp(at, self.user.zone).date())
            if self.turns:
                self._expect(messages, results, replied or "")
        while decisions:
            self._decide(*decisions.pop())
        return {"users": self.people, "cases": [{"name": self.title, "turns": self.turns}]}

    def _decisions(self) -> Iterator[tuple[AuditEvent, StoredProposal]]:
        undecided = {record.id: record for record in self.records}
        for event in self.trail:
            if event.event in _DECISIONS and event.proposal in undecided:
                record = undecided.pop(event.proposal)
                if event.actor:
                    yield event, record

    def _decide(self, event: AuditEvent, record: StoredProposal) -> None:
        if not self.turns:
            return
        latest, own = self.turns[-1], event.actor == self.user.id
        if (
            own
            and "outcome" not in latest
            and plain_answer(latest.get("say", ""), self.user) is not None
        ):
            latest["outcome"] = record.state
            return
        turn: dict[str, Any] = {"reject" if event.event == "rejected" else "approve": record.tool}
        if not own and event.actor:
            turn["user"] = event.actor
            self.people[event.actor] = self._person(User(event.actor, self.user.tenant))
        if record.state not in ("succeeded", "rejected"):
            turn["outcome"] = record.state
        self.turns.append(turn)

    def _expect(self, messages: list[Message], results: dict[str, str], replied: str) -> None:
        turn, proposed = self.turns[-1], False
        for call in (call for message in messages for call in message.calls):
            if record := self.by_call.get(call.id):
                arguments, proposed = record.arguments, True
            elif json.loads(results.get(call.id, "{}")).get("status") == "success":
                arguments = json.loads(call.arguments.strip() or "{}") or {}
            else:
                continue
            dated = {
                k: self.days.get(v, v) if isinstance(v, str) else v for k, v in arguments.items()
            }
            turn.setdefault("calls", []).append({"tool": call.name, "arguments": dated})
        if not proposed and "say" in turn and "outcome" not in turn and is_question(replied):
            turn["asks"] = True

    def _note_days(self, said: str, today: date) -> None:
        """Words such as "tomorrow" will mean another day when the case is played. A date won't."""
        heard = (find_days(said, self.user, today + timedelta(later)) for later in (0, 1, 7))
        for then, a_day_on, a_week_on in zip(*heard, strict=False):
            for day in then.readings:
                if day + timedelta(1) in a_day_on.readings:
                    self.days[day.isoformat()] = f"<today{(day - today).days:+}>"
                elif day + timedelta(7) in a_week_on.readings and day > today:
                    weeks = f"+{n}" if (n := ((day - today).days - 1) // 7 * 7) else ""
                    self.days[day.isoformat()] = f"<{WEEKDAYS[day.weekday()]}{weeks}>"

    @staticmethod
    def _person(user: User) -> dict[str, Any]:
        facts = {"tenant": user.tenant, "scopes": list(user.scopes)}
        return facts | {"locale": user.locale, "timezone": user.timezone}
