"""A PDF's characters, rules and form fields, with their places, as PDFium finds them."""

import contextlib
import ctypes
import math
import threading
from collections.abc import Callable, Iterator
from typing import Any

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from pypdfium2 import raw

from recado.sources.documents.blocks import Block, Unreadable
from recado.sources.documents.layout import Box, Entry, Glyph, read_layout

_PDFIUM = threading.Lock()  # It may be used by one thread at a time, even for different files.
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_UNSHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD_FIELD = 1 << 13
_HYPHENS = {2: "-", 0xFFFE: "-"}  # How PDFium gives one at the end of a line.


def read_pdf(data: bytes) -> list[Block]:
    blocks: list[Block] = []
    with _PDFIUM, contextlib.closing(_open(data)) as document:
        document.init_forms()
        for number in range(len(document)):
            with contextlib.closing(document[number]) as page:
                entries, strokes = _annotations(document.formenv, page)
                found = read_layout(_glyphs(page.get_textpage()), strokes + _shapes(page), entries)
            blocks += [(1, f"p. {number + 1}"), *found] if found else []
    return blocks


def _open(data: bytes) -> Any:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        locked = error.err_code == raw.FPDF_ERR_PASSWORD
        raise Unreadable("it needs a password" if locked else "it is damaged, or no PDF") from None


def _glyphs(page: Any) -> Iterator[Glyph]:
    """In the order in which they are drawn, and turned so that their text runs to the right."""
    text, box, matrix = page.raw, raw.FS_RECTF(), raw.FS_MATRIX()
    x, y, spaced = ctypes.c_double(), ctypes.c_double(), False
    for index in range(page.count_chars()):
        code = raw.FPDFText_GetUnicode(text, index)
        if (char := _HYPHENS.get(code) or chr(code)).isspace() or not code:
            spaced |= char not in "\r\n"  # PDFium also sees a new line at a raised figure.
            continue
        raw.FPDFText_GetLooseCharBox(text, index, box)
        raw.FPDFText_GetCharOrigin(text, index, x, y)
        raw.FPDFText_GetMatrix(text, index, matrix)
        a, b = matrix.a, matrix.b
        size = abs(raw.FPDFText_GetFontSize(text, index)) * math.hypot(matrix.c, matrix.d)
        if abs(a) >= abs(b):
            left, baseline, width = x.value, y.value, box.right - box.left
        else:
            left, baseline, width = y.value, -x.value, box.top - box.bottom
        if max(a, b, key=abs) < 0:
            left, baseline = -left, -baseline
        yield Glyph(char, left, left + width, baseline, size or 1, spaced)
        spaced = False


def _shapes(page: Any) -> list[Box]:
    shapes = []
    for path in page.get_objects([raw.FPDF_PAGEOBJ_PATH]):
        bounds, outer = path.get_bounds(), path.container
        while outer:
            bounds, outer = outer.get_matrix().on_rect(*bounds), outer.container
        shapes.append(Box(*bounds))
    return shapes


def _annotations(form: Any, page: Any) -> tuple[list[Entry], list[Box]]:
    """What was filled in or typed onto the page, and what was struck out on it."""
    entries, strokes = [], []
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note, rect, quad = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF(), raw.FS_QUADPOINTSF()
        raw.FPDFAnnot_GetRect(note, rect)
        box = _box([rect.left, rect.right], [rect.bottom, rect.top])
        match None if raw.FPDFAnnot_GetFlags(note) & _UNSHOWN else raw.FPDFAnnot_GetSubtype(note):
            case raw.FPDF_ANNOT_WIDGET if form and (value := _value(form, note)):
                name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, note)
                name = name or _string(raw.FPDFAnnot_GetFormFieldName, form, note)
                entries.append(Entry(value, name, box))
            case raw.FPDF_ANNOT_FREETEXT:
                typed = _string(raw.FPDFAnnot_GetStringValue, note, b"Contents")
                entries.append(Entry(typed, "", box))
            case raw.FPDF_ANNOT_STRIKEOUT:
                for line in range(raw.FPDFAnnot_CountAttachmentPoints(note)):
                    raw.FPDFAnnot_GetAttachmentPoints(note, line, quad)
                    low, high = min(quad.y1, quad.y3), max(quad.y1, quad.y3)
                    strokes.append(_box([quad.x1, quad.x2], [low + 0.45 * (high - low)]))
        raw.FPDFPage_CloseAnnot(note)
    return entries, strokes


def _value(form: Any, field: Any) -> str:
    kind = raw.FPDFAnnot_GetFormFieldType(form, field)
    if kind in _TICKED:
        return "☒" if raw.FPDFAnnot_IsChecked(form, field) else "☐"
    if raw.FPDFAnnot_GetFormFieldFlags(form, field) & _PASSWORD_FIELD:
        return ""
    chosen = [  # A list's value is a code, and its label is what is shown.
        _string(raw.FPDFAnnot_GetOptionLabel, form, field, option)
        for option in range(raw.FPDFAnnot_GetOptionCount(form, field))
        if raw.FPDFAnnot_IsOptionSelected(form, field, option)
    ]
    return ", ".join(chosen) or _string(raw.FPDFAnnot_GetFormFieldValue, form, field)


def _box(xs: list[float], ys: list[float]) -> Box:
    return Box(min(xs), min(ys), max(xs), max(ys))


def _string(get: Callable[..., int], *arguments: Any) -> str:
    buffer = ctypes.create_string_buffer(size := get(*arguments, None, 0))
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw[:-2].decode("utf-16-le", "replace").split())
