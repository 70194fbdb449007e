"""Plays every case against every contender, and keeps a journal from which a run can resume."""

import contextlib
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from recado.assistant import Assistant
from recado.errors import ConfigError
from recado.testing.cases import Case, Suite, closest, read_cases, refuse
from recado.testing.rehearsal import stand_in
from recado.testing.results import Results, Score, Trial
from recado.testing.trials import Contender, Play
from recado.text import digest
from recado.tools.bound import BoundTool

__all__ = ["Contender", "Results", "Suite", "Trial", "evaluate", "read_cases"]
MAX_ERRORS = 5  # In a row. A wrong key would otherwise fail every case, slowly.


async def evaluate(
    suite: Suite,
    contenders: Mapping[str, Contender],
    *,
    repeats: int = 1,
    journal: Path | None = None,
    hooks: bool = False,
    on_trial: Callable[[Trial], object] = lambda trial: None,
) -> Results:
    """Trials run one at a time, since they share the business system.

    Each is appended to `journal`, and one that is there already is not run again. An `Assistant`
    is copied onto a throwaway store; its `notify=` and `escalate=` are called only with `hooks`.
    """
    if repeats < 1 or not suite.cases or not contenders:
        raise ConfigError("An evaluation needs a case, a contender and at least one repeat.")
    playing = {
        name: stand_in(each, hooks=hooks) if isinstance(each, Assistant) else each
        for name, each in contenders.items()
    }
    for each in playing.values():
        if isinstance(each, Assistant) and any(_unknown_names(suite, each.toolbox.tools)):
            async with each.toolbox.opened() as tools:  # A source may find more on connecting.
                refuse(list(_unknown_names(suite, tools)))
    kept = {_key(trial): trial for trial in _read(journal) if not trial.has("error")}
    scores, everything = [], []
    for name, contender in playing.items():
        trials: list[Trial] = []
        async with _Seat(contender) as seat:
            for repeat in range(1, repeats + 1):
                for case in suite.cases:
                    trial = Trial(name, case.name, repeat, seat.fingerprint(suite, case), case.tags)
                    if _key(trial) in kept:
                        trial = kept[_key(trial)]
                    else:
                        async with seat.taken():
                            await Play(suite, case, contender, trial).run()
                        _append(journal, trial)
                    trials.append(trial)
                    on_trial(trial)
                    _require_progress(trials)
        scores.append(Score.of(trials))
        everything += trials
    return Results(suite.name, datetime.now(UTC), scores, everything)


class _Seat(contextlib.AsyncExitStack):
    """Keeps a contender open from its first trial on, since a model can be slow to load."""

    def __init__(self, contender: Contender) -> None:
        super().__init__()
        self._contender = contender
        self._is_open = False

    @contextlib.asynccontextmanager
    async def taken(self) -> AsyncIterator[None]:
        contender = self._contender
        if not self._is_open and isinstance(contender, contextlib.AbstractAsyncContextManager):
            await self.enter_async_context(contender)
        self._is_open = True
        yield
        # An unsettled write would hold its locks, and be resent, during the next case.
        if isinstance(contender, Assistant) and await contender.unsettled():
            await self.aclose()
            self._is_open = False

    def fingerprint(self, suite: Suite, case: Case) -> str:
        names = [case.user, *(turn.user for turn in case.turns)]
        facts = [case.model_dump_json(), [repr(suite.user(name)) for name in names]]
        if isinstance(assistant := self._contender, Assistant):
            given = assistant.instructions
            specs = [tool.spec.fingerprint for tool in assistant.toolbox.tools.values()]
            facts += [assistant.model.name, given if isinstance(given, str) else "", specs]
        return digest(facts)


def _require_progress(trials: list[Trial]) -> None:
    latest = trials[-MAX_ERRORS:]
    if len(latest) == MAX_ERRORS and all(each.has("error") for each in latest):
        cause = next(each.detail for each in latest[-1].failures if each.kind == "error")
        raise ConfigError(
            f"{latest[-1].contender}: {MAX_ERRORS} trials in a row ended in an error. {cause} "
            "Fix the cause, and resume."
        )


def _unknown_names(suite: Suite, tools: Mapping[str, BoundTool]) -> Iterator[str]:
    """A misspelt tool would fail its case for ever or, under `never_calls`, pass it for ever."""
    for case in suite.cases:
        for number, turn in enumerate(case.turns):
            named = {("calls", n): each.tool for n, each in enumerate(turn.calls)}
            named |= {("never_calls", n): each for n, each in enumerate(turn.never_calls)}
            if isinstance(decided := turn.approve or turn.reject, str):
                named["approve" if turn.approve else "reject", 0] = decided
            for place, name in named.items():
                if name not in tools:
                    where = suite.where(case.name, "turns", number, *place)
                    yield f"{where}: no tool {name!r}. {closest(name, list(tools))}"
            for n, call in enumerate(turn.calls):
                schema = tools[call.tool].spec.schema if call.tool in tools else {}
                known = list(schema.get("properties", call.arguments))
                for name in [each for each in call.arguments if each not in known]:
                    place_of = ("turns", number, "calls", n, call.tool, "arguments", name)
                    where = suite.where(case.name, *place_of)
                    yield f"{where}: {call.tool} has no argument {name!r}. {closest(name, known)}"


def _key(trial: Trial) -> tuple[str, str, int]:
    return trial.contender, trial.fingerprint, trial.repeat


@cache
def _trials() -> TypeAdapter[Trial]:
    return TypeAdapter(Trial)


def _read(journal: Path | None) -> Iterator[Trial]:
    for line in journal.read_bytes().splitlines() if journal and journal.exists() else ():
        with contextlib.suppress(ValidationError):  # Cut short by a crash, so it runs again.
            yield _trials().validate_json(line)


def _append(journal: Path | None, trial: Trial) -> None:
    if journal:
        with journal.open("ab") as file:
            # The break comes first, so that it also ends a line that a crash cut short.
            file.write(b"\n" * bool(file.tell()) + to_json(trial, fallback=str))
