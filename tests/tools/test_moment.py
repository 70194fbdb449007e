from datetime import UTC, datetime
from typing import Annotated

import pytest
from pydantic import BaseModel, Field

from recado import Moment, User, anyone, write

MADRID = User("ana", timezone="Europe/Madrid")


@pytest.fixture
def booked():
    return []


@pytest.fixture
async def bench(start, set_clock, booked):
    @write(allow=anyone, confirm="{at}", done="{at}")
    def book(at: Moment):
        booked.append(at)

    set_clock("2027-01-06T12:00:30Z")
    return await start(book)


@pytest.mark.parametrize(
    ("sent", "instant", "shown"),
    [
        ("mañana a las cinco de la tarde", "2027-01-07T16:00", "January 7, 2027, 5:00 PM CET"),
        ("in two hours", "2027-01-06T14:00", "January 6, 2027, 3:00 PM CET"),
        ("2027-07-07T10:00", "2027-07-07T08:00", "July 7, 2027, 10:00 AM CEST"),
        ("2027-07-07T10:00:00Z", "2027-07-07T10:00", "July 7, 2027, 12:00 PM CEST"),
        ("2027-10-31T02:30+02:00", "2027-10-31T00:30", "October 31, 2027, 2:30 AM CEST"),
        ("2027-10-31T02:30+01:00", "2027-10-31T01:30", "October 31, 2027, 2:30 AM CET"),
    ],
)
async def test_the_instant_that_was_shown_runs_however_late_it_is_approved(
    bench, set_clock, booked, sent, instant, shown
):
    proposal = await bench.propose("book", MADRID, at=sent)
    set_clock("2027-01-07T00:01Z")
    assert (await bench.approve(proposal)).text == proposal.summary
    assert proposal.summary.replace("\u202f", " ").endswith(f"{shown} (Europe/Madrid)")
    [at] = booked
    assert (at.tzinfo, at.astimezone(UTC)) == (MADRID.zone, datetime.fromisoformat(f"{instant}Z"))


@pytest.mark.parametrize(
    ("sent", "told"),
    [
        ("tomorrow at 5", "Thursday 2027-01-07T05:00+01:00 or Thursday 2027-01-07T17:00+01:00"),
        ("October 31 at 2:30 am", "2027-10-31T02:30+02:00 or Sunday 2027-10-31T02:30+01:00"),
        ("2027-10-31T02:30", "could mean"),
        ("March 28 at 2:30 am", "the clocks in Europe/Madrid skip"),
        ("March 28 at 2:30", "or a time that the clocks skip"),
        ("tomorrow", "what is missing"),
        ("2027-01-07", "what is missing"),
        ("jutro o piątej", "YYYY-MM-DDTHH:MM. Now is Wednesday 2027-01-06T13:00"),
        ("0001-01-01T00:00+09:00", "out of range"),
        (1799236800, "short text"),
    ],
)
async def test_a_doubtful_or_impossible_time_is_invalid_and_says_why(bench, sent, told):
    result = await bench.call("book", MADRID, at=sent)
    assert result.status == "invalid_arguments"
    assert told in result.message


async def test_hours_from_now_are_real_hours_when_the_clocks_change(bench, set_clock):
    set_clock("2027-03-28T00:30Z")  # 1:30 in Madrid, where 2:00 becomes 3:00.
    proposal = await bench.propose("book", MADRID, at="in two hours")
    assert proposal.arguments == {"at": "2027-03-28T04:30:00+02:00"}


async def test_a_moment_works_within_other_types_and_under_a_schema(start, set_clock):
    class Visit(BaseModel):
        at: Moment

    @write(allow=anyone)
    def nested(visits: list[Visit], until: Moment | None = None): ...

    @write(allow=anyone, schema={"properties": {"at": {"type": "string", "format": "date-time"}}})
    def raw(at: Annotated[Moment, Field(description="When.")]): ...

    set_clock("2027-01-06T12:00Z")
    bench, words, at = await start(nested, raw), "tomorrow at noon", "2027-01-07T12:00:00+01:00"
    proposal = await bench.propose("nested", MADRID, visits=[{"at": words}])
    assert proposal.arguments == {"visits": [{"at": at}], "until": None}
    assert (await bench.approve(proposal)).state == "succeeded"
    assert (await bench.propose("raw", MADRID, at=words)).arguments == {"at": at}
