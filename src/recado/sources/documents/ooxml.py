"""Changes a copy of a Word or Excel file, so that its plain text says what its formatting does.

No converter that was tried tells raised, hidden and struck-out text from the rest in both formats.
"""

import io
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from recado.sources.documents.blocks import (
    MAX_BYTES,
    TOO_LARGE,
    Unreadable,
    lowered,
    raised,
    struck,
)

_FORMATTED = re.compile(
    rb"[<:](?:vertAlign|position|vanish|strike|rStyle|pStyle|noBreakHyphen|sym)\b"
)
_UNCALCULATED = re.compile(rb"f>\s*(?:<v ?/>|<v></v>|</c>)")
# A format whose negative numbers differ only in their colour.
_RED_ONLY = re.compile(rb'(formatCode="[^";]*;\[Red\])(?![^";]*[-(])', re.IGNORECASE)
# Characters of the fonts Symbol and Wingdings, which have numbers of their own.
_SYMBOLS = {
    "Symbol": {"2D": "-", "A3": "≤", "B0": "°", "B1": "±", "B3": "≥", "B4": "×", "6D": "µ"},
    "Wingdings": {"FC": "✓", "FB": "✗", "FD": "☒", "FE": "☒", "A8": "☐", "6F": "☐"},
}

Formatting = dict[str, str]  # A run's properties, such as {"vertAlign": "superscript"}.


def marked_document(data: bytes) -> bytes:
    parts = _unpack(data)
    styles = {_get(each, "styleId"): each for each in _find(parts, "word/styles.xml", "style")}

    def of_style(name: str, depth: int = 20) -> Formatting:
        if name not in styles or not depth:
            return {}
        parent = _get(styles[name].find("{*}basedOn"), "val")
        return of_style(parent, depth - 1) | _formatting(styles[name].find("{*}rPr"))

    inherited = {name: of_style(name) for name in styles}

    def mark(root: Element) -> None:
        for paragraph in root.iterfind(".//{*}p"):
            outer = inherited.get(_get(paragraph.find("{*}pPr/{*}pStyle"), "val"), {})
            for run in _runs(paragraph):
                own = _formatting(run.find("{*}rPr"))
                found = outer | inherited.get(own.get("rStyle", ""), {}) | own
                if _is_on(found, "vanish"):
                    run.clear()
                _spell_out(run)
                _mark(run, found | {"strike": "0"})  # anydoc tells that one.

    body = re.compile(r"word/(?:document\d*|footnotes|endnotes)\.xml")
    chosen = [name for name in parts if body.fullmatch(name) and _FORMATTED.search(parts[name])]
    return _pack(parts | {name: _changed(parts[name], mark) for name in chosen})


class Workbook:
    def __init__(self, data: bytes) -> None:
        self._parts = parts = _unpack(data)
        sheets = _find(parts, "xl/workbook.xml", "sheet")
        self.sheets = [_get(it, "name") for it in sheets if _get(it, "state") in ("", "visible")]
        fonts = map(_formatting, _find(parts, "xl/styles.xml", "fonts/{*}font"))
        crossed = {str(n) for n, font in enumerate(fonts) if _is_on(font, "strike")}
        styles = enumerate(_find(parts, "xl/styles.xml", "cellXfs/{*}xf"))
        self._cells = [name for name in parts if re.match("xl/(worksheets/[^/]+$|sharedStr)", name)]
        # A workbook keeps every style that it ever had.
        self.struck_styles = {
            str(n)
            for n, style in styles
            if style.get("fontId") in crossed
            and any(f' s="{n}"'.encode() in parts[name] for name in self._cells)
        }

    def marked(self) -> bytes:
        for name in self._cells:
            if _FORMATTED.search(part := self._parts[name]) or _UNCALCULATED.search(part):
                self._parts[name] = _changed(part, _mark_cells)
        if styles := self._parts.get("xl/styles.xml"):
            self._parts["xl/styles.xml"] = _RED_ONLY.sub(rb"\1-", styles)
        return _pack(self._parts)

    def crossed(self) -> bytes:
        """With another value in each cell that is struck out as a whole."""

        def cross(root: Element) -> None:
            for cell in root.iterfind(".//{*}c"):
                if cell.get("s") in self.struck_styles and "".join(cell.itertext()):
                    _set_text(cell, "\ufffc")

        changed = {name: _changed(self._parts[name], cross) for name in self._cells}
        return _pack(self._parts | changed)


