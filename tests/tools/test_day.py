from datetime import date

import pytest

from recado import Day, User, anyone, read, write


@read(allow=anyone)
def on(day: Day) -> date:
    return day


@pytest.mark.parametrize(
    ("instant", "zone", "tomorrow"),
    [
        ("2027-01-06T02:59Z", "America/Argentina/Buenos_Aires", "2027-01-06"),
        ("2027-01-06T03:00Z", "America/Argentina/Buenos_Aires", "2027-01-07"),
        ("2027-01-05T11:00Z", "Pacific/Auckland", "2027-01-07"),
        ("2027-03-27T22:30Z", "Europe/Madrid", "2027-03-28"),  # The eve of a 23-hour day.
        ("2027-10-30T22:30Z", "Europe/Madrid", "2027-11-01"),  # Early in a 25-hour day.
        ("2027-09-05T03:59Z", "America/Santiago", "2027-09-05"),  # Midnight is about to be skipped.
        ("2027-09-05T04:00Z", "America/Santiago", "2027-09-06"),
    ],
)
async def test_the_users_time_zone_decides(start, set_clock, instant, zone, tomorrow):
    set_clock(instant)
    assert (
        await (await start(on)).call("on", User("ana", timezone=zone), day="mañana")
    ).data == tomorrow


@pytest.mark.parametrize(
    ("sent", "told"),
    [
        ("03/04", "Thursday 2027-03-04 or Saturday 2027-04-03"),
        ("next Friday", "Friday 2027-01-08 or Friday 2027-01-15"),
        ("next week", "Ask the user"),
        ("2027-02-30", "day"),
        (20270105, "day"),
        ("martes " * 100, "short"),
    ],
    ids=lambda value: str(value)[:12],
)
async def test_a_doubtful_day_is_invalid_and_names_its_readings(start, set_clock, sent, told):
    set_clock("2027-01-06T12:00Z")
    result = await (await start(on)).call("on", day=sent)
    assert result.status == "invalid_arguments"
    assert told in result.message


async def test_the_day_approved_after_midnight_is_the_one_that_was_shown(start, set_clock):
    @write(allow=anyone, confirm="{days}", done="{days}")
    def book(days: list[Day]): ...

    bench = await start(book)
    set_clock("2027-01-06T23:59Z")
    proposal = await bench.propose("book", days=["tomorrow"])
    set_clock("2027-01-07T00:01Z")
    assert (await bench.approve(proposal)).text == proposal.summary == "Thursday, January 7, 2027"


async def test_in_a_language_that_recado_lacks_the_model_is_told_to_send_the_date(start, set_clock):
    @write(allow=anyone, confirm="{day}?")
    def book(day: Day): ...

    set_clock("2027-01-06T12:00Z")
    bench, ola = await start(book), User("ola", locale="pl")
    message = (await bench.call("book", ola, day="jutro")).message
    assert "YYYY-MM-DD. Today is Wednesday 2027-01-06" in message
    proposal = await bench.propose("book", ola, day="2027-01-07")
    assert proposal.summary == "czwartek, 7 stycznia 2027?"
