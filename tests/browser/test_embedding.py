"""The components in a shop's own page, on another origin."""

from playwright.sync_api import expect

from recado import User
from tests.browser.kit import ANA, AUTH, MOVE, SOL, Server, button, card, say


def test_a_listed_origin_gets_a_themed_chat_that_renews_its_token(shop, tab):
    shop.tokens.insert(0, AUTH.token(ANA, -1))
    shop.site.model.then(MOVE, "Thanks &amp; bye.")
    page = tab(f"{shop.origin}/chat")
    say(page, "move it")
    expect(button(page, "Approve")).to_have_css("background-color", "rgb(1, 2, 3)")
    button(page, "Approve").click()
    expect(card(page, "succeeded")).to_be_visible()
    expect(page.locator(".assistant")).to_contain_text("bye.")
    assert len(shop.site.shop.effects) == 1


def test_a_message_is_not_sent_in_the_name_of_whoever_signs_in_next(shop, tab):
    page = tab(f"{shop.origin}/chat")
    expect(button(page, "Send")).to_be_enabled()
    shop.tokens[:] = [AUTH.token(User("ben", "casa"))]
    expired = {"authorization": f"Bearer {AUTH.token(ANA, -1)}"}
    page.route(
        "**/v1/turns", lambda it: it.continue_(headers=it.request.headers | expired), times=1
    )
    say(page, "my address is private")
    expect(page.get_by_text("How can I help?")).to_be_visible()
    assert "private" not in str(page.evaluate("({...sessionStorage})"))
    assert shop.site.model.requests == []


def test_an_origin_that_is_not_listed_gets_nothing(shop, stack, tab):
    stranger = stack.enter_context(Server().serving(shop.app))
    page = tab(f"{stranger.origin}/chat")
    expect(page.get_by_role("alert")).to_contain_text("can't be reached")
    expect(button(page, "Send")).to_be_disabled()


def test_a_host_application_supplies_the_consoles_token(shop, tab):
    shop.tokens[:] = [AUTH.token(SOL)]
    shop.site.propose("refund", amount=7)
    page = tab(f"{shop.origin}/console#inbox")
    button(page, "Approve").click()
    expect(card(page, "succeeded")).to_be_visible()
    assert shop.site.shop.effects == [7]
