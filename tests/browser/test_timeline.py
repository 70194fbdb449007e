"""What a row of the timeline says before it is opened."""

import re

from playwright.sync_api import expect

from recado import Handoff, Refused, User
from recado.testing import call
from tests.browser.kit import ANA, MOVE, SOL


def test_each_row_gives_its_reason_in_the_readers_words(start, tab):
    site = start(model_calls=2)
    turns = [
        (call("move", parcel="P-9", day="Monday"), "Sorry."),
        (call("move", parcel="P-1", day="12-25"), "Sorry."),
        (call("close"), "Sorry."),
        (call("fly"), "Sorry."),
        (call("price", sku="A"), call("price", sku="B")),
    ]
    for steps in turns:
        site.model.then(*steps)
        site.run(site.assistant.ask("hola", user=ANA))
    page = tab(f"{site.origin}/#timeline", User("sol", "casa", SOL.scopes, "es"))
    expect(page.locator(".reason")).to_contain_text(
        [
            "Alcanzó el límite de llamadas al modelo",
            "Herramienta desconocida",
            "Este usuario no puede usar la herramienta",
            "La aplicación lo rechazó",
            re.compile("No encontrado.*P-9"),
        ]
    )


def test_a_row_shows_the_worst_outcome_and_a_hand_off_is_no_failure(site, tab):
    site.model.then([MOVE, call("pack", label="a", count=1, gift=False, extras=[])], "Packed.")
    moving, packing = site.run(site.assistant.ask("both", user=ANA)).proposals
    site.shop.answer = Refused("The van broke down.")
    for each in (moving, packing):
        site.run(site.assistant.approve(each.id, user=ANA))
    site.shop.objection = Handoff("Wants a person")
    site.run(site.assistant.call("move", {"parcel": "P-1", "day": "Monday"}, user=ANA))
    page = tab(f"{site.origin}/#timeline", SOL)
    expect(page.locator("summary .badge")).to_have_text(["Handed to a person", "Failed"])


def test_a_late_approval_is_listed_under_its_requester_with_its_tokens(site, tab):
    site.model.then(call("refund", amount=120))
    [proposal] = site.run(site.assistant.ask("refund", user=User("ben", "casa"))).proposals
    site.fill_conversation(320)
    site.run(site.assistant.approve(proposal.id, user=SOL))
    site.fill_conversation(2)
    page = tab(f"{site.origin}/#timeline", SOL)
    expect(page.locator("summary").nth(1)).to_contain_text(
        re.compile(r"ben.*refund.* [1-9][\d,]* tokens.*Done", re.S)
    )
