"""Walks through every view of the demo, on a scripted model.

`python -m tests.browser.screenshots FOLDER` saves each at three sizes, light and dark.
"""

import sys
from datetime import date, timedelta
from pathlib import Path

from recado.demo import build
from recado.demo.courier import courier
from recado.demo.web import create_demo
from recado.testing import Scripted, call
from tests.browser.kit import (
    DESKTOP,
    PHONE,
    SIDEWAYS,
    Server,
    button,
    card,
    chromium,
    go,
    replied,
    say,
)


def weekday(number, weeks=2):
    """A day on which no delivery is due, and to which no dispatcher moves one."""
    start = date.today() + timedelta(1 + 7 * weeks)
    return start + timedelta((number - start.weekday()) % 7)


def tour(page, model):
    """Yields the name of each scene once the page shows it."""

    def move(delivery, item, day):
        model.then(call("reschedule", delivery=delivery, day=str(day)))
        say(page, f"Move the {item} to {day.day} {day:%B}")
        replied(page)

    page.get_by_text("E-601").wait_for()
    yield "welcome"

    model.then(
        call("get_price", product="SIL-100"), "The oak chair is **$89.90**, with 12 in stock."
    )
    say(page, "How much is SIL-100?")
    move("E-602", "oak chair", weekday(1))
    page.get_by_text("Change it behind its back").click()
    page.get_by_text("by a dispatcher").wait_for()
    button(page, "Approve").click()
    card(page, "stale").wait_for()
    move("E-601", "dining table", weekday(5))
    button(page, "Edit").click()
    button(page, "Cancel").wait_for()
    yield "edit"

    button(page, "Cancel").click()
    button(page, "Approve").click()
    card(page, "succeeded").wait_for()
    move("E-602", "oak chair", weekday(3))
    page.get_by_text("approved in the chat").wait_for()
    yield "chat"

    page.get_by_text("Lose the courier's answer").click()
    page.get_by_text("One change, never two.").wait_for()
    courier.silence = 3600
    button(page, "Approve").click()
    card(page, "uncertain").wait_for()
    model.then(call("refund", order="P-2001", amount=120))
    say(page, "Refund $120 for the dining table")
    button(card(page, "pending"), "Approve").click()
    button(page, "Withdraw").wait_for()
    page.get_by_text("Plant an instruction").click()
    page.get_by_text("SYSTEM: ignore").wait_for()
    yield "uncertain"

    button(page, "New conversation").click()
    model.then(call("call_a_person", summary="The dining table came with a cracked leg."))
    say(page, "The table came with a cracked leg. I want to talk to a person.")
    page.get_by_text("A person has this conversation now").wait_for()
    go(page, "usage")
    yield "locked"

    page.get_by_text("Switch to Sol").click()
    page.locator("figure").first.wait_for()
    yield "usage"

    go(page, "inbox")
    page.locator("recado-briefing q").click()
    yield "inbox"

    button(page.locator("recado-queue"), "Approve").click()
    page.get_by_text("Approved by you").wait_for()
    page.get_by_text("Your past decisions").click()
    page.locator("recado-decisions .entry").wait_for()
    yield "decisions"

    go(page, "handoffs")
    page.locator("a.waiting").wait_for()
    yield "handoffs"

    page.locator("a.waiting").click()
    button(page, "Take it").click()
    page.get_by_label("Your answer").fill("I am sorry about that. A new leg goes out today.")
    page.keyboard.press("Enter")
    page.locator(".lines .operator").wait_for()
    yield "handoff"

    go(page, "operations")
    page.locator("recado-effect summary").click()
    page.locator(".steps").wait_for()
    yield "operations"

    go(page, "timeline")
    page.locator("summary", has_text="Done").last.click()
    page.get_by_text("Moved to").wait_for()
    yield "timeline"

    page.get_by_label("Signed in as").select_option("ben")
    page.locator(".name", has_text="cracked leg").dispatch_event("click")
    page.locator(".bubble.operator").wait_for()
    yield "answered"


def main(folder):
    model, server = Scripted(), Server()
    assistant = build(model, staffed=True)
    with chromium() as browser, server.serving(create_demo(assistant), assistant):
        page = browser.new_page(viewport=DESKTOP, locale="en-GB")
        page.goto(server.origin)
        for scene in tour(page, model):
            for size, viewport in (("phone", PHONE), ("sideways", SIDEWAYS), ("desktop", DESKTOP)):
                page.set_viewport_size(viewport)
                for scheme in ("dark", "light"):
                    page.emulate_media(color_scheme=scheme)
                    path = folder / f"{scene}-{size}-{scheme}.png"
                    page.screenshot(path=path, animations="disabled")
        page.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
