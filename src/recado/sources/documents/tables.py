"""A table as lines of text, in which each cell keeps its row and its column."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise, zip_longest

from recado.sources.documents.blocks import MAX_BYTES, TOO_LARGE, Block, Unreadable, with_marks

Row = Sequence[str]  # A merged cell is in each place that it covers.
RULE = "|---|"  # The line under a table's header.
MAX_ROW = 500  # Short enough that a passage never has to end inside one.
_FIGURE = re.compile(r"[^\w]*\d[\d\W]*")


def table(rows: Iterable[Row], headers: int = 0) -> Iterator[Block]:
    """`headers` is how many rows the file marks as its header. If none, the first full one is."""
    grid = _tidy(rows)
    if headers:
        yield from _under(grid[:headers], grid[headers:])
        return
    for part in map(_used_columns, _parts(grid)):
        start = _header_of(part)
        yield from ((0, _line([*dict.fromkeys(filter(None, row))])) for row in part[:start])
        end = start + 1 + _has_subheader(part[start : start + 3])
        if len(part[start]) == 2 and _has_figure(part[start]):  # Names beside their values.
            end = start
        yield from _under(part[start:end], part[end:])


def _header_of(rows: list[Row]) -> int:
    """A title or a date may stand above the header, in fewer cells than a row has."""
    filled = [len(set(row) - {""}) for row in rows[:50]]
    most = max(filled)
    first = next(n for n, count in enumerate(filled) if 2 * count > most)
    if filled[first] < most:
        full = filled.index(most)
        if list(map(_has_figure, rows[full : full + 2])) == [False, True]:
            is_subheader = full == first + 1 and _has_subheader(rows[first : first + 3])
            return first if is_subheader else full
    return first


def _tidy(rows: Iterable[Row]) -> list[Row]:
    """Rows of one length, less the columns that are empty throughout."""
    grid, size = [], 0
    for row in rows:
        if (size := size + sum(map(len, row)) + len(row)) > MAX_BYTES:
            raise Unreadable(TOO_LARGE)
        grid.append(list(map(_one_line, row)))
    if len(grid) * max(map(len, grid), default=0) > MAX_BYTES:
        raise Unreadable(TOO_LARGE)
    return _used_columns(grid)


def _one_line(cell: str) -> str:
    """Figures on two lines stay two. A cell may hold a table, whose bars aren't this one's."""
    cell = with_marks(cell)
    if "\n" in cell:
        cell = re.sub(r"(?<=\d) *\n\s*(?=\d)", "; ", cell.replace(f"\n{RULE}", ""))
    return " ".join(cell.split()).replace("|", r"\|")


def _used_columns(grid: Sequence[Row]) -> list[Row]:
    return list(zip(*filter(any, zip_longest(*grid, fillvalue="")), strict=True))


def _parts(grid: list[Row]) -> list[list[Row]]:
    """A sheet may hold several tables. One begins after an empty row, with words above figures."""
    parts: list[list[Row]] = []
    for rows in (list(run) for filled, run in groupby(grid, any) if filled):
        full = [row for row in rows[:5] if len(set(row) - {""}) > 1][:2]
        if not parts or list(map(_has_figure, full)) == [False, True]:
            parts.append([])
        parts[-1] += rows
    return parts


def _has_figure(row: Row) -> bool:
    return any(map(_FIGURE.fullmatch, row))


def _has_subheader(rows: list[Row]) -> bool:
    merged = any(left and left == right for left, right in pairwise(rows[0]))
    return merged and list(map(_has_figure, rows[1:])) == [False, True]


def _under(headers: list[Row], rows: list[Row]) -> Iterator[Block]:
    names = [" ".join(dict.fromkeys(filter(None, each))) for each in zip(*headers, strict=True)]
    if not names or max(map(len, names)) > MAX_ROW // 2:  # That is text, and names no column.
        rows = [*headers, *rows]
        names = [""] * len(rows[0]) if rows else []
    header, shown = _line(names) if any(names) else "", False
    for row in filter(any, rows):
        if max(len(header), len(line := _line(row))) > MAX_ROW and len(set(row) - {""}) > 1:
            yield from ((0, each) for each in _labelled(names, row))
            shown = False
            continue
        if header and not shown:
            yield 0, f"{header}\n{RULE}" if len(names) > 1 else header
            shown = True
        yield 0, line
    if not any(map(any, rows)):
        yield 0, header


def _line(row: Row) -> str:
    """An empty first cell is a dash, or its bar would be taken for the table's edge."""
    if len(row) < 2:
        return "".join(row)
    if len(set(row)) == 1 and len(row) > 2 and not _has_figure(row):  # A title across the table.
        return f"{row[0]} |"
    return " | ".join([row[0] or "-", *row[1:]])


def _labelled(names: Row, row: Row) -> Iterator[str]:
    """A long row as lines that each begin with its first cell, and name every cell's column."""
    first, *cells = (
        f"{name}: {cell}" if name else cell for name, cell in zip(names, row, strict=True) if cell
    )
    line = first
    for cell in cells:
        if len(line) + len(cell) > MAX_ROW and line != first:
            yield line
            line = first[:100]
        line += f"; {cell}"
    yield line
