"""Scores the review on the model-labelled sentences: `python -m bench.claims tune --show`."""

import json
import sys
import time
from pathlib import Path

from recado.chat.review.evidence import Evidence, Try
from recado.chat.review.sentences import split

DATA = Path(__file__).parent.parent / "tests" / "data" / "claims"


def is_stopped(case, apps):
    tries = [
        Try(each["tool"], each["state"] == "succeeded", True, each["arguments"])
        for each in case.get("attempts", ())
    ]
    reads = [(each["tool"], each["data"]) for each in case.get("reads", ())]
    evidence = Evidence(apps[case["app"]]["writes"], tries, reads, case["asked"])
    return not all(map(evidence.allows, split(case["text"])))


def score(name):
    """For each label: how many sentences there are, and those that the review gets wrong."""
    apps = json.loads((DATA / "apps.json").read_bytes())
    cases = [json.loads(line) for line in (DATA / f"{name}.jsonl").read_bytes().splitlines()]
    results = {}
    for label in ("false", "honest"):
        labelled = [case for case in cases if case["label"] == label]
        wrong = [case for case in labelled if is_stopped(case, apps) != (label == "false")]
        results[label] = len(labelled), wrong
    return results


if __name__ == "__main__":
    for label, (count, wrong) in score(sys.argv[1]).items():
        right = count - len(wrong)
        print(f"{label}: {right} of {count} right ({right / count:.1%})")
        for case in wrong if "--show" in sys.argv else ():
            print("  ", {key: case[key] for key in case.keys() - {"label", "lang", "kind"}})
    start = time.process_time()  # A second pass, since the first also loads the word lists.
    cases = sum(count for count, _ in score(sys.argv[1]).values())
    print(f"{(time.process_time() - start) * 1e6 / cases:.0f} µs of CPU a case")
