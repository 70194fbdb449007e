import contextlib

import pytest
from fastapi import FastAPI, Response
from playwright.sync_api import expect

from tests.browser.kit import (
    ANA,
    AUTH,
    DESKTOP,
    MOVE,
    SUMMARY,
    Server,
    Site,
    card,
    chromium,
    say,
    sign_in,
)

PAGE = """<!doctype html><link rel="stylesheet" href="/shop.css">
<script src="{api}/recado-chat.js" defer></script>
<script src="{api}/recado-console.js" defer></script>
<{element}></{element}><script src="/shop.js"></script>"""
SCRIPT = "document.querySelector('recado-chat, recado-console').token = () => "
SCRIPT += "fetch('/token').then((it) => it.text());"

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    """Not for the whole session: Playwright's event loop would stand in other tests' way."""
    with chromium() as launched:
        yield launched


@pytest.fixture
def stack():
    with contextlib.ExitStack() as entered:
        yield entered


@pytest.fixture
def start(stack, sqlite):
    def started(wrap=lambda app: app, **options):
        site = Site(sqlite, **options)
        return stack.enter_context(site.serving(wrap(site.app), site.assistant))

    return started


@pytest.fixture
def site(start):
    return start()


@pytest.fixture
def tab(browser, stack):
    """Opens a page. An error in a script, a breach of the policy or a request to another
    machine fails the test."""
    faults, contexts = [], []

    def opened(address, user=None, **options):
        usual = {"viewport": DESKTOP, "locale": "en-GB", "reduced_motion": "reduce"}
        contexts.append(browser.new_context(**usual | options))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda it: "Security Policy" in it.text and faults.append(it.text))
        page.on(
            "request",
            lambda it: it.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(it.url),
        )
        page.goto(address)
        if user:
            sign_in(page, AUTH.token(user))
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(site, tab):
    """The console, as Ana."""
    return tab(site.origin, ANA)


@pytest.fixture
def proposed(site, page):
    site.model.then(MOVE)
    say(page, "move it")
    expect(card(page, "pending")).to_contain_text(SUMMARY)
    return page


@pytest.fixture
def shop(stack, start):
    """A page on another origin. `tokens` are handed out in turn, and the last one for good."""
    shop, app = Server(), FastAPI()
    shop.site, shop.tokens = start(origins=[shop.origin]), [AUTH.token(ANA)]
    api = shop.site.origin
    policy = f"default-src 'self'; script-src 'self' {api}; connect-src 'self' {api}"
    policy += "; require-trusted-types-for 'script'"

    @app.get("/{name}")
    def file(name: str):
        if name == "token":
            return Response(shop.tokens.pop(0) if shop.tokens[1:] else shop.tokens[0])
        if name == "shop.css":
            return Response("recado-chat { --recado-accent: rgb(1, 2, 3) }", media_type="text/css")
        if name == "shop.js":
            return Response(SCRIPT, media_type="text/javascript")
        page = PAGE.format(api=api, element=f"recado-{name}")
        return Response(page, 200, {"Content-Security-Policy": policy}, "text/html")

    shop.app = app
    return stack.enter_context(shop.serving(app))
