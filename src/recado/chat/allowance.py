"""A turn's part of its user's daily tokens and spend.

Before each call to a model, the most that it may cost is reserved, and its output is capped to
that. So turns that run at once can't pass a daily limit together. A turn waits if what it needs
is only reserved by others, who will probably use less.
"""

import asyncio
import math

from recado.actions.runtime import Runtime
from recado.chat.budget import LEAST_OUTPUT, Budget, Spent, affordable, worst_cost
from recado.errors import OverQuota
from recado.ids import new_id
from recado.limits import Limits
from recado.models.protocol import Model
from recado.store import Tx, quotas
from recado.store.quotas import Spend
from recado.user import User

MOST_OUTPUT = 128_000  # Tokens. No model writes more in one reply.
_DEFAULT_TOKENS = Limits().tokens_per_day


class Allowance:
    def __init__(self, runtime: Runtime, user: User, budget: Budget) -> None:
        self._runtime = runtime
        self._user = user
        self._budget = budget
        self._charged = Spend()
        self._reservation: str | None = None

    async def room(self, sent: int, model: Model, *, has_news: bool) -> int:
        """The output tokens that every limit leaves after a prompt of `sent`.

        Raises `Spent`, or `OverQuota` if the turn has used nothing and has no receipt to deliver.
        """
        room, limits = self._budget.room(sent, model), self._runtime.limits
        if limits.cost_per_day is None and limits.tokens_per_day >= _DEFAULT_TOKENS:
            return room  # Nobody has set a daily budget, so none is worth a transaction.
        name = self._reservation = self._reservation or new_id("r")
        wanted, pause = min(room, MOST_OUTPUT), 0.01
        while True:
            used = self._uncharged()
            granted = await self._runtime.store.write(
                lambda tx: self._reserve(tx, name, used, sent, wanted, model)  # noqa: B023
            )
            self._charged = Spend(
                self._charged.tokens + used.tokens, self._charged.cost + used.cost
            )
            if isinstance(granted, Spent) and not (has_news or any(self._charged)):
                raise OverQuota(
                    f"This user's {granted} limit for today leaves too little for this message. "
                    "The count restarts at 00:00 UTC."
                )
            if isinstance(granted, Spent):
                raise granted
            if granted:
                return granted
            await asyncio.sleep(pause := min(pause * 2, 0.5))

    def settle(self, tx: Tx) -> None:
        """In the turn's last transaction."""
        if any(used := self._uncharged()):
            quotas.charge(tx, self._user, used)
        if self._reservation:
            quotas.release(tx, self._user, self._reservation)

    def _uncharged(self) -> Spend:
        used = self._budget.usage
        return Spend(used.input_tokens + used.output_tokens, used.cost or 0).less(self._charged)

    def _reserve(
        self, tx: Tx, name: str, used: Spend, sent: int, wanted: int, model: Model
    ) -> int | Spent | None:
        """None if the turn has to wait. `Spent` is returned, as raising would undo the charge."""
        user, limits, price = self._user, self._runtime.limits, model.price_at(sent)
        spent = quotas.charge_and_read(tx, user, used)
        quotas.release(tx, user, name)
        left = Spend(limits.tokens_per_day, limits.cost_per_day or math.inf).less(spent)
        if left.tokens - sent < LEAST_OUTPUT:
            return Spent("tokens")
        output = int(min(wanted, left.tokens - sent, affordable(left.cost, sent, price)))
        if output < LEAST_OUTPUT:
            return Spent("cost")
        most = Spend(sent + output, worst_cost(sent, output, price))
        if not spent.tokens:  # The prompt's size is an estimate, so the day's first goes alone.
            most = Spend(left.tokens, min(left.cost, limits.cost_per_day or most.cost))
        others = quotas.reserved(tx, user)
        if any(others) and min(left.less(others).less(most)) < 0:
            return None
        quotas.reserve(tx, user, name, most, limits.seconds)
        return output
