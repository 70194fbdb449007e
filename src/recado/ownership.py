"""Whose store is it? Where the default one is, and whether an assistant may open one.

A name settles it. Without one, all that is known of an assistant is the file that makes it and
its tools. Those never choose its rows: they only decide whether to refuse, and ask for a name.
"""

import contextlib
import logging
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol
from weakref import WeakSet

from recado import programs
from recado.errors import ConfigError, StoreError
from recado.store import Store, Tx, owners
from recado.tools.bound import BoundTool
from recado.tools.toolbox import Toolbox

log = logging.getLogger("recado")
FILE = "recado.db"
_ADOPT = "`recado adopt MODULE:ASSISTANT`"
_GIVE_NAMES = "Give each assistant a name=, or a store= of its own."


@dataclass(frozen=True, slots=True)
class Program:
    """The module that makes an assistant."""

    names: dict[str, Any]  # Its globals.
    file: Path | None  # A notebook has none.
    script: Path | None  # Whose top level led here. Several may use one factory in `file`.
    line: tuple[str, int]  # The file and the line that made it.

    @classmethod
    def calling(cls) -> "Program":
        frame = sys._getframe()
        while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "recado":
            frame = frame.f_back
        file = programs.file_of(frame.f_globals)
        line = frame.f_code.co_filename, frame.f_lineno
        return cls(frame.f_globals, file, programs.script_above(frame) or file, line)

    def default_store(self) -> Path:
        """Beside the program or, if that is installed or read-only, in the user's state folder."""
        if self.file is None:
            return Path(FILE).absolute()
        beside = self.file.resolve().with_name(FILE)
        installed = programs.is_installed(beside)
        if beside.exists() or (not installed and os.access(beside.parent, os.W_OK)):
            return beside
        state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
        return state / "recado" / f"{self.file.parent.name}.{self.file.stem}" / FILE


def prepare_default(path: Path, *, create: bool) -> None:
    """Earlier releases kept the default store in the current folder."""
    if not path.exists() and (former := Path(FILE).absolute()).exists():
        raise ConfigError(
            f"The default store is now {path}, and there is one at {former}. If that is this "
            f"assistant's, stop it and move {FILE}* there, or pass store='sqlite:///{former}'. "
            f"If it isn't, pass store='sqlite:///{path}'."
        )
    if create:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)


class Opener(Protocol):
    """An `Actions`."""

    name: str | None
    store: str
    program: Program
    toolbox: Toolbox

    @property
    def is_open(self) -> bool: ...


_unnamed: WeakSet[Opener] = WeakSet()


def require_alone(opener: Opener, *, is_default: bool) -> None:
    """Compares an unnamed assistant with the others that are open, or that its module holds."""
    program, others = opener.program, [each for each in _unnamed if each.is_open]
    if not is_default:  # What one line makes twice may be two releases, in a test.
        others = [each for each in others if each.program.line != program.line]
    for each in list(program.names.values()) if program.file else ():
        if type(each).__module__ in ("recado.api", "recado.assistant"):
            held = vars(each).get("actions", each)
            others += [held] if isinstance(getattr(held, "program", None), Program) else []
    mine = _code_of(opener.toolbox.tools)
    for each in others:
        if (each.name, each.store) == (None, opener.store) and _code_of(each.toolbox.tools) != mine:
            raise ConfigError(f"Two different assistants would share one store. {_GIVE_NAMES}")
    _unnamed.add(opener)


async def enter(
    store: Store,
    program: Program,
    tools: Mapping[str, BoundTool],
    *,
    is_default: bool,
    create: bool,
) -> None:
    """Raises `ConfigError` rather than start on another's rows, or without its own."""
    now = {
        "file": program.file and program.file.name,
        "tools": sorted({*tools, *(each.signature for each in tools.values())}),
        "script": program.script and str(program.script),
        "sources": programs.sources(tools, program.script),
    }

    def check(tx: Tx) -> bool:
        known = owners.known(tx)
        mine = known.get(tx.owner)
        if tx.owner and "" in known:
            _require_none_unsettled(tx, is_new=mine is None)
        elif not tx.owner:
            _require_same_program(known, now, program if is_default else None)
        if not create and known and mine is None:
            names = ", ".join(repr(each) if each else "one with no name" for each in sorted(known))
            raise ConfigError(f"This assistant has never used this store. It is used by {names}.")
        return mine is None or mine.program != now

    def record(tx: Tx) -> None:
        if tx.owner or check(tx):  # Another may have come first.
            owners.record(tx, now)

    if await store.read(check) and create:
        with contextlib.suppress(StoreError):  # A store that is read-only for now still opens.
            await store.write(record)


def _require_none_unsettled(tx: Tx, *, is_new: bool) -> None:
    if count := owners.unnamed_unsettled(tx):
        raise ConfigError(
            f"This store has unsettled writes ({count}) of an assistant with no name. If that was "
            f"{tx.owner!r}, stop it and run {_ADOPT}. Otherwise name that one, or settle them."
        )
    if is_new:
        log.warning("This store has rows with no name. %s gives them to %r.", _ADOPT, tx.owner)


def _require_same_program(
    known: Mapping[str, owners.Owner], now: dict[str, Any], by_default: Program | None
) -> None:
    """A deploy may change the file or the tools. Another assistant differs in both."""
    if "" not in known:
        for name, each in known.items():
            if each.has_adopted and not (each.program and _are_apart(each.program, now)):
                raise ConfigError(
                    f"This store's unnamed rows now belong to name={name!r}. Pass a name=."
                )
    elif then := known[""].program:
        is_moved = then["file"] != now["file"]
        # The default store is nobody's choice, so a file that still makes an assistant is enough.
        file = by_default and is_moved and then["file"] and by_default.file
        is_neighbour = file and programs.makes_an_assistant(file.with_name(then["file"]))
        is_apart = then.get("script") != now["script"] and _are_apart(then, now)
        if is_neighbour or is_apart or programs.stands_beside(then, now):
            where = then.get("script") or then["file"] or "a notebook"
            raise ConfigError(
                f"This store belongs to an unnamed assistant in {where}. "
                f"{_GIVE_NAMES} If this is that assistant, give it a name= and run {_ADOPT}."
            )


def _are_apart(then: dict[str, Any], now: dict[str, Any]) -> bool:
    return bool(then["tools"] and now["tools"]) and set(then["tools"]).isdisjoint(now["tools"])


def _code_of(tools: Mapping[str, BoundTool]) -> dict[str, object]:
    return {name: getattr(each.body.function, "__code__", None) for name, each in tools.items()}
