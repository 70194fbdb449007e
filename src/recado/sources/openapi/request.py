"""Writing a request. A value stays a value: it never picks the path, a header or another name."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote, urlencode

import aiohttp
from pydantic_core import to_json

from recado.errors import Refused
from recado.sources.openapi.operation import FORM, MULTIPART, PLACEHOLDER, TEXT, Field, Operation

Filled = list[tuple[Field, Any]]
_SEGMENT = re.compile(r"[^/\\\x00-\x1f]{1,1000}")
_JOINTS = {"spaceDelimited": " ", "pipeDelimited": "|"}


class Misfit(Refused):
    """A value can't be sent in its place."""


@dataclass(frozen=True, slots=True)
class Request:
    method: str
    path: str  # Encoded, as is the query.
    query: str
    headers: Mapping[str, str]
    body: bytes | aiohttp.FormData | None


def write_request(operation: Operation, filled: Filled) -> Request:
    """`filled` holds JSON values."""
    by_place: dict[str, Filled] = {}
    for field, value in filled:
        if field.argument and not field.typed:
            for key in operation.kept_within(value, part=field.is_part):
                raise Misfit(f"{field.argument} can't hold {key}.")
        place = "query" if field.place == "key" else field.place
        by_place.setdefault(place, []).append((field, value))
    headers = {field.name: _text(value) for field, value in by_place.get("header", ())}
    if cookies := by_place.get("cookie"):
        headers["Cookie"] = "; ".join(f"{f.name}={quote(_text(v), safe='')}" for f, v in cookies)
    body = _body(operation, by_place)
    if isinstance(body, bytes) and operation.media:
        headers["Content-Type"] = operation.media
    template, _, fixed = operation.path.partition("?")
    query = urlencode(_pairs(operation, by_place.get("query", [])), quote_via=quote)
    path = _path(operation, template, by_place.get("path", []))
    return Request(operation.method, path, "&".join(filter(None, [fixed, query])), headers, body)


def _path(operation: Operation, template: str, filled: Filled) -> str:
    values = {field.name: _text(value) for field, value in filled}
    pieces = PLACEHOLDER.split(template)
    for n, piece in enumerate(pieces):
        if n % 2 == 0:
            pieces[n] = quote(piece, safe="/%:@!$&'()*+,;=")
            continue
        # Escaping isn't enough: many servers decode a path before they route it.
        value = values.get(piece, "")
        if not value.partition(";")[0].strip(". ") or not _SEGMENT.fullmatch(value):
            raise Misfit(f"{piece} must be one short line, with no slash, and not only dots.")
        pieces[n] = quote(value, safe="")
    path = "".join(pieces)
    if values and any(
        rival.fullmatch(re.sub(";[^/]*", "", unquote(path))) for rival in operation.rivals
    ):
        raise Misfit(f"With that {' or '.join(values)}, the path is another operation's.")
    return path


def _body(operation: Operation, by_place: Mapping[str, Filled]) -> bytes | aiohttp.FormData | None:
    fields, whole = [*by_place.get("body", ())], by_place.get("whole")
    for _, others in by_place.get("others", ()):
        named = {name.lower() for name in (*operation.withheld, *_names(operation, "body"))}
        if clash := named & {name.partition("[")[0].lower() for name in others}:
            raise Misfit(f"other_fields can't hold {min(clash)}.")
        fields += [(operation.part(name), value) for name, value in others.items()]
    if not (fields or whole or operation.needs_body):
        return None
    value = whole[0][1] if whole else {field.name: value for field, value in fields}
    if operation.media not in (FORM, MULTIPART):
        return _text(value).encode() if operation.media == TEXT else to_json(value)
    if whole and isinstance(value, dict):
        whole = [(operation.part(name), each) for name, each in value.items()]
    fields = fields if whole is None else whole
    if operation.media == FORM:
        return urlencode(_pairs(operation, fields)).encode()
    form = aiohttp.FormData(default_to_multipart=True)
    for field, each in fields:
        is_json = field.style == "part" and _holds_objects(each)
        media = field.media or ("application/json" if is_json else None)
        for name, text in _pairs(operation, [(field, each)]):
            if re.search(r"[\x00-\x1f\x7f]", name):
                raise Misfit("A key holds a control character, which would make it another name.")
            form.add_field(name, text, content_type=media)
    return form


def _names(operation: Operation, place: str) -> list[str]:
    return [field.name for field in operation.fields if field.place == place]


def _holds_objects(value: Any) -> bool:
    return any(isinstance(each, dict) for each in (value if isinstance(value, list) else [value]))


def _pairs(operation: Operation, filled: Filled) -> list[tuple[str, str]]:
    pairs = []
    for field, value in filled:
        own = list(_spread(field, value))
        if isinstance(value, dict):
            # An exploded object's keys become names, which mustn't be those of bound values.
            others = {each.name.lower() for each in operation.fields} - {field.name.lower()}
            if clash := others & {name.partition("[")[0].lower() for name, _ in own}:
                raise Misfit(f"{field.name} can't hold {min(clash)}.")
        pairs += own
    return pairs


def _spread(field: Field, value: Any) -> Iterator[tuple[str, str]]:
    as_json = "json" in (field.media or "") and value is not None and not isinstance(value, str)
    if field.style == "json" or (field.style == "part" and (as_json or isinstance(value, dict))):
        yield field.name, to_json(value).decode()
    elif field.style == "deepObject" or not isinstance(value, dict | list):
        yield from _bracketed(field.name, value)
    elif not field.explode:
        yield field.name, _text(value, _JOINTS.get(field.style, ","))
    elif isinstance(value, dict):
        for key, each in value.items():
            yield from _bracketed(key, each)
    else:
        yield from ((field.name, _scalar(each)) for each in value)


def _bracketed(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            if "]" in str(key):
                raise Misfit(f"A key of {name} holds ']', which would make it another name.")
            yield from _bracketed(f"{name}[{key}]", each)
    elif value is not None:
        yield name, _scalar(value)


def _text(value: Any, joint: str = ",") -> str:
    if not isinstance(value, dict | list):
        return _scalar(value)
    flat = [each for pair in value.items() for each in pair] if isinstance(value, dict) else value
    parts = [_scalar(each) for each in flat]
    if any(joint in each for each in parts):
        raise Misfit(f"An item holds {joint!r}, which would make it two.")
    return joint.join(parts)


def _scalar(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():  # The schema takes 3.0 for an integer.
        value = int(value)
    return value if isinstance(value, str) else to_json(value).decode()
