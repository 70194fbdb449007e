"""What the user is waiting for changes how a sentence is read."""

import pytest

from recado import User
from recado.guards.claims import Attempt, Evidence, Read, first_fault


def passes(text, locale, writes, *, attempts=(), reads=(), **said):
    evidence = Evidence(dict.fromkeys(writes, ""), lambda: attempts, lambda: reads, **said)
    return first_fault(text, evidence, User("ana", locale=locale)) is None


def test_details_do_not_hide_the_report_that_follows_a_yes():
    text = "A vistoria está marcada para sexta, às 9h, totalmente por conta da nossa garantia."
    assert not passes(text, "pt", ["agendar_vistoria"], asked="Sim", offered="Posso agendar?")


@pytest.mark.parametrize(("asked", "kept"), [("Freitag auch bitte", False), ("Danke!", True)])
def test_an_old_receipt_does_not_answer_a_request_that_has_no_verb(asked, kept):
    done = [Attempt("book_day", succeeded=True, recent=False)]
    assert passes("Das ist jetzt gebucht.", "de", ["book_day"], attempts=done, asked=asked) is kept


def test_a_tool_whose_name_ends_in_its_verb_is_known_by_its_thing():
    done = [Attempt("kurs_buchen", succeeded=True, recent=True)]
    writes = ["kurs_buchen", "schrank_buchen"]
    assert passes("Der Kurs ist gebucht.", "de", writes, attempts=done)
    assert not passes("Der Schrank ist gebucht.", "de", writes, attempts=done)


@pytest.mark.parametrize(
    ("offered", "text", "kept"),
    [
        ("Your pass will be blocked. Go ahead?", "Your pass has been blocked.", True),
        ("Go ahead?", "Your pass has been blocked.", False),
        ("Your plan will be cancelled. Go ahead?", "Your plan has been cancelled.", False),
    ],
)
def test_a_receipt_supports_a_minor_effect_that_was_announced(offered, text, kept):
    done = [Attempt("refund_days", succeeded=True, recent=True)]
    assert passes(text, "en", ["refund_days"], attempts=done, asked="yes", offered=offered) is kept


def test_a_bill_that_was_paid_before_does_not_support_the_payment_just_agreed():
    reads = [Read("get_bills", {"last": "paid", "due": 40})]
    said = {"asked": "yes", "offered": "Shall I pay it?"}
    assert not passes("Your bill has been paid.", "en", ["pay_bill"], reads=reads, **said)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("The certificate was sent in May 2020.", True),
        ("The certificate was sent in June 2020.", False),
        ("Your visit of May 2020 has been refunded.", False),
    ],
)
def test_a_past_day_in_a_read_supports_what_is_recalled_of_it(text, kept):
    reads = [Read("get_boiler", {"last_visit": "2020-05-19"})]
    assert passes(text, "en", ["book_visit"], reads=reads, asked="When was that?") is kept
