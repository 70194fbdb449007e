"""What the application chose for its turns. It is checked once, when the assistant is built."""

from collections.abc import Sequence
from dataclasses import dataclass

from recado.chat.guard import Guard
from recado.chat.strict import Replies
from recado.models.protocol import Model
from recado.models.routing import Router
from recado.tools.hooks import Hook


@dataclass(frozen=True, slots=True)
class Setup:
    model: Model | Router
    instructions: str | Hook
    guards: Sequence[Guard]
    checks: Sequence[Hook]
    replies: Replies | None
