"""What each tenant has used on each day. Days are UTC."""

import random
from dataclasses import fields
from datetime import date, timedelta

from sqlalchemy import Double, bindparam, cast, func, select, text

from recado.messages import Usage
from recado.replies import DayOfUse
from recado.store.sql import Statement, Tx, owned
from recado.store.tables import usage as table
from recado.user import User

PARTS = 16  # A tenant's day is summed from several rows, so that its turns don't queue for one.
_COUNTS = [field.name for field in fields(DayOfUse)][1:]
_ADD = Statement(
    text(
        f"INSERT INTO recado_usage (owner, tenant, day, part, {', '.join(_COUNTS)}) "
        f"VALUES (:owner, :tenant, :day, :part, {', '.join(f':{name}' for name in _COUNTS)}) "
        "ON CONFLICT (owner, tenant, day, part) DO UPDATE SET "
        + ", ".join(f"{name} = recado_usage.{name} + excluded.{name}" for name in _COUNTS)
    )
)
_DAYS = Statement(
    select(table.c.day, *(cast(func.sum(table.c[name]), Double) for name in _COUNTS))
    .where(*owned(table, "tenant"), table.c.day >= bindparam("first", None))
    .group_by(table.c.day)
)
_NOTHING = dict.fromkeys(_COUNTS, 0)


def add_turn(tx: Tx, user: User, used: Usage, *, denials: int, turns: int = 1) -> None:
    cost = used.cost or 0
    counts = {"input_tokens": used.input_tokens, "output_tokens": used.output_tokens}
    unpriced = sum(counts.values()) if used.cost is None else 0
    _add(
        tx, user.tenant, turns=turns, denials=denials, cost=cost, unpriced_tokens=unpriced, **counts
    )


def add_decision(tx: Tx, tenant: str, seconds: float) -> None:
    _add(tx, tenant, decisions=1, decision_seconds=seconds)


def days(tx: Tx, tenant: str, count: int) -> list[DayOfUse]:
    """The last `count` days, oldest first, idle ones included."""
    first = _day(tx) - count + 1
    found = {day: sums for day, *sums in tx.rows(_DAYS, is_tenant=tenant, first=first)}
    kinds = [DayOfUse.__annotations__[name] for name in _COUNTS]
    return [
        DayOfUse(
            date(1970, 1, 1) + timedelta(day),
            *(kind(total) for kind, total in zip(kinds, found.get(day, ()), strict=False)),
        )
        for day in range(first, first + count)
    ]


def _add(tx: Tx, tenant: str, **counts: float) -> None:
    part = int(random.random() * PARTS)
    tx.run(_ADD, tenant=tenant, day=_day(tx), part=part, **_NOTHING | counts)


def _day(tx: Tx) -> int:
    return int(tx.now // 86400)
