"""What every reader makes of a file: headings and paragraphs, with the marks that change a figure.

A raised part is written `14^95^`, a lowered one `14_95`, and a struck-out one `~~30~~`. Until
`with_marks` writes them so, they stand between noncharacters, which no document holds.
"""

import re
from collections.abc import Iterator

Block = tuple[int, str]  # A heading's level, or 0 for a paragraph; and its text.
MAX_BYTES = 50_000_000  # Of a file, and of what it unpacks to.
TOO_LARGE = f"it is larger than {MAX_BYTES // 10**6} MB, as it is or unpacked. Split it"
APART = "\ufdd6"  # Between two digits it is a space. Anywhere else it is nothing.

_ANY_MARK = re.compile("[\ufdd0-\ufdd6]")
_SPELLINGS = [
    (re.compile(pattern), spelling)
    for pattern, spelling in [
        (rf"(?<=\d){APART}+(?=\d)", " "),
        (APART, ""),
        (r"\ufdd5(\s*)\ufdd4|\ufdd1\ufdd0|\ufdd3\ufdd2", r"\1"),  # Neighbours are one part.
        (r"(?<=\d)\ufdd0([^\W\d]{2})\ufdd1", r"\1"),  # 1st
        ("[\ufdd0\ufdd1]", "^"),
        (r"(?<=\d)\ufdd2|\ufdd3(?=\d)", "_"),
        ("[\ufdd2\ufdd3]", ""),  # CO2
        (r"(?<=\w)(?=\ufdd4)|(?<=\ufdd5)(?=[^\s.,;:!?)])", " "),
        ("[\ufdd4\ufdd5]", "~~"),
    ]
]


class Unreadable(Exception):
    """Says why, to whoever keeps the folder."""


def raised(text: str) -> str:
    return _between("\ufdd0", text, "\ufdd1")


def lowered(text: str) -> str:
    return _between("\ufdd2", text, "\ufdd3")


def struck(text: str) -> str:
    return _between("\ufdd4", text, "\ufdd5")


def with_marks(text: str) -> str:
    if _ANY_MARK.search(text):
        for pattern, spelling in _SPELLINGS:
            text = pattern.sub(spelling, text)
    return text


def paragraphs(text: str) -> Iterator[Block]:
    return ((0, unwrapped(each)) for each in re.split(r"\n[^\S\n]*\n", text))


def unwrapped(text: str) -> str:
    """Lines that were wrapped are joined, so that a passage doesn't end in mid-sentence."""
    return re.sub(r"(?<=[\w,]) ?\n(?= *[a-záéíóúñ])", " ", text)


def _between(opening: str, text: str, closing: str) -> str:
    inner = text.strip()
    return text.replace(inner, f"{opening}{inner}{closing}", 1) if inner else text
