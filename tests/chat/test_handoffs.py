"""Operators take a handed-off conversation, answer in it and hand it back."""

import asyncio
from dataclasses import replace

import pytest

from recado import BadInput, Conflict, Handoff, Limits, NotFound, TooLarge, User
from tests.kit import ANA, BOB, OPERATOR, OTHER_OPERATOR, move, raising, until

MAR = replace(OPERATOR, id="mar")
READER = User("rita", "north", ["recado:transcripts"])


async def handed_off(world, user=ANA):
    world.courier.checking = raising(Handoff("Wants a person"))
    return await world.ask(move(), user=user)


async def test_operators_see_their_own_tenants_hand_offs_with_the_longest_wait_first(world):
    assistant = await world.open()
    await world.ask("Hello.")
    first, second = [(await handed_off(world)).conversation for _ in range(2)]
    await assistant.ask("anyone?", first, user=ANA)
    listed = await assistant.handoffs(user=OPERATOR)
    assert [(it.id, it.user_id, it.summary) for it in listed] == [
        (id, "ana", "Wants a person") for id in (first, second)
    ]
    assert await assistant.handoffs(user=OPERATOR, after=listed[0].handed_off_at) == listed[1:]
    assert await assistant.handoffs(user=OTHER_OPERATOR) == []
    with pytest.raises(NotFound):
        await assistant.handoffs(user=ANA)


async def test_the_customer_reads_an_answer_but_neither_the_summary_nor_a_name(world):
    assistant = await world.open()
    id = (await handed_off(world)).conversation
    await assistant.answer(id, "I am on it.", user=OPERATOR)
    theirs, ours = [await assistant.conversation(id, user=each) for each in (ANA, MAR)]
    assert (theirs.lines[-1].role, theirs.lines[-1].text) == ("operator", "I am on it.")
    assert "olga" not in repr(theirs)
    assert "Wants a person" not in repr(theirs)
    assert (ours.taken_by, ours.lines[-1].author) == ("olga", "olga")
    assert "on it" not in repr(await assistant.audit(user=OPERATOR))


async def test_of_two_operators_on_two_replicas_one_gets_it_until_the_other_takes_over(world):
    replicas = {OPERATOR: await world.open(), MAR: await world.open()}
    id = (await handed_off(world)).conversation
    tries = (each.answer(id, user.id, user=user) for user, each in replicas.items())
    results = dict(zip(replicas, await asyncio.gather(*tries, return_exceptions=True), strict=True))
    [loser] = [user for user, it in results.items() if getattr(it, "state", None) == "taken"]
    await world.assistant.take(id, user=loser, force=True)
    await world.assistant.answer(id, loser.id, user=loser)
    said = [it.text for it in await world.assistant.history(id, user=ANA) if it.role == "operator"]
    assert (sorted(said), said[-1]) == (["mar", "olga"], loser.id)


async def test_an_answer_that_is_sent_again_is_written_once_even_after_the_hand_back(world):
    assistant = await world.open()
    id = (await handed_off(world)).conversation
    first = await assistant.answer(id, "Hello.", user=OPERATOR, key="k")
    await assistant.resume(id, user=OPERATOR)
    again = await assistant.answer(id, "Hello.", user=OPERATOR, key="k")
    assert again == first
    for text, key, state in (("Other.", "k", "mismatch"), ("Hello.", "new", "active")):
        with pytest.raises(Conflict) as raised:
            await assistant.answer(id, text, user=OPERATOR, key=key)
        assert raised.value.state == state


async def test_a_wrong_answer_or_author_is_refused_and_takes_nothing(world):
    assistant = await world.open(limits=Limits(message_size=20))
    id = (await handed_off(world)).conversation
    for user, text, error in (
        *((each, "Hi.", NotFound) for each in (ANA, BOB, READER, OTHER_OPERATOR)),
        (OPERATOR, " ", BadInput),
        (OPERATOR, "x" * 21, TooLarge),
    ):
        with pytest.raises(error):
            await assistant.answer(id, text, user=user)
    assert [it.taken_by for it in await assistant.handoffs(user=OPERATOR)] == [None]


async def test_a_channel_gets_answers_in_order_through_a_failure_and_then_the_hand_back(world):
    heard, failures = [], [ConnectionError()]

    async def notify(notice):
        if failures:
            raise failures.pop()
        heard.append((notice.user.locale, notice.conversation, notice.line.role, notice.text))

    assistant = await world.open(notify=notify)
    id = (await handed_off(world, replace(ANA, locale="es"))).conversation
    for text in ("Uno.", "Dos."):
        await assistant.answer(id, text, user=OPERATOR)
    await assistant.resume(id, user=OPERATOR)
    await until(lambda: len(heard) == 3)
    assert heard == [
        ("es", id, "operator", "Uno."),
        ("es", id, "operator", "Dos."),
        ("es", id, "assistant", "El asistente vuelve a atender esta conversación."),
    ]


async def test_the_model_gets_both_sides_once_and_may_repeat_an_operators_code(world):
    assistant = await world.open()
    reply = await handed_off(world)
    await assistant.answer(reply.conversation, "Which order?", user=OPERATOR)
    await world.ask(text="The chair", after=reply)
    await assistant.answer(reply.conversation, "Please quote the code ZX-48213.", user=OPERATOR)
    await assistant.resume(reply.conversation, user=OPERATOR)
    answer = await world.ask("Please quote the code ZX-48213.", text="my case?", after=reply)
    assert answer.text == "Please quote the code ZX-48213."
    told = world.model.requests[-1].messages[-1].text
    assert told.index("Which order?") < told.index("The chair") < told.index("ZX-48213")
    await world.ask(move(), after=reply)
    await assistant.resume(reply.conversation, user=OPERATOR)
    await world.ask("Hello.", after=reply)
    assert "ZX-48213" not in world.model.requests[-1].messages[-1].text


async def test_any_other_reading_needs_its_own_scope_and_is_audited(world):
    assistant = await world.open()
    id = (await world.ask("Hello.", text="my secret")).conversation
    for user in (OPERATOR, replace(READER, tenant="south")):
        with pytest.raises(NotFound):
            await assistant.conversation(id, user=user)
    assert (await assistant.history(id, user=READER))[0].text == "my secret"
    trail = await assistant.audit(user=OPERATOR)
    assert [(it.actor, it.conversation) for it in trail if it.event == "read"] == [("rita", id)]
    assert "secret" not in repr(trail)
