"""A code, phone number, e-mail address or link must occur in something that the model was given."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property

from recado.lang import Language
from recado.lang.tokens import words_in

# Its first character is matched first, so that the search skips straight to one.
_MAY_HOLD_ONE = re.compile(
    r"[\d@.A-Z](?:(?<=[A-Z])[A-Z]{4}|(?<=@)|(?<=\.)[a-z]{2}"
    r"|(?<=\d)(?:(?<=[A-Za-z_-]\d)|[A-Za-z]|\d{4}|\d\)?[ .-]\(?\d\d))"
)
_CANDIDATE = re.compile(
    r"""(?<![\w@/.-])(?![A-Z]?[a-z]+[\s,*]) (?:
    (?P<link>(?:https?://|www\.)[^\s<>()\[\]"'`*|]{1,2000}
        |[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,9}
        |(?:[a-z\d-]{1,63}\.){1,9}(?:com|org|net|io|gov|edu|app|es|mx|ar|co|cl|pe|uk|br|de|fr|it|pt)
            (?:/[^\s<>()\[\]"'`*|]{0,2000}|(?![\w-])))
    |(?P<amount>(?:[$€£¥]|USD|EUR|GBP|MXN|BRL|CHF)\ ?\d[\d.,]{0,30}(?:\ \d{3}\b){0,4}
        |\d[\d.,\ ]{0,30}(?:[€$%]|[A-Z]{3}\b))
    |(?P<date>\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?|\d\d?[-/.]\d\d?[-/.]\d{2,4}\b(?![-.]\d)
        |\d\d?-?[A-Za-z]{3}-\d{2,4}\b|\d\d[A-Z]{3}\d\d\b|\d\d?\.\d\d\ ?-\ ?\d\d?\.\d\d\b)
    |(?P<phone>\+?\(?\d{1,4}\)?(?:[\ .-]\(?\d{1,8}\)?){1,6}(?![\w:]|[.,]\d))
    |(?P<code>\#?[A-Za-z\d]{1,64}(?:[-_][A-Za-z\d]{1,64}){0,8})
    )""",
    re.VERBOSE,
)
# An amount, a range, or a list of sizes.
_GROUPED = re.compile(
    r"\d{1,3}(?:\.\d{3})+|\d\d?(?: \d{3})+|\d+\.\d+|\d+ ?- ?\d{1,4}|(?:[1-5]\d )+[1-5]\d"
)
# A quantity ("1080p", "24-hour", "9h30") or a name with a version ("COVID-19", "iPhone15").
_NO_CODE = re.compile(
    r"\d+-?(?:[a-z][a-z-]*|[KMGT]?(?:B|W|HZ|Hz|bps)|[AP]M|mAh|USD|EUR|GBP|MXN)|\d+x\d+\w*"
    r"|[A-Za-z]*[a-z][A-Za-z]*-?\d{1,3}|(?:UTC|GMT|COVID|ISO|SHA|AES|UTF)-?\d+|[\d-]+"
    r"|(?:\d\d?(?:h(?:\d\d(?:min|m)?)?|[ap]m|[AP]M|[A-L])(?:-|$)){1,2}|[A-Z]{1,4}\d{1,3}[a-z]{2,}"
)
_SHORTEST_CODE, _SHORTEST_NUMBER, _SHORTEST_PHONE = 5, 8, 7
_HAS_DIGIT = re.compile(r"\d")
_CARRIER_AND_NUMBER = re.compile(r"([a-z]{2,3})(\d{3,4})")
_SEPARATORS = re.compile(r"[-_#]")


class Grounding:
    def __init__(self, given: Callable[[], Iterable[str]]) -> None:
        self._given = given

    def invented_in(self, sentence: str, language: Language) -> str | None:
        """The first one in the sentence that the model wasn't given."""
        for found in _CANDIDATE.finditer(sentence) if _MAY_HOLD_ONE.search(sentence) else ():
            kind, value = found.lastgroup or "", found[0].rstrip(".,;:!?")
            if _is_checkable(kind, value) and not self._was_given(kind, value):
                before = words_in(sentence[max(found.start() - 40, 0) : found.start()])
                if kind != "code" or _is_meant_as_code(value, before, language):
                    return value
        return None

    @cached_property
    def _text(self) -> str:
        """JSON's escapes would join a value to the letter before it."""
        return "\n".join(self._given()).replace("\\n", "\n").replace("\\t", " ").lower()

    def _was_given(self, kind: str, value: str) -> bool:
        value = value.lower()
        if kind == "link":
            value = re.sub(r"^(?:https?://)?(?:www\.)?", "", value).rstrip("/")
        if self._has_whole(value.lstrip("#"), "." if "@" in value else ""):
            return True
        if kind == "code":  # "R-204" may have been given as "r204", or the other way round.
            # A flight's number may have been given apart from its carrier.
            parts = _CARRIER_AND_NUMBER.fullmatch(value)
            is_joined = parts and all(self._has_whole(each, "") for each in parts.groups())
            return bool(is_joined) or self._has_spaced(_SEPARATORS.sub("", value), "[-_ ]?")
        if kind == "phone":  # With or without its country's code, and grouped in any way.
            digits = re.sub(r"\D", "", value)
            national = re.sub(r"\D", "", re.sub(r"^(?:\+\d{1,3}|1)[ .-]", "", value))
            return any(self._has_spaced(each, "[ .()-]{0,2}") for each in {digits, national})
        return False

    def _has_whole(self, value: str, joiners: str) -> bool:
        text, start = self._text, -1
        while (start := text.find(value, start + 1)) >= 0:
            before, after = text[start - 1 : start], text[start + len(value) :][:1]
            # An order's digits may be quoted without the letter before them.
            opens = not before.isalnum() or (value.isdigit() and before.isalpha())
            if opens and not after.isalnum() and not (before and before in joiners):
                return True
        return False

    def _has_spaced(self, characters: str, gap: str) -> bool:
        # A number in full may run its country's code into the rest, as "+34600111222" does.
        start = "" if characters.isdigit() and len(characters) > 8 else r"(?<![^\W_])"
        pattern = rf"{start}{gap.join(map(re.escape, characters))}(?![^\W_])"
        return re.search(pattern, self._text) is not None


def _is_checkable(kind: str, value: str) -> bool:
    if kind == "phone":
        return sum(map(str.isdigit, value)) >= _SHORTEST_PHONE and not _GROUPED.fullmatch(value)
    if kind == "code" and len(value) >= _SHORTEST_CODE - ("-" in value):
        is_mixed = _HAS_DIGIT.search(value) and not _NO_CODE.fullmatch(value)
        return bool(is_mixed) or value.isdigit() or (value.isalpha() and value.isupper())
    return kind == "link"


def _is_meant_as_code(value: str, before: list[str], language: Language) -> bool:
    """Only the words before it tell a short number or a word in capitals from a code."""
    if language.words["examples"].occur_in(before[-5:]):
        return False
    is_plain = value.isalpha() or (value.isdigit() and len(value) < _SHORTEST_NUMBER)
    return not is_plain or language.words["code_names"].occur_in(before[-3:])
