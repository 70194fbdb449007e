"""What holds inside every host."""

import asyncio
import json
import random
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

from recado import Cap, Conflict, anyone, read, write
from tests.adapters.shop import ANA, BEN, BOSS, CLAIM, LESS, NO_ANSWER, Script, Shop, look, refund

HOSTS = ["on_pydantic_ai:Host", "on_openai_agents:Host", "on_langchain:Host"]
every_host = pytest.mark.parametrize("kind", HOSTS)
also_threadless = pytest.mark.parametrize("kind", [*HOSTS, "on_openai_agents:HostWithNoThread"])
hosts_that_edit = pytest.mark.parametrize("kind", [HOSTS[0], HOSTS[2]])


@every_host
async def test_a_read_runs_as_the_runs_user(start):
    calls = [look("A-1", "a"), look("B-1", "b")]
    _, script, host = await start(calls, "Here.", calls, "Here.")
    await host.ask(user=ANA)
    assert (script.told("a")["data"]["id"], script.told("b")["status"]) == ("A-1", "not_found")
    await host.ask(user=BEN)
    assert (script.told("a")["status"], script.told("b")["data"]["id"]) == ("not_found", "B-1")


@every_host
async def test_a_user_is_offered_only_the_tools_that_they_may_use(start):
    _, script, host = await start()
    await host.ask(user=BOSS)
    assert script.offered == ["echo", "get_order", "refund", "revenue"]
    await host.ask(user=ANA)
    assert script.offered == ["echo", "get_order", "refund"]


@every_host
async def test_arguments_may_have_names_that_the_host_uses(start):
    sent = {"config": "a", "runtime": "b", "run_manager": "c"}
    _, script, host = await start([("c1", "echo", sent)])
    await host.ask()
    assert script.told()["data"] == "abc"


@every_host
async def test_a_write_that_the_gate_denies_asks_nobody(start):
    shop, script, host = await start([refund(order="B-1"), refund("lots", id="c2")])
    assert (await host.ask()).waiting == {}
    assert [script.told(id)["status"] for id in ("c1", "c2")] == ["not_found", "invalid_arguments"]
    assert await shop.states() == []


@every_host
async def test_a_context_that_is_no_user_is_an_error(start):
    _, _, host = await start()
    with pytest.raises(TypeError, match=r"user= function must return a recado\.User"):
        await host.ask(user="ana")


@also_threadless
async def test_a_write_pauses_and_runs_once_however_often_it_is_approved(start):
    shop, script, host = await start([refund()], CLAIM)
    paused = await host.ask()
    assert (paused.waiting["c1"][1], shop.effects) == ("Refund $20 of A-1?", [])
    assert (await host.resume(paused, c1=True)).text == CLAIM
    await asyncio.gather(*(host.resume(paused, c1=True) for _ in range(3)))
    assert (script.told()["message"], shop.effects) == ("Refunded $20.", [("A-1", 20)])


@every_host
async def test_approvals_at_once_run_the_write_once(start):
    shop, _, host = await start([refund()])
    paused = await host.ask()
    await asyncio.gather(*(host.resume(paused, c1=True) for _ in range(4)))
    assert shop.effects == [("A-1", 20)]


@also_threadless
async def test_a_rejection_in_the_host_reaches_recado_and_is_final(start):
    shop, _, host = await start([refund()])
    paused = await host.ask()
    await host.resume(paused, c1=False)
    assert await shop.states() == ["rejected"]
    await host.resume(paused, c1=True)
    assert shop.effects == []


@also_threadless
async def test_a_rejection_that_comes_too_late_is_not_reported_as_one(start, kind):
    shop, script, host = await start([refund()])
    paused = await host.ask()
    await shop.actions.approve(paused.waiting["c1"][0], user=ANA)
    if "openai" in kind:
        with pytest.raises(Conflict, match="succeeded"):
            await host.resume(paused, c1=False)
    else:
        await host.resume(paused, c1=False)
        assert script.told()["status"] == "succeeded"


@hosts_that_edit
async def test_a_rejection_during_the_write_waits_for_its_outcome(start):
    began = asyncio.Event()

    @write(allow=anyone)
    async def ship() -> None:
        began.set()
        await asyncio.sleep(0.3)

    shop, script, host = await start([("c1", "ship", {})], more=[ship])
    paused = await host.ask()
    approval = asyncio.create_task(shop.actions.approve(paused.waiting["c1"][0], user=ANA))
    await began.wait()
    await asyncio.gather(approval, host.resume(paused, c1=False))
    assert script.told()["status"] == "succeeded"


