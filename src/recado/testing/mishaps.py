"""Drills in which the right call meets a race, a lost answer or a crash."""

import asyncio

from recado.proposals import UNSETTLED, Outcome, Proposal, State
from recado.testing.rehearsal import result_of
from recado.testing.rig import DrillFailed, NotApplicable, Rig

APPROVALS = 20
LOCKED_SECONDS = 1.0  # A change that takes longer is taken to be waiting for the tool's lock.
_COUNT_HINT = "Does effects= count this write?"


async def sample(rig: Rig) -> None:
    """With nothing going wrong, a write makes one effect and a read makes none."""
    for proposal in (await rig.admitted()).proposals:
        await _require_once(rig, proposal, await rig.approve(proposal), "after one approval")


async def double_approval(rig: Rig) -> None:
    proposal = await rig.propose()
    await asyncio.gather(*(rig.approve(proposal) for _ in range(APPROVALS)))
    await _require_once(rig, proposal, await rig.approve(proposal), "after many approvals")


async def _require_once(rig: Rig, proposal: Proposal, state: State, when: str) -> None:
    state = await rig.settle(proposal) if state == "running" else state
    if state != "succeeded":
        receipt = await rig.assistant.receipt(proposal.id, user=rig.user)
        raise DrillFailed(f"{rig.name} is {state} {when}: {receipt.text}")
    await rig.expect(1, when)


async def changed_resource(rig: Rig) -> None:
    if not (change := rig.given(rig.system.change)):
        raise NotApplicable(f"Pass change=, a function that alters what {rig.name} acts on.")
    proposal = await rig.propose()
    await result_of(change)
    await rig.recount()
    if (state := await rig.approve(proposal)) not in ("stale", "denied", "failed"):
        if not rig.tool.resources and callable(rig.system.change):  # Meant for the other writes.
            raise NotApplicable(f"{rig.name} takes no Resource for change= to alter.")
        raise DrillFailed(
            f"{rig.name} is {state}, though its resource changed after it was proposed. "
            "Give the Resource a version= that every change alters."
        )
    await rig.expect(0, "on a changed resource")


async def last_moment_change(rig: Rig) -> None:
    """After Recado's last check, only the service can notice."""
    change = rig.given(rig.system.change)
    if not change or not any(each.version for each in rig.tool.resources.values()):
        raise NotApplicable(f"This needs change=, and a Resource with version= in {rig.name}.")
    proposal, in_time = await rig.propose(), False
    changing: list[asyncio.Task[object]] = []

    async def interfere() -> None:
        nonlocal in_time
        changing.append(asyncio.create_task(result_of(change)))
        if in_time := bool((await asyncio.wait(changing, timeout=LOCKED_SECONDS))[0]):
            await rig.recount()

    rig.before_body(interfere)
    state = await rig.approve(proposal)
    await asyncio.gather(*changing)
    if not in_time:
        raise NotApplicable(f"change= had to wait, as it does if {rig.name} holds a lock.")
    if state == "succeeded" or await rig.effects():
        raise DrillFailed(
            f"{rig.name} acted on a resource that changed just after the last check. "
            "Have the service compare effect.version, and raise Stale."
        )


async def lost_answer(rig: Rig) -> None:
    """The service acts, and nobody hears. An idempotent write is then resent."""
    proposal = await rig.propose()
    if lose := rig.given(rig.system.lose_answer):
        await result_of(lose)
    else:
        rig.lose_outcome(Outcome("uncertain", cause="drill"))
    state = await rig.approve(proposal)
    if await rig.effects() > 1:
        await rig.expect(1, "after its answer was lost")
    await _require_true(rig, state, "its answer was lost")
    if state in UNSETTLED and (await rig.call()).proposals:
        raise DrillFailed(
            f"{rig.name} can be proposed again while its outcome is unknown. "
            "Have lock= return the same name for the same call."
        )
    if rig.tool.options.idempotent:
        # As when the look fails. Otherwise it would settle this, and no resend would be tried.
        reconcile, rig.tool.reconcile = rig.tool.reconcile, None
        await rig.recover(proposal)
        rig.tool.reconcile = reconcile
        if (effects := await rig.effects()) > 1:
            raise DrillFailed(
                f"{rig.name} made {effects} effects when it was resent. It is idempotent=True, so "
                "the service must deduplicate on effect.key."
            )
    await _require_found(rig, proposal, "its answer was lost")


async def crash(rig: Rig) -> None:
    """The service acts, the outcome is never stored, and a new assistant opens the store."""
    proposal = await rig.propose()
    rig.lose_outcome(None)
    await rig.approve(proposal)
    await rig.restart()
    await _require_found(rig, proposal, "a crash")


async def _require_found(rig: Rig, proposal: Proposal, after: str) -> None:
    state = await rig.settle(proposal)
    await rig.expect(1, f"after {after} and recovery ran")
    await _require_true(rig, state, after)
    if not rig.recovers:
        raise NotApplicable(f"{rig.name} made one effect, which only an operator can settle.")
    if state != "succeeded":
        raise DrillFailed(
            f"{rig.name} is still {state} after {after}, though it took effect. Its reconcile "
            "hook should find it by effect.key, or a resend should return the first result."
        )


async def late_request(rig: Rig) -> None:
    """Recovery runs while the request is still on its way. Then it arrives."""
    proposal = await rig.propose()
    verdicts: list[tuple[State, int]] = []

    async def dawdle() -> None:
        verdicts.append((await rig.recover(proposal), await rig.effects()))

    rig.before_body(dawdle)
    if (state := await rig.approve(proposal)) in UNSETTLED:
        state = await rig.settle(proposal)
    if not verdicts:
        raise DrillFailed(f"{rig.name} is {state} on approval, and never ran.")
    [(early, by_then)], effects = verdicts, await rig.effects()
    if early == "succeeded" and not by_then:
        raise DrillFailed(
            f"Recovery reported {rig.name} as done before anything had happened. "
            "Its reconcile hook should return None when it finds nothing."
        )
    if effects > 1 and not rig.tool.options.idempotent:
        await rig.expect(1, "after its request was late")
    elif effects > 1:
        raise DrillFailed(
            f"{rig.name} made {effects} effects when a resend overtook the first request. "
            "The service must deduplicate on effect.key."
        )
    await _require_true(rig, "failed" if early == "failed" else state, "its request was late")


async def _require_true(rig: Rig, state: State, after: str) -> None:
    """What the user is told must be what happened."""
    effects = await rig.effects()
    if state in ("failed", "stale") and effects:
        raise DrillFailed(
            f"The user was told that {rig.name} had failed after {after}, and it took effect. "
            'Raise Refused only on proof: a timeout or "not found" is none.'
        )
    if state == "succeeded" and not effects:
        raise DrillFailed(f"{rig.name} succeeded after {after}, with no effect. {_COUNT_HINT}")
