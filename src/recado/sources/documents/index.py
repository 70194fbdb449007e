"""The passages of each file, in SQLite's FTS5. Any thread may use it."""

import contextlib
import json
import sqlite3
import threading
from collections.abc import Collection, Iterable
from itertools import accumulate
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from recado.errors import ConfigError
from recado.sources.documents.terms import indexed, sought

MAX_TERMS = 32
MAX_RANKED = 20_000  # Ranking is what a search costs.
_APPLICATION = 0x52636431
# A passage's rowid is its file's id, shifted, plus its number. So a file's passages are one range,
# and access is decided on the rowid alone. An id is never used again for another file.
_SHIFT = 20
_TABLES = f"""
PRAGMA synchronous = NORMAL;
BEGIN IMMEDIATE;
PRAGMA application_id = {_APPLICATION};
CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY AUTOINCREMENT, path UNIQUE, stamp);
CREATE VIRTUAL TABLE IF NOT EXISTS passages USING fts5(
    about, terms, title UNINDEXED, text UNINDEXED, tokenize = ascii
);
COMMIT;
"""
_COUNT = f"SELECT count(*) FROM (SELECT 1 FROM passages(?) LIMIT {MAX_RANKED + 1})"
_BEST = f"""
WITH candidates AS (
    SELECT rowid AS id, bm25(passages, 2, 1) AS score FROM passages
    WHERE passages MATCH :match
        AND (:files IS NULL OR rowid >> {_SHIFT} IN (SELECT value FROM json_each(:files)))
    LIMIT {MAX_RANKED}
), best AS (SELECT * FROM candidates ORDER BY score, id LIMIT :limit)
SELECT path, stamp, best.id % {1 << _SHIFT}, title, text
FROM best CROSS JOIN passages ON passages.rowid = best.id
    JOIN files ON files.id = best.id >> {_SHIFT}
ORDER BY score, best.id
"""


class Hit(NamedTuple):
    path: str
    stamp: str
    number: int
    title: str
    text: str


class Index:
    def __init__(self, file: Path | None) -> None:
        self.file = file
        self._lock = threading.Lock()
        if file:  # It holds the text of every document, whoever may read that.
            with contextlib.suppress(OSError):
                file.touch(0o600, exist_ok=False)
        try:
            self._db = sqlite3.connect(file or ":memory:", timeout=30, check_same_thread=False)
            try:
                self._prepare()
            except sqlite3.Error:
                self._db.close()
                raise
        except sqlite3.Error as error:
            raise ConfigError(f"index={str(file)!r} can't be used: {error}.") from None

    def _prepare(self) -> None:
        foreign = "SELECT 1 FROM sqlite_master, pragma_application_id WHERE application_id != ?"
        if self._db.execute(foreign, [_APPLICATION]).fetchall():
            raise sqlite3.DatabaseError("it is another database, and an index needs its own")
        # This doesn't wait for a lock. Whoever holds one is doing the same, and it lasts.
        with contextlib.suppress(sqlite3.OperationalError):
            self._db.execute("PRAGMA journal_mode = WAL")
        self._db.executescript(_TABLES)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def files(self) -> dict[str, tuple[int, str]]:
        """Each file's id, and its stamp when it was read."""
        with self._lock:
            rows = self._db.execute("SELECT path, id, stamp FROM files").fetchall()
        return {path: (id, stamp) for path, id, stamp in rows}

    def put(self, path: str, stamp: str, passages: Iterable[tuple[str, str]]) -> None:
        name = indexed(PurePosixPath(path).stem)
        rows = [
            (f"{name} {indexed(title)}", indexed(text), title, text) for title, text in passages
        ]
        with self._lock, self._db as db:
            [[id]] = db.execute(
                "INSERT INTO files (path, stamp) VALUES (?, ?) "
                "ON CONFLICT (path) DO UPDATE SET stamp = excluded.stamp RETURNING id",
                [path, stamp],
            )
            self._empty(id)
            db.executemany(
                "INSERT INTO passages (rowid, about, terms, title, text) VALUES (?, ?, ?, ?, ?)",
                [(rowid, *row) for rowid, row in enumerate(rows, (id << _SHIFT) + 1)],
            )

    def drop(self, path: str) -> None:
        with self._lock, self._db as db:
            for [id] in db.execute("DELETE FROM files WHERE path = ? RETURNING id", [path]):
                self._empty(id)

    def _empty(self, id: int) -> None:
        span = [id << _SHIFT, id + 1 << _SHIFT]
        self._db.execute("DELETE FROM passages WHERE rowid > ? AND rowid < ?", span)

    def search(self, query: str, files: Collection[int] | None, limit: int) -> list[Hit]:
        """The best passages of these files, or of all."""
        among = {"files": None if files is None else json.dumps(files), "limit": limit}
        hits: dict[Hit, None] = {}
        with self._lock:
            for match in self._matches([f'"{term}"' for term in sought(query)[:MAX_TERMS]]):
                rows = self._db.execute(_BEST, {"match": match, **among}).fetchall()
                hits |= dict.fromkeys(map(Hit._make, rows))
                if len(hits) >= limit:
                    break
        return list(hits)[:limit]

    def _matches(self, terms: list[str]) -> list[str]:
        """What to try, narrowest first.

        Where too many passages hold some term, those that hold one of the rarer terms are ranked.
        """
        counts = {term: self._db.execute(_COUNT, [term]).fetchone()[0] for term in terms}
        terms = sorted(filter(counts.get, terms), key=counts.__getitem__)
        rare = sum(total <= MAX_RANKED for total in accumulate(counts[term] for term in terms))
        any_of = " OR ".join(terms)
        if rare == len(terms):
            return [any_of] if terms else []
        if not rare:
            return [" AND ".join(terms), any_of]
        return [f"({' OR '.join(terms[:rare])}) AND ({any_of})", any_of]
