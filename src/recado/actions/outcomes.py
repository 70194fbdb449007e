"""What a tool is handed, and what its result, its error or a denial means for the proposal."""

import contextlib
import logging
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from typing import Any

from recado import spans
from recado.actions import wording
from recado.actions.gate import Denial, PreparedCall, refusal_in, through
from recado.actions.runtime import Runtime
from recado.errors import Handoff, Refused, Stale, log_failure
from recado.proposals import Effect, Outcome, Running, StoredProposal
from recado.text import clean
from recado.tools.bound import BoundTool
from recado.tools.hooks import QUOTE, RESULT
from recado.user import User

log = logging.getLogger("recado")


def effect_of(
    record: StoredProposal, versions: Iterable[Sequence[Any]], quote: Any, user: User
) -> Effect:
    """`versions` are each resource's key and version. The effect holds the first version."""
    version = next((version for _, version in versions if version is not None), None)
    return Effect(record.id, version, deepcopy(record.arguments), quote, user, record.reference)


async def of_result(
    call: PreparedCall, result: Any, size: int, cause: str, *, as_proposed: bool
) -> Outcome:
    """A write that returned has succeeded, whatever goes wrong in describing it.

    Resources that were loaded after it would make `done` say "from Friday to Friday". So unless
    they were found `as_proposed`, the default words are used.
    """
    running = isinstance(result, Running)
    try:
        data = await call.show(result.reference if running else result, size)
    except Exception as error:
        wording.keep_transaction_honest(error, call.tool)
        log.exception("The result of tool %r can't be shown.", call.tool.name)
        data = None
    if running:
        return Outcome("running", reference=data, cause=cause)
    words = await wording.done(call, result) if as_proposed else ""
    return Outcome("succeeded", words, data, cause=cause)


async def words_by_hand(runtime: Runtime, record: StoredProposal) -> str:
    """The receipt of a write that an operator found to have succeeded. It has no result."""

    async def word(call: PreparedCall) -> str:
        call.scope.values[QUOTE] = call.tool.revive_quote(record.quote)
        return await wording.done(call, None) if wording.as_proposed(call, record) else ""

    tool, words = runtime.tools.get(record.tool), ""
    if tool and tool.done and tool.done.sources.isdisjoint({RESULT, "result"}):
        with contextlib.suppress(Denial):
            words = await through(runtime.runner, tool, record.requester, record.arguments, word)
    return words or runtime.phrases.say(record.requester, "resolved")


def of_error(error: BaseException, tool: BoundTool, record: StoredProposal) -> Outcome:
    """For an error after the claim."""
    if refusal := refusal_in(error, tool):
        return of_refusal(refusal)
    log_failure(logging.ERROR, error, "Tool %r failed on proposal %s.", tool.name, record.id)
    # A read that needed confirming changes nothing, however it ends.
    return Outcome("uncertain" if tool.options.writes else "failed", cause=type(error).__name__)


def of_refusal(refusal: Refused) -> Outcome:
    return Outcome(
        "stale" if isinstance(refusal, Stale) else "failed",
        wording.reason(refusal.reason),
        cause=type(refusal).__name__,
        handoff=clean(refusal.summary) if isinstance(refusal, Handoff) else None,
    )


def of_denial(denial: Denial) -> Outcome | None:
    """For a denial before the claim. None if a hook is out of order, which leaves it pending."""
    if denial.refusal:
        outcome = of_refusal(denial.refusal)
        return outcome._replace(cause=denial.cause) if "over_cap" in denial.cause else outcome
    if denial.cause.startswith("denied"):
        return Outcome("denied", cause=denial.cause)
    if denial.status in ("not_found", "invalid_arguments") and not denial.cause.startswith("error"):
        return Outcome("stale", cause=denial.cause)
    return None


@contextlib.contextmanager
def effect_span(operation: str, record: StoredProposal) -> Iterator[spans.Span]:
    """It is joined to the turn that proposed the effect, however much later it runs."""
    with spans.span(operation, record.tool, origin=record.trace) as span:
        span.set(
            {
                "gen_ai.tool.name": record.tool,
                "gen_ai.tool.call.id": record.call,
                "gen_ai.conversation.id": record.conversation,
                "recado.proposal.id": record.id,
            }
        )
        yield span
