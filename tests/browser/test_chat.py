"""The chat, as a customer uses it."""

import re
import time

import pytest
from playwright.sync_api import expect

from recado import Handoff, Refused, User
from recado.testing import call
from tests.browser.kit import (
    ANA,
    AUTH,
    MOVE,
    SIDEWAYS,
    SOL,
    SUMMARY,
    Pause,
    button,
    card,
    flaws,
    go,
    say,
    sign_in,
)


def requests(site, ending):
    return sum(path.endswith(f"{ending}?") for path in site.paths)


def test_calls_and_text_are_shown_while_the_turn_runs(site, page):
    site.model.then(["Let me **look**. ", call("price", sku="S-1")], last := Pause("It is $90."))
    page.locator("recado-console").evaluate("it => it.showCalls = true")
    say(page, "price?")
    expect(page.locator(".assistant strong")).to_have_text("look")
    expect(page.locator(".call")).to_have_text("price(S-1)")
    expect(button(page, "Send")).to_be_disabled()
    last.released.set()
    expect(page.get_by_role("status").filter(has_text="Assistant: It is $90.")).to_have_count(1)
    expect(page.locator(".bubble")).to_have_text([re.compile("price"), re.compile(r"\$90")])


def test_a_double_click_approves_once_and_a_reload_shows_the_same(site, proposed):
    expect(proposed.get_by_role("timer")).to_have_text(re.compile(r"1[45]:\d\d left"))
    assert site.shop.effects == []
    site.model.then("Anything else?")
    button(proposed, "Approve").dblclick()
    for _ in range(2):
        expect(card(proposed, "succeeded")).to_contain_text("Moved to 2031-03-04.")
        expect(card(proposed)).to_contain_text([SUMMARY])
        expect(proposed.locator(".assistant p")).to_have_text(["Anything else?"])
        proposed.reload()
    assert (site.shop.effects, requests(site, "/approve")) == (["2031-03-04"], 1)


def test_a_rejection_from_the_keyboard_changes_nothing_and_keeps_the_focus(site, proposed):
    for key in ("Shift+Tab", "Shift+Tab", "Enter"):
        proposed.keyboard.press(key)
    expect(card(proposed, "rejected")).to_be_focused()
    assert site.shop.effects == []


def test_an_edit_is_checked_and_then_confirmed_as_a_new_proposal(site, proposed):
    button(proposed, "Edit").click()
    proposed.get_by_label("day").fill("2031-12-25")
    button(proposed, "Review the change").click()
    expect(proposed.get_by_role("alert")).to_have_text("Nobody delivers on that day.")
    proposed.get_by_label("day").fill("2031-03-05")
    button(proposed, "Review the change").click()
    expect(card(proposed, "superseded")).to_contain_text(SUMMARY)
    assert site.shop.effects == []
    say(proposed, "yes")  # It means the card that is shown now.
    expect(card(proposed, "succeeded")).to_contain_text("Moved to 2031-03-05.")
    assert site.shop.effects == ["2031-03-05"]


def test_an_edit_keeps_each_arguments_type_and_leaves_the_others_alone(site, page):
    site.model.then(call("pack", label="a\r\nb", count=2**60 + 1, gift=False, extras=["bow"]))
    say(page, "pack")
    button(page, "Edit").click()
    page.get_by_label("gift").check()
    page.get_by_label("extras").fill('["bow"')
    button(page, "Review the change").click()
    expect(page.locator(".card textarea:invalid")).to_have_count(1)
    page.get_by_label("extras").fill('["bow", "tag"]')
    button(page, "Review the change").click()
    button(page, "Approve").click()
    expect(card(page, "succeeded")).to_be_visible()
    assert site.shop.effects == [("a\r\nb", 2**60 + 1, True, ["bow", "tag"])]


def test_a_card_expires_by_itself_and_by_the_servers_clock(start, tab):
    site = start(expires=3)
    page = tab(site.origin)
    page.clock.set_system_time(time.time() - 86_400)
    sign_in(page, AUTH.token(ANA))
    site.model.then(MOVE)
    say(page, "move it")
    expect(page.get_by_role("timer")).to_have_text(re.compile(r"0:0\d left"))
    expect(card(page, "expired")).to_contain_text("nothing was changed")
    expect(button(page, "Approve")).to_have_count(0)


def test_two_tabs_agree_on_one_outcome(site, proposed, tab):
    other = tab(site.origin, ANA)
    other.route("**/v1/events", lambda route: route.abort("blockedbyclient"))
    other.get_by_text("move it").click()
    held = []
    other.route("**/reject", lambda route: held.append(route))
    button(other, "Reject").click()
    button(proposed, "Approve").click()
    expect(card(proposed, "succeeded")).to_be_visible()
    held[0].continue_()  # The rejection arrives second.
    expect(card(other, "succeeded")).to_be_visible()
    expect(other.get_by_role("alert")).to_have_count(0)
    assert len(site.shop.effects) == 1


