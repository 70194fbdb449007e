"""SQLAlchemy sessions from `provide=`. One that is merely closed rolls back without a sound."""

import sys
from typing import Any

from sqlalchemy import event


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
        event.listen(inner, "after_flush", self._wrote)
        event.listen(inner, "do_orm_execute", self._ran)
        event.listen(inner, "after_commit", self._kept)

    def _wrote(self, *_: Any) -> None:
        self.uncommitted = True

    def _ran(self, execution: Any) -> None:
        statement = execution.statement
        verb = getattr(statement, "text", "").lstrip()[:6].lower()
        self.uncommitted |= statement.is_dml or verb in ("insert", "update", "delete")

    def _kept(self, *_: Any) -> None:
        self.uncommitted = False


def watched(value: Any, ours: bool) -> Watched | None:
    orm, inner = sys.modules.get("sqlalchemy.orm"), getattr(value, "sync_session", value)
    return Watched(value, inner, ours=ours) if orm and isinstance(inner, orm.Session) else None
