"""Delivers notices and escalations to the application's hooks, at least once."""

import asyncio
import logging
from collections.abc import Mapping
from functools import partial

from recado.actions import receipts, transcripts
from recado.actions.office import Office
from recado.actions.recovery import backoff
from recado.replies import Call, Escalation, Notice
from recado.store import Tx, audit, outbox, proposals
from recado.store.outbox import OutboxMessage
from recado.tools.hooks import SUBJECT, Hook
from recado.user import User

log = logging.getLogger("recado")
HOOK_SECONDS = 10.0
PATIENCE = 2.0  # How long a reply waits for its letters to be delivered.
AT_ONCE = 50


class Outbox:
    def __init__(self, office: Office, hooks: Mapping[str, Hook]) -> None:
        self._office = office
        self._hooks = hooks
        self._sending: dict[tuple[str, str, str], asyncio.Task[None]] = {}

    async def flush(self, conversation: str | None = None) -> None:
        """Start sending what is due, and wait a little for the letters of that conversation."""
        office = self._office
        for hook in self._hooks:
            for letter in await office.store.read(partial(outbox.due, hook=hook, limit=AT_ONCE)):
                # One at a time for a proposal, so that its news arrives in order.
                lane = letter.conversation, hook, letter.proposal or letter.id
                if lane not in self._sending and len(self._sending) < AT_ONCE:
                    task = self._sending[lane] = office.spawn(self._send(letter))
                    task.add_done_callback(partial(self._sending.pop, lane))
        if own := [task for lane, task in self._sending.items() if lane[0] == conversation]:
            await asyncio.wait(own, timeout=PATIENCE)

    async def _send(self, letter: OutboxMessage) -> None:
        office = self._office
        if not (opened := await office.store.write(partial(self._open, letter))):
            return
        user, content = opened
        try:
            await office.runner.call(
                self._hooks[letter.hook], user, {SUBJECT: content}, HOOK_SECONDS
            )
        except Exception:
            log.exception("%s= failed, and will be called again.", letter.hook)
            wait = backoff(letter.tries // 2)  # A letter is put off twice for each try.
            await office.store.write(
                lambda tx: outbox.put_off(tx, letter.id, letter.tries + 1, wait)
            )
        else:
            await office.store.write(lambda tx: outbox.remove(tx, letter.id))

    def _open(self, letter: OutboxMessage, tx: Tx) -> tuple[User, Notice | Escalation] | None:
        # The proposal is held before its letter, in the order that a decision holds them.
        record = proposals.get(tx, letter.tenant, letter.proposal) if letter.proposal else None
        if not outbox.put_off(tx, letter.id, letter.tries, HOOK_SECONDS + 1):
            return None
        proposal = self._office.proposal(record) if record else None
        if record and proposal and letter.hook == "notify":
            receipt = None if record.state == "pending" else receipts.receipt(record)
            text = receipt.text if receipt else record.summary
            return record.requester, Notice(letter.id, text, proposal, receipt)
        user = User(**letter.body["user"])
        return user, Escalation(
            letter.id,
            letter.body["reason"],
            user,
            letter.conversation,
            letter.body.get("summary", record.summary if record else ""),
            transcripts.lines(tx, letter.conversation)[0],
            [Call(**call) for call in letter.body.get("calls", ())],
            proposal,
            audit.read(tx, letter.tenant, letter.conversation, letter.proposal),
        )
