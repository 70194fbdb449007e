"""What a row of the timeline says before it is opened."""

import re

from playwright.sync_api import expect

from recado import Handoff, Refused, User
from recado.testing import call
from tests.browser.kit import ANA, BEN, MOVE, SOL, SUMMARY, button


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
            re.compile("La aplicación lo rechazó: .Nobody delivers on that day."),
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
    expect(page.locator(".reason")).to_contain_text("The van broke down.")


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


def test_usage_agrees_with_the_timeline(site, tab):
    def ask(text, *steps, conversation=None, user=ANA):
        site.model.then(*steps)
        return site.run(site.assistant.ask(text, conversation, user=user))

    site.run(site.assistant.approve(ask("move it", MOVE, "Done.").proposals[0].id, user=ANA))
    ask("yes", "Done.", conversation=ask("move it", MOVE).conversation)
    ask(
        "paga",
        call("pay", order="O-1", amount=1, when="2031-03-04T09:00Z"),
        user=User("lola", "casa"),
    )  # Which?
    ask("move P-9", call("move", parcel="P-9", day="Monday"), "Sorry.")
    site.shop.objection = Handoff()
    ask("move it", MOVE)
    page = tab(f"{site.origin}/#timeline", SOL)
    expect(page.locator("summary")).to_have_count(5)
    expect(page.locator("summary [data-tone=failed]")).to_have_count(1)
    page.goto(f"{site.origin}/#usage")
    expect(page.locator("figure b")).to_contain_text(["5", "No known price", "1"])


def test_filters_reach_past_the_first_page_and_live_in_the_address(site, tab):
    site.propose("move", parcel="P-1", day="2031-03-04")
    site.propose("refund", BEN, amount=7)
    site.fill_inbox(30)
    page = tab(f"{site.origin}/#timeline", SOL)
    expect(page.locator("summary")).to_have_count(25)
    page.get_by_label("Record's id").fill(" P-1 ")
    page.keyboard.press("Enter")
    expect(page.locator("summary")).to_contain_text([SUMMARY])
    assert page.url.endswith("#timeline?resource=P-1")
    page.get_by_label("User").fill("ben")
    button(page, "Search").click()
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("User")).to_have_value("")
    page.goto(f"{site.origin}/#timeline?user=ben&tool=refund")
    page.reload()
    expect(page.locator("summary")).to_have_text([re.compile(r"Refund \$7")])
    expect(page.get_by_label("Tool", exact=True)).to_have_value("refund")


def test_messages_are_offered_only_with_their_scope_and_the_reading_is_listed(site, tab):
    site.fill_conversation(2)
    page = tab(f"{site.origin}/#timeline", SOL)
    expect(page.locator(".links a")).to_have_text(["Only this conversation"])
    reader = tab(page.url, User("rita", "casa", [*SOL.scopes, "recado:transcripts"]))
    reader.get_by_text("Read its messages").click()
    expect(reader.locator(".lines")).to_contain_text("Question 0")
    button(page, "Refresh").click()
    expect(page.locator(".aside")).to_have_text([re.compile("rita. read a user's messages")])
