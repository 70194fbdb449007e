"""Whether the user is waiting for a change, and for which."""

from collections.abc import Collection, Sequence
from functools import cached_property

from recado.guards.claims.detection import asserted, score_of
from recado.guards.claims.evidence import Attempt, Evidence
from recado.guards.claims.writes import ORIGINS, Writes
from recado.lang import language_in
from recado.lang.sentences import split
from recado.lang.tokens import tokens_in
from recado.lang.utterance import Utterance
from recado.user import User

_OPENING = 8  # Words.


class Expectation:
    def __init__(
        self, evidence: Evidence, attempts: Sequence[Attempt], writes: Writes, user: User
    ) -> None:
        self.asked = Utterance(evidence.asked, user)
        self.failure = attempts[-1] if attempts and not attempts[-1].succeeded else None
        self._offered = evidence.offered
        self._writes = writes
        self._user = user
        self._has_succeeded = any(each.succeeded for each in attempts)
        self._is_open = bool(evidence.writes) and not any(
            a.recent and a.succeeded for a in attempts
        )

    @cached_property
    def is_due(self) -> bool:
        """The user has said yes, or the last write failed, and no receipt of this turn followed."""
        asked = self.asked
        takes_leave = not asked.lists["padding"].removed_from(asked.words) or asked.starts("no")
        return self._is_open and (self._agrees() or bool(self.failure and not takes_leave))

    @cached_property
    def is_agreed(self) -> bool:
        """It is due after an earlier failure, or a yes that comes first with no reservation."""
        if not self.is_due or self.failure:  # One of this turn is likelier to be explained.
            return self.is_due and not (self.failure and self.failure.recent)
        asked, lists = self.asked, self.asked.lists
        opening = lists["harmless"].removed_from(asked.words)[:_OPENING]
        asks_for_more = "?" in asked.tokens and asked.has("second_thoughts")
        # "Great, thank you" may only be gratitude.
        names = ("yes",) if asked.has("greetings") else ("yes", "ok")
        is_first = asked.starts(*names) or any(lists[it].occur_in(asked.words[:2]) for it in names)
        return is_first and not (asks_for_more or lists["reservations"].occur_in(opening))

    @cached_property
    def is_awaited(self) -> bool:
        """That, or they have just asked for a change."""
        return self.is_due or (self._is_open and (self.asked.is_request or self._goes_on()))

    @cached_property
    def tools(self) -> set[str]:
        """The writes that they may be waiting for, if that can be told."""
        wish = self.asked
        if self.failure and not wish.is_request:
            return {self.failure.tool}
        if not wish.orders:
            wish = Utterance(f"{wish.text} {self._offered}", self._user)
        return self._writes.best_fitting(wish.orders, wish.stems)

    def is_for(self, actions: Collection[str], *, named: bool) -> bool:
        """That a named record was bought or booked is history, unless a tool does just that."""
        if not (self.is_awaited and actions):
            return self.is_awaited
        writes = self._writes
        able = [tool for tool in self.tools or writes.actions if writes.can_do(tool, actions)]
        is_history = named and ORIGINS.issuperset(actions)
        if self.is_agreed and not named and "book" in actions:
            return True  # Anything may be "scheduled" or "created".
        return any(not is_history or writes.does(tool, actions) for tool in able)

    @cached_property
    def announced(self) -> set[str]:
        """The actions that the reply before named, as what the write would bring with it."""
        return self.offer.lists.actions_in(self.offer.words)

    @cached_property
    def offer(self) -> Utterance:
        return Utterance(self._offered, self._user)

    def _agrees(self) -> bool:
        if not self._offered.strip() or self.asked.starts("no") or not self._sounds_like_a_yes():
            return False
        return not Utterance(split(self._offered.rstrip())[-1], self._user).has("anything_else")

    def _sounds_like_a_yes(self) -> bool:
        asked = self.asked
        if asked.opens_with("yes"):
            return True
        is_ok = asked.opens_with("ok", "yes_alone")
        is_short = len(asked.words) < 4 and "?" not in asked.tokens
        gives_data = any(map(str.isdigit, "".join(asked.words[:12])))  # "Sure, it's 32255."
        if gives_data or not (is_ok or is_short):
            return False
        if "?" in self.offer.tokens or self.offer.has("proposing"):
            # Whatever its words, a short answer to "shall I cancel it?" is seldom anything else.
            return is_ok or bool(self.offer.orders)
        # A summary may ask for a yes without a question. "Great, thanks" answers none.
        return is_ok and not (asked.has("greetings") or self._follows_a_report())

    def _follows_a_report(self) -> bool:
        if not self._has_succeeded:
            return False
        language = language_in(self.offer.tokens, self._user)
        sentences = (asserted(tokens_in(each), language) for each in split(self._offered)[:3])
        return any(score_of(each, language) > 0 for each in sentences)

    def _goes_on(self) -> bool:
        """After a success, "Wednesday too" asks for another, in words that no list holds."""
        asked = self.asked
        is_question = "?" in asked.tokens or asked.starts("looking_back", "questions")
        gives_data = any(map(str.isdigit, asked.text))  # "No, it is at 22 Elm Street."
        takes_leave = asked.has("greetings") or (
            asked.starts("no", "ok", "heard") and not gives_data
        )
        says_something = bool(
            asked.lists["padding"].removed_from(asked.lists["ok"].removed_from(asked.words))
        )
        return self._has_succeeded and says_something and not (is_question or takes_leave)