def _mark_cells(root: Element) -> None:
    for run in root.iterfind(".//{*}r"):
        _mark(run, _formatting(run.find("{*}rPr")))
    for cell in root.findall(".//{*}c[{*}f]"):
        if not cell.findtext("{*}v") and cell.get("t") != "str":  # A program wrote it, not Excel.
            _set_text(cell, f"(not calculated: ={cell.findtext('{*}f')})")


def _set_text(cell: Element, text: str) -> None:
    cell[:] = [value := Element(f"{cell.tag[:-1]}v")]
    cell.set("t", "str")
    value.text = text


def _runs(parent: Element) -> Iterator[Element]:
    """Also those in links and tracked changes, but not those of a text box's own paragraphs."""
    for each in parent:
        yield from [each] if each.tag.endswith("}r") else _runs(each)


def _spell_out(run: Element) -> None:
    """Some characters are elements. Without its hyphen, "2-3 days" would read as 23."""
    for each in run:
        namespace, _, name = each.tag.rpartition("}")
        if name in ("noBreakHyphen", "sym"):
            known = _SYMBOLS.get(_get(each, "font"), {})
            text = known.get(_get(each, "char")[-2:].upper(), "\ufffd") if name == "sym" else "-"
            each.clear()
            each.tag, each.text = f"{namespace}}}t", text


def _mark(run: Element, formatting: Formatting) -> None:
    # `position` is in half points. A nudge of one or two only lines text up.
    shift = re.match(r"-?\d+", formatting.get("position", ""))
    height, align = int(shift[0]) if shift else 0, formatting.get("vertAlign")
    for each in run.iterfind("{*}t"):
        text = each.text or ""
        if align == "superscript" or height > 2:
            text = raised(text)
        elif align == "subscript" or height < -2:
            text = lowered(text)
        each.text = struck(text) if _is_on(formatting, "strike") else text


def _formatting(properties: Element | None) -> Formatting:
    children = () if properties is None else properties
    return {each.tag.rpartition("}")[2]: _get(each, "val") for each in children}


def _is_on(formatting: Formatting, name: str) -> bool:
    return formatting.get(name, "0") not in ("0", "false", "off")


def _get(element: Element | None, name: str) -> str:
    """An attribute, in any namespace."""
    attributes = () if element is None else element.items()
    return next((value for key, value in attributes if key.rpartition("}")[2] == name), "")


def _find(parts: Mapping[str, bytes], name: str, path: str) -> list[Element]:
    return ElementTree.fromstring(parts[name]).findall(f".//{{*}}{path}") if name in parts else []


def _changed(part: bytes, change: Callable[[Element], None]) -> bytes:
    change(root := ElementTree.fromstring(part))
    return ElementTree.tostring(root, "unicode").encode()


def _unpack(data: bytes) -> dict[str, bytes]:
    """Less pictures and other embedded files."""
    try:
        package = zipfile.ZipFile(io.BytesIO(data))
    except zipfile.BadZipFile:
        raise Unreadable("it needs a password, is damaged, or is in an older format") from None
    wanted = [each for each in package.infolist() if each.filename.endswith((".xml", ".rels"))]
    if sum(each.file_size for each in wanted) > MAX_BYTES:
        raise Unreadable(TOO_LARGE)
    return {each.filename: package.read(each) for each in wanted}


def _pack(parts: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as package:
        for name, part in parts.items():
            package.writestr(name, part)
    return packed.getvalue()
