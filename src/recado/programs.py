"""Where a program's tools are written, which tells its next deploy from another program.

A deploy replaces the earlier code, or keeps some of it in a new place. Another program has tools
of its own, and the first one's are still where they were.
"""

import inspect
import re
from collections.abc import Mapping
from pathlib import Path
from types import FrameType
from typing import Any

from recado.text import digest
from recado.tools.bound import BoundTool

Description = Mapping[str, Any]  # What the store keeps of a program.
_MAKES_ONE = r"\b(Assistant|Actions)\("
_RELEASE = re.compile(r"[^/\\]*\d[^/\\]*(?=[/\\])")  # A folder such as v2 or 20270104.


def file_of(names: Mapping[str, Any]) -> Path | None:
    file = names.get("__file__")
    return Path(file).absolute() if isinstance(file, str) and not file.startswith("<") else None


def is_installed(file: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(file.parts)


def script_above(frame: FrameType | None) -> Path | None:
    """The module whose top level made this call, unless it came through a library."""
    while frame and (file := file_of(frame.f_globals)) and not is_installed(file):
        if frame.f_code.co_name == "<module>":
            return file
        frame = frame.f_back
    return None


def sources(tools: Mapping[str, BoundTool], script: Path | None) -> list[list[str]]:
    """Each tool's file, its function's name, and a digest of its code that survives a rename.

    The script stands in for tools that have no function of the application's.
    """
    found = set()
    for tool in tools.values():
        function = inspect.unwrap(tool.body.function)
        names = getattr(function, "__globals__", {})
        if (file := file_of(names)) and not names.get("__name__", "").startswith("recado."):
            code = function.__code__
            literals = [each for each in code.co_consts if isinstance(each, str | int)]
            words = digest(code.co_names, code.co_varnames, code.co_freevars, ascii(literals))
            found.add((str(file), code.co_name, words))
        elif script:
            found.add((str(script), "", tool.signature))
    if script and not tools:
        found.add((str(script), "", ""))
    return sorted(map(list, found))


def _is_same_script(then: Description, now: Description) -> bool:
    """Each release may have a folder of its own."""
    old, new = (_RELEASE.sub("", each.get("script") or "") for each in (then, now))
    return old == new


def stands_beside(then: Description, now: Description) -> bool:
    """Whether the earlier program is still there, with tools that aren't this one's."""
    old, new = _only_in(then, now), _only_in(now, then)
    if _is_same_script(then, now) or not new:
        return False
    remaining = {
        file.parent
        for file, name in old
        if _holds(file, rf"\bdef {re.escape(name)}\b" if name else _MAKES_ONE)
    }
    if remaining.intersection(file.parent for file, _ in new):
        return True
    return bool(remaining) and set(old.values()).isdisjoint(new.values())


def makes_an_assistant(file: Path) -> bool:
    return _holds(file, _MAKES_ONE)


def _only_in(one: Description, other: Description) -> dict[tuple[Path, str], str]:
    shared = {(file, name) for file, name, _ in other.get("sources", ())}
    return {
        (Path(file), name): code
        for file, name, code in one.get("sources", ())
        if (file, name) not in shared
    }


def _holds(file: Path, pattern: str) -> bool:
    try:
        return re.search(pattern, file.read_text("utf-8", "replace")) is not None
    except OSError:
        return False
