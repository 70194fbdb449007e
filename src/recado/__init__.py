"""Recado: the model proposes; the application decides, executes and reports."""

from importlib import import_module
from typing import TYPE_CHECKING

from recado.errors import (
    BadInput,
    ConfigError,
    Conflict,
    Handoff,
    NotFound,
    OverQuota,
    RecadoError,
    Refused,
    Stale,
    StoreError,
    TooLarge,
)
from recado.imports import importing
from recado.limits import Limits
from recado.messages import Usage
from recado.proposals import Effect, PassedCap, Proposal, Receipt, Running
from recado.replies import (
    AuditEvent,
    Briefing,
    Call,
    Calling,
    Change,
    Conversation,
    DayOfUse,
    Decision,
    Escalation,
    Event,
    InboxItem,
    Line,
    Notice,
    Reply,
    ShownResource,
    Started,
    Text,
    TimelineEntry,
)
from recado.tools.caps import Cap
from recado.tools.day import Day, Moment
from recado.tools.declare import Tool, read, write
from recado.tools.resource import Resource
from recado.tools.rules import anyone, requester, scope
from recado.user import User

# These two load on first use, so that a program with only `Actions` loads no chat and no model.
if TYPE_CHECKING:
    from recado.api import Actions
    from recado.assistant import Assistant
else:

    def __getattr__(name):
        if module := {"Actions": "recado.api", "Assistant": "recado.assistant"}.get(name):
            with importing():
                return getattr(import_module(module), name)
        raise AttributeError(f"module 'recado' has no attribute {name!r}")


__all__ = [
    "Actions",
    "Assistant",
    "AuditEvent",
    "BadInput",
    "Briefing",
    "Call",
    "Calling",
    "Cap",
    "Change",
    "ConfigError",
    "Conflict",
    "Conversation",
    "Day",
    "DayOfUse",
    "Decision",
    "Effect",
    "Escalation",
    "Event",
    "Handoff",
    "InboxItem",
    "Limits",
    "Line",
    "Moment",
    "NotFound",
    "Notice",
    "OverQuota",
    "PassedCap",
    "Proposal",
    "RecadoError",
    "Receipt",
    "Refused",
    "Reply",
    "Resource",
    "Running",
    "ShownResource",
    "Stale",
    "Started",
    "StoreError",
    "Text",
    "TimelineEntry",
    "TooLarge",
    "Tool",
    "Usage",
    "User",
    "anyone",
    "read",
    "requester",
    "scope",
    "write",
]
