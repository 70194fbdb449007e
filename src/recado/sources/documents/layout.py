"""From characters at their places on a page to lines and tables.

A PDF doesn't say what is raised, struck out or in a column. Only the positions do. Distances here
are fractions of the font's size.
"""

import re
import unicodedata
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import NamedTuple

from recado.sources.documents.blocks import Block, lowered, raised, struck, unwrapped, with_marks
from recado.sources.documents.tables import table

SAME_LINE = 0.65  # A baseline that moves less than this is of a raised or lowered part.
WORD_GAP = 0.4  # PDFium finds the narrower ones.
COLUMN_GAP = 0.9
LINE_PITCH = 1.4  # The lines of one cell are no further apart.
# TeX draws an accent and its letter as two characters.
_ACCENTS = dict(zip("´`¨˜ˆˇ˚¸", "\u0301\u0300\u0308\u0303\u0302\u030c\u030a\u0327", strict=True))
_ACCENTED = re.compile("´[aeiouıAEIOU]|˜[nN]|¨[uU]")
_BULLET = re.compile(r"[^\w$€£]|\(?\w{1,3}[.)]")


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float


class Glyph(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float
    size: float
    spaced: bool  # Whether a space comes before it.


class Entry(NamedTuple):
    """A form's field that has a value."""

    value: str
    name: str
    box: Box


@dataclass(slots=True)
class _Cell:
    """Text that belongs together: a line of prose, or a cell of a table."""

    text: str
    left: float
    right: float
    first: float  # The baselines of its first and last lines.
    last: float
    size: float

    def add_line(self, line: "_Cell") -> None:
        self.text += f"\n{line.text}"
        self.left, self.right = min(self.left, line.left), max(self.right, line.right)
        self.last = line.last


def read_layout(glyphs: Iterable[Glyph], shapes: list[Box], entries: list[Entry]) -> list[Block]:
    """`shapes` bound what is drawn. A thin one may strike text out, and a tall one is a border."""
    rules = [it for it in shapes if it.top - it.bottom < min(4, (it.right - it.left) / 1.5)]
    rules.sort(key=_middle)
    borders = sorted(it for it in shapes if it.top - it.bottom > 8 and it.right - it.left < 4)
    # A blank to fill in is a gap, so that its value lands between the right words.
    shown = (each for each in glyphs if not (each.text == "_" and _is_blank(each, entries)))
    cells = [_cell(run, rules) for run in _runs(_accented(shown), borders)]
    for entry in entries:
        _fill_in(cells, entry)
    blocks: list[Block] = []
    for is_table, rows in _tables(_rows(cells), borders):
        if is_table:
            boxed = [[_boxed(cell, borders) for cell in row] for row in rows]
            # A frame around the whole table is no cell's border.
            apart = all(a.right < b.left for row in boxed for a, b in pairwise(row))
            blocks += table(_aligned(boxed if apart else rows))
        else:
            blocks.append((0, _joined("\n".join(" ".join(it.text for it in row) for row in rows))))
    return blocks


def _middle(box: Box) -> float:
    return (box.bottom + box.top) / 2


def _is_blank(glyph: Glyph, entries: list[Entry]) -> bool:
    return any(
        box.left - glyph.size < glyph.left < box.right
        and box.bottom - glyph.size / 2 < glyph.baseline < box.top
        for _, _, box in entries
    )


def _accented(glyphs: Iterable[Glyph]) -> list[Glyph]:
    done: list[Glyph] = []
    for glyph in glyphs:
        if done and (glyph.text in _ACCENTS) != (done[-1].text in _ACCENTS):
            before = done[-1]
            accent, letter = (glyph, before) if glyph.text in _ACCENTS else (before, glyph)
            over = letter.left < (accent.left + accent.right) / 2 < letter.right
            if letter.text.isalpha() and (over or _ACCENTED.fullmatch(before.text + glyph.text)):
                text = letter.text.replace("ı", "i") + _ACCENTS[accent.text]
                done[-1] = letter._replace(
                    text=unicodedata.normalize("NFC", text),
                    left=min(letter.left, accent.left),
                    spaced=before.spaced,
                )
                continue
        done.append(glyph)
    return done


def _runs(glyphs: list[Glyph], borders: list[Box]) -> Iterator[list[Glyph]]:
    """Characters that follow one another on a line, with no wide gap or border between them."""
    run, starts_line = glyphs[:1], True
    for last, glyph in pairwise(glyphs):
        size = max(last.size, glyph.size)
        gap = max(glyph.left - last.right, last.left - glyph.right) / size
        new_line = abs(glyph.baseline - last.baseline) > SAME_LINE * size
        if new_line or gap > COLUMN_GAP or (gap > 0.1 and _is_divided(last, glyph, borders)):
            is_bullet = starts_line and _BULLET.fullmatch("".join(it.text for it in run[:6]))
            if new_line or gap > 3 or not is_bullet:
                yield run
                run, starts_line = [], new_line
        run.append(glyph)
    if run:
        yield run


def _is_divided(last: Glyph, glyph: Glyph, borders: list[Box]) -> bool:
    between = borders[bisect(borders, (last.right - 1,)) : bisect(borders, (glyph.left,))]
    return any(each.bottom <= glyph.baseline < each.top for each in between)


def _cell(run: list[Glyph], rules: list[Box]) -> _Cell:
    size = max(each.size for each in run)
    large = sorted(each.baseline for each in run if each.size > 0.9 * size)
    baseline = large[(len(large) - 1) // 2]
    low, high = (bisect(rules, baseline + each * size, key=_middle) for each in (0.15, 0.5))
    through, pieces = [it for it in rules[low:high] if it.right - it.left > 0.45 * size], []
    for last, glyph in pairwise([run[0], *run]):
        text, shift = glyph.text, (glyph.baseline - baseline) / size
        if shift > 0.15:
            text = raised(text)
        elif shift < -0.08:
            text = lowered(text)
        if through and any(it.left < (glyph.left + glyph.right) / 2 < it.right for it in through):
            text = struck(text)
        # Digits of two sizes are two figures, even on one baseline.
        resized = abs(glyph.size - last.size) > 0.15 * size and (last.text + text).isdigit()
        spaced = glyph.spaced or glyph.left - last.right > WORD_GAP * size or resized
        pieces.append(f" {text}" if spaced else text)
    left, right = min(each.left for each in run), max(each.right for each in run)
    return _Cell(with_marks("".join(pieces).strip()), left, right, baseline, baseline, size)


def _fill_in(cells: list[_Cell], entry: Entry) -> None:
    """Beside the words on its line. With none there, it goes by its name, under those above it."""
    box = entry.box
    line = [n for n, it in enumerate(cells) if box.bottom - it.size / 3 < it.first < box.top]
    if before := [n for n in line if cells[n].left < box.left]:
        at = max(before, key=lambda n: cells[n].left) + 1
        beside, text = cells[at - 1], entry.value
    elif line:
        at = min(line, key=lambda n: cells[n].left)
        beside, text = cells[at], entry.value
    else:
        above = [n for n, it in enumerate(cells) if it.first >= box.top and it.left < box.right]
        at = min(above, key=lambda n: cells[n].first, default=len(cells) - 1) + 1
        beside = _Cell("", 0, 0, box.bottom, box.bottom, 10)
        text = f"{entry.name}: {entry.value}" if entry.name else entry.value
    cells.insert(at, _Cell(text, box.left, box.left + 1, beside.first, beside.first, beside.size))


def _rows(cells: list[_Cell]) -> list[list[_Cell]]:
    """A table is drawn cell by cell, so a cell's second line comes before the next cell."""
    rows: list[list[_Cell]] = []
    for cell in cells:
        row = rows[-1] if rows else []
        if row and cell.left >= row[-1].right and cell.first > _bottom(row) - cell.size * SAME_LINE:
            # The lines of the first cell looked like rows of their own until now.
            while len(row) == 1 and len(rows) > 1 and _is_first_lines(rows[-2], row[0], cell):
                rows[-2][0].add_line(rows.pop()[0])
                row = rows[-1]
            row.append(cell)
        elif len(row) > 1 and cell.left >= row[-2].right and _goes_on(row[-1], cell):
            row[-1].add_line(cell)
        else:
            rows.append([cell])
    return rows


def _bottom(row: list[_Cell]) -> float:
    return min(each.last for each in row[-20:])


def _goes_on(cell: _Cell, line: _Cell) -> bool:
    below = 0 < cell.last - line.first < LINE_PITCH * line.size
    return below and line.left < cell.right and any(map(str.isalpha, cell.text))


def _is_first_lines(row: list[_Cell], line: _Cell, beside: _Cell) -> bool:
    """The next cell may be level with the top of these lines, or with their middle."""
    level = row[0].last - beside.first < max(beside.first - line.last, 0) + 0.8 * beside.size
    return len(row) == 1 and level and row[0].right <= beside.left and row[0].last > line.first


def _tables(
    rows: list[list[_Cell]], borders: list[Box]
) -> Iterator[tuple[bool, list[list[_Cell]]]]:
    """Runs of rows, and whether each is a table: two or more rows of several cells, close by."""
    numbers, number = [], 0
    # Two tables may follow closely, each in a frame of another width.
    frames = [round(max(_borders_beside(row[0], borders), default=0) / 5) for row in rows]
    for at, row in enumerate(rows):
        near = [each for each in rows[max(at - 1, 0) : at + 2] if each is not row and each[1:]]
        # A row may have only one cell filled, which then is narrower than the table's others.
        inside = len(near) == 2 and row[0].right - row[0].left < near[0][1].left - near[0][0].left
        inside &= not row[0].text.endswith((".", ":"))
        top = max(each.first for each in row)
        number += bool(at and _bottom(rows[at - 1]) - top > 3 * row[0].size)
        number += bool(at and frames[at] != frames[at - 1])
        numbers.append((bool(row[1:]) or inside, number))
    lines: list[list[_Cell]] = []
    for (wide, _), run in groupby(zip(numbers, rows, strict=True), key=lambda each: each[0]):
        part = [row for _, row in run]
        if wide and len(part) > 1:
            yield from [(False, lines), (True, part)] if lines else [(True, part)]
            lines = []
        else:
            lines += part
    if lines:
        yield False, lines


def _borders_beside(cell: _Cell, borders: list[Box]) -> list[float]:
    return [each.left for each in borders if each.bottom <= cell.first < each.top]


def _boxed(cell: _Cell, borders: list[Box]) -> _Cell:
    """As wide as its borders, if it has them. That tells a merged cell, however it is aligned."""
    level = _borders_beside(cell, borders)
    at = bisect(level, cell.left)
    if 0 < at < len(level) and level[at] >= cell.right - 2:
        return replace(cell, left=level[at - 1] + 2, right=level[at] - 2)
    return cell


def _aligned(rows: list[list[_Cell]]) -> Iterator[list[str]]:
    """Each cell under the columns that it overlaps, so that an empty one shifts no other."""
    most = max(map(len, rows))
    # A header may stand to the left and its figures to the right, so full rows go by their order.
    full = zip(*(row for row in rows if len(row) == most), strict=True)
    columns = [(min(it.left for it in each), max(it.right for it in each)) for each in full]
    if any(left[1] > right[0] for left, right in pairwise(columns)):  # No row is full.
        columns = []
    for row in sorted(rows, key=len, reverse=True):
        for cell in (each for each in row if not _overlapped(columns, each)):
            taken = {n for each in row for n in _overlapped(columns, each)}
            wider = replace(cell, left=cell.left - 2 * cell.size, right=cell.right + 2 * cell.size)
            if len(near := set(_overlapped(columns, wider)) - taken) == 1:
                left, right = columns[n := near.pop()]
                columns[n] = min(left, cell.left), max(right, cell.right)
            else:
                columns.append((cell.left, cell.right))
    columns.sort()
    for row in rows:
        texts = [""] * len(columns)
        for cell in row:
            # One value across columns holds for each. Several that stand close are said once.
            several = " " in cell.text and any(map(str.isdigit, cell.text))
            for column in _overlapped(columns, cell)[: 1 if several else None]:
                texts[column] += f" {_joined(cell.text)}"
        yield texts


def _overlapped(columns: list[tuple[float, float]], cell: _Cell) -> list[int]:
    return [
        n for n, (left, right) in enumerate(columns) if cell.left <= right and left <= cell.right
    ]


def _joined(lines: str) -> str:
    return unwrapped(re.sub(r"(?<=[^\W\d])-\n(?=[a-záéíóúñ])", "", lines))