def test_a_supervisors_approval_reaches_the_customers_card(site, page, tab):
    site.model.then(call("refund", amount=120))
    say(page, "refund")
    expect(card(page, "pending")).to_contain_text("Awaiting an approver")
    expect(page.locator(".card button")).to_have_text(["Withdraw", "Edit"])
    expect(page.locator(".assistant")).to_have_count(0)
    inbox = tab(f"{site.origin}/#inbox", SOL)
    expect(card(inbox)).to_contain_text(re.compile("Refund \\$120.*Asked by .ana", re.S))
    button(inbox, "Approve").click()
    for each in (inbox, page):
        expect(card(each, "succeeded")).to_contain_text("Refunded.")
    assert site.shop.effects == [120]


def test_each_outcome_has_its_own_look_and_an_unknown_one_settles_by_itself(site, page):
    def outcome(state, day, version=1):
        site.model.then(call("move", parcel="P-1", day=day))
        say(page, "move it")
        card(page, "pending").filter(has_text=day).wait_for()  # A stale one leaves a new card.
        site.shop.parcel["version"] = version
        button(page, "Approve").click()
        return look(state)

    def look(state):
        read = "it => [it.innerText, getComputedStyle(it).color, it.querySelector('svg').innerHTML]"
        return card(page, state).locator(".head").evaluate(read)

    site.shop.answer = Refused("The van broke down.")
    looks = [outcome("failed", "Monday"), outcome("stale", "Tuesday", version=2)]
    site.shop.answer = ConnectionResetError()
    looks.append(outcome("uncertain", "Friday", version=2))
    site.shop.findable = True
    looks.append(look("succeeded"))
    assert [len(set(aspect)) for aspect in zip(*looks, strict=True)] == [4, 4, 4]
    assert site.shop.effects == ["Friday"]


@pytest.mark.parametrize("mishap", ["reload", "dropped line"])
def test_a_turn_that_is_cut_off_ends_once(site, page, mishap):
    site.model.then(thinking := Pause(MOVE))
    say(page, "move it")
    assert thinking.reached.wait(20)
    with page.expect_response(lambda it: it.status == 409):
        page.reload() if mishap == "reload" else site.drop_connections()
    expect(page.locator(".user p")).to_have_text(["move it"])
    thinking.released.set()
    expect(button(page, "Send")).to_be_enabled()
    expect(card(page)).to_contain_text([SUMMARY])
    expect(page.locator(".user p")).to_have_text(["move it"])
    assert len(site.model.requests) == 1


def test_what_is_written_offline_is_sent_once_the_line_is_back(site, page):
    expect(button(page, "Send")).to_be_enabled()
    site.model.then("Hello.")
    page.context.set_offline(True)
    say(page, "hi")
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    page.context.set_offline(False)
    expect(page.locator(".bubble p")).to_have_text(["hi", "Hello."])
    assert len(site.model.requests) == 1


def test_a_message_left_unsent_for_long_waits_for_its_writer(site, page):
    page.route("**/v1/turns", lambda route: route.abort())
    say(page, "hi")
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    page.clock.set_system_time(time.time() + 3600)
    page.reload()
    page.unroute("**/v1/turns")
    button(page, "Stop waiting").click()
    expect(page.get_by_label("Message", exact=True)).to_have_value("hi")
    assert site.model.requests == []


def test_a_message_that_is_too_long_is_given_back(start, tab):
    page = tab(start(message_size=10).origin, ANA)
    say(page, "far more than ten")
    expect(page.get_by_role("alert")).to_have_text("That is too long. Shorten it.")
    expect(page.get_by_label("Message", exact=True)).to_have_value("far more than ten")


def test_a_hand_off_is_said_and_the_users_language_is_spoken(site, tab):
    page = tab(site.origin, User("ana", "casa", locale="es_AR"))
    site.shop.answer = Handoff()
    site.model.then(MOVE)
    say(page, "movela")
    button(page, "Aprobar").click()
    expect(page.get_by_text("Ahora una persona atiende")).to_be_visible()
    page.get_by_label("Idioma").select_option("English")
    expect(page.get_by_text("A person has this conversation")).to_be_visible()


def test_conversations_are_listed_reopened_and_deleted(site, proposed):
    button(proposed, "New conversation").click()
    site.model.then("Hello.")
    say(proposed, "hi")
    expect(proposed.locator(".name span")).to_have_text(["hi", "move it"])
    proposed.locator(".name", has_text="move it").click()
    expect(card(proposed, "pending")).to_be_visible()
    go(proposed, "inbox")
    go(proposed, "chat")
    proposed.on("dialog", lambda dialog: dialog.accept())
    button(proposed, "Delete “move it”").click()
    expect(proposed.locator(".name span")).to_have_text(["hi"])
    expect(proposed.get_by_text("How can I help?")).to_be_visible()


