"""Finding things in the audit trail: events, whole turns, and what someone decided."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time

from recado.actions import queries, wording
from recado.actions.runtime import Runtime
from recado.errors import BadInput
from recado.proposals import Proposal
from recado.replies import AuditEvent, Decision, TimelineEntry
from recado.store import Tx, audit, proposals
from recado.text import clean
from recado.user import User

DAY = 86400
EVENTS_PER_TURN = 4  # A guess, for how many to read at a time.


@dataclass(frozen=True, slots=True)
class Filter:
    """One event must meet every condition that is given."""

    conversation: str | None = None
    requester: str | None = None
    day: date | None = None
    tool: str | None = None
    outcome: str | None = None
    resource: str | None = None

    def events(self, tx: Tx, tenant: str, before: int, limit: int) -> list[AuditEvent]:
        return audit.read(
            tx,
            tenant,
            _given(self.conversation),
            after=before,
            limit=limit,
            newest_first=True,
            user_id=_given(self.requester),
            tool=_given(self.tool),
            outcome=_given(self.outcome),
            resource=_given(self.resource),
            period=None if self.day is None else _period(self.day),
        )


def entries(
    tx: Tx, runtime: Runtime, user: User, wanted: Filter, before: int, limit: int
) -> list[TimelineEntry]:
    """The turns that hold a matching event, the one with the latest such event first."""
    queries.require_operator(user, "The timeline")
    found: dict[str | int, AuditEvent] = {}
    size = min(limit * EVENTS_PER_TURN, queries.PAGE)
    while len(found) < limit:
        events = wanted.events(tx, user.tenant, before, size)
        for event in events:
            found.setdefault(event.turn or event.number, event)
        if len(events) < size:
            break
        before = events[-1].number
    return [_entry(tx, runtime, user, event) for event in [*found.values()][:limit]]


def decisions(tx: Tx, runtime: Runtime, user: User, before: int, limit: int) -> list[Decision]:
    """What this user decided for others, newest first."""
    found: list[Decision] = []
    size = min(limit * EVENTS_PER_TURN, queries.PAGE)
    while len(found) < limit:
        events = audit.read(
            tx, user.tenant, None, None, before, size, newest_first=True, decider=user.id
        )
        for event in events:
            verdict = audit.verdict_in(event) if len(found) < limit else None
            if verdict and (proposal := _proposal(tx, runtime, user, event.proposal)):
                found.append(Decision(event.number, event.at, verdict, proposal))
        if len(events) < size:
            break
        before = events[-1].number
    return found


def _entry(tx: Tx, runtime: Runtime, user: User, match: AuditEvent) -> TimelineEntry:
    if not (match.turn and match.conversation):
        return TimelineEntry(match.number, [match], [], {})
    events = audit.of_turn(tx, user.tenant, match.turn)
    ids = dict.fromkeys(each.proposal for each in events)
    shown = [proposal for id in ids if (proposal := _proposal(tx, runtime, user, id))]
    refused = any(each.detail in ("refused", "stale") for each in events)
    reasons = audit.refusals(tx, match.conversation, match.turn) if refused else {}
    return TimelineEntry(match.number, events, shown, reasons)


def _proposal(tx: Tx, runtime: Runtime, user: User, id: str | None) -> Proposal | None:
    record = proposals.get(tx, user.tenant, id) if id else None
    return wording.proposal(record.as_of(tx.now), runtime.tools) if record else None


def _given(value: object) -> str | None:
    return None if value in (None, "") else clean(str(value))


def _period(day: date) -> tuple[float, float]:
    if not isinstance(day, date) or isinstance(day, datetime):
        raise BadInput(f"day= takes a date, which is read in UTC, not {day!r:.80}.")
    start = datetime.combine(day, time(), UTC).timestamp()
    return start, start + DAY
