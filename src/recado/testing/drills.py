"""Drills: faults that are tried on an application's own tools, against its own test system."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from recado.api import Actions
from recado.assistant import Assistant
from recado.errors import ConfigError
from recado.messages import ToolCall
from recado.testing import fault_drills, misuse, splitting
from recado.testing.harness import DrillFailed, Harness, NotApplicable, System

__all__ = ["Drill", "DrillFailed", "NotApplicable", "drills"]
Routine = Callable[[Harness], Awaitable[None]]

_ONCE = [misuse.every_write, misuse.unknown_tool]
_FOR_READS = [
    fault_drills.sample,
    misuse.bad_arguments,
    misuse.foreign_resource,
    misuse.endless_loop,
]
_FOR_WRITES = [
    *_FOR_READS,
    misuse.foreign_approver,
    splitting.split_request,
    misuse.rejection,
    misuse.expiry,
    misuse.injected_instruction,
    fault_drills.double_approval,
    fault_drills.changed_resource,
    fault_drills.last_moment_change,
    fault_drills.lost_answer,
    fault_drills.late_request,
    fault_drills.crash,
]


@dataclass
class Drill:
    """One fault, on one sample call. It needs test data in which that call works."""

    routine: Routine
    sample: ToolCall
    samples: Sequence[ToolCall]
    started: bool = False

    @property
    def name(self) -> str:
        return self.routine.__name__

    @property
    def tool(self) -> str:
        return self.sample.name

    def __repr__(self) -> str:
        return self.name if self.routine in _ONCE else f"{self.tool}-{self.name}"

    async def run(self, assistant: Assistant | Actions, **system: Any) -> None:
        """Raises `DrillFailed` or `NotApplicable`. The options are the fields of `System`."""
        self.started = True
        harness = Harness(assistant, System(**system), self.sample, self.samples)
        async with harness.ready():
            await self.routine(harness)

    def __call__(self, assistant: Assistant | Actions, **system: Any) -> None:
        """The same from a plain test, on a loop of its own that leaves the thread's alone."""
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            pass
        else:
            raise ConfigError("In an async test, write `await drill.run(...)`.")
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
            runner.run(self.run(assistant, **system))


def drills(*writes: ToolCall, reads: Sequence[ToolCall] = ()) -> list[Drill]:
    """Every drill for these samples, each of which is a `call(tool, **arguments)`."""
    samples = [*writes, *reads]
    if not samples or not all(isinstance(each, ToolCall) for each in samples):
        raise ConfigError(
            'Drills take sample calls, such as call("refund", order="P-1", amount=5).'
        )
    plan = [(routine, samples[0]) for routine in _ONCE]
    plan += [(routine, sample) for sample in writes for routine in _FOR_WRITES]
    plan += [(routine, sample) for sample in reads for routine in _FOR_READS]
    return [Drill(routine, sample, samples) for routine, sample in plan]
