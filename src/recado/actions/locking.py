"""Which locks a write needs, and which other write stands in its way.

A write holds its resources until it is settled. Two kinds of lock last only while it runs: its
user's turn, and a record that is open to everyone, such as a product in a catalogue.
"""

import contextlib
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from typing import NamedTuple

from recado.actions import deploys
from recado.actions.gate import Loaded, PreparedCall, spell
from recado.ids import digest_of_id
from recado.proposals import StoredProposal
from recado.store import Tx, locks, proposals
from recado.store.proposals import Raced
from recado.tools.bound import BoundTool
from recado.tools.rules import anyone
from recado.user import User

# The writes from whose tools the current code was called, outermost first.
enclosing: ContextVar[tuple[str, ...]] = ContextVar("enclosing", default=())


class Needed(NamedTuple):
    lasting: list[str]
    shared: list[str]


class Seen(NamedTuple):
    """A write's locks, as they were before it was checked."""

    at: float
    generations: dict[str, int]  # Of those that it must take.
    holder: StoredProposal | None = None

    @property
    def is_worth_waiting(self) -> bool:
        """Whether the holder is running now, and isn't itself waiting for this write."""
        holder = self.holder
        return holder is not None and _runs(holder, self.at) and holder.id not in enclosing.get()


async def needed_by(call: PreparedCall) -> Needed:
    tool, user = call.tool, call.scope.user
    if not tool.options.writes:
        return Needed([], [])
    if tool.lock:
        chosen = await call.scope.call(tool.lock)
        several = isinstance(chosen, list | set | frozenset)
        if names := list(chosen) if several else [] if chosen is None else [chosen]:
            return Needed(sorted({f"lock:{spell(name)}" for name in names}), [])
    own = {each.key for each in call.loaded if not _is_open_to_all(each, call)}
    shared = sorted({each.key for each in call.loaded} - own)
    # With nothing of their own to hold, the user still mustn't repeat the write.
    lasting = sorted(own) or [f"{key}@{digest_of_id(user.id)}" for key in shared]
    return Needed(lasting or [own_lock(tool, user)], shared)


def own_lock(tool: BoundTool, user: User) -> str:
    return f"tool:{tool.name}:{digest_of_id(user.id)}"


@contextlib.contextmanager
def inside(record: StoredProposal) -> Iterator[None]:
    """A write that is started within this block inherits the turn of this one."""
    token = enclosing.set((*enclosing.get(), record.id))
    try:
        yield
    finally:
        enclosing.reset(token)


def take(tx: Tx, record: StoredProposal, seen: Seen, lease: float) -> None:
    """Take every lock, provided that no other write has held one since they were seen."""
    for name, generation in sorted(seen.generations.items()):
        until = None if name in record.locks else tx.now + lease
        if not locks.take(tx, record, name, until, generation, seen.at):
            raise Raced(f"Another write came before proposal {record.id}.")


class Locking:
    def __init__(self, tools: Mapping[str, BoundTool]) -> None:
        self._tools = tools
        resources = [each for tool in tools.values() for each in tool.resources.values()]
        self._kinds = {"lock", "user", *(f"tool:{name}" for name in tools)}
        self._kinds |= {kind for each in resources for kind in each.kinds}

    def blocker(self, tx: Tx, user: User, tool: str, needed: Needed) -> StoredProposal | None:
        """The unsettled write, if any, on whose account this one isn't even proposed."""
        for name in (*needed.lasting, *needed.shared):
            for lock in self._rivals(tx, user, name):
                if lock.holder and not lock.is_leased:
                    holder = proposals.peek(tx, user.tenant, lock.holder)
                    if not self._was_released(tx, user, name, lock):
                        return holder
        return self._stranded(tx, user, tool, needed.lasting)

    def look(self, tx: Tx, record: StoredProposal, outer: tuple[str, ...]) -> Seen:
        """`outer` are the enclosing writes, whose leased locks this one inherits."""
        user, generations, resent = record.requester, {}, record.state != "pending"
        for name in record.leased_locks if resent else (*record.locks, *record.leased_locks):
            generations[name] = 0
            for lock in self._rivals(tx, user, name):
                if lock.holder in outer and lock.is_leased and name not in record.locks:
                    generations.pop(name, None)
                elif lock.holder not in (None, record.id):
                    holder = proposals.peek(tx, user.tenant, str(lock.holder))
                    if self._was_released(tx, user, name, lock):
                        return self.look(tx, record, outer)
                    return Seen(tx.now, {}, holder)
                elif lock.kind == locks.parts(name)[0]:
                    generations[name] = lock.generation
        stranded = None if resent else self._stranded(tx, user, record.tool, record.locks)
        return Seen(tx.now, generations, stranded)

    def _rivals(self, tx: Tx, user: User, name: str) -> list[locks.Lock]:
        """A kind that no tool has now was renamed, so it may be any kind with the same subject."""
        kind = locks.parts(name)[0]
        return [
            each
            for each in locks.on_subject(tx, user.tenant, name)
            if each.kind == kind
            or ("user" not in (kind, each.kind) and not self._are_known(kind, each.kind))
        ]

    def _was_released(self, tx: Tx, user: User, name: str, lock: locks.Lock) -> bool:
        """On PostgreSQL, a holder can settle between the reading of its lock and of its row."""
        return lock not in self._rivals(tx, user, name)

    def _are_known(self, *kinds: str) -> bool:
        return all(part in self._kinds for kind in kinds for part in kind.split("/"))

    def _stranded(self, tx: Tx, user: User, tool: str, names: list[str]) -> StoredProposal | None:
        """An unsettled write of the user's that, since a deploy, its locks may not cover."""
        for each in proposals.unsettled_of(tx, user) if names else ():
            if not each.locks or _runs(each, tx.now):
                continue
            locks_otherwise = each.tool == tool and _basis(each.locks) != _basis(names)
            if locks_otherwise or deploys.tool_for(self._tools, each) is None:
                return each
        return None


def _is_open_to_all(loaded: Loaded, call: PreparedCall) -> bool:
    """If only some may use the tool, such as staff, a record with no rule is theirs together."""
    if not loaded.resource.ignores_user:
        return False
    has_own = not all(each.resource.ignores_user for each in call.loaded)
    return has_own or call.tool.options.allow in (None, anyone)


def _basis(names: list[str]) -> str:
    """Whether these come from `lock=`, from the tool's name, or from resources."""
    prefix = names[0].partition(":")[0]
    return prefix if prefix in ("lock", "tool") else "resources"


def _runs(record: StoredProposal, now: float) -> bool:
    return record.state == "executing" and (record.due_at or 0) > now
