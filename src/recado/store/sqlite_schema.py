"""The current format as SQLite's own statements, so that an empty store needs no migration."""

from functools import cache
from typing import Any

from sqlalchemy import Dialect
from sqlalchemy.schema import CreateIndex, CreateTable

from recado.store.tables import RECORD_DAYS, REVISION, audit, metadata

_REFUSE = "BEGIN SELECT RAISE(ABORT, 'the audit trail is append-only'); END"


@cache
def statements(dialect: Dialect) -> list[str]:
    tables = metadata.tables.values()
    parts: list[Any] = [
        *map(CreateTable, tables),
        *(CreateIndex(i) for each in tables for i in each.indexes),
    ]
    fixed = ", ".join(each.name for each in audit.c if each.name != "owner")
    return [
        *(str(each.compile(dialect=dialect)) for each in parts),
        f"CREATE TRIGGER recado_audit_no_update BEFORE UPDATE OF {fixed} ON recado_audit {_REFUSE}",
        "CREATE TRIGGER recado_audit_no_move BEFORE UPDATE ON recado_audit "
        f"WHEN OLD.owner != '' {_REFUSE}",
        "CREATE TRIGGER recado_audit_no_delete BEFORE DELETE ON recado_audit "
        f"WHEN OLD.at > strftime('%s', 'now') - {RECORD_DAYS * 86400} {_REFUSE}",
        "CREATE TABLE recado_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)",
        f"INSERT INTO recado_version VALUES ('{REVISION}')",
    ]
