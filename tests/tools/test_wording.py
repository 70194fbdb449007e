from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from enum import IntEnum
from typing import Annotated

import pytest

from recado import Day, Resource, User, anyone, write
from tests.tools.bench import DELIVERIES, Delivery, Mine, owns


class Priority(IntEnum):
    NEXT_DAY = 2


@dataclass
class Address:
    street: str
    city: str


@pytest.mark.parametrize(
    ("kind", "sent", "locale", "shown"),
    [
        (date, "2031-03-04", "en", "Tuesday, March 4, 2031"),
        (Day, "2031-03-04", "es-AR", "martes, 4 de marzo de 2031"),
        (
            datetime,
            datetime(2031, 3, 5, 1, 30, tzinfo=UTC),
            "es",
            "martes, 4 de marzo de 2031, 20:30 UTC-05 (America/Lima)",
        ),
        (time, "15:00+05:00", "es", "15:00 +05:00"),
        (Decimal, "12345.50", "en", "12,345.50"),
        (Decimal, "12345.50", "es", "12.345,50"),
        (float, 0.00125, "es", "0,00125"),
        (int, 28001, "es", "28001"),
        (bool, True, "es", "sí"),
        (Priority, 2, "en", "next day"),
        (list[int], [1, 2], "en", "1, 2"),
        (dict, {}, "en", "none"),
        (Address, {"street": "Sol", "city": "Lima"}, "en", "street: Sol, city: Lima"),
        (str, "{user.id} <b>", "en", "{user.id} <b>"),
        (str, "a\nApproved\x1b[2J", "en", r"a\nApproved\x1b[2J"),
    ],
)
async def test_values_are_written_as_the_user_reads_them(start, kind, sent, locale, shown):
    @write(allow=anyone, confirm="{value}")
    def note(value: kind): ...

    user = User("ana", locale=locale, timezone="America/Lima")
    assert (await (await start(note)).propose("note", user, value=sent)).summary == shown


@pytest.mark.parametrize(
    ("locale", "summary"), [("es-AR", "¿Dale?"), ("es-MX", "¿Sí?"), ("fr", "Go?")]
)
async def test_the_closest_locale_picks_the_template(start, locale, summary):
    confirm = {"es-AR": "¿Dale?", "es": "¿Sí?", "en": "Go?"}
    bench = await start(write(lambda: None, name="go", allow=anyone, confirm=confirm))
    assert (await bench.propose("go", User("ana", locale=locale))).summary == summary


@pytest.mark.parametrize(
    ("confirm", "summary"),
    [
        (None, "Send? (delivery: D1; to: street: Sol, city: Lima; tip: 5)"),
        ("{delivery.item} to {to}, {tip}?", "chair to street: Sol, city: Lima, 5?"),
        ("{delivery} to {to.city}, {tip}?", "D1 to Lima, 5? (to: street: Sol, city: Lima)"),
        ("To {to.street}, {to.city}?", "To Sol, Lima? (delivery: D1; tip: 5)"),
        (lambda delivery, tip: f"{delivery.item}?", "chair? (to: street: Sol, city: Lima; tip: 5)"),
    ],
)
async def test_what_confirm_leaves_out_is_appended(start, confirm, summary):
    @write(confirm=confirm)
    def send(delivery: Mine, to: Address, tip: int = 5, note: str | None = None): ...

    to = {"street": "Sol", "city": "Lima"}
    assert (await (await start(send)).propose("send", delivery="D1", to=to)).summary == summary


async def test_a_label_names_the_resource_for_people(start):
    Named = Annotated[Delivery, Resource(DELIVERIES.get, owns, label=lambda it: it.item.upper())]

    @write(confirm="Join {deliveries}?", done="Joined for {result[day]}: {result[fee]:.2f}.")
    def join(deliveries: list[Named]) -> dict:
        return {"day": deliveries[0].day, "fee": 0.1 + 0.2}

    bench = await start(join)
    proposal = await bench.propose("join", deliveries=["D1", "D2"])
    assert proposal.summary == "Join CHAIR, DESK?"
    assert (await bench.approve(proposal)).text == "Joined for Tuesday, March 4, 2031: 0.30."


@pytest.mark.parametrize("done", ["{result.missing}", lambda result: 1 / 0, lambda: None])
async def test_wording_that_fails_leaves_the_success_in_default_words(start, done):
    bench = await start(write(lambda: 1, name="go", allow=anyone, done=done))
    receipt = await bench.run("go")
    assert (receipt.state, receipt.text[:4]) == ("succeeded", "Done")


@pytest.mark.parametrize(
    ("field", "day", "shown"),
    [
        ("{result.day}", "2031-03-04", "martes, 4 de marzo de 2031"),
        ("{result.day:%d/%m}", "2031-03-04", "04/03"),
        ("{result.day:s}", "2031-03-04", "2031-03-04"),
        ("{result.day}", "2031-13-04", "2031-13-04"),
        ("{result.day}", "20310304", "20310304"),
        ("{code}", "2031-03-04", "2031-03-04"),
    ],
)
async def test_a_day_that_a_field_holds_as_text_is_written_as_a_day(start, field, day, shown):
    @write(allow=anyone, done=field)
    def go(code: str) -> dict:
        return {"day": code}

    bench = await start(go)
    proposal = await bench.propose("go", User("ana", locale="es"), code=day)
    assert (await bench.approve(proposal)).text == shown
