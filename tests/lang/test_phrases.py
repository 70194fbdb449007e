"""An application's own wording."""

import pytest

from recado import Actions, Assistant, ConfigError, Handoff, User, anyone, write
from recado.testing import Scripted, call

ANA, DAAN = User("ana"), User("daan", locale="nl-BE")
MEMORY = "sqlite:///:memory:"


@write(allow=anyone, confirm="Pay?")
def pay() -> None: ...


@write(allow=anyone)
def complain() -> None: ...


@complain.check
def needs_a_person():
    raise Handoff("angry")


def assistant_of(*steps, **phrases):
    return Assistant(Scripted(*steps), tools=[pay, complain], store=MEMORY, phrases=phrases)


async def test_a_phrase_is_replaced_for_one_assistant_and_one_language():
    own = assistant_of(call("complain"), call("complain"), en={"handoff": "Hold on for Sam."})
    async with own, assistant_of(call("complain")) as other:
        asks = [(own, ANA), (own, User("ana", locale="es")), (other, ANA)]
        texts = [(await each.ask("this is bad", user=user)).text for each, user in asks]
    assert texts == [
        "Hold on for Sam.",
        "Paso esta conversación a una persona.",
        "I am passing this conversation to a person.",
    ]


async def test_receipts_have_the_applications_wording_wherever_they_are_read():
    async with Actions(
        tools=[pay], store=MEMORY, phrases={"en": {"succeeded": "OK {}"}}
    ) as actions:
        [proposal] = (await actions.call("pay", user=ANA)).proposals
        reply = await actions.approve(proposal.id, user=ANA)
        [listed] = await actions.proposals(user=ANA)
        assert reply.text == listed.receipt == "OK “Pay?”"


@pytest.mark.parametrize(("typed", "state"), [("Tak!", "succeeded"), ("nie", "rejected")])
async def test_a_supplied_language_decides_by_its_own_yes_and_no(typed, state):
    user = User("ola", locale="pl")
    async with assistant_of(call("pay"), "", pl={"yes": "tak", "no": "nie"}) as assistant:
        asked = await assistant.ask("zapłać", user=user)
        [receipt] = (await assistant.ask(typed, asked.conversation, user=user)).receipts
    assert receipt.state == state


async def test_in_an_unknown_language_the_user_is_told_what_to_type():
    async with assistant_of(call("pay"), call("pay"), "") as assistant:
        id = (await assistant.ask("betaal", user=DAAN)).conversation
        again = await assistant.ask("doe maar", id, user=DAAN)
        assert again.text == 'Pay?\nTo go ahead, reply "yes".'
        assert (await assistant.ask("yes", id, user=DAAN)).receipts[0].state == "succeeded"


@pytest.mark.parametrize(
    ("phrases", "message"),
    [
        ({"en": {"hand_off": "x"}}, "Did you mean 'handoff'"),
        ({"en": {"handoff": "Bye {}"}}, "at most 0"),
        ({"en": {"succeeded": "{what}"}}, "at most 1"),
        ({"en": {"handoff": ""}}, "must be text"),
        ({"pt-BR": {}}, "Use 'pt'"),
        ({"handoff": "x"}, "Unknown locale"),
        ({"en": "x"}, "takes a dict"),
    ],
)
def test_a_mistake_in_phrases_is_refused_at_start_up(phrases, message):
    with pytest.raises(ConfigError, match=message):
        Actions(store=MEMORY, phrases=phrases)
