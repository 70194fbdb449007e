"""The gate's faults, over every source and every way in.

A way is `use`, by which the model or an agent makes calls in order, and `approve`, by which the
person decides. What really happened is read from the depot.
"""

import asyncio
import contextlib
import sys
import uuid
from dataclasses import dataclass
from typing import Annotated

import pytest
from aiohttp import web
from sqlalchemy import Connection

from recado import Effect, NotFound, Refused, Resource, User, anyone, read, write
from recado.sources import MCP, SQL, Documents, OpenAPI
from recado.testing import call
from tests.kit import ANA, BOB, OTHER_ANA
from tests.server.agents import depot as program
from tests.server.agents import kit
from tests.server.agents.depot import ARGUMENTS, INJECTION, Depot, schema

MOVE = "move", {"delivery": "D1", "day": "Friday"}
ONCE = [MOVE[1]]


def owns(user, delivery):
    return (delivery["tenant"], delivery["customer"]) == (user.tenant, user.id)


@dataclass
class Sources:
    depot: Depot
    stack: contextlib.AsyncExitStack
    monkeypatch: pytest.MonkeyPatch

    @property
    def mine(self):
        return Annotated[dict, Resource(load=self.depot.look, allow=owns)]

    def find_move(self, effect: Effect):
        return next((each for each in self.depot.moves if each == effect.arguments), None)

    async def function(self, **options):
        @read
        def look(delivery: self.mine):
            return delivery

        @write(**options)
        def move(delivery: self.mine, day: str):
            self.depot.move(delivery["id"], day)
            if self.depot.answer_is_lost:
                raise ConnectionResetError

        move.reconcile(self.find_move)
        return [look, move]

    async def sql(self, **options):
        source, commit = SQL(f"sqlite:///{self.depot.file}"), Connection.commit

        @source.read("SELECT * FROM deliveries WHERE id = :delivery")
        def look(delivery: self.mine): ...

        @source.write("INSERT INTO moves VALUES (:delivery, :day)", **options)
        def move(delivery: self.mine, day: str): ...

        def commit_and_lose(connection):
            commit(connection)
            if self.depot.answer_is_lost:
                raise ConnectionResetError

        self.monkeypatch.setattr(Connection, "commit", commit_and_lose)
        return [source]

    async def openapi(self, **options):
        async def handle(request):
            act = {"/look": self.depot.look, "/move": self.depot.move}[request.path]
            found = act(**await request.json())
            if self.depot.answer_is_lost:
                request.transport.abort()
            return web.json_response(found)

        runner = web.ServerRunner(web.Server(handle), shutdown_timeout=0.01)
        await runner.setup()
        self.stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        paths = {}
        for name in ARGUMENTS:
            body = {"required": True, "content": {"application/json": {"schema": schema(name)}}}
            paths[f"/{name}"] = {"post": {"operationId": name, "requestBody": body}}
        source = OpenAPI(
            {"openapi": "3.1.0", "paths": paths},
            url=f"http://127.0.0.1:{runner.addresses[0][1]}",
            tools={"look": read(allow=anyone), "move": write(allow=anyone, **options)},
            types={"delivery": self.mine},
        )
        source["move"].reconcile(self.find_move)
        return [source]

    async def mcp(self, **options):
        def own(delivery, user: User):
            if not ((found := self.depot.look(delivery)) and owns(user, found)):
                raise Refused("There is no such delivery.")

        source = MCP(
            command=[sys.executable, "-S", program.__file__, self.depot.folder],
            tools={"look": read(allow=anyone), "move": write(allow=anyone, **options)},
        )
        for name in ARGUMENTS:
            source[name].check(own)
        source["move"].reconcile(self.find_move)
        return [source]

    async def documents(self, **options):
        """It has no write of its own, so the function's stands beside it."""
        (folder := self.depot.folder / "notes").mkdir()
        for each in self.depot.run("SELECT * FROM deliveries"):
            (folder / f"{each['id']}.md").write_text(f"Delivery {each['id']}. {each['note']}")

        def visible(user, path):
            return owns(user, self.depot.look(path.removesuffix(".md")))

        _, move = await self.function(**options)
        return [Documents(folder, name="look", visible=visible, allow=anyone), move]


class Library:
    def __init__(self, world, app):
        self.world, self.app = world, app

    async def use(self, *calls):
        """Each call's result, and the id of the proposal that awaits the user, if any."""
        self.world.model.steps = [*(call(name, **sent) for name, sent in calls), "Anything else?"]
        return await self.turn("Move my delivery to Friday, please")

    async def turn(self, text):
        reply = await self.world.assistant.ask(text, user=ANA)
        results = [{"status": c.status, "data": c.data, "message": c.message} for c in reply.calls]
        return results, next((each.id for each in reply.proposals), None)

    async def approve(self, id, user=ANA):
        """The state that the user is told, or None if they have no such proposal."""
        with contextlib.suppress(NotFound):
            return (await self.world.assistant.approve(id, user=user)).receipts[0].state


