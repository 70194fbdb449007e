"""Word and Excel files, as anydoc reads them. `ooxml` first writes in what it would leave out."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest

import anydoc

from recado.sources.documents import ooxml
from recado.sources.documents.blocks import TOO_LARGE, Block, Unreadable, raised, struck
from recado.sources.documents.tables import table


def read_word(data: bytes) -> Iterator[Block]:
    document = _parse(ooxml.marked_document(data), "docx")
    return _Reader(document).blocks(document.blocks)


def read_excel(data: bytes) -> Iterator[Block]:
    workbook = ooxml.Workbook(data)
    document = _parse(workbook.marked(), "xlsx")
    reader = _Reader(document)
    # anydoc formats each value but doesn't tell a cell's font, so a second reading finds those.
    crossed = _parse(workbook.crossed(), "xlsx").blocks if workbook.struck_styles else []
    if len(workbook.sheets) == 1:  # anydoc names only sheets that are among several.
        yield 1, workbook.sheets[0]
    for block, twin in zip_longest(document.blocks, crossed):
        if not block.table:
            yield from reader.blocks([block])
            continue
        rows = reader.rows(block.table)
        for row, same in zip(
            rows, reader.rows(twin.table) if twin and twin.table else (), strict=False
        ):
            row[:] = [a if a == b else struck(a) for a, b in zip(row, same, strict=True)]
        yield from table(rows)


def _parse(data: bytes, kind: anydoc.Format) -> anydoc.Document:
    """Unlike `to_markdown`, this has no way to send a file to a hosted service."""
    try:
        return anydoc.to_document(data, kind)
    except anydoc.ResourceLimitError as error:
        raise Unreadable(f"{TOO_LARGE} ({error})") from None


class _Reader:
    def __init__(self, document: anydoc.Document) -> None:
        self._unread = {note.id: note for note in document.notes}
        self._numbers: dict[str, int] = {}
        self._due: list[anydoc.Note] = []

    def blocks(self, blocks: Iterable[anydoc.Block]) -> Iterator[Block]:
        """A footnote follows the block that refers to it, so that one passage has both."""
        for block in blocks:
            yield from self._block(block)
            while self._due:
                note = self._due.pop(0)
                yield 0, f"{raised(str(self._numbers[note.id]))} {self._flat(note.blocks)}"

    def rows(self, source: anydoc.Table) -> list[list[str]]:
        rows: list[list[str]] = []
        for slots in source.grid:
            rows.append(row := [])
            for slot in slots:
                if cell := slot.cell:
                    row.append(self._flat(cell.blocks))
                else:
                    row.append(rows[slot.origin_row or 0][slot.origin_col or 0])
        return rows

    def _block(self, block: anydoc.Block) -> Iterator[Block]:
        if (content := block.content) is not None:
            yield block.level or 0, self._text(content)
        elif source := block.table:
            if source.kind == "layout" or all(len(row) < 2 for row in source.grid):
                for cell in filter(None, (slot.cell for row in source.grid for slot in row)):
                    yield from self.blocks(cell.blocks)
            else:
                yield from table(self.rows(source), source.header_rows * (source.header_rows > 1))
        elif items := block.list:
            for number, item in enumerate(items.items, items.start):
                label = item.marker_label or _label(items.marker, number)
                for level, text in self.blocks(item.blocks):
                    yield level, f"{label} {text}"
                    label = ""
        else:
            yield 0, block.text or ""
            yield from self.blocks(block.blocks or ())

    def _flat(self, blocks: Iterable[anydoc.Block]) -> str:
        return "\n".join(text for block in blocks for _, text in self._block(block))

    def _text(self, content: Iterable[anydoc.Inline]) -> str:
        return "".join(map(self._inline, content))

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "text":
                text, style = inline.text or "", inline.style
                return struck(text) if style and style.strike else text
            case "link":
                text, target = self._text(inline.content or ()), inline.target
                leads_out = target and target.kind == "external" and text not in target.value
                return f"{text} ({target.value})" if target and leads_out else text
            case "note_ref":
                id = inline.note_id or ""
                self._due += filter(None, [self._unread.pop(id, None)])
                return raised(f"{self._numbers.setdefault(id, len(self._numbers) + 1)}") + " "
            case "checkbox":
                return " ☒ " if inline.checked else " ☐ "
            case "line_break":
                return "\n"
            case "anchor":
                return ""
            case _:
                return f" {inline.text or inline.alt or ''} "


def _label(marker: str, number: int) -> str:
    if marker == "decimal":
        return f"{number}."
    if marker.endswith("alpha") and 0 < number <= 26:
        label = chr(ord("a") + number - 1)
    elif marker.endswith("roman") and 0 < number < 40:
        units = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
        label = "x" * (number // 10) + units[number % 10]
    else:
        return "-"
    return f"{label.upper() if marker.startswith('upper') else label}."
