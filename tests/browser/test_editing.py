"""The form under a card's Edit button."""

from datetime import UTC, datetime
from decimal import Decimal

import httpx2
import pytest
from playwright.sync_api import expect

from recado import User
from recado.testing import call
from tests.browser.kit import AUTH, BEN, SOL, button, card, say

LOLA = User("lola", "casa", locale="es-ES", timezone="Europe/Madrid")
PAY = {"order": "O-1", "amount": "10.25", "when": "2031-03-04T09:00:00Z"}


@pytest.fixture
def editing(site, tab):
    page = tab(site.origin, LOLA, timezone_id="Asia/Tokyo")
    site.model.then(call("pay", **PAY))
    say(page, "paga la mesa")
    button(page, "Editar").click()
    return page


def test_the_form_has_the_users_words_numbers_clock_and_records(site, editing):
    page = editing
    expect(page.locator(".card .field > span")).to_have_text(["Pedido", "Importe", "Cuándo", "Día"])
    expect(page.get_by_label("Día")).to_have_attribute("type", "date")
    expect(page.locator(".card option")).to_have_text(["mesa", "silla"])
    expect(page.get_by_label("Importe")).to_have_value("10,25")
    expect(page.get_by_label("Cuándo")).to_have_value("2031-03-04T10:00")
    page.get_by_label("Pedido").select_option("silla")
    page.get_by_label("Importe").fill("1.012,50")
    page.get_by_label("Cuándo").fill("2031-03-04T17:30")
    button(page, "Revisar el cambio").click()
    button(page, "Aprobar").click()
    expect(card(page, "succeeded")).to_be_visible()
    at = datetime(2031, 3, 4, 16, 30, tzinfo=UTC)
    assert site.shop.effects == [("O-2", Decimal("1012.50"), at)]


def test_a_value_that_cannot_be_used_is_explained_in_the_users_language(editing):
    amount = editing.get_by_label("Importe")
    for typed, why in (("doce", "como 12,50"), ("1,2,3", "como 12,50"), ("0", "mayor que 0")):
        amount.fill(typed)
        button(editing, "Revisar el cambio").click()
        assert why in amount.evaluate("it => it.validationMessage")
    amount.fill("12,505")
    button(editing, "Revisar el cambio").click()
    expect(editing.get_by_role("alert")).to_have_text("Ese valor no es válido. Revisa: Importe.")
    amount.fill("12.50")
    button(editing, "Revisar el cambio").click()
    expect(card(editing, "pending")).to_contain_text("12,50")


def test_fields_are_the_requesters_and_the_names_of_staff_are_not(site):
    def get(user, path):
        headers = {"Authorization": f"Bearer {AUTH.token(user)}"}
        return httpx2.get(f"{site.origin}/v1/proposals/{path}", headers=headers, trust_env=False)

    id = site.propose("refund", LOLA, amount=1).id
    site.run(site.assistant.reject(id, user=SOL))
    assert [get(it, f"{id}/fields").status_code for it in (LOLA, SOL, BEN)] == [200, 404, 404]
    assert [get(it, f"{id}/details").json()["decided_by"] for it in (LOLA, SOL)] == [None, "sol"]
    assert get(BEN, f"{id}/details").status_code == 404
