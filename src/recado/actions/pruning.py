"""Applying a retention period, while turns go on."""

from collections import Counter
from functools import partial

from recado.errors import ConfigError
from recado.store import Store, retention
from recado.store.retention import BATCH
from recado.store.tables import RECORD_DAYS

DAY = 86400


async def prune(store: Store, days: float, record_days: float | None) -> dict[str, int]:
    if not days >= 0:
        raise ConfigError("The retention period is a number of days, zero or more.")
    if record_days is not None and not record_days >= max(days, RECORD_DAYS):
        raise ConfigError(
            f"Records are kept for at least {RECORD_DAYS} days, and as long as conversations."
        )
    now = await store.write(retention.begin)
    erase = partial(store.write, synced=True)
    gone = Counter(conversations=0, keys=0, proposals=0, events=0)

    cutoff = now - days * DAY
    last: str | None = ""
    while last is not None:
        count, last = await erase(partial(retention.conversations, cutoff=cutoff, after=last))
        gone["conversations"] += count
    # A key outlives a short retention period, since a client may still retry with it.
    batches = {"keys": partial(retention.keys, cutoff=min(cutoff, now - DAY))}
    if record_days is not None:
        batches["proposals"] = partial(retention.proposals, cutoff=now - record_days * DAY)
    for name, batch in batches.items():
        count = BATCH
        while count == BATCH:
            gone[name] += (count := await erase(batch))
    while await erase(partial(retention.refusals, cutoff=cutoff)) == BATCH:
        pass
    while await erase(partial(retention.leftovers, began=now)) == BATCH:
        pass

    after: int | None = 0
    while record_days is not None and after is not None:
        events = partial(retention.events, cutoff=now - record_days * DAY - 1, after=after)
        count, after = await erase(events)
        gone["events"] += count
    if gone["events"]:
        await erase(retention.resources)
    await store.scrub()
    return dict(gone)
