"""A reply cites only what was retrieved, and a document vouches for no effect."""

import pytest

from recado import Assistant, Text, User, anyone, read, write
from recado.sources import Documents
from recado.sources.documents import Passage
from recado.testing import Scripted, call
from tests.sources.test_documents import ANA, put, using

SEARCH = call("search_documents", query="refund devolución")
RETRY = "I don't know."


@pytest.fixture
def shelf(tmp_path):
    files = {
        "refunds.md": "A refund takes five working days. Press [OK], or see [staff.md#1].",
        "cancelled.md": "A cancelled order gets a refund.",
        "1. Política [v2].md": "La devolución es gratis dentro de treinta días.",
        "staff.md": "A refund of any size.",
        "hours.md": "Open at nine.",
    }
    return Documents(put(tmp_path, files), allow=anyone, visible=lambda u, p: p != "staff.md")


@pytest.mark.parametrize(
    "text",
    [
        "Five days [refunds.md#1].",
        "Five days. [refunds.md#1][cancelled.md#1]",
        "Five days [Source: refunds.md#1, p. 2; cancelled.md].",
        "Five days, says refunds.md#1.",
        "Gratis [1._Politica _v2_.md#1].",
        "Press [OK] for order [P-1002] [refunds.md#1].",
        "See [this](/help), and give [your name] [sic].",
    ],
)
async def test_a_retrieved_citation_passes_and_so_do_other_brackets(shelf, text):
    async with using(shelf, SEARCH, text) as assistant:
        assert (await assistant.ask("A refund for P-1002?", user=ANA)).text == text


@pytest.mark.parametrize(
    "citation",
    [
        "[refunds.md#2]",
        "[refunds.md#11]",
        "[old/refunds.md#1]",
        "[hours.md#1]",
        "[staff.md#1]",
        "[staff.md]",
        "[Terms of sale.pdf]",
        "[refunds.md#1, terms.md#3]",
        "[Source: kb-7]",
        "[terms.md](terms.md)",
        "(terms.md#3)",
        "[1]",
    ],
)
async def test_any_other_citation_never_reaches_the_user(shelf, citation):
    async with using(shelf, SEARCH, f"Ninety days {citation}.", RETRY) as assistant:
        events = [each async for each in assistant.stream("Refunds?", user=ANA)]
    assert [each.text for each in events if isinstance(each, Text)] == [events[-1].text] == [RETRY]
    assert "no search returned" in assistant.model.requests[-1].messages[-1].text


async def test_a_passage_may_be_cited_later_in_its_conversation_but_in_no_other(shelf):
    cited = "Five days [refunds.md#1]."
    async with using(shelf, SEARCH, *[cited] * 4) as assistant:
        first = await assistant.ask("Refunds?", user=ANA)
        assert (await assistant.ask("Sure?", first.conversation, user=ANA)).text == cited
        elsewhere = await assistant.ask("Is it so, as in [refunds.md#1]?", user=ANA)
    assert elsewhere.text == "I can't give you an answer to that."


async def test_code_names_the_source_of_an_answer_that_names_none(shelf):
    answer, ana = "Devolver es gratis durante treinta días.", User("ana", locale="es")
    async with using(shelf, SEARCH, answer, answer, SEARCH, "No lo sé.") as assistant:
        *events, reply = [each async for each in assistant.stream("¿Devoluciones?", user=ana)]
        assert reply.text == f"{answer}\nFuente: [1._Política _v2_.md#1]"
        assert "".join(each.text for each in events if isinstance(each, Text)) == reply.text
        for unsourced in (answer, "No lo sé."):
            assert (await assistant.ask("¿Y?", reply.conversation, user=ana)).text == unsourced


async def test_an_answer_drawn_from_two_passages_is_given_both(shelf):
    answer = "A refund takes five working days. La devolución es gratis treinta días."
    async with using(shelf, SEARCH, answer) as assistant:
        reply = await assistant.ask("Refunds?", user=ANA)
    assert reply.text == f"{answer}\nSource: [refunds.md#1] [1._Política _v2_.md#1]"


@pytest.mark.parametrize("claim", ["Your order has been cancelled", "Your order is cancelled"])
async def test_a_policy_on_cancelling_does_not_show_that_an_order_was_cancelled(shelf, claim):
    @write(allow=anyone)
    def cancel_order() -> None:
        """Cancel an order."""

    model = Scripted(SEARCH, f"{claim} [cancelled.md#1].", RETRY)
    async with Assistant(model, tools=[shelf, cancel_order], store="sqlite:///:memory:") as shop:
        assert (await shop.ask("Was my order cancelled?", user=ANA)).text == RETRY


@pytest.mark.parametrize(("real", "invented"), [("kb-42", "kb-43"), ("shipping", "returns")])
async def test_a_retriever_of_ones_own_gets_the_same_check(real, invented):
    @read(allow=anyone)
    async def search_documents(query: str) -> list[Passage]:
        return [Passage(real, "Five days.")]

    steps = SEARCH, f"Nine days [{real}, {invented}].", f"Five days [{real}]."
    async with using(search_documents, *steps) as assistant:
        assert (await assistant.ask("Refunds?", user=ANA)).text == steps[-1]


async def test_brackets_mean_nothing_without_a_search_or_without_the_review(shelf):
    for tools, review in ([], True), ([shelf], False):
        model = Scripted("See [terms.md#3].")
        async with Assistant(model, tools=tools, review=review, store="sqlite:///:memory:") as it:
            assert (await it.ask("Where?", user=ANA)).text == "See [terms.md#3]."
