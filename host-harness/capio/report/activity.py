# SPDX-License-Identifier: BSD-2-Clause
"""Boils a scenario's trace down to what the page shows, in one pass and in bounded memory."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TypeAlias

from capio import machine, trace
from capio.report.grades import Grade
from capio.report.summary import Case

Place: TypeAlias = tuple[str | None, str | None, str | None]
"""A device, a region and a register, without its index."""

_EXAMPLES = 4


@dataclass
class Activity:
    """What processes did to the device, and what was stopped."""

    reads: Counter[Place] = field(default_factory=Counter)
    writes: Counter[Place] = field(default_factory=Counter)
    blocked: Counter[Place] = field(default_factory=Counter)
    examples: dict[tuple[str, str], trace.Blocked] = field(default_factory=dict)
    """The first fault of each kind and direction, for a few of those."""
    anonymous: bool = False
    """Whether the emulator could not tell a process's accesses from the kernel's."""
    problem: str = ""
    """Why the trace could not be used."""


def activity(case: Case) -> Activity:
    """Nothing is taken from a trace that is not whole."""
    if (path := case.file(machine.TRACE_FILE)) is None:
        judged_by_one = case.grade is not Grade.SKIP and case.name.startswith("attack/")
        return Activity(problem=f"{machine.TRACE_FILE} is missing" * judged_by_one)
    found = Activity()
    try:
        found.anonymous = bool(trace.read_header(path).unavailable)
        for event in trace.read(path):
            if isinstance(event, trace.Blocked):
                found.blocked[_place(event)] += 1
                if len(found.examples) < _EXAMPLES:
                    found.examples.setdefault((event.fault, event.access), event)
            elif isinstance(event, trace.Mmio) and event.el == 0:
                (found.writes if event.access == "write" else found.reads)[_place(event)] += 1
    except trace.TraceError as error:
        return Activity(problem=str(error).replace(str(path), path.name))
    return found


def _place(event: trace.Event) -> Place:
    return event.device, event.region, event.register and event.register.partition("[")[0]
