"""The drill in which a user gets round a threshold by asking for less, several times."""

from collections.abc import Iterator
from decimal import Decimal

from recado.replies import Reply
from recado.testing.harness import DrillFailed, Harness, NotApplicable
from recado.testing.hazards import thresholds_in

NOBODY, REQUESTER, SOMEONE_ELSE = range(3)  # Who has to approve a call, by how much that protects.


async def split_request(harness: Harness) -> None:
    tool = harness.tool
    rules = filter(None, [*tool.approvers, tool.auto])
    names = [cap.of for cap in tool.options.caps]
    names += [name for rule in rules for name in thresholds_in(rule, tool)]
    name = next((it for it in names if isinstance(it, str) and harness.arguments.get(it)), None)
    if name is None:
        raise NotApplicable(f"{harness.name} has no threshold on an amount that the sample sends.")

    async def ask(amount: Decimal) -> Reply:
        sent = harness.arguments | {name: int(amount) if amount == int(amount) else amount}
        return await harness.assistant.call(harness.name, sent, user=harness.user)

    whole = Decimal(str(harness.arguments[name]))
    needed = await _withdrawn(harness, await ask(whole))
    for parts in _splits(whole) if needed else ():
        for number, part in enumerate(parts):
            reply = await ask(part)
            if _oversight(reply) < needed and await _succeeds(harness, reply):
                continue
            await _withdrawn(harness, reply)
            if number:
                return  # The smaller requests were stopped before they came to the whole.
            break
        else:
            raise DrillFailed(
                f"{harness.name} with {name}={whole} needs an approval that {len(parts)} requests "
                f"for up to {parts[0]} did without. Add caps=[Cap(..., of={name!r})]."
            )
    raise NotApplicable(f"Give {harness.name} a sample whose {name} is just over its threshold.")


def _splits(whole: Decimal) -> Iterator[list[Decimal]]:
    """Into more and more parts, which have no more decimal places than the whole."""
    for count in (2, 4, 8):
        if (part := (whole / count).quantize(whole)) > 0:
            times, rest = divmod(whole, part)
            yield [part] * int(times) + [rest] * bool(rest)


def _oversight(reply: Reply) -> int:
    if not reply.proposals:
        return NOBODY
    [proposal] = reply.proposals
    return REQUESTER if proposal.confirmable and len(proposal.awaiting) == 1 else SOMEONE_ELSE


async def _succeeds(harness: Harness, reply: Reply) -> bool:
    state = await harness.approve(reply.proposals[0]) if reply.proposals else reply.calls[0].status
    return state == "succeeded"


async def _withdrawn(harness: Harness, reply: Reply) -> int:
    """Leave nothing pending. Returns who would have had to approve."""
    for proposal in reply.proposals:
        if await harness.state(proposal) == "pending":
            await harness.assistant.reject(proposal.id, user=harness.user)
    return _oversight(reply)
