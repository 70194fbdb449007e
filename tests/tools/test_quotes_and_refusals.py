from dataclasses import dataclass
from decimal import Decimal

import pytest

from recado import Effect, anyone, read, write
from tests.tools.bench import ANA


@dataclass
class Terms:
    fee: Decimal
    refundable: bool = False


def booking(fees, charged, **options):
    @write(allow=anyone, **options)
    def book(seats: int, effect: Effect):
        charged.append(effect.quote)

    @book.quote
    def terms(seats: int) -> Terms:
        return Terms(fees[-1] * seats)

    return book


async def test_terms_are_shown_whole_and_reach_the_effect_in_their_own_type(start):
    charged = []
    bench = await start(booking([Decimal("9.50")], charged, confirm="{seats} for {quote.fee}?"))
    proposal = await bench.propose("book", seats=2)
    assert proposal.summary == "2 for 19.00? (refundable: no)"
    assert proposal.quote == Terms(Decimal(19))
    await bench.approve(proposal)
    assert charged == [Terms(Decimal(19))]


async def test_terms_that_changed_are_offered_again_and_never_charged_unseen(start):
    fees, charged = [Decimal(10)], []
    bench = await start(booking(fees, charged))
    proposal = await bench.propose("book", seats=1)
    fees.append(Decimal(12))
    reply = await bench.assistant.approve(proposal.id, user=ANA)
    assert (reply.receipts[0].state, charged) == ("stale", [])
    await bench.approve(reply.proposals[0])
    assert charged == [Terms(Decimal(12))]


async def test_auto_decides_on_the_terms(start):
    charged = []
    bench = await start(booking([Decimal(10)], charged, auto=lambda quote: quote.fee < 15))
    assert (await bench.call("book", seats=1)).status == "succeeded"
    assert (await bench.call("book", seats=2)).status == "pending"
    assert charged == [Terms(Decimal(10))]


@pytest.mark.parametrize(
    "approver",
    [lambda user, proposal: proposal.quote.fee < 15, lambda user, quote: quote.fee < 15],
)
async def test_an_approver_decides_on_the_terms(start, approver):
    bench = await start(booking([Decimal(10)], [], approver=approver))
    assert (await bench.run("book", seats=1)).state == "succeeded"


class OutOfStock(Exception): ...


class Discontinued(OutOfStock): ...


def raising(error, declare=write, **options):
    def buy():
        raise error

    return declare(buy, allow=anyone, **options)


@pytest.mark.parametrize(
    ("on_tool", "on_assistant", "reason"),
    [
        ({OutOfStock: "None left."}, {}, "None left."),
        ({}, {OutOfStock: "None left."}, "None left."),
        ({OutOfStock: "Sold out."}, {OutOfStock: "None left."}, "Sold out."),
        ({OutOfStock: lambda error: f"No {error}."}, {}, "No chairs."),
        ({OutOfStock: str}, {}, "chairs"),
        ({OutOfStock: lambda error: 1 / 0}, {}, "”"),
    ],
)
async def test_a_named_exception_means_that_nothing_happened(start, on_tool, on_assistant, reason):
    bench = await start(raising(Discontinued("chairs"), refuses=on_tool), refuses=on_assistant)
    receipt = await bench.run("buy")
    assert receipt.state == "failed"
    assert receipt.text.endswith(reason)


async def test_any_other_exception_leaves_a_write_uncertain(start):
    bench = await start(raising(ValueError("secret"), refuses={OutOfStock: "None left."}))
    receipt = await bench.run("buy")
    assert (receipt.state, "secret" in receipt.text) == ("uncertain", False)


async def test_a_named_exception_refuses_a_read(start):
    bench = await start(raising(OutOfStock(), read), refuses={OutOfStock: "None left."})
    assert await bench.seen("buy") == {"status": "refused", "message": "None left."}


@pytest.mark.parametrize(
    "terms", [Decimal("89.90"), Decimal(0), {"fees": [Decimal("-0.05")], "code": "4.50"}], ids=str
)
async def test_a_decimal_in_terms_of_no_declared_type_reaches_the_approver_as_one(start, terms):
    seen = []

    @write(allow=anyone, approver=lambda user, proposal: seen.append(proposal.quote) or True)
    def book(): ...

    book.quote(lambda: terms)
    assert (await (await start(book)).run("book")).state == "succeeded"
    assert {repr(each) for each in seen} == {repr(terms)}
