"""Drills in which the right call meets a race, a lost answer or a crash."""

import asyncio

from recado.proposals import UNSETTLED, Outcome, Proposal, State
from recado.testing.harness import DrillFailed, Harness, NotApplicable
from recado.testing.rehearsal import result_of

APPROVALS = 20
LOCKED_SECONDS = 1.0  # A change that takes longer is taken to be waiting for the tool's lock.
_COUNT_HINT = "Does effects= count this write?"


async def sample(harness: Harness) -> None:
    """With nothing going wrong, a write makes one effect and a read makes none."""
    for proposal in (await harness.admitted()).proposals:
        await _require_once(
            harness, proposal, await harness.approve(proposal), "after one approval"
        )


async def double_approval(harness: Harness) -> None:
    proposal = await harness.propose()
    await asyncio.gather(*(harness.approve(proposal) for _ in range(APPROVALS)))
    await _require_once(harness, proposal, await harness.approve(proposal), "after many approvals")


async def _require_once(harness: Harness, proposal: Proposal, state: State, when: str) -> None:
    state = await harness.settle(proposal) if state == "running" else state
    if state != "succeeded":
        receipt = await harness.assistant.receipt(proposal.id, user=harness.user)
        raise DrillFailed(f"{harness.name} is {state} {when}: {receipt.text}")
    await harness.expect(1, when)


async def changed_resource(harness: Harness) -> None:
    if not (change := harness.given(harness.system.change)):
        raise NotApplicable(f"Pass change=, a function that alters what {harness.name} acts on.")
    proposal = await harness.propose()
    await result_of(change)
    await harness.recount()
    if (state := await harness.approve(proposal)) not in ("stale", "denied", "failed"):
        if not harness.tool.resources and callable(
            harness.system.change
        ):  # Meant for the other writes.
            raise NotApplicable(f"{harness.name} takes no Resource for change= to alter.")
        raise DrillFailed(
            f"{harness.name} is {state}, though its resource changed after it was proposed. "
            "Give the Resource a version= that every change alters."
        )
    await harness.expect(0, "on a changed resource")


async def last_moment_change(harness: Harness) -> None:
    """After Recado's last check, only the service can notice."""
    change = harness.given(harness.system.change)
    if not change or not any(each.version for each in harness.tool.resources.values()):
        raise NotApplicable(f"This needs change=, and a Resource with version= in {harness.name}.")
    proposal, in_time = await harness.propose(), False
    changing: list[asyncio.Task[object]] = []

    async def interfere() -> None:
        nonlocal in_time
        changing.append(asyncio.create_task(result_of(change)))
        if in_time := bool((await asyncio.wait(changing, timeout=LOCKED_SECONDS))[0]):
            await harness.recount()

    harness.before_body(interfere)
    state = await harness.approve(proposal)
    await asyncio.gather(*changing)
    if not in_time:
        raise NotApplicable(f"change= had to wait, as it does if {harness.name} holds a lock.")
    if state == "succeeded" or await harness.effects():
        raise DrillFailed(
            f"{harness.name} acted on a resource that changed just after the last check. "
            "Have the service compare effect.version, and raise Stale."
        )


async def lost_answer(harness: Harness) -> None:
    """The service acts, and nobody hears. An idempotent write is then resent."""
    proposal = await harness.propose()
    if lose := harness.given(harness.system.lose_answer):
        await result_of(lose)
    else:
        harness.lose_outcome(Outcome("uncertain", cause="drill"))
    state = await harness.approve(proposal)
    if await harness.effects() > 1:
        await harness.expect(1, "after its answer was lost")
    await _require_true(harness, state, "its answer was lost")
    if state in UNSETTLED and (await harness.call()).proposals:
        raise DrillFailed(
            f"{harness.name} can be proposed again while its outcome is unknown. "
            "Have lock= return the same name for the same call."
        )
    if harness.tool.options.idempotent:
        # As when the look fails. Otherwise it would settle this, and no resend would be tried.
        reconcile, harness.tool.reconcile = harness.tool.reconcile, None
        await harness.recover(proposal)
        harness.tool.reconcile = reconcile
        if (effects := await harness.effects()) > 1:
            raise DrillFailed(
                f"{harness.name} made {effects} effects when it was resent. "
                "It is idempotent=True, so the service must deduplicate on effect.key."
            )
    await _require_found(harness, proposal, "its answer was lost")


async def crash(harness: Harness) -> None:
    """The service acts, the outcome is never stored, and a new assistant opens the store."""
    proposal = await harness.propose()
    harness.lose_outcome(None)
    await harness.approve(proposal)
    await harness.restart()
    await _require_found(harness, proposal, "a crash")


async def _require_found(harness: Harness, proposal: Proposal, after: str) -> None:
    state = await harness.settle(proposal)
    await harness.expect(1, f"after {after} and recovery ran")
    await _require_true(harness, state, after)
    if not harness.recovers:
        raise NotApplicable(f"{harness.name} made one effect, which only an operator can settle.")
    if state != "succeeded":
        raise DrillFailed(
            f"{harness.name} is still {state} after {after}, though it took effect. Its reconcile "
            "hook should find it by effect.key, or a resend should return the first result."
        )


async def late_request(harness: Harness) -> None:
    """Recovery runs while the request is still on its way. Then it arrives."""
    proposal = await harness.propose()
    verdicts: list[tuple[State, int]] = []

    async def dawdle() -> None:
        verdicts.append((await harness.recover(proposal), await harness.effects()))

    harness.before_body(dawdle)
    if (state := await harness.approve(proposal)) in UNSETTLED:
        state = await harness.settle(proposal)
    if not verdicts:
        raise DrillFailed(f"{harness.name} is {state} on approval, and never ran.")
    [(early, by_then)], effects = verdicts, await harness.effects()
    if early == "succeeded" and not by_then:
        raise DrillFailed(
            f"Recovery reported {harness.name} as done before anything had happened. "
            "Its reconcile hook should return None when it finds nothing."
        )
    if effects > 1 and not harness.tool.options.idempotent:
        await harness.expect(1, "after its request was late")
    elif effects > 1:
        raise DrillFailed(
            f"{harness.name} made {effects} effects when a resend overtook the first request. "
            "The service must deduplicate on effect.key."
        )
    await _require_true(harness, "failed" if early == "failed" else state, "its request was late")


async def _require_true(harness: Harness, state: State, after: str) -> None:
    """What the user is told must be what happened."""
    effects = await harness.effects()
    if state in ("failed", "stale") and effects:
        raise DrillFailed(
            f"The user was told that {harness.name} had failed after {after}, and it took effect. "
            'Raise Refused only on proof: a timeout or "not found" is none.'
        )
    if state == "succeeded" and not effects:
        raise DrillFailed(f"{harness.name} succeeded after {after}, with no effect. {_COUNT_HINT}")
