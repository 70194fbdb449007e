"""Where a user's writes wait for their turn within one process.

The store's locks keep them apart. The queue only saves each from checking again after every other.
"""

import asyncio
from weakref import WeakValueDictionary

from recado.user import User


class Queues:
    def __init__(self) -> None:
        self._queues: WeakValueDictionary[User, asyncio.Lock] = WeakValueDictionary()

    def of(self, user: User) -> asyncio.Lock:
        return self._queues.setdefault(user, asyncio.Lock())
