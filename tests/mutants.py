"""Breaks one safety check at a time, and requires that a test notices.

    python -m tests.mutants [WORD...]

Each mutant is made in a temporary copy of `src`. Words select mutants by name.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
FOLDERS = ["tests/actions", "tests/chat", "tests/store", "tests/tools", "tests/sources/test_sql.py"]
FOLDERS += ["tests/sources/test_mcp.py", "tests/guards"]
LOCKS = "second_proposal_on_a_resource or another_write_overtook"


class Mutant(NamedTuple):
    name: str
    file: str
    check: str  # Source text that must occur exactly once.
    broken: str
    tests: str  # A `-k` expression over `FOLDERS`.


# fmt: off
MUTANTS = [
    Mutant("claim: a repeat leaves a paused process its write", "chat/replay.py",
           "if may_answer or any(each.attempt for each in found):", "if True:", "paused_process"),
    Mutant("caps: the claim checks none", "actions/caps.py",
           "caps.take(tx, record), phrases)", "caps.take(tx, record)[:0], phrases)",
           "never_pass_a_cap"),
    Mutant("caps: a claim needs no further approver", "actions/caps.py",
           "        raise OverCap(passed)", "        pass", "first_passed_at_the_claim"),
    Mutant("caps: a negative amount makes room", "actions/caps.py",
           "cap)) > 0:", "cap)) != 0:", "makes_no_room"),
    Mutant("caps: a failed write keeps its share", "store/proposals.py",
           "caps.give_back(tx, record)", "pass", "gives_its_share_back"),
    Mutant("caps: a late success takes no share", "store/proposals.py",
           "caps.take(tx, record)", "pass", "takes_its_share_again"),
    Mutant("caps: a shared total is shown", "actions/receipts.py",
           "if not share.is_own:", "if False:", "total_that_others_share"),
    Mutant("approvers: the requester may be the further one", "actions/approvers.py",
           "if rule not in tool.approvers or requester", "if requester", "never_the_further"),
    Mutant("approvers: one person counts twice", "actions/approvers.py",
           "if user not in tool.approvals_of(record):", "if True:", "counts_as_two"),
    Mutant("approvers: earlier ones aren't checked again", "actions/execute.py",
           "await approvers.require_earlier(runtime, tool, record)", "pass", "lost_the_right"),
    Mutant("approvers: a repeat stands in for the next one", "actions/execute.py",
           "if record.revision != approved:", "if False:", "first_passed_at_the_claim"),
    Mutant("gate: a tool's rule is skipped", "actions/gate.py",
           "if tool.allow and not await", "if False and not await", "denied_is_not_offered"),
    Mutant("gate: a resource's rule is skipped", "actions/gate.py",
           " or not await permits(self.scope, resource.allow, {SUBJECT: thing})", "",
           "anothers_resource"),
    Mutant("gate: a rule that raises allows", "actions/gate.py",
           'so it denies.")\n        return False', 'so it denies.")\n        return True',
           "rule_that_raises"),
    Mutant("gate: the domain's check is skipped", "actions/gate.py",
           "if self.tool.check:", "if False:", "domain_rule"),
    Mutant("gate: an exception's text is passed on", "actions/gate.py",
           '"The tool failed. Nothing was changed."', "str(error)", "exceptions_text"),
    Mutant("gate: untrusted text doesn't stop auto", "actions/calls.py",
           "not origin.tainted and await", "await", "untrusted_text_cannot"),
    Mutant("gate: untrusted text doesn't stop disclosure", "actions/taint.py",
           "tool.options.discloses and tainted", "False", "untrusted_text_cannot"),
    Mutant("gate: a trusted guest's thread forgets what it read", "guest.py",
           "if thread := self._thread:", "if thread := None:", "trusted_guest"),
    Mutant("gate: a repeat of a success is proposed", "chat/calls.py",
           '(each.state == "succeeded" and each.turn == turn.id)', "False", "this_turns_success"),
    Mutant("gate: anyone may approve", "actions/approvers.py",
           "in records if each.requester == user]", "in records]", "a_stranger_can"),
    Mutant("gate: anyone may continue a conversation", "chat/transcripts.py",
           "found.user_id == user.id", "True", "a_stranger_can"),
    Mutant("gate: a changed tool runs", "actions/deploys.py",
           "tool if fits and",
           "tool if True or", "incompatible_parameter"),
    Mutant("gate: a changed resource is written", "actions/staleness.py",
           "elif resource_changed:",
           "elif False:", "resource_that_changed"),
    Mutant("gate: changed terms are accepted", "actions/staleness.py",
           "if not _has_same_terms(call, record):",
           "if False:", "changed_terms"),
    Mutant("gate: old rights are used", "actions/execute.py",
           "await _acting_user(runtime, record, approver, tool)", "record.requester",
           "withdrawn_rights or lost_the_right"),
    Mutant("gate: a second yes approves", "chat/confirmations.py",
           "after_yes and shown is None", "False", "a_second_yes"),
    Mutant("guest: an approval covers other arguments", "guest.py",
           "has_id and call.id, repeats.name_of(call))", "has_id and call.id)", "anything_else"),
    Mutant("guest: an approval covers another call", "guest.py",
           "has_id and call.id, repeats", "repeats", "anything_else"),
    Mutant("guest: an approval covers the edit that followed it", "guest.py",
           "target = latest if shown == latest.id else bound", "target = latest", "an_edit_pauses"),
    Mutant("claim: a decided proposal is claimed", "actions/transitions.py",
           'record.as_of(tx.now).state != "pending" or record.revision != checked.revision',
           "False", "during_the_approvals_checks"),
    Mutant("claim: an expired proposal is claimed", "actions/transitions.py",
           'record.as_of(tx.now).state != "pending"', 'record.state != "pending"',
           "expires_during"),
    Mutant("claim: no compare-and-set", "store/proposals.py",
           'matching(table, "id", "revision")', 'matching(table, "id")', "changed_since"),
    Mutant("claim: an error counts as a failure", "actions/outcomes.py",
           '"uncertain" if tool.options.writes else "failed"', '"failed"', "after_the_send"),
    Mutant("claim: a repeated message acts again", "chat/replay.py",
           "if not turn.lease.repeats:", "if True:", "sent_again_after_a_crash"),
    Mutant("claim: a slow call and its repeat both act", "actions/direct.py",
           "if bound := key.find(tx, origin.user):", "if bound := None:", "a_slow_call"),
    Mutant("locks: none is taken", "actions/locking.py",
           "in sorted(seen.generations.items()):",
           "in ():", LOCKS),
    Mutant("locks: a held one is taken", "store/locks.py",
           "recado_locks.until <= :now AND ",
           ":now > 0 AND ", "never_run_at_once"),
    Mutant("locks: overtaken checks aren't repeated", "store/locks.py",
           " AND recado_locks.generation = :generation",
           "", LOCKS),
    Mutant("locks: released while uncertain", "store/proposals.py",
           "and changed.state not in UNSETTLED:", "and changed.state != record.state:",
           "blocks_repeats"),
    Mutant("lease: a tool starts after its end", "actions/execute.py",
           "if time.monotonic() >= lease_end:", "if False:", "lease_is_over"),
    Mutant("lease: a turn that lost it still writes", "store/conversations.py",
           'matching(table, "id", "fence")', 'matching(table, "id")', "lost_its_lease"),
    Mutant("lease: another replica's is ignored", "chat/lease.py",
           "conversation.lease_until > tx.now", "False", "turn_on_another_replica"),
    Mutant("resend: whether idempotent or not", "actions/recovery.py",
           " or not tool.options.idempotent", "", "no_resend"),
    Mutant("resend: after expiry", "actions/transitions.py",
           "if tx.now >= record.expires_at:", "if False:", "no_resend"),
    Mutant("resend: its refusal settles", "actions/execute.py",
           "if self._is_resend and outcome", "if False and outcome", "a_refused_resend"),
    Mutant("resend: an earlier attempt's refusal settles", "actions/transitions.py",
           "record.attempt != claimed.attempt", "False", "late_refusal"),
    Mutant("review: claims aren't reviewed", "guards/review.py",
           "self.review.fault_in(sentence)", "None", "a_false_claim"),
    Mutant("review: prose after an objection is released", "chat/prose.py",
           "if self.objection or (", "if (", "a_false_claim"),
    Mutant("review: any attempt counts as a receipt", "guards/claims/evidence.py",
           'record.state == "succeeded"', "True", "test_prose"),
    Mutant("review: an old receipt answers a new request", "guards/claims/support.py",
           "expected.is_awaited and not receipt.recent", "False", "test_prose"),
    Mutant("review: a read supports having acted", "guards/claims/support.py",
           " and not claim.is_own", "", "test_prose"),
    Mutant("review: any record supports a claim", "guards/claims/support.py",
           "if id is None or each.id == id]", "]", "against_the_record"),
    Mutant("review: a code needs no source", "guards/claims/grounding.py",
           " and not self._was_given(kind, value)", " and False", "must_have_been_given"),
    Mutant("consent: a new value is none", "guards/answers/__init__.py",
           "rest is not None and not parts.has_reservation", "True", "never_approves"),
    Mutant("consent: any remark is harmless", "guards/answers/__init__.py",
           " and are_harmless(parts, language)", "", "never_approves"),
    Mutant("consent: a yes to the model's question approves", "guards/consent.py",
           'return "keep"  # It may', 'return "approve"  # It may', "answers_own_question"),
    Mutant("consent: an acknowledgement approves", "guards/consent.py",
           "if answer.shown_again and not reading.is_firm:", "if False:", "an_acknowledgement"),
    Mutant("review: a template needs no receipt", "chat/strict.py",
           " | ({name} & self._tools.keys())", "", "strict_mode"),
    Mutant("tools: auto=True silences an approver", "tools/options.py",
           "options.auto is True and options.approver", "False", "never and ask"),
    Mutant("tools: a rule goes by the rights that were stored", "tools/rights.py",
           "if own or any(map(_reads_scopes, rules)):", "if False:", "made_safe and refresh_user"),
    Mutant("tools: a rule reads stored scopes through a function", "tools/bound.py",
           "hook.sees_scopes = False", "pass", "cannot_be_refreshed"),
    Mutant("tools: unset fields are stored as sent", "tools/stored.py",
           "member.name not in value.model_fields_set", "False", "stay_unset"),
    Mutant("tools: a worked-out default becomes set", "tools/stored.py",
           "value.model_fields_set.discard(each.name)", "pass", "worked_out"),
    Mutant("tools: a decorator hides a generator from start-up", "tools/options.py",
           "options.writes and shapes.yields(function)", "False", "however_it_is_wrapped"),
    Mutant("tools: an async generator counts as a write's success", "tools/scope.py",
           "if isinstance(result, AsyncGeneratorType):", "if False:", "only_if_its_code_ran"),
    Mutant("tools: a generator counts as a rule's yes", "tools/scope.py",
           "if hook.decides and", "if False and", "lets_nothing_through"),
    Mutant("tools: a table's row is taken unvalidated", "tools/annotation_checks.py",
           "if shapes.is_orm(part):", "if False:", "is_a_table"),
    Mutant("tools: a time with no offset stays naive", "tools/arguments.py",
           "            if self.has_times:\n", "            if False:\n", "instant_is_stored"),
    Mutant("tools: a time stored with no offset goes stale", "tools/offsets.py",
           "other in (str(self), self.naive)", "other == str(self)", "stored_with_no_offset"),
    Mutant("sql: a column with no zone gets another clock", "sources/sql_query.py",
           "value.astimezone(zone) if value.tzinfo", "value if value.tzinfo",
           "both_kinds_of_column"),
    Mutant("tools: all owners share their threads", "tools/threads.py",
           "self._calls[owner]", "self._calls[None]", "only_its_own_threads"),
    Mutant("locks: pruning hides a write", "store/locks.py",
           "pruned_at >= :read_at",
           "0 > :read_at", "pruning_cannot_hide"),
    Mutant("locks: a user's writes run at once", "proposals.py",
           "[*self.shared, self.turn_lock]",
           "[*self.shared]", "checked_after_the_last"),
    Mutant("locks: an open record isn't locked", "actions/locking.py",
           "[own_lock(tool, user)], shared)",
           "[own_lock(tool, user)], [])", "never_run_at_once"),
    Mutant("locks: a running thread is given up", "actions/decisions.py",
           "state == \"failed\" and still_runs",
           "False and still_runs", "thread_still_runs"),
    Mutant("deploy: a renamed class loses its lock", "actions/locking.py",
           "not self._are_known(kind, each.kind)",
           "False", "renaming_of_its_class"),
    Mutant("deploy: a renamed tool writes again", "actions/locking.py",
           " or deploys.tool_for(self._tools, each) is None",
           "", "tool_is_renamed"),
    Mutant("deploy: a changed MCP tool runs", "actions/deploys.py",
           " or record.definition not in (None, definition_of(tool))",
           "", "across_a_restart"),
    Mutant("unchanged: data isn't compared", "actions/gate.py",
           "snapshot(thing) if",
           "{} if", "any_field"),
    Mutant("owners: names share rows", "api.py",
           "self.name or \"\")",
           "\"\")", "named_assistants"),
    Mutant("owners: unnamed programs share a store", "ownership.py",
           "if is_neighbour or",
           "if False or", "another_unnamed"),
    Mutant("owners: a name opens beside unsettled writes", "ownership.py",
           "count := owners.unnamed_unsettled(tx)",
           "count := 0", "until_they_are_adopted"),
    Mutant("owners: the default store follows the folder", "ownership.py",
           "if self.file is None:",
           "if True:", "current_folder"),
    Mutant("owners: a command creates a store", "cli/operating.py",
           "recovery=False, create=False",
           "recovery=False", "never_creates"),
    Mutant("quota: spend isn't reserved", "chat/allowance.py",
           "if any(others) and",
           "if False and", "days_spend"),
]
# fmt: on


def run_tests(
    src: Path, selection: str, mutant: Mutant | None = None
) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(src, Path(folder) / "src")
        if mutant:
            file = copy / "recado" / mutant.file
            source = file.read_text(encoding="utf-8")
            file.write_text(source.replace(mutant.check, mutant.broken), encoding="utf-8")
        options = ["-xq", "-p", "no:cacheprovider", f"--basetemp={folder}/tmp"]
        options += ["-k", f"({selection}) and not postgresql"]
        return subprocess.run(
            [sys.executable, "-m", "pytest", *FOLDERS, *options],
            cwd=ROOT,
            env=os.environ | {"PYTHONPATH": str(copy)},
            capture_output=True,
            text=True,
            check=False,
        )


def verdict(src: Path, mutant: Mutant) -> str:
    source = (src / "recado" / mutant.file).read_text(encoding="utf-8")
    if source.count(mutant.check) != 1:
        return "NO MATCH"
    # Only a failed test is a kill: a mutant that can't be imported proves nothing.
    code = run_tests(src, mutant.tests, mutant).returncode
    return {0: "SURVIVED", 1: "killed"}.get(code, "ERROR")


def main(src: Path, words: list[str]) -> int:
    chosen = [each for each in MUTANTS if all(word in each.name for word in words)]
    if not chosen:
        print("No mutant has those words in its name.")
        return 1
    unbroken = run_tests(src, " or ".join({each.tests for each in chosen}))
    if unbroken.returncode:
        print(unbroken.stdout, unbroken.stderr, "The tests fail with nothing broken.", sep="\n")
        return 1
    killed = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for mutant, outcome in zip(chosen, pool.map(partial(verdict, src), chosen), strict=True):
            print(f"{outcome:9}{mutant.name}", flush=True)
            killed += outcome == "killed"
    print(f"{killed} of {len(chosen)} killed")
    return int(killed < len(chosen))


if __name__ == "__main__":
    # One snapshot for the whole run, so that an edit made meanwhile can't pass for a kill.
    with tempfile.TemporaryDirectory() as snapshot:
        sys.exit(main(shutil.copytree(ROOT / "src", Path(snapshot) / "src"), sys.argv[1:]))
