"""Keeps what a provider has refused out of later requests, which it would refuse as well.

Stored history never changes. A refusal adds a mark to it, and each request is made from the marks.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from recado.chat.prompt import PAUSE
from recado.messages import Message

MARK = Message("assistant", "<refused by the provider>")  # Its text is stored, so it must stay.
START_AFRESH = 3  # After so many refused turns with no reply between, the cause lies further back.
_LEFT_OUT = "This is left out, because the model's provider refused it."
_STATUS = re.compile(r'\{"status":"\w+"')


def without_refused(messages: Sequence[Message]) -> Sequence[Message]:
    """What came since the last reply is the suspect. The turn itself keeps it, for a fallback."""
    if MARK.text not in [each.text for each in messages]:
        return messages
    turns = [n for n, each in enumerate(messages) if each.said is not None]
    sent: list[Message] = []
    accepted = refusals = 0  # How many of `sent` were answered, and how often the rest were not.
    marked = False  # Whether this turn's reasoning is bound to a message that is now left out.
    for n, message in enumerate(messages):
        marked &= message.said is None
        if _is_mark(message):
            if n < turns[-1]:
                sent[accepted:] = map(_left_out, sent[accepted:])
                marked, refusals = True, refusals + (not marked)
            continue
        if message.said is not None and refusals >= START_AFRESH:
            sent, accepted, refusals = [], 0, 0
        if message.role == "user" and sent and sent[-1].role != "assistant":
            sent.append(PAUSE)
        sent.append(replace(message, opaque=None) if marked else message)
        if message.role == "assistant" and (message.calls or message.text != PAUSE.text):
            accepted, refusals = len(sent), 0
    return sent


def _is_mark(message: Message) -> bool:
    return message.text == MARK.text and message.role == "assistant" and not message.calls


def _left_out(message: Message) -> Message:
    """A result keeps its status, so that the model doesn't repeat a write that succeeded."""
    if message.role == "tool":
        status = found[0] + "," if (found := _STATUS.match(message.text)) else "{"
        return replace(message, text=f'{status}"message":"{_LEFT_OUT}"}}')
    if message.role == "user":
        return replace(message, text=f"({_LEFT_OUT})", said=message.said and _LEFT_OUT)
    return message
