"""A service's reason for refusing, with the field of each problem, from the usual shapes of error.

There are two. One is a list of problems, each with its words and its field. The other is an object
that has the fields for keys. Either may stand under a key such as `errors`, beside a summary.
"""

import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

from recado.text import word_set

MAX_REASON = 500
MAX_PROBLEMS = 6
MAX_DEPTH = 6
_WORDS = ("detail", "message", "msg", "defaultMessage", "error_description", "description")
_SUMMARIES = ("error", "title", "reason")
_LISTS = word_set(
    "detail details error errors issues violations invalid-params invalid_params fieldErrors "
    "formErrors field_errors fieldViolations errorMessages validation_errors non_field_errors "
    "__all__ base"
)
_FIELDS = ("loc", "field", "param", "pointer", "instancePath", "propertyPath", "property", "path")
_TRACES = ("trace", "stack", "stacktrace", "stackTrace", "backtrace", "traceback")
_PLACES = word_set("body query path json form data attributes")  # Frameworks put these first.


def reason_in(data: Any, fields: Collection[str]) -> str:
    """`fields` are the names in the request."""
    problems = list(islice(_problems(data, "", 0), 50))
    if isinstance(data, dict) and not problems:
        problems = [(name, data[name]) for name in fields if isinstance(data.get(name), str)]
    told = [f"{field}: {words}" if field else words for field, words in problems if words.strip()]
    told = list(dict.fromkeys(" ".join(each[:MAX_REASON].split()) for each in told))[:MAX_PROBLEMS]
    ended = [each if each.endswith((".", "!", "?")) else f"{each}." for each in told[:-1]]
    return " ".join([*ended, *told[-1:]])[:MAX_REASON]


def _problems(
    data: Any, field: str, depth: int, *, listed: bool = False
) -> Iterator[tuple[str, str]]:
    """`listed` says that this stands right under a key such as `errors`, or under a field."""
    if isinstance(data, str):
        yield field, data
    elif isinstance(data, list) and depth < MAX_DEPTH:
        for number, each in enumerate(data):
            nested = field and isinstance(each, dict) and not _words(each)
            inner = _joined(field, number) if nested else field
            yield from _problems(each, inner, depth + 1)
    elif isinstance(data, dict) and depth < MAX_DEPTH:
        words, own = _words(data), _field(data, depth)
        lists = [name for name in data if name in _LISTS and isinstance(data[name], dict | list)]
        if "statusCode" in data and isinstance(data.get("message"), list):  # NestJS
            words, lists = "", ["message"]
        if own and not words and isinstance(data.get("code"), str):  # GitHub
            words = data["code"].replace("_", " ")
        if words:
            yield _joined(field, own), words
        for name in lists:
            yield from _problems(data[name], field, depth + 1, listed=True)
        keyed = listed and not lists and not isinstance(data.get("code"), str | int)
        if not words and (keyed or all(isinstance(each, dict | list) for each in data.values())):
            for name in (each for each in data if each not in (*lists, *_TRACES)):
                inner = field if name in _PLACES and not field and depth else _joined(field, name)
                yield from _problems(data[name], inner, depth + 1, listed=True)


def _words(problem: dict[str, Any]) -> str:
    found = (problem.get(name) for name in (*_WORDS, *_SUMMARIES))
    return next((each for each in found if isinstance(each, str) and each), "")


def _field(problem: dict[str, Any], depth: int) -> str:
    if isinstance(source := problem.get("source"), dict):  # JSON:API
        problem = {"pointer": source.get("pointer") or source.get("parameter")}
    for name in (*_FIELDS, *["name"] * ("reason" in problem)):
        value = problem.get(name)
        # Spring's `path`, at the top, is that of the request.
        if value and isinstance(value, str | list) and (depth or name != "path"):
            steps = re.split("[#/]+", value) if isinstance(value, str) else value
            steps = [str(step) for step in steps if step != ""]
            while len(steps) > 1 and steps[0] in _PLACES:
                del steps[0]
            return ".".join(steps)
    return ""


def _joined(field: str, name: object) -> str:
    return f"{field}.{name}" if field and name != "" else f"{field}{name}"
