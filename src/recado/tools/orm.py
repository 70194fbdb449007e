"""SQLAlchemy sessions from `provide=`. One that is merely closed rolls back without a sound."""

import re
import sys
from typing import Any

from sqlalchemy import event

WRITES = re.compile(
    r"\s*(?:with\b.*?)?\b(?<!for )(?:insert|update|delete|merge|replace|call)\b(?!\()", re.I | re.S
)


class Uncommitted(Exception):
    def __init__(self) -> None:
        super().__init__(
            "The session's changes were never committed. Make its factory commit on leaving, "
            "as `sessionmaker.begin` does."
        )


class Watched:
    """A session, plain or async, and whether it holds writes that aren't committed."""

    def __init__(self, session: Any, inner: Any, *, ours: bool) -> None:
        self.session = session
        self.ours = ours  # No factory stands around it, so committing falls to us.
        self.uncommitted = False
        if inner is not session:
            inner.expire_on_commit = False  # An async session can't reload what a receipt names.
        event.listen(inner, "after_begin", self._began)
        event.listen(inner, "after_commit", self._committed)
        # The factory may have begun already, and then only these two tell of a write.
        if inner.in_transaction():
            event.listen(inner, "after_flush", self._flushed)
            event.listen(inner, "do_orm_execute", lambda it: self._note(str(it.statement)))

    def _began(self, session: Any, transaction: Any, connection: Any) -> None:
        event.listen(connection, "after_cursor_execute", lambda _, __, sql, *rest: self._note(sql))

    def _note(self, sql: str) -> None:
        self.uncommitted |= WRITES.match(sql) is not None

    def _flushed(self, *_: Any) -> None:
        self.uncommitted = True

    def _committed(self, session: Any) -> None:
        self.uncommitted &= session.in_nested_transaction()  # A savepoint commits nothing.


def watched(value: Any, *, ours: bool) -> Watched | None:
    orm, inner = sys.modules.get("sqlalchemy.orm"), getattr(value, "sync_session", value)
    return Watched(value, inner, ours=ours) if orm and isinstance(inner, orm.Session) else None
