"""What a reader of an HTML page would see, block by block. It is parsed as a browser does it."""

import contextlib
import re
from collections.abc import Callable, Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from recado.sources.documents.blocks import APART, Block, lowered, raised, struck
from recado.sources.documents.tables import Row, table
from recado.text import word_set

_HEADINGS = {"title": 1, **{f"h{level}": level + 1 for level in range(1, 7)}}
_UNSHOWN = word_set("script style template noscript nav svg iframe datalist")
_BLOCKS = word_set(
    "p div br hr li ul ol dl dt dd caption pre blockquote section article aside main body header "
    "footer address figure figcaption details summary form fieldset legend option button center "
    "table tr td th"
).union(_HEADINGS)
_INVISIBLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_STYLES = {
    raised: re.compile(r"vertical-align\s*:\s*super", re.IGNORECASE),
    lowered: re.compile(r"vertical-align\s*:\s*sub", re.IGNORECASE),
    struck: re.compile(r"text-decoration[\w-]*\s*:[^;]*line-through", re.IGNORECASE),
}
_TAGS = {"sup": raised, "sub": lowered, "del": struck, "s": struck, "strike": struck}
# Elements that are often styled in ways that no rule here can follow.
_SET_APART = word_set("a small label")
_NUMBERED = "\ufdd7"  # After an item's number, which waits for the item's first words.

Marks = frozenset[Callable[[str], str]]


def read_page(source: str) -> list[Block]:
    page = LexborHTMLParser(source)
    return list(_Page(page).blocks(page.root, frozenset())) if page.root else []


class _Page:
    def __init__(self, page: LexborHTMLParser) -> None:
        sheet = "".join(each.text() for each in page.css("style"))
        sheet = re.sub(r"/\*.*?(?:\*/|\Z)", "", sheet, flags=re.DOTALL)
        self._classes = set(re.findall(r"\.([\w-]+)", sheet))
        self._styled: dict[Callable[[str], str], set[int]] = {mark: set() for mark in _STYLES}
        for rule in sheet.split("}"):
            selector, _, style = rule.rpartition("{")
            for mark in (mark for mark, pattern in _STYLES.items() if pattern.search(style)):
                with contextlib.suppress(SelectolaxError):  # A browser skips that rule too.
                    found = page.css(re.split("[{;]", selector)[-1].strip())
                    self._styled[mark].update(node.mem_id for node in found)
        self._numbers = {id: n for each in page.css("ol") for id, n in _numbered(each)}

    def blocks(self, root: LexborNode, marks: Marks) -> Iterator[Block]:
        pieces: list[str] = []
        for each in self._walk(root, marks):
            if isinstance(each, str):
                pieces.append(each)
                continue
            text = " ".join("".join(pieces).split())
            if text.strip(f" {APART}") and not text.endswith(_NUMBERED):
                yield each[0], text.replace(_NUMBERED, "")
            pieces = [text, " "] if text.endswith(_NUMBERED) and len(text) < 50 else []
            if each[1]:
                yield each

    def _walk(self, root: LexborNode, marks: Marks) -> Iterator[str | Block]:
        """Pieces of text, and blocks. An empty block ends the text before it, at its level.

        It keeps a stack of its own, since tags that are never closed nest without end.
        """
        unread: list[tuple[LexborNode | str | Block, Marks, int]] = [(root, marks, 0)]
        while unread:
            node, marks, level = unread.pop()
            if not isinstance(node, LexborNode):
                yield node
            elif node.is_text_node:
                yield _marked(node.text_content or "", marks)
            elif node.is_element_node and _is_shown(node):
                tag, marks = node.tag or "", marks | self._marks(node)
                inner = _HEADINGS.get(tag, level)
                if tag in _BLOCKS:  # A heading is one line, whatever it holds.
                    edges: list[str | Block] = [" ", " "] if level else [(0, ""), (inner, "")]
                else:
                    edges = [APART if self._is_apart(node) else ""] * 2
                yield from (edges[0], self._numbers.get(node.mem_id) or _content(node))
                if tag == "table" and (rows := _data_rows(node)):
                    yield from self._table(node, rows, marks)
                else:
                    inside = [*node.iter(include_text=True), edges[1]]
                    unread += [(each, marks, inner) for each in reversed(inside)]

    def _marks(self, node: LexborNode) -> Marks:
        style, own = node.attributes.get("style") or "", _TAGS.get(node.tag or "")
        return frozenset(
            mark
            for mark, pattern in _STYLES.items()
            if mark is own or node.mem_id in self._styled[mark] or pattern.search(style)
        )

    def _is_apart(self, node: LexborNode) -> bool:
        """A style sheet elsewhere may raise the cents of `14<span class="cents">95</span>`."""
        classes = (node.attributes.get("class") or "").split()
        placed = re.search("top|display|margin|float", node.attributes.get("style") or "")
        return node.tag in _SET_APART or bool(placed) or not self._classes.issuperset(classes)

    def _table(self, node: LexborNode, rows: list[LexborNode], marks: Marks) -> Iterator[Block]:
        for caption in _children(node, "caption"):
            yield from self.blocks(caption, marks)
        headers = next((n for n, row in enumerate(rows) if not _is_header(row)), 1)
        yield from table(self._grid(rows, marks), headers)

    def _grid(self, rows: list[LexborNode], marks: Marks) -> Iterator[Row]:
        above: dict[int, tuple[str, int]] = {}  # By column: a cell's text, and its last row.
        for number, row in enumerate(rows):
            if number and row.parent != rows[number - 1].parent:  # No cell spans two groups.
                above.clear()
            if not _is_shown(row):
                continue
            above = {column: cell for column, cell in above.items() if cell[1] >= number}
            column = 0
            for cell in filter(_is_shown, _children(row, "td", "th")):
                while column in above:
                    column += 1
                text = "\n".join(text for _, text in self.blocks(cell, marks | self._marks(row)))
                height = _number(cell, "rowspan", 1) or len(rows)
                for _ in range(min(max(_number(cell, "colspan", 1), 1), 1000)):
                    above[column] = text, number + height - 1
                    column += 1
            yield [above.get(n, [""])[0] for n in range(max(above, default=-1) + 1)]


