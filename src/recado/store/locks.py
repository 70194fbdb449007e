"""Locks. One is held until its proposal is settled or, if it has an `until`, for a lease.

A name is stored as a kind, which a deploy may rename, and the digest of a subject, which stays.
The generation counts a lock's releases, so that a claim notices a write that came after its check.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import bindparam, null, select, text

from recado.ids import ids_in, kinds_in
from recado.proposals import StoredProposal
from recado.store.sql import Statement, Tx, owned
from recado.store.tables import locks as table
from recado.text import digest

_READ = Statement(
    select(*table.c["kind", "proposal", "generation", "until"]).where(
        *owned(table, "tenant", "subject")
    )
)
_TAKE = Statement(
    text(
        "INSERT INTO recado_locks (owner, tenant, subject, kind, proposal, generation, until) "
        "SELECT CAST(:owner AS TEXT), :is_tenant, :is_subject, :is_kind, :is_proposal, 0, :until "
        "WHERE NOT EXISTS "
        "(SELECT 1 FROM recado_owners WHERE owner = :owner AND pruned_at >= :read_at) "
        "ON CONFLICT (owner, tenant, subject, kind) DO UPDATE "
        "SET proposal = excluded.proposal, until = excluded.until "
        "WHERE recado_locks.proposal = excluded.proposal OR "
        "(recado_locks.until <= :now AND recado_locks.generation = :generation)"
    )
)
_HELD = table.update().where(*owned(table, "tenant", "subject", "kind", "proposal"))
_EXTEND = Statement(_HELD.values(until=bindparam("until", None)))
_RELEASE = Statement(_HELD.values(proposal=null(), until=0.0, generation=table.c.generation + 1))


class Lock(NamedTuple):
    kind: str
    holder: str | None
    generation: int
    is_leased: bool


@lru_cache(maxsize=4096)
def parts(name: str) -> tuple[str, str]:
    """A name's kind and subject."""
    if name.startswith("tool:"):
        kind, _, subject = name.rpartition(":")
    elif name.startswith(("lock:", "user:")) or not kinds_in(name):
        kind, _, subject = name.partition(":")
    else:
        kind, subject = "/".join(kinds_in(name)), "/".join(ids_in(name))
    return kind, digest(subject)


def on_subject(tx: Tx, tenant: str, name: str) -> list[Lock]:
    """The locks of every kind that have this name's subject."""
    rows = tx.rows(_READ, is_tenant=tenant, is_subject=parts(name)[1])
    return [
        Lock(kind, holder if until is None or until > tx.now else None, count, until is not None)
        for kind, holder, count, until in rows
    ]


def take(
    tx: Tx, record: StoredProposal, name: str, until: float | None, generation: int, read_at: float
) -> bool:
    """False if another write has held it since it was read, or pruning may have hidden that."""
    since = {"generation": generation, "read_at": read_at, "now": tx.now}
    return bool(tx.run(_TAKE, **_of(record, name), until=until, **since))


def extend(tx: Tx, record: StoredProposal, names: Iterable[str], seconds: float) -> None:
    tx.run_many(_EXTEND, [{**_of(record, name), "until": tx.now + seconds} for name in names])


def release(tx: Tx, record: StoredProposal, names: Iterable[str]) -> None:
    tx.run_many(_RELEASE, [_of(record, name) for name in sorted(names)])


def _of(record: StoredProposal, name: str) -> dict[str, str]:
    (kind, subject), tenant = parts(name), record.requester.tenant
    return {"is_tenant": tenant, "is_subject": subject, "is_kind": kind, "is_proposal": record.id}
