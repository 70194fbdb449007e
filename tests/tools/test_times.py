from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Annotated, Literal, NamedTuple, NotRequired

import pytest
from pydantic import AfterValidator, AwareDatetime, BaseModel, Field, NaiveDatetime
from typing_extensions import TypedDict

from recado import User, anyone, write
from recado.testing import call
from tests.tools.test_stored_arguments import taking

MADRID = User("ana", timezone="Europe/Madrid")
TEN, INSTANT = "2040-07-07T10:00:00", datetime(2040, 7, 7, 8, tzinfo=UTC)


class Visit(BaseModel):
    kind: Literal["visit"]
    at: datetime = Field(validation_alias="when")


class Note(BaseModel):
    kind: Literal["note"]
    when: str


class Slot(TypedDict):
    at: NotRequired[datetime]


@dataclass
class Call:
    at: datetime | None


class Pair(NamedTuple):
    name: str
    at: datetime


def as_utc(value):
    return value.astimezone(UTC).replace(tzinfo=None)


@pytest.mark.parametrize(
    ("kind", "sent", "expected"),
    [
        (datetime, TEN, INSTANT),
        (datetime, "2040-07-07 10:00", INSTANT),
        (datetime, "2040-07-07T08:00:00Z", INSTANT),
        (datetime, "1850-07-07T10:00:00", datetime(1850, 7, 7, 10, 14, 44, tzinfo=UTC)),
        (AwareDatetime | None, TEN, INSTANT),
        (set[datetime], [TEN], {INSTANT}),
        (dict[datetime, datetime], {TEN: TEN}, {INSTANT: INSTANT}),
        (tuple[str, datetime], [TEN, TEN], (TEN, INSTANT)),
        (Pair, [TEN, TEN], (TEN, INSTANT)),
        (Slot, {"at": TEN}, {"at": INSTANT}),
        (list[Call], [{"at": TEN}], [Call(INSTANT)]),
        (Visit | Note, {"kind": "visit", "when": TEN}, Visit(kind="visit", when=INSTANT)),
        (Visit | Note, {"kind": "note", "when": TEN}, Note(kind="note", when=TEN)),
        (date | datetime, "2040-07-07", date(2040, 7, 7)),
        (NaiveDatetime, TEN, datetime(2040, 7, 7, 10)),
        (Annotated[datetime, AfterValidator(as_utc)], TEN, datetime(2040, 7, 7, 8)),
    ],
)
async def test_a_time_with_no_offset_is_in_the_users_zone(start, kind, sent, expected):
    bench = await start(taking(kind, got := []))
    assert (await bench.run("save", MADRID, it=sent)).state == "succeeded"
    assert got == [expected]


async def test_the_instant_is_stored_and_shown_on_the_users_clock(start):
    proposal = await (await start(taking(datetime, []))).propose("save", MADRID, it=TEN)
    assert str(proposal.arguments["it"]) == f"{TEN}+02:00"
    assert "10:00" in proposal.summary


async def test_a_default_time_is_in_the_users_zone_too(start):
    @write(allow=anyone, done="{result}")
    def book(at: datetime = datetime(2040, 7, 7, 10)) -> str:
        return at.isoformat()

    assert (await (await start(book)).run("book", MADRID)).text == f"{TEN}+02:00"


@pytest.mark.parametrize(
    ("sent", "problem"),
    [
        ("2040-03-25T02:30:00", "skip"),
        ("2040-10-28T02:30:00", "02:30:00+02:00 or 2040-10-28T02:30:00+01:00"),
        ("9999-12-31T23:59:00Z", "out of range"),
    ],
)
async def test_a_time_that_is_not_one_instant_is_sent_back(start, sent, problem):
    bench = await start(taking(datetime, []))
    bench.model.then(call("save", it=sent), "Which?")
    await bench.assistant.ask("Book it", user=MADRID)
    assert bench.model.results[-1]["status"] == "invalid_arguments"
    assert problem in bench.model.results[-1]["message"]


async def test_a_proposal_that_was_stored_with_no_offset_can_be_approved(start, monkeypatch):
    bench = await start(taking(list[datetime], got := []))
    with monkeypatch.context() as before:
        before.setattr("recado.tools.offsets.with_offsets", lambda _, sent, zone: sent)
        proposal = await bench.propose("save", MADRID, it=[TEN])
    assert str(proposal.arguments["it"][0]) == TEN
    assert (await bench.approve(proposal)).state == "succeeded"
    assert got == [[INSTANT]]
