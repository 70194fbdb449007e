"""The running totals of caps.

A total is one row, so its cost doesn't grow with history. If it has a window, each write's share
is a row too, which the first claim after its expiry subtracts and deletes.
"""

from collections.abc import Iterable
from decimal import Decimal
from functools import reduce

from sqlalchemy import bindparam, func, select, text

from recado.ids import digest_of_id
from recado.proposals import EXACT, Share, StoredProposal
from recado.store.sql import Row, Statement, Tx, given, owned
from recado.store.tables import shares, totals

_SEVERAL = ""  # In place of the one user whose writes a total holds.

_TOTAL, _SHARES = owned(totals, "tenant", "key"), owned(shares, "tenant", "key")
_EXPIRED = shares.c.expires_at <= bindparam("now", None)
_OLDEST = select(func.min(shares.c.expires_at)).where(
    *_SHARES, shares.c.expires_at > bindparam("now", None)
)
# One statement, so that a claim can't come between the total and its expired shares.
_READ = Statement(
    select(totals.c.amount, totals.c.spender, shares.c.amount)
    .select_from(totals.outerjoin(shares, _SHARES[0] & _SHARES[1] & _SHARES[2] & _EXPIRED))
    .where(*_TOTAL)
)
_NEXT_EXPIRY = Statement(_OLDEST)
_LOCK = Statement(
    text(
        "INSERT INTO recado_totals (owner, tenant, key, amount, spender) "
        "VALUES (:owner, :is_tenant, :is_key, '0', '') "
        "ON CONFLICT (owner, tenant, key) DO UPDATE SET amount = recado_totals.amount "
        "RETURNING amount, spender"
    )
)
_SET = Statement(totals.update().where(*_TOTAL).values(given("amount", "spender")))
_ADD = Statement(shares.insert().values(given(*shares.c.keys())))
_DELETE = shares.delete().returning(shares.c.amount)
_DELETE_EXPIRED = Statement(_DELETE.where(*_SHARES, _EXPIRED))
_DELETE_ONE = Statement(_DELETE.where(*owned(shares, "tenant", "key", "proposal")))


def read(tx: Tx, record: StoredProposal, wanted: Iterable[Share]) -> list[Share]:
    """Each share, with its total as it is now."""
    found = []
    for share in wanted:
        rows = tx.rows(_READ, **_where(record, share), now=tx.now) or [("0", _SEVERAL, None)]
        total = _less(rows[0][0], [row[2:] for row in rows if row[2]])
        found.append(_against(tx, record, share, total, rows[0][1]))
    return found


def take(tx: Tx, record: StoredProposal) -> list[Share]:
    """Add a write to its totals, which stay locked. Returns each share with the total before."""
    if not record.shares:
        return []
    before, user, distinct = {}, digest_of_id(record.requester.id), _distinct(record.shares)
    for share in distinct:
        where = _where(record, share)
        [(stored, spender)] = tx.rows(_LOCK, **where)
        total = _less(
            stored, tx.rows(_DELETE_EXPIRED, **where, now=tx.now) if share.seconds else []
        )
        before[share.key] = total, spender
        spender = user if not total or spender == user else _SEVERAL
        tx.run(_SET, **where, amount=str(EXACT.add(total, share.amount)), spender=spender)
    found = [_against(tx, record, each, *before[each.key]) for each in record.shares]
    for share in distinct:
        if share.seconds:
            whose = {"tenant": record.requester.tenant, "key": share.key, "proposal": record.id}
            tx.run(_ADD, **whose, amount=str(share.amount), expires_at=tx.now + share.seconds)
    return found


def give_back(tx: Tx, record: StoredProposal) -> None:
    """For a write that was claimed and had no effect. A share that has expired is gone already."""
    for share in _distinct(record.shares):
        where, held = _where(record, share), [(share.amount,)]
        [(stored, spender)] = tx.rows(_LOCK, **where)
        held = tx.rows(_DELETE_ONE, **where, is_proposal=record.id) if share.seconds else held
        tx.run(_SET, **where, amount=str(_less(stored, held)), spender=spender)


def _distinct(wanted: list[Share]) -> list[Share]:
    """Two caps on one total add to it once. Everyone locks totals in the same order."""
    in_order = sorted(wanted, key=lambda each: (each.key, each.amount))
    return list({each.key: each for each in in_order}.values())


def _against(tx: Tx, record: StoredProposal, share: Share, total: Decimal, spender: str) -> Share:
    is_own = share.is_own and (not total or spender == digest_of_id(record.requester.id))
    frees_at = None
    if share.seconds and is_own and EXACT.add(total, share.amount) > share.limit >= share.amount:
        [(frees_at,)] = tx.rows(_NEXT_EXPIRY, **_where(record, share), now=tx.now)
    return share._replace(total=total, is_own=is_own, frees_at=frees_at)


def _less(total: str, rows: Iterable[Row]) -> Decimal:
    return reduce(EXACT.subtract, (Decimal(amount) for (amount,) in rows), Decimal(total))


def _where(record: StoredProposal, share: Share) -> dict[str, str]:
    return {"is_tenant": record.requester.tenant, "is_key": share.key}
