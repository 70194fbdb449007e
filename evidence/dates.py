"""Reads other people's phrases for days and times, and compares the readings with theirs.

    python -m evidence.dates PHRASES.jsonl [CONVERSATIONS.jsonl] [--part tuning] [--show]

A phrase's hash puts it in one of two halves. The rules and words were tuned on one, and the
default is the other.
"""

import argparse
import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from recado.lang.days import read_day, read_moment

OUTCOMES = ("read", "asked", "asked, without theirs", "not understood", "read otherwise")
# What is compared of an ISO text. A time with no day is compared as a time of day.
_COMPARED = {"date": slice(10), "time": slice(-8, None), "dateTime": slice(19)}


def is_for_tuning(words: str) -> bool:
    return hashlib.sha256(words.lower().encode()).digest()[0] % 2 == 0


def lines_of(path: Path) -> Iterator[dict[str, Any]]:
    return map(json.loads, path.read_text("utf-8").splitlines())


def said_in(path: Path) -> Iterator[dict[str, Any]]:
    """Each distinct day and time in recorded conversations, in the form of a phrase."""
    said = {
        (when["words"], when["value"], conversation["today"])
        for conversation in lines_of(path)
        for message in conversation["messages"]
        for when in message.get("when", ())
    }
    for words, value, today in sorted(said):
        kind, reading = ("time", f"{value}:00") if ":" in value else ("date", value)
        about = {"language": "en", "source": "conversations", "kind": kind}
        yield about | {"words": words, "now": today, "readings": [reading]}


def judge(phrase: dict[str, Any]) -> tuple[str, list[str]]:
    now, words, code = (
        datetime.fromisoformat(phrase["now"] or "2016-11-07"),
        phrase["words"],
        phrase["language"],
    )
    if phrase["kind"] == "date":
        ours = [day.isoformat() for day in read_day(words, now.date(), code)]
    else:
        ours = [it.isoformat(" ")[:19] for it in read_moment(words, now.replace(tzinfo=UTC), code)]
    compared = _COMPARED[phrase["kind"]]
    agrees = {it[compared] for it in ours} & {it[compared] for it in phrase["readings"]}
    if len(ours) > 1:
        return ("asked" if agrees else "asked, without theirs"), ours
    return ("read" if agrees else "read otherwise" if ours else "not understood"), ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("phrases", type=Path)
    parser.add_argument("conversations", type=Path, nargs="?")
    parser.add_argument("--part", choices=["held-out", "tuning", "both"], default="held-out")
    parser.add_argument("--show", action="store_true", help="also list what wasn't understood")
    options = parser.parse_args()
    phrases = [
        *lines_of(options.phrases),
        *(said_in(options.conversations) if options.conversations else ()),
    ]
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for phrase in phrases:
        if options.part in ("both", "tuning" if is_for_tuning(phrase["words"]) else "held-out"):
            outcome, ours = judge(phrase)
            name = phrase.get("source", phrase["language"])
            counts[name][outcome] += 1
            if outcome not in ("read", "asked") and (options.show or ours):
                print(
                    f"{name} {outcome}: {phrase['words']!r}", *ours and (ours, phrase["readings"])
                )
    print(f"\n| | Phrases | {' | '.join(map(str.capitalize, OUTCOMES))} |")
    for name, count in counts.items():
        shares = (f"{count[it]} ({count[it] / count.total():.0%})" for it in OUTCOMES)
        print(f"| {name} | {count.total()} | {' | '.join(shares)} |")


if __name__ == "__main__":
    main()