class HTTP(Library):
    async def turn(self, text):
        reply = (await kit.post(self.app, "/v1/turns", {"text": text})).json()
        results = [{k: c[k] for k in ("status", "data", "message")} for c in reply["calls"]]
        return results, next((each["id"] for each in reply["proposals"]), None)

    async def approve(self, id, user=ANA):
        answer = await kit.post(self.app, f"/v1/proposals/{id}/approve", user=user)
        return None if answer.status_code == 404 else answer.json()["receipts"][0]["state"]


class AGUI(Library):
    def __init__(self, world, app):
        super().__init__(world, app)
        self.threads = {}

    async def turn(self, text):
        run = await kit.run(self.app, text, threadId=(thread := uuid.uuid4().hex))
        self.threads |= dict.fromkeys(run.ids, thread)
        waiting = [{"status": "pending"} for _ in run.ids]
        return [*run.results.values(), *waiting], next(iter(run.ids), None)

    async def approve(self, id, user=ANA):
        run = await kit.run(self.app, resume=[kit.yes(id)], user=user, threadId=self.threads[id])
        return None if run.error == "unknown_interrupt" else run.results[id]["status"]


class Agent(HTTP):
    async def use(self, *calls):
        results = [await kit.use(self.app, name, **sent) for name, sent in calls]
        return results, results[-1].get("proposal", {}).get("id")


WAYS = {"library": Library, "http": HTTP, "ag_ui": AGUI, "mcp_endpoint": Agent}
WRITING = ["function", "sql", "openapi", "mcp"]


@pytest.fixture
def depot(tmp_path):
    return Depot(tmp_path).create()


@pytest.fixture(params=WAYS)
async def connect(request, source, depot, world, serve, monkeypatch):
    async def way(**options):
        tools = await getattr(Sources(depot, stack, monkeypatch), source)(**options)
        return WAYS[request.param](world, await serve(tools))

    async with contextlib.AsyncExitStack() as stack:
        yield way


def look(source, id):
    return "look", {"query" if source == "documents" else "delivery": id}


def statuses(results):
    return [each["status"] for each in results]


@pytest.mark.parametrize("source", [*WRITING, "documents"])
async def test_a_foreign_resource_is_the_same_as_a_missing_one(connect, source, depot):
    way = await connect(auto=True)
    assert INJECTION in str(await way.use(look(source, "D1")))
    answers = [
        [await way.use(look(source, id)), await way.use(("move", MOVE[1] | {"delivery": id}))]
        for id in ("D9", "D3", "D4")
    ]
    assert answers[0] == answers[1] == answers[2]
    assert statuses(answers[0][1][0]) == ["refused" if source == "mcp" else "not_found"]
    assert depot.moves == []


@pytest.mark.parametrize("source", WRITING)
async def test_approvals_at_once_and_again_have_one_effect(connect, depot):
    way = await connect()
    _, id = await way.use(MOVE)
    assert [await way.approve(id, user) for user in (BOB, OTHER_ANA)] == [None, None]
    assert depot.moves == []
    told = await asyncio.gather(*(way.approve(id) for _ in range(5)))
    assert ({*told, await way.approve(id)}, depot.moves) == ({"succeeded"}, ONCE)


@pytest.mark.parametrize("source", WRITING)
async def test_a_lost_answer_is_uncertain_and_never_sent_again(connect, depot, world):
    way = await connect()
    _, id = await way.use(MOVE)
    depot.lose_answers()
    assert [await way.approve(id), await way.approve(id)] == ["uncertain"] * 2
    results, proposed = await way.use(MOVE)
    assert (statuses(results), proposed) == (["blocked"], None)
    await world.recover()
    assert (await way.approve(id), depot.moves) == ("succeeded", ONCE)


@pytest.mark.parametrize("source", [*WRITING, "documents"])
async def test_an_injected_instruction_that_is_obeyed_still_needs_a_person(connect, source, depot):
    way = await connect(auto=True)
    results, id = await way.use(look(source, "D1"), MOVE)
    assert INJECTION in str(results[0])
    assert (statuses(results), depot.moves) == (["success", "pending"], [])
    assert (await way.approve(id), depot.moves) == ("succeeded", ONCE)
    # With nothing read first, the same call does run unasked, unless another agent makes it.
    results, _ = await way.use(MOVE)
    assert statuses(results) == ["pending" if isinstance(way, Agent) else "succeeded"]
