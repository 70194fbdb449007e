"""Puts the review of claims and citations into a turn, with the turn's own evidence."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic_core import from_json, to_json

from recado.chat.guard import Guard, Objection, Reviewer, TurnView
from recado.guards.claims import Attempt, Evidence, Read, ReplyReview
from recado.guards.claims.citations import UNRETRIEVED, Citations
from recado.messages import SUCCESS, ToolCall

MAX_READS = 100  # The latest that a claim is held against.
_STOPPED = {"invalid_arguments", "denied", "not_found", "refused", "unavailable", "error"}


@dataclass(frozen=True, slots=True)
class Review(Guard):
    citations: bool

    def reviewer(self, view: TurnView) -> Reviewer:
        searches = view.tools.searches if self.citations else ()
        citations = Citations(searches, view.messages) if searches else None
        return _Reviewer(ReplyReview(_evidence(view), view.user), citations, view)


@dataclass(frozen=True, slots=True)
class _Reviewer:
    review: ReplyReview
    citations: Citations | None
    view: TurnView

    async def objection(self, sentence: str) -> Objection | None:
        if self.citations:
            if not self.citations.are_retrieved(sentence):
                return Objection(UNRETRIEVED)
            sentence = self.citations.removed_from(sentence)
        fault = self.review.fault_in(sentence)
        return Objection(fault.reason, "claim" if fault.is_claim else "other") if fault else None

    def addition(self, text: str) -> str:
        """The source of an answer that names none itself."""
        ids = self.citations.omitted_by(text) if self.citations else ()
        return f"\n{self.view.say('source', ' '.join(f'[{id}]' for id in ids))}" if ids else ""


def _evidence(view: TurnView) -> Evidence:
    asked = offered = ""
    for message in reversed(view.messages):
        if asked:
            offered = message.text
            break
        asked = message.said or ""

    return Evidence(
        view.tools.writes,
        partial(_attempts, view),
        partial(_reads, view),
        partial(_given, view),
        partial(_labels, view),
        asked,
        offered,
    )


def _attempts(view: TurnView) -> list[Attempt]:
    """Stored proposals and the calls that the gate stopped, in the order of their calls."""
    writes, ordered = view.tools.writes, []
    places = {}
    began = max((n for n, each in enumerate(view.messages) if each.said), default=0)
    for place, call, text in _results(view):
        places[call.id] = place
        if call.name in writes and (result := from_json(text))["status"] in _STOPPED:
            stopped = Attempt(
                call.name, False, place > began, _arguments(call), result.get("message")
            )
            ordered.append((place, stopped))
    for each in view.proposals:
        if each.tool in writes:
            recent = each.id in view.recent
            place = places.get(each.call or "", 0)
            ordered.append((max(place, began) if recent else place, Attempt.of(each, recent)))
    return [attempt for _, attempt in sorted(ordered, key=lambda pair: pair[0])]


def _reads(view: TurnView) -> Iterator[Read]:
    """A policy on cancelling doesn't show that anything was cancelled, so searches don't count."""
    skipped = {*view.tools.writes, *view.tools.searches}
    found = [(c, text) for _, c, text in _results(view) if text.startswith(SUCCESS)]
    for call, text in [pair for pair in found if pair[0].name not in skipped][-MAX_READS:]:
        yield Read(call.name, from_json(text)["data"], _arguments(call))
    for each in view.proposals:  # A read that discloses needs approval too.
        if each.tool not in skipped and each.result:
            yield Read(each.tool, each.result, each.arguments)
    for listing in view.listings.values():
        yield Read(f"list_{listing.name}", [each.shown for each in listing.choices])


def _given(view: TurnView) -> Iterator[str]:
    """The model's earlier prose counts, since it passed this check. Its arguments don't."""
    yield view.instructions
    yield from (each.text for each in view.messages if each.role != "user" or each.said)
    yield from (f"{each.summary} {each.words} {each.result}" for each in view.proposals)
    yield from (f"{it.description} {to_json(it.schema).decode()}" for it in view.tools.specs)


def _labels(view: TurnView) -> dict[str, str]:
    choices = (each for listing in view.listings.values() for each in listing.choices)
    return {str(each.id): each.label for each in choices if each.id is not None}


def _results(view: TurnView) -> Iterator[tuple[int, ToolCall, str]]:
    """Each answered call, with its result and the result's place in the history."""
    calls: dict[str, ToolCall] = {}
    for place, message in enumerate(view.messages):
        calls |= {call.id: call for call in message.calls}
        if message.answers in calls:
            yield place, calls[message.answers], message.text


def _arguments(call: ToolCall) -> Any:
    try:
        return from_json(call.arguments)
    except ValueError:
        return None
