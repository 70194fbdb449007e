"""What evaluation, checks and drills share: a copy of an assistant that leaves no trace."""

import asyncio
import inspect
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from recado.assistant import Assistant
from recado.tools.hooks import is_async


def stand_in(assistant: Assistant, *, hooks: bool = False, **options: Any) -> Assistant:
    """On a store in memory, with no daily quota and, unless `hooks`, telling nobody."""
    daily: dict[str, Any] = {"turns_per_day": sys.maxsize, "tokens_per_day": sys.maxsize}
    limits = replace(options.pop("limits", assistant.limits), **daily, cost_per_day=None)
    silent = {} if hooks else {"notify": None, "escalate": None, "inbox": None}
    return assistant.but(**{"store": "sqlite:///:memory:", "limits": limits, **silent, **options})


async def result_of(function: Callable[..., Any], /, *values: Any, **named: Any) -> Any:
    """Call the application's function. A plain one gets a thread, as Django's ORM demands."""
    if is_async(function):
        return await function(*values, **named)
    result = await asyncio.to_thread(function, *values, **named)
    return await result if inspect.isawaitable(result) else result
