"""Signing in, and the views for approvers and operators."""

import re

import pytest
from fastapi import FastAPI
from playwright.sync_api import expect

from recado import User
from recado.testing import call
from tests.browser.kit import ANA, AUTH, MOVE, SOL, button, card, go, say, sign_in


def test_a_pasted_token_may_be_untidy_and_stays_out_of_addresses(site, tab):
    page, token = tab(site.origin), AUTH.token(ANA)
    for wrong in ("nonsense", "contraseña ✓", AUTH.token(ANA, -1)):
        sign_in(page, wrong)
        expect(page.get_by_role("alert")).to_contain_text("has expired or isn't valid")
    for pasted in (f' "{token}"\n', f"Authorization: Bearer {token[:50]} {token[50:]}"):
        sign_in(page, pasted)
        button(page, "Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()
    assert token[-20:] not in str([site.paths, page.url, page.evaluate("({...sessionStorage})")])


def test_after_its_token_expires_the_console_asks_for_another_and_goes_on(start, tab):
    expired = set()

    async def auth(request):
        if request.headers.get("authorization", "").removeprefix("Bearer ") not in expired:
            return await AUTH(request)
        return None

    site = start(auth=auth)
    page = tab(site.origin)
    sign_in(page, first := AUTH.token(ANA, 100))
    site.model.then(MOVE)
    say(page, "move it")
    approve = button(page, "Approve").element_handle()
    expired.add(first)
    approve.dispatch_event("click")
    expect(page.get_by_role("alert")).to_contain_text("has expired")
    sign_in(page, AUTH.token(ANA))
    button(page, "Approve").click()
    expect(card(page, "succeeded")).to_be_visible()


def test_under_a_prefix_and_with_cookies_nobody_signs_in_again(start, tab):
    def mounted(app):
        (host := FastAPI()).mount("/help/desk", app)
        return host

    site = start(mounted, auth=lambda request: request.cookies.get("session") == "ana" and ANA)
    cookie = {"name": "session", "value": "ana", "url": site.origin}
    page = tab(f"{site.origin}/help/desk", storage_state={"cookies": [cookie]})
    site.model.then(MOVE)
    say(page, "move it")
    button(page, "Approve").click()
    expect(card(page, "succeeded")).to_be_visible()
    assert all(path.startswith("/help/desk") for path in site.paths)


def test_the_inbox_holds_what_its_reader_may_decide_and_never_shifts(site, tab):
    site.propose("move", parcel="P-1", day="Monday")  # Only Ana may approve this.
    first = site.propose("refund", amount=1)
    page = tab(f"{site.origin}/#inbox", SOL)
    expect(page.locator("#words")).to_have_text(["Refund $1?"])
    site.propose("refund", User("ben", "casa"), amount=2)
    site.run(site.assistant.reject(first.id, user=ANA))
    expect(button(page, "Show 1 new")).to_be_visible()
    expect(card(page)).to_contain_text(["Rejected"])
    button(page, "Show 1 new").click()
    expect(page.locator("#words")).to_have_text(["Refund $2?"])


def test_what_an_agent_proposed_for_a_user_is_approved_in_their_inbox(site, tab):
    async def as_agent():
        await site.assistant.guest(user=ANA).call("move", {"parcel": "P-1", "day": "Monday"})

    site.run(as_agent())
    site.propose("refund", amount=1)  # Ana's too, but for a supervisor to decide.
    page = tab(f"{site.origin}/#inbox", ANA)
    expect(page.locator("#words")).to_have_text(["Move the chair to Monday?"])
    button(page, "Approve").click()
    expect(card(page, "succeeded")).to_be_visible()
    assert site.shop.effects == ["Monday"]


def test_a_long_inbox_comes_a_page_at_a_time(site, tab):
    site.fill_inbox(120)
    page = tab(f"{site.origin}/#inbox", SOL)
    expect(page.locator(".tabs b")).to_have_text("50+")
    for shown in (50, 100):
        expect(card(page)).to_have_count(shown)
        button(page, "Show more").click()
    expect(card(page)).to_have_count(120)
    assert len(set(page.locator("#words").all_inner_texts())) == 120
    button(card(page).last, "Reject").click()
    expect(card(page).last).to_contain_text("Rejected")


@pytest.mark.parametrize(
    ("choice", "state"), [("It went through", "succeeded"), ("It didn't, and it won't", "failed")]
)
def test_an_operator_reads_the_evidence_and_resolves_an_effect(site, tab, choice, state):
    id = site.leave_uncertain()
    page = tab(f"{site.origin}/#operations", SOL)
    page.get_by_text("Move the chair to Monday?").click()
    expect(page.locator(".effect")).to_contain_text(re.compile(f"{id}.*ConnectionReset", re.S))
    page.get_by_label(choice).check()
    page.get_by_label("How you know").fill("I rang them")
    button(page, "Resolve").click()
    expect(page.locator(".steps")).to_contain_text(re.compile("by hand: .I rang them"))
    assert site.run(site.assistant.proposal(id, user=ANA)).state == state


def test_the_timeline_and_the_plots_tell_what_a_turn_did(site, tab):
    site.model.then([call("price", sku="S"), call("move", parcel="P-9", day="Monday")], MOVE)
    reply = site.run(site.assistant.ask("move it", user=ANA))
    site.fill_conversation(320)  # The turn's beginning is now beyond the first page of events.
    site.run(site.assistant.approve(reply.proposals[0].id, user=ANA))
    page = tab(f"{site.origin}/#timeline", SOL)
    steps = page.locator(".steps li")
    expect(steps.locator("strong")).to_have_text(
        [
            "Model call",
            "Gate allowed price",
            "Gate stopped move",
            "Model call",
            "Gate held move for approval",
            "Approved, and the effect began",
            "Done",
            "Model call",
        ]
    )
    expect(steps.nth(0)).to_contain_text(re.compile(r"\d+ in, \d+ out.*\sms", re.S))
    expect(steps.nth(2)).to_contain_text(re.compile("Not found.*P-9"))
    expect(steps.nth(6)).to_contain_text("Moved to 2031-03-04.")
    page.get_by_text("Only this conversation").click()
    expect(page.locator("recado-timeline details")).to_have_count(1)

    go(page, "usage")
    turns = sum(day.turns for day in site.run(site.assistant.usage(user=SOL)))
    expect(page.locator("figure b")).to_have_text(
        [str(turns), "No known price", "1", re.compile(r"\d")]
    )
    button(page, "7 days").click()
    expect(page.locator("figure").first.locator(".column")).to_have_count(7)


def test_a_view_says_when_it_is_empty_locked_or_out_of_reach(site, page, tab):
    go(page, "timeline")
    expect(page.get_by_text("recado:operate")).to_be_visible()
    page = tab(f"{site.origin}/#operations", SOL)
    expect(page.get_by_text("Every effect is settled")).to_be_visible()
    page.context.set_offline(True)
    go(page, "timeline")
    expect(page.get_by_role("alert")).to_contain_text("Check your connection.")
    page.context.set_offline(False)
    expect(page.get_by_text("No turns yet")).to_be_visible()
