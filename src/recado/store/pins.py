"""The definitions of tools that another system supplies, as they were first seen or accepted."""

from typing import Any

from pydantic_core import from_json
from sqlalchemy import select, text

from recado.store.sql import Statement, Store, Tx, dump, owned
from recado.store.tables import pins as table

_ALL = Statement(select(table.c.tool, table.c.definition).where(*owned(table)))
_INSERT = "INSERT INTO recado_pins VALUES (:owner, :tool, :definition) ON CONFLICT (owner, tool) DO"
_KEEP = Statement(text(f"{_INSERT} NOTHING"))
_REPLACE = Statement(text(f"{_INSERT} UPDATE SET definition = excluded.definition"))


class StoredPins:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def pin(self, found: dict[str, Any], *, replace: bool = False) -> dict[str, Any]:
        """Unless `replace`, a tool that has a pin keeps it. Returns every pin."""

        def store(tx: Tx) -> dict[str, Any]:
            rows = [{"tool": tool, "definition": dump(each)} for tool, each in found.items()]
            tx.run_many(_REPLACE if replace else _KEEP, rows)
            return {tool: from_json(definition) for tool, definition in tx.rows(_ALL)}

        return await self._store.write(store, synced=True)
