"""How an answer is read, against what a proposal holds."""

import json
from types import SimpleNamespace

import pytest

from recado import User
from recado.guards.answers import ShownValues, plain_answer, read_answer
from recado.lang import languages
from training.corpora import DATA


def agrees(text, locale, tool, *, read=None, **arguments):
    user = User("ana", locale=locale)
    proposal = SimpleNamespace(tool=tool, summary="", arguments=arguments)
    values = ShownValues([proposal], user, [json.dumps({"data": read})])
    return read_answer(text, user, values).agrees


@pytest.mark.parametrize(
    ("locale", "text"),
    [
        ("de", "Buchen Sie"),
        ("de", "Bitte buchen"),
        ("it", "Prenoti pure"),
        ("en", "Book it, please"),
    ],
)
def test_an_order_to_go_on_agrees_to_a_booking_and_not_to_a_cancellation(locale, text):
    assert agrees(text, locale, "book_room")
    assert not agrees(text, locale, "cancel_room")


def test_cancel_it_may_mean_the_proposal_so_alone_it_agrees_to_nothing():
    assert not agrees("cancel it", "en", "cancel_room")


@pytest.mark.parametrize("tool", ["cancel_order", "update_address", "book_room"])
def test_an_order_about_something_else_is_no_yes(tool):
    assert not agrees("Oui, ouvrez le dossier", "fr", tool)


@pytest.mark.parametrize(("text", "expected"), [("15 aprile", True), ("16 aprile", False)])
def test_a_day_that_an_argument_gives_in_words_may_be_repeated(text, expected):
    assert agrees(f"Sì, il {text} va bene", "it", "book_visit", start="15 aprile") is expected


@pytest.mark.parametrize(("tool", "expected"), [("book_lesson", True), ("change_lesson", False)])
def test_a_record_may_be_called_by_its_name_unless_the_write_replaces_something(tool, expected):
    read = [{"id": "H-204", "name": "Bramble"}, {"id": "H-311", "name": "Comet"}]
    assert agrees("Yes please, with Bramble", "en", tool, read=read, horse="H-204") is expected
    assert not agrees("Yes please, with Comet", "en", tool, read=read, horse="H-204")


@pytest.mark.parametrize(
    ("locale", "text"),
    [("en", "That's fine"), ("fr", "C'est bon"), ("it", "Va bene"), ("de", "In Ordnung")],
)
def test_that_is_fine_agrees_in_each_language(locale, text):
    assert plain_answer(text, User("ana", locale=locale))


@pytest.mark.parametrize("code", languages())
def test_no_answer_that_withholds_consent_agrees_as_a_remark(code):
    lines = (DATA / code / "withholds.txt").read_text("utf-8").splitlines()
    assert [line for line in lines if agrees(line, code, "do_thing")] == []
