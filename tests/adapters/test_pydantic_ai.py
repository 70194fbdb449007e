import pytest
from pydantic_ai import Agent, DeferredToolRequests, Tool, ToolApproved
from pydantic_ai.capabilities import HandleDeferredToolCalls

from recado import ConfigError
from recado.adapters.pydantic_ai import toolset, undecided
from tests.adapters.on_pydantic_ai import model_for
from tests.adapters.shop import ANA, CLAIM, LESS, NO_ANSWER, Shop, look, refund


@pytest.fixture
def kind():
    return "on_pydantic_ai:Host"


async def answered(agent, paused, **approvals):
    results = paused.output.build_results(approvals=approvals)
    history = paused.all_messages()
    return await agent.run(deps=ANA, message_history=history, deferred_tool_results=results)


def test_a_user_in_place_of_a_function_is_an_error(sqlite):
    with pytest.raises(ConfigError, match="user= takes a function"):
        toolset(Shop(sqlite).actions, user=ANA)


async def test_an_edit_is_approved_only_with_its_own_arguments_and_history(start):
    shop, _, host = await start([refund()])
    paused, edit = await host.agent.run("Go.", deps=ANA), ToolApproved(override_args=LESS)
    await answered(host.agent, paused, c1=edit)
    edited = await answered(host.agent, paused, c1=edit)
    edited = await answered(host.agent, edited, c1=True)
    assert (edited.output.metadata["c1"]["args"], shop.effects) == (LESS, [])
    await answered(host.agent, edited, c1=edit)
    assert shop.effects == [("A-1", 5)]


async def test_arguments_changed_in_the_history_are_not_approved(start):
    shop, _, host = await start([refund()])
    paused = await host.agent.run("Go.", deps=ANA)
    paused.all_messages()[-1].parts[0].args["amount"] = 900
    again = await answered(host.agent, paused, c1=True)
    assert (again.output.metadata["c1"]["args"]["amount"], shop.effects) == (900, [])


@pytest.mark.parametrize(("approved", "state"), [(True, "succeeded"), (False, "rejected")])
async def test_a_handler_can_decide_within_the_run_under_a_prefix(start, approved, state):
    shop, script, _ = await start([("c1", "shop_refund", refund()[2])])

    def decide(ctx, requests):
        return requests.build_results(approvals={"c1": approved})

    tools = toolset(shop.actions, user=lambda _: ANA).prefixed("shop")
    handler = HandleDeferredToolCalls(decide)
    await Agent(model_for(script), toolsets=[tools], capabilities=[handler]).run("Go.")
    assert await shop.states() == [state]


async def test_resuming_undecided_approves_none_of_the_hosts_own_tools(start):
    own = Tool(lambda: None, name="wipe", requires_approval=True)
    _, _, host = await start([refund(), ("c2", "wipe", {})], own=[own])
    paused = await host.agent.run("Go.", deps=ANA)
    assert list(undecided(paused.output).approvals) == ["c1"]


async def test_a_fork_of_a_conversation_that_read_untrusted_text_is_not_trusted(start):
    shop, _, host = await start([look()], "Here.", [refund()], trusted=True, auto=True)
    history = (await host.agent.run("Look.", deps=ANA)).all_messages()
    fork = await host.agent.run("Go.", deps=ANA, message_history=history, conversation_id="new")
    assert isinstance(fork.output, DeferredToolRequests) and shop.effects == []


async def test_streamed_text_never_holds_a_false_claim(start):
    _, _, host = await start(f"Thanks for waiting. {CLAIM}")
    async with host.agent.run_stream("Go.", deps=ANA) as run:
        texts = [each async for each in run.stream_text(debounce_by=None)]
    assert not [each for each in texts if "refunded $20" in each]
    assert texts[-1] == f"Thanks for waiting.\n{NO_ANSWER}"


async def test_run_stream_pauses_with_a_proposal(start):
    shop, _, host = await start([refund()])
    async with host.agent.run_stream("Go.", deps=ANA) as run:
        requests = await run.get_output()
    assert requests.metadata["c1"]["description"] == "Refund $20 of A-1?"
    assert await shop.states() == ["pending"]
