import asyncio
import contextvars
import inspect
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from recado import Assistant, ConfigError, NotFound, Reply, StoreError, Text, User, anyone, write
from recado.assistant import SyncAssistant
from recado.testing import call
from tests.examples.processes import PATIENCE, python

ANA = User("ana")


@pytest.fixture
def pool():
    with ThreadPoolExecutor(8) as pool:
        yield pool


def loops():
    return [each for each in threading.enumerate() if each.name == "recado-sync"]


def stalling(started):
    """A step at which the model never answers."""

    async def step(request):
        started.set()
        await asyncio.Event().wait()

    return step


def test_every_method_of_the_assistant_has_a_blocking_twin():
    methods = {name for name, _ in inspect.getmembers(Assistant, inspect.isfunction)}
    public = {name for name in methods if not name.startswith("_")}
    assert public <= {*dir(SyncAssistant), "without_model", "guest", "but"}


def test_threads_share_one_loop_and_their_turns_overlap(model, store, pool):
    everyone = asyncio.Barrier(8)

    async def echo(request):
        await everyone.wait()
        return request.messages[-1].said

    model.then(*[echo] * 8)
    sync, before, names = Assistant(model, store=store).sync, loops(), list("abcdefgh")
    try:
        replies = pool.map(lambda name: sync.ask(name, user=User(name)), names)
        assert [reply.text for reply in replies] == names
        assert len(loops()) == len(before) + 1
    finally:
        sync.close()
    assert loops() == before


def test_errors_reach_the_calling_thread(model, store):
    with Assistant(model, store=store).sync as sync, pytest.raises(NotFound):
        sync.approve("missing", user=ANA)


def test_a_failure_to_open_leaves_no_thread_and_can_be_tried_again(model, tmp_path):
    sync, before = Assistant(model, store=f"sqlite:///{tmp_path}/later/r.db").sync, loops()
    with pytest.raises(StoreError):
        sync.proposals(user=ANA)
    assert loops() == before
    (tmp_path / "later").mkdir()
    with sync:
        assert sync.proposals(user=ANA) == []


def test_a_stream_yields_text_and_then_the_reply(model, store):
    model.then("Hello. How can I help?")
    with Assistant(model, store=store).sync as sync:
        *events, reply = sync.stream("Hi", user=ANA)
    assert isinstance(reply, Reply)
    assert "".join(each.text for each in events if isinstance(each, Text)) == reply.text


def test_leaving_a_stream_frees_the_conversation(model, store):
    stalled = threading.Event()
    model.then("Hello.", call("missing"), stalling(stalled), "Still here.")
    with Assistant(model, store=store).sync as sync:
        conversation = sync.ask("Hi", user=ANA).conversation
        events = sync.stream("Look it up", conversation, user=ANA)
        next(events)
        assert stalled.wait(PATIENCE)
        events.close()
        assert sync.ask("Hello?", conversation, user=ANA).text == "Still here."


def test_a_stream_that_outlives_closing_raises(model, store):
    model.then(call("missing"), stalling(threading.Event()))
    with Assistant(model, store=store).sync as sync:
        events = sync.stream("Look it up", user=ANA)
        next(events)
    with pytest.raises(StoreError, match="closed"):
        list(events)


def test_closing_twice_is_harmless_and_the_next_use_opens_again(model, store):
    model.then("Hello.")
    with Assistant(model, store=store).sync as sync:
        conversation = sync.ask("Hi", user=ANA).conversation
        sync.close()
        sync.close()
        assert [line.text for line in sync.history(conversation, user=ANA)] == ["Hi", "Hello."]


def test_closing_does_not_leave_another_thread_waiting(model, store, pool):
    stalled = threading.Event()
    model.then(stalling(stalled))
    with Assistant(model, store=store).sync as sync:
        turn = pool.submit(sync.ask, "Hi", user=ANA)
        assert stalled.wait(PATIENCE)
    assert turn.result(PATIENCE).stop_reason == "closed"


def test_closing_lets_a_claimed_effect_finish(model, store, pool):
    started, release = threading.Event(), threading.Event()

    @write(allow=anyone)
    def pay() -> None:
        started.set()
        release.wait(PATIENCE)

    with Assistant(model, tools=[pay], store=store).sync as sync:
        [proposal] = sync.call("pay", user=ANA).proposals
        pool.submit(sync.approve, proposal.id, user=ANA)
        assert started.wait(PATIENCE)
        closing = pool.submit(sync.close)
        with pytest.raises(TimeoutError):
            closing.result(0.1)
        release.set()
        closing.result(PATIENCE)
        assert sync.proposal(proposal.id, user=ANA).state == "succeeded"


def test_tools_see_their_callers_context_and_recovery_sees_nobodys(model, store):
    request, seen, recovered = (
        contextvars.ContextVar("request", default=None),
        [],
        threading.Event(),
    )

    @write(allow=anyone, auto=True)
    def pay() -> None:
        seen.append(request.get())
        raise ConnectionError

    @pay.reconcile
    def find_payment() -> bool:
        seen.append(request.get())
        recovered.set()
        return True

    request.set("the first request")
    with Assistant(model, tools=[pay], store=store).sync as sync:
        sync.call("pay", user=ANA)
        assert recovered.wait(PATIENCE)
    assert seen == ["the first request", None]


async def test_an_assistant_that_is_open_on_a_loop_serves_other_threads_only(model, store):
    model.then("Hello.")
    async with Assistant(model, store=store) as assistant:
        assert (await asyncio.to_thread(assistant.sync.ask, "Hi", user=ANA)).text == "Hello."
        with pytest.raises(ConfigError, match="Await it"):
            assistant.sync.ask("Hi", user=ANA)


FORKS = """
import os, sys
from recado import Assistant, User
from recado.models import OpenAIChat

sync, ana = Assistant(OpenAIChat("scripted", base_url=sys.argv[1])).sync, User("ana")
conversation = sync.ask("before", user=ana).conversation
if (child := os.fork()) == 0:
    sync.ask("child", conversation, user=ana)
    sys.exit()
assert os.waitpid(child, 0)[1] == 0
sync.ask("after", conversation, user=ana)
print(*(line.text for line in sync.history(conversation, user=ana) if line.role == "user"))
"""


def test_parent_and_child_both_go_on_after_a_fork_and_exit_cleanly(remote_model, tmp_path):
    quiet = "ignore:This process:DeprecationWarning"  # Python 3.12 warns of forking with threads.
    done = python("-W", quiet, "-c", FORKS, remote_model.url, cwd=tmp_path)
    assert (done.stdout, done.stderr) == ("before child after\n", "")
