"""Holds a model's prose back a sentence at a time, until its reviewers have passed it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from recado.actions.checks import objection_to
from recado.chat.guard import Objection, Reviewer
from recado.lang.sentences import Sentences
from recado.replies import Event, Text
from recado.tools.hooks import Hook
from recado.tools.scope import Runner
from recado.user import User


class Prose:
    """The prose of one model reply. Nothing after the first objection is released."""

    def __init__(
        self, reviewers: Callable[[], Sequence[Reviewer]], emit: Callable[[Event], None]
    ) -> None:
        self._find_reviewers = reviewers
        self._emit = emit
        self._sentences = Sentences()
        self._passed: list[str] = []
        self._streamed = False
        self.objection: Objection | None = None

    @property
    def text(self) -> str:
        return "".join(self._passed).strip()

    async def feed(self, piece: str) -> None:
        self._streamed = True
        if sentences := self._sentences.feed(piece):
            await self._release(sentences)

    async def finish(self, whole: str) -> None:
        if whole and not self._streamed:
            await self.feed(whole)
        if self._streamed:
            await self._release(self._sentences.rest())

    def conclude(self) -> None:
        """Let the reviewers add to a reply that ends the turn."""
        for reviewer in self._reviewers:
            if addition := reviewer.addition(self.text):
                self._pass(addition)

    @cached_property
    def _reviewers(self) -> Sequence[Reviewer]:
        """A reply that only calls tools needs none."""
        return self._find_reviewers()

    async def _release(self, sentences: list[str]) -> None:
        for sentence in sentences:
            # "…" stands for silence in the history, and a model may copy it.
            if self.objection or (not self._passed and sentence.strip() in ("", "…")):
                continue
            for reviewer in () if sentence.isspace() else self._reviewers:
                if objection := await reviewer.objection(sentence):
                    self.objection = objection
                    return
            self._pass(sentence)

    def _pass(self, text: str) -> None:
        self._passed.append(text)
        self._emit(Text(text))


@dataclass(frozen=True, slots=True)
class OwnChecks:
    """The application's `review=` functions. `values` are what they may ask for."""

    checks: Sequence[Hook]
    runner: Runner
    user: User
    values: Mapping[str, Any]

    async def objection(self, sentence: str) -> Objection | None:
        reason = await objection_to(sentence, self.checks, self.runner, self.user, self.values)
        return None if reason is None else Objection(reason)

    def addition(self, text: str) -> str:
        return ""
