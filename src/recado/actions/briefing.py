"""What someone who has to decide a proposal should know first."""

from recado.actions import approvers, queries
from recado.actions.gate import Denial, PreparedCall, through
from recado.actions.runtime import Runtime
from recado.ids import LAST_ID
from recado.proposals import StoredProposal
from recado.replies import Briefing, ShownResource
from recado.store import Tx, audit, proposals
from recado.tools.bound import BoundTool
from recado.user import OPERATE, TRANSCRIPTS, User

RECENT = 10


async def briefing(runtime: Runtime, user: User, id: str) -> Briefing:
    """An approver gets it while the proposal awaits them, and an operator at any time.

    The requester's words are message text, which the scope for operators doesn't cover.
    """
    record = await runtime.store.read(lambda tx: queries.find(tx, user, id))
    own = user == record.requester
    decides = record.state == "pending" and await approvers.may_decide(runtime, user, record)
    if not (decides or OPERATE in user.scopes):
        raise queries.no_proposal()
    tool = runtime.tools.get(record.tool)
    resources = await _resources(runtime, tool, record) if tool and tool.resources else []

    def read(tx: Tx) -> Briefing:
        may_read = own or decides or TRANSCRIPTS in user.scopes
        said = runtime.listener.said_before(tx, record) if may_read else []
        if said and not own:
            audit.add_in(tx, user, "read", record.conversation, record.requester.id, record.id)
        latest = proposals.page(tx, user.tenant, record.requester.id, None, LAST_ID, 3 * RECENT)
        others = [r.as_of(tx.now) for r in latest if r.id != record.id and r.state != "superseded"]
        recent = [runtime.receipts.proposal(each) for each in others[:RECENT]]
        return Briefing(said, resources, runtime.receipts.rule(record), recent)

    return await runtime.store.write(read)


async def _resources(
    runtime: Runtime, tool: BoundTool, record: StoredProposal
) -> list[ShownResource] | None:
    """As they are now, loaded with the requester's rights. None if they can't be."""

    async def show(call: PreparedCall) -> list[ShownResource]:
        labels, size = await call.labels(), runtime.limits.result_size
        return [
            # Without `show=`, nobody has said which of its fields may be seen.
            ShownResource(
                labels[id(each.thing)],
                await call.show(each.thing, size) if each.resource.show else None,
            )
            for each in call.loaded
        ]

    try:
        requester = await approvers.requester_now(runtime, record, tool.options.timeout)
        return await through(runtime.runner, tool, requester, record.arguments, show)
    except Denial:
        return None
