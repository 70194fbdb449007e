"""Reading a specification's file, as JSON or YAML."""

import json
import re
from pathlib import Path
from typing import Any

from recado.errors import ConfigError

MAX_SIZE = 100_000_000
MAX_DEPTH = 200
MAX_VALUES = 20_000_000  # With each alias counted as all that it stands for.
_WORDS = {
    spelling: value
    for word, value in {"true": True, "false": False, "null": None, "~": None, "": None}.items()
    for spelling in (word, word.title(), word.upper())
}
_NUMBER = re.compile(r"[-+]?(?:(?P<whole>[0-9]+)|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)")
_NO_KEY = object()


def load(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_SIZE:
            raise ValueError(f"it is longer than {MAX_SIZE} bytes")
        data = path.read_bytes()
        try:  # Under any name, since PyYAML refuses some of JSON's tabs and escapes.
            return json.loads(data)
        except ValueError:
            if path.suffix.lower() == ".json":
                raise
        return _from_yaml(data)
    except (OSError, ValueError, RecursionError) as error:
        problem = " ".join(str(getattr(error, "strerror", error)).split())
        raise ConfigError(f"{path} can't be read: {problem}.") from None


def _from_yaml(data: bytes) -> Any:
    import yaml

    try:
        return _build(yaml.parse(data, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))
    except yaml.YAMLError as error:
        raise ValueError(re.sub(r'in "<[^>]*>",', "at", str(error))) from None


def _build(events: Any) -> Any:
    """OpenAPI is YAML 1.2 with text keys. PyYAML's own 1.1 reads NO as false and 12:30 as 750."""
    documents: list[Any] = []
    anchors: dict[str, tuple[Any, int]] = {}
    above: list[tuple[Any, Any, str | None, int]] = []
    count = 0
    parent: Any = documents
    key: Any = _NO_KEY
    for event in events:
        value: Any
        count += 1
        is_key = key is _NO_KEY and type(parent) is dict
        match type(event).__name__:
            case "ScalarEvent":
                value = _scalar(event.value) if event.implicit[0] and not is_key else event.value
                if event.anchor:
                    anchors[event.anchor] = value, 1
            case "MappingStartEvent" | "SequenceStartEvent" as kind:
                if len(above) == MAX_DEPTH:
                    raise ValueError(f"it is nested deeper than {MAX_DEPTH} levels")
                above.append((parent, key, event.anchor, count))
                parent, key = {} if kind == "MappingStartEvent" else [], _NO_KEY
                continue
            case "MappingEndEvent" | "SequenceEndEvent":
                value, (parent, key, anchor, start) = parent, above.pop()
                if anchor:
                    anchors[anchor] = value, count - start
            case "AliasEvent":
                if event.anchor not in anchors:
                    raise ValueError(f"line {event.start_mark.line + 1} has an unknown alias")
                value, size = anchors[event.anchor]
                if (count := count + size) > MAX_VALUES:
                    raise ValueError(f"its aliases stand for over {MAX_VALUES} values")
            case _:
                continue
        if type(parent) is list:
            parent.append(value)
        elif key is _NO_KEY:
            if isinstance(value, dict | list):
                raise ValueError(f"line {event.start_mark.line + 1} has a key that isn't text")
            key = str(value)
        else:
            _put(parent, key, value)
            key = _NO_KEY
    if len(filled := [each for each in documents if each is not None]) > 1:
        raise ValueError("it holds several documents")
    return filled[0] if filled else None


def _scalar(text: str) -> Any:
    if number := _NUMBER.fullmatch(text):
        if number["whole"] is None:
            return float(text)
        return int(text) if number["whole"] == "0" or number["whole"][0] != "0" else text
    return _WORDS.get(text, text)


def _put(mapping: dict[str, Any], key: str, value: Any) -> None:
    merged = (value if isinstance(value, list) else [value]) if key == "<<" else []
    if not merged or not all(isinstance(each, dict) for each in merged):
        mapping[key] = value
        return
    for each in merged:
        mapping.update({name: inner for name, inner in each.items() if name not in mapping})