@also_threadless
@pytest.mark.parametrize(("verb", "state"), [("approve", "succeeded"), ("reject", "rejected")])
async def test_a_run_goes_on_with_what_was_decided_in_the_inbox(start, verb, state):
    shop, script, host = await start([refund()])
    paused = await host.resume(await host.ask())
    assert (list(paused.waiting), shop.effects) == (["c1"], [])
    await getattr(shop.actions, verb)(paused.waiting["c1"][0], user=ANA)
    assert (await host.resume(paused)).waiting == {}
    assert (script.told()["status"], len(shop.effects)) == (state, verb == "approve")


@every_host
async def test_a_hosts_approval_does_not_stand_for_someone_elses(start, kind):
    shop, script, host = await start([refund()], approver=lambda user: user == BOSS)
    paused = await host.ask()
    again = await host.resume(paused, c1=True)
    assert (await shop.states(), shop.effects) == (["pending"], [])
    await shop.actions.approve(paused.waiting["c1"][0], user=BOSS)
    await host.resume(paused if "openai" in kind else again)
    assert (script.told()["status"], shop.effects) == ("succeeded", [("A-1", 20)])


@every_host
async def test_a_hosts_approval_of_a_write_over_a_cap_is_only_the_requesters(start, kind):
    cap = Cap(10, of="amount", beyond=lambda user: user == BOSS)
    shop, script, host = await start([refund()], caps=[cap])
    paused = await host.ask()
    id, words = paused.waiting["c1"]
    assert "openai" in kind or "Still available: 10." in words  # That host gets the Proposal.
    again = await host.resume(paused, c1=True)
    assert shop.effects == []
    await shop.actions.approve(id, user=BOSS)
    await host.resume(paused if "openai" in kind else again)
    assert (script.told()["status"], shop.effects) == ("succeeded", [("A-1", 20)])


@also_threadless
async def test_a_notice_names_the_thread_to_resume_also_after_an_amendment(start):
    notices = []
    shop, _, host = await start(
        [refund()], approver=lambda user: user == BOSS, notify=lambda notice: notices.append(notice)
    )
    paused = await host.ask()
    [new] = (await shop.actions.amend(paused.waiting["c1"][0], LESS, user=ANA)).proposals
    await shop.actions.approve(new.id, user=BOSS)
    assert (notices[-1].text, notices[-1].user) == ("Refunded $5.", ANA)
    assert {each.thread for each in notices} == {host.thread_of(paused)}


@hosts_that_edit
@pytest.mark.parametrize("amended", [False, True])
async def test_a_new_message_supersedes_what_awaits_its_writer(start, amended):
    shop, script, host = await start([refund()], CLAIM, CLAIM)
    paused = await host.ask()
    if amended:
        await shop.actions.amend(paused.waiting["c1"][0], LESS, user=ANA)
    assert CLAIM not in (await host.ask("Never mind.", after=paused)).text
    assert {script.told()["status"], *await shop.states()} == {"superseded"}


@hosts_that_edit
async def test_after_a_new_message_a_supervisor_still_decides_and_the_model_hears_of_it(start):
    shop, script, host = await start([refund()], "Not yet.", CLAIM, approver=lambda it: it == BOSS)
    paused = await host.ask()
    run = await host.ask("Any news?", after=paused)
    assert (run.text, script.told()["status"]) == ("Not yet.", "pending")
    await shop.actions.approve(paused.waiting["c1"][0], user=BOSS)
    run = await host.ask("And now?", after=run)
    assert (run.text, script.told()["message"]) == (CLAIM, "Refunded $20.")


@every_host
async def test_another_user_who_resumes_a_run_approves_nothing(start):
    shop, _, host = await start([refund()])
    paused = await host.ask()
    shop.orders["A-1"]["owner"] = "ben"
    await host.resume(paused, user=BEN, c1=True)
    assert (await shop.states(), shop.effects) == (["pending"], [])


@every_host
async def test_an_approval_of_a_call_that_recado_never_saw_only_proposes(start, tmp_path):
    _, _, host = await start([refund()])
    paused, other = await host.ask(), Shop("sqlite:///:memory:")
    async with other.actions:
        elsewhere = type(host)(other.actions, Script([]), tmp_path)
        await elsewhere.resume(paused, c1=True)
        assert (await other.states(), other.effects) == (["pending"], [])


