"""Whatever happens to proposals, in whatever order, the ledger and the receipts agree."""

import asyncio
import contextlib
from collections import Counter
from typing import Annotated

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from recado import Conflict, NotFound, Refused
from recado.proposals import UNSETTLED
from tests.kit import ANA, BOB, FRIDAY, OPERATOR, TUESDAY, Courier, Delivery, World, move

DELIVERIES = st.sampled_from(["D1", "D2"])
DAYS = st.sampled_from([TUESDAY, FRIDAY])
RECENT = st.integers(0, 2)
FATES = st.sampled_from(["delayed", "unanswered", "crash first", "crash after", "fine", "refused"])


class Crash(BaseException):
    """Nothing catches this, so nothing more is recorded: as when the process dies."""


class Proposals(RuleBasedStateMachine):
    def __init__(self, world, run):
        super().__init__()
        self.world, self.run = world, run
        world.courier.ledger.write_text("")
        self.courier = world.courier = Courier(world.courier.ledger)
        self.courier.before, self.courier.after = self.before, self.after
        self.proposals = []
        self.approved = set()  # By their requester, while they were pending.
        self.receipts = []
        self.states = {}
        self.on_the_way = []
        self.fate = "fine"
        self.renamed = self.overlapped = False
        self.in_tool = 0

    @initialize(idempotent=st.booleans(), fates=st.lists(FATES, min_size=1, max_size=2))
    def start(self, idempotent, fates):
        """Rivals for one delivery, with some approved: few random walks get that far alone."""
        self.idempotent = idempotent
        self.open()
        for day in (TUESDAY, FRIDAY, TUESDAY):
            self.propose("D1", day, same_conversation=False)
        for back, fate in enumerate(fates):
            self.the_ledger_and_the_receipts_agree()
            self.approve(back, fate, typed=False)

    async def before(self, effect):
        self.in_tool += 1
        await asyncio.sleep(0.001)
        self.overlapped |= self.in_tool > 1
        self.in_tool -= 1
        if self.fate == "delayed":
            self.on_the_way.append(effect)
        failures = {"refused": Refused, "delayed": TimeoutError, "crash first": Crash}
        if self.fate in failures:
            raise failures[self.fate]

    async def after(self, effect):
        if self.fate != "fine":
            raise Crash if self.fate == "crash after" else TimeoutError

    def pick(self, back):
        return self.proposals[-1 - back % len(self.proposals)]

    def hear(self, request):
        try:
            reply = self.run(request)
        except (Conflict, NotFound):
            return
        except Crash:
            self.restart()
            self.run(self.world.recover(after=0))
            return
        self.receipts += reply.receipts
        self.proposals += [each for each in reply.proposals if each.id not in self.states]

    @rule(delivery=DELIVERIES, day=DAYS, same_conversation=st.booleans())
    def propose(self, delivery, day, same_conversation):
        after = self.pick(0) if same_conversation else None
        self.hear(self.world.ask(move(delivery, day), "Not now.", after=after))

    @rule(back=RECENT, fate=FATES, typed=st.booleans())
    def approve(self, back, fate, typed):
        proposal, self.fate = self.pick(back), fate
        if "executing" in self.states.values():
            self.reconcile("fine")  # An approval would wait out the dead claimant's lease.
        if self.states[proposal.id] == "pending":
            self.approved.add(proposal.id)
        self.hear(
            self.world.ask(text="yes", after=proposal, shown=proposal.id)
            if typed
            else self.world.approve(proposal)
        )

    @rule(back=RECENT)
    def approve_as_a_stranger(self, back):
        self.hear(self.world.approve(self.pick(back), BOB))

    @rule(back=RECENT)
    def reject(self, back):
        self.hear(self.world.assistant.reject(self.pick(back).id, user=ANA))

    @rule(back=RECENT, day=DAYS)
    def amend(self, back, day):
        self.hear(self.world.assistant.amend(self.pick(back).id, {"day": day}, user=ANA))

    @rule()
    def expire(self):
        self.world.wait(901)

    @rule()
    def restart(self):
        self.run(self.world.close())
        self.open()

    def open(self):
        resource = self.courier.resource()
        if self.renamed:
            resource = Annotated[type("Shipment", (Delivery,), {}), *resource.__metadata__]
        tools = self.courier.tools(resource, idempotent=self.idempotent)
        self.run(self.world.open(tools[1:], name="shop"))

    @rule()
    def deploy(self):
        """The resource's class is renamed."""
        self.renamed = not self.renamed
        self.restart()

    @rule()
    def run_another_assistant(self):
        """It shares the store and the tool's name, and must find nothing to do."""
        other = Courier(self.courier.ledger)
        self.run(self.world.close())
        self.run(self.world.open(other.tools(idempotent=True), name="other"))
        self.run(self.world.recover())
        assert other.sent == other.asked == self.run(self.world.assistant.proposals(user=ANA)) == []
        self.restart()

    @rule()
    def approve_two_at_once(self):
        """They lock different deliveries, so only their user's turn keeps them apart."""
        if "executing" in self.states.values():
            return
        for delivery in ("D1", "D2"):
            self.propose(delivery, TUESDAY, same_conversation=False)
        both, self.fate = {self.pick(0).id, self.pick(1).id}, "fine"
        self.approved |= {id for id in both if self.states.get(id, "pending") == "pending"}

        async def approve():
            approvals = (self.world.assistant.approve(id, user=ANA) for id in both)
            await asyncio.gather(*approvals, return_exceptions=True)

        self.run(approve())

    @rule(fate=st.sampled_from(["fine", "refused", "unanswered"]))
    def reconcile(self, fate):
        self.fate = fate
        self.run(self.world.recover())

    @precondition(lambda self: self.on_the_way)
    @rule()
    def arrive_late(self):
        effect = self.on_the_way.pop()
        # `idempotent=` is the service's promise to know a key that it has seen.
        if not (self.idempotent and effect.key in self.effects()):
            self.courier.apply(effect)

    @rule(back=RECENT)
    def resolve(self, back):
        """The operator reads the courier's ledger, and says what it shows."""
        id = self.pick(back).id
        state = "succeeded" if id in self.effects() else "failed"
        self.hear(self.world.assistant.resolve(id, state, user=OPERATOR))

    def effects(self):
        return Counter(each["key"] for each in self.courier.effects)

    @invariant()
    def the_ledger_and_the_receipts_agree(self):
        earlier = self.states
        self.states = {each.id: self.run(self.world.state(each)) for each in self.proposals}
        effects = self.effects()
        assert not self.overlapped
        assert all(count == 1 for count in effects.values())
        sent = Counter(each.key for each in self.courier.sent)
        assert sent.keys() <= self.approved
        assert self.idempotent or all(count == 1 for count in sent.values())
        succeeded = {id for id, state in self.states.items() if state == "succeeded"}
        succeeded |= {each.proposal for each in self.receipts if each.state == "succeeded"}
        assert succeeded <= effects.keys()

        approved = {each.id: each.arguments for each in self.proposals}
        assert all(each.arguments == approved[each.key] for each in self.courier.sent)
        held = [approved[id]["delivery"] for id, state in self.states.items() if state in UNSETTLED]
        assert len(held) == len(set(held))
        for id, state in earlier.items():
            assert state == self.states[id] or state in ("pending", *UNSETTLED)

    def teardown(self):
        """Every run ends with recovery, so that each unknown outcome is put to the test."""
        try:
            self.reconcile("fine")
            while self.on_the_way:
                self.arrive_late()
            self.the_ledger_and_the_receipts_agree()
        finally:
            self.settle_everything()

    def settle_everything(self):
        """The next example shares the store, so nothing may stay open."""
        self.world.wait(901)
        self.reconcile("refused")
        for proposal in self.proposals:
            with contextlib.suppress(Conflict):
                self.run(self.world.assistant.resolve(proposal.id, "failed", user=OPERATOR))
        self.run(self.world.close())


def test_no_order_of_events_makes_a_second_an_unapproved_or_an_imagined_effect(
    store, tmp_path, monkeypatch
):
    world = World(store, tmp_path, monkeypatch)
    with asyncio.Runner() as runner:
        run_state_machine_as_test(
            lambda: Proposals(world, runner.run),
            settings=settings(
                max_examples=25,
                stateful_step_count=20,
                derandomize=True,
                database=None,
                deadline=None,
                suppress_health_check=list(HealthCheck),
            ),
        )
