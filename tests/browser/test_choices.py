"""What a person chose last is what happens, whatever the connection does."""

import pytest
from playwright.sync_api import expect

from tests.browser.kit import SOL, button, card, composer, go, say


@pytest.mark.parametrize("day", ["2031-03-05", "2031-12-25"], ids=["accepted", "refused"])
def test_a_yes_typed_over_an_edit_never_runs_the_old_day(site, proposed, day):
    button(proposed, "Edit").click()
    proposed.get_by_label("Day", exact=True).fill(day)
    say(proposed, "ok")
    expect(proposed.locator(".user")).to_have_count(2)
    expect(button(proposed, "Send")).to_be_enabled()
    assert site.shop.effects == []
    if day == "2031-12-25":
        expect(proposed.get_by_role("alert")).to_have_text("Nobody delivers on that day.")
    else:
        say(proposed, "yes")
        expect(card(proposed, "succeeded")).to_be_visible()
        assert site.shop.effects == [day]


@pytest.mark.parametrize(
    ("first", "last"),
    [("yes", "Reject"), ("yes", "inbox"), ("Approve", "Reject"), ("Approve", "no")],
)
def test_an_approval_that_was_taken_back_offline_is_never_sent(site, proposed, first, last):
    def choose(choice):
        if choice == "inbox":
            go(proposed, "inbox")
            button(proposed.locator("recado-queue"), "Reject").click()
        elif choice.islower():
            say(proposed, choice)
        else:
            button(proposed, choice).click()

    go(proposed, "inbox")
    expect(proposed.locator(".tabs b")).to_have_text("1")
    go(proposed, "chat")
    proposed.route("**/v1/{turns,proposals/*/approve,proposals/*/reject}", lambda it: it.abort())
    choose(first)
    expect(proposed.get_by_text("Reconnecting")).to_be_visible()
    choose(last)
    proposed.unroute_all()
    expect(card(proposed, "rejected").last).to_be_visible()
    assert site.shop.effects == []
    assert not any("/approve" in path for path in site.paths)


@pytest.mark.parametrize("action", ["approve", "turns"])
def test_a_request_that_is_never_answered_is_sent_again_with_its_key(site, proposed, action):
    keys = []
    proposed.clock.install()
    proposed.on(
        "request", lambda it: action in it.url and keys.append(it.headers["idempotency-key"])
    )
    proposed.route(f"**/{action}", lambda route: None, times=1)
    with proposed.expect_request(f"**/{action}"):
        button(proposed, "Approve").click() if action == "approve" else say(proposed, "yes")
    proposed.clock.fast_forward(31_000)
    expect(card(proposed, "succeeded")).to_be_visible()
    expect(button(proposed, "Send")).to_be_enabled()
    expect(proposed.get_by_role("alert")).to_have_count(0)
    assert (len(keys) > 1, len(set(keys)), len(site.shop.effects)) == (True, 1, 1)


def test_a_page_that_could_not_start_does_once_the_service_is_back(site, tab):
    page = tab(f"{site.origin}/#usage", SOL)
    expect(page.get_by_text("Nothing in this period")).to_be_visible()
    page.route("**/v1/**", lambda route: route.abort())
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("can't be reached")
    page.unroute_all()
    expect(page.get_by_text("Nothing in this period")).to_be_visible()
    go(page, "chat")
    expect(composer(page)).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)
