"""Django commits each statement outside `atomic`, so a write may refuse after it has saved."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from recado.tools import django
from recado.tools.orm import WRITES


class PartlySaved(Exception):
    def __init__(self) -> None:
        super().__init__(
            "The tool raised after Django had committed some of its changes, so its outcome is "
            "unknown. Put @transaction.atomic under @write."
        )


@contextlib.contextmanager
def watching() -> Iterator[None]:
    """Once this thread has committed a change, no exception can pass for a refusal."""
    saved: list[str] = []

    def execute(run: Callable[..., Any], sql: str, values: Any, many: bool, context: Any) -> Any:
        result, cursor = run(sql, values, many, context), context["cursor"]
        # SQLite counts the rows of a statement with RETURNING only as they are fetched.
        if WRITES.match(str(sql)) and (cursor.rowcount or cursor.description):
            connection = context["connection"]
            if connection.in_atomic_block:
                connection.on_commit(lambda: saved.append(sql))
            else:
                saved.append(sql)
        return result

    with contextlib.ExitStack() as stack:
        for connection in connections.all() if (connections := django.connections()) else ():
            stack.enter_context(connection.execute_wrapper(execute))
        try:
            yield
        except Exception as error:
            if saved:
                raise PartlySaved from error
            raise
