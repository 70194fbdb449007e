import contextlib
import gc

import pytest
from agents import RunContextWrapper, Runner

from recado import Actions, ConfigError, anyone, read
from recado.adapters import openai_agents
from recado.tools.source import Source
from tests.adapters.shop import ANA, CLAIM, refund


@pytest.fixture
def kind():
    return "on_openai_agents:Host"


async def decided(host, verb, **options):
    """With no serializing in between."""
    state = (await Runner.run(host.agent, "Go.", context=ANA)).to_state()
    getattr(state, verb)(*state.get_interruptions(), **options)
    return await Runner.run(host.agent, state)


def test_the_runs_context_is_never_left_to_the_model():
    @read(allow=anyone)
    def orders(ctx: RunContextWrapper[str]) -> None: ...

    with pytest.raises(ConfigError, match="doesn't fill 'ctx'"):
        Actions(tools=[orders], store="sqlite:///:memory:")


async def test_always_approve_covers_only_the_call_that_was_shown(start):
    shop, script, host = await start([refund()], [refund(90, id="c2")])
    await decided(host, "approve", always_approve=True)
    assert (shop.effects, script.told("c2")["status"]) == ([("A-1", 20)], "pending")


@pytest.mark.parametrize("always", [False, True])
async def test_a_rejection_touches_no_other_thread_and_no_earlier_write(start, always):
    shop, _, host = await start([refund(1, id="a")], "Fine.", [refund(2, id="b")], [refund()])
    await decided(host, "approve")
    host.thread = "other"
    await host.ask()
    host.thread = "t-1"
    await decided(host, "reject", always_reject=always)
    assert await shop.states() == ["succeeded", "pending", "rejected"]


async def test_the_review_sees_the_runs_calls_without_the_hooks(start):
    _, _, host = await start([refund()], CLAIM)
    host.agent.hooks = None
    assert (await decided(host, "approve")).final_output == CLAIM


async def test_arguments_that_are_no_json_are_explained_to_the_model(start):
    _, script, host = await start([("c1", "get_order", '{"order": ')])
    await host.ask()
    assert script.told()["status"] == "invalid_arguments"


async def test_a_rule_is_not_asked_again_for_each_tool(start):
    asked = []

    @read(allow=lambda user: not asked.append(user))
    async def hours() -> str: ...

    _, _, host = await start(more=[hours])
    host.agent.output_guardrails = []
    await host.ask()
    assert asked == [ANA, ANA]  # The host lists them before the model's call, and again after it.


async def test_runs_that_are_over_do_not_pile_up(start):
    _, _, host = await start()
    before = set(openai_agents._runs)
    for _ in range(8):
        await host.ask()
    gc.collect()
    assert len(set(openai_agents._runs) - before) <= 1  # The host holds on to its last.


async def test_a_source_that_has_to_connect_is_listed_once_it_is_open(migrated):
    class Remote(Source):
        @contextlib.asynccontextmanager
        async def opened(self):
            @read(allow=anyone)
            async def hours() -> str: ...

            yield [hours]

    actions = Actions(tools=[Remote()], store=migrated)
    with pytest.raises(ConfigError, match="inside `async with actions:`"):
        openai_agents.tools(actions, user=lambda _: ANA)
    async with actions:
        assert [each.name for each in openai_agents.tools(actions, user=lambda _: ANA)] == ["hours"]
