"""A courier that does whatever it is told and writes it down, and a store with a movable clock."""

import asyncio
import json
import time
from dataclasses import dataclass, replace
from datetime import date
from typing import Annotated

from recado import Actions, Assistant, Day, Effect, Resource, User, read, write
from recado.actions.recovery import Recovery
from recado.errors import StoreError
from recado.store import store_for
from recado.testing import Scripted, call

ANA = User("ana", tenant="north", scopes=["move"])
BOB = User("bob", tenant="north")
BOSS = User("boss", tenant="north", scopes=["supervise"])
OPERATOR = User("olga", tenant="north", scopes=["recado:operate"])
# The same ids and scopes in another tenant.
OTHER_ANA, OTHER_BOSS, OTHER_OPERATOR = (replace(u, tenant="south") for u in (ANA, BOSS, OPERATOR))

TUESDAY, FRIDAY = "2031-03-04", "2031-03-07"
SECRET = "hunter2-s3cret"
PATIENCE = 60
LEASE = 33  # Past the default timeout and its grace.


@dataclass
class Delivery:
    id: str
    item: str
    customer: str = "ana"
    tenant: str = "north"
    day: date = date(2031, 3, 3)
    version: int = 1
    note: str = ""


def move(delivery="D1", day=TUESDAY):
    return call("reschedule", delivery=delivery, day=day)


def look(delivery="D1"):
    return call("get_delivery", delivery=delivery)


def supervisors(user, proposal):
    return "supervise" in user.scopes


def states(reply):
    return [receipt.state for receipt in reply.receipts]


def statuses(reply):
    return [each.status for each in reply.calls]


def raising(error):
    async def fail(*_):
        raise error

    return fail


class Pause:
    """Stops whoever awaits it until `release`."""

    def __init__(self, then=None):
        self._then, self._reached, self._released = then, asyncio.Event(), asyncio.Event()

    async def __call__(self, *_):
        self._reached.set()
        await self._released.wait()
        return self._then

    async def reached(self):
        await asyncio.wait_for(self._reached.wait(), PATIENCE)

    def release(self):
        self._released.set()


async def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := await v if asyncio.iscoroutine(v := condition()) else v):
        assert time.monotonic() < deadline, "It never happened."
        await asyncio.sleep(0.01)
    return value


def assert_valid_history(request):
    """Each call has exactly one result, before anything else is said."""
    waiting = set()
    for message in request.messages:
        if message.role == "tool":
            assert message.answers in waiting
            waiting.remove(message.answers)
        else:
            assert not waiting
            waiting = {each.id for each in message.calls}
    assert not waiting


class Courier:
    """It checks no key, version or owner, and a move leaves the delivery as it was: whatever
    prevents a second effect is Recado's doing. The ledger is a file, which processes share."""

    def __init__(self, ledger):
        self.ledger = ledger
        ledger.touch()
        self.deliveries = {
            "D1": Delivery("D1", "chair"),
            "D2": Delivery("D2", "lamp"),
            "D3": Delivery("D3", "sofa", customer="bob"),
            "D4": Delivery("D4", "desk", tenant="south"),
        }
        self.sent = []  # Every start of the tool's body.
        self.asked = []  # Every reconciling look.
        # Async functions that a test sets. What `before` or `lookup` returns is the answer.
        self.loading = self.checking = self.before = self.after = self.lookup = None

    @property
    def effects(self):
        return [json.loads(line) for line in self.ledger.read_text().splitlines()]

    def apply(self, effect):
        with self.ledger.open("a") as ledger:
            ledger.write(json.dumps({"key": effect.key, **effect.arguments}) + "\n")
        return {"day": effect.arguments["day"]}

    def resource(self, **options):
        async def load(id: str) -> Delivery | None:
            found = self.deliveries.get(id)
            snapshot = found and replace(found)
            if self.loading:
                await self.loading()
            return snapshot

        defaults = {
            "load": load,
            "allow": lambda user, each: (each.tenant, each.customer) == (user.tenant, user.id),
            "version": lambda each: each.version,
        }
        return Annotated[Delivery, Resource(**defaults | options)]

    def tools(self, resource=None, **options):
        mine = resource or self.resource()
        wording = {"confirm": "Move {delivery.item} to {day}?", "done": "Moved to {day}."}

        @read
        async def get_delivery(delivery: mine) -> Delivery:
            """Look up a delivery."""
            return delivery

        @write(**wording | options)
        async def reschedule(delivery: mine, day: Day, effect: Effect):
            """Move a delivery to another day."""
            self.sent.append(effect)
            if self.before and (answer := await self.before(effect)):
                return answer
            result = self.apply(effect)
            if self.after:
                await self.after(effect)
            return result

        @reschedule.check
        async def check():
            if self.checking:
                await self.checking()

        @reschedule.reconcile
        async def find_move(effect: Effect):
            self.asked.append(effect)
            if self.lookup:
                return await self.lookup(effect)
            return next(({"day": e["day"]} for e in self.effects if e["key"] == effect.key), None)

        return [get_delivery, reschedule]


