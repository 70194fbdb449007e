"""The console's words are data, in each language's folder."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from recado import User
from recado.server import console
from tests.browser.kit import AUTH, PHONE, SIDEWAYS, SOL, button, composer

FILES = {it.parent.name: it for it in console.LANGUAGES.glob("*/console.json")}


def phrases(code):
    """How many values each phrase takes. The demo's shop speaks only its customers' languages."""
    words = json.loads(FILES[code].read_bytes())
    sections = ("common", "chat", "staff")
    return {(it, name): text.count("{}") for it in sections for name, text in words[it].items()}


@pytest.mark.parametrize("code", ["es", "pt", "fr", "de", "it"])
def test_a_language_has_every_phrase_with_its_values(code):
    assert phrases(code) == phrases("en")


def test_every_phrase_that_a_script_names_exists():
    english = json.loads(FILES["en"].read_bytes())
    known = {name for section in english.values() if isinstance(section, dict) for name in section}
    scripts = (console.LANGUAGES.parents[2] / "web").glob("*/*.js")
    named = {it for each in scripts for it in re.findall(r'say\("(\w+)"', each.read_text("utf-8"))}
    assert len(named) > 50
    assert named - known == set()


def test_a_new_folder_is_a_new_language_and_english_fills_its_gaps(
    start, tab, tmp_path, monkeypatch
):
    for code in ("en", "nl"):
        (tmp_path / code).mkdir()
    shutil.copy(FILES["en"], tmp_path / "en")
    dutch = {"name": "Nederlands", "chat": {"send": "Verstuur"}}
    (tmp_path / "nl/console.json").write_text(json.dumps(dutch))
    monkeypatch.setattr(console, "LANGUAGES", tmp_path)
    page = tab(start().origin, User("ana", locale="nl_BE"))
    expect(button(page, "Verstuur")).to_be_enabled()
    expect(page.get_by_label("Language").locator("option")).to_have_text(["English", "Nederlands"])
    expect(page.locator(".who")).to_contain_text("No tenant")


def test_another_origin_gets_the_language_and_keeps_it_for_when_it_cannot(shop, tab):
    shop.tokens[:] = [AUTH.token(User("ana", "casa", locale="pt-BR"))]
    page = tab(f"{shop.origin}/chat")
    expect(composer(page)).to_have_attribute("placeholder", "Escreva uma mensagem")
    page.route("**/words/*", lambda route: route.abort())
    page.reload()
    expect(button(page, "Enviar")).to_be_enabled()
    for lang in ("de", "ja", "not a tag"):
        page.locator("recado-chat").evaluate("(it, lang) => it.lang = lang", lang)
        expect(button(page, "Send")).to_be_enabled()


def test_the_header_and_the_inbox_fit_in_every_language(site, tab):
    site.propose("refund", amount=1)
    page, overflowing = tab(f"{site.origin}/#inbox", SOL), []
    wide = "all => all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.innerText)"
    for code in FILES:
        page.locator(".languages").select_option(code)
        expect(page.locator(".frame")).to_have_attribute("lang", code)
        for viewport in (PHONE, SIDEWAYS, {"width": 1024, "height": 768}):
            page.set_viewport_size(viewport)
            parts = page.locator("header, main, h1, .tabs a, .account, .who bdi, .head")
            overflowing += [(code, viewport["width"], it) for it in parts.evaluate_all(wide)]
    assert overflowing == []
