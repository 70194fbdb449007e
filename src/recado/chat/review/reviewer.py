"""Holds prose back a sentence at a time, until the review has passed it."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from recado.chat.review.citations import UNRETRIEVED, Citations
from recado.chat.review.evidence import Evidence
from recado.chat.review.sentences import Sentences
from recado.replies import Event, Text
from recado.tools.hooks import SUBJECT, Hook
from recado.tools.scope import Runner
from recado.user import User
from recado.words import say

log = logging.getLogger("recado")
CHECK_SECONDS = 10.0
UNSUPPORTED = (
    "it said that something was done, and no tool result shows that. To make a change, call its "
    "tool. Otherwise say only what the tool results show."
)


@dataclass(frozen=True, slots=True)
class Review:
    """The checks that apply to one turn's prose."""

    claims: bool
    checks: Sequence[Hook]
    runner: Runner
    user: User
    evidence: Callable[[], Evidence]
    values: Callable[[], dict[str, Any]]  # What the application's checks may ask for.
    citations: Citations | None = None  # None where no tool finds passages.

    async def objection(self, sentence: str) -> str | None:
        prose = sentence
        if self.citations:
            if not self.citations.are_retrieved(sentence):
                return UNRETRIEVED
            prose = self.citations.removed_from(sentence)
        if self.claims and not self.evidence().allows(prose):
            return UNSUPPORTED
        for check in self.checks:
            values = {SUBJECT: sentence, **self.values()}
            try:
                verdict = await self.runner.call(check, self.user, values, CHECK_SECONDS)
            except Exception:
                log.exception("A check in review= failed, so the text is withheld.")
                verdict = False
            if verdict is False or (verdict and verdict is not True):
                return verdict if isinstance(verdict, str) else "it did not pass a check."
        return None


class Draft:
    """The prose of one model reply. Nothing after the first objection is released."""

    def __init__(self, review: Review, emit: Callable[[Event], None]) -> None:
        self._review = review
        self._emit = emit
        self._sentences = Sentences()
        self._passed: list[str] = []
        self._streamed = False
        self.objection: str | None = None

    @property
    def text(self) -> str:
        return "".join(self._passed).strip()

    async def feed(self, piece: str) -> None:
        self._streamed = True
        if sentences := self._sentences.feed(piece):
            await self._release(sentences)

    async def finish(self, whole: str) -> None:
        if not self._streamed:
            await self.feed(whole)
        await self._release(self._sentences.rest())

    def credit(self) -> None:
        """Name the source of an answer that names none itself."""
        citations = self._review.citations
        if citations and (ids := citations.omitted_by(self.text)):
            cited = " ".join(f"[{id}]" for id in ids)
            self._passed.append(line := f"\n{say(self._review.user, 'source', cited)}")
            self._emit(Text(line))

    async def _release(self, sentences: list[str]) -> None:
        for sentence in sentences:
            if not self._passed and sentence.strip() == "…":
                continue  # The model has copied what stands for silence in its history.
            if self.objection is None and not sentence.isspace():
                self.objection = await self._review.objection(sentence)
            if self.objection is None and (self._passed or not sentence.isspace()):
                self._passed.append(sentence)
                self._emit(Text(sentence))
