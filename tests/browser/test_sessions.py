"""One browser, and people who come and go."""

import pytest
from playwright.sync_api import expect

from tests.browser.kit import ANA, AUTH, BEN, SOL, button, composer, say, sign_in


def give_token(page, user):
    chat = page.locator("recado-chat")
    chat.evaluate("(it, token) => { it.token = () => token }", AUTH.token(user))


@pytest.fixture
def anas_chat(shop, tab):
    page = tab(f"{shop.origin}/chat")
    shop.site.model.then("Your private answer.")
    say(page, "private question")
    expect(page.locator(".bubble")).to_have_count(2)
    expect(button(page, "Send")).to_be_enabled()
    composer(page).press_sequentially("private")
    return page


@pytest.mark.parametrize("way", ["a new function", "a fresh token"])
def test_nothing_of_one_person_remains_for_the_next(shop, anas_chat, way):
    page = anas_chat
    if way == "a new function":
        give_token(page, BEN)
    else:
        shop.tokens[:] = [AUTH.token(BEN)]
        page.route("**/v1/events", lambda route: route.fulfill(status=401), times=1)
        shop.site.drop_connections()
    expect(page.get_by_text("How can I help?")).to_be_visible()
    composer(page).press("Control+z")
    expect(composer(page)).to_have_value("")
    expect(page.get_by_text("private")).to_have_count(0)


def test_a_draft_is_hidden_while_nobody_is_signed_in_and_returns_to_its_writer(anas_chat):
    page = anas_chat
    page.locator("recado-chat").evaluate("it => { it.token = () => null }")
    expect(page.get_by_role("alert")).to_contain_text("not signed in")
    expect(composer(page)).to_have_value("")
    expect(page.get_by_text("private")).to_have_count(0)
    give_token(page, ANA)
    expect(composer(page)).to_have_value("private")
    expect(page.locator(".bubble")).to_have_count(2)


def test_a_cookie_that_another_tab_changed_sends_nothing_in_the_new_name(start, tab):
    site = start(auth=lambda request: {"ana": ANA, "ben": BEN}.get(request.cookies.get("session")))
    cookie = {"name": "session", "value": "ana", "url": site.origin}
    page = tab(site.origin, storage_state={"cookies": [cookie]})
    expect(button(page, "Send")).to_be_enabled()
    composer(page).fill("private")
    page.context.add_cookies([cookie | {"value": "ben"}])
    page.keyboard.press("Enter")
    expect(page.locator(".who bdi")).to_have_text(["ben", "casa"])
    expect(page.get_by_text("How can I help?")).to_be_visible()
    assert site.model.requests == []


@pytest.mark.parametrize(("returning", "note"), [(SOL, "I rang th"), (BEN, None)])
def test_a_half_written_note_waits_for_its_writer_to_sign_in_again(start, tab, returning, note):
    expired = set()

    async def auth(request):
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        return None if token in expired else await AUTH(request)

    site = start(auth=auth)
    site.leave_uncertain()
    page = tab(f"{site.origin}/#operations")
    expect(page.locator(".entrance code")).to_contain_text("--tenant")
    sign_in(page, first := AUTH.token(SOL, 100))
    page.locator("summary").click()
    page.get_by_label("How you know").fill("I rang th")
    expired.add(first)
    expect(page.get_by_role("alert")).to_contain_text("has expired")
    expect(page.get_by_label("How you know")).to_have_count(0)
    sign_in(page, AUTH.token(returning))
    expect(page.locator(".who bdi")).to_have_text([returning.id, "casa"])
    if note:
        expect(page.get_by_label("How you know")).to_have_value(note)
    expect(page.get_by_label("How you know")).to_have_count(bool(note) * 1)
