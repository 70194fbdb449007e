"""A request as a Slack message. Every word is plain text, so none can mention, link or format."""

import html
import json
from collections.abc import Callable, Mapping
from typing import Any

from recado.api import MAX_REASON
from recado.lang import FALLBACK, languages
from recado.proposals import Proposal
from recado.replies import InboxItem
from recado.tools.formats import heading
from recado.user import locale_named

Say = Callable[..., str]
Block = dict[str, Any]
VERBS = {"recado_approve": "approve", "recado_reject": "reject"}
REASON = "recado_reason"
TEXT_SIZE = 3000  # Slack's limit for one text object.
PIECE = TEXT_SIZE // len("&amp;")
MAX_PIECES = 15  # A message may have 50 blocks. Nobody reads this many.


def speaker(locale: str) -> Say:
    """The console's own words, so that both name things alike."""
    known, words = languages("console.json"), dict[str, str]()
    for code in (FALLBACK, locale_named(locale).language):
        if code in known:
            sections = json.loads((known[code].folder / "console.json").read_bytes())
            words |= sections["common"] | sections["chat"] | sections["staff"]
    return lambda name, *values: str(words[name]).format(*values)


def message(item: InboxItem, say: Say) -> dict[str, Any]:
    proposal = item.proposal
    pending = proposal.state == "pending"
    about = [say("asked_by", proposal.requester.id), say(proposal.state)]
    if pending and proposal.approved_by:
        about.append(say("approved_by", ", ".join(proposal.approved_by)))
    if len(proposal.approved_by) + len(proposal.awaiting) > 1 and pending:
        about.append(say("awaited", ", ".join(map(heading, proposal.awaiting))))
    if item.verdict and not pending:
        about.append(say(f"{item.verdict}_by", item.decided_by))
    blocks = [*_sections(proposal.summary), _context(" · ".join(about))]
    blocks[0]["block_id"] = proposal.id
    if not pending:
        blocks += _sections((proposal.receipt or "")[:PIECE])
    elif len(proposal.summary) > PIECE * MAX_PIECES:  # Nothing is approved unseen.
        blocks += _sections(say("too_long_for_slack"))
    else:
        reasons = filter(None, [item.rule, *(each.text for each in proposal.caps)])
        blocks += [*map(_context, reasons), _reason_field(say), _buttons(proposal, say)]
    return {"blocks": blocks, **_fallback(f"{say(proposal.state)}: {proposal.summary}")}


def remark(text: str) -> dict[str, Any]:
    return {"blocks": _sections(text), **_fallback(text)}


def is_about(posted: Mapping[str, Any], proposal: Proposal) -> bool:
    return any(each.get("block_id") == proposal.id for each in posted.get("blocks", ()))


def reason_in(payload: Mapping[str, Any]) -> str | None:
    """What the person who clicked had typed into the message."""
    field = payload.get("state", {}).get("values", {}).get(REASON, {}).get(REASON, {})
    return field.get("value") or None


def _reason_field(say: Say) -> Block:
    field = {"type": "plain_text_input", "action_id": REASON, "max_length": MAX_REASON}
    label = _plain(say("why_reject"))
    return {"type": "input", "block_id": REASON, "optional": True, "label": label, "element": field}


def _buttons(proposal: Proposal, say: Say) -> Block:
    approve, reject = (
        {"type": "button", "action_id": id, "text": _plain(say(verb)), "value": proposal.id}
        for id, verb in VERBS.items()
    )
    return {"type": "actions", "elements": [approve | {"style": "primary"}, reject]}


def _sections(text: str) -> list[Block]:
    starts = range(0, min(len(text), PIECE * MAX_PIECES), PIECE)
    return [{"type": "section", "text": _plain(text[at : at + PIECE])} for at in starts]


def _context(text: str) -> Block:
    return {"type": "context", "elements": [_plain(text[:PIECE])]}


def _plain(text: str) -> Block:
    return {"type": "plain_text", "text": html.escape(text, quote=False), "emoji": False}


def _fallback(text: str) -> dict[str, Any]:
    """For notifications. Unless it is told not to, `chat.update` looks for names and links."""
    return {"text": html.escape(text[:PIECE], quote=False), "parse": "none", "link_names": False}
