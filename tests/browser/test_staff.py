"""Hand-offs and the context for a decision, from both sides of the counter."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from fastapi import FastAPI
from playwright.sync_api import expect

from recado import Handoff, User
from recado.server import JWT
from recado.testing import call
from tests.browser.kit import ANA, MOVE, SOL, Server, Site, button, card, say, sign_in
from tests.postgres import Postgres

MAR = User("mar", "casa", SOL.scopes)
MARKUP = "<img src=x> **not bold**"


@pytest.fixture
def replicas(stack):
    database = Postgres(fsync="off")
    with ThreadPoolExecutor() as thread:  # It runs an event loop, and Playwright has this thread's.
        thread.submit(stack.enter_context, database).result()
    sites = [Site(database.url()) for _ in range(2)]
    return [stack.enter_context(each.serving(each.app, each.assistant)) for each in sites]


def answer(page, text):
    page.get_by_label("Your answer").fill(text)
    page.keyboard.press("Enter")


def test_an_operator_answers_a_customer_and_hands_back(site, page, tab):
    site.shop.objection = Handoff("Wants a person")
    site.model.then(MOVE)
    say(page, MARKUP)
    desk = tab(f"{site.origin}/#handoffs", SOL)
    expect(desk.locator(".tabs a[href='#handoffs'] b")).to_have_text("1")
    desk.get_by_text("Wants a person").click()
    expect(desk.locator(".lines .user p")).to_have_text(MARKUP)
    button(desk, "Take it").click()
    desk.route("**/answer", lambda route: (route.fetch(), route.abort()), times=1)
    answer(desk, MARKUP)
    expect(page.locator(".bubble.operator")).to_have_text([f"A person {MARKUP}"])
    say(page, "Thank you")
    expect(desk.locator(".lines .user").last).to_contain_text("Thank you")
    desk.get_by_label("Note for the assistant").fill("Sorted out.")
    button(desk, "Hand back").click()
    expect(desk.get_by_text("Nobody is waiting")).to_be_visible()
    expect(page.locator(".bubble").last).to_contain_text("The assistant is back")
    expect(page.locator(".bubble.operator")).to_have_count(1)
    expect(page.locator(".note")).to_have_count(0)


def test_two_staff_race_for_a_hand_off_and_a_refund_on_two_replicas(replicas, tab):
    first, second = replicas
    first.shop.objection = Handoff("Wants a person")
    id = first.run(
        first.assistant.call("move", {"parcel": "P-1", "day": "x"}, user=ANA)
    ).conversation
    first.propose("refund", amount=7)
    sol, mar = (
        tab(f"{first.origin}/#handoffs/{id}", SOL),
        tab(f"{second.origin}/#handoffs/{id}", MAR),
    )

    def race(label, path, won):
        """Both have pressed the button before either request arrives."""
        held = []
        mar.route(f"**/{path}", lambda route: held.append(route), times=1)
        button(mar, label).click()
        button(sol, label).click()
        expect(sol.get_by_text(won)).to_be_visible()
        held[0].continue_()

    race("Take it", "take", "You have it")
    expect(mar.get_by_text(re.compile("sol. has it"))).to_be_visible()
    expect(mar.get_by_label("Your answer")).to_be_hidden()
    sol.get_by_label("Your answer").fill("Half a thought")
    button(mar, "Take it over").click()
    button(sol, "Take it over").click()
    expect(sol.get_by_label("Your answer")).to_have_value("Half a thought")

    for page, site in ((sol, first), (mar, second)):
        page.goto(f"{site.origin}/#inbox")
    race("Approve", "approve", "Approved by you")
    expect(card(mar, "succeeded")).to_contain_text(re.compile("by .sol.*not applied", re.S))
    assert first.shop.effects + second.shop.effects == [7]


def test_an_approver_sees_why_it_was_asked_and_later_what_they_decided(site, tab):
    site.run(site.assistant.approve(site.propose("move", parcel="P-1", day="x").id, user=ANA))
    site.model.then(call("refund", amount=120))
    site.run(site.assistant.ask(f"It came broken {MARKUP}, so 120 back", user=ANA))
    page = tab(f"{site.origin}/#inbox", SOL)
    page.locator("recado-briefing q", has_text=f"It came broken {MARKUP}").click()
    expect(page.locator(".briefing li")).to_contain_text([re.compile("Move the chair.*Done", re.S)])
    button(page, "Approve").click()
    card(page, "succeeded").wait_for()
    page.get_by_text("Your past decisions").click()
    expect(page.locator("recado-decisions .entry")).to_have_text(
        [re.compile(r"Refund \$120\?\s*Approved by you\s*ana.*Done", re.S)]
    )


def test_staff_sign_in_with_a_token_whose_key_a_jwks_server_lists(stack, start, tab):
    listed, unlisted = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    public = jwt.algorithms.ECAlgorithm.to_jwk(listed.public_key(), as_dict=True) | {"kid": "1"}
    keys = FastAPI()
    keys.get("/keys")(lambda: {"keys": [public]})
    origin = stack.enter_context(Server().serving(keys)).origin
    site = start(
        auth=JWT(jwks_url=f"{origin}/keys", issuer=origin, audience="recado", scopes_claim="roles")
    )
    claims = {"sub": "sol", "iss": origin, "aud": "recado", "exp": time.time() + 600}
    claims["roles"] = "recado:operate"
    page = tab(f"{site.origin}/#handoffs")
    sign_in(page, jwt.encode(claims, unlisted, "ES256", {"kid": "1"}))
    expect(page.get_by_role("alert")).to_contain_text("isn't valid")
    sign_in(page, jwt.encode(claims, listed, "ES256", {"kid": "1"}))
    expect(page.get_by_text("Nobody is waiting")).to_be_visible()
