"""Ready-made rules for `allow=` and `approver=`."""

from dataclasses import dataclass

from recado.errors import ConfigError
from recado.proposals import Proposal
from recado.user import User


@dataclass(frozen=True, slots=True)
class Scopes:
    """A rule that reads only the user's scopes, so it needs no thread and can't fail."""

    needed: frozenset[str]

    def __call__(self, user: User) -> bool:
        return not self.needed or self.needed.issubset(user.scopes)


anyone = Scopes(frozenset())


def requester(user: User, proposal: Proposal) -> bool:
    """In `approver=`, the user who asked for the write."""
    return user == proposal.requester


def scope(name: str, *more: str) -> Scopes:
    """Allow users who hold every one of these scopes."""
    if not all(isinstance(each, str) and each for each in (name, *more)):
        raise ConfigError("scope() takes each name by itself: scope('orders:read', 'billing').")
    return Scopes(frozenset((name, *more)))
