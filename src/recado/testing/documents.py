"""Reads YAML, JSON and JSON Lines into plain values, and remembers the line of each."""

import json
import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import yaml

from recado.errors import ConfigError

Place = tuple[str | int, ...]
MAX_BYTES = 20_000_000
MAX_VALUES = 1_000_000  # An alias counts each time that it is used.
MAX_DEPTH = 50
# YAML's own guesses would make False of `say: no`, 750 of `12:30`, and 8 of the id `010`.
_AS_IN_JSON = re.compile(r"true|false|null|-?(0|[1-9]\d{0,30})(\.\d+)?", re.ASCII)
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[][{},:\n]|[^][{},:\s]+')


class Document:
    """`value` is what the file holds; for JSON Lines, the list of its lines."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines: dict[Place, int] = {(): 1}
        try:
            if path.stat().st_size > MAX_BYTES:
                raise ConfigError(f"{path} is over {MAX_BYTES:,} bytes. Split it.")
            self.value = self._read(self._decoded(path.read_bytes()), path.suffix.lower())
        except OSError as error:
            raise ConfigError(f"{path} can't be read: {error.strerror}.") from None
        except RecursionError:
            raise ConfigError(f"{path} is nested too deeply.") from None

    def where(self, place: Sequence[str | int]) -> str:
        """FILE:LINE of a value, or of the nearest one around it."""
        known: Place = ()
        for step in place:
            known = (*known, step) if (*known, step) in self._lines else known
        return f"{self.path}:{self._lines[known]}"

    def _mistake(self, line: int, problem: str) -> ConfigError:
        return ConfigError(f"{self.path}:{line}: {problem}")

    def _decoded(self, data: bytes) -> str:
        try:
            return re.sub("\r\n?", "\n", data.decode(json.detect_encoding(data)))
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise self._mistake(line, "this is not UTF-8. Save the file as UTF-8.") from None

    def _read(self, text: str, suffix: str) -> Any:
        if suffix == ".jsonl":
            return self._jsonl(text)
        try:  # Under any name, since PyYAML refuses JSON's tabs and misreads its 1e3.
            value = json.loads(text, parse_float=Decimal)
        except ValueError as error:
            if suffix != ".json":
                return self._yaml(text)
            problem = f"{getattr(error, 'msg', error)}. This is not JSON."
            raise self._mistake(getattr(error, "lineno", 1), problem) from None
        self._locate(text)
        return value

    def _locate(self, text: str) -> None:
        """Note the line of each value of a valid JSON text."""
        place: list[Any] = []
        line, previous = 1, ""
        for token in map(re.Match.group, _JSON_TOKEN.finditer(text)):
            if token == "\n":
                line += 1
                continue
            if token in "]}":
                place.pop()
            elif previous in ("{", "[", ","):
                place[-1] = place[-1] + 1 if isinstance(place[-1], int) else json.loads(token)
                self._note(tuple(place), line)
            if token in "[{":
                place.append(-1 if token == "[" else "")
            previous = token

    def _note(self, place: Place, line: int) -> None:
        if place in self._lines:
            raise self._mistake(line, f"{place[-1]!r} is given twice.")
        self._lines[place] = line
        self._require_small(place, line)

    def _require_small(self, place: Place, line: int) -> None:
        if len(self._lines) > MAX_VALUES or len(place) > MAX_DEPTH:
            raise self._mistake(line, f"over {MAX_VALUES:,} values, or {MAX_DEPTH} levels.")

    def _jsonl(self, text: str) -> list[Any]:
        values: list[Any] = []
        for number, line in enumerate(map(str.strip, text.split("\n")), 1):
            try:
                if line := line.removeprefix("\ufeff"):  # Files may have been joined.
                    self._lines[(len(values),)] = number
                    values.append(json.loads(line, parse_float=Decimal, object_pairs_hook=_once))
            except ValueError as error:
                problem = getattr(error, "msg", error)
                raise self._mistake(number, f"{problem}. A line holds one JSON object.") from None
        return values

    def _yaml(self, text: str) -> Any:
        try:
            root = yaml.compose(text, yaml.BaseLoader)
        except yaml.MarkedYAMLError as error:
            # An open quote or bracket is noticed far from where it was left open.
            unclosed = error.context and re.search("quoted|flow|simple key", error.context)
            mark = error.context_mark if unclosed else error.problem_mark
            problem = ", ".join(filter(None, [error.context, error.problem]))
            hint = "Use plain spaces, and put text that holds ': ' in quotes."
            raise self._mistake(mark.line + 1 if mark else 1, f"{problem}. {hint}") from None
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            raise self._mistake(line, f"{error.reason}. Save the file as UTF-8 text.") from None
        return root and self._plain(root, ())

    def _plain(self, node: Any, place: Place) -> Any:
        line = self._lines.setdefault(place, node.start_mark.line + 1)
        self._require_small(place, line)
        if node.id == "sequence":
            return [self._plain(each, (*place, n)) for n, each in enumerate(node.value)]
        if node.id == "scalar":
            # An emoji that is escaped as in JSON comes as two halves.
            text = node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            typed = not node.style and _AS_IN_JSON.fullmatch(text or "null")
            return json.loads(text or "null", parse_float=Decimal) if typed else text
        values: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            if key.id != "scalar":
                raise self._mistake(line, "a key should be plain text.")
            if key.value in values:
                raise self._mistake(line, f"{key.value!r} is given twice. Is a '- ' missing?")
            self._lines[(*place, key.value)] = line
            values[key.value] = self._plain(value, (*place, key.value))
        return values.pop("<<") | values if isinstance(values.get("<<"), dict) else values


def _once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        raise ValueError("A key is given twice")
    return values
