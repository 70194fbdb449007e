"""From a file to its passages: short runs of text, each under its headings."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from importlib import import_module
from itertools import groupby
from pathlib import Path

from recado.sources.documents.blocks import MAX_BYTES, TOO_LARGE, Block, Unreadable, with_marks
from recado.sources.documents.tables import RULE
from recado.text import clean

PASSAGE_SIZE = 800
TITLE_SIZE = 200
NO_PDF = "PDF needs the extra 'pdf': pip install '.[pdf]'"

# Each module loads its libraries, so it is imported when a file first needs it.
_READERS = {
    ".md": ("texts", "read_markdown"),
    ".markdown": ("texts", "read_markdown"),
    ".txt": ("texts", "read_text"),
    ".csv": ("texts", "read_csv"),
    ".tsv": ("texts", "read_csv"),
    ".html": ("texts", "read_html"),
    ".htm": ("texts", "read_html"),
    ".docx": ("office", "read_word"),
    ".xlsx": ("office", "read_excel"),
    ".xlsm": ("office", "read_excel"),
    ".pdf": ("pdf", "read_pdf"),
}
_BREAKS = ("\n", ". ", " ")
_STRUCK = re.compile(r"(?<!~)~~(?=[^\s~])(?:(?!~~).)+(?<=\S)~~")


def passages_of(path: Path) -> list[tuple[str, str]]:
    """Each one's title and text."""
    passages = [
        (title, text)
        for title, paragraphs in _sections(_blocks(path))
        for text in _with_headers(_cut("\n".join(paragraphs)))
    ]
    if not passages:
        raise Unreadable("it holds no text. If it is a scan, put it through OCR")
    return passages


def _blocks(path: Path) -> Iterable[Block]:
    if path.suffix.lower() not in _READERS:
        raise Unreadable(f"its format is none of {', '.join(_READERS)}")
    if path.stat().st_size > MAX_BYTES:
        raise Unreadable(TOO_LARGE)
    module, name = _READERS[path.suffix.lower()]
    try:
        reader = getattr(import_module(f"{__package__}.{module}"), name)
    except ImportError:
        if module == "pdf":
            raise Unreadable(NO_PDF) from None
        raise
    return reader(data) if (data := path.read_bytes()) else ()


def _sections(blocks: Iterable[Block]) -> Iterator[tuple[str, list[str]]]:
    trail: dict[int, str] = {}
    tidy = ((level, text) for level, raw in blocks if (text := _tidy(raw)))
    bare = 0  # The level of a heading that has nothing under it yet.
    for is_heading, run in groupby(tidy, key=lambda block: block[0] > 0):
        if not is_heading:
            bare = 0
            yield _title(trail), [text for _, text in run]
            continue
        for level, text in run:
            if level <= bare:  # "Closed on Sundays" may be all that there is to say.
                yield _title(trail), [trail[bare]]
            trail = {above: trail[above] for above in trail if above < level} | {level: text}
            bare = level
    if bare:
        yield _title(trail), [trail[bare]]


def _title(trail: dict[int, str]) -> str:
    return " › ".join(dict.fromkeys(each[-TITLE_SIZE:] for each in trail.values()))[-TITLE_SIZE:]


def _tidy(text: str) -> str:
    lines = (" ".join(line.split()) for line in with_marks(text).splitlines())
    return unicodedata.normalize("NFC", clean("\n".join(filter(None, lines))))


def _cut(text: str) -> Iterator[str]:
    """At the end of a line if one is near, or else of a sentence, or of a word.

    What is struck out stays so on both sides of a cut.
    """
    spans = (each.span() for each in _STRUCK.finditer(text))
    start, struck, opening = 0, (0, 0), ""
    while len(text) - start > PASSAGE_SIZE:
        limit = start + PASSAGE_SIZE
        found = (text.rfind(mark, start + PASSAGE_SIZE // 3, limit) for mark in _BREAKS)
        end = next((at + 1 for at in found if at > 0), limit)
        while struck[1] <= end:
            struck = next(spans, (len(text), len(text)))
        closing = "~~" if struck[0] < end else ""
        yield opening + text[start:end].strip() + closing
        start, opening = end, closing
    yield opening + text[start:].strip()


def _with_headers(pieces: Iterable[str]) -> Iterator[str]:
    """A table's rows mean little without its header, so each piece of a long table has it."""
    header = previous = ""
    for piece in pieces:
        lines = piece.split("\n")
        if lines[0] == RULE:
            yield f"{previous}\n{piece}"
        elif header and " |" in lines[0] and RULE not in lines[:2]:
            yield f"{header}\n{RULE}\n{piece}"
        else:
            yield piece
        for line in lines:
            if line == RULE:
                header = previous
            elif " |" not in line:
                header = ""
            previous = line
