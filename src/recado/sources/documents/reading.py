"""From a file to its passages: short runs of text, each under its headings."""

import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import groupby
from pathlib import Path

from bs4.dammit import UnicodeDammit
from markdown_it import MarkdownIt

from recado.sources.documents.pages import HEADINGS, RULE, Block, Page
from recado.text import clean

PASSAGE_SIZE = 800
TITLE_SIZE = 200
MAX_BYTES = 50_000_000
NO_PDF = "PDF needs the extra 'pdf': pip install '.[pdf]'"

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n([\w-]+:.*?\n)---[ \t]*(?:\n|\Z)", re.DOTALL)
_TITLE = re.compile(r"^title:(.+)", re.MULTILINE)
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_GARBLED = re.compile("Ã[¡-¿]|â€|[À-ÿ]{6}")  # UTF-8, or another alphabet, read as Windows-1252.
_BREAKS = ("\n", ". ", " ")


class Unreadable(Exception):
    """Says why, to whoever keeps the folder."""


def passages_of(path: Path) -> list[tuple[str, str]]:
    """Each one's title and text."""
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        raise Unreadable("it is not Markdown, text, HTML or PDF")
    if path.stat().st_size > MAX_BYTES:
        raise Unreadable(f"it is larger than {MAX_BYTES // 10**6} MB")
    data = path.read_bytes()
    passages = [
        (title, text)
        for title, paragraphs in _sections(reader(data) if data else ())
        for text in _with_headers(_cut("\n".join(paragraphs)))
    ]
    if not passages:
        raise Unreadable("it holds no text. If it is a scan, put it through OCR")
    return passages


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
    lines = (" ".join(line.split()) for line in text.splitlines())
    return unicodedata.normalize("NFC", clean("\n".join(filter(None, lines))))


def _cut(text: str) -> Iterator[str]:
    """At the end of a line if one is near, or else of a sentence, or of a word."""
    start = 0
    while len(text) - start > PASSAGE_SIZE:
        limit = start + PASSAGE_SIZE
        found = (text.rfind(mark, start + PASSAGE_SIZE // 3, limit) for mark in _BREAKS)
        end = next((at + 1 for at in found if at > 0), limit)
        yield text[start:end].strip()
        start = end
    yield text[start:].strip()


def _with_headers(pieces: Iterable[str]) -> Iterator[str]:
    """A table's rows mean little without its header, so each piece of a long table has it."""
    header = previous = ""
    for piece in pieces:
        lines = piece.split("\n")
        goes_on = header and "|" in lines[0] and RULE not in lines[:2]
        yield f"{header[:TITLE_SIZE]}\n{RULE}\n{piece}" if goes_on else piece
        for line in lines:
            if line == RULE:
                header = previous
            elif "|" not in line:
                header = ""
            previous = line


def _decoded(data: bytes) -> str:
    """By its byte-order mark; else as UTF-8, if it is that; else as Windows saves Spanish."""
    read = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
    text = read.unicode_markup or ""
    guessed = not (read.original_encoding or "utf").startswith("utf")
    if read.contains_replacement_characters or (guessed and _GARBLED.search(text)):
        raise Unreadable("its encoding is mixed or not known. Save it as UTF-8")
    if "\x00" in text:
        raise Unreadable("it holds NUL bytes, which text doesn't. Save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")


def _paragraphs(text: str) -> Iterator[Block]:
    """Lines that were wrapped are joined, so that a passage doesn't end in mid-sentence."""
    return ((0, _unwrapped(each)) for each in re.split(r"\n[^\S\n]*\n", text))


def _unwrapped(text: str) -> str:
    return re.sub(r"(?<=[\w,]) ?\n(?= *[a-záéíóúñ])", " ", text)


def _text(data: bytes) -> Iterable[Block]:
    return _paragraphs(_decoded(data))


@cache
def _markdown_parser() -> MarkdownIt:
    """Blocks only. A model reads emphasis and links as they are written."""
    return MarkdownIt().enable("table").disable(["inline", "text_join", "reference"])


def _markdown(data: bytes) -> Iterator[Block]:
    text = _decoded(data)
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        yield from ((1, each.strip("\"' ")) for each in _TITLE.findall(front[1]))
    lines, tokens = text.split("\n"), _markdown_parser().parse(text)
    for number, token in enumerate(tokens):
        if token.level or not token.map or token.type == "hr":
            continue
        source = "\n".join(lines[slice(*token.map)])
        if token.type == "heading_open":
            yield HEADINGS[token.tag], _COMMENT.sub("", tokens[number + 1].content)
        elif token.type == "html_block":
            yield from Page(source).blocks
        elif token.type == "table_open":
            header, _, *rows = _COMMENT.sub("", source).split("\n")
            yield 0, "\n".join([header, RULE, *rows])
        elif token.type in ("fence", "code_block"):
            yield 0, source
        else:
            yield 0, _unwrapped(_COMMENT.sub("", source))


def _html(data: bytes) -> Iterable[Block]:
    return Page(_decoded(data)).blocks


def _pdf(data: bytes) -> Iterator[Block]:
    try:
        from pypdf import PdfReader
        from pypdf.errors import FileNotDecryptedError
    except ImportError:
        raise Unreadable(NO_PDF) from None
    try:
        pages = [page.extract_text() for page in PdfReader(io.BytesIO(data)).pages]
    except FileNotDecryptedError:
        raise Unreadable("it needs a password") from None
    for number, page in enumerate(pages, 1):
        if page.strip():
            yield 1, f"p. {number}"
            yield from _paragraphs(re.sub(r"(?<=[^\W\d])-\n(?=[a-záéíóúñ])", "", page))


_READERS: dict[str, Callable[[bytes], Iterable[Block]]] = {
    ".md": _markdown,
    ".markdown": _markdown,
    ".txt": _text,
    ".html": _html,
    ".htm": _html,
    ".pdf": _pdf,
}