def _marked(text: str, marks: Marks) -> str:
    for mark in _STYLES:
        text = mark(text) if mark in marks else text
    return text


def _is_shown(node: LexborNode) -> bool:
    attributes = node.attributes
    hidden = attributes.get("hidden", "until-found") != "until-found"
    return not (node.tag in _UNSHOWN or hidden or _INVISIBLE.search(attributes.get("style") or ""))


def _content(node: LexborNode) -> str:
    """What an element shows in place of text. A tick in a table is often an image."""
    if node.tag not in ("img", "input"):
        return ""
    attributes = node.attributes
    kind = (attributes.get("type") or "").lower()
    if kind in ("checkbox", "radio"):
        return " ☒ " if "checked" in attributes else " ☐ "
    text = attributes.get("alt" if node.tag == "img" else "value")
    return f" {text} " if text and kind not in ("hidden", "password") else APART


def _children(node: LexborNode, *tags: str) -> list[LexborNode]:
    return [each for each in node.iter() if each.tag in tags]


def _number(node: LexborNode, name: str, default: int) -> int:
    digits = re.match(r"\s*(\d{1,9})", node.attributes.get(name) or "")
    return int(digits[1]) if digits else default


def _numbered(items: LexborNode) -> Iterator[tuple[int, str]]:
    """Other text refers to a step or a clause by its number."""
    number, kind = _number(items, "start", 1), items.attributes.get("type") or "1"
    if kind == "1" and "reversed" not in items.attributes:
        for item in filter(_is_shown, _children(items, "li")):
            number = _number(item, "value", number)
            yield item.mem_id, f"{number}.{_NUMBERED} "
            number += 1


def _data_rows(node: LexborNode) -> list[LexborNode]:
    """None if the table only lays out the page."""
    groups = [group for tag in ("thead", "tbody", "tfoot") for group in _children(node, tag)]
    rows = [row for group in filter(_is_shown, groups) for row in _children(group, "tr")]
    if any(_children(row, "th") for row in rows):
        return rows
    is_layout = node.attributes.get("role") == "presentation" or node.css_first("td table, h1, h2")
    return [] if is_layout or all(len(_children(row, "td")) < 2 for row in rows) else rows


def _is_header(row: LexborNode) -> bool:
    if row.parent and row.parent.tag == "thead":
        return True
    return bool(_children(row, "th")) and not any(td.text().strip() for td in _children(row, "td"))
