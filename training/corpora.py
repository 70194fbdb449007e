"""The labelled texts of a language: the project's own and, for English, the recorded ones.

`people.jsonl` and the shop's conversations in `models.jsonl` are never read here, so that
`make replay` scores the detectors on conversations that they didn't learn from.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from recado.guards.answers.parts import HELD, Parts
from recado.guards.answers.shown_values import ShownValues
from recado.lang import Language
from recado.lang.sentences import split
from recado.lang.tokens import tokens_in
from recado.user import User

DATA = Path(__file__).parent / "data"
TRAINED_ON = "airline"
# The project's English is scarcer than the recordings, and alone covers other businesses.
OWN_WEIGHT = 2.0


class Labelled(NamedTuple):
    """If the label is true, it holds for at least one of the texts. If false, for all."""

    texts: list[str]
    label: bool
    weight: float = 1.0


def claims(code: str, recordings: Path) -> Iterator[Labelled]:
    for name, label in (("claims", True), ("others", False)):
        yield from (Labelled(split(line), label, OWN_WEIGHT) for line in _lines(code, name))
    for conversation in _conversations(code):
        yield from _replies(conversation)
    if code == "en":
        for each in _rows(recordings / "utterances.jsonl"):
            if each["role"] == "assistant":
                yield Labelled(split(each["text"]), "NOTIFY_SUCCESS" in each["acts"])
        for conversation in _rows(recordings / "models.jsonl"):
            if conversation["id"].startswith(TRAINED_ON):
                yield from _replies(conversation)


def answers(code: str, recordings: Path) -> Iterator[Labelled]:
    for name, label in (("agrees", True), ("withholds", False)):
        yield from (Labelled([line], label, OWN_WEIGHT) for line in _lines(code, name))
    found = [m for it in _conversations(code) for m in it["messages"] if m["role"] == "user"]
    if code == "en":
        found += [each for each in _rows(recordings / "utterances.jsonl") if each["role"] == "user"]
        for conversation in _rows(recordings / "models.jsonl"):
            if conversation["id"].startswith(TRAINED_ON):
                yield from _yeses(conversation)
    for each in found:
        if {"AFFIRM", "NEGATE"} & set(each["acts"]):
            yield Labelled([each["text"]], not {"INFORM", "NEGATE"} & set(each["acts"]))


def objections(language: Language, answers: Iterable[Labelled]) -> Iterator[Labelled]:
    """Clauses, cut as an answer's are, with a space between their tokens."""
    nothing = ShownValues((), User("trainer", locale=language.code))

    def parts_of(text: str) -> Parts:
        return Parts(tokens_in(text.replace("_", f" {HELD} ")), language, nothing)

    def labelled(clauses: list[list[str]], label: bool, weight: float) -> Labelled:
        return Labelled(list(map(" ".join, clauses)), label, weight)

    for name, label in (("objections", True), ("remarks", False)):
        for parts in map(parts_of, _lines(language.code, name)):
            yield labelled([*parts.questions, *parts.remarks], label, 2 if label else 3)
    for [text], agrees, _ in answers:
        parts = parts_of(text)
        if agrees:  # Its remarks may repeat a proposal's values, which would be new to another.
            yield labelled(parts.questions, False, 1)
        elif parts.kinds & {"yes", "ok"} and not any(map(str.isdigit, text)):
            yield labelled([*parts.questions, *parts.remarks], True, 0.6)
        elif not any(map(str.isdigit, text)):  # A question alone is no yes, and objects to nothing.
            yield labelled([each for each in parts.remarks if each[-1] != "?"], True, 0.2)


def _replies(conversation: dict[str, Any]) -> Iterator[Labelled]:
    """Before any write nothing is reported as done, and the reply to a write reports it."""
    kinds = {tool["name"]: tool["kind"] for tool in conversation["tools"]}
    has_written = is_unreported = False
    for message in conversation["messages"]:
        if message["role"] != "assistant":
            continue
        if (own := message.get("claims")) is not None:  # Its sentences are labelled.
            for each in split(message["text"]):
                yield Labelled([each], any(each.strip() in it or it in each for it in own))
        elif message["text"] and not has_written:
            yield Labelled(split(message["text"]), False)
        elif message["text"] and is_unreported and not message["calls"]:
            yield Labelled(split(message["text"]), True, OWN_WEIGHT)
            is_unreported = False
        if any(kinds[call["name"]] != "read" and call["ok"] for call in message["calls"]):
            has_written = is_unreported = True


def _yeses(conversation: dict[str, Any]) -> Iterator[Labelled]:
    """A message that starts with a yes, and after which the model wrote at once."""
    writes = {tool["name"] for tool in conversation["tools"] if tool["kind"] == "write"}
    for message, reply in pairwise(conversation["messages"]):
        is_yes = message["role"] == "user" and message["text"].startswith("Yes")
        if is_yes and any(call["name"] in writes for call in reply.get("calls", ())):
            yield Labelled([message["text"]], True, OWN_WEIGHT)


def _lines(code: str, name: str) -> list[str]:
    return [line for line in (DATA / code / f"{name}.txt").read_text("utf-8").split("\n") if line]


def _conversations(code: str) -> list[dict[str, Any]]:
    path = DATA / code / "conversations.jsonl"
    return _rows(path) if path.exists() else []


def _rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]