def test_a_thousand_messages_come_a_page_at_a_time_and_in_order(site, tab):
    site.fill_conversation(1000)
    page = tab(site.origin, ANA)
    page.get_by_text("Question 0").click()
    for shown in range(100, 1000, 100):
        expect(page.locator(".bubble")).to_have_count(shown)
        page.locator(".earlier").dispatch_event("click")
    expect(page.locator(".bubble")).to_have_count(1000)
    site.model.then("The end.")
    say(page, "Question 500")
    expect(page.locator(".assistant").last).to_contain_text("The end.")
    expect(page.locator(".assistant").last).to_be_in_viewport()
    assert page.locator(".user p").all_inner_texts() == [f"Question {n}" for n in range(501)]


def test_after_a_question_the_one_card_comes_after_the_answer(site, proposed):
    def log():
        return proposed.locator(".log > *").evaluate_all(
            "all => all.map((it) => it.className || it.localName)"
        )

    site.model.then("It is free.")
    say(proposed, "Does that cost anything?")
    for _ in range(2):
        expect(proposed.locator(".hint")).to_have_text('To go ahead, reply "yes".')
        expect(button(proposed, "Send")).to_be_enabled()
        expect(proposed.locator(".assistant p")).to_have_text(["It is free."])
        assert log() == ["bubble user", "bubble user", "bubble assistant", "recado-card", "hint"]
        proposed.reload()
    site.model.then("Anything else?")
    button(proposed, "Approve").click()
    expect(card(proposed, "succeeded")).to_be_visible()
    expect(card(proposed)).to_have_count(1)
    expect(proposed.locator(".hint")).to_have_count(0)


def test_words_that_repeat_a_settled_card_do_not_bring_it_back(site, proposed):
    button(proposed, "Reject").click()
    expect(card(proposed, "rejected")).to_be_visible()
    site.model.then(f"I had asked:\n{SUMMARY}")
    say(proposed, "What was that about?")
    expect(button(proposed, "Send")).to_be_enabled()
    expect(proposed.locator(".assistant")).to_contain_text(SUMMARY)
    expect(card(proposed)).to_have_count(1)


def test_customers_see_no_calls_and_a_hand_off_is_no_error_where_they_do(site, page):
    site.shop.objection = Handoff()
    site.model.then(MOVE)
    say(page, "move it")
    expect(page.get_by_text("A person has this conversation")).to_be_visible()
    expect(button(page, "Send")).to_be_enabled()
    expect(page.locator(".call")).to_have_count(0)
    page.locator("recado-console").evaluate("it => it.toggleAttribute('show-calls')")
    expect(page.locator(".call span")).to_have_text("Not run")


def test_an_open_request_and_then_its_outcome_are_one_tap_away_in_a_new_tab(site, page):
    def new_tab():
        page.evaluate(
            "for (const key in sessionStorage) /:open /.test(key) && delete sessionStorage[key]"
        )
        page.reload()
        expect(page.get_by_text("How can I help?")).to_be_visible()

    site.model.then(call("refund", amount=120))
    say(page, "refund")
    expect(button(page, "Withdraw")).to_be_visible()
    links = page.locator(".elsewhere button")
    new_tab()
    expect(links).to_contain_text(["Awaiting approval"])
    assert flaws(page) == []
    [proposal] = site.run(site.assistant.proposals(user=ANA))
    site.run(site.assistant.approve(proposal.id, user=SOL))
    new_tab()
    links.filter(has_text="Done").click()
    expect(card(page, "succeeded")).to_contain_text("Refunded.")
    with page.expect_response("**/proposals?own=*"):
        new_tab()
    expect(links).to_have_count(0)


def test_a_second_tab_gets_new_messages(site, page, tab):
    site.model.then("One.", "Two.")
    say(page, "first")
    expect(page.locator(".name")).to_have_count(1)
    other = tab(site.origin)
    other.clock.install()
    sign_in(other, AUTH.token(ANA))
    other.locator(".name").click()
    expect(other.locator(".bubble")).to_have_count(2)
    say(page, "second")
    expect(page.locator(".bubble p")).to_have_text(["first", "One.", "second", "Two."])
    other.clock.fast_forward(11_000)
    expect(other.locator(".bubble p")).to_have_text(["first", "One.", "second", "Two."])


def test_a_phone_held_sideways_has_room_for_a_whole_card(site, tab):
    page = tab(site.origin, ANA, viewport=SIDEWAYS, has_touch=True, is_mobile=True)
    page.locator("recado-console").evaluate("it => it.suggestions = ['Move my chair', 'Refund']")
    site.model.then(MOVE)
    say(page, "move it")
    expect(card(page, "pending")).to_be_in_viewport(ratio=1)
    assert page.locator(".scroll").bounding_box()["height"] >= SIDEWAYS["height"] / 2
