"""Proposals, and every way in which one may change. No I/O.

A proposal leaves `pending` once: by a decision, by the clock, by failing its second check, or by
being claimed. Only a claim leads to `executing`, and nothing leads back, so a tool is started
at most once for it. From there on the business service may have acted: the proposal holds its
locks until the outcome is known.
"""

from dataclasses import dataclass, field
from datetime import datetime
from decimal import Context, Decimal
from typing import Any, Literal, NamedTuple

from recado.ids import digest_of_id, is_chat
from recado.user import User

State = Literal[
    "pending",
    "rejected",
    "expired",
    "superseded",
    "denied",
    "stale",
    "failed",
    "executing",
    "uncertain",
    "running",
    "succeeded",
]

TRANSITIONS: dict[State, set[State]] = {
    "pending": {"rejected", "expired", "superseded", "denied", "stale", "failed", "executing"},
    "executing": {"succeeded", "failed", "stale", "uncertain", "running"},
    "uncertain": {"succeeded", "failed", "running"},
    "running": {"succeeded", "failed", "uncertain"},
    # A correction: the tool's own answer arrived after someone had given it up as failed.
    "failed": {"succeeded"},
}
UNSETTLED: set[State] = {"executing", "uncertain", "running"}
OPEN: set[State] = {"pending", *UNSETTLED}
WITHDRAWN: set[State] = {"rejected", "expired", "superseded"}
EXACT = Context(prec=200)  # The default, which an application may change, rounds to 28 digits.


@dataclass(frozen=True, slots=True)
class PassedCap:
    """A cap that sent a write to a further approver. `total` doesn't include the write's `amount`.

    A requester gets neither the `limit` nor the `total` of a cap that others share.
    """

    name: str
    text: str
    amount: Decimal
    limit: Decimal | None
    total: Decimal | None
    seconds: float | None


@dataclass(frozen=True, slots=True)
class Proposal:
    """A write that the gate let through. What it would do never changes."""

    id: str
    requester: User
    tool: str
    arguments: dict[str, Any]
    quote: Any
    summary: str
    state: State
    expires_at: datetime
    conversation: str
    confirmable: bool = True  # Whether the requester may approve it now.
    created_at: datetime | None = None
    receipt: str | None = None  # Its state in words, once it is no longer pending.
    approved_by: list[str] = field(default_factory=list)  # Users' ids, in order.
    awaiting: list[str] = field(default_factory=list)  # The names of rules, the next one first.
    caps: list[PassedCap] = field(default_factory=list)
    reason: str | None = None  # Why it was rejected, if whoever did so said.


@dataclass(frozen=True, slots=True)
class Receipt:
    """What became of the proposal with the id `proposal`, in words that code wrote."""

    proposal: str
    state: State
    text: str


@dataclass(frozen=True, slots=True)
class Effect:
    """One approved action. Hand `key` to the business service, and find it by that later."""

    key: str
    version: Any
    arguments: dict[str, Any]
    quote: Any
    user: User
    reference: Any = None


@dataclass(frozen=True, slots=True)
class Running:
    """Returned by a write whose work outlasts the turn. It comes back as `effect.reference`."""

    reference: Any = None


class Outcome(NamedTuple):
    """A state to move to, with what is known about it."""

    state: State
    words: str = ""  # The app's own: a rendered `done`, or the reason for a refusal.
    result: Any = None
    reference: Any = None
    cause: str = ""  # For the audit trail. Code writes it, so it holds no secret.
    handoff: str | None = None
    still_runs: bool = False  # The tool's time is up, and its thread can't be stopped.


class Share(NamedTuple):
    """What a write adds to one total of one cap. The order of its fields is stored data."""

    key: str  # Of the total.
    cap: str  # The cap's id in its tool.
    name: str
    amount: Decimal
    limit: Decimal
    seconds: float | None
    refuses: bool  # The cap has no further approver.
    is_own: bool  # Nobody but the requester adds to the total.
    total: Decimal = Decimal(0)  # Without this share, when it was last read.
    frees_at: float | None = None  # When the oldest write leaves the window.

    @property
    def left(self) -> Decimal:
        return max(EXACT.subtract(self.limit, self.total), Decimal(0))

    def __str__(self) -> str:
        return f"{self.name}: {self.total} + {self.amount} > {self.limit}"


@dataclass(frozen=True, kw_only=True)
class StoredProposal:
    """A proposal as it is stored. What comes before `state` never changes."""

    id: str
    requester: User
    tool: str
    signature: str  # Of the tool's schema, to notice a deploy that changed it.
    arguments: dict[str, Any]
    versions: list[list[Any]]  # Each resource's key and version.
    locks: list[str]  # Held until it is settled. A read has none.
    quote: Any
    summary: str
    conversation: str
    turn: str
    call: str | None
    created_at: float
    expires_at: float
    quoted: str | None = None  # See `wording.quoted`.
    trace: str | None = None  # The `traceparent` of the call that proposed it.
    shared: list[str] = field(default_factory=list)  # Locks that are held only while it runs.
    snapshots: list[dict[str, str]] | None = None  # Of each resource. See `snapshots`.
    wording: str | None = None  # A digest of the template that made the summary.
    changes: str = ""  # The end of the summary, which says how this differs from a stale one.
    definition: str | None = None  # A digest of the pin, if another system defines the tool.

    state: State = "pending"
    revision: int = 0
    changed_at: float = 0
    confirmable: bool = True  # Whether the requester may approve it now.
    approvals: list[User] = field(default_factory=list)  # Who approved it, and left it pending.
    approver: str | None = None  # Whose approval claimed it.
    withdrawn: bool | None = None  # Whether it was its requester who rejected it.
    shares: list[Share] = field(default_factory=list)
    passed: list[Share] = field(default_factory=list)  # Those that need a further approver.
    attempt: int = 0
    due_at: float | None = None  # When recovery next looks: expiry, lease's end or back-off.
    checks: int = 0
    unknown_since: float | None = None
    escalated: bool = False
    needs_person: bool = False  # It is uncertain, and nothing but an operator can settle it.
    corrected: bool = False
    handoff: str | None = None
    words: str = ""
    result: Any = None
    reference: Any = None
    user_saw: State = "pending"  # The last state that the requester was given.
    model_saw: State | None = None  # The last state that the model was given.

    @property
    def awaits_requester(self) -> bool:
        return self.state == "pending" and self.confirmable

    @property
    def awaits_another(self) -> bool:
        return self.state == "pending" and not self.confirmable

    @property
    def request(self) -> str:
        """The summary of the call itself."""
        return self.summary.removesuffix(self.changes)

    @property
    def turn_lock(self) -> str:
        """It makes one user's writes run one at a time."""
        return f"user:{digest_of_id(self.requester.id)}"

    @property
    def leased_locks(self) -> list[str]:
        return [*self.shared, self.turn_lock] if self.locks else []

    @property
    def pauses_turn(self) -> bool:
        """Whether a chat's model made the call, and so goes on once it has succeeded."""
        return bool(self.call) and is_chat(self.conversation)

    @classmethod
    def of(cls, values: dict[str, Any]) -> "StoredProposal":
        """`__init__` takes ten times as long over this many fields. Lists must all be given."""
        made = object.__new__(cls)
        vars(made).update(values)
        return made

    def but(self, **changes: Any) -> "StoredProposal":
        return self.of(vars(self) | changes)

    def as_of(self, now: float) -> "StoredProposal":
        """Expiry needs no sweep to be true."""
        expired = self.state == "pending" and now >= self.expires_at
        return self.but(state="expired") if expired else self
