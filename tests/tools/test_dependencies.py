import asyncio
import threading
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Annotated

import pytest

from recado import Resource, User, anyone, read, write
from tests.tools.bench import ANA, DELIVERIES, Delivery, owns

TENANT = ContextVar("tenant")


@dataclass
class Session:
    user: User | None = None
    steps: list[str] = field(default_factory=list)
    threads: set[int] = field(default_factory=set)

    def step(self, name):
        self.steps.append(name)
        self.threads.add(threading.get_ident())


def factories(made):
    """Every way to write a factory; those that can commit do."""

    def plain(user):
        made.append(Session(user))
        return made[-1]

    async def awaited(user):
        return plain(user)

    def generator(user):
        yield (session := plain(user))
        session.step("commit")

    async def async_generator(user):
        token = TENANT.set(user.tenant)
        yield (session := plain(user))
        TENANT.reset(token)
        session.step("commit")

    return {
        "plain": plain,
        "async": awaited,
        "generator": generator,
        "lambda over a generator": lambda user: generator(user),
        "async generator": async_generator,
        "manager": contextmanager(generator),
        "async manager": asynccontextmanager(async_generator),
    }


def load(session: Session, delivery_id: str) -> Delivery | None:
    session.step("load")
    return DELIVERIES.get(delivery_id)


Stored = Annotated[Delivery, Resource(load, owns)]


def plain_move(delivery: Stored, session: Session):
    session.step("run")


async def async_move(delivery: Stored, session: Session):
    session.step("run")


def check(db: Session):
    db.step("check")


@pytest.mark.parametrize("body", [plain_move, async_move])
@pytest.mark.parametrize("style", factories([]))
async def test_one_instance_spans_a_call_and_approval_gets_a_new_one(start, style, body):
    made, tool = [], write(body, name="move")
    tool.check(check)
    bench = await start(tool, provide={Session: factories(made)[style]})
    assert (await bench.run("move", delivery="D1")).state == "succeeded"
    commit = [] if style in ("plain", "async") else ["commit"]
    assert [each.steps for each in made] == [
        ["load", "check", *commit],
        ["load", "check", "run", *commit],
    ]
    assert [each.user for each in made] == [ANA, ANA]


async def test_a_plain_tool_keeps_to_one_thread_that_has_no_event_loop(start):
    made = []

    class Lazy(dict):
        def __getitem__(self, name):
            made[-1].step("template")
            return name

        def items(self):
            made[-1].step("serialize")
            return super().items()

    @write(done="{result.name}")
    def move(delivery: Stored, session: Session):
        with pytest.raises(RuntimeError):
            asyncio.get_running_loop()
        return Lazy()

    bench = await start(move, provide={Session: factories(made)["manager"]})
    assert (await bench.run("move", delivery="D1")).text == "name"
    assert made[-1].steps[-2:] == ["template", "commit"]
    assert len(made[-1].threads) == 1
    assert threading.get_ident() not in made[-1].threads


async def test_calls_made_together_share_nothing(start):
    made, both = [], threading.Barrier(2, timeout=20)

    @read(allow=anyone)
    def look(session: Session) -> str:
        both.wait()
        return session.user.id

    bench = await start(look, provide={Session: factories(made)["manager"]})
    results = await asyncio.gather(bench.call("look"), bench.call("look", User("ben")))
    assert [each.data for each in results] == ["ana", "ben"]


async def test_a_factory_is_called_only_for_tools_that_need_it(start):
    made = []
    tool = read(lambda: 1, name="one", allow=anyone)
    bench = await start(tool, provide={Session: factories(made)["plain"]})
    assert ((await bench.call("one")).data, made) == (1, [])


async def test_a_factory_may_take_an_earlier_provided_type_or_nothing(start):
    class Repository:
        def __init__(self, session: Session, table="orders"):
            self.session, self.table = session, table

    @read(allow=anyone)
    def look(repository: Repository) -> list:
        return [repository.table, repository.session.steps]

    bench = await start(look, provide={Session: lambda: Session(), Repository: Repository})
    assert (await bench.call("look")).data == ["orders", []]


async def test_an_untyped_loader_gets_a_dependency_by_the_tools_name_for_it(start):
    resource = Resource(lambda session, id: load(session, id), owns)

    @read
    def look(delivery: Annotated[Delivery, resource], session: Session) -> list:
        return session.steps

    bench = await start(look, provide={Session: Session})
    assert (await bench.call("look", delivery="D1")).data == ["load"]


@pytest.mark.parametrize("body", [plain_move, async_move])
async def test_the_commit_comes_before_the_outcome_is_recorded(start, body):
    states, proposals = [], []

    async def session(user):
        yield Session()
        states.extend([(await bench.assistant.proposal(p.id, user=ANA)).state for p in proposals])

    bench = await start(write(body, name="move"), provide={Session: session})
    proposals.append(await bench.propose("move", delivery="D1"))
    assert (await bench.approve(proposals[0])).state == "succeeded"
    assert states == ["executing"]


@pytest.mark.parametrize("body", [plain_move, async_move])
async def test_a_failing_factory_is_unavailable_and_leaves_the_proposal_pending(start, body):
    failures = []

    def session(user):
        if failures:
            raise failures.pop()
        yield Session()

    bench = await start(write(body, name="move"), provide={Session: session})
    failures.append(RuntimeError("no connection"))
    assert (await bench.call("move", delivery="D1")).status == "unavailable"
    proposal = await bench.propose("move", delivery="D1")
    failures.append(RuntimeError("no connection"))
    await bench.assistant.approve(proposal.id, user=ANA)
    assert (await bench.assistant.proposal(proposal.id, user=ANA)).state == "pending"
    assert (await bench.approve(proposal)).state == "succeeded"


class Duplicate(Exception): ...


@pytest.mark.parametrize("awaited", [False, True])
@pytest.mark.parametrize("body", [plain_move, async_move])
@pytest.mark.parametrize(("error", "state"), [(RuntimeError, "uncertain"), (Duplicate, "failed")])
async def test_a_failing_commit_is_never_a_success(start, awaited, body, error, state):
    @contextmanager
    def plain(user):
        yield (session := Session())
        if "run" in session.steps:
            raise error

    async def later(user):
        with plain(user) as session:
            yield session

    tool = write(body, name="move", refuses={Duplicate: "It exists."})
    bench = await start(tool, provide={Session: later if awaited else plain})
    assert (await bench.run("move", delivery="D1")).state == state


@pytest.mark.parametrize("awaited", [False, True])
async def test_a_factory_sees_the_failure_and_cannot_swallow_it(start, awaited):
    seen = []

    @contextmanager
    def plain(user):
        try:
            yield Session()
        except ZeroDivisionError:
            seen.append("rollback")

    async def later(user):
        with plain(user) as session:
            yield session

    @write(allow=anyone)
    def divide(session: Session):
        return 1 / 0

    bench = await start(divide, provide={Session: later if awaited else plain})
    assert ((await bench.run("divide")).state, seen) == ("uncertain", ["rollback"])
