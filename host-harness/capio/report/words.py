# SPDX-License-Identifier: BSD-2-Clause
"""Phrases that every form of report shares."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from capio.manifest.reading import some
from capio.results import Cause
from capio.results.exploration import Exploration, Finding
from capio.text import counted

PLAIN_STORE = "plain store"
"""Marks a control that stored through an integer pointer, in place of the attack's own code."""


def grants(causes: Iterable[Cause], most: int | None = None) -> list[str]:
    """For each slice to blame, such as "slice CTRL of role driver grants reset in CTRL"."""
    slices: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for cause in causes:
        slices[cause.slice, cause.role][cause.hazard].append(cause.register)
    lines = []
    for (name, role), hazards in slices.items():
        by_place: dict[str, list[str]] = defaultdict(list)
        for hazard, registers in hazards.items():
            by_place[some(registers, most or len(registers))].append(hazard)
        what = "; ".join(f"{' and '.join(kinds)} in {place}" for place, kinds in by_place.items())
        lines.append(f"slice {name} of role {role} grants {what}")
    if most and len(lines) > most:
        lines[most:] = [f"and {counted(len(lines) - most, 'more slice')}"]
    return lines


def exploration(explored: Exploration, folder: Path) -> Iterator[str]:
    """Lines on each finding, and then on what was tried. `folder` is its scenario's."""
    for number, found in enumerate(explored.findings, 1):
        yield f"Finding {number}: {found.effect}"
        yield f"  It needs {needs(found)}."
        yield from (f"    {n}. {step}" for n, step in enumerate(found.steps, 1))
        yield from (f"  {line}" for line in found.advice)
        yield f"  Its C file and test: {folder / found.folder}"
    yield effort(explored)
    yield from limits(explored)


def needs(found: Finding) -> str:
    """For example "TXD_LENGTH (line 31), TDT (line 22)"."""
    return ", ".join(f"{one.register} (line {one.line})" for one in found.grants) or "no slice"


def effort(explored: Exploration) -> str:
    return (
        f"Tried {counted(explored.sequences, 'sequence')} in {explored.seconds:.1f} s, "
        f"on {counted(explored.writable, 'writable field')}, with "
        f"{counted(explored.accesses, 'access', 'accesses')} to registers. "
        f"They ran {counted(explored.blocks, 'block')} of the model, and the last new path "
        f"came by sequence {explored.last_news:,}. Registers watched: {explored.watched:,}."
    )


def limits(explored: Exploration) -> Iterator[str]:
    """What an exploration leaves open."""
    yield from explored.gaps
    for effect in explored.unconfirmed:
        yield f"Seen in the search, but not repeated by a freshly booted guest: {effect}."
