# SPDX-License-Identifier: BSD-2-Clause
"""Checks a scenario's trace and sums it up for the page, in one pass and in bounded memory."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeAlias

from capio import trace

Place: TypeAlias = tuple[str | None, str | None, str | None]
"""A device, a region and a register, without its index."""

_EXAMPLES = 4


class Example(NamedTuple):
    """A fault, and the transfer just before it, which an IOMMU's fault may be the rest of."""

    event: trace.Blocked
    after: trace.Dma | None


@dataclass
class Activity:
    """What processes did to the device, and what was stopped."""

    reads: Counter[Place] = field(default_factory=Counter)
    writes: Counter[Place] = field(default_factory=Counter)
    blocked: Counter[Place] = field(default_factory=Counter)
    """The CPU's accesses."""
    stopped_dma: int = 0
    events: int = 0
    examples: dict[tuple[str, str], Example] = field(default_factory=dict)
    """The first fault of each kind and direction, for a few of those."""
    problem: str = ""
    """Why the trace could not be used."""


def activity(path: Path) -> Activity:
    """Nothing is taken from a trace that is not whole."""
    found, last = Activity(), None
    try:
        for event in trace.read(path):
            if isinstance(event, trace.Blocked):
                if event.fault == "iommu":
                    found.stopped_dma += 1
                else:
                    found.blocked[place(event)] += 1
                if len(found.examples) < _EXAMPLES and (
                    (kind := (event.fault, event.access)) not in found.examples
                ):
                    transfer = last if isinstance(last, trace.Dma) else None
                    found.examples[kind] = Example(event, transfer)
            elif isinstance(event, trace.Mmio) and event.el == 0:
                (found.writes if event.access == "write" else found.reads)[place(event)] += 1
            last = event
            found.events += 1
    except trace.TraceError as error:
        return Activity(problem=str(error).replace(str(path), path.name))
    return found


def place(event: trace.Event) -> Place:
    return event.device, event.region, event.register and event.register.partition("[")[0]
