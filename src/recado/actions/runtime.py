"""The resources that are held while an `Actions` is open. It has no rules of its own."""

from collections.abc import Mapping

from recado.actions.available import ToolFilter
from recado.actions.background import Background
from recado.actions.changes import Changes
from recado.actions.listener import Listener
from recado.actions.locking import Locking
from recado.actions.outbox import Outbox
from recado.actions.queues import Queues
from recado.actions.receipts import Receipts
from recado.actions.transitions import Transitions
from recado.limits import Limits
from recado.store import Store
from recado.tally import Tally
from recado.tools.bound import BoundTool
from recado.tools.hooks import Hook
from recado.tools.scope import Runner


class Runtime:
    """`hooks` are the application's own, under the names of their options."""

    def __init__(
        self,
        name: str | None,
        store: Store,
        tools: Mapping[str, BoundTool],
        runner: Runner,
        limits: Limits,
        hooks: Mapping[str, Hook],
        listener: Listener,
    ) -> None:
        notified = {name: hooks[name] for name in ("escalate", "notify", "inbox") if name in hooks}
        self.name = name
        self.store = store
        self.tools = tools
        self.runner = runner
        self.phrases = runner.phrases
        self.receipts = Receipts(tools, runner.phrases)
        self.limits = limits
        self.refresh_user = hooks.get("refresh_user")
        self.listener = listener
        self.tally = Tally()
        self.background = Background()
        self.transitions = Transitions(
            notified.keys(), limits.seconds, listener, tools, self.phrases
        )
        self.locking = Locking(tools)
        self.queues = Queues()
        self.running: set[str] = set()  # Proposals whose thread has outlasted its timeout.
        self.outbox = Outbox(store, self.receipts, runner, self.background, notified, listener)
        self.changes = Changes(store, self.receipts)
        self.available = ToolFilter(tools, runner)
