"""Several cards, several approvers, caps and reasons."""

import re

import pytest
from playwright.sync_api import expect

from recado import User
from recado.testing import call
from tests.browser.kit import MOVE, PHONE, SOL, button, card, flaws, say

PACK = call("pack", label="a", count=1, gift=False, extras=[])


@pytest.fixture
def three(site, page):
    site.model.then([call("credit", amount=5), MOVE, PACK])
    say(page, "credit 5, move it to 2031-03-04 and pack it")
    expect(card(page, "pending")).to_have_count(3)
    return page


@pytest.mark.parametrize("how", ["button", "typed"])
def test_one_decision_approves_every_card_in_order(site, three, how):
    button(three, "Approve all 3").dblclick() if how == "button" else say(three, "yes")
    expect(card(three, "succeeded")).to_have_count(3)
    assert site.shop.effects == [5, "2031-03-04", ("a", 1, False, [])]


def test_approve_all_stops_at_a_card_that_is_being_edited(site, three):
    button(card(three).nth(1), "Edit").click()
    three.get_by_label("Day", exact=True).fill("2031-03-05")
    button(three, "Approve all 3").click()
    expect(button(three, "Approve all 2")).to_be_visible()
    button(card(three).last, "Reject").click()
    expect(card(three, "rejected")).to_be_visible()
    assert site.shop.effects == [5]


def test_each_card_says_who_has_approved_and_who_is_awaited(site, page, tab):
    site.model.then(call("wire"))
    say(page, "wire it")
    button(page, "Approve").click()
    expect(card(page)).to_contain_text(re.compile("by .ana. · Awaiting .supervisor. and .superv"))
    inbox = tab(f"{site.origin}/#inbox", SOL)
    button(inbox, "Approve").click()
    for each in (page, inbox):
        expect(card(each)).to_contain_text(re.compile("by .ana. and .sol. · Awaiting .supervisor"))
        expect(button(each, "Approve").or_(each.get_by_role("alert"))).to_have_count(0)
    expect(page.locator(".bubble.assistant")).to_have_count(0)
    [waiting] = site.run(site.assistant.proposals("pending", user=SOL))
    site.run(site.assistant.approve(waiting.id, user=User("mar", "casa", SOL.scopes)))
    expect(card(inbox, "succeeded")).to_contain_text("mar")
    expect(inbox.locator(".lost")).to_have_count(0)


def test_an_approver_sees_the_cap_and_the_requester_reads_their_reason(site, page, tab):
    site.model.then(call("credit", amount=120))
    say(page, "credit 120")
    expect(card(page, "pending")).to_contain_text("100")
    expect(page.locator(".bubble.assistant")).to_have_count(0)
    button(page, "Approve").click()
    inbox = tab(f"{site.origin}/#inbox", SOL, viewport=PHONE)
    expect(card(inbox)).to_contain_text(re.compile("credit.*100", re.S))
    inbox.get_by_label("Reason, if you reject").fill("No <b>receipt</b>")
    assert flaws(inbox) == []
    button(inbox, "Reject").click()
    expect(card(page, "rejected")).to_contain_text("No <b>receipt</b>")
