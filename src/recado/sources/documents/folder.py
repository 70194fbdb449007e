"""Keeps an index true to a folder."""

import logging
import os
import re
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from recado.sources.documents.blocks import Unreadable
from recado.sources.documents.index import Index
from recado.sources.documents.reading import passages_of
from recado.text import clean
from recado.tools.passages import Passage

log = logging.getLogger("recado")
FORMAT = 2  # Raise it when passages or terms are made differently, and every file is read again.
REST = 50  # The watcher rests this many times as long as it takes to look at the folder,
MIN_REST_SECONDS = 1.0  # and at least this.
# What would end a citation, or its sentence, too soon.
_UNCITABLE = re.compile(r"[\[\]\n]|(?<=[.!?…)])\s")


class Folder:
    """`unreadable` is kept up to date: each file that is left out, and why."""

    def __init__(self, root: Path, index: Index, unreadable: dict[str, str]) -> None:
        self._root = root
        self._index = index
        own = os.path.relpath(index.file, root) if index.file else None
        self._own = {own, f"{own}-wal", f"{own}-shm"}  # The index may be kept in the folder.
        self._unreadable = unreadable
        self._files: dict[str, tuple[int, str]] = {}
        self._failed: dict[str, str] = {}  # Stamps, so that a bad file is tried and named once.
        self._updating = threading.Lock()
        self._rest = MIN_REST_SECONDS
        self.closing = threading.Event()

    def watch(self) -> None:
        while not self.closing.wait(self._rest):
            try:
                self.update()
            except Exception:
                log.exception("The index of %s could not be updated.", self._root)

    def update(self) -> None:
        """Read what is new or changed, and forget what is gone."""
        with self._updating:
            began = time.thread_time()
            found = {path: self._stamp(path) for path in self._walk("") if path not in self._own}
            known = {path: stamp for path, (_, stamp) in self._index.files().items()}
            self._rest = max(MIN_REST_SECONDS, REST * (time.thread_time() - began))
            for path in known.keys() - found.keys():
                self._index.drop(path)
            for path in self._unreadable.keys() - found.keys():
                self._unreadable.pop(path, None)
                self._failed.pop(path, None)
            for path, stamp in sorted(found.items()):
                if stamp not in (known.get(path), self._failed.get(path)):
                    if self.closing.is_set():
                        return
                    self._read(path, stamp)
            self._files = self._index.files()

    def search(
        self, query: str, visible: Callable[[str], bool] | None, limit: int
    ) -> list[Passage]:
        files = visible and [id for path, (id, _) in self._files.items() if visible(path)]
        hits = self._index.search(query, files, limit)
        # What was withdrawn or corrected a moment ago is not served while the watcher rests.
        if any(hit.stamp != self._stamp(hit.path) for hit in hits):
            self.update()
            hits = self._index.search(query, files, limit)
        return [
            Passage(f"{_UNCITABLE.sub('_', hit.path)}#{hit.number}", hit.text, hit.title)
            for hit in hits
        ]

    def _walk(self, folder: str) -> Iterator[str]:
        """All but hidden names and Office's locks. A folder that can't be listed is as a file."""
        try:
            with os.scandir(f"{self._root}/{folder}") as listing:
                entries = [(each.name, each.is_dir(follow_symlinks=False)) for each in listing]
        except OSError:
            yield folder or "."
            return
        for name, is_folder in entries:
            if not name.startswith((".", "~$")):
                yield from self._walk(f"{folder}{name}/") if is_folder else [folder + name]

    def _stamp(self, path: str) -> str:
        """The change time tells even when a copy has kept the size and the modification time."""
        try:
            status = os.stat(f"{self._root}/{path}")  # noqa: PTH116  (a Path costs more than this)
        except OSError:
            return "missing"
        return f"{FORMAT} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"

    def _read(self, path: str, stamp: str) -> None:
        try:
            passages = passages_of(self._file(path))
        except Exception as error:  # A parser may raise anything at a damaged file.
            known = isinstance(error, Unreadable)
            why = str(error) if known else f"{type(error).__name__}: {error}"
            self._unreadable[path], self._failed[path] = why, stamp
            log.warning("Documents leaves out %r: %s.", str(self._root / path), why)
            self._index.drop(clean(path))
        else:
            self._index.put(path, stamp, passages)
            self._failed.pop(path, None)
            self._unreadable.pop(path, None)

    def _file(self, path: str) -> Path:
        file = self._root / path
        if clean(path) != path:
            raise Unreadable("its name is not UTF-8. Rename it")
        if not file.resolve().is_relative_to(self._root.resolve()):
            raise Unreadable("it is a link that leads out of the folder")
        if not file.is_file():
            raise Unreadable("it is neither a file nor a folder that can be listed")
        return file
