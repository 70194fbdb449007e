"""Search over a folder of documents, as one read whose passages the model cites."""

import asyncio
import contextlib
import inspect
import os
import threading
from collections.abc import AsyncIterator, Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from pydantic import Field

from recado.errors import ConfigError
from recado.tools.declare import ReadOptions, Tool, read
from recado.tools.hooks import is_async
from recado.tools.options import require_rule
from recado.tools.passages import Passage
from recado.tools.source import Source
from recado.user import User

if TYPE_CHECKING:
    from recado.sources.documents.folder import Folder

__all__ = ["Documents", "Passage"]


class Documents(Source):
    """Markdown, text, HTML, PDF, Word, Excel and CSV files. It takes the options of a read.

    `visible(user, path)` says which files a user may search. `index` is a file in which the index
    is kept between runs.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        visible: Callable[[User, str], bool] | None = None,
        index: str | os.PathLike[str] | None = None,
        limit: int = 5,
        **options: Unpack[ReadOptions],
    ) -> None:
        require_rule(visible, "Documents: visible=")
        if visible and (is_async(visible) or len(inspect.signature(visible).parameters) < 2):
            raise ConfigError("Documents: visible= must be a plain def of (user, path).")
        if not isinstance(limit, int) or limit < 1:
            raise ConfigError("Documents: limit= must be a number of passages above zero.")
        self.unreadable: dict[str, str] = {}  # Each file that is left out, and why.
        self._root = Path(folder).absolute()
        self._index = Path(index).absolute() if index else None
        self._visible = visible
        self._limit = limit
        self._open: list[Folder] = []  # One for each assistant that is open.
        options.setdefault("name", "search_documents")
        self._tool = read(self._search, **options)

    def tools(self) -> Iterable[Tool[..., Any]]:
        return [self._tool]

    def _search(self, query: Annotated[str, Field(max_length=2000)], user: User) -> list[Passage]:
        """Search the documents. Answer from the passages found, citing each as [id].

        Args:
            query: Key words, in the language of the documents.
        """
        visible = self._visible and partial(self._visible, user)
        return self._open[-1].search(query, visible, self._limit)

    @contextlib.asynccontextmanager
    async def opened(self) -> AsyncIterator[Iterable[Tool[..., Any]]]:
        from recado.sources.documents.folder import Folder
        from recado.sources.documents.index import Index
        from recado.sources.documents.reading import NO_PDF

        if not self._root.is_dir():
            raise ConfigError(f"Documents: {str(self._root)!r} is not a folder. Check the path.")
        with contextlib.closing(await asyncio.to_thread(Index, self._index)) as index:
            folder = Folder(self._root, index, self.unreadable)
            watcher = threading.Thread(target=folder.watch, name="recado-documents", daemon=True)
            watcher.start()
            try:
                await asyncio.to_thread(folder.update)
                if pdfs := [path for path, why in self.unreadable.copy().items() if why == NO_PDF]:
                    raise ConfigError(f"Documents can't read {pdfs[0]!r}. {NO_PDF}.")
                self._open.append(folder)
                yield ()
            finally:
                self._open = [each for each in self._open if each is not folder]
                folder.closing.set()
                await asyncio.to_thread(watcher.join)
