"""Delivers notices, escalations and inbox items to the application's hooks, at least once."""

import asyncio
import logging
from collections.abc import Mapping
from datetime import datetime
from functools import partial

from recado.actions import caps, guest_threads
from recado.actions.background import Background, backoff
from recado.actions.listener import Listener
from recado.actions.receipts import Receipts
from recado.errors import StoreError
from recado.proposals import StoredProposal
from recado.replies import Call, Escalation, InboxItem, Line, Notice
from recado.store import Store, Tx, audit, outbox, proposals
from recado.store.outbox import OutboxMessage
from recado.tools.hooks import SUBJECT, Hook
from recado.tools.scope import Runner
from recado.user import User, stored_user

log = logging.getLogger("recado")
HOOK_SECONDS = 10.0
PATIENCE = 2.0  # How long a reply waits for its messages to be delivered.
BEHIND_SECONDS = 0.5
AT_ONCE = 50


class Outbox:
    def __init__(
        self,
        store: Store,
        receipts: Receipts,
        runner: Runner,
        background: Background,
        hooks: Mapping[str, Hook],
        listener: Listener,
    ) -> None:
        self._store = store
        self._receipts = receipts
        self._runner = runner
        self._background = background
        self._hooks = hooks
        self._listener = listener
        self._sending: dict[tuple[str, str, str], asyncio.Task[None]] = {}

    async def deliver(self, conversation: str) -> None:
        """Hand over a conversation's messages before its reply. Recovery does it otherwise."""
        try:
            await self.flush(conversation)
        except StoreError:
            log.exception("The outbox could not be read.")

    async def flush(self, conversation: str | None = None) -> None:
        """Start sending what is due, and wait a little for the messages of that conversation."""
        for hook in self._hooks:
            for message in await self._store.read(partial(outbox.due, hook=hook, limit=AT_ONCE)):
                # One at a time for a proposal, so that its news arrives in order.
                lane = message.conversation, hook, message.proposal or message.id
                if lane not in self._sending and len(self._sending) < AT_ONCE:
                    task = self._sending[lane] = self._background.spawn(self._send(message))
                    task.add_done_callback(partial(self._sending.pop, lane))
        if own := [task for lane, task in self._sending.items() if lane[0] == conversation]:
            await asyncio.wait(own, timeout=PATIENCE)

    async def _send(self, message: OutboxMessage) -> None:
        if not (opened := await self._store.write(partial(self._open, message))):
            return
        user, content = opened
        try:
            await self._runner.call(
                self._hooks[message.hook], user, {SUBJECT: content}, HOOK_SECONDS
            )
        except Exception:
            log.exception("%s= failed, and will be called again.", message.hook)
            wait = backoff(message.tries // 2)  # A message is put off twice for each try.
            await self._store.write(
                lambda tx: outbox.put_off(tx, message.id, message.tries + 1, wait)
            )
        else:
            await self._store.write(lambda tx: outbox.remove(tx, message.id))

    def _open(self, message: OutboxMessage, tx: Tx) -> tuple[User, object] | None:
        # The proposal is held before its message, in the order that a decision holds them.
        record = proposals.get(tx, message.tenant, message.proposal) if message.proposal else None
        # A new receipt replaces an old one, but these must all arrive, and in order.
        if (message.hook == "inbox" or "line" in message.body) and outbox.is_behind(tx, message):
            outbox.put_off(tx, message.id, message.tries, BEHIND_SECONDS)
            return None
        if not outbox.put_off(tx, message.id, message.tries, HOOK_SECONDS + 1):
            return None
        if record is None and "user" not in message.body:  # Its proposal has been pruned.
            outbox.remove(tx, message.id)
            return None
        user = record.requester if record else stored_user(message.body["user"])
        record = record and caps.with_totals(tx, record)
        if record and message.hook == "inbox":
            proposal = self._receipts.proposal(record.as_of(tx.now), for_approver=True)
            rule = self._receipts.rule(record)
            return user, InboxItem(proposal, rule, *audit.last_verdict(tx, record))
        if message.hook == "notify":
            return user, self._notice(tx, message, user, record)
        return user, self._escalation(tx, message, user, record)

    def _notice(
        self, tx: Tx, message: OutboxMessage, user: User, record: StoredProposal | None
    ) -> Notice:
        notice = partial(Notice, message.id, user=user, conversation=message.conversation)
        if record is None:
            role, text, at = message.body["line"]
            return notice(text, None, None, line=Line(role, text, datetime.fromisoformat(at)))
        receipt = None if record.state == "pending" else self._receipts.receipt(record)
        text = receipt.text if receipt else record.summary
        proposal = self._receipts.proposal(record, for_approver=record.awaits_another)
        return notice(text, proposal, receipt, thread=guest_threads.find(tx, record))

    def _escalation(
        self, tx: Tx, message: OutboxMessage, user: User, record: StoredProposal | None
    ) -> Escalation:
        return Escalation(
            message.id,
            message.body["reason"],
            user,
            message.conversation,
            message.body.get("summary", record.summary if record else ""),
            self._listener.transcript(tx, self._receipts, message.conversation),
            [Call(**call) for call in message.body.get("calls", ())],
            self._receipts.proposal(record) if record else None,
            audit.read(tx, message.tenant, message.conversation, message.proposal),
        )
