"""Finding things in the audit trail: events, whole turns, and what someone decided."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from functools import partial
from itertools import islice

from recado.actions import queries
from recado.actions.runtime import Runtime
from recado.errors import BadInput
from recado.proposals import Proposal
from recado.replies import AuditEvent, Decision, TimelineEntry
from recado.store import Tx, audit, proposals
from recado.text import clean
from recado.user import User

DAY = 86400
BATCH = 200


@dataclass(frozen=True, slots=True)
class Filter:
    """One event must meet every condition that is given."""

    conversation: str | None = None
    requester: str | None = None
    day: date | None = None
    tool: str | None = None
    outcome: str | None = None
    resource: str | None = None

    def events(
        self, tx: Tx, tenant: str, before: int, limit: int, turn: str | None = None
    ) -> list[AuditEvent]:
        return audit.read(
            tx,
            tenant,
            _given(self.conversation),
            after=before,
            limit=limit,
            newest_first=True,
            turn=turn,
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
    events = _back_from(before, partial(wanted.events, tx, user.tenant))

    def latest_of_each_turn() -> Iterator[AuditEvent]:
        seen: set[str] = set()
        for event in events:
            if event.turn is None:
                yield event
            elif event.turn not in seen:
                seen.add(event.turn)
                # A turn with a later match was on an earlier page.
                if not before or wanted.events(tx, user.tenant, 0, 1, event.turn) == [event]:
                    yield event

    return [_entry(tx, runtime, user, each) for each in islice(latest_of_each_turn(), limit)]


def decisions(tx: Tx, runtime: Runtime, user: User, before: int, limit: int) -> list[Decision]:
    """What this user decided for others, newest first."""
    read = partial(audit.read, tx, user.tenant, None, None, newest_first=True, decider=user.id)
    made = (
        Decision(event.number, event.at, verdict, proposal)
        for event in _back_from(before, read)
        if (verdict := audit.verdict_in(event))
        and (proposal := _proposal(tx, runtime, user, event.proposal))
    )
    return list(islice(made, limit))


def _back_from(before: int, read: Callable[[int, int], list[AuditEvent]]) -> Iterator[AuditEvent]:
    if not (isinstance(before, int) and 0 <= before <= audit.LAST_NUMBER):
        raise BadInput(f"before= takes the `number` that ended the last page, not {before!r:.80}.")
    while len(events := read(before, BATCH)) == BATCH:
        yield from events
        before = events[-1].number
    yield from events


def _entry(tx: Tx, runtime: Runtime, user: User, match: AuditEvent) -> TimelineEntry:
    if not (match.turn and match.conversation):
        return TimelineEntry(match.number, [match], [], {})
    events = audit.read(tx, user.tenant, turn=match.turn)
    ids = dict.fromkeys(each.proposal for each in events)
    shown = [proposal for id in ids if (proposal := _proposal(tx, runtime, user, id))]
    refused = any(each.detail in ("refused", "stale") for each in events)
    reasons = audit.refusals(tx, match.conversation, match.turn) if refused else {}
    return TimelineEntry(match.number, events, shown, reasons)


def _proposal(tx: Tx, runtime: Runtime, user: User, id: str | None) -> Proposal | None:
    record = proposals.get(tx, user.tenant, id) if id else None
    return runtime.receipts.proposal(record.as_of(tx.now)) if record else None


def _given(value: object) -> str | None:
    return None if value in (None, "") else clean(str(value))


def _period(day: date) -> tuple[float, float]:
    if not isinstance(day, date) or isinstance(day, datetime):
        raise BadInput(f"day= takes a date, which is read in UTC, not {day!r:.80}.")
    start = datetime.combine(day, time(), UTC).timestamp()
    return start, start + DAY
