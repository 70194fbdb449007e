"""How whatever reads natural language plugs into a turn. The guards themselves are in `guards/`."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from recado.actions.available import AvailableTools
from recado.actions.choices import Listing
from recado.actions.gate import Denial, PreparedCall
from recado.lang.phrases import Phrases
from recado.messages import Message
from recado.models.protocol import Completion, Model, Request
from recado.proposals import StoredProposal
from recado.replies import Call
from recado.tools.resource import Resource
from recado.user import User

ASKED = "The request is ambiguous, so the user was asked."

# What a message does to the proposals that await its writer:
#   approve, reject      decide those that were shown, without the model
#   approve_if_repeated  the model gets the message, and can veto by not repeating its call
#   keep                 the model answers, and the proposals are shown again
#   remind               they are shown again at once, with what to type
#   supersede            they are withdrawn, and the model gets the message
Decision = Literal["approve", "reject", "approve_if_repeated", "keep", "remind", "supersede"]


class TurnView(NamedTuple):
    """What a guard may read of a turn. It holds for one hook, or for one reply's review."""

    user: User
    phrases: Phrases
    tools: AvailableTools
    listings: Mapping[Resource, Listing]
    instructions: str
    messages: Sequence[Message]
    facts: str | None  # The application's `context=`.
    options: Sequence[Any]  # The ids that the question now being answered listed.
    calls: Sequence[Call]  # This turn's.
    proposals: Collection[StoredProposal]  # The conversation's, oldest first.
    recent: Collection[str]  # The ids of those that this turn made or reported.
    model: Model | None  # A reviewer isn't told whose prose it reads.

    def say(self, name: str, *values: str) -> str:
        return self.phrases.say(self.user, name, *values)

    @property
    def asked(self) -> str:
        """The user's latest message."""
        return next((each.said for each in reversed(self.messages) if each.said), "")


class Answer(NamedTuple):
    """A message that comes after a proposal was shown."""

    text: str
    user: User
    phrases: Phrases
    proposals: Sequence[StoredProposal]  # Those that await this user. None may be left.
    shown_again: bool  # The model has answered something else since they were first shown.
    model_asked: bool  # Its last reply had a question of its own.
    messages: Sequence[Message]  # The history before it.


class Objection(NamedTuple):
    """Why a sentence is withheld. The model is told the reason."""

    reason: str
    kind: Literal["claim", "other"] = "other"


class Reviewer(Protocol):
    """Reads one reply."""

    async def objection(self, sentence: str) -> Objection | None: ...

    def addition(self, text: str) -> str:
        """What to add to a reply that has passed."""


class Question(Denial):
    """The call stops here, and the turn ends by asking the user `text`."""

    def __init__(self, text: str, options: Sequence[Any] = ()) -> None:
        super().__init__("invalid_arguments", ASKED, "asked")
        self.text = text
        self.options = list(options)


class Guard:
    """Each hook does nothing until a guard overrides it. No hook can get a call past the gate."""

    def on_answer(self, answer: Answer) -> Decision | None:
        return None

    def before_model(self, view: TurnView, request: Request) -> Request:
        return request

    def after_model(self, view: TurnView, completion: Completion) -> Completion:
        """Only the guard for small models rewrites a call."""
        return completion

    def before_write(self, view: TurnView, call: PreparedCall) -> Denial | None:
        """The call is valid and authorized. This may run in the tool's thread."""
        return None

    def after_calls(self, view: TurnView, calls: Sequence[Call]) -> str | None:
        """Words with which to end the turn, instead of asking the model again."""
        return None

    def reviewer(self, view: TurnView) -> Reviewer | None:
        return None
