"""A listing is sent once, and then only what has changed."""

import json
import random
from dataclasses import replace
from typing import Annotated

from recado import Limits, Resource, read
from recado.testing import Scripted
from tests.chat.conftest import ANA


async def talk(assistant, *changes):
    conversation = None
    for change in changes:
        change()
        conversation = (await assistant.ask("hello", conversation, user=ANA)).conversation


def nothing():
    pass


def known_from(messages):
    """The deliveries as a model that reads the lines in order would have them."""
    known = {}
    for line in "\n".join(each.text for each in messages).splitlines():
        if line.startswith("The user's Delivery choices"):
            heading, _, items = line.partition(": ")
            found = {each["id"]: each for each in json.loads(items)}
            if heading.endswith("gone"):
                known = {id: each for id, each in known.items() if id not in found}
            else:
                known = found if heading.endswith("choices") else known | found
    return {id: each["note"] for id, each in known.items()}


async def test_a_listing_is_sent_once_and_earlier_messages_never_change(opened):
    model = Scripted(*["Hi."] * 3)
    await talk(await opened(model), nothing, nothing, nothing)
    first, _, last = (each.messages for each in model.requests)
    assert last[: len(first)] == first
    assert repr(last).count("oak chair") == repr(last).count("Speak to the user") == 1


async def test_a_change_sends_only_the_record_that_changed(opened, shop):
    def note():
        shop.deliveries["D-2"] = replace(shop.deliveries["D-2"], note="ring twice")

    shop.deliveries["D-3"] = replace(shop.deliveries["D-1"], id="D-3")
    model = Scripted("Hi.", "Hi.")
    await talk(await opened(model), nothing, note)
    latest = model.requests[-1].messages[-1].text
    assert ("ring twice" in latest, "oak chair" in latest) == (True, False)


async def test_the_model_always_has_the_listing_as_it_stands_however_history_is_trimmed(
    opened, shop
):
    chance, chair, truths = random.Random(5), shop.deliveries["D-1"], []

    def change():
        id = f"D-{chance.randint(1, 8)}"
        if chance.random() < 0.3:
            shop.deliveries.pop(id, None)
        else:
            shop.deliveries[id] = replace(chair, id=id, note=chance.choice(["", "<context>", "b"]))
        truths.append({id: each.note for id, each in shop.deliveries.items()})

    model = Scripted(*["Hi."] * 60)
    await talk(await opened(model, limits=Limits(history_size=3000)), *[change] * 60)
    assert [known_from(each.messages) for each in model.requests] == truths
    assert len(model.requests[-1].messages) < 40


async def test_a_long_record_is_listed_with_only_the_names_of_its_parts(opened):
    lines = [{"name": f"Chair {n}", "sku": "S" * 40} for n in range(9)]
    order = {"id": "A-1", "status": "paid", "lines": lines, "payer": {"iban": "ES00"}}
    mine = Resource(
        load=lambda id: order, allow=lambda user, it: True, choices=lambda user: [order]
    )

    @read
    def get_order(order: Annotated[dict, mine]) -> dict:
        return order

    model = Scripted("Hi.")
    await talk(await opened(model, tools=[get_order]), nothing)
    sent = model.requests[0].messages[0].text
    assert ["paid" in sent, "Chair 8" in sent, "SSS" in sent] == [True, True, False]
