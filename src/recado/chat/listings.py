"""The lines that give the model a listing: all of it once, and then only what has changed.

What the model knows is read back from the history, so trimming can't make the two disagree.
"""

from collections.abc import Sequence
from typing import Any

from pydantic_core import from_json, to_json

from recado.actions.choices import Listing

LISTED = "The user's "
_CHANGED, _GONE = " that are new or have changed", " that are gone"


def listing_lines(listing: Listing, name: str, earlier: Sequence[str]) -> list[str]:
    """`earlier` are the lines that the model has been sent, latest first."""
    whole, changed, gone = (f"{LISTED}{name} choices{part}: " for part in ("", _CHANGED, _GONE))
    in_full, since = _line(whole, listing.shown), []
    for line in earlier:
        if line.startswith((whole, changed, gone)):
            since.append(line)
            if line.startswith(whole):
                break
    if since == [in_full]:
        return []
    if not since or not since[-1].startswith(whole):
        return [in_full]

    field = _id_field(listing)
    known: dict[bytes, Any] = {}
    for line in reversed(since):
        try:
            items = {_key(each, field): each for each in from_json(line.partition(": ")[2])}
        except (ValueError, TypeError):  # The application's `context=` had a line like ours.
            return [in_full]
        is_removal = line.startswith(gone)
        known = {k: v for k, v in known.items() if k not in items} | ({} if is_removal else items)
    now = {_key(each, field): each for each in from_json(in_full[len(whole) :])}
    parts = {
        gone: [each for key, each in known.items() if key not in now],
        changed: [each for key, each in now.items() if known.get(key) != each],
    }
    lines = [_line(start, items) for start, items in parts.items() if items]
    return lines if sum(map(len, lines)) < len(in_full) else [in_full]


def _line(start: str, items: list[Any]) -> str:
    """A "<" is escaped, or the frame around the line might change it."""
    return start + to_json(items).decode().replace("<", r"\u003c")


def _id_field(listing: Listing) -> str | None:
    """The field that holds every choice's id."""
    rows = [(each.id, each.shown) for each in listing.choices if isinstance(each.shown, dict)]
    names = rows[0][1] if rows else ()
    return next((name for name in names if all(row.get(name) == id for id, row in rows)), None)


def _key(item: Any, field: str | None) -> bytes:
    return to_json(item.get(field, item) if isinstance(item, dict) else item)
