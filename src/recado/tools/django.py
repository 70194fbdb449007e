"""What Django keeps for each thread. Nothing here imports it."""

import contextvars
import sys
from typing import Any


def connections() -> Any:
    in_use = "django.db" in sys.modules and sys.modules["django.conf"].settings.configured
    return sys.modules["django.db"].connections if in_use else None


def adopt_context() -> None:
    """Let this thread see the language, time zone and URL prefix that the view activated.

    They are in the context already, but asgiref hides them from any thread but the view's until
    they are handed over. This is the step with which its own `sync_to_async` does that.
    """
    if restore := getattr(sys.modules.get("asgiref.sync"), "_restore_context", None):
        restore(contextvars.copy_context())


def close_connections() -> None:
    """Django opens a connection for each thread, and closes it only at the end of a request."""
    if opened := connections():
        opened.close_all()
