"""The inbox and Operations, while colleagues work on the same rows."""

import re

import pytest
from playwright.sync_api import expect

from recado import Actions, User
from recado.server import create_app
from tests.browser.kit import ANA, AUTH, DESKTOP, PHONE, SOL, Server, Shop, button, card, flaws, go

MAR = User("mar", "casa", SOL.scopes)


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_nothing_moves_under_the_pointer_whatever_becomes_of_the_rows_above(site, tab, viewport):
    amounts = (4000, 110, 3, 2, 1)
    *_, rejected, approved, own = [site.propose("refund", amount=each) for each in amounts]
    page = tab(f"{site.origin}/#inbox", SOL, viewport=viewport | {"height": 1200})
    expect(card(page)).to_have_count(5)
    target = button(card(page).nth(3), "Approve").bounding_box()
    page.route(f"**/{own.id}/approve", lambda route: route.fulfill(status=500), times=1)
    button(card(page).first, "Approve").click()
    expect(page.get_by_role("alert")).to_be_in_viewport()
    site.run(site.assistant.approve(approved.id, user=MAR))
    site.run(site.assistant.reject(rejected.id, user=MAR))
    site.propose("refund", amount=5)
    expect(page.locator(".by")).to_have_text([re.compile(f"{it} by .mar") for it in ("ved", "ted")])
    expect(button(page, "Show 1 new")).to_be_visible()
    assert button(card(page).nth(3), "Approve").bounding_box() == target
    page.mouse.click(target["x"] + 5, target["y"] + 5)
    expect(card(page).nth(3)).to_contain_text("Approved by you")
    assert (site.shop.effects, flaws(page)) == ([2, 110], [])


@pytest.mark.parametrize("choice", ["Approve", "Reject"])
def test_whoever_loses_a_race_to_decide_is_told_who_won(site, tab, choice):
    id = site.propose("refund", amount=1).id
    page = tab(f"{site.origin}/#inbox", SOL)

    def overtake(route):
        site.run(site.assistant.approve(id, user=MAR))
        route.continue_()

    page.route(f"**/{choice.lower()}", overtake)
    button(page, choice).click()
    expect(card(page, "succeeded")).to_contain_text(re.compile("by .mar.*not applied", re.S))


def test_whoever_loses_a_race_to_resolve_is_told_who_won(site, tab):
    id = site.leave_uncertain()
    page = tab(f"{site.origin}/#operations", SOL)

    def overtake(route):
        site.run(site.assistant.resolve(id, "failed", user=MAR, note="Not there"))
        route.continue_()

    page.route("**/resolve", overtake)
    page.locator("summary").click()
    page.get_by_label("It went through").check()
    page.get_by_label("How you know").fill("I rang them")
    button(page, "Resolve").click()
    expect(page.locator(".verdict")).to_contain_text(
        re.compile("not applied.*mar. recorded that it didn't go through", re.S)
    )


def test_a_running_write_shows_its_reference_and_is_not_resolved_without_a_note(site, tab):
    id = site.propose("export").id
    site.run(site.assistant.approve(id, user=ANA))
    page = tab(f"{site.origin}/#operations", SOL)
    page.locator("summary").click()
    expect(page.locator("dl")).to_contain_text(re.compile(r"Reference\s*job-7"))
    page.get_by_label("It went through").check()
    page.get_by_label("How you know").fill(" \u200b ")
    button(page, "Resolve").click()
    expect(page.locator("input:invalid")).to_have_count(1)
    assert not any("resolve" in path for path in site.paths)
    page.get_by_label("How you know").fill("It is in the bucket")
    button(page, "Resolve").click()
    expect(page.locator(".verdict")).to_have_text("You recorded that it went through.")


def test_rows_past_the_first_page_take_the_focus_and_stay_live(site, tab):
    oldest = site.propose("refund", amount=999)
    site.fill_inbox(50)
    page = tab(f"{site.origin}/#inbox", SOL)
    button(page, "Show more").press("Enter")
    expect(page.locator("recado-queue .entry").last).to_be_focused()
    site.run(site.assistant.reject(oldest.id, user=MAR))
    expect(card(page).last).to_contain_text(re.compile("Rejected by .mar"))


def test_a_service_with_no_model_has_a_console_with_no_chat(stack, sqlite, tab):
    actions = Actions(tools=Shop().tools, store=sqlite)
    server = stack.enter_context(Server().serving(create_app(actions, auth=AUTH), actions))
    server.run(actions.call("refund", {"amount": 7}, user=ANA))
    page = tab(server.origin, SOL)
    button(page, "Approve").click()
    expect(card(page, "succeeded")).to_contain_text("Approved by you")
    go(page, "timeline")
    expect(page.locator("summary")).to_contain_text([re.compile("ana.*refund.*Done", re.S)])
    expect(page.locator(".tabs a")).to_have_count(4)
