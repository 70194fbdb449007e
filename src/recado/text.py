"""Keeping outside text as text: storable, visible, and comparable."""

import contextlib
import hashlib
import json
import re
import unicodedata
from datetime import date, datetime

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_MARKS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff]")
# Controls, line breaks, and what reorders or hides the text around it.
_UNSEEN = re.compile(
    "[\x00-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"
)
ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_SORTED = json.JSONEncoder(sort_keys=True)


def clean(text: str) -> str:
    """Replace what neither UTF-8 nor a database can hold."""
    if text.isascii() and "\x00" not in text:
        return text
    return _UNSTORABLE.sub("\ufffd", text)


def visible(text: str, keep: str = "") -> str:
    """Spell out control characters, so that text can't forge a line or drive a terminal."""
    return _UNSEEN.sub(lambda m: m[0] if m[0] in keep else ascii(m[0])[1:-1], text)


def fold(text: str) -> str:
    """Lower case without accents, as people type in a hurry."""
    text = text.lower()
    if text.isascii():
        return text
    return _MARKS.sub("", unicodedata.normalize("NFKD", text)).replace("’", "'")


def as_day(text: str) -> date | None:
    """JSON and SQLite hold a day as text. `fromisoformat` alone would take "20400103" for one."""
    if ISO_DAY.fullmatch(text):
        with contextlib.suppress(ValueError):
            return date.fromisoformat(text)
    return None


def iso_days_in(text: str) -> list[date]:
    return list(filter(None, map(as_day, ISO_DAY.findall(text))))


def as_instant(text: str) -> datetime | None:
    """A time in ISO form, if it has an offset."""
    if ISO_DAY.match(text):
        with contextlib.suppress(ValueError):
            moment = datetime.fromisoformat(text)
            return moment if moment.tzinfo and 1 < moment.year < 9999 else None
    return None


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def digest(*values: object) -> str:
    """A short, stable name for some JSON values."""
    return hashlib.sha256(_SORTED.encode(values).encode()).hexdigest()[:32]
