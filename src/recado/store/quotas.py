"""What each user has spent today, and what their calls to a model may yet cost. Days are UTC."""

import math
from typing import Any, NamedTuple

from sqlalchemy import select, text

from recado.errors import OverQuota
from recado.limits import Limits
from recado.store.sql import Statement, Tx, given, owned
from recado.store.tables import reservations
from recado.user import User

_SAME_DAY = "recado_quotas.day = excluded.day"
_ADDING = (
    "INSERT INTO recado_quotas (owner, tenant, user_id, day, turns, tokens, cost) "
    "VALUES (:owner, :tenant, :user_id, :day, :turns, :tokens, :cost) "
    "ON CONFLICT (owner, tenant, user_id) DO UPDATE SET day = excluded.day, "
) + ", ".join(
    f"{name} = excluded.{name} + CASE WHEN {_SAME_DAY} THEN recado_quotas.{name} ELSE 0 END"
    for name in ("turns", "tokens", "cost")
)
_ADD = Statement(text(_ADDING))
_ADD_AND_READ = Statement(text(f"{_ADDING} RETURNING turns, tokens, cost"))
_OF_USER = owned(reservations, "tenant", "user_id")
_RESERVED = Statement(select(*reservations.c["tokens", "cost", "until"]).where(*_OF_USER))
_RESERVE = Statement(reservations.insert().values(given(*reservations.c.keys())))
_RELEASE = Statement(reservations.delete().where(*owned(reservations, "tenant", "user_id", "turn")))


class Spend(NamedTuple):
    tokens: float = 0
    cost: float = 0

    def less(self, other: "Spend") -> "Spend":
        return Spend(self.tokens - other.tokens, self.cost - other.cost)


def count_turn(tx: Tx, user: User, limits: Limits, *, asks_model: bool = True) -> None:
    """Raises if the user has had their day's share, which rolls the count back too."""
    [(turns, tokens, cost)] = tx.rows(_ADD_AND_READ, **_addition(tx, user, 1, Spend()))
    if turns > limits.turns_per_day:
        had = f"{limits.turns_per_day} turns"
    elif asks_model and tokens >= limits.tokens_per_day:
        had = f"{limits.tokens_per_day} tokens"
    elif asks_model and cost >= (limits.cost_per_day or math.inf):
        had = f"${limits.cost_per_day} of the model's work"
    else:
        return
    raise OverQuota(f"This user has had {had} today. The count restarts at 00:00 UTC.")


def charge(tx: Tx, user: User, used: Spend) -> None:
    tx.run(_ADD, **_addition(tx, user, 0, used))


def charge_and_read(tx: Tx, user: User, used: Spend) -> Spend:
    """Returns the day's total. The user's row is then held, so reservations take turns."""
    [(_, tokens, cost)] = tx.rows(_ADD_AND_READ, **_addition(tx, user, 0, used))
    return Spend(tokens, cost)


def reserved(tx: Tx, user: User) -> Spend:
    rows = tx.rows(_RESERVED, is_tenant=user.tenant, is_user_id=user.id)
    live = [(tokens, cost) for tokens, cost, until in rows if until > tx.now]
    return Spend(*map(sum, zip(*live, strict=True)))


def reserve(tx: Tx, user: User, turn: str, most: Spend, seconds: float) -> None:
    whose = {"tenant": user.tenant, "user_id": user.id, "turn": turn}
    tx.run(_RESERVE, **whose, tokens=int(most.tokens), cost=most.cost, until=tx.now + seconds)


def release(tx: Tx, user: User, turn: str) -> None:
    tx.run(_RELEASE, is_tenant=user.tenant, is_user_id=user.id, is_turn=turn)


def _addition(tx: Tx, user: User, turns: int, used: Spend) -> dict[str, Any]:
    today = {"tenant": user.tenant, "user_id": user.id, "day": int(tx.now // 86400)}
    return dict(today, turns=turns, tokens=int(used.tokens), cost=used.cost)