class Conditions:
    """What every store in this process is subjected to."""

    def __init__(self):
        self.ahead = 0.0  # Seconds added to the database's clock.
        self.down = False
        self.transactions = 0
        self.before_commit = None  # Called inside each writing transaction, with its result.

    def store_for(self, *where):
        return _Subjected(store_for(*where), self)


class _Subjected:
    def __init__(self, store, conditions):
        self._store, self._conditions = store, conditions
        self.open, self.close, self.scrub = store.open, store.close, store.scrub

    def read(self, work):
        return self._store.read(lambda tx: self._run(work, tx))

    def write(self, work, **options):
        def run(tx):
            result = self._run(work, tx)
            if hook := self._conditions.before_commit:
                hook(result)
            return result

        return self._store.write(run, **options)

    def _run(self, work, tx):
        if self._conditions.down:
            raise StoreError("The store is down.")
        self._conditions.transactions += 1
        tx.now += self._conditions.ahead
        return work(tx)


class World:
    """Assistants on one store and one courier. Recovery runs only when a test calls `recover`."""

    def __init__(self, store, folder, monkeypatch):
        self.store = store
        self.folder = folder
        self.courier = Courier(folder / "ledger.jsonl")
        self.conditions = Conditions()
        self.model = Scripted()
        self.recovers_by_itself = False
        self.runtimes = []
        self._opened = []
        monkeypatch.setattr("recado.api.store_for", self.conditions.store_for)
        monkeypatch.setattr("recado.api.Recovery", self._recovery)
        monkeypatch.setattr("recado.actions.background.TICK_SECONDS", 0.05)

    def _recovery(self, runtime):
        self.runtimes.append(runtime)
        recovery = Recovery(runtime)
        if not self.recovers_by_itself:
            recovery.sweep = lambda: asyncio.sleep(0)
        return recovery

    async def open(self, tools=None, *, model=None, tool=None, **options):
        """`tool` holds options for `reschedule`. The methods below use the latest assistant."""
        tools = self.courier.tools(**tool or {}) if tools is None else tools
        self.assistant = Assistant(model or self.model, tools=tools, store=self.store, **options)
        self._opened.append(await self.assistant.__aenter__())
        return self.assistant

    async def open_actions(self, tools=None, *, tool=None, **options):
        """The same with no model. The methods below that need none use it."""
        tools = self.courier.tools(**tool or {}) if tools is None else tools
        self.assistant = Actions(tools=tools, store=self.store, **options)
        self._opened.append(await self.assistant.__aenter__())
        return self.assistant

    async def close(self):
        while self._opened:
            await self._opened.pop().__aexit__()

    async def ask(self, *steps, text="move it", after=None, user=ANA, **options):
        """A message, in the conversation of `after`, that the model answers with `steps`."""
        self.model.steps = list(steps)
        return await self.assistant.ask(text, after and after.conversation, user=user, **options)

    async def propose(self, delivery="D1", day=TUESDAY):
        [proposal] = (await self.ask(move(delivery, day))).proposals
        return proposal

    async def approve(self, proposal, user=ANA):
        return await self.assistant.approve(proposal.id, user=user)

    async def state(self, proposal):
        return (await self.assistant.proposal(proposal.id, user=ANA)).state

    async def reaches(self, proposal, state):
        async def reached():
            return await self.state(proposal) == state

        await until(reached)

    async def uncertain(self, *, applied):
        """A proposal whose request, or else only whose answer, was lost."""
        proposal, moment = await self.propose(), "after" if applied else "before"
        setattr(self.courier, moment, raising(ConnectionResetError(SECRET)))
        assert states(await self.approve(proposal)) == ["uncertain"]
        setattr(self.courier, moment, None)
        return proposal

    async def events(self, proposal):
        trail = await self.assistant.audit(user=OPERATOR, proposal=proposal.id)
        return [each.event for each in trail]

    def wait(self, seconds):
        self.conditions.ahead += seconds

    async def recover(self, after=61):
        """Let time pass, and have the latest assistant do one whole round of recovery."""
        self.wait(after)
        runtime = self.runtimes[-1]
        earlier = set(runtime.background.tasks)
        await Recovery(runtime).sweep()
        await asyncio.gather(*runtime.background.tasks - earlier)