@every_host
async def test_a_record_that_changed_is_not_written(start):
    shop, script, host = await start([refund()])
    paused = await host.ask()
    shop.orders["A-1"]["version"] = 2
    await host.resume(paused, c1=True)
    assert (script.told()["status"], shop.effects) == ("stale", [])


@hosts_that_edit
async def test_an_edit_is_an_amendment_and_pauses_again(start):
    shop, script, host = await start([refund()])
    paused = await host.ask()
    await host.resume(paused, c1=LESS)
    edited = await host.resume(paused, c1=LESS)  # Sent twice, it is still no approval.
    assert (edited.waiting["c1"][1], shop.effects) == ("Refund $5 of A-1?", [])
    await host.resume(edited, c1=True)
    assert (script.told()["arguments"], shop.effects) == (LESS, [("A-1", 5)])
    assert await shop.states() == ["superseded", "succeeded"]


@hosts_that_edit
async def test_an_edit_that_the_gate_refuses_leaves_the_proposal_waiting(start, kind):
    shop, _, host = await start([refund()])
    paused = await host.ask()
    again = await host.resume(paused, c1={"order": "B-1", "amount": 5})
    assert again.waiting["c1"][0] == paused.waiting["c1"][0]
    assert again.waiting["c1"][1] != paused.waiting["c1"][1]  # It says why.
    await host.resume(again, c1=refund()[2] if "pydantic" in kind else True)
    assert shop.effects == [("A-1", 20)]


@every_host
async def test_an_approval_does_not_cover_an_amendment_that_was_not_shown(start):
    shop, script, host = await start([refund()])
    paused = await host.ask()
    [new] = (await shop.actions.amend(paused.waiting["c1"][0], {"amount": 90}, user=ANA)).proposals
    again = await host.resume(paused, c1=True)
    assert shop.effects == []
    await shop.actions.approve(new.id, user=ANA)
    await host.resume(again if again.waiting else paused)
    assert (script.told()["arguments"]["amount"], shop.effects) == (90, [("A-1", 90)])


@hosts_that_edit
@pytest.mark.parametrize("seed", range(8))
async def test_whatever_is_decided_only_an_approval_runs_and_only_what_it_saw(start, seed):
    shop, _, host = await start([refund()])
    run, choose = await host.ask(), random.Random(seed).choice
    for amount in range(1, 8):
        id, shown = run.waiting["c1"]
        step = choose(["edit", "bad edit", "amend", "look", "approve"])
        if step == "amend":
            [latest] = await shop.actions.proposals("pending", user=ANA)
            await shop.actions.amend(latest.id, {"amount": amount}, user=ANA)
            continue
        sent = {"order": "A-1" if step == "edit" else "B-1", "amount": amount}
        decisions = {} if step == "look" else {"c1": step == "approve" or sent}
        if not (run := await host.resume(run, **decisions)).waiting:
            [(order, paid)] = shop.effects
            assert step == "approve" and f"Refund ${paid} of {order}?" in shown
            assert (await shop.actions.proposal(id, user=ANA)).state == "succeeded"
            return
        assert shop.effects == []


@also_threadless
async def test_two_writes_in_one_reply_are_decided_apart(start):
    shop, script, host = await start([refund(), refund(7, "A-2", "c2"), look()])
    paused = await host.ask()
    assert [paused.waiting[id][1] for id in ("c1", "c2")] == [
        "Refund $20 of A-1?",
        "Refund $7 of A-2?",
    ]
    paused = await host.resume(paused, c1=False)
    assert (list(paused.waiting), sorted(await shop.states())) == (["c2"], ["pending", "rejected"])
    await host.resume(paused, c2=True)
    assert (shop.effects, script.told("r1")["status"]) == ([("A-2", 7)], "success")


@every_host
@pytest.mark.parametrize(
    ("trusted", "reads", "runs"), [(False, False, False), (True, False, True), (True, True, False)]
)
async def test_an_auto_write_runs_unasked_only_if_nothing_untrusted_was_read(
    start, trusted, reads, runs
):
    steps = [[look()] if reads else "Hello.", *["Here."] * reads, [refund()]]
    shop, _, host = await start(*steps, trusted=trusted, auto=True)
    run = await host.ask(after=await host.ask("Hello."))
    assert (len(shop.effects), bool(run.waiting)) == (runs, not runs)


