"""Files that are text: plain, CSV, Markdown and HTML."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice

from bs4.dammit import EncodingDetector, UnicodeDammit
from markdown_it import MarkdownIt

from recado.sources.documents.blocks import Block, Unreadable, paragraphs, unwrapped
from recado.sources.documents.pages import read_page
from recado.sources.documents.tables import table

# Markdown may also open with a rule. Front matter has only keys, and what is indented under them.
_FRONT_MATTER = re.compile(
    r"\s*---[ \t]*\n((?:#.*\n)*[\w-]+:.*\n(?:(?:[\w-]+:.*|[ \t#].*|- .*|)\n)*?)---[ \t]*(?:\n|\Z)"
)
_KEY = re.compile(r"^[a-z_][\w-]*:", re.MULTILINE)
_TITLE = re.compile(r"^title:(.+)", re.MULTILINE | re.IGNORECASE)
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_GARBLED = re.compile("Ã[¡-¿]|â€|[À-ÿ]{6}")  # UTF-8, or another alphabet, read as Windows-1252.
_AS_WINDOWS = re.compile(r"(?:iso.?8859.?1|latin.?1|(?:us.)?ascii|utf.*)?")  # As browsers do.
_DELIMITERS = "\t;|,"  # A comma is last, since it is also in figures.


def read_text(data: bytes) -> Iterable[Block]:
    return paragraphs(_decoded(data))


def read_html(data: bytes) -> Iterable[Block]:
    declared = EncodingDetector.find_declared_encoding(data, is_html=True) or ""
    return read_page(_decoded(data, "cp1252" if _AS_WINDOWS.fullmatch(declared) else declared))


def read_csv(data: bytes) -> Iterable[Block]:
    text = _decoded(data)
    if named := re.match(r"sep=(.)\n", text):  # Excel's way to name it.
        text, delimiter = text[named.end() :], named[1]
    else:
        delimiter = max(_DELIMITERS, key=lambda each: _evenness(text[:50_000], each))
        if not _evenness(text[:50_000], delimiter):
            return ((0, line) for line in text.split("\n"))
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return table(list(rows))
    except csv.Error as error:
        raise Unreadable(f"line {rows.line_num}: {error}. Check the quotes up to there") from None


def _evenness(text: str, delimiter: str) -> int:
    """How many of the first rows it cuts into the same number of cells, if it cuts a header."""
    rows = filter(any, islice(csv.reader(io.StringIO(text), delimiter=delimiter), 100))
    wide = [row for row in rows if len(row) > 1]
    if delimiter == "," and re.fullmatch(r"[^,\n]+(?:\n[^\w,]*[\d.]+(?:,\d+)?[^\w,]*)+", text):
        return 0  # One column of figures, with decimal commas.
    return max(Counter(map(len, wide)).values(), default=0)


def read_markdown(data: bytes) -> Iterator[Block]:
    text = _decoded(data)
    if (front := _FRONT_MATTER.match(text)) and _is_metadata(front[1]):
        text = text[front.end() :]
        yield from ((1, each.strip("\"' ")) for each in _TITLE.findall(front[1]))
    lines, tokens = text.split("\n"), _markdown_parser().parse(text)
    html: list[str] = []
    open_tables = 0  # An empty line ends a block of HTML, but not its table.
    for number, token in enumerate(tokens):
        if token.level or not token.map or token.type == "hr":
            continue
        source = "\n".join(lines[slice(*token.map)])
        if token.type == "html_block" or open_tables > 0:
            html.append(source)
            tags = re.findall(r"<(/?)table\b", _COMMENT.sub("", source), re.IGNORECASE)
            if (open_tables := max(open_tables + tags.count("") - tags.count("/"), 0)) == 0:
                yield from read_page("\n".join(html))
                html.clear()
        elif token.type == "heading_open":
            yield int(token.tag[1]) + 1, _COMMENT.sub("", tokens[number + 1].content)
        elif token.type == "table_open":
            header, _, *rows = _COMMENT.sub("", source).split("\n")
            yield from table(map(_cells, [header, *rows]), headers=1)
        elif token.type in ("fence", "code_block"):
            yield 0, source
        else:
            yield 0, unwrapped(_COMMENT.sub("", source))
    if html:
        yield from read_page("\n".join(html))


def _is_metadata(text: str) -> bool:
    """A line such as "Note: fees rose." between two rules is YAML too, but is for the reader."""
    return bool(_TITLE.search(text) or (_KEY.search(text) and not text.endswith("\n\n")))


@cache
def _markdown_parser() -> MarkdownIt:
    """Blocks only. A model reads emphasis and links as they are written."""
    return MarkdownIt().enable("table").disable(["inline", "text_join", "reference"])


def _cells(row: str) -> list[str]:
    cells = re.split(r"(?<!\\)\|", row.strip().removeprefix("|"))
    return [cell.replace(r"\|", "|") for cell in cells]


def _decoded(data: bytes, otherwise: str = "cp1252") -> str:
    """By its byte-order mark; else as UTF-8, if it is that; else in the other encoding."""
    read = UnicodeDammit(data, user_encodings=["utf-8", otherwise])
    text = read.unicode_markup or ""
    found = read.original_encoding or "utf"
    guessed = not found.startswith("utf") and (found != otherwise or found == "cp1252")
    if read.contains_replacement_characters or (guessed and _GARBLED.search(text)):
        raise Unreadable("its encoding is mixed or not known. Save it as UTF-8")
    if "\x00" in text:
        raise Unreadable("it holds NUL bytes, which text doesn't. Save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
