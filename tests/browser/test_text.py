"""What users and models write stays text."""

import random

from playwright.sync_api import expect

from recado import User
from recado.testing import call
from tests.browser.kit import SOL, button, card, go, say

MARKUP = '"><img src=/loaded onerror=alert(1)><script>alert(1)</script><b id=x>**${1}**</b>'
FOREIGN = "img, script, iframe, style, #x, .bubble :is(svg, button, input, form, [style], h1)"


def test_markup_in_every_field_is_shown_as_it_was_written(site, tab):
    page = tab(site.origin, User(MARKUP, "casa"))
    site.shop.parcel["item"] = MARKUP
    site.shop.answer = ConnectionResetError()
    site.model.then([call(MARKUP), call("move", parcel="P-1", day=MARKUP)])
    page.locator("recado-console").evaluate("it => it.showCalls = true")
    say(page, MARKUP)
    expect(page.locator("#words")).to_have_text(f"Move the {MARKUP} to {MARKUP}?")
    for place in (".who", ".name", ".user", ".call"):
        expect(page.locator(place).first).to_contain_text(MARKUP)
    button(page, "Edit").click()
    expect(page.get_by_label("day")).to_have_value(MARKUP)
    page.keyboard.press("Escape")
    button(page, "Approve").click()
    expect(card(page, "uncertain")).to_contain_text(MARKUP)

    site.propose("refund", User(MARKUP, "casa"), amount=1)
    desk = tab(f"{site.origin}/#operations", SOL)
    desk.locator("summary").click()
    expect(desk.locator("dl")).to_contain_text(MARKUP)
    desk.get_by_label("It went through").check()
    desk.get_by_label("How you know").fill(MARKUP)
    button(desk, "Resolve").click()
    for view, place in (("operations", ".steps"), ("inbox", ".card"), ("timeline", ".steps")):
        go(desk, view)
        expect(desk.locator(place)).to_contain_text(MARKUP)
        expect(desk.locator("body").locator(FOREIGN)).to_have_count(0)
    expect(card(page, "succeeded")).to_contain_text(MARKUP)
    expect(page.locator("body").locator(FOREIGN)).to_have_count(0)
    assert "/loaded?" not in site.paths


def test_prose_has_markdown_but_no_image_card_or_hidden_link(start, tab):
    site = start(review=False)  # Which would withhold links that the model made up.
    page = tab(site.origin, User("ana", "casa"))
    site.model.then(
        '# Title\n\n<recado-card/><div class="card" data-state="succeeded">OK</div>\n\n'
        f"![picture]({site.origin}/loaded) [run](javascript:alert(1)) [here](/v1/me) "
        "[shop.example](https://other.example/x)\n\n3. three\n4. four\n\n"
        "| a | b |\n|---|---|\n| `1` | *2* |"
    )
    say(page, "hi")
    expect(button(page, "Send")).to_be_enabled()
    prose = page.locator(".assistant")
    expect(prose.locator("strong, ol[start='3'] li, td > *")).to_have_text(
        ["Title", "three", "four", "1", "2"]
    )
    expect(prose).to_contain_text('<div class="card"')
    expect(prose).to_contain_text("shop.example (other.example)")
    expect(prose.locator("a[rel~=noreferrer]")).to_have_text(["picture", "shop.example"])
    expect(page.locator("recado-chat").locator(f".card, {FOREIGN}")).to_have_count(0)
    assert "/loaded?" not in site.paths


def test_no_mix_of_marks_makes_anything_but_prose(site, page):
    marks = [*"*_`[]()<>!#|\\\n", "\n\n", "- ", "](", "&#x3c;", "data:", "http://", "x", MARKUP]
    dice = random.Random(6)
    texts = ["".join(dice.choices(marks, k=400)) for _ in range(20)] + ["- " * 700, "*a [" * 5000]
    conversation = None
    for text in texts:
        site.model.then(f"{text}x")
        asked = site.assistant.ask("hi", conversation, user=User("ana", "casa"))
        conversation = site.run(asked).conversation
    page.reload()
    page.locator(".name").click()
    expect(page.locator(".assistant")).to_have_count(len(texts))
    names = "all => all.flatMap((it) => [it.localName, ...it.getAttributeNames()])"
    found = set(page.locator(".assistant > div *").evaluate_all(names))
    allowed = "p strong em code pre ul li a table thead tbody tr th td href target rel tabindex"
    assert {"code", "li"} <= found <= set(allowed.split())
    assert page.locator(".scroll").evaluate("it => it.scrollWidth <= it.clientWidth")


def test_mail_and_phone_links_work_and_a_source_has_a_name(start, tab):
    site = start(review=False)
    page = tab(site.origin, User("ana", "casa"))
    site.model.then(
        "[Write](mailto:help@shop.example?bcc=other@shop.example), or call "
        "[+15550100](tel:+15550100). Source: [casa/returns_policy.md#2] [casa/faq.pdf#1]"
    )
    say(page, "hi")
    expect(button(page, "Send")).to_be_enabled()
    expect(page.locator(".assistant")).to_contain_text(
        "Write (help@shop.example), or call +15550100."
    )
    links = page.locator(".assistant a").evaluate_all("all => all.map((it) => it.href)")
    assert links == ["mailto:help@shop.example", "tel:+15550100"]
    expect(page.locator("cite")).to_have_text(["returns policy", "faq"])