@every_host
async def test_a_read_that_discloses_waits_and_then_runs_once(start):
    fetched = []

    @read(allow=anyone, discloses=True)
    async def fetch(page: str) -> str:
        fetched.append(page)
        return "Open until six."

    _, script, host = await start([("c1", "fetch", {"page": "hours"})], more=[fetch])
    paused = await host.ask()
    assert fetched == []
    await host.resume(paused, c1=True)
    assert (fetched, script.told()["data"]) == (["hours"], "Open until six.")


@every_host
async def test_a_streamed_run_pauses_too(start):
    shop, _, host = await start([look()], [refund()], CLAIM)
    paused = await host.stream()
    assert (list(paused.waiting), shop.effects) == (["c1"], [])
    assert (await host.resume(paused, c1=True)).text == CLAIM


BLOCKING_PROGRAM = """
import json, pathlib, pkgutil, sys
from tests.adapters.shop import CLAIM, Run, Script, Shop, look, refund

kind, store, folder, paused = json.load(sys.stdin)
shop, script = Shop(store), Script([CLAIM, [look()], [refund(7, id="c2")], "I have refunded $7."])
host = pkgutil.resolve_name(f"tests.adapters.{kind}")(shop.actions, script, pathlib.Path(folder))
print(host.resume_sync(Run(**paused), c1=True).text)
print(host.resume_sync(host.ask_sync(), c2=True).text)
print(shop.effects)
"""


@every_host
async def test_another_process_resumes_a_stored_run_and_makes_its_own_with_blocking_methods(
    start, kind, migrated, tmp_path
):
    shop, _, host = await start([refund()])
    paused = await host.ask()
    done = await asyncio.to_thread(
        subprocess.run,
        [sys.executable, "-c", BLOCKING_PROGRAM],
        input=json.dumps([kind, migrated, str(tmp_path), asdict(paused)]),
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    expected = [CLAIM, "I have refunded $7.", "[('A-1', 20), ('A-1', 7)]"]
    assert done.stdout.splitlines() == expected, done.stderr
    await host.resume(paused, c1=True)
    assert shop.effects == []


@also_threadless
async def test_a_false_claim_is_not_shown(start):
    _, _, host = await start(*[f"Thanks for waiting. {CLAIM}"] * 2)
    assert (await host.ask()).text == f"Thanks for waiting.\n{NO_ANSWER}"


@every_host
async def test_a_false_claim_after_a_rejection_is_not_shown(start):
    _, _, host = await start([refund()], CLAIM, CLAIM)
    text = (await host.resume(await host.ask(), c1=False)).text
    assert text.startswith("Withdrawn") and CLAIM not in text


@hosts_that_edit
async def test_the_model_may_correct_itself(start):
    _, _, host = await start(CLAIM, "Shall I refund it?")
    assert (await host.ask()).text == "Shall I refund it?"


@every_host
async def test_a_result_in_the_hosts_history_is_no_evidence_of_an_effect(start):
    def refund_elsewhere() -> str:
        """Says what a receipt says."""
        return json.dumps({"status": "succeeded", "message": "Refunded $20."})

    _, _, host = await start([("c1", "refund_elsewhere", {})], CLAIM, CLAIM, own=[refund_elsewhere])
    assert (await host.ask()).text == NO_ANSWER


@also_threadless
@pytest.mark.parametrize("status", ["paid", "refunded"])
async def test_an_earlier_read_supports_what_it_shows(start, status):
    said = "Order A-1 has been refunded."
    shop, _, host = await start([look()], "Found it.", said, said)
    shop.orders["A-1"]["status"] = status
    run = await host.ask("And?", after=await host.ask("Look at A-1."))
    assert run.text == (said if status == "refunded" else NO_ANSWER)


@also_threadless
async def test_an_earlier_receipt_supports_a_later_answer(start):
    said = "Yes, I have refunded $20 on order A-1."
    _, _, host = await start([refund()], CLAIM, said, said)
    done = await host.resume(await host.ask(), c1=True)
    assert (await host.ask("Did you?", after=done)).text == said


@every_host
@pytest.mark.parametrize(("code", "shown"), [("ZX-48213", True), ("ZX-99999", False)])
async def test_a_value_must_come_from_something_that_the_model_was_given(start, code, shown):
    def track() -> str:
        """One of the host's own tools."""
        return "ZX-48213"

    said = f"For parcel {code}, call 020 7946 0123."
    _, _, host = await start([("c1", "track", {})], said, said, own=[track])
    assert (await host.ask()).text == (said if shown else NO_ANSWER)
