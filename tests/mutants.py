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


class Mutant(NamedTuple):
    name: str
    file: str
    check: str  # Source text that must occur exactly once.
    broken: str
    tests: str  # A `-k` expression over tests/faults.


# fmt: off
MUTANTS = [
    Mutant("claim: a repeat leaves a paused process its write", "chat/loose_ends.py",
           "if may_answer or any(each.attempt for each in found):", "if True:", "paused_process"),
    Mutant("gate: a tool's rule is skipped", "actions/gate.py",
           "if tool.allow and not await", "if False and not await", "f04"),
    Mutant("gate: a resource's rule is skipped", "actions/gate.py",
           " or not await permits(self.scope, resource.allow, {SUBJECT: thing})", "", "f03"),
    Mutant("gate: a rule that raises allows", "actions/gate.py",
           'so it denies.")\n        return False', 'so it denies.")\n        return True', "f04"),
    Mutant("gate: the domain's check is skipped", "actions/gate.py",
           "if self.tool.check:", "if False:", "domain_rule"),
    Mutant("gate: an exception's text is passed on", "actions/gate.py",
           '"The tool failed. Nothing was changed."', "str(error)", "f18"),
    Mutant("gate: untrusted text doesn't stop auto", "chat/calls.py",
           "if automatic and not tainted:", "if automatic:", "f16"),
    Mutant("gate: untrusted text doesn't stop disclosure", "chat/calls.py",
           "options.discloses and tainted", "False", "f16"),
    Mutant("gate: a repeat of a success is proposed", "chat/calls.py",
           "raise _Repeat(record)", "pass", "f13"),
    Mutant("gate: anyone may approve", "actions/office.py",
           "elif user == record.requester:", "else:", "f07"),
    Mutant("gate: anyone may continue a conversation", "actions/queries.py",
           "found.user_id == user.id", "True", "f07"),
    Mutant("gate: a changed tool runs", "actions/office.py",
           " and tool.signature == record.signature", "", "f25"),
    Mutant("gate: a changed resource is written", "actions/execute.py",
           " or drafts.stored(versions) != record.versions", "", "f10"),
    Mutant("gate: changed terms are accepted", "actions/execute.py",
           "revive(record.quote) not in (terms, to_jsonable_python(terms))", "False", "f10"),
    Mutant("gate: old rights are used", "actions/execute.py",
           "await self._requester(tool)", "record.requester", "f10"),
    Mutant("gate: a second yes approves", "chat/desk.py",
           "echo = yes and after_yes and shown is None", "echo = False", "f35"),
    Mutant("claim: a decided proposal is claimed", "actions/execute.py",
           'record.as_of(tx.now).state != "pending"', "False", "f05"),
    Mutant("claim: an expired proposal is claimed", "actions/execute.py",
           'record.as_of(tx.now).state != "pending"', 'record.state != "pending"', "f09"),
    Mutant("claim: no compare-and-set", "store/proposals.py",
           'matching(table, "id", "revision")', 'matching(table, "id")', "changed_since"),
    Mutant("claim: an error counts as a failure", "actions/attempt.py",
           '"uncertain" if self.tool.options.writes else "failed"', '"failed"', "f12"),
    Mutant("claim: a repeated message acts again", "chat/loose_ends.py",
           "if turn.session.repeats:", "if False:", "f36"),
    Mutant("locks: none is taken", "actions/execute.py",
           "proposals.take_locks(tx, record, self.generations)", "pass", "f31"),
    Mutant("locks: a held one is taken", "store/proposals.py",
           "recado_locks.proposal IS NULL AND ", "", "f31"),
    Mutant("locks: overtaken checks aren't repeated", "store/proposals.py",
           " AND recado_locks.generation = :generation", "", "f31"),
    Mutant("locks: released while uncertain", "store/proposals.py",
           "and changed.state not in UNSETTLED:", "and changed.state != record.state:", "f13"),
    Mutant("lease: a tool starts after its end", "actions/attempt.py",
           "if time.monotonic() >= lease_end:", "if False:", "lease_is_over"),
    Mutant("lease: a turn that lost it still writes", "store/conversations.py",
           'matching(table, "id", "fence")', 'matching(table, "id")', "f23"),
    Mutant("lease: another replica's is ignored", "chat/lease.py",
           "conversation.lease_until > tx.now", "False", "f23"),
    Mutant("resend: whether idempotent or not", "actions/recovery.py",
           " or not tool.options.idempotent", "", "no_resend"),
    Mutant("resend: after expiry", "actions/recovery.py",
           "if tx.now >= self.record.expires_at:", "if False:", "no_resend"),
    Mutant("resend: its refusal settles", "actions/recovery.py",
           "return outcome if accepted else", "return outcome if True else", "f32"),
    Mutant("resend: an earlier attempt's refusal settles", "actions/transitions.py",
           "record.attempt != claimed.attempt", "False", "f32"),
    Mutant("review: claims aren't reviewed", "chat/review/reviewer.py",
           "if self.claims and", "if False and", "f15"),
    Mutant("review: prose after an objection is released", "chat/review/reviewer.py",
           "if self.objection is None and not sentence", "if not sentence", "f15"),
    Mutant("review: any attempt counts as a receipt", "chat/review/evidence.py",
           "if each.succeeded and (each.recent", "if (each.recent", "f15"),
    Mutant("review: an old receipt answers a new request", "chat/review/evidence.py",
           "each.recent or not self._asked.is_request", "True", "f15"),
    Mutant("review: a read supports having acted", "chat/review/evidence.py",
           'if claim.kind == "acted":', "if False:", "f15"),
    Mutant("review: a template needs no receipt", "chat/review/strict.py",
           " | ({name} & self._tools.keys())", "", "strict_mode"),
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
            [sys.executable, "-m", "pytest", "tests/faults", *options],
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
