"""The application's own `review=` functions, asked about one sentence."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from recado.tools.hooks import SUBJECT, Hook
from recado.tools.scope import Runner
from recado.user import User

log = logging.getLogger("recado")
CHECK_SECONDS = 10.0


async def objection_to(
    sentence: str, checks: Sequence[Hook], runner: Runner, user: User, values: Mapping[str, Any]
) -> str | None:
    """`values` are the calls and receipts that a check may ask for."""
    for check in checks:
        try:
            answer = await runner.call(check, user, {SUBJECT: sentence, **values}, CHECK_SECONDS)
        except Exception:
            log.exception("A check in review= failed, so the text is withheld.")
            answer = False
        if answer is False or (answer and answer is not True):
            return answer if isinstance(answer, str) else "it did not pass a check."
    return None
